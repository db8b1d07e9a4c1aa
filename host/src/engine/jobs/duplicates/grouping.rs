//! From links between images to families of copies. A collage joins each of its pictures, and never two to each other.

use crate::engine::base::Region;
use crate::engine::file::Relation;
use crate::engine::store::{Image, ImageId, IndexedPicture, Pair, Sets};
use std::collections::{BTreeMap, HashMap, HashSet};

#[derive(Default)]
pub struct Family<'a> {
    /// They are in the order of their paths.
    pub pictures: Vec<&'a IndexedPicture>,
    pub collages: Vec<&'a IndexedPicture>,
    pub links: Vec<Pair>,
    /// The images that are in another group already, and are here only because a file is a copy of one of them.
    pub anchors: HashSet<ImageId>,
}

/// A picture that was found in a lesser part of another.
struct Inset {
    /// Stands for the picture and its whole copies.
    root: usize,
    region: Region,
    /// Whether it cannot be a crop of the other.
    is_source: bool,
}

impl Inset {
    fn of(root: usize, relation: &Relation, outer: usize, outer_image: &Image) -> Option<Self> {
        /// A crop has no finer pixels than its source, and shows nothing more.
        const FINER: f64 = 1.25;
        const MORE: f64 = 0.1;
        let region = [relation.likeness.region_a, relation.likeness.region_b][outer]?;
        let has_seams = relation.sides[outer].has_panels && !outer_image.traits.has_camera;
        Some(Self {
            root,
            region,
            is_source: has_seams || relation.scale_from(outer)? > FINER || relation.sides[1 - outer].beyond > MORE,
        })
    }

    /// The boxes of neighbouring panels may overlap by a row of patches.
    fn is_beside(&self, other: &Self) -> bool {
        let (a, b) = (self.region, other.region);
        let common = |[start, length]: [u32; 2], [from, span]: [u32; 2]| {
            u64::from(start.saturating_add(length).min(from.saturating_add(span)).saturating_sub(start.max(from)))
        };
        let both = common([a.x, a.width], [b.x, b.width]).saturating_mul(common([a.y, a.height], [b.y, b.height]));
        let area = |region: Region| u64::from(region.width) * u64::from(region.height);
        self.root != other.root && both < area(a).min(area(b)) / 3
    }
}

/// None if it holds no two pictures side by side, and else whether they are its sources and not its crops.
fn is_collage(insets: &[Inset]) -> Option<bool> {
    let pairs =
        insets.iter().flat_map(|a| insets.iter().filter(|b| a.is_beside(b)).map(move |b| a.is_source && b.is_source));
    pairs.reduce(|any, next| any || next)
}

/// The images of some files, by their place in the order of the files.
struct Places<'a> {
    by_id: HashMap<ImageId, usize>,
    files: Vec<Vec<&'a IndexedPicture>>,
}

impl<'a> Places<'a> {
    fn of(files: impl Iterator<Item = &'a IndexedPicture>) -> Self {
        let mut places = Self { by_id: HashMap::new(), files: Vec::new() };
        for file in files {
            let place = *places.by_id.entry(file.image.id).or_insert(places.files.len());
            places.files.resize(places.by_id.len(), Vec::new());
            places.files[place].push(file);
        }
        places
    }

    fn of_pair(&self, (a, b): Pair) -> Option<[usize; 2]> {
        Some([*self.by_id.get(&a)?, *self.by_id.get(&b)?])
    }

    /// One family for each set. `attached` has each link that brings a collage in, with the side that is the collage.
    fn families(&self, mut sets: Sets, joining: &[Pair], attached: &[(Pair, usize)]) -> Vec<Family<'a>> {
        let mut by_root = BTreeMap::<usize, Family>::new();
        for (place, files) in self.files.iter().enumerate() {
            by_root.entry(sets.root(place)).or_default().pictures.extend(files);
        }
        for (link, collage) in
            joining.iter().map(|&link| (link, None)).chain(attached.iter().map(|&(link, side)| (link, Some(side))))
        {
            let Some(ends) = self.of_pair(link) else { continue };
            let root = sets.root(ends[1 - collage.unwrap_or(0)]);
            let family = by_root.entry(root).or_default();
            family.links.push(link);
            family.collages.extend(
                collage.filter(|&side| sets.root(ends[side]) != root).iter().flat_map(|&side| &self.files[ends[side]]),
            );
        }
        let mut families: Vec<_> =
            by_root.into_values().filter(|family| family.pictures.len() + family.collages.len() > 1).collect();
        for list in families.iter_mut().flat_map(|family| [&mut family.pictures, &mut family.collages]) {
            list.sort_by_key(|file| file.place());
            list.dedup_by_key(|file| file.place());
        }
        families.sort_by_key(|family| family.pictures[0].place());
        families
    }
}

/// The roots of the sets that are collages. A reduced copy of a photo may pass for one, so every member must agree.
fn collages(places: &Places, sets: &mut Sets, uneven: &[(Pair, &Relation, usize)]) -> HashSet<usize> {
    let mut insets = HashMap::<usize, Vec<Inset>>::new();
    for &(link, relation, outer) in uneven {
        let Some(ends) = places.of_pair(link) else { continue };
        let inset = Inset::of(sets.root(ends[1 - outer]), relation, outer, &places.files[ends[outer]][0].image);
        insets.entry(ends[outer]).or_default().extend(inset);
    }
    let mut votes = HashMap::new();
    for (place, vote) in insets.iter().filter_map(|(&place, insets)| Some((place, is_collage(insets)?))) {
        *votes.entry(sets.root(place)).or_insert(true) &= vote;
    }
    votes.into_iter().filter_map(|(root, agreed)| agreed.then_some(root)).collect()
}

/// `relations` are those of the links.
pub fn families<'a>(files: &'a [IndexedPicture], links: &[Pair], relations: &[Relation]) -> Vec<Family<'a>> {
    let places = Places::of(files.iter());
    let (mut sets, mut joining, mut uneven) = (Sets::new(places.files.len()), Vec::new(), Vec::new());
    for (&link, relation) in links.iter().zip(relations) {
        match relation.outer_side() {
            Some(outer) => uneven.push((link, relation, outer)),
            None => joining.push(link),
        }
    }
    let join = |sets: &mut Sets, links: &[Pair]| {
        for [a, b] in links.iter().filter_map(|&link| places.of_pair(link)) {
            sets.join(a, b);
        }
    };
    join(&mut sets, &joining);
    let (collages, mut attached) = (collages(&places, &mut sets, &uneven), Vec::new());
    for (link, _, outer) in uneven {
        let is_collage =
            |side: &usize| places.of_pair(link).is_some_and(|ends| collages.contains(&sets.root(ends[*side])));
        match [outer, 1 - outer].into_iter().find(is_collage) {
            Some(side) => attached.push((link, side)),
            None => joining.push(link),
        }
    }
    join(&mut sets, &joining);
    places.families(sets, &joining, &attached)
}

impl<'a> Family<'a> {
    /// Gives, for each image that links lead to from `start` without passing a `barred` one, a file of the image before
    /// it.
    pub fn tree_from(
        &self,
        start: &'a IndexedPicture,
        barred: &HashSet<ImageId>,
    ) -> HashMap<ImageId, &'a IndexedPicture> {
        let by_id: HashMap<_, _> =
            self.pictures.iter().chain(&self.collages).rev().map(|&file| (file.image.id, file)).collect();
        let mut neighbours = HashMap::<_, Vec<&IndexedPicture>>::new();
        for (from, to) in self.links.iter().flat_map(|&(a, b)| [(a, b), (b, a)]).filter(|(_, to)| !barred.contains(to))
        {
            neighbours.entry(from).or_default().extend(by_id.get(&to).copied());
        }
        let (mut parents, mut open) = (HashMap::from([(start.image.id, start)]), vec![start]);
        while let Some(at) = open.pop() {
            for &next in neighbours.get(&at.image.id).into_iter().flatten() {
                parents.entry(next.image.id).or_insert_with(|| {
                    open.push(next);
                    at
                });
            }
        }
        parents
    }

    /// The families that its links make of the `strangers` alone, each with the `anchors` that it is linked to.
    pub fn among(&self, strangers: &HashSet<ImageId>, anchors: HashSet<ImageId>) -> Vec<Self> {
        let collages: HashSet<_> = self.collages.iter().map(|file| file.image.id).collect();
        let is_kept = |file: &&IndexedPicture| strangers.contains(&file.image.id) || anchors.contains(&file.image.id);
        let places = Places::of(self.pictures.iter().chain(&self.collages).copied().filter(is_kept));
        let (mut sets, mut joining, mut attached) = (Sets::new(places.files.len()), Vec::new(), Vec::new());
        for &(a, b) in self.links.iter().filter(|(a, b)| strangers.contains(a) || strangers.contains(b)) {
            let Some(ends) = places.of_pair((a, b)) else { continue };
            if let Some(side) = [a, b].iter().position(|image| collages.contains(image)) {
                attached.push(((a, b), side));
            } else {
                sets.join(ends[0], ends[1]);
                joining.push((a, b));
            }
        }
        let mut families = places.families(sets, &joining, &attached);
        families.retain(|family| !collages.contains(&family.pictures[0].image.id));
        for family in &mut families {
            let images = family.pictures.iter().chain(&family.collages).map(|file| file.image.id);
            family.anchors = images.filter(|image| anchors.contains(image)).collect();
        }
        families
    }
}

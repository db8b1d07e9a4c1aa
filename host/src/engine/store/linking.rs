//! Links the copies among some images. Only those that are new since the last time are looked up and verified.

use super::candidates::Query;
use super::index::BATCH;
use crate::engine::base::Result;
use crate::engine::file::Relation;
use crate::engine::store::{Collection, ImageId, Index, Pair, Sets};
use serde::{Deserialize, Serialize};
use std::collections::{HashMap, HashSet, VecDeque};

/// An image's candidates are given up on once those that were no copy have cost this much. Its own copy comes early,
/// so four strangers in a row are enough.
const PATIENCE: u8 = 8;
const STRANGER_COST: u8 = 2;
/// Other shots of its scene are worth knowing of, and its own claim may hold several of them.
const SCENE_COST: u8 = 1;
/// The other forms on its template are many, and dear to tell apart.
const FORM_COST: u8 = 4;
const MAX_CANDIDATES: usize = 24;
/// Images that are looked up in one pass over the postings. Their votes take 50 MB at the worst.
const LOOKED_UP_AT_ONCE: usize = 128;
/// Images between two saves of the work, which is about half a minute.
const LINKED_AT_ONCE: usize = 2048;

/// Two copies.
#[derive(Clone, Copy, Deserialize, Serialize)]
struct Link {
    pair: Pair,
    /// The match covers only a lesser part of this side.
    outer_side: Option<usize>,
}

/// This says how far the linking of a folder has got.
#[derive(Default, Deserialize, Serialize)]
pub struct Linked {
    /// The images whose candidates have been tried, as runs of ids: the first and the last.
    done: Vec<(ImageId, ImageId)>,
    links: Vec<Link>,
    /// The pairs that were found to be two exposures of one scene.
    pub scenes: Vec<Pair>,
}

impl Linked {
    fn is_done(&self, image: ImageId) -> bool {
        self.done.get(self.done.partition_point(|&(_, last)| last < image)).is_some_and(|&(first, _)| first <= image)
    }

    /// Pairs of copies that, between them, join every group.
    pub fn pairs(&self) -> Vec<Pair> {
        self.links.iter().map(|link| link.pair).collect()
    }
}

/// The candidates of one image that are still to be tried. Images are named by their places.
struct Queue {
    image: usize,
    candidates: VecDeque<usize>,
    /// It runs out as candidates turn out to be no copies.
    patience: u8,
}

/// What is known of the images while their candidates are tried.
struct Linking<'a> {
    images: &'a [ImageId],
    places: HashMap<ImageId, usize>,
    is_done: Vec<bool>,
    /// Each set holds images that show much the same.
    sets: Sets,
    /// For an image, those that were found in a lesser part of it.
    insets: HashMap<usize, Vec<usize>>,
    tried: HashSet<(usize, usize)>,
    links: Vec<Link>,
    scenes: Vec<Pair>,
}

/// The images that links join, however loosely, to one that is `lost`. They may have been joined only through it.
fn companions(links: &[Link], is_lost: impl Fn(ImageId) -> bool) -> HashSet<ImageId> {
    let (mut places, mut sets) = (HashMap::new(), Sets::new(2 * links.len()));
    for &Link { pair: (a, b), .. } in links {
        let [a, b] = [a, b].map(|image| {
            let next = places.len();
            *places.entry(image).or_insert(next)
        });
        sets.join(a, b);
    }
    let broken: HashSet<_> =
        places.iter().filter(|&(&image, _)| is_lost(image)).map(|(_, &place)| sets.root(place)).collect();
    places.into_iter().filter(|&(_, place)| broken.contains(&sets.root(place))).map(|(image, _)| image).collect()
}

impl<'a> Linking<'a> {
    fn resume(images: &'a [ImageId], before: &Linked, changed: &HashSet<ImageId>) -> Self {
        let places: HashMap<_, _> = images.iter().copied().zip(0..).collect();
        let is_lost = |image| !places.contains_key(&image) || changed.contains(&image);
        let again = companions(&before.links, is_lost);
        let is_done =
            images.iter().map(|image| before.is_done(*image) && !again.contains(image) && !changed.contains(image));
        let kept: Vec<_> =
            before.links.iter().filter(|Link { pair: (a, b), .. }| !is_lost(*a) && !is_lost(*b)).collect();
        let (sets, (insets, tried, links)) = (Sets::new(images.len()), Default::default());
        let scenes = before.scenes.iter().copied().filter(|&(a, b)| !is_lost(a) && !is_lost(b)).collect();
        let mut linking = Self { images, is_done: is_done.collect(), places, sets, insets, tried, links, scenes };
        for &Link { pair: (a, b), outer_side } in kept {
            linking.link([linking.places[&a], linking.places[&b]], outer_side);
        }
        linking
    }

    fn state(&self) -> Linked {
        let mut done: Vec<_> =
            self.images.iter().zip(&self.is_done).filter(|&(_, &is_done)| is_done).map(|(&image, _)| image).collect();
        done.sort_unstable();
        let done = done.chunk_by(|a, b| a + 1 == *b).map(|run| (run[0], run[run.len() - 1])).collect();
        let mut scenes = self.scenes.clone();
        scenes.sort_unstable();
        scenes.dedup();
        Linked { done, links: self.links.clone(), scenes }
    }

    fn is_known(&mut self, a: usize, b: usize) -> bool {
        let (root_a, root_b) = (self.sets.root(a), self.sets.root(b));
        let mut holds = |outer: usize, root: usize| {
            self.insets.get(&outer).is_some_and(|all| all.iter().any(|&inner| self.sets.root(inner) == root))
        };
        root_a == root_b || holds(a, root_b) || holds(b, root_a)
    }

    /// Its next candidate that would say something new.
    fn next(&mut self, Queue { image: a, candidates, patience }: &mut Queue) -> Option<usize> {
        let mut rest = std::iter::from_fn(|| candidates.pop_front().filter(|_| *patience > 0));
        rest.find(|&b| !self.is_known(*a, b) && self.tried.insert((b.min(*a), b.max(*a))))
    }

    fn link(&mut self, ends: [usize; 2], outer: Option<usize>) {
        match outer {
            Some(outer) => self.insets.entry(ends[outer]).or_default().push(ends[1 - outer]),
            None if self.sets.join(ends[0], ends[1]) => {}
            None => return,
        }
        self.links.push(Link { pair: (self.images[ends[0]], self.images[ends[1]]), outer_side: outer });
    }

    fn record(&mut self, Queue { image: a, patience, .. }: &mut Queue, b: usize, relation: &Relation) {
        let likeness = &relation.likeness;
        if likeness.verdict.is_copy() {
            return self.link([*a, b], relation.outer_side());
        }
        let cost = if likeness.same_layout {
            FORM_COST
        } else if likeness.same_scene {
            let (a, b) = (self.images[*a], self.images[b]);
            self.scenes.push((a.min(b), a.max(b)));
            SCENE_COST
        } else {
            STRANGER_COST
        };
        *patience = patience.saturating_sub(cost);
    }
}

impl Index<'_> {
    fn queues(&self, linking: &Linking, places: &[usize]) -> Result<Vec<Queue>> {
        let images: Vec<_> = places.iter().map(|&at| linking.images[at]).collect();
        let keys = self.keys(&images)?;
        let queries: Vec<_> =
            keys.iter().zip(images).map(|(keys, image)| Query { keys, itself: Some(image) }).collect();
        let place = |_: &_, image| Ok(linking.places.get(&image).map(|&at| at as i64));
        let queue = |(&at, candidates): (&usize, Vec<ImageId>)| {
            let candidates = candidates.iter().take(MAX_CANDIDATES).map(|image| linking.places[image]).collect();
            Queue { image: at, candidates, patience: PATIENCE }
        };
        Ok(places.iter().zip(self.with(|database| database.candidates(&queries, &place))?).map(queue).collect())
    }
}

/// In rounds, each of which tries one candidate of every image. `report` is told how many are finished.
fn try_all(
    collection: &dyn Collection,
    linking: &mut Linking,
    mut queues: Vec<Queue>,
    report: impl Fn(usize),
) -> Result<()> {
    // Most candidates in a large index are strangers, whose verdicts would only take room.
    let is_kept = |relation: &Relation| relation.likeness.verdict.is_copy() || relation.likeness.is_lookalike();
    let count = queues.len();
    while !queues.is_empty() {
        report(count - queues.len());
        let mut round: Vec<_> =
            queues.into_iter().filter_map(|mut queue| Some((linking.next(&mut queue)?, queue))).collect();
        for batch in round.chunks_mut(BATCH * 16) {
            let pairs: Vec<_> =
                batch.iter().map(|(b, queue)| (linking.images[queue.image], linking.images[*b])).collect();
            let relations = collection.confirm(&pairs, collection.index().judge(&pairs, is_kept)?)?;
            for ((b, queue), relation) in batch.iter_mut().zip(relations) {
                linking.record(queue, *b, &relation);
            }
        }
        queues = round.into_iter().map(|(_, queue)| queue).collect();
    }
    Ok(())
}

/// Goes on from `before` with these distinct `images`, of which the `changed` ones have a new fingerprint.
/// `save` is given the state whenever that is worth keeping. Progress is counted on from `steps_before`.
pub(super) fn link(
    collection: &dyn Collection,
    images: &[ImageId],
    before: &Linked,
    changed: &HashSet<ImageId>,
    steps_before: usize,
    save: impl Fn(&Linked) -> Result<()>,
) -> Result<Linked> {
    let (index, mut linking) = (collection.index(), Linking::resume(images, before, changed));
    let open: Vec<_> = (0..images.len()).filter(|&at| !linking.is_done[at]).collect();
    for (some, done) in open.chunks(LINKED_AT_ONCE).zip((steps_before..).step_by(LINKED_AT_ONCE)) {
        let queues = some.chunks(LOOKED_UP_AT_ONCE).map(|places| index.queues(&linking, places));
        let queues = queues.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
        let total = (steps_before + open.len()) as u64;
        let report = |more| index.engine.observer.progress((done + more) as u64, total, "Verifying matches");
        try_all(collection, &mut linking, queues, report)?;
        for &at in some.iter() {
            linking.is_done[at] = true;
        }
        if !index.has_unjudged_pairs() {
            save(&linking.state())?;
        }
    }
    Ok(linking.state())
}

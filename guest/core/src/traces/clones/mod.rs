//! Finds regions that are duplicated within a picture.
//!
//! `shifts` and `turns` propose maps. `growth` spreads each over the `window`s that it reproduces, and `judge` decides
//! whether that area is a copy or only looks alike, in which `repetition` helps.

mod growth;
mod judge;
mod repetition;
mod shifts;
mod turns;
mod window;

use crate::api::{Region, Size};
use crate::containers::jpeg::tables::Table;
use crate::pixels::Raster;
use crate::pixels::area::Area;
use crate::pixels::geometry::{Affine, Point, distance_squared};
use crate::pixels::resize::{scaled_size, shrink};
use growth::{Grower, Match};
use judge::Judge;
use std::collections::{BTreeMap, BTreeSet};
use window::STEP;

/// Larger pictures are searched at this size, and only judged at their own.
const SEARCHED_PIXELS: f64 = 1_000_000.0;
/// For each source of proposals: how many are grown, and how many windows that may take.
const TRIED: usize = 150;
const WINDOWS: usize = 60_000;
/// More than are reported, so that a row of icons does not crowd out a copy in a photograph.
const MAX_CLONES: usize = 24;

pub struct Duplicate {
    /// It maps the first region to the second.
    pub map: Affine,
    pub regions: [Region; 2],
    /// This is the area of both, as rectangles.
    pub area: Vec<Region>,
    /// This is the correlation of the finest detail of the two regions.
    pub correlation: f32,
    /// Their shades are this many gray levels apart.
    pub difference: f32,
    /// The windows that hold detail and agree.
    pub places: usize,
    /// This says whether it looks like things that really repeat.
    pub may_repeat: bool,
    /// This says whether it is so small and loose that compression could have made it.
    pub may_be_chance: bool,
}

/// A guess that what lies at one place is repeated under a map.
#[derive(Clone, Copy)]
struct Proposal {
    map: Affine,
    at: Point,
    /// How many votes or features speak for it.
    support: usize,
    /// Whether the map may be off by a pixel or more.
    is_rough: bool,
}

impl Proposal {
    /// The same in a resized picture.
    fn carried(self, resize: Affine) -> Self {
        Self { map: resize.inverse().then(self.map).then(resize), at: resize.apply(self.at), ..self }
    }

    /// Whether growing it would only give this match again, in one direction or the other.
    fn is_within(&self, known: &Match) -> bool {
        const SAME_TARGET: f32 = 3.0;
        const NEARBY: f32 = 14.0;
        let there = self.map.apply(self.at);
        [(self.at, there), (there, self.at)].into_iter().any(|(from, to)| {
            distance_squared(known.relation.map.apply(from), to) < SAME_TARGET.powi(2)
                && known.centres().any(|centre| distance_squared(centre, from) < NEARBY.powi(2))
        })
    }
}

fn matches(searched: &Raster) -> Vec<Match> {
    let mut matches: Vec<Match> = Vec::new();
    for proposals in [shifts::propose(searched), turns::propose(searched)] {
        let (mut grower, mut tried) = (Grower::new(searched, WINDOWS), 0);
        for proposal in &proposals {
            if tried == TRIED || grower.budget == 0 {
                break;
            } else if !matches.iter().any(|known| proposal.is_within(known)) {
                tried += 1;
                matches.extend(grower.grow(proposal));
            }
        }
    }
    matches.sort_by_key(|grown| std::cmp::Reverse(grown.telling.len()));
    matches
}

/// Without the matches of a wallpaper, which are large and lie over each other. A stamp that was used often is small.
fn without_tiling(mut matches: Vec<Match>, size: Size) -> Vec<Match> {
    /// Of the picture's windows.
    const LARGE: f32 = 0.08;
    /// Matches that a window belongs to, on average. In a source with one copy it is 1, and with two copies 2.
    const MAX_LAYERS: f32 = 2.2;
    let is_large = |candidate: &Match| (candidate.telling.len() * STEP * STEP) as f32 > LARGE * size.pixels() as f32;
    let cells = |candidate: &Match| -> Vec<[usize; 2]> {
        let both_ends = candidate.centres().flat_map(|centre| [centre, candidate.relation.map.apply(centre)]);
        both_ends.map(|place| place.map(|at| at as usize / STEP)).collect()
    };
    let mut layers = BTreeMap::<_, f32>::new();
    matches
        .iter()
        .filter(|candidate| is_large(candidate))
        .flat_map(cells)
        .for_each(|cell| *layers.entry(cell).or_default() += 1.0);
    let depth =
        |cells: Vec<[usize; 2]>| cells.iter().filter_map(|cell| layers.get(cell)).sum::<f32>() / cells.len() as f32;
    matches.retain(|candidate| depth(cells(candidate)) <= MAX_LAYERS);
    matches
}

/// The windows that tell with the plain ones among them, and the image of that.
fn areas(candidate: &Match, within: Size) -> Option<[Area; 2]> {
    let core = Area { cells: candidate.telling.clone(), side: 1 }.bounds()?;
    let plain = candidate.plain.iter().filter(|&&[column, row]| core.holds([column as f32, row as f32]));
    let covered = |&[x, y]: &[usize; 2]| [[x, y], [x + 1, y], [x, y + 1], [x + 1, y + 1]];
    let cells: BTreeSet<_> = candidate.telling.iter().chain(plain).flat_map(covered).collect();
    let source = Area { cells: cells.iter().copied().collect(), side: STEP };
    let [left, top, right, bottom] =
        candidate.relation.map.bounds(source.bounds()?, within)?.edges().map(|edge| edge / STEP);
    let back = candidate.relation.map.inverse();
    let is_copied = |cell: &[usize; 2]| {
        cells.contains(&back.apply(cell.map(|at| (at * STEP + STEP / 2) as f32)).map(|at| at as usize / STEP))
    };
    let image = (top..bottom).flat_map(|row| (left..right).map(move |column| [column, row])).filter(is_copied);
    Some([source, Area { cells: image.collect(), side: STEP }])
}

/// Whether most of `region` lies in one that is already reported.
fn is_reported(region: Region, clones: &[Duplicate]) -> bool {
    let mut reported = clones.iter().flat_map(|clone| clone.regions);
    reported.any(|known| known.intersection(region).is_some_and(|both| 2 * both.area() > region.area()))
}

/// The two halves of a small symmetric thing, such as an icon that a camera draws, mirror each other and touch.
fn is_one_symmetric_thing(clone: &Duplicate) -> bool {
    /// Windows, as in an icon of 56 px. A mirrored copy that is laid against its source is several times as large.
    const SMALL: usize = 80;
    let [a, b] = clone.regions;
    let both = a.union(b);
    let touch = both.width <= a.width + b.width && both.height <= a.height + b.height;
    clone.map.is_mirrored() && clone.places < SMALL && touch
}

/// `table` is the one that the file was saved with, if it is a JPEG. The largest come first.
pub fn find(full: &Raster, table: Option<Table>) -> Vec<Duplicate> {
    let (width, height) = scaled_size(full, (SEARCHED_PIXELS / full.size().pixels() as f64).sqrt().min(1.0));
    let searched = &if width == full.width { full.clone() } else { shrink(full, width, height) };
    if width.min(height) < 4 * window::SIDE {
        return Vec::new();
    }
    let (judge, enlarge) = (Judge { searched, full, table }, Affine::stretch(searched.size(), full.size()));
    let duplicate = |candidate: &Match| {
        let copy = judge.copy(candidate)?;
        let areas = areas(candidate, searched.size())?;
        let [first, second] = areas.each_ref().map(|area| enlarge.bounds(area.bounds()?, full.size()));
        let area = areas.iter().flat_map(Area::rectangles).filter_map(|part| enlarge.bounds(part, full.size()));
        Some(Duplicate {
            map: copy.map,
            regions: [first?, second?],
            area: area.collect(),
            correlation: copy.correlation,
            difference: copy.difference,
            places: candidate.telling.len(),
            may_repeat: copy.may_repeat,
            may_be_chance: copy.may_be_chance,
        })
    };
    let mut clones = Vec::new();
    for clone in without_tiling(matches(searched), searched.size()).iter().filter_map(duplicate) {
        if is_one_symmetric_thing(&clone) {
            continue;
        }
        // Of a source and two stamps, the pair of the stamps says nothing new.
        if clones.len() < MAX_CLONES && !clone.regions.iter().all(|&region| is_reported(region, &clones)) {
            clones.push(clone);
        }
    }
    clones
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pixels::Orientation;
    use crate::pixels::raster::noise;

    #[test]
    fn a_small_symmetric_emblem_is_no_clone_but_its_halves_set_apart_are() {
        let mut rng = fastrand::Rng::with_seed(4);
        let mut texture = |width: usize, height: usize| {
            let coarse = noise(width / 2, height / 2, 1, &mut rng);
            crate::pixels::resize::resize(&coarse, width, height, crate::pixels::resize::Filter::Triangle)
        };
        let (ground, half) = (texture(320, 240), texture(28, 48));
        let with_gap = |gap: usize| {
            let mut picture = ground.clone();
            picture.paste(&half, 100, 96);
            picture.paste(&half.clone().oriented(Orientation::from_tag(2)), 128 + gap, 96);
            picture
        };
        assert_eq!([0, 90].map(|gap| find(&with_gap(gap), None).len()), [0, 1]);
    }
}

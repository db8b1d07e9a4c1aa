//! Tells a copy from things that really repeat, by what lies around it.
//!
//! A pasted region ends, and beyond its rim the two places have nothing to do with each other. Bricks, panels and
//! cartons go on: where the close match stops, a loose one continues.

use super::growth::Match;
use super::window::{SIDE, STEP};
use crate::api::Region;
use crate::pixels::geometry::Affine;
use crate::pixels::{Correlation, Raster};

/// Pixels on a side of the squares that are compared.
const SQUARE: usize = 12;
/// Pixels between the match and the nearest square. A feathered rim is no wider.
const GAP: usize = STEP;

/// None if the square's image leaves the picture.
fn correlated(luma: &Raster, map: Affine, square: Region) -> Option<Correlation> {
    square.corners().iter().all(|&corner| luma.contains(map.apply(corner))).then_some(())?;
    let ([left, top, right, bottom], mut levels) = (square.edges(), Correlation::default());
    for (x, y) in (top..bottom).flat_map(|y| (left..right).map(move |x| (x, y))) {
        levels.add(luma.row(y)[x].into(), luma.sample(map.apply([x as f32 + 0.5, y as f32 + 0.5])));
    }
    Some(levels)
}

/// Says whether the detail in a ring around the match also looks like its image.
pub fn goes_on(luma: &Raster, candidate: &Match) -> bool {
    /// Gray levels of deviation. A plainer square is like any other.
    const MIN_DETAIL: f32 = 6.0;
    const ALIKE: f32 = 0.6;
    /// Of the squares. Around 97 in 100 pasted regions fewer are alike, along an edge that both places cross.
    const MAX_SHARE: f32 = 0.2;
    const MIN_SQUARES: usize = 12;
    let windows = candidate.corners().map(|[left, top]| Region::between(left, top, left + SIDE, top + SIDE));
    let Some(matched) = windows.reduce(Region::union) else { return false };
    let near = matched.grown(GAP, luma.size());
    let [left, top, right, bottom] = matched.grown(2 * SQUARE, luma.size()).edges();
    let starts = |from: usize, to: usize| (from..(to + 1).saturating_sub(SQUARE)).step_by(SQUARE / 2);
    let ring = starts(top, bottom)
        .flat_map(|y| starts(left, right).map(move |x| Region::between(x, y, x + SQUARE, y + SQUARE)))
        .filter(|square| square.intersection(near).is_none());
    let detailed: Vec<Correlation> = ring
        .filter_map(|square| correlated(luma, candidate.relation.map, square))
        .filter(|levels| levels.deviations().iter().any(|&deviation| deviation > MIN_DETAIL))
        .collect();
    let alike = detailed.iter().filter(|levels| levels.coefficient() > ALIKE).count();
    detailed.len() >= MIN_SQUARES && alike as f32 > MAX_SHARE * detailed.len() as f32
}

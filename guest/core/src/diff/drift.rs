//! Allows for lines that lie a few pixels off, as they do when one page is laid out at two pixel densities.

use super::marks::CELL;
use crate::api::Region;
use crate::pixels::Raster;

/// This is a pixel's column and row.
pub type Place = [usize; 2];
/// A drift runs to the right and down, in half pixels.
pub type Drift = (isize, isize);
pub const NO_DRIFT: Drift = (0, 0);

/// Half a pixel for each line of a table adds up to this. A line of text is twice as high.
const MAX_ROWS: isize = 8;
const MAX_COLUMNS: isize = 2;
/// So many of the pixels that have refuted a drift are tried first on the next.
const MAX_WITNESSES: usize = 6;

/// Gives the levels of three planes at a place that has drifted. Beyond an edge they are those of the edge.
#[inline]
pub fn drifted(planes: &[Raster; 3], [x, y]: Place, (right, down): Drift) -> [f32; 3] {
    let Raster { width, height, .. } = planes[0];
    if (right, down) == NO_DRIFT {
        return [0, 1, 2].map(|channel| planes[channel].data[y * width + x].into());
    }
    let around = |at: usize, halves: isize, side: usize| {
        [halves >> 1, (halves + 1) >> 1].map(|step| at.saturating_add_signed(step).min(side - 1))
    };
    let ([left, far], [top, bottom]) = (around(x, right, width), around(y, down, height).map(|row| row * width));
    [0, 1, 2].map(|channel| {
        let level = |at: usize| u16::from(planes[channel].data[at]);
        f32::from(level(top + left) + level(top + far) + level(bottom + left) + level(bottom + far)) / 4.0
    })
}

/// Finds a drift under which none of `places` is changed, and moves it to the front, as the next cell probably has it too.
fn find_drift(drifts: &mut [Drift], places: &[Place], is_changed: &impl Fn(Place, Drift) -> bool) -> bool {
    let mut witnesses = Vec::new();
    let explains = |&drift: &Drift| {
        if witnesses.iter().any(|&place| is_changed(place, drift)) {
            return false;
        }
        let Some(&witness) = places.iter().find(|&&place| is_changed(place, drift)) else { return true };
        witnesses.truncate(MAX_WITNESSES - 1);
        witnesses.insert(0, witness);
        false
    };
    drifts.iter().position(explains).map(|at| drifts[..=at].rotate_right(1)).is_some()
}

/// Clears each cell of `changed` in which, under one drift, no pixel is changed.
pub fn without_drift(changed: &mut Raster, is_changed: impl Fn(Place, Drift) -> bool) {
    let across = -2 * MAX_COLUMNS..=2 * MAX_COLUMNS;
    let mut drifts: Vec<_> =
        across.flat_map(|right| (-2 * MAX_ROWS..=2 * MAX_ROWS).map(move |down| (right, down))).collect();
    drifts.sort_by_key(|&(right, down)| right.abs() + down.abs());
    let (width, height, mut places) = (changed.width, changed.height, Vec::new());
    for (x, y) in (0..height).step_by(CELL).flat_map(|y| (0..width).step_by(CELL).map(move |x| (x, y))) {
        let cell = Region::between(x, y, (x + CELL).min(width), (y + CELL).min(height));
        let [left, top, right, bottom] = cell.edges();
        if !(top..bottom).any(|y| changed.row(y)[left..right].contains(&1)) {
            continue;
        }
        places.clear();
        places.extend(cell.places().filter(|&(x, y)| changed.row(y)[x] == 1).map(Place::from));
        // With this margin, no drift takes what only the first image has out of sight.
        cell.grown(MAX_ROWS as usize, changed.size()).places().for_each(|place| places.push(place.into()));
        if find_drift(&mut drifts, &places, &is_changed) {
            (top..bottom).for_each(|y| changed.row_mut(y)[left..right].fill(0));
        }
    }
}

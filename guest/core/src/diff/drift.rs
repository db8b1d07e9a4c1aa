//! Allows for lines that lie a few pixels off, as they do when one page is laid out at two pixel densities.

use super::marks::CELL;
use crate::api::Region;
use crate::pixels::Raster;

/// A drift runs to the right and down, in half pixels.
pub type Drift = (isize, isize);
pub const NO_DRIFT: Drift = (0, 0);

/// Half a pixel for each line of a table adds up to this. A line of text is twice as high.
const MAX_ROWS: isize = 8;
const MAX_COLUMNS: isize = 2;

#[inline]
pub fn drifted(plane: &Raster, [x, y]: [usize; 2], (right, down): Drift) -> f32 {
    match (right, down) {
        NO_DRIFT => plane.row(y)[x].into(),
        _ => plane.sample([x as f32 + 0.5 + right as f32 / 2.0, y as f32 + 0.5 + down as f32 / 2.0]),
    }
}

/// Clears each cell of `changed` in which, under one drift, no pixel is changed.
pub fn without_drift(changed: &Raster, is_changed: impl Fn(usize, Drift) -> bool) -> Raster {
    let drifts = (-2 * MAX_COLUMNS..=2 * MAX_COLUMNS)
        .flat_map(|right| (-2 * MAX_ROWS..=2 * MAX_ROWS).map(move |down| (right, down)));
    let (mut left, places) = (changed.clone(), |area: Region| area.places().map(|(x, y)| y * changed.width + x));
    for (x, y) in (0..changed.height).step_by(CELL).flat_map(|y| (0..changed.width).step_by(CELL).map(move |x| (x, y)))
    {
        let cell = Region::between(x, y, (x + CELL).min(changed.width), (y + CELL).min(changed.height));
        let marked: Vec<_> = places(cell).filter(|&at| changed.data[at] == 1).collect();
        // With this margin, no drift takes what only the first image has out of sight.
        let window = cell.grown(MAX_ROWS as usize, changed.size());
        let explains = |drift| !marked.iter().copied().chain(places(window)).any(|at| is_changed(at, drift));
        if !marked.is_empty() && drifts.clone().any(explains) {
            for at in marked {
                left.data[at] = 0;
            }
        }
    }
    left
}

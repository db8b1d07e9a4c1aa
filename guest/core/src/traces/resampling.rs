//! Finds the ripple that enlarging leaves (Gallagher 2005).
//!
//! A new pixel that falls between two old ones is smoother than one that falls on an old one. So the roughness of the
//! columns, and of the rows, rises and falls once for every old pixel.

use crate::api::Region;
use crate::pixels::lanes::STEPS;
use crate::pixels::{Orientation, Raster};
use std::f32::consts::TAU;
use wide::f32x4;

/// Pixels a side that are read, from the middle. They bound the time.
const SIDE: usize = 1024;
/// Fewer rows or columns hold too few waves.
pub const MIN_SIDE: usize = 128;
/// Waves that are tried between none and one for every two pixels: two for each that `SIDE` can tell apart.
const WAVES: usize = SIDE;
/// The ripple's height, as a share of the roughness. Reducing a picture mostly leaves a lower one.
const MIN_DEPTH: f32 = 0.04;
/// As a multiple of the middle height of all waves.
const MIN_PROMINENCE: f32 = 6.0;
/// An enlargement by 2 or 4 ripples where JPEG's blocks do, and must do so this many times as strongly.
const OVER_BLOCKS: f32 = 3.0;
/// Waves this near to each other are not told apart.
const GUARD: usize = WAVES / 32;
/// Six times is the most that is looked for.
const MIN_WAVE: usize = WAVES / 3 - 2;

pub struct Ripple {
    /// It counts cycles for each pixel, and is at most a half. An enlargement by `1 / f` gives it, and so does one by
    /// `1 / (1 - f)`.
    pub frequency: f32,
    pub depth: f32,
}

/// Of each column, relative to the ones around it, less one.
fn roughness(luma: &Raster) -> Vec<f32> {
    /// Gray levels. An edge, which is part of the scene, counts no more than this.
    const MAX_BEND: i32 = 20;
    let mut sums = vec![1.0; luma.width - 3];
    for y in 0..luma.height {
        for (sum, &[a, b, c, d]) in sums.iter_mut().zip(luma.row(y).array_windows()) {
            *sum += (i32::from(a) - i32::from(d) + 3 * (i32::from(c) - i32::from(b))).abs().min(MAX_BEND) as f32;
        }
    }
    sums.array_windows::<17>().map(|near| 17.0 * near[8] / near.iter().sum::<f32>() - 1.0).collect()
}

/// The height of each wave in a line of values.
fn heights(line: &[f32]) -> Vec<f32> {
    // Each lane follows one wave, whose phase is turned on from value to value.
    let four_heights = |first: usize| {
        let (sin, cos) = ((STEPS + first as f32) * (TAU / (2 * WAVES) as f32)).sin_cos();
        let (mut phase, mut sums) = ([f32x4::ONE, f32x4::ZERO], [f32x4::ZERO; 2]);
        for &value in line {
            sums = [sums[0] + phase[0] * value, sums[1] + phase[1] * value];
            phase = [phase[0] * cos - phase[1] * sin, phase[0] * sin + phase[1] * cos];
        }
        ((sums[0] * sums[0] + sums[1] * sums[1]).sqrt() * (2.0 / line.len() as f32)).to_array()
    };
    (0..=WAVES).step_by(4).flat_map(four_heights).take(WAVES + 1).collect()
}

/// The height of each wave that the columns and the rows share.
fn shared_heights(luma: &Raster) -> Vec<f32> {
    let (width, height) = (luma.width.min(SIDE), luma.height.min(SIDE));
    let (left, top) = ((luma.width - width) / 2, (luma.height - height) / 2);
    let middle = luma.cropped(Region::between(left, top, left + width, top + height));
    let across = heights(&roughness(&middle));
    let down = heights(&roughness(&middle.oriented(Orientation::from_tag(5))));
    across.iter().zip(down).map(|(a, b)| a.min(b)).collect()
}

/// JPEG's blocks ripple at all the eighths, and those of a JPEG that was slightly reduced do so nearby. HEVC's
/// larger ones add the sixteenths.
fn is_clear_of_blocks(heights: &[f32], wave: usize) -> bool {
    let eighth = WAVES / 4;
    let blocks = heights[eighth].max(heights[3 * eighth]).max(MIN_DEPTH);
    let is_between = (wave + GUARD) % eighth > 2 * GUARD && (wave % eighth).abs_diff(eighth / 2) > 2;
    is_between || wave.is_multiple_of(2 * eighth) && heights[wave] > OVER_BLOCKS * blocks
}

pub fn find(luma: &Raster) -> Option<Ripple> {
    let heights = shared_heights(luma);
    let mut sorted = heights.clone();
    sorted.sort_by(f32::total_cmp);
    let clear = (MIN_WAVE..=WAVES).filter(|&wave| is_clear_of_blocks(&heights, wave));
    let wave = clear.max_by(|&a, &b| heights[a].total_cmp(&heights[b]))?;
    let depth = heights[wave];
    (depth > MIN_DEPTH.max(MIN_PROMINENCE * sorted[WAVES / 2]))
        .then(|| Ripple { frequency: wave as f32 / (2 * WAVES) as f32, depth })
}

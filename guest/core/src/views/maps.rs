//! Maps for the eye.

use crate::api::Region;
use crate::codecs::{Want, jpeg};
use crate::containers::jpeg::tables::standard_luma_table;
use crate::error::Result;
use crate::pixels::Raster;
use crate::pixels::dct::{BLOCK, four_blocks};
use crate::pixels::resize::{Filter, resize};
use libjpeg_turbo_rs::Subsampling;
use wide::f32x4;

pub const GHOST_QUALITIES: [u8; 9] = [55, 60, 65, 70, 75, 80, 85, 90, 95];
pub const MAX_GAIN: u8 = 100;
/// Rows that are saved again at a time. Whole blocks without subsampling do not depend on each other.
const BAND: usize = 32 * BLOCK;

/// Each sample's change when saved again as JPEG.
pub fn error_levels(mut pixels: Raster, quality: u8) -> Result<Raster> {
    for top in (0..pixels.height).step_by(BAND) {
        let mut band = pixels.cropped(Region::between(0, top, pixels.width, pixels.height.min(top + BAND)));
        let again = jpeg::samples(&jpeg::encode(&band, quality, Subsampling::S444)?, Want::Colour, &mut Vec::new())?;
        band.data.iter_mut().zip(again.data).for_each(|(before, after)| *before = before.abs_diff(after));
        pixels.paste(&band, 0, top);
    }
    Ok(pixels)
}

/// The gain that makes a map a dark gray on average, unless that would bleach its brightest twentieth.
pub fn fitting_gain(map: &Raster) -> u8 {
    const AVERAGE: u64 = 72;
    let mut counts = [0u64; 256];
    for &level in &map.data {
        counts[usize::from(level)] += 1;
    }
    let sum: u64 = counts.iter().zip(0..).map(|(count, level)| count * level).sum();
    let (lit, mut brighter) = (map.data.len() as u64 - counts[0], 0);
    let high = (1..=255).rev().find(|&level| {
        brighter += counts[level];
        brighter * 20 >= lit
    });
    let gain = (AVERAGE * map.data.len() as u64 / sum.max(1)).min(255 / high.unwrap_or(1) as u64);
    gain.clamp(1, MAX_GAIN.into()) as u8
}

pub fn amplified(mut map: Raster, gain: u8) -> Raster {
    for level in &mut map.data {
        *level = level.saturating_mul(gain);
    }
    map
}

/// Farid's JPEG ghosts, one panel for each quality, with a pixel for each block or for one in every few.
///
/// The change on saving again is the rounding of the block's coefficients, so nothing needs to be saved. As in the
/// paper, each place is scaled by its own largest change.
pub fn ghosts(luma: &Raster, max_side: usize) -> [Raster; GHOST_QUALITIES.len()] {
    /// A root of a sum of squares. Keeps flat areas, which hardly change at any quality, from showing mere rounding.
    const FLOOR: f32 = 4.0;
    let (tables, mut gathered) = (GHOST_QUALITIES.map(standard_luma_table), Raster::filled(4 * BLOCK, BLOCK, 1, 0));
    let step = BLOCK * (luma.width.max(luma.height) / BLOCK / max_side).max(1);
    let [columns, rows] = [luma.width, luma.height].map(|side| side / step);
    let mut panels = GHOST_QUALITIES.map(|_| Raster::filled(columns.max(1), rows.max(1), 1, 0));
    for first in (0..columns * rows).step_by(4) {
        let lanes = (first..columns * rows).take(4).enumerate();
        for (lane, at) in lanes.clone() {
            let (left, top) = (at % columns * step, at / columns * step);
            gathered.paste(&luma.cropped(Region::between(left, top, left + BLOCK, top + BLOCK)), lane * BLOCK, 0);
        }
        let spectrum = four_blocks(&gathered, 0, 0);
        let rounding = |(place, &step): (usize, &u16)| {
            let (value, step) = (spectrum[place % BLOCK][place / BLOCK], f32::from(step));
            let error = value - (value / step).round_ties_even() * step;
            error * error
        };
        let changes = tables.each_ref().map(|table| table.iter().enumerate().map(rounding).sum::<f32x4>().sqrt());
        let largest = changes.iter().fold(f32x4::splat(FLOOR), |largest, &change| largest.fast_max(change));
        for (panel, change) in panels.iter_mut().zip(changes) {
            lanes.clone().for_each(|(lane, at)| panel.data[at] = (change * 255.0 / largest).to_array()[lane] as u8);
        }
    }
    // Single blocks are too uneven to read.
    panels.map(|panel| resize(&panel, panel.width.div_ceil(2), panel.height.div_ceil(2), Filter::Triangle))
}

/// Each pixel's distance from the median of its neighbourhood, which leaves edges out.
pub fn noise(luma: &Raster) -> Raster {
    let median = |a: u8, b: u8, c: u8| a.min(b).max(a.max(b).min(c));
    let mut out = Raster::filled(luma.width, luma.height, 1, 0);
    for y in 1..luma.height.saturating_sub(1) {
        let [above, middle, below] =
            [y - 1, y, y + 1].map(|y| luma.row(y).array_windows::<3>().map(|&[a, b, c]| median(a, b, c)));
        let medians = above.zip(middle).zip(below).map(|((a, b), c)| median(a, b, c));
        for ((to, &v), median) in out.row_mut(y).iter_mut().zip(luma.row(y)).skip(1).zip(medians) {
            *to = v.abs_diff(median);
        }
    }
    out
}

//! The low frequencies of every block on one grid.

use super::model::{BINS, CLASSES, Evidence, Fit, Histogram, Rounding};
use crate::containers::jpeg::tables::ZIGZAG;
use crate::pixels::Raster;
use crate::pixels::dct::{BLOCK, Transform};

/// They are in zigzag order. The higher ones are nearly always zero.
pub const FREQUENCIES: usize = 28;
/// Samples of a block that may be at 0 or 255. Clipping moves coefficients off their steps, as an edit would.
const MAX_CLIPPED: usize = 8;
/// Levels that the last save may have moved a clipped sample away from its limit.
const CLIPPING_MARGIN: u8 = 3;

/// A coefficient's size in the file's own steps, and the class of the detail around it.
#[derive(Clone, Copy, Default)]
struct Reading {
    bin: u8,
    class: u8,
}

pub struct Blocks {
    pub columns: usize,
    /// Row by row. A clipped block is all zeros, which say nothing.
    readings: Vec<[Reading; FREQUENCIES]>,
}

fn is_clipped(pixels: &Raster, left: usize, top: usize) -> bool {
    let samples = |y: usize| &pixels.row(y)[left * pixels.channels..][..BLOCK * pixels.channels];
    let at_limit = |y: usize| samples(y).iter().filter(|&&sample| sample.min(255 - sample) <= CLIPPING_MARGIN).count();
    let opaque = if pixels.has_alpha() { BLOCK * BLOCK } else { 0 };
    (top..top + BLOCK).map(at_limit).sum::<usize>() > MAX_CLIPPED + opaque
}

/// The frequencies within two places of this one, without the mean. Their sizes foretell its own.
fn neighbours(frequency: usize) -> Vec<usize> {
    let distance = |a: usize, b: usize| (a % BLOCK).abs_diff(b % BLOCK) + (a / BLOCK).abs_diff(b / BLOCK);
    ZIGZAG[1..].iter().copied().filter(|&place| (1..=2).contains(&distance(place, ZIGZAG[frequency]))).collect()
}

/// Each class has about 1.6 times the detail of the one before.
fn class_of(detail: f32) -> u8 {
    const FLOORS: [f32; CLASSES - 1] = [0.6, 1.5, 3.0, 5.3, 9.0, 15.0, 24.0, 39.0, 63.0];
    FLOORS.iter().filter(|&&floor| detail >= floor).count() as u8
}

impl Blocks {
    pub fn measure(pixels: &Raster, luma: &Raster, [x, y]: [usize; 2], roundings: &[Rounding; FREQUENCIES]) -> Self {
        let (columns, rows) = ((luma.width - x) / BLOCK, (luma.height - y) / BLOCK);
        let (transform, neighbours) = (Transform::default(), std::array::from_fn::<_, FREQUENCIES, _>(neighbours));
        let first_bins = roundings.map(Rounding::first_bin);
        let read = |at: usize| {
            let (left, top) = (x + at % columns * BLOCK, y + at / columns * BLOCK);
            if is_clipped(pixels, left, top) {
                return [Reading::default(); FREQUENCIES];
            }
            let sizes = transform.block(luma, left, top).map(f32::abs);
            std::array::from_fn(|frequency| {
                let bin = (sizes[ZIGZAG[frequency]] / roundings[frequency].step + 0.5) as usize;
                if !(first_bins[frequency]..BINS).contains(&bin) {
                    return Reading::default();
                }
                let near = &neighbours[frequency];
                let detail = near.iter().map(|&place| sizes[place]).sum::<f32>() / near.len() as f32;
                Reading { bin: bin as u8, class: class_of(detail) }
            })
        };
        Self { columns, readings: (0..columns * rows).map(read).collect() }
    }

    pub fn histogram(&self, frequency: usize) -> Histogram {
        let mut counts = [[0; BINS]; CLASSES];
        for Reading { bin, class } in self.readings.iter().map(|block| block[frequency]) {
            counts[usize::from(class)][usize::from(bin)] += u32::from(bin > 0);
        }
        counts
    }

    /// Gives the evidence of each block.
    pub fn evidence(&self, fits: &[(usize, Fit)]) -> Vec<Evidence> {
        let of = |block: &[Reading; FREQUENCIES]| {
            fits.iter().fold(Evidence::default(), |sum, (frequency, fit)| {
                let Reading { bin, class } = block[*frequency];
                let binned = fit.evidence[usize::from(class)][usize::from(bin)];
                Evidence { observed: sum.observed + binned.observed, expected: sum.expected + binned.expected }
            })
        };
        self.readings.iter().map(of).collect()
    }
}

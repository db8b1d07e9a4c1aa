//! Python ImageHash's four 64-bit hashes, with its defaults, from Pillow's luma.

use crate::pixels::Raster;
use crate::pixels::resize::{Filter, resize};
use std::f64::consts::PI;

fn hex(bits: impl Iterator<Item = bool>) -> String {
    format!("{:016x}", bits.fold(0u64, |hash, bit| hash << 1 | u64::from(bit)))
}

fn above_median(values: [f64; 64]) -> String {
    let mut sorted = values;
    sorted.sort_by(f64::total_cmp);
    let median = (sorted[31] + sorted[32]) / 2.0;
    // A symmetric picture has coefficients that are zero but for rounding. SciPy's transform gives
    // exact zeros there, so noise must not set their bits.
    hex(values.into_iter().map(|v| v > median + 1e-7))
}

pub fn phash_input(luma: &Raster) -> Raster {
    resize(luma, 32, 32, Filter::Lanczos)
}

/// The lowest 8 x 8 DCT-II coefficients against their median.
pub fn phash(input: &Raster) -> String {
    let basis: [[f64; 32]; 8] =
        std::array::from_fn(|k| std::array::from_fn(|n| (PI * k as f64 * (2 * n + 1) as f64 / 64.0).cos()));
    let columns = basis.map(|wave| -> [f64; 32] {
        std::array::from_fn(|x| (0..32).map(|y| wave[y] * f64::from(input.row(y)[x])).sum())
    });
    above_median(std::array::from_fn(|i| columns[i / 8].iter().zip(basis[i % 8]).map(|(v, wave)| v * wave).sum()))
}

pub fn ahash(luma: &Raster) -> String {
    let small = resize(luma, 8, 8, Filter::Lanczos);
    let sum: u32 = small.data.iter().copied().map(u32::from).sum();
    hex(small.data.iter().map(|&v| u32::from(v) * 64 > sum))
}

pub fn dhash(luma: &Raster) -> String {
    let small = resize(luma, 9, 8, Filter::Lanczos);
    hex(small.data.chunks(9).flat_map(|row| row.windows(2).map(|pair| pair[1] > pair[0])))
}

/// The 8 x 8 Haar approximation is the block sums up to a constant, which the median cancels.
pub fn whash(luma: &Raster) -> String {
    let side = (1 << luma.width.min(luma.height).ilog2()).max(8);
    let (square, block) = (resize(luma, side, side, Filter::Lanczos), side / 8);
    let mut sums = [0.0; 64];
    for (i, run) in square.data.chunks(block).enumerate() {
        sums[i / side * 8 + i % 8] += f64::from(run.iter().copied().map(u32::from).sum::<u32>());
    }
    above_median(sums)
}

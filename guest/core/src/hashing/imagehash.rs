//! Python ImageHash's four 64-bit hashes, with its defaults, from Pillow's luma.

use crate::codecs::Want;
use crate::error::Result;
use crate::file::Image;
use crate::pixels::resize::{Filter, Narrowing, resize, starts_by_narrowing};
use crate::pixels::{Raster, luma};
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

pub const PHASH_SIDE: usize = 32;

pub fn phash_input(luma: &Raster) -> Raster {
    resize(luma, PHASH_SIDE, PHASH_SIDE, Filter::Lanczos)
}

/// Gives the same straight from the decoder's rows, which then never leave the processor's cache.
pub fn phash_input_of(image: &Image) -> Result<Raster> {
    if !starts_by_narrowing(image.header.size, PHASH_SIDE, PHASH_SIDE) {
        return Ok(phash_input(&image.decode(Want::Luma)?.into_luma()));
    }
    let mut rows = image.stored_rows(Want::Luma)?;
    let (width, height, channels) = (rows.width, rows.height, rows.channels);
    let fill = |line: &mut [u8]| rows.next_row().map(|row| luma::convert(row, channels, line));
    Ok(phash_input(&narrowed(width, height, fill)?))
}

/// The first of the two passes of `phash_input`, over so many rows of luma as `fill` gives them.
pub fn narrowed<E>(width: usize, count: usize, mut fill: impl FnMut(&mut [u8]) -> Result<(), E>) -> Result<Raster, E> {
    let (mut narrowing, mut narrow) =
        (Narrowing::new(width, PHASH_SIDE, Filter::Lanczos), Raster::filled(PHASH_SIDE, count, 1, 0));
    for band in narrow.data.chunks_mut(Narrowing::ROWS * PHASH_SIDE) {
        (0..band.len() / PHASH_SIDE).try_for_each(|y| fill(&mut narrowing.line(y)[..width]))?;
        narrowing.finish_band(band, 0, 1);
    }
    Ok(narrow)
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

//! The low frequencies of every block on one grid.

use super::model::{BINS, CLASSES, Evidence, Fit, Histogram, Rounding};
use crate::api::Region;
use crate::containers::jpeg::tables::ZIGZAG;
use crate::pixels::Raster;
use crate::pixels::dct::{BLOCK, four_blocks};
use crate::pixels::lanes::{bytes, covering, eight, four, round};
use wide::{f32x4, i32x4, u8x16};

/// They are in zigzag order. The higher ones are nearly always zero.
pub const FREQUENCIES: usize = 28;
/// Samples of a block that may be at 0 or 255. Clipping moves coefficients off their steps, as an edit would.
const MAX_CLIPPED: usize = 8;
/// Levels that the last save may have moved a clipped sample away from its limit.
const CLIPPING_MARGIN: u8 = 3;

/// A coefficient's size in the file's own steps, plus `BINS` times the class of the detail around it. 0 says nothing.
type Reading = u16;

pub struct Blocks {
    pub columns: usize,
    /// Row by row. A clipped block is all zeros.
    readings: Vec<[Reading; FREQUENCIES]>,
    /// There is one for each frequency.
    pub histograms: Vec<Histogram>,
}

/// Says of each block in the row that starts at this corner whether it is clipped.
fn clipped(pixels: &Raster, left: usize, top: usize) -> Vec<bool> {
    let rows = eight(|y| &pixels.row(top + y)[left * pixels.channels..]);
    let is_at_limit = |sample: u8| u8::from(sample.min(255 - sample) <= CLIPPING_MARGIN);
    let mut counts = vec![0; rows[0].len()];
    if counts.len() < 16 {
        counts.iter_mut().enumerate().for_each(|(x, count)| *count = rows.iter().map(|row| is_at_limit(row[x])).sum());
    } else {
        for x in covering(counts.len(), 16) {
            let mut sums = u8x16::ZERO;
            eight(|y| {
                let samples = bytes(&rows[y][x..]);
                sums -= samples.min(!samples).saturating_sub(u8x16::splat(CLIPPING_MARGIN)).simd_eq(u8x16::ZERO);
            });
            counts[x..x + 16].copy_from_slice(&sums.to_array());
        }
    }
    // The product gathers the sum of the eight bytes in its highest one.
    let sum = |counts: &[u8; BLOCK]| (u64::from_le_bytes(*counts).wrapping_mul(0x0101_0101_0101_0101) >> 56) as usize;
    let allowed = MAX_CLIPPED + if pixels.has_alpha() { BLOCK * BLOCK } else { 0 };
    counts
        .as_chunks()
        .0
        .chunks_exact(pixels.channels)
        .map(|block| block.iter().map(sum).sum::<usize>() > allowed)
        .collect()
}

/// Each class has about 1.6 times the detail of the one before.
#[inline(always)]
fn class_of(detail: f32x4) -> i32x4 {
    const FLOORS: [f32; CLASSES - 1] = [0.6, 1.5, 3.0, 5.3, 9.0, 15.0, 24.0, 39.0, 63.0];
    let reaches = |class: usize| -bytemuck::cast::<_, i32x4>(detail.simd_ge(f32x4::splat(FLOORS[class])));
    let [a, b, c, d, e, f, g, h] = eight(reaches);
    a + b + c + d + e + f + g + h + reaches(8)
}

/// This says how one frequency is read.
struct Gauge {
    /// Its place in a spectrum, as `four_blocks` orders them.
    place: usize,
    /// These are the frequencies within two places of it, without the mean. Their sizes foretell its own. The rest
    /// is filled up with the mean's place, which holds zero.
    neighbours: [[u8; 4]; 3],
    per_neighbour: f32,
    per_step: f32,
    first_bin: i32,
}

impl Gauge {
    fn new(frequency: usize, rounding: Rounding) -> Self {
        let place = ZIGZAG[frequency] % BLOCK * BLOCK + ZIGZAG[frequency] / BLOCK;
        let distance = |other: usize| (other % BLOCK).abs_diff(place % BLOCK) + (other / BLOCK).abs_diff(place / BLOCK);
        let near: Vec<usize> = (1..BLOCK * BLOCK).filter(|&other| (1..=2).contains(&distance(other))).collect();
        let neighbours = [0, 4, 8].map(|first| four(|at| near.get(first + at).map_or(0, |&place| place as u8)));
        let (per_neighbour, per_step) = (1.0 / near.len() as f32, 1.0 / rounding.step);
        Self { place, neighbours, per_neighbour, per_step, first_bin: rounding.first_bin() as i32 }
    }

    /// Gives the readings of four blocks, unless none says anything.
    #[inline(always)]
    fn read(&self, sizes: &[f32x4; BLOCK * BLOCK]) -> Option<[i32; 4]> {
        let bin = round(sizes[self.place] * self.per_step);
        let counts = bin.simd_lt(i32x4::splat(BINS as i32)) & !bin.simd_lt(i32x4::splat(self.first_bin));
        counts.any().then_some(())?;
        let sum = |run: usize| {
            let [a, b, c, d] = four(|at| sizes[usize::from(self.neighbours[run][at]) % sizes.len()]);
            (a + b) + (c + d)
        };
        let detail = (sum(0) + sum(1) + sum(2)) * self.per_neighbour;
        Some(((class_of(detail) * i32x4::splat(BINS as i32) + bin) & counts).to_array())
    }
}

impl Blocks {
    /// Reads one in so many rows of blocks, on the grid that starts at `[x, y]`.
    pub fn measure(
        pixels: &Raster,
        luma: &Raster,
        [x, y]: [usize; 2],
        roundings: &[Rounding; FREQUENCIES],
        one_in: usize,
    ) -> Self {
        let (columns, rows) = ((luma.width - x) / BLOCK, ((luma.height - y) / BLOCK).div_ceil(one_in));
        let gauges: [Gauge; FREQUENCIES] = std::array::from_fn(|frequency| Gauge::new(frequency, roundings[frequency]));
        let histograms = vec![[[0; BINS]; CLASSES]; FREQUENCIES];
        let mut blocks = Self { columns, readings: vec![[0; FREQUENCIES]; columns * rows], histograms };
        // It is as wide as whole runs of four blocks.
        let mut band = Raster::filled(columns.next_multiple_of(4) * BLOCK, BLOCK, 1, 0);
        for (row, top) in (0..rows).zip((y..).step_by(one_in * BLOCK)) {
            band.paste(&luma.cropped(Region::between(x, top, luma.width, top + BLOCK)), 0, 0);
            for (run, are_clipped) in clipped(pixels, x, top).chunks(4).enumerate() {
                let spectrum = four_blocks(&band, 4 * BLOCK * run, 0);
                blocks.record(row * columns + 4 * run, are_clipped, spectrum, &gauges);
            }
        }
        blocks.histograms.iter_mut().for_each(|histogram| histogram[0][0] = 0);
        blocks
    }

    /// Reads up to four blocks, from number `first` on.
    fn record(
        &mut self,
        first: usize,
        are_clipped: &[bool],
        mut spectrum: [[f32x4; BLOCK]; BLOCK],
        gauges: &[Gauge; FREQUENCIES],
    ) {
        // A block of zeros has no reading, so the lanes of clipped and missing blocks are emptied.
        let kept = f32x4::from_array(four(|lane| if are_clipped.get(lane) == Some(&false) { 1.0 } else { 0.0 }));
        for column in &mut spectrum {
            *column = eight(|v| column[v].abs() * kept);
        }
        spectrum[0][0] = f32x4::ZERO;
        let (sizes, readings) = (bytemuck::cast_ref(&spectrum), &mut self.readings[first..][..are_clipped.len()]);
        for (frequency, (gauge, histogram)) in gauges.iter().zip(&mut self.histograms).enumerate() {
            let (Some(lanes), counts) = (gauge.read(sizes), histogram.as_flattened_mut()) else { continue };
            four(|lane| {
                counts[lanes[lane] as usize] += 1;
                if let Some(block) = readings.get_mut(lane) {
                    block[frequency] = lanes[lane] as Reading;
                }
            });
        }
    }

    /// Gives the evidence of each block.
    pub fn evidence(&self, fits: &[(usize, Fit)]) -> Vec<Evidence> {
        let of = |block: &[Reading; FREQUENCIES]| {
            fits.iter().fold(Evidence::default(), |sum, (frequency, fit)| {
                let binned = fit.evidence.as_flattened()[usize::from(block[*frequency])];
                Evidence { observed: sum.observed + binned.observed, expected: sum.expected + binned.expected }
            })
        };
        self.readings.iter().map(of).collect()
    }
}

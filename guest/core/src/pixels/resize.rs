//! Resampling with Pillow's arithmetic, on which ImageHash's bits depend: 22-bit weights, and
//! rounding to bytes between the two passes.

use crate::api::Size;
use crate::pixels::Raster;
use crate::pixels::lanes::{eight, narrow, pair};
use bytemuck::cast;
use std::f64::consts::PI;
use wide::{i16x8, i32x4, u8x16};

const PRECISION: u32 = 22;
const HALF: i32 = 1 << (PRECISION - 1);

#[derive(Clone, Copy)]
pub enum Filter {
    Lanczos,
    Triangle,
}

impl Filter {
    fn support(self) -> f64 {
        match self {
            Self::Lanczos => 3.0,
            Self::Triangle => 1.0,
        }
    }

    fn weight(self, x: f64) -> f64 {
        let sinc = |x: f64| if x == 0.0 { 1.0 } else { (x * PI).sin() / (x * PI) };
        match self {
            Self::Lanczos if (-3.0..3.0).contains(&x) => sinc(x) * sinc(x / 3.0),
            Self::Lanczos => 0.0,
            Self::Triangle => (1.0 - x.abs()).max(0.0),
        }
    }

    /// For each output sample, its first input sample and the weights from there.
    fn kernels(self, from: usize, to: usize) -> impl Iterator<Item = (usize, Vec<i32>)> {
        let scale = from as f64 / to as f64;
        let (support, step) = (self.support() * scale.max(1.0), 1.0 / scale.max(1.0));
        (0..to).map(move |i| {
            let centre = (i as f64 + 0.5) * scale;
            let (first, end) = ((centre - support + 0.5) as usize, ((centre + support + 0.5) as usize).min(from));
            let weights: Vec<f64> = (first..end).map(|x| self.weight((x as f64 - centre + 0.5) * step)).collect();
            let sum: f64 = weights.iter().sum();
            let fixed = |w: f64| (w * f64::from(1 << PRECISION) + 0.5f64.copysign(w)) as i32;
            (first, weights.iter().map(|w| fixed(w / sum)).collect())
        })
    }
}

/// The weights of one output sample, two inputs to a 16-bit multiply-add.
///
/// A weight is `high << 16` plus `low`. In a strong reduction nearly all high halves are zero, so
/// each half keeps only its own span: the first pair of inputs, and the weights from there.
struct Kernel {
    high: (usize, Vec<i16x8>),
    low: (usize, Vec<i16x8>),
}

impl Kernel {
    fn new(first: usize, weights: &[i32]) -> Self {
        let padded: Vec<i32> = std::iter::repeat_n(0, first % 2).chain(weights.iter().copied()).chain([0]).collect();
        let half = |of: fn(i32) -> i16| {
            let (pairs, counts) = (padded.as_chunks::<2>().0, |two: &[i32; 2]| two.map(of) != [0; 2]);
            let span =
                pairs.iter().position(counts).unwrap_or(0)..pairs.iter().rposition(counts).map_or(0, |last| last + 1);
            (first / 2 + span.start, pairs[span].iter().map(|&[a, b]| pair(of(a), of(b))).collect())
        };
        Self { high: half(|weight| ((weight + 0x8000) >> 16) as i16), low: half(|weight| weight as i16) }
    }
}

/// Lanes may wrap on the way; the total fits.
#[inline(always)]
fn rounded(sum: i32x4) -> i32x4 {
    (sum + i32x4::splat(HALF)) >> PRECISION
}

/// Resamples each channel on its own; alpha gets no special treatment.
pub fn resize(image: &Raster, width: usize, height: usize, filter: Filter) -> Raster {
    if image.width == width {
        return if image.height == height { image.clone() } else { vertical(image, height, filter) };
    } else if image.height == height {
        return horizontal(image, width, filter);
    }
    if is_rows_first(image.size(), width, height) {
        horizontal(&vertical(image, height, filter), width, filter)
    } else {
        vertical(&horizontal(image, width, filter), height, filter)
    }
}

/// The order changes the rounding, so it is Pillow 13's: rows first if far more of them go.
fn is_rows_first(from: Size, width: usize, height: usize) -> bool {
    let (rows_lost, columns_lost) = (i64::from(from.height) - height as i64, i64::from(from.width) - width as i64);
    rows_lost > 0 && rows_lost > 2 * columns_lost
}

/// Says whether `resize` starts with a `Narrowing`, and so can be done a band at a time.
pub fn starts_by_narrowing(from: Size, width: usize, height: usize) -> bool {
    from.width as usize != width && !is_rows_first(from, width, height)
}

/// A reduction for analysis, where speed matters and Pillow's bits do not.
pub fn shrink(image: &Raster, width: usize, height: usize) -> Raster {
    horizontal(&vertical(image, height, Filter::Triangle), width, Filter::Triangle)
}

/// Reduced to about so many pixels, if it has more.
pub fn at_most(image: Raster, pixels: u64) -> Raster {
    let (width, height) = scaled_size(&image, (pixels as f64 / image.size().pixels() as f64).sqrt());
    if image.size().pixels() > pixels { shrink(&image, width, height) } else { image }
}

/// The size that has the image's shape and is `factor` times as large, at least one pixel a side.
pub fn scaled_size(image: &Raster, factor: f64) -> (usize, usize) {
    let side = |n: usize| ((n as f64 * factor).round() as usize).max(1);
    (side(image.width), side(image.height))
}

/// The horizontal pass. Eight rows at a time lie side by side in a vector, two columns to a multiply-add.
pub struct Narrowing {
    kernels: Vec<Kernel>,
    /// Rows of one channel, each of whole vectors.
    lines: Vec<u8>,
    columns: Vec<[i16x8; 2]>,
}

impl Narrowing {
    pub const ROWS: usize = 8;

    pub fn new(from: usize, to: usize, filter: Filter) -> Self {
        let kernels = filter.kernels(from, to).map(|(first, weights)| Kernel::new(first, &weights)).collect();
        let padded = from.next_multiple_of(16);
        Self { kernels, lines: vec![0; padded * Self::ROWS], columns: vec![[i16x8::ZERO; 2]; padded / 2] }
    }

    /// Says where row `y` of the next band goes.
    pub fn line(&mut self, y: usize) -> &mut [u8] {
        &mut self.lines[y * 2 * self.columns.len()..]
    }

    /// Writes one channel of as many rows as `band` has.
    pub fn finish_band(&mut self, band: &mut [u8], channel: usize, channels: usize) {
        let (blocks, per_line) = (self.lines.as_chunks::<16>().0, self.columns.len() / 8);
        for (i, to) in self.columns.as_chunks_mut::<8>().0.iter_mut().enumerate() {
            let pairs = i16x8::transpose(eight(|y| cast(blocks[y * per_line + i])));
            *to = eight(|at| [i16x8::from_u8x16_low(cast(pairs[at])), i16x8::from_u8x16_high(cast(pairs[at]))]);
        }
        for (x, kernel) in self.kernels.iter().enumerate() {
            let high = across(&self.columns, &kernel.high, [i32x4::ZERO; 2]);
            let sums = across(&self.columns, &kernel.low, high.map(|sum| sum << 16));
            let values = narrow(rounded(sums[0]), rounded(sums[1]));
            let places = band[x * channels + channel..].iter_mut().step_by(self.kernels.len() * channels);
            places.zip(u8x16::narrow_i16x8(values, values).to_array()).for_each(|(to, value)| *to = value);
        }
    }
}

fn horizontal(image: &Raster, width: usize, filter: Filter) -> Raster {
    let (mut narrowing, channels) = (Narrowing::new(image.width, width, filter), image.channels);
    let mut out = Raster::filled(width, image.height, channels, 0);
    let bands = image.data.chunks(Narrowing::ROWS * image.stride());
    for (from, to) in bands.zip(out.data.chunks_mut(Narrowing::ROWS * width * channels)) {
        for channel in 0..channels {
            for (y, row) in from.chunks_exact(image.stride()).enumerate() {
                let line = &mut narrowing.line(y)[..image.width];
                if channels == 1 {
                    line.copy_from_slice(row);
                } else {
                    line.iter_mut().zip(row.chunks_exact(channels)).for_each(|(to, pixel)| *to = pixel[channel]);
                }
            }
            narrowing.finish_band(to, channel, channels);
        }
    }
    out
}

/// Unrolled, because each turn of a loop in the sandbox also checks its deadline. More would not fit the registers.
#[inline(always)]
fn across(columns: &[[i16x8; 2]], (first, weights): &(usize, Vec<i16x8>), mut sums: [i32x4; 2]) -> [i32x4; 2] {
    let mut add = |pixels: &[i16x8; 2], weights: &i16x8| {
        sums = [sums[0] + pixels[0].dot(*weights), sums[1] + pixels[1].dot(*weights)]
    };
    let ((pixels, last_pixels), (weights, last_weights)) =
        (columns[*first..][..weights.len()].as_chunks::<4>(), weights.as_chunks::<4>());
    pixels.iter().zip(weights).for_each(|(pixels, weights)| (0..4).for_each(|i| add(&pixels[i], &weights[i])));
    last_pixels.iter().zip(last_weights).for_each(|(pixels, weights)| add(pixels, weights));
    sums
}

/// Adds `N` weighted pairs of rows, from pair `first`, to the sums of each 16 samples.
#[inline(always)]
fn down<const N: usize>(image: &Raster, first: usize, weights: &[i16x8; N], sums: &mut [[i32x4; 4]]) {
    let row = |y: usize| &image.row(y.min(image.height - 1)).as_chunks::<16>().0[..sums.len()];
    let rows: [_; N] = std::array::from_fn(|i| [row(2 * (first + i)), row(2 * (first + i) + 1)]);
    for (x, sums) in sums.iter_mut().enumerate() {
        let mut totals = *sums;
        for ([a, b], &weights) in rows.iter().zip(weights) {
            let (a, b) = (u8x16::from_array(a[x]), u8x16::from_array(b[x]));
            let (low, high) = (a.interleave_low(b), a.interleave_high(b));
            totals[0] += i16x8::from_u8x16_low(low).dot(weights);
            totals[1] += i16x8::from_u8x16_high(low).dot(weights);
            totals[2] += i16x8::from_u8x16_low(high).dot(weights);
            totals[3] += i16x8::from_u8x16_high(high).dot(weights);
        }
        *sums = totals;
    }
}

fn vertical(image: &Raster, height: usize, filter: Filter) -> Raster {
    let mut out = Raster::filled(image.width, height, image.channels, 0);
    let stride = image.stride();
    let mut sums = vec![[i32x4::ZERO; 4]; stride / 16];
    for ((first, weights), to) in filter.kernels(image.height, height).zip(out.data.chunks_exact_mut(stride)) {
        let Kernel { high, low } = Kernel::new(first, &weights);
        sums.fill([i32x4::ZERO; 4]);
        for (first, weights) in [high, low] {
            for sums in sums.iter_mut() {
                *sums = sums.map(|sum| sum << 16);
            }
            let (threes, rest) = weights.as_chunks::<3>();
            threes.iter().enumerate().for_each(|(i, weights)| down(image, first + 3 * i, weights, &mut sums));
            rest.iter()
                .enumerate()
                .for_each(|(i, &weights)| down(image, first + 3 * threes.len() + i, &[weights], &mut sums));
        }
        let (blocks, rest) = to.as_chunks_mut::<16>();
        for (to, &[a, b, c, d]) in blocks.iter_mut().zip(&sums) {
            *to = u8x16::narrow_i16x8(narrow(rounded(a), rounded(b)), narrow(rounded(c), rounded(d))).to_array();
        }
        for (x, to) in (stride / 16 * 16..).zip(rest) {
            *to = convolve(&weights, |i| image.data[(first + i) * stride + x]);
        }
    }
    out
}

fn convolve(weights: &[i32], sample: impl Fn(usize) -> u8) -> u8 {
    let sum: i32 = weights.iter().enumerate().map(|(i, w)| w * i32::from(sample(i))).sum();
    ((sum + HALF) >> PRECISION).clamp(0, 255) as u8
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pixels::{Orientation, raster::noise};

    #[test]
    fn vector_passes_equal_plain_convolution() {
        let mut rng = fastrand::Rng::with_seed(3);
        for _ in 0..60 {
            let image = noise(rng.usize(1..90), rng.usize(1..700), rng.usize(1..=4), &mut rng);
            let height = if rng.bool() { rng.usize(1..70) } else { rng.usize(1..8) };
            let plain: Vec<u8> = Filter::Lanczos
                .kernels(image.height, height)
                .flat_map(|(first, w)| {
                    (0..image.stride()).map(|x| convolve(&w, |i| image.row(first + i)[x])).collect::<Vec<_>>()
                })
                .collect();
            assert_eq!(vertical(&image, height, Filter::Lanczos).data, plain);
            let swap = Orientation::from_tag(5);
            assert_eq!(horizontal(&image.oriented(swap), height, Filter::Lanczos).oriented(swap).data, plain);
        }
    }
}

//! Resampling with Pillow's arithmetic, on which ImageHash's bits depend: 22-bit weights, and
//! rounding to bytes between the two passes.

use crate::api::Size;
use crate::pixels::lanes::{Widening, bytes, covering, eight, four, narrow, pair};
use crate::pixels::transpose::transposed;
use crate::pixels::{Orientation, Raster};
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

            Self::Triangle if x.abs() < 1.0 => 1.0 - x.abs(),
            _ => 0.0,
        }
    }

    /// Gives `take` each output sample's number, its first input sample and the weights from there.
    fn for_each_kernel(self, from: usize, to: usize, mut take: impl FnMut(usize, usize, &[i32])) {
        let scale = from as f64 / to as f64;
        let (support, step) = (self.support() * scale.max(1.0), 1.0 / scale.max(1.0));
        let (mut weights, mut fixed) = (Vec::new(), Vec::new());
        for i in 0..to {
            let centre = (i as f64 + 0.5) * scale;
            let (first, end) = ((centre - support + 0.5) as usize, ((centre + support + 0.5) as usize).min(from));
            weights.clear();
            weights.extend((first..end).map(|x| self.weight((x as f64 - centre + 0.5) * step)));
            let sum: f64 = weights.iter().sum();
            fixed.clear();
            fixed.extend(weights.iter().map(|w| (w / sum * f64::from(1 << PRECISION) + 0.5f64.copysign(*w)) as i32));
            take(i, first, &fixed);
        }
    }
}

/// Splits a weight into `high << 16` and `low`.
#[inline]
fn halves(weight: i32) -> [i16; 2] {
    [((weight + 0x8000) >> 16) as i16, weight as i16]
}

/// The weights of one output sample, two inputs to a 16-bit multiply-add.
///
/// In a strong reduction nearly all high halves are zero, so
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
        Self { high: half(|weight| halves(weight)[0]), low: half(|weight| halves(weight)[1]) }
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
        let mut kernels = Vec::with_capacity(to);
        filter.for_each_kernel(from, to, |_, first, weights| kernels.push(Kernel::new(first, weights)));
        let padded = from.next_multiple_of(16);
        Self { kernels, lines: vec![0; padded * Self::ROWS], columns: vec![[i16x8::ZERO; 2]; padded / 2] }
    }

    /// Says where row `y` of the next band goes.
    pub fn line(&mut self, y: usize) -> &mut [u8] {
        &mut self.lines[y * 2 * self.columns.len()..]
    }

    /// Writes one channel of as many rows as `band` has.
    pub fn finish_band(&mut self, band: &mut [u8], channel: usize, channels: usize) {
        let (blocks, per_line, widening) =
            (self.lines.as_chunks::<16>().0, self.columns.len() / 8, Widening::default());
        for (i, to) in self.columns.as_chunks_mut::<8>().0.iter_mut().enumerate() {
            let pairs = i16x8::transpose(eight(|y| cast(blocks[y * per_line + i])));
            *to = eight(|at| widening.of(cast(pairs[at])));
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
    /// Up to this reduction, exchanging rows and columns twice is quicker than a `Narrowing`.
    const MILD: usize = 16;
    if let Some(swapped) = (image.width <= MILD * width && image.height >= 16).then(|| transposed(image)).flatten() {
        return vertical(&swapped, width, filter).oriented(Orientation::from_tag(5));
    }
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

/// Two rows, and the halves of their weights.
#[derive(Clone, Copy)]
struct Tap<'a> {
    rows: [&'a [u8]; 2],
    high: i16x8,
    low: i16x8,
}

impl<'a> Tap<'a> {
    /// `weights` has one for the row `y`, and may have one for the next.
    fn new(image: &'a Raster, y: usize, weights: &[i32]) -> Self {
        let (upper, lower) = (halves(weights[0]), halves(weights.get(1).copied().unwrap_or(0)));
        let rows = [image.row(y), image.row(y + weights.len() - 1)];
        Self { rows, high: pair(upper[0], lower[0]), low: pair(upper[1], lower[1]) }
    }
}

/// Adds the weighted rows to the `sums` of each 16 samples, of which there may be none. With `to`, writes the result.
fn down<const N: usize>(taps: [Tap; N], sums: &mut [[i32x4; 4]], mut to: Option<&mut [u8]>) {
    let widening = Widening::default();
    for (number, x) in covering(taps[0].rows[0].len(), 16).enumerate() {
        let (mut high, mut low) = ([i32x4::ZERO; 4], sums.get(number).copied().unwrap_or([i32x4::ZERO; 4]));
        four(|at| {
            let Some(tap) = taps.get(at) else { return };
            let (upper, lower) = (bytes(&tap.rows[0][x..]), bytes(&tap.rows[1][x..]));
            let pixels = [widening.of(upper.interleave_low(lower)), widening.of(upper.interleave_high(lower))];
            high = four(|i| high[i] + pixels[i / 2][i % 2].dot(tap.high));
            low = four(|i| low[i] + pixels[i / 2][i % 2].dot(tap.low));
        });
        let totals = four(|i| (high[i] << 16) + low[i]);
        if let Some(to) = &mut to {
            let [a, b, c, d] = four(|i| rounded(totals[i]));
            to[x..x + 16].copy_from_slice(&u8x16::narrow_i16x8(narrow(a, b), narrow(c, d)).to_array());
        } else {
            sums[number] = totals;
        }
    }
}

fn vertical(image: &Raster, height: usize, filter: Filter) -> Raster {
    let (mut out, stride, mut sums) =
        (Raster::filled(image.width, height, image.channels, 0), image.stride(), Vec::new());
    filter.for_each_kernel(image.height, height, |y, first, weights| {
        let to = out.row_mut(y);
        if stride < 16 {
            let column = |x: usize| convolve(weights, |i| image.data[(first + i) * stride + x]);
            return to.iter_mut().enumerate().for_each(|(x, to)| *to = column(x));
        }
        let tap = |at: usize| Tap::new(image, first + 2 * at, &weights[2 * at..weights.len().min(2 * at + 2)]);
        // All but the last few taps go through `sums`, four at a time.
        let (count, last) = (weights.len().div_ceil(2), (weights.len() - 1) / 8 * 4);
        sums.clear();
        sums.resize(if last > 0 { stride.div_ceil(16) } else { 0 }, [i32x4::ZERO; 4]);
        (0..last).step_by(4).for_each(|at| down(four(|i| tap(at + i)), &mut sums, None));
        match count - last {
            1 => down([tap(last)], &mut sums, Some(to)),
            2 => down([tap(last), tap(last + 1)], &mut sums, Some(to)),
            3 => down([tap(last), tap(last + 1), tap(last + 2)], &mut sums, Some(to)),
            _ => down(four(|i| tap(last + i)), &mut sums, Some(to)),
        }
    });
    out
}

fn convolve(weights: &[i32], sample: impl Fn(usize) -> u8) -> u8 {
    let sum: i32 = weights.iter().enumerate().map(|(i, w)| w * i32::from(sample(i))).sum();
    ((sum + HALF) >> PRECISION).clamp(0, 255) as u8
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pixels::raster::noise;

    #[test]
    fn vector_passes_equal_plain_convolution() {
        let mut rng = fastrand::Rng::with_seed(3);
        for _ in 0..60 {
            let image = noise(rng.usize(1..90), rng.usize(1..700), rng.usize(1..=4), &mut rng);
            let height = if rng.bool() { rng.usize(1..70) } else { rng.usize(1..8) };
            let mut plain = Vec::new();
            Filter::Lanczos.for_each_kernel(image.height, height, |_, first, weights| {
                plain.extend((0..image.stride()).map(|x| convolve(weights, |i| image.row(first + i)[x])));
            });
            assert_eq!(vertical(&image, height, Filter::Lanczos).data, plain);
            let swap = Orientation::from_tag(5);
            assert_eq!(horizontal(&image.oriented(swap), height, Filter::Lanczos).oriented(swap).data, plain);
        }
    }
}

//! Resampling with Pillow's arithmetic, on which ImageHash's bits depend: 22-bit weights, and
//! rounding to bytes between the two passes.

use crate::luma::{narrow, pair};
use crate::raster::Raster;
use bytemuck::cast;
use std::f64::consts::PI;
use wide::{i16x8, i32x4, u8x16};

const PRECISION: u32 = 22;
const HALF: i32 = 1 << (PRECISION - 1);
/// Weights are split at this bit, so that both halves fit the 16-bit multiply-add.
const SPLIT: u32 = 11;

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

fn halves(weight: i32) -> (i16, i16) {
    ((weight >> SPLIT) as i16, (weight & ((1 << SPLIT) - 1)) as i16)
}

/// Resamples each channel on its own; alpha gets no special treatment.
pub fn resize(image: &Raster, width: usize, height: usize, filter: Filter) -> Raster {
    if image.width == width {
        return if image.height == height { image.clone() } else { vertical(image, height, filter) };
    } else if image.height == height {
        return horizontal(image, width, filter);
    }
    // The order changes the rounding, so it is Pillow 13's: rows first if far more of them go.
    let (rows_lost, columns_lost) = (image.height as i64 - height as i64, image.width as i64 - width as i64);
    if rows_lost > 0 && rows_lost > 2 * columns_lost {
        horizontal(&vertical(image, height, filter), width, filter)
    } else {
        vertical(&horizontal(image, width, filter), height, filter)
    }
}

/// A reduction for analysis, where speed matters and Pillow's bits do not.
pub fn shrink(image: &Raster, width: usize, height: usize) -> Raster {
    horizontal(&vertical(image, height, Filter::Triangle), width, Filter::Triangle)
}

/// The size that has the image's shape and is `factor` times as large, at least one pixel a side.
pub fn scaled_size(image: &Raster, factor: f64) -> (usize, usize) {
    let side = |n: usize| ((n as f64 * factor).round() as usize).max(1);
    (side(image.width), side(image.height))
}

fn horizontal(image: &Raster, width: usize, filter: Filter) -> Raster {
    // Eight rows at a time lie side by side in a vector, two columns to a multiply-add.
    const ROWS: usize = 8;
    let channels = image.channels;
    let kernels: Vec<(usize, Vec<[i16x8; 2]>)> = filter
        .kernels(image.width, width)
        .map(|(first, mut weights)| {
            weights.splice(0..0, std::iter::repeat_n(0, first % 2));
            (first / 2, weight_pairs(&weights))
        })
        .collect();
    let mut out = Raster::filled(width, image.height, channels, 0);
    let padded = image.width.next_multiple_of(16);
    let mut lines = vec![0u8; padded * ROWS];
    let mut columns = vec![[i16x8::ZERO; 2]; padded / 2];
    for (top, channel) in (0..image.height).step_by(ROWS).flat_map(|top| (0..channels).map(move |c| (top, c))) {
        let rows = ROWS.min(image.height - top);
        for (y, line) in lines.chunks_exact_mut(padded).take(rows).enumerate() {
            let row = image.row(top + y);
            if channels == 1 {
                line[..row.len()].copy_from_slice(row);
            } else {
                line.iter_mut().zip(row.chunks_exact(channels)).for_each(|(to, pixel)| *to = pixel[channel]);
            }
        }
        let blocks = lines.as_chunks::<16>().0;
        for (i, to) in columns.as_chunks_mut::<8>().0.iter_mut().enumerate() {
            let pairs = i16x8::transpose(std::array::from_fn(|y| cast(blocks[y * padded / 16 + i])));
            for (to, pair) in to.iter_mut().zip(pairs) {
                *to = [i16x8::from_u8x16_low(cast(pair)), i16x8::from_u8x16_high(cast(pair))];
            }
        }
        let stride = out.stride();
        let band = &mut out.data[top * stride..][..rows * stride];
        for (x, (first, weights)) in kernels.iter().enumerate() {
            let mut sums = [Sum::default(); 2];
            for (pixels, weights) in columns[*first..].iter().zip(weights) {
                sums[0].add(pixels[0], weights);
                sums[1].add(pixels[1], weights);
            }
            let values = narrow(sums[0].total(), sums[1].total());
            let values = u8x16::narrow_i16x8(values, values).to_array();
            for (y, value) in values[..rows].iter().enumerate() {
                band[y * stride + x * channels + channel] = *value;
            }
        }
    }
    out
}

fn vertical(image: &Raster, height: usize, filter: Filter) -> Raster {
    let mut out = Raster::filled(image.width, height, image.channels, 0);
    let stride = image.stride();
    let mut sums = vec![[Sum::default(); 4]; stride / 16];
    for ((first, weights), to) in filter.kernels(image.height, height).zip(out.data.chunks_exact_mut(stride)) {
        sums.fill([Sum::default(); 4]);
        for (i, weights) in weight_pairs(&weights).iter().enumerate() {
            let row = |y: usize| image.row((first + 2 * i + y).min(image.height - 1)).as_chunks::<16>().0;
            for (sums, (&a, &b)) in sums.iter_mut().zip(row(0).iter().zip(row(1))) {
                let (a, b) = (u8x16::from_array(a), u8x16::from_array(b));
                let (low, high) = (a.interleave_low(b), a.interleave_high(b));
                sums[0].add(i16x8::from_u8x16_low(low), weights);
                sums[1].add(i16x8::from_u8x16_high(low), weights);
                sums[2].add(i16x8::from_u8x16_low(high), weights);
                sums[3].add(i16x8::from_u8x16_high(high), weights);
            }
        }
        let (blocks, rest) = to.as_chunks_mut::<16>();
        for (to, s) in blocks.iter_mut().zip(&sums) {
            *to =
                u8x16::narrow_i16x8(narrow(s[0].total(), s[1].total()), narrow(s[2].total(), s[3].total())).to_array();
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

/// Each two weights as their high halves and their low halves.
fn weight_pairs(weights: &[i32]) -> Vec<[i16x8; 2]> {
    let split = |two: &[i32]| {
        let (a, b) = (halves(two[0]), halves(two.get(1).copied().unwrap_or(0)));
        [pair(a.0, b.0), pair(a.1, b.1)]
    };
    weights.chunks(2).map(split).collect()
}

/// Four weighted sums. Lanes may wrap on the way; the total fits.
#[derive(Clone, Copy, Default)]
struct Sum {
    high: i32x4,
    low: i32x4,
}

impl Sum {
    #[inline(always)]
    fn add(&mut self, sample_pairs: i16x8, [high, low]: &[i16x8; 2]) {
        self.high += sample_pairs.dot(*high);
        self.low += sample_pairs.dot(*low);
    }

    #[inline(always)]
    fn total(self) -> i32x4 {
        ((self.high << SPLIT) + self.low + i32x4::splat(HALF)) >> PRECISION
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::raster::{Orientation, noise};

    #[test]
    fn vector_passes_equal_plain_convolution() {
        let mut rng = fastrand::Rng::with_seed(3);
        for _ in 0..60 {
            let image = noise(rng.usize(1..90), rng.usize(1..300), rng.usize(1..=4), &mut rng);
            let height = rng.usize(1..70);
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

//! Meta's PDQ hash: a tent filter, a 64 x 64 sample, and 16 x 16 DCT coefficients against their median.

use crate::pixels::{Orientation, Raster};
use std::f64::consts::PI;

const SIDE: usize = 64;

/// The weights with which two passes of PDQ's box filter make each sample along one axis, as the
/// first input and the weights from there. Only these samples of the blurred image are ever used.
fn kernels(length: usize) -> Vec<(usize, Vec<f32>)> {
    let window = length.div_ceil(2 * SIDE);
    let ahead = (window + 2) / 2;
    let span = |i: usize| i.saturating_sub(window - ahead)..(i + ahead).min(length);
    let kernel = |sample: usize| {
        let outer = span(((sample as f64 + 0.5) * length as f64 / SIDE as f64) as usize);
        let first = span(outer.start).start;
        // Each inner box is a step up and a step down; the running sum gives the weights.
        let mut weights = vec![0.0; span(outer.end - 1).end - first + 1];
        for inner in outer.clone().map(span) {
            let weight = 1.0 / (inner.len() as f64 * outer.len() as f64);
            weights[inner.start - first] += weight;
            weights[inner.end - first] -= weight;
        }
        weights.pop();
        let running = weights.into_iter().scan(0.0, |sum, step| {
            *sum += step;
            Some(*sum as f32)
        });
        (first, running.collect())
    };
    (0..SIDE).map(kernel).collect()
}

type Samples = [[f32; SIDE]; SIDE];

/// One pass of PDQ's box filter, as a running sum.
fn box_filter(line: &[f32]) -> Vec<f32> {
    let window = line.len().div_ceil(2 * SIDE);
    let (ahead, behind) = (window / 2, window - window / 2);
    let mut sum: f32 = line[..ahead].iter().sum();
    let mean = |i: usize| {
        sum += line.get(i + ahead).unwrap_or(&0.0);
        sum -= i.checked_sub(behind).map_or(0.0, |leaving| line[leaving]);
        sum / ((i + ahead + 1).min(line.len()) - (i + 1).saturating_sub(behind)) as f32
    };
    (0..line.len()).map(mean).collect()
}

/// With the reference's own order of roundings. Icons and test patterns have many coefficients
/// that should be zero, and there the rounding decides the bits.
fn sample_literally(image: &Raster) -> Samples {
    let luma = |[r, g, b, _]: [u8; 4]| (f64::from(r) * 0.299 + f64::from(g) * 0.587 + f64::from(b) * 0.114) as f32;
    let mut lines: Vec<Vec<f32>> =
        (0..image.height).map(|y| (0..image.width).map(|x| luma(image.rgba(x, y))).collect()).collect();
    for _ in 0..if (image.width, image.height) == (SIDE, SIDE) { 0 } else { 4 } {
        let blurred: Vec<_> = lines.iter().map(|line| box_filter(line)).collect();
        lines = (0..blurred[0].len()).map(|i| blurred.iter().map(|line| line[i]).collect()).collect();
    }
    let at = |i: usize, length: usize| (2 * i + 1) * length / (2 * SIDE);
    std::array::from_fn(|y| std::array::from_fn(|x| lines[at(y, image.height)][at(x, image.width)]))
}

fn sample_quickly(image: &Raster) -> Samples {
    let across = kernels(image.width);
    let mut line = vec![0f32; image.stride()];
    let mut small = [[0f32; SIDE]; SIDE];
    for (row, (first, weights)) in small.iter_mut().zip(kernels(image.height)) {
        line.fill(0.0);
        for (y, weight) in weights.into_iter().enumerate() {
            line.iter_mut().zip(image.row(first + y)).for_each(|(sum, &v)| *sum += weight * f32::from(v));
        }
        let luma = |p: &[f32]| if p.len() < 3 { p[0] } else { 0.299 * p[0] + 0.587 * p[1] + 0.114 * p[2] };
        for (sample, (first, weights)) in row.iter_mut().zip(&across) {
            *sample = line[first * image.channels..]
                .chunks_exact(image.channels)
                .zip(weights)
                .map(|(p, w)| luma(p) * w)
                .sum();
        }
    }
    small
}

/// A picture as PDQ samples it.
pub struct Pdq(Samples);

impl Pdq {
    pub fn of(image: &Raster) -> Self {
        Self(if image.size().pixels() <= 1 << 17 { sample_literally(image) } else { sample_quickly(image) })
    }

    /// Gives the hash that `image`, which this one is of, would have after a turn.
    pub fn turned(&self, image: &Raster, turn: Orientation) -> Self {
        /// The samples lie up to a pixel off centre. From this side on that changes few bits, and they can be turned
        /// in place of the picture.
        const LARGE_SIDE: usize = 1024;
        if image.width.min(image.height) < LARGE_SIDE && turn != Orientation::UPRIGHT {
            return Self::of(&image.clone().oriented(turn));
        }
        let (swap, reverse_x, reverse_y) = turn.steps();
        let place = |at: usize, reverse: bool| if reverse { SIDE - 1 - at } else { at };
        let sample = |x: usize, y: usize| if swap { self.0[x][y] } else { self.0[y][x] };
        Self(std::array::from_fn(|y| std::array::from_fn(|x| sample(place(x, reverse_x), place(y, reverse_y)))))
    }

    /// Gives the quality, from 0 to 100.
    pub fn quality(&self) -> u8 {
        let (small, step) = (&self.0, |a: f32, b: f32| ((a - b) * 100.0 / 255.0).abs() as u32);
        let steps = (0..SIDE - 1).flat_map(|i| {
            (0..SIDE).map(move |j| step(small[i][j], small[i + 1][j]) + step(small[j][i], small[j][i + 1]))
        });
        (steps.sum::<u32>() / 90).min(100) as u8
    }

    /// Gives the hash in Meta's hex order.
    pub fn hash(&self) -> [u8; 32] {
        let (small, scale) = (&self.0, f64::from((2.0f64 / 64.0).sqrt() as f32));
        let basis: [[f32; SIDE]; 16] = std::array::from_fn(|k| {
            std::array::from_fn(|n| (scale * (PI / 128.0 * (k + 1) as f64 * (2 * n + 1) as f64).cos()) as f32)
        });
        let columns = basis
            .map(|wave| -> [f32; SIDE] { std::array::from_fn(|x| (0..SIDE).map(|y| wave[y] * small[y][x]).sum()) });
        let spectrum: [f32; 256] =
            std::array::from_fn(|i| columns[i / 16].iter().zip(basis[i % 16]).map(|(v, wave)| v * wave).sum());
        let mut sorted = spectrum;
        sorted.sort_by(f32::total_cmp);
        let byte =
            |i: usize| (0..8).fold(0, |byte, bit| byte | u8::from(spectrum[(31 - i) * 8 + bit] > sorted[127]) << bit);
        std::array::from_fn(byte)
    }
}

//! Meta's PDQ hash: a tent filter, a 64 x 64 sample, and 16 x 16 DCT coefficients against their median.

use crate::raster::Raster;
use std::f32::consts::PI;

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

/// The hash in Meta's hex order, and its quality from 0 to 100.
pub fn hash(image: &Raster) -> ([u8; 32], u8) {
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
    let step = |a: f32, b: f32| ((a - b) * 100.0 / 255.0).abs() as u32;
    let steps = (0..SIDE - 1)
        .flat_map(|i| (0..SIDE).map(move |j| step(small[i][j], small[i + 1][j]) + step(small[j][i], small[j][i + 1])));
    let quality = (steps.sum::<u32>() / 90).min(100) as u8;

    let basis: [[f32; SIDE]; 16] =
        std::array::from_fn(|k| std::array::from_fn(|n| (PI / 128.0 * (k + 1) as f32 * (2 * n + 1) as f32).cos()));
    let columns =
        basis.map(|wave| -> [f32; SIDE] { std::array::from_fn(|x| (0..SIDE).map(|y| wave[y] * small[y][x]).sum()) });
    let spectrum: [f32; 256] =
        std::array::from_fn(|i| columns[i / 16].iter().zip(basis[i % 16]).map(|(v, wave)| v * wave).sum());
    let mut sorted = spectrum;
    sorted.sort_by(f32::total_cmp);
    let byte =
        |i: usize| (0..8).fold(0, |byte, bit| byte | u8::from(spectrum[(31 - i) * 8 + bit] > sorted[127]) << bit);
    (std::array::from_fn(byte), quality)
}

//! Smoothing in fixed point, with four bits after the point.

use super::Raster;
use super::lanes::{four, shorts};
use bytemuck::cast;
use wide::u16x8;

pub fn widened(luma: &Raster) -> Vec<i16> {
    luma.data.iter().map(|&v| i16::from(v) << 4).collect()
}

/// Smooths along one axis, with taps `step` values apart. The sums fit 16 bits without a sign.
fn pass(from: &[i16], step: usize) -> Vec<i16> {
    /// Each turn of a loop in the sandbox checks the deadline, so it does four vectors.
    const RUN: usize = 32;
    let mut to = from.to_vec();
    let Some(length) = from.len().checked_sub(4 * step) else { return to };
    let (taps, smoothed) = ([0, 1, 2, 3, 4].map(|tap| &from[tap * step..][..length]), &mut to[2 * step..][..length]);
    let ((runs, rest), [a, b, c, d, e]) = (smoothed.as_chunks_mut::<RUN>(), taps.map(|tap| tap.as_chunks::<RUN>().0));
    for (at, run) in runs.iter_mut().enumerate() {
        four(|part| {
            let tap = |tap: &[[i16; RUN]]| cast::<_, u16x8>(shorts(&tap[at][8 * part..]));
            let sum = tap(a) + tap(e) + ((tap(b) + tap(d)) << 2u32) + tap(c) * u16x8::splat(6) + u16x8::splat(8);
            run.as_chunks_mut::<8>().0[part] = cast(sum >> 4u32);
        });
    }
    for (at, to) in (length / RUN * RUN..).zip(rest) {
        let [a, b, c, d, e] = taps.map(|tap| tap[at] as u16);
        *to = ((a + e + 4 * (b + d) + 6 * c + 8) >> 4) as i16;
    }
    to
}

/// Binomial smoothing, with taps `gap` apart. Edges are left rough.
pub fn smooth(values: &[i16], width: usize, gap: usize) -> Vec<i16> {
    pass(&pass(values, gap), gap * width)
}

/// A gray raster blurred by about a pixel, which hides how differently two copies were resampled.
pub fn softened(luma: &Raster) -> Raster {
    let data = smooth(&widened(luma), luma.width, 1).into_iter().map(|level| ((level + 8) >> 4) as u8).collect();
    Raster { data, ..*luma }
}

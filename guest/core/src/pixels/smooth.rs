//! Smoothing in fixed point, with four bits after the point.

use super::Raster;

pub fn widened(luma: &Raster) -> Vec<i16> {
    luma.data.iter().map(|&v| i16::from(v) << 4).collect()
}

/// Binomial smoothing, with taps `gap` apart. Edges are left rough.
pub fn smooth(values: &[i16], width: usize, gap: usize) -> Vec<i16> {
    let pass = |from: &[i16], step: usize| {
        let mut to = from.to_vec();
        if from.len() > 4 * step {
            let n = from.len() - 4 * step;
            let [a, b, c, d, e] = [0, 1, 2, 3, 4].map(|i| &from[i * step..][..n]);
            for (i, to) in to[2 * step..][..n].iter_mut().enumerate() {
                *to = ((a[i] as u16 + e[i] as u16 + 4 * (b[i] as u16 + d[i] as u16) + 6 * c[i] as u16 + 8) >> 4) as i16;
            }
        }
        to
    };
    pass(&pass(values, gap), gap * width)
}

/// A gray raster blurred by about a pixel, which hides how differently two copies were resampled.
pub fn softened(luma: &Raster) -> Raster {
    let data = smooth(&widened(luma), luma.width, 1).into_iter().map(|level| ((level + 8) >> 4) as u8).collect();
    Raster { data, ..*luma }
}

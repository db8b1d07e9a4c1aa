//! JPEG's 8 x 8 cosine transform.

use super::Raster;
use std::f32::consts::{FRAC_1_SQRT_2, PI};
use wide::f32x4;

/// Pixels on a side of a block.
pub const BLOCK: usize = 8;

/// Four eight-point transforms at once, whose outputs are too large by `gains` (Arai, Agui and Nakajima).
#[inline(always)]
pub fn scaled(v: [f32x4; 8]) -> [f32x4; 8] {
    let (s0, s1, s2, s3) = (v[0] + v[7], v[1] + v[6], v[2] + v[5], v[3] + v[4]);
    let (d0, d1, d2, d3) = (v[0] - v[7], v[1] - v[6], v[2] - v[5], v[3] - v[4]);
    let (outer, inner, slope) = (s0 + s3, s1 + s2, s0 - s3);
    let bend = (s1 - s2 + slope) * FRAC_1_SQRT_2;
    let (low, middle, high) = (d3 + d2, (d2 + d1) * FRAC_1_SQRT_2, d1 + d0);
    let shared = (low - high) * 0.382_683_43;
    let (p, q) = (low * 0.541_196_1 + shared, high * 1.306_563 + shared);
    let (plus, minus) = (d0 + middle, d0 - middle);
    [outer + inner, plus + q, slope + bend, minus - p, outer - inner, minus + p, slope - bend, plus - q]
}

pub fn gains() -> [f32; 8] {
    std::array::from_fn(|k| if k == 0 { 8f32.sqrt() } else { 4.0 * (k as f32 * PI / 16.0).cos() })
}

/// Gives the coefficients that a JPEG encoder would quantise.
pub struct Transform {
    /// Undoes the gains.
    factors: [f32x4; 16],
}

impl Default for Transform {
    fn default() -> Self {
        let gains = gains();
        Self { factors: bytemuck::cast(std::array::from_fn::<f32, 64, _>(|i| 1.0 / (gains[i / 8] * gains[i % 8]))) }
    }
}

impl Transform {
    /// Transforms the block of a gray raster whose corner is here. Frequency `u` across and `v` down is at `u + 8 v`.
    #[inline]
    pub fn block(&self, luma: &Raster, left: usize, top: usize) -> [f32; 64] {
        let column = |x: usize, rows: [&[u8]; 4]| f32x4::from_array(rows.map(|row| row[x].into())) - 128.0;
        let across = |first: usize| {
            let rows = [0, 1, 2, 3].map(|y| &luma.data[(top + first + y) * luma.width + left..][..BLOCK]);
            let [a, b, c, d, e, f, g, h] = scaled(std::array::from_fn(|x| column(x, rows)));
            [f32x4::transpose([a, b, c, d]), f32x4::transpose([e, f, g, h])]
        };
        let (upper, lower) = (across(0), across(4));
        let halves = [0, 1].map(|half| scaled(bytemuck::cast([upper[half], lower[half]])));
        bytemuck::cast(std::array::from_fn::<f32x4, 16, _>(|i| halves[i % 2][i / 2] * self.factors[i]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fast_transform_is_that_of_the_standard() {
        let luma = crate::pixels::raster::noise(11, 10, 1, &mut fastrand::Rng::with_seed(1));
        let basis = |k: usize, n: usize| {
            (PI * (k * (2 * n + 1)) as f32 / 16.0).cos() * if k == 0 { 0.125f32.sqrt() } else { 0.5 }
        };
        for (k, got) in Transform::default().block(&luma, 3, 2).into_iter().enumerate() {
            let term = |n: usize| {
                (f32::from(luma.row(2 + n / 8)[3 + n % 8]) - 128.0) * basis(k % 8, n % 8) * basis(k / 8, n / 8)
            };
            assert!((got - (0..64).map(term).sum::<f32>()).abs() < 0.01, "coefficient {k}");
        }
    }
}

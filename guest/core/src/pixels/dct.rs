//! JPEG's 8 x 8 cosine transform.

use super::Raster;
use super::lanes::{eight, four};
use std::f32::consts::FRAC_1_SQRT_2;
use std::ops::{Add, Sub};
use wide::{f32x4, i16x8, i32x4};

/// Pixels on a side of a block.
pub const BLOCK: usize = 8;

/// A vector that can be transformed.
pub trait Lanes: Copy + Add<Output = Self> + Sub<Output = Self> {
    /// `factor` is from 0 to 2.
    fn times(self, factor: f32) -> Self;
}

impl Lanes for f32x4 {
    #[inline(always)]
    fn times(self, factor: f32) -> Self {
        self * factor
    }
}

impl Lanes for i16x8 {
    #[inline(always)]
    fn times(self, factor: f32) -> Self {
        let part = |share: f32| self.mul_scale_round(Self::splat((share * 32768.0 + 0.5) as i16));
        if factor < 1.0 { part(factor) } else { self + part(factor - 1.0) }
    }
}

/// An eight-point transform in each lane, whose outputs are too large by `GAINS` (Arai, Agui and Nakajima).
#[inline(always)]
pub fn scaled<V: Lanes>(v: [V; 8]) -> [V; 8] {
    let (s0, s1, s2, s3) = (v[0] + v[7], v[1] + v[6], v[2] + v[5], v[3] + v[4]);
    let (d0, d1, d2, d3) = (v[0] - v[7], v[1] - v[6], v[2] - v[5], v[3] - v[4]);
    let (outer, inner, slope) = (s0 + s3, s1 + s2, s0 - s3);
    let bend = (s1 - s2 + slope).times(FRAC_1_SQRT_2);
    let (low, middle, high) = (d3 + d2, (d2 + d1).times(FRAC_1_SQRT_2), d1 + d0);
    let shared = (low - high).times(0.382_683_43);
    let (p, q) = (low.times(0.541_196_1) + shared, high.times(1.306_563) + shared);
    let (plus, minus) = (d0 + middle, d0 - middle);
    [outer + inner, plus + q, slope + bend, minus - p, outer - inner, minus + p, slope - bend, plus - q]
}

/// These are the root of 8, and then 4 cos(k π / 16).
pub const GAINS: [f32; 8] =
    [2.828_427, 3.923_141, 3.695_518, 3.325_878_4, 2.828_427, 2.222_281, 1.530_733_7, 0.780_361_3];

/// Gives the coefficients that a JPEG encoder would quantise, of four blocks that lie side by side from this corner.
/// Each block has a lane, and frequency `u` across and `v` down is at `[u][v]`.
pub fn four_blocks(luma: &Raster, left: usize, top: usize) -> [[f32x4; BLOCK]; BLOCK] {
    let mut spectrum = [[f32x4::ZERO; BLOCK]; BLOCK];
    for (y, row) in (top..top + BLOCK).map(|y| luma.row(y)).enumerate() {
        let row = row[left..][..4 * BLOCK].as_chunks::<4>().0;
        let half = |half: usize| i32x4::from_array(four(|block| i32::from_le_bytes(row[2 * block + half])));
        let halves = [half(0), half(1)];
        let across =
            scaled(eight(|x| f32x4::from_i32x4(halves[x / 4] >> (x % 4 * 8) as u32 & i32x4::splat(255)) - 128.0));
        eight(|u| spectrum[u][y] = across[u] * (1.0 / GAINS[u]));
    }
    for column in &mut spectrum {
        let down = scaled(*column);
        *column = eight(|v| down[v] * (1.0 / GAINS[v]));
    }
    spectrum
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::f32::consts::PI;

    #[test]
    fn the_fast_transform_is_that_of_the_standard() {
        let luma = crate::pixels::raster::noise(35, 10, 1, &mut fastrand::Rng::with_seed(1));
        let basis = |k: usize, n: usize| {
            (PI * (k * (2 * n + 1)) as f32 / 16.0).cos() * if k == 0 { 0.125f32.sqrt() } else { 0.5 }
        };
        for (block, k) in (0..4).flat_map(|block| (0..64).map(move |k| (block, k))) {
            let got = four_blocks(&luma, 3, 2)[k % 8][k / 8].to_array()[block];
            let term = |n: usize| {
                (f32::from(luma.row(2 + n / 8)[3 + 8 * block + n % 8]) - 128.0)
                    * basis(k % 8, n % 8)
                    * basis(k / 8, n / 8)
            };
            assert!((got - (0..64).map(term).sum::<f32>()).abs() < 0.01, "coefficient {k}");
        }
    }
}

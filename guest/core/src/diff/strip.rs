//! Sixteen pixels of a row, which is one line of a cell, compared at once.
//!
//! An answer has a bit for each pixel, the lowest for the leftmost. Only the pixels whose bits are set then need a closer
//! look.

use super::colour::Pixel;
use crate::pixels::lanes::{bytes, four};
use bytemuck::cast;
use wide::{i32x4, u8x16};

pub const LENGTH: usize = 16;
const ALPHAS: u8x16 = u8x16::from_array([0, 0, 0, 255, 0, 0, 0, 255, 0, 0, 0, 255, 0, 0, 0, 255]);

/// Each vector holds four RGBA pixels.
#[derive(Clone, Copy)]
pub struct Strip(pub [u8x16; 4]);

/// Sets the bit of each pixel that has a byte other than zero.
#[inline(always)]
fn not_zero([a, b, c, d]: [u8x16; 4]) -> u32 {
    if a | b | c | d == u8x16::ZERO {
        return 0;
    }
    let zeros = |pixels: u8x16| cast::<_, i32x4>(pixels).simd_eq(i32x4::ZERO).to_bitmask();
    (zeros(a) | zeros(b) << 4 | zeros(c) << 8 | zeros(d) << 12) ^ 0xffff
}

#[cold]
fn padded(run: &[u8]) -> [u8; 4 * LENGTH] {
    let mut whole = [255; 4 * LENGTH];
    whole[..run.len()].copy_from_slice(run);
    whole
}

impl Strip {
    /// Takes the first pixels of `run`. If it has too few, white stands for the others.
    #[inline(always)]
    pub fn of(run: &[u8], channels: usize) -> Self {
        let mut spare = None;
        let run = match run.first_chunk() {
            Some(whole) => whole,
            None => &*spare.insert(padded(run)),
        };
        if channels == 4 {
            return Self(four(|at| bytes(&run[16 * at..])));
        }
        let spread = u8x16::from_array([0, 1, 2, 0, 3, 4, 5, 0, 6, 7, 8, 0, 9, 10, 11, 0]);
        Self(four(|at| bytes(&run[12 * at..]).shuffle(spread) | ALPHAS))
    }

    #[inline(always)]
    pub fn filled(pixel: Pixel) -> Self {
        Self([cast(i32x4::splat(i32::from_le_bytes(pixel))); 4])
    }

    /// Finds the pixels that differ from the other strip's by more than `slack` in any channel.
    #[inline(always)]
    pub fn beyond(self, other: Self, slack: Pixel) -> u32 {
        let (a, b, slack) = (self.0, other.0, Self::filled(slack).0[0]);
        not_zero(four(|at| (a[at].max(b[at]) - a[at].min(b[at])).saturating_sub(slack)))
    }

    #[inline(always)]
    pub fn unequal(self, other: Self) -> u32 {
        not_zero(four(|at| self.0[at] ^ other.0[at]))
    }

    #[inline(always)]
    pub fn translucent(self) -> u32 {
        not_zero(four(|at| !self.0[at] & ALPHAS))
    }
}

/// Gives the bits of the first `count` pixels.
#[inline(always)]
pub fn first(count: usize) -> u32 {
    (1 << count.min(LENGTH)) - 1
}

/// Gives a byte for each pixel, which is 255 if its bit is set and 0 if not.
#[inline(always)]
pub fn spread(bits: u32) -> u8x16 {
    let halves = u8x16::from_array([0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1]);
    let places = u8x16::from_array([1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128]);
    (cast::<_, u8x16>(i32x4::splat(bits as i32)).shuffle(halves) & places).simd_eq(places)
}

/// Writes a byte for each pixel at the start of `row`, or as many as it has room for.
#[inline(always)]
pub fn store(values: [u8; LENGTH], row: &mut [u8]) {
    match row.first_chunk_mut() {
        Some(whole) => *whole = values,
        None => row.copy_from_slice(&values[..row.len()]),
    }
}

/// Gives the columns of the pixels whose bits are set, in a strip that starts at `left`.
#[inline(always)]
pub fn columns(mut bits: u32, left: usize) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let column = (bits != 0).then(|| left + bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        column
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_strip_answers_as_its_pixels_do() {
        let mut rng = fastrand::Rng::with_seed(5);
        for _ in 0..2000 {
            let (channels, count) = (rng.usize(3..=4), rng.usize(1..=LENGTH + 8));
            let mut level = || if rng.u8(..8) == 0 { rng.u8(240..) } else { 255 };
            let [a, b] = [(); 2].map(|()| (0..count * channels).map(|_| level()).collect::<Vec<_>>());
            let pairs = || a.chunks(channels).zip(b.chunks(channels)).take(LENGTH).enumerate();
            let those = |is_so: &dyn Fn(&[u8], &[u8]) -> bool| {
                pairs().filter(|(_, (p, q))| is_so(p, q)).map(|(x, _)| x).collect::<Vec<_>>()
            };
            let (one, other) = (Strip::of(&a, channels), Strip::of(&b, channels));
            let listed = |bits| columns(bits, 0).collect::<Vec<_>>();
            assert_eq!(listed(one.unequal(other)), those(&|p, q| p != q));
            assert_eq!(listed(one.translucent()), those(&|p, _| p.get(3).is_some_and(|&alpha| alpha < 255)));
            let is_far = |p: &[u8], q: &[u8]| p.iter().zip(q).any(|(a, b)| a.abs_diff(*b) > 7);
            assert_eq!(listed(one.beyond(other, [7; 4])), those(&is_far));
        }
    }
}

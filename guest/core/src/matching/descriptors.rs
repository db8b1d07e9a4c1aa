//! Finds the descriptors that are near one, or near its mirror image, sixteen at a time.
//!
//! The distance between two groups of four bits is looked up in a vector. The bits that mirroring flips are kept apart,
//! so that one sum gives both distances.

use super::features::{Feature, MIRROR};
use crate::pixels::lanes::eight;
use std::ops::Range;
use std::sync::LazyLock;
use wide::u8x16;

/// Mirroring flips this many bits, which is half.
const FLIPPED: u8 = 32;

/// This has, for each value of four bits, its distance from every other.
static DISTANCES: LazyLock<[u8x16; 16]> = LazyLock::new(|| {
    std::array::from_fn(|value| u8x16::from_array(std::array::from_fn(|other| (value ^ other).count_ones() as u8)))
});

/// This says, for each byte of a descriptor and each value of it, where its bits go: the flipped ones to the low half.
static REGROUPED: LazyLock<Vec<[u64; 256]>> = LazyLock::new(|| {
    let (mut tables, mut next) = (vec![[0; 256]; 8], [FLIPPED, 0]);
    for bit in 0..64 {
        let (place, table) = (&mut next[(*MIRROR >> bit & 1) as usize], &mut tables[bit / 8]);
        (0..1 << (bit % 8)).for_each(|lower| table[1 << (bit % 8) | lower] = table[lower] | 1 << *place);
        *place += 1;
    }
    tables
});

/// Gives the groups of four bits, those that mirroring flips first.
#[inline(always)]
fn groups(bits: u64) -> [[u8; 8]; 2] {
    let [a, b, c, d, e, f, g, h] = eight(|byte| REGROUPED[byte][usize::from(bits.to_le_bytes()[byte])]);
    let regrouped = a | b | c | d | e | f | g | h;
    let half = |first: u8| eight(|group| (regrouped >> first >> (4 * group)) as u8 & 15);
    [half(0), half(FLIPPED)]
}

/// The descriptors of some features. Each run has sixteen, with a vector for each of their groups.
pub struct Descriptors(Vec<[[[u8; 16]; 8]; 2]>);

impl Descriptors {
    pub fn of(features: &[Feature]) -> Self {
        let mut runs = vec![[[[0; 16]; 8]; 2]; features.len().div_ceil(16)];
        for (at, feature) in features.iter().enumerate() {
            for (vectors, groups) in runs[at / 16].iter_mut().zip(groups(feature.bits)) {
                eight(|group| vectors[group][at % 16] = groups[group]);
            }
        }
        Self(runs)
    }

    /// Calls `visit` for each one `among` these places that is within `limit` bits of `wanted` or of its mirror image,
    /// with its place and those two distances.
    pub fn for_each_near(&self, among: Range<usize>, wanted: u64, limit: u32, mut visit: impl FnMut(usize, [u32; 2])) {
        let (wanted, distances) = (groups(wanted), &*DISTANCES);
        let tables = |half: usize| eight(|group| distances[usize::from(wanted[half][group])]);
        let (tables, first) = ([tables(0), tables(1)], among.start / 16);
        for (run, start) in self.0[first..among.end.div_ceil(16)].iter().zip((16 * first..).step_by(16)) {
            let sum = |half: usize| {
                let [a, b, c, d, e, f, g, h] =
                    eight(|group| tables[half][group].shuffle(u8x16::from_array(run[half][group])));
                a + b + c + d + e + f + g + h
            };
            let (flipped, kept) = (sum(0), sum(1));
            let (plain, mirrored) = (kept + flipped, kept + u8x16::splat(FLIPPED) - flipped);
            let mut near =
                plain.min(mirrored).saturating_sub(u8x16::splat(limit as u8)).simd_eq(u8x16::ZERO).to_bitmask();
            while near != 0 {
                let lane = near.trailing_zeros() as usize % 16;
                if among.contains(&(start + lane)) {
                    visit(start + lane, [plain.as_array()[lane].into(), mirrored.as_array()[lane].into()]);
                }
                near &= near - 1;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_what_counting_bits_finds() {
        let mut rng = fastrand::Rng::with_seed(8);
        let feature = |bits| Feature { at: [0.0; 2], level: 0, angle: 0.0, bits, weakest: 0 };
        let features: Vec<_> = (0..300).map(|_| feature(rng.u64(..))).collect();
        for _ in 0..50 {
            let (wanted, among, mut found) = (rng.u64(..), rng.usize(..150)..rng.usize(150..=300), Vec::new());
            Descriptors::of(&features).for_each_near(among.clone(), wanted, 26, |at, both| found.push((at, both)));
            let counted =
                among.map(|at| (at, [0, *MIRROR].map(|flips| (features[at].bits ^ wanted ^ flips).count_ones())));
            assert_eq!(found, Vec::from_iter(counted.filter(|(_, [plain, mirrored])| *plain.min(mirrored) <= 26)));
        }
    }
}

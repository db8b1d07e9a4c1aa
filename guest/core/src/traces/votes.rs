//! The vote map of ZERO (Nikoukhah, Anger, Colom, Morel and Grompone von Gioi, IPOL 2021).
//!
//! JPEG zeroes DCT coefficients of the 8 x 8 blocks on its grid. So each pixel votes for the grid
//! of whichever of the 64 blocks that hold it has the most zeros.

use crate::pixels::Raster;
use crate::pixels::dct::{GAINS, Lanes, scaled as dct};
use crate::pixels::lanes::{eight, shorts};
use wide::{i16x8, u8x16};

/// No vote: a tie, the image's border, or a block that is constant along an axis.
pub const ABSTAIN: u8 = 0xff;

/// The transforms have 16 bits, and count in sixteenths of a level. That keeps their rounding far under the pixels'
/// own. Only a block of black beside white can overflow, and clipping has erased the zeros of such a block anyway.
const UNIT: i16 = 16;

/// These are eight rows of a picture, eight pixels to a vector. Two spare vectors let a window slide over the end.
type Band = [Vec<i16x8>; 8];

fn band(width: usize) -> Band {
    eight(|_| vec![i16x8::ZERO; width / 8 + 2])
}

/// Gives the eight vectors that start at each lane of the vector `at`.
#[inline(always)]
fn sliding(line: &[i16x8], at: usize) -> [i16x8; 8] {
    let lanes: &[i16] = bytemuck::cast_slice(&line[at..][..2]);
    eight(|x| shorts(&lanes[x..]))
}

#[inline(always)]
fn highest([a, b, c, d, e, f, g, h]: [i16x8; 8]) -> i16x8 {
    a.max(b).max(c.max(d)).max(e.max(f).max(g.max(h)))
}

/// Transforms each column of the rows from `top`, into a line for each frequency. Row `y` of the picture is `y % 8` of `rows`.
#[inline(never)]
fn transform_down(rows: &Band, top: usize, lines: &mut Band) {
    let length = lines[0].len();
    let (rows, mut lines) =
        (eight(|y| &rows[(top + y) % 8][..length]), lines.each_mut().map(|line| &mut line[..length]));
    for at in 0..length {
        let down = dct(eight(|y| rows[y][at]));
        eight(|v| lines[v][at] = down[v].times(1.0 / GAINS[v]));
    }
}

/// This is what is known of eight blocks side by side, from the frequencies down that have been looked at.
#[derive(Clone, Copy, Default)]
struct Tally {
    zeros: i16x8,
    /// These are 0 for a block that is constant along that axis.
    across: i16x8,
    down: i16x8,
}

impl Tally {
    /// Gives each block's zeros times 128, plus 1 if it is constant along an axis.
    #[inline(always)]
    fn keys(self) -> i16x8 {
        (self.zeros << 7u32) - (self.across.simd_eq(i16x8::ZERO) | self.down.simd_eq(i16x8::ZERO))
    }
}

/// Transforms one frequency's line across, at every pixel. One line at a time is as much as the registers hold.
#[inline(never)]
fn transform_across<const IS_FIRST: bool>(line: &[i16x8], tallies: &mut [Tally]) {
    for (pair, tally) in line.array_windows::<2>().zip(tallies) {
        let coefficients @ [mean, a, b, c, d, e, f, g] = dct(sliding(pair, 0));
        let is_zero =
            |u: usize| coefficients[u].abs().simd_lt(i16x8::splat((0.5 * f32::from(UNIT) * GAINS[u]) as i16 + 1));
        let zeros = is_zero(1) + is_zero(2) + is_zero(3) + is_zero(4) + is_zero(5) + is_zero(6) + is_zero(7);
        let across = a | b | c | d | e | f | g;
        *tally = match IS_FIRST {
            true => Tally { zeros: -zeros, across, down: i16x8::ZERO },
            false => Tally {
                zeros: tally.zeros - zeros - is_zero(0),
                across: tally.across | across,
                down: tally.down | across | mean,
            },
        };
    }
}

/// Keeps the best block of each window. Its key also holds its grid, and the maximum is taken with the grids in both
/// orders: if the two disagree, there was a tie.
struct Contest {
    tallies: Vec<Tally>,
    /// These are the keys of one row of blocks, in each order.
    keys: [Vec<i16x8>; 2],
    /// These are the best of each eight blocks side by side, for the last eight rows.
    across: [Band; 2],
}

impl Contest {
    #[inline(never)]
    fn enter(&mut self, lines: &Band, top: usize) {
        let grids = (i16x8::from_array([0, 1, 2, 3, 4, 5, 6, 7]) + i16x8::splat(top as i16 & 7) * 8) << 1u32;
        let runs = self.tallies.len();
        transform_across::<true>(&lines[0], &mut self.tallies);
        lines[1..].iter().for_each(|line| transform_across::<false>(line, &mut self.tallies));
        for (at, key) in self.tallies.iter().map(|tally| tally.keys()).enumerate() {
            (self.keys[0][at], self.keys[1][at]) = (key | grids, key | (grids ^ i16x8::splat(0x7e)));
        }
        for (keys, across) in self.keys.iter().zip(&mut self.across) {
            across[top % 8][..runs].iter_mut().enumerate().for_each(|(at, to)| *to = highest(sliding(keys, at)));
        }
    }

    /// Writes the votes of the pixels that the last eight rows of blocks all hold, from the eighth on.
    #[inline(never)]
    fn decide(&self, votes: &mut [u8]) {
        let length = votes.len().div_ceil(8);
        let across = [0, 1].map(|order| eight(|y| &self.across[order][y][..length]));
        for (at, to) in votes.chunks_mut(8).enumerate() {
            let (first, second) = (highest(eight(|y| across[0][y][at])), highest(eight(|y| across[1][y][at])));
            let marks = (first ^ second) & i16x8::splat(0x7e) | first & i16x8::ONE;
            let vote = marks
                .simd_eq(i16x8::splat(0x7e))
                .select(first >> 1u32 & i16x8::splat(63), i16x8::splat(ABSTAIN.into()));
            let bytes = u8x16::narrow_i16x8(vote, vote).to_array();
            match to.first_chunk_mut::<8>() {
                Some(whole) => whole.copy_from_slice(&bytes[..8]),
                None => to.copy_from_slice(&bytes[..to.len()]),
            }
        }
    }
}

/// Each pixel's vote: `x + 8 y` of the grid's origin, or `ABSTAIN`.
pub fn votes(luma: &Raster) -> Raster {
    let (width, height) = (luma.width, luma.height);
    let mut votes = Raster::filled(width, height, 1, ABSTAIN);
    if width < 16 || height < 16 {
        return votes;
    }
    let (mut rows, mut lines) = (band(width), band(width));
    let tallies = vec![Tally::default(); lines[0].len() - 1];
    let mut contest = Contest { tallies, keys: [rows[0].clone(), rows[0].clone()], across: [band(width), band(width)] };
    for y in 0..height {
        let levels: &mut [i16] = bytemuck::cast_slice_mut(&mut rows[y % 8]);
        levels.iter_mut().zip(luma.row(y)).for_each(|(to, &level)| *to = (i16::from(level) - 128) * UNIT);
        let Some(top) = y.checked_sub(7) else { continue };
        transform_down(&rows, top, &mut lines);
        contest.enter(&lines, top);
        if top >= 7 {
            contest.decide(&mut votes.row_mut(top)[7..width - 7]);
        }
    }
    votes
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::Region;
    use crate::codecs::{Want, jpeg};
    use crate::pixels::resize::{Filter, resize};

    #[test]
    fn a_cropped_jpeg_votes_for_its_grid_and_stripes_abstain() {
        let coarse = crate::pixels::raster::noise(60, 50, 1, &mut fastrand::Rng::with_seed(6));
        let file = jpeg::encode(&resize(&coarse, 120, 100, Filter::Triangle), 85, libjpeg_turbo_rs::Subsampling::S444)
            .unwrap();
        let cropped =
            jpeg::samples(&file, Want::Luma, &mut Vec::new()).unwrap().cropped(Region::between(3, 2, 120, 100));
        let inner = votes(&cropped).cropped(Region::between(7, 7, 110, 91));
        assert!(inner.data.iter().all(|&vote| vote == 5 + 8 * 6));
        let stripes = Raster { data: cropped.row(0).repeat(cropped.height), ..cropped };
        let turned = stripes.clone().oriented(crate::pixels::Orientation::from_tag(5));
        assert!([stripes, turned].iter().all(|plain| votes(plain).data.iter().all(|&vote| vote == ABSTAIN)));
    }
}

//! Proposes copies that were moved or flipped but not turned, from every pixel and not only from features.
//!
//! Each pixel gets a key: which of 25 places around it are brighter than their surroundings. Pixels with equal keys
//! vote for the shift between them. Compression changes most keys, but a copy has hundreds of pixels and needs few.

use super::Proposal;
use crate::pixels::Raster;
use crate::pixels::geometry::Affine;
use crate::pixels::smooth::{smooth, widened};

/// Places on a side of a key's window, and the pixels between them. Closer places would repeat each other.
const PLACES: usize = 5;
const SPACING: usize = 3;
const REACH: usize = PLACES / 2 * SPACING;
const ROW_MASK: u32 = (1 << PLACES) - 1;
const KEY_MASK: u32 = (1 << (PLACES * PLACES)) - 1;
/// Earlier pixels with the same key that a pixel votes with. A stamp may have been used several times.
const PARTNERS: usize = 4;
/// Pixels. Anything looks like what lies right beside it.
pub const MIN_SHIFT: usize = 12;
/// Votes count together if they come from one square of this side.
const NEIGHBOURHOOD: usize = 64;
const MIN_VOTES: usize = 2;

/// Pixels as indices, each with its key. Straight edges and blank areas, which match anywhere, have none.
fn keys(luma: &Raster) -> Vec<(u32, u32)> {
    let (width, fine) = (luma.width, smooth(&widened(luma), luma.width, 1));
    let coarse = smooth(&smooth(&fine, width, 1), width, 1);
    let is_bright: Vec<u8> = fine.iter().zip(coarse).map(|(&fine, coarse)| u8::from(fine > coarse)).collect();
    let mut columns = vec![0u32; SPACING * width];
    let mut keys = Vec::with_capacity(luma.data.len() / 2);
    for (y, row) in is_bright.chunks_exact(width).enumerate() {
        let mut previous = 0;
        for (x, (key, near)) in columns[y % SPACING * width..].iter_mut().zip(row.windows(2 * REACH + 1)).enumerate() {
            let newest = (0..PLACES).fold(0, |bits, place| bits << 1 | u32::from(near[place * SPACING]));
            *key = (*key << PLACES | newest) & KEY_MASK;
            if y >= 2 * REACH && *key != previous && is_varied(*key) {
                keys.push((*key, ((y - REACH) * width + x + REACH) as u32));
            }
            previous = *key;
        }
    }
    keys
}

/// A bit in each row.
const COLUMN: u32 = KEY_MASK / ROW_MASK;

/// Whether it changes both across and down, at a fifth of the places at least.
fn is_varied(key: u32) -> bool {
    let (across, down) = ((key ^ key >> 1) & !(COLUMN << (PLACES - 1)), (key ^ key >> PLACES) & KEY_MASK >> PLACES);
    across.count_ones().min(down.count_ones()) >= 4
}

/// As it is, flipped left to right, flipped upside down, and both.
fn flips(key: u32) -> [u32; 4] {
    let across = (0..PLACES).fold(0, |flipped, place| flipped | (key >> place & COLUMN) << (PLACES - 1 - place));
    let both = |key: u32| key.reverse_bits() >> (32 - PLACES * PLACES);
    [key, across, both(across), both(key)]
}

/// For each axis, the map is `shift - x` if it is flipped and `shift + x` if not.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Vote {
    shift: [i16; 2],
    flip: u8,
    neighbourhood: [u8; 2],
    at: [u16; 2],
}

fn vote(from: [usize; 2], to: [usize; 2], flip: u8) -> Vote {
    let shift =
        |axis: usize| if flip >> axis & 1 == 1 { to[axis] + from[axis] + 1 } else { to[axis].wrapping_sub(from[axis]) };
    let neighbourhood = from.map(|at| (at / NEIGHBOURHOOD) as u8);
    Vote { shift: [0, 1].map(|axis| shift(axis) as i16), flip, neighbourhood, at: from.map(|at| at as u16) }
}

/// The mean and the spread of four pixels around one, which a copy keeps and a chance match does not.
fn are_alike(luma: &Raster, a: usize, b: usize, flip: u8) -> bool {
    const TOLERANCE: u32 = 10;
    let step = |offset: isize, axis: u8| if flip >> axis & 1 == 1 { -offset } else { offset };
    let value = |at: usize, x: isize, y: isize| luma.data[at.wrapping_add_signed(y * luma.width as isize + x)];
    let corners = [[-4, -4], [4, -4], [-4, 4], [4, 4], [0, 0], [0, 2], [2, 0], [-2, -2]];
    let difference = |[x, y]: [isize; 2]| u32::from(value(a, x, y).abs_diff(value(b, step(x, 0), step(y, 1))));
    corners.into_iter().map(difference).sum::<u32>() <= TOLERANCE * corners.len() as u32
}

fn votes(luma: &Raster) -> Vec<Vote> {
    // The smallest of its four flips stands for a key. Sorting brings equal keys together, in the order of the pixels.
    let entry = |(key, at): (u32, u32)| {
        let (smallest, flip) = flips(key).into_iter().zip(0..).min().unwrap_or_default();
        u64::from(smallest) << 34 | u64::from(at) << 2 | flip
    };
    let mut entries: Vec<u64> = keys(luma).into_iter().map(entry).collect();
    entries.sort_unstable();
    let mut votes = Vec::new();
    for same in entries.chunk_by(|a, b| a >> 34 == b >> 34) {
        for (place, &later) in same.iter().enumerate() {
            for &earlier in same[..place].iter().rev().take(PARTNERS) {
                let ([a, b], flip) =
                    ([earlier, later].map(|entry| (entry >> 2) as u32 as usize), (earlier ^ later) as u8 & 3);
                let [from, to] = [a, b].map(|at| [at % luma.width, at / luma.width]);
                if from[0].abs_diff(to[0]).max(from[1].abs_diff(to[1])) >= MIN_SHIFT && are_alike(luma, a, b, flip) {
                    votes.push(vote(from, to, flip));
                }
            }
        }
    }
    votes
}

/// The best first.
pub fn propose(luma: &Raster) -> Vec<Proposal> {
    let mut votes = votes(luma);
    votes.sort_unstable();
    let together = votes.chunk_by(|a, b| (a.shift, a.flip, a.neighbourhood) == (b.shift, b.flip, b.neighbourhood));
    let proposal = |same: &[Vote]| {
        let Vote { shift: [x, y], flip, at, .. } = same[same.len() / 2];
        let [across, down] = [0, 1].map(|axis| if flip >> axis & 1 == 1 { -1.0 } else { 1.0 });
        let map = Affine([across, 0.0, x.into(), 0.0, down, y.into()]);
        Proposal { map, at: at.map(|at| f32::from(at) + 0.5), support: same.len(), is_rough: false }
    };
    let mut proposals: Vec<_> = together.filter(|same| same.len() >= MIN_VOTES).map(proposal).collect();
    proposals.sort_by_key(|proposal| std::cmp::Reverse(proposal.support));
    proposals
}

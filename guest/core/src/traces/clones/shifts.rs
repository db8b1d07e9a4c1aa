//! Proposes copies that were moved or flipped but not turned, from every pixel and not only from features.
//!
//! Each pixel gets a key: which of 25 places around it are brighter than their surroundings. Pixels with equal keys
//! vote for the shift between them. Compression changes most keys, but a copy has hundreds of pixels and needs few.

use super::Proposal;
use crate::pixels::Raster;
use crate::pixels::geometry::Affine;
use crate::pixels::lanes::for_each_unrolled;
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

/// A pixel with its key. From the highest bits down: the smallest of the key's four flips, which stands for it; the
/// row and the column, in 16 bits each; and which flip that is.
type Entry = u64;
const KEY_SHIFT: u32 = 34;

/// Gives the entries in the order of the pixels. Straight edges and blank areas, which match anywhere, have none.
#[inline(never)]
fn entries(luma: &Raster) -> Vec<Entry> {
    let (width, fine) = (luma.width, smooth(&widened(luma), luma.width, 1));
    let coarse = smooth(&smooth(&fine, width, 1), width, 1);
    let is_bright: Vec<u8> = fine.iter().zip(coarse).map(|(&fine, coarse)| u8::from(fine > coarse)).collect();
    let length = width - 2 * REACH;
    let (mut columns, mut smallest) = (vec![0u32; SPACING * length], vec![0u32; length]);
    let (mut entries, mut count) = (vec![0; luma.data.len()], 0);
    for (y, row) in is_bright.chunks_exact(width).enumerate() {
        let keys = &mut columns[y % SPACING * length..][..length];
        let [a, b, c, d, e] = [0, 1, 2, 3, 4].map(|place| &row[place * SPACING..][..length]);
        for (x, (key, smallest)) in keys.iter_mut().zip(&mut smallest).enumerate() {
            *key = (*key << PLACES | u32::from(a[x] << 4 | b[x] << 3 | c[x] << 2 | d[x] << 1 | e[x])) & KEY_MASK;
            *smallest = smallest_flip(*key);
        }
        let Some(top) = y.checked_sub(2 * REACH) else { continue };
        let mut previous = 0;
        for (x, (&key, &smallest)) in keys.iter().zip(&smallest).enumerate() {
            // Every entry is written, and one that is not wanted is overwritten, which spares a branch.
            let at = ((top + REACH) << 16 | (x + REACH)) as u64;
            entries[count] = u64::from(smallest >> 2) << KEY_SHIFT | at << 2 | u64::from(smallest & 3);
            count += usize::from((key != previous) & is_varied(key));
            previous = key;
        }
    }
    entries.truncate(count);
    entries
}

/// Brings equal keys together, and keeps their order. Counting is several times as quick as comparing here.
#[inline(never)]
fn sorted_by_key(mut entries: Vec<Entry>) -> Vec<Entry> {
    const DIGIT_BITS: u32 = 9;
    let mut sorted = vec![0; entries.len()];
    for shift in (KEY_SHIFT..KEY_SHIFT + KEY_MASK.count_ones()).step_by(DIGIT_BITS as usize) {
        let (digit, mut starts) = (|entry: Entry| (entry >> shift) as usize % (1 << DIGIT_BITS), [0; 1 << DIGIT_BITS]);
        for_each_unrolled(&entries, |entry| starts[digit(entry)] += 1);
        starts.iter_mut().fold(0, |before, start| before + std::mem::replace(start, before));
        for_each_unrolled(&entries, |entry| {
            let start = &mut starts[digit(entry)];
            (sorted[*start], *start) = (entry, *start + 1);
        });
        std::mem::swap(&mut entries, &mut sorted);
    }
    entries
}

/// A bit in each row.
const COLUMN: u32 = KEY_MASK / ROW_MASK;

/// Whether it changes both across and down, at a fifth of the places at least.
fn is_varied(key: u32) -> bool {
    let (across, down) = ((key ^ key >> 1) & !(COLUMN << (PLACES - 1)), (key ^ key >> PLACES) & KEY_MASK >> PLACES);
    across.count_ones().min(down.count_ones()) >= 4
}

/// Reverses the order of the five columns or rows. `first` has the bits of one, and the next lies `step` bits higher.
#[inline(always)]
fn reversed(key: u32, first: u32, step: usize) -> u32 {
    let moved = |from: usize| (key >> (from * step) & first) << ((PLACES - 1 - from) * step);
    moved(0) | moved(1) | moved(2) | moved(3) | moved(4)
}

/// Gives the smallest of the key as it is, flipped left to right, flipped upside down, and both, above its number.
#[inline(always)]
fn smallest_flip(key: u32) -> u32 {
    let (across, down) = (reversed(key, COLUMN, 1), |key: u32| reversed(key, ROW_MASK, PLACES));
    (key << 2).min(across << 2 | 1).min(down(key) << 2 | 2).min(down(across) << 2 | 3)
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

/// Says whether some pixels around two have about the same levels, which a copy keeps and a chance match does not.
#[inline(always)]
fn are_alike(luma: &Raster, a: usize, b: usize, flip: u8) -> bool {
    /// Levels, on average over all eight.
    const TOLERANCE: u32 = 10;
    let (width, step) = (luma.width as isize, |by: isize, axis: u8| if flip >> axis & 1 == 1 { -by } else { by });
    let (across, down) = (step(1, 0), step(width, 1));
    let difference = |x: isize, y: isize| {
        let (one, other) = (a.wrapping_add_signed(y * width + x), b.wrapping_add_signed(y * down + x * across));
        u32::from(luma.data[one].abs_diff(luma.data[other]))
    };
    // Most chance matches fail on the first two.
    let middle = difference(0, 0) + difference(2, 0);
    let corners = || difference(-4, -4) + difference(4, -4) + difference(-4, 4) + difference(4, 4);
    middle <= 8 * TOLERANCE && middle + corners() + difference(0, 2) + difference(-2, -2) <= 8 * TOLERANCE
}

/// Gives the places of the entries that have the key of the one before. Many have not.
fn repeats(entries: &[Entry]) -> Vec<u32> {
    let (mut places, mut count, mut place, mut previous) = (vec![0; entries.len()], 0, 0, Entry::MAX);
    for_each_unrolled(entries, |entry| {
        places[count] = place;
        count += usize::from(entry >> KEY_SHIFT == previous);
        (place, previous) = (place + 1, entry >> KEY_SHIFT);
    });
    places.truncate(count);
    places
}

fn votes(luma: &Raster) -> Vec<Vote> {
    let (entries, mut votes) = (sorted_by_key(entries(luma)), Vec::new());
    let pixel = |entry: Entry| [usize::from((entry >> 2) as u16), usize::from((entry >> 18) as u16)];
    for place in repeats(&entries) {
        let (later, before) = (entries[place as usize], entries[..place as usize].iter().rev());
        for &earlier in before.take(PARTNERS).take_while(|&earlier| earlier >> KEY_SHIFT == later >> KEY_SHIFT) {
            let (from, to, flip) = (pixel(earlier), pixel(later), (earlier ^ later) as u8 & 3);
            let (a, b) = (from[1] * luma.width + from[0], to[1] * luma.width + to[0]);
            if from[0].abs_diff(to[0]).max(from[1].abs_diff(to[1])) >= MIN_SHIFT && are_alike(luma, a, b, flip) {
                votes.push(vote(from, to, flip));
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

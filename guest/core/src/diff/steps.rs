//! Guesses how far things have moved: small patterns of edges that both images have vote for the step between them.
//!
//! Edges, unlike pixels, mostly survive JPEG.

use super::plane::Plane;
use crate::pixels::lanes::{bytes, eight};
use crate::pixels::luma;
use std::collections::BTreeMap;
use wide::u8x16;

/// A step runs to the right and down.
pub type Step = (isize, isize);

/// Levels between neighbours. JPEG's ringing stays below it.
const EDGE: u8 = 48;
/// A pattern is 16 pixels wide, and so about two letters.
const PATTERN_ROWS: usize = 8;
/// With fewer edges it is a rule or a speck, and is found everywhere.
const MIN_EDGES: u32 = 10;
/// A pattern that an image has more often says nothing of where it went.
const MAX_REPEATS: usize = 16;
/// Of a larger image only a share of the patterns is kept.
const FULLY_SAMPLED: usize = 4_000_000;
const MIN_VOTES: f32 = 4.0;
const MAX_STEPS: usize = 8;

/// Gives one bit for each pixel, and a spare word. `gray` has room for the words, and for one more pixel.
fn edges(plane: &Plane, y: usize, gray: &mut [u8]) -> Vec<u64> {
    let (row, rest) = gray.split_at_mut(plane.width);
    luma::convert(plane.rows[y], plane.channels, row);
    rest.fill(row[plane.width - 1]);
    let sixteen = |x: usize| {
        let (left, right) = (bytes(&gray[x..]), bytes(&gray[x + 1..]));
        let excess = (left.max(right) - left.min(right)).saturating_sub(u8x16::splat(EDGE));
        u64::from(excess.simd_eq(u8x16::ZERO).to_bitmask() ^ 0xffff) << (x % 64)
    };
    let word = |x: usize| sixteen(x) | sixteen(x + 16) | sixteen(x + 32) | sixteen(x + 48);
    (0..plane.width - 1).step_by(64).map(word).chain([0]).collect()
}

/// Of the pattern whose top left corner is in the first of these rows, at `x`.
fn key(rows: &[Vec<u64>], x: usize) -> Option<u64> {
    let (word, shift) = (x / 64, x % 64);
    let pieces: [u64; PATTERN_ROWS] =
        eight(|y| (rows[y][word] >> shift | rows[y][word + 1] << 1 << (63 - shift)) & 0xffff);
    let [upper, lower] = [0, 4].map(|y| pieces[y] << 48 | pieces[y + 1] << 32 | pieces[y + 2] << 16 | pieces[y + 3]);
    let mix = |word: u64| word.wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(31);
    (upper.count_ones() + lower.count_ones() >= MIN_EDGES).then(|| mix(mix(lower) ^ upper))
}

/// Keys with their places, in order. A pattern starts where an edge does.
fn patterns(plane: &Plane, is_changed: &[bool], thinning: u64) -> Vec<(u64, [u32; 2])> {
    let (mut keyed, mut gray, mut top) = (Vec::new(), vec![0; plane.width.next_multiple_of(64) + 1], 0);
    for run in is_changed.chunk_by(|a, b| a == b) {
        let end = if run[0] { (top + run.len() + PATTERN_ROWS).min(plane.rows.len()) } else { 0 };
        let first = top.saturating_sub(1);
        let rows: Vec<_> = (first..end).map(|y| edges(plane, y, &mut gray)).collect();
        for (window, y) in rows.windows(PATTERN_ROWS + 1).zip(first + 1..) {
            for (word, (above, current)) in window[0].iter().zip(&window[1]).enumerate() {
                let starts = std::iter::successors(Some(current & !above), |rest| Some(rest & rest.wrapping_sub(1)));
                for x in starts.take_while(|&rest| rest != 0).map(|rest| 64 * word + rest.trailing_zeros() as usize) {
                    let kept = key(&window[1..], x).filter(|key| key.is_multiple_of(thinning));
                    keyed.extend(kept.map(|key| (key, [x as u32, y as u32])));
                }
            }
        }
        top += run.len();
    }
    keyed.sort_unstable();
    keyed
}

/// Gives the steps from `a` to `b`, the likeliest first. Only the rows that are marked in `is_changed` are looked at.
pub fn likely(a: &Plane, b: &Plane, is_changed: &[bool]) -> Vec<Step> {
    let changed_pixels = a.width * is_changed.iter().filter(|&&differs| differs).count();
    let [from, to] = [a, b].map(|plane| patterns(plane, is_changed, (changed_pixels / FULLY_SAMPLED + 1) as u64));
    let mut votes = BTreeMap::<Step, f32>::new();
    for places in to.chunk_by(|a, b| a.0 == b.0).filter(|places| places.len() <= MAX_REPEATS) {
        let later = &from[from.partition_point(|entry| entry.0 < places[0].0)..];
        let sources = &later[..later.partition_point(|entry| entry.0 == places[0].0)];
        for &(_, [x, y]) in places.iter().filter(|place| sources.len() <= MAX_REPEATS && !sources.contains(place)) {
            for &(_, [left, top]) in sources {
                let step = (x as isize - left as isize, y as isize - top as isize);
                *votes.entry(step).or_default() += 1.0 / sources.len() as f32;
            }
        }
    }
    let mut ranked: Vec<_> = votes.into_iter().filter(|&(_, votes)| votes >= MIN_VOTES).collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    ranked.into_iter().take(MAX_STEPS).map(|(step, _)| step).collect()
}

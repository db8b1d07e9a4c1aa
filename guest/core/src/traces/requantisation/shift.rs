//! Finds a shifted grid by the means of its blocks (Bianchi and Piva 2012, "integer periodicity").
//!
//! On the grid of an earlier compression the means cluster at the multiples of a step. A later, finer compression on
//! another grid blurs the clusters without removing them.

use crate::pixels::Raster;
use crate::pixels::dct::BLOCK;
use crate::pixels::lanes::eight;
use std::f32::consts::TAU;

/// Pixels a side that are read, from the middle. 16,000 blocks are plenty, and bound the time.
const SIDE: usize = 1024;
/// Those of libjpeg's qualities from about 90 down to 35.
const STEPS: std::ops::RangeInclusive<usize> = 3..=24;
/// Times as strongly as on any other grid. Plain areas cluster on all grids alike.
const MIN_LEAD: f32 = 1.5;
/// Of a block's sum of levels, which is eight times its first coefficient.
const SUMS: usize = 255 * BLOCK * BLOCK + 1;

fn add_up<T: Copy + Into<u16>>(sums: &mut [u16], lines: [&[T]; BLOCK]) {
    let lines = eight(|number| &lines[number][..sums.len()]);
    for (at, sum) in sums.iter_mut().enumerate() {
        let [a, b, c, d, e, f, g, h]: [u16; BLOCK] = eight(|number| lines[number][at].into());
        *sum = a + b + c + d + e + f + g + h;
    }
}

/// How often each sum occurs among the blocks of each grid.
fn sums_by_grid(luma: &Raster) -> Vec<Vec<u16>> {
    let span = |side: usize| {
        let start = side.saturating_sub(SIDE) / 2;
        start..side.min(start + SIDE)
    };
    let (across, down) = (span(luma.width), span(luma.height));
    let mut counts = vec![vec![0u16; SUMS]; BLOCK * BLOCK];
    let (mut columns, mut sums) = (vec![0u16; across.len()], vec![0u16; across.len() + 1 - BLOCK]);
    for top in down.start..=down.end - BLOCK {
        add_up(&mut columns, eight(|y| &luma.row(top + y)[across.clone()]));
        add_up(&mut sums, eight(|x| &columns[x..]));
        let grids = &mut counts[top % BLOCK * BLOCK..][..BLOCK];
        for ((left, &sum), block) in across.clone().zip(&sums).zip(columns.array_windows::<BLOCK>()) {
            // A block that is level from side to side is mostly a plain one, and has the same sum on every grid.
            if block[0] != block[BLOCK - 1] {
                grids[left % BLOCK][usize::from(sum)] += 1;
            }
        }
    }
    counts
}

/// The height of a wave in a histogram of sums. `circle` has the sine and cosine of each place in one period.
fn periodicity(counts: &[u16], circle: &[(f32, f32)]) -> f32 {
    // One grid has 16,384 blocks at most, so 16 bits hold any total.
    let mut folded = vec![0u16; circle.len()];
    for period in counts.chunks(folded.len()) {
        folded.iter_mut().zip(period).for_each(|(total, &count)| *total += count);
    }
    let turns = folded.iter().map(|&count| f32::from(count)).zip(circle);
    let (sine, cosine) = turns.fold((0.0, 0.0), |(a, b), (count, (sin, cos))| (a + count * sin, b + count * cos));
    f32::hypot(sine, cosine)
}

/// The origin of the grid that stands out most, other than the file's own. It is a guess for the model to test.
pub fn find(luma: &Raster) -> Option<[usize; 2]> {
    let grids = sums_by_grid(luma);
    let leader = |step: usize| {
        let circle: Vec<_> = (0..BLOCK * step).map(|at| (TAU * at as f32 / (BLOCK * step) as f32).sin_cos()).collect();
        let mut heights: Vec<(f32, usize)> =
            (1..grids.len()).map(|at| (periodicity(&grids[at], &circle), at)).collect();
        heights.sort_by(|a, b| b.0.total_cmp(&a.0));
        // The four next to the true grid share seven eighths of its blocks, and some of its wave.
        (heights[0].0 / heights[5].0.max(1.0), heights[0].1)
    };
    let (lead, at) = STEPS.map(leader).max_by(|a, b| a.0.total_cmp(&b.0))?;
    (lead > MIN_LEAD).then_some([at % BLOCK, at / BLOCK])
}

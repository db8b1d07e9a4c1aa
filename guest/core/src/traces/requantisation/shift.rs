//! Finds a shifted grid by the means of its blocks (Bianchi and Piva 2012, "integer periodicity").
//!
//! On the grid of an earlier compression the means cluster at the multiples of a step. A later, finer compression on
//! another grid blurs the clusters without removing them.

use crate::pixels::Raster;
use crate::pixels::dct::BLOCK;
use std::f32::consts::TAU;

/// Pixels a side that are read, from the middle. 16,000 blocks are plenty, and bound the time.
const SIDE: usize = 1024;
/// Those of libjpeg's qualities from about 90 down to 35.
const STEPS: std::ops::RangeInclusive<usize> = 3..=24;
/// Times as strongly as on any other grid. Plain areas cluster on all grids alike.
const MIN_LEAD: f32 = 1.5;
/// Of a block's sum of levels, which is eight times its first coefficient.
const SUMS: usize = 255 * BLOCK * BLOCK + 1;

/// How often each sum occurs among the blocks of each grid.
fn sums_by_grid(luma: &Raster) -> Vec<Vec<u16>> {
    let span = |side: usize| {
        let start = side.saturating_sub(SIDE) / 2;
        start..side.min(start + SIDE)
    };
    let (across, down) = (span(luma.width), span(luma.height));
    let mut counts = vec![vec![0u16; SUMS]; BLOCK * BLOCK];
    for top in down.start..=down.end - BLOCK {
        let column = |x: usize| (top..top + BLOCK).map(|y| u16::from(luma.row(y)[x])).sum::<u16>();
        let columns: Vec<u16> = across.clone().map(column).collect();
        for (left, block) in across.clone().zip(columns.array_windows::<BLOCK>()) {
            // A block that is level from side to side is mostly a plain one, and has the same sum on every grid.
            if block[0] != block[BLOCK - 1] {
                counts[top % BLOCK * BLOCK + left % BLOCK][usize::from(block.iter().sum::<u16>())] += 1;
            }
        }
    }
    counts
}

/// The height of the wave with this step in a histogram of sums.
fn periodicity(counts: &[u16], step: usize) -> f32 {
    let mut folded = vec![0u32; BLOCK * step];
    for period in counts.chunks(folded.len()) {
        folded.iter_mut().zip(period).for_each(|(total, &count)| *total += u32::from(count));
    }
    let turns =
        folded.iter().zip(0..).map(|(&count, at)| (count as f32, (TAU * at as f32 / folded.len() as f32).sin_cos()));
    let (sine, cosine) = turns.fold((0.0, 0.0), |(a, b), (count, (sin, cos))| (a + count * sin, b + count * cos));
    f32::hypot(sine, cosine)
}

/// The origin of the grid that stands out most, other than the file's own. It is a guess for the model to test.
pub fn find(luma: &Raster) -> Option<[usize; 2]> {
    let grids = sums_by_grid(luma);
    let leader = |step: usize| {
        let mut heights: Vec<(f32, usize)> = (1..grids.len()).map(|at| (periodicity(&grids[at], step), at)).collect();
        heights.sort_by(|a, b| b.0.total_cmp(&a.0));
        // The four next to the true grid share seven eighths of its blocks, and some of its wave.
        (heights[0].0 / heights[5].0.max(1.0), heights[0].1)
    };
    let (lead, at) = STEPS.map(leader).max_by(|a, b| a.0.total_cmp(&b.0))?;
    (lead > MIN_LEAD).then_some([at % BLOCK, at / BLOCK])
}

//! Groups the blocks that lack the earlier compression, and bounds the false alarms.
//!
//! In an honest picture a likelihood ratio has a mean of one, so by Markov's inequality a region's product exceeds `x`
//! with a chance under `1 / x`. Times the number of regions, that bounds the number of false alarms (NFA).

use super::model::Evidence;
use crate::api::Region;
use crate::pixels::area::Area;
use crate::pixels::dct::BLOCK;
use crate::pixels::geometry::around;
use std::f64::consts::LN_10;
use std::ops::RangeInclusive;

/// One odd block, such as a clipped one, must not make a region.
const MAX_PER_BLOCK: f32 = 8.0;
/// The log of how the number of shapes grows with each block. The smoothing allows only rounded ones.
const COST_PER_BLOCK: f32 = 0.4;
/// Far under the usual 0, because the model is fitted to the same picture and the blocks are not quite independent.
const MAX_LOG_NFA: f64 = -25.0;
/// A patch with less than this share of the strongest one's evidence is more likely a flaw of the model.
const MIN_SHARE: f64 = 0.25;
/// A patch's evidence, over what new pixels would give. With less, the steps are only blurred there, as after a change
/// of colour. With more, its texture is too regular for the model.
const PLAUSIBLE: RangeInclusive<f32> = 0.65..=1.45;
/// Of the telling blocks outside the patches. If more speak for an edit, the whole picture was changed a little.
const MAX_STRAYS: f32 = 0.1;
/// Blocks on each side of the one whose evidence is averaged.
const REACH: usize = 2;

pub struct Patch {
    pub region: Region,
    /// Its exact shape, as rectangles.
    pub area: Vec<Region>,
    pub log_nfa: f64,
    is_plausible: bool,
}

/// This says where a picture lacks its earlier compression.
pub struct Gaps {
    /// The most certain first.
    pub patches: Vec<Patch>,
    /// This says whether the rest of the picture keeps closely to the earlier steps.
    pub is_rest_intact: bool,
}

/// Whether the blocks around each one speak for an edit on the whole.
fn suspects(evidence: &[f32], columns: usize) -> Vec<bool> {
    let rows = evidence.len() / columns;
    let span = |at: usize, end: usize| at.saturating_sub(REACH)..(at + REACH + 1).min(end);
    let along_row = |at: usize| evidence[at / columns * columns..][span(at % columns, columns)].iter().sum();
    let across: Vec<f32> = (0..evidence.len()).map(along_row).collect();
    let sum = |at: usize| span(at / columns, rows).map(|row| across[row * columns + at % columns]).sum::<f32>();
    (0..evidence.len()).map(|at| sum(at) > COST_PER_BLOCK / 2.0 * (2 * REACH + 1).pow(2) as f32).collect()
}

/// Takes the suspects that are connected with `start` out of the map.
fn take_group(suspects: &mut [bool], columns: usize, start: usize) -> Vec<usize> {
    let (mut group, mut next) = (vec![start], 0);
    suspects[start] = false;
    while let Some(&at) = group.get(next) {
        next += 1;
        group.extend(around(at, columns, suspects.len() / columns).filter(|&near| std::mem::take(&mut suspects[near])));
    }
    group
}

fn capped(block: &Evidence) -> f32 {
    block.observed.clamp(-MAX_PER_BLOCK, MAX_PER_BLOCK)
}

/// The patch that these blocks make, if chance does not explain them.
fn patch(blocks: &[Evidence], group: &[usize], columns: usize, [x, y]: [usize; 2]) -> Option<Patch> {
    let total: f64 = group.iter().map(|&at| f64::from(capped(&blocks[at]) - COST_PER_BLOCK)).sum();
    let log_nfa = Some((blocks.len() as f64).log10() - total / LN_10).filter(|&log_nfa| log_nfa < MAX_LOG_NFA)?;
    // The smoothing spreads a region over honest blocks at its rim.
    let core = group.iter().copied().filter(|&at| blocks[at].observed >= 0.0);
    let sum = |of: fn(Evidence) -> f32| core.clone().map(|at| of(blocks[at])).sum::<f32>();
    let is_plausible = PLAUSIBLE.contains(&(sum(|block| block.observed) / sum(|block| block.expected)));
    let shape = Area { cells: core.map(|at| [at % columns, at / columns]).collect(), side: BLOCK };
    let placed = |region: Region| Region { x: region.x + x as u32, y: region.y + y as u32, ..region };
    let area = shape.rectangles().into_iter().map(placed).collect();
    Some(Patch { region: placed(shape.bounds()?), area, log_nfa, is_plausible })
}

fn is_rest_intact(blocks: &[Evidence], suspects: &[bool]) -> bool {
    let telling = blocks.iter().zip(suspects).filter(|(block, suspect)| !**suspect && block.expected > 1.0);
    (telling.clone().filter(|(block, _)| block.observed > 0.0).count() as f32) < MAX_STRAYS * telling.count() as f32
}

pub fn gaps(blocks: &[Evidence], columns: usize, origin: [usize; 2]) -> Gaps {
    let mut suspects = suspects(&blocks.iter().map(capped).collect::<Vec<_>>(), columns);
    let (is_rest_intact, mut patches) = (is_rest_intact(blocks, &suspects), Vec::new());
    for start in 0..blocks.len() {
        if suspects[start] {
            patches.extend(patch(blocks, &take_group(&mut suspects, columns, start), columns, origin));
        }
    }
    patches.sort_by(|a, b| a.log_nfa.total_cmp(&b.log_nfa));
    // Where the model fails on the strongest patch, it is not trusted on the others.
    let limit =
        patches.first().filter(|strongest| strongest.is_plausible).map(|strongest| MIN_SHARE * strongest.log_nfa);
    patches.retain(|patch| limit.is_some_and(|limit| patch.log_nfa < limit));
    Gaps { patches, is_rest_intact }
}

//! Tells a copy from things that merely look alike.
//!
//! Two real windows share their edges, but light falls on them a little differently. A copy differs from its source
//! only by what compression and resampling add, and that is little in the mean of sixteen pixels.

use super::growth::{Match, refitted};
use super::repetition;
use super::window::{Relation, SIDE, STEP, Window};
use crate::containers::jpeg::tables::Table;
use crate::pixels::align::Tone;
use crate::pixels::geometry::{Affine, distance_squared};
use crate::pixels::{Correlation, Raster, median};
use std::collections::BTreeSet;

/// Windows that are looked at again in the full picture.
const SAMPLED: usize = 200;

/// Windows with seven or eight neighbours that tell, which a copy needs at least: if it moved by whole pixels, as real
/// things seldom do, and if not. An edge or a line of text has none.
const INNER_IF_WHOLE: f32 = 3.0;
const INNER: f32 = 6.0;
/// As a share of all its windows. Less is a lattice of lines.
const MIN_SOLIDITY: f32 = 0.14;
/// The difference in shade, as a multiple of what is expected. True copies stay near 1; above that a match must be
/// ever larger, by this power, and past the limit it is no copy.
const EXCESS_POWER: f32 = 3.5;
const MAX_EXCESS: f32 = 2.0;
/// Gray levels from one pixel to the next. JPEG rounds fainter texture into the same few blocks everywhere.
const MIN_TEXTURE: f32 = 0.7;
/// In the full picture, a little over what makes a window tell.
const MIN_SHARPNESS: f32 = 0.65;
/// The share of its windows that may match again a step further on or a step back. In a fence most do.
const MAX_RECURRENCE: f32 = 0.2;

/// The excess under which a match is exact. No two real things are so alike.
const EXACT: f32 = 0.4;
/// The excess from which a match with a tone of its own looks like a second thing in another light.
const LOOSE: f32 = 1.25;
/// A match with fewer inner windows is a few JPEG blocks, which round alike by chance unless their fine detail agrees.
const FEW_INNER: usize = 8;
const FINE_AGREEMENT: f32 = 0.8;

/// A match that has passed.
pub struct Copy {
    /// It is given in the full picture.
    pub map: Affine,
    pub correlation: f32,
    pub difference: f32,
    pub may_repeat: bool,
    pub may_be_chance: bool,
}

fn pixels(luma: &Raster, [left, top]: [usize; 2]) -> impl Iterator<Item = u8> + Clone {
    (top..top + SIDE).flat_map(move |y| luma.row(y)[left..left + SIDE].iter().copied())
}

fn sample(candidate: &Match) -> impl Iterator<Item = [usize; 2]> + Clone {
    candidate.corners().step_by(candidate.telling.len() / SAMPLED + 1)
}

/// The share of its pixels in the commonest tenth of its range of shades, and at the commonest shade itself.
fn ground(luma: &Raster, candidate: &Match) -> [f32; 2] {
    let mut levels: Vec<u8> = sample(candidate).flat_map(|corner| pixels(luma, corner)).collect();
    levels.sort_unstable();
    let tenth = usize::from(levels[levels.len() * 49 / 50] - levels[levels.len() / 50]) / 10;
    let below = |level: usize| levels.partition_point(|&shade| usize::from(shade) < level);
    let most = |band: usize| (0..256).map(|level| below(level + band) - below(level)).max().unwrap_or(0);
    [tenth.max(1), 1].map(|band| most(band) as f32 / levels.len() as f32)
}

/// The share of a window's pixels that lie at one end of its range.
fn two_toned(luma: &Raster, corner: [usize; 2]) -> f32 {
    /// Gray levels. Ink stands out from its ground by more.
    const CONTRAST: u8 = 40;
    let (dark, light) = pixels(luma, corner).fold((255, 0), |(dark, light), level| (level.min(dark), level.max(light)));
    let is_extreme = |&level: &u8| light - dark > CONTRAST && (level - dark).min(light - level) <= (light - dark) / 8;
    pixels(luma, corner).filter(is_extreme).count() as f32 / (SIDE * SIDE) as f32
}

/// Letters and icons repeat in every honest caption and screenshot. They have a ground and an ink, and little between.
/// The figures lie between those of text on screens and paper, and those of natural textures.
fn is_lettering(luma: &Raster, candidate: &Match, inner: usize, is_exact: bool) -> bool {
    /// More than a word or two has.
    const LARGE: usize = 40;
    let ([ground, one_shade], map) = (ground(luma, candidate), candidate.relation.map);
    let two_toned = median(sample(candidate).map(|corner| two_toned(luma, corner))).unwrap_or(0.0);
    // A second word has the size and direction of the first. And where nothing was lost, its ground is one exact shade.
    let is_level = (map.scale() - 1.0).abs() < 0.1 && map.0[1].abs() < 0.15;
    match () {
        _ if is_exact => one_shade > 0.15 && two_toned > 0.3 || one_shade > 0.3,
        _ if !is_level => ground > 0.6,
        _ => ground > 0.6 || two_toned > 0.6 || inner < LARGE && two_toned > 0.4 && ground > 0.28,
    }
}

/// The two halves of a symmetric thing mirror each other without being a copy, and so their match overlaps itself.
fn is_symmetry(candidate: &Match) -> bool {
    let (map, cells) = (candidate.relation.map, candidate.telling.iter().collect::<BTreeSet<_>>());
    let lands_inside =
        |&centre: &[f32; 2]| cells.contains(&map.apply(centre).map(|at| (at as usize).saturating_sub(STEP / 2) / STEP));
    (map.is_mirrored() || map.0[0] < 0.0) && 4 * candidate.centres().filter(lands_inside).count() > cells.len()
}

/// Of each pixel less the mean of its four neighbours.
fn fine_correlation(luma: &Raster, map: Affine, corners: &[[usize; 2]]) -> f32 {
    let mut correlation = Correlation::default();
    let fine = |at: &dyn Fn(f32, f32) -> f32| {
        at(0.0, 0.0) - (at(1.0, 0.0) + at(-1.0, 0.0) + at(0.0, 1.0) + at(0.0, -1.0)) / 4.0
    };
    for [x, y] in corners
        .iter()
        .flat_map(|&[left, top]| (2..SIDE - 2).map(move |i| [(left + i) as f32 + 0.5, (top + i) as f32 + 0.5]))
    {
        let (source, other) =
            (|dx, dy| luma.sample([x + dx, y + dy]), |dx, dy| luma.sample(map.apply([x + dx, y + dy])));
        correlation.add(fine(&source), fine(&other));
    }
    correlation.coefficient()
}

fn recurrence(luma: &Raster, candidate: &Match) -> f32 {
    let (map, sample) = (candidate.relation.map, candidate.corners().step_by(candidate.telling.len() / 40 + 1));
    let recurs = |again: Affine, corner: [usize; 2]| {
        let here = corner.map(|at| at as f32);
        // A mirroring is its own inverse, and leads to the same place again.
        distance_squared(again.apply(here), map.apply(here)) > (SIDE * SIDE) as f32
            && Window::at(luma, Relation { map: again, tone: Tone::SAME }, corner).is_some_and(|window| window.tells())
    };
    let count = |again: Affine| sample.clone().filter(|&corner| recurs(again, corner)).count();
    count(map.then(map)).max(count(map.inverse())) as f32 / sample.count() as f32
}

fn inner(candidate: &Match) -> usize {
    let cells: BTreeSet<_> = candidate.telling.iter().collect();
    let near = |&[x, y]: &[usize; 2]| {
        (0..9).filter(|i| cells.contains(&[(x + i % 3).wrapping_sub(1), (y + i / 3).wrapping_sub(1)])).count()
    };
    candidate.telling.iter().filter(|cell| near(cell) >= 8).count()
}

/// The picture in the size that is searched, and as it is.
pub struct Judge<'a> {
    pub searched: &'a Raster,
    pub full: &'a Raster,
    /// That the file was saved with, if it is a JPEG.
    pub table: Option<Table>,
}

impl Judge<'_> {
    /// What rounding, compression and resampling leave between the shades of a window and its copy.
    fn expected_difference(&self, window: &Window, is_whole: bool) -> f32 {
        const ROUNDING: f32 = 0.25;
        /// A quarter's mean takes in the four lowest frequencies, each wrong by a step over the root of 12, on both
        /// sides: 0.10 of a step. The higher frequencies add a little.
        const PER_STEP: f32 = 0.13;
        /// That of quality 60. Real look-alikes differ by more than a coarser step would excuse.
        const MAX_STEP: f32 = 11.0;
        /// What misplacing a window by a fiftieth of a pixel or so does.
        const RESAMPLING: f32 = 0.03;
        let step =
            self.table.map_or(0.0, |table| [0, 1, 8, 9].map(|at| f32::from(table[at])).iter().sum::<f32>() / 4.0);
        let resampling = if is_whole { 0.0 } else { RESAMPLING * window.shade_spread.hypot(window.gentlest) };
        ROUNDING.hypot(PER_STEP * step.min(MAX_STEP)).hypot(resampling)
    }

    /// A sample of the match's windows in the full picture, and the relation fitted to them there.
    fn in_full(&self, candidate: &Match) -> Option<(Vec<[usize; 2]>, Relation)> {
        let enlarge = Affine::stretch(self.searched.size(), self.full.size());
        let corner = |corner: [usize; 2]| {
            enlarge.apply(corner.map(|at| (at + STEP) as f32)).map(|at| (at as usize).saturating_sub(STEP))
        };
        let corners: Vec<_> = sample(candidate).map(corner).collect();
        let rough =
            Relation { map: enlarge.inverse().then(candidate.relation.map).then(enlarge), ..candidate.relation };
        let is_reduced = self.searched.size() != self.full.size();
        let relation =
            if is_reduced { refitted(self.full, rough, corners.iter().copied())? } else { candidate.relation };
        Some((corners, relation))
    }

    pub fn copy(&self, candidate: &Match) -> Option<Copy> {
        let inner = inner(candidate);
        (inner as f32 >= INNER_IF_WHOLE.max(MIN_SOLIDITY * candidate.telling.len() as f32)).then_some(())?;
        let (corners, relation @ Relation { map, tone }) = self.in_full(candidate)?;
        let windows: Vec<_> = corners.iter().filter_map(|&corner| Window::at(self.full, relation, corner)).collect();
        let middle = |of: &dyn Fn(&Window) -> f32| median(windows.iter().map(of)).unwrap_or(0.0);
        let is_whole = map.0.iter().all(|value| value.fract() == 0.0);
        let excess = middle(&|window| window.shade_difference / self.expected_difference(window, is_whole));
        // A tone of its own explains away part of a difference in light, so it must be made up for.
        let least = if is_whole { INNER_IF_WHOLE } else { INNER } * if tone == Tone::SAME { 1.0 } else { 2.0 };
        let is_copy = excess < MAX_EXCESS
            && inner as f32 >= least * excess.max(1.0).powf(EXCESS_POWER)
            && middle(&|window| window.gentlest) > MIN_TEXTURE
            && middle(&Window::sharpness) > MIN_SHARPNESS
            && !is_lettering(self.searched, candidate, inner, excess == 0.0 && self.table.is_none())
            && !is_symmetry(candidate)
            && recurrence(self.searched, candidate) < MAX_RECURRENCE;
        is_copy.then_some(())?;
        let correlation = fine_correlation(self.full, map, &corners);
        let is_relit = tone != Tone::SAME && excess > LOOSE;
        Some(Copy {
            map,
            correlation,
            difference: middle(&|window| window.shade_difference),
            may_repeat: is_relit || excess > EXACT && repetition::goes_on(self.searched, candidate),
            may_be_chance: inner < FEW_INNER && correlation < FINE_AGREEMENT,
        })
    }
}

//! Grows the area that a map reproduces, from one place outwards, and betters the map on the way.

use super::Proposal;
use super::window::{Relation, SIDE, STEP, Window};
use crate::pixels::Raster;
use crate::pixels::align::{self, Tone};
use crate::pixels::geometry::{Affine, Point, around, distance_squared};
use std::collections::VecDeque;

/// Steps that the search goes on through windows too plain to tell.
const PATIENCE: u8 = 3;
/// Numbers of windows at which the map is fitted to the area so far.
const REFITS: [usize; 3] = [40, 300, 2000];
/// That a fit looks at.
const FITTED_WINDOWS: usize = 80;
/// Gray levels by which the means of a window and its copy may differ: after any usual compression, and under a map
/// that is still rough. Two real windows or bricks are rarely lit so alike.
const SHADE: f32 = 2.0;
const ROUGH_SHADE: f32 = 8.0;
/// A fit with eight unknowns needs this many.
const MIN_WINDOWS: usize = 3;

pub struct Match {
    pub relation: Relation,
    /// The column and row of the windows that tell.
    pub telling: Vec<[usize; 2]>,
    /// These are the cells around them that merely agree.
    pub plain: Vec<[usize; 2]>,
}

pub struct Grower<'a> {
    luma: &'a Raster,
    /// The number of the search that last came to each window.
    visits: Vec<u32>,
    search: u32,
    /// Windows that may still be looked at. In a repeating picture every proposal would cover all of it.
    pub budget: usize,
}

impl Match {
    pub fn corners(&self) -> impl ExactSizeIterator<Item = [usize; 2]> + Clone {
        self.telling.iter().map(|cell| cell.map(|at| at * STEP))
    }

    pub fn centres(&self) -> impl ExactSizeIterator<Item = Point> + Clone {
        self.corners().map(|corner| corner.map(|at| (at + STEP) as f32))
    }
}

/// The map in whole pixels, without a turn or a change of size, if it is as good as that at these places.
fn in_whole_pixels(map: Affine, places: &[Point]) -> Option<Affine> {
    /// Pixels. Compression makes a fit this uncertain.
    const SLACK: f32 = 0.15;
    let [a, b, _, d, e, _] = map.0.map(f32::round);
    let (anchor, linear) = (*places.get(places.len() / 2)?, Affine([a, b, 0.0, d, e, 0.0]));
    let [x, y] = [0, 1].map(|axis| (map.apply(anchor)[axis] - linear.apply(anchor)[axis]).round());
    let whole = Affine([a, b, x, d, e, y]);
    let error: f32 = places.iter().map(|&place| distance_squared(whole.apply(place), map.apply(place))).sum();
    (whole.scale() == 1.0 && error < SLACK * SLACK * places.len() as f32).then_some(whole)
}

/// Whether it keeps within the sizes, shapes and tones that anyone gives a copy.
fn is_plausible(&(map, tone): &(Affine, Tone)) -> bool {
    let [a, b, _, d, e, _] = map.0;
    // The two stretches, whose product is the square of the scale, differ by a factor of 2 at most.
    let is_shapely = a * a + b * b + d * d + e * e < 2.5 * map.scale().powi(2);
    is_shapely && (0.4..2.5).contains(&map.scale()) && (0.6..1.6).contains(&tone.gain)
}

/// The tone that takes the shades of these windows to those of their images. A fit of single pixels would not do:
/// noise and resampling lower its gain.
fn tone_at(luma: &Raster, map: Affine, corners: &[[usize; 2]]) -> Tone {
    let mut shades = crate::pixels::Correlation::default();
    for &[left, top] in corners {
        let places = (0..SIDE * SIDE).map(|i| [(left + i % SIDE) as f32 + 0.5, (top + i / SIDE) as f32 + 0.5]);
        let (source, other) = places
            .fold((0.0, 0.0), |(source, other), at| (source + luma.sample(at), other + luma.sample(map.apply(at))));
        shades.add(source / (SIDE * SIDE) as f32, other / (SIDE * SIDE) as f32);
    }
    let ([source, other], [own_spread, other_spread]) = (shades.means(), shades.deviations());
    let gain = (other_spread + 1.0) / (own_spread + 1.0);
    let is_same = (other - source).abs() + (other_spread - own_spread).abs() < SHADE;
    if is_same { Tone::SAME } else { Tone { gain, offset: other - gain * source } }
}

/// The relation fitted to the windows with these corners, or to an even sample of them.
pub fn refitted(
    luma: &Raster,
    relation: Relation,
    corners: impl ExactSizeIterator<Item = [usize; 2]>,
) -> Option<Relation> {
    let every = corners.len() / FITTED_WINDOWS + 1;
    let corners: Vec<_> = corners.step_by(every).collect();
    let centre = |&[left, top]: &[usize; 2]| {
        (0..STEP * STEP).map(move |i| [left + STEP / 2 + i % STEP, top + STEP / 2 + i / STEP])
    };
    let (map, _) = align::refine([luma; 2], relation.map, corners.iter().flat_map(centre), 5).filter(is_plausible)?;
    let places: Vec<_> = corners.iter().map(|corner| corner.map(|at| at as f32)).collect();
    let map = in_whole_pixels(map, &places).unwrap_or(map);
    Some(Relation { map, tone: if relation.tone == Tone::SAME { Tone::SAME } else { tone_at(luma, map, &corners) } })
}

impl<'a> Grower<'a> {
    pub fn new(luma: &'a Raster, budget: usize) -> Self {
        Self { luma, visits: vec![0; (luma.width / STEP) * (luma.height / STEP)], search: 0, budget }
    }

    /// Stops once `limit` windows tell.
    fn flood(&mut self, relation: Relation, [x, y]: Point, limit: usize, shade: f32) -> Match {
        let (columns, rows) = (self.luma.width / STEP, self.luma.height / STEP);
        let cell = |at: f32, cells: usize| ((at as usize).saturating_sub(STEP / 2) / STEP).min(cells - 1);
        let mut grown = Match { relation, telling: Vec::new(), plain: Vec::new() };
        let mut open: VecDeque<_> =
            around(cell(y, rows) * columns + cell(x, columns), columns, rows).map(|at| (at, 0)).collect();
        self.search += 1;
        while let Some((at, patience)) = open.pop_front().filter(|_| self.budget > 0 && grown.telling.len() < limit) {
            if std::mem::replace(&mut self.visits[at], self.search) == self.search {
                continue;
            }
            self.budget -= 1;
            let cell = [at % columns, at / columns];
            match Window::at(self.luma, relation, cell.map(|at| at * STEP)).filter(|window| window.agrees(shade)) {
                Some(window) if window.tells() => {
                    grown.telling.push(cell);
                    open.extend(around(at, columns, rows).map(|next| (next, PATIENCE)));
                }
                Some(_) if patience > 0 => {
                    grown.plain.push(cell);
                    open.extend(around(at, columns, rows).map(|next| (next, patience - 1)));
                }
                _ => {}
            }
        }
        grown
    }

    /// A rough proposal's map, fitted to the few pixels around its place.
    fn fitted(&self, &Proposal { map, at: [x, y], .. }: &Proposal) -> Option<Relation> {
        const SPAN: usize = 2 * SIDE + 2;
        let [left, top] = [x, y].map(|at| (at as usize).saturating_sub(SPAN / 2));
        let pixels = (0..SPAN * SPAN).map(|i| [left + i % SPAN, top + i / SPAN]);
        let (map, tone) = align::refine([self.luma; 2], map, pixels, 6).filter(is_plausible)?;
        let level = self.luma.sample([x, y]);
        Some(Relation { map, tone: if (tone.apply(level) - level).abs() < SHADE { Tone::SAME } else { tone } })
    }

    pub fn grow(&mut self, proposal: &Proposal) -> Option<Match> {
        let exact = Relation { map: proposal.map, tone: Tone::SAME };
        let mut relation = if proposal.is_rough { self.fitted(proposal)? } else { exact };
        for (round, limit) in REFITS.into_iter().enumerate() {
            let grown = self.flood(
                relation,
                proposal.at,
                limit,
                if proposal.is_rough && round == 0 { ROUGH_SHADE } else { SHADE },
            );
            (grown.telling.len() >= MIN_WINDOWS).then_some(())?;
            relation = refitted(self.luma, relation, grown.corners())?;
            if grown.telling.len() < limit && round > 0 {
                break;
            }
        }
        Some(self.flood(relation, proposal.at, usize::MAX, SHADE))
    }
}

//! Lays one thumbnail over the other and judges, patch by patch, whether they show the same thing.
//!
//! Matching features prove little: two screenshots share their chrome and two news stills their
//! caption. So drawn patches are counted apart from photographic ones, and the photograph decides.

use super::fingerprint::Fingerprint;
use super::page::cells;
use crate::api::Region;
use crate::pixels::geometry::{Affine, Point, distance_squared};
use crate::pixels::homography::{Homography, levelled};
use crate::pixels::{Correlation, Raster};
use std::ops::RangeInclusive;

const PATCH: usize = 6;
/// Standard deviation, in gray levels, below which a patch shows nothing.
const DETAIL: f32 = 1.6;

/// Patches. A logo has fewer.
const MIN_PHOTOGRAPH: usize = 8;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// Each with whether the two images agree.
    Photographed(bool),
    Drawn(bool),
    /// This image has a drawing or a plain shape in place of what the other shows.
    Overlaid(usize),
}

#[derive(Default)]
pub struct Overlap {
    /// The detailed ones, in the first image's working frame.
    patches: Vec<(Region, Kind)>,
    /// With the plain ones.
    covered: f32,
    /// The share of each image that the other covers.
    coverage: [f32; 2],
    /// Around the patches that agree, in the first image's working frame.
    pub shared: Option<Region>,
    /// Around the most of them that hang together.
    largest: Option<Region>,
}

fn correlated([first, second]: &[Raster; 2], onto: Homography, area: Region) -> Correlation {
    let ([left, top, right, bottom], mut patch) = (area.edges(), Correlation::default());
    for (x, y) in (top..bottom).flat_map(|y| (left..right).map(move |x| (x, y))) {
        let there = onto.apply([x as f32 + 0.5, y as f32 + 0.5]);
        if second.contains(there) {
            patch.add(first.row(y)[x].into(), second.sample(there));
        }
    }
    patch
}

/// None for a patch that shows nothing.
fn kind(patch: &Correlation, are_drawn: [bool; 2], fidelity: f32) -> Option<Kind> {
    let [here, there] = patch.deviations();
    let agrees = patch.coefficient() > 0.75 * fidelity && here.max(there) < 3.0 * here.min(there);
    let is_clipped = patch.means().iter().any(|&mean| mean > 250.0);
    (patch.count >= (PATCH * PATCH / 2) as f64 && here.max(there) >= DETAIL).then_some(match are_drawn {
        [true, true] => Kind::Drawn(agrees),
        [true, false] | [false, true] if agrees => Kind::Drawn(true),
        [true, false] | [false, true] => Kind::Overlaid(usize::from(are_drawn[1])),
        // A bar, or a highlight that brightening has burnt out, hides the other's detail.
        _ if !agrees && (is_clipped || here.min(there) < 0.3) => Kind::Overlaid(usize::from(there < here)),
        _ => Kind::Photographed(agrees),
    })
}

/// Along one axis, without one in `part` of the places at each end.
fn inner_span(places: &[Point], axis: usize, part: usize) -> Option<RangeInclusive<f32>> {
    let mut along: Vec<f32> = places.iter().map(|at| at[axis]).collect();
    along.sort_by(f32::total_cmp);
    Some(*along.get(along.len() / part)?..=along[along.len() - 1 - along.len() / part])
}

impl Overlap {
    /// `map` goes from the working frame of `a` to that of `b`.
    pub fn of(a: &Fingerprint, b: &Fingerprint, map: Homography) -> Self {
        /// A slant of 70 degrees shortens one side by this much.
        const MAX_STRETCH: f32 = 3.0;
        let local @ Affine([p, q, _, r, s, _]) = map.near(map.middle([a.working, b.working]));
        let stretch = (p * p + q * q + r * r + s * s) / local.scale().powi(2);
        if !(0.15..7.0).contains(&local.scale()) || stretch > MAX_STRETCH + 1.0 / MAX_STRETCH {
            return Self::default();
        }
        let between = map.between([a.working, a.thumbnail.size()], [b.working, b.thumbnail.size()]);
        let (thumbnails, onto) = levelled([&a.thumbnail, &b.thumbnail], between);
        let to_working = Affine::stretch(thumbnails[0].size(), a.working);
        let mut overlap = Self::default();
        for area in cells(thumbnails[0].size(), PATCH) {
            let (patch, centre) = (correlated(&thumbnails, onto, area), to_working.apply(area.centre()));
            let covered = patch.count as f32;
            overlap.covered += covered / (PATCH * PATCH) as f32;
            overlap.coverage[0] += covered / thumbnails[0].size().pixels() as f32;
            if covered > 0.0 {
                overlap.coverage[1] +=
                    covered * onto.near(area.centre()).scale().powi(2) / thumbnails[1].size().pixels() as f32;
                let kind =
                    kind(&patch, [a.is_drawn_at(centre), b.is_drawn_at(map.apply(centre))], a.fidelity * b.fidelity);
                overlap.patches.extend(to_working.bounds(area, a.working).zip(kind));
            }
        }
        let pieces = overlap.pieces();
        // A patch or two may agree by chance.
        overlap.shared = pieces.iter().filter(|piece| piece.1 > 2).map(|piece| piece.0).reduce(Region::union);
        overlap.largest = pieces.iter().max_by_key(|piece| piece.1).map(|piece| piece.0);
        overlap
    }

    /// The box around each run of agreeing patches that touch along a side, and their number.
    fn pieces(&self) -> Vec<(Region, usize)> {
        let mut open: Vec<_> = self.of_kind(Kind::Photographed(true)).chain(self.of_kind(Kind::Drawn(true))).collect();
        let touches =
            |a: Region, b: Region| distance_squared(a.centre(), b.centre()).sqrt() < 1.2 * a.width.max(a.height) as f32;
        let take_piece = || {
            let (mut piece, mut next) = (vec![open.pop()?], 0);
            while let Some(&at) = piece.get(next) {
                piece.extend(open.extract_if(.., |near| touches(at, *near)));
                next += 1;
            }
            Some((piece.iter().copied().reduce(Region::union)?, next))
        };
        std::iter::from_fn(take_piece).collect()
    }

    /// Whether a rectangle of photograph agrees throughout, as a collage's panel does with a part of its source.
    /// With `is_vouched_for`, other evidence makes up for a panel that is small, and so holds few whole patches.
    fn has_panel(&self, is_vouched_for: bool) -> bool {
        /// Of the overlap. A station's banner is smaller.
        const MIN_AREA: f32 = 0.28;
        let Some(panel) = self.largest else { return false };
        let inside = || self.patches.iter().filter(|patch| panel.holds(patch.0.centre()));
        let count = |kind: Kind| inside().filter(|patch| patch.1 == kind).count();
        let (alike, drawn) = (count(Kind::Photographed(true)), count(Kind::Drawn(true)));
        let (enough, purity) = if is_vouched_for { (4.max(drawn / 4), 0.6) } else { (12.max(drawn), 0.8) };
        let side = self.patches.iter().map(|patch| patch.0.area()).max().unwrap_or(1);
        alike >= enough
            && (alike + drawn) as f32 >= purity * inside().count() as f32
            && (panel.area() / side) as f32 >= MIN_AREA * self.covered
    }

    fn of_kind(&self, kind: Kind) -> impl Iterator<Item = Region> + Clone {
        self.patches.iter().filter(move |patch| patch.1 == kind).map(|patch| patch.0)
    }

    fn count(&self, kind: Kind) -> usize {
        self.of_kind(kind).count()
    }

    fn agreeing(&self) -> usize {
        self.count(Kind::Photographed(true)) + self.count(Kind::Drawn(true))
    }

    pub fn agreement(&self) -> Option<f32> {
        (!self.patches.is_empty()).then(|| self.agreeing() as f32 / self.patches.len() as f32)
    }

    fn is_large(&self) -> bool {
        self.coverage[0].max(self.coverage[1]) >= 0.25 && self.agreeing() >= 10
    }

    /// `inliers` are the features that agree with the map, and `have_panels` is of each picture.
    pub fn is_copy(&self, inliers: usize, have_panels: [bool; 2]) -> bool {
        /// Unrelated pictures share a handful.
        const MANY_FEATURES: usize = 20;
        /// So many patches of one photograph do not agree by chance, whatever lies over the rest.
        const CONCLUSIVE: usize = 40;
        let [alike, unlike] = [true, false].map(|agrees| self.count(Kind::Photographed(agrees)));
        let agreement = self.agreement().unwrap_or(0.0);
        let agrees_overall = match alike + unlike {
            // Where there is hardly any photograph, the drawing is the picture and nearly all must agree.
            ..MIN_PHOTOGRAPH => agreement >= 0.9,
            _ if alike >= CONCLUSIVE && alike >= 4 * unlike => agreement >= 0.25,
            // Another photograph lies over up to three fifths of it.
            _ if alike >= CONCLUSIVE && 5 * alike >= 2 * self.patches.len() && inliers >= 4 * MANY_FEATURES => true,
            _ => alike >= 2 * unlike && agreement >= 0.45 && alike > self.count(Kind::Drawn(false)),
        };
        // Shared chrome lies at the same size in both, and so is no panel.
        let is_collage = |side: usize| have_panels[side] && self.coverage[side] < 0.4 && self.coverage[1 - side] > 0.5;
        let is_inset = inliers >= MANY_FEATURES && (is_collage(0) || is_collage(1));
        self.is_large() && (agrees_overall || self.has_panel(false)) || is_inset && self.has_panel(true)
    }

    pub fn has_photograph(&self) -> bool {
        self.count(Kind::Photographed(true)) >= MIN_PHOTOGRAPH
    }

    pub fn has_other_photograph(&self) -> bool {
        self.count(Kind::Photographed(false)) >= MIN_PHOTOGRAPH
    }

    /// Whether one lies within the other, but for a cut corner.
    pub fn is_nested(&self) -> bool {
        self.coverage[0].max(self.coverage[1]) >= 0.9
    }

    pub fn is_whole(&self) -> bool {
        self.coverage[0].min(self.coverage[1]) >= 0.95 && self.agreement().unwrap_or(0.0) >= 0.9
    }

    /// Whether the photograph lies around the writing, as a table lies around a receipt.
    pub fn has_backdrop(&self) -> bool {
        let centres = |kind: Kind| self.of_kind(kind).map(Region::centre).collect::<Vec<_>>();
        let (writing, photograph) = (centres(Kind::Drawn(true)), centres(Kind::Photographed(true)));
        let share = |holds: &dyn Fn(&Point) -> bool| {
            photograph.iter().filter(|at| holds(at)).count() as f32 / photograph.len().max(2 * MIN_PHOTOGRAPH) as f32
        };
        // Things on the table look drawn too, so a tenth or a quarter of the drawing is left out on each side.
        [10, 4]
            .into_iter()
            .filter_map(|part| {
                inner_span(&writing, 0, part)
                    .zip(inner_span(&writing, 1, part))
                    .map(|spans| (<[_; 2]>::from(spans), part))
            })
            .any(|(spans, part)| {
                let is_flanked = |axis: usize| {
                    share(&|at| at[axis] < *spans[axis].start()).min(share(&|at| at[axis] > *spans[axis].end())) > 0.125
                };
                let inside = share(&|at| spans[0].contains(&at[0]) && spans[1].contains(&at[1]));
                inside < 0.03 * part as f32 && (is_flanked(0) || is_flanked(1))
            })
    }

    /// Whether what the two share is a document or a screen, with at most a logo, a small picture or a backdrop.
    pub fn is_mostly_writing(&self) -> bool {
        /// Of the overlap. A photo in a post on a phone's screen covers twice as much.
        const MAX_PHOTOGRAPH: f32 = 0.12;
        let photographed = self.count(Kind::Photographed(true)) + self.count(Kind::Photographed(false));
        self.is_large() && ((photographed as f32) < MAX_PHOTOGRAPH * self.covered || self.has_backdrop())
    }

    /// The share of the patches where the first image or the second has something laid over it.
    pub fn overlaid(&self, side: usize) -> f32 {
        self.count(Kind::Overlaid(side)) as f32 / self.patches.len().max(1) as f32
    }
}

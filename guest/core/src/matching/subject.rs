//! What two pictures have in common: whether that is a photograph or writing, and whether it is enough for a copy.
//!
//! A logo, a caption or an app's buttons are not enough. Whether something differs that speaks against a copy is asked
//! afterwards, in `kinship`.

use super::fingerprint::Fingerprint;
use super::overlap::{Kind, Overlap, Patch, bounds};
use crate::pixels::geometry::Point;
use std::ops::RangeInclusive;

/// Patches. A logo has fewer.
const MIN_PHOTOGRAPH: usize = 8;
/// So many patches of one photograph do not agree by chance, whatever lies over the rest.
const CONCLUSIVE: usize = 40;
/// Unrelated pictures share a handful of features, and two smooth ones up to a dozen.
const FEW_FEATURES: usize = 13;
const MANY_FEATURES: usize = 20;

/// This says how much two pictures have in common, the least first.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Common {
    Nothing,
    /// It is more of one photograph than a logo or chance would give.
    Scene,
    /// It is enough for a copy, provided that the rest was pasted over it.
    Much,
    /// It is enough for a copy.
    Most,
}

/// Two pictures under a map between their working frames.
pub struct Pair<'a> {
    pub prints: [&'a Fingerprint; 2],
    /// The features that agree with the map.
    pub inliers: usize,
    pub overlap: &'a Overlap,
}

/// Along one axis, without one in `part` of the places at each end.
fn inner_span(places: &[Point], axis: usize, part: usize) -> Option<RangeInclusive<f32>> {
    let mut along: Vec<f32> = places.iter().map(|at| at[axis]).collect();
    along.sort_by(f32::total_cmp);
    Some(*along.get(along.len() / part)?..=along[along.len() - 1 - along.len() / part])
}

fn count(patches: &[Patch], kind: Kind) -> usize {
    patches.iter().filter(|patch| patch.kind == kind).count()
}

impl Overlap {
    /// Whether it covers a fair part of one picture, and more agrees than chance would give.
    fn is_large(&self) -> bool {
        self.coverage[0].max(self.coverage[1]) >= 0.25 && self.agreeing() >= 10
    }

    pub fn has_photograph(&self) -> bool {
        self.count(Kind::SamePhotograph) >= MIN_PHOTOGRAPH
    }

    pub fn has_other_photograph(&self) -> bool {
        self.count(Kind::OtherPhotograph) >= MIN_PHOTOGRAPH
    }

    /// Says whether more agrees than differs in the middle, where people put what they photograph.
    pub fn shares_middle(&self) -> bool {
        /// Of the overlap's sides, each way from its centre.
        const REACH: f32 = 0.2;
        let Some(whole) = self.covered_bounds() else { return false };
        let is_central = |patch: &&Patch| {
            let ([x, y], [middle_x, middle_y]) = (patch.area.centre(), whole.centre());
            (x - middle_x).abs() < REACH * whole.width as f32 && (y - middle_y).abs() < REACH * whole.height as f32
        };
        let middle = self.covered().filter(is_central);
        middle.clone().filter(|patch| patch.agrees()).count() > middle.filter(|patch| patch.differs_clearly()).count()
    }

    /// Says whether both have writing of their own in more than a stray patch or two.
    pub fn has_other_writing(&self) -> bool {
        self.count(Kind::OtherDrawing) >= 4
    }

    /// Says whether the shared photograph lies around the writing, as a table lies around a receipt. A caption has it
    /// on one side only, and the letters of a meme have it between them.
    pub fn has_backdrop(&self) -> bool {
        /// Of the photograph, on each of two sides.
        const MIN_FLANK: f32 = 0.03;
        let centres = |kind: Kind| -> Vec<Point> {
            self.patches.iter().filter(|patch| patch.kind == kind).map(|patch| patch.area.centre()).collect()
        };
        let photograph = centres(Kind::SamePhotograph);
        let share = |holds: &dyn Fn(&Point) -> bool| {
            photograph.iter().filter(|at| holds(at)).count() as f32 / photograph.len().max(8 * MIN_PHOTOGRAPH) as f32
        };
        let lies_around = |writing: &[Point], part: usize| {
            let [Some(across), Some(down)] = [0, 1].map(|axis| inner_span(writing, axis, part)) else { return false };
            let spans = [across, down];
            let flanks = |axis: usize| {
                let is_level = |at: &Point| spans[1 - axis].contains(&at[1 - axis]);
                let before = share(&|at| is_level(at) && at[axis] < *spans[axis].start());
                [before, share(&|at| is_level(at) && at[axis] > *spans[axis].end())]
            };
            let flanked = [flanks(0), flanks(1)].as_flattened().iter().filter(|&&flank| flank > MIN_FLANK).count();
            let inside = share(&|at| spans[0].contains(&at[0]) && spans[1].contains(&at[1]));
            inside < 0.03 * part as f32 && flanked >= 2
        };
        let writing = centres(if self.has_other_writing() { Kind::OtherDrawing } else { Kind::SameDrawing });
        // Things on the table look drawn too, so a tenth or a quarter of the drawing is left out on each side.
        lies_around(&writing, 10) || lies_around(&writing, 4)
    }

    /// Says whether the subject is a document or a screen, with at most a logo, a banner, a small picture or a
    /// backdrop.
    pub fn is_mostly_writing(&self) -> bool {
        /// Of the overlap. A photo in a post on a phone's screen covers three times as much.
        const MAX_PHOTOGRAPH: f32 = 0.05;
        /// Of the height, each way from the middle. A header and a footer lie beyond it.
        const BODY: f32 = 0.32;
        let Some(whole) = self.covered_bounds().filter(|_| self.is_large()) else { return false };
        let is_in_body =
            |patch: &&Patch| (patch.area.centre()[1] - whole.centre()[1]).abs() < BODY * whole.height as f32;
        let photographed = self.solid(Kind::SamePhotograph).chain(self.solid(Kind::OtherPhotograph));
        let in_body = photographed.filter(|patch| patch.has_texture).filter(is_in_body).count();
        (in_body as f32) < MAX_PHOTOGRAPH * self.covered().count() as f32 || self.has_backdrop()
    }
}

impl Pair<'_> {
    /// Whether the two agree in most of what is not lettering or a shape laid over one of them.
    fn agrees_throughout(&self) -> bool {
        let overlap = self.overlap;
        let (alike, unlike) = (overlap.count(Kind::SamePhotograph), overlap.count(Kind::OtherPhotograph));
        let agreement = overlap.agreement().unwrap_or(0.0);
        if alike + unlike < MIN_PHOTOGRAPH {
            // Where there is hardly any photograph, the drawing is the picture and nearly all must agree.
            return agreement >= 0.9;
        }
        let least = if alike >= CONCLUSIVE { 0.25 } else { 0.45 };
        alike >= 2 * unlike && agreement >= least && (alike >= CONCLUSIVE || alike > overlap.count(Kind::OtherDrawing))
    }

    /// Says whether one picture is a collage, of which the other fills a small panel. Shared chrome lies at the same
    /// size in both, and so is no panel.
    pub fn is_inset(&self) -> bool {
        let coverage = self.overlap.coverage;
        let is_collage = |side: usize| self.prints[side].has_panels && coverage[side] < 0.4 && coverage[1 - side] > 0.5;
        self.inliers >= MANY_FEATURES && (is_collage(0) || is_collage(1))
    }

    /// Whether a rectangle of photograph agrees throughout, as a collage's panel does with a part of its source.
    fn has_panel(&self) -> bool {
        /// Of the overlap. A station's banner is smaller.
        const MIN_AREA: f32 = 0.28;
        let overlap = self.overlap;
        let Some(panel) = overlap.pieces(Patch::agrees).first().and_then(|piece| bounds(piece)) else { return false };
        let inside: Vec<Patch> = overlap.covered().filter(|patch| panel.holds(patch.area.centre())).copied().collect();
        let (alike, drawn) = (count(&inside, Kind::SamePhotograph), count(&inside, Kind::SameDrawing));
        // A small panel holds few whole patches, for which its features and the collage's seams make up.
        let (enough, purity) = if self.is_inset() { (4.max(drawn / 4), 0.6) } else { (12.max(drawn), 0.8) };
        alike >= enough
            && (alike + drawn) as f32 >= purity * inside.iter().filter(|patch| patch.has_detail()).count() as f32
            && inside.len() as f32 >= MIN_AREA * overlap.covered().count() as f32
    }

    pub fn shares_scene(&self) -> bool {
        /// Of the overlap.
        const MIN_SCENE: f32 = 0.08;
        let alike = self.overlap.count(Kind::SamePhotograph);
        self.overlap.is_large()
            && self.inliers >= FEW_FEATURES
            && alike >= 2 * MIN_PHOTOGRAPH
            && alike as f32 >= MIN_SCENE * self.overlap.covered().count() as f32
    }

    pub fn common(&self) -> Common {
        let overlap = self.overlap;
        // A gradient or an edge agrees with any other that runs the same way. With few features to vouch for the map,
        // nearly all must agree.
        if self.inliers < FEW_FEATURES && overlap.agreement() < Some(0.8) {
            Common::Nothing
        } else if overlap.is_large() && (self.agrees_throughout() || self.has_panel())
            || self.is_inset() && self.has_panel()
        {
            Common::Most
        } else if !self.shares_scene() {
            Common::Nothing
        } else if overlap.count(Kind::SamePhotograph) >= CONCLUSIVE {
            Common::Much
        } else {
            Common::Scene
        }
    }
}

//! Lays one thumbnail over the other and says, patch by patch, whether they show the same thing.
//!
//! This only measures. `subject` decides what the patches mean.

use super::fingerprint::Fingerprint;
use super::page::cells;
use crate::api::Region;
use crate::pixels::geometry::Affine;
use crate::pixels::homography::{Homography, levelled};
use crate::pixels::{Correlation, Raster, area};

/// Thumbnail pixels along the side of a patch.
const PATCH: usize = 6;
/// A patch whose gray levels deviate by less shows nothing.
const DETAIL: f32 = 1.6;

/// This is what the two pictures show in a patch.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// The second picture does not reach it.
    Outside,
    Plain,
    SamePhotograph,
    OtherPhotograph,
    SameDrawing,
    OtherDrawing,
    /// The picture on this side has a drawing or a plain shape in place of what the other shows.
    Overlaid(usize),
}

#[derive(Clone, Copy)]
pub struct Patch {
    /// It lies in the first picture's working frame.
    pub area: Region,
    pub kind: Kind,
    /// The deviation of the gray levels, in the picture where it is larger.
    contrast: f32,
    /// This says whether the first picture changes in every direction, as a gradient, an edge or a line does not.
    pub has_texture: bool,
}

impl Patch {
    pub fn agrees(&self) -> bool {
        matches!(self.kind, Kind::SamePhotograph | Kind::SameDrawing)
    }

    pub fn has_detail(&self) -> bool {
        !matches!(self.kind, Kind::Outside | Kind::Plain)
    }

    /// Says whether it differs by more than grain, blur or a filter can make it.
    pub fn differs_clearly(&self) -> bool {
        /// Gray levels of deviation.
        const MIN_CONTRAST: f32 = 6.0;
        self.has_detail() && !self.agrees() && self.contrast > MIN_CONTRAST
    }
}

#[derive(Default)]
pub struct Overlap {
    /// They cover the first picture, row by row.
    pub patches: Vec<Patch>,
    columns: usize,
    /// The share of each picture that the other covers.
    pub coverage: [f32; 2],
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

fn has_texture(picture: &Raster, area: Region) -> bool {
    /// Gray levels from one pixel to the next, on average. Storing a thumbnail roughens a gradient by less.
    const MIN_STEP: f32 = 0.6;
    let [left, top, right, bottom] = area.edges();
    let (mut sums, mut count) = ([0u32; 4], 0.0);
    for (x, y) in (top + 1..bottom).flat_map(|y| (left + 1..right).map(move |x| (x, y))) {
        let [a, b, c, d] = [(x - 1, y - 1), (x, y - 1), (x - 1, y), (x, y)].map(|(x, y)| picture.row(y)[x]);
        let steps = [a.abs_diff(b), a.abs_diff(c), a.abs_diff(d), b.abs_diff(c)];
        sums.iter_mut().zip(steps).for_each(|(sum, step)| *sum += u32::from(step));
        count += 1.0;
    }
    sums.iter().all(|&sum| sum as f32 > MIN_STEP * count)
}

fn kind(patch: &Correlation, are_drawn: [bool; 2], fidelity: f32) -> Kind {
    if patch.count < (PATCH * PATCH / 2) as f64 {
        return Kind::Outside;
    }
    let [here, there] = patch.deviations();
    if here.max(there) < DETAIL {
        return Kind::Plain;
    }
    let agrees = patch.coefficient() > 0.75 * fidelity && here.max(there) < 3.0 * here.min(there);
    let is_clipped = patch.means().iter().any(|&mean| mean > 250.0);
    match (are_drawn, agrees) {
        ([false, false], true) => Kind::SamePhotograph,
        (_, true) => Kind::SameDrawing,
        ([true, true], false) => Kind::OtherDrawing,
        ([true, false] | [false, true], false) => Kind::Overlaid(usize::from(are_drawn[1])),
        // A bar, or a highlight that brightening has burnt out, hides the other's detail.
        _ if is_clipped || here.min(there) < 0.3 => Kind::Overlaid(usize::from(there < here)),
        _ => Kind::OtherPhotograph,
    }
}

/// Whether a map keeps within the sizes and shapes that a copy can have.
fn is_plausible(local: Affine) -> bool {
    /// A slant of 70 degrees shortens one side by this much.
    const MAX_STRETCH: f32 = 3.0;
    let [p, q, _, r, s, _] = local.0;
    let stretch = (p * p + q * q + r * r + s * s) / local.scale().powi(2);
    (0.15..7.0).contains(&local.scale()) && stretch <= MAX_STRETCH + 1.0 / MAX_STRETCH
}

/// The box around some patches.
pub fn bounds(patches: &[Patch]) -> Option<Region> {
    patches.iter().map(|patch| patch.area).reduce(Region::union)
}

impl Overlap {
    /// `map` goes from the working frame of `a` to that of `b`.
    pub fn of(a: &Fingerprint, b: &Fingerprint, map: Homography) -> Self {
        if !is_plausible(map.near(map.middle([a.working, b.working]))) {
            return Self::default();
        }
        let between = map.between([a.working, a.thumbnail.size()], [b.working, b.thumbnail.size()]);
        let (thumbnails, onto) = levelled([&a.thumbnail, &b.thumbnail], between);
        let [size_a, size_b] = thumbnails.each_ref().map(Raster::size);
        let to_working = Affine::stretch(size_a, a.working);
        let mut overlap = Self { columns: thumbnails[0].width.div_ceil(PATCH), ..Self::default() };
        for area in cells(size_a, PATCH) {
            let (levels, centre) = (correlated(&thumbnails, onto, area), to_working.apply(area.centre()));
            if levels.count > 0.0 {
                let growth = onto.near(area.centre()).scale().powi(2);
                overlap.coverage[0] += levels.count as f32 / size_a.pixels() as f32;
                overlap.coverage[1] += levels.count as f32 * growth / size_b.pixels() as f32;
            }
            let are_drawn = [a.is_drawn_at(centre), b.is_drawn_at(map.apply(centre))];
            let [here, there] = levels.deviations();
            overlap.patches.push(Patch {
                area: to_working.bounds(area, a.working).unwrap_or(area),
                kind: kind(&levels, are_drawn, a.fidelity * b.fidelity),
                contrast: here.max(there),
                has_texture: has_texture(&thumbnails[0], area),
            });
        }
        overlap
    }

    /// The patches that lie in both pictures.
    pub fn covered(&self) -> impl Iterator<Item = &Patch> + Clone {
        self.patches.iter().filter(|patch| patch.kind != Kind::Outside)
    }

    /// The box around them.
    pub fn covered_bounds(&self) -> Option<Region> {
        self.covered().map(|patch| patch.area).reduce(Region::union)
    }

    pub fn count(&self, kind: Kind) -> usize {
        self.patches.iter().filter(|patch| patch.kind == kind).count()
    }

    pub fn agreeing(&self) -> usize {
        self.patches.iter().filter(|patch| patch.agrees()).count()
    }

    fn detailed(&self) -> usize {
        self.patches.iter().filter(|patch| patch.has_detail()).count()
    }

    /// The share of the detailed patches that agree.
    pub fn agreement(&self) -> Option<f32> {
        (self.detailed() > 0).then(|| self.agreeing() as f32 / self.detailed() as f32)
    }

    /// Gathers the chosen patches into pieces whose patches touch along a side, the largest piece first.
    pub fn pieces(&self, is_chosen: impl Fn(&Patch) -> bool) -> Vec<Vec<Patch>> {
        let pieces = area::pieces(self.patches.iter().map(is_chosen).collect(), self.columns);
        pieces.into_iter().map(|piece| piece.into_iter().map(|at| self.patches[at]).collect()).collect()
    }

    /// The patches of a kind that lie in a square of four such. A line or an edge has none.
    pub fn solid(&self, kind: Kind) -> impl Iterator<Item = &Patch> {
        let mut is_solid = vec![false; self.patches.len()];
        for at in (0..self.patches.len().saturating_sub(self.columns)).filter(|at| (at + 1) % self.columns != 0) {
            let square = [at, at + 1, at + self.columns, at + self.columns + 1];
            if square.iter().all(|&near| self.patches[near].kind == kind) {
                for near in square {
                    is_solid[near] = true;
                }
            }
        }
        self.patches.iter().zip(is_solid).filter_map(|(patch, is_solid)| is_solid.then_some(patch))
    }

    /// The box around the patches that agree, in the first picture's working frame.
    pub fn shared(&self) -> Option<Region> {
        // A patch or two may agree by chance.
        let pieces = self.pieces(Patch::agrees);
        pieces.iter().filter(|piece| piece.len() > 2).filter_map(|piece| bounds(piece)).reduce(Region::union)
    }

    /// Says whether one lies within the other, but for a cut corner.
    pub fn is_nested(&self) -> bool {
        self.coverage[0].max(self.coverage[1]) >= 0.9
    }

    /// Says whether each lies within the other, but for a cut corner.
    pub fn has_one_frame(&self) -> bool {
        self.coverage[0].min(self.coverage[1]) >= 0.9
    }

    pub fn is_whole(&self) -> bool {
        self.coverage[0].min(self.coverage[1]) >= 0.95 && self.agreement().unwrap_or(0.0) >= 0.9
    }

    /// The share of the detailed patches where the first picture or the second has something laid over it.
    pub fn overlaid(&self, side: usize) -> f32 {
        self.count(Kind::Overlaid(side)) as f32 / self.detailed().max(1) as f32
    }
}

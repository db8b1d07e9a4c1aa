//! Lays a camera's preview over its picture, and finds where the two differ.
//!
//! Every turn is tried, with each way that writers fit a picture into a preview's shape. The best is then zoomed and
//! shifted a little, since many cameras frame the preview from a slightly other part of the sensor.

use crate::api::{Region, Size};
use crate::pixels::geometry::{Affine, around};
use crate::pixels::resize::shrink;
use crate::pixels::{Correlation, Orientation, Raster};

/// Samples a side at which framings are compared. A 160 x 120 thumbnail is sharp at this size.
const COARSE: usize = 40;
/// The same for the search for changes in a larger preview.
const FINE: usize = 96;
/// Samples a side of a window in which a change counts.
const WINDOW: usize = 4;
/// Gray levels by which a window must differ on average. Sharpening, tone curves and clipped colours stay under it.
const CHANGE: f32 = 32.0;
/// How much tighter or wider, and how far off centre, a camera frames its preview: shares of the side.
const MAX_ZOOM: f32 = 0.14;
const MAX_SHIFT: f32 = 0.04;
/// A symmetric picture fits its mirror image as well, which is no evidence of mirroring.
const MIRROR_HANDICAP: f32 = 0.02;

pub struct Fit {
    pub turn: Orientation,
    pub correlation: Correlation,
    /// This is the box, in the picture as stored, around what differs far more than tone or a slight misfit explains.
    pub changed: Option<Region>,
}

/// The centre of an image of size `own` that has the shape of `like`.
fn centre(outer: Size, like: Size) -> Region {
    let scale = (f64::from(outer.width) / f64::from(like.width)).min(f64::from(outer.height) / f64::from(like.height));
    let side = |like: u32, outer: u32| ((f64::from(like) * scale).round() as u32).clamp(1, outer);
    let (width, height) = (side(like.width, outer.width), side(like.height, outer.height));
    Region { x: (outer.width - width) / 2, y: (outer.height - height) / 2, width, height }
}

/// What lies within the even, dark or light bars along the edges.
fn within_bars(raster: &Raster) -> Region {
    let bars = |raster: &Raster| {
        let mean = |y: usize| raster.row(y).iter().map(|&v| usize::from(v)).sum::<usize>() / raster.width;
        let mut rows = (0..raster.height).filter(|&y| (12..244).contains(&mean(y)));
        (rows.clone().next().unwrap_or(0), rows.next_back().map_or(raster.height, |y| y + 1))
    };
    let ((top, bottom), (left, right)) = (bars(raster), bars(&raster.clone().oriented(Orientation::from_tag(5))));
    Region::between(left, top, right, bottom)
}

/// A part of the preview and the part of the picture that it shows.
struct Framing {
    turn: Orientation,
    preview: Raster,
    shown: Region,
}

fn framings(preview: &Raster, picture: Size) -> impl Iterator<Item = Framing> {
    Orientation::all().flat_map(move |turn| {
        let turned = preview.clone().oriented(turn);
        let (all, whole) = (turned.size().whole(), picture.whole());
        let parts = [
            (all, whole),
            (centre(turned.size(), picture), whole),
            (within_bars(&turned), whole),
            (all, centre(picture, turned.size())),
        ];
        parts.map(|(part, shown)| Framing { turn, preview: turned.cropped(part), shown })
    })
}

/// Zoom across, zoom down, shift across and shift down, as shares of the side.
type Adjustment = [f32; 4];

/// Both images as squares of one size.
struct Squares {
    preview: Raster,
    picture: Raster,
}

impl Squares {
    fn of(framing: &Framing, picture: &Raster, side: usize) -> Self {
        Self {
            preview: shrink(&framing.preview, side, side),
            picture: shrink(&picture.cropped(framing.shown), side, side),
        }
    }

    /// For each sample of the picture, the preview's value there if it reaches that far.
    fn laid_over(&self, [zoom_x, zoom_y, shift_x, shift_y]: Adjustment) -> impl Iterator<Item = Option<f32>> {
        let side = self.picture.width;
        let offset = |zoom: f32, shift: f32| side as f32 * (shift - zoom / 2.0);
        let map = Affine([1.0 + zoom_x, 0.0, offset(zoom_x, shift_x), 0.0, 1.0 + zoom_y, offset(zoom_y, shift_y)]);
        let points = (0..side * side).map(move |at| map.apply([(at % side) as f32 + 0.5, (at / side) as f32 + 0.5]));
        points.map(|point| self.preview.contains(point).then(|| self.preview.sample(point)))
    }

    fn correlation(&self, adjustment: Adjustment) -> Correlation {
        let mut correlation = Correlation::default();
        for (seen, &level) in self.laid_over(adjustment).zip(&self.picture.data) {
            if let Some(seen) = seen {
                correlation.add(seen, level.into());
            }
        }
        correlation
    }

    /// Climbs in ever smaller steps, from the best even zoom.
    fn best_adjustment(&self) -> Adjustment {
        let merit = |adjustment: Adjustment| (self.correlation(adjustment).coefficient(), adjustment);
        let better = |a: (f32, Adjustment), b: (f32, Adjustment)| if b.0 > a.0 { b } else { a };
        let zooms = [-0.1, -0.05, 0.05, 0.1].map(|zoom| merit([zoom, zoom, 0.0, 0.0]));
        let mut best = zooms.into_iter().fold(merit([0.0; 4]), better);
        for step in [0.02, 0.02, 0.02, 0.01, 0.005] {
            for (axis, limit) in [MAX_ZOOM, MAX_ZOOM, MAX_SHIFT, MAX_SHIFT].into_iter().enumerate() {
                for step in [step, -step] {
                    let mut moved = best.1;
                    moved[axis] = (moved[axis] + step).clamp(-limit, limit);
                    best = better(best, merit(moved));
                }
            }
        }
        best.1
    }

    fn changed(&self, adjustment: Adjustment) -> Option<Region> {
        let (side, seen) = (self.picture.width, self.laid_over(adjustment).collect::<Vec<_>>());
        let correlation = self.correlation(adjustment);
        let (means, deviations) = (correlation.means(), correlation.deviations());
        let misfit = |at: usize| {
            let expected = (f32::from(self.picture.data[at]) - means[1]) * deviations[0] / deviations[1] + means[0];
            let widen = |(low, high): (f32, f32), near: usize| seen[near].map(|v| (low.min(v), high.max(v)));
            let (low, high) = around(at, side, side).try_fold((255.0, 0.0), widen)?;
            Some((low - expected).max(expected - high).max(0.0))
        };
        let misfits: Vec<f32> = (0..side * side).map(|at| misfit(at).unwrap_or(0.0)).collect();
        let total = |x: usize, y: usize| (y..y + WINDOW).flat_map(|y| &misfits[y * side + x..][..WINDOW]).sum::<f32>();
        let corners = (1..side - WINDOW).flat_map(|y| (1..side - WINDOW).map(move |x| (x, y)));
        let changed = corners.filter(|&(x, y)| total(x, y) > CHANGE * (WINDOW * WINDOW) as f32);
        changed.map(|(x, y)| Region::between(x, y, x + WINDOW, y + WINDOW)).reduce(Region::union)
    }
}

/// Both are gray, and of a few hundred pixels a side at most.
pub fn fit(preview: &Raster, picture: &Raster) -> Fit {
    let rated = |framing: Framing| {
        let likeness = Squares::of(&framing, picture, COARSE).correlation([0.0; 4]).coefficient();
        (likeness - if framing.turn.is_mirrored() { MIRROR_HANDICAP } else { 0.0 }, framing)
    };
    let best = framings(preview, picture.size()).map(rated).max_by(|a, b| a.0.total_cmp(&b.0));
    let (_, framing) = best.expect("there are eight turns");
    let coarse = Squares::of(&framing, picture, COARSE);
    let adjustment = coarse.best_adjustment();
    let is_detailed = [&framing.preview, picture].iter().all(|raster| raster.width.min(raster.height) >= 3 * FINE / 2);
    let side = if is_detailed { FINE } else { COARSE };
    let onto_picture = Affine::stretch_region(framing.shown, Size::new(side, side)).inverse();
    let changed = Squares::of(&framing, picture, side).changed(adjustment);
    let changed = changed.and_then(|region| onto_picture.bounds(region, picture.size()));
    Fit { turn: framing.turn, correlation: coarse.correlation(adjustment), changed }
}

//! Two pictures themselves, laid over each other exactly. They show what their fingerprints are too coarse for.

use super::page::cells;
use super::things::Things;
use crate::api::Size;
use crate::pixels::geometry::{Affine, Point, distance_squared};
use crate::pixels::homography::{Homography, levelled};
use crate::pixels::resize::at_most;
use crate::pixels::smooth::softened;
use crate::pixels::tiles::{self, SIDE, Tile};
use crate::pixels::{Correlation, Raster, median};

/// The sizes at which the map is refined. A tile finds its way from about two pixels off, so a large shift shows only
/// in the small pictures, and a slight one only in the large.
const STAGES: [u64; 2] = [100_000, 600_000];

pub struct Closeup {
    /// They are gray, and reduced to the detail that both have.
    pub pictures: [Raster; 2],
    /// It maps the first to the second.
    pub map: Homography,
    /// The pixels by which an affine map misses, at the stage where that is most. None if too little matches to tell.
    bend: Option<f32>,
    pub things: Things,
}

/// The affine map that fits the places, but for a tenth of them that may be astray.
fn fit_most(places: &[(Point, Point)]) -> Option<Affine> {
    let (rough, mut sorted) = (Affine::fit(places)?, places.to_vec());
    let miss = |&(from, to): &(Point, Point)| distance_squared(rough.apply(from), to);
    sorted.sort_by(|a, b| miss(a).total_cmp(&miss(b)));
    Affine::fit(&sorted[..places.len() * 9 / 10])
}

/// The pixels by which an affine map misses in the worst quarter of a picture of this size.
///
/// Filters and compression scatter single tiles, but a camera moves neighbouring ones alike. So the tiles of a zone
/// are taken together.
fn bend(places: &[(Point, Point)], size: Size) -> Option<f32> {
    /// Along each side.
    const ZONES: usize = 5;
    const MIN_IN_ZONE: usize = 5;
    /// An affine map would fit three zones, whatever they show.
    const MIN_ZONES: usize = 6;
    let (map, to_zones) = (fit_most(places)?, Affine::stretch(size, Size::new(ZONES, ZONES)));
    let mut zones = vec![Vec::new(); ZONES * ZONES];
    for &(from, to) in places {
        let [column, row] = to_zones.apply(from).map(|at| (at as usize).min(ZONES - 1));
        zones[row * ZONES + column].push([0, 1].map(|axis| to[axis] - map.apply(from)[axis]));
    }
    let usual_miss = |misses: &Vec<Point>| {
        let [across, down] = [0, 1].map(|axis| median(misses.iter().map(|miss| miss[axis])));
        Some(across?.hypot(down?)).filter(|_| misses.len() >= MIN_IN_ZONE)
    };
    let mut misses: Vec<f32> = zones.iter().filter_map(usual_miss).collect();
    misses.sort_by(f32::total_cmp);
    (misses.len() >= MIN_ZONES).then(|| misses[misses.len() * 3 / 4])
}

/// Whether `outer` has an edge where the frame of `inner` lies in it.
fn shows_frame(inner: &Raster, outer: &Raster, map: Homography) -> bool {
    /// Places along each side.
    const PROBES: usize = 40;
    /// Of the inner picture's sides. The map is no more exact at its rim.
    const REACH: f32 = 0.012;
    let (width, height) = (inner.width as f32, inner.height as f32);
    let step = |side: usize, along: f32, depth: f32| {
        let place = |depth: f32| {
            let [x, y] = [[along, depth], [along, 1.0 - depth], [depth, along], [1.0 - depth, along]][side];
            map.apply([x * width, y * height])
        };
        let ends = [place(depth - REACH), place(depth + REACH)];
        ends.iter().all(|&end| outer.contains(end)).then(|| (outer.sample(ends[0]) - outer.sample(ends[1])).abs())
    };
    let has_edge = |side: &usize| {
        let steps = (0..PROBES).filter_map(|probe| {
            let along = (probe as f32 + 0.5) / PROBES as f32;
            step(*side, along, 0.0).zip(step(*side, along, -2.0 * REACH))
        });
        // Where the scene simply goes on, the step across the frame is seldom twice the next one.
        steps.filter(|&(across, beyond)| across > 2.0 * beyond + 2.0).count() * 2 >= PROBES
    };
    (0..4).filter(has_edge).count() >= 2
}

/// The correlation of the two pictures in each ninth of a tile that has grain or faint texture, and nothing more.
fn faint_correlations(tile: &Tile) -> Vec<f32> {
    const NINTH: usize = SIDE / 3;
    /// Gray levels of deviation. Less is rounding, and more is an edge.
    const FAINT: std::ops::Range<f32> = 1.0..4.0;
    let faint = (0..9).filter_map(|ninth| {
        let mut levels = Correlation::default();
        for at in 0..NINTH * NINTH {
            let (x, y) = (ninth % 3 * NINTH + at % NINTH, ninth / 3 * NINTH + at / NINTH);
            levels.add(tile.first[y][x], tile.other[y][x]);
        }
        levels.deviations().iter().all(|deviation| FAINT.contains(deviation)).then(|| levels.coefficient())
    });
    faint.collect()
}

impl Closeup {
    /// `map` goes from the first picture to the second, and may be a three-hundredth of their size off.
    pub fn of(pictures: [&Raster; 2], map: Homography) -> Self {
        let (pictures, mut map) = levelled(pictures, map);
        let [a, b] = pictures.each_ref().map(Raster::size);
        let (mut most_bend, mut things) = (None::<f32>, Things::default());
        for pixels in STAGES {
            let factor = (pixels as f64 / a.pixels().min(b.pixels()) as f64).min(1.0);
            let small = pictures
                .each_ref()
                .map(|picture| at_most(picture.clone(), (factor * picture.size().pixels() as f64) as u64));
            let (soft, [c, d]) = (small.each_ref().map(softened), small.each_ref().map(Raster::size));
            let refined = tiles::refine(soft.each_ref(), map.between([a, c], [b, d]));
            let here = bend(&tiles::matching_places(soft.each_ref(), refined), c);
            most_bend = most_bend.into_iter().chain(here).reduce(f32::max);
            map = refined.between([c, a], [d, b]);
            if factor == 1.0 || pixels == STAGES[1] {
                things = Things::between(small.each_ref(), refined);
                break;
            }
        }
        Self { pictures, map, bend: most_bend, things }
    }

    /// Says whether tiles match to the pixel in several parts of the picture.
    pub fn fits_widely(&self) -> bool {
        self.bend.is_some()
    }

    /// Says whether an affine map fits as well as it does a copy that no filter has touched.
    pub fn fits_exactly(&self) -> bool {
        /// Pixels. Such a copy stays under half of this.
        const EXACT: f32 = 0.12;
        self.bend.is_none_or(|bend| bend < EXACT)
    }

    /// Says whether the two were taken from different viewpoints.  An editor moves the whole picture by one affine map.
    /// A camera that has moved does not: turning it bends the picture, and near things shift against far ones. The one
    /// copy that a camera makes is a photo of a screen or a print, and that shows the edge of its source.
    pub fn has_camera_moved(&self) -> bool {
        /// Pixels. Resampling and compression move a tile by less.
        const MAX_BEND: f32 = 0.45;
        let [a, b] = &self.pictures;
        self.bend > Some(MAX_BEND) && !shows_frame(a, b, self.map) && !shows_frame(b, a, self.map.inverse())
    }

    /// Says how well the finest and faintest detail of the two correlates. One exposure has one grain, and two have
    /// each their own. None if too little of the picture is plain enough to show it.
    pub fn grain_correlation(&self) -> Option<f32> {
        /// Along the longer side.
        const TILES: usize = 32;
        const MIN_SAMPLES: usize = 12;
        let first = &self.pictures[0];
        let step = (first.width.max(first.height) / TILES).max(SIDE);
        let corners = cells(first.size(), step).map(|cell| [cell.x as usize, cell.y as usize]);
        let tiles = corners.filter_map(|corner| Tile::fit(self.pictures.each_ref(), self.map, corner));
        let correlations: Vec<f32> = tiles.flat_map(|tile| faint_correlations(&tile)).collect();
        median(correlations.iter().copied()).filter(|_| correlations.len() >= MIN_SAMPLES)
    }
}

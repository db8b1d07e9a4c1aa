//! Lays small squares of one gray picture exactly over another, from a map that is a pixel or two off.

use super::geometry::{Affine, Point, distance_squared};
use super::homography::Homography;
use super::lanes::floats;
use super::linear::LaneSums;
use super::resize::at_most;
use super::smooth::softened;
use super::{Correlation, Raster};
use wide::f32x4;

pub const SIDE: usize = 24;
pub type Square = [[f32; SIDE]; SIDE];

/// A square of the first picture, and what the second shows at its place.
pub struct Tile {
    pub first: Square,
    pub other: Square,
    /// The square's middle in each picture.
    pub centres: (Point, Point),
}

fn inner() -> impl Iterator<Item = (usize, usize)> {
    (1..SIDE - 1).flat_map(|y| (1..SIDE - 1).map(move |x| (x, y)))
}

/// These runs of four cover a row without its ends. Each has its start, and a weight of 0 for what the one before has.
const INNER_RUNS: [(usize, f32x4); 6] = {
    let (all, half) = (f32x4::ONE, f32x4::from_array([0.0, 0.0, 1.0, 1.0]));
    [(1, all), (5, all), (9, all), (13, all), (17, all), (19, half)]
};

/// One step of Lucas and Kanade's method: how far `own` lies from where `other` was taken.
fn displacement(first: &Square, other: &Square) -> Option<Point> {
    /// Keeps a square with one straight edge from sliding along it.
    const STIFFNESS: f32 = 400.0;
    let (mut sums, middle) = (LaneSums::<4>::default(), first[SIDE / 2][SIDE / 2]);
    for (y, (x, counts)) in (1..SIDE - 1).flat_map(|y| INNER_RUNS.iter().map(move |run| (y, *run))) {
        let (level, at) = (floats(&first[y][x..]), |x: usize, y: usize| floats(&other[y][x..]));
        let slopes = [(at(x + 1, y) - at(x - 1, y)) * 0.5, (at(x, y + 1) - at(x, y - 1)) * 0.5];
        sums.add([slopes[0], slopes[1], f32x4::ONE, level - middle], level - at(x, y), counts);
    }
    let mut equations = sums.total();
    equations.add([1.0, 0.0, 0.0, 0.0], 0.0, STIFFNESS);
    equations.add([0.0, 1.0, 0.0, 0.0], 0.0, STIFFNESS);
    equations.solve().map(|[across, down, ..]| [across, down].map(|step| step.clamp(-1.0, 1.0)))
}

impl Tile {
    /// Gives None unless the square lies within both pictures.
    pub fn fit([first, second]: [&Raster; 2], map: Homography, [left, top]: [usize; 2]) -> Option<Self> {
        const STEPS: usize = 4;
        /// Pixels.
        const SETTLED: f32 = 0.1;
        let square = crate::api::Region::between(left, top, left + SIDE, top + SIDE);
        let is_inside = left + SIDE <= first.width && top + SIDE <= first.height;
        let mut local = map.near(square.centre());
        (is_inside && square.corners().iter().all(|&corner| second.contains(local.apply(corner)))).then_some(())?;
        let corner = [left as f32 + 0.5, top as f32 + 0.5];
        let levels: Square = first.sample_square(Affine::shift([0.0; 2]), corner);
        let taken = |local: Affine| -> Square { second.sample_square(local, corner) };
        let mut other = taken(local);
        for _ in 0..STEPS {
            let Some(step) = displacement(&levels, &other).filter(|&step| step[0].hypot(step[1]) > SETTLED) else {
                break;
            };
            local = Affine::shift(step).then(local);
            other = taken(local);
        }
        Some(Self { first: levels, other, centres: (square.centre(), local.apply(square.centre())) })
    }

    pub fn correlation(&self) -> Correlation {
        let mut correlation = Correlation::default();
        inner().for_each(|(x, y)| correlation.add(self.first[y][x], self.other[y][x]));
        correlation
    }
}

/// The middles, in each picture, of the tiles that have detail and agree.
pub fn matching_places(pictures: [&Raster; 2], map: Homography) -> Vec<(Point, Point)> {
    /// Along the longer side.
    const TILES: usize = 24;
    const MIN_CORRELATION: f32 = 0.85;
    /// Gray levels. Compression outweighs the detail of a plainer tile.
    const MIN_DETAIL: f32 = 3.0;
    let [first, _] = pictures;
    let step = (first.width.max(first.height) / TILES).max(SIDE / 2);
    let corners = (0..first.height).step_by(step).flat_map(|y| (0..first.width).step_by(step).map(move |x| [x, y]));
    let agrees = |tile: &Tile| {
        let correlation = tile.correlation();
        correlation.coefficient() > MIN_CORRELATION && correlation.deviations()[0] > MIN_DETAIL
    };
    corners.filter_map(|at| Tile::fit(pictures, map, at)).filter(agrees).map(|tile| tile.centres).collect()
}

/// The map, bettered by the tiles that agree. It stays affine if it was.
pub fn refine(pictures: [&Raster; 2], mut map: Homography) -> Homography {
    const MIN_TILES: usize = 12;
    let mut pairs = matching_places(pictures, map);
    // Each fit leaves out what the one before missed by more than this many pixels.
    for slack in [1.5f32, 0.7, 0.0] {
        let fitted = if map.is_affine() { Affine::fit(&pairs).map(Into::into) } else { Homography::fit(&pairs) };
        map = fitted.filter(|_| pairs.len() >= MIN_TILES).unwrap_or(map);
        pairs.retain(|&(from, to)| distance_squared(map.apply(from), to) < slack * slack);
    }
    map
}

/// Does as `refine` does, for a map that was found in small pictures and may be off by a three-hundredth of these.
pub fn refine_from_coarse(pictures: &[Raster; 2], mut map: Homography) -> Homography {
    /// A third of the side each. A tile finds its way from about two pixels off.
    const STAGES: [u64; 3] = [150_000, 1_300_000, u64::MAX];
    let [a, b] = pictures.each_ref().map(Raster::size);
    for pixels in STAGES {
        let factor = (pixels as f64 / a.pixels().min(b.pixels()) as f64).min(1.0);
        let small = pictures
            .each_ref()
            .map(|raster| softened(&at_most(raster.clone(), (factor * raster.size().pixels() as f64) as u64)));
        let [c, d] = small.each_ref().map(Raster::size);
        map = refine(small.each_ref(), map.between([a, c], [b, d])).between([c, a], [d, b]);
    }
    map
}

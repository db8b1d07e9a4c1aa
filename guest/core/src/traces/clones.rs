//! Finds regions that are duplicated within a picture.
//!
//! Matching features only propose a map. It is then held against the pixels: a copy repeats the
//! finest detail, noise included, which two real windows or tiles do not.

use crate::api::{Region, Size};
use crate::matching::consensus::{Pairing, consensus};
use crate::matching::features::{self, Feature, MIRROR};
use crate::pixels::Correlation;
use crate::pixels::Raster;
use crate::pixels::geometry::{Affine, Point, around, distance_squared};
use crate::pixels::resize::{scaled_size, shrink};

const WORKING_PIXELS: f64 = 1_000_000.0;
const FEATURES: usize = 7000;
/// Maps proposed, and copies reported.
const PROPOSALS: usize = 24;
const MAX_CLONES: usize = 5;
/// Pixels along a cell that is compared as one.
const CELL: usize = 8;

pub struct Duplicate {
    pub regions: [Region; 2],
    pub map: Affine,
    /// Of the finest detail of the two regions.
    pub correlation: f32,
    pub features: usize,
}

/// Each feature with its nearest elsewhere in the picture, unless it has many look-alikes; and where the
/// features are that recur again and again.
fn pairings(features: &[Feature]) -> (Vec<Pairing>, Vec<Point>) {
    const NEAR_BITS: u32 = 11;
    let bits: Vec<u64> = features.iter().map(|feature| feature.bits).collect();
    let (mut found, mut recurring, mut near) = (Vec::new(), Vec::new(), Vec::new());
    for &a in features {
        near.clear();
        for (mirrored, wanted) in [(false, a.bits), (true, a.bits ^ *MIRROR)] {
            let close = bits.iter().enumerate().filter(|(_, bits)| (*bits ^ wanted).count_ones() <= NEAR_BITS);
            let pairs = close.map(|(i, bits)| ((bits ^ wanted).count_ones(), Pairing { a, b: features[i], mirrored }));
            near.extend(
                pairs
                    .filter(|(_, p)| distance_squared(a.at, p.b.at) > 24.0 * 24.0 && a.level.abs_diff(p.b.level) <= 2)
                    .take(32),
            );
        }
        near.sort_by_key(|(distance, _)| *distance);
        recurring.extend(near.get(3).filter(|fourth| fourth.0 <= 7).map(|_| a.at));
        if near.first().is_some_and(|best| near.get(4).is_none_or(|fifth| fifth.0 > best.0 + 3)) {
            found.extend(near.iter().take(2).copied());
        }
    }
    found.sort_by_key(|(distance, _)| *distance);
    (found.into_iter().take(4000).map(|(_, pairing)| pairing).collect(), recurring)
}

/// Moves the image of `from` under `map` to where the pixels around it fit best (Lucas and Kanade).
fn refine(luma: &Raster, map: Affine, from: Point) -> Option<(Point, Point)> {
    const RADIUS: i32 = 7;
    let mut shift = [0.0f32; 2];
    for _ in 0..5 {
        let [mut xx, mut xy, mut yy, mut ex, mut ey] = [0.0f32; 5];
        for (dx, dy) in (-RADIUS..=RADIUS).flat_map(|dy| (-RADIUS..=RADIUS).map(move |dx| (dx, dy))) {
            let here = [from[0].floor() + 0.5 + dx as f32, from[1].floor() + 0.5 + dy as f32];
            let [x, y] = map.apply(here);
            let at = |dx: f32, dy: f32| luma.sample([x + shift[0] + dx, y + shift[1] + dy]);
            let (gx, gy, error) = (
                (at(1.0, 0.0) - at(-1.0, 0.0)) / 2.0,
                (at(0.0, 1.0) - at(0.0, -1.0)) / 2.0,
                luma.sample(here) - at(0.0, 0.0),
            );
            [xx, xy, yy, ex, ey] = [xx + gx * gx, xy + gx * gy, yy + gy * gy, ex + gx * error, ey + gy * error];
        }
        let det = xx * yy - xy * xy;
        (det > 0.02 * (xx + yy).powi(2) && det > 1.0).then_some(())?;
        shift = [shift[0] + 0.8 * (yy * ex - xy * ey) / det, shift[1] + 0.8 * (xx * ey - xy * ex) / det];
    }
    let to = map.apply(from);
    (distance_squared(shift, [0.0; 2]) < 25.0).then_some((from, [to[0] + shift[0], to[1] + shift[1]]))
}

/// The map to a fraction of a pixel, and in whole pixels if it nearly is that.
fn exact_map(luma: &Raster, rough: Affine, points: &[Point]) -> Option<Affine> {
    let mut pairs: Vec<_> =
        points.iter().step_by(points.len() / 40 + 1).filter_map(|&from| refine(luma, rough, from)).collect();
    let mut map = Affine::fit_similarity(&pairs, rough.is_mirrored()).unwrap_or(rough);
    for slack in [2.0f32, 0.6] {
        pairs.retain(|&(from, to)| distance_squared(map.apply(from), to) < slack * slack);
        map = Affine::fit_similarity(&pairs, rough.is_mirrored()).unwrap_or(map);
    }
    let [a, b, _, d, e, _] = map.0.map(f32::round);
    let (anchor, linear) = (*points.get(points.len() / 2)?, Affine([a, b, 0.0, d, e, 0.0]));
    let [x, y] = [0, 1].map(|axis| (map.apply(anchor)[axis] - linear.apply(anchor)[axis]).round());
    let whole = Affine([a, b, x, d, e, y]);
    let stays = points.iter().filter(|&&point| distance_squared(whole.apply(point), map.apply(point)) < 0.3).count();
    Some(if stays * 10 >= points.len() * 7 { whole } else { map })
}

/// How one cell compares with its image under a map.
struct Cell {
    /// Standard deviations, in gray levels: of the cell, and of its difference from its image.
    detail: f32,
    residual: f32,
    /// Of each pixel less the mean of its four neighbours.
    fine: Correlation,
    /// Mostly one exact shade, as text and drawings are.
    is_drawn: bool,
}

impl Cell {
    fn of(luma: &Raster, map: Affine, left: usize, top: usize) -> Option<Self> {
        const SIDE: usize = CELL + 2;
        let place = |i: usize| [(left + i % SIDE) as f32 - 0.5, (top + i / SIDE) as f32 - 0.5];
        let centre = place(SIDE * SIDE / 2 + SIDE / 2);
        (luma.contains(map.apply(centre)) && distance_squared(centre, map.apply(centre)) > 256.0).then_some(())?;
        let own: [f32; SIDE * SIDE] = std::array::from_fn(|i| luma.sample(place(i)));
        let other: [f32; SIDE * SIDE] = std::array::from_fn(|i| luma.sample(map.apply(place(i))));
        let (mut coarse, mut fine, mut level) = (Correlation::default(), Correlation::default(), 0);
        for i in (0..CELL * CELL).map(|i| (i / CELL + 1) * SIDE + i % CELL + 1) {
            let sharp = |v: &[f32]| v[i] - (v[i - 1] + v[i + 1] + v[i - SIDE] + v[i + SIDE]) / 4.0;
            coarse.add(own[i], own[i] - other[i]);
            fine.add(sharp(&own), sharp(&other));
            level += usize::from(own[i] == own[i + 1] && own[i] == own[i + SIDE]);
        }
        let [detail, residual] = coarse.deviations();
        // Compression roughens the even background of lettering, but leaves it at one extreme.
        let (darkest, brightest) = own.iter().fold((255f32, 0f32), |(low, high), &v| (low.min(v), high.max(v)));
        let extreme = own.iter().filter(|&&v| (v - darkest).min(brightest - v) * 12.0 < brightest - darkest).count();
        let is_drawn = level * 5 >= CELL * CELL && detail > 12.0 || extreme * 10 >= own.len() * 6 && detail > 40.0;
        (coarse.means()[1].abs() < 40.0).then_some(Self { detail, residual, fine, is_drawn })
    }

    fn agrees(&self) -> bool {
        self.residual < 1.2 + 0.3 * self.detail
    }

    fn is_telling(&self) -> bool {
        self.detail > 2.0 && self.residual < 0.45 * self.detail
    }
}

/// The connected cells, from `seeds` outwards, that the map reproduces, if they amount to a copy.
/// Each cell that is looked at is taken off `budget`.
fn verify(luma: &Raster, map: Affine, seeds: &[Point], budget: &mut usize) -> Option<(Region, f32)> {
    /// Steps that the search goes on through cells too plain to tell.
    const PATIENCE: u8 = 2;
    let (columns, rows) = (luma.width / CELL, luma.height / CELL);
    let mut seen = vec![false; columns * rows];
    let mut best: Vec<(usize, Cell)> = Vec::new();
    for start in
        seeds.iter().map(|&[x, y]| (y as usize / CELL).min(rows - 1) * columns + (x as usize / CELL).min(columns - 1))
    {
        let (mut open, mut telling) = (std::collections::VecDeque::from([(start, PATIENCE)]), Vec::new());
        while let Some((at, patience)) = open.pop_front() {
            if std::mem::replace(&mut seen[at], true) {
                continue;
            }
            *budget = budget.checked_sub(1)?;
            let Some(cell) = Cell::of(luma, map, at % columns * CELL, at / columns * CELL).filter(Cell::agrees) else {
                continue;
            };
            if cell.is_telling() || patience > 0 {
                open.extend(
                    around(at, columns, rows)
                        .map(|next| (next, if cell.is_telling() { PATIENCE } else { patience - 1 })),
                );
            }
            if cell.is_telling() {
                telling.push((at, cell));
            }
        }
        if telling.len() > best.len() {
            best = telling;
        }
    }
    let corner = |at: usize| (at % columns * CELL, at / columns * CELL);
    let region = best
        .iter()
        .map(|(at, _)| corner(*at))
        .map(|(x, y)| Region::between(x, y, x + CELL, y + CELL))
        .reduce(Region::union)?;
    let median = |of: fn(&Cell) -> f32| {
        let mut values: Vec<f32> = best.iter().map(|(_, cell)| of(cell)).collect();
        values.sort_by(f32::total_cmp);
        values[values.len() / 2]
    };
    let correlation = median(|cell| cell.fine.coefficient());
    let drawn = best.iter().filter(|(_, cell)| cell.is_drawn).count();
    // An edge matches itself anywhere along its length; a copy has an inside.
    let mut is_member = vec![false; columns * rows];
    best.iter().for_each(|(at, _)| is_member[*at] = true);
    let inside =
        best.iter().filter(|(at, _)| around(*at, columns, rows).filter(|&near| is_member[near]).count() >= 8).count();
    // In a repeating pattern, a second step or a step back lands on the same picture again.
    let repeats = [map.then(map), map.inverse()].into_iter().any(|again| {
        let is_new = |at: usize| {
            let here = [corner(at).0 as f32, corner(at).1 as f32];
            distance_squared(again.apply(here), map.apply(here)) > 256.0
        };
        let sample = best.iter().step_by(best.len() / 60 + 1).map(|(at, _)| *at);
        let alike = sample.clone().filter(|&at| {
            is_new(at) && Cell::of(luma, again, corner(at).0, corner(at).1).is_some_and(|cell| cell.is_telling())
        });
        alike.count() * 3 > sample.count()
    });
    let (narrow, wide) = (region.width.min(region.height), region.width.max(region.height));
    // Anything narrower is as likely a cornice or a printed word.
    let is_large = best.len() >= (columns * rows / 2000).max(24)
        && narrow as usize >= (luma.width.min(luma.height) / 16).clamp(32, 48);
    // Recompression thins out the cells that tell, and wipes the finest detail off a smooth copy. That is
    // forgiven in a compact patch with many features that moved by whole pixels, as real things do not.
    let is_stamp = seeds.len() >= 25
        && narrow >= 64
        && wide <= 2 * narrow
        && [0, 1, 3, 4].map(|i| map.0[i]) == [1.0, 0.0, 0.0, 1.0];
    let is_solid = inside * 5 >= best.len() || is_stamp && (3 * best.len() * CELL * CELL) as u64 >= region.area();
    let is_exact = correlation >= 0.6 || is_stamp && correlation >= 0.35 && median(|cell| cell.residual) < 2.8;
    (is_large && is_solid && is_exact && drawn * 4 < best.len() && !repeats).then_some((region, correlation))
}

fn holds(region: Region, [x, y]: Point) -> bool {
    region.intersection(Region { x: x as u32, y: y as u32, width: 1, height: 1 }).is_some()
}

pub fn find(luma: &Raster) -> Vec<Duplicate> {
    let (width, height) = scaled_size(luma, (WORKING_PIXELS / luma.size().pixels() as f64).sqrt().min(1.0));
    let features = features::detect(&shrink(luma, width, height), FEATURES.min(width * height / 40 + 1), 5);
    let enlarge = Affine::stretch(Size::new(width, height), luma.size());
    let (mut pairings, recurring) = pairings(&features);
    let mut clones: Vec<Duplicate> = Vec::new();
    // In a repeating picture every proposal would cover all of it.
    let mut budget = 200_000 + luma.data.len() / (CELL * CELL);
    for found in std::iter::from_fn(|| consensus(&mut pairings, 500, 4)).take(PROPOSALS) {
        let points: Vec<Point> = found.inliers.iter().map(|p| enlarge.apply(p.a.at)).collect();
        let rough = enlarge.inverse().then(found.map).then(enlarge);
        let is_known = |&&point: &&Point| {
            clones.iter().any(|clone| {
                [point, rough.apply(point)].iter().all(|&end| clone.regions.iter().any(|&region| holds(region, end)))
            })
        };
        if points.iter().filter(is_known).count() * 2 > points.len() || !(0.6..1.7).contains(&found.map.scale()) {
            continue;
        }
        let Some(map) = exact_map(luma, rough, &points) else { continue };
        let Some((region, correlation)) = verify(luma, map, &points, &mut budget) else { continue };
        let Some(other) = map.bounds(region, luma.size()) else { continue };
        let is_pattern =
            recurring.iter().filter(|&&at| holds(region, enlarge.apply(at))).count() > points.len().max(12);
        // The two halves of a small symmetric thing mirror each other without being a copy.
        let is_symmetry = map.is_mirrored()
            && region.grown(2 * CELL, luma.size()).intersection(other).is_some()
            && region.area() * 50 < luma.size().pixels();
        if !is_pattern && !is_symmetry {
            clones.push(Duplicate { regions: [region, other], map, correlation, features: points.len() });
        }
        if clones.len() == MAX_CLONES {
            break;
        }
    }
    clones
}

//! Maps between images that also allow for perspective, as when a screen or a print is photographed at a slant.

use super::Raster;
use super::geometry::{Affine, Point, distance_squared};
use super::linear::LeastSquares;
use crate::api::{Region, Size};

/// (x, y) goes to (ax + by + c, dx + ey + f) over (gx + hy + i).
#[derive(Clone, Copy, Debug)]
pub struct Homography(pub [f32; 9]);

impl From<Affine> for Homography {
    fn from(Affine([a, b, c, d, e, f]): Affine) -> Self {
        Self([a, b, c, d, e, f, 0.0, 0.0, 1.0])
    }
}

/// Moves the points' centroid to 0 and their mean distance from it to 1, which keeps a fit well conditioned.
fn normalising(points: impl Iterator<Item = Point> + Clone) -> Affine {
    let mean = |of: &dyn Fn(Point) -> f32| points.clone().map(of).sum::<f32>() / points.clone().count() as f32;
    let centre = [0, 1].map(|axis| mean(&|point| point[axis]));
    let radius = mean(&|point| distance_squared(point, centre).sqrt()).max(1.0);
    Affine::similarity(centre, [0.0; 2], [1.0 / radius, 0.0], false)
}

impl Homography {
    /// The one nearest to the pairs, by least squares.
    pub fn fit(pairs: &[(Point, Point)]) -> Option<Self> {
        let (from, to) = (normalising(pairs.iter().map(|pair| pair.0)), normalising(pairs.iter().map(|pair| pair.1)));
        let mut equations = LeastSquares::<8>::default();
        for ([x, y], [u, v]) in pairs.iter().map(|&(a, b)| (from.apply(a), to.apply(b))) {
            equations.add([x, y, 1.0, 0.0, 0.0, 0.0, -x * u, -y * u], u, 1.0);
            equations.add([0.0, 0.0, 0.0, x, y, 1.0, -x * v, -y * v], v, 1.0);
        }
        let [a, b, c, d, e, f, g, h] = equations.solve().filter(|_| pairs.len() >= 4)?;
        Some(Self::from(from).then(Self([a, b, c, d, e, f, g, h, 1.0])).then(to.inverse()))
    }

    pub fn is_affine(self) -> bool {
        self.0[6] == 0.0 && self.0[7] == 0.0
    }

    /// Maps a point; what lies beyond the horizon lands far outside any image.
    #[inline]
    pub fn apply(self, [x, y]: Point) -> Point {
        let [a, b, c, d, e, f, g, h, i] = self.0;
        let depth = g * x + h * y + i;
        let nearness = if depth > 1e-6 { 1.0 / depth } else { 1e6 };
        [(a * x + b * y + c) * nearness, (d * x + e * y + f) * nearness]
    }

    pub fn then(self, next: impl Into<Self>) -> Self {
        let next = next.into().0;
        Self(std::array::from_fn(|at| (0..3).map(|k| next[at / 3 * 3 + k] * self.0[3 * k + at % 3]).sum()))
    }

    pub fn inverse(self) -> Self {
        let at = |row: usize, column: usize| self.0[row % 3 * 3 + column % 3];
        let cofactor = |r: usize, c: usize| at(r + 1, c + 1) * at(r + 2, c + 2) - at(r + 1, c + 2) * at(r + 2, c + 1);
        let determinant: f32 = (0..3).map(|column| at(0, column) * cofactor(0, column)).sum();
        Self(std::array::from_fn(|place| cofactor(place % 3, place / 3) / determinant))
    }

    /// Gives the same map between resized images: each pair is a frame's size now, and the size wanted.
    pub fn between(self, [from, new_from]: [Size; 2], [to, new_to]: [Size; 2]) -> Self {
        Self::from(Affine::stretch(new_from, from)).then(self).then(Affine::stretch(to, new_to))
    }

    /// The affine map that touches it at this point.
    pub fn near(self, at: Point) -> Affine {
        let ([a, b, _, d, e, _, g, h, i], [u, v]) = (self.0, self.apply(at));
        let [a, b, d, e] =
            [a - g * u, b - h * u, d - g * v, e - h * v].map(|slope| slope / (g * at[0] + h * at[1] + i));
        Affine([a, b, u - a * at[0] - b * at[1], d, e, v - d * at[0] - e * at[1]])
    }

    /// The box around the mapped region, as far as it lies in an image of size `within`.
    pub fn bounds(self, region: Region, within: Size) -> Option<Region> {
        super::geometry::bounds(region.corners().map(|corner| self.apply(corner)), within)
    }

    /// The middle of what the two frames share, in the first.
    pub fn middle(self, [from, to]: [Size; 2]) -> Point {
        self.inverse().bounds(to.whole(), from).unwrap_or(from.whole()).centre()
    }
}

/// Reduces the finer of two rasters to the detail of the other, and gives the map between the results.
pub fn levelled([a, b]: [&Raster; 2], map: Homography) -> ([Raster; 2], Homography) {
    /// A lesser reduction blurs more than it levels.
    const LEAST: f32 = 0.95;
    let local = map.near(map.middle([a.size(), b.size()]));
    let reduced = |raster: &Raster, Affine([a, b, _, d, e, _]): Affine| {
        let side = |side: usize, factor: f32| {
            if factor < LEAST { ((side as f32 * factor).round() as usize).max(1) } else { side }
        };
        let (width, height) = (side(raster.width, a.hypot(d)), side(raster.height, b.hypot(e)));
        if (width, height) == (raster.width, raster.height) {
            raster.clone()
        } else {
            super::resize::shrink(raster, width, height)
        }
    };
    let (first, second) = (reduced(a, local), reduced(b, local.inverse()));
    let map = map.between([a.size(), first.size()], [b.size(), second.size()]);
    ([first, second], map)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fit_gives_back_the_map_and_its_inverse_undoes_it() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..50 {
            let mut near = |middle: f32, spread: f32| middle + spread * (2.0 * random.f32() - 1.0);
            let [a, b, d, e] = [1.0, 0.0, 0.0, 1.0].map(|middle| near(middle, 0.3));
            let map = Homography([a, b, near(0.0, 50.0), d, e, near(0.0, 50.0), near(0.0, 1e-3), near(0.0, 1e-3), 1.0]);
            let pairs: Vec<_> =
                (0..20).map(|_| [0; 2].map(|_| near(150.0, 150.0))).map(|at| (at, map.apply(at))).collect();
            let fitted = Homography::fit(&pairs).unwrap();
            for (from, to) in pairs {
                assert!(distance_squared(fitted.apply(from), to) < 0.01, "{map:?}");
                assert!(distance_squared(map.inverse().apply(to), from) < 0.01, "{map:?}");
                let beside = [from[0] + 1.0, from[1] - 1.0];
                assert!(distance_squared(map.near(from).apply(beside), map.apply(beside)) < 0.01, "{map:?}");
            }
        }
    }
}

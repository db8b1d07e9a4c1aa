//! Affine maps between images. Pixel (0, 0) covers the square from (0, 0) to (1, 1).

use crate::api::{Region, Size};
use crate::pixels::{Orientation, Raster};

pub type Point = [f32; 2];

/// (x, y) goes to (ax + by + c, dx + ey + f).
#[derive(Clone, Copy, Debug)]
pub struct Affine(pub [f32; 6]);

pub fn distance_squared(a: Point, b: Point) -> f32 {
    (a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2)
}

impl Affine {
    pub fn shift([x, y]: Point) -> Self {
        Self([1.0, 0.0, x, 0.0, 1.0, y])
    }

    /// Stretches a part of one frame onto the whole of another.
    pub fn stretch_region(Region { x, y, width, height }: Region, to: Size) -> Self {
        Self::shift([-(x as f32), -(y as f32)]).then(Self::stretch(Size { width, height }, to))
    }

    /// Stretches one frame onto another.
    pub fn stretch(from: Size, to: Size) -> Self {
        Self([to.width as f32 / from.width as f32, 0.0, 0.0, 0.0, to.height as f32 / from.height as f32, 0.0])
    }

    /// Turns one frame and stretches it onto another.
    pub fn of_orientation(orientation: Orientation, from: Size, to: Size) -> Self {
        let ((swap, reverse_x, reverse_y), unit) = (orientation.steps(), Size::new(1, 1));
        let row = |from_y: bool, reverse: bool| {
            let (gain, offset) = if reverse { (-1.0, 1.0) } else { (1.0, 0.0) };
            if from_y { [0.0, gain, offset] } else { [gain, 0.0, offset] }
        };
        let ([a, b, c], [d, e, f]) = (row(swap, reverse_x), row(!swap, reverse_y));
        Self::stretch(from, unit).then(Self([a, b, c, d, e, f])).then(Self::stretch(unit, to))
    }

    /// Mirrors if asked, multiplies by the complex number `turn`, and takes `from` to `to`.
    pub fn similarity(from: Point, to: Point, [re, im]: Point, mirrored: bool) -> Self {
        let side = if mirrored { -1.0 } else { 1.0 };
        let [x, y] = Self([re * side, -im, 0.0, im * side, re, 0.0]).apply(from);
        Self([re * side, -im, to[0] - x, im * side, re, to[1] - y])
    }

    /// The similarity nearest to the pairs, by least squares.
    pub fn fit_similarity(pairs: &[(Point, Point)], mirrored: bool) -> Option<Self> {
        let (from, to, [xx, _, yy], [ux, uy, vx, vy]) = moments(pairs);
        let side = if mirrored { -1.0 } else { 1.0 };
        (xx + yy > 1.0)
            .then(|| Self::similarity(from, to, [(side * ux + vy) / (xx + yy), (side * vx - uy) / (xx + yy)], mirrored))
    }

    /// The affine map nearest to the pairs, unless they lie along a line.
    pub fn fit(pairs: &[(Point, Point)]) -> Option<Self> {
        let (from, to, [xx, xy, yy], [ux, uy, vx, vy]) = moments(pairs);
        let det = xx * yy - xy * xy;
        let row = |px: f32, py: f32, centre: f32| {
            let (a, b) = ((px * yy - py * xy) / det, (py * xx - px * xy) / det);
            [a, b, centre - a * from[0] - b * from[1]]
        };
        let ([a, b, c], [d, e, f]) = (row(ux, uy, to[0]), row(vx, vy, to[1]));
        (det > 0.01 * (xx + yy).powi(2)).then_some(Self([a, b, c, d, e, f]))
    }

    #[inline]
    pub fn apply(self, [x, y]: Point) -> Point {
        let [a, b, c, d, e, f] = self.0;
        [a * x + b * y + c, d * x + e * y + f]
    }

    pub fn then(self, next: Self) -> Self {
        let ([a, b, c, d, e, f], [p, q, _, r, s, _]) = (self.0, next.0);
        let [x, y] = next.apply([c, f]);
        Self([p * a + q * d, p * b + q * e, x, r * a + s * d, r * b + s * e, y])
    }

    pub fn inverse(self) -> Self {
        let ([a, b, c, d, e, f], det) = (self.0, self.determinant());
        Self([e / det, -b / det, (b * f - c * e) / det, -d / det, a / det, (c * d - a * f) / det])
    }

    fn determinant(self) -> f32 {
        self.0[0] * self.0[4] - self.0[1] * self.0[3]
    }

    pub fn is_mirrored(self) -> bool {
        self.determinant() < 0.0
    }

    pub fn scale(self) -> f32 {
        self.determinant().abs().sqrt()
    }

    /// Clockwise on screen, after any left-to-right mirroring, to a tenth of a degree.
    pub fn rotation_degrees(self) -> f64 {
        let ([a, b, _, d, e, _], side) = (self.0, self.determinant().signum());
        rounded((side * d - b).atan2(side * a + e).to_degrees(), 1).rem_euclid(360.0) + 0.0
    }

    /// The box around the mapped region, as far as it lies in an image of size `within`.
    pub fn bounds(self, region: Region, within: Size) -> Option<Region> {
        bounds(region.corners().map(|corner| self.apply(corner)), within)
    }
}

/// The box around the points, as far as it lies in an image of size `within`.
pub fn bounds(corners: [Point; 4], within: Size) -> Option<Region> {
    let extreme = |axis: usize, pick: fn(f32, f32) -> f32| {
        corners.map(|c| c[axis]).into_iter().reduce(pick).unwrap_or(0.0).round() as u32 as usize
    };
    Region::between(extreme(0, f32::min), extreme(1, f32::min), extreme(0, f32::max), extreme(1, f32::max))
        .intersection(within.whole())
}

/// The two centroids, and about them the sums of xx, xy, yy and of ux, uy, vx, vy.
fn moments(pairs: &[(Point, Point)]) -> (Point, Point, [f32; 3], [f32; 4]) {
    let mean = |pick: fn(&(Point, Point)) -> Point| {
        [0, 1].map(|axis| pairs.iter().map(|p| pick(p)[axis]).sum::<f32>() / pairs.len().max(1) as f32)
    };
    let (from, to) = (mean(|p| p.0), mean(|p| p.1));
    let mut sums = [0.0; 7];
    for (a, b) in pairs {
        let (x, y, u, v) = (a[0] - from[0], a[1] - from[1], b[0] - to[0], b[1] - to[1]);
        sums.iter_mut().zip([x * x, x * y, y * y, u * x, u * y, v * x, v * y]).for_each(|(sum, term)| *sum += term);
    }
    let [xx, xy, yy, ux, uy, vx, vy] = sums;
    (from, to, [xx, xy, yy], [ux, uy, vx, vy])
}

pub fn rounded(value: f32, decimals: i32) -> f64 {
    (f64::from(value) * 10f64.powi(decimals)).round() / 10f64.powi(decimals) + 0.0
}

impl Raster {
    pub fn contains(&self, [x, y]: Point) -> bool {
        x >= 0.0 && y >= 0.0 && x < self.width as f32 && y < self.height as f32
    }

    /// Bilinear, for a gray raster. Points outside take the nearest edge.
    #[inline]
    pub fn sample(&self, [x, y]: Point) -> f32 {
        let fixed = |v: f32, side: usize| ((v * 256.0) as i64 - 128).clamp(0, (side as i64 - 1) << 8) as u64;
        let (x, y) = (fixed(x, self.width), fixed(y, self.height));
        let (at, fx, fy) = ((y >> 8) as usize * self.width + (x >> 8) as usize, x as u32 & 255, y as u32 & 255);
        let (right, down) = (usize::from(fx > 0), if fy > 0 { self.width } else { 0 });
        let row = |at: usize| u32::from(self.data[at]) * (256 - fx) + u32::from(self.data[at + right]) * fx;
        (row(at) * (256 - fy) + row(at + down) * fy) as i32 as f32 / 65536.0
    }
}

/// The indices of a cell and of those that touch it, in a grid stored row by row.
pub fn around(at: usize, columns: usize, rows: usize) -> impl Iterator<Item = usize> + Clone {
    let near = |v: usize, end: usize| v.saturating_sub(1)..(v + 2).min(end);
    near(at / columns, rows).flat_map(move |y| near(at % columns, columns).map(move |x| y * columns + x))
}

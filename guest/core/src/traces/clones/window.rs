//! Holds a small square of the picture against its image under a map.

use crate::pixels::Raster;
use crate::pixels::align::Tone;
use crate::pixels::geometry::{Affine, distance_squared};
use crate::pixels::lanes::{eight, floats};
use wide::f32x4;

/// Pixels on a side. Windows stand half of that apart.
pub const SIDE: usize = 8;
pub const STEP: usize = SIDE / 2;

/// What rounding to whole gray levels leaves between two equal things.
const ROUNDING: f32 = 0.4;

type Pixels = [[f32; SIDE]; SIDE];

/// This says how a copy follows from its source.
#[derive(Clone, Copy)]
pub struct Relation {
    pub map: Affine,
    pub tone: Tone,
}

/// All in gray levels. Spreads are roots of mean squares.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    /// The spread of the difference between the two, and its mean.
    residual: f32,
    mean_difference: f32,
    /// The change from one pixel to the next, in the direction where it is largest.
    steepest: f32,
    /// This is the same where it is smallest. An edge or a ramp has none, and matches itself anywhere along its length.
    pub gentlest: f32,
    /// The means of the quarters of the two are this far apart. Compression and resampling hardly touch these, but
    /// light does.
    pub shade_difference: f32,
    /// Among the means of its own quarters.
    pub shade_spread: f32,
}

fn warped(luma: &Raster, map: Affine, [left, top]: [usize; 2]) -> Pixels {
    let at = |[x, y]: [f32; 2]| luma.sample_square::<SIDE>(map, [left as f32 + x, top as f32 + y]);
    // An image that is much larger has detail between the samples, which the smaller one holds as an average.
    if map.scale() > 1.3 {
        let [a, b, c, d] = [[0.3, 0.3], [0.7, 0.3], [0.3, 0.7], [0.7, 0.7]].map(at);
        return eight(|y| eight(|x| (a[y][x] + b[y][x] + c[y][x] + d[y][x]) / 4.0));
    }
    at([0.5; 2])
}

/// The roots of the eigenvalues of the structure tensor that the two have in common, the larger first.
fn shared_slopes(a: &Pixels, b: &Pixels) -> [f32; 2] {
    let [mut xx, mut xy, mut yy] = [f32x4::ZERO; 3];
    // Two runs of four cover the seven places in a row, and count the middle one twice.
    for (x, y) in (0..SIDE - 1).flat_map(|y| [(0, y), (3, y)]) {
        let slope = |pixels: &Pixels| {
            let four = |x: usize, y: usize| floats(&pixels[y][x..]);
            let (falling, rising) = (four(x + 1, y + 1) - four(x, y), four(x + 1, y) - four(x, y + 1));
            [(falling + rising) * 0.5, (falling - rising) * 0.5]
        };
        let ([ax, ay], [bx, by]) = (slope(a), slope(b));
        [xx, xy, yy] = [xx + ax * bx, xy + (ax * by + ay * bx) * 0.5, yy + ay * by];
    }
    let [xx, xy, yy] = [xx, xy, yy].map(|sum| sum.reduce_add() / (SIDE * (SIDE - 1)) as f32);
    let spread = (((xx - yy) / 2.0).powi(2) + xy * xy).sqrt();
    [spread, -spread].map(|spread| ((xx + yy) / 2.0 + spread).max(0.0).sqrt())
}

fn quarter_means(pixels: &Pixels) -> f32x4 {
    let halves: &[f32x4; 2 * SIDE] = &bytemuck::cast(*pixels);
    let sum = |first: usize| (halves[first] + halves[first + 2] + halves[first + 4] + halves[first + 6]).reduce_add();
    f32x4::from_array([0, 1, SIDE, SIDE + 1].map(sum)) / (STEP * STEP) as f32
}

fn root_mean_square(values: f32x4) -> f32 {
    ((values * values).reduce_add() / 4.0).sqrt()
}

impl Window {
    /// Gives None if the window or its image leaves the picture, or if the two overlap.
    pub fn at(luma: &Raster, Relation { map, tone }: Relation, corner @ [left, top]: [usize; 2]) -> Option<Self> {
        let centre = corner.map(|at| (at + STEP) as f32);
        let is_apart = distance_squared(centre, map.apply(centre)) >= (SIDE * SIDE) as f32;
        let is_inside = left + SIDE <= luma.width && top + SIDE <= luma.height && luma.contains(map.apply(centre));
        (is_inside && is_apart).then_some(())?;
        let row = |y: usize| *luma.data[(top + y) * luma.width + left..].first_chunk::<SIDE>().expect("it is inside");
        let toned: Pixels = eight(|y| {
            let levels = row(y);
            eight(|x| tone.apply(levels[x].into()))
        });
        let other = warped(luma, map, corner);
        let (shades, [a, b]) = (quarter_means(&toned), [toned, other].map(bytemuck::cast::<_, [f32x4; 2 * SIDE]>));
        let differences = shades - quarter_means(&other);
        let mean_difference = differences.reduce_add() / 4.0;
        let squares =
            a.into_iter().zip(b).map(|(a, b)| a - b - mean_difference).fold(f32x4::ZERO, |sum, d| sum + d * d);
        let [steepest, gentlest] = shared_slopes(&toned, &other);
        Some(Self {
            residual: squares.reduce_add().sqrt() / SIDE as f32,
            mean_difference,
            steepest,
            gentlest,
            shade_difference: root_mean_square(differences),
            shade_spread: root_mean_square(shades - shades.reduce_add() / 4.0),
        })
    }

    /// Says how many times better it fits than it would a pixel further on.
    pub fn sharpness(&self) -> f32 {
        self.gentlest / self.residual.max(ROUNDING)
    }

    /// Says whether it may lie in a copy: it fits better than it would a pixel across its edges, and its mean is within
    /// `shade` levels, and a little more at an edge.
    pub fn agrees(&self, shade: f32) -> bool {
        self.residual < 1.5 + 0.9 * self.steepest && self.mean_difference.abs() < shade + self.steepest / 25.0
    }

    /// Unrelated textures share no slope, and so come nowhere near this.
    pub fn tells(&self) -> bool {
        self.sharpness() > 0.55
    }
}

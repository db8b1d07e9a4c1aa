//! Refines a map between two gray pictures to a fraction of a pixel.
//!
//! This is Lucas and Kanade's method in its inverse compositional form (Baker and Matthews 2004), with a brightness
//! and a contrast of its own, and with little weight for the pixels that do not fit.

use super::Raster;
use super::geometry::{Affine, Point};
use super::linear::LeastSquares;

/// A step that moves no point by more than this many pixels is the last.
const SETTLED: f32 = 0.01;

/// One pixel of the first picture.
struct Probe {
    at: Point,
    value: f32,
    slope: [f32; 2],
}

fn probe(luma: &Raster, [x, y]: [usize; 2]) -> Option<Probe> {
    let value = |x: usize, y: usize| f32::from(luma.data[y * luma.width + x]);
    (x > 0 && y > 0 && x + 1 < luma.width && y + 1 < luma.height).then(|| Probe {
        at: [x as f32 + 0.5, y as f32 + 0.5],
        value: value(x, y),
        slope: [(value(x + 1, y) - value(x - 1, y)) / 2.0, (value(x, y + 1) - value(x, y - 1)) / 2.0],
    })
}

/// This says how the second picture's gray levels follow from the first's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tone {
    pub gain: f32,
    pub offset: f32,
}

impl Tone {
    pub const SAME: Self = Self { gain: 1.0, offset: 0.0 };

    #[inline]
    pub fn apply(self, level: f32) -> f32 {
        self.gain * level + self.offset
    }
}

/// `map` takes `pixels` of `from` to about their places in `to`.
pub fn refine(
    [from, to]: [&Raster; 2],
    mut map: Affine,
    pixels: impl Iterator<Item = [usize; 2]>,
    steps: usize,
) -> Option<(Affine, Tone)> {
    let probes: Vec<_> = pixels.filter_map(|pixel| probe(from, pixel)).collect();
    let mean = |of: &dyn Fn(&Probe) -> f32| probes.iter().map(of).sum::<f32>() / probes.len().max(1) as f32;
    let (centre, gray) = ([0, 1].map(|axis| mean(&|probe| probe.at[axis])), mean(&|probe| probe.value));
    let radius = mean(&|probe| (probe.at[0] - centre[0]).abs() + (probe.at[1] - centre[1]).abs()).max(1.0);
    let (mut brightness, mut contrast, mut typical) = (0.0, 0.0, f32::INFINITY);
    for _ in 0..steps {
        let (mut equations, mut errors, mut weights) = (LeastSquares::<8>::default(), 0.0, 0.0);
        for &Probe { at, value, slope: [across, down] } in &probes {
            let (target, [x, y]) = (map.apply(at), [0, 1].map(|axis| (at[axis] - centre[axis]) / radius));
            let error = to.sample(target) - value - brightness - contrast * (value - gray);
            let weight = if to.contains(target) { 1.0 / (1.0 + (error / typical).powi(2)) } else { 0.0 };
            let factors = [across * x, across * y, across, down * x, down * y, down, 1.0, value - gray];
            equations.add(factors, error, weight);
            (errors, weights) = (errors + weight * error.abs(), weights + weight);
        }
        let [a, b, c, d, e, f, brighter, steeper] = equations.solve()?;
        let change = Affine([1.0 + a / radius, b / radius, c, d / radius, 1.0 + e / radius, f]);
        map = Affine::shift(centre.map(|at| -at)).then(change.inverse()).then(Affine::shift(centre)).then(map);
        (brightness, contrast, typical) = (brightness + brighter, contrast + steeper, 1.0 + 3.0 * errors / weights);
        if [a, b, c, d, e, f].iter().all(|change| change.abs() < SETTLED) {
            break;
        }
    }
    let tone = Tone { gain: 1.0 + contrast, offset: brightness - contrast * gray };
    map.0.iter().all(|value| value.is_finite()).then_some((map, tone))
}

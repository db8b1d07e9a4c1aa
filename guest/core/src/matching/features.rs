//! Local features that survive scaling, turning, mirroring and recompression.
//!
//! A feature is a blob: an extremum of a difference of smoothings, on a pyramid. Its descriptor is
//! the signs of the 63 lowest DCT coefficients of the patch around it, turned to face the patch's
//! brighter side. Those bits are nearly independent, the low frequencies are the steadiest, and a
//! mirror image only flips the bits of odd vertical frequency.

use crate::pixels::geometry::Point;
use crate::pixels::lanes::round;
use crate::pixels::resize::{scaled_size, shrink};
use crate::pixels::smooth::{smooth, widened};
use crate::pixels::{Orientation, Raster};
use std::f32::consts::PI;
use std::sync::LazyLock;
use wide::f32x4;

/// The ratio of one pyramid level to the next.
pub const LEVEL_STEP: f32 = 1.259_921;
/// Samples along a patch's side, and the pixels between them.
pub const PATCH: usize = 16;
const SPACING: f32 = 1.5;
const MARGIN: usize = 12;
/// The low bits of a descriptor, among which its weakest is sought.
pub const STEADY_BITS: u8 = 24;

#[derive(Clone, Copy)]
pub struct Feature {
    /// It is given in pixels of the image that was searched.
    pub at: Point,
    /// Each is `LEVEL_STEP` times coarser than the one before.
    pub level: i8,
    /// Radians.
    pub angle: f32,
    pub bits: u64,
    /// The bit among the low 24 that is likeliest to differ in a copy.
    pub weakest: u8,
}

/// The (horizontal, vertical) frequency of each bit, lowest first.
static FREQUENCIES: LazyLock<Vec<(usize, usize)>> = LazyLock::new(|| {
    let mut all: Vec<_> = (1..64).map(|i| (i % 8, i / 8)).collect();
    // Turning the patch all but fixes the two lowest, so they go last.
    all.sort_by_key(|&(u, v)| if u + v == 1 { 999 } else { u * u + v * v });
    all
});

fn mask(odd: impl Fn(usize, usize) -> bool) -> u64 {
    FREQUENCIES.iter().enumerate().fold(0, |mask, (bit, &(u, v))| mask | u64::from(odd(u, v)) << bit)
}

/// The bits that differ between a feature and its mirror image.
pub static MIRROR: LazyLock<u64> = LazyLock::new(|| mask(|_, v| v % 2 == 1));

static BASIS: LazyLock<[[f32; 8]; PATCH]> = LazyLock::new(|| {
    std::array::from_fn(|n| std::array::from_fn(|k| (PI * k as f32 * (2 * n + 1) as f32 / (2 * PATCH) as f32).cos()))
});

/// The descriptor of a 16 x 16 patch, and its weakest low bit.
fn describe(patch: &[[f32; PATCH]; PATCH]) -> (u64, u8) {
    let basis = &*BASIS;
    let mut spectrum = [[f32x4::ZERO; 2]; 8];
    for (row, down) in patch.iter().zip(basis) {
        let mut across = [f32x4::ZERO; 2];
        for (&value, wave) in row.iter().zip(basis) {
            let wave: [f32x4; 2] = bytemuck::cast(*wave);
            across = [across[0] + wave[0] * value, across[1] + wave[1] * value];
        }
        for (sums, &weight) in spectrum.iter_mut().zip(down) {
            *sums = [sums[0] + across[0] * weight, sums[1] + across[1] * weight];
        }
    }
    let spectrum: [[f32; 8]; 8] = bytemuck::cast(spectrum);
    let values = FREQUENCIES.iter().map(|&(u, v)| spectrum[v][u]).enumerate();
    let weakest = values
        .clone()
        .take(STEADY_BITS.into())
        .min_by(|a, b| a.1.abs().total_cmp(&b.1.abs()))
        .map_or(0, |(bit, _)| bit as u8);
    (values.fold(0, |bits, (bit, value)| bits | u64::from(value > 0.0) << bit), weakest)
}

fn describe_square(square: &Raster) -> (u64, u8) {
    describe(&std::array::from_fn(|y| std::array::from_fn(|x| square.row(y)[x].into())))
}

/// Two keys for a square of `PATCH` pixels as it lies: its descriptor, and the same with its weakest bit flipped.
pub fn keys_in_place(square: &Raster) -> [u64; 2] {
    let (bits, weakest) = describe_square(square);
    [bits, bits ^ 1 << weakest]
}

/// The descriptor of a whole picture under each orientation.
pub fn whole_picture(luma: &Raster) -> Vec<u64> {
    let small = shrink(luma, PATCH, PATCH);
    let turned = |orientation| {
        let turned = small.clone().oriented(orientation);
        describe_square(&turned).0
    };
    Orientation::all().map(turned).collect()
}

struct Blob {
    at: Point,
    strength: f32,
}

fn blobs(response: &[i16], width: usize, height: usize) -> Vec<Blob> {
    /// A quarter of a gray level: smooth pictures have nothing stronger.
    const FLOOR: i16 = 4;
    let mut blobs = Vec::new();
    let mut peaks = vec![0i16; width - 2 * MARGIN];
    for y in MARGIN..height - MARGIN {
        let n = peaks.len();
        let line = |dx: usize, dy: usize| &response[(y + dy - 1) * width + MARGIN + dx - 1..][..n];
        let [a, b, c, d, centre, e, f, g, h] =
            [(0, 0), (1, 0), (2, 0), (0, 1), (1, 1), (2, 1), (0, 2), (1, 2), (2, 2)].map(|(dx, dy)| line(dx, dy));
        for (i, peak) in peaks.iter_mut().enumerate() {
            let is_high = (centre[i] > a[i].max(b[i]).max(c[i]).max(d[i]).max(FLOOR))
                & (centre[i] >= e[i].max(f[i]).max(g[i]).max(h[i]));
            let is_low = (centre[i] < a[i].min(b[i]).min(c[i]).min(d[i]).min(-FLOOR))
                & (centre[i] <= e[i].min(f[i]).min(g[i]).min(h[i]));
            *peak = i16::from(is_high | is_low);
        }
        for i in (0..n).filter(|&i| peaks[i] != 0) {
            let v = |line: &[i16]| f32::from(line[i]);
            let (xx, yy, xy) =
                (v(d) + v(e) - 2.0 * v(centre), v(b) + v(g) - 2.0 * v(centre), (v(a) + v(h) - v(c) - v(f)) / 4.0);
            let det = xx * yy - xy * xy;
            // A ridge has no position along its length.
            if det * 12.0 > (xx + yy).powi(2) {
                let (dx, dy) = ((v(e) - v(d)) / 2.0, (v(g) - v(b)) / 2.0);
                let shift = [(xy * dy - yy * dx) / det, (xy * dx - xx * dy) / det].map(|s| s.clamp(-0.7, 0.7) + 0.5);
                blobs.push(Blob {
                    at: [(MARGIN + i) as f32 + shift[0], y as f32 + shift[1]],
                    strength: v(centre).abs(),
                });
            }
        }
    }
    blobs
}

/// The `count` best blobs. Each one taken lowers its neighbours' rank, so that a caption's bold
/// letters do not crowd out a faint picture.
fn spread(mut blobs: Vec<Blob>, count: usize, width: usize, height: usize) -> Vec<Blob> {
    let cell = ((width * height * 4) as f32 / count as f32).sqrt().max(8.0);
    let columns = (width as f32 / cell) as usize + 1;
    let mut taken = vec![0i32; columns * ((height as f32 / cell) as usize + 1)];
    blobs.sort_unstable_by(|a, b| b.strength.total_cmp(&a.strength));
    for blob in &mut blobs {
        let taken = &mut taken[(blob.at[1] / cell) as usize * columns + (blob.at[0] / cell) as usize];
        *taken += 1;
        blob.strength = blob.strength.sqrt() / (*taken + 2) as f32;
    }
    blobs.sort_unstable_by(|a, b| b.strength.total_cmp(&a.strength));
    blobs.truncate(count);
    blobs
}

/// The direction of the brighter side of the surroundings.
fn facing(level: &[i16], width: usize, [x, y]: Point) -> f32 {
    const RADIUS: usize = 10;
    let (left, top) = (x as usize - RADIUS, y as usize - RADIUS);
    let weights = |origin: usize, centre: f32| -> [(f32, f32); 2 * RADIUS + 1] {
        std::array::from_fn(|i| {
            let offset = (origin + i) as f32 + 0.5 - centre;
            let weight = (1.0 - (offset / 10.5).powi(2)).max(0.0).powi(3);
            (weight, weight * offset)
        })
    };
    let (across, mut moment, base) = (weights(left, x), [0.0; 2], f32::from(level[y as usize * width + x as usize]));
    for (dy, (weight, lever)) in weights(top, y).into_iter().enumerate() {
        let row = level[(top + dy) * width + left..].iter().zip(across);
        let (sum, turning) = row.fold((0.0, 0.0), |(sum, turning), (&v, (w, l))| {
            (sum + (f32::from(v) - base) * w, turning + (f32::from(v) - base) * l)
        });
        moment = [moment[0] + turning * weight, moment[1] + sum * lever];
    }
    moment[1].atan2(moment[0])
}

fn patch(level: &[i16], width: usize, height: usize, [x, y]: Point, angle: f32) -> [[f32; PATCH]; PATCH] {
    let (sin, cos) = angle.sin_cos();
    let offset = |i: usize| (i as f32 - (PATCH - 1) as f32 / 2.0) * SPACING;
    let mut patch = [[0.0; PATCH]; PATCH];
    for (row, v) in patch.iter_mut().zip((0..).map(offset)) {
        for (i, four) in row.as_chunks_mut::<4>().0.iter_mut().enumerate() {
            let u = f32x4::from_array([0, 1, 2, 3].map(|lane| offset(4 * i + lane)));
            let fixed = |p: f32x4, side: usize| {
                round(p.fast_max(f32x4::ZERO).fast_min(f32x4::splat(side as f32 - 1.1)) * 16.0).to_array()
            };
            let (xs, ys) = (fixed(u * cos + (x - 0.5 - v * sin), width), fixed(u * sin + (y - 0.5 + v * cos), height));
            for (to, (x, y)) in four.iter_mut().zip(xs.into_iter().zip(ys)) {
                let near = &level[(y >> 4) as usize * width + (x >> 4) as usize..][..width + 2];
                let row = |at: usize| i32::from(near[at]) * (16 - (x & 15)) + i32::from(near[at + 1]) * (x & 15);
                *to = (row(0) * (16 - (y & 15)) + row(width) * (y & 15)) as f32;
            }
        }
    }
    patch
}

/// Finds about `count` features over `levels` levels, each level's best first.
pub fn detect(luma: &Raster, count: usize, levels: u8) -> Vec<Feature> {
    let mut features = Vec::new();
    let shares: f32 = (0..levels).map(|level| LEVEL_STEP.powi(-i32::from(level))).sum();
    for level in 0..levels {
        let factor = LEVEL_STEP.powi(-i32::from(level));
        let (width, height) = scaled_size(luma, factor.into());
        if width.min(height) <= 2 * MARGIN {
            break;
        }
        let pixels = widened(&shrink(luma, width, height));
        let fine = smooth(&pixels, width, 1);
        let middle = smooth(&fine, width, 1);
        let response: Vec<i16> =
            middle.iter().zip(smooth(&middle, width, 2)).map(|(middle, coarse)| middle - coarse).collect();
        for Blob { at, .. } in
            spread(blobs(&response, width, height), (count as f32 * factor / shares) as usize + 1, width, height)
        {
            let angle = facing(&fine, width, at);
            let (bits, weakest) = describe(&patch(&fine, width, height, at, angle));
            let at = [at[0] * luma.width as f32 / width as f32, at[1] * luma.height as f32 / height as f32];
            features.push(Feature { at, level: level as i8, angle, bits, weakest });
        }
    }
    features
}

impl Feature {
    /// The form that a feature and its mirror image share, with its weakest bit flipped as well:
    /// two keys for an index.
    pub fn keys(&self) -> [u64; 2] {
        // The lowest bit that mirroring flips picks the form.
        let canonical = |bits: u64| if bits >> MIRROR.trailing_zeros() & 1 == 1 { bits ^ *MIRROR } else { bits };
        [canonical(self.bits), canonical(self.bits ^ 1 << self.weakest)]
    }
}

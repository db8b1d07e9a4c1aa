//! Local features that survive scaling, turning, mirroring and recompression.
//!
//! A feature is a blob: an extremum of a difference of smoothings, on a pyramid. Its descriptor is
//! the signs of the 63 lowest DCT coefficients of the patch around it, turned to face the patch's
//! brighter side. Those bits are nearly independent, the low frequencies are the steadiest, and a
//! mirror image only flips the bits of odd vertical frequency.

use super::blobs::{Blob, MARGIN, blobs, spread};
use crate::pixels::geometry::Point;
use crate::pixels::lanes::{STEPS, eight, four, round, shorts};
use crate::pixels::resize::{scaled_size, shrink};
use crate::pixels::smooth::{smooth, widened};
use crate::pixels::{Orientation, Raster};
use bytemuck::cast;
use std::f32::consts::PI;
use std::sync::LazyLock;
use wide::{f32x4, i16x8, i32x4};

/// The ratio of one pyramid level to the next.
pub const LEVEL_STEP: f32 = 1.259_921;
/// Samples along a patch's side, and the pixels between them.
pub const PATCH: usize = 16;
const SPACING: f32 = 1.5;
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
    let (spectrum, frequencies): ([[f32; 8]; 8], &[_]) = (cast(spectrum), &FREQUENCIES);
    let value = |bit: usize| frequencies.get(bit).map_or(0.0, |&(u, v)| spectrum[v % 8][u % 8]);
    let (mut bits, mut weakest) = (0, u64::MAX);
    for first in (0..64).step_by(8) {
        let values = eight(|bit| value(first + bit));
        eight(|bit| bits |= u64::from(values[bit] > 0.0) << (first + bit));
        if first < usize::from(STEADY_BITS) {
            // Sizes order as their bits do, and the bit's number decides a tie.
            eight(|bit| weakest = weakest.min(u64::from(values[bit].abs().to_bits()) << 8 | (first + bit) as u64));
        }
    }
    (bits, weakest as u8)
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

/// Gives the weights of pixels at these offsets from a feature, and those times the offsets.
#[inline(always)]
fn weights(offsets: f32x4) -> [f32x4; 2] {
    let fall = (f32x4::ONE - (offsets / 10.5) * (offsets / 10.5)).fast_max(f32x4::ZERO);
    [fall * fall * fall, fall * fall * fall * offsets]
}

/// The direction of the brighter side of the surroundings.
fn facing(level: &[i16], width: usize, [x, y]: Point) -> f32 {
    const RADIUS: usize = 10;
    let (left, top) = (x as usize - RADIUS, y as usize - RADIUS);
    // Three runs of eight cover a row, each as its even pixels and its odd ones.
    let across = [0, 1, 8, 9, 16, 17].map(|first| weights(STEPS * 2.0 + ((left + first) as f32 + 0.5 - x)));
    let (mut moment, base) = ([f32x4::ZERO; 2], i16x8::splat(level[y as usize * width + x as usize]));
    for row in top..=top + 2 * RADIUS {
        let (pixels, mut sum, mut turning) = (&level[row * width + left..][..24], f32x4::ZERO, f32x4::ZERO);
        for run in 0..3 {
            let pairs: i32x4 = cast(shorts(&pixels[8 * run..]) - base);
            let (even, odd) = (f32x4::from_i32x4(pairs << 16u32 >> 16u32), f32x4::from_i32x4(pairs >> 16u32));
            sum += even * across[2 * run][0] + odd * across[2 * run + 1][0];
            turning += even * across[2 * run][1] + odd * across[2 * run + 1][1];
        }
        let [weight, lever] = weights(f32x4::splat(row as f32 + 0.5 - y));
        moment = [moment[0] + turning * weight, moment[1] + sum * lever];
    }
    moment[1].reduce_add().atan2(moment[0].reduce_add())
}

/// Samples four places, which are given in sixteenths of a pixel.
#[inline(always)]
fn sampled(level: &[i16], width: usize, xs: i32x4, ys: i32x4) -> f32x4 {
    let starts = ((ys >> 4u32) * i32x4::splat(width as i32) + (xs >> 4u32)).to_array();
    let near = four(|lane| &level[starts[lane] as usize..][..width + 2]);
    let (across, down) = (xs & i32x4::splat(15), ys & i32x4::splat(15));
    let shares: i16x8 = cast((i32x4::splat(16) - across) | across << 16u32);
    let row = |at: usize| {
        let pairs = four(|lane| cast::<[i16; 2], i32>(*near[lane][at..].first_chunk().expect("two are left")));
        cast::<_, i16x8>(i32x4::from_array(pairs)).dot(shares)
    };
    let (upper, lower) = (row(0), row(width));
    f32x4::from_i32x4((upper << 4u32) + (lower - upper) * down)
}

fn patch(level: &[i16], width: usize, height: usize, [x, y]: Point, angle: f32) -> [[f32; PATCH]; PATCH] {
    let (sin, cos) = angle.sin_cos();
    let offset = |i: usize| (i as f32 - (PATCH - 1) as f32 / 2.0) * SPACING;
    let fixed = |p: f32x4, side: usize| round(p.fast_max(f32x4::ZERO).fast_min(f32x4::splat(side as f32 - 1.1)) * 16.0);
    let mut patch = [[0.0; PATCH]; PATCH];
    for (number, row) in patch.iter_mut().enumerate() {
        let (left, top) = (x - 0.5 - offset(number) * sin, y - 0.5 + offset(number) * cos);
        *row = cast(four(|run| {
            let u = STEPS * SPACING + offset(4 * run);
            sampled(level, width, fixed(u * cos + left, width), fixed(u * sin + top, height))
        }));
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

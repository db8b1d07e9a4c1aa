//! How bright a pixel is, and how far two are apart: YIQ on white (Kotsarenko and Ramos, 2010), as in pixelmatch 6.

use bytemuck::cast;
use wide::{f32x4, i32x4, u8x16};

pub type Pixel = [u8; 4];

#[inline(always)]
pub fn on_white([r, g, b, a]: Pixel) -> [f64; 3] {
    let blended = |level: u8| 255.0 + (f64::from(level) - 255.0) * (f64::from(a) / 255.0);
    if a == 255 { [r.into(), g.into(), b.into()] } else { [blended(r), blended(g), blended(b)] }
}

#[inline]
pub fn brightness([r, g, b]: [f64; 3]) -> f64 {
    r * 0.298_895_31 + g * 0.586_622_47 + b * 0.114_482_23
}

#[inline]
pub fn distance(p: Pixel, q: Pixel) -> f64 {
    let yiq = |rgb @ [r, g, b]: [f64; 3]| {
        (
            brightness(rgb),
            r * 0.595_977_99 - g * 0.274_176_10 - b * 0.321_801_89,
            r * 0.211_470_17 - g * 0.522_617_11 + b * 0.311_146_94,
        )
    };
    let (p, q) = (yiq(on_white(p)), yiq(on_white(q)));
    let (y, i, q) = (p.0 - q.0, p.1 - q.1, p.2 - q.2);
    0.5053 * y * y + 0.299 * i * i + 0.1957 * q * q
}

/// Gives the `distance` of four pairs of opaque pixels, to within a thousandth of it.
#[inline(always)]
pub fn rough_distances(p: u8x16, q: u8x16) -> f32x4 {
    let level = |pixels: u8x16, shift: i32| (cast::<_, i32x4>(pixels) >> shift) & i32x4::splat(0xff);
    let apart = |shift: i32| f32x4::from_i32x4(level(p, shift) - level(q, shift));
    let (r, g, b) = (apart(0), apart(8), apart(16));
    let y = r * 0.298_895_3 + g * 0.586_622_5 + b * 0.114_482_23;
    let i = r * 0.595_978 - g * 0.274_176_1 - b * 0.321_801_9;
    let q = r * 0.211_470_17 - g * 0.522_617_1 + b * 0.311_146_94;
    y * y * 0.5053 + i * i * 0.299 + q * q * 0.1957
}

/// Orders pixels as `brightness` does. Whole numbers are compared without a branch.
#[inline(never)]
pub fn rank(pixel: u32) -> u64 {
    (brightness(on_white(pixel.to_le_bytes())) * (1u64 << 52) as f64) as u64
}

/// Does the same for opaque pixels, no two of which have the same rank.
#[inline(always)]
pub fn opaque_rank(pixel: u32) -> u64 {
    let [red, green, blue, _] = pixel.to_le_bytes();
    29_889_531 * u64::from(red) + 58_662_247 * u64::from(green) + 11_448_223 * u64::from(blue)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rough_distances_are_within_a_thousandth() {
        let mut rng = fastrand::Rng::with_seed(6);
        for round in 0..20_000 {
            let p: Pixel = [rng.u8(..), rng.u8(..), rng.u8(..), 255];
            let mut near = |level: u8| level.wrapping_add(rng.u8(..=if round % 2 == 0 { 3 } else { 255 }));
            let q: Pixel = [near(p[0]), near(p[1]), near(p[2]), 255];
            let rough = f64::from(rough_distances(cast([p; 4]), cast([q; 4])).to_array()[0]);
            assert!((rough - distance(p, q)).abs() <= distance(p, q) / 1000.0, "{p:?} {q:?}");
        }
    }
}

//! Samples a gray raster at four places at once, with the very results of `Raster::sample`.

use super::Raster;
use super::geometry::{Affine, Point};
use super::lanes::{STEPS, four};
use bytemuck::cast;
use wide::{f32x4, i16x8, i32x4, u32x4};

/// Gives the pixel before each place, which is never the last, and the 256ths from there.
#[inline(always)]
fn between(places: f32x4, side: usize) -> (i32x4, i32x4) {
    let fixed = ((places * 256.0).trunc_int().max(i32x4::splat(128)) - i32x4::splat(128))
        .min(i32x4::splat((side as i32 - 1) << 8));
    let before = (fixed >> 8u32).min(i32x4::splat(side as i32 - 2));
    (before, fixed - (before << 8u32))
}

impl Raster {
    /// Samples the images under `map` of a point, and of the three that are each a pixel further right.
    #[inline(always)]
    pub fn sample_four(&self, map: Affine, [x, y]: Point) -> f32x4 {
        let Raster { width, height, ref data, .. } = *self;
        if width < 2 || height < 2 {
            return f32x4::from_array(four(|lane| self.sample(map.apply([x + lane as f32, y]))));
        }
        let ([a, b, c, d, e, f], xs) = (map.0, STEPS + x);
        let ((left, across), (top, down)) = (between(xs * a + b * y + c, width), between(xs * d + e * y + f, height));
        let starts = (top * i32x4::splat(width as i32) + left).to_array();
        let corners = u32x4::from_array(four(|lane| {
            let two = |at: usize| u32::from(u16::from_le_bytes(*data[at..].first_chunk().expect("it is not the last")));
            two(starts[lane] as usize) | two(starts[lane] as usize + width) << 16
        }));
        // Each lane holds the upper row in its low half, and the lower row in its high one.
        let (column, rights) = (u32x4::splat(0x00ff_00ff), cast::<_, i16x8>(across | across << 16u32));
        let [near, far] = [corners & column, corners >> 8u32 & column].map(cast::<_, i16x8>);
        let rows: u32x4 = cast((near << 8u32) + (far - near) * rights);
        let (upper, lower) = (cast::<_, i32x4>(rows & u32x4::splat(0xffff)), cast::<_, i32x4>(rows >> 16u32));
        f32x4::from_i32x4((upper << 8u32) + (lower - upper) * down) * (1.0 / 65536.0)
    }

    /// Samples the images of a square of points that are a pixel apart. `SIDE` is a multiple of four.
    pub fn sample_square<const SIDE: usize>(&self, map: Affine, [left, top]: Point) -> [[f32; SIDE]; SIDE] {
        let mut square = [[0.0; SIDE]; SIDE];
        for (y, row) in square.iter_mut().enumerate() {
            for (number, to) in row.as_chunks_mut::<4>().0.iter_mut().enumerate() {
                *to = self.sample_four(map, [left + (4 * number) as f32, top + y as f32]).to_array();
            }
        }
        square
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn four_samples_equal_single_ones_inside_and_outside() {
        let mut rng = fastrand::Rng::with_seed(5);
        for _ in 0..2000 {
            let luma = crate::pixels::raster::noise(rng.usize(1..9), rng.usize(1..9), 1, &mut rng);
            let (map, [x, y]) =
                (Affine([(); 6].map(|()| 3.0 * rng.f32() - 1.0)), [(); 2].map(|()| rng.i8(-2..6) as f32 + 0.5));
            assert_eq!(
                luma.sample_four(map, [x, y]).to_array(),
                four(|lane| luma.sample(map.apply([x + lane as f32, y])))
            );
        }
    }
}

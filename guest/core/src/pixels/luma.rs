//! Pillow's luma: `(19595 R + 38470 G + 7471 B + 32768) >> 16`.

use super::lanes::{bytes, four, narrow, pair};
use bytemuck::cast;
use wide::{i16x8, i32x4, u8x16, u16x8};

#[inline]
pub fn of(r: u8, g: u8, b: u8) -> u8 {
    ((19595 * u32::from(r) + 38470 * u32::from(g) + 7471 * u32::from(b) + 0x8000) >> 16) as u8
}

/// Splits four pixels of four bytes each into pairs of red and blue, and pairs of green and the fourth byte.
#[inline(always)]
pub fn split(pixels: u8x16) -> (i16x8, i16x8) {
    let lanes: u16x8 = cast(pixels);
    (cast(lanes & u16x8::splat(0xff)), cast(lanes >> 8))
}

#[inline(always)]
pub fn of_four(pixels: u8x16) -> i32x4 {
    let (red_blue, green) = split(pixels);
    // Green's weight does not fit 16 bits, but half of it does.
    let half_green = green.dot(pair(19235, 0));
    (red_blue.dot(pair(19595, 7471)) + half_green + half_green + i32x4::splat(0x8000)) >> 16
}

/// Writes one level for each pixel of three or four bytes. `of_four` is given four pixels of four bytes each.
#[inline(always)]
pub fn reduce(pixels: &[u8], channels: usize, out: &mut [u8], of_four: impl Fn(u8x16) -> i32x4) {
    let spread = u8x16::from_array([0, 1, 2, 0, 3, 4, 5, 0, 6, 7, 8, 0, 9, 10, 11, 0]);
    let mut done = 0;
    for to in out.as_chunks_mut::<16>().0 {
        let Some(from) = pixels[done * channels..].first_chunk::<64>() else { break };
        let [a, b, c, d] = match channels {
            3 => four(|run| of_four(bytes(&from[12 * run..]).shuffle(spread))),
            _ => four(|run| of_four(bytes(&from[16 * run..]))),
        };
        *to = u8x16::narrow_i16x8(narrow(a, b), narrow(c, d)).to_array();
        done += 16;
    }
    for (to, p) in out[done..].iter_mut().zip(pixels[done * channels..].chunks_exact(channels)) {
        *to = of_four(cast(i32x4::splat(i32::from_le_bytes([p[0], p[1], p[2], 0])))).to_array()[0].clamp(0, 255) as u8;
    }
}

/// Writes the luma of `pixels`, which have `channels` bytes each.
pub fn convert(pixels: &[u8], channels: usize, out: &mut [u8]) {
    match channels {
        1 => out.copy_from_slice(pixels),
        2 => out.iter_mut().zip(pixels.as_chunks().0).for_each(|(to, [gray, _])| *to = *gray),
        _ => reduce(pixels, channels, out, of_four),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn vector_path_equals_the_formula() {
        let mut rng = fastrand::Rng::with_seed(2);
        for channels in 1..=4 {
            let raster = crate::pixels::raster::noise(101, 9, channels, &mut rng);
            let expected: Vec<u8> =
                (0..909).map(|i| raster.rgba(i % 101, i / 101)).map(|[r, g, b, _]| super::of(r, g, b)).collect();
            assert_eq!(raster.luma().data, expected);
        }
    }
}

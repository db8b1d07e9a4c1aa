//! Pillow's luma: `(19595 R + 38470 G + 7471 B + 32768) >> 16`.

use super::lanes::{narrow, pair};
use bytemuck::cast;
use wide::{i16x8, i32x4, u8x16, u16x8};

#[inline]
pub fn of(r: u8, g: u8, b: u8) -> u8 {
    ((19595 * u32::from(r) + 38470 * u32::from(g) + 7471 * u32::from(b) + 0x8000) >> 16) as u8
}

/// The luma of four pixels of four bytes each. The fourth byte is ignored.
#[inline]
fn of_four(pixels: u8x16) -> i32x4 {
    let lanes: u16x8 = cast(pixels);
    let (red_blue, green) = (cast::<_, i16x8>(lanes & u16x8::splat(0xff)), cast::<_, i16x8>(lanes >> 8));
    // Green's weight does not fit 16 bits, but half of it does.
    let half_green = green.dot(pair(19235, 0));
    (red_blue.dot(pair(19595, 7471)) + half_green + half_green + i32x4::splat(0x8000)) >> 16
}

/// Writes the luma of `pixels`, which have `channels` bytes each.
pub fn convert(pixels: &[u8], channels: usize, out: &mut [u8]) {
    let mut done = 0;
    if channels == 1 {
        return out.copy_from_slice(pixels);
    } else if channels >= 3 {
        let spread = u8x16::from_array([0, 1, 2, 0, 3, 4, 5, 0, 6, 7, 8, 0, 9, 10, 11, 0]);
        for to in out.as_chunks_mut::<16>().0 {
            let Some(from) = pixels[done * channels..].first_chunk::<64>() else { break };
            let four = |at: usize| u8x16::from_array(*from[at..].first_chunk().expect("within 64 bytes"));
            let [a, b, c, d] = if channels == 3 {
                [four(0).shuffle(spread), four(12).shuffle(spread), four(24).shuffle(spread), four(36).shuffle(spread)]
            } else {
                [four(0), four(16), four(32), four(48)]
            };
            *to = u8x16::narrow_i16x8(narrow(of_four(a), of_four(b)), narrow(of_four(c), of_four(d))).to_array();
            done += 16;
        }
    }
    for (to, p) in out[done..].iter_mut().zip(pixels[done * channels..].chunks_exact(channels)) {
        *to = if channels < 3 { p[0] } else { of(p[0], p[1], p[2]) };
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

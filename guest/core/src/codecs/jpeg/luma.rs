//! Pillow's luma of a JPEG, straight from its Y, Cb and Cr planes.
//!
//! Pillow converts to RGB and back. The roundings on the way cancel, so the result is the Y plane
//! itself except where a channel was clamped. Only runs of pixels that might clamp take the long
//! way: libjpeg's triangle upsampling, its colour conversion, then Pillow's luma.

use crate::pixels::Raster;
use crate::pixels::lanes::{narrow, pair};
use libjpeg_turbo_rs::RawImage;
use wide::{i16x8, i32x4, u8x16};

/// Pixels judged at a time.
const RUN: usize = 16;

pub fn from_planes(mut raw: RawImage, (across, down): (u8, u8)) -> Raster {
    let (width, height) = (raw.width, raw.height);
    let (across, down) = (usize::from(across), usize::from(down));
    let (chroma_width, chroma_height) = (width.div_ceil(across), height.div_ceil(down));
    let mut data = std::mem::take(&mut raw.planes[0]);
    let padded = width.next_multiple_of(RUN);
    let mut line = vec![0; padded];
    // The chroma rows above, at and below the current one, each with its edge samples repeated.
    let mut rows: [[Vec<u8>; 3]; 2] = std::array::from_fn(|_| std::array::from_fn(|_| vec![0; padded / across + 18]));
    for y in 0..height {
        if y % down == 0 {
            for (plane, rows) in rows.iter_mut().enumerate() {
                let at = y / down;
                for (row, from) in rows.iter_mut().zip([at.saturating_sub(1), at, (at + 1).min(chroma_height - 1)]) {
                    let from = &raw.planes[plane + 1][from * raw.plane_widths[plane + 1]..][..chroma_width];
                    row[0] = from[0];
                    row[1..=chroma_width].copy_from_slice(from);
                    row[chroma_width + 1..].fill(from[chroma_width - 1]);
                }
            }
        }
        let other = if down == 1 { 1 } else { y % 2 * 2 };
        let [cb, cr] = rows.each_ref().map(|rows| (&rows[1][..], &rows[other][..]));
        line[..width].copy_from_slice(&data[y * raw.plane_widths[0]..][..width]);
        for (i, run) in line.as_chunks_mut::<RUN>().0.iter_mut().enumerate() {
            let (luma, at) = (u8x16::from_array(*run), i * RUN / across);
            if across == 1 {
                *run = exact(luma, widen(load(cb.0, at + 1)), widen(load(cr.0, at + 1)));
            } else if may_clamp(luma, reach(cb, at), reach(cr, at)) {
                *run = exact(luma, upsample(cb, at, down), upsample(cr, at, down));
            }
        }
        data[y * width..][..width].copy_from_slice(&line[..width]);
    }
    data.truncate(width * height);
    Raster { width, height, channels: 1, data }
}

#[inline(always)]
fn load(row: &[u8], at: usize) -> u8x16 {
    u8x16::from_array(*row[at..].first_chunk().expect("rows are padded"))
}

#[inline(always)]
fn widen(v: u8x16) -> [i16x8; 2] {
    [i16x8::from_u8x16_low(v), i16x8::from_u8x16_high(v)]
}

/// For each of 16 pixels, how far from neutral the chroma samples that it mixes can be.
#[inline(always)]
fn reach((near, far): (&[u8], &[u8]), at: usize) -> u8x16 {
    let (near, far, neutral) = (load(near, at), load(far, at), u8x16::splat(128));
    let distance = near.max(far).saturating_sub(neutral).max(neutral.saturating_sub(near.min(far)));
    let own = u8x16::from_array([1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7, 8, 8]);
    let beside = u8x16::from_array([0, 2, 1, 3, 2, 4, 3, 5, 4, 6, 5, 7, 6, 8, 7, 9]);
    distance.shuffle(own).max(distance.shuffle(beside))
}

/// No channel is further from Y than twice the larger chroma.
#[inline(always)]
fn may_clamp(luma: u8x16, cb: u8x16, cr: u8x16) -> bool {
    let (chroma, room) = (cb.max(cr), luma.min(!luma));
    chroma.saturating_add(chroma).saturating_sub(room) != u8x16::ZERO
}

#[inline(always)]
fn upsample((near, far): (&[u8], &[u8]), at: usize, down: usize) -> [i16x8; 2] {
    let column = |at| i16x8::from_u8x16_low(load(near, at)) * i16x8::splat(3) + i16x8::from_u8x16_low(load(far, at));
    let (left, own, right) = (column(at), column(at + 1) * i16x8::splat(3), column(at + 2));
    // With one chroma row to a luma row, near and far are the same and libjpeg's biases differ.
    let (even_bias, odd_bias) = if down == 2 { (8, 7) } else { (4, 8) };
    let even: i16x8 = (own + left + i16x8::splat(even_bias)) >> 4;
    let odd: i16x8 = (own + right + i16x8::splat(odd_bias)) >> 4;
    [even.interleave_low(odd), even.interleave_high(odd)]
}

#[inline(always)]
fn exact(luma: u8x16, cb: [i16x8; 2], cr: [i16x8; 2]) -> [u8; RUN] {
    let luma = widen(luma);
    u8x16::narrow_i16x8(through_rgb(luma[0], cb[0], cr[0]), through_rgb(luma[1], cb[1], cr[1])).to_array()
}

/// `(a * ka + b * kb + 32768) >> 16`.
#[inline(always)]
fn mix(a: i16x8, ka: i16, b: i16x8, kb: i16) -> i16x8 {
    let (weights, half) = (pair(ka, kb), i32x4::splat(0x8000));
    narrow((a.interleave_low(b).dot(weights) + half) >> 16, (a.interleave_high(b).dot(weights) + half) >> 16)
}

#[inline(always)]
fn through_rgb(y: i16x8, cb: i16x8, cr: i16x8) -> i16x8 {
    let (cb, cr) = (cb - i16x8::splat(128), cr - i16x8::splat(128));
    let clamp = |v: i16x8| v.max(i16x8::ZERO).min(i16x8::splat(255));
    // libjpeg's 16-bit constants, less the whole multiples that would overflow a lane.
    let r = clamp(y + cr + cr.mul_scale_round(i16x8::splat(13173)));
    let g = clamp(y - cr + mix(cb, -22554, cr, 18734));
    let b = clamp(y + cb + cb + cb.mul_scale_round(i16x8::splat(-7471)));
    g + mix(r - g, 19595, b - g, 7471)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_colour_gives_pillows_luma_and_only_clamped_ones_differ_from_y() {
        for (cb, cr) in (0..=255).flat_map(|cb| (0..=255).map(move |cr| (cb, cr))) {
            for y in [0, 37, 128, 201, 255] {
                let (r, g, b) = libjpeg_turbo_rs::decode::color::ycbcr_to_rgb_pixel(y, cb, cr);
                let lanes = |v: u8| i16x8::splat(v.into());
                let got = through_rgb(lanes(y), lanes(cb), lanes(cr)).to_array()[0] as u8;
                assert_eq!(got, crate::pixels::luma::of(r, g, b), "{y} {cb} {cr}");
                let distance = |v: u8| u8x16::splat(v.abs_diff(128));
                assert!(got == y || may_clamp(u8x16::splat(y), distance(cb), distance(cr)), "{y} {cb} {cr}");
            }
        }
    }
}

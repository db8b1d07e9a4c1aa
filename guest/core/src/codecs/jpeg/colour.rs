//! From a JPEG's Y, Cb and Cr to libjpeg's RGB, or to Pillow's luma of that.
//!
//! Pillow converts to RGB and back. The roundings on the way cancel, so its luma is the Y plane
//! itself except where a channel was clamped. Only runs of pixels that might clamp take the long
//! way: libjpeg's triangle upsampling, its colour conversion, then Pillow's luma.

use crate::pixels::Raster;
use crate::pixels::lanes::{eight, narrow, pair, unseen};
use bytemuck::cast;
use libjpeg_turbo_rs::RawImage;
use wide::{i16x8, i32x4, u8x16};

/// Pixels that are handled at a time.
pub const RUN: usize = 32;
/// Samples after a row, so that its last pixels can be handled as whole vectors.
pub const ROW_SLACK: usize = 2 * RUN;

/// The two rows of one chroma plane that a row of pixels lies between. Each starts with its first sample twice, and has
/// its last once more.
#[derive(Clone, Copy)]
pub struct Chroma<'a> {
    pub near: &'a [u8],
    pub far: &'a [u8],
}

/// Pixels that share a chroma sample.
#[derive(Clone, Copy)]
pub struct Sampling {
    pub across: usize,
    pub down: usize,
}

impl Sampling {
    /// Gives None for the rare kinds, and for images so narrow that libjpeg upsamples them in another way.
    pub fn of(width: usize, across: usize, down: usize) -> Option<Self> {
        (matches!((across, down), (1, 1) | (2, 1 | 2)) && width > 4).then_some(Self { across, down })
    }

    /// The nearer and the farther, for a row of an image of this height.
    pub fn chroma_rows(self, y: usize, height: usize) -> [usize; 2] {
        let far = if y.is_multiple_of(2) { y.saturating_sub(1) } else { (y + 1).min(height - 1) };
        if self.down == 1 { [y; 2] } else { [y / 2, far / 2] }
    }

    /// `luma` is of whole runs.
    pub fn luma_row(self, luma: &[u8], chroma: [Chroma; 2], out: &mut [u8]) {
        let (runs, offsets) = (luma.as_chunks::<RUN>().0.iter().zip(out.as_chunks_mut().0), [unseen(1), unseen(2)]);
        let step = RUN / self.across;
        for (run, (luma_run, to)) in runs.enumerate() {
            let around = Around::of(chroma, run * step, offsets);
            let (luma, reach) = (cast::<_, [u8x16; 2]>(*luma_run), around.reach(self));
            *to = *luma_run;
            if may_clamp(luma[0], reach[0]) | may_clamp(luma[1], reach[1]) {
                exact(self, luma_run, chroma, run, to);
            }
        }
    }

    pub fn colour_row(self, luma: &[u8], chroma: [Chroma; 2], out: &mut [u8]) {
        for (run, luma_run) in luma.as_chunks::<RUN>().0.iter().enumerate() {
            colours(self, luma_run, chroma, run, out[3 * RUN * run..].first_chunk_mut().expect("rows have slack"));
        }
    }
}

pub fn luma_of_planes(mut raw: RawImage, sampling: Sampling) -> Raster {
    let (width, height, mut data) = (raw.width, raw.height, std::mem::take(&mut raw.planes[0]));
    let chroma_width = width.div_ceil(sampling.across);
    let (mut luma, mut line) = (vec![0; width.next_multiple_of(RUN)], vec![0; width + ROW_SLACK]);
    let mut rows: [[Vec<u8>; 2]; 2] = std::array::from_fn(|_| [0, 1].map(|_| vec![0; chroma_width + ROW_SLACK]));
    for y in 0..height {
        for (plane, rows) in (1..).zip(&mut rows) {
            for (row, from) in rows.iter_mut().zip(sampling.chroma_rows(y, height)) {
                let from = &raw.planes[plane][from * raw.plane_widths[plane]..][..chroma_width];
                row[1..=chroma_width].copy_from_slice(from);
                (row[0], row[chroma_width + 1]) = (from[0], from[chroma_width - 1]);
            }
        }
        luma[..width].copy_from_slice(&data[y * raw.plane_widths[0]..][..width]);
        sampling.luma_row(&luma, rows.each_ref().map(|[near, far]| Chroma { near, far }), &mut line);
        data[y * width..][..width].copy_from_slice(&line[..width]);
    }
    data.truncate(width * height);
    Raster { width, height, channels: 1, data }
}

#[inline(always)]
fn widen(v: u8x16) -> [i16x8; 2] {
    [i16x8::from_u8x16_low(v), i16x8::from_u8x16_high(v)]
}

/// The chroma of one run: Cb near and far, then Cr, each from the sample before the run's first.
struct Around<'a> {
    rows: [&'a [u8; RUN + 4]; 4],
    /// 1 and 2.
    offsets: [usize; 2],
}

impl<'a> Around<'a> {
    #[inline(always)]
    fn of([cb, cr]: [Chroma<'a>; 2], at: usize, offsets: [usize; 2]) -> Self {
        let window = |row: &'a [u8]| row[at..].first_chunk().expect("rows have slack");
        Self { rows: [window(cb.near), window(cb.far), window(cr.near), window(cr.far)], offsets }
    }

    #[inline(always)]
    fn load(&self, row: usize, at: usize) -> u8x16 {
        u8x16::from_array(*self.rows[row][at..].first_chunk().expect("it lies in the window"))
    }

    /// For each pixel, how far from neutral the samples that it mixes can be.
    #[inline(always)]
    fn reach(&self, sampling: Sampling) -> [u8x16; 2] {
        let (neutral, [one, two]) = (u8x16::splat(128), self.offsets);
        let off_neutral = |at: usize| {
            let [a, b, c, d] = [self.load(0, at), self.load(1, at), self.load(2, at), self.load(3, at)];
            a.max(b).max(c.max(d)).saturating_sub(neutral).max(neutral.saturating_sub(a.min(b).min(c.min(d))))
        };
        if sampling.across == 1 {
            return [off_neutral(one), off_neutral(one + 16)];
        }
        let (even, odd) = (off_neutral(one).max(off_neutral(0)), off_neutral(one).max(off_neutral(two)));
        [even.interleave_low(odd), even.interleave_high(odd)]
    }

    /// Three parts of the nearer row and one of the farther, for 16 samples. `plane` is 0 for Cb, and 1 for Cr.
    #[inline(always)]
    fn blended(&self, plane: usize, at: usize) -> [i16x8; 2] {
        let (near, far) = (widen(self.load(2 * plane, at)), widen(self.load(2 * plane + 1, at)));
        [near[0] * i16x8::splat(3) + far[0], near[1] * i16x8::splat(3) + far[1]]
    }

    #[inline(always)]
    fn upsampled(&self, plane: usize, sampling: Sampling) -> [i16x8; 4] {
        let [one, two] = self.offsets;
        if sampling.across == 1 {
            return cast([widen(self.load(2 * plane, one)), widen(self.load(2 * plane, one + 16))]);
        }
        // With one chroma row to a luma row, near and far are the same and libjpeg's biases differ.
        let biases = if sampling.down == 2 { [8, 7] } else { [4, 8] };
        let (before, middle, after) = (self.blended(plane, 0), self.blended(plane, one), self.blended(plane, two));
        cast([doubled([before[0], middle[0], after[0]], biases), doubled([before[1], middle[1], after[1]], biases)])
    }
}

/// Two pixels for each sample, each leaning to the neighbour on its side.
#[inline(always)]
fn doubled([before, middle, after]: [i16x8; 3], [even_bias, odd_bias]: [i16; 2]) -> [i16x8; 2] {
    let middle = middle * i16x8::splat(3);
    let even: i16x8 = (middle + before + i16x8::splat(even_bias)) >> 4;
    let odd: i16x8 = (middle + after + i16x8::splat(odd_bias)) >> 4;
    [even.interleave_low(odd), even.interleave_high(odd)]
}

/// No channel is further from Y than twice the larger chroma.
#[inline(always)]
fn may_clamp(luma: u8x16, chroma: u8x16) -> bool {
    chroma.saturating_add(chroma).saturating_sub(luma.min(!luma)) != u8x16::ZERO
}

/// Y, Cb and Cr of a run, each eight pixels to a vector.
#[inline(always)]
fn widened(sampling: Sampling, luma: &[u8; RUN], chroma: [Chroma; 2], run: usize) -> [[i16x8; 4]; 3] {
    let around = Around::of(chroma, run * if sampling.across == 1 { RUN } else { RUN / 2 }, [unseen(1), unseen(2)]);
    let [left, right] = cast::<_, [u8x16; 2]>(*luma);
    [cast([widen(left), widen(right)]), around.upsampled(0, sampling), around.upsampled(1, sampling)]
}

#[inline(never)]
fn exact(sampling: Sampling, luma: &[u8; RUN], chroma: [Chroma; 2], run: usize, to: &mut [u8; RUN]) {
    let [y, cb, cr] = widened(sampling, luma, chroma, run);
    let eighth = |at: usize| through_rgb(y[at], cb[at], cr[at]);
    *to = cast([u8x16::narrow_i16x8(eighth(0), eighth(1)), u8x16::narrow_i16x8(eighth(2), eighth(3))]);
}

/// The last four bytes are spoilt.
#[inline(never)]
fn colours(sampling: Sampling, luma: &[u8; RUN], chroma: [Chroma; 2], run: usize, to: &mut [u8; 3 * RUN + 4]) {
    let [y, cb, cr] = widened(sampling, luma, chroma, run);
    let packing = u8x16::from_array([0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0]);
    eight(|four| {
        let [red, green, blue] = rgb(y[four / 2], cb[four / 2], cr[four / 2]);
        let both: i16x8 = red | green << 8;
        let pixels = if four % 2 == 0 { both.interleave_low(blue) } else { both.interleave_high(blue) };
        to[12 * four..][..16].copy_from_slice(&cast::<_, u8x16>(pixels).shuffle(packing).to_array());
    });
}

/// `(a * ka + b * kb + 32768) >> 16`.
#[inline(always)]
fn mix(a: i16x8, ka: i16, b: i16x8, kb: i16) -> i16x8 {
    let (weights, half) = (pair(ka, kb), i32x4::splat(0x8000));
    narrow((a.interleave_low(b).dot(weights) + half) >> 16, (a.interleave_high(b).dot(weights) + half) >> 16)
}

#[inline(always)]
fn rgb(y: i16x8, cb: i16x8, cr: i16x8) -> [i16x8; 3] {
    let (cb, cr) = (cb - i16x8::splat(128), cr - i16x8::splat(128));
    let clamp = |v: i16x8| v.max(i16x8::ZERO).min(i16x8::splat(255));
    // libjpeg's 16-bit constants, less the whole multiples that would overflow a lane.
    let r = clamp(y + cr + cr.mul_scale_round(i16x8::splat(13173)));
    let g = clamp(y - cr + mix(cb, -22554, cr, 18734));
    let b = clamp(y + cb + cb + cb.mul_scale_round(i16x8::splat(-7471)));
    [r, g, b]
}

#[inline(always)]
fn through_rgb(y: i16x8, cb: i16x8, cr: i16x8) -> i16x8 {
    let [r, g, b] = rgb(y, cb, cr);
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
                assert_eq!(rgb(lanes(y), lanes(cb), lanes(cr)).map(|channel| channel.to_array()[0] as u8), [r, g, b]);
                assert_eq!(got, crate::pixels::luma::of(r, g, b), "{y} {cb} {cr}");
                let distance = |v: u8| u8x16::splat(v.abs_diff(128));
                assert!(got == y || may_clamp(u8x16::splat(y), distance(cb).max(distance(cr))), "{y} {cb} {cr}");
            }
        }
    }
}

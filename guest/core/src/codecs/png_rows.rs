//! A PNG's rows, one at a time, with eight bits a sample.
//!
//! Screenshots are plain RGB or RGBA, and their time goes into undoing the row filters, which the
//! `png` crate does byte by byte in WebAssembly. Those files are unfiltered here; others are left to it.

use crate::error::{Result, malformed};
use crate::pixels::lanes::eight;
use std::io::Cursor;
use wide::{i16x8, u8x16};

/// What deflate may refer back to.
const WINDOW: usize = 1 << 15;
/// Room after a row, so that its last pixels can be handled as whole vectors.
const SLACK: usize = 16;

pub enum Rows<'a> {
    Plain(Box<Plain<'a>>),
    General(Box<png::Reader<Cursor<&'a [u8]>>>),
}

pub struct Plain<'a> {
    channels: usize,
    stride: usize,
    chunks: std::vec::IntoIter<&'a [u8]>,
    input: &'a [u8],
    inflater: fdeflate::Decompressor,
    /// Filtered rows: `read..filled` are not yet handed out.
    buffer: Vec<u8>,
    read: usize,
    filled: usize,
    /// The row above, and the current one.
    lines: [Vec<u8>; 2],
}

impl<'a> Rows<'a> {
    /// `data` is the content of the IDAT chunks.
    pub fn new(reader: png::Reader<Cursor<&'a [u8]>>, data: Vec<&'a [u8]>) -> Self {
        let (info, channels) = (reader.info(), reader.output_color_type().0.samples());
        if info.bit_depth != png::BitDepth::Eight
            || info.color_type.samples() != channels
            || channels < 3
            || info.is_animated()
        {
            return Self::General(reader.into());
        }
        let (stride, mut inflater) = (info.width as usize * channels, fdeflate::Decompressor::new());
        inflater.ignore_adler32();
        let (buffer, lines) = (vec![0; 8 * WINDOW + 2 * stride + SLACK], [0, 1].map(|_| vec![0; stride + SLACK]));
        Self::Plain(
            Plain {
                channels,
                stride,
                chunks: data.into_iter(),
                input: &[],
                inflater,
                buffer,
                read: 0,
                filled: 0,
                lines,
            }
            .into(),
        )
    }

    /// Fails where the data ends or is damaged.
    pub fn next_row(&mut self) -> Result<&[u8]> {
        let missing = || malformed("its pixel data is missing or damaged");
        match self {
            Self::Plain(plain) => plain.next().ok_or_else(missing),
            Self::General(reader) => Ok(reader.next_row().map_err(malformed)?.ok_or_else(missing)?.data()),
        }
    }
}

impl Plain<'_> {
    fn next(&mut self) -> Option<&[u8]> {
        let end = self.buffer.len() - SLACK;
        while self.filled - self.read <= self.stride {
            if self.filled == end {
                let spent = self.read.min(self.filled - WINDOW);
                self.buffer.copy_within(spent..self.filled, 0);
                (self.read, self.filled) = (self.read - spent, self.filled - spent);
            }
            let (used, made) = self.inflater.read(self.input, &mut self.buffer[..end], self.filled, false).ok()?;
            (self.input, self.filled) = (&self.input[used..], self.filled + made);
            if used + made == 0 {
                self.input = self.chunks.next().filter(|_| self.input.is_empty())?;
            }
        }
        self.lines.swap(0, 1);
        let ([above, row], filtered) = (&mut self.lines, &self.buffer[self.read + 1..][..self.stride + SLACK]);
        let unfilter = if self.channels == 3 { unfilter::<3> } else { unfilter::<4> };
        unfilter(self.buffer[self.read], filtered, above, row)?;
        self.read += self.stride + 1;
        Some(&row[..self.stride])
    }
}

/// All three rows have `SLACK` after their pixels of `N` bytes.
fn unfilter<const N: usize>(filter: u8, filtered: &[u8], above: &[u8], row: &mut [u8]) -> Option<()> {
    match filter {
        0 => row.copy_from_slice(filtered),
        1 => sums::<N>(filtered, row),
        2 => row.iter_mut().zip(filtered).zip(above).for_each(|((to, v), above)| *to = v.wrapping_add(*above)),
        3 => predicted::<N>(filtered, above, row, false, |left, above, _| (left + above) >> 1),
        4 => predicted::<N>(filtered, above, row, true, |left, above, corner| {
            let (to_left, to_above, to_corner) =
                ((above - corner).abs(), (left - corner).abs(), (left + above - corner - corner).abs());
            let other = to_above.simd_gt(to_corner).select(corner, above);
            to_left.simd_gt(to_above.min(to_corner)).select(other, left)
        }),
        _ => return None,
    }
    Some(())
}

#[inline(always)]
fn load(row: &[u8], at: usize) -> u8x16 {
    u8x16::from_array(*row[at..].first_chunk().expect("rows have slack"))
}

/// The running sum of each channel, four pixels at a time.
fn sums<const N: usize>(filtered: &[u8], row: &mut [u8]) {
    // An index with its top bit set gives zero.
    let shifted =
        |by: usize| u8x16::from_array(std::array::from_fn(|i| i.checked_sub(by).map_or(0x80, |from| from as u8)));
    let (one, two, last) =
        (shifted(N), shifted(2 * N), u8x16::from_array(std::array::from_fn(|i| (3 * N + i % N) as u8)));
    let (mut carry, mut done) = (u8x16::ZERO, 0);
    let mut add = |changes: u8x16, to: &mut [u8]| {
        let pairs = changes + changes.shuffle_zeroing(one);
        let total = pairs + pairs.shuffle_zeroing(two) + carry;
        to[..16].copy_from_slice(&total.to_array());
        carry = total.shuffle(last);
    };
    // A turn of the loop takes eight vectors, as each turn checks the deadline.
    while let Some((from, to)) = filtered[done..].first_chunk::<128>().zip(row[done..].first_chunk_mut::<128>()) {
        eight(
            #[inline(always)]
            |at| add(load(from, 4 * N * at), &mut to[4 * N * at..]),
        );
        done += 32 * N;
    }
    for at in (done..row.len() - SLACK).step_by(4 * N) {
        add(load(filtered, at), &mut row[at..]);
    }
}

/// One pixel at a time, in the low lanes of a vector.
#[inline(always)]
fn predicted<const N: usize>(
    filtered: &[u8],
    above: &[u8],
    row: &mut [u8],
    is_paeth: bool,
    predict: impl Fn(i16x8, i16x8, i16x8) -> i16x8,
) {
    let (mut left, mut corner, mut at) = (i16x8::ZERO, i16x8::ZERO, 0);
    let pixel = i16x8::from_array(std::array::from_fn(|lane| if lane < N { 0xff } else { 0 }));
    while at < row.len() - SLACK {
        let (mut change, mut upper) = (load(filtered, at), load(above, at));
        // Where the left pixel repeats the one above it and nothing is added, Paeth repeats the row above.
        if is_paeth && change == u8x16::ZERO && (left ^ corner) & pixel == i16x8::ZERO {
            while change == u8x16::ZERO && at + 4 * N < row.len() - SLACK {
                row[at..at + 16].copy_from_slice(&upper.to_array());
                at += 4 * N;
                (change, upper) = (load(filtered, at), load(above, at));
                corner = i16x8::from_u8x16_low(load(above, at - N));
            }
            left = corner;
        }
        let upper = i16x8::from_u8x16_low(upper);
        left = (i16x8::from_u8x16_low(change) + predict(left, upper, corner)) & pixel;
        row[at..at + 4].copy_from_slice(&u8x16::narrow_i16x8(left, left).to_array()[..4]);
        (corner, at) = (upper, at + N);
    }
}

#[cfg(test)]
mod tests {
    use crate::codecs::{Codec, Want, png::Png};
    use png::Filter::{Adaptive, Avg, NoFilter, Paeth, Sub, Up};

    #[test]
    fn every_filter_is_undone() {
        let mut rng = fastrand::Rng::with_seed(8);
        for (round, filter) in [NoFilter, Sub, Up, Avg, Paeth, Adaptive].repeat(12).into_iter().enumerate() {
            let side = if round < 6 { 400..500 } else { 1..60 };
            let mut image =
                crate::pixels::raster::noise(rng.usize(side.clone()), rng.usize(side), rng.usize(3..=4), &mut rng);
            let stride = image.stride();
            for i in (stride..image.data.len()).filter(|i| i % stride / 50 % 3 != 1) {
                image.data[i] = image.data[i - stride];
            }
            let mut file = Vec::new();
            let mut encoder = png::Encoder::new(&mut file, image.width as u32, image.height as u32);
            encoder.set_color(if image.channels == 3 { png::ColorType::Rgb } else { png::ColorType::Rgba });
            encoder.set_filter(filter);
            let mut writer = encoder.write_header().unwrap();
            std::io::Write::write_all(&mut writer.stream_writer_with_size(rng.usize(20..9000)).unwrap(), &image.data)
                .unwrap();
            drop(writer);
            assert!(Png.decode(&file, Want::Colour, &mut Vec::new()).unwrap() == image, "{filter:?}");
        }
    }
}

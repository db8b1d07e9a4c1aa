//! Puts a TIFF page together from its strips or tiles.

use super::compression::{self, JPEG, OLD_JPEG};
use super::ifd::Directory;
use crate::api::Size;
use crate::bytes::up_to;
use crate::codecs::DAMAGED;
use crate::error::{Result, malformed, unsupported};
use crate::raster::{Orientation, Raster};

pub const WHITE_IS_ZERO: u64 = 0;
pub const RGB: u64 = 2;
const PALETTE: u64 = 3;
const CMYK: u64 = 5;
pub const YCBCR: u64 = 6;
const LAB: u64 = 8;
const SIGNED: u64 = 2;
const FLOAT: u64 = 3;

pub struct Page<'a> {
    pub tags: Directory<'a>,
    pub size: Size,
    pub bits: usize,
    pub photometric: u64,
    pub compression: u64,
    samples: usize,
    sample_format: u64,
}

impl<'a> Page<'a> {
    pub fn new(tags: Directory<'a>) -> Result<Self> {
        let side =
            |tag| tags.uint(tag).and_then(|v| u32::try_from(v).ok()).ok_or_else(|| malformed("it declares no size"));
        let compression = tags.uint(259).unwrap_or(1);
        let page = Self {
            size: Size { width: side(256)?, height: side(257)? },
            bits: tags.uint(258).unwrap_or(1).min(255) as usize,
            photometric: tags.uint(262).unwrap_or(if compression == OLD_JPEG { YCBCR } else { WHITE_IS_ZERO }),
            compression,
            samples: tags.uint(277).unwrap_or(if compression == OLD_JPEG { 3 } else { 1 }).min(255) as usize,
            sample_format: tags.uint(339).unwrap_or(1),
            tags,
        };
        if !matches!(page.bits, 1..=16 | 24 | 32 | 64) || !(page.colours()..=16).contains(&page.samples) {
            return Err(unsupported(format_args!("a TIFF with {} samples of {} bits", page.samples, page.bits)));
        }
        Ok(page)
    }

    pub fn orientation(&self) -> Orientation {
        Orientation::from_tag(self.tags.uint(274).unwrap_or(1) as u32)
    }

    fn colours(&self) -> usize {
        match self.photometric {
            CMYK => 4,
            RGB | LAB => 3,
            YCBCR if self.samples >= 3 => 3,
            _ => 1,
        }
    }

    fn has_alpha(&self) -> bool {
        self.samples > self.colours() && self.photometric != CMYK && self.tags.uint(338) != Some(0)
    }

    pub fn mode(&self) -> &'static str {
        match (self.photometric, self.colours(), self.has_alpha()) {
            (PALETTE, _, false) => "P",
            (PALETTE, _, true) => "PA",
            (CMYK, ..) => "CMYK",
            (LAB, ..) => "LAB",
            (YCBCR, 3, _) if self.compression == 1 => "YCbCr",
            (_, 3, false) => "RGB",
            (_, 3, true) => "RGBA",
            (_, _, true) => "LA",
            _ => match (self.bits, self.sample_format) {
                (1, _) => "1",
                (..=8, _) => "L",
                (_, FLOAT) => "F",
                (17.., _) | (_, SIGNED) => "I",
                _ if self.tags.reader.little_endian => "I;16",
                _ => "I;16B",
            },
        }
    }

    /// The offset and length of each strip or tile.
    pub fn pieces(&self) -> impl Iterator<Item = (u64, Option<u64>)> + use<'a> {
        let lengths = self.tags.uints(325).chain(self.tags.uints(279)).map(Some).chain(std::iter::repeat(None));
        self.tags.uints(if self.tags.bytes(324).is_some() { 324 } else { 273 }).zip(lengths)
    }

    pub fn decode(&self, warnings: &mut Vec<String>) -> Result<Raster> {
        if !matches!(self.photometric, 0..=3 | CMYK | YCBCR | LAB) {
            return Err(unsupported(format_args!("a TIFF of photometric interpretation {}", self.photometric)));
        } else if self.compression == OLD_JPEG {
            return compression::old_jpeg(self, warnings);
        }
        let (width, height) = (self.size.width as usize, self.size.height as usize);
        let tile = self.tags.uint(322).zip(self.tags.uint(323));
        let (piece_width, piece_height) =
            tile.unwrap_or((width as u64, self.tags.uint(278).unwrap_or(u64::MAX).min(height as u64)));
        if !(1..=self.size.pixels().saturating_mul(4).max(1 << 24)).contains(&piece_width.saturating_mul(piece_height))
        {
            return Err(malformed("its tile size does not fit the image"));
        }
        let (piece_width, piece_height) = (piece_width as usize, piece_height as usize);
        let planar = self.tags.uint(284) == Some(2);
        let samples = if planar { 1 } else { self.samples };
        let mut raster = Raster::filled(width, height, self.colours() + usize::from(self.has_alpha()), 0);
        let (channels, mut pieces, mut whole) = (raster.channels, self.pieces(), true);
        let corners = (0..height)
            .step_by(piece_height)
            .flat_map(|top| (0..width).step_by(piece_width).map(move |left| (left, top)));
        for (plane, (left, top)) in
            (0..if planar { channels } else { 1 }).flat_map(|p| corners.clone().map(move |c| (p, c)))
        {
            let Some((offset, length)) = pieces.next() else {
                whole = false;
                break;
            };
            let index = |v: u64| usize::try_from(v).unwrap_or(usize::MAX);
            let data = up_to(self.tags.reader.bytes, index(offset), index(length.unwrap_or(u64::MAX)));
            let rows = piece_height.min(height - top);
            let mut piece = compression::expand(self, data, piece_width, rows, samples, warnings)?;
            let stride = (piece_width * samples * self.bits).div_ceil(8);
            whole &= piece.len() >= stride * rows;
            for (y, row) in piece.chunks_exact_mut(stride).take(rows).enumerate() {
                self.undo_prediction(row, samples);
                let to = &mut raster.row_mut(top + y)[left * channels..(left + piece_width).min(width) * channels];
                if self.bits == 8 && samples == channels {
                    to.copy_from_slice(&row[..to.len()]);
                    continue;
                }
                for (x, pixel) in to.chunks_exact_mut(channels).enumerate() {
                    pixel[plane..]
                        .iter_mut()
                        .take(samples)
                        .enumerate()
                        .for_each(|(c, v)| *v = self.sample(row, x * samples + c));
                }
            }
        }
        if !whole {
            warnings.push(DAMAGED.into());
        }
        Ok(self.interpret(raster))
    }

    fn undo_prediction(&self, row: &mut [u8], samples: usize) {
        let (reader, unit) = (self.tags.reader, self.bits / 8);
        let store = |to: &mut [u8], value: u64| {
            to.copy_from_slice(&value.to_le_bytes()[..unit]);
            if !reader.little_endian {
                to.reverse();
            }
        };
        let accumulate_bytes =
            |row: &mut [u8]| (samples..row.len()).for_each(|i| row[i] = row[i].wrapping_add(row[i - samples]));
        // Only the dictionary coders use a predictor.
        match self.tags.uint(317).filter(|_| matches!(self.compression, 5 | 8 | 32946 | 34925 | 50000) && unit > 0) {
            Some(2) if unit == 1 => accumulate_bytes(row),
            Some(2) => (samples..row.len() / unit).for_each(|i| {
                let value = |i: usize| reader.uint(&row[i * unit..][..unit]);
                let sum = value(i).wrapping_add(value(i - samples));
                store(&mut row[i * unit..][..unit], sum);
            }),
            Some(3) => {
                // Floats are stored as planes of bytes, most significant first.
                accumulate_bytes(row);
                let (planes, count) = (row.to_vec(), row.len() / unit);
                for (i, to) in row.chunks_exact_mut(unit).enumerate() {
                    store(to, (0..unit).fold(0, |v, plane| v << 8 | u64::from(planes[plane * count + i])));
                }
            }
            _ => {}
        }
    }

    /// The `i`th sample of a row as a byte. Palette indices are not scaled.
    fn sample(&self, row: &[u8], i: usize) -> u8 {
        let bits = self.bits;
        if !bits.is_multiple_of(8) {
            let window = (0..3).fold(0, |v, n| v << 8 | u32::from(row.get(i * bits / 8 + n).copied().unwrap_or(0)));
            let max = (1 << bits) - 1;
            let value = window >> (24 - bits - i * bits % 8) & max;
            return if self.photometric == PALETTE { value as u8 } else { (value * 255 / max) as u8 };
        }
        let value = self.tags.reader.uint(&row[i * bits / 8..][..bits / 8]);
        // Gray floats and 32-bit integers are byte values to Pillow; colour floats run from 0 to 1.
        let gain = if self.colours() == 1 { 1.0 } else { 255.0 };
        match (self.sample_format, bits) {
            (FLOAT, 32) => (f64::from(f32::from_bits(value as u32)) * gain) as u8,
            (FLOAT, 64) => (f64::from_bits(value) * gain) as u8,
            (FLOAT, 16) => (f64::from(f32::from_bits((value as u32 & 0x7fff) << 13)) * 2f64.powi(112) * gain) as u8,
            (SIGNED, 32) if self.colours() == 1 => (value as i32).clamp(0, 255) as u8,
            (SIGNED, 16) => ((value as i16).max(0) >> 7) as u8,
            _ => (value >> (bits - 8)) as u8,
        }
    }

    fn interpret(&self, mut raster: Raster) -> Raster {
        let channels = raster.channels;
        let pixels = raster.data.chunks_exact_mut(channels);
        match self.photometric {
            WHITE_IS_ZERO if self.sample_format != FLOAT => pixels.for_each(|p| p[0] = !p[0]),
            CMYK => return raster.cmyk_to_rgb(),
            PALETTE => {
                let map: Vec<u8> = self.tags.uints(320).map(|v| (v >> 8) as u8).collect();
                raster = raster.with_channels(channels + 2);
                for pixel in raster.data.chunks_exact_mut(channels + 2) {
                    (0..3).for_each(|c| {
                        pixel[c] = map.get(c * (map.len() / 3) + usize::from(pixel[c])).copied().unwrap_or(0)
                    });
                }
            }
            YCBCR if channels >= 3 && self.compression != JPEG => pixels.for_each(|p| {
                (p[0], p[1], p[2]) = libjpeg_turbo_rs::decode::color::ycbcr_to_rgb_pixel(p[0], p[1], p[2]);
            }),
            LAB => pixels.for_each(|p| {
                let rgb = crate::codecs::yuv::lab_to_rgb(p[0], p[1] as i8, p[2] as i8);
                p[..3].copy_from_slice(&rgb);
            }),
            _ if self.has_alpha() && self.tags.uint(338) == Some(1) => pixels.for_each(|p| {
                let alpha = u32::from(p[channels - 1]);
                p[..channels - 1]
                    .iter_mut()
                    .for_each(|v| *v = (u32::from(*v) * 255).checked_div(alpha).unwrap_or(0).min(255) as u8);
            }),
            _ => {}
        }
        raster
    }
}

//! Puts a TIFF page together from its strips or tiles.

use super::compression::{self, DEFLATE, LZW, OLD_DEFLATE, XZ, ZSTD};
use super::page::{CMYK, FLOAT, JPEG, LAB, OLD_JPEG, PALETTE, Page, SIGNED, WHITE_IS_ZERO, YCBCR};
use crate::bytes::up_to;
use crate::codecs::DAMAGED;
use crate::containers::ifd::tag;
use crate::error::{Result, malformed, unsupported};
use crate::pixels::Raster;

/// A strip or tile, and where it goes.
struct Piece {
    /// The first channel that it fills.
    plane: usize,
    left: usize,
    top: usize,
    width: usize,
    /// Samples for each pixel.
    samples: usize,
}

impl Page<'_> {
    fn piece_size(&self) -> Result<(usize, usize)> {
        let (width, height) = (u64::from(self.size.width), u64::from(self.size.height));
        let strip = (width, self.tags.uint(tag::ROWS_PER_STRIP).unwrap_or(height).min(height));
        let (across, down) = self.tags.uint(tag::TILE_WIDTH).zip(self.tags.uint(tag::TILE_LENGTH)).unwrap_or(strip);
        // A tile may jut out over the edges, but not so far that it dwarfs the image.
        let most_pixels = self.size.pixels().saturating_mul(4).max(1 << 24);
        if !(1..=most_pixels).contains(&across.saturating_mul(down)) {
            return Err(malformed("its tile size does not fit the image"));
        }
        Ok((across as usize, down as usize))
    }

    fn place_row(&self, piece: &Piece, row: &[u8], y: usize, raster: &mut Raster) {
        let (channels, right) = (raster.channels, (piece.left + piece.width).min(raster.width));
        let to = &mut raster.row_mut(piece.top + y)[piece.left * channels..right * channels];
        if self.bits == 8 && piece.samples == channels {
            return to.copy_from_slice(&row[..to.len()]);
        }
        for (x, pixel) in to.chunks_exact_mut(channels).enumerate() {
            for (channel, value) in pixel[piece.plane..].iter_mut().take(piece.samples).enumerate() {
                *value = self.sample(row, x * piece.samples + channel);
            }
        }
    }

    pub fn decode(&self, warnings: &mut Vec<String>) -> Result<Raster> {
        if !matches!(self.photometric, 0..=3 | CMYK | YCBCR | LAB) {
            return Err(unsupported(format_args!("a TIFF of photometric interpretation {}", self.photometric)));
        } else if self.compression == OLD_JPEG {
            return compression::old_jpeg(self, warnings);
        }
        let (width, height) = (self.size.width as usize, self.size.height as usize);
        let (piece_width, piece_height) = self.piece_size()?;
        let mut raster = Raster::filled(width, height, self.colours() + usize::from(self.has_alpha()), 0);
        let is_planar = self.tags.uint(tag::PLANAR_CONFIGURATION) == Some(2);
        let (planes, samples) = if is_planar { (raster.channels, 1) } else { (1, self.samples) };
        let bands = (0..planes).flat_map(|plane| (0..height).step_by(piece_height).map(move |top| (plane, top)));
        let pieces = bands.flat_map(|(plane, top)| {
            (0..width).step_by(piece_width).map(move |left| Piece { plane, left, top, width: piece_width, samples })
        });
        let (mut stored, mut is_whole) = (self.pieces(), true);
        for piece in pieces {
            let Some((offset, length)) = stored.next() else {
                is_whole = false;
                break;
            };
            let index = |v: u64| usize::try_from(v).unwrap_or(usize::MAX);
            let data = up_to(self.tags.reader.bytes, index(offset), index(length.unwrap_or(u64::MAX)));
            let (rows, stride) =
                (piece_height.min(height - piece.top), (piece_width * samples * self.bits).div_ceil(8));
            let mut expanded = compression::expand(self, data, piece_width, rows, samples, warnings)?;
            is_whole &= expanded.len() >= stride * rows;
            for (y, row) in expanded.chunks_exact_mut(stride).take(rows).enumerate() {
                self.undo_prediction(row, samples);
                self.place_row(&piece, row, y, &mut raster);
            }
        }
        if !is_whole {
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
        match self
            .tags
            .uint(tag::PREDICTOR)
            .filter(|_| matches!(self.compression, LZW | DEFLATE | OLD_DEFLATE | XZ | ZSTD) && unit > 0)
        {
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
                let map: Vec<u8> = self.tags.uints(tag::COLOUR_MAP).map(|v| (v >> 8) as u8).collect();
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
            _ if self.has_alpha() && self.tags.uint(tag::EXTRA_SAMPLES) == Some(1) => pixels.for_each(|p| {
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

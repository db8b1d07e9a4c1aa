//! PNM, TGA and QOI: formats without metadata, decoded by the `image` crate.

use super::{Codec, Header, Want, mode_of};
use crate::api::Size;
use crate::bytes::{be32, le16, slice};
use crate::error::{Result, malformed, short_header};
use crate::pixels::{Orientation, Raster};
use image::codecs::pnm::PnmDecoder;
use image::{DynamicImage, ImageFormat, ImageReader};
use std::io::Cursor;

pub fn decode_with_image(bytes: &[u8], format: ImageFormat) -> Result<Raster> {
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    reader.no_limits();
    let image = reader.decode().map_err(malformed)?;
    let (width, height, channels) =
        (image.width() as usize, image.height() as usize, image.color().channel_count().into());
    let data = match image {
        DynamicImage::ImageLuma16(_) => image.into_luma8().into_raw(),
        DynamicImage::ImageRgb16(_) => image.into_rgb8().into_raw(),
        _ => image.into_bytes(),
    };
    Raster::from_decoder(width, height, channels, data)
}

/// Redoes the widening of five-bit (and for green perhaps six-bit) samples as Pillow does it,
/// rounding down.
pub fn rewiden(raster: &mut Raster, green_bits: u32) {
    for pixel in raster.data.chunks_exact_mut(raster.channels) {
        for (v, bits) in pixel.iter_mut().zip([5, green_bits, 5]) {
            *v = (u32::from(*v >> (8 - bits)) * 255 / ((1 << bits) - 1)) as u8;
        }
    }
}

pub struct Pnm;

impl Codec for Pnm {
    fn header(&self, bytes: &[u8]) -> Result<Header> {
        let (_, header) = PnmDecoder::new(bytes).map_err(malformed)?.into_inner();
        let mode = match bytes[1] {
            b'1' | b'4' => "1",
            b'2' | b'5' if header.maximal_sample() > 255 => "I",
            b'2' | b'5' => "L",
            _ => "RGB",
        };
        Ok(Header::still(header.width() as usize, header.height() as usize, mode))
    }

    fn decode(&self, bytes: &[u8], _: Want, _: &mut Vec<String>) -> Result<Raster> {
        decode_with_image(bytes, ImageFormat::Pnm)
    }
}

pub struct Tga;

impl Codec for Tga {
    fn header(&self, bytes: &[u8]) -> Result<Header> {
        let (width, height) = le16(bytes, 12).zip(le16(bytes, 14)).ok_or_else(short_header)?;
        let mode = match (bytes[2] & 7, bytes[16]) {
            (1, _) => "P",
            (2, 24) => "RGB",
            (2, _) => "RGBA",
            (_, 1) => "1",
            (_, depth) => mode_of(usize::from(depth / 8)),
        };
        Ok(Header::still(width, height, mode))
    }

    fn decode(&self, bytes: &[u8], _: Want, _: &mut Vec<String>) -> Result<Raster> {
        if (bytes[2], bytes[16]) == (3, 1) {
            return bilevel_tga(bytes, self.header(bytes)?.size);
        }
        let mut raster = decode_with_image(bytes, ImageFormat::Tga)?;
        if matches!((bytes[2] & 7, bytes[7], bytes[16]), (1, 15 | 16, _) | (2, _, 15 | 16)) {
            rewiden(&mut raster, 5);
        }
        Ok(raster)
    }
}

/// The `image` crate reads no TGA of one bit a pixel.
fn bilevel_tga(bytes: &[u8], size: Size) -> Result<Raster> {
    let (width, height) = (size.width as usize, size.height as usize);
    let rows = slice(bytes, 18 + usize::from(bytes[0]), width.div_ceil(8) * height)
        .ok_or_else(|| malformed("its pixel data ends early"))?;
    let data = rows.chunks(width.div_ceil(8)).flat_map(|row| (0..width).map(|x| (row[x / 8] >> (7 - x % 8) & 1) * 255));
    // Two bits name the corner that the file starts from.
    let corner = Orientation::from_tag([4, 3, 1, 2][usize::from(bytes[17] >> 4 & 3)]);
    Ok(Raster::from_decoder(width, height, 1, data.collect())?.oriented(corner))
}

pub struct Qoi;

impl Codec for Qoi {
    fn header(&self, bytes: &[u8]) -> Result<Header> {
        let ((width, height), &channels) =
            be32(bytes, 4).zip(be32(bytes, 8)).zip(bytes.get(12)).ok_or_else(short_header)?;
        Ok(Header::still(width, height, if channels == 3 { "RGB" } else { "RGBA" }))
    }

    fn decode(&self, bytes: &[u8], _: Want, _: &mut Vec<String>) -> Result<Raster> {
        decode_with_image(bytes, ImageFormat::Qoi)
    }
}

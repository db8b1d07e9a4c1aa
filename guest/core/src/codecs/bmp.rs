//! BMP.

use super::plain::{decode_with_image, rewiden};
use super::{Codec, Header, Want};
use crate::bytes::{le16, le32, slice};
use crate::error::{Result, short_header};
use crate::pixels::Raster;

const BITFIELDS: usize = 3;

pub struct Bmp;

/// The info header, in its OS/2 or its Windows form.
struct Info {
    length: usize,
    width: usize,
    height: usize,
    bits: usize,
    /// Entries in the palette.
    colours: usize,
    /// Bytes in one entry.
    entry: usize,
}

fn info(bytes: &[u8]) -> Option<Info> {
    let length = le32(bytes, 14)?;
    let (width, height, bits, colours, entry) = if length == 12 {
        (le16(bytes, 18)?, le16(bytes, 20)?, le16(bytes, 24)?, 0, 3)
    } else {
        (le32(bytes, 18)?, (le32(bytes, 22)? as i32).unsigned_abs() as usize, le16(bytes, 28)?, le32(bytes, 46)?, 4)
    };
    let colours = if colours == 0 && bits <= 8 { 1 << bits } else { colours };
    Some(Info { length, width, height, bits, colours, entry })
}

fn header(bytes: &[u8]) -> Option<Header> {
    let Info { length, width, height, bits, colours, entry } = info(bytes)?;
    let mode = if bits <= 8 {
        let gray = |i: usize| if colours == 2 { i * 255 } else { i };
        let is_ramp = colours <= 256
            && (0..colours).all(|i| slice(bytes, 14 + length + i * entry, 3) == Some(&[gray(i) as u8; 3]));
        match (is_ramp, colours) {
            (false, _) => "P",
            (true, ..=2) => "1",
            (true, _) => "L",
        }
    } else if bits == 32 && length >= 56 && le32(bytes, 30)? == BITFIELDS && le32(bytes, 66)? != 0 {
        "RGBA"
    } else {
        "RGB"
    };
    Some(Header::still(width, height, mode))
}

/// Some writers leave the palette out of the offset of the pixels. Gives such a file with it counted.
fn with_palette_counted(bytes: &[u8]) -> Option<Vec<u8>> {
    let Info { length, bits, colours, entry, .. } = info(bytes)?;
    let offset = le32(bytes, 10)?;
    ((40..=124).contains(&length) && offset == 14 + length && bits <= 8 && colours <= 256)
        .then(|| [&bytes[..10], &((offset + colours * entry) as u32).to_le_bytes(), &bytes[14..]].concat())
}

impl Codec for Bmp {
    fn header(&self, bytes: &[u8]) -> Result<Header> {
        header(bytes).ok_or_else(short_header)
    }

    fn decode(&self, bytes: &[u8], _: Want, _: &mut Vec<String>) -> Result<Raster> {
        let mended = with_palette_counted(bytes);
        let mut raster = decode_with_image(mended.as_deref().unwrap_or(bytes), image::ImageFormat::Bmp)?;
        if le32(bytes, 14) != Some(12) && le16(bytes, 28) == Some(16) {
            match le32(bytes, 58).filter(|_| le32(bytes, 30) == Some(BITFIELDS)) {
                Some(0x7e0) => rewiden(&mut raster, 6),
                Some(0x3e0) | None => rewiden(&mut raster, 5),
                Some(_) => {}
            }
        }
        Ok(raster)
    }
}

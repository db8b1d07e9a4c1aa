//! What a TIFF page's tags say of its pixels.

use crate::api::Size;
use crate::containers::ifd::{Directory, tag};
use crate::error::{Result, malformed, unsupported};
use crate::pixels::Orientation;

// Photometric interpretations.
pub const WHITE_IS_ZERO: u64 = 0;
pub const RGB: u64 = 2;
pub const PALETTE: u64 = 3;
pub const CMYK: u64 = 5;
pub const YCBCR: u64 = 6;
pub const LAB: u64 = 8;
// Sample formats.
pub const SIGNED: u64 = 2;
pub const FLOAT: u64 = 3;
// Compression schemes.
pub const OLD_JPEG: u64 = 6;
pub const JPEG: u64 = 7;

pub struct Page<'a> {
    pub tags: Directory<'a>,
    pub size: Size,
    pub bits: usize,
    pub photometric: u64,
    pub compression: u64,
    pub samples: usize,
    pub sample_format: u64,
}

impl<'a> Page<'a> {
    pub fn new(tags: Directory<'a>) -> Result<Self> {
        let side = |number| {
            tags.uint(number).and_then(|v| u32::try_from(v).ok()).ok_or_else(|| malformed("it declares no size"))
        };
        let compression = tags.uint(tag::COMPRESSION).unwrap_or(1);
        let page = Self {
            size: Size { width: side(tag::WIDTH)?, height: side(tag::HEIGHT)? },
            bits: tags.uint(tag::BITS_PER_SAMPLE).unwrap_or(1).min(255) as usize,
            photometric: tags.uint(tag::PHOTOMETRIC).unwrap_or(if compression == OLD_JPEG {
                YCBCR
            } else {
                WHITE_IS_ZERO
            }),
            compression,
            samples: tags.uint(tag::SAMPLES_PER_PIXEL).unwrap_or(if compression == OLD_JPEG { 3 } else { 1 }).min(255)
                as usize,
            sample_format: tags.uint(tag::SAMPLE_FORMAT).unwrap_or(1),
            tags,
        };
        if !matches!(page.bits, 1..=16 | 24 | 32 | 64) || !(page.colours()..=16).contains(&page.samples) {
            return Err(unsupported(format_args!("a TIFF with {} samples of {} bits", page.samples, page.bits)));
        }
        Ok(page)
    }

    pub fn orientation(&self) -> Orientation {
        Orientation::from_tag(self.tags.uint(tag::ORIENTATION).unwrap_or(1) as u32)
    }

    pub fn colours(&self) -> usize {
        match self.photometric {
            CMYK => 4,
            RGB | LAB => 3,
            YCBCR if self.samples >= 3 => 3,
            _ => 1,
        }
    }

    pub fn has_alpha(&self) -> bool {
        self.samples > self.colours() && self.photometric != CMYK && self.tags.uint(tag::EXTRA_SAMPLES) != Some(0)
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
        let lengths = self
            .tags
            .uints(tag::TILE_BYTE_COUNTS)
            .chain(self.tags.uints(tag::STRIP_BYTE_COUNTS))
            .map(Some)
            .chain(std::iter::repeat(None));
        self.tags
            .uints(if self.tags.bytes(tag::TILE_OFFSETS).is_some() { tag::TILE_OFFSETS } else { tag::STRIP_OFFSETS })
            .zip(lengths)
    }
}

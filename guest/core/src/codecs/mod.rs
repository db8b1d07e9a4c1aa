//! One codec for each format. Modes, sizes and pixel values follow Pillow, because stored hashes do.

mod bmp;
mod gif;
pub mod heic;
pub mod heif;
mod ico;
pub mod jpeg;
mod plain;
pub mod png;
pub mod png_rows;
pub mod psd;
pub mod tiff;
mod trailer;
mod webp;
pub mod yuv;

use crate::api::Size;
use crate::error::Result;
use crate::format::Format;
use crate::raster::{Orientation, Raster};

pub trait Codec {
    fn header(&self, bytes: &[u8]) -> Result<Header>;

    /// Damage that leaves filler among the pixels is reported in `warnings`.
    fn decode(&self, bytes: &[u8], want: Want, warnings: &mut Vec<String>) -> Result<Raster>;

    fn blocks(&self, _bytes: &[u8]) -> Blocks {
        Blocks::default()
    }

    fn layout(&self, _bytes: &[u8]) -> Layout {
        Layout::default()
    }
}

/// Finds the codecs that a component adds to the built-in ones.
pub type ExtraCodecs = fn(Format) -> Option<&'static dyn Codec>;

pub fn built_in(format: Format) -> Option<&'static dyn Codec> {
    Some(match format {
        Format::Jpeg => &jpeg::Jpeg,
        Format::Png => &png::Png,
        Format::Gif => &gif::Gif,
        Format::WebP => &webp::WebP,
        Format::Bmp => &bmp::Bmp,
        Format::Tiff => &tiff::Tiff,
        Format::Ico => &ico::Ico,
        Format::Pnm => &plain::Pnm,
        Format::Tga => &plain::Tga,
        Format::Qoi => &plain::Qoi,
        Format::Heif => &heic::Heic,
        Format::Avif | Format::JpegXl | Format::Jpeg2000 | Format::Psd => return None,
    })
}

pub struct Header {
    pub size: Size,
    pub mode: &'static str,
    pub frames: u32,
    /// Set where the container decides how the decoded pixels are turned, and tags do not.
    pub orientation: Option<Orientation>,
}

impl Header {
    pub fn still(width: usize, height: usize, mode: &'static str) -> Self {
        Self { size: Size::new(width, height), mode, frames: 1, orientation: None }
    }
}

/// The least that the caller needs.
#[derive(Clone, Copy, PartialEq)]
pub enum Want {
    Colour,
    /// Exactly Pillow's luma; alpha may be dropped.
    Luma,
    /// Luma and alpha, roughly, of at least this many pixels.
    Reduced {
        pixels: u64,
    },
}

/// Metadata as the container holds it, not yet parsed.
#[derive(Default)]
pub struct Blocks {
    pub exif: Option<Vec<u8>>,
    pub xmp: Vec<Vec<u8>>,
    /// IPTC IIM records.
    pub iptc: Vec<u8>,
    pub icc: Option<Vec<u8>>,
    /// Text chunks and comments, as keyword and text.
    pub texts: Vec<(String, String)>,
}

/// Whether the file is whole, and what it carries besides the image.
#[derive(Default)]
pub struct Layout {
    /// False for formats whose end we do not look for.
    pub checked: bool,
    pub truncated: bool,
    pub parts: Vec<Part>,
}

pub struct Part {
    /// With its article: "a motion video".
    pub name: &'static str,
    pub offset: usize,
    pub length: usize,
    /// Lies after the image's end without being declared by the container.
    pub is_trailer: bool,
}

impl Layout {
    /// For an image that ends at `end`, or is cut short if there is none.
    pub fn ending_at(bytes: &[u8], end: Option<usize>) -> Self {
        let end = end.filter(|&end| end <= bytes.len());
        let parts = end.map(|end| trailer::parts(bytes, end..bytes.len())).unwrap_or_default();
        Self { checked: true, truncated: end.is_none(), parts }
    }
}

pub const DAMAGED: &str = "Part of the pixel data is missing or damaged; the gaps are filler.";

/// Pillow's mode for eight-bit pixels of so many channels.
pub fn mode_of(channels: usize) -> &'static str {
    ["L", "LA", "RGB", "RGBA"][channels.clamp(1, 4) - 1]
}

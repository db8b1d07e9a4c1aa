//! One codec for each format. Modes, sizes and pixel values follow Pillow, because stored hashes do.

mod bmp;
pub mod encode;
mod frames;
mod gif;
pub mod heic;
pub mod heif;
pub mod hevc;
mod ico;
pub mod jpeg;
mod plain;
pub mod png;
pub mod png_rows;
pub mod psd;
pub mod raw;
pub mod tiff;
pub mod webp;
pub mod yuv;

use crate::api::Size;
use crate::containers::Format;
use crate::containers::{Blocks, Layout};
use crate::error::Result;
use crate::pixels::{Orientation, Raster};

pub trait Codec {
    fn header(&self, bytes: &[u8]) -> Result<Header>;

    /// Damage that leaves filler among the pixels is reported in `warnings`.
    fn decode(&self, bytes: &[u8], want: Want, warnings: &mut Vec<String>) -> Result<Raster>;

    /// The frames or pages from number `first`, which is at least 1, as a viewer shows them.
    fn frames<'a>(&self, _bytes: &'a [u8], _first: usize, _max_pixels: u64) -> Result<Frames<'a>> {
        Err(crate::error::unsupported("a further frame of this format"))
    }

    /// The numbers, ascending, of the later frames that are no pictures of their own, such as previews.
    fn auxiliary_frames(&self, _bytes: &[u8]) -> Vec<u32> {
        Vec::new()
    }

    /// Of each frame from the first, upright. Empty where all are as large as the first.
    fn frame_sizes(&self, _bytes: &[u8]) -> Vec<Option<Size>> {
        Vec::new()
    }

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
        Format::Raw => &raw::Raw,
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

/// The least that the caller needs. A later case serves an earlier one too.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Want {
    /// Luma with its alpha or on white, roughly, of at least this many pixels.
    Reduced {
        pixels: u64,
    },
    /// Exactly Pillow's luma; alpha may be dropped.
    Luma,
    Colour,
}

/// These are upright pictures in colour, each decoded when it is asked for.
pub type Frames<'a> = Box<dyn Iterator<Item = Result<Raster>> + 'a>;

pub const DAMAGED: &str = "Part of the pixel data is missing or damaged; the gaps are filler.";

/// Pillow's mode for eight-bit pixels of so many channels.
pub fn mode_of(channels: usize) -> &'static str {
    ["L", "LA", "RGB", "RGBA"][channels.clamp(1, 4) - 1]
}

//! Camera RAW. The largest preview stands for the picture, and the file's own tag turns it.

use super::jpeg::Jpeg;
use super::tiff::{Page, Tiff};
use super::{Codec, Header, Want};
use crate::api::{Failure, Size};
use crate::containers::ifd::tag;
use crate::containers::{Blocks, raw};
use crate::error::Result;
use crate::pixels::Raster;

/// On its longer side. Thumbnails have 160 to 296 pixels, and the smallest previews 320.
const MIN_PREVIEW_SIDE: u32 = 320;

pub struct Raw;

pub enum Coding<'a> {
    Jpeg(&'a [u8]),
    Page(Page<'a>),
}

pub struct Preview<'a> {
    pub coding: Coding<'a>,
    pub header: Header,
}

impl Preview<'_> {
    pub fn is_thumbnail(&self) -> bool {
        self.header.size.width.max(self.header.size.height) < MIN_PREVIEW_SIDE
    }

    pub fn decode(&self, want: Want, warnings: &mut Vec<String>) -> Result<Raster> {
        match &self.coding {
            Coding::Jpeg(bytes) => Jpeg.decode(bytes, want, warnings),
            Coding::Page(page) => page.decode(warnings),
        }
    }
}

/// Whether a page is a finished picture that is not simply a JPEG. Canon's page of 16 bits is not.
fn is_picture(page: &Page) -> bool {
    let is_jpeg = matches!(page.compression, 6 | 7) && page.pieces().count() < 2;
    let is_colour = matches!(page.tags.uint(tag::PHOTOMETRIC), Some(2 | 6));
    let is_there = |(start, length): (u64, Option<u64>)| {
        start.saturating_add(length.unwrap_or(0)) <= page.tags.reader.bytes.len() as u64
    };
    is_colour && !is_jpeg && page.bits == 8 && page.size.pixels() > 0 && page.pieces().last().is_some_and(is_there)
}

/// The largest first.
pub fn previews(bytes: &[u8]) -> Vec<Preview<'_>> {
    let jpegs = raw::jpegs(bytes).into_iter().filter_map(|jpeg| {
        Some(Preview { header: Header { frames: 1, ..Jpeg.header(jpeg).ok()? }, coding: Coding::Jpeg(jpeg) })
    });
    let pages = raw::pages(bytes).filter_map(|tags| Page::new(tags).ok()).filter(is_picture).map(|page| {
        let Size { width, height } = page.size;
        Preview { header: Header::still(width as usize, height as usize, "RGB"), coding: Coding::Page(page) }
    });
    let mut all: Vec<_> = jpegs.chain(pages).collect();
    all.sort_by_key(|preview| std::cmp::Reverse(preview.header.size.pixels()));
    all
}

fn largest(bytes: &[u8]) -> Result<Preview<'_>> {
    let lack = match previews(bytes).into_iter().next() {
        Some(preview) if !preview.is_thumbnail() => return Ok(preview),
        Some(_) => "only a thumbnail",
        None => "no preview",
    };
    Err(Failure::Unsupported(format!(
        "This is a camera RAW file ({}) with {lack}, and we do not develop sensor data. Its EXIF can be read.",
        raw::kind(bytes).unwrap_or("RAW")
    )))
}

impl Codec for Raw {
    fn header(&self, bytes: &[u8]) -> Result<Header> {
        Ok(largest(bytes)?.header)
    }

    fn decode(&self, bytes: &[u8], want: Want, warnings: &mut Vec<String>) -> Result<Raster> {
        largest(bytes)?.decode(want, warnings)
    }

    fn blocks(&self, bytes: &[u8]) -> Blocks {
        match raw::kind(bytes) {
            Some("RAF") => raw::blocks_of_raf(bytes),
            Some("RW2") => Blocks { exif: raw::exif_of_preview(bytes), ..Tiff.blocks(bytes) },
            Some("CR3") => raw::blocks_of_cr3(bytes),
            _ => Tiff.blocks(bytes),
        }
    }
}

//! TIFF and BigTIFF, upright. Also the headers of TIFF-based camera RAW.

mod assemble;
mod compression;
mod page;

use super::{Codec, Frames, Header, Want};
use crate::containers::ifd::{Directory, Reader, tag};
use crate::containers::photoshop;
use crate::containers::{Blocks, Layout};
use crate::error::{Result, malformed, short_header, unsupported};
use crate::pixels::{Orientation, Raster};
use page::Page;

pub use compression::unpack_bits;

pub struct Tiff;

fn first_page(bytes: &[u8]) -> Option<Directory<'_>> {
    Reader::new(bytes)?.pages().next()
}

/// A RAW file's first page is a preview at best, and must not pass for the picture.
fn raw_kind(first: &Directory) -> Option<&'static str> {
    let is_mosaic = |page: &Directory| matches!(page.uint(tag::PHOTOMETRIC), Some(32803 | 34892));
    let mut sub_pages = first.uints(tag::SUB_IFDS).take(8).filter_map(|at| first.reader.directory(at));
    match first.reader.bytes {
        [_, _, b'R' | b'O', ..] => Some("Olympus ORF"),
        [_, _, b'U', ..] => Some("Panasonic RW2"),
        [_, _, _, _, _, _, _, _, b'C', b'R', 2, ..] => Some("Canon CR2"),
        _ if first.bytes(tag::DNG_VERSION).is_some() => Some("DNG"),
        _ => (is_mosaic(first) || sub_pages.any(|page| is_mosaic(&page))).then_some("TIFF-based, such as NEF or ARW"),
    }
}

fn picture(bytes: &[u8]) -> Result<Page<'_>> {
    let first = first_page(bytes).ok_or_else(short_header)?;
    match raw_kind(&first) {
        Some(kind) => Err(unsupported(format_args!("a camera RAW file ({kind}; its EXIF can be read)"))),
        None => Page::new(first),
    }
}

impl Codec for Tiff {
    fn header(&self, bytes: &[u8]) -> Result<Header> {
        let page = picture(bytes)?;
        Ok(Header {
            size: page.orientation().size(page.size),
            mode: page.mode(),
            frames: page.tags.reader.pages().count() as u32,
            orientation: Some(Orientation::UPRIGHT),
        })
    }

    fn decode(&self, bytes: &[u8], _: Want, warnings: &mut Vec<String>) -> Result<Raster> {
        let page = picture(bytes)?;
        Ok(page.decode(warnings)?.oriented(page.orientation()))
    }

    fn frames<'a>(&self, bytes: &'a [u8], first: usize, max_pixels: u64) -> Result<Frames<'a>> {
        let decode = move |tags| {
            let page = Page::new(tags)?;
            super::frames::check_size(page.size, max_pixels)?;
            let mut damage = Vec::new();
            let pixels = page.decode(&mut damage)?.oriented(page.orientation());
            if damage.is_empty() { Ok(pixels) } else { Err(malformed("the pixel data of a page is damaged")) }
        };
        Ok(Box::new(Reader::new(bytes).ok_or_else(short_header)?.pages().skip(first).map(decode)))
    }

    fn blocks(&self, bytes: &[u8]) -> Blocks {
        let page = first_page(bytes);
        let get = |number| page.as_ref()?.bytes(number);
        Blocks {
            xmp: get(tag::XMP).map(Vec::from).into_iter().collect(),
            iptc: photoshop::iptc_records(get(tag::IPTC).or_else(|| get(tag::PHOTOSHOP)).unwrap_or_default()).into(),
            photoshop: get(tag::PHOTOSHOP).unwrap_or_default().into(),
            icc: get(tag::ICC_PROFILE).map(Vec::from),
            ..Blocks::default()
        }
    }

    fn layout(&self, bytes: &[u8]) -> Layout {
        let is_cut = |page: Page| {
            page.pieces().any(|(offset, length)| length.is_some_and(|n| offset.saturating_add(n) > bytes.len() as u64))
        };
        Layout { checked: true, truncated: picture(bytes).is_ok_and(is_cut), parts: Vec::new() }
    }
}

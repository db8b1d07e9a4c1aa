//! TIFF and BigTIFF, upright.

mod assemble;
mod compression;
mod page;

use super::{Codec, Frames, Header, Want};
use crate::api::Size;
use crate::containers::ifd::{Directory, Reader, tag};
use crate::containers::photoshop;
use crate::containers::{Blocks, Layout};
use crate::error::{Result, malformed, short_header};
use crate::pixels::{Orientation, Raster};

pub use compression::unpack_bits;
pub use page::Page;

pub struct Tiff;

fn first_page(bytes: &[u8]) -> Option<Directory<'_>> {
    Reader::new(bytes)?.pages().next()
}

fn picture(bytes: &[u8]) -> Result<Page<'_>> {
    Page::new(first_page(bytes).ok_or_else(short_header)?)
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

    fn auxiliary_frames(&self, bytes: &[u8]) -> Vec<u32> {
        /// Of the subfile type: a reduced copy of another page, and a mask.
        const DERIVED: u64 = 0b101;
        let is_derived = |page: &Directory| page.uint(tag::SUBFILE_TYPE).is_some_and(|kind| kind & DERIVED != 0);
        let pages = (0..).zip(Reader::new(bytes).into_iter().flat_map(Reader::pages)).skip(1);
        pages.filter(|(_, page)| is_derived(page)).map(|(number, _)| number).collect()
    }

    fn frame_sizes(&self, bytes: &[u8]) -> Vec<Option<Size>> {
        let size = |tags| Page::new(tags).ok().map(|page| page.orientation().size(page.size));
        Reader::new(bytes).into_iter().flat_map(Reader::pages).map(size).collect()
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

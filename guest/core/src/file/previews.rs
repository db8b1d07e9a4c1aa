//! The smaller copies of the picture that a camera stores with it.

use super::Image;
use crate::api::Input;
use crate::bytes::up_to;
use crate::containers::jpeg::segments::Frame;
use crate::containers::{Role, jpeg};
use crate::metadata::exif;

/// No camera's preview is larger, and a false one must not cost more than this.
const MAX_PIXELS: u64 = 16_000_000;
/// Of the places in an EXIF block that look like the start of a JPEG.
const MAX_TRIED: usize = 8;

impl Image {
    fn embedded(&self, bytes: &[u8]) -> Option<Self> {
        let input = Input { max_pixels: Some(self.max_pixels().min(MAX_PIXELS)), ..Input::new(bytes.into()) };
        Self::open(input, |_| None).ok().filter(|preview| preview.check_size().is_ok())
    }

    /// The EXIF thumbnail, and the largest preview if there is a larger one. An editor may renew the first and keep
    /// the second, which lies in the maker note or after the image.
    pub fn previews(&self) -> Vec<Self> {
        let thumbnail = self.exif().thumbnail.as_deref().and_then(|bytes| self.embedded(bytes));
        // A TIFF is its own EXIF block, and the JPEGs in it are its strips.
        let block =
            self.blocks.exif.as_ref().and(exif::block(self.format, self.bytes(), &self.blocks)).unwrap_or_default();
        let starts = memchr::memmem::find_iter(block, b"\xff\xd8\xff").take(MAX_TRIED);
        let in_block = starts.filter_map(|start| jpeg::first_image(&block[start..]));
        let declared = self.layout().parts.iter().filter(|part| part.role == Role::Preview);
        let after_image = declared.map(|part| up_to(self.bytes(), part.offset, part.length));
        let pixels = |bytes: &[u8]| Frame::of(bytes).map_or(0, |frame| (frame.width * frame.height) as u64);
        let smallest = thumbnail.as_ref().map_or(0, |thumbnail| thumbnail.header.size.pixels());
        let larger =
            in_block.chain(after_image).filter(|bytes| pixels(bytes) > smallest).max_by_key(|bytes| pixels(bytes));
        thumbnail.into_iter().chain(larger.and_then(|bytes| self.embedded(bytes))).collect()
    }
}

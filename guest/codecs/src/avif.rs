//! AVIF. Like Pillow, it leaves the container's turns to be applied as an orientation.

use heifer_isobmff::boxes::Property;
use image_forensics_core::bytes::be32;
use image_forensics_core::codecs::heif::{self, CodedItem, Container, Decoding};
use image_forensics_core::codecs::{Codec, Header, Want};
use image_forensics_core::containers::{Blocks, Layout};
use image_forensics_core::error::{Result, malformed};
use image_forensics_core::pixels::Raster;

pub struct Avif;

/// The number of samples in the first track.
fn frames(bytes: &[u8]) -> Option<usize> {
    let path = [b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsz"];
    be32(path.iter().try_fold(bytes, |within, kind| Some(heif::boxes(within).find(|child| child.0 == **kind)?.1))?, 8)
}

impl Codec for Avif {
    fn header(&self, bytes: &[u8]) -> Result<Header> {
        let container = Container::open(bytes)?;
        let primary = container.file.primary_id;
        let sample = container.file.referenced_items(primary, b"dimg").first().copied().unwrap_or(primary);
        let is_monochrome = |p: &Property| matches!(p, Property::Unknown(kind, config) if &kind.0 == b"av1C" && config.get(2).is_some_and(|flags| flags & 0x10 != 0));
        let mode = match container.alpha_item() {
            Some(_) => "RGBA",
            None if container.properties(sample).any(is_monochrome) => "L",
            None => "RGB",
        };
        let frames = frames(bytes).unwrap_or(1) as u32;
        Ok(Header { size: container.coded_size(primary)?, mode, frames, orientation: Some(container.orientation()) })
    }

    fn decode(&self, bytes: &[u8], want: Want, _: &mut Vec<String>) -> Result<Raster> {
        let av1: CodedItem =
            |container, id, limit| crate::av1::decode(&container.file.item_data(id).map_err(malformed)?, limit);
        Decoding::new(&Container::open(bytes)?, av1, true, want)?.primary()
    }

    fn blocks(&self, bytes: &[u8]) -> Blocks {
        heif::blocks(bytes)
    }

    fn layout(&self, bytes: &[u8]) -> Layout {
        heif::layout(bytes)
    }
}

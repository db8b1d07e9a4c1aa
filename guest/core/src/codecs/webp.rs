//! WebP.

use super::{Codec, Frames, Header, Want};
use crate::bytes::{le32, slice, up_to};
use crate::containers::{Blocks, Layout};
use crate::error::{Result, malformed};
use crate::pixels::Raster;
use image_webp::WebPDecoder;
use std::io::Cursor;

pub struct WebP;

/// The chunks from `at`, as type, payload, and the whole chunk.
fn chunks(bytes: &[u8], mut at: usize) -> impl Iterator<Item = (&[u8], &[u8], &[u8])> {
    std::iter::from_fn(move || {
        let (kind, data) = (slice(bytes, at, 4)?, up_to(bytes, at + 8, le32(bytes, at + 4)?));
        let whole = up_to(bytes, at, 8 + data.len().next_multiple_of(2));
        at += whole.len();
        Some((kind, data, whole))
    })
}

fn chunk<'a>(bytes: &'a [u8], wanted: &[u8]) -> Option<&'a [u8]> {
    chunks(bytes, 12).find(|(kind, ..)| *kind == wanted).map(|(_, data, _)| data)
}

pub fn is_lossless(bytes: &[u8]) -> bool {
    chunk(bytes, b"VP8L").is_some()
}

/// A file of nothing but the pixel chunks of one picture. Editors leave the header's flags out of
/// step with the metadata chunks, which the decoder would refuse.
fn still(container: &[u8], start: usize, size_less_one: &[u8]) -> Vec<u8> {
    let pixels: Vec<_> =
        chunks(container, start).filter(|(kind, ..)| matches!(*kind, b"ALPH" | b"VP8 " | b"VP8L")).collect();
    let mut body = b"WEBP".to_vec();
    if pixels.iter().any(|(kind, ..)| *kind == b"ALPH") {
        body.extend([&b"VP8X\x0a\0\0\0\x10\0\0\0"[..], size_less_one].concat());
    }
    for (.., whole) in pixels.iter() {
        body.extend(*whole);
    }
    [b"RIFF", &(body.len() as u32).to_le_bytes()[..], &body].concat()
}

pub fn decode_still(bytes: &[u8], at_most: crate::api::Size) -> Result<Raster> {
    let mut decoder = WebPDecoder::new(Cursor::new(bytes)).map_err(malformed)?;
    let (width, height) = decoder.dimensions();
    if width > at_most.width || height > at_most.height {
        return Err(malformed("a frame is larger than the canvas"));
    }
    let mut raster = Raster::filled(width as usize, height as usize, if decoder.has_alpha() { 4 } else { 3 }, 0);
    decoder.read_image(&mut raster.data).map_err(malformed)?;
    Ok(raster)
}

fn le24(bytes: &[u8], at: usize) -> usize {
    up_to(bytes, at, 3).iter().rfold(0, |v, &b| v << 8 | usize::from(b))
}

impl Codec for WebP {
    fn header(&self, bytes: &[u8]) -> Result<Header> {
        let mode = |alpha: bool| if alpha { "RGBA" } else { "RGB" };
        let Some(extended) = chunk(bytes, b"VP8X").filter(|data| data.len() >= 10) else {
            let decoder = WebPDecoder::new(Cursor::new(bytes)).map_err(malformed)?;
            let (width, height) = decoder.dimensions();
            return Ok(Header::still(width as usize, height as usize, mode(decoder.has_alpha())));
        };
        let flagged = extended[0] & 0x10 != 0 || chunk(bytes, b"ALPH").is_some();
        let alpha = chunk(bytes, b"VP8L").and_then(|data| data.get(4)).map_or(flagged, |bits| bits & 0x10 != 0);
        let frames = chunks(bytes, 12).filter(|(kind, ..)| *kind == b"ANMF").count().max(1) as u32;
        Ok(Header { frames, ..Header::still(le24(extended, 4) + 1, le24(extended, 7) + 1, mode(alpha)) })
    }

    fn decode(&self, bytes: &[u8], _: Want, _: &mut Vec<String>) -> Result<Raster> {
        let Header { size, mode, .. } = self.header(bytes)?;
        let Some(frame) = chunk(bytes, b"ANMF") else {
            return decode_still(&still(bytes, 12, up_to(chunk(bytes, b"VP8X").unwrap_or_default(), 4, 6)), size);
        };
        // libwebp puts the first frame on a clear canvas without blending.
        let channels = mode.len();
        let mut canvas = Raster::filled(size.width as usize, size.height as usize, channels, 0);
        let pixels = decode_still(&still(frame, 16, up_to(frame, 6, 6)), size)?.with_channels(channels);
        canvas.paste(&pixels, le24(frame, 0) * 2, le24(frame, 3) * 2);
        Ok(canvas)
    }

    fn frames<'a>(&self, bytes: &'a [u8], first: usize, _: u64) -> Result<Frames<'a>> {
        let decoder = image::codecs::webp::WebPDecoder::new(Cursor::new(bytes)).map_err(malformed)?;
        Ok(super::frames::of_animation(decoder, first))
    }

    fn blocks(&self, bytes: &[u8]) -> Blocks {
        let copy = |kind| chunk(bytes, kind).map(Vec::from);
        Blocks {
            exif: copy(b"EXIF"),
            xmp: copy(b"XMP ").into_iter().collect(),
            icc: copy(b"ICCP"),
            ..Blocks::default()
        }
    }

    fn layout(&self, bytes: &[u8]) -> Layout {
        Layout::ending_at(bytes, le32(bytes, 4).and_then(|length| length.checked_add(8)))
    }
}

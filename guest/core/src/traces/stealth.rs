//! "Stealth" generation notes: text in the lowest bits of the pixels, column by column.
//!
//! A 15-byte signature is followed by the length in bits, as 32 bits, and the text.

use crate::codecs::Want;
use crate::containers::Format;
use crate::file::Image;
use crate::metadata::Entry;
use crate::pixels::Raster;
use std::io::Read;

const MAX_TEXT: u64 = 1 << 20;
/// Generators write nothing larger, and a quick check should not decode more.
const MAX_PIXELS: u64 = 40_000_000;

fn in_channels(pixels: &Raster, channels: std::ops::Range<usize>, signature: &[u8]) -> Option<String> {
    let columns = (0..pixels.width).flat_map(|x| (0..pixels.height).map(move |y| pixels.rgba(x, y)));
    let mut bits = columns.flat_map(|pixel| channels.clone().map(move |channel| pixel[channel] & 1));
    let mut bytes = std::iter::from_fn(|| (0..8).try_fold(0, |byte, _| Some(byte << 1 | bits.next()?)));
    let head: Vec<u8> = bytes.by_ref().take(19).collect();
    let (kind, length) = head.strip_prefix(signature)?.split_at_checked(4)?;
    let body: Vec<u8> = bytes.take((crate::bytes::be32(length, 0)? / 8).min(MAX_TEXT as usize)).collect();
    let mut text = Vec::new();
    match kind {
        b"info" => text = body,
        b"comp" => _ = flate2::read::GzDecoder::new(&body[..]).take(MAX_TEXT).read_to_end(&mut text).ok()?,
        _ => return None,
    }
    Some(String::from_utf8_lossy(&text).into())
}

/// Only lossless files keep their lowest bits.
pub fn wants(image: &Image) -> Option<Want> {
    let can_hold = image.format == Format::Png && image.header.mode == "RGB"
        || matches!(image.format, Format::Png | Format::WebP) && image.header.mode == "RGBA";
    (can_hold && image.header.size.pixels() <= MAX_PIXELS).then_some(Want::Colour)
}

pub fn read(image: &Image) -> Option<Entry> {
    let pixels = image.pixels(wants(image)?).ok()?;
    let alpha = in_channels(&pixels, 3..4, b"stealth_png").map(|text| ("AlphaChannel", text));
    let (name, value) =
        alpha.or_else(|| in_channels(&pixels, 0..3, b"stealth_rgb").map(|text| ("ColourChannels", text)))?;
    Some(Entry { group: "Stealth".into(), name: name.into(), value })
}

//! Windows icons.

use super::plain::decode_with_image;
use super::png::Png;
use super::{Codec, Header, Want};
use crate::bytes::{le16, le32, up_to};
use crate::error::{Result, short_header};
use crate::pixels::Raster;
use std::cmp::Reverse;

pub struct Ico;

/// The directory entry and data of the icon that Pillow opens: the largest, then the shallowest.
fn chosen(bytes: &[u8]) -> Option<(&[u8; 16], &[u8])> {
    let side = |v: u8| if v == 0 { 256 } else { usize::from(v) };
    let depth = |entry: &[u8; 16]| match (le16(entry, 6), entry[2]) {
        (Some(bits @ 1..), _) => bits,
        (_, colours @ 2..) => usize::from(colours).next_power_of_two().ilog2() as usize,
        _ => 256,
    };
    let entries = up_to(bytes, 6, le16(bytes, 4)? * 16).as_chunks::<16>().0;
    let entry = entries.iter().min_by_key(|e| (Reverse(side(e[0]) * side(e[1])), depth(e)))?;
    Some((entry, up_to(bytes, le32(entry, 12)?, le32(entry, 8)?)))
}

impl Codec for Ico {
    fn header(&self, bytes: &[u8]) -> Result<Header> {
        let (_, data) = chosen(bytes).ok_or_else(short_header)?;
        if data.starts_with(b"\x89PNG") {
            return Png.header(data);
        }
        // The bitmap's height counts its transparency mask too.
        let (width, height) = le32(data, 4).zip(le32(data, 8)).ok_or_else(short_header)?;
        Ok(Header::still(width, height / 2, "RGBA"))
    }

    fn decode(&self, bytes: &[u8], want: Want, warnings: &mut Vec<String>) -> Result<Raster> {
        let (entry, data) = chosen(bytes).ok_or_else(short_header)?;
        if data.starts_with(b"\x89PNG") {
            return Png.decode(data, want, warnings);
        }
        let alone = [b"\0\0\x01\0\x01\0", &entry[..12], &22u32.to_le_bytes(), data].concat();
        decode_with_image(&alone, image::ImageFormat::Ico)
    }
}

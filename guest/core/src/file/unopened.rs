//! Metadata needs no readable header, so RAW files and damaged images give theirs.

use super::{Image, identify, label_warnings};
use crate::api::examining::Tags;
use crate::api::metadata::Exif;
use crate::api::{Failure, Input};
use crate::codecs::ExtraCodecs;
use crate::containers::{Blocks, Format, jpeg::segments};
use crate::error::Result;
use crate::metadata::{Listing, exif::ExifData, named, xmp::Xmp};

fn blocks(input: &Input, extra: ExtraCodecs) -> Result<(Format, Blocks, ExifData)> {
    let (format, codec) = identify(&input.bytes, extra)?;
    let blocks = codec.blocks(&input.bytes);
    let exif = ExifData::of(format, &input.bytes, &blocks);
    if exif.fields.is_empty()
        && let Err(Failure::Malformed(_)) = codec.header(&input.bytes)
    {
        Image::open(input.clone(), extra)?;
    }
    Ok((format, blocks, exif))
}

/// A JPEG's metadata ends where its first scan starts. Other formats may have theirs anywhere.
pub fn has_all_metadata(head: &[u8]) -> bool {
    Format::sniff(head) == Ok(Format::Jpeg) && segments::all(head).any(|segment| segment.marker == segments::SOS)
}

pub fn read_exif(input: &Input, extra: ExtraCodecs) -> Result<Exif> {
    let (format, _, exif) = blocks(input, extra)?;
    Ok(named::fields(&exif, label_warnings(input, format)))
}

pub fn read_tags(input: &Input, extra: ExtraCodecs) -> Result<Tags> {
    let (format, blocks, exif) = blocks(input, extra)?;
    Ok(Listing::of(format, &input.bytes, &blocks, &exif, &Xmp::parse(&blocks.xmp)).into_tags())
}

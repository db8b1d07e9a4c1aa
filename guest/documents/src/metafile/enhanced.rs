//! The records of an EMF that hold a bitmap (MS-EMF 2.3.1).

use super::plus::Objects;
use super::{Bitmaps, bitmap_file, damaged_bitmap};
use crate::api::Result;
use image_forensics_core::bytes::{le32, slice};

const END_OF_FILE: usize = 14;
const COMMENT: usize = 70;

/// Says where a record of this type has the places and lengths of its bitmap's header and pixels.
fn place_of_bitmap(kind: usize) -> Option<usize> {
    Some(match kind {
        // These are BITBLT, STRETCHBLT, MASKBLT, ALPHABLEND and TRANSPARENTBLT.
        76 | 77 | 78 | 114 | 116 => 84,
        // This is PLGBLT.
        79 => 96,
        // These are SETDIBITSTODEVICE and STRETCHDIBITS.
        80 | 81 => 48,
        // This is CREATEDIBPATTERNBRUSHPT, which fills a shape with a picture.
        94 => 16,
        _ => return None,
    })
}

fn bitmap_of(record: &[u8]) -> Option<Result<Vec<u8>>> {
    let at = place_of_bitmap(le32(record, 0)?)?;
    let piece = |at: usize| slice(record, le32(record, at)?, le32(record, at + 4)?);
    match piece(at).zip(piece(at + 8)) {
        // It only fills an area.
        Some(([], _)) => None,
        pieces => Some(pieces.map(|(header, pixels)| bitmap_file(header, pixels)).ok_or_else(damaged_bitmap)),
    }
}

/// Office for the Mac keeps what was pasted, as a PDF, in a comment that lists several formats.
fn pasted_pdf(comment: &[u8]) -> Option<Vec<u8>> {
    let start = memchr::memmem::find(comment.strip_prefix(b"GDIC")?, b"%PDF-")?;
    Some(comment[4 + start..].into())
}

pub fn bitmaps(file: &[u8]) -> Bitmaps {
    let (mut at, mut bitmaps, mut objects) = (0, Bitmaps::default(), Objects::default());
    while let Some(record) = le32(file, at + 4).filter(|&length| length >= 8).and_then(|length| slice(file, at, length))
    {
        match le32(record, 0) {
            Some(END_OF_FILE) => bitmaps.is_whole = true,
            Some(COMMENT) => {
                let comment = record.get(12..).unwrap_or_default();
                objects.read(comment.strip_prefix(b"EMF+").unwrap_or_default(), &mut bitmaps.all);
                bitmaps.all.extend(pasted_pdf(comment).map(Ok));
            }
            _ => bitmaps.all.extend(bitmap_of(record)),
        }
        at += record.len();
    }
    bitmaps
}

//! The bitmaps in Windows metafiles, which is how Office stores many pasted pictures. The drawing around them is not drawn.

mod enhanced;
mod plus;

use crate::api::{Kind, Result, damaged, unsupported};
use crate::bytes::Bytes;
use crate::files::{File, Files};
use crate::limits::Budget;
use image_forensics_core::bytes::{le16, le32, slice};

const CUT: &str = "The metafile is cut short or damaged, so bitmaps may be missing.";
const PLACEABLE_HEADER_BYTES: usize = 22;
const HEADER_BYTES: usize = 18;

/// Makes a file of a bitmap's header, with its palette, and its pixels. The header may say that these are a whole JPEG or PNG.
fn bitmap_file(header: &[u8], pixels: &[u8]) -> Vec<u8> {
    const FILE_HEADER_BYTES: usize = 14;
    const JPEG_OR_PNG: [Option<usize>; 2] = [Some(4), Some(5)];
    if le32(header, 0) >= Some(40) && JPEG_OR_PNG.contains(&le32(header, 16)) {
        return pixels[..le32(header, 20).filter(|&length| length > 0).unwrap_or(usize::MAX).min(pixels.len())].into();
    }
    let start = FILE_HEADER_BYTES + header.len();
    let [length, start] = [start + pixels.len(), start].map(|number| (number as u32).to_le_bytes());
    [&b"BM"[..], &length, &[0; 4], &start, header, pixels].concat()
}

/// Does the same for a header that its pixels follow directly.
fn packed_bitmap_file(bitmap: &[u8]) -> Option<Vec<u8>> {
    const BIT_FIELDS: usize = 3;
    let length = le32(bitmap, 0)?;
    let (bits, stated_colours, entry) =
        if length == 12 { (le16(bitmap, 10)?, 0, 3) } else { (le16(bitmap, 14)?, le32(bitmap, 32)?, 4) };
    let colours = if stated_colours == 0 && (1..=8).contains(&bits) { 1 << bits } else { stated_colours };
    let masks = if length == 40 && le32(bitmap, 16)? == BIT_FIELDS { 12 } else { 0 };
    let (header, pixels) =
        bitmap.split_at_checked(colours.checked_mul(entry)?.checked_add(length)?.checked_add(masks)?)?;
    Some(bitmap_file(header, pixels))
}

fn damaged_bitmap() -> crate::api::Problem {
    damaged("bitmap", "its record is damaged")
}

/// Gives the bitmap of one record of a WMF (MS-WMF 2.3.1), if it has one.
fn bitmap_of(record: &[u8]) -> Option<Result<Vec<u8>>> {
    let function = le16(record, 4)?;
    // A copy that only fills an area has no bitmap, and then its length is three words more than the high byte.
    let start = match function {
        0x0940 | 0x0b41 | 0x0922 | 0x0b23 if record.len() / 2 == (function >> 8) + 3 => return None,
        0x0922 | 0x0b23 => return Some(Err(unsupported("a bitmap in the form of one device"))),
        0x0940 => 22,
        0x0d33 => 24,
        0x0b41 => 26,
        0x0f43 => 28,
        _ => return None,
    };
    Some(record.get(start..).and_then(packed_bitmap_file).ok_or_else(damaged_bitmap))
}

/// The bitmaps of a metafile, in the order in which they are drawn.
#[derive(Default)]
struct Bitmaps {
    all: Vec<Result<Vec<u8>>>,
    /// This says whether the record that ends the file was reached.
    is_whole: bool,
}

fn in_wmf(file: &[u8]) -> Bitmaps {
    let mut at = HEADER_BYTES + if file.starts_with(b"\xd7\xcd") { PLACEABLE_HEADER_BYTES } else { 0 };
    let mut bitmaps = Bitmaps::default();
    while let Some(record) =
        le32(file, at).filter(|&words| words >= 3).and_then(|words| slice(file, at, words.checked_mul(2)?))
    {
        bitmaps.is_whole |= le16(record, 4) == Some(0);
        bitmaps.all.extend(bitmap_of(record));
        at += record.len();
    }
    bitmaps
}

pub fn open(bytes: &Bytes, budget: &Budget) -> Result<Files> {
    let file = budget.load(bytes)?;
    let is_enhanced = slice(&file, 40, 4) == Some(b" EMF");
    let (format, bitmaps) = if is_enhanced { ("EMF", enhanced::bitmaps(&file)) } else { ("WMF", in_wmf(&file)) };
    let mut files = Files::new(format);
    for bitmap in bitmaps.all {
        files.add("", File { kind: Kind::Embedded, name: None, content: bitmap.map(Bytes::from) }, budget)?;
    }
    files.add_gap((!bitmaps.is_whole).then(|| CUT.into()));
    Ok(files)
}

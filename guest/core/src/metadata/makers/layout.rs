//! Where each maker's directory starts, and what its offsets count from.

use crate::bytes::{le32, slice};
use crate::containers::ifd::{Directory, Reader};
use std::ops::Range;

#[derive(Clone, Copy)]
enum Origin {
    /// The EXIF block's header. Such offsets go stale when an editor moves the note.
    Block,
    /// So many bytes into the note.
    Note(usize),
}

/// The maker, the note's first bytes, where its directory starts, and the origin of its offsets.
const SIGNED: &[(&str, &[u8], usize, Origin)] = &[
    ("Apple", b"Apple iOS\0", 14, Origin::Note(0)),
    ("FujiFilm", b"FUJIFILM", 12, Origin::Note(0)),
    ("Nikon", b"Nikon\0\x02", 18, Origin::Note(10)),
    ("Olympus", b"OLYMP\0", 8, Origin::Block),
    ("Olympus", b"OLYMPUS\0", 12, Origin::Note(0)),
    ("Olympus", b"OM SYSTEM\0", 16, Origin::Note(0)),
    ("Panasonic", b"Panasonic\0", 12, Origin::Block),
    ("Panasonic", b"LEICA\0\0\0", 8, Origin::Block),
    ("Pentax", b"AOC\0", 6, Origin::Block),
    ("Pentax", b"PENTAX \0", 10, Origin::Note(0)),
    ("Pentax", b"RICOH\0II", 8, Origin::Note(0)),
    ("Pentax", b"RICOH\0MM", 8, Origin::Note(0)),
    ("Sony", b"SONY DSC ", 12, Origin::Block),
    ("Sony", b"SONY CAM ", 12, Origin::Block),
    ("Sony", b"SONY MOBILE", 12, Origin::Block),
];
/// These may start with the bare directory, and are told by the camera's make.
const BARE: [&str; 4] = ["Canon", "Nikon", "Samsung", "Sony"];

/// The count of entries has two bytes and is under 256, so its zero byte tells the byte order.
fn is_little_endian(directory: &[u8]) -> Option<bool> {
    match directory {
        [1..=255, 0, ..] => Some(true),
        [0, 1..=255, ..] => Some(false),
        _ => None,
    }
}

/// The values follow the directory, with or without the four bytes of a link to a next one. If they seem to start
/// elsewhere, outside the note or inside the directory, the note was moved by that much.
fn shift_of_moved(reader: Reader, start: usize, note: &Range<usize>) -> Option<i64> {
    /// Some Panasonics start their first value within the directory's last entry.
    const SLACK: usize = 2;
    let end = start + 2 + 12 * reader.uint(slice(reader.bytes, start, 2)?) as usize;
    // Canon ends its note with a TIFF header and the place where the note once stood.
    let footer = reader.bytes.get(note.clone())?.last_chunk::<8>()?;
    if footer.starts_with(if reader.little_endian { b"II*\0" } else { b"MM\0*" }) {
        return Some(note.start as i64 - reader.uint(&footer[4..]) as i64);
    }
    // An early Olympus note is the directory alone, and has its values elsewhere in the block.
    (end + 4 < note.end).then_some(())?;
    let first_value = reader.value_offsets(start).filter(|&offset| offset > 0).min()?;
    (!(end - SLACK..note.end).contains(&(first_value as usize))).then(|| end as i64 + 4 - first_value as i64)
}

/// The maker and the directory of the note that lies at `note` in the EXIF block.
pub fn open<'a>(tiff: &'a [u8], note: Range<usize>, make: &str) -> Option<(&'static str, Directory<'a>)> {
    let bytes = tiff.get(note.clone())?;
    let signed = SIGNED.iter().find(|(_, signature, ..)| bytes.starts_with(signature));
    let bare = || BARE.into_iter().find(|maker| make.to_lowercase().starts_with(&maker.to_lowercase()));
    let (maker, start, origin) = match signed {
        Some(&("FujiFilm", _, _, origin)) => ("FujiFilm", le32(bytes, 8)?, origin),
        Some(&(maker, _, start, origin)) => (maker, start, origin),
        None => (bare()?, 0, Origin::Block),
    };
    let little_endian = is_little_endian(bytes.get(start..)?)?;
    let (reader, start) = (Reader { bytes: tiff, little_endian, word: 4, first: 0, base: 0 }, note.start + start);
    let base = match origin {
        Origin::Block => shift_of_moved(reader, start, &note).unwrap_or(0),
        Origin::Note(at) => (note.start + at) as i64,
    };
    Some((maker, Reader { base, ..reader }.directory(start as u64)?))
}

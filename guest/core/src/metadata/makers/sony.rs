//! Sony's records, whose layout changes from one generation of cameras to the next.

use super::{Note, tags::byte_list};
use crate::bytes::{le16, le32, slice};
use crate::metadata::exif::plain_text;

/// The record is enciphered: a byte under this is stored as its cube, modulo this.
const MODULUS: u32 = 249;
/// The top byte of a count holds something else.
const COUNT_MASK: usize = 0x00ff_ffff;

/// Where tag 0x9050 has the shutter count, and the internal serial number with its length.
struct Places {
    count: usize,
    serial: Option<(usize, usize)>,
}

/// Models that are not listed are left unread, since a number from the wrong place would look just as good.
fn places(model: &str) -> Option<Places> {
    let is_among = |names: &str| names.split_whitespace().any(|name| name == model);
    let (count, serial) = if model.starts_with("SLT-") || is_among("ILCA-68 ILCA-77M2") {
        (0x32, Some((0xf0, 5)))
    } else if model.starts_with("NEX-") {
        (0x32, None)
    } else if is_among("ILCE-3000 ILCE-3500 ILCE-5000 ILCE-5100 ILCE-6000 ILCE-7 ILCE-7M2 ILCE-7R ILCE-7S ILCE-QX1") {
        (0x32, Some((0x7c, 4)))
    } else if is_among(
        "ILCE-6100 ILCE-6300 ILCE-6400 ILCE-6500 ILCE-6600 ILCE-7C ILCE-7M3 ILCE-7RM2 ILCE-7RM3 ILCE-7RM3A ILCE-7RM4
        ILCE-7RM4A ILCE-7SM2 ILCE-9 ILCE-9M2 ILCA-99M2 ZV-E10 ILCE-7M4 ILCE-7RM5 ILCE-7SM3 ILME-FX3",
    ) {
        (0x3a, Some((0x88, 6)))
    } else if model == "ILCE-1" {
        (0x3a, Some((0x8a, 6)))
    } else {
        return None;
    };
    Some(Places { count, serial })
}

fn deciphered(record: &[u8], at: usize, length: usize) -> Option<Vec<u8>> {
    let plain =
        |&stored: &u8| (0..MODULUS).find(|b| b.pow(3) % MODULUS == u32::from(stored)).map_or(stored, |b| b as u8);
    Some(slice(record, at, length)?.iter().map(plain).collect())
}

pub(super) fn shutter_count(note: &Note, record: &[u8]) -> Option<String> {
    Some((le32(&deciphered(record, places(note.model)?.count, 4)?, 0)? & COUNT_MASK).to_string())
}

pub(super) fn internal_serial_number(note: &Note, record: &[u8]) -> Option<String> {
    let (at, length) = places(note.model)?.serial?;
    Some(byte_list(&deciphered(record, at, length)?))
}

/// Eight digits, stored with their pairs in reverse order.
pub(super) fn serial_number(_: &Note, data: &[u8]) -> Option<String> {
    let digits: Vec<u8> = slice(data, 0, 8)?.rchunks(2).flatten().copied().collect();
    digits.iter().all(u8::is_ascii_digit).then(|| plain_text(digits.strip_prefix(b"0").unwrap_or(&digits)))
}

/// Before 2011 the count is in tag 0x0020, which is an index of records in most models.
pub(super) fn early_shutter_count(note: &Note, data: &[u8]) -> Option<String> {
    const INDEXED_LENGTH: usize = 20480;
    const RECORD_WITH_COUNT: usize = 0x0201;
    let is_among = |numbers: &[&str]| note.model.strip_prefix("DSLR-A").is_some_and(|number| numbers.contains(&number));
    let at = if data.len() == INDEXED_LENGTH {
        let row = (1..=le16(data, 0)?).find(|row| le16(data, 4 * row) == Some(RECORD_WITH_COUNT))?;
        le16(data, 4 * row + 2)? + if is_among(&["450", "500", "550"]) { 330 } else { 293 }
    } else {
        is_among(&["230", "290", "330", "380", "390", "850", "900"]).then_some(2118)?
    };
    Some((note.directory.reader.uint(slice(data, at, 4)?) as usize & COUNT_MASK).to_string())
}

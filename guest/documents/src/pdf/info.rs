//! What a PDF says of itself: its information dictionary and its XMP.

use super::streams;
use crate::limits::Budget;
use hayro_syntax::object::{DateTime, Dict, Stream};
use image_forensics_core::metadata::{Entry, xmp::Xmp};

/// Where PDFDocEncoding differs from Latin-1: the letters from 0x80 to 0xa0.
const PDF_DOC: &str = "•†‡…—–ƒ⁄‹›−‰„“”‘’‚™ﬁﬂŁŒŠŸŽıłœšž\u{fffd}€";

/// A text string is UTF-16 or UTF-8 if it starts with their mark, and else in PDF's own encoding.
pub fn text(bytes: &[u8]) -> String {
    let wide = |units: &[u8], read: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&units.as_chunks().0.iter().copied().map(read).collect::<Vec<_>>())
    };
    let character =
        |&byte: &u8| byte.checked_sub(0x80).and_then(|at| PDF_DOC.chars().nth(at.into())).unwrap_or(byte.into());
    let text = match bytes {
        [0xfe, 0xff, units @ ..] => wide(units, u16::from_be_bytes),
        [0xff, 0xfe, units @ ..] => wide(units, u16::from_le_bytes),
        [0xef, 0xbb, 0xbf, text @ ..] => String::from_utf8_lossy(text).into(),
        _ => bytes.iter().map(character).collect(),
    };
    text.trim_end_matches('\0').into()
}

/// The library gives an offset of zero both for UTC and where there is none, so zero is left out.
fn date(DateTime { year, month, day, hour, minute, second, utc_offset_hour, utc_offset_minute }: DateTime) -> String {
    let zone = ((utc_offset_hour, utc_offset_minute) != (0, 0))
        .then(|| format!("{utc_offset_hour:+03}:{utc_offset_minute:02}"));
    format!("{year:04}:{month:02}:{day:02} {hour:02}:{minute:02}:{second:02}{}", zone.unwrap_or_default())
}

pub fn entries(file: &hayro_syntax::Pdf, budget: &Budget) -> Vec<Entry> {
    let info = file.metadata();
    let known = [
        ("Title", info.title.as_deref().map(text)),
        ("Author", info.author.as_deref().map(text)),
        ("Subject", info.subject.as_deref().map(text)),
        ("Keywords", info.keywords.as_deref().map(text)),
        ("Creator", info.creator.as_deref().map(text)),
        ("Producer", info.producer.as_deref().map(text)),
        ("CreateDate", info.creation_date.map(date)),
        ("ModifyDate", info.modification_date.map(date)),
        ("PageCount", Some(file.pages().len().to_string())),
    ];
    let packet = file.xref().get::<Dict>(file.xref().root_id()).and_then(|root| root.get::<Stream>("Metadata"));
    let packet = packet.and_then(|stream| Some(streams::data(&stream, budget).ok()?.into_owned()));
    let entries = known.into_iter().filter_map(|(name, value)| Some(Entry::new("PDF", name, value?)));
    entries.chain(Xmp::parse(packet.as_slice()).entries()).collect()
}

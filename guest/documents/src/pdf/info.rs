//! What a PDF says of itself: its information dictionary and its XMP.

use super::streams;
use crate::limits::Budget;
use hayro_syntax::object::{DateTime, Stream};
use image_forensics_core::metadata::{Entry, xmp::Xmp};
use image_forensics_pdf::objects::{catalog, text};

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
    let packet = catalog(file).get::<Stream>("Metadata");
    let packet = packet.and_then(|stream| Some(streams::data(&stream, budget).ok()?.into_owned()));
    let entries = known.into_iter().filter_map(|(name, value)| Some(Entry::new("PDF", name, value?)));
    entries.chain(Xmp::parse(packet.as_slice()).entries()).collect()
}

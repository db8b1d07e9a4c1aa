//! Maker notes: the private directory in which a camera records its serial number, owner, lens and shutter count.
//!
//! `layout` finds the directory, and `tags` lists what we read from it. Names and values are ExifTool's, from its
//! published tag tables.

mod layout;
mod sony;
mod tags;

use super::Entry;
use super::exif::{ExifData, number_text, plain_text};
use crate::containers::ifd::{self, Directory};
use exif::Tag;
use tags::{Form, Row};

/// The groups of the entries.
pub const MAKERS: [&str; 9] =
    ["Apple", "Canon", "FujiFilm", "Nikon", "Olympus", "Panasonic", "Pentax", "Samsung", "Sony"];

/// No field that we read has more numbers than this.
const MAX_NUMBERS: usize = 16;

/// One directory of a maker note.
struct Note<'a> {
    directory: Directory<'a>,
    /// The camera's model, on which the place of some fields depends.
    model: &'a str,
}

/// `tiff` is the block that `exif` was read from.
pub fn entries(tiff: &[u8], exif: &ExifData) -> Vec<Entry> {
    let make = exif.text(Tag::Make).unwrap_or_default();
    let opened = exif.maker_note.clone().and_then(|place| layout::open(tiff, place, &make));
    opened.map(|(maker, directory)| entries_of(maker, directory, exif)).unwrap_or_default()
}

/// A CR3 has Canon's note as a TIFF of its own.
pub fn entries_of_cr3(tiff: &[u8], exif: &ExifData) -> Vec<Entry> {
    let directory = ifd::Reader::new(tiff).and_then(|reader| reader.pages().next());
    directory.map(|directory| entries_of("Canon", directory, exif)).unwrap_or_default()
}

fn entries_of(maker: &'static str, directory: Directory, exif: &ExifData) -> Vec<Entry> {
    let (model, mut values) = (exif.text(Tag::Model).unwrap_or_default(), Vec::new());
    Note { directory, model: &model }.read(tags::of(maker), &mut values);
    values.into_iter().map(|(name, value)| Entry::new(maker, name, value)).collect()
}

impl Note<'_> {
    fn read(&self, rows: &[Row], values: &mut Vec<(&'static str, String)>) {
        for &(tag, name, form) in rows {
            let Some(entry) = self.directory.entry(tag) else { continue };
            let value = match form {
                Form::Text => Some(plain_text(entry.data)),
                Form::Plain => Some(self.plain(entry)),
                Form::Signed { at, bytes } => self.signed(entry.data, at, bytes).map(|number| number.to_string()),
                Form::Special(decode) => decode(self, entry.data),
                Form::Directory(inner) => {
                    if let Some(child) = self.child(entry) {
                        child.read(inner, values);
                    }
                    continue;
                }
            };
            values.extend(value.filter(|value| !value.is_empty()).map(|value| (name, value)));
        }
    }

    /// A directory is either pointed to, or is the entry's own data.
    fn child(&self, entry: &ifd::Entry) -> Option<Self> {
        let reader = self.directory.reader;
        let start = if entry.data.len() == 4 { reader.resolve(reader.uint(entry.data))? } else { entry.offset };
        Some(Self { directory: reader.directory(start as u64)?, model: self.model })
    }

    /// Text or numbers, as the entry's type says.
    fn plain(&self, entry: &ifd::Entry) -> String {
        match super::exif::numbers(&super::exif::value_of(entry, self.directory.reader)) {
            Some(numbers) => numbers.into_iter().take(MAX_NUMBERS).map(number_text).collect::<Vec<_>>().join(" "),
            None => plain_text(entry.data),
        }
    }

    fn signed(&self, data: &[u8], at: usize, bytes: usize) -> Option<i64> {
        let unused_bits = 64 - 8 * bytes;
        Some((self.directory.reader.uint(crate::bytes::slice(data, at, bytes)?) as i64) << unused_bits >> unused_bits)
    }
}

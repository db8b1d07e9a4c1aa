//! EXIF, XMP, IPTC, ICC and text entries.

pub mod exif;
mod exif_names;
mod icc;
pub mod iptc;
pub mod named;
pub mod xmp;

use crate::api::metadata::Tag;
use crate::containers::Format;
use crate::text::clean;

const MAX_TAGS: usize = 10_000;
const MAX_VALUE: usize = 4096;

/// A metadata entry with its whole, uncleaned text.
pub struct Entry {
    pub group: String,
    pub name: String,
    pub value: String,
}

impl Entry {
    fn new(group: impl Into<String>, name: impl Into<String>, value: impl Into<String>) -> Self {
        Self { group: group.into(), name: name.into(), value: value.into() }
    }
}

pub fn entries(
    format: Format,
    exif: &exif::ExifData,
    xmp: &xmp::Xmp,
    blocks: &crate::containers::Blocks,
) -> Vec<Entry> {
    let text_group = if format == Format::Png { "PNG" } else { "File" };
    let texts = blocks.texts.iter().map(|(keyword, text)| Entry::new(text_group, capitalised(keyword), text));
    let icc = blocks.icc.as_deref().map(icc::entries).unwrap_or_default();
    exif.entries()
        .chain(xmp.entries())
        .chain(iptc::entries(&blocks.iptc))
        .chain(icc)
        .chain(texts)
        .take(MAX_TAGS)
        .collect()
}

impl From<Entry> for Tag {
    fn from(entry: Entry) -> Self {
        Self { group: clean(&entry.group, 60), name: clean(&entry.name, 120), value: clean(&entry.value, MAX_VALUE) }
    }
}

/// ExifTool's way with free-form names: `creation time` is `CreationTime`.
fn capitalised(name: &str) -> String {
    let word = |word: &str| {
        let mut chars = word.chars();
        chars.next().map_or(String::new(), |first| first.to_uppercase().chain(chars).collect())
    };
    name.split(' ').map(word).collect()
}

fn binary(length: usize) -> String {
    format!("(Binary data {length} bytes)")
}

/// Finds `key` in a table of `key name` pairs.
fn look_up(table: &'static str, key: &str) -> Option<&'static str> {
    table.split(',').find_map(|pair| pair.trim_start().strip_prefix(key)?.strip_prefix(' '))
}

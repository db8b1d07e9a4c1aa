//! EXIF, maker notes, XMP, IPTC, ICC and text entries.

pub mod capture;
mod details;
pub mod exif;
mod exif_names;
mod icc;
pub mod iptc;
pub mod makers;
pub mod named;
mod photoshop;
pub mod sidecar;
pub mod time;
pub mod xmp;

use crate::api::examining::Tags;
use crate::api::metadata::Tag;
use crate::containers::{Blocks, Format};
use crate::text::clean;

/// What is handed out. The checks read all entries, and all of each.
const MAX_TAGS: usize = 10_000;
const MAX_VALUE: usize = 4096;

/// A metadata entry with its whole, uncleaned text.
pub struct Entry {
    pub group: String,
    pub name: String,
    pub value: String,
}

impl Entry {
    pub fn new(group: impl Into<String>, name: impl Into<String>, value: impl Into<String>) -> Self {
        Self { group: group.into(), name: name.into(), value: value.into() }
    }
}

/// All of a file's metadata.
pub struct Listing {
    pub entries: Vec<Entry>,
    /// This is what could not be read, and why.
    pub warnings: Vec<String>,
}

impl Listing {
    pub fn of(format: Format, file: &[u8], blocks: &Blocks, exif: &exif::ExifData, xmp: &xmp::Xmp) -> Self {
        let text_group = if format == Format::Png { "PNG" } else { "File" };
        let (iptc, is_iptc_cut) = iptc::entries(&blocks.iptc);
        let mut entries: Vec<_> = exif.entries().collect();
        entries.extend(exif::block(format, file, blocks).into_iter().flat_map(|tiff| makers::entries(tiff, exif)));
        entries.extend(blocks.maker_directory.iter().flat_map(|tiff| makers::entries_of_cr3(tiff, exif)));
        entries.extend(xmp.entries().into_iter().chain(iptc).chain(photoshop::entries(&blocks.photoshop)));
        entries.extend(blocks.icc.iter().flat_map(|profile| icc::entries(profile)));
        entries.extend(blocks.texts.iter().map(|(keyword, text)| Entry::new(text_group, capitalised(keyword), text)));
        let faults = [blocks.damage, xmp.damage, is_iptc_cut.then_some("An IPTC record is cut off")];
        let faults = faults.into_iter().flatten().map(|fault| format!("{fault}, so some metadata could not be read."));
        Self { entries, warnings: named::damage_warning(exif).into_iter().chain(faults).collect() }
    }

    pub fn into_tags(self) -> Tags {
        let (count, mut warnings) = (self.entries.len(), self.warnings);
        if count > MAX_TAGS {
            warnings.push(format!("The file has {count} metadata entries; only the first {MAX_TAGS} are listed."));
        }
        if self.entries.iter().any(|entry| entry.value.len() > MAX_VALUE) {
            warnings.push(format!("Values of more than {MAX_VALUE} bytes are cut off, and end in \"…\"."));
        }
        Tags { tags: self.entries.into_iter().take(MAX_TAGS).map(Into::into).collect(), warnings }
    }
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

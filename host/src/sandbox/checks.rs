//! Holds what a guest returns against the WIT contract. A file may have taken the guest over.

use super::api::{Picture, Region, Size, Tile, diffing, hashing, inspection, matching, metadata, viewing};
use crate::error::{Code, Error, Result};
use serde_json::{Value, json};

const MAX_TEXT: usize = 4096;
const MAX_LIST: usize = 100;
/// What MCP clients accept: pixels a side, and bytes before base64.
pub const MAX_SIDE: u32 = 1568;
const MAX_INLINE_BYTES: usize = 525_000;

pub fn broken(how: &str) -> Error {
    Error::new(Code::ParseError, format!("The file cannot be read: the sandbox's result {how}."))
}

pub trait Checked: Sized {
    fn is_sound(&self) -> bool;

    fn checked(self) -> Result<Self> {
        if self.is_sound() { Ok(self) } else { Err(broken("breaks its contract")) }
    }
}

/// Text is bounded and free of control characters, and lists are short. A number that is not
/// finite has become null on the way here.
fn is_plain(value: &Value) -> bool {
    match value {
        Value::String(text) => {
            text.len() <= MAX_TEXT && !text.contains(|c: char| c.is_control() && !"\t\n\r".contains(c))
        }
        Value::Array(items) => items.len() <= MAX_LIST && items.iter().all(is_plain),
        Value::Object(fields) => fields.values().all(is_plain),
        _ => true,
    }
}

fn fits(region: &Region, size: Size) -> bool {
    let within =
        |start: u32, length: u32, side: u32| length > 0 && start.checked_add(length).is_some_and(|end| end <= side);
    within(region.x, region.width, size.width) && within(region.y, region.height, size.height)
}

fn is_hex(text: &str) -> bool {
    (1..=64).contains(&text.len()) && text.bytes().all(|b| b.is_ascii_hexdigit())
}

/// A PNG's signature, and its closing chunk.
fn is_png(picture: &Picture) -> bool {
    picture.mime_type == "image/png"
        && picture.bytes.starts_with(b"\x89PNG\r\n\x1a\n")
        && picture.bytes.ends_with(b"\0\0\0\0IEND\xaeB`\x82")
}

fn is_inline(picture: &Picture) -> bool {
    let is_jpeg = picture.mime_type == "image/jpeg" && picture.bytes.starts_with(b"\xff\xd8");
    (is_png(picture) || is_jpeg)
        && picture.size.width.max(picture.size.height) <= MAX_SIDE
        && picture.bytes.len() <= MAX_INLINE_BYTES
}

macro_rules! plain {
    ($($kind:ty),*) => {
        $(impl Checked for $kind {
            fn is_sound(&self) -> bool {
                is_plain(&json!(self))
            }
        })*
    };
}

plain!(
    metadata::Facts,
    metadata::Exif,
    metadata::Tag,
    matching::Likeness,
    super::api::verifying::Report,
    super::api::Failure
);

impl<T: Checked> Checked for Vec<T> {
    fn is_sound(&self) -> bool {
        self.len() <= 10_000 && self.iter().all(T::is_sound)
    }
}

impl<T: Checked> Checked for Option<T> {
    fn is_sound(&self) -> bool {
        self.iter().all(T::is_sound)
    }
}

impl<A: Checked, B: Checked> Checked for (A, B) {
    fn is_sound(&self) -> bool {
        self.0.is_sound() && self.1.is_sound()
    }
}

impl Checked for hashing::Hashes {
    fn is_sound(&self) -> bool {
        is_plain(&json!(self)) && self.values.iter().all(|hash| is_hex(&hash.hex))
    }
}

impl Checked for matching::Comparison {
    fn is_sound(&self) -> bool {
        let regions = [(self.likeness.region_a, self.size_a), (self.likeness.region_b, self.size_b)];
        is_plain(&json!(self))
            && [&self.phash_a, &self.phash_b].iter().all(|hash| is_hex(hash) && hash.len() == 16)
            && regions.iter().all(|(region, size)| region.is_none_or(|region| fits(&region, *size)))
    }
}

impl Checked for matching::Fingerprint {
    fn is_sound(&self) -> bool {
        self.data.len() < 1 << 16 && self.feature_keys.len() <= 512 && self.picture_keys.len() <= 8
    }
}

/// Tiles only go back into a sandbox, and the limit on a result bounds their size.
impl Checked for Tile {
    fn is_sound(&self) -> bool {
        true
    }
}

impl Checked for diffing::Difference {
    fn is_sound(&self) -> bool {
        is_plain(&json!([self.warnings, self.regions, self.shifts, self.preview_regions]))
            && self.diff_pixels <= self.total_pixels
            && self.regions.iter().all(|region| fits(&region.area, self.size))
            && self.full_picture.iter().all(is_png)
            && self.preview.iter().all(is_inline)
    }
}

impl Checked for inspection::Report {
    fn is_sound(&self) -> bool {
        let size = Size { width: self.facts.upright_width, height: self.facts.upright_height };
        is_plain(&json!(self))
            && self.findings.iter().flat_map(|finding| &finding.regions).all(|region| fits(region, size))
    }
}

/// A view, and whether it was asked for as a PNG file rather than for showing inline.
impl Checked for (viewing::View, bool) {
    fn is_sound(&self) -> bool {
        let (view, is_file) = self;
        is_plain(&json!([view.boxes, view.how_to_read, view.how_it_misleads, view.warnings]))
            && if *is_file { is_png(&view.picture) } else { is_inline(&view.picture) }
    }
}

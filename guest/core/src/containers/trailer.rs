//! Names what follows the end of an image.

use super::Part;
use crate::containers::format::{Format, other_kind};
use memchr::memmem;
use std::ops::Range;

pub fn parts(file: &[u8], range: Range<usize>) -> Vec<Part> {
    let bytes = &file[range.clone()];
    let part =
        |name, from: usize, to: usize| Part { name, offset: range.start + from, length: to - from, is_trailer: true };
    let is_padding = |bytes: &[u8]| bytes.iter().all(|b| matches!(b, 0 | 0xff | b'\n' | b'\r' | b' '));
    // Phones put a header of their own before the video, so it is searched for.
    let video =
        memmem::find_iter(bytes, b"ftyp").find(|&at| at >= 4 && bytes[at - 4..at - 1] == [0; 3]).map(|at| at - 4);
    let video = video.filter(|&at| Format::sniff(&bytes[at..]).is_err()).map(|at| (at, "a motion video (MP4)"));
    let archive = || memmem::find(bytes, b"PK\x03\x04").filter(|_| memmem::rfind(bytes, b"PK\x05\x06").is_some());
    let found = video.or_else(|| archive().map(|at| (at, "a ZIP archive")));
    let before = &bytes[..found.map_or(bytes.len(), |(at, _)| at)];
    let mut parts = Vec::new();
    if !is_padding(before) {
        let name = match Format::sniff(before) {
            Ok(Format::Jpeg) => "a second JPEG image",
            Ok(Format::Png) => "a second PNG image",
            _ if bytes.ends_with(b"SEFT") => "a Samsung metadata trailer",
            _ => other_kind(before).unwrap_or("unknown data"),
        };
        parts.push(part(name, 0, before.len()));
    }
    parts.extend(found.map(|(at, name)| part(name, at, bytes.len())));
    parts
}

//! Names what follows the end of an image.

use super::{MOTION_VIDEO, Part, Role};
use crate::bytes::contains;
use crate::containers::format::{Format, other_kind};
use memchr::memmem;
use std::ops::Range;

/// Cameras fill up their last block with whatever was in memory. The longest seen is just under this.
const MAX_PADDING: usize = 2048;

fn is_blank(bytes: &[u8]) -> bool {
    bytes.iter().all(|byte| matches!(byte, 0 | 0xff | b'\n' | b'\r' | b' '))
}

/// Does as `parts` does, for a JPEG with this EXIF block, which starts at `exif_start` in the file.
pub fn parts_of_camera_file(file: &[u8], range: Range<usize>, exif: &[u8], exif_start: usize) -> Vec<Part> {
    let is_recorded =
        |number: usize| [u32::to_le_bytes, u32::to_be_bytes].iter().any(|to| contains(exif, &to(number as u32)));
    let mut parts = parts(file, range);
    for part in parts.iter_mut().filter(|part| part.role == Role::Trailer) {
        let bytes = &file[part.offset..][..part.length];
        // Minolta overwrites the first byte of its preview.
        let start = memmem::find(bytes, b"\xd8\xff").and_then(|at| at.checked_sub(1));
        let start = start.filter(|&at| is_blank(&bytes[..at]) || at < MAX_PADDING).map(|at| part.offset + at);
        let end = part.offset + part.length;
        // The maker note records where its preview is, or how long.
        let is_preview =
            |&start: &usize| [start, start.saturating_sub(exif_start), end - start].into_iter().any(is_recorded);
        let is_text = str::from_utf8(bytes).is_ok_and(|text| !text.trim().contains(char::is_control));
        if let Some(offset) = start.filter(is_preview) {
            *part = Part { name: "the camera's preview image", offset, length: end - offset, role: Role::Preview };
        } else if part.name == UNKNOWN && part.length < MAX_PADDING && !is_text {
            (part.name, part.role) = ("padding", Role::Expected);
        }
    }
    parts
}

const UNKNOWN: &str = "unknown data";

pub fn parts(file: &[u8], range: Range<usize>) -> Vec<Part> {
    let bytes = &file[range.clone()];
    let part =
        |(name, role), from: usize, to: usize| Part { name, offset: range.start + from, length: to - from, role };
    // Phones put a header of their own before the video, so it is searched for.
    let video =
        memmem::find_iter(bytes, b"ftyp").find(|&at| at >= 4 && bytes[at - 4..at - 1] == [0; 3]).map(|at| at - 4);
    let video = video.filter(|&at| Format::sniff(&bytes[at..]).is_err()).map(|at| (at, (MOTION_VIDEO, Role::Trailer)));
    let archive = || memmem::find(bytes, b"PK\x03\x04").filter(|_| memmem::rfind(bytes, b"PK\x05\x06").is_some());
    let appended = video.or_else(|| archive().map(|at| (at, ("a ZIP archive", Role::Foreign))));
    let before = &bytes[..appended.map_or(bytes.len(), |(at, _)| at)];
    let mut parts = Vec::new();
    if !is_blank(before) {
        let kind = match Format::sniff(before) {
            Ok(Format::Jpeg) => ("a second JPEG image", Role::Trailer),
            Ok(Format::Png) => ("a second PNG image", Role::Trailer),
            _ if bytes.ends_with(b"SEFT") => ("a Samsung metadata trailer", Role::Trailer),
            _ => match other_kind(before) {
                Some(name) if name.contains("JSON") || name.contains("XML") => (name, Role::Trailer),
                Some(name) => (name, Role::Foreign),
                None => (UNKNOWN, Role::Trailer),
            },
        };
        parts.push(part(kind, 0, before.len()));
    }
    parts.extend(appended.map(|(at, kind)| part(kind, at, bytes.len())));
    parts
}

//! Text from a user, a file name or a server, made safe to show.

pub use super::wording::{count, count_of_gaps, in_sentence, listed};
use crate::engine::base::{Result, is_hidden};
use std::path::Path;

/// Puts a text on one line of about `limit` bytes at most, with hidden characters spelled out.
pub fn printable(text: &str, limit: usize) -> String {
    let mut out = String::new();
    for c in text.chars() {
        if out.len() >= limit {
            out.push('…');
            break;
        } else if is_hidden(c) {
            out.extend(c.escape_default());
        } else {
            out.push(c);
        }
    }
    out
}

/// A path as results give it. One that has hidden characters, or is not UTF-8, becomes a `file://` URL: that is
/// plain text, tells any two names apart, and opens the file wherever a path does.
pub fn shown_path(path: &Path) -> String {
    match path.to_str() {
        Some(text) if !text.contains(is_hidden) => text.into(),
        _ => std::path::absolute(path)
            .ok()
            .and_then(|path| url::Url::from_file_path(path).ok())
            .map_or_else(|| printable(&path.to_string_lossy(), usize::MAX), String::from),
    }
}

/// Names a file, or a picture inside it, for a person.
pub fn shown_place(path: &Path, part: Option<&str>) -> String {
    match part {
        Some(part) => format!("{}, part {part}", shown_path(path)),
        None => shown_path(path),
    }
}

pub fn serialize_path<S: serde::Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&shown_path(path))
}

pub fn serialize_paths<S: serde::Serializer>(paths: &[std::path::PathBuf], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(paths.iter().map(|path| shown_path(path)))
}

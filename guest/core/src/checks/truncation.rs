//! Whether the file is whole.

use super::Finding;
use crate::file::Image;

pub fn check(image: &Image) -> Finding {
    let innocent =
        ["A download, copy or recovery was interrupted.", "Some writers leave the end marker off a whole image."];
    let summary = match image.layout() {
        layout if layout.truncated => {
            "The file ends before its end marker. Any missing pixels are filler, not evidence."
        }
        _ if image.has_filler() => "Part of the pixel data is missing or damaged. The gaps are filler, not evidence.",
        layout if layout.checked => return Finding::not_found("The file runs to its proper end."),
        _ => {
            return Finding::not_applicable(format!("{} files have no end marker to look for.", image.format.name()));
        }
    };
    Finding::weak(summary, &innocent).number("file_size_bytes", image.bytes().len() as f64)
}

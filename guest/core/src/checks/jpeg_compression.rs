//! How the JPEG was last saved.

use super::Finding;
use crate::containers::Format;
use crate::containers::jpeg::{segments::Frame, tables};
use crate::file::Image;

pub fn check(image: &Image) -> Finding {
    let parts = (image.format == Format::Jpeg).then(|| Frame::of(image.bytes()).zip(tables::quality(image.bytes())));
    let Some((frame, quality)) = parts.flatten() else {
        return Finding::not_applicable("This is not a JPEG with quantisation tables.");
    };
    let subsampling = match frame.subsampling() {
        None if frame.components.len() == 1 => "gray",
        Some((1, 1)) => "4:4:4",
        Some((2, 1)) => "4:2:2",
        Some((2, 2)) => "4:2:0",
        Some((1, 2)) => "4:4:0",
        Some((4, 1)) => "4:1:1",
        Some((4, 2)) => "4:1:0",
        _ => "irregular",
    };
    let (about, tables, meaning) = if quality.standard {
        ("", "standard", "Websites, editors and many phones use standard tables.")
    } else {
        ("about ", "custom", "Cameras, Adobe and Apple use custom tables.")
    };
    let summary =
        format!("Last saved as JPEG at quality {about}{}, {subsampling}, with {tables} tables.", quality.estimate);
    Finding::neutral(summary, &[meaning])
        .number("quality", f64::from(quality.estimate))
        .text("subsampling", Some(subsampling))
        .text("tables", Some(tables))
        .flag("progressive", frame.is_progressive())
}

//! Checks on the file's structure and labels.

use crate::api::inspection::Finding;
use crate::codecs::jpeg::{segments::Frame, tables};
use crate::format::Format;
use crate::image::{Image, wrong_labels};
use exif::Tag;

pub fn dimension_mismatch(image: &Image) -> Finding {
    const CHECK: &str = "dimension_mismatch";
    let recorded =
        |tag, name| image.exif().uint(tag).or_else(|| image.xmp().get(name)?.parse().ok()).filter(|&side| side > 0);
    let Some((width, height)) =
        recorded(Tag::PixelXDimension, "ExifImageWidth").zip(recorded(Tag::PixelYDimension, "ExifImageHeight"))
    else {
        return Finding::not_applicable(CHECK, "The metadata records no image size.");
    };
    let size = image.header.size;
    let finding = if [(width, height), (height, width)].contains(&(size.width, size.height)) {
        Finding::not_found(CHECK, "The image has the size that its metadata records.")
    } else {
        let shape = |a: u32, b: u32| f64::from(a.max(b)) / f64::from(a.min(b));
        let change = if (shape(width, height) / shape(size.width, size.height) - 1.0).abs() < 0.01 {
            "resized"
        } else {
            "cropped"
        };
        Finding::found(
            CHECK,
            format!(
                "The metadata records {width} x {height} pixels but the image is {} x {}, as if {change} afterwards.",
                size.width, size.height
            ),
            &[
                "Sharing, uploading and exporting often resize a picture and keep its metadata.",
                "Some cameras record the sensor's size, not the picture's.",
            ],
        )
    };
    finding
        .number("recorded_width", f64::from(width))
        .number("recorded_height", f64::from(height))
        .number("width", f64::from(size.width))
        .number("height", f64::from(size.height))
}

pub fn jpeg_compression(image: &Image) -> Finding {
    const CHECK: &str = "jpeg_compression";
    let parts = (image.format == Format::Jpeg).then(|| Frame::of(image.bytes()).zip(tables::quality(image.bytes())));
    let Some((frame, quality)) = parts.flatten() else {
        return Finding::not_applicable(CHECK, "This is not a JPEG with quantisation tables.");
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
        (
            "",
            "standard",
            "Standard tables are usual for websites, messaging apps and editors, but many phones use them too.",
        )
    } else {
        ("about ", "custom", "Custom tables are usual for cameras and for Adobe's and Apple's software.")
    };
    let summary =
        format!("Last saved as JPEG at quality {about}{}, {subsampling}, with {tables} tables.", quality.estimate);
    Finding::found(CHECK, summary, &[meaning])
        .number("quality", f64::from(quality.estimate))
        .text("subsampling", Some(subsampling))
        .text("tables", Some(tables))
        .flag("progressive", frame.is_progressive())
}

pub fn embedded_data(image: &Image) -> Finding {
    const CHECK: &str = "embedded_data";
    const LISTED: usize = 12;
    let layout = image.layout();
    let mut parts: Vec<_> = layout
        .parts
        .iter()
        .map(|part| (part.name, format!("{} bytes at offset {}", part.length, part.offset)))
        .collect();
    for (property, name) in [("DepthImage", "a depth map"), ("ImageData", "a further image")] {
        parts.extend(
            image
                .xmp()
                .get(property)
                .map(|data| (name, format!("about {} bytes in the XMP metadata", data.len() / 4 * 3))),
        );
    }
    if parts.is_empty() {
        return match layout.checked {
            true => Finding::not_found(CHECK, "The file holds no further image, video or trailing data."),
            false => Finding::not_applicable(
                CHECK,
                format!("{} files are not searched for further data.", image.format.name()),
            ),
        };
    }
    let mut names: Vec<_> = parts.iter().take(LISTED).map(|part| part.0).collect();
    names.dedup();
    let finding = Finding::found(
        CHECK,
        format!("Besides the image, the file holds {}.", names.join(", ")),
        &["Phones and cameras add motion video, gain maps, depth maps, previews and notes of their own."],
    );
    let listed = parts.iter().take(LISTED).zip(1..);
    listed.fold(finding.number("parts", parts.len() as f64), |finding, ((name, place), n)| {
        finding.text(&format!("part_{n}"), Some(format!("{name}: {place}")))
    })
}

pub fn truncation(image: &Image) -> Finding {
    const CHECK: &str = "truncation";
    let innocent =
        ["A download, copy or recovery was interrupted.", "Some writers leave the end marker off a whole image."];
    let summary = match image.layout() {
        layout if layout.truncated => {
            "The file ends before its end marker. Any missing pixels are filler, not evidence."
        }
        _ if image.has_filler() => "Part of the pixel data is missing or damaged. The gaps are filler, not evidence.",
        layout if layout.checked => return Finding::not_found(CHECK, "The file runs to its proper end."),
        _ => {
            return Finding::not_applicable(
                CHECK,
                format!("{} files have no end marker to look for.", image.format.name()),
            );
        }
    };
    Finding::found(CHECK, summary, &innocent).number("file_size_bytes", image.bytes().len() as f64)
}

pub fn format_mismatch(image: &Image) -> Finding {
    const CHECK: &str = "format_mismatch";
    let (name, wrong) = (image.format.name(), wrong_labels(&image.input, image.format));
    if image.input.extension.is_none() && image.input.content_type.is_none() {
        return Finding::not_applicable(CHECK, "The file came with no extension or Content-Type.");
    } else if wrong.is_empty() {
        return Finding::not_found(CHECK, format!("The file is labelled as what it is: {name}."));
    }
    let innocent = ["Websites convert pictures and keep the name; people rename files to make a program accept them."];
    let finding =
        Finding::found(CHECK, format!("The bytes are {name}, but the file is labelled as something else."), &innocent);
    wrong.into_iter().fold(finding.text("format", Some(name)), |finding, (kind, label)| finding.text(kind, Some(label)))
}

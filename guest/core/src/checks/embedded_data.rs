//! What the file holds besides its picture.

use super::Finding;
use crate::containers::{Format, Role};
use crate::file::Image;

pub fn check(image: &Image) -> Finding {
    const LISTED: usize = 12;
    let layout = image.layout();
    let mut parts: Vec<_> = layout
        .parts
        .iter()
        .map(|part| (part.name, format!("{} bytes at offset {}", part.length, part.offset)))
        .collect();
    for (prefix, property, name) in
        [("GDepth", "DepthImage", "a depth map"), ("GImage", "ImageData", "a further image")]
    {
        parts.extend(
            image
                .xmp()
                .get(prefix, property)
                .map(|data| (name, format!("about {} bytes in the XMP metadata", data.len() / 4 * 3))),
        );
    }
    // The layout names those of a JPEG one by one.
    if image.format != Format::Jpeg && image.header.frames > 1 {
        parts.insert(0, ("further frames or pages", format!("{} in all", image.header.frames)));
    }
    if parts.is_empty() {
        return match layout.checked {
            true => Finding::not_found("It holds nothing further."),
            false => {
                Finding::not_applicable(format!("{} files are not searched for further data.", image.format.name()))
            }
        };
    }
    let mut names: Vec<_> = parts.iter().take(LISTED).map(|part| part.0).collect();
    names.dedup();
    let summary = format!("Besides the image, the file holds {}.", names.join(", "));
    let finding = if layout.parts.iter().any(|part| part.role == Role::Foreign) {
        Finding::weak(
            summary,
            &["Some apps store their own files in a picture, and recovery tools glue files together."],
        )
    } else {
        let innocent = "Animations and scans have frames and pages. Phones and cameras add motion video, gain maps, \
            depth maps, previews and notes of their own.";
        Finding::neutral(summary, &[innocent])
    };
    let listed = parts.iter().take(LISTED).zip(1..);
    listed.fold(finding.number("parts", parts.len() as f64), |finding, ((name, place), n)| {
        finding.text(&format!("part_{n}"), Some(format!("{name}: {place}")))
    })
}

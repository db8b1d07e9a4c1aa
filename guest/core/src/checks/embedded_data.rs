//! What the file holds besides its picture.

use super::Finding;
use crate::file::Image;

pub fn check(image: &Image) -> Finding {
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
            true => Finding::not_found("The file holds no further image, video or trailing data."),
            false => {
                Finding::not_applicable(format!("{} files are not searched for further data.", image.format.name()))
            }
        };
    }
    let mut names: Vec<_> = parts.iter().take(LISTED).map(|part| part.0).collect();
    names.dedup();
    let finding = Finding::neutral(
        format!("Besides the image, the file holds {}.", names.join(", ")),
        &["Phones and cameras add motion video, gain maps, depth maps, previews and notes of their own."],
    );
    let listed = parts.iter().take(LISTED).zip(1..);
    listed.fold(finding.number("parts", parts.len() as f64), |finding, ((name, place), n)| {
        finding.text(&format!("part_{n}"), Some(format!("{name}: {place}")))
    })
}

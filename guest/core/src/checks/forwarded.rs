//! Whether the file is saved as a messenger saves, which explains why it has no metadata.

use super::Finding;
use crate::containers::jpeg::segments::{self, Frame};
use crate::file::Image;

/// These are the first rows of WhatsApp's two luma tables, which no camera or editor is known to use.
const WHATSAPP_ROWS: [[u16; 8]; 2] = [[6, 6, 6, 7, 10, 15, 22, 34], [8, 8, 8, 9, 13, 19, 28, 43]];

/// WhatsApp writes a progressive JPEG with its own table, and no metadata but the JFIF segment.
fn is_from_whatsapp(image: &Image) -> bool {
    let is_metadata = |segment: segments::Segment| (0xe1..=0xef).contains(&segment.marker);
    image.luma_table().is_some_and(|table| WHATSAPP_ROWS.iter().any(|row| table.starts_with(row)))
        && Frame::of(image.bytes()).is_some_and(|frame| frame.is_progressive())
        && !segments::head(image.bytes()).any(is_metadata)
}

/// Meta's services put a token of their own into an IPTC field.
fn is_from_meta(image: &Image) -> bool {
    image.entries().iter().any(|entry| entry.name == "SpecialInstructions" && entry.value.starts_with("FBMD"))
}

pub fn check(image: &Image) -> Finding {
    let service = if is_from_whatsapp(image) {
        "WhatsApp"
    } else if is_from_meta(image) {
        "Facebook or Instagram"
    } else {
        return Finding::not_found("No sign of WhatsApp or Meta.");
    };
    let summary = format!(
        "It is saved as {service} saves a picture, which removes the camera, the date and the place. Ask for the original file."
    );
    Finding::neutral(summary, &["Most people send pictures this way."]).text("service", Some(service))
}

//! A picture that names a phone, but has neither that phone's maker note nor its encoder.

use super::{Finding, is_named_in};
use crate::containers::Format;
use crate::containers::jpeg::{segments, tables};
use crate::file::Image;
use crate::metadata::capture::{MAKES, MODELS};

/// These make no camera but those in phones.
const PHONE_MAKES: [&str; 13] = [
    "Apple", "Google", "Xiaomi", "Huawei", "Honor", "OnePlus", "Oppo", "vivo", "realme", "Motorola", "Nokia", "HMD",
    "HTC",
];
/// Samsung and Sony make other cameras too, so their phones are told by the model.
const PHONE_MODELS: [&str; 7] = ["iPhone", "Pixel", "SM-", "GT-", "Galaxy", "Xperia", "XQ-"];

const JFIF: u8 = 0xe0;
const EXIF: u8 = 0xe1;
const QUANTISATION: u8 = 0xdb;

fn names_phone(image: &Image) -> bool {
    let has = |keys, names: &[&str]| {
        image.clues().text(keys).is_some_and(|(text, _)| names.iter().any(|name| is_named_in(text, name)))
    };
    has(MAKES, &PHONE_MAKES) || has(MODELS, &PHONE_MODELS)
}

/// Says whether libjpeg wrote it, as it does for most programs: it gives each table a segment of its own, where a
/// phone's hardware writes one for all. Apple's software does that too, but not with the standard tables. An Android
/// phone that uses libjpeg puts its EXIF before the library's JFIF segment, where a program puts it after.
fn is_from_a_program(bytes: &[u8], is_apple: bool) -> bool {
    let markers: Vec<_> = segments::head(bytes).map(|segment| segment.marker).collect();
    let has_separate_tables = markers.iter().filter(|&&marker| marker == QUANTISATION).count() > 1;
    if is_apple {
        return has_separate_tables && tables::quality(bytes).is_some_and(|quality| quality.standard);
    }
    has_separate_tables && !(markers.starts_with(&[EXIF]) && markers.contains(&JFIF))
}

pub fn check(image: &Image) -> Finding {
    if !names_phone(image) {
        return Finding::not_applicable("The file names no phone.");
    } else if image.exif().maker_note.is_some() {
        return Finding::not_found("It has a maker note.");
    }
    let is_apple = image.clues().text(MODELS).is_some_and(|(model, _)| is_named_in(model, "iPhone"));
    let is_foreign = match image.format {
        Format::Jpeg => is_from_a_program(image.bytes(), is_apple),
        Format::Heif | Format::Raw => false,
        _ => true,
    };
    if !is_foreign {
        return Finding::not_found("It is encoded as by a phone.");
    }
    let summary = "It names a phone, but has neither that phone's maker note nor its encoder. A program saved it, and the \
        camera data may have been copied in.";
    Finding::weak(summary, &["An app or a website that shrinks or converts a photo often keeps only the common tags."])
}

//! What the metadata says of the software that a file went through, and of where it was made.

use crate::api::inspection::Finding;
use crate::image::Image;
use crate::metadata::{Entry, named};

/// Programs that edit or convert pictures. A camera's firmware version is none of these.
const EDITORS: &[&str] = &[
    "Lightroom",
    "Camera Raw",
    "Photoshop",
    "Illustrator",
    "Fireworks",
    "ImageReady",
    "Adobe Express",
    "GIMP",
    "Affinity",
    "Pixelmator",
    "Photomator",
    "Paint.NET",
    "PaintShop",
    "Paint Shop",
    "Corel",
    "Krita",
    "Inkscape",
    "Canva",
    "Figma",
    "Photopea",
    "Pixlr",
    "Fotor",
    "PicsArt",
    "Snapseed",
    "VSCO",
    "Facetune",
    "FaceApp",
    "Meitu",
    "Lensa",
    "Remini",
    "Luminar",
    "Capture One",
    "Capture NX",
    "ViewNX",
    "Digital Photo Professional",
    "DxO",
    "darktable",
    "RawTherapee",
    "digiKam",
    "Shotwell",
    "Topaz",
    "ON1 ",
    "ACDSee",
    "ACD Systems",
    "Picasa",
    "iPhoto",
    "Aperture",
    "PhotoScape",
    "PhotoFiltre",
    "PhotoDirector",
    "IrfanView",
    "XnView",
    "FastStone",
    "Windows Photo",
    "Microsoft Photo",
    "ImageMagick",
    "GraphicsMagick",
    "GraphicConverter",
    "Procreate",
    "Clip Studio",
    "Hugin",
    "Photomatix",
    "Polarr",
    "Magic Editor",
];

const SOFTWARE_TAGS: &[(&str, &str)] = &[
    ("Software", "software"),
    ("ProcessingSoftware", "processing_software"),
    ("ImageEditingSoftware", "image_editing_software"),
    ("CreatorTool", "creator_tool"),
    ("OriginatingProgram", "originating_program"),
    ("HistorySoftwareAgent", "history_software"),
];

fn editor_in(text: &str) -> Option<&'static str> {
    let text = text.to_lowercase();
    let starts_a_word = |(at, _): (usize, &str)| !text[..at].ends_with(char::is_alphabetic);
    EDITORS.iter().find(|name| text.match_indices(&name.to_lowercase()).any(starts_a_word)).map(|name| name.trim())
}

/// Each step as "action, by software, at time".
fn history(image: &Image) -> Vec<String> {
    let properties: Vec<_> =
        image.xmp().properties.iter().filter(|p| p.prefix == "xmpMM" && p.name.starts_with("History")).collect();
    let step = |step: &[&crate::metadata::xmp::Property]| {
        let field = |name: &str| step.iter().find(|p| p.name == name).map(|p| p.value.as_str());
        ["HistoryAction", "HistorySoftwareAgent", "HistoryWhen"]
            .into_iter()
            .filter_map(field)
            .collect::<Vec<_>>()
            .join(", ")
    };
    properties.chunk_by(|a, b| a.item == b.item).map(step).filter(|step| !step.is_empty()).collect()
}

pub fn editing_software(image: &Image, entries: &[Entry]) -> Finding {
    const CHECK: &str = "editing_software";
    let named = |&(tag, key): &(&str, &'static str)| {
        entries.iter().filter(|e| e.name == tag).map(|e| (key, e.value.as_str())).collect::<Vec<_>>()
    };
    let mut mentions: Vec<_> = SOFTWARE_TAGS.iter().flat_map(named).collect();
    // Comments are free text, so only the forms that editors write themselves count.
    let is_credit = |text: &str| {
        ["created with", "file written by", "processed by", "edited with"]
            .iter()
            .any(|start| text.to_lowercase().starts_with(start))
    };
    mentions.extend(named(&("Comment", "comment")).into_iter().filter(|(_, text)| is_credit(text)));
    mentions.sort_by_key(|(_, text)| editor_in(text).is_none());
    let mut editors: Vec<_> = mentions.iter().filter_map(|(_, text)| editor_in(text)).collect();
    editors.sort_unstable();
    editors.dedup();
    let steps = history(image);
    let innocent = [
        "Cropping, colour correction, RAW conversion and plain exporting leave the same trace; it does not say what was changed.",
    ];
    let finding = match (&editors[..], steps.len()) {
        ([], 0) => {
            Finding::not_found(CHECK, "The metadata names no editor that we know. Editors need not leave a trace.")
        }
        ([], _) => Finding::found(CHECK, "The metadata holds an editing history.", &innocent),
        (_, 0) => Finding::found(CHECK, format!("The metadata names {}.", editors.join(", ")), &innocent),
        (_, n) => Finding::found(
            CHECK,
            format!(
                "The metadata names {}, with an editing history of {n} step{}.",
                editors.join(", "),
                if n == 1 { "" } else { "s" }
            ),
            &innocent,
        ),
    };
    let finding = mentions
        .into_iter()
        .filter(|(key, _)| *key != "history_software")
        .fold(finding, |finding, (key, text)| finding.text(key, Some(text)));
    let latest = steps.iter().zip(1..).skip(steps.len().saturating_sub(8));
    latest.fold(finding, |finding, (step, n)| finding.text(&format!("history_{n}"), Some(step)))
}

/// XMP writes `48,51.5N` or `48,51,30N`.
fn xmp_degrees(text: &str) -> Option<f64> {
    let parts: Option<Vec<f64>> =
        text.strip_suffix(['N', 'S', 'E', 'W'])?.split(',').map(|part| part.trim().parse().ok()).collect();
    let degrees: f64 = parts?.iter().zip([1.0, 60.0, 3600.0]).map(|(part, divisor)| part / divisor).sum();
    (degrees.abs() <= 180.0).then_some(if text.ends_with(['S', 'W']) { -degrees } else { degrees })
}

pub fn location(image: &Image, entries: &[Entry]) -> Finding {
    const CHECK: &str = "location";
    const PLACES: [(&str, &[&str]); 4] = [
        ("place", &["Sub-location", "Location"]),
        ("city", &["City"]),
        ("state", &["Province-State", "State"]),
        ("country", &["Country-PrimaryLocationName", "Country"]),
    ];
    let gps = named::gps(image.exif(), &mut Vec::new());
    let from_xmp = |name| xmp_degrees(image.xmp().get(name)?);
    let position = gps
        .and_then(|gps| gps.latitude.zip(gps.longitude))
        .or_else(|| from_xmp("GPSLatitude").zip(from_xmp("GPSLongitude")));
    let places = PLACES.map(|(key, names)| {
        (key, entries.iter().find(|e| names.contains(&e.name.as_str()) && !e.value.is_empty()).map(|e| &e.value))
    });
    let innocent = ["A position can be stale, inexact or typed in later, and a place name is whatever someone wrote."];
    let finding = match position.filter(|&position| position != (0.0, 0.0)) {
        Some((latitude, longitude)) => Finding::found(
            CHECK,
            format!("The metadata records the position {latitude:.5}, {longitude:.5}."),
            &innocent,
        )
        .number("latitude", (latitude * 1e7).round() / 1e7)
        .number("longitude", (longitude * 1e7).round() / 1e7)
        .number(
            "altitude_meters",
            gps.and_then(|gps| gps.altitude_meters).map(|meters| (meters * 100.0).round() / 100.0),
        ),
        None if places.iter().any(|(_, name)| name.is_some()) => {
            Finding::found(CHECK, "The metadata names a place, without a position.", &innocent)
        }
        None => Finding::not_found(CHECK, "The metadata records no usable position or place."),
    };
    places.into_iter().fold(finding, |finding, (key, name)| finding.text(key, name))
}

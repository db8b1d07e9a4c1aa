//! What the metadata says of the software that a file went through.

use super::Finding;
use crate::file::Image;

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
    ("WriterName", "resource_block_writer"),
    ("ReaderName", "resource_block_reader"),
    ("Ducky", "segment"),
    ("HistorySoftwareAgent", "history_software"),
];

/// Says whether a program's name starts a word of the text.
pub fn is_named_in(text: &str, name: &str) -> bool {
    let text = text.to_lowercase();
    text.match_indices(&name.to_lowercase()).any(|(at, _)| !text[..at].ends_with(char::is_alphabetic))
}

pub fn editor_in(text: &str) -> Option<&'static str> {
    EDITORS.iter().find(|name| is_named_in(text, name)).map(|name| name.trim())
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

pub fn check(image: &Image) -> Finding {
    let entries = image.entries();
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
    // Versions before 6 do not write their name into it.
    if entries.iter().any(|entry| entry.group == "Photoshop") && !entries.iter().any(|entry| entry.name == "WriterName")
    {
        mentions.push(("resource_block", "Photoshop's own settings"));
    }
    mentions.sort_by_key(|(_, text)| editor_in(text).is_none());
    let mut editors: Vec<_> = mentions.iter().filter_map(|(_, text)| editor_in(text)).collect();
    editors.sort_unstable();
    editors.dedup();
    let steps = history(image);
    let innocent = [
        "Cropping, colour correction, RAW conversion and plain exporting leave the same trace; it does not say what was changed.",
    ];
    let finding = match (&editors[..], steps.len()) {
        ([], 0) => Finding::not_found("No known editor is named."),
        ([], _) => Finding::weak("The metadata holds an editing history.", &innocent),
        (_, 0) => Finding::weak(format!("The metadata names {}.", editors.join(", ")), &innocent),
        (_, n) => Finding::weak(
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

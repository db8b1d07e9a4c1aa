//! What makes a ZIP archive an Office Open XML or OpenDocument file.

use crate::api::Kind;
use image_forensics_core::containers::{Format, document::Document};
use image_forensics_core::metadata::Entry;
use roxmltree::Node;

/// The members that describe a document.
pub const DESCRIPTIONS: [&str; 3] = ["docProps/core.xml", "docProps/app.xml", "meta.xml"];

/// `mimetype` is the content of the member of that name.
pub fn format(names: &[&str], mimetype: Option<&[u8]>) -> Option<&'static str> {
    if let Some(kind) = mimetype.and_then(|media_type| media_type.strip_prefix(b"application/vnd.oasis.opendocument."))
    {
        let kinds = [("text", "ODT"), ("spreadsheet", "ODS"), ("presentation", "ODP"), ("graphics", "ODG")];
        return Some(
            kinds.iter().find(|(name, _)| kind.starts_with(name.as_bytes())).map_or("ODF", |&(_, format)| format),
        );
    }
    let has = |start: &str| names.iter().any(|name| name.starts_with(start));
    let folders = [("word/", "DOCX"), ("ppt/", "PPTX"), ("xl/", "XLSX")];
    folders.iter().find(|(folder, _)| has("[Content_Types].xml") && has(folder)).map(|&(_, format)| format)
}

pub fn kind_of(name: &str) -> Kind {
    let is_preview = name.starts_with("docProps/thumbnail") || name.starts_with("Thumbnails/");
    if is_preview { Kind::Preview } else { Kind::Embedded }
}

/// Says whether a member is the document's own markup, fonts, macros or settings, as its name says. A picture or a
/// document under such a name is not.
pub fn is_structure(name: &str, head: &[u8]) -> bool {
    const ENDINGS: [&str; 7] = [".xml", ".rels", ".vml", ".odttf", ".fntdata", "/vbaProject.bin", "layout-cache"];
    let is_binary_sheet = name.starts_with("xl/") && name.ends_with(".bin") && !name.contains("/embeddings/");
    let has_the_name = ENDINGS.iter().any(|ending| name.ends_with(ending)) || name.contains("/printerSettings/");
    (has_the_name || is_binary_sheet)
        && matches!(Format::sniff(head), Ok(Format::Tga) | Err(_))
        && matches!(Document::sniff(head), None | Some(Document::Compound))
}

fn entry(node: Node) -> Option<Entry> {
    const OPEN_DOCUMENT: &str = "urn:oasis:names:tc:opendocument:xmlns:meta:1.0";
    if let Some(count) = node.attribute((OPEN_DOCUMENT, "page-count")) {
        return Some(Entry::new("XML", "Pages", count));
    }
    let is_open_document = node.parent_element().is_some_and(|parent| parent.tag_name().name() == "meta");
    let name = match node.tag_name().name() {
        "title" => "Title",
        "subject" => "Subject",
        "creator" if is_open_document => "LastModifiedBy",
        "creator" | "initial-creator" => "Author",
        "lastModifiedBy" => "LastModifiedBy",
        "created" | "creation-date" => "CreateDate",
        "modified" | "date" => "ModifyDate",
        "lastPrinted" | "print-date" => "LastPrinted",
        "revision" | "editing-cycles" => "RevisionNumber",
        "Application" | "generator" => "Producer",
        "Pages" | "Slides" => "Pages",
        kept @ ("AppVersion" | "Company" | "Template" | "TotalTime") => kept,
        _ => return None,
    };
    Some(Entry::new("XML", name, node.text()?))
}

pub fn entries(xml: &[u8]) -> Vec<Entry> {
    let text = String::from_utf8_lossy(xml);
    roxmltree::Document::parse(&text).map(|tree| tree.descendants().filter_map(entry).collect()).unwrap_or_default()
}

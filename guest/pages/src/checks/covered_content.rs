//! Text or a picture that lies under something opaque.

use super::{Report, Spot};
use crate::api::Finding;
use crate::covers::{Kind, Reading};
use crate::document::{Document, Sheet};
use crate::drawing::DYNAMIC_FORM;
use crate::marks::Reader;
use image_forensics_pdf::objects::is_dynamic_form;

/// More are not kept of one page, so that memory does not grow with a file's charts.
const MAX_OF_A_PAGE: usize = 20;

fn finding(kind: Kind) -> Finding {
    const CORRECTED: &str =
        "The author may have corrected a slip in this way, or have made the document from an older one.";
    const DESIGNED: &str = "Redaction, labels, stamps, cells that overflow and layered designs all cover things.";
    match kind {
        Kind::ReplacedText => Finding::strong("Text was covered, and other text stands in its place.", &[CORRECTED]),
        Kind::ReplacedWriting => {
            Finding::strong("Writing on a scanned page was covered, and typed text stands in its place.", &[CORRECTED])
        }
        Kind::HiddenText => Finding::weak("Text lies under something opaque.", &[DESIGNED]),
        Kind::HiddenWriting => Finding::weak("Writing on a scanned page lies under something opaque.", &[DESIGNED]),
        Kind::HiddenPicture => {
            Finding::weak("A picture lies under something opaque. It is among the file's parts.", &[DESIGNED])
        }
    }
}

pub fn check(document: &Document) -> Report {
    let file = &document.file.latest;
    let (mut reader, mut covers, mut partial_pages) = (Reader::default(), Vec::new(), Vec::new());
    for sheet in Sheet::all(file) {
        let reading = Reading::of(reader.marks(sheet));
        partial_pages.extend(reading.marks.is_partial.then_some(sheet.number));
        covers.extend(reading.covers(sheet).into_iter().take(MAX_OF_A_PAGE).map(|cover| (sheet.number, cover)));
    }
    let unread = partial_pages
        .first()
        .map(|first| format!("Of the pages, {} cannot be read whole, from page {first}.", partial_pages.len()));
    let gaps = unread.into_iter().chain(is_dynamic_form(file).then(|| DYNAMIC_FORM.into())).collect();
    covers.sort_by_key(|(_, cover)| cover.kind);
    let Some(heaviest) = covers.first().map(|(_, cover)| cover.kind) else {
        let summary = "Nothing lies under an opaque patch. Text that was changed in place, or before scanning, leaves no such trace.";
        return Report::of(Finding::not_found(summary), gaps);
    };
    let alike = covers.iter().filter(|(_, cover)| cover.kind.is_replacement() == heaviest.is_replacement());
    let spots: Vec<_> = alike
        .map(|(page, cover)| Spot { page: Some(*page), area: cover.area, texts: [&cover.hidden, &cover.shown] })
        .collect();
    Report::of(finding(heaviest), gaps).showing(document, ["covered_text", "shown_text"], &spots)
}

//! The table of a PDF's checks.

mod covered_content;
mod document_signature;
mod earlier_revision;
mod edits;

use crate::api::checking::{Answer, Check, Page};
use crate::api::{Failure, Finding, Result};
use crate::document::{Document, Sheet};
use crate::text::quoted;
use hayro::kurbo::Rect;
use image_forensics_core::api::inspection::Depth;

struct Row {
    name: &'static str,
    title: &'static str,
    run: fn(&Document) -> Report,
}

const CHECKS: [Row; 3] = [
    Row { name: "earlier_revision", title: "Earlier revision", run: earlier_revision::check },
    Row { name: "covered_content", title: "Covered content", run: covered_content::check },
    Row { name: "document_signature", title: "Document signature", run: document_signature::check },
];

/// A finding quotes so many places, which keeps a report short. It counts them all.
const MAX_QUOTED: usize = 5;
const MAX_REGIONS: usize = 20;

struct Report {
    finding: Finding,
    page: Option<Page>,
    gaps: Vec<String>,
}

/// Something that was found on a page, with the two texts that it concerns.
struct Spot<'a> {
    /// It is None for a page that the latest revision no longer has.
    page: Option<u32>,
    area: Rect,
    texts: [&'a str; 2],
}

impl Report {
    fn of(finding: Finding, gaps: Vec<String>) -> Self {
        Self { finding, page: None, gaps }
    }

    /// Quotes the first spots under these two names, and boxes those that lie on the page of the first.
    fn showing(mut self, document: &Document, names: [&str; 2], spots: &[Spot]) -> Self {
        for (spot, number) in spots.iter().zip(1..=MAX_QUOTED) {
            let name = |name: &str| if number == 1 { name.into() } else { format!("{name}_{number}") };
            self.finding = self.finding.number(&name("page"), spot.page.map(f64::from));
            for (label, text) in names.into_iter().zip(spot.texts) {
                self.finding = self.finding.text(&name(label), Some(quoted(text)));
            }
        }
        self.finding = self.finding.number("place_count", (spots.len() > 1).then_some(spots.len() as f64));
        if let Some(sheet) = spots.first().and_then(|spot| Sheet::of(&document.file.latest, spot.page?)) {
            let on_it = spots.iter().filter(|spot| spot.page == Some(sheet.number)).take(MAX_REGIONS);
            // The margin keeps a box off the letters.
            self.finding = self.finding.at(on_it.map(|spot| sheet.region(spot.area.inflate(2.0, 2.0))));
            self.page = Some(Page { number: sheet.number, size: sheet.size() });
        }
        self
    }
}

pub fn list() -> Vec<Check> {
    CHECKS.iter().map(|row| Check { name: row.name.into(), title: row.title.into(), depth: Depth::Quick }).collect()
}

pub fn run(document: &Document, name: &str) -> Result<Answer> {
    let unknown = || Failure::InvalidArgument("There is no check of that name.".into());
    let row = CHECKS.iter().find(|row| row.name == name).ok_or_else(unknown)?;
    let Report { finding, page, gaps } = (row.run)(document);
    Ok(Answer {
        findings: vec![finding.named(row.name, row.title)],
        properties: Vec::new(),
        warnings: Vec::new(),
        gaps,
        page,
        near: None,
    })
}

//! Reads the pages of a PDF that are bills.

use crate::api::drawing::Bill;
use crate::covers::Reading;
use crate::document::Sheet;
use crate::marks::Reader;
use crate::text::{self, Text};
use hayro::hayro_syntax::Pdf;
use image_forensics_text::bills::Wording;

/// `wit/drawing.wit` states this.
const MAX_BILLS: usize = 500;

/// A browser prints the time and the address at the very edge of the page.
fn is_of_the_printer(line: &[Text], sheet: Sheet) -> bool {
    const EDGE: f64 = 36.0;
    let is_at_the_edge = line[0].area.y1 < EDGE || line[0].area.y0 > sheet.area().y1 - EDGE;
    is_at_the_edge && line.iter().any(|word| word.text.trim_end_matches(':').contains(':'))
}

fn bill(sheet: Sheet, words: &[Text]) -> Option<Bill> {
    let mut wording = Wording::default();
    for line in words.chunk_by(|a, b| a.line == b.line).filter(|line| !is_of_the_printer(line, sheet)) {
        let phrases = text::phrases(line).map(|phrase| phrase.iter().map(|word| word.text.as_str()).collect());
        wording.add_line(&Vec::from_iter(phrases));
    }
    wording.into_bill().map(|[words, sums]| Bill { words, sums })
}

pub fn in_file(file: &Pdf) -> Vec<Bill> {
    let mut reader = Reader::default();
    let bills = Sheet::all(file).filter_map(|sheet| bill(sheet, &Reading::of(reader.marks(sheet)).words()));
    bills.take(MAX_BILLS).collect()
}

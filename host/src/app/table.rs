//! Results as CSV, in which a stranger's text stays text in a spreadsheet.

use crate::engine::base::text::{printable, shown_path};
use crate::{ScanCounts, Skipped};
use std::fmt::Display;

const MAX_TEXT: usize = 8000;
/// A spreadsheet takes what starts with one of these for a formula.
const FORMULA_SIGNS: [char; 4] = ['=', '+', '-', '@'];

/// Cells under the names of their columns.
#[derive(Default)]
pub struct Record(Vec<(&'static str, String)>);

/// Where a spreadsheet splits at semicolons, one within a cell starts another.
fn defused(text: &str) -> String {
    let piece = |piece: &str| {
        if piece.trim_start_matches([' ', '"']).starts_with(FORMULA_SIGNS) { format!("'{piece}") } else { piece.into() }
    };
    printable(text, MAX_TEXT).split(';').map(piece).collect::<Vec<_>>().join(";")
}

impl Record {
    /// Gives a row for each thing that was not examined, so that a table does not pass for complete when it is not.
    pub fn of_gaps(scan: &ScanCounts) -> impl Iterator<Item = Self> {
        scan.skipped.iter().filter(|file| !file.examined).map(Self::of_skipped)
    }

    pub fn of_skipped(file: &Skipped) -> Self {
        Self::default()
            .text("path", shown_path(&file.path))
            .known("part", file.part.as_ref())
            .text("error", &file.reason)
    }

    pub fn text(self, column: &'static str, text: impl Display) -> Self {
        self.known(column, Some(text))
    }

    pub fn known(mut self, column: &'static str, text: Option<impl Display>) -> Self {
        self.0.push((column, text.map(|text| defused(&text.to_string())).unwrap_or_default()));
        self
    }

    /// It may be negative.
    pub fn number(mut self, column: &'static str, number: Option<impl Into<f64>>) -> Self {
        self.0.push((column, number.map(|number| number.into().to_string()).unwrap_or_default()));
        self
    }

    pub fn list(self, column: &'static str, items: impl Iterator<Item = impl Display>) -> Self {
        self.text(column, items.map(|item| item.to_string()).collect::<Vec<_>>().join(" | "))
    }

    fn cell(&self, column: &str) -> &str {
        self.0.iter().find(|(name, _)| *name == column).map_or("", |(_, text)| text)
    }
}

/// The columns are `path`, those that any record has, and `last`.
pub fn csv(records: &[Record], last: &'static str) -> Vec<u8> {
    let mut columns = vec!["path"];
    for &(name, _) in records.iter().flat_map(|record| &record.0) {
        if !columns.contains(&name) && name != last {
            columns.push(name);
        }
    }
    columns.push(last);
    let mut writer = csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(Vec::new());
    let rows = records.iter().map(|record| columns.iter().map(|column| record.cell(column)).collect());
    for row in std::iter::once(columns.clone()).chain(rows) {
        writer.write_record(row).expect("it is in memory");
    }
    writer.into_inner().expect("it is in memory")
}

/// Writes the same table for a file. Its last column is for the stamp, and a byte-order mark tells Excel that it is
/// UTF-8.
pub fn csv_file(records: &[Record]) -> Vec<u8> {
    let table = csv(records, "written_by");
    [if table.is_ascii() { "" } else { "\u{feff}" }.as_bytes(), &table].concat()
}

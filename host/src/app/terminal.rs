//! Results as text for a terminal. All text passes through `printable`, so a file's text stays text.

use super::table::Record;
use super::words::skipped_heading;
use crate::ScanCounts;
use crate::engine::base::is_hidden;
use crate::engine::base::text::{count, printable, shown_place};
use std::fmt::Display;

const RESET: &str = "\x1b[0m";
const WIDTH: usize = 100;
/// A longer name, such as a nested XMP property's, does not widen its table's column.
const MAX_NAME_WIDTH: usize = 44;
const MAX_TEXT: usize = 8000;

/// A tool's data, as its command prints it.
pub trait Printable {
    fn print(&self, page: &mut Page);

    /// Its rows for `--csv`, if it is one of the results that make a table.
    fn records(&self, _source: &str) -> Vec<Record> {
        Vec::new()
    }

    /// Says whether the exit status is 1.
    fn needs_attention(&self) -> bool {
        false
    }
}

#[derive(Clone, Copy)]
pub enum Tone {
    Bold,
    Dim,
    Caution,
    Alarm,
}

pub fn styled(tone: Tone, text: &str) -> String {
    let code = ["1", "2", "1;33", "1;31"][tone as usize];
    format!("\x1b[{code}m{}{RESET}", printable(text, MAX_TEXT))
}

/// Gives an enum's case as results spell it, with spaces: "same picture".
pub fn in_words(case: impl serde::Serialize) -> String {
    serde_json::json!(case).as_str().unwrap_or_default().replace('_', " ")
}

/// JSON escapes the ASCII controls only, and terminals obey others too.
pub fn json_line(value: &serde_json::Value) -> String {
    let escape = |c: char| {
        if is_hidden(c) {
            c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect()
        } else {
            c.to_string()
        }
    };
    let text = value.to_string();
    if text.is_ascii() && !text.contains('\x7f') { text } else { text.chars().map(escape).collect() }
}

/// Breaks at spaces. The first line goes on from `column`, and each further one starts at `indent`.
fn wrapped(text: &str, mut column: usize, indent: usize) -> String {
    let mut out = String::new();
    for (place, word) in printable(text, MAX_TEXT).split(' ').enumerate() {
        let length = word.chars().count();
        if place > 0 && column + 1 + length > WIDTH {
            out.extend(["\n", &" ".repeat(indent)]);
            column = indent;
        } else if place > 0 {
            out.push(' ');
            column += 1;
        }
        out.push_str(word);
        column += length;
    }
    out
}

pub struct Page {
    text: String,
    indent: usize,
    /// The table so far. It is set once its widest name is known.
    rows: Vec<(String, String)>,
}

impl Page {
    pub fn titled(title: &str) -> Self {
        Self { text: styled(Tone::Bold, title), indent: 2, rows: Vec::new() }
    }

    pub fn finish(mut self) -> String {
        self.end_table();
        self.text
    }

    pub fn end_table(&mut self) -> &mut Self {
        let width = self.rows.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0).min(MAX_NAME_WIDTH);
        for (name, value) in std::mem::take(&mut self.rows) {
            let (name, column) = (styled(Tone::Dim, &format!("{name:width$}")), self.indent + width + 2);
            self.push(&format!("{name}  {}", wrapped(&value, column, column)));
        }
        self
    }

    /// `line` is safe already.
    fn push(&mut self, line: &str) -> &mut Self {
        self.text.extend(["\n", &" ".repeat(self.indent), line]);
        self
    }

    pub fn row(&mut self, name: &str, value: impl Display) -> &mut Self {
        self.rows.push((name.into(), value.to_string()));
        self
    }

    /// A row, if there is a value.
    pub fn known(&mut self, name: &str, value: Option<impl Display>) -> &mut Self {
        self.rows.extend(value.map(|value| (name.into(), value.to_string())));
        self
    }

    pub fn blank(&mut self) -> &mut Self {
        self.end_table().text.push('\n');
        self
    }

    pub fn heading(&mut self, text: &str) -> &mut Self {
        self.blank().text.extend(["\n", &styled(Tone::Bold, text)]);
        self
    }

    pub fn paragraph(&mut self, text: &str) -> &mut Self {
        let lines = wrapped(text, self.indent, self.indent);
        self.end_table().push(&lines)
    }

    /// Never broken, so that a path stays whole to be copied.
    pub fn line(&mut self, text: &str) -> &mut Self {
        self.end_table().push(&printable(text, MAX_TEXT))
    }

    pub fn aside(&mut self, text: &str) -> &mut Self {
        let lines = wrapped(text, self.indent, self.indent);
        self.end_table().push(&format!("\x1b[2m{lines}{RESET}"))
    }

    /// A paragraph whose first words stand out.
    pub fn lead(&mut self, tone: Tone, lead: &str, rest: &str) -> &mut Self {
        let rest = wrapped(rest, self.indent + lead.chars().count() + 2, self.indent + 2);
        self.end_table().push(format!("{}  {rest}", styled(tone, lead)).trim_end())
    }

    /// Prints a path with a note.
    pub fn entry(&mut self, path: &str, note: &str) -> &mut Self {
        self.end_table().push(&format!("{}  {}", printable(path, MAX_TEXT), styled(Tone::Dim, note)))
    }

    pub fn indented(&mut self, fill: impl FnOnce(&mut Self)) -> &mut Self {
        self.end_table().indent += 2;
        fill(self);
        self.end_table().indent -= 2;
        self
    }

    pub fn wrote(&mut self, path: Option<&String>) -> &mut Self {
        if let Some(path) = &path {
            self.line(&format!("Wrote {path}"));
        }
        self
    }

    pub fn skipped(&mut self, scan: &ScanCounts) -> &mut Self {
        /// So many sampled clips are named. The JSON has all.
        const MAX_SAMPLED: usize = 5;
        for kinds in scan.skipped_summary.chunk_by(|a, b| a.examined == b.examined) {
            self.heading(skipped_heading(kinds[0].examined));
            for kind in kinds {
                self.paragraph(&format!("{}: {}", count(kind.count, "file"), kind.reason)).indented(|page| {
                    for place in scan.examples(kind) {
                        page.line(&place);
                    }
                });
            }
        }
        if scan.sampled_count > 0 {
            self.heading(&format!("Sampled: {}", count(scan.sampled_count, "clip")));
        }
        for clip in scan.sampled.iter().take(MAX_SAMPLED) {
            self.line(&shown_place(&clip.path, clip.part.as_deref())).indented(|page| _ = page.aside(&clip.frames));
        }
        self
    }
}

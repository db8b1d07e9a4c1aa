//! Prints results as text, as JSON lines, or as one table.

use super::{Status, complain};
use crate::Result;
use crate::app::table::{self, Record};
use crate::app::terminal::{self, Page, Printable, Tone};
use crate::app::tools::{Reply, envelope};
use indicatif::MultiProgress;
use serde::Serialize;
use std::collections::HashSet;
use std::io::{self, Write};

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Text,
    Json,
    Csv,
}

pub struct Printer {
    pub style: Style,
    pub status: Status,
    bars: MultiProgress,
    has_printed: bool,
    /// A table's columns are known only at its end.
    records: Vec<Record>,
    /// A table has no place for warnings, so each goes to standard error, once.
    warned: HashSet<String>,
}

fn page<D: Printable>(reply: &Reply<D>) -> String {
    let mut page = Page::titled(&reply.meta.source);
    page.known("redirected to", reply.meta.final_url.as_ref()).end_table();
    reply.data.print(&mut page);
    for warning in reply.meta.warnings.iter() {
        page.lead(Tone::Caution, "warning:", warning);
    }
    page.finish()
}

impl Printer {
    pub fn new(style: Style, bars: MultiProgress) -> Self {
        Self { style, status: Status::Done, bars, has_printed: false, records: Vec::new(), warned: HashSet::new() }
    }

    pub fn line(&self, text: &str) -> io::Result<()> {
        self.bars.suspend(|| anstream::stdout().write_all(format!("{text}\n").as_bytes()))
    }

    pub fn complain(&self, message: &str) {
        self.bars.suspend(|| complain(message));
    }

    /// Names a file of a folder that was not examined, which needs attention.
    pub fn name_gap(&mut self, path: &str, reason: &str) {
        self.complain(&format!("{path}: {reason}"));
        self.status = self.status.max(Status::NeedsAttention);
    }

    fn add_records<D: Printable>(&mut self, reply: &Reply<D>) {
        self.records.extend(reply.data.records(&reply.meta.source));
        for warning in &reply.meta.warnings {
            if self.warned.insert(warning.clone()) {
                self.complain(&format!("{}: {warning}", reply.meta.source));
            }
        }
    }

    pub fn print<D: Printable + Serialize>(&mut self, result: Result<Reply<D>>) -> io::Result<()> {
        match (&result, self.style) {
            (_, Style::Json) => self.line(&terminal::json_line(&envelope(&result)))?,
            (Ok(reply), Style::Csv) => self.add_records(reply),
            (Ok(reply), Style::Text) => {
                let gap = if std::mem::replace(&mut self.has_printed, true) { "\n" } else { "" };
                self.line(&format!("{gap}{}", page(reply)))?
            }
            (Err(error), _) => {
                let input = error.details.value.as_ref();
                self.complain(&input.map_or(error.message.clone(), |input| format!("{input}: {error}")));
                self.records.push(Record::default().known("path", input).text("error", error));
            }
        }
        self.status = self.status.max(match result {
            Ok(reply) if reply.data.needs_attention() => Status::NeedsAttention,
            Ok(_) => Status::Done,
            Err(_) => Status::Failed,
        });
        Ok(())
    }

    pub fn finish(self) -> io::Result<Status> {
        if self.style == Style::Csv {
            io::stdout().write_all(&table::csv(&self.records, "error"))?;
        }
        Ok(self.status)
    }
}

//! A PDF with its earlier revisions. Each of those is a prefix of the file (ISO 32000-1, 7.5.6).

use crate::mending;
use hayro_syntax::{LoadPdfError, Pdf};
use memchr::memmem;
use std::sync::Arc;

/// So many earlier revisions are read: the first half of this number, and the last half.
pub const MAX_REVISIONS: usize = 32;

pub struct File {
    pub latest: Pdf,
    stored: Arc<Vec<u8>>,
    /// These bytes have the same length, and mostly are the same.
    mended: Arc<Vec<u8>>,
}

/// An earlier state of a file.
#[derive(Clone, Copy)]
pub struct Revision {
    /// The oldest has the number 1.
    pub number: usize,
    pub length: usize,
}

/// The lines that close a revision.
struct Ending {
    /// They say that the revision's table of objects starts here.
    table: usize,
    start: usize,
    end: usize,
}

struct Prefix {
    bytes: Arc<Vec<u8>>,
    length: usize,
}

impl AsRef<[u8]> for Prefix {
    fn as_ref(&self) -> &[u8] {
        &self.bytes[..self.length]
    }
}

/// Gives the whole number that a text starts with, and what follows it.
fn number(text: &[u8]) -> Option<(usize, &[u8])> {
    let text = text.trim_ascii_start();
    let (digits, rest) = text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count());
    Some((str::from_utf8(digits).ok()?.parse().ok()?, rest.trim_ascii_start()))
}

fn endings(bytes: &[u8]) -> Vec<Ending> {
    let ending = |start: usize| {
        let (table, rest) = number(&bytes[start + b"startxref".len()..])?;
        let after = rest.strip_prefix(b"%%EOF").unwrap_or(rest).trim_ascii_start();
        Some(Ending { table, start, end: bytes.len() - after.len() })
    };
    memmem::find_iter(bytes, b"startxref").filter_map(ending).collect()
}

fn starts_table(text: &[u8]) -> bool {
    /// A stream of references names its type within its first bytes.
    const HEAD: usize = 2048;
    let head = text[..text.len().min(HEAD)].trim_ascii_start();
    let is_object = number(head).and_then(|(_, rest)| number(rest)).is_some_and(|(_, rest)| rest.starts_with(b"obj"));
    head.starts_with(b"xref") || is_object && memmem::find(head, b"/XRef").is_some()
}

/// Word ends each file with an update that lists no object.
fn is_empty_update(text: &[u8]) -> bool {
    let counts = text.strip_prefix(b"xref").and_then(number).and_then(|(_, rest)| number(rest));
    counts.is_some_and(|(count, rest)| count == 0 && rest.starts_with(b"trailer"))
}

/// A linearized file closes its first page early, and says at its start how long it really is.
fn linearized_length(bytes: &[u8]) -> Option<usize> {
    let head = &bytes[..bytes.len().min(2048)];
    let head = &head[..memmem::find(head, b"endobj")?];
    memmem::find(head, b"/Linearized")?;
    memmem::find_iter(head, b"/L").find_map(|at| Some(number(&head[at + 2..])?.0))
}

impl File {
    pub fn open(bytes: Vec<u8>) -> Result<Self, LoadPdfError> {
        let stored = Arc::new(bytes);
        let latest = Pdf::new(stored.clone())?;
        Ok(match mending::with_usable_parameters(&latest, &stored).map(Arc::new) {
            Some(mended) => Self { latest: Pdf::new(mended.clone())?, stored, mended },
            None => Self { latest, mended: stored.clone(), stored },
        })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.stored
    }

    /// Counts the bytes that stand before the header. The file's own offsets may or may not count them.
    pub fn lead(&self) -> usize {
        memmem::find(&self.stored[..self.stored.len().min(1024)], b"%PDF-").unwrap_or(0)
    }

    /// Says where the latest table of objects starts.
    pub fn last_table(&self) -> Option<usize> {
        let bytes = self.bytes();
        Some(number(&bytes[memmem::rfind(bytes, b"startxref")? + b"startxref".len()..])?.0)
    }

    /// Gives all earlier revisions. An attached PDF has endings too, but they lead to no table of this file.
    pub fn revisions(&self) -> Vec<Revision> {
        let (bytes, mut endings) = (self.bytes(), endings(self.bytes()));
        endings.pop();
        let first_page_ends_before = linearized_length(bytes).unwrap_or(0) / 10 * 9;
        endings.retain(|ending| {
            let leads_to_table =
                |lead| bytes.get(ending.table.saturating_add(lead)..ending.start).is_some_and(starts_table);
            ending.table > 0
                && ending.end > first_page_ends_before
                && (leads_to_table(0) || leads_to_table(self.lead()))
                && !is_empty_update(&bytes[ending.end..])
        });
        endings.iter().zip(1..).map(|(ending, number)| Revision { number, length: ending.end }).collect()
    }

    /// Opens the file as it was when it had this length.
    pub fn up_to(&self, length: usize) -> Option<Pdf> {
        Pdf::new(Arc::new(Prefix { bytes: self.mended.clone(), length: length.min(self.mended.len()) })).ok()
    }
}

/// Keeps the revisions that are within the limit, and says what that leaves out.
pub fn limit(revisions: &mut Vec<Revision>) -> Option<String> {
    let (count, half) = (revisions.len(), MAX_REVISIONS / 2);
    (count > MAX_REVISIONS).then(|| {
        revisions.drain(half..count - half);
        format!("Of {count} earlier revisions only the first {half} and the last {half} were read.")
    })
}

//! A hash list in memory, and the search through it.

use super::lines;
use crate::engine::base::text::{count, printable};
use crate::engine::base::{Error, Result};
use crate::engine::file::Algorithm;
use std::collections::BTreeMap;

/// Bad lines that are named one by one.
const MAX_NAMED: usize = 10;
const MAX_LABEL: usize = 200;
/// This much of a line is kept, from which a label is made once it matches.
const MAX_LINE: usize = 600;

/// A hash of any of our lengths, filled up with zeros.
pub type Bits = [u64; 4];

/// `digits` are at most 64 hex digits.
pub fn bits(digits: &str) -> Bits {
    let word = |at: usize| {
        digits.get(16 * at..digits.len().min(16 * at + 16)).and_then(|word| u64::from_str_radix(word, 16).ok())
    };
    std::array::from_fn(|at| word(at).unwrap_or(0))
}

#[derive(Default)]
struct Column {
    hashes: Vec<Bits>,
    /// This gives each hash its place in `entries`.
    entries: Vec<u32>,
}

/// A line with a hash.
#[derive(Clone, Copy)]
struct Entry {
    line: u32,
    /// Its text ends here in the list's `text`.
    end: usize,
}

/// A line whose hash is near one that was sought.
pub struct NearLine {
    pub algorithm: Algorithm,
    pub distance: u32,
    pub line: u32,
    pub label: String,
}

/// Known hashes, to hold files against.
#[derive(Default)]
pub struct HashList {
    columns: BTreeMap<Algorithm, Column>,
    entries: Vec<Entry>,
    text: String,
    bad_lines: usize,
    problems: Vec<String>,
    /// The list names this kind of hash, which we do not compute.
    foreign_kind: Option<&'static str>,
}

/// The places and distances of the hashes that are near any of `sought`.
#[inline(always)]
fn scan(hashes: &[Bits], sought: &[Bits], within: u32) -> Vec<(usize, u32)> {
    let (half, mut near) = (
        |a: &Bits, b: &Bits, at: usize| (a[at] ^ b[at]).count_ones() + (a[at + 1] ^ b[at + 1]).count_ones(),
        Vec::new(),
    );
    for (place, hash) in hashes.iter().enumerate() {
        // Half the bits rule out nearly every hash.
        if sought.iter().any(|bits| half(bits, hash, 0) <= within) {
            let distance = sought.iter().map(|bits| half(bits, hash, 0) + half(bits, hash, 2)).min();
            near.extend(distance.filter(|&distance| distance <= within).map(|distance| (place, distance)));
        }
    }
    near
}

#[allow(unsafe_code, reason = "plain x86-64 cannot count bits, and a million hashes then take several times as long")]
fn nearby(hashes: &[Bits], sought: &[Bits], within: u32) -> Vec<(usize, u32)> {
    #[cfg(target_arch = "x86_64")]
    if std::arch::is_x86_feature_detected!("popcnt") {
        #[target_feature(enable = "popcnt")]
        fn counting(hashes: &[Bits], sought: &[Bits], within: u32) -> Vec<(usize, u32)> {
            scan(hashes, sought, within)
        }
        // SAFETY: the processor has just said that it has the instruction.
        return unsafe { counting(hashes, sought, within) };
    }
    scan(hashes, sought, within)
}

impl HashList {
    /// Reads a text file in UTF-8, or in UTF-16 with a byte-order mark. Lines with a mangled hash are named in
    /// [`warnings`](Self::warnings). A list without any hash is an error.
    pub fn parse(file: &[u8]) -> Result<Self> {
        let text = encoding_rs::UTF_8.decode(file).0;
        let mut list = Self { foreign_kind: lines::foreign_kind(&text), ..Self::default() };
        for (line, number) in lines::numbered(&text) {
            if lines::hashes(line).next().is_some() {
                list.add(number, line);
            }
            if lines::is_mangled(line) {
                list.bad_lines += 1;
                if list.bad_lines <= MAX_NAMED {
                    list.problems
                        .push(format!("Line {number} of the list has a hash that is not 16, 32, 40 or 64 hex digits."));
                }
            }
        }
        if list.entries.is_empty() {
            let first = list.problems.first().map_or("", String::as_str);
            let message = format!("The list holds no PDQ, pHash, MD5, SHA-1 or SHA-256 hash in hex. {first}");
            return Err(Error::invalid(message.trim_end()));
        }
        Ok(list)
    }

    fn add(&mut self, number: u32, line: &str) {
        for (algorithm, digits) in lines::hashes(line) {
            let column = self.columns.entry(algorithm).or_default();
            column.hashes.push(bits(digits));
            column.entries.push(self.entries.len() as u32);
        }
        self.text += &line[..line.floor_char_boundary(MAX_LINE)];
        self.entries.push(Entry { line: number, end: self.text.len() });
    }

    /// The lines that hold a hash.
    pub fn line_count(&self) -> usize {
        self.entries.len()
    }

    /// The lines with a hash that cannot be used.
    pub fn bad_line_count(&self) -> usize {
        self.bad_lines
    }

    /// Says whether every hash that it seems to hold can match.
    pub(super) fn is_whole(&self) -> bool {
        self.bad_lines == 0 && self.foreign_kind.is_none()
    }

    /// Names the first bad lines.
    pub fn warnings(&self) -> Vec<String> {
        let more = self.bad_lines - self.problems.len();
        let rest = (more > 0).then(|| format!("The same holds for {}.", count(more, "further line")));
        let foreign = self
            .foreign_kind
            .map(|kind| format!("The list names {kind}, which we do not compute, so such hashes cannot match."));
        self.problems.iter().cloned().chain(rest).chain(foreign).collect()
    }

    pub(super) fn algorithms(&self) -> Vec<Algorithm> {
        self.columns.keys().copied().collect()
    }

    /// Gives each listed hash that is near any of `sought`.
    pub(super) fn near(&self, algorithm: Algorithm, sought: &[Bits], within: u32) -> Vec<NearLine> {
        let Some(column) = self.columns.get(&algorithm) else { return Vec::new() };
        let entry = |(place, distance): (usize, u32)| {
            let at = column.entries[place] as usize;
            let start = at.checked_sub(1).map_or(0, |before| self.entries[before].end);
            let Entry { line, end } = self.entries[at];
            NearLine { algorithm, distance, line, label: printable(&lines::label(&self.text[start..end]), MAX_LABEL) }
        };
        nearby(&column.hashes, sought, within).into_iter().map(entry).collect()
    }
}

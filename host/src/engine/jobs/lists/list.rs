//! A hash list in memory, and the search through it.

use super::lines::{Line, Reader, numbered};
use crate::engine::base::text::{count, printable};
use crate::engine::base::{Error, Result};
use crate::engine::file::Algorithm;
use std::collections::BTreeMap;

/// Bad lines that are named one by one.
const MAX_NAMED: usize = 10;
const MAX_LABEL: usize = 200;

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
    /// Its label ends here among the list's `labels`.
    label_end: usize,
}

/// A line whose hash is near one that was sought.
pub struct NearLine<'a> {
    pub algorithm: Algorithm,
    pub distance: u32,
    pub line: u32,
    pub label: &'a str,
}

/// Known hashes, to hold files against.
#[derive(Default)]
pub struct HashList {
    columns: BTreeMap<Algorithm, Column>,
    entries: Vec<Entry>,
    labels: String,
    bad_lines: usize,
    problems: Vec<String>,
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
    /// Reads a text file in UTF-8, or in UTF-16 with a byte-order mark. Bad lines are passed over and named in
    /// [`warnings`](Self::warnings). A list without any hash is an error.
    pub fn parse(file: &[u8]) -> Result<Self> {
        let (text, mut reader, mut list) = (encoding_rs::UTF_8.decode(file).0, Reader::default(), Self::default());
        for (line, number) in numbered(&text) {
            match reader.read(&line) {
                Line::Other => {}
                Line::Hashes(hashes, label) => list.add(number, &hashes, &label),
                Line::Bad(why) => {
                    list.bad_lines += 1;
                    if list.bad_lines <= MAX_NAMED {
                        list.problems.push(format!("Line {number} of the list was not used: {why}."));
                    }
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

    fn add(&mut self, number: u32, hashes: &[(Algorithm, &str)], label: &str) {
        for &(algorithm, digits) in hashes {
            let column = self.columns.entry(algorithm).or_default();
            column.hashes.push(bits(digits));
            column.entries.push(self.entries.len() as u32);
        }
        self.labels += &printable(label, MAX_LABEL);
        self.entries.push(Entry { line: number, label_end: self.labels.len() });
    }

    /// The lines that hold a hash.
    pub fn line_count(&self) -> usize {
        self.entries.len()
    }

    /// The lines that were passed over.
    pub fn bad_line_count(&self) -> usize {
        self.bad_lines
    }

    /// Names the first bad lines.
    pub fn warnings(&self) -> Vec<String> {
        let more = self.bad_lines - self.problems.len();
        let rest = (more > 0).then(|| format!("Not used either: {}.", count(more, "further line")));
        self.problems.iter().cloned().chain(rest).collect()
    }

    pub(super) fn algorithms(&self) -> Vec<Algorithm> {
        self.columns.keys().copied().collect()
    }

    /// Gives each listed hash that is near any of `sought`.
    pub(super) fn near(&self, algorithm: Algorithm, sought: &[Bits], within: u32) -> Vec<NearLine<'_>> {
        let Some(column) = self.columns.get(&algorithm) else { return Vec::new() };
        let entry = |(place, distance): (usize, u32)| {
            let at = column.entries[place] as usize;
            let start = at.checked_sub(1).map_or(0, |before| self.entries[before].label_end);
            let Entry { line, label_end } = self.entries[at];
            NearLine { algorithm, distance, line, label: &self.labels[start..label_end] }
        };
        nearby(&column.hashes, sought, within).into_iter().map(entry).collect()
    }
}

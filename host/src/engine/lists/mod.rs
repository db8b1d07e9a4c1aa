//! Holds files against a list of known hashes.

mod hashing;
mod lines;
mod list;

pub use list::HashList;

use super::error::Result;
use super::index::{Folder, Listed, Scan, ScanCounts, Skipped, Topic};
use super::sandbox::{DOCUMENTS, EXTENDED};
use super::text::serialize_path;
use super::{Engine, input::Input};
use crate::Algorithm;
use hashing::{HashedFile, hash_file};
use serde::Serialize;
use std::path::{Path, PathBuf};

/// For one picture, the nearest first. A list may hold hundreds of its copies.
const MAX_LINES: usize = 10;

/// In bits. Start from `Tolerance::default()`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Tolerance {
    /// Of 256. Meta's is 31.
    pub pdq: u32,
    /// Of 64. At the customary 10, one picture in a hundred would meet one of a million hashes by chance.
    pub phash: u32,
}

impl Default for Tolerance {
    fn default() -> Self {
        Self { pdq: 31, phash: 8 }
    }
}

/// A file or a picture inside it, and a line of the list.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ListMatch {
    /// As it was given.
    #[serde(serialize_with = "serialize_path")]
    pub path: PathBuf,
    /// For something inside the file.
    pub part: Option<String>,
    /// By which they match.
    pub algorithm: Algorithm,
    /// In bits; 0 for a digest.
    pub distance: u32,
    /// From 1.
    pub line: u32,
    /// What else that line says.
    pub label: Option<String>,
}

/// The hits on a list.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ListMatches {
    /// In the order of the files. A picture has at most ten, the nearest first.
    pub matches: Vec<ListMatch>,
    /// On all pages together.
    pub match_count: usize,
    /// Lines of the list that hold a hash.
    pub list_lines: usize,
    /// Lines that were passed over. The warnings name them.
    pub bad_lines: usize,
    /// What was looked at.
    #[serde(flatten)]
    pub scan: ScanCounts,
    /// What a user should know about the input.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

/// Of one file.
#[derive(Default)]
struct Hits {
    matches: Vec<ListMatch>,
    skipped: Vec<Skipped>,
    pictures: usize,
    was_read: bool,
}

impl HashList {
    fn hits(&self, file: HashedFile, path: &Path, outer: Option<&str>, tolerance: Tolerance) -> Hits {
        let mut hits = Hits::default();
        for item in file.items {
            let part = outer.map(String::from).into_iter().chain(item.part).reduce(|outer, id| format!("{outer}/{id}"));
            let mut near = Vec::new();
            for (algorithm, own) in item.hashes {
                let within = match algorithm {
                    Algorithm::Pdq => tolerance.pdq,
                    Algorithm::Phash => tolerance.phash,
                    _ => 0,
                };
                near.extend(self.near(algorithm, &own, within).into_iter().map(|hit| (algorithm, hit)));
            }
            near.sort_by_key(|&(algorithm, (distance, line, _))| (!algorithm.is_digest(), distance, line));
            let mut lines = Vec::new();
            for (algorithm, (distance, line, label)) in near {
                if lines.len() < MAX_LINES && !lines.contains(&line) {
                    let label = Some(label.into()).filter(|_| !label.is_empty());
                    hits.matches.push(ListMatch {
                        path: path.into(),
                        part: part.clone(),
                        algorithm,
                        distance,
                        line,
                        label,
                    });
                    lines.push(line);
                }
            }
            hits.pictures += usize::from(item.is_picture);
            hits.skipped.extend(item.gap.map(|reason| Skipped { path: path.into(), part, reason }));
        }
        hits
    }

    /// `listing` has what could not even be listed.
    fn gathered(&self, all: Vec<Hits>, listing: ScanCounts, warnings: Vec<String>) -> ListMatches {
        let (pictures, read) =
            (all.iter().map(|own| own.pictures).sum(), all.iter().filter(|own| own.was_read).count());
        let (mut matches, mut skipped) = (Vec::new(), listing.skipped);
        for hits in all {
            matches.extend(hits.matches);
            skipped.extend(hits.skipped);
        }
        ListMatches {
            match_count: matches.len(),
            matches,
            list_lines: self.line_count(),
            bad_lines: self.bad_line_count(),
            scan: ScanCounts::new(pictures, read, listing.left_out_count, skipped),
            warnings: [self.warnings(), warnings].concat(),
        }
    }
}

impl Engine {
    /// Holds one file, and the pictures inside it, against a list. Results call it `name`.
    pub fn match_file(&self, list: &HashList, input: &Input, name: &Path, tolerance: Tolerance) -> Result<ListMatches> {
        let hits = list.hits(hash_file(self, input, &list.algorithms())?, name, input.part(), tolerance);
        Ok(list.gathered(vec![Hits { was_read: true, ..hits }], ScanCounts::new(0, 0, 0, Vec::new()), Vec::new()))
    }

    /// The same for every file of a folder tree. Only files that are new or changed since the last time are read.
    pub fn match_folder(&self, list: &HashList, folder: &Folder, tolerance: Tolerance) -> Result<ListMatches> {
        self.with_index(|engine| engine.match_files(list, folder, tolerance))
    }

    fn match_files(&self, list: &HashList, folder: &Folder, tolerance: Tolerance) -> Result<ListMatches> {
        let (scan, engine, wanted) = (Scan::unread(self, folder)?, self.in_bulk(), list.algorithms());
        let topic = Topic { kind: "hashes", state: format!("{} {} {wanted:?}", EXTENDED.digest, DOCUMENTS.digest) };
        let check = |file: &Listed| {
            let path = folder.given.join(&file.path);
            if let Some(known) = scan.recall(file, &topic)? {
                return Ok(list.hits(known, &path, None, tolerance));
            }
            let hits = match scan.open(file).and_then(|input| hash_file(&engine, &input, &wanted)) {
                Ok(hashed) if hashed.may_change => list.hits(hashed, &path, None, tolerance),
                Ok(hashed) => scan.keep(file, &topic, &hashed).map(|()| list.hits(hashed, &path, None, tolerance))?,
                Err(error) => {
                    let skipped = vec![Skipped { path, part: None, reason: error.unless_cancelled()?.message }];
                    Hits { skipped, ..Hits::default() }
                }
            };
            Ok(Hits { was_read: true, ..hits })
        };
        Ok(list.gathered(self.for_all("Hashing", &scan.listed, check)?, scan.counts(), scan.warnings()))
    }
}

//! Holds files against a list of known hashes.

mod hashing;
mod lines;
mod list;

pub use list::HashList;

use crate::engine::base::text::serialize_path;
use crate::engine::base::{Input, PartId, Result};
use crate::engine::contents::{Account, Folder, Remark, RemarkKind, ScanCounts, Scope};
use crate::engine::file::Algorithm;
use crate::engine::sandbox::{Engine, readers_digest};
use crate::engine::store::{Remembered, ResultKey, Scan};
use hashing::{Hashed, Hasher};
use list::NearLine;
use serde::Serialize;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

/// One picture lists this many lines, the nearest first. A list may hold hundreds of its copies.
const MAX_LINES: usize = 10;
const FLAT: &str = "Only its digests were checked: it has too little detail for a perceptual hash.";

/// How many bits a perceptual match may be off. Start from `Tolerance::default()`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Tolerance {
    /// This counts bits of 256. Meta's is 31.
    pub pdq: u32,
    /// This counts bits of 64. At the customary 10, one picture in a hundred would meet one of a million hashes by
    /// chance.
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
    /// It is spelled as it was given.
    #[serde(serialize_with = "serialize_path")]
    pub path: PathBuf,
    /// It names something inside the file.
    pub part: Option<String>,
    /// They match by this algorithm.
    pub algorithm: Algorithm,
    /// It counts bits, and is 0 for a digest.
    pub distance: u32,
    /// Lines count from 1.
    pub line: u32,
    /// This is what else that line says.
    pub label: Option<String>,
}

/// The hits on a list.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ListMatches {
    /// They are in the order of the files. A picture has at most ten, the nearest first.
    pub matches: Vec<ListMatch>,
    /// This counts all pages together.
    pub match_count: usize,
    /// Lines of the list that hold a hash.
    pub list_lines: usize,
    /// Lines with a hash that cannot be used. The warnings name them.
    pub bad_lines: usize,
    /// This is what was looked at.
    #[serde(flatten)]
    pub scan: ScanCounts,
    /// This is what a user should know about the input.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

/// The hits of one file.
#[derive(Default)]
struct Hits {
    matches: Vec<ListMatch>,
    account: Account,
    pictures: usize,
    was_read: bool,
}

impl HashList {
    /// Gives the lines that one item matches, digests first and then the nearest.
    fn nearest_lines(&self, hashed: &Hashed, tolerance: Tolerance) -> Vec<NearLine> {
        let mut near = Vec::new();
        for (algorithm, values) in &hashed.hashes {
            let within = match algorithm {
                Algorithm::Pdq => tolerance.pdq,
                Algorithm::Phash => tolerance.phash,
                _ => 0,
            };
            near.extend(self.near(*algorithm, values, within));
        }
        near.sort_by_key(|hit| (!hit.algorithm.is_digest(), hit.distance, hit.line));
        let mut lines = HashSet::new();
        near.retain(|hit| lines.len() < MAX_LINES && lines.insert(hit.line));
        near
    }

    /// `outer` is the part that was walked, if the walk was not of the whole file.
    fn hits(&self, walked: Remembered<Hashed>, path: &Path, outer: &PartId, tolerance: Tolerance) -> Hits {
        let mut hits = Hits { was_read: walked.was_read, ..Hits::default() };
        // A file without pictures has been examined by its digests, so there is nothing to say of it.
        let mut remarks = walked.contents.remarks;
        remarks.retain(|remark| remark.kind != RemarkKind::NoPicture);
        for (item, hashed) in walked.contents.items {
            for NearLine { algorithm, distance, line, label } in self.nearest_lines(&hashed, tolerance) {
                let (part, label) = (outer.join(&item.part).shown(), Some(label).filter(|label| !label.is_empty()));
                hits.matches.push(ListMatch { path: path.into(), part, algorithm, distance, line, label });
            }
            hits.pictures += usize::from(hashed.is_picture);
            remarks.extend(hashed.is_flat.then(|| Remark::new(&item.part, RemarkKind::NoPicture, FLAT)));
        }
        for remark in remarks {
            hits.account.add(path, Remark { part: outer.join(&remark.part), ..remark });
        }
        hits
    }

    /// `account` has what could not even be listed.
    fn gathered(&self, all: Vec<Hits>, mut account: Account, warnings: Vec<String>) -> ListMatches {
        let (pictures, read) =
            (all.iter().map(|hits| hits.pictures).sum(), all.iter().filter(|hits| hits.was_read).count());
        let mut matches = Vec::new();
        for hits in all {
            matches.extend(hits.matches);
            account.append(hits.account);
        }
        ListMatches {
            match_count: matches.len(),
            matches,
            list_lines: self.line_count(),
            bad_lines: self.bad_line_count(),
            scan: account.into_counts(pictures, read, self.is_whole()),
            warnings: [self.warnings(), warnings].concat(),
        }
    }
}

impl Engine {
    /// Holds one file, and the pictures inside it, against a list. Results call it `name`.
    pub fn match_file(&self, list: &HashList, input: &Input, name: &Path, tolerance: Tolerance) -> Result<ListMatches> {
        let mut hasher = Hasher { engine: self, wanted: &list.algorithms() };
        let contents = self.walk(Ok(input.clone()), Scope::Everything, &mut hasher)?;
        let hits = list.hits(Remembered { contents, was_read: true }, name, &input.part_id(), tolerance);
        Ok(list.gathered(vec![hits], Account::default(), Vec::new()))
    }

    /// Does the same for every file of a folder tree, under any name. Only files that are new or changed since the last time are read.
    pub fn match_folder(&self, list: &HashList, folder: &Folder, tolerance: Tolerance) -> Result<ListMatches> {
        let folder = &folder.with_housekeeping()?.with_every_name();
        let hasher = Hasher { engine: &self.in_bulk(), wanted: &list.algorithms() };
        let key = ResultKey { kind: "hashes", depends_on: format!("{} {:?}", readers_digest(), hasher.wanted) };
        self.with_index(|access| {
            let scan = Scan::unread(access, folder)?;
            let hits = self.for_all("Hashing", &scan.files, |file| {
                let walked = scan.walk_once(file, Scope::Everything, &key, hasher, |_| true)?;
                Ok(list.hits(walked, &folder.given.join(&file.path), &PartId::WHOLE, tolerance))
            })?;
            Ok(list.gathered(hits, scan.account(), scan.warnings()))
        })
    }
}

//! Searches a folder for a clip or a document: for each of its pictures, and for each document that it is or holds.

use super::recurring::{self, Setting};
use super::{found_file, nearness};
use crate::engine::base::{Deadline, Input, PartId, Result};
use crate::engine::contents::{Contents, Folder, Item, RemarkKind, Scope, Visited, Visitor};
use crate::engine::file::{Fingerprint, Match, Verdict};
use crate::engine::jobs::{CopyPlace, FoundFile, Link, Search};
use crate::engine::sandbox::Engine;
use crate::engine::store::{PictureMatch, Scan, Wanted};

/// They are on every page of a result.
const MAX_WARNINGS: usize = 12;
const NOT_WALKED: &str = "Without a rescan only pictures are searched for, and not the document's words.";

/// Gives each picture's fingerprint, and its digest if its bytes are stored.
struct Fingerprinter<'a>(&'a Engine);

type Queries = Contents<(Fingerprint, Option<String>)>;

impl Visitor for Fingerprinter<'_> {
    type Value = (Fingerprint, Option<String>);

    fn visit(&mut self, item: &Item, input: &Input) -> Result<Visited<Self::Value>> {
        let print = self.0.query(input, None)?;
        let value = (print, input.sha256().filter(|_| item.is_stored).map(String::from));
        Ok(Visited { value, has_parts: false, may_change: false })
    }
}

fn found_document(scan: &Scan, twin: CopyPlace, query_part: Option<String>) -> FoundFile {
    let file = scan.files.iter().find(|file| file.path == scan.folder.below(&twin.path));
    FoundFile {
        setting: Setting::of_document(PartId::new(twin.part.as_deref().unwrap_or_default())),
        path: twin.path,
        part: twin.part,
        width: 0,
        height: 0,
        file_size_bytes: file.map_or(0, |file| file.length),
        taken: None,
        modified: file.and_then(|file| file.modified).map(|time| time.into_std()),
        link: Link { likeness: Match::unmeasured(twin.verdict.unwrap_or(Verdict::Partial)), via: None, via_part: None },
        query_part,
        hard_links: Vec::new(),
        image: 0,
        may_be_first: false,
    }
}

impl Engine {
    /// A logo or a title card is in many files by nature, and is no match.
    fn pictures_like(&self, scan: &Scan, file: &Input, queries: &Queries) -> Result<Vec<FoundFile>> {
        let (bulk, mut wanted) = (&self.in_bulk(), Vec::new());
        for (item, (print, sha256)) in &queries.items {
            wanted.push(
                Wanted::new(print.clone(), None).opened_by(sha256.clone(), move || bulk.open_part(file, &item.part)),
            );
        }
        let searches: Vec<_> = queries.items.iter().zip(&wanted).zip(scan.candidates(&wanted)?).collect();
        let all = self.for_all("Searching", &searches, |(((item, _), wanted), candidates)| {
            let mut matches = Vec::new();
            for PictureMatch { picture, likeness } in scan.search(wanted, candidates)? {
                let query_part = file.part_id().join(&item.part).shown();
                matches.push(FoundFile { query_part, ..found_file(scan, &picture, likeness)? });
            }
            Ok(matches)
        })?;
        Ok(all
            .into_iter()
            .flatten()
            .filter(|other| other.link.likeness.verdict.is_copy() && !other.is_furniture())
            .collect())
    }

    fn search_scan(&self, scan: &Scan, file: &Input, queries: &Queries) -> Result<Search> {
        let (mut matches, mut account, mut warnings) =
            (self.pictures_like(scan, file, queries)?, scan.account(), scan.warnings());
        let mut is_whole = scan.has_judged_all();
        for remark in &queries.remarks {
            let part = file.part_id().join(&remark.part);
            match remark.kind {
                RemarkKind::Document if scan.folder.is_as_indexed => warnings.push(NOT_WALKED.into()),
                RemarkKind::Document => {
                    let twins = self.twins_in(scan, &self.open_part(file, &remark.part)?, &mut account)?;
                    matches.extend(twins.into_iter().map(|twin| found_document(scan, twin, part.shown())));
                }
                RemarkKind::Sampled => warnings.push(format!("Only some frames were searched for. {}", remark.text)),
                _ if remark.is_gap() => {
                    is_whole = false;
                    let what = part.shown().map_or("Some of the file".into(), |part| format!("Part {part}"));
                    warnings.push(format!("{what} was not searched for. {}", remark.text));
                }
                _ => {}
            }
        }
        let is_wanted_itself = |other: &FoundFile| {
            other.file_size_bytes == file.whole().length()
                && scan.folder.bare_file(scan.folder.below(&other.path)).is_ok_and(|other| other.is_same_file(file))
        };
        matches.retain(|other| !is_wanted_itself(other));
        recurring::thin_clips(&mut matches);
        matches.sort_by_key(|other| nearness(&other.link.likeness));
        warnings.dedup();
        warnings.truncate(MAX_WARNINGS);
        let counts = account.into_counts(scan.counts().scanned, scan.read, is_whole);
        Ok(Search { match_count: matches.len(), matches, scan: counts, warnings })
    }

    pub(super) fn search_by_parts(&self, folder: &Folder, file: &Input) -> Result<Search> {
        let queries = self.walk(Ok(file.clone()), Scope::DistinctPictures, &mut Fingerprinter(&self.in_bulk()))?;
        self.with_index(|access| {
            self.search_scan(&Scan::for_copies(access, folder, &Deadline::default())?, file, &queries)
        })
    }
}

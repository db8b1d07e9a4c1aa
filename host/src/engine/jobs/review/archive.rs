//! What an archive of earlier claims adds to a review.

use super::documents::Document;
use super::examine::Examiner;
use super::{Job, Stage};
use crate::engine::base::Result;
use crate::engine::contents::{Account, Folder, Remark, RemarkKind};
use crate::engine::file::Depth;
use crate::engine::jobs::{FoundFile, ReviewedFile};
use crate::engine::store::Scan;

#[derive(Default)]
pub struct Archived {
    /// These are the matches of each picture of the claims. One that there was no time to search for has None.
    matches: Vec<Option<Vec<FoundFile>>>,
    pub picture_count: usize,
    /// This has what was not examined of it.
    pub account: Account,
    pub documents: Vec<Document>,
    pub has_judged_all: bool,
    /// This counts its files and documents that there was no time for.
    pub left_count: usize,
    pub warnings: Vec<String>,
}

impl Archived {
    /// The rows are those of the claims' pictures, in their order.
    pub fn add_to(&self, rows: &mut [ReviewedFile]) {
        for (row, matches) in rows.iter_mut().zip(&self.matches) {
            match matches {
                Some(matches) => row.add_archived(matches),
                None => row.leave(),
            }
        }
    }
}

impl Job<'_> {
    pub(super) fn search_archive(&self, claims: &Scan, archive: &Folder) -> Result<Archived> {
        let archive = archive.without([&claims.folder.real])?;
        let scan = Scan::for_copies(self.access, &archive, &self.deadline(Stage::ReadingArchive))?;
        let mut account = Account { left_out_count: 0, ..scan.account() };
        account.skipped.retain(|file| !file.examined);
        let (mut left_count, picture_count) = (scan.left().count(), scan.pictures.len());
        // Every search would have to be made again once the rest is read.
        if left_count > 0 {
            return Ok(Archived {
                matches: vec![None; claims.pictures.len()],
                account,
                left_count,
                ..Archived::default()
            });
        }
        let matches = self.engine.copies_in(claims, &scan, &self.deadline(Stage::SearchingArchive))?;
        let has_documents =
            claims.remarks.iter().any(|(_, remark)| remark.is_gap() || remark.kind == RemarkKind::Document);
        let examiner = Examiner::new(self.engine, &scan, Depth::Quick, self.deadline(Stage::SearchingArchive));
        let documents = if has_documents { self.engine.documents(&examiner, true)? } else { Vec::new() };
        for document in &documents {
            if let Some(reason) = document.gap() {
                account.add(&document.path, Remark::new(&document.part, RemarkKind::Gap, reason));
            }
            left_count += usize::from(document.examined.is_left);
        }
        let (has_judged_all, warnings) = (scan.has_judged_all(), scan.warnings());
        Ok(Archived { matches, picture_count, account, documents, has_judged_all, left_count, warnings })
    }
}

//! The rows of what is no picture: each document and video, and a file that we cannot decode but whose very bytes are in
//! another claim too.

use super::examine::{Examined, Examiner, Wanted};
use super::layout::claim;
use super::links::{MAX_COPIES, reused};
use super::twins::{self, Tie};
use crate::engine::base::{Deadline, Input, PartId, Result};
use crate::engine::contents::{Account, FolderFile, Remark, RemarkKind};
use crate::engine::file::{Bills, Depth, DocumentFacts, DocumentKind, Sameness, Verdict, Weight};
use crate::engine::jobs::{CopyPlace, Flag, ReviewedFile};
use crate::engine::sandbox::Engine;
use crate::engine::store::Scan;
use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

/// A file or a part that is no picture.
pub struct Document {
    /// It starts as its folder was given.
    pub path: PathBuf,
    pub part: PartId,
    /// A document of the archive has none.
    pub claim: Option<PathBuf>,
    is_undecoded: bool,
    /// It is false for an archive or the like, which gets a row only if it is re-used.
    has_own_row: bool,
    pub examined: Examined,
}

/// An encrypted archive's members cannot be taken out, so whatever holds a gap and no picture counts as undecoded too.
fn wanted<'a>(scan: &'a Scan) -> BTreeMap<&'a Path, Wanted> {
    let mut with_pictures = HashSet::new();
    for picture in &scan.pictures {
        let places = picture.part.containers().chain([picture.part.clone()]);
        with_pictures.extend(places.map(|part| (picture.file.path.as_path(), part)));
    }
    let mut all = BTreeMap::<_, Wanted>::new();
    for (path, remark) in &scan.remarks {
        let (path, part) = (path.as_path(), remark.part.clone());
        match remark.kind {
            RemarkKind::Document => _ = all.entry(path).or_default().documents.insert(part),
            RemarkKind::Signed => {
                let wanted = all.entry(path).or_default();
                wanted.signed.insert(part.clone());
                wanted.documents.insert(part);
            }
            RemarkKind::Undecoded => {
                let parts = remark.part.containers().chain([part]);
                all.entry(path)
                    .or_default()
                    .undecoded
                    .extend(parts.filter(|part| !with_pictures.contains(&(path, part.clone()))));
            }
            _ => {}
        }
    }
    all
}

impl Engine {
    pub(super) fn documents(&self, examiner: &Examiner, is_archived: bool) -> Result<Vec<Document>> {
        let (scan, mut by_path) = (examiner.scan, wanted(examiner.scan));
        let with_parts =
            |file: &FolderFile| by_path.remove(file.path.as_path()).filter(|wanted| wanted.parts().next().is_some());
        let files: Vec<_> = scan
            .files
            .iter()
            .zip(scan.files.iter().map(with_parts))
            .filter_map(|(file, wanted)| Some((file, Wanted { is_archived, ..wanted? })))
            .collect();
        let all = self.for_all("Reading documents", &files, |(file, wanted)| {
            let document = |(part, examined): (&PartId, _)| Document {
                path: scan.folder.given.join(&file.path),
                part: part.clone(),
                claim: (!is_archived).then(|| claim(Path::new(""), &file.path)),
                is_undecoded: wanted.undecoded.contains(part),
                has_own_row: wanted.documents.contains(part),
                examined,
            };
            Ok(wanted.parts().zip(examiner.examine_documents(file, wanted)?).map(document).collect::<Vec<_>>())
        })?;
        Ok(all.into_iter().flatten().collect())
    }

    /// Searches a folder for the document `wanted`, as a review searches its archive. A document that cannot be held
    /// against it goes into `account`.
    pub(in crate::engine::jobs) fn twins_in(
        &self,
        scan: &Scan,
        wanted: &Input,
        account: &mut Account,
    ) -> Result<Vec<CopyPlace>> {
        let kind = self.exif(wanted)?.document.map(|document| document.kind());
        let bills = kind.map_or(Ok(Bills::default()), |kind| self.bills(wanted, kind))?;
        let mut twins = Vec::new();
        for document in self.documents(&Examiner::new(self, scan, Depth::Quick, Deadline::default()), true)? {
            if document.digest_to_match() == Some(wanted.digest()?) {
                twins.push(document.place(Tie::SameBytes));
            } else if let Some(sameness) = bills.sameness(&document.examined.bills) {
                twins.push(document.place(Tie::SameBills(sameness)));
            } else if let Some(reason) = document.gap() {
                account.add(&document.path, Remark::new(&document.part, RemarkKind::Gap, reason));
            }
        }
        Ok(twins)
    }
}

impl Document {
    fn kind(&self) -> Option<DocumentKind> {
        self.examined.document.as_ref().map(DocumentFacts::kind)
    }

    /// The frames of a video that we decode are matched as pictures, so its bytes add nothing.
    pub fn digest_to_match(&self) -> Option<&str> {
        self.examined.sha256.as_deref().filter(|_| self.is_undecoded || self.kind() != Some(DocumentKind::Video))
    }

    /// Names the reason if it was not read well enough to be held against others.
    pub fn gap(&self) -> Option<&str> {
        self.examined.problem.as_deref().filter(|_| self.has_own_row || self.examined.is_left)
    }

    fn place(&self, tie: Tie) -> CopyPlace {
        let verdict = match tie {
            Tie::SameBytes => Verdict::Identical,
            Tie::SameBills(Sameness::WordForWord) => Verdict::SamePicture,
            Tie::SameBills(_) => Verdict::Partial,
        };
        CopyPlace::new(self.path.clone(), self.part.shown(), Some(verdict), self.claim.is_none())
    }

    /// Terms and blank forms are in many claims by nature, so a document without a sum is not called re-used.
    fn is_plain(&self) -> bool {
        self.examined.bills.is_empty() && (!self.is_undecoded || self.kind() == Some(DocumentKind::Office))
    }

    fn twin_flag(&self, other: &Self, tie: Tie) -> Flag {
        let place = if other.claim.is_none() { "The archive" } else { "Another claim" };
        if self.is_plain() {
            let summary =
                format!("{place} holds the very same file. We read no sum in it, so it may be terms or a blank form.");
            return Flag::new("shared_document", "Same file elsewhere", Weight::Weak, summary);
        }
        let what = match tie {
            Tie::SameBytes if self.examined.bills.is_empty() => "the very same bytes, although we cannot decode them",
            Tie::SameBytes => "the very same file",
            Tie::SameBills(Sameness::WordForWord) => "the same document, word for word, in another file",
            Tie::SameBills(Sameness::WithAdditions) => "the same document, with a few words or pages more or less",
            Tie::SameBills(Sameness::OtherSums) => "the same document with other sums",
        };
        let title = if self.has_own_row { "Re-used document" } else { "Re-used file" }.into();
        let other_explanations =
            vec!["One event may give rise to two claims, and an issuer may correct its invoice.".into()];
        Flag { title, other_explanations, ..reused(&format!("{place} holds {what}.")) }
    }
}

/// `documents` are those of the claims, and then those of the archive.
pub fn rows(documents: Vec<Document>) -> Vec<ReviewedFile> {
    let (ties, mut rows) = (twins::elsewhere(&documents), Vec::new());
    let mut reused_places = HashSet::new();
    for (at, twins) in ties.into_iter().enumerate() {
        let document = &documents[at];
        let mut row = document.examined.row(document.path.clone(), &document.part);
        row.problem = document.gap().map(String::from);
        // What lies in a re-used file comes with it, which says nothing more.
        let is_within_reused =
            document.part.containers().any(|outer| reused_places.contains(&(document.path.clone(), outer)));
        if let Some(&(closest, tie)) = twins.closest.first().filter(|_| !is_within_reused) {
            row.add_copies(
                twins.count,
                twins.closest.iter().take(MAX_COPIES).map(|&(other, tie)| documents[other].place(tie)),
            );
            let flag = document.twin_flag(&documents[closest], tie);
            reused_places
                .extend((flag.weight == Weight::Strong).then(|| (document.path.clone(), document.part.clone())));
            row.flags.insert(0, flag);
        }
        rows.extend((document.has_own_row || row.is_left || !row.flags.is_empty()).then_some(row));
    }
    rows
}

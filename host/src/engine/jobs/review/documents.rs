//! The rows of what is no picture: a document or a video whose own credentials are flagged, and a file that we cannot
//! decode but whose very bytes are in another claim too.

use super::claims::claim;
use super::examine::{Examined, Examiner};
use super::links::{MAX_COPIES, reused};
use crate::engine::base::{PartId, Result, Size, promises_pictures, sidecar_paths};
use crate::engine::contents::{FolderFile, RemarkKind};
use crate::engine::file::Verdict;
use crate::engine::jobs::{CopyPlace, Flag, ReviewedFile};
use crate::engine::sandbox::Engine;
use crate::engine::store::Scan;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

const NO_SIZE: Size = Size { width: 0, height: 0 };

/// These are the parts of one file that are looked at as bytes.
#[derive(Default)]
struct Wanted {
    undecoded: BTreeSet<PartId>,
    signed: HashSet<PartId>,
}

/// A file or a part that was looked at as bytes.
pub struct Document {
    /// It starts as its folder was given.
    path: PathBuf,
    part: PartId,
    is_undecoded: bool,
    is_signed: bool,
    examined: Examined,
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
        if remark.kind == RemarkKind::Signed {
            all.entry(path.as_path()).or_default().signed.insert(remark.part.clone());
        } else if remark.kind == RemarkKind::Undecoded {
            let parts = remark.part.containers().chain([remark.part.clone()]);
            let unseen = parts.filter(|part| !with_pictures.contains(&(path.as_path(), part.clone())));
            all.entry(path.as_path()).or_default().undecoded.extend(unseen);
        }
    }
    all
}

/// Gives the documents and videos that have credentials in a file beside them. A picture's are verified with it.
fn with_sidecars<'a>(scan: &'a Scan) -> impl Iterator<Item = &'a Path> {
    let paths: HashSet<_> = scan.files.iter().map(|file| &file.path).collect();
    let pictures = scan.pictures.iter().filter(|picture| picture.part.is_whole());
    let pictures: HashSet<_> = pictures.map(|picture| &picture.file.path).collect();
    let has_sidecar = move |path: &&PathBuf| {
        // Text and other sidecars of the same stem are not what was signed.
        let is_candidate = promises_pictures(path) && !pictures.contains(path);
        is_candidate && sidecar_paths(path).iter().any(|sidecar| paths.contains(sidecar))
    };
    scan.files.iter().map(|file| &file.path).filter(has_sidecar).map(PathBuf::as_path)
}

impl Engine {
    /// Only the credentials of the folder under review are verified, and not those of an archive.
    pub(super) fn documents(&self, examiner: &Examiner, is_archive: bool) -> Result<Vec<Document>> {
        let (scan, mut by_path) = (examiner.scan, wanted(examiner.scan));
        for path in with_sidecars(scan) {
            by_path.entry(path).or_default().signed.insert(PartId::WHOLE);
        }
        for wanted in by_path.values_mut().filter(|_| is_archive) {
            wanted.signed.clear();
        }
        let files: Vec<(&FolderFile, _)> =
            scan.files.iter().filter_map(|file| Some((file, by_path.remove(file.path.as_path())?))).collect();
        let all = self.for_all("Reading documents", &files, |(file, Wanted { undecoded, signed })| {
            let parts = Vec::from_iter(BTreeSet::from_iter(undecoded.iter().chain(signed).cloned()));
            let examined = if parts.is_empty() { Vec::new() } else { examiner.examine_bytes(file, &parts, signed)? };
            let document = |(part, examined): (PartId, _)| {
                let (is_undecoded, is_signed) = (undecoded.contains(&part), signed.contains(&part));
                Document { path: scan.folder.given.join(&file.path), part, is_undecoded, is_signed, examined }
            };
            Ok(parts.into_iter().zip(examined).map(document).collect::<Vec<_>>())
        })?;
        Ok(all.into_iter().flatten().collect())
    }
}

impl Document {
    fn digest_if_undecoded(&self) -> Option<&str> {
        self.examined.sha256.as_deref().filter(|_| self.is_undecoded)
    }

    fn place(&self, in_archive: bool) -> CopyPlace {
        let (path, part) = (self.path.clone(), self.part.shown());
        CopyPlace { path, part, verdict: Some(Verdict::Identical), in_archive, size: NO_SIZE, shared: None }
    }
}

/// These are the places that hold one digest, by their claims. The archive has none, and comes first.
type Holders = BTreeMap<Option<PathBuf>, Vec<CopyPlace>>;

fn holders(folder: &Path, documents: &[Document], archived: &[Document]) -> HashMap<String, Holders> {
    let mut by_digest = HashMap::<_, Holders>::new();
    let claimed = documents.iter().map(|document| (document, Some(claim(folder, &document.path))));
    for (document, claim) in claimed.chain(archived.iter().map(|document| (document, None))) {
        if let Some(digest) = document.digest_if_undecoded() {
            let place = document.place(claim.is_none());
            by_digest.entry(digest.to_owned()).or_default().entry(claim).or_default().push(place);
        }
    }
    by_digest
}

/// Gives a row for each document that has a flag, or whose credentials could not be checked.
pub fn rows(folder: &Path, documents: Vec<Document>, archived: &[Document]) -> Vec<ReviewedFile> {
    let (holders, mut rows) = (holders(folder, &documents, archived), Vec::new());
    let mut reused_places = HashSet::new();
    for mut document in documents {
        let mut row = ReviewedFile::new(document.path.clone(), &document.part, NO_SIZE);
        (row.is_picture, row.flags) = (false, document.examined.take_flags());
        row.problem = document.examined.problem.take().filter(|_| document.is_signed);
        // What lies in a re-used file comes with it, which says nothing more.
        let is_within_reused =
            document.part.containers().any(|outer| reused_places.contains(&(document.path.clone(), outer)));
        if let Some(places) = document
            .digest_if_undecoded()
            .map(|digest| &holders[digest])
            .filter(|places| places.len() > 1 && !is_within_reused)
        {
            let its_claim = Some(claim(folder, &document.path));
            let elsewhere = places.iter().filter(|(other, _)| **other != its_claim).flat_map(|(_, places)| places);
            row.add_copies(elsewhere.clone().count(), elsewhere.take(MAX_COPIES).cloned());
            let place = if places.contains_key(&None) { "The archive" } else { "Another claim" };
            let flag = reused(&format!("{place} holds the very same bytes, although we cannot decode them."));
            row.flags.insert(0, Flag { title: "Re-used file".into(), ..flag });
            reused_places.insert((document.path, document.part));
        }
        rows.extend((!row.flags.is_empty() || row.problem.is_some()).then_some(row));
    }
    rows
}

//! Reviews a folder of claims: every picture's findings, its copies elsewhere, and its date and place.

mod claims;
mod documents;
mod examine;
mod incident;
mod links;
mod summary;
mod twins;

pub use incident::{Incident, Moment, Vicinity};

use crate::engine::base::text::{serialize_path, serialize_paths};
use crate::engine::base::{Error, PartId, Region, Result, Size};
use crate::engine::contents::{Account, Folder, Remark, RemarkKind, ScanCounts};
use crate::engine::file::{Capture, Depth, DocumentFacts, POSITIONS_WITHHELD, Position, Verdict, Weight};
use crate::engine::sandbox::Engine;
use crate::engine::store::{IndexAccess, Scan};
use documents::Document;
use examine::Examiner;
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

/// Start from `ReviewOptions::default()`.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct ReviewOptions<'a> {
    /// This says which checks to run.
    pub depth: Depth,
    /// This folder holds earlier claims. One of the two folders may lie within the other.
    pub archive: Option<&'a Folder>,
    /// This is what the pictures are said to show.
    pub incident: Incident,
}

/// The fields of a [`Capture`] that a case turns on. A key frame has its video's.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[allow(missing_docs, reason = "they are as in Capture")]
#[non_exhaustive]
pub struct CaptureFacts {
    pub camera: Option<String>,
    pub lens: Option<String>,
    pub taken: Option<String>,
    pub position: Option<Position>,
    pub serial_number: Option<String>,
    pub shutter_count: Option<u32>,
    pub owner: Option<String>,
}

impl From<Capture> for CaptureFacts {
    fn from(Capture { camera, lens, taken, position, serial_number, shutter_count, owner, .. }: Capture) -> Self {
        Self { camera, lens, taken, position, serial_number, shutter_count, owner }
    }
}

/// Something that was found and is not neutral.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Flag {
    /// This is one of an inspection's, or `reused`, `same_scene`, `outside_dates`, `far_from_place`,
    /// `shared_camera` or `shared_document`.
    pub check: String,
    /// It is strong or weak.
    pub weight: Weight,
    /// This is our own sentence.
    pub summary: String,
    /// It names the page of a PDF that it concerns.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub part: Option<String>,
    /// This is the check in plain words.
    #[serde(skip)]
    pub title: String,
    /// These say where the trace lies.
    #[serde(skip)]
    pub regions: Vec<Region>,
    /// Innocent causes, besides any that the summary gives.
    #[serde(skip)]
    pub other_explanations: Vec<String>,
}

impl Flag {
    fn new(check: &str, title: &str, weight: Weight, summary: String) -> Self {
        let (part, regions, other_explanations) = Default::default();
        Self { check: check.into(), weight, summary, part, title: title.into(), regions, other_explanations }
    }
}

/// Another place that shows the picture, or its scene.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct CopyPlace {
    /// It starts as its folder was given.
    #[serde(serialize_with = "serialize_path")]
    pub path: PathBuf,
    /// It names a picture inside the file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub part: Option<String>,
    /// It is absent if the two were joined through a third.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    /// This says whether it is the archive's.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub in_archive: bool,
    /// This is its size when upright.
    #[serde(skip)]
    pub size: Size,
    /// For a partial copy this is what both show, in the picture under review and in this one.
    #[serde(skip)]
    pub shared: Option<[Region; 2]>,
}

/// One picture, document or video of the folder, or a flagged file that is none of those.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ReviewedFile {
    /// It starts as the folder was given.
    #[serde(serialize_with = "serialize_path")]
    pub path: PathBuf,
    /// It names a picture inside the file.
    pub part: Option<String>,
    /// The strongest come first. What holds for a whole clip is on one of its frames.
    pub flags: Vec<Flag>,
    /// These lie in other claims and in the archive. At most five, and a likelier original first.
    pub copies: Vec<CopyPlace>,
    /// This counts them before that list was cut.
    pub copy_count: usize,
    /// Other exposures of the same place or thing, in other claims and in the archive. At most five.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub same_scene: Vec<CopyPlace>,
    /// This is what the file says of how it was made.
    pub capture: CaptureFacts,
    /// A document or a video says this of itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub document: Option<DocumentFacts>,
    /// This is what could not be checked, and why.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
    /// This is its size when upright.
    #[serde(skip)]
    pub size: Size,
    /// This is the digest of the whole file.
    #[serde(skip)]
    pub sha256: Option<String>,
    /// It is false for a document, a video or an undecoded file as a whole.
    #[serde(skip)]
    pub is_picture: bool,
}

impl ReviewedFile {
    fn new(path: PathBuf, part: &PartId, size: Size) -> Self {
        let (flags, copies, copy_count, same_scene, capture, document, problem, sha256) = Default::default();
        let (part, is_picture) = (part.shown(), true);
        Self { path, part, flags, copies, copy_count, same_scene, capture, document, problem, size, sha256, is_picture }
    }

    /// Gives the flags that under 1 in 100 honest files show.
    pub fn strong_flags(&self) -> impl Iterator<Item = &Flag> {
        self.flags.iter().filter(|flag| flag.weight == Weight::Strong)
    }
}

/// One camera body whose pictures lie in several claims.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct SharedCamera {
    /// This is the make and the model.
    pub camera: Option<String>,
    /// It is spelled as the files give it.
    pub serial_number: String,
    /// These are the first five.
    #[serde(serialize_with = "serialize_paths")]
    pub folders: Vec<PathBuf>,
    /// This counts them before that list was cut.
    pub folder_count: usize,
}

/// A case. There is no overall verdict.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Review {
    /// This is the case in words.
    pub summary: String,
    /// This says which checks were run.
    pub depth: Depth,
    /// This counts the rows with a strong flag, on all pages together.
    pub flagged_count: usize,
    /// The most flagged come first.
    pub files: Vec<ReviewedFile>,
    /// Serial numbers that several claims have.
    pub shared_cameras: Vec<SharedCamera>,
    /// Pictures of the archive that were searched.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub archive_scanned: Option<usize>,
    /// This is what was looked at.
    #[serde(flatten)]
    pub scan: ScanCounts,
    /// This is the first sentence of the summary.
    #[serde(skip)]
    pub headline: String,
    /// This is every file's SHA-256, skipped ones included. None if it could not be read.
    #[serde(skip)]
    pub digests: Vec<(PathBuf, Option<String>)>,
    /// This is what a user should know about the input.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

/// A flag that several frames of one clip have stays on the most flagged, unless it is about their pixels.
fn thin_clip_flags(rows: &mut [ReviewedFile], scan: &Scan) {
    let (mut seen, mut rows) = (HashSet::new(), rows.iter_mut().zip(&scan.pictures).collect::<Vec<_>>());
    rows.sort_by_key(|(row, _)| Reverse(row.flags.len()));
    for (row, picture) in rows {
        let source = row.copies.first().map(|copy| copy.path.clone());
        row.flags.retain(|flag| {
            let about = source.clone().filter(|_| flag.check == "reused");
            !flag.regions.is_empty() || seen.insert((&picture.file.path, picture.clip(), flag.check.clone(), about))
        });
    }
}

/// This is what the archive adds to a review.
struct Archived {
    picture_count: usize,
    /// This has what was not examined of it.
    account: Account,
    documents: Vec<Document>,
    has_judged_all: bool,
    warnings: Vec<String>,
}

/// Puts the most flagged rows first, each with the digest of its file.
fn finish_rows(rows: &mut [ReviewedFile], digests: &[(PathBuf, Option<String>)]) {
    let digests: HashMap<_, _> = digests.iter().map(|(path, digest)| (path, digest)).collect();
    for row in rows.iter_mut() {
        row.flags.sort_by_key(|flag| flag.weight);
        row.sha256 = digests.get(&row.path).and_then(|&digest| digest.clone());
    }
    rows.sort_by_key(|row| Reverse((row.strong_flags().count(), row.flags.len())));
}

impl Engine {
    /// Gives a row for each of the scan's pictures, in their order.
    fn picture_rows(&self, examiner: &Examiner, incident: &Incident) -> Result<Vec<ReviewedFile>> {
        let scan = examiner.scan;
        let files: Vec<_> = scan.pictures.chunk_by(|a, b| a.file.path == b.file.path).collect();
        let examined = self.for_all("Inspecting", &files, |pictures| examiner.examine(pictures))?;
        let rows = scan.pictures.iter().zip(examined.into_iter().flatten()).map(|(picture, mut examined)| {
            let (path, mut flags) = (scan.folder.given.join(&picture.file.path), examined.take_flags());
            flags.extend(incident.date_flag(examined.capture.taken.as_deref()));
            flags.extend(incident.place_flag(examined.capture.position));
            let size = Size { width: picture.image.width, height: picture.image.height };
            ReviewedFile {
                flags,
                capture: examined.capture,
                problem: examined.problem,
                ..ReviewedFile::new(path, &picture.part, size)
            }
        });
        Ok(rows.collect())
    }

    fn add_archive(
        &self,
        access: &IndexAccess,
        rows: &mut [ReviewedFile],
        claims: &Scan,
        archive: &Folder,
    ) -> Result<Archived> {
        let archive = archive.without([&claims.folder.real])?;
        let scan = Scan::for_copies(access, &archive)?;
        for (row, copies) in rows.iter_mut().zip(self.copies_in(claims, &scan)?) {
            row.add_archived(&copies);
        }
        let mut account = Account { left_out_count: 0, ..scan.account() };
        account.skipped.retain(|file| !file.examined);
        let has_documents =
            claims.remarks.iter().any(|(_, remark)| remark.is_gap() || remark.kind == RemarkKind::Document);
        let documents =
            if has_documents { self.documents(&Examiner::new(self, &scan, Depth::Quick), true)? } else { Vec::new() };
        for document in &documents {
            if let Some(reason) = document.gap() {
                account.add(&document.path, Remark::new(&document.part, RemarkKind::Gap, reason));
            }
        }
        let (has_judged_all, warnings) = (scan.has_judged_all(), scan.warnings());
        Ok(Archived { picture_count: scan.pictures.len(), account, documents, has_judged_all, warnings })
    }

    /// Reviews a folder in which each top-level subfolder, and each loose file, is a claim. Each picture's work is kept
    /// as it is finished, so a later call reads only what is left or has changed.
    pub fn review(&self, folder: &Folder, options: &ReviewOptions) -> Result<Review> {
        options.incident.check()?;
        if options.archive.is_some_and(|archive| archive.real == folder.real) {
            return Err(Error::invalid("The archive is the folder under review.").about("archive", None));
        } else if self.withholds_positions && options.incident.near.is_some() {
            return Err(Error::withheld("positions", "none is held against a place").about("near", None));
        }
        let folder = folder.without(options.archive.map(|archive| &archive.real))?.with_every_name();
        self.with_index(|access| self.review_files(access, &folder, options))
    }

    fn review_files(&self, access: &IndexAccess, folder: &Folder, options: &ReviewOptions) -> Result<Review> {
        let ReviewOptions { depth, archive, ref incident } = *options;
        let scan = Scan::of(access, folder)?;
        let ties = scan.links()?;
        let (copies, examiner) = (self.duplicates_in(&scan, &ties)?, Examiner::new(self, &scan, depth));
        let digests =
            self.for_all("Hashing", &scan.files, |file| Ok((folder.given.join(&file.path), examiner.sha256(file)?)))?;
        let mut files = self.picture_rows(&examiner, incident)?;
        let mut archived = archive.map(|archive| self.add_archive(access, &mut files, &scan, archive)).transpose()?;
        links::add_groups(&mut files, &copies.groups, &folder.given);
        links::add_scenes(&mut files, &scan, &ties.scenes)?;
        let shared_cameras = links::add_cameras(&mut files, &folder.given);
        thin_clip_flags(&mut files, &scan);
        let mut documents = self.documents(&examiner, false)?;
        documents.extend(archived.iter_mut().flat_map(|archived| std::mem::take(&mut archived.documents)));
        files.extend(documents::rows(documents));
        finish_rows(&mut files, &digests);

        let (mut account, mut warnings) = (scan.account(), copies.warnings);
        // A document without pictures has a row, so there was something to look at.
        let with_rows: HashSet<_> = files.iter().map(|row| &row.path).collect();
        account.skipped.retain(|file| !file.examined || !with_rows.contains(&file.path));
        let mut is_whole = scan.has_judged_all() && files.iter().all(|row| row.problem.is_none());
        let archive_scanned = archived.map(|archived| {
            account.append(archived.account);
            is_whole &= archived.has_judged_all;
            warnings.extend(archived.warnings);
            archived.picture_count
        });
        let is_too_high = claims::is_too_high(&folder.given, &files, &copies.groups);
        warnings.extend(is_too_high.then(|| summary::TOO_HIGH.into()));
        warnings.extend(self.withholds_positions.then(|| POSITIONS_WITHHELD.into()));
        warnings.dedup();
        let newly_read = scan.read.max(examiner.read.into_inner()).min(scan.files.len());
        let mut review = Review {
            summary: String::new(),
            depth,
            flagged_count: files.iter().filter(|row| row.strong_flags().next().is_some()).count(),
            headline: summary::headline(&files),
            files,
            shared_cameras,
            archive_scanned,
            scan: account.into_counts(scan.pictures.len(), newly_read, is_whole),
            digests,
            warnings,
        };
        review.summary =
            format!("{} {}", review.headline, summary::details(&review, &folder.given, incident, is_too_high));
        Ok(review)
    }
}

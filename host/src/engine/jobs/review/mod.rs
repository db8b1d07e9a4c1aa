//! Reviews a folder of claims: every picture's findings, its copies elsewhere, and its date and place.

mod examine;
mod incident;
mod links;
mod summary;

pub use incident::{Incident, Moment, Vicinity};

use crate::engine::base::text::{serialize_path, serialize_paths};
use crate::engine::base::{Error, Region, Result, Size};
use crate::engine::contents::{Folder, ScanCounts};
use crate::engine::file::{Capture, Depth, Position, Verdict, Weight};
use crate::engine::sandbox::Engine;
use crate::engine::store::{IndexAccess, Scan};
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
    /// This is one of an inspection's, or `reused`, `same_scene`, `outside_dates`, `far_from_place` or `shared_camera`.
    pub check: String,
    /// It is strong or weak.
    pub weight: Weight,
    /// This is our own sentence.
    pub summary: String,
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
        let (regions, other_explanations) = Default::default();
        Self { check: check.into(), weight, summary, title: title.into(), regions, other_explanations }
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

/// One picture of the folder.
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
    /// These lie in other subfolders and in the archive. At most five, and a likelier original first.
    pub copies: Vec<CopyPlace>,
    /// This counts them before that list was cut.
    pub copy_count: usize,
    /// Other exposures of the same place or thing, in other subfolders and in the archive. At most five.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub same_scene: Vec<CopyPlace>,
    /// This is what the file says of how it was made.
    pub capture: CaptureFacts,
    /// This is what could not be checked, and why.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
    /// This is its size when upright.
    #[serde(skip)]
    pub size: Size,
    /// This is the digest of the whole file.
    #[serde(skip)]
    pub sha256: Option<String>,
}

impl ReviewedFile {
    /// Gives the flags that under 1 in 100 honest files show.
    pub fn strong_flags(&self) -> impl Iterator<Item = &Flag> {
        self.flags.iter().filter(|flag| flag.weight == Weight::Strong)
    }
}

/// One camera body whose pictures lie in several top-level subfolders.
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
    /// This counts the pictures with a strong flag, on all pages together.
    pub flagged_count: usize,
    /// The most flagged come first.
    pub files: Vec<ReviewedFile>,
    /// Serial numbers that several subfolders have.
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

impl Engine {
    fn rows(
        &self,
        scan: &Scan,
        examiner: &Examiner,
        incident: &Incident,
        digests: &[(PathBuf, Option<String>)],
    ) -> Result<Vec<ReviewedFile>> {
        let files: Vec<_> = scan.pictures.chunk_by(|a, b| a.file.path == b.file.path).collect();
        let examined = self.for_all("Inspecting", &files, |pictures| examiner.examine(pictures))?;
        let digests: HashMap<_, _> = digests.iter().map(|(path, digest)| (path, digest)).collect();
        let rows = scan.pictures.iter().zip(examined.into_iter().flatten()).map(|(picture, mut examined)| {
            let (path, mut flags) = (scan.folder.given.join(&picture.file.path), examined.take_flags());
            flags.extend(incident.date_flag(examined.capture.taken.as_deref()));
            flags.extend(incident.place_flag(examined.capture.position));
            ReviewedFile {
                sha256: digests.get(&path).and_then(|&digest| digest.clone()),
                path,
                part: picture.part.shown(),
                flags,
                copies: Vec::new(),
                copy_count: 0,
                same_scene: Vec::new(),
                capture: examined.capture,
                problem: examined.problem,
                size: Size { width: picture.image.width, height: picture.image.height },
            }
        });
        Ok(rows.collect())
    }

    /// Returns how many pictures the archive has.
    fn add_archive(
        &self,
        access: &IndexAccess,
        rows: &mut [ReviewedFile],
        claims: &Scan,
        archive: &Folder,
        warnings: &mut Vec<String>,
    ) -> Result<usize> {
        let archive = archive.without(Some(claims.folder))?;
        let scan = Scan::for_copies(access, &archive)?;
        for (row, copies) in rows.iter_mut().zip(self.copies_in(claims, &scan)?) {
            row.add_archived(&copies);
        }
        warnings.extend(scan.warnings());
        warnings.dedup();
        let skipped = scan.counts().skipped_count;
        if skipped > 0 {
            warnings.push(format!(
                "Of the archive's files, {skipped} could not be searched. A scan of it for duplicates says why."
            ));
        }
        Ok(scan.pictures.len())
    }

    /// Reviews a folder whose top-level subfolders are claims. Each picture's work is kept as it is finished, so a
    /// later call reads only what is left or has changed.
    pub fn review(&self, folder: &Folder, options: &ReviewOptions) -> Result<Review> {
        options.incident.check()?;
        if options.archive.is_some_and(|archive| archive.real == folder.real) {
            return Err(Error::invalid("The archive is the folder under review.").about("archive", None));
        }
        let folder = folder.without(options.archive)?;
        self.with_index(|access| self.review_files(access, &folder, options))
    }

    fn review_files(&self, access: &IndexAccess, folder: &Folder, options: &ReviewOptions) -> Result<Review> {
        let ReviewOptions { depth, archive, ref incident } = *options;
        let scan = Scan::of(access, folder)?;
        let ties = scan.links()?;
        let (copies, examiner) = (self.duplicates_in(&scan, &ties)?, Examiner::new(self, &scan, depth));
        let digests =
            self.for_all("Hashing", &scan.files, |file| Ok((folder.given.join(&file.path), examiner.sha256(file)?)))?;
        let (mut files, mut warnings) = (self.rows(&scan, &examiner, incident, &digests)?, copies.warnings);
        let archive_scanned =
            archive.map(|archive| self.add_archive(access, &mut files, &scan, archive, &mut warnings)).transpose()?;
        links::add_groups(&mut files, &copies.groups, &folder.given);
        links::add_scenes(&mut files, &scan, &ties.scenes)?;
        let shared_cameras = links::add_cameras(&mut files, &folder.given);
        thin_clip_flags(&mut files, &scan);
        for row in &mut files {
            row.flags.sort_by_key(|flag| flag.weight);
        }
        files.sort_by_key(|row| Reverse((row.strong_flags().count(), row.flags.len())));
        let mut review = Review {
            summary: String::new(),
            depth,
            flagged_count: files.iter().filter(|row| row.strong_flags().next().is_some()).count(),
            headline: summary::headline(&files),
            files,
            shared_cameras,
            archive_scanned,
            scan: ScanCounts { newly_read: scan.read.max(examiner.read.into_inner()), ..copies.scan },
            digests,
            warnings,
        };
        review.summary = format!("{} {}", review.headline, summary::details(&review, &folder.given, incident));
        Ok(review)
    }
}

//! Reviews a folder of claims: every picture's findings, its copies elsewhere, and its date and place.

mod archive;
mod changes;
mod claims;
mod clips;
mod documents;
mod examine;
mod incident;
mod layout;
mod links;
mod rows;
mod summary;
mod table;
mod twins;

pub use changes::QuotedChange;
pub use claims::Claim;
pub use clips::Frame;
pub use incident::{Incident, Moment, Vicinity};
pub use rows::{CaptureFacts, CopyPlace, Flag, PictureOrigin, ReviewedFile};
pub use table::Incidents;

use crate::engine::base::text::serialize_paths;
use crate::engine::base::{Deadline, Error, Result, Size};
use crate::engine::contents::{Folder, ScanCounts};
use crate::engine::file::{Depth, POSITIONS_WITHHELD};
use crate::engine::sandbox::Engine;
use crate::engine::store::{IndexAccess, Scan};
use archive::Archived;
use claims::Claims;
use examine::Examiner;
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::time::{Duration, Instant};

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
    /// This gives claims their own incidents. What it leaves open is taken from `incident`.
    pub incidents: Option<&'a Incidents>,
    /// After about this long the review gives what it has, and counts the rest in `left_count`.
    pub time_limit: Option<Duration>,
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
    /// The most flagged come first.
    pub claims: Vec<Claim>,
    /// This counts all pages together.
    pub claim_count: usize,
    /// This says which checks were run.
    pub depth: Depth,
    /// This counts the rows with any flag, on all pages together.
    pub flagged_count: usize,
    /// This counts those of them with a strong flag.
    pub strong_count: usize,
    /// This counts what there was no time for. The same call goes on with it.
    pub left_count: usize,
    /// The most flagged come first.
    pub files: Vec<ReviewedFile>,
    /// Serial numbers that several claims have.
    pub shared_cameras: Vec<SharedCamera>,
    /// The table of incidents names these, and no file of the folder is in them. At most twenty.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unknown_claims: Vec<String>,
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

/// Each stage of a review begins no work after its share of the time limit, so that the later ones get some too.
#[derive(Clone, Copy)]
enum Stage {
    Reading = 30,
    ReadingArchive = 45,
    SearchingArchive = 60,
    Documents = 70,
    Inspecting = 90,
    Overlaying = 100,
}

/// This is one call of a review.
struct Job<'a> {
    engine: &'a Engine,
    access: &'a IndexAccess<'a>,
    folder: &'a Folder,
    options: &'a ReviewOptions<'a>,
    started: Instant,
}

/// This is what the stages of a review have found so far.
#[derive(Default)]
struct Gathered {
    rows: Vec<ReviewedFile>,
    shared_cameras: Vec<SharedCamera>,
    archived: Option<Archived>,
    is_too_high: bool,
    /// This counts the files that had to be read.
    read_count: usize,
    warnings: Vec<String>,
}

/// Puts the most flagged rows first, each with the digest of its file.
fn finish_rows(rows: &mut [ReviewedFile], digests: &[(PathBuf, Option<String>)]) {
    let digests: HashMap<_, _> = digests.iter().map(|(path, digest)| (path, digest)).collect();
    for row in rows.iter_mut() {
        row.flags.sort_by_key(|flag| flag.weight);
        row.sha256 = digests.get(&row.path).and_then(|&digest| digest.clone());
    }
    let gravity = |row: &ReviewedFile| Reverse((row.strong_flags().count(), row.flags.len(), row.problem.is_some()));
    rows.sort_by(|a, b| (gravity(a), &a.path).cmp(&(gravity(b), &b.path)));
}

impl Job<'_> {
    fn deadline(&self, stage: Stage) -> Deadline {
        Deadline::at(self.options.time_limit.map(|limit| self.started + limit * stage as u32 / 100))
    }

    /// Gives a row for each of the scan's pictures, in their order.
    fn picture_rows(&self, examiner: &Examiner) -> Result<Vec<ReviewedFile>> {
        let scan = examiner.scan;
        let files: Vec<_> = scan.pictures.chunk_by(|a, b| a.file.path == b.file.path).collect();
        let examined = self.engine.for_all("Inspecting", &files, |pictures| examiner.examine(pictures))?;
        let rows = scan.pictures.iter().zip(examined.into_iter().flatten()).map(|(picture, examined)| {
            let size = Size { width: picture.image.width, height: picture.image.height };
            ReviewedFile {
                size,
                is_picture: true,
                ..examined.row(scan.folder.given.join(&picture.file.path), &picture.part)
            }
        });
        Ok(rows.collect())
    }

    /// Gives the rows, with all that ties them to each other and to the archive.
    fn gather(&self, scan: &Scan) -> Result<Gathered> {
        let (engine, given, ties) = (self.engine, &self.folder.given, scan.links()?);
        let copies = engine.duplicates_in(scan, &ties)?;
        let mut archived = self.options.archive.map(|archive| self.search_archive(scan, archive)).transpose()?;
        let [of_documents, of_pictures] = [Stage::Documents, Stage::Inspecting]
            .map(|stage| Examiner::new(engine, scan, self.options.depth, self.deadline(stage)));
        let mut documents = engine.documents(&of_documents, false)?;
        let mut rows = self.picture_rows(&of_pictures)?;
        if let Some(archived) = &mut archived {
            archived.add_to(&mut rows);
            documents.append(&mut archived.documents);
        }
        links::add_groups(&mut rows, &copies.groups, given);
        links::add_scenes(&mut rows, scan, &ties.scenes)?;
        let shared_cameras = links::add_cameras(&mut rows, given);
        rows.extend(documents::rows(documents));
        links::add_labels(&mut rows);
        let mut rows = clips::fold(rows, &scan.pictures);
        self.add_changes(&mut rows, scan)?;
        let read_count =
            scan.read.max(of_documents.read.into_inner() + of_pictures.read.into_inner()).min(scan.files.len());
        let is_too_high = layout::is_too_high(given, &rows, &copies.groups);
        Ok(Gathered { rows, shared_cameras, archived, is_too_high, read_count, warnings: copies.warnings })
    }

    /// Gives every file's SHA-256, but for those that there was no time to read.
    fn digests(&self, scan: &Scan) -> Result<Vec<(PathBuf, Option<String>)>> {
        let left: HashSet<_> = scan.left().collect();
        let files: Vec<_> = scan.files.iter().filter(|file| !left.contains(&file.path)).collect();
        self.engine
            .for_all("Hashing", &files, |file| Ok((self.folder.given.join(&file.path), examine::sha256(scan, file)?)))
    }

    fn run(&self, stories: &table::Stories) -> Result<Review> {
        let scan = Scan::of(self.access, self.folder, &self.deadline(Stage::Reading))?;
        let digests = self.digests(&scan)?;
        let Gathered { mut rows, shared_cameras, archived, is_too_high, read_count, mut warnings } =
            self.gather(&scan)?;
        let mut account = scan.account();
        // A document without pictures has a row, so there was something to look at.
        let with_rows: HashSet<_> = rows.iter().map(|row| &row.path).collect();
        account.skipped.retain(|file| !file.examined || !with_rows.contains(&file.path));
        let mut claims = Claims::of(&self.folder.given, &rows, &account.skipped, stories);
        claims.hold_against_incidents(&mut rows);
        finish_rows(&mut rows, &digests);

        let mut is_whole = scan.has_judged_all() && rows.iter().all(|row| row.problem.is_none());
        let mut left_count = scan.left().count() + rows.iter().filter(|row| row.is_left).count();
        warnings.append(&mut claims.warnings);
        let (unknown_claims, claims) = claims.summed_up(&rows, &account.skipped);
        let archive_scanned = archived.map(|archived| {
            account.append(archived.account);
            is_whole &= archived.has_judged_all;
            left_count += archived.left_count;
            warnings.extend(archived.warnings);
            archived.picture_count
        });
        warnings.extend(is_too_high.then(|| summary::TOO_HIGH.into()));
        warnings.extend(self.engine.withholds_positions.then(|| POSITIONS_WITHHELD.into()));
        warnings.dedup();
        let mut review = Review {
            summary: String::new(),
            headline: summary::headline(&rows, &claims, left_count),
            claim_count: claims.len(),
            claims,
            depth: self.options.depth,
            flagged_count: rows.iter().filter(|row| !row.flags.is_empty()).count(),
            strong_count: rows.iter().filter(|row| row.strong_flags().next().is_some()).count(),
            left_count,
            files: rows,
            shared_cameras,
            unknown_claims,
            archive_scanned,
            scan: account.into_counts(scan.pictures.len(), read_count, is_whole),
            digests,
            warnings,
        };
        review.summary = format!("{} {}", review.headline, summary::details(&review, &self.folder.given, is_too_high));
        Ok(review)
    }
}

impl Engine {
    /// Reviews a folder in which each top-level subfolder, and each loose file, is a claim. Each picture's work is kept
    /// as it is finished, so a later call reads only what is left or has changed.
    pub fn review(&self, folder: &Folder, options: &ReviewOptions) -> Result<Review> {
        let started = Instant::now();
        options.incident.check()?;
        let stories = table::Stories::of(options.incidents, &options.incident)?;
        if options.archive.is_some_and(|archive| archive.real == folder.real) {
            return Err(Error::invalid("The archive is the folder under review.").about("archive", None));
        } else if self.withholds_positions && stories.has_places() {
            let field = if options.incident.near.is_some() { "near" } else { "incidents_path" };
            return Err(Error::withheld("positions", "none is held against a place").about(field, None));
        }
        let folder = &folder.without(options.archive.map(|archive| &archive.real))?.with_every_name();
        self.with_index(|access| Job { engine: self, access, folder, options, started }.run(&stories))
    }
}

//! The rows of a review: one for each picture, document and clip.

use crate::engine::base::text::serialize_path;
use crate::engine::base::{Deadline, PartId, Region, Size};
use crate::engine::file::{Capture, DocumentFacts, DocumentKind, NamedDate, Position, Town, Verdict, Weight};
use crate::engine::jobs::{Frame, QuotedChange};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// The fields of a [`Capture`] that a case turns on.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[allow(missing_docs, reason = "they are as in Capture")]
#[non_exhaustive]
pub struct CaptureFacts {
    pub camera: Option<String>,
    pub lens: Option<String>,
    pub taken: Option<String>,
    pub position: Option<Position>,
    pub near: Option<Town>,
    pub serial_number: Option<String>,
    pub shutter_count: Option<u32>,
    pub owner: Option<String>,
}

impl From<Capture> for CaptureFacts {
    fn from(Capture { camera, lens, taken, position, near, serial_number, shutter_count, owner, .. }: Capture) -> Self {
        Self { camera, lens, taken, position, near, serial_number, shutter_count, owner }
    }
}

/// This is how a picture came to be the file that it is, as far as the file tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum PictureOrigin {
    /// It names a camera, and shows no sign of having been saved since. That can be forged.
    CameraOriginal,
    /// It names a camera, but a program has saved it since.
    SavedAgain,
    /// It is saved or named as a messenger does.
    Forwarded,
    /// Its metadata or its name calls it one.
    Screenshot,
    /// It says nothing of how it was made.
    NoCameraData,
}

/// Something that was found and is not neutral.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Flag {
    /// This is one of an inspection's, or `reused`, `same_scene`, `outside_dates`, `far_from_place`,
    /// `after_sending`, `shared_camera` or `shared_document`.
    pub check: String,
    /// It is strong or weak.
    pub weight: Weight,
    /// This is our own sentence.
    pub summary: String,
    /// It names the page of a PDF, or the frame of a clip, that it concerns.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub part: Option<String>,
    /// This is the check in plain words.
    #[serde(skip)]
    pub title: String,
    /// These say where the trace lies.
    #[serde(skip)]
    pub regions: Vec<Region>,
    /// This says whether each two regions belong together.
    #[serde(skip)]
    pub in_pairs: bool,
    /// Innocent causes, besides any that the summary gives.
    #[serde(skip)]
    pub other_explanations: Vec<String>,
}

impl Flag {
    pub(super) fn new(check: &str, title: &str, weight: Weight, summary: String) -> Self {
        let (part, regions, in_pairs, other_explanations) = Default::default();
        Self { check: check.into(), weight, summary, part, title: title.into(), regions, in_pairs, other_explanations }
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
    /// This names that part in words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// It is absent if the two were joined through a third.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    /// This says whether it is the archive's.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub in_archive: bool,
    /// These say how the picture under review was made from it, such as "mirrored".
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub how: Vec<String>,
    /// If it is the likelier original, these sentences say why.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub original_because: Vec<String>,
    /// These regions of the picture under review differ from it, with the two laid over each other. It is None if
    /// they were not.
    pub changes: Option<Vec<Region>>,
    /// Of two PDFs, these are the first words that differ.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub text_changes: Vec<QuotedChange>,
    /// It names the frame or the page of the file under review that the match and `changes` concern.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub this_part: Option<String>,
    /// Of a PDF, this names the page that goes with `this_part`.
    #[serde(skip)]
    pub page: Option<String>,
    /// It maps its pixels onto those of the picture under review, as a `homography` does.
    #[serde(skip)]
    pub map: Option<[f64; 9]>,
    /// This is its size when upright.
    #[serde(skip)]
    pub size: Size,
    /// For a partial copy this is what both show, in the picture under review and in this one.
    #[serde(skip)]
    pub shared: Option<[Region; 2]>,
}

impl CopyPlace {
    pub(super) fn new(path: PathBuf, part: Option<String>, verdict: Option<Verdict>, in_archive: bool) -> Self {
        let (label, how, original_because, changes, text_changes, this_part, page, map, size, shared) =
            Default::default();
        Self {
            path,
            part,
            label,
            verdict,
            in_archive,
            how,
            original_because,
            changes,
            text_changes,
            this_part,
            page,
            map,
            size,
            shared,
        }
    }
}

/// One picture, document or clip of the folder, or a flagged file that is none of those.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ReviewedFile {
    /// This is the name of its claim.
    pub claim: String,
    /// It starts as the folder was given.
    #[serde(serialize_with = "serialize_path")]
    pub path: PathBuf,
    /// It names a picture inside the file.
    pub part: Option<String>,
    /// This names that part in words, such as "invoice.pdf, picture 1 on page 3".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// This is the name of the attachment or the member that it is, or lies in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The e-mail that carries it says that it is from this address.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sender: Option<String>,
    /// That e-mail says that it was sent at this time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sent: Option<String>,
    /// Only a picture has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<PictureOrigin>,
    /// The strongest come first. A clip has each flag of its frames once.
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
    /// This is the date in its name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub named_date: Option<NamedDate>,
    /// These are the frames of a clip that were examined: at most twelve, and the flagged ones first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub frames: Vec<Frame>,
    /// This counts them before that list was cut.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frame_count: Option<usize>,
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
    /// It is true if the call had no time to finish it.
    #[serde(skip)]
    pub(super) is_left: bool,
}

impl ReviewedFile {
    pub(super) fn new(path: PathBuf, part: &PartId) -> Self {
        Self { path, part: part.shown(), ..Self::default() }
    }

    pub(super) fn part_id(&self) -> PartId {
        PartId::new(self.part.as_deref().unwrap_or_default())
    }

    /// Notes that the call had no time for some of its work.
    pub(super) fn leave(&mut self) {
        self.is_left = true;
        self.problem.get_or_insert_with(|| Deadline::LEFT.into());
    }

    /// Says whether it is a picture or a video, and so has a time and a place that count.
    pub(crate) fn is_shot(&self) -> bool {
        self.is_picture || self.document.as_ref().is_some_and(|document| document.kind() == DocumentKind::Video)
    }

    /// Gives the flags that under 1 in 100 honest files show.
    pub fn strong_flags(&self) -> impl Iterator<Item = &Flag> {
        self.flags.iter().filter(|flag| flag.weight == Weight::Strong)
    }
}

//! Groups the copies in a folder, or searches it for one image.

mod archive;
mod by_parts;
mod grouping;
mod ranking;
mod recurring;
mod settling;

pub use recurring::Repeated;
pub(crate) use settling::found_file;

use crate::engine::base::text::serialize_paths;
use crate::engine::base::{Deadline, Input, Region, Result, parallel};
use crate::engine::contents::{Folder, ScanCounts};
use crate::engine::file::{Match, Verdict};
use crate::engine::sandbox::Engine;
use crate::engine::store::{Collection, ImageId, IndexedPicture, Links, PictureMatch, Record, Records, Scan, Wanted};
use serde::Serialize;
use std::path::PathBuf;
use std::time::SystemTime;

/// They are on every page of a result.
const MAX_REPEATED: usize = 10;

/// A match, and the file that it is with if that is not the group's best copy, as that is too plain to match.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Link {
    /// This says how the two relate.
    #[serde(flatten)]
    pub likeness: Match,
    /// This is the other file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub via: Option<String>,
    /// This is the part of that file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub via_part: Option<String>,
}

/// A file in the folder, or a picture inside one.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct FoundFile {
    /// It starts as the folder was given.
    #[serde(serialize_with = "crate::engine::base::text::serialize_path")]
    pub path: PathBuf,
    /// It names a picture inside the file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub part: Option<String>,
    /// This is its width when upright.
    pub width: u32,
    /// This is its height when upright.
    pub height: u32,
    /// This is the length of the whole file.
    pub file_size_bytes: u64,
    /// It is given as in `capture`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub taken: Option<String>,
    /// The file system gives this date.
    #[serde(skip)]
    pub modified: Option<SystemTime>,
    /// This is its match to the group's best copy, or to the image that was searched for.
    #[serde(rename = "match")]
    pub link: Link,
    /// If a clip or a document was searched for, this names the part of it that matched.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub query_part: Option<String>,
    /// These are further names of the same file.
    #[serde(skip_serializing_if = "Vec::is_empty", serialize_with = "serialize_paths")]
    pub hard_links: Vec<PathBuf>,
    /// Files with equal bytes have the same one.
    #[serde(skip)]
    pub(crate) image: ImageId,
    /// This says whether nothing tells that the group's best copy came before it. That holds for the best copy too.
    #[serde(skip)]
    pub(crate) may_be_first: bool,
    #[serde(skip)]
    setting: recurring::Setting,
}

impl FoundFile {
    /// Says whether it is a logo, a banner or a title card as soon as one other file holds it.
    pub(crate) fn is_furniture(&self) -> bool {
        self.setting.is_furniture_in(2)
    }
}

/// Copies of one picture. A file can be in several groups, as a collage is in that of each of its pictures.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Group {
    /// This is the likeliest original, and the first of the files.
    #[serde(serialize_with = "crate::engine::base::text::serialize_path")]
    pub best: PathBuf,
    /// It is given if that is a picture inside the file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub best_part: Option<String>,
    /// The evidence for it, the weightiest first, or that there is none.
    pub best_because: Vec<String>,
    /// It is false if nothing tells which file came first.
    #[serde(skip)]
    pub has_evidence: bool,
    /// This counts all pages together.
    pub file_count: usize,
    /// This says whether an earlier page has more of its files.
    pub continued: bool,
    /// The best copy comes first.
    pub files: Vec<FoundFile>,
}

/// The copies within a folder.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Duplicates {
    /// The largest come first.
    pub groups: Vec<Group>,
    /// This counts all pages together.
    pub group_count: usize,
    /// Logos and the like, which are left out of the groups. The ten commonest.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub repeated: Vec<Repeated>,
    /// This is what was looked at.
    #[serde(flatten)]
    pub scan: ScanCounts,
    /// This is what a user should know about the input.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

/// The copies of one image in a folder.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Search {
    /// The nearest come first.
    pub matches: Vec<FoundFile>,
    /// This counts all pages together.
    pub match_count: usize,
    /// This is what was looked at.
    #[serde(flatten)]
    pub scan: ScanCounts,
    /// This is what a user should know about the input.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

/// Whole copies before partial ones, then by how much agrees.
fn nearness(likeness: &Match) -> (Verdict, i64, i64) {
    let agreement = likeness.measurements.and_then(|measured| measured.agreement).unwrap_or(0.0);
    (
        likeness.verdict,
        -(agreement * 20.0) as i64,
        -i64::from(likeness.measurements.map_or(0, |measured| measured.inliers)),
    )
}

impl Engine {
    /// Groups the copies in a folder tree. Only files that are new or changed since the last scan are read.
    pub fn duplicates(&self, folder: &Folder) -> Result<Duplicates> {
        self.with_index(|access| {
            let scan = Scan::for_copies(access, folder, &Deadline::default())?;
            self.duplicates_in(&scan, &scan.links()?)
        })
    }

    /// The largest first, and the logos that are left out of them.
    fn groups(&self, collection: &dyn Collection, links: &Links) -> Result<(Vec<Group>, Vec<Repeated>)> {
        let judged = links.copies.iter().copied().zip(collection.relations(&links.copies)?);
        let (pairs, relations): (Vec<_>, Vec<_>) =
            judged.filter(|(_, relation)| relation.likeness.verdict.is_copy()).unzip();
        let (mut open, mut groups) = (grouping::families(&links.pictures, &pairs, &relations), Vec::new());
        while !open.is_empty() {
            open.retain(|family| !family.collages.is_empty() || !recurring::is_one_clip(&family.pictures));
            let settled = parallel::map(self.cores(), &open, |family| settling::settle(collection, family));
            let (settled_groups, rest): (Vec<_>, Vec<_>) = settled.into_iter().collect::<Result<_>>()?;
            groups.extend(settled_groups.into_iter().flatten());
            open = rest.into_iter().flatten().collect();
        }
        let repeated = recurring::thin(&mut groups);
        groups.sort_by_key(|group| std::cmp::Reverse(group.file_count));
        Ok((groups, repeated))
    }

    /// Gives the groups among pictures from [`Engine::keyed_pictures`], each under the name of its file.
    #[doc(hidden)]
    pub fn group_records(&self, records: Vec<(PathBuf, Record)>) -> Result<Vec<Group>> {
        let records = Records::new(self, records)?;
        Ok(self.groups(&records, &records.links()?)?.0)
    }

    pub(crate) fn duplicates_in(&self, scan: &Scan, links: &Links) -> Result<Duplicates> {
        let (groups, mut repeated) = self.groups(scan, links)?;
        let (counts, mut warnings) = (scan.counts(), scan.warnings());
        if repeated.len() > MAX_REPEATED {
            warnings.push(format!("{} logos and the like are left out of the groups.", repeated.len()));
            repeated.truncate(MAX_REPEATED);
        }
        Ok(Duplicates { group_count: groups.len(), groups, repeated, scan: counts, warnings })
    }

    /// Finds the copies of one image, or of a region of it, in a folder tree. Its own file is no match. Of a
    /// clip or a document it searches for each picture, and for the document itself.
    pub fn search(&self, folder: &Folder, wanted: &Input, region: Option<Region>) -> Result<Search> {
        let print = match self.query(wanted, region) {
            Err(error) if error.details.is_container && region.is_none() => {
                return self.search_by_parts(folder, wanted);
            }
            print => print.map_err(|error| error.with(|details| details.input = Some(0)))?,
        };
        let is_flat = print.picture_keys.is_empty();
        let query = [Wanted::new(print, region.is_none().then_some(wanted))];
        let mut search = self.with_index(|access| {
            let scan = Scan::for_copies(access, folder, &Deadline::default())?;
            search_result(&scan, wanted, scan.search(&query[0], &scan.candidates(&query)?[0])?)
        })?;
        if is_flat {
            search
                .warnings
                .push("The image has too little detail to search by, so only identical files are found.".into());
        }
        Ok(search)
    }
}

fn search_result(scan: &Scan, wanted: &Input, related: Vec<PictureMatch>) -> Result<Search> {
    let part = wanted.part_id();
    let is_wanted_itself = |picture: &IndexedPicture| {
        (picture.part == part || picture.clip() == part.clip())
            && picture.file.length == wanted.whole().length()
            && scan.folder.bare_file(&picture.file.path).is_ok_and(|file| file.is_same_file(wanted))
    };
    let mut matches = Vec::new();
    for PictureMatch { picture, likeness } in related {
        if likeness.verdict.is_copy() && !is_wanted_itself(&picture) {
            matches.push(found_file(scan, &picture, likeness)?);
        }
    }
    recurring::thin_clips(&mut matches);
    matches.sort_by_key(|file| nearness(&file.link.likeness));
    Ok(Search { match_count: matches.len(), matches, scan: scan.counts(), warnings: scan.warnings() })
}

//! Groups the copies in a folder, or searches it for one image.

mod archive;
mod grouping;
mod ranking;
mod recurring;
mod settling;

pub use recurring::{Repeated, clip};
pub(crate) use settling::found_file;

use super::error::Result;
use super::index::{Collection, File, Folder, ImageId, Links, Listed, Record, Records, Scan, ScanCounts, Wanted};
use super::text::serialize_paths;
use super::{Engine, input::Input, parallel};
use crate::{Match, Region, Verdict};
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
    /// How the two relate.
    #[serde(flatten)]
    pub likeness: Match,
    /// The other file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub via: Option<String>,
    /// The part of that file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub via_part: Option<String>,
}

/// A file in the folder, or a picture inside one.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct FoundFile {
    /// It starts as the folder was given.
    #[serde(serialize_with = "crate::engine::text::serialize_path")]
    pub path: PathBuf,
    /// For a picture inside the file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub part: Option<String>,
    /// Upright.
    pub width: u32,
    /// Upright.
    pub height: u32,
    /// Of the whole file.
    pub file_size_bytes: u64,
    /// As in `capture`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub taken: Option<String>,
    /// By the file system.
    #[serde(skip)]
    pub modified: Option<SystemTime>,
    /// To the group's best copy, or to the image that was searched for.
    #[serde(rename = "match")]
    pub link: Link,
    /// Further names of the same file.
    #[serde(skip_serializing_if = "Vec::is_empty", serialize_with = "serialize_paths")]
    pub hard_links: Vec<PathBuf>,
    /// Files with equal bytes have the same one.
    #[serde(skip)]
    pub(crate) image: ImageId,
    /// Whether nothing tells that the group's best copy came before it. That holds for the best copy too.
    #[serde(skip)]
    pub(crate) may_be_first: bool,
    #[serde(skip)]
    setting: recurring::Setting,
}

impl FoundFile {
    /// Whether it is a logo, a banner or a title card as soon as one other file holds it.
    pub(crate) fn is_furniture(&self) -> bool {
        self.setting.is_furniture_in(2)
    }
}

/// Copies of one picture. A file can be in several groups, as a collage is in that of each of its pictures.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Group {
    /// The likeliest original, and the first of the files.
    #[serde(serialize_with = "crate::engine::text::serialize_path")]
    pub best: PathBuf,
    /// If that is a picture inside the file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub best_part: Option<String>,
    /// The evidence for it, the weightiest first, or that there is none.
    pub best_because: Vec<String>,
    /// False if nothing tells which file came first.
    #[serde(skip)]
    pub has_evidence: bool,
    /// On all pages together.
    pub file_count: usize,
    /// Whether an earlier page has more of its files.
    pub continued: bool,
    /// The best copy first.
    pub files: Vec<FoundFile>,
}

/// The copies within a folder.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Duplicates {
    /// The largest first.
    pub groups: Vec<Group>,
    /// On all pages together.
    pub group_count: usize,
    /// Logos and the like, which are left out of the groups. The ten commonest.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub repeated: Vec<Repeated>,
    /// What was looked at.
    #[serde(flatten)]
    pub scan: ScanCounts,
    /// What a user should know about the input.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

/// The copies of one image in a folder.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Search {
    /// The nearest first.
    pub matches: Vec<FoundFile>,
    /// On all pages together.
    pub match_count: usize,
    /// What was looked at.
    #[serde(flatten)]
    pub scan: ScanCounts,
    /// What a user should know about the input.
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
        self.with_index(|engine| {
            let scan = Scan::for_copies(engine, folder)?;
            engine.duplicates_in(&scan, &scan.links()?)
        })
    }

    /// The largest first, and the logos that are left out of them.
    fn groups(&self, collection: &dyn Collection, links: &Links) -> Result<(Vec<Group>, Vec<Repeated>)> {
        let judged = links.copies.iter().copied().zip(collection.relations(&links.copies)?);
        let (pairs, relations): (Vec<_>, Vec<_>) =
            judged.filter(|(_, relation)| relation.likeness.verdict.is_copy()).unzip();
        let (mut open, mut groups) = (grouping::families(&links.files, &pairs, &relations), Vec::new());
        while !open.is_empty() {
            open.retain(|family| !family.collages.is_empty() || !recurring::is_one_clip(&family.files));
            let settled = parallel::map(self.cores(), &open, |family| settling::settle(collection, family));
            let (found, rest): (Vec<_>, Vec<_>) = settled.into_iter().collect::<Result<_>>()?;
            groups.extend(found.into_iter().flatten());
            open = rest.into_iter().flatten().collect();
        }
        let repeated = recurring::thin(&mut groups);
        groups.sort_by_key(|group| std::cmp::Reverse(group.file_count));
        Ok((groups, repeated))
    }

    /// The groups among pictures from [`Engine::keyed_pictures`], each under the name of its file.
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

    /// Finds the copies of one image, or of a region of it, in a folder tree. Its own file is no match.
    pub fn search(&self, folder: &Folder, wanted: &Input, region: Option<Region>) -> Result<Search> {
        let print = self.query(wanted, region).map_err(|error| error.with(|details| details.input = Some(0)))?;
        let is_flat = print.picture_keys.is_empty();
        let query = [Wanted::new(print, region.is_none().then_some(wanted))];
        let mut found = self.with_index(|engine| {
            let scan = Scan::for_copies(engine, folder)?;
            search_result(&scan, wanted, scan.search(&query[0], &scan.candidates(&query)?[0])?)
        })?;
        if is_flat {
            found
                .warnings
                .push("The image has too little detail to search by, so only identical files are found.".into());
        }
        Ok(found)
    }
}

fn search_result(scan: &Scan, wanted: &Input, found: Vec<(File, Match)>) -> Result<Search> {
    let is_own = |file: &Listed| {
        recurring::is_of_clip(file, wanted.part())
            && file.length == wanted.whole().length()
            && scan.open(file).is_ok_and(|own| own.is_same_file(wanted))
    };
    let copies = found.into_iter().filter(|(file, likeness)| likeness.verdict.is_copy() && !is_own(&file.0));
    let mut matches = copies.map(|(file, likeness)| found_file(scan, &file, likeness)).collect::<Result<Vec<_>>>()?;
    recurring::thin_clips(&mut matches);
    matches.sort_by_key(|file| nearness(&file.link.likeness));
    Ok(Search { match_count: matches.len(), matches, scan: scan.counts(), warnings: scan.warnings() })
}

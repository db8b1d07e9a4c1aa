//! Groups the copies in a folder, or searches it for one image.

mod archive;
mod grouping;
mod ranking;
mod recurring;

pub use recurring::{Repeated, clip};

use super::error::Result;
use super::fingerprint::History;
use super::index::{Catalogue, File, Folder, Listed, Pair, Record, Scan, ScanCounts, Wanted};
use super::text::{serialize_paths, shown_path};
use super::{Engine, input::Input, parallel};
use crate::{Match, Region, Verdict};
use grouping::Family;
use serde::Serialize;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// They are on every page of a result.
const MAX_REPEATED: usize = 10;

/// A match, and the file that it is with if that is not the group's best copy.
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
    #[serde(skip)]
    setting: recurring::Setting,
}

/// Copies of one picture. A collage is in the group of each of its pictures.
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

/// What settles a family of copies.
struct Judge<'a> {
    catalogue: &'a Catalogue<'a>,
    /// What the pixels of a file add, if it can be read.
    history: &'a (dyn Fn(&File) -> Result<Option<History>> + Sync),
    /// Starts every path.
    folder: &'a Path,
}

fn found_file(folder: &Path, own: &File, likeness: Match, via: Option<&Listed>) -> FoundFile {
    let (file, image) = own;
    let via_part = via.and_then(Listed::part_id).map(String::from);
    FoundFile {
        path: folder.join(&file.path),
        part: file.part_id().map(String::from),
        width: image.width,
        height: image.height,
        file_size_bytes: file.length,
        taken: image.traits.taken.clone(),
        modified: file.modified.map(|time| time.into_std()),
        link: Link { likeness, via: via.map(|via| shown_path(&folder.join(&via.path))), via_part },
        setting: recurring::Setting::of(own),
        hard_links: file.hard_links.iter().map(|link| folder.join(link)).collect(),
    }
}

/// A file that does not match the best copy itself, with its match to the copy that joins it to the group.
fn joined_through(judge: &Judge, file: &File, through: &File) -> Result<FoundFile> {
    let mut likeness = judge.catalogue.verdicts(&[(through.1.id, file.1.id)])?.remove(0).likeness;
    // However like its neighbour it is, it was not shown to be the whole of the best copy.
    likeness.verdict = Verdict::Partial;
    Ok(found_file(judge.folder, file, likeness, Some(&through.0)))
}

/// The group of a family's likeliest original, and the families of any forms that a chain wrongly joined to it.
fn settle<'a>(judge: &Judge, family: &Family<'a>) -> Result<(Group, Vec<Family<'a>>)> {
    let ranking::Choice { best, best_because, has_evidence } = ranking::original(judge, &family.files)?;
    let others: Vec<&File> =
        family.files.iter().chain(&family.collages).copied().filter(|&file| !std::ptr::eq(file, best)).collect();
    let relations = judge.catalogue.verdicts(&others.iter().map(|file| (best.1.id, file.1.id)).collect::<Vec<_>>())?;
    let unlike = others.iter().zip(&relations).filter(|(_, own)| own.likeness.same_layout).map(|(file, _)| file.1.id);
    let parents = family.tree_from(best, &unlike.collect());
    let mut files = vec![found_file(judge.folder, best, Match::unmeasured(Verdict::Identical), None)];
    let mut strangers = Vec::new();
    for (file, relation) in others.into_iter().zip(relations) {
        match parents.get(&file.1.id) {
            _ if relation.likeness.verdict.is_copy() => {
                files.push(found_file(judge.folder, file, relation.likeness, None))
            }
            Some(through) => files.push(joined_through(judge, file, through)?),
            None => strangers.push(file),
        }
    }
    let group = Group {
        best: files[0].path.clone(),
        best_part: files[0].part.clone(),
        best_because,
        has_evidence,
        file_count: files.len(),
        continued: false,
        files,
    };
    Ok((group, family.among(&strangers)))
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
        self.with_index(|engine| engine.duplicates_in(&Scan::for_copies(engine, folder)?))
    }

    /// The largest first, and the logos that are left out of them.
    fn groups(&self, judge: &Judge, files: &[File], links: &[Pair]) -> Result<(Vec<Group>, Vec<Repeated>)> {
        let judged = links.iter().copied().zip(judge.catalogue.verdicts(links)?);
        let (links, relations): (Vec<_>, Vec<_>) = judged.filter(|own| own.1.likeness.verdict.is_copy()).unzip();
        let (mut open, mut groups) = (grouping::families(files, &links, &relations), Vec::new());
        open.retain(|family| !family.collages.is_empty() || !recurring::is_one_clip(&family.files));
        while !open.is_empty() {
            let settled = parallel::map(self.cores(), &open, |family| settle(judge, family));
            let (found, rest): (Vec<_>, Vec<_>) = settled.into_iter().collect::<Result<_>>()?;
            groups.extend(found);
            open = rest.into_iter().flatten().collect();
        }
        let repeated = recurring::thin(&mut groups);
        groups.sort_by_key(|group| std::cmp::Reverse(group.file_count));
        Ok((groups, repeated))
    }

    /// The groups among pictures from [`Engine::keyed_pictures`], each under the name of its file.
    #[doc(hidden)]
    pub fn group_records(&self, records: Vec<(PathBuf, Record)>) -> Result<Vec<Group>> {
        let (catalogue, files, links) = Catalogue::of_records(self, records)?;
        let judge =
            Judge { catalogue: &catalogue, history: &|file| catalogue.history_of_record(file), folder: Path::new("") };
        Ok(self.groups(&judge, &files, &links)?.0)
    }

    pub(crate) fn duplicates_in(&self, scan: &Scan) -> Result<Duplicates> {
        let (links, files) = scan.links()?;
        let judge =
            Judge { catalogue: &scan.catalogue, history: &|file| scan.history(file), folder: &scan.folder.given };
        let (groups, mut repeated) = self.groups(&judge, &files, &links)?;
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
        let query = [Wanted::new(print, wanted.sha256().filter(|_| region.is_none() && wanted.frame == 0))];
        let mut found = self.with_index(|engine| {
            let scan = Scan::for_copies(engine, folder)?;
            Ok(search_result(&scan, wanted, scan.search(&query[0], &scan.candidates(&query)?[0])?))
        })?;
        if is_flat {
            found
                .warnings
                .push("The image has too little detail to search by, so only identical files are found.".into());
        }
        Ok(found)
    }
}

fn search_result(scan: &Scan, wanted: &Input, found: Vec<(File, Match)>) -> Search {
    let is_own = |file: &Listed| {
        recurring::is_of_clip(file, wanted.part())
            && file.length == wanted.whole().length()
            && scan.open(file).is_ok_and(|own| own.is_same_file(wanted))
    };
    let others = found.into_iter().filter(|(file, _)| !is_own(&file.0));
    let mut matches: Vec<_> = others.map(|(file, own)| found_file(&scan.folder.given, &file, own, None)).collect();
    recurring::thin_clips(&mut matches);
    matches.sort_by_key(|file| nearness(&file.link.likeness));
    Search { match_count: matches.len(), matches, scan: scan.counts(), warnings: scan.warnings() }
}

//! Groups the copies in a folder, or searches it for one image.

use super::error::Result;
use super::index::{Folder, Image, ImageId, Listed, Scan, ScanCounts};
use super::text::{serialize_paths, shown_path};
use super::{Engine, input::Input};
use crate::{Match, Verdict};
use serde::Serialize;
use std::collections::HashMap;
use std::path::PathBuf;

const MAX_HARD_LINKS: usize = 10;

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
}

/// A file in the folder.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct FoundFile {
    /// It starts as the folder was given.
    #[serde(serialize_with = "crate::engine::text::serialize_path")]
    pub path: PathBuf,
    /// Upright.
    pub width: u32,
    /// Upright.
    pub height: u32,
    /// Of the whole file.
    pub file_size_bytes: u64,
    /// To the group's best copy, or to the image that was searched for.
    #[serde(rename = "match")]
    pub link: Link,
    /// Further names of the same file.
    #[serde(skip_serializing_if = "Vec::is_empty", serialize_with = "serialize_paths")]
    pub hard_links: Vec<PathBuf>,
}

/// Copies of one picture.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Group {
    /// The first of the files.
    #[serde(serialize_with = "crate::engine::text::serialize_path")]
    pub best: PathBuf,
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

type File = (Listed, Image);

struct Tree<'a> {
    /// The best copy first.
    files: Vec<&'a File>,
    /// For each other image, the one that it was matched with on the way from the best copy.
    matched_with: HashMap<ImageId, ImageId>,
}

/// The most picture with the least frame around it; among near equals the least compressed, then the oldest.
fn best<'a>(files: &[&'a File]) -> &'a File {
    let picture = |(_, image): &File| {
        (image.picture_pixels as f64).powi(3) / (f64::from(image.width) * f64::from(image.height)).powi(2)
    };
    let quality = |(_, image): &File| f64::from(image.jpeg_quality.unwrap_or(101));
    let measures: [fn(&File) -> f64; 3] = [picture, quality, |(file, _)| file.length as f64];
    let mut left = files.to_vec();
    for (measure, near) in measures.into_iter().zip([0.85, 1.0, 0.75]) {
        let most = left.iter().map(|file| measure(file)).fold(0.0, f64::max);
        left.retain(|file| measure(file) >= most * near || most == 0.0);
    }
    left.into_iter().min_by_key(|(file, _)| file.modified).expect("a group has files")
}

/// The largest first.
fn groups<'a>(files: &'a [File], links: &[(ImageId, ImageId)]) -> Vec<Tree<'a>> {
    let (mut neighbours, mut by_image) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
    for (from, to) in links.iter().flat_map(|&(a, b)| [(a, b), (b, a)]) {
        neighbours.entry(from).or_default().push(to);
    }
    files.iter().for_each(|file| by_image.entry(file.1.id).or_default().push(file));
    let tree_from = |start: ImageId| {
        let (mut parents, mut open) = (HashMap::from([(start, start)]), vec![start]);
        while let Some(at) = open.pop() {
            for &next in neighbours.get(&at).into_iter().flatten() {
                parents.entry(next).or_insert_with(|| {
                    open.push(next);
                    at
                });
            }
        }
        parents
    };
    let mut groups = Vec::new();
    for (_, image) in files {
        if by_image.contains_key(&image.id) {
            let mut files: Vec<_> = tree_from(image.id).keys().filter_map(|id| by_image.remove(id)).flatten().collect();
            files.sort_by_key(|file| &file.0.path);
            let best = best(&files);
            files.sort_by_key(|file| !std::ptr::eq(*file, best));
            groups.extend((files.len() > 1).then(|| Tree { files, matched_with: tree_from(best.1.id) }));
        }
    }
    groups.sort_by_key(|group| std::cmp::Reverse(group.files.len()));
    groups
}

fn found_file(folder: &Folder, (file, image): &File, likeness: Match, via: Option<String>) -> FoundFile {
    FoundFile {
        path: folder.given.join(&file.path),
        width: image.width,
        height: image.height,
        file_size_bytes: file.length,
        link: Link { likeness, via },
        hard_links: file.hard_links.iter().take(MAX_HARD_LINKS).map(|link| folder.given.join(link)).collect(),
    }
}

/// Each file with its match to the best copy, or else to the copy that joins it to the group.
fn members(scan: &Scan, folder: &Folder, tree: &Tree) -> Result<Vec<FoundFile>> {
    let best = tree.files[0].1.id;
    let pairs: Vec<_> = tree.files.iter().map(|(_, image)| (best, image.id)).filter(|(a, b)| a != b).collect();
    let mut verdicts = scan.verdicts(&pairs)?.into_iter();
    let member = |file: &&File| {
        let direct = if file.1.id == best { None } else { verdicts.next() };
        let direct = direct.unwrap_or(Match::unmeasured(Verdict::Identical));
        if direct.verdict.is_copy() {
            return Ok(found_file(folder, file, direct, None));
        }
        let through = tree.matched_with[&file.1.id];
        let likeness = scan.verdicts(&[(through, file.1.id)])?.pop().filter(|likeness| likeness.verdict.is_copy());
        let via = tree
            .files
            .iter()
            .find(|other| other.1.id == through)
            .map(|other| shown_path(&folder.given.join(&other.0.path)));
        Ok(found_file(folder, file, likeness.unwrap_or(Match::unmeasured(Verdict::Partial)), via))
    };
    tree.files.iter().map(member).collect()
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
        let scan = Scan::of(self, folder)?;
        let group = |tree: Tree| {
            let files = members(&scan, folder, &tree)?;
            Ok(Group { best: files[0].path.clone(), file_count: files.len(), continued: false, files })
        };
        let groups: Vec<_> = groups(&scan.files, &scan.links()?).into_iter().map(group).collect::<Result<_>>()?;
        Ok(Duplicates { group_count: groups.len(), groups, scan: scan.counts(), warnings: scan.warnings })
    }

    /// Finds the copies of one image in a folder tree.
    pub fn search(&self, folder: &Folder, wanted: &Input) -> Result<Search> {
        let print = self.fingerprint(wanted).map_err(|error| error.with(|details| details.input = Some(0)))?;
        let scan = Scan::of(self, folder)?;
        let found = scan.search(&print, wanted.sha256().unwrap_or_default())?;
        let matched = |file: &File| Some(found_file(folder, file, found.get(&file.1.id)?.clone(), None));
        let mut matches: Vec<_> = scan.files.iter().filter_map(matched).collect();
        matches.sort_by_key(|file| nearness(&file.link.likeness));
        let (counts, mut warnings) = (scan.counts(), scan.warnings);
        if print.picture_keys.is_empty() {
            warnings.push("The image has too little detail to search by, so only identical files are found.".into());
        }
        Ok(Search { match_count: matches.len(), matches, scan: counts, warnings })
    }
}

//! Diffs two folders of screenshots, pairing their files by relative path.

use crate::engine::base::text::{count, printable, serialize_path};
use crate::engine::base::{Error, Input, Region, Result};
use crate::engine::contents::{Folder, FolderFile, Skipped, Tree, compile_glob, unopened};
use crate::engine::file::{DiffOptions, Difference};
use crate::engine::sandbox::Engine;
use serde::Serialize;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// One pair lists this many regions. A diff of that pair gives more.
const MAX_REGIONS: usize = 3;

/// Areas to leave out, for the files that a glob names.
#[derive(Clone, Debug, Default)]
pub struct Masks(Vec<(glob::Pattern, Vec<Region>)>);

impl Masks {
    /// `glob` is held against a file's name, and against its path below the folder.
    pub fn add(&mut self, glob: &str, regions: Vec<Region>) -> Result<()> {
        compile_glob(glob, "masks_path").map(|pattern| self.0.push((pattern, regions)))
    }

    fn names(pattern: &glob::Pattern, path: &Path) -> bool {
        pattern.matches_path(path) || path.file_name().is_some_and(|name| pattern.matches(&name.to_string_lossy()))
    }

    fn of(&self, path: &Path) -> impl Iterator<Item = Region> {
        self.0.iter().filter(move |(pattern, _)| Self::names(pattern, path)).flat_map(|(_, regions)| regions).copied()
    }

    fn warnings(&self, pairs: &[PairDiff]) -> impl Iterator<Item = String> {
        let unused = self.0.iter().filter(|(pattern, _)| !pairs.iter().any(|pair| Self::names(pattern, &pair.path)));
        unused.take(10).map(|(pattern, _)| format!("The mask \"{}\" names no file.", printable(pattern.as_str(), 200)))
    }
}

/// This is what became of one screenshot. The order is that of a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum PairStatus {
    /// The two differ, or could not be shown to be alike.
    Changed,
    /// Only the second folder has it.
    Added,
    /// Only the first folder has it.
    Removed,
    /// The two are alike, or within the pass mark.
    Same,
}

/// The files that have one path below their folders.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct PairDiff {
    /// This is its path below the folders.
    #[serde(serialize_with = "serialize_path")]
    pub path: PathBuf,
    /// This says whether they differ.
    pub status: PairStatus,
    /// It is given as in a diff, unless the files have the same bytes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    /// It comes with the summary.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff_pixels: Option<u64>,
    /// It comes with the summary.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub percent_diff: Option<f64>,
    /// These are the three largest.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub regions: Vec<Region>,
    /// This says why the two could not be compared.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// This is the whole diff of a changed pair.
    #[serde(skip)]
    pub difference: Option<Box<Difference>>,
}

/// This is what changed from one folder to another.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct FolderDiff {
    /// The counts in words.
    pub summary: String,
    /// This says whether anything was changed, added or removed.
    pub different: bool,
    /// This counts each status on all pages together.
    pub counts: BTreeMap<PairStatus, usize>,
    /// Changed ones come first, and the same ones last.
    pub pairs: Vec<PairDiff>,
    /// This counts all pages together.
    pub skipped_count: usize,
    /// Files that are no pictures, with the reasons.
    pub skipped: Vec<Skipped>,
    /// This is what a user should know about the input.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

impl PairDiff {
    fn new(path: &Path, status: PairStatus) -> Self {
        let (summary, diff_pixels, percent_diff, regions, error, difference) = Default::default();
        Self { path: path.into(), status, summary, diff_pixels, percent_diff, regions, error, difference }
    }

    fn of(path: &Path, difference: Difference) -> Self {
        let status = if difference.different { PairStatus::Changed } else { PairStatus::Same };
        Self {
            summary: Some(difference.summary.clone()),
            diff_pixels: Some(difference.diff_pixels),
            percent_diff: Some(difference.percent_diff),
            regions: difference.regions.iter().take(MAX_REGIONS).map(|changed| changed.area).collect(),
            difference: difference.different.then(|| difference.into()),
            ..Self::new(path, status)
        }
    }
}

/// This says which of the two folders have a path.
type Presence = [bool; 2];

/// Gives the paths of both folders, and what could not be listed.
fn paths(folders: [&Folder; 2]) -> Result<(BTreeMap<PathBuf, Presence>, Vec<Skipped>)> {
    let (mut paths, mut skipped) = (BTreeMap::<_, Presence>::new(), Vec::new());
    for (side, folder) in folders.into_iter().enumerate() {
        let tree = Tree::of(folder).map_err(unopened)?;
        for path in tree.files.into_iter().flat_map(FolderFile::into_paths) {
            paths.entry(path).or_default()[side] = true;
        }
        skipped.extend(tree.skipped);
    }
    Ok((paths, skipped))
}

fn has_same_bytes(a: &Input, b: &Input) -> Result<bool> {
    Ok(a.length() == b.length() && a.digest()? == b.digest()?)
}

impl Engine {
    /// Why none of these is a picture, if that is so.
    fn why_no_picture(&self, files: &[Input]) -> Option<String> {
        let reason = |file: &Input| self.facts(file).err().filter(|error| error.details.is_unsupported);
        let reasons = files.iter().map(reason).collect::<Option<Vec<_>>>()?;
        reasons.into_iter().next().map(|error| error.message)
    }

    /// The inner error says why it is no pair of pictures.
    fn diff_files(
        &self,
        path: &Path,
        files: &[Input],
        presence: Presence,
        options: &DiffOptions,
    ) -> Result<Result<PairDiff, String>> {
        let status = match (files, presence) {
            ([a, b], _) if !has_same_bytes(a, b)? => {
                let outcome = self.diff(a, b, options).map(|difference| Ok(PairDiff::of(path, difference)));
                return outcome.or_else(|error| self.why_no_picture(files).map(Err).ok_or(error));
            }
            (_, [true, true]) => PairStatus::Same,
            (_, [true, false]) => PairStatus::Removed,
            _ => PairStatus::Added,
        };
        Ok(self.why_no_picture(&files[..1]).map_or_else(|| Ok(PairDiff::new(path, status)), Err))
    }

    /// Diffs each file of `a` against the one with the same relative path in `b`. Only changed pairs keep their pictures.
    pub fn diff_folders(&self, a: &Folder, b: &Folder, options: &DiffOptions, masks: &Masks) -> Result<FolderDiff> {
        options.check()?;
        let ((paths, mut skipped), engine) = (paths([a, b])?, self.in_bulk());
        let paths = Vec::from_iter(paths);
        let outcomes = self.for_all("Comparing", &paths, |(path, presence)| {
            let folders = [a, b].into_iter().zip(presence).filter(|(_, has_it)| **has_it);
            let mut options = options.clone();
            options.ignore_regions.extend(masks.of(path));
            let files = folders.map(|(folder, _)| folder.file(path)).collect::<Result<Vec<_>>>();
            files.and_then(|files| engine.diff_files(path, &files, *presence, &options)).or_else(|error: Error| {
                let error = Some(error.unless_fatal()?.message);
                Ok(Ok(PairDiff { error, ..PairDiff::new(path, PairStatus::Changed) }))
            })
        })?;
        let mut pairs = Vec::new();
        for ((path, [is_in_a, _]), outcome) in paths.iter().zip(outcomes) {
            let path = if *is_in_a { a } else { b }.given.join(path);
            match outcome {
                Ok(pair) => pairs.push(pair),
                Err(reason) => skipped.push(Skipped { path, part: None, reason }),
            }
        }
        pairs.sort_by_key(|pair| pair.status);
        Ok(FolderDiff::of(masks.warnings(&pairs).collect(), pairs, skipped))
    }
}

impl FolderDiff {
    fn of(mut warnings: Vec<String>, pairs: Vec<PairDiff>, skipped: Vec<Skipped>) -> Self {
        let statuses = [PairStatus::Changed, PairStatus::Added, PairStatus::Removed, PairStatus::Same];
        let numbers @ [changed, added, removed, same] =
            statuses.map(|status| pairs.iter().filter(|pair| pair.status == status).count());
        if pairs.is_empty() {
            warnings.push("Neither folder holds a picture.".into());
        }
        let all = count(pairs.len(), "picture");
        Self {
            summary: format!("Of {all}: {changed} changed, {added} added, {removed} removed, {same} the same."),
            different: same < pairs.len(),
            counts: statuses.into_iter().zip(numbers).collect(),
            pairs,
            skipped_count: skipped.len(),
            skipped,
            warnings,
        }
    }
}

//! Diffs two folders of screenshots, pairing their files by relative path. What cannot be compared fails.

mod pairing;

use crate::engine::base::text::{count, printable, serialize_path, shown_path};
use crate::engine::base::{Error, Input, Region, Result};
use crate::engine::contents::{Folder, Skipped, compile_glob};
use crate::engine::file::{DiffOptions, Difference, TextChange};
use crate::engine::sandbox::Engine;
use pairing::{Pair, Pairing};
use serde::Serialize;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// One pair lists this many regions. A diff of that pair gives more.
const MAX_REGIONS: usize = 3;
const CONTAINERS_DIFFER: &str = "Their bytes differ, and only pictures and PDFs are compared.";

/// Areas to leave out, for the files that a glob names.
#[derive(Clone, Debug, Default)]
pub struct Masks(Vec<(glob::Pattern, Vec<Region>)>);

impl Masks {
    /// `glob` is held against a file's name, and against its path below the folder.
    pub fn add(&mut self, glob: &str, regions: Vec<Region>) -> Result<()> {
        // The file that the masks came from may be any other, whose content an error must not tell.
        let pattern = compile_glob(glob, "masks_path").map_err(|error| Error::invalid(error.message))?;
        self.0.push((pattern, regions));
        Ok(())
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
    /// These are the two files, if they have other names than that, as in Playwright's results.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    /// Each is the path below its folder, if that has the file.
    #[serde(skip)]
    pub sides: [Option<PathBuf>; 2],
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
    /// It names the page or the frame that the figures describe.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub part: Option<String>,
    /// These are the first three, of two PDFs.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub text_changes: Vec<TextChange>,
    /// These are the three largest.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub regions: Vec<Region>,
    /// This says why the two could not be compared.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// This is what a user should know about the two files, such as that one is truncated.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// These areas were left out.
    #[serde(skip)]
    pub masked: Vec<Region>,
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
    /// This says whether anything was changed, added, removed or not compared, or there was nothing to compare.
    pub different: bool,
    /// This counts each status on all pages together.
    pub counts: BTreeMap<PairStatus, usize>,
    /// Changed ones come first, and the same ones last.
    pub pairs: Vec<PairDiff>,
    /// What `exclude` names, what systems keep for themselves, and the rest of Playwright's results.
    pub left_out_count: usize,
    /// This counts all pages together.
    pub skipped_count: usize,
    /// Files that can hold no picture, such as plain text.
    pub skipped: Vec<Skipped>,
    /// This is what a user should know about the input.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

impl PairDiff {
    fn new(path: &Path, status: PairStatus) -> Self {
        let (files, sides, summary, diff_pixels, percent_diff, regions, error, difference) = Default::default();
        let (part, text_changes, warnings, masked) = Default::default();
        Self {
            path: path.into(),
            files,
            sides,
            status,
            summary,
            diff_pixels,
            percent_diff,
            part,
            text_changes,
            regions,
            error,
            warnings,
            masked,
            difference,
        }
    }

    fn failed(path: &Path, reason: String) -> Self {
        Self { error: Some(reason), ..Self::new(path, PairStatus::Changed) }
    }

    fn with_sides(self, sides: &[Option<PathBuf>; 2]) -> Self {
        let renamed = sides.iter().flatten().filter(|side| **side != self.path);
        Self { files: renamed.map(|side| shown_path(side)).collect(), sides: sides.clone(), ..self }
    }

    fn of(path: &Path, difference: Difference) -> Self {
        let status = if difference.different { PairStatus::Changed } else { PairStatus::Same };
        Self {
            summary: Some(difference.summary.clone()),
            diff_pixels: Some(difference.diff_pixels),
            percent_diff: Some(difference.percent_diff),
            part: difference.part.clone(),
            text_changes: difference.text_changes.iter().take(MAX_REGIONS).cloned().collect(),
            regions: difference.regions.iter().take(MAX_REGIONS).map(|changed| changed.area).collect(),
            warnings: difference.warnings.iter().take(MAX_REGIONS).cloned().collect(),
            difference: difference.different.then(|| difference.into()),
            ..Self::new(path, status)
        }
    }
}

fn has_same_bytes(a: &Input, b: &Input) -> Result<bool> {
    Ok(a.length() == b.length() && a.digest()? == b.digest()?)
}

impl Engine {
    /// Says whether there is anything to compare in a file. It fails for one that may hold pictures which we cannot read.
    fn has_pictures(&self, file: &Input) -> Result<bool> {
        match self.facts(file) {
            Err(error) if !error.details.is_container => match self.remark_on(file, error)? {
                (remark, _) if remark.is_gap() => Err(Error::invalid(remark.text)),
                _ => Ok(false),
            },
            _ => Ok(true),
        }
    }

    /// Gives None if neither file can hold a picture.
    fn diff_files(&self, path: &Path, files: [Option<Input>; 2], options: &DiffOptions) -> Result<Option<PairDiff>> {
        let (file, status) = match &files {
            [Some(a), Some(b)] if !has_same_bytes(a, b)? => {
                return match self.diff(a, b, options) {
                    Ok(difference) => Ok(Some(PairDiff::of(path, difference))),
                    Err(error) if error.details.is_container => Err(Error::invalid(CONTAINERS_DIFFER)),
                    Err(error)
                        if error.details.is_unsupported && !(self.has_pictures(a)? | self.has_pictures(b)?) =>
                    {
                        Ok(None)
                    }
                    Err(error) => Err(error),
                };
            }
            [Some(a), Some(_)] => (a, PairStatus::Same),
            [Some(a), None] => (a, PairStatus::Removed),
            [None, Some(b)] => (b, PairStatus::Added),
            [None, None] => return Ok(None),
        };
        Ok(self.has_pictures(file)?.then(|| PairDiff::new(path, status)))
    }

    fn diff_pair(
        &self,
        folders: [&Folder; 2],
        path: &Path,
        pair: &Pair,
        options: &DiffOptions,
    ) -> Result<Option<PairDiff>> {
        let open = |side: usize| {
            pair.files[side]
                .as_ref()
                .map(|file| folders[side].bare_file(file).map(|input| input.named(file)))
                .transpose()
        };
        let outcome = match &pair.problem {
            Some(problem) => Err(Error::invalid(problem)),
            None => open(0).and_then(|a| self.diff_files(path, [a, open(1)?], options)),
        };
        let diff =
            outcome.or_else(|error| error.unless_fatal().map(|error| Some(PairDiff::failed(path, error.message))))?;
        Ok(diff.map(|diff| PairDiff { masked: options.ignore_regions.clone(), ..diff.with_sides(&pair.files) }))
    }

    /// Diffs each file of `a` against the one with the same relative path in `b`. If the two are one folder of
    /// Playwright's results, it diffs each `-expected` file against its `-actual`. Only changed pairs keep their pictures.
    pub fn diff_folders(&self, a: &Folder, b: &Folder, options: &DiffOptions, masks: &Masks) -> Result<FolderDiff> {
        options.check()?;
        let (Pairing { pairs, left_out_count }, engine) = (Pairing::of([a, b])?, self.in_bulk());
        let named = Vec::from_iter(pairs);
        let outcomes = self.for_all("Comparing", &named, |(path, pair)| {
            let mut options = options.clone();
            options.ignore_regions.extend(masks.of(path));
            engine.diff_pair([a, b], path, pair, &options)
        })?;
        let (mut pairs, mut skipped) = (Vec::new(), Vec::new());
        for ((path, pair), outcome) in named.iter().zip(outcomes) {
            let path = if pair.files[0].is_some() { a } else { b }.given.join(path);
            match outcome {
                Some(pair) => pairs.push(pair),
                None => {
                    skipped.push(Skipped { path, part: None, reason: "It holds no picture.".into(), examined: true })
                }
            }
        }
        pairs.sort_by_key(|pair| pair.status);
        Ok(FolderDiff { left_out_count, ..FolderDiff::of(masks.warnings(&pairs).collect(), pairs, skipped) })
    }
}

impl FolderDiff {
    fn of(warnings: Vec<String>, pairs: Vec<PairDiff>, skipped: Vec<Skipped>) -> Self {
        let statuses = [PairStatus::Changed, PairStatus::Added, PairStatus::Removed, PairStatus::Same];
        let numbers @ [changed, added, removed, same] =
            statuses.map(|status| pairs.iter().filter(|pair| pair.status == status).count());
        let all = count(pairs.len(), "picture");
        let counted = format!("Of {all}: {changed} changed, {added} added, {removed} removed, {same} the same.");
        let summary = match pairs.iter().filter(|pair| pair.error.is_some()).count() {
            _ if pairs.is_empty() => "Neither folder holds a picture, so nothing was compared.".into(),
            0 => counted,
            failed => format!("{counted} Of the changed, {failed} could not be compared."),
        };
        Self {
            summary,
            different: same < pairs.len() || pairs.is_empty(),
            counts: statuses.into_iter().zip(numbers).collect(),
            pairs,
            left_out_count: 0,
            skipped_count: skipped.len(),
            skipped,
            warnings,
        }
    }
}

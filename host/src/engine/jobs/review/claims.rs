//! Holds each claim against its incident, and sums it up.

use super::layout::{below, claim, is_loose};
use super::table::Stories;
use crate::engine::base::text::{count, count_of_gaps, listed, printable};
use crate::engine::contents::Skipped;
use crate::engine::file::Weight;
use crate::engine::jobs::{Incident, PictureOrigin, ReviewedFile};
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

/// One claim, summed up.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Claim {
    /// This is the name of its subfolder, or of its loose file.
    pub claim: String,
    /// This counts its strong flags.
    pub strong: usize,
    /// This counts its weak flags.
    pub weak: usize,
    /// This counts its files and parts that were not examined, or not by every check.
    pub unchecked: usize,
    /// These are the checks of its flags, each once and the strong ones first.
    pub flags: Vec<String>,
    /// This counts its pictures, without the frames of clips.
    pub pictures: usize,
    /// This counts those of them whose `origin` is so.
    pub camera_originals: usize,
    /// This counts likewise.
    pub forwarded: usize,
    /// This counts likewise.
    pub screenshots: usize,
    /// These sentences say what was not examined, or could not be held against its incident.
    pub not_checked: Vec<String>,
    /// This is the weight and the title of each of `flags`.
    #[serde(skip)]
    pub titles: Vec<(Weight, String)>,
    /// This is what it was held against.
    #[serde(skip)]
    pub incident: Incident,
    /// It is true if there is a table of incidents, and that has no row for it.
    #[serde(skip)]
    pub is_unlisted: bool,
    /// This counts its pictures and videos without a date to hold against the incident.
    #[serde(skip)]
    pub(super) undated: usize,
    /// This counts those without a position likewise.
    #[serde(skip)]
    pub(super) unplaced: usize,
}

impl Claim {
    fn add(&mut self, row: &ReviewedFile) {
        self.strong += row.strong_flags().count();
        self.weak += row.flags.len() - row.strong_flags().count();
        self.unchecked += usize::from(row.problem.is_some());
        self.pictures += usize::from(row.is_picture);
        self.camera_originals += usize::from(row.origin == Some(PictureOrigin::CameraOriginal));
        self.forwarded += usize::from(row.origin == Some(PictureOrigin::Forwarded));
        self.screenshots += usize::from(row.origin == Some(PictureOrigin::Screenshot));
        if row.is_shot() && !row.is_left {
            let has_place = row.capture.position.is_some_and(|position| position.is_place());
            self.undated += usize::from(self.incident.has_dates() && row.capture.taken.is_none());
            self.unplaced += usize::from(self.incident.near.is_some() && !has_place);
        }
    }

    fn finish(&mut self, rows: &[&ReviewedFile]) {
        let mut flags: Vec<_> = rows.iter().flat_map(|row| &row.flags).collect();
        flags.sort_by_key(|flag| flag.weight);
        for flag in flags {
            if !self.flags.contains(&flag.check) {
                self.flags.push(flag.check.clone());
                self.titles.push((flag.weight, flag.title.clone()));
            }
        }
        let sentences = [
            (self.unchecked > 0).then(|| format!("Not fully examined: {}.", count_of_gaps(self.unchecked))),
            self.is_unlisted.then(|| "The table of incidents has no row for it.".into()),
            (self.undated > 0).then(|| format!("No date to check in {}.", count(self.undated, "picture"))),
            (self.unplaced > 0).then(|| format!("No position to check in {}.", count(self.unplaced, "picture"))),
        ];
        self.not_checked = sentences.into_iter().flatten().collect();
    }
}

/// These are the claims of a folder, each with its incident.
pub struct Claims<'a> {
    folder: &'a Path,
    by_path: BTreeMap<PathBuf, Claim>,
    /// The table names these, and the folder does not have them.
    unknown: Vec<String>,
    pub warnings: Vec<String>,
}

/// Spells out the bytes of a name that is not UTF-8, so that two such claims can be told apart.
fn name_of(folder: &std::ffi::OsStr) -> String {
    folder.to_str().map_or_else(|| folder.as_encoded_bytes().escape_ascii().to_string(), String::from)
}

impl<'a> Claims<'a> {
    /// A loose file that can hold no picture, as the table itself, is no claim.
    pub fn of(folder: &'a Path, rows: &[ReviewedFile], skipped: &[Skipped], stories: &Stories) -> Self {
        /// So many unknown claims are named.
        const MAX_NAMED: usize = 20;
        let others = skipped.iter().filter(|file| !file.examined || !is_loose(folder, &file.path));
        let mut names = BTreeMap::new();
        for path in rows.iter().map(|row| &row.path).chain(others.map(|file| &file.path)) {
            let first = below(folder, path).iter().next().unwrap_or_default();
            names.entry(claim(folder, path)).or_insert((name_of(first), is_loose(folder, path)));
        }
        let (incidents, mut unknown) =
            stories.assign(&Vec::from_iter(names.values().map(|(name, is_file)| (&**name, *is_file))));
        let mut by_path = BTreeMap::new();
        for ((path, (name, _)), incident) in names.into_iter().zip(incidents) {
            let (is_unlisted, incident) =
                (stories.has_table && incident.is_none(), incident.unwrap_or(&stories.common).clone());
            by_path.insert(path, Claim { claim: printable(&name, 300), incident, is_unlisted, ..Claim::default() });
        }
        let (mut warnings, unknown_count) = (stories.warnings.clone(), unknown.len());
        unknown.truncate(MAX_NAMED);
        if unknown_count > 0 {
            let more = if unknown_count > MAX_NAMED { ", among others" } else { "" };
            let amount = count(unknown_count, "claim");
            warnings.push(format!(
                "The table of incidents names {amount} that the folder does not have: {}{more}.",
                listed(&unknown)
            ));
        }
        Self { folder, by_path, unknown, warnings }
    }

    /// Gives each row its claim's name, and its flags against that claim's incident.
    pub fn hold_against_incidents(&self, rows: &mut [ReviewedFile]) {
        for row in rows {
            let Claim { claim, incident, .. } = &self.by_path[&claim(self.folder, &row.path)];
            row.claim = claim.clone();
            if row.is_shot() {
                row.flags.extend(incident.flags(row));
            }
        }
    }

    /// Gives the unknown claims, and then the folder's, the most flagged first.
    pub fn summed_up(mut self, rows: &[ReviewedFile], skipped: &[Skipped]) -> (Vec<String>, Vec<Claim>) {
        let mut rows_by_claim = HashMap::<_, Vec<_>>::new();
        for row in rows {
            rows_by_claim.entry(claim(self.folder, &row.path)).or_default().push(row);
        }
        for gap in skipped.iter().filter(|file| !file.examined) {
            self.by_path.entry(claim(self.folder, &gap.path)).and_modify(|claim| claim.unchecked += 1);
        }
        for (path, claim) in &mut self.by_path {
            let rows = rows_by_claim.remove(path).unwrap_or_default();
            rows.iter().for_each(|row| claim.add(row));
            claim.finish(&rows);
        }
        let mut claims: Vec<_> = self.by_path.into_values().collect();
        claims.sort_by_key(|claim| Reverse((claim.strong, claim.weak, claim.unchecked)));
        (self.unknown, claims)
    }
}

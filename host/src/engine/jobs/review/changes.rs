//! Lays each picture and each PDF over its copies, and finds what was changed.

use super::{Job, Stage};
use crate::engine::base::{Deadline, Region, Result};
use crate::engine::contents::{Folder, FolderFile};
use crate::engine::file::{DiffOptions, Difference, DocumentKind, Overlaid, TextChange, Transform, Verdict};
use crate::engine::jobs::{CopyPlace, ReviewedFile};
use crate::engine::sandbox::all_digests;
use crate::engine::store::{ResultKey, Scan};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::path::PathBuf;

/// A copy lists the largest this many, which keeps its row short. `diff_images` gives all.
const MAX_CHANGES: usize = 8;
const MAX_QUOTED: usize = 4;
const IN_PLACE: [f64; 9] = [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0];

/// Words of a PDF that gave way to others. One of the two texts may be empty, and both are a stranger's.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct QuotedChange {
    /// This is what the copy says.
    pub before: String,
    /// This is what the file under review says.
    pub after: String,
}

/// This is what one diff has shown. `CopyPlace` explains the fields.
#[derive(Default, Deserialize, Serialize)]
struct Overlay {
    changes: Option<Vec<Region>>,
    how: Vec<String>,
    map: Option<[f64; 9]>,
    text_changes: Vec<QuotedChange>,
    this_page: Option<String>,
    page: Option<String>,
}

impl Overlay {
    /// Regions that cover most of a picture only show that the two were not laid over each other.
    fn of_pictures(Overlaid { transform, regions, size }: Overlaid) -> Self {
        let regions = regions.iter().map(|changed| changed.area);
        let is_located = 2 * regions.clone().map(|region| region.size().pixels()).sum::<u64>() < size.pixels();
        let changes = is_located.then(|| regions.take(MAX_CHANGES).collect());
        Self { changes, how: transform.in_words(), map: transform.projective(), ..Self::default() }
    }

    /// A document that was printed again moves every letter a little, so only its words count.
    fn of_pdfs(difference: &Difference) -> Self {
        let this_page = difference.text_changes.first().map(|change| change.part.clone());
        let on_page = difference.text_changes.iter().filter(|change| Some(&change.part) == this_page.as_ref());
        let quoted = |change: &TextChange| QuotedChange { before: change.before.clone(), after: change.after.clone() };
        let pair = difference.pages.iter().find(|pair| pair.part_b.is_some() && pair.part_b == this_page);
        Self {
            changes: Some(on_page.clone().map(|change| change.area).take(MAX_CHANGES).collect()),
            text_changes: on_page.map(quoted).take(MAX_QUOTED).collect(),
            page: pair.and_then(|pair| pair.part_a.clone()),
            this_page,
            how: Vec::new(),
            map: difference.transform.as_ref().map_or(Some(IN_PLACE), Transform::projective),
        }
    }

    fn add_to(self, copy: &mut CopyPlace) {
        (copy.changes, copy.how, copy.map, copy.text_changes) = (self.changes, self.how, self.map, self.text_changes);
        (copy.this_part, copy.page) = (copy.this_part.take().or(self.this_page), self.page);
    }
}

impl ReviewedFile {
    fn is_pdf(&self) -> bool {
        self.document.as_ref().is_some_and(|document| document.kind() == DocumentKind::Pdf)
    }

    /// Says whether the match alone tells that nothing differs. For two documents `SamePicture` means word for word.
    fn is_unchanged_from(&self, copy: &CopyPlace) -> bool {
        let is_drawn = self.is_picture || copy.this_part.is_some();
        matches!(copy.verdict, Some(Verdict::Identical | Verdict::SamePixels))
            || !is_drawn && copy.verdict == Some(Verdict::SamePicture)
    }

    /// An Office file is not drawn, and so cannot be laid over another.
    fn needs_diff_with(&self, copy: &CopyPlace) -> bool {
        !self.is_unchanged_from(copy) && (self.is_picture || copy.this_part.is_some() || self.is_pdf())
    }
}

impl Job<'_> {
    fn folder_of(&self, copy: &CopyPlace) -> &Folder {
        self.options.archive.filter(|_| copy.in_archive).unwrap_or(self.folder)
    }

    fn overlay(&self, row: &ReviewedFile, copy: &CopyPlace) -> Result<Overlay> {
        if !row.needs_diff_with(copy) {
            let is_unchanged = row.is_unchanged_from(copy);
            return Ok(Overlay {
                changes: is_unchanged.then(Vec::new),
                map: is_unchanged.then_some(IN_PLACE),
                ..Overlay::default()
            });
        }
        let engine = self.engine.in_bulk();
        let this = self.folder.picture(&engine, &row.path, copy.this_part.as_deref().or(row.part.as_deref()))?;
        let other = self.folder_of(copy).picture(&engine, &copy.path, copy.part.as_deref())?;
        if row.is_pdf() {
            return Ok(Overlay::of_pdfs(&engine.diff(&other, &this, &DiffOptions::default())?));
        }
        Ok(engine.lay_over(&other, &this)?.map(Overlay::of_pictures).unwrap_or_default())
    }

    fn key(&self, row: &ReviewedFile) -> ResultKey {
        let state = |copy: &CopyPlace| {
            let folder = self.folder_of(copy);
            let metadata = folder.dir.metadata(folder.below(&copy.path)).ok();
            let stamp = metadata.map(|metadata| FolderFile::new(PathBuf::new(), &metadata).stamp);
            (stamp, copy.part.clone(), copy.this_part.clone(), copy.verdict)
        };
        ResultKey {
            kind: "changes",
            depends_on: format!("{} {:?}", all_digests(), Vec::from_iter(row.copies.iter().map(state))),
        }
    }

    /// Gives one overlay for each of a row's copies, or None if there is no time for them.
    fn overlays(
        &self,
        scan: &Scan,
        file: &FolderFile,
        row: &ReviewedFile,
        deadline: &Deadline,
    ) -> Result<Option<Vec<Overlay>>> {
        let (key, is_dear) = (self.key(row), row.copies.iter().any(|copy| row.needs_diff_with(copy)));
        let known = if is_dear { scan.recall(file, &row.part_id(), &key)? } else { None };
        if known.is_some() || is_dear && deadline.has_passed() {
            return Ok(known);
        }
        let (mut overlays, mut is_final) = (Vec::new(), true);
        for copy in &row.copies {
            overlays.push(self.overlay(row, copy).or_else(|error| {
                is_final &= error.is_permanent();
                error.unless_fatal().map(|_| Overlay::default())
            })?);
        }
        if is_dear && is_final {
            scan.keep(file, &row.part_id(), &key, &overlays)?;
            deadline.note_work();
        }
        Ok(Some(overlays))
    }

    pub(super) fn add_changes(&self, rows: &mut [ReviewedFile], scan: &Scan) -> Result<()> {
        let files: HashMap<_, _> = scan.files.iter().map(|file| (file.path.as_path(), file)).collect();
        let mut copied: Vec<_> = rows.iter_mut().filter(|row| !row.copies.is_empty()).collect();
        copied.sort_by_key(|row| !row.is_reused());
        let deadline = self.deadline(Stage::Overlaying);
        let all = self.engine.for_all("Laying copies over each other", &copied, |row| {
            self.overlays(scan, files[self.folder.below(&row.path)], row, &deadline)
        })?;
        for (row, overlays) in copied.into_iter().zip(all) {
            match overlays {
                Some(overlays) => {
                    overlays.into_iter().zip(&mut row.copies).for_each(|(overlay, copy)| overlay.add_to(copy))
                }
                None => row.leave(),
            }
        }
        Ok(())
    }
}

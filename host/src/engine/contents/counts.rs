//! What a job over a folder says of what it looked at, and of what it did not.

use super::remark::{Remark, RemarkKind};
use crate::engine::base::text::shown_place;
use serde::Serialize;
use std::path::{Path, PathBuf};

/// A file or a part that gave no picture to examine.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Skipped {
    /// It starts as the folder was given.
    #[serde(serialize_with = "crate::engine::base::text::serialize_path")]
    pub path: PathBuf,
    /// If only this part of it was.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub part: Option<String>,
    /// This says why it was skipped.
    pub reason: String,
    /// It is true if nothing was missed, as in plain text.
    pub examined: bool,
}

/// A video or an animation of which only some frames were examined.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Sampled {
    /// It starts as the folder was given.
    #[serde(serialize_with = "crate::engine::base::text::serialize_path")]
    pub path: PathBuf,
    /// It names a clip inside the file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub part: Option<String>,
    /// This says which frames they were.
    pub frames: String,
}

/// This says how many files were skipped for one reason.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct SkippedKind {
    /// This says why they were skipped.
    pub reason: String,
    /// This counts them on all pages together.
    pub count: usize,
    /// It is true if nothing in them was missed.
    pub examined: bool,
}

/// This is what a scan looked at.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ScanCounts {
    /// If it is false, finding nothing does not mean that nothing is there.
    pub all_examined: bool,
    /// This counts images, and pictures inside other files.
    pub scanned: usize,
    /// Files that had to be read, as the index did not know them.
    pub newly_read: usize,
    /// What `exclude` names, what systems keep for themselves, and previews. A folder counts once.
    pub left_out_count: usize,
    /// This counts the skipped ones that were not examined.
    pub unexamined_count: usize,
    /// This counts all pages together.
    pub skipped_count: usize,
    /// These are the ten commonest reasons.
    pub skipped_summary: Vec<SkippedKind>,
    /// Those that were not examined come first.
    pub skipped: Vec<Skipped>,
    /// This counts all pages together.
    pub sampled_count: usize,
    /// Each says which of its frames were examined.
    pub sampled: Vec<Sampled>,
}

/// Gathers the remarks on the files of a job.
#[derive(Clone, Default)]
pub struct Account {
    pub skipped: Vec<Skipped>,
    pub sampled: Vec<Sampled>,
    pub left_out_count: usize,
}

impl Account {
    /// `path` is as results spell it.
    pub fn add(&mut self, path: &Path, remark: Remark) {
        let (path, part, examined) = (path.into(), remark.part.shown(), !remark.is_gap());
        match remark.kind {
            RemarkKind::Sampled => self.sampled.push(Sampled { path, part, frames: remark.text }),
            RemarkKind::LeftOut => self.left_out_count += 1,
            RemarkKind::Signed | RemarkKind::Document => {}
            _ => self.skipped.push(Skipped { path, part, reason: remark.text, examined }),
        }
    }

    pub fn append(&mut self, other: Self) {
        self.skipped.extend(other.skipped);
        self.sampled.extend(other.sampled);
        self.left_out_count += other.left_out_count;
    }

    fn kinds(&self) -> Vec<SkippedKind> {
        const MAX_KINDS: usize = 10;
        let mut by_reason = std::collections::BTreeMap::<_, usize>::new();
        for file in &self.skipped {
            *by_reason.entry((&file.reason, file.examined)).or_default() += 1;
        }
        let kind =
            |((reason, examined), count): ((&String, _), _)| SkippedKind { reason: reason.clone(), count, examined };
        let mut kinds: Vec<_> = by_reason.into_iter().map(kind).collect();
        kinds.sort_by_key(|kind| (kind.examined, std::cmp::Reverse(kind.count)));
        kinds.truncate(MAX_KINDS);
        kinds
    }

    /// `is_whole` is false if anything else was left undone, which the job's warnings then name.
    pub fn into_counts(mut self, scanned: usize, newly_read: usize, is_whole: bool) -> ScanCounts {
        self.skipped.sort_by(|a, b| (a.examined, &a.path, &a.part).cmp(&(b.examined, &b.path, &b.part)));
        self.sampled.sort_by(|a, b| (&a.path, &a.part).cmp(&(&b.path, &b.part)));
        let unexamined_count = self.skipped.partition_point(|file| !file.examined);
        ScanCounts {
            all_examined: is_whole && unexamined_count == 0,
            scanned,
            newly_read,
            left_out_count: self.left_out_count,
            unexamined_count,
            skipped_count: self.skipped.len(),
            skipped_summary: self.kinds(),
            skipped: self.skipped,
            sampled_count: self.sampled.len(),
            sampled: self.sampled,
        }
    }
}

impl ScanCounts {
    /// The first few files that were skipped for this reason.
    pub(crate) fn examples(&self, kind: &SkippedKind) -> impl Iterator<Item = String> {
        let files = self.skipped.iter().filter(|file| file.reason == kind.reason).take(5);
        files.map(|file| shown_place(&file.path, file.part.as_deref()))
    }
}

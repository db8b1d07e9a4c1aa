//! What a job over a folder says of what it looked at, and of what it did not.

use crate::engine::base::text::shown_place;
use serde::Serialize;
use std::path::PathBuf;

/// A file that could not be scanned.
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
}

/// This is what a scan looked at.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ScanCounts {
    /// This counts images, and pictures inside other files.
    pub scanned: usize,
    /// Files that had to be read, as the index did not know them.
    pub newly_read: usize,
    /// Files and folders that `exclude` names, or that systems keep for themselves. A folder counts once.
    pub left_out_count: usize,
    /// This counts all pages together.
    pub skipped_count: usize,
    /// These are the ten commonest reasons.
    pub skipped_summary: Vec<SkippedKind>,
    /// Each has its reason.
    pub skipped: Vec<Skipped>,
}

impl ScanCounts {
    pub(crate) fn new(scanned: usize, newly_read: usize, left_out_count: usize, skipped: Vec<Skipped>) -> Self {
        const MAX_KINDS: usize = 10;
        let mut by_reason = std::collections::BTreeMap::<_, usize>::new();
        for file in skipped.iter() {
            *by_reason.entry(&file.reason).or_default() += 1;
        }
        let mut kinds: Vec<_> =
            by_reason.into_iter().map(|(reason, count)| SkippedKind { reason: reason.clone(), count }).collect();
        kinds.sort_by_key(|kind| std::cmp::Reverse(kind.count));
        kinds.truncate(MAX_KINDS);
        Self { scanned, newly_read, left_out_count, skipped_count: skipped.len(), skipped_summary: kinds, skipped }
    }

    /// The first few files that were skipped for this reason.
    pub(crate) fn examples(&self, kind: &SkippedKind) -> impl Iterator<Item = String> {
        let files = self.skipped.iter().filter(|file| file.reason == kind.reason).take(5);
        files.map(|file| shown_place(&file.path, file.part.as_deref()))
    }
}

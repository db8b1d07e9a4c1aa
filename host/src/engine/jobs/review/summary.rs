//! A case in a few sentences.

use super::claims::{claim, is_loose};
use crate::engine::base::text::{count, count_of_gaps, listed};
use crate::engine::file::{Depth, in_sentence};
use crate::engine::jobs::{Incident, Review, ReviewedFile};
use std::collections::{BTreeMap, HashSet};
use std::path::Path;

pub const TOO_HIGH: &str = "The folder looks one level too high: each top-level subfolder counts as one claim, so a \
    picture that recurs within one is not flagged. If its own subfolders are the claims, review that instead.";

/// Counts the rows of pictures apart from those of documents and videos.
fn rows_in_words(rows: &[ReviewedFile]) -> String {
    match rows.iter().filter(|row| !row.is_picture).count() {
        0 => count(rows.len(), "picture"),
        files if files == rows.len() => count(files, "file"),
        files => format!("{} and {}", count(rows.len() - files, "picture"), count(files, "other file")),
    }
}

pub fn headline(rows: &[ReviewedFile]) -> String {
    let mut by_title = BTreeMap::<_, usize>::new();
    for flag in rows.iter().flat_map(ReviewedFile::strong_flags) {
        *by_title.entry(in_sentence(&flag.title)).or_default() += 1;
    }
    let mut kinds: Vec<_> = by_title.into_iter().collect();
    kinds.sort_by_key(|(_, number)| std::cmp::Reverse(*number));
    let kinds: Vec<_> = kinds.into_iter().map(|(title, number)| format!("{title} ({number})")).collect();
    match rows.iter().filter(|row| row.strong_flags().next().is_some()).count() {
        0 => format!("No strong flag on {}.", rows_in_words(rows)),
        flagged => format!("Strong flags on {flagged} of {}: {}.", rows_in_words(rows), listed(&kinds)),
    }
}

/// Gives what could not be held against the incident.
fn unplaced(rows: &[ReviewedFile], incident: &Incident) -> [Option<String>; 2] {
    let pictures = || rows.iter().filter(|row| row.is_picture);
    let undated = pictures().filter(|row| row.capture.taken.is_none()).count();
    let unplaced = pictures().filter(|row| !row.capture.position.is_some_and(|position| position.is_place())).count();
    let has_dates = incident.not_before.is_some() || incident.not_after.is_some();
    [
        (has_dates && undated > 0).then(|| format!("Without a date to check: {}.", count(undated, "picture"))),
        (incident.near.is_some() && unplaced > 0)
            .then(|| format!("Without a position to check: {}.", count(unplaced, "picture"))),
    ]
}

/// All but the headline.
pub fn details(review: &Review, folder: &Path, incident: &Incident, is_too_high: bool) -> String {
    let rows = &review.files;
    let claims = rows.iter().map(|row| claim(folder, &row.path)).collect::<HashSet<_>>().len();
    let (has_loose, scan) = (rows.iter().any(|row| is_loose(folder, &row.path)), &review.scan);
    let days = || rows.iter().filter_map(|row| row.capture.taken.as_deref()?.get(..10));
    let (problems, cameras) = (rows.iter().filter(|row| row.problem.is_some()).count(), review.shared_cameras.len());
    let [undated, unplaced] = unplaced(rows, incident);
    let sentences = [
        (scan.unexamined_count > 0).then(|| format!("Not examined: {}.", count_of_gaps(scan.unexamined_count))),
        (claims > 1).then(|| format!("They lie in {claims} claims.")),
        (claims > 1 && has_loose).then(|| "A file that lies in no subfolder counts as a claim of its own.".into()),
        is_too_high.then(|| TOO_HIGH.into()),
        days().min().zip(days().max()).map(|(first, last)| if first == last { format!("Their only date is {first}.") } else { format!("Their dates run from {first} to {last}.") }),
        undated,
        unplaced,
        (cameras > 0).then(|| format!("In several claims: {}.", count(cameras, "camera serial number"))),
        (scan.sampled_count > 0).then(|| format!("Only some frames were examined of {}.", count(scan.sampled_count, "clip"))),
        (problems > 0).then(|| format!("Not fully checked: {}.", count_of_gaps(problems))),
        (review.depth == Depth::Quick).then(|| "The pixel checks were not run.".into()),
        Some("This is evidence, not a verdict: a flag can have an innocent cause, and a picture without one can be false.".into()),
    ];
    sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

//! A case in a few sentences.

use super::layout::is_loose;
use crate::engine::base::text::{count, count_of_gaps, in_sentence, listed};
use crate::engine::file::Depth;
use crate::engine::jobs::{Claim, Review, ReviewedFile};
use std::collections::BTreeMap;
use std::path::Path;

pub const TOO_HIGH: &str = "The folder looks one level too high: each top-level subfolder counts as one claim, so a \
    picture that recurs within one is not flagged. If its own subfolders are the claims, review that instead.";

/// Calls the rows pictures only if all of them are.
fn rows_in_words(rows: &[ReviewedFile]) -> String {
    match rows.iter().filter(|row| !row.is_picture).count() {
        0 => count(rows.len(), "picture"),
        files if files == rows.len() => count(files, "file"),
        _ => format!("{} pictures and other files", rows.len()),
    }
}

pub fn headline(rows: &[ReviewedFile], claims: &[Claim], left_count: usize) -> String {
    let mut by_title = BTreeMap::<_, usize>::new();
    for flag in rows.iter().flat_map(ReviewedFile::strong_flags) {
        *by_title.entry(in_sentence(&flag.title)).or_default() += 1;
    }
    let mut kinds: Vec<_> = by_title.into_iter().collect();
    kinds.sort_by_key(|(_, number)| std::cmp::Reverse(*number));
    let kinds: Vec<_> = kinds.into_iter().map(|(title, number)| format!("{title} ({number})")).collect();
    let so_far = if left_count > 0 { " so far" } else { "" };
    let flagged = rows.iter().filter(|row| row.strong_flags().next().is_some()).count();
    let in_claims = match claims.iter().filter(|claim| claim.strong > 0).count() {
        _ if claims.len() < 2 => String::new(),
        0 => format!(" in {} claims,", claims.len()),
        some => format!(" in {some} of {} claims,", claims.len()),
    };
    match flagged {
        0 => format!("No strong flag{so_far}{in_claims} on {}.", rows_in_words(rows)),
        _ => format!("Strong flags{so_far}{in_claims} on {flagged} of {}: {}.", rows_in_words(rows), listed(&kinds)),
    }
}

/// Says what could not be held against an incident.
fn against_incidents(Review { claims, unknown_claims, .. }: &Review) -> Vec<String> {
    let sum = |of: fn(&Claim) -> usize| Some(claims.iter().map(of).sum::<usize>()).filter(|&sum| sum > 0);
    let sentences = [
        sum(|claim| claim.undated).map(|sum| format!("Without a date to check: {}.", count(sum, "picture"))),
        sum(|claim| claim.unplaced).map(|sum| format!("Without a position to check: {}.", count(sum, "picture"))),
        sum(|claim| claim.is_unlisted.into())
            .map(|sum| format!("Without a row in the table of incidents: {}.", count(sum, "claim"))),
        (!unknown_claims.is_empty()).then(|| "The table names a claim that the folder does not have.".into()),
    ];
    sentences.into_iter().flatten().collect()
}

fn span_of_dates(rows: &[ReviewedFile]) -> Option<String> {
    let days = || rows.iter().filter_map(|row| row.capture.taken.as_deref()?.get(..10));
    let (first, last) = days().min().zip(days().max())?;
    Some(if first == last {
        format!("Their only date is {first}.")
    } else {
        format!("Their dates run from {first} to {last}.")
    })
}

/// Gives all of the summary but its headline.
pub fn details(review: &Review, folder: &Path, is_too_high: bool) -> String {
    let (rows, scan, cameras) = (&review.files, &review.scan, review.shared_cameras.len());
    let (only_weak, problems) =
        (review.flagged_count - review.strong_count, rows.iter().filter(|row| row.problem.is_some()).count());
    let has_loose = review.claim_count > 1 && rows.iter().any(|row| is_loose(folder, &row.path));
    let opening = [
        (review.left_count > 0).then(|| {
            format!(
                "Time ran out with {} left: make the same call again, and it goes on.",
                count_of_gaps(review.left_count)
            )
        }),
        (only_weak > 0).then(|| format!("Only weak flags on {only_weak}.")),
        (scan.unexamined_count > 0).then(|| format!("Not examined: {}.", count_of_gaps(scan.unexamined_count))),
        has_loose.then(|| "A file that lies in no subfolder counts as a claim of its own.".into()),
        is_too_high.then(|| TOO_HIGH.into()),
        span_of_dates(rows),
    ];
    let closing = [
        (cameras > 0).then(|| format!("In several claims: {}.", count(cameras, "camera serial number"))),
        (scan.sampled_count > 0).then(|| format!("Only some frames were examined of {}.", count(scan.sampled_count, "clip"))),
        (problems > 0).then(|| format!("Not fully checked: {}.", count_of_gaps(problems))),
        (review.depth == Depth::Quick).then(|| "The pixel checks were not run.".into()),
        Some("This is evidence, not a verdict: a flag can have an innocent cause, and a picture without one can be false.".into()),
    ];
    let sentences = opening.into_iter().flatten().chain(against_incidents(review)).chain(closing.into_iter().flatten());
    sentences.collect::<Vec<_>>().join(" ")
}

//! A review's claims and rows in a few words, which the terminal, the table and the report share.

use super::terminal::in_words;
use super::words::{date_in_words, document_in_words, town_in_words};
use crate::engine::base::text::{count, in_sentence, listed};

use crate::{Claim, CopyPlace, Frame, Incident, PictureOrigin, QuotedChange, ReviewedFile, Verdict, Weight};

/// Names a part for a person, after the name of its file.
pub fn named_place(file: String, part: Option<&str>, label: Option<&str>) -> String {
    match (part, label) {
        (Some(part), Some(label)) => format!("{file}, {label} (part {part})"),
        (Some(part), None) => format!("{file}, part {part}"),
        (None, _) => file,
    }
}

/// "1 strong and 2 weak flags", or else that there is none.
pub fn flag_counts(claim: &Claim) -> String {
    match (claim.strong, claim.weak) {
        (0, 0) if claim.unchecked > 0 => "No flag in what was examined".into(),
        (0, 0) => "No flag".into(),
        (strong, 0) => count(strong, "strong flag"),
        (0, weak) => count(weak, "weak flag"),
        (strong, weak) => format!("{strong} strong and {}", count(weak, "weak flag")),
    }
}

/// "re-used picture and same scene (weak)".
pub fn flag_titles(claim: &Claim) -> String {
    let is_mixed = claim.strong > 0;
    let title = |(weight, title): &(Weight, String)| {
        in_sentence(title) + if is_mixed && *weight == Weight::Weak { " (weak)" } else { "" }
    };
    listed(&Vec::from_iter(claim.titles.iter().map(title)))
}

/// "3 pictures: 1 camera original and 2 forwarded".
pub fn picture_counts(claim: &Claim) -> String {
    let kinds = [
        Some(if claim.camera_originals > 0 {
            count(claim.camera_originals, "camera original")
        } else {
            "no camera original".into()
        }),
        (claim.forwarded > 0).then(|| format!("{} forwarded", claim.forwarded)),
        (claim.screenshots > 0).then(|| count(claim.screenshots, "screenshot")),
    ];
    match claim.pictures {
        0 => "No still picture".into(),
        pictures => {
            format!("{}: {}", count(pictures, "picture"), Vec::from_iter(kinds.into_iter().flatten()).join(", "))
        }
    }
}

/// Gives None if nothing is known of it.
pub fn incident_in_words(incident: &Incident) -> Option<String> {
    let limits = [
        incident.not_before.as_ref().map(|moment| format!("not before {}", date_in_words(&moment.to_string()))),
        incident.not_after.as_ref().map(|moment| format!("not after {}", date_in_words(&moment.to_string()))),
        incident.near.map(|near| format!("within {} km of {}, {}", near.radius_km, near.latitude, near.longitude)),
    ];
    limits.into_iter().flatten().reduce(|all, next| all + "; " + &next)
}

fn origin_in_words(origin: PictureOrigin) -> &'static str {
    match origin {
        PictureOrigin::CameraOriginal => "camera original",
        PictureOrigin::SavedAgain => "saved again by a program",
        PictureOrigin::Forwarded => "forwarded by a messenger",
        PictureOrigin::Screenshot => "screenshot",
        PictureOrigin::NoCameraData => "no camera data",
    }
}

/// Gives what is known of how a row's file was made and sent.
pub fn row_facts(row: &ReviewedFile) -> Vec<String> {
    let sent = row.sent.as_deref().map(date_in_words);
    let facts = [
        row.document.as_ref().map(document_in_words),
        row.origin.map(|origin| origin_in_words(origin).into()),
        row.capture.camera.clone(),
        row.capture.taken.as_deref().map(|taken| format!("taken {}", date_in_words(taken))),
        row.capture.near.as_ref().map(|town| format!("near {}", town_in_words(town))),
        row.sender.as_ref().map(|sender| format!("from {sender}")),
        sent.map(|sent| format!("sent {sent}")),
    ];
    facts.into_iter().flatten().collect()
}

/// Lists the frames of a clip, each with its flags.
pub fn frames_in_words(row: &ReviewedFile) -> Option<String> {
    let frame = |frame: &Frame| {
        let title =
            |check: &String| row.flags.iter().find(|flag| flag.check == *check).map(|flag| in_sentence(&flag.title));
        let titles: Vec<_> = frame.flags.iter().filter_map(title).collect();
        let name = frame.label.as_deref().and_then(|label| label.rsplit(", ").next()).unwrap_or(&frame.part);
        if titles.is_empty() { name.into() } else { format!("{name} ({})", listed(&titles)) }
    };
    let (total, names) = (row.frame_count?, Vec::from_iter(row.frames.iter().map(frame)));
    Some(format!(
        "{} examined: {}{}",
        count(total, "frame"),
        names.join(", "),
        if total > names.len() { ", …" } else { "" }
    ))
}

/// Says how a copy relates, in a few words.
pub fn copy_in_words(copy: &CopyPlace) -> String {
    let verdict = match copy.verdict {
        None => "joined through another copy".into(),
        Some(Verdict::Different) => {
            return format!("the same scene{}", if copy.in_archive { ", in the archive" } else { "" });
        }
        Some(verdict) => in_words(verdict),
    };
    let changes = match copy.changes.as_deref() {
        None => Some("not laid over each other".into()),
        Some([]) => None,
        Some(regions) => Some(format!("changed in {}", count(regions.len(), "place"))),
    };
    let words = [verdict]
        .into_iter()
        .chain(copy.how.clone())
        .chain(changes)
        .chain(copy.in_archive.then(|| "in the archive".into()));
    words.collect::<Vec<_>>().join(", ")
}

/// Quotes both texts, which are a stranger's.
pub fn quoted_change(QuotedChange { before, after }: &QuotedChange) -> String {
    match (before.is_empty(), after.is_empty()) {
        (true, _) => format!("only this file has “{after}”"),
        (_, true) => format!("only the other has “{before}”"),
        _ => format!("this file has “{after}” where the other has “{before}”"),
    }
}

/// Gives the heading that a row stands under.
pub fn section(row: &ReviewedFile) -> &'static str {
    match row.flags.first().map(|flag| flag.weight) {
        Some(Weight::Strong) => "Strong flags",
        Some(_) => "Only weak flags, which honest files often have",
        None if row.problem.is_some() => "Not fully checked",
        None => "No flag",
    }
}

//! Results in a few words, which the terminal and the pages share.

use super::terminal::in_words;
use crate::engine::base::text::count;
use crate::{
    Action, Capture, DocumentFacts, Facts, FoundFile, Ingredient, Match, PairDiff, PairStatus, TextChange, Town,
    Transform, Weight,
};

/// Gives what became of a pair, in a sentence or a few.
pub fn pair_in_words(pair: &PairDiff) -> String {
    match (pair.status, &pair.error, &pair.summary) {
        (_, Some(error), _) => format!("The two could not be compared. {error}"),
        (_, _, Some(summary)) => {
            let quoted = pair.text_changes.iter().map(|change| format!(" On {}.", text_change_in_words(change)));
            quoted.fold(summary.clone(), |all, sentence| all + &sentence)
        }
        (PairStatus::Added, ..) => "Only the second folder has it.".into(),
        (PairStatus::Removed, ..) => "Only the first folder has it.".into(),
        _ => "The files have the same bytes.".into(),
    }
}

/// Gives a match in a few words.
pub fn match_in_words(likeness: &Match) -> String {
    let mut words = vec![in_words(likeness.verdict)];
    if likeness.same_layout {
        words.push("on the same template".into());
    }
    if likeness.same_scene {
        words.push("of the same scene".into());
    }
    words.extend(likeness.transform.iter().flat_map(Transform::in_words));
    words.join(", ")
}

/// "Adobe Inc. (firefly-prod)".
pub fn signer_name(organisation: Option<&String>, common_name: Option<&String>) -> Option<String> {
    match (organisation, common_name) {
        (Some(organisation), Some(name)) if organisation != name => Some(format!("{organisation} ({name})")),
        _ => organisation.or(common_name).cloned(),
    }
}

fn joined<const N: usize>(parts: [Option<String>; N]) -> String {
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

/// These are the commonest of C2PA's actions and IPTC's source types.
const DECLARED: [(&str, &str); 22] = [
    ("c2pa.created", "Created"),
    ("c2pa.opened", "Opened from an existing file"),
    ("c2pa.placed", "Another file was placed in it"),
    ("c2pa.removed", "A placed file was removed"),
    ("c2pa.edited", "Edited"),
    ("c2pa.edited.metadata", "Its metadata was edited"),
    ("c2pa.cropped", "Cropped"),
    ("c2pa.resized", "Resized"),
    ("c2pa.orientation", "Turned or mirrored"),
    ("c2pa.color_adjustments", "Its colours were adjusted"),
    ("c2pa.adjustedColor", "Its colours were adjusted"),
    ("c2pa.filtered", "A filter was applied"),
    ("c2pa.drawing", "Drawn or painted on"),
    ("c2pa.converted", "Converted to another format"),
    ("c2pa.transcoded", "Encoded anew"),
    ("c2pa.published", "Published"),
    ("c2pa.watermarked", "Given an invisible watermark"),
    ("c2pa.unknown", "Changed in a way that was not recorded"),
    ("trainedAlgorithmicMedia", "made by generative AI"),
    ("compositeWithTrainedAlgorithmicMedia", "made in part by generative AI"),
    ("digitalCapture", "taken with a camera"),
    ("algorithmicMedia", "made by a program without training"),
];

/// "Opened from an existing file (c2pa.opened)". A term that we do not know stays as it is.
fn declared_in_words(term: &str) -> String {
    DECLARED.iter().find(|(known, _)| *known == term).map_or(term.into(), |(_, words)| format!("{words} ({term})"))
}

pub fn action_in_words(action: &Action) -> String {
    let source = action.digital_source_type.as_ref().and_then(|url| url.rsplit('/').next()).map(declared_in_words);
    let agent = action.software_agent.as_ref().map(|agent| format!("by {agent}"));
    joined([Some(declared_in_words(&action.action)), agent, source, action.when.clone()])
}

pub fn ingredient_in_words(ingredient: &Ingredient) -> String {
    let signer = signer_name(ingredient.signer.as_ref(), ingredient.signer_common_name.as_ref());
    joined([
        Some(ingredient.title.clone().unwrap_or("untitled".into())),
        ingredient.relationship.clone(),
        Some(signer.map_or("not signed".into(), |signer| format!("signed by {signer}")))
            .filter(|_| ingredient.has_credentials),
        ingredient.claim_generator.as_ref().map(|generator| format!("made with {generator}")),
        ingredient.ai_declared.then(|| "declares generative AI".into()),
        ingredient.fails_now.then(|| "fails validation".into()),
        (!ingredient.failure_codes.is_empty()).then(|| ingredient.failure_codes.join(", ")),
    ])
}

pub fn identity(facts: &Facts) -> String {
    let pixels = (facts.width > 0).then(|| format!("{}, {}", facts.upright_size(), facts.mode));
    joined([Some(facts.format.clone()), pixels, Some(format!("{} bytes", facts.file_size_bytes))])
}

/// Gives what a document or a video says of itself, each with its label.
pub fn document_rows(document: &DocumentFacts) -> Vec<(&'static str, String)> {
    let rows = [
        ("Title", document.title.clone()),
        ("Author", document.author.clone()),
        ("Written in", document.creator.clone()),
        ("Saved by", document.producer.clone()),
        ("Created", document.created.as_deref().map(date_in_words)),
        ("Modified", document.modified.as_deref().map(date_in_words)),
        ("Pages", document.pages.map(|pages| pages.to_string())),
        ("Length", document.duration_seconds.map(|seconds| format!("{seconds:.1} s"))),
    ];
    rows.into_iter().filter_map(|(label, value)| Some((label, value?))).collect()
}

/// "PDF, 2 pages".
pub fn document_in_words(document: &DocumentFacts) -> String {
    let length = document.duration_seconds.map(|seconds| format!("{seconds:.1} s"));
    joined([Some(document.format.clone()), document.pages.map(|pages| count(pages, "page")), length])
}

/// Quotes both texts, which are a stranger's.
pub fn text_change_in_words(TextChange { part, before, after, .. }: &TextChange) -> String {
    match (before.is_empty(), after.is_empty()) {
        (true, _) => format!("{part}: “{after}” was added"),
        (_, true) => format!("{part}: “{before}” was removed"),
        _ => format!("{part}: “{before}” became “{after}”"),
    }
}

/// "15 January 2024, 10:30:00 (UTC-03:00)".
pub fn date_in_words(iso: &str) -> String {
    use chrono::{DateTime, NaiveDate, NaiveDateTime};
    let pattern = if iso.ends_with('Z') { "%-d %B %Y, %T UTC" } else { "%-d %B %Y, %T (UTC%:z)" };
    let zoned = DateTime::parse_from_rfc3339(iso).map(|time| time.format(pattern).to_string());
    let local = |_| iso.parse::<NaiveDateTime>().map(|time| time.format("%-d %B %Y, %T").to_string());
    let day = |_| iso.parse::<NaiveDate>().map(|day| day.format("%-d %B %Y").to_string());
    zoned.or_else(local).or_else(day).unwrap_or_else(|_| iso.into())
}

/// "Lyon, FR (3 km)".
pub fn town_in_words(town: &Town) -> String {
    format!("{}, {} ({} km)", town.name, town.country, town.distance_km)
}

/// Gives what is known, each with its label and the name of its source.
pub fn capture_rows(capture: &Capture) -> Vec<(&'static str, String, Option<String>)> {
    let position =
        capture.position.map(|position| format!("{position}{}", if position.is_place() { "" } else { " (no fix)" }));
    let rows = [
        ("Camera", "camera", capture.camera.clone()),
        ("Taken", "taken", capture.taken.as_deref().map(date_in_words)),
        ("Date in its name", "named_date", capture.named_date.as_ref().map(|named| date_in_words(&named.date))),
        ("Position", "position", position),
        ("Near", "near", capture.near.as_ref().map(town_in_words)),
        ("Map", "map_url", capture.map_url.clone()),
        ("Place", "place", capture.place.clone()),
        ("Lens", "lens", capture.lens.clone()),
        ("Serial number", "serial_number", capture.serial_number.clone()),
        ("Shutter count", "shutter_count", capture.shutter_count.map(|count| count.to_string())),
        ("Owner", "owner", capture.owner.clone()),
        ("Caption", "caption", capture.caption.clone()),
        ("Credit", "credit", capture.credit.clone()),
        ("Author", "author", capture.author.clone()),
    ];
    let source = |field: &str| capture.sources.get(field).map(in_words);
    rows.into_iter().filter_map(|(label, field, value)| Some((label, value?, source(field)))).collect()
}

/// The headings of what was found, in the order that a reader wants them.
pub const SECTIONS: [(Weight, &str, &str); 3] = [
    (Weight::Strong, "Strong", "under 1 in 100 honest files show this"),
    (Weight::Weak, "Weak", "honest files often show this"),
    (Weight::Neutral, "Plain facts", "neither for nor against"),
];

/// The heading that a skipped file stands under.
pub fn skipped_heading(is_examined: bool) -> &'static str {
    if is_examined { "Nothing to look at" } else { "Not examined" }
}

/// Says how a file matches, in a few words.
pub fn link_in_words(file: &FoundFile) -> String {
    let via = file.link.via.as_ref().map(|via| format!(", through {via}")).unwrap_or_default();
    match_in_words(&file.link.likeness)
        + &via
        + &file.link.via_part.as_ref().map(|id| format!(", part {id}")).unwrap_or_default()
}

//! What the updates of a file have replaced or removed.

use super::Report;
use super::edits::{self, Edit, Kind};
use crate::api::Finding;
use crate::document::Document;
use crate::pairing;
use hayro::hayro_syntax::Pdf;
use image_forensics_pdf::file;

/// An edit, with the number of the revision that it was made to.
struct Dated {
    revision: usize,
    edit: Edit,
}

/// Numbers the pages of edits as the latest revision does.
fn renumber(edits: &mut [Edit], revision: &Pdf, latest: &Pdf) {
    if !edits.is_empty() && revision.pages().len() != latest.pages().len() {
        let pairs = pairing::pair(revision, latest);
        for edit in edits.iter_mut().filter(|edit| edit.page.is_some()) {
            edit.page = pairs.iter().find(|pair| pair.a == edit.page).and_then(|pair| pair.b);
        }
    }
}

fn finding(count: usize, edits: &[Edit]) -> Finding {
    const CORRECTED: &str = "The author may have corrected the document, and saved it over the old one.";
    const ROUTINE: &str = "Programs keep the old state whenever a form is filled in, or a file is stamped or signed.";
    let holds = if count == 1 {
        "The file holds an earlier revision".into()
    } else {
        format!("The file holds {count} earlier revisions")
    };
    let summary = format!("{holds}. Since then {}.", edits::in_words(edits));
    match edits.first().map(|edit| edit.kind) {
        Some(kind) if kind <= Kind::RemovedPage => Finding::strong(summary, &[CORRECTED]),
        Some(kind) if kind <= Kind::RecognisedScan => Finding::weak(summary, &[CORRECTED, ROUTINE]),
        Some(_) => Finding::neutral(summary, &[ROUTINE]),
        None => Finding::neutral(format!("{holds}, with the same pages."), &[ROUTINE]),
    }
}

pub fn check(document: &Document) -> Report {
    let (latest, mut revisions) = (&document.file.latest, document.file.revisions());
    let (count, mut gaps) = (revisions.len(), Vec::from_iter(file::limit(&mut revisions)));
    if count == 0 {
        return Report::of(
            Finding::not_found("The file holds no earlier revision. A program that saves it anew leaves none."),
            gaps,
        );
    }
    let (mut all, mut next) = (Vec::new(), None);
    for revision in revisions.into_iter().rev() {
        let Some(earlier) = document.file.up_to(revision.length) else {
            gaps.push(format!("Its earlier revision {} cannot be read.", revision.number));
            continue;
        };
        let later = next.as_ref().unwrap_or(latest);
        let mut edits = edits::between(&earlier, later);
        renumber(&mut edits, later, latest);
        all.extend(edits.into_iter().map(|edit| Dated { revision: revision.number, edit }));
        next = Some(earlier);
    }
    all.sort_by_key(|dated| (dated.edit.kind, dated.revision));
    let revision = all.first().map(|dated| format!("r{}", dated.revision));
    let edits: Vec<_> = all.into_iter().map(|dated| dated.edit).collect();
    let is_worth_showing = |edit: &&Edit| {
        edit.kind <= Kind::RemovedPage || edits[0].kind > Kind::RemovedPage && edit.kind <= Kind::AddedContent
    };
    let spots: Vec<_> = edits.iter().filter(is_worth_showing).map(Edit::spot).collect();
    let finding = finding(count, &edits).text("part_before", revision.filter(|_| !spots.is_empty()));
    Report::of(finding, gaps).showing(document, ["text_before", "text_after"], &spots)
}

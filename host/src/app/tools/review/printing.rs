//! A review as text for a terminal, and as rows of a table. Both start with the claims.

use super::Case;
use crate::app::case_words::{
    copy_in_words, flag_counts, flag_titles, frames_in_words, named_place, picture_counts, quoted_change, row_facts,
    section,
};
use crate::app::table::Record;
use crate::app::terminal::{Page, Printable, Tone, in_words};
use crate::app::tools::inspect::capture_record;
use crate::engine::base::text::{shown_path, shown_place};
use crate::{Claim, CopyPlace, Review, ReviewedFile, Weight};

fn claim_record(claim: &Claim) -> Record {
    let checks = |weight| {
        claim.flags.iter().zip(&claim.titles).filter(move |(_, title)| title.0 == weight).map(|(check, _)| check)
    };
    Record::default()
        .text("claim", &claim.claim)
        .list("strong", checks(Weight::Strong))
        .list("weak", checks(Weight::Weak))
        .text("findings", flag_counts(claim))
        .text("pictures", claim.pictures)
        .text("camera_originals", claim.camera_originals)
        .text("forwarded", claim.forwarded)
        .text("screenshots", claim.screenshots)
        .text("not_checked", claim.not_checked.join(" "))
}

fn record(row: &ReviewedFile) -> Record {
    let checks = |weight| row.flags.iter().filter(move |flag| flag.weight == weight).map(|flag| &flag.check);
    let start = Record::default()
        .text("path", shown_path(&row.path))
        .text("claim", &row.claim)
        .known("part", row.part.as_ref());
    let flagged = start.list("strong", checks(Weight::Strong)).list("weak", checks(Weight::Weak));
    let named = flagged
        .list("findings", row.flags.iter().map(|flag| &flag.summary))
        .known("label", row.label.as_ref())
        .known("sender", row.sender.as_ref())
        .known("sent", row.sent.as_ref())
        .known("origin", row.origin.map(in_words));
    capture_record(named, &row.capture)
        .list("copies", row.copies.iter().map(|copy| shown_place(&copy.path, copy.part.as_deref())))
        .known("sha256", row.sha256.as_ref())
        .known("error", row.problem.as_ref())
        .list("same_scene", row.same_scene.iter().map(|other| shown_place(&other.path, other.part.as_deref())))
}

/// A claim's own row has no path. What was skipped has rows too, so that a table does not pass for complete when it is not.
pub fn records(review: &Review) -> Vec<Record> {
    let files = review.files.iter().map(record).chain(review.scan.skipped.iter().map(Record::of_skipped));
    review.claims.iter().map(claim_record).chain(files).collect()
}

fn print_claim(page: &mut Page, claim: &Claim) {
    let tone = match (claim.strong, claim.weak + claim.unchecked) {
        (0, 0) => Tone::Bold,
        (0, _) => Tone::Caution,
        _ => Tone::Alarm,
    };
    let titles = if claim.flags.is_empty() { String::new() } else { format!(": {}", flag_titles(claim)) };
    page.lead(tone, &claim.claim, &format!("{}{titles}.", flag_counts(claim)));
    page.indented(|page| {
        _ = page.aside(format!("{}. {}", picture_counts(claim), claim.not_checked.join(" ")).trim_end())
    });
}

fn print_copy(page: &mut Page, lead: &str, copy: &CopyPlace) {
    let place = named_place(shown_path(&copy.path), copy.part.as_deref(), copy.label.as_deref());
    page.entry(&format!("{lead} {place}"), &copy_in_words(copy)).indented(|page| {
        for change in &copy.text_changes {
            page.paragraph(&quoted_change(change));
        }
        for region in copy.changes.iter().flatten().filter(|_| copy.text_changes.is_empty()) {
            page.line(&format!("differs in {region}"));
        }
    });
}

fn print_row(page: &mut Page, row: &ReviewedFile) {
    page.line(&named_place(shown_path(&row.path), row.part.as_deref(), row.label.as_deref())).indented(|page| {
        if let Some(facts) = row_facts(row).into_iter().reduce(|all, next| all + "; " + &next) {
            page.aside(&facts);
        }
        for flag in &row.flags {
            page.lead(
                if flag.weight == Weight::Strong { Tone::Alarm } else { Tone::Caution },
                &flag.title,
                &flag.summary,
            );
        }
        row.copies.iter().for_each(|copy| print_copy(page, "also", copy));
        row.same_scene.iter().for_each(|other| print_copy(page, "see", other));
        for note in frames_in_words(row).iter().chain(&row.problem) {
            page.aside(note);
        }
    });
}

impl Printable for Case {
    fn print(&self, page: &mut Page) {
        let review = &self.review;
        page.paragraph(&review.summary);
        if !review.claims.is_empty() {
            page.heading("Claims");
        }
        review.claims.iter().for_each(|claim| print_claim(page, claim));
        for rows in review.files.chunk_by(|a, b| section(a) == section(b)) {
            page.heading(section(&rows[0]));
            for row in rows.iter() {
                print_row(page, row);
            }
        }
        if !review.shared_cameras.is_empty() {
            page.heading("One camera in several claims");
        }
        for camera in &review.shared_cameras {
            let name = format!("{} {}", camera.camera.as_deref().unwrap_or("Serial number"), camera.serial_number);
            page.entry(&name, &camera.folders.iter().map(|path| shown_path(path)).collect::<Vec<_>>().join(", "));
        }
        page.skipped(&review.scan).wrote(self.report_path.as_ref()).wrote(self.csv_path.as_ref());
    }

    fn records(&self, _: &str) -> Vec<Record> {
        records(&self.review)
    }

    fn needs_attention(&self) -> bool {
        self.review.strong_count > 0 || !self.review.scan.all_examined
    }
}

//! The case report of a review: the claims in one table, and then each claim with its pictures.

mod exhibit;
mod timeline;

use super::{TOWNS_CREDIT, document, file_name, known, row, sampled, text};
use crate::app::case_words::{flag_counts, flag_titles, incident_in_words, named_place, picture_counts};
use crate::app::meta::Meta;
use crate::app::terminal::in_words;
use crate::app::words::skipped_heading;
use crate::engine::base::text::shown_path;
use crate::{Claim, CopyPlace, Engine, Folder, Result, Review, ReviewOptions, ReviewedFile};
use exhibit::Detail;
use maud::{Markup, html};
use std::collections::HashMap;
use std::path::Path;

/// So many rows get pictures, large ones, and their full resolution. That keeps the page under about 60 MB.
const MAX_SHOWN: usize = 500;
const MAX_LARGE: usize = 30;
const MAX_SHARP: usize = 3;

struct Case<'a> {
    review: &'a Review,
    folder: &'a Folder,
    options: &'a ReviewOptions<'a>,
}

/// Gives its path below its folder, as the folder's own means nothing to a colleague.
fn name_in(folder: &Folder, path: &Path) -> String {
    shown_path(if shown_path(path).starts_with("file://") { path } else { folder.below(path) })
}

fn claim_class(claim: &Claim) -> &'static str {
    match (claim.strong, claim.weak + claim.unchecked) {
        (0, 0) => "neutral",
        (0, _) => "weak",
        _ => "strong",
    }
}

fn overview(claims: &[Claim]) -> Markup {
    html! {
        table.claims {
            tr { th { "Claim" } th { "Flags" } th { "Pictures" } th { "Not checked" } }
            @for (number, claim) in claims.iter().enumerate() {
                tr.(claim_class(claim)) {
                    td { a href={ "#claim-" (number) } { (text(&claim.claim)) } }
                    td { b { (flag_counts(claim)) } @if !claim.flags.is_empty() { ": " (text(flag_titles(claim))) } }
                    td { (picture_counts(claim)) }
                    td.quiet { (claim.not_checked.join(" ")) }
                }
            }
        }
    }
}

impl Case<'_> {
    fn name(&self, path: &Path, part: Option<&str>) -> String {
        named_place(name_in(self.folder, path), part, None)
    }

    fn row_name(&self, row: &ReviewedFile) -> String {
        text(named_place(name_in(self.folder, &row.path), row.part.as_deref(), row.label.as_deref()))
    }

    fn folder_of(&self, copy: &CopyPlace) -> &Folder {
        self.options.archive.filter(|_| copy.in_archive).unwrap_or(self.folder)
    }

    fn copy_name(&self, copy: &CopyPlace) -> String {
        text(named_place(name_in(self.folder_of(copy), &copy.path), copy.part.as_deref(), copy.label.as_deref()))
    }

    /// Each row comes with its markup, the most flagged first.
    fn claim(&self, number: usize, claim: &Claim, rows: &[(&ReviewedFile, Markup)]) -> Markup {
        let (flagged, others) = rows.split_at(rows.partition_point(|(row, _)| !row.flags.is_empty()));
        html! {
            h2 id={ "claim-" (number) } { (text(&claim.claim)) " " small { (flag_counts(claim)) } }
            @if let Some(incident) = incident_in_words(&claim.incident) { p.quiet { "Held against: " (incident) "." } }
            @for (_, exhibit) in flagged { (exhibit) }
            div.cards { @for (_, card) in others { (card) } }
        }
    }

    fn cameras(&self) -> Markup {
        html! {
            @if !self.review.shared_cameras.is_empty() { h2 { "One camera in several claims" } }
            @for shared in &self.review.shared_cameras {
                p {
                    b { (text(shared.camera.as_deref().unwrap_or("Camera"))) ", serial number " (text(&shared.serial_number)) ": " }
                    (shared.folders.iter().map(|path| self.name(path, None)).collect::<Vec<_>>().join(", "))
                    @if shared.folder_count > shared.folders.len() { " and " (shared.folder_count - shared.folders.len()) " more" }
                }
            }
        }
    }

    fn inventory(&self) -> Markup {
        html! {
            @if self.review.scan.unexamined_count == 0 { h2 { (skipped_heading(false)) } p { "Nothing." } }
            @for files in self.review.scan.skipped.chunk_by(|a, b| a.examined == b.examined) {
                h2 { (skipped_heading(files[0].examined)) }
                table {
                    @for file in files {
                        tr { td { (self.name(&file.path, file.part.as_deref())) } td.quiet { (text(&file.reason)) } }
                    }
                }
            }
            (sampled(&self.review.scan, |clip| self.name(&clip.path, clip.part.as_deref())))
            h2 { "SHA-256 of every file" }
            table.digests {
                @for (path, digest) in &self.review.digests {
                    tr { td { (self.name(path, None)) } td { code { (digest.as_deref().unwrap_or("could not be read")) } } }
                }
            }
        }
    }

    fn body(&self, title: &str, shown: Vec<Markup>) -> Markup {
        let (review, mut by_claim) = (self.review, HashMap::<_, Vec<_>>::new());
        for (row, markup) in review.files.iter().zip(shown) {
            by_claim.entry(&row.claim).or_default().push((row, markup));
        }
        let is_clear = review.flagged_count == 0 && review.scan.all_examined;
        html! {
            h1 { (text(title)) }
            p.headline.(if review.strong_count > 0 { "strong" } else if is_clear { "neutral" } else { "weak" }) { (text(&review.headline)) }
            p { (text(&review.summary[review.headline.len()..])) }
            (overview(&review.claims))
            @if review.flagged_count > 0 {
                p.quiet {
                    "Under 1 in 100 honest files show a strong flag, and honest files often show a weak one. A numbered box is what a check \
                    located or what was changed, and a blue outline the part that two pictures share."
                }
            }
            @for (number, claim) in review.claims.iter().enumerate() {
                (self.claim(number, claim, by_claim.get(&claim.claim).map_or(&[], Vec::as_slice)))
            }
            (self.cameras())
            (timeline::timeline(&review.files, &self.options.incident, |row| self.row_name(row)))
            (self.inventory())
        }
    }
}

pub fn page(engine: &Engine, review: &Review, folder: &Folder, options: &ReviewOptions, meta: &Meta) -> Result<String> {
    let (case, bulk) = (Case { review, folder, options }, engine.in_bulk());
    let rows: Vec<_> = review.files.iter().enumerate().collect();
    let shown = engine.for_all("Writing the report", &rows, |&(place, row)| {
        let detail = match place {
            ..MAX_SHARP => Detail::Sharp,
            MAX_SHARP..MAX_LARGE => Detail::Large,
            MAX_LARGE..MAX_SHOWN => Detail::Thumbnail,
            _ => Detail::Words,
        };
        Ok(case.show(&bulk, row, detail))
    })?;
    let title = format!("Case report: {}", file_name(&folder.real.to_string_lossy()));
    let archive = options.archive.zip(review.archive_scanned);
    let about = html! {
        (known("Archive", archive.map(|(folder, scanned)| format!("{}, {scanned} pictures", shown_path(&folder.given)))))
        (row("Depth", in_words(review.depth)))
        (known("Left out", Some(review.scan.left_out_count).filter(|&count| count > 0).map(|count| format!("{count} files, folders or previews"))))
        (known("Thumbnails", (review.files.len() > MAX_SHOWN).then(|| format!("Of the first {MAX_SHOWN} pictures only"))))
        (known("Towns", review.files.iter().any(|row| row.capture.near.is_some()).then_some(TOWNS_CREDIT)))
    };
    Ok(document(&title, case.body(&title, shown), meta, about))
}

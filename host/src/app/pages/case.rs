//! The case report of a review.

use super::timeline::timeline;
use super::{THUMBNAIL_SIDE, document, file_name, known, outlined, row, sampled, text};
use crate::app::meta::Meta;
use crate::app::terminal::in_words;
use crate::app::words::{copy_in_words, date_in_words, document_in_words, section, skipped_heading};
use crate::engine::base::PartId;
use crate::engine::base::text::{shown_path, shown_place};
use crate::engine::file::DocumentKind;
use crate::{
    CopyPlace, Engine, Flag, Folder, Region, Result, Review, ReviewOptions, ReviewedFile, Size, View, ViewKind,
    ViewOptions, Weight,
};
use maud::{Markup, html};
use std::path::Path;

/// Pictures that get a thumbnail, which keeps the page under about 20 MB.
const MAX_SHOWN: usize = 500;
/// Of a picture with a strong flag: twice what the page shows.
const LARGE_SIDE: u32 = 640;

/// A picture, and the source that it is shown beside.
type Thumbnails = [Option<View>; 2];

struct Case<'a> {
    review: &'a Review,
    folder: &'a Folder,
    archive: Option<&'a Folder>,
}

fn source(row: &ReviewedFile) -> Option<&CopyPlace> {
    row.copies.first().filter(|_| row.is_reused())
}

fn boxed(view: &Option<View>, layers: &[(&str, &[Region])]) -> Markup {
    let size = view.as_ref().map(|view| Size { width: view.region.width, height: view.region.height });
    outlined(view.as_ref().map(|view| &view.picture), size.unwrap_or_default(), layers)
}

/// A PDF is shown by the page of its first flag that has one, or else by its first page.
fn shown_part(row: &ReviewedFile, part: Option<&str>) -> Option<String> {
    let is_pdf = row.document.as_ref().is_some_and(|document| document.kind() == DocumentKind::Pdf);
    let flagged = row.flags.iter().find_map(|flag| PartId::new(flag.part.as_ref()?).page());
    let page = if is_pdf { PartId::of_page(flagged.unwrap_or(1)) } else { PartId::WHOLE };
    PartId::new(part.unwrap_or_default()).join(&page).shown()
}

fn capture(ReviewedFile { capture, document, .. }: &ReviewedFile) -> Markup {
    let lines = [
        document.as_ref().map(document_in_words),
        capture.camera.clone(),
        capture.serial_number.as_ref().map(|serial| format!("Serial number {serial}")),
        capture.taken.as_deref().map(date_in_words),
        capture.position.filter(|position| position.is_place()).map(|position| position.to_string()),
    ];
    html! { @for line in lines.into_iter().flatten() { br; (text(line)) } }
}

fn flag(flag: &Flag) -> Markup {
    html! {
        p {
            b { (text(&flag.title)) @if flag.weight == Weight::Weak { " (weak)" } ". " } (text(&flag.summary))
            @if !flag.other_explanations.is_empty() { br; small { "Bear in mind: " (text(flag.other_explanations.join(" "))) } }
        }
    }
}

/// Below its folder, as the folder's own path means nothing to a colleague.
fn name_in(folder: &Folder, path: &Path, part: Option<&str>) -> String {
    shown_place(if shown_path(path).starts_with("file://") { path } else { folder.below(path) }, part)
}

impl Case<'_> {
    fn name(&self, path: &Path, part: Option<&str>) -> String {
        name_in(self.folder, path, part)
    }

    fn folder_of(&self, copy: &CopyPlace) -> &Folder {
        self.archive.filter(|_| copy.in_archive).unwrap_or(self.folder)
    }

    fn copy_name(&self, copy: &CopyPlace) -> String {
        name_in(self.folder_of(copy), &copy.path, copy.part.as_deref())
    }

    fn thumbnails(&self, engine: &Engine, row: &ReviewedFile) -> Thumbnails {
        let side = if row.strong_flags().next().is_some() { LARGE_SIDE } else { THUMBNAIL_SIDE };
        // Any other file would only give a contact sheet of the pictures that have rows of their own.
        if !row.is_picture && shown_part(row, None).is_none() {
            return [None, None];
        }
        let of = |folder: &Folder, path, part: &Option<String>| {
            let input = folder.picture(engine, path, shown_part(row, part.as_deref()).as_deref()).ok()?;
            engine.view(&input, &ViewOptions { max_side: side, ..ViewOptions::new(ViewKind::Plain) }).ok()
        };
        [
            of(self.folder, &row.path, &row.part),
            source(row).and_then(|copy| of(self.folder_of(copy), &copy.path, &copy.part)),
        ]
    }

    fn notes(&self, row: &ReviewedFile, copies: &[CopyPlace]) -> Markup {
        html! {
            @for copy in copies { br; "Also in " (self.copy_name(copy)) " (" (copy_in_words(copy)) ")" }
            @if row.copy_count > row.copies.len() { br; "And in " (row.copy_count - row.copies.len()) " more" }
            @for other in &row.same_scene { br; "See " (self.copy_name(other)) " (" (copy_in_words(other)) ")" }
            @if let Some(problem) = &row.problem { br; (text(problem)) }
        }
    }

    fn flagged(&self, row: &ReviewedFile, [picture, other]: &Thumbnails) -> Markup {
        let page = row.flags.iter().find_map(|flag| flag.part.as_ref());
        let marks: Vec<Region> = row
            .strong_flags()
            .filter(|flag| flag.part.as_ref() == page)
            .flat_map(|flag| flag.regions.iter().copied())
            .collect();
        let shared = |side: usize| Vec::from_iter(source(row).and_then(|copy| Some(copy.shared?[side])));
        html! {
            article.strong.exhibit {
                div.beside {
                    figure {
                        (boxed(picture, &[("shared", &shared(0)), ("strong", &marks)]))
                        figcaption { b { @if row.is_picture { "This picture" } @else { "This file" } } (capture(row)) (self.notes(row, &row.copies[usize::from(source(row).is_some())..])) }
                    }
                    @if let Some(copy) = source(row) {
                        figure {
                            (boxed(other, &[("shared", &shared(1))]))
                            figcaption { b { (self.copy_name(copy)) } br; "Match: " (copy_in_words(copy)) }
                        }
                    }
                }
                div {
                    h3 { (self.name(&row.path, row.part.as_deref())) }
                    @for raised in &row.flags { (flag(raised)) }
                }
            }
        }
    }

    fn card(&self, row: &ReviewedFile, [picture, _]: &Thumbnails) -> Markup {
        html! {
            figure {
                @if picture.is_some() { (boxed(picture, &[])) }
                figcaption {
                    b { (self.name(&row.path, row.part.as_deref())) } (capture(row))
                    @for flag in &row.flags { br; b { (text(&flag.title)) ": " } (text(&flag.summary)) }
                    (self.notes(row, &row.copies))
                }
            }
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

    fn body(&self, title: &str, pictures: &[Thumbnails], options: &ReviewOptions) -> Markup {
        let (review, none) = (self.review, [None, None]);
        let rows: Vec<_> = review.files.iter().zip(pictures.iter().chain(std::iter::repeat(&none))).collect();
        let (flagged, others) = rows.split_at(review.flagged_count);
        html! {
            h1 { (text(title)) }
            p.headline.(if !flagged.is_empty() { "strong" } else if review.scan.all_examined { "neutral" } else { "weak" }) { (text(&review.headline)) }
            p { (text(&review.summary[review.headline.len()..])) }
            @if let Some((first, _)) = flagged.first() {
                h2 { (section(first)) }
                p.quiet { "A blue outline is the part that both pictures show, and a red one what a check located." }
            }
            @for (row, pictures) in flagged { (self.flagged(row, pictures)) }
            (self.cameras())
            (timeline(&review.files, &options.incident, |row| html! { (self.name(&row.path, row.part.as_deref())) }))
            @for rows in others.chunk_by(|a, b| section(a.0) == section(b.0)) {
                h2 { (section(rows[0].0)) }
                div.cards { @for (row, pictures) in rows { (self.card(row, pictures)) } }
            }
            (self.inventory())
        }
    }
}

pub fn page(engine: &Engine, review: &Review, folder: &Folder, options: &ReviewOptions, meta: &Meta) -> Result<String> {
    let (case, bulk) = (Case { review, folder, archive: options.archive }, engine.in_bulk());
    let shown = &review.files[..review.files.len().min(MAX_SHOWN)];
    let pictures = engine.for_all("Writing the report", shown, |row| Ok(case.thumbnails(&bulk, row)))?;
    let title = format!("Case report: {}", file_name(&folder.real.to_string_lossy()));
    let archive = options.archive.zip(review.archive_scanned);
    let about = html! {
        (known("Archive", archive.map(|(folder, scanned)| format!("{}, {scanned} pictures", shown_path(&folder.given)))))
        (row("Depth", in_words(review.depth)))
        (known("Not before", options.incident.not_before.as_ref()))
        (known("Not after", options.incident.not_after.as_ref()))
        (known("Place", options.incident.near.map(|near| format!("Within {} km of {}, {}", near.radius_km, near.latitude, near.longitude))))
        (known("Left out", Some(review.scan.left_out_count).filter(|&count| count > 0).map(|count| format!("{count} files, folders or previews"))))
        (known("Thumbnails", (review.files.len() > MAX_SHOWN).then(|| format!("Of the first {MAX_SHOWN} pictures only"))))
    };
    Ok(document(&title, case.body(&title, &pictures, options), meta, about))
}

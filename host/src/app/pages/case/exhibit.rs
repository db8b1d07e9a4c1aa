//! One row of a case: a card if it has no flag, and else an exhibit beside its source, with close-ups of what was found.

use super::Case;
use crate::app::case_words::{copy_in_words, frames_in_words, quoted_change, row_facts};
use crate::app::pages::close_up::{inverse, mapped, surroundings};
use crate::app::pages::marks::{Cause, Mark, Marks, close_up, weight_class};
use crate::app::pages::shown::Shown;
use crate::app::pages::viewer::Scene;
use crate::app::pages::{THUMBNAIL_SIDE, image, text};
use crate::engine::base::PartId;
use crate::engine::file::DocumentKind;
use crate::{CopyPlace, Engine, Flag, Folder, ReviewedFile, Weight};
use maud::{Markup, html};
use std::path::Path;

/// A flagged picture is shown with this longer side.
const LARGE_SIDE: u32 = 1200;
/// So many boxes of one picture get a close-up.
const MAX_CLOSE_UPS: usize = 4;

/// This says how much of the page's weight a row may take.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    Words,
    Thumbnail,
    /// It has large pictures and close-ups.
    Large,
    /// The viewer also gets its pictures at full resolution.
    Sharp,
}

fn open<'a>(
    engine: &'a Engine,
    folder: &Folder,
    place: (&Path, Option<String>),
    side: usize,
    detail: Detail,
) -> Option<Shown<'a>> {
    let input = (detail > Detail::Words).then(|| folder.picture(engine, place.0, place.1.as_deref()).ok())??;
    Shown::open(engine, input, side, if detail >= Detail::Large { LARGE_SIDE } else { THUMBNAIL_SIDE })
}

/// A re-use is shown beside its source, and else another exposure beside the picture of its scene.
fn source(row: &ReviewedFile) -> Option<&CopyPlace> {
    row.copies.first().filter(|_| row.is_reused()).or(row.same_scene.first())
}

/// A PDF is shown by a page, and a clip by a frame.
fn default_part(row: &ReviewedFile, part: Option<&String>) -> Option<String> {
    let is_pdf = row.document.as_ref().is_some_and(|document| document.kind() == DocumentKind::Pdf);
    let page = if is_pdf { PartId::of_page(1) } else { PartId::WHOLE };
    PartId::new(part.map_or("", String::as_str)).join(&page).shown()
}

fn shown_part(row: &ReviewedFile) -> Option<String> {
    let flagged = || row.flags.iter().find_map(|flag| flag.part.clone());
    let frame = || row.frames.first().filter(|_| !row.is_picture).map(|frame| frame.part.clone());
    let compared = source(row).and_then(|copy| copy.this_part.clone());
    compared.or_else(flagged).or_else(frame).or_else(|| default_part(row, row.part.as_ref()))
}

fn marks(row: &ReviewedFile, part: &Option<String>) -> Marks {
    let mut marks = Marks::default();
    for flag in &row.flags {
        let cause = Cause {
            check: flag.check.clone(),
            title: flag.title.clone(),
            summary: flag.summary.clone(),
            weight: Some(flag.weight),
        };
        match source(row).filter(|_| flag.check == "reused") {
            Some(copy) => {
                let summary = "It differs here from the other, with the two laid over each other.".into();
                marks.add(&Cause { summary, ..cause }, copy.changes.as_deref().unwrap_or_default(), false);
                marks.outline("shared", copy.shared.map(|[here, _]| here));
            }
            None if flag.part.as_ref().or(row.part.as_ref()) == part.as_ref() => {
                marks.add(&cause, &flag.regions, flag.in_pairs)
            }
            None => {}
        }
    }
    marks
}

fn flag(row: &ReviewedFile, flag: &Flag, marks: &Marks) -> Markup {
    let frame = row.frames.iter().find(|frame| flag.part.as_ref() == Some(&frame.part));
    let place =
        frame.and_then(|frame| frame.label.clone()).or_else(|| PartId::new(flag.part.as_ref()?).last_step_in_words());
    html! {
        p {
            b { (text(&flag.title)) @if flag.weight == Weight::Weak { " (weak)" } @if let Some(place) = place { ", " (text(place)) } ". " }
            (text(&flag.summary))
            @for mark in marks.of(&flag.check) { " " span.label { (mark.label) } }
            @if !flag.other_explanations.is_empty() { br; small { "Bear in mind: " (text(flag.other_explanations.join(" "))) } }
        }
    }
}

fn close_ups(marks: &Marks, this: &Shown, other: Option<(&CopyPlace, &Shown)>) -> Markup {
    let boxes = &marks.boxes[..marks.boxes.len().min(MAX_CLOSE_UPS)];
    let around = |mark: &Mark| surroundings(mark.region, this.size());
    let before = other.map(|(copy, other)| {
        let there = |mark: &Mark| {
            mapped(around(mark), inverse(copy.map.filter(|_| mark.cause.check == "reused")?), other.size())
        };
        other.close_ups(boxes.iter().map(there))
    });
    html! {
        div.beside {
            @for (at, (mark, here)) in boxes.iter().zip(this.close_ups(boxes.iter().map(|mark| Some(around(mark))))).enumerate() {
                @if let Some(view) = here { figure data-label=(mark.label) { (close_up(&view, this.side, None)) figcaption { span.label { (mark.label) } " in this one" } } }
                @if let Some(view) = before.as_ref().and_then(|views| views[at].as_ref()) {
                    figure data-label=(mark.label) { (close_up(view, 0, None)) figcaption { span.label { (mark.label) } " in the other" } }
                }
            }
        }
    }
}

impl Case<'_> {
    fn notes(&self, row: &ReviewedFile) -> Markup {
        let is_listed = |other: &&CopyPlace| row.flags.is_empty() || source(row) != Some(other);
        html! {
            @for fact in row_facts(row) { br; (text(fact)) }
            @if let Some(serial) = &row.capture.serial_number { br; "serial number " (text(serial)) }
            @if let Some(frames) = frames_in_words(row) { br; (text(frames)) }
            @for copy in row.copies.iter().filter(is_listed) { br; "Also in " (self.copy_name(copy)) " (" (copy_in_words(copy)) ")" }
            @if row.copy_count > row.copies.len() { br; "And in " (row.copy_count - row.copies.len()) " more" }
            @for other in row.same_scene.iter().filter(is_listed) { br; "See " (self.copy_name(other)) " (" (copy_in_words(other)) ")" }
            @if let Some(problem) = &row.problem { br; b { "Not fully checked. " } (text(problem)) }
        }
    }

    fn source_figure(&self, copy: &CopyPlace, shown: Option<&Shown>) -> Markup {
        let mut marks = Marks::default();
        marks.outline("shared", copy.shared.map(|[_, there]| there));
        html! {
            figure {
                @if let Some(shown) = shown { (marks.on(&shown.view, shown.side, "The other picture")) }
                figcaption {
                    b { (self.copy_name(copy)) } br; "Match: " (copy_in_words(copy))
                    @if !copy.original_because.is_empty() { br; "Why this is the likelier original: " (copy.original_because.join(" ")) }
                }
            }
        }
    }

    fn exhibit(&self, engine: &Engine, row: &ReviewedFile, detail: Detail) -> Markup {
        let (part, copy) = (shown_part(row), source(row));
        let other = copy.and_then(|copy| {
            let part = copy.page.clone().or_else(|| default_part(row, copy.part.as_ref()));
            open(engine, self.folder_of(copy), (&copy.path, part), 0, detail)
        });
        let marks = marks(row, &part);
        let this = open(engine, self.folder, (&row.path, part), other.is_some().into(), detail);
        let named = copy.filter(|_| other.is_some()).map(|copy| self.copy_name(copy));
        let pictures = this.iter().flat_map(|_| named.clone().into_iter().chain([self.row_name(row)]));
        let scene = Scene {
            title: self.row_name(row),
            pictures: pictures.collect(),
            map: copy.and_then(|copy| copy.map),
            stops: marks.stops(),
        };
        html! {
            article.exhibit.(weight_class(Some(row.flags[0].weight))) data-scene=[scene.attribute()] {
                div {
                    h3 { (self.row_name(row)) }
                    @for raised in &row.flags { (flag(row, raised, &marks)) }
                    @for change in copy.iter().flat_map(|copy| &copy.text_changes) { p { "Words: " (text(quoted_change(change))) "." } }
                    p.opener {}
                }
                div {
                    div.beside {
                        figure {
                            @if let Some(this) = &this { (marks.on(&this.view, this.side, "This picture")) }
                            figcaption { b { @if row.is_picture { "This picture" } @else { "This file" } } (self.notes(row)) }
                        }
                        @if let Some(copy) = copy { (self.source_figure(copy, other.as_ref())) }
                    }
                    @if let Some(this) = this.as_ref().filter(|_| detail >= Detail::Large) { (close_ups(&marks, this, copy.zip(other.as_ref()))) }
                    @for shown in this.iter().chain(&other).filter(|_| detail == Detail::Sharp) { (shown.sharp_tiles()) }
                }
            }
        }
    }

    pub(super) fn show(&self, engine: &Engine, row: &ReviewedFile, detail: Detail) -> Markup {
        if !row.flags.is_empty() {
            return self.exhibit(engine, row, detail);
        }
        let detail = detail.min(Detail::Thumbnail);
        html! {
            figure {
                @if let Some(shown) = open(engine, self.folder, (&row.path, shown_part(row)), 0, detail) { (image(&shown.view.picture, "Thumbnail")) }
                figcaption { b { (self.row_name(row)) } (self.notes(row)) }
            }
        }
    }
}

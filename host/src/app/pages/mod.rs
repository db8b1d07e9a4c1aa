//! Self-contained HTML pages. They load nothing, read without their one script, and maud escapes every value.

pub mod case;
mod close_up;
pub mod copies;
pub mod inspection;
pub mod junit;
mod marks;
pub mod screens;
mod shown;
pub mod viewer;

use crate::app::meta::Meta;
use crate::app::words::skipped_heading;
use crate::engine::base::text::{count, printable, shown_place};
use crate::{Engine, Input, Picture, Region, Sampled, ScanCounts, Size, ViewKind, ViewOptions};
use base64::prelude::{BASE64_STANDARD, Engine as _};
use maud::{DOCTYPE, Markup, html};
use std::fmt::Display;

const TOWNS_CREDIT: &str = "From GeoNames (geonames.org), CC BY 4.0";
const MAX_TEXT: usize = 8000;
/// This is twice what a card shows, for dense screens.
const THUMBNAIL_SIDE: u32 = 360;

/// A stranger's text, which must not reorder the line that it stands in.
fn text(value: impl Display) -> String {
    printable(&value.to_string(), MAX_TEXT)
}

/// The last part of a path or URL.
fn file_name(source: &str) -> &str {
    source
        .trim_end_matches(['/', '\\'])
        .rsplit(['/', '\\'])
        .next()
        .filter(|_| !source.starts_with("data:"))
        .unwrap_or("Image")
}

fn row(name: &str, value: impl Display) -> Markup {
    html! { tr { th { (text(name)) } td { (text(value)) } } }
}

fn known(name: &str, value: Option<impl Display>) -> Markup {
    html! { @if let Some(value) = value { (row(name, value)) } }
}

fn data_url(picture: &Picture) -> String {
    format!("data:{};base64,{}", picture.mime_type, BASE64_STANDARD.encode(&picture.bytes))
}

fn image(picture: &Picture, alternative: &str) -> Markup {
    html! { img alt=(alternative) src=(data_url(picture)) width=(picture.size.width) height=(picture.size.height); }
}

fn reduced(engine: &Engine, input: &Input, max_side: u32) -> Option<Picture> {
    let options = ViewOptions { max_side, ..ViewOptions::new(ViewKind::Plain) };
    engine.view(input, &options).ok().map(|view| view.picture)
}

fn thumbnail(engine: &Engine, input: &Input) -> Option<Picture> {
    reduced(engine, input, THUMBNAIL_SIDE)
}

/// A reduction of an image of this `size`, with boxes in the colours of their classes.
fn outlined(picture: Option<&Picture>, size: Size, layers: &[(&str, &[Region])]) -> Markup {
    html! {
        div.marked {
            @if let Some(picture) = picture { (image(picture, "Thumbnail")) } @else { p { "No preview" } }
            svg viewBox={ "0 0 " (size.width) " " (size.height) } preserveAspectRatio="none" aria-hidden="true" {
                @for &(class, regions) in layers.iter().filter(|(_, regions)| picture.is_some() && !regions.is_empty()) {
                    @for class in ["rim", class] {
                        g.(class) { @for region in regions { rect x=(region.x) y=(region.y) width=(region.width) height=(region.height) {} } }
                    }
                }
            }
        }
    }
}

fn skipped(scan: &ScanCounts) -> Markup {
    html! {
        @for kinds in scan.skipped_summary.chunk_by(|a, b| a.examined == b.examined) {
            h2 { (skipped_heading(kinds[0].examined)) }
            @for kind in kinds {
                p {
                    (count(kind.count, "file")) ": " (text(&kind.reason))
                    @for place in scan.examples(kind) { br; small { (place) } }
                }
            }
        }
        (sampled(scan, |clip| shown_place(&clip.path, clip.part.as_deref())))
    }
}

fn sampled(scan: &ScanCounts, name: impl Fn(&Sampled) -> String) -> Markup {
    html! {
        @if !scan.sampled.is_empty() {
            h2 { "Sampled" }
            table { @for clip in &scan.sampled { tr { td { (name(clip)) } td.quiet { (text(&clip.frames)) } } } }
        }
    }
}

/// `about` is further rows for the table at the end.
fn document(title: &str, body: Markup, meta: &Meta, about: Markup) -> String {
    let script = viewer::Script::of_report();
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            (script.head(title, [include_str!("style.css"), viewer::STYLE]))
            body {
                (body)
                h2 { "About this report" }
                table {
                    (row("Source", &meta.source))
                    (known("Redirected to", meta.final_url.as_ref()))
                    (about)
                    @for warning in &meta.warnings { (row("Warning", warning)) }
                    (row("Report made", &meta.retrieved_at))
                    (row("Made by", concat!("image-forensics ", env!("CARGO_PKG_VERSION"))))
                }
                (script.element())
            }
        }
    };
    page.into_string() + "\n"
}

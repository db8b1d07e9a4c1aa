//! The page of `duplicates --html`.

use super::{document, file_name, outlined, skipped, text, thumbnail};
use crate::app::copy_result::CopyResult;
use crate::app::meta::Meta;
use crate::app::source::Source;
use crate::app::words::link_in_words;
use crate::engine::base::text::{shown_path, shown_place};
use crate::engine::base::{PartId, parallel};
use crate::{Engine, FoundFile, Group, Input, Picture, Region, Repeated, Size, Verdict};
use chrono::{DateTime, Utc};
use maud::{Markup, html};

const LEGEND: [(&str, &str); 6] = [
    (
        "Likely original",
        "The file that the evidence given favours. It is no proof, and the true original may be elsewhere.",
    ),
    ("Blue outline", "The part that both pictures show, where that is not the whole."),
    ("identical, same pixels", "The same bytes, or other bytes for the same visible pixels."),
    (
        "same picture",
        "Resized, saved again, recoloured, mirrored or turned. It may be retouched too: a diff shows where.",
    ),
    ("partial", "Cropped, framed, overlaid, or one picture of a collage."),
    ("Dates", "“Taken” is what the file says, and can be forged. Copying a file may change its date."),
];

/// In the other picture and in its own, if that is not the whole of both and the other is the one that it is shown with.
fn shared(file: &FoundFile) -> [Option<Region>; 2] {
    let (likeness, is_direct) = (&file.link.likeness, file.link.via.is_none());
    [likeness.region_a.filter(|_| is_direct), likeness.region_b]
        .map(|region| region.filter(|_| likeness.verdict == Verdict::Partial))
}

fn card(file: &FoundFile, picture: Option<&Picture>, title: &str, regions: &[Region]) -> Markup {
    html! {
        (outlined(picture, Size { width: file.width, height: file.height }, &[("shared", regions)]))
        figcaption {
            b { (text(title)) }
            br; (shown_place(&file.path, file.part.as_deref()))
            @for link in &file.hard_links { br; "Hard link: " (shown_path(link)) }
            br; @if file.width > 0 { (file.width) " x " (file.height) ", " } (file.file_size_bytes) " bytes"
            @if let Some(taken) = &file.taken { br; "Taken " (text(taken.replacen('T', " ", 1))) }
            @if let Some(date) = file.modified.and_then(date) { br; "File dated " (date) }
        }
    }
}

fn date(time: std::time::SystemTime) -> Option<String> {
    let seconds = time.duration_since(std::time::UNIX_EPOCH).ok()?.as_secs().try_into().ok()?;
    Some(DateTime::<Utc>::from_timestamp(seconds, 0)?.format("%Y-%m-%d %H:%M UTC").to_string())
}

fn thumbnails(engine: &Engine, files: &[FoundFile]) -> Vec<Option<Picture>> {
    parallel::map(engine.cores(), files, |file| {
        let part = PartId::new(file.part.as_deref().unwrap_or_default());
        thumbnail(engine, &engine.open_part(&Input::open(&file.path).ok()?, &part).ok()?)
    })
}

fn copies(files: &[FoundFile], pictures: &[Option<Picture>]) -> Markup {
    html! {
        @for (file, picture) in files.iter().zip(pictures) {
            figure { (card(file, picture.as_ref(), &link_in_words(file), shared(file)[1].as_slice())) }
        }
    }
}

fn parts_shown_by(files: &[FoundFile]) -> Vec<Region> {
    files.iter().filter_map(|file| shared(file)[0]).collect()
}

fn group(engine: &Engine, Group { files, best_because, has_evidence, .. }: &Group) -> Markup {
    let (pictures, is_told) = (thumbnails(engine, files), *has_evidence);
    let title = if is_told { "Likely original" } else { "No likely original" };
    html! {
        div.cards {
            figure.original[is_told] { (card(&files[0], pictures[0].as_ref(), title, &parts_shown_by(&files[1..]))) }
            (copies(&files[1..], &pictures[1..]))
        }
        p { b { @if is_told { "Why the first is the likely original: " } } (best_because.join(" ")) }
    }
}

fn search(engine: &Engine, wanted: &Source, matches: &[FoundFile]) -> Markup {
    let size = engine.facts(&wanted.input).map(|facts| facts.upright_size()).unwrap_or_default();
    // A clip or a document is shown as a contact sheet, on which the regions would mean nothing.
    let shown = if size.pixels() > 0 { parts_shown_by(matches) } else { Vec::new() };
    html! {
        div.cards {
            figure.original {
                (outlined(thumbnail(engine, &wanted.input).as_ref(), size, &[("shared", &shown)]))
                figcaption { b { "Searched for" } br; (text(&wanted.shown)) }
            }
            (copies(matches, &thumbnails(engine, matches)))
        }
    }
}

fn logos(repeated: &[Repeated]) -> Markup {
    html! {
        @if !repeated.is_empty() {
            h2 { "Logos and the like, left out of the groups" }
            ul { @for logo in repeated { li { (shown_place(&logo.path, logo.part.as_deref())) ": in " (logo.file_count) " files" } } }
        }
    }
}

pub fn page(engine: &Engine, result: &CopyResult, wanted: Option<&Source>, meta: &Meta) -> String {
    let title = format!("Copies in {}", file_name(&meta.source));
    let body = html! {
        h1 { (text(&title)) }
        p { (result.summary()) }
        @match result {
            CopyResult::Matches(searched) => @if let Some(wanted) = wanted { (search(engine, wanted, &searched.matches)) },
            CopyResult::Groups(duplicates) => @for (copies, number) in duplicates.groups.iter().zip(1..) {
                h2 { "Group " (number) ": " (copies.file_count) " files" }
                (group(engine, copies))
            }
        }
        @if let CopyResult::Groups(duplicates) = result { (logos(&duplicates.repeated)) }
        h2 { "Legend" }
        table { @for (term, meaning) in LEGEND { tr { th { (term) } td { (meaning) } } } }
        (skipped(result.scan()))
    };
    document(&title, body, meta, html! {})
}

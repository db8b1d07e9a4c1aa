//! The page of `duplicates --html`.

use super::{document, file_name, image, skipped, text, thumbnail};
use crate::app::tools::Meta;
use crate::app::tools::duplicates::{Found, relation};
use crate::engine::parallel;
use crate::engine::text::shown_path;
use crate::{Engine, FoundFile, Input};
use maud::{Markup, html};

fn cards(engine: &Engine, files: &[FoundFile], has_best: bool) -> Markup {
    let pictures = parallel::map(engine.cores(), files, |file| thumbnail(engine, &Input::open(&file.path).ok()?));
    html! {
        div.cards {
            @for (place, (file, picture)) in files.iter().zip(&pictures).enumerate() {
                figure {
                    @if let Some(picture) = picture { (image(picture, "Thumbnail")) }
                    figcaption {
                        b { @if has_best && place == 0 { "Best copy" } @else { (text(relation(file))) } }
                        br; (file.width) " x " (file.height) ", " (file.file_size_bytes) " bytes"
                        br; (shown_path(&file.path))
                    }
                }
            }
        }
    }
}

pub fn page(engine: &Engine, found: &Found, meta: &Meta) -> String {
    let title = format!("Copies in {}", file_name(&meta.source));
    let body = html! {
        h1 { (text(&title)) }
        p { (found.summary()) }
        @match found {
            Found::Matches(found) => (cards(engine, &found.matches, false)),
            Found::Groups(found) => @for (group, number) in found.groups.iter().zip(1..) {
                h2 { "Group " (number) ": " (group.file_count) " files" }
                (cards(engine, &group.files, true))
            }
        }
        (skipped(found.scan()))
    };
    document(&title, body, meta, html! {})
}

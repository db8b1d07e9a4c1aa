//! The report of a diff of two folders.

use super::{document, image, known, row, text};
use crate::app::meta::Meta;
use crate::app::terminal::in_words;
use crate::app::words::{pair_in_words, skipped_heading};
use crate::engine::base::text::{count, shown_path};
use crate::{
    DiffOptions, Engine, Folder, FolderDiff, PageStatus, PairDiff, PairStatus, Picture, Region, Result, ViewKind,
    ViewOptions,
};
use maud::{Markup, html};

/// A run with more changes is broken as a whole, and its page would be too heavy to open.
const MAX_SHOWN: usize = 100;
/// This is about twice a column's width.
const SIDE: u32 = 1000;

const LEGEND: [(&str, &str); 7] = [
    ("#f00", "Changed"),
    ("#ffdeb9", "Changed by less than the threshold"),
    ("#ff0", "Anti-aliasing"),
    ("#f0f", "Opacity"),
    ("#bef0be", "Inserted rows"),
    ("#00a08c", "Around a block that moved"),
    ("#006eff", "Around a changed region, and removed rows"),
];

/// Of a long page, the first strip that its diff shows.
fn strip(pair: &PairDiff) -> Option<Region> {
    let difference = pair.difference.as_ref().filter(|difference| difference.transform.is_none())?;
    difference
        .picture_shows
        .first()
        .copied()
        .filter(|strip| strip.height < difference.size_a.height.min(difference.size_b.height))
}

fn screenshots(engine: &Engine, folders: [&Folder; 2], pair: &PairDiff) -> [Option<Picture>; 2] {
    let options = ViewOptions { max_side: SIDE, region: strip(pair), ..ViewOptions::new(ViewKind::Plain) };
    let changed_page =
        pair.difference.iter().flat_map(|difference| &difference.pages).find(|page| page.status == PageStatus::Changed);
    [0, 1].map(|side| {
        let page = changed_page.and_then(|page| [&page.part_a, &page.part_b][side].as_deref());
        let file = folders[side].bare_file(pair.sides[side].as_ref()?).ok()?;
        Some(engine.view(&page.map_or(Ok(file.clone()), |page| engine.part(&file, page)).ok()?, &options).ok()?.picture)
    })
}

fn entry(pair: &PairDiff, [before, after]: &[Option<Picture>; 2]) -> Markup {
    let diff = pair.difference.as_ref().and_then(|difference| difference.preview.as_ref()).filter(|_| after.is_some());
    let rows = strip(pair).map(|shown| format!(", rows {} to {}", shown.y, shown.y + shown.height)).unwrap_or_default();
    let figures = [("Before", &rows[..], before.as_ref()), ("After", &rows, after.as_ref()), ("Diff", "", diff)];
    html! {
        section.pair {
            h3 { span.label { (in_words(pair.status)) } " " (shown_path(&pair.path)) }
            p {
                (text(pair_in_words(pair)))
                @if let Some((pixels, share)) = pair.diff_pixels.zip(pair.percent_diff) {
                    " " small { "In place, " (count(pixels, "pixel")) " (" (share) " %)." }
                }
            }
            div.trio {
                @for (title, rows, picture) in figures {
                    @if let Some(picture) = picture {
                        figure tabindex="0" { figcaption { b { (title) } (rows) } (image(picture, title)) }
                    }
                }
            }
        }
    }
}

pub fn page(
    engine: &Engine,
    run: &FolderDiff,
    folders: [&Folder; 2],
    options: &DiffOptions,
    meta: &Meta,
) -> Result<String> {
    let (failed, same) = run.pairs.split_at(run.pairs.len() - run.counts[&PairStatus::Same]);
    let (shown, bulk) = (&failed[..failed.len().min(MAX_SHOWN)], engine.in_bulk());
    let pictures = engine.for_all("Writing the report", shown, |pair| Ok(screenshots(&bulk, folders, pair)))?;
    let body = html! {
        h1 { "Screenshot changes" }
        p.headline.(if run.different { "strong" } else { "neutral" }) { (run.summary) }
        @if run.counts[&PairStatus::Changed] > 0 {
            p.legend.quiet { @for (colour, meaning) in LEGEND { span { i style={ "background:" (colour) } {} (meaning) } " " } }
            p.quiet.on-screen { "Click a picture to enlarge it." }
        }
        @for (at, pair) in failed.iter().enumerate() { (entry(pair, pictures.get(at).unwrap_or(&[None, None]))) }
        @if !same.is_empty() {
            h2 { "The same" }
            table { @for pair in same { tr { td { (shown_path(&pair.path)) } td.quiet { (text(pair_in_words(pair))) } } } }
        }
        @if !run.skipped.is_empty() {
            h2 { (skipped_heading(true)) }
            table { @for file in &run.skipped { tr { td { (shown_path(&file.path)) } td.quiet { (text(&file.reason)) } } } }
        }
    };
    let about = html! {
        (row("Threshold", options.threshold))
        (known("Pass mark", options.max_diff_pixels.map(|most| count(most, "pixel"))))
        (known("Pass mark", options.max_percent_diff.map(|most| format!("{most} %"))))
        (known("Pictures", (failed.len() > MAX_SHOWN).then(|| format!("Of the first {MAX_SHOWN} only"))))
    };
    Ok(document("Screenshot changes", body, meta, about))
}

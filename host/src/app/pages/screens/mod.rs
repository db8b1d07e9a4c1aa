//! The report of a diff of two folders.

mod spots;

use super::marks::{Cause, Marks, close_up};
use super::shown::Shown;
use super::viewer::{Scene, Stop};
use super::{document, image, known, row, text};
use crate::app::meta::Meta;
use crate::app::terminal::in_words;
use crate::app::words::{pair_in_words, skipped_heading};
use crate::engine::base::PartId;
use crate::engine::base::text::{count, listed, shown_path};
use crate::{DiffOptions, Difference, Engine, Folder, FolderDiff, PageStatus, PairDiff, PairStatus, Result, Weight};
use maud::{Markup, html};
use spots::{Spot, map_at, shown_regions, spots};

/// A run with more changes is broken as a whole, and its page would be too heavy to open.
const MAX_SHOWN: usize = 100;
/// The viewer gets so many pairs at full resolution throughout, and the others around their changes. Only these have
/// more regions shown than their results list.
const MAX_SHARP: usize = 10;
/// A long page stays legible in outline at this longer side.
const SIDE: u32 = 1568;
const SIDE_NAMES: [&str; 2] = ["Before", "After"];

const LEGEND: [(&str, &str); 7] = [
    ("#f00", "Changed"),
    ("#ffdeb9", "Changed by less than the threshold"),
    ("#ff0", "Anti-aliasing"),
    ("#f0f", "Opacity"),
    ("#bef0be", "Inserted rows"),
    ("#00a08c", "Around a block that moved"),
    ("#006eff", "Around a changed region, and removed rows"),
];

/// Opens the page or the frame that the figures describe.
fn screenshots<'a>(engine: &'a Engine, folders: [&Folder; 2], pair: &PairDiff) -> [Option<Shown<'a>>; 2] {
    let changed_page =
        pair.difference.iter().flat_map(|difference| &difference.pages).find(|page| page.status == PageStatus::Changed);
    let open = |side: usize, place: usize| {
        let part = changed_page.map_or(&pair.part, |page| [&page.part_a, &page.part_b][side]);
        let file = folders[side].bare_file(pair.sides[side].as_ref()?).ok()?;
        Shown::open(
            engine,
            engine.open_part(&file, &PartId::new(part.as_deref().unwrap_or_default())).ok()?,
            place,
            SIDE,
        )
    };
    let before = open(0, 0);
    let after = open(1, before.is_some().into());
    [before, after]
}

fn marks(pair: &PairDiff, spots: &[Spot], side: usize) -> Marks {
    let mut marks = Marks::default();
    for spot in spots {
        let cause = Cause {
            check: String::new(),
            title: spot.title.into(),
            summary: spot.text.clone(),
            weight: Some(Weight::Strong),
        };
        marks.add_numbered(&cause, spot.boxes[side]);
    }
    marks.outline("masked", pair.masked.iter().copied().filter(|_| side == 1));
    marks
}

fn scene(pair: &PairDiff, spots: &[Spot], shown: &[Option<Shown>; 2]) -> Scene {
    let stop = |(spot, number): (&Spot, usize)| {
        let (label, title, text) = (number.to_string(), spot.title.into(), spot.text.clone());
        Some(Stop {
            label,
            title,
            text,
            weight: Some(Weight::Strong),
            region: spot.boxes[1].or(spot.boxes[0])?,
            map: Some(spot.map),
        })
    };
    Scene {
        title: shown_path(&pair.path),
        pictures: SIDE_NAMES
            .iter()
            .zip(shown)
            .filter_map(|(&name, shown)| shown.as_ref().map(|_| name.into()))
            .collect(),
        map: pair.difference.as_ref().map(|difference| map_at(difference, 0)),
        stops: spots.iter().zip(1..).filter_map(stop).collect(),
    }
}

/// Shows each spot before and after, large enough to read.
fn close_ups(spots: &[Spot], [before, after]: [&Shown; 2]) -> Markup {
    let views = [before, after].map(|shown| shown.close_ups(spots.iter().map(|spot| spot.windows[shown.side])));
    html! {
        @for (at, spot) in spots.iter().enumerate() {
            div.spot data-label=(at + 1) {
                p { span.label { (at + 1) } " " b { (spot.title) } " " small { (spot.text) } }
                div.beside {
                    @for (side, name) in SIDE_NAMES.iter().enumerate() {
                        figure {
                            figcaption { (name) }
                            @match &views[side][at] {
                                Some(view) => (close_up(view, side, spot.boxes[side])),
                                None => p.quiet { "This picture does not reach so far." },
                            }
                        }
                    }
                }
            }
        }
    }
}

/// Says what a reader must know besides the summary.
fn notes(pair: &PairDiff, at_length: bool) -> Markup {
    let unlisted = |difference: &Difference| {
        let shown = shown_regions(difference, at_length).count() + difference.shifts.len();
        (difference.region_count as usize + difference.shift_count as usize).saturating_sub(shown)
    };
    let masked: Vec<_> = pair.masked.iter().map(ToString::to_string).collect();
    html! {
        @for warning in pair.difference.as_ref().map_or(&pair.warnings, |difference| &difference.warnings) { p.warning.weak { (text(warning)) } }
        @if !masked.is_empty() { p.quiet { "Masked, and so not compared: " (text(listed(&masked))) "." } }
        @if let Some(more @ 1..) = pair.difference.as_deref().map(unlisted) { p.quiet { "Only the diff shows " (count(more, "further change")) "." } }
    }
}

fn entry(pair: &PairDiff, shown: &[Option<Shown>; 2], is_sharp: bool) -> Markup {
    let spots = pair.difference.as_deref().map(|difference| spots(difference, is_sharp)).unwrap_or_default();
    let diff =
        pair.difference.as_ref().and_then(|difference| difference.preview.as_ref()).filter(|_| shown[1].is_some());
    html! {
        section.pair data-scene=[scene(pair, &spots, shown).attribute()] {
            h3 { span.label { (in_words(pair.status)) } " " (shown_path(&pair.path)) }
            p {
                (text(pair_in_words(pair)))
                @if let Some((pixels, share)) = pair.diff_pixels.zip(pair.percent_diff) {
                    " " small { "In place, " (count(pixels, "pixel")) " (" (share) " %)." }
                }
            }
            (notes(pair, is_sharp))
            p.opener {}
            div.trio {
                @for (side, shown) in shown.iter().enumerate() {
                    @if let Some(shown) = shown {
                        figure { figcaption { b { (SIDE_NAMES[side]) } } (marks(pair, &spots, side).on(&shown.view, shown.side, SIDE_NAMES[side])) }
                    }
                }
                @if let Some(picture) = diff { figure { figcaption { b { "Diff" } } (image(picture, "Diff")) } }
            }
            @if let [Some(before), Some(after)] = shown { (close_ups(&spots, [before, after])) }
            @for shown in shown.iter().flatten().filter(|_| is_sharp) { (shown.sharp_tiles()) }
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
    let (bulk, numbered) = (engine.in_bulk(), Vec::from_iter(failed.iter().enumerate()));
    let entries = engine.for_all("Writing the report", &numbered, |&(at, pair)| {
        let shown = if at < MAX_SHOWN { screenshots(&bulk, folders, pair) } else { [None, None] };
        Ok(entry(pair, &shown, at < MAX_SHARP))
    })?;
    let exclusions: Vec<_> = folders[0].exclusions().collect();
    let body = html! {
           h1 { "Screenshot changes" }
           p.headline.(if run.different { "strong" } else { "neutral" }) { (run.summary) }
           @for warning in &run.warnings { p.warning.weak { (text(warning)) } }
    @if !exclusions.is_empty() { p.quiet { "Excluded, and so not compared: " (text(listed(&exclusions))) "." } }
    @if run.counts[&PairStatus::Changed] > 0 {
    p.legend.quiet { "In a diff: " @for (colour, meaning) in LEGEND { span { i style={ "background:" (colour) } {} (meaning) } " " } }

           }
           @for entry in entries { (entry) }
           @if !same.is_empty() {
               h2 { "The same" }
               table { @for pair in same { tr { td { (shown_path(&pair.path)) } td.quiet { (text(pair_in_words(pair))) (notes(pair, false)) } } } }
           }
           @if !run.skipped.is_empty() {
               h2 { (skipped_heading(true)) }
               table { @for file in &run.skipped { tr { td { (shown_path(&file.path)) } td.quiet { (text(&file.reason)) } } } }
           }
       };
    let about = html! {
           (row("Threshold", options.threshold))
    (known("Left out", (run.left_out_count > 0).then(|| format!("{} files or folders", run.left_out_count))))
           (known("Pass mark", options.max_diff_pixels.map(|most| count(most, "pixel"))))
           (known("Pass mark", options.max_percent_diff.map(|most| format!("{most} %"))))
           (known("Pictures", (failed.len() > MAX_SHOWN).then(|| format!("Of the first {MAX_SHOWN} only"))))
       };
    Ok(document("Screenshot changes", body, meta, about))
}

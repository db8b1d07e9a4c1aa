//! The page of `inspect --html`.

use super::{document, file_name, image, row, text};
use crate::app::meta::Meta;
use crate::app::words::{SECTIONS, action_in_words, capture_rows, document_rows, identity, ingredient_in_words};
use crate::engine::base::parallel;
use crate::{
    ContentFindings, Credentials, Depth, Engine, Finding, Input, Inspection, Outcome, Region, Result, Size, View,
    ViewKind, ViewOptions, Weight,
};
use maud::{Markup, html};

/// This is as wide as the page is in print.
const PICTURE_SIDE: u32 = 1200;

/// What a label covers of a picture on a phone. Labels nearer than this are set side by side.
const LABEL_PERCENT: f64 = 8.0;

/// What a word in the name of a piece of evidence means.
const TERMS: [(&str, &str); 4] = [
    (
        "nfa",
        "NFA, the number of false alarms, is how many traces this striking pure noise would show. The figure is its \
         logarithm: -6 means one in a million such pictures.",
    ),
    ("correlation", "Correlation runs from 0, for no likeness, to 1, for the same pattern of light and dark."),
    ("grid", "JPEG works in blocks of 8 x 8 pixels. The grid is where those blocks start, across and down."),
    ("subsampling", "Subsampling says how much colour detail was kept: all of it at 4:4:4, a quarter at 4:2:0."),
];

/// A box on the picture.
struct Mark<'a> {
    /// "1", or "2a" and "2b" for a pair.
    label: String,
    region: Region,
    finding: &'a Finding,
    /// The first of its pair, if it is the second.
    partner: Option<Region>,
}

/// `page` is the one that is shown, of a PDF.
fn marks<'a>(findings: &'a [Finding], page: Option<&String>) -> Vec<Mark<'a>> {
    let (mut marks, mut number) = (Vec::new(), 0);
    for finding in findings.iter().filter(|finding| finding.part.as_ref() == page) {
        for regions in finding.regions.chunks(if finding.in_pairs { 2 } else { 1 }) {
            number += 1;
            for (place, &region) in regions.iter().enumerate() {
                let label = format!("{number}{}", if finding.in_pairs { ["a", "b"][place] } else { "" });
                marks.push(Mark { label, region, finding, partner: (place > 0).then(|| regions[0]) });
            }
        }
    }
    marks
}

fn weight_class(weight: Option<Weight>) -> &'static str {
    match weight {
        Some(Weight::Strong) => "strong",
        Some(Weight::Weak) => "weak",
        _ => "neutral",
    }
}

/// Lines and labels keep their size however small the picture is shown, and have a white rim for gray print.
fn overlay(findings: &[Finding], marks: &[Mark], size: Size) -> Markup {
    let outline = |Region { x, y, width, height }: &Region| format!("M{x} {y}h{width}v{height}h-{width}z");
    let centre = |region: Region| (region.x + region.width / 2, region.y + region.height / 2);
    let percent = |at: u32, side: u32| 100.0 * f64::from(at) / f64::from(side);
    let corner = |region: &Region| [percent(region.x, size.width), percent(region.y, size.height)];
    let is_near = |a: &Region, b: &Region| corner(a).iter().zip(corner(b)).all(|(a, b)| (a - b).abs() < LABEL_PERCENT);
    html! {
        svg viewBox={ "0 0 " (size.width) " " (size.height) } preserveAspectRatio="none" aria-hidden="true" {
            @for finding in findings.iter().filter(|finding| !finding.area.is_empty()) {
                path.area.(weight_class(finding.weight)) d=(finding.area.iter().map(outline).collect::<String>()) {}
            }
            @for is_rim in [true, false] {
                @for Mark { region, partner, finding, .. } in marks {
                    g class=(if is_rim { "rim" } else { weight_class(finding.weight) }) {
                        rect x=(region.x) y=(region.y) width=(region.width) height=(region.height) {}
                        @if let Some(((x1, y1), (x2, y2))) = partner.map(|partner| (centre(partner), centre(*region))) {
                            line x1=(x1) y1=(y1) x2=(x2) y2=(y2) {}
                        }
                    }
                }
            }
        }
        @for (place, Mark { label, region, finding, .. }) in marks.iter().enumerate() {
            @let [left, top] = corner(region);
            @let aside = 2 * marks[..place].iter().filter(|earlier| is_near(&earlier.region, region)).count();
            a.label href={ "#" (finding.check) } style=(format!("left:min({left:.2}% + {aside}em,100% - 2em);top:max(0%,{top:.2}% - 1.5em)")) {
                (label)
            }
        }
    }
}

fn capture(Inspection { capture, document, .. }: &Inspection) -> Markup {
    html! {
        table.capture {
            @for (label, value) in document.iter().flat_map(document_rows) { (row(label, value)) }
            @for (label, value, source) in capture_rows(capture) {
                tr { th { (label) } td { (text(value)) @if let Some(source) = source { " " small { (source) } } } }
            }
        }
        @if let Some(note) = &capture.note { p { (note) } }
    }
}

fn history(credentials: &Credentials) -> Markup {
    html! {
        @if !credentials.actions.is_empty() {
            h4 { "Recorded actions" }
            ul { @for action in &credentials.actions { li { (text(action_in_words(action))) } } }
        }
        @if !credentials.ingredients.is_empty() {
            h4 { "Ingredients" }
            ol {
                @for ingredient in &credentials.ingredients {
                    li style={ "margin-left:" (ingredient.depth.clamp(1, 6) - 1) "em" } { (text(ingredient_in_words(ingredient))) }
                }
            }
        }
    }
}

/// Splits a name such as `pair_2_scale` into the number of its box or pair, and the rest.
fn numbered(name: &str) -> (Option<usize>, &str) {
    let parts = name.strip_prefix("pair_").or(name.strip_prefix("region_")).and_then(|rest| rest.split_once('_'));
    parts.and_then(|(number, rest)| Some((Some(number.parse().ok()?), rest))).unwrap_or((None, name))
}

/// The rows about one of a finding's boxes or pairs, or about none.
fn evidence(finding: &Finding, number: Option<usize>) -> Markup {
    html! {
        @for ((about, name), value) in finding.evidence.0.iter().map(|(name, value)| (numbered(name), value)) {
            @if about == number { (row(&name.replace('_', " ").replace("nfa", "NFA"), value)) }
        }
    }
}

fn card(finding: &Finding, marks: &[Mark], credentials: Option<&Credentials>) -> Markup {
    let its_marks: Vec<_> = marks.iter().filter(|mark| std::ptr::eq(mark.finding, finding)).collect();
    let uses = |term: &str| finding.evidence.0.iter().any(|(name, _)| name.split('_').any(|word| word == term));
    html! {
        article id=(finding.check) class=(weight_class(finding.weight)) {
            h3 { (text(&finding.title)) }
            p { (text(&finding.summary)) }
            table {
                (evidence(finding, None))
                @for (group, number) in its_marks.chunks(if finding.in_pairs { 2 } else { 1 }).zip(1..) {
                    @for mark in group { tr { th { "box " span.label { (mark.label) } } td { (mark.region) } } }
                    (evidence(finding, Some(number)))
                }
            }
            @if let Some(credentials) = credentials.filter(|_| finding.check == "content_credentials") { (history(credentials)) }
            @for (_, meaning) in TERMS.iter().filter(|(term, _)| uses(term)) { p { small { (meaning) } } }
            p { small { b { "Bear in mind: " } (text(finding.other_explanations.join(" "))) } }
        }
    }
}

fn findings(inspection: &Inspection, marks: &[Mark]) -> Markup {
    let with = |outcome, weight| {
        inspection.findings.iter().filter(move |finding| (finding.outcome, finding.weight) == (outcome, weight))
    };
    html! {
        @for (weight, heading, meaning) in SECTIONS {
            @if with(Outcome::Found, Some(weight)).next().is_some() { h2 { (heading) " " small { (meaning) } } }
            @for finding in with(Outcome::Found, Some(weight)) { (card(finding, marks, inspection.credentials.as_ref())) }
        }
        @for (outcome, heading) in [(Outcome::NotFound, "Not found"), (Outcome::NotApplicable, "Not applicable")] {
            @if with(outcome, None).next().is_some() {
                h2 { (heading) }
                table.quiet { @for finding in with(outcome, None) { (row(&finding.title, &finding.summary)) } }
            }
        }
    }
}

fn contents(contents: &ContentFindings) -> Markup {
    html! {
        @if contents.finding_count > 0 { h2 { "Within the file" } }
        @for finding in &contents.findings {
            article class=(weight_class(Some(finding.weight))) {
                h3 { (text(&finding.title)) " " small { "part " (text(&finding.part)) } }
                p { (text(&finding.summary)) }
            }
        }
        @if contents.unexamined_count > 0 { h2 { "Not examined" } }
        table.quiet { @for gap in &contents.unexamined { (row(gap.part.as_deref().unwrap_or("The file"), &gap.reason)) } }
        @for sampling in &contents.sampled { p.quiet { (text(sampling)) } }
    }
}

fn figure(title: &str, view: &Result<View>) -> Markup {
    html! {
        @match view {
            Ok(view) => figure {
                (image(&view.picture, title))
                figcaption { b { (title) ". " } (text(&view.how_to_read)) " " (text(&view.how_it_misleads)) }
            },
            Err(error) => p { small { (title) " cannot be shown: " (text(error)) } },
        }
    }
}

pub fn page(engine: &Engine, input: &Input, inspection: &Inspection, meta: &Meta) -> String {
    let has_thumbnail = inspection
        .findings
        .iter()
        .any(|finding| finding.check == "thumbnail_mismatch" && finding.outcome != Outcome::NotApplicable);
    let is_full = inspection.depth == Depth::Full && inspection.document.is_none();
    // A PDF is shown by the page of its first finding that has one, and any other document by its contact sheet.
    let page = inspection.findings.iter().find_map(|finding| finding.part.as_ref());
    let drawn = page.and_then(|page| engine.part(input.whole(), page).ok());
    let (input, page) = (drawn.as_ref().unwrap_or(input), page.filter(|_| drawn.is_some()));
    let wanted = [
        (ViewKind::Plain, "The image", true),
        (ViewKind::Thumbnail, "The embedded thumbnail", has_thumbnail),
        (ViewKind::Ela, "Error levels", is_full),
        (ViewKind::Noise, "Noise", is_full),
    ];
    let wanted: Vec<_> = wanted.into_iter().filter(|(.., applies)| *applies).collect();
    let views = parallel::map(engine.cores(), &wanted, |&(kind, ..)| {
        engine.view(input, &ViewOptions { max_side: PICTURE_SIDE, ..ViewOptions::new(kind) })
    });
    let (name, marks) = (file_name(&meta.source), marks(&inspection.findings, page));
    let within = inspection.contents.iter().flat_map(|contents| &contents.findings).map(|finding| finding.weight);
    let strongest = inspection
        .findings
        .iter()
        .filter_map(|finding| finding.weight)
        .chain(within)
        .find(|&weight| weight == Weight::Strong);
    let body = html! {
        h1 { (text(name)) }
        div.opening {
            @match &views[0] {
                Ok(view) => div.marked { (image(&view.picture, "The image")) (overlay(&inspection.findings, &marks, Size { width: view.region.width, height: view.region.height })) },
                failed => (figure("The image", failed)),
            }
            div {
                p.headline.(weight_class(strongest)) { (text(&inspection.headline)) }
                (capture(inspection))
                p { small { (text(inspection.summary.trim_start_matches(&inspection.headline).trim())) } }
            }
        }
        (findings(inspection, &marks))
        @if let Some(within) = &inspection.contents { (contents(within)) }
        @if wanted.len() > 1 { h2 { "Pictures to look at" } }
        @for ((_, title, _), view) in wanted.iter().zip(&views).skip(1) { (figure(title, view)) }
    };
    let about = html! { (row("File", identity(&inspection.facts))) (row("SHA-256", &inspection.sha256)) };
    document(&format!("{name}: inspection report"), body, meta, about)
}

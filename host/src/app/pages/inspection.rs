//! The page of `inspect --html`.

use super::close_up::surroundings;
use super::marks::{Cause, Marks, close_up, weight_class};
use super::shown::Shown;
use super::viewer::{Scene, tile};
use super::{TOWNS_CREDIT, document, file_name, image, known, row, text};
use crate::app::meta::Meta;
use crate::app::words::{
    SECTIONS, action_in_words, capture_rows, document_rows, identity, ingredient_in_words, signer_name,
};
use crate::engine::base::parallel;
use crate::{
    ContentFindings, Credentials, CredentialsState, Depth, Engine, Finding, Input, Inspection, Outcome, View, ViewKind,
    ViewOptions, Weight,
};
use maud::{Markup, html};

/// This is as wide as the page is in print.
const PICTURE_SIDE: u32 = 1200;

/// What a word in the name of a piece of evidence means.
const TERMS: [(&str, &str); 4] = [
    (
        "nfa",
        "The chance says how often pure noise would show so striking a trace, as a power of ten: -6 means once in a million \
         pictures, and lower is rarer. NFA stands for the number of false alarms.",
    ),
    ("correlation", "Correlation runs from 0, for no likeness, to 1, for the same pattern of light and dark."),
    ("grid", "JPEG works in blocks of 8 x 8 pixels. The grid is where those blocks start, across and down."),
    ("subsampling", "Subsampling says how much colour detail was kept: all of it at 4:4:4, a quarter at 4:2:0."),
];

/// `page` is the one that is shown, of a PDF.
fn marks(findings: &[Finding], page: Option<&String>) -> Marks {
    let mut marks = Marks::default();
    for finding in findings.iter().filter(|finding| finding.part.as_ref() == page) {
        let cause = Cause {
            check: finding.check.clone(),
            title: finding.title.clone(),
            summary: finding.summary.clone(),
            weight: finding.weight,
        };
        marks.add(&cause, &finding.regions, finding.in_pairs);
        marks.add_area(finding.weight, &finding.area);
    }
    marks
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
               // The actions are listed in words below.
    @if about == number && name != "actions" { (row(&name.replace("log10_nfa", "chance (log10 NFA)").replace('_', " "), value)) }
           }
       }
}

/// These are the boxes on the picture, and a close-up of each if it could be shown.
struct Boxes<'a> {
    marks: &'a Marks,
    close_ups: Vec<Option<View>>,
}

impl Boxes<'_> {
    fn close_ups_of(&self, check: &str) -> Markup {
        html! {
            div.cards {
                @for (mark, view) in self.marks.boxes.iter().zip(&self.close_ups).filter(|(mark, _)| mark.cause.check == check) {
                    @if let Some(view) = view { figure data-label=(mark.label) { (close_up(view, 0, Some(mark.region))) figcaption { span.label { (mark.label) } } } }
                }
            }
        }
    }
}

fn card(finding: &Finding, boxes: &Boxes, credentials: Option<&Credentials>) -> Markup {
    let its_marks: Vec<_> = boxes.marks.of(&finding.check).collect();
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
               (boxes.close_ups_of(&finding.check))
    @if let Some(credentials) = credentials.filter(|_| finding.check == "content_credentials") { (history(credentials)) }
               @for (_, meaning) in TERMS.iter().filter(|(term, _)| uses(term)) { p { small { (meaning) } } }
               p { small { b { "Bear in mind: " } (text(finding.other_explanations.join(" "))) } }
           }
       }
}

fn findings(inspection: &Inspection, boxes: &Boxes) -> Markup {
    let with = |outcome, weight| {
        inspection.findings.iter().filter(move |finding| (finding.outcome, finding.weight) == (outcome, weight))
    };
    html! {
        @for (weight, heading, meaning) in SECTIONS {
            @if with(Outcome::Found, Some(weight)).next().is_some() { h2 { (heading) " " small { (meaning) } } }
            @for finding in with(Outcome::Found, Some(weight)) { (card(finding, boxes, inspection.credentials.as_ref())) }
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
                h3 { (text(&finding.title)) " " small { (text(finding.place())) } }
                p { (text(&finding.summary)) }
            }
        }
        @if contents.unexamined_count > 0 { h2 { "Not examined" } }
        table.quiet { @for gap in &contents.unexamined { (row(gap.part.as_deref().unwrap_or("The file"), &gap.reason)) } }
        @for sampling in &contents.sampled { p.quiet { (text(sampling)) } }
    }
}

/// The report shows these besides the picture itself, each under its title.
const MAPS: [(ViewKind, &str); 5] = [
    (ViewKind::Ela, "Error levels"),
    (ViewKind::Noise, "Noise"),
    (ViewKind::LevelSweep, "Level sweep"),
    (ViewKind::Gradient, "Luminance gradient"),
    (ViewKind::Pca, "Principal components"),
];

fn further_views(engine: &Engine, input: &Input, inspection: &Inspection) -> Markup {
    let is_compared =
        |finding: &Finding| finding.check == "thumbnail_mismatch" && finding.outcome != Outcome::NotApplicable;
    let thumbnail =
        inspection.findings.iter().any(is_compared).then_some((ViewKind::Thumbnail, "The embedded thumbnail"));
    let maps = MAPS.into_iter().filter(|_| inspection.depth == Depth::Full && inspection.document.is_none());
    let wanted: Vec<_> = thumbnail.into_iter().chain(maps).collect();
    let views = parallel::map(engine.cores(), &wanted, |&(kind, _)| {
        engine.view(input, &ViewOptions { max_side: PICTURE_SIDE, ..ViewOptions::new(kind) })
    });
    html! {
        @if !wanted.is_empty() { h2 { "Pictures to look at" } }
        div.maps {
            @for (&(kind, title), view) in wanted.iter().zip(&views) {
                @match view {
                    Ok(view) => figure {
                        @if kind == ViewKind::Thumbnail { (image(&view.picture, title)) } @else { (tile(view, 0, title)) }
                        figcaption { b { (title) ". " } (text(&view.how_to_read)) " " (text(&view.how_it_misleads)) }
                    },
                    Err(error) => p { small { (title) " cannot be shown: " (text(error)) } },
                }
            }
        }
    }
}

/// Who signed a file is among the first things to know of it.
fn signature(credentials: &Credentials) -> Markup {
    let signer =
        credentials.signer.as_ref().and_then(|signer| signer_name(signer.issuer.as_ref(), signer.common_name.as_ref()));
    let standing = match credentials.state {
        CredentialsState::Trusted => "Intact Content Credentials, from a trusted signer: ",
        CredentialsState::Valid => "Intact Content Credentials, which no trust list here vouches for, name the signer ",
        _ => return html! {},
    };
    html! { p.signature { (standing) b { (text(signer.unwrap_or_default())) } } }
}

/// A file that is no picture is shown by its contact sheet, and one that cannot be shown by the reason.
fn stand_in(engine: &Engine, input: &Input) -> Markup {
    html! {
        @match engine.view(input, &ViewOptions::new(ViewKind::Plain)) {
            Ok(sheet) => div.marked { (image(&sheet.picture, "Contact sheet")) },
            Err(error) => p { small { "The image cannot be shown: " (text(error)) } },
        }
    }
}

pub fn page(engine: &Engine, input: &Input, inspection: &Inspection, meta: &Meta) -> String {
    // A PDF is shown by the page of its first finding that has one.
    let page = inspection.findings.iter().find_map(|finding| finding.part.as_ref());
    let drawn = page.and_then(|page| engine.part(input.whole(), page).ok());
    let (input, page) = (drawn.as_ref().unwrap_or(input), page.filter(|_| drawn.is_some()));
    let (name, marks) = (file_name(&meta.source), marks(&inspection.findings, page));
    let shown = Shown::open(engine, input.clone(), 0, PICTURE_SIDE);
    let around =
        |shown: &Shown| shown.close_ups(marks.boxes.iter().map(|mark| Some(surroundings(mark.region, shown.size()))));
    let boxes = Boxes { marks: &marks, close_ups: shown.as_ref().map(around).unwrap_or_default() };
    let pictures = shown.iter().map(|_| text(name)).collect();
    let scene = Scene { title: text(name), pictures, map: None, stops: marks.stops() };
    let within = inspection.contents.iter().flat_map(|contents| &contents.findings).map(|finding| finding.weight);
    let strongest = inspection
        .findings
        .iter()
        .filter_map(|finding| finding.weight)
        .chain(within)
        .find(|&weight| weight == Weight::Strong);
    let body = html! {
        main data-scene=[scene.attribute()] {
            h1 { (text(name)) }
            div.opening {
                div {
                    @if let Some(shown) = &shown { (marks.on(&shown.view, 0, "The image")) (shown.sharp_tiles()) } @else { (stand_in(engine, input)) }
                    p.opener {}
                }
                div {
                    p.headline.(weight_class(strongest)) { (text(&inspection.headline)) }
                    @if let Some(credentials) = &inspection.credentials { (signature(credentials)) }
                    (capture(inspection))
                    p { small { (text(inspection.summary.trim_start_matches(&inspection.headline).trim())) } }
                }
            }
            (findings(inspection, &boxes))
            @if let Some(within) = &inspection.contents { (contents(within)) }
            (further_views(engine, input, inspection))
        }
    };
    let about = html! {
        (row("File", identity(&inspection.facts)))
        (row("SHA-256", &inspection.sha256))
        (known("Towns", inspection.capture.near.as_ref().map(|_| TOWNS_CREDIT)))
    };
    document(&format!("{name}: inspection report"), body, meta, about)
}

//! `inspect_image`.

use super::{About, Address, Call, Effect, PartChoice, Reply, Row};
use crate::app::pages;
use crate::app::source::Source;
use crate::app::source::locator::Place;
use crate::app::source::output::{Destination, Kind};
use crate::app::source::reverse_search::{self, ReverseSearch};
use crate::app::table::Record;
use crate::app::terminal::{Page, Printable, Tone};
use crate::app::words::{SECTIONS, capture_rows, document_rows, identity, town_in_words};
use crate::engine::contents::InspectedParts;
use crate::{CaptureFacts, ContentFindings, Depth, Finding, Inspection, Outcome, Result, Weight};
use sha2::{Digest, Sha256};
use std::path::PathBuf;
use std::time::Instant;

pub const TOOL: Row<Arguments, Report> = Row {
    about: About {
        name: "inspect_image",
        title: "Inspect an image",
        description: "Start here for \"is this image what it claims to be?\". Gives the camera, date, place and caption, the \
            facts, SHA-256 and one finding per check, the strongest first: Content Credentials, generators' traces, editing software, dates, \
            time against place, forwarding, mismatches, and pixel checks that locate pasted and cloned regions. Of a document or a video it \
            checks the file and what it holds; of a PDF also earlier revisions, covered text and signatures. A weight is strong (under 1 in 100 \
            honest files show it), weak (honest files often do) or neutral (a plain fact). Findings are evidence with \
            innocent explanations, not a verdict; finding nothing does not make an image authentic.",
        effect: Effect::Reads,
        has_picture: false,
    },
    run,
};

#[derive(Clone, clap::Args, serde::Deserialize, schemars::JsonSchema)]
pub struct Arguments {
    /// The image: an http(s)://, file:// or data: URL, or an absolute path in an allowed folder.
    #[arg(skip)]
    pub url: Address,
    #[serde(flatten)]
    #[command(flatten)]
    part: PartChoice,
    /// "quick" leaves out the pixel checks, which take a few seconds on a large photo.
    #[serde(default)]
    #[arg(long, default_value = "full")]
    pub depth: Depth,
    /// Also write a self-contained report.
    #[serde(skip)]
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
}

#[derive(serde::Serialize, schemars::JsonSchema)]
pub struct Report {
    #[serde(flatten)]
    inspection: Inspection,
    /// For a public URL: links for the user to open.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    reverse_searches: Vec<ReverseSearch>,
    /// Only the command line writes one.
    #[serde(skip_serializing_if = "Option::is_none")]
    report_path: Option<String>,
}

/// Goes on from an earlier call that ran out of time, and keeps the work if this one does.
fn inspect(call: &Call, source: &Source, depth: Depth, end: Option<Instant>) -> Result<Inspection> {
    let key = Sha256::digest(format!("inspect {depth:?} {}", source.shown)).into();
    let earlier = call.app.pages.results::<InspectedParts>(key);
    let mut done = earlier.first().map(|parts| InspectedParts::clone(parts)).unwrap_or_default();
    let inspection = source.analyse(|input| call.engine.inspect_until(input, depth, end, &mut done))?;
    call.app.pages.forget(key);
    if inspection.contents.as_ref().is_some_and(|contents| contents.left_count > 0) {
        call.app.pages.keep(key, done);
    }
    Ok(inspection)
}

pub fn run(call: &Call, arguments: Arguments) -> Result<Reply<Report>> {
    let end = call.time_limit().map(|limit| Instant::now() + limit);
    let sources = [call.open_with_metadata("url", &arguments.url, &arguments.part)?];
    let destination =
        arguments.html.as_ref().map(|path| call.destination("html", path, Kind::Html, &sources)).transpose()?;
    let mut warnings = Vec::from_iter(call.refresh_trust());
    let inspection = inspect(call, &sources[0], arguments.depth, end)?;
    let is_one_picture = inspection.document.is_none() && sources[0].input.part().is_none();
    let reverse_searches = match arguments.url.locator("url")?.place {
        Place::Web(url) if is_one_picture => reverse_search::links(&url, &call.app.settings.private_hosts),
        _ => Vec::new(),
    };
    warnings.extend(inspection.warnings.iter().cloned());
    let report_path = destination.as_ref().map(Destination::shown);
    let reply = Reply::about(&sources, warnings, Report { inspection, reverse_searches, report_path });
    if let Some(destination) = destination {
        let page = pages::inspection::page(&call.engine, &sources[0].input, &reply.data.inspection, &reply.meta);
        destination.write(page.as_bytes())?;
    }
    Ok(reply)
}

pub fn capture_record(record: Record, capture: &CaptureFacts) -> Record {
    record
        .known("camera", capture.camera.as_ref())
        .known("lens", capture.lens.as_ref())
        .known("taken", capture.taken.as_ref())
        .number("latitude", capture.position.map(|position| position.latitude))
        .number("longitude", capture.position.map(|position| position.longitude))
        .known("serial_number", capture.serial_number.as_ref())
        .number("shutter_count", capture.shutter_count)
        .known("owner", capture.owner.as_ref())
        .known("near", capture.near.as_ref().map(town_in_words))
}

fn tone(weight: Option<Weight>) -> Tone {
    match weight {
        Some(Weight::Strong) => Tone::Alarm,
        Some(Weight::Weak) => Tone::Caution,
        _ => Tone::Bold,
    }
}

fn print_contents(contents: &ContentFindings, page: &mut Page) {
    if contents.finding_count > 0 {
        page.heading("Within the file");
    }
    for finding in &contents.findings {
        page.lead(tone(Some(finding.weight)), &finding.title, &format!("In {}: {}", finding.place(), finding.summary));
    }
    if contents.unexamined_count > 0 {
        page.heading("Not examined");
    }
    for gap in &contents.unexamined {
        page.lead(Tone::Bold, gap.part.as_deref().unwrap_or("The file"), &gap.reason);
    }
    for sampling in &contents.sampled {
        page.blank().aside(sampling);
    }
}

fn print_finding(finding: &Finding, page: &mut Page) {
    page.lead(tone(finding.weight), &finding.title, &finding.summary).indented(|page| {
        for (name, value) in &finding.evidence.0 {
            page.row(&name.replace('_', " "), value);
        }
        for region in &finding.regions {
            page.row(
                "region",
                finding.part.as_ref().map_or(region.to_string(), |part| format!("{region} of part {part}")),
            );
        }
        if finding.weight != Some(Weight::Neutral) {
            page.aside(&format!("Bear in mind: {}", finding.other_explanations.join(" ")));
        }
    });
}

impl Printable for Report {
    fn print(&self, page: &mut Page) {
        let Inspection { summary, capture, facts, sha256, findings, .. } = &self.inspection;
        page.paragraph(summary).blank();
        for (label, value, source) in capture_rows(capture) {
            page.row(&label.to_lowercase(), source.map_or(value.clone(), |source| format!("{value}  [{source}]")));
        }
        for (label, value) in self.inspection.document.iter().flat_map(document_rows) {
            page.row(&label.to_lowercase(), value);
        }
        page.known("note", capture.note.as_ref()).row("file", identity(facts)).row("SHA-256", sha256);
        for (weight, heading, meaning) in SECTIONS {
            let mut chosen = findings.iter().filter(|finding| finding.weight == Some(weight)).peekable();
            if chosen.peek().is_some() {
                page.heading(&format!("{heading}: {meaning}"));
            }
            for finding in chosen {
                print_finding(finding, page);
            }
        }
        if let Some(contents) = &self.inspection.contents {
            print_contents(contents, page);
        }
        page.blank();
        for (outcome, label) in [(Outcome::NotFound, "Not found"), (Outcome::NotApplicable, "Not applicable")] {
            let titles: Vec<_> = findings
                .iter()
                .filter(|finding| finding.outcome == outcome)
                .map(|finding| finding.title.as_str())
                .collect();
            if !titles.is_empty() {
                page.line(&format!("{label}: {}", titles.join(", ")));
            }
        }
        if !self.reverse_searches.is_empty() {
            page.heading("Search the web for it");
        }
        for search in &self.reverse_searches {
            page.entry(&search.url, search.service);
        }
        page.wrote(self.report_path.as_ref());
    }

    fn needs_attention(&self) -> bool {
        self.inspection.document.is_some() && !self.inspection.is_complete()
    }

    fn records(&self, source: &str) -> Vec<Record> {
        let Inspection { summary, capture, facts, sha256, findings, .. } = &self.inspection;
        let checks = |weight| {
            let within = self.inspection.contents.iter().flat_map(|contents| &contents.findings);
            let own =
                findings.iter().filter(move |finding| finding.weight == Some(weight)).map(|finding| &finding.check);
            own.chain(within.filter(move |finding| finding.weight == weight).map(|finding| &finding.check))
        };
        let start = Record::default().text("path", source).list("strong", checks(Weight::Strong));
        let described =
            capture_record(start.list("weak", checks(Weight::Weak)).text("summary", summary), &capture.clone().into());
        let size = described.text("format", &facts.format).text("width", facts.width).text("height", facts.height);
        vec![size.text("sha256", sha256)]
    }
}

//! `inspect_image`.

use super::{About, Address, Call, Effect, PartChoice, Reply, Row};
use crate::app::pages;
use crate::app::source::output::{Destination, Kind};
use crate::app::table::Record;
use crate::app::terminal::{Page, Printable, Tone, in_words};
use crate::{Capture, CaptureFacts, Depth, Facts, Finding, Inspection, Outcome, Result, Weight};
use std::path::PathBuf;

pub const TOOL: Row<Arguments, Report> = Row {
    about: About {
        name: "inspect_image",
        title: "Inspect an image",
        description: "Start here for \"is this image what it claims to be?\". Gives the camera, date and place, the \
            facts, SHA-256 and one finding per check, the strongest first: Content Credentials, AI-generator metadata, editing software, timestamps, \
            location, thumbnail, size and format mismatches, JPEG quality, embedded data and truncation. \
            depth=\"full\" adds pixel checks that locate pasted and cloned regions. A weight is strong (under 1 in 100 \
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
    /// "full" adds the pixel checks, and takes a few seconds on a large photo.
    #[serde(default)]
    #[arg(long, default_value = "quick")]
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
    /// From the command line.
    #[serde(skip_serializing_if = "Option::is_none")]
    report_path: Option<String>,
}

pub fn run(call: &Call, arguments: Arguments) -> Result<Reply<Report>> {
    let sources = [call.open("url", &arguments.url, &arguments.part)?];
    let destination = arguments.html.map(|path| call.destination("html", &path, Kind::Html, &sources)).transpose()?;
    let mut warnings = Vec::from_iter(call.refresh_trust());
    let inspection = sources[0].analyse(|input| call.engine.inspect(input, arguments.depth))?;
    warnings.extend(inspection.warnings.iter().cloned());
    let report_path = destination.as_ref().map(Destination::shown);
    let reply = Reply::about(&sources, warnings, Report { inspection, report_path });
    if let Some(destination) = destination {
        let page = pages::inspection::page(&call.engine, &sources[0].input, &reply.data.inspection, &reply.meta);
        destination.write(page.as_bytes())?;
    }
    Ok(reply)
}

pub fn identity(facts: &Facts) -> String {
    format!("{}, {}, {}, {} bytes", facts.format, facts.upright_size(), facts.mode, facts.file_size_bytes)
}

/// "15 January 2024, 10:30:00 (UTC-03:00)".
pub fn date_in_words(iso: &str) -> String {
    use chrono::{DateTime, NaiveDate, NaiveDateTime};
    let pattern = if iso.ends_with('Z') { "%-d %B %Y, %T UTC" } else { "%-d %B %Y, %T (UTC%:z)" };
    let zoned = DateTime::parse_from_rfc3339(iso).map(|time| time.format(pattern).to_string());
    let local = |_| iso.parse::<NaiveDateTime>().map(|time| time.format("%-d %B %Y, %T").to_string());
    let day = |_| iso.parse::<NaiveDate>().map(|day| day.format("%-d %B %Y").to_string());
    zoned.or_else(local).or_else(day).unwrap_or_else(|_| iso.into())
}

/// What is known, each with its label and the name of its source.
pub fn capture_rows(capture: &Capture) -> Vec<(&'static str, String, Option<String>)> {
    let position = capture.position.map(|own| format!("{own}{}", if own.is_place() { "" } else { " (no fix)" }));
    let rows = [
        ("Camera", "camera", capture.camera.clone()),
        ("Taken", "taken", capture.taken.as_deref().map(date_in_words)),
        ("Position", "position", position),
        ("Map", "map_url", capture.map_url.clone()),
        ("Place", "place", capture.place.clone()),
        ("Lens", "lens", capture.lens.clone()),
        ("Serial number", "serial_number", capture.serial_number.clone()),
        ("Shutter count", "shutter_count", capture.shutter_count.map(|count| count.to_string())),
        ("Owner", "owner", capture.owner.clone()),
    ];
    let source = |field: &str| capture.sources.get(field).map(in_words);
    rows.into_iter().filter_map(|(label, field, value)| Some((label, value?, source(field)))).collect()
}

pub fn capture_record(record: Record, capture: &CaptureFacts) -> Record {
    record
        .known("camera", capture.camera.as_ref())
        .known("lens", capture.lens.as_ref())
        .known("taken", capture.taken.as_ref())
        .number("latitude", capture.position.map(|own| own.latitude))
        .number("longitude", capture.position.map(|own| own.longitude))
        .known("serial_number", capture.serial_number.as_ref())
        .number("shutter_count", capture.shutter_count)
        .known("owner", capture.owner.as_ref())
}

/// The headings of what was found, in the order that a reader wants them.
pub const SECTIONS: [(Weight, &str, &str); 3] = [
    (Weight::Strong, "Strong", "under 1 in 100 honest files show this"),
    (Weight::Weak, "Weak", "honest files often show this"),
    (Weight::Neutral, "Plain facts", "neither for nor against"),
];

fn print_finding(finding: &Finding, page: &mut Page) {
    let tone = match finding.weight {
        Some(Weight::Strong) => Tone::Alarm,
        Some(Weight::Weak) => Tone::Caution,
        _ => Tone::Bold,
    };
    page.lead(tone, &finding.title, &finding.summary).indented(|page| {
        for (name, value) in &finding.evidence.0 {
            page.row(&name.replace('_', " "), value);
        }
        for region in &finding.regions {
            page.row("region", region);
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
        page.known("note", capture.note.as_ref()).row("file", identity(facts)).row("SHA-256", sha256);
        for (weight, heading, meaning) in SECTIONS {
            let mut chosen = findings.iter().filter(|finding| finding.weight == Some(weight)).peekable();
            if chosen.peek().is_some() {
                page.heading(&format!("{heading}: {meaning}"));
            }
            chosen.for_each(|finding| print_finding(finding, page));
        }
        page.blank();
        for (outcome, label) in [(Outcome::NotFound, "Not found"), (Outcome::NotApplicable, "Not applicable")] {
            let titles: Vec<_> =
                findings.iter().filter(|own| own.outcome == outcome).map(|own| own.title.as_str()).collect();
            if !titles.is_empty() {
                page.line(&format!("{label}: {}", titles.join(", ")));
            }
        }
        page.wrote(self.report_path.as_ref());
    }

    fn records(&self, source: &str) -> Vec<Record> {
        let Inspection { summary, capture, facts, sha256, findings, .. } = &self.inspection;
        let checks = |weight| findings.iter().filter(move |own| own.weight == Some(weight)).map(|own| &own.check);
        let start = Record::default().text("path", source).list("strong", checks(Weight::Strong));
        let found =
            capture_record(start.list("weak", checks(Weight::Weak)).text("summary", summary), &capture.clone().into());
        let size = found.text("format", &facts.format).text("width", facts.width).text("height", facts.height);
        vec![size.text("sha256", sha256)]
    }
}

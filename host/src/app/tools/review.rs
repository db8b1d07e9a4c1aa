//! `review_folder`.

use super::inspect::capture_record;
use super::paging::{Cursor, PAGE_BYTES, Paged, PagedRow, ScanLists};
use super::{About, Address, Call, Effect, Reply, Row};
use crate::app::meta::Meta;
use crate::app::pages;
use crate::app::source::output::{Destination, Kind};
use crate::app::table::{self, Record};
use crate::app::terminal::{Page, Printable, Tone};
use crate::app::words::{copy_in_words, date_in_words, document_in_words, section};
use crate::engine::base::text::{shown_path, shown_place};
use crate::{Depth, Error, Incident, Result, Review, ReviewOptions, ReviewedFile, SharedCamera, Vicinity, Weight};
use std::mem::take;

pub const TOOL: PagedRow<Arguments, Case> = PagedRow(Row {
    about: About {
        name: "review_folder",
        title: "Review a folder of claims",
        description: "Start here for a folder. Inspects every picture, document and video in it, also inside other files, \
            and gives one row for each, the most flagged first: `flags`, `capture`, and `copies` in other claims \
            (each top-level subfolder or loose file is one) or in `archive`. Flags besides those of inspect_image: reused (the source is \
            the first of `copies`), same_scene, outside_dates, far_from_place, shared_camera. Flags are evidence, not a verdict. Unless `all_examined`, say what was not. \
            Work is kept: if the call times out, call again and it goes on.",
        effect: Effect::Writes,
        has_picture: false,
    },
    run,
});

#[derive(Clone, clap::Args, serde::Deserialize, schemars::JsonSchema)]
pub struct Arguments {
    /// Absolute path of an allowed folder.
    #[arg(help = "The folder, with a subfolder for each claim")]
    directory: Address,
    /// A folder of earlier claims, to search for each picture.
    #[arg(long, value_name = "DIR")]
    archive: Option<Address>,
    /// "full" adds the pixel checks, and takes a second or two for each photo.
    #[serde(default)]
    #[arg(long, default_value = "quick")]
    depth: Depth,
    /// Flag what was taken earlier: 2024-01-31, or a time such as 2024-01-31T14:30+01:00.
    #[arg(long, value_name = "DATE")]
    not_before: Option<String>,
    /// Flag what was taken later. A day counts to its end.
    #[arg(long, value_name = "DATE")]
    not_after: Option<String>,
    /// Flag what was taken outside this circle.
    #[arg(long, value_parser = vicinity, value_name = "LAT,LON,KM", allow_hyphen_values = true)]
    near: Option<Vicinity>,
    /// Globs for files and folders to leave out, by name or by path below the folder.
    #[serde(default)]
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// Also write a self-contained .html case report, in the output folder or an allowed folder.
    #[arg(long, visible_alias = "html", value_name = "FILE.html", help = "Also write a case report")]
    report_path: Option<Address>,
    /// Also write the rows to this .csv, likewise.
    #[arg(long, value_name = "FILE.csv", help = "Also write the rows as a table")]
    csv_path: Option<Address>,
}

fn vicinity(text: &str) -> Result<Vicinity, &'static str> {
    match text.split(',').map(|number| number.trim().parse()).collect::<Result<Vec<f64>, _>>().as_deref() {
        Ok(&[latitude, longitude, radius_km]) => Ok(Vicinity { latitude, longitude, radius_km }),
        _ => Err("expected latitude, longitude and a radius in kilometres, such as 48.858,2.294,5"),
    }
}

#[derive(Clone, serde::Serialize, schemars::JsonSchema)]
pub struct Case {
    #[serde(flatten)]
    review: Review,
    #[serde(skip_serializing_if = "Option::is_none")]
    report_path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    csv_path: Option<String>,
}

impl Paged for Case {
    type Lists = (Vec<ReviewedFile>, Vec<SharedCamera>, ScanLists);

    fn take_lists(&mut self) -> Self::Lists {
        // Only the report shows the digests.
        self.review.digests = Vec::new();
        (
            take(&mut self.review.files),
            take(&mut self.review.shared_cameras),
            ScanLists::take_from(&mut self.review.scan),
        )
    }

    /// Its pages are shorter than others, so that a first look costs a model under 5,000 tokens.
    fn fill(&mut self, (files, cameras, lists): &Self::Lists, cursor: &mut Cursor) {
        self.review.files = cursor.take(0, files, PAGE_BYTES / 15 * 8);
        self.review.shared_cameras = cursor.take(1, cameras, PAGE_BYTES / 20);
        lists.fill(&mut self.review.scan, cursor, PAGE_BYTES / 15);
    }
}

impl Arguments {
    fn incident(&self) -> Result<Incident> {
        let moment = |field, text: &Option<String>| {
            text.as_deref().map(str::parse).transpose().map_err(|error: Error| error.about(field, None))
        };
        let (not_before, not_after) = (moment("not_before", &self.not_before)?, moment("not_after", &self.not_after)?);
        Ok(Incident { not_before, not_after, near: self.near })
    }

    /// Gives the places for the page and for the table. A `report_path` may name either.
    fn destinations(&self, call: &Call) -> Result<[Option<Destination>; 2]> {
        match &self.report_path {
            Some(path) if self.csv_path.is_none() && Kind::Csv.fits(&path.path()) => {
                Ok([None, call.report("report_path", Some(path), Kind::Csv)?])
            }
            page => Ok([
                call.report("report_path", page.as_ref(), Kind::Html)?,
                call.report("csv_path", self.csv_path.as_ref(), Kind::Csv)?,
            ]),
        }
    }
}

pub fn run(call: &Call, arguments: Arguments) -> Result<Reply<Case>> {
    let folder = call.open_folder("directory", &arguments.directory)?.excluding(&arguments.exclude)?;
    let archive =
        arguments.archive.as_ref().map(|address| call.open_folder("archive", address)?.excluding(&arguments.exclude));
    let (archive, [page, table]) = (archive.transpose()?, arguments.destinations(call)?);
    let options = ReviewOptions { depth: arguments.depth, archive: archive.as_ref(), incident: arguments.incident()? };
    let trust_warning = call.refresh_trust();
    let mut review = call.engine.review(&folder, &options)?;
    review.warnings.extend(trust_warning);
    let meta = Meta::new(shown_path(&folder.given), review.warnings.clone());
    if let Some(page) = &page {
        page.write(pages::case::page(&call.engine, &review, &folder, &options, &meta)?.as_bytes())?;
    }
    if let Some(table) = &table {
        table.write(&table::csv_file(&records(&review)))?;
    }
    let [report_path, csv_path] = [&page, &table].map(|written| written.as_ref().map(Destination::shown));
    Ok(Reply { data: Case { review, report_path, csv_path }, meta, picture: None })
}

fn record(row: &ReviewedFile) -> Record {
    let checks = |weight| row.flags.iter().filter(move |flag| flag.weight == weight).map(|flag| &flag.check);
    let start = Record::default().text("path", shown_path(&row.path)).known("part", row.part.as_ref());
    let flagged = start.list("strong", checks(Weight::Strong)).list("weak", checks(Weight::Weak));
    capture_record(flagged.list("findings", row.flags.iter().map(|flag| &flag.summary)), &row.capture)
        .list("copies", row.copies.iter().map(|copy| shown_place(&copy.path, copy.part.as_deref())))
        .known("sha256", row.sha256.as_ref())
        .known("error", row.problem.as_ref())
        .list("same_scene", row.same_scene.iter().map(|other| shown_place(&other.path, other.part.as_deref())))
}

/// What was skipped has rows too, so that a table does not pass for complete when it is not.
fn records(review: &Review) -> Vec<Record> {
    review.files.iter().map(record).chain(review.scan.skipped.iter().map(Record::of_skipped)).collect()
}

fn print_row(page: &mut Page, row: &ReviewedFile) {
    let capture = [
        row.document.as_ref().map(document_in_words),
        row.capture.camera.clone(),
        row.capture.taken.as_deref().map(date_in_words),
    ];
    let note = capture.into_iter().flatten().collect::<Vec<_>>().join(", ");
    page.entry(&shown_place(&row.path, row.part.as_deref()), &note).indented(|page| {
        for flag in &row.flags {
            page.lead(
                if flag.weight == Weight::Strong { Tone::Alarm } else { Tone::Caution },
                &flag.title,
                &flag.summary,
            );
        }
        for copy in &row.copies {
            page.entry(&format!("also {}", shown_place(&copy.path, copy.part.as_deref())), &copy_in_words(copy));
        }
        for other in &row.same_scene {
            page.entry(&format!("see {}", shown_place(&other.path, other.part.as_deref())), &copy_in_words(other));
        }
        if let Some(problem) = &row.problem {
            page.aside(problem);
        }
    });
}

impl Printable for Case {
    fn print(&self, page: &mut Page) {
        let review = &self.review;
        page.paragraph(&review.summary);
        for rows in review.files.chunk_by(|a, b| section(a) == section(b)) {
            page.heading(section(&rows[0]));
            for row in rows.iter() {
                print_row(page, row);
            }
        }
        if !review.shared_cameras.is_empty() {
            page.heading("One camera in several claims");
        }
        for camera in &review.shared_cameras {
            let name = format!("{} {}", camera.camera.as_deref().unwrap_or("Serial number"), camera.serial_number);
            page.entry(&name, &camera.folders.iter().map(|path| shown_path(path)).collect::<Vec<_>>().join(", "));
        }
        page.skipped(&review.scan).wrote(self.report_path.as_ref()).wrote(self.csv_path.as_ref());
    }

    fn records(&self, _: &str) -> Vec<Record> {
        records(&self.review)
    }

    fn needs_attention(&self) -> bool {
        self.review.flagged_count > 0 || !self.review.scan.all_examined
    }
}

//! `review_folder`.

mod printing;

use super::paging::{Cursor, PAGE_BYTES, Paged, PagedRow, ScanLists};
use super::{About, Address, Call, Effect, Reply, Row};
use crate::app::meta::Meta;
use crate::app::source::output::{Destination, Kind};
use crate::app::{pages, table};
use crate::engine::base::text::shown_path;
use crate::{
    Claim, Depth, Error, Incident, Incidents, Result, Review, ReviewOptions, ReviewedFile, SharedCamera, Vicinity,
};
use std::mem::take;

pub const TOOL: PagedRow<Arguments, Case> = PagedRow(Row {
    about: About {
        name: "review_folder",
        title: "Review a folder of claims",
        description: "Start here for a folder, in which each top-level subfolder or loose file is a claim. Inspects every picture, \
            document and video, also inside other files. Gives `claims`, and in `files` a row for each, the most flagged first: `flags`, \
            `capture`, and `copies` in other claims or in `archive`, with the regions of any `changes`. Flags besides those of inspect_image: \
            reused (the source is the first of `copies`), same_scene, outside_dates, far_from_place, after_sending, shared_camera. Flags are \
            evidence, not a verdict. Unless `all_examined`, say what was not. While `left_count` is above 0, call again and it goes on.",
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
    /// "quick" leaves out the pixel checks, which take a second or two for each photo.
    #[serde(default)]
    #[arg(long, default_value = "full")]
    depth: Depth,
    /// A CSV in an allowed folder, with the column claim and any of not_before, not_after, latitude, longitude, radius_km.
    #[arg(
        long = "incidents",
        value_name = "FILE.csv",
        help = "Each claim's dates and place: the columns claim, not_before, not_after, latitude, longitude and radius_km"
    )]
    incidents_path: Option<Address>,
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
    type Lists = (Vec<Claim>, Vec<ReviewedFile>, Vec<SharedCamera>, ScanLists);

    fn take_lists(&mut self) -> Self::Lists {
        // Only the report shows the digests.
        self.review.digests = Vec::new();
        (
            take(&mut self.review.claims),
            take(&mut self.review.files),
            take(&mut self.review.shared_cameras),
            ScanLists::take_from(&mut self.review.scan),
        )
    }

    /// Its pages are shorter than others, so that a first look costs a model under 5,000 tokens.
    fn fill(&mut self, (claims, files, cameras, lists): &Self::Lists, cursor: &mut Cursor) {
        self.review.claims = cursor.take(4, claims, PAGE_BYTES / 15 * 4);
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
    let (archive, [mut page, mut table]) = (archive.transpose()?, arguments.destinations(call)?);
    let read = |address| Incidents::parse(&call.read_local("incidents_path", address)?);
    let incidents = arguments.incidents_path.as_ref().map(read).transpose()?;
    let options = ReviewOptions {
        depth: arguments.depth,
        archive: archive.as_ref(),
        incident: arguments.incident()?,
        incidents: incidents.as_ref(),
        time_limit: call.time_limit(),
    };
    let trust_warning = call.refresh_trust();
    let mut review = call.engine.review(&folder, &options)?;
    review.warnings.extend(trust_warning);
    // A file that is handed on must not be of half a review.
    if review.left_count > 0 && page.take().or(table.take()).is_some() {
        review.warnings.push("No file is written until nothing is left.".into());
    }
    let meta = Meta::new(shown_path(&folder.given), review.warnings.clone());
    if let Some(page) = &page {
        page.write(pages::case::page(&call.engine, &review, &folder, &options, &meta)?.as_bytes())?;
    }
    if let Some(table) = &table {
        table.write(&table::csv_file(&printing::records(&review)))?;
    }
    let [report_path, csv_path] = [&page, &table].map(|written| written.as_ref().map(Destination::shown));
    Ok(Reply { data: Case { review, report_path, csv_path }, meta, picture: None })
}

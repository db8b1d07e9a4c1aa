//! `diff_folders`.

use super::diff::Rules;
use super::paging::{Cursor, checksum};
use super::shelf::Paged;
use super::{About, Address, Call, Effect, Reply, Row};
use crate::app::pages;
use crate::app::source::locator::Locator;
use crate::app::source::output::{Destination, Kind};
use crate::app::table::Record;
use crate::app::terminal::{Page, Printable, Tone, in_words};
use crate::engine::text::{count, printable, shown_path};
use crate::{DiffOptions, Error, FolderDiff, Masks, PairDiff, PairStatus, Region, Result};
use std::collections::BTreeMap;
use std::path::Path;

pub const TOOL: Row<Arguments, Run> = Row {
    about: About {
        name: "diff_folders",
        title: "Diff two folders of screenshots",
        description: "Visual regression: diffs each picture of directory_a against the one with the same relative path in \
            directory_b. Each of `pairs` is changed, added, removed or same, in that order, and a changed one says what \
            changed. To see one, call diff_images on its two files.",
        effect: Effect::Writes,
        has_picture: false,
    },
    run,
};

#[derive(serde::Deserialize, schemars::JsonSchema)]
pub struct Arguments {
    /// Absolute path of an allowed folder: the screenshots before.
    pub directory_a: Address,
    /// The same for those after.
    pub directory_b: Address,
    #[serde(flatten)]
    pub rules: Rules,
    #[serde(flatten)]
    pub files: Files,
    /// meta.pagination.next_cursor of the previous page, with the other arguments unchanged.
    pub cursor: Option<String>,
}

// What `diff` takes only with two folders.
#[derive(clap::Args, serde::Deserialize, schemars::JsonSchema)]
#[command(next_help_heading = "With two folders")]
pub struct Files {
    /// A JSON file of globs, each with the areas to leave out: {"home/*.png": [[x, y, width, height]]}.
    #[arg(long, visible_alias = "masks", value_name = "FILE.json")]
    masks_path: Option<Address>,
    /// Globs for files and folders to leave out, by name or by path below the folder.
    #[serde(default)]
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// Also write a self-contained .html report, in the output folder or an allowed folder.
    #[arg(
        long,
        visible_alias = "html",
        alias = "report",
        value_name = "FILE.html",
        help = "Also write a report with pictures"
    )]
    report_path: Option<Address>,
    /// Also write JUnit .xml, likewise.
    #[arg(long, visible_alias = "junit", value_name = "FILE.xml", help = "Also write JUnit XML")]
    junit_path: Option<Address>,
}

impl Files {
    pub fn is_empty(&self) -> bool {
        [&self.masks_path, &self.report_path, &self.junit_path].iter().all(|own| own.is_none())
            && self.exclude.is_empty()
    }
}

#[derive(Clone, serde::Serialize, schemars::JsonSchema)]
pub struct Run {
    #[serde(flatten)]
    found: FolderDiff,
    #[serde(skip_serializing_if = "Option::is_none")]
    report_path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    junit_path: Option<String>,
}

impl Paged<2> for Run {
    fn checksum(&self) -> u32 {
        checksum(&(&self.found.pairs, &self.found.skipped))
    }

    fn turn(&mut self, cursor: &mut Cursor<2>, page_bytes: usize) {
        cursor.turn(0, &mut self.found.pairs, page_bytes / 10 * 9);
        cursor.turn(1, &mut self.found.skipped, page_bytes / 10);
    }
}

fn read_masks(call: &Call, path: &Path) -> Result<Masks> {
    let bytes = call.app.sources.read_whole(call.app.sources.allowlist.open(path)?)?;
    let by_glob: BTreeMap<String, Vec<Region>> =
        serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0).map_err(|error| {
            let cause = printable(&error.to_string(), 300);
            Error::invalid(format!("The masks are not JSON such as {{\"*.png\": [[10, 20, 300, 40]]}}: {cause}."))
        })?;
    let mut masks = Masks::default();
    by_glob.into_iter().try_for_each(|(glob, regions)| masks.add(&glob, regions)).map(|()| masks)
}

pub fn run(call: &Call, arguments: Arguments) -> Result<Reply<Run>> {
    let Arguments { directory_a, directory_b, rules, files, cursor } = arguments;
    let open = |field, address| call.open_folder(field, address)?.excluding(&files.exclude);
    let (a, b) = (open("directory_a", &directory_a)?, open("directory_b", &directory_b)?);
    let masks = files.masks_path.map(|path| path.path());
    let masks =
        masks.map(|path| read_masks(call, &path).map_err(|error| Locator::file("masks_path", &path).blame(error)));
    let (masks, source) =
        (masks.transpose()?.unwrap_or_default(), format!("{} vs {}", shown_path(&a.given), shown_path(&b.given)));
    let page = call.report("report_path", files.report_path.as_ref(), Kind::Html)?;
    let junit = call.report("junit_path", files.junit_path.as_ref(), Kind::Xml)?;
    let options = DiffOptions { preview: page.is_some(), ..rules.into() };
    let (run, next_cursor) = call.page(&source, cursor.as_deref(), || {
        let mut found = call.engine.diff_folders(&a, &b, &options, &masks)?;
        if let Some(page) = &page {
            let meta = Reply::new(source.clone(), found.warnings.clone(), ()).meta;
            page.write(pages::screens::page(&call.engine, &found, [&a, &b], &options, &meta)?.as_bytes())?;
        }
        junit.iter().try_for_each(|junit| junit.write(pages::junit::document(&found).as_bytes()))?;
        found.pairs.iter_mut().for_each(|pair| pair.difference = None);
        let [report_path, junit_path] = [&page, &junit].map(|own| own.as_ref().map(Destination::shown));
        Ok(Run { found, report_path, junit_path })
    })?;
    Ok(Reply::new(source, run.found.warnings.clone(), run).continued(next_cursor))
}

/// What became of a pair, in a sentence or a few.
pub fn described(pair: &PairDiff) -> String {
    match (pair.status, &pair.error, &pair.summary) {
        (_, Some(error), _) => format!("The two could not be compared. {error}"),
        (_, _, Some(summary)) => summary.clone(),
        (PairStatus::Added, ..) => "Only the second folder has it.".into(),
        (PairStatus::Removed, ..) => "Only the first folder has it.".into(),
        _ => "The files have the same bytes.".into(),
    }
}

impl Printable for Run {
    fn print(&self, page: &mut Page) {
        for pair in self.found.pairs.iter().filter(|pair| pair.status != PairStatus::Same) {
            page.lead(Tone::Caution, &in_words(pair.status), &shown_path(&pair.path));
            if pair.status == PairStatus::Changed {
                page.indented(|page| _ = page.aside(&described(pair)));
            }
        }
        page.paragraph(&self.found.summary);
        if self.found.skipped_count > 0 {
            page.heading(&format!("Skipped: {}", count(self.found.skipped_count, "file")));
        }
        self.found.skipped.iter().take(10).for_each(|file| _ = page.entry(&shown_path(&file.path), &file.reason));
        page.wrote(self.report_path.as_ref()).wrote(self.junit_path.as_ref());
    }

    fn records(&self, _: &str) -> Vec<Record> {
        let record = |pair: &PairDiff| {
            let start = Record::default().text("path", shown_path(&pair.path)).text("status", in_words(pair.status));
            let counts = start.known("diff_pixels", pair.diff_pixels).number("percent_diff", pair.percent_diff);
            counts.known("summary", pair.summary.as_ref()).known("error", pair.error.as_ref())
        };
        self.found.pairs.iter().map(record).collect()
    }

    fn needs_attention(&self) -> bool {
        self.found.different
    }
}

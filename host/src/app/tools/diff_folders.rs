//! `diff_folders`.

use super::diff::Rules;
use super::paging::{Cursor, PAGE_BYTES, Paged, PagedRow};
use super::{About, Address, Call, Effect, Reply, Row};
use crate::app::meta::Meta;
use crate::app::pages;
use crate::app::source::locator::Locator;
use crate::app::source::output::{Destination, Kind};
use crate::app::table::Record;
use crate::app::terminal::{Page, Printable, Tone, in_words};
use crate::app::words::{pair_in_words, skipped_heading};
use crate::engine::base::text::{count, shown_path};
use crate::{DiffOptions, Error, FolderDiff, Masks, PairDiff, PairStatus, Region, Result, Skipped};
use std::collections::BTreeMap;
use std::mem::take;
use std::path::Path;

pub const TOOL: PagedRow<Arguments, Run> = PagedRow(Row {
    about: About {
        name: "diff_folders",
        title: "Diff two folders of screenshots",
        description: "Visual regression: diffs each picture of directory_a against the one with the same relative path in \
            directory_b. Each of `pairs` is changed, added, removed or same, in that order, and a changed one says what \
            changed, or why it could not be compared. To see one, call diff_images on its two files.",
        effect: Effect::Writes,
        has_picture: false,
    },
    run,
});

#[derive(serde::Deserialize, schemars::JsonSchema)]
pub struct Arguments {
    /// Absolute path of an allowed folder: the screenshots before.
    pub directory_a: Address,
    /// The same for those after. Without it, directory_a is Playwright's results, with -expected and -actual files.
    pub directory_b: Option<Address>,
    #[serde(flatten)]
    pub rules: Rules,
    #[serde(flatten)]
    pub files: Files,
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
    #[arg(long, visible_alias = "html", value_name = "FILE.html", help = "Also write a report with pictures")]
    report_path: Option<Address>,
    /// Also write JUnit .xml, likewise.
    #[arg(long, visible_alias = "junit", value_name = "FILE.xml", help = "Also write JUnit XML")]
    junit_path: Option<Address>,
}

impl Files {
    pub fn is_empty(&self) -> bool {
        [&self.masks_path, &self.report_path, &self.junit_path].iter().all(|path| path.is_none())
            && self.exclude.is_empty()
    }
}

#[derive(Clone, serde::Serialize, schemars::JsonSchema)]
pub struct Run {
    #[serde(flatten)]
    diff: FolderDiff,
    #[serde(skip_serializing_if = "Option::is_none")]
    report_path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    junit_path: Option<String>,
}

impl Paged for Run {
    type Lists = (Vec<PairDiff>, Vec<Skipped>);

    fn take_lists(&mut self) -> Self::Lists {
        // The whole diffs served the report, and would only take room in the cache.
        for pair in &mut self.diff.pairs {
            pair.difference = None;
        }
        (take(&mut self.diff.pairs), take(&mut self.diff.skipped))
    }

    fn fill(&mut self, (pairs, skipped): &Self::Lists, cursor: &mut Cursor) {
        self.diff.pairs = cursor.take(0, pairs, PAGE_BYTES / 10 * 9);
        self.diff.skipped = cursor.take(1, skipped, PAGE_BYTES / 10);
    }
}

fn read_masks(call: &Call, path: &Path) -> Result<Masks> {
    let bytes = call.app.sources.read_whole(call.app.sources.allowlist.open(path)?)?;
    let by_glob: BTreeMap<String, Vec<Region>> =
        serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0).map_err(|error| {
            // The library's own message quotes the file, which may be any file in an allowed folder.
            let place = format!("line {}, column {}", error.line(), error.column());
            Error::invalid(format!("The masks are not JSON such as {{\"*.png\": [[10, 20, 300, 40]]}}, from {place}."))
        })?;
    let mut masks = Masks::default();
    for (glob, regions) in by_glob {
        masks.add(&glob, regions)?;
    }
    Ok(masks)
}

pub fn run(call: &Call, arguments: Arguments) -> Result<Reply<Run>> {
    let Arguments { directory_a, directory_b, rules, files } = arguments;
    let open = |field, address| call.open_folder(field, address)?.excluding(&files.exclude);
    let (a, b) =
        (open("directory_a", &directory_a)?, open("directory_b", directory_b.as_ref().unwrap_or(&directory_a))?);
    let masks = files.masks_path.map(|path| path.path());
    let masks =
        masks.map(|path| read_masks(call, &path).map_err(|error| Locator::file("masks_path", &path).blame(error)));
    let (masks, source) =
        (masks.transpose()?.unwrap_or_default(), format!("{} vs {}", shown_path(&a.given), shown_path(&b.given)));
    let page = call.report("report_path", files.report_path.as_ref(), Kind::Html)?;
    let junit = call.report("junit_path", files.junit_path.as_ref(), Kind::Xml)?;
    let options = DiffOptions { preview: page.is_some(), ..rules.into() };
    let diff = call.engine.diff_folders(&a, &b, &options, &masks)?;
    if directory_b.is_none() && !diff.pairs.is_empty() && diff.pairs.iter().all(|pair| pair.files.is_empty()) {
        return Err(Error::invalid("The folder has no -expected or -actual files, so give a second one.")
            .about("directory_b", None));
    }
    let meta = Meta::new(source, diff.warnings.clone());
    if let Some(page) = &page {
        page.write(pages::screens::page(&call.engine, &diff, [&a, &b], &options, &meta)?.as_bytes())?;
    }
    if let Some(junit) = &junit {
        junit.write(pages::junit::document(&diff).as_bytes())?;
    }
    let [report_path, junit_path] = [&page, &junit].map(|written| written.as_ref().map(Destination::shown));
    Ok(Reply { data: Run { diff, report_path, junit_path }, meta, picture: None })
}

impl Printable for Run {
    fn print(&self, page: &mut Page) {
        for pair in self.diff.pairs.iter().filter(|pair| pair.status != PairStatus::Same) {
            page.lead(Tone::Caution, &in_words(pair.status), &shown_path(&pair.path));
            if pair.status == PairStatus::Changed {
                page.indented(|page| _ = page.aside(&[&[pair_in_words(pair)], &pair.warnings[..]].concat().join(" ")));
            }
        }
        page.paragraph(&self.diff.summary);
        if self.diff.skipped_count > 0 {
            page.heading(&format!("{}: {}", skipped_heading(true), count(self.diff.skipped_count, "file")));
        }
        for file in self.diff.skipped.iter().take(10) {
            page.entry(&shown_path(&file.path), &file.reason);
        }
        page.wrote(self.report_path.as_ref()).wrote(self.junit_path.as_ref());
    }

    fn records(&self, _: &str) -> Vec<Record> {
        let record = |pair: &PairDiff| {
            let start = Record::default().text("path", shown_path(&pair.path)).text("status", in_words(pair.status));
            let counts = start.known("diff_pixels", pair.diff_pixels).number("percent_diff", pair.percent_diff);
            counts.known("summary", pair.summary.as_ref()).known("error", pair.error.as_ref())
        };
        self.diff.pairs.iter().map(record).collect()
    }

    fn needs_attention(&self) -> bool {
        self.diff.different
    }
}

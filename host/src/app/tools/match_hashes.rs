//! `match_hashes`.

use super::paging::{Cursor, PAGE_BYTES, Paged, PagedRow, ScanLists};
use super::{About, Address, Call, Effect, PartChoice, Reply, Row};
use crate::app::source::locator::{Locator, Place};
use crate::app::table::Record;
use crate::app::terminal::{Page, Printable};
use crate::engine::base::text::{count, shown_path, shown_place};
use crate::engine::contents::stamp_of;
use crate::{Error, HashList, ListMatch, ListMatches, Result, Tolerance};
use std::mem::take;
use std::path::Path;
use std::sync::{Arc, Mutex};

pub const TOOL: PagedRow<Arguments, ListMatches> = PagedRow(Row {
    about: About {
        name: "match_hashes",
        title: "Match a hash list",
        description: "Holds one file (url) or a folder tree (directory) against a text or CSV list of known PDQ, pHash, \
            MD5, SHA-1 or SHA-256 hashes, pictures inside documents and videos included. PDQ also matches turned and \
            mirrored copies. Each match has the list's `line` and `label`. A perceptual match is a likeness, to be \
            looked at before acting, and crops are not found. Unless `all_examined`, say what was not.",
        effect: Effect::Reads,
        has_picture: false,
    },
    run,
});

#[derive(Clone, clap::Args, serde::Deserialize, schemars::JsonSchema)]
pub struct Arguments {
    /// Absolute path of the list, in an allowed folder.
    #[arg(value_name = "LIST", help = "A text or CSV file of hashes")]
    list_path: Address,
    /// The file: an http(s)://, file:// or data: URL, or an absolute path in an allowed folder.
    #[arg(skip)]
    pub url: Option<Address>,
    /// Or the absolute path of an allowed folder.
    #[arg(skip)]
    pub directory: Option<Address>,
    #[serde(flatten)]
    #[command(flatten)]
    part: PartChoice,
    /// Globs for files and folders to leave out, by name or by path below the folder.
    #[serde(default)]
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// Bits, of 256, that a PDQ match may be off; 31 if not given.
    #[schemars(range(max = 96))]
    #[arg(long, value_name = "BITS", value_parser = clap::value_parser!(u32).range(..=96))]
    max_pdq_distance: Option<u32>,
    /// The same of 64 for pHash; 8 if not given.
    #[schemars(range(max = 20))]
    #[arg(long, value_name = "BITS", value_parser = clap::value_parser!(u32).range(..=20))]
    max_phash_distance: Option<u32>,
}

/// The list that was read last, under its name and stamp. A million lines take a second to read.
#[derive(Default)]
pub struct LastList(Mutex<Option<(String, Arc<HashList>)>>);

fn read_list(call: &Call, locator: &Locator) -> Result<Arc<HashList>> {
    let sources = &call.app.sources;
    let (file, pipe) = match &locator.place {
        Place::File(path) => (Some(sources.allowlist.open(path)?), None),
        Place::Stream(pipe) => (None, pipe.as_deref()),
        _ => return Err(Error::invalid("The list must be a local file.")),
    };
    let key = format!("{} {:?}", locator.shown, file.as_ref().map(stamp_of));
    let mut last = call.app.hash_list.0.lock().expect("no holder panics");
    if let Some((_, list)) = last.as_ref().filter(|(last_key, _)| *last_key == key) {
        return Ok(list.clone());
    }
    *last = None;
    let bytes = file.map_or_else(|| sources.read_stream(pipe, Vec::new()), |file| sources.read_whole(file))?;
    let list = Arc::new(HashList::parse(&bytes)?);
    *last = Some((key, list.clone()));
    Ok(list)
}

impl Paged for ListMatches {
    type Lists = (Vec<ListMatch>, ScanLists);

    fn take_lists(&mut self) -> Self::Lists {
        (take(&mut self.matches), ScanLists::take_from(&mut self.scan))
    }

    fn fill(&mut self, (matches, lists): &Self::Lists, cursor: &mut Cursor) {
        self.matches = cursor.take(0, matches, PAGE_BYTES / 10 * 7);
        lists.fill(&mut self.scan, cursor, PAGE_BYTES / 5);
    }
}

pub fn run(call: &Call, arguments: Arguments) -> Result<Reply<ListMatches>> {
    let locator = arguments.list_path.locator("list_path")?;
    let list = || read_list(call, &locator).map_err(|error| locator.blame(error));
    let Tolerance { pdq, phash } = Tolerance::default();
    let tolerance = Tolerance {
        pdq: arguments.max_pdq_distance.unwrap_or(pdq),
        phash: arguments.max_phash_distance.unwrap_or(phash),
    };
    match (&arguments.url, &arguments.directory) {
        (Some(url), None) => {
            let (list, whole) = (list()?, call.open_located(url.locator("url")?)?);
            let (name, sources) = (whole.shown.clone(), [call.narrow(whole, arguments.part.part.as_deref())?]);
            let hits = sources[0].analyse(|input| call.engine.match_file(&list, input, Path::new(&name), tolerance))?;
            Ok(Reply::about(&sources, hits.warnings.clone(), hits))
        }
        (None, Some(directory)) => {
            let folder = call.open_folder("directory", directory)?.excluding(&arguments.exclude)?;
            let hits = call.engine.match_folder(&*list()?, &folder, tolerance)?;
            Ok(Reply::new(shown_path(&folder.given), hits.warnings.clone(), hits))
        }
        _ => Err(Error::invalid("Give either url or directory.").about("url", None)),
    }
}

fn record(hit: &ListMatch) -> Record {
    let place = Record::default().text("path", shown_path(&hit.path)).known("part", hit.part.as_ref());
    let how = place.text("algorithm", hit.algorithm.name()).text("distance", hit.distance);
    how.text("line", hit.line).known("label", hit.label.as_ref())
}

impl Printable for ListMatches {
    fn print(&self, page: &mut Page) {
        for hit in &self.matches {
            let off = if hit.distance > 0 { format!(", {} off", count(hit.distance, "bit")) } else { String::new() };
            let label = hit.label.as_ref().map(|label| format!(": {label}")).unwrap_or_default();
            let how = format!("{}{off}, line {}{label}", hit.algorithm.name(), hit.line);
            page.entry(&shown_place(&hit.path, hit.part.as_deref()), &how);
        }
        let (hits, pictures) = (count(self.match_count, "hit"), count(self.scan.scanned, "picture"));
        page.paragraph(&format!("{hits} among {pictures}, on a list of {}.", count(self.list_lines, "line")));
        page.skipped(&self.scan);
    }

    fn records(&self, _: &str) -> Vec<Record> {
        self.matches.iter().map(record).chain(Record::of_gaps(&self.scan)).collect()
    }

    fn needs_attention(&self) -> bool {
        self.match_count > 0 || !self.scan.all_examined
    }
}

//! One call of a tool: what it may use, and how its front follows and stops it.

use super::{Address, PairParts, PartChoice};
use crate::app::policy::audit::Trail;
use crate::app::source::Source;
use crate::app::source::locator::{Locator, Place};
use crate::app::source::output::{Destination, Kind};
use crate::app::{App, runtime};
use crate::{Engine, Error, Folder, Input, Observer, Result};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use tokio_util::sync::CancellationToken;

type Progress = Box<dyn Fn(u64, u64, &str) + Send + Sync>;

#[derive(Default)]
pub struct Watch {
    pub progress: Option<Progress>,
    pub cancellation: CancellationToken,
}

impl Observer for Watch {
    fn progress(&self, done: u64, total: u64, message: &str) {
        if let Some(report) = &self.progress {
            report(done, total, message);
        }
    }

    fn is_cancelled(&self) -> bool {
        self.cancellation.is_cancelled()
    }
}

/// It runs on a thread of its own, which it may block.
pub struct Call<'a> {
    pub app: &'a App,
    pub engine: Engine,
    pub watch: Arc<Watch>,
    /// An MCP client gets results of a bounded length, and pictures inline. The command line gets all, and files.
    pub is_mcp: bool,
    /// This is what the audit log is told, if there is one.
    pub trail: Option<Arc<Trail>>,
}

impl<'a> Call<'a> {
    pub fn new(app: &'a App, watch: Watch) -> Self {
        let watch = Arc::new(watch);
        Self { app, engine: app.engine.observed(watch.clone()), watch, is_mcp: false, trail: None }
    }

    /// Only an MCP client stops waiting.
    pub fn time_limit(&self) -> Option<Duration> {
        self.is_mcp.then_some(self.app.settings.answer_within)
    }

    /// Drops `work` if the call is cancelled.
    pub fn wait<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        runtime().block_on(self.watch.cancellation.run_until_cancelled(work)).ok_or_else(Error::cancelled)
    }

    pub fn open_located(&self, locator: Locator) -> Result<Source> {
        let opened = match &locator.place {
            Place::Web(url) => self.wait(self.app.sources.download(&locator, url)).flatten(),
            _ => self.app.sources.open_local(&locator),
        };
        let source = opened.map_err(|error| locator.blame(error))?;
        if let Some(trail) = &self.trail {
            trail.add_input(&source.input);
        }
        Ok(source)
    }

    /// The audit log wants the digest of the whole file, of which only some may be read.
    pub fn digest_for_audit(&self, source: &Source) -> Result<()> {
        if self.trail.is_some() {
            source.analyse(|input| input.digest().map(drop))?;
        }
        Ok(())
    }

    /// One picture or container inside the source, if one is named.
    pub fn narrow(&self, mut source: Source, part: Option<&str>) -> Result<Source> {
        if let Some(id) = part {
            self.digest_for_audit(&source)?;
            source.input = source.analyse(|input| self.engine.part(input, id))?;
            source.shown += &format!(", part {}", id.trim());
        }
        Ok(source)
    }

    pub fn narrow_pair(&self, [a, b]: [Source; 2], parts: &PairParts) -> Result<[Source; 2]> {
        Ok([self.narrow(a, parts.part_a.as_deref())?, self.narrow(b, parts.part_b.as_deref())?])
    }

    pub fn open(&self, field: &'static str, address: &Address, part: &PartChoice) -> Result<Source> {
        self.narrow(self.open_located(address.locator(field)?)?, part.part.as_deref())
    }

    /// Does as `open` does, and adds the sidecars in which a photo library keeps a local file's date and place.
    pub fn open_with_metadata(&self, field: &'static str, address: &Address, part: &PartChoice) -> Result<Source> {
        let mut source = self.open(field, address, part)?;
        if let (Place::File(path), None) = (address.locator(field)?.place, &part.part) {
            let allowlist = &self.app.sources.allowlist;
            source.input =
                source.input.with_metadata_beside(&path, |beside| Input::file(allowlist.open_if_there(beside)?).ok());
        }
        Ok(source)
    }

    /// Two downloads run side by side.
    pub fn open_pair(&self, a: Locator, b: Locator) -> Result<[Source; 2]> {
        if !matches!((&a.place, &b.place), (Place::Web(_), Place::Web(_))) {
            return Ok([self.open_located(a)?, self.open_located(b)?]);
        }
        std::thread::scope(|scope| {
            let (second, first) = (scope.spawn(|| self.open_located(b)), self.open_located(a));
            Ok([first?, second.join().expect("opening does not panic")?])
        })
    }

    /// Reads a file of the user's own, such as a table.
    pub fn read_local(&self, field: &'static str, address: &Address) -> Result<Vec<u8>> {
        let (sources, locator) = (&self.app.sources, address.locator(field)?);
        let bytes = match &locator.place {
            Place::File(path) => sources.allowlist.open(path).and_then(|file| sources.read_whole(file)),
            Place::Stream(pipe) => sources.read_stream(pipe.as_deref(), Vec::new()),
            _ => Err(Error::invalid("It must be a local file.")),
        };
        bytes.map_err(|error| locator.blame(error))
    }

    pub fn open_folder(&self, field: &'static str, address: &Address) -> Result<Folder> {
        let path = address.path();
        self.app.sources.allowlist.folder(&path).map_err(|error| Locator::file(field, &path).blame(error))
    }

    /// Checks a place to write, before the work is done.
    pub fn destination(&self, field: &'static str, path: &Path, kind: Kind, inputs: &[Source]) -> Result<Destination> {
        if self.app.withholds_pictures && matches!(kind, Kind::Png | Kind::Html) {
            return Err(Error::withheld("pictures", "no picture or report is written").about(field, None));
        }
        let checked = self.app.outputs.destination(&self.app.sources.allowlist, path, kind, inputs);
        checked.map_err(|error| Locator::file(field, path).blame(error))
    }

    /// Does the same for a file that may not have been asked for.
    pub fn report(&self, field: &'static str, path: Option<&Address>, kind: Kind) -> Result<Option<Destination>> {
        path.map(|path| self.destination(field, &path.path(), kind, &[])).transpose()
    }
}

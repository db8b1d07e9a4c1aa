//! The library: typed operations on bytes and files, run in the sandbox. It knows nothing of MCP or the terminal.

mod capture;
mod compare;
pub(crate) mod credentials;
pub(crate) mod diff;
mod duplicates;
pub(crate) mod error;
mod fingerprint;
mod folder_diff;
mod geometry;
mod hashes;
pub(crate) mod index;
mod input;
mod inspect;
mod lists;
mod metadata;
pub(crate) mod parallel;
mod parts;
mod review;
pub(crate) mod sandbox;
mod session;
mod spool;
pub(crate) mod text;
pub(crate) mod view;

/// What the crate exports.
pub(crate) mod public {
    pub use super::capture::{Capture, CaptureSource, Position};
    pub use super::compare::{Comparison, Match, Measurements, Transform, Verdict};
    pub use super::credentials::{Action, Credentials, CredentialsFault, CredentialsState, Ingredient, Signer};
    pub use super::diff::{ChangedRegion, DiffOptions, Difference, Move, Offset, Shift, ShiftKind};
    pub use super::duplicates::{Duplicates, FoundFile, Group, Link, Repeated, Search};
    pub use super::error::{Code, Details, Error, Number, Result};
    pub use super::fingerprint::Fingerprint;
    pub use super::folder_diff::{FolderDiff, Masks, PairDiff, PairStatus};
    pub use super::geometry::{Region, Size};
    pub use super::hashes::{Algorithm, Hashes};
    pub use super::index::{Folder, ScanCounts, Skipped, SkippedKind};
    #[doc(hidden)]
    pub use super::index::{Keyed, Record};
    pub use super::input::Input;
    pub use super::inspect::{Depth, Evidence, EvidenceValue, Finding, Inspection, Outcome, Weight};
    pub use super::lists::{HashList, ListMatch, ListMatches, Tolerance};
    pub use super::metadata::{DocumentFacts, Exif, Facts, Gps, Tag, Tags};
    pub use super::parts::{Container, Part, PartKind, Parts, Unreadable};
    pub use super::review::{
        CaptureFacts, CopyPlace, Flag, Incident, Moment, Review, ReviewOptions, ReviewedFile, SharedCamera, Vicinity,
    };
    pub use super::view::{Picture, View, ViewKind, ViewOptions};
    pub use super::{Config, Engine, Observer};
}

use etcetera::BaseStrategy;
use sandbox::{Guest, Job, Lane, Sandbox};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

/// An engine's folders and limits. Start from `Config::default()`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Config {
    /// Keeps compiled components and the search index. Without it each process compiles for some seconds.
    pub cache_dir: Option<PathBuf>,
    /// Holds the C2PA trust lists. Without it no signer is trusted.
    pub trust_dir: Option<PathBuf>,
    /// For one image's analysis.
    pub timeout: Duration,
    /// The largest file that is read.
    pub max_file_bytes: u64,
    /// The largest image that is decoded.
    pub max_pixels: u64,
    /// For all calls that run at one time.
    pub max_memory_bytes: u64,
}

/// Our folder among the user's data, and among their caches.
pub(crate) fn user_folders() -> Option<(PathBuf, PathBuf)> {
    let user = etcetera::base_strategy::choose_native_strategy().ok()?;
    Some((user.data_dir().join("image-forensics"), user.cache_dir().join("image-forensics")))
}

impl Default for Config {
    /// The per-user folders and the limits of the command line.
    fn default() -> Self {
        let (data, cache_dir) = user_folders().unzip();
        Self {
            cache_dir,
            trust_dir: data.map(|data| data.join("trust")),
            timeout: Duration::from_secs(30),
            max_file_bytes: 256 << 20,
            max_pixels: 256_000_000,
            max_memory_bytes: 3 << 30,
        }
    }
}

/// Follows the calls of an engine, and can stop them.
pub trait Observer: Send + Sync {
    /// Is told the steps done, the steps in all, and what is going on.
    fn progress(&self, _done: u64, _total: u64, _message: &str) {}

    /// Is asked every few milliseconds. Once it is true, the call ends with [`Code::Cancelled`](error::Code).
    fn is_cancelled(&self) -> bool {
        false
    }
}

impl Observer for () {}

/// Passes on a cancellation, and keeps one file's progress from mixing with that of its folder.
struct Quiet(Arc<dyn Observer>);

impl Observer for Quiet {
    fn is_cancelled(&self) -> bool {
        self.0.is_cancelled()
    }
}

/// The sandbox, and every operation. Clones share one sandbox and its limits.
#[derive(Clone)]
pub struct Engine {
    config: Arc<Config>,
    sandbox: Arc<Sandbox>,
    observer: Arc<dyn Observer>,
    /// Whether its calls are steps of a long job, which single calls must not have to wait for.
    is_bulk: bool,
    /// Bytes of received inputs that are in memory.
    held: Arc<AtomicU64>,
    /// Why this call does without the stored index.
    index_failure: Option<Arc<str>>,
}

impl Engine {
    /// Returns at once: a component is compiled, or read from the cache, when it is first needed.
    pub fn new(config: Config) -> Self {
        let (sandbox, held) = (Sandbox::new(&config).into(), Arc::default());
        Self { sandbox, config: config.into(), observer: Arc::new(()), is_bulk: false, held, index_failure: None }
    }

    /// The same engine, with its calls followed by `observer`.
    pub fn observed(&self, observer: Arc<dyn Observer>) -> Self {
        Self { observer, ..self.clone() }
    }

    /// For the files of a folder.
    pub(crate) fn in_bulk(&self) -> Self {
        Self { is_bulk: true, ..self.observed(Arc::new(Quiet(self.observer.clone()))) }
    }

    fn lane(&self, lane: Lane) -> Lane {
        if self.is_bulk { Lane::Analysis } else { lane }
    }

    /// Compiles the component now, unless the cache has it.
    pub(crate) fn prepare(&self, guest: &'static Guest) -> error::Result<()> {
        self.sandbox.prepare(guest)
    }

    fn run<T>(&self, guest: &'static Guest, lane: Lane, job: impl Job<T>) -> error::Result<T> {
        self.sandbox.run(guest, self.lane(lane), &self.observer, job)
    }

    /// `work` on each item, with every core busy and progress under this message. The first error ends it.
    pub(crate) fn for_all<I: Sync, T: Send>(
        &self,
        message: &str,
        items: &[I],
        work: impl Fn(&I) -> error::Result<T> + Sync,
    ) -> error::Result<Vec<T>> {
        let mut all = Vec::new();
        // More threads than cores, as some of them wait for the disk.
        parallel::in_order(2 * self.cores(), items, work, |_, result| {
            all.push(result?);
            self.observer.progress(all.len() as u64, items.len() as u64, message);
            if self.observer.is_cancelled() { Err(error::Error::cancelled()) } else { Ok(()) }
        })?;
        Ok(all)
    }

    /// What it was made with.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// How many calls of one kind run at once.
    pub fn cores(&self) -> usize {
        self.sandbox.width
    }
}

//! The handle that every operation hangs on. Each later layer adds its own methods.

use super::{Job, Permit, Sandbox};
use crate::engine::base::{Config, Error, Observer, Result, parallel};
use crate::engine::sandbox::{COMPONENTS, Component, Lane};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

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
    pub(in crate::engine) config: Arc<Config>,
    pub(in crate::engine) sandbox: Arc<Sandbox>,
    pub(in crate::engine) observer: Arc<dyn Observer>,
    /// Whether its calls are steps of a long job, which single calls must not have to wait for.
    is_bulk: bool,
    /// This says whether its results leave out where a picture was taken.
    pub(in crate::engine) withholds_positions: bool,
    /// Bytes of received inputs that are in memory.
    pub(super) held: Arc<AtomicU64>,
    /// An inspection runs the checks of these. A test puts a further one among them.
    pub(in crate::engine) components: &'static [&'static Component],
}

impl Engine {
    /// Returns at once: a component is compiled, or read from the cache, when it is first needed.
    pub fn new(config: Config) -> Self {
        let (sandbox, held) = (Sandbox::new(&config).into(), Arc::default());
        let (config, observer) = (config.into(), Arc::new(()));
        Self { sandbox, config, observer, is_bulk: false, withholds_positions: false, held, components: COMPONENTS }
    }

    /// Gives the same engine, with its calls followed by `observer`.
    pub fn observed(&self, observer: Arc<dyn Observer>) -> Self {
        Self { observer, ..self.clone() }
    }

    /// Gives the same engine, with positions and names of places left out of every result.
    pub(crate) fn withholding_positions(&self) -> Self {
        Self { withholds_positions: true, ..self.clone() }
    }

    /// Gives the same engine for the files of a folder.
    pub(crate) fn in_bulk(&self) -> Self {
        Self { is_bulk: true, ..self.observed(Arc::new(Quiet(self.observer.clone()))) }
    }

    /// Gives a slot for an instance that helps with a single call's pixel checks, if a core has nothing to do.
    pub(crate) fn idle_analysis_permit(&self) -> Option<Permit> {
        (!self.is_bulk).then(|| self.sandbox.idle_permit(Lane::Analysis))?
    }

    pub(crate) fn lane(&self, lane: Lane) -> Lane {
        if self.is_bulk { Lane::Analysis } else { lane }
    }

    /// Compiles the component now, unless the cache has it.
    pub(crate) fn prepare(&self, component: &'static Component) -> Result<()> {
        self.sandbox.prepare(component)
    }

    pub(crate) fn run<T>(&self, component: &'static Component, lane: Lane, job: impl Job<T>) -> Result<T> {
        self.sandbox.run(component, self.lane(lane), &self.observer, job)
    }

    /// Runs `work` on each item, with every core busy and progress under this message. The first error ends it.
    pub(crate) fn for_all<I: Sync, T: Send>(
        &self,
        message: &str,
        items: &[I],
        work: impl Fn(&I) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let mut all = Vec::new();
        // More threads than cores, as some of them wait for the disk.
        parallel::in_order(2 * self.cores(), items, work, |_, result| {
            all.push(result?);
            self.observer.progress(all.len() as u64, items.len() as u64, message);
            if self.observer.is_cancelled() { Err(Error::cancelled()) } else { Ok(()) }
        })?;
        Ok(all)
    }

    /// Gives what it was made with.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Says how many calls of one kind run at once.
    pub fn cores(&self) -> usize {
        self.sandbox.width
    }
}

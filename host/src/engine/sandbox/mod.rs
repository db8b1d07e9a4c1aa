//! Runs the components: a fresh instance for each call, on the caller's thread, within limits.

pub mod api;
mod cache;
mod clock;
mod components;
mod engine;
mod failure;
mod imports;
mod lending;
mod lift;
mod limits;
mod runtime;
mod slots;
mod spool;
#[cfg(test)]
mod tests;

pub(crate) use api::exports;
pub use components::{
    ANALYSIS, Asked, COMPONENTS, Component, DOCUMENTS, EXTENDED, Grant, PAGES, PROVENANCE, Purpose, all_digests,
    readers_digest,
};
pub use engine::Engine;
pub use lift::{Lift, broken, ensure, lift_list};
pub(crate) use lift::{lift_enum, lift_record};
pub use slots::Permit;

use crate::engine::base::text::printable;
use crate::engine::base::{Code, Config, Error, Observer, Result};
use limits::{Limits, Shortage};
use runtime::Runtime;
use slots::Slots;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use wasmtime::UpdateDeadline;
use wasmtime::component::Instance;

/// The most that a call may hand back, unless it returns a picture or a list of tags.
pub const SMALL_RESULT: usize = 4 << 20;
/// Wiping more memory than this takes long enough to be worth a thread, so that the answer need not wait.
const WIPE_ASIDE_ABOVE: u64 = 16 << 20;
/// A call waits this long between tries while calls on headers hold the memory that it needs.
const MEMORY_PAUSE: Duration = Duration::from_millis(50);

pub type Store = wasmtime::Store<Limits>;

/// Each lane has a slot for every core, so that a cheap call never queues behind a dear one.
#[derive(Clone, Copy, PartialEq)]
pub enum Lane {
    /// Milliseconds: no pixels are decoded.
    Headers,
    /// A call decodes one or two images once.
    Decoding,
    /// A call takes seconds, for pixel checks or work on whole folders.
    Analysis,
}

const LANES: usize = 3;

pub struct Sandbox {
    config: Config,
    runtime: OnceLock<Result<Runtime>>,
    /// This says how many instances run at once in one lane.
    pub width: usize,
    lanes: [Arc<Slots>; LANES],
    memory: Arc<AtomicU64>,
    /// The one call that waits for the memory to clear holds this.
    memory_queue: Arc<Slots>,
}

/// This says how a job ended, other than with its own result.
pub enum AttemptError {
    Failed(Error),
    /// Other instances held the memory, so it may fit once it runs alone.
    MemoryBusy,
}

impl From<Error> for AttemptError {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

pub trait Job<T>: FnMut(&mut Store, &Instance) -> wasmtime::Result<T> {}

impl<T, F: FnMut(&mut Store, &Instance) -> wasmtime::Result<T>> Job<T> for F {}

impl Sandbox {
    pub fn new(config: &Config) -> Self {
        let width = std::thread::available_parallelism().map_or(2, usize::from).clamp(2, 64);
        Self {
            config: config.clone(),
            runtime: OnceLock::new(),
            width,
            lanes: std::array::from_fn(|_| Slots::new(width)),
            memory: Arc::default(),
            memory_queue: Slots::new(1),
        }
    }

    fn runtime(&self) -> Result<&Runtime> {
        self.runtime.get_or_init(|| Runtime::new(&self.config, LANES * self.width)).as_ref().map_err(Error::clone)
    }

    /// Compiles the component now, unless the cache has it.
    pub fn prepare(&self, component: &'static Component) -> Result<()> {
        self.runtime()?.component(component).map(drop)
    }

    /// Runs `job` on a fresh instance.
    ///
    /// The job may fail with an `Error` of its own; any other failure is laid on the guest. If other jobs held the
    /// memory that it needed, it runs again with only calls on headers beside it.
    pub fn run<T>(
        &self,
        component: &'static Component,
        lane: Lane,
        observer: &Arc<dyn Observer>,
        mut job: impl Job<T>,
    ) -> Result<T> {
        self.prepare(component)?;
        let permit = self.lanes[lane as usize].take(1, &**observer)?;
        match self.attempt(component, permit, observer, &mut job) {
            Ok(value) => return Ok(value),
            Err(AttemptError::Failed(error)) => return Err(error),
            Err(AttemptError::MemoryBusy) => {}
        }
        let _first_in_line = self.memory_queue.take(1, &**observer)?;
        loop {
            let permit = self.lanes[Lane::Analysis as usize].take(self.width, &**observer)?;
            let _decoding = self.lanes[Lane::Decoding as usize].take(self.width, &**observer)?;
            match self.attempt(component, permit, observer, &mut job) {
                Ok(value) => return Ok(value),
                Err(AttemptError::Failed(error)) => return Err(error),
                Err(AttemptError::MemoryBusy) => {}
            }
            std::thread::sleep(MEMORY_PAUSE);
        }
    }

    /// A slot for an instance that helps another, if a core has nothing to do.
    pub fn idle_permit(&self, lane: Lane) -> Option<Permit> {
        self.lanes[lane as usize].take_idle()
    }

    pub fn attempt<T>(
        &self,
        component: &'static Component,
        permit: Permit,
        observer: &Arc<dyn Observer>,
        mut job: impl Job<T>,
    ) -> Result<T, AttemptError> {
        let runtime = self.runtime()?;
        let (ready, _ticking) = (runtime.component(component)?, runtime.clock.keep_ticking());
        let limits = Limits::new(self.config.max_memory_bytes, component.memory_divisor, self.memory.clone());
        let mut store = Store::new(ready.engine(), limits);
        store.limiter(|limits| limits);
        store.set_hostcall_fuel(SMALL_RESULT);
        let (observer, timeout) = (observer.clone(), self.config.timeout);
        store.set_epoch_deadline(1);
        store.epoch_deadline_callback(move |store| {
            if observer.is_cancelled() {
                Err(Error::cancelled().into())
            } else if store.data().started.elapsed() > timeout {
                Err(Error::timeout("analysis", timeout).into())
            } else {
                Ok(UpdateDeadline::Continue(1))
            }
        });
        let result = ready.instantiate(&mut store).and_then(|instance| job(&mut store, &instance));
        let result = result.map_err(|error| explain(error, store.data().shortage, store.data().instance_cap));
        // The slot is freed only after its memory is wiped.
        let is_large = store.data().reserved > WIPE_ASIDE_ABOVE;
        let spent = (store, permit);
        if is_large && result.is_ok() {
            let _ = std::thread::Builder::new().spawn(move || drop(spent));
        }
        result
    }
}

fn explain(error: wasmtime::Error, shortage: Option<Shortage>, cap: u64) -> AttemptError {
    AttemptError::Failed(match (error.downcast::<Error>(), shortage) {
        (Ok(error), _) => error,
        (_, Some(Shortage::Shared)) => return AttemptError::MemoryBusy,
        (_, Some(Shortage::Own(wanted))) => Error::over_limit(
            "The analysis needs at least",
            wanted,
            cap,
            "bytes of memory",
            "IMAGE_FORENSICS_MAX_MEMORY_BYTES",
        ),
        (Err(error), None) if error.is::<wasmtime::Trap>() || error.is::<imports::Refused>() => {
            Error::new(Code::ParseError, "The file cannot be read: it crashed its decoder, inside the sandbox.")
        }
        (Err(error), None) if format!("{error:#}").contains("fuel") => lift::broken("is too large"),
        (Err(error), None) => Error::internal(printable(&format!("{error:#}"), 300)),
    })
}

//! Runs the components: a fresh instance for each call, on the caller's thread, within limits.

pub mod api;
mod cache;
mod clock;
mod imports;
pub mod lift;
mod limits;
mod runtime;
mod slots;
#[cfg(test)]
mod tests;

pub use cache::{create_private_dir, lock_folder};
pub use slots::Turn;

use super::error::{Code, Error, Result};
use super::{Config, Observer};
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
/// Between the tries of a call that calls on headers crowd out of the memory.
const CROWDED_PAUSE: Duration = Duration::from_millis(50);

pub type Store = wasmtime::Store<Limits>;

/// An embedded component, compiled when it is first needed.
pub struct Guest {
    pub name: &'static str,
    pub digest: &'static str,
    pub wasm: &'static [u8],
}

macro_rules! embedded {
    ($name:literal) => {
        Guest {
            name: $name,
            digest: env!(concat!($name, "_digest")),
            wasm: include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".wasm")),
        }
    };
}

pub static ANALYSIS: Guest = embedded!("analysis");
pub static DOCUMENTS: Guest = embedded!("documents");
pub static EXTENDED: Guest = embedded!("extended");
pub static PROVENANCE: Guest = embedded!("provenance");

/// Each lane has a slot for every core, so that a cheap call never queues behind a dear one.
#[derive(Clone, Copy, PartialEq)]
pub enum Lane {
    /// Milliseconds: no pixels are decoded.
    Headers,
    /// One decoding of one or two images.
    Decoding,
    /// Seconds: pixel checks, and work on whole folders.
    Analysis,
}

const LANES: usize = 3;

pub struct Sandbox {
    config: Config,
    runtime: OnceLock<Result<Runtime>>,
    /// How many instances run at once in one lane.
    pub width: usize,
    lanes: [Arc<Slots>; LANES],
    memory: Arc<AtomicU64>,
    /// Held by the one crowded call that waits for the memory to clear.
    crowded: Arc<Slots>,
}

/// How a job ended, other than with its own result.
pub enum Halt {
    Failed(Error),
    /// It may fit once it runs alone.
    Crowded,
}

impl From<Error> for Halt {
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
            crowded: Slots::new(1),
        }
    }

    fn runtime(&self) -> Result<&Runtime> {
        self.runtime.get_or_init(|| Runtime::new(&self.config, LANES * self.width)).as_ref().map_err(Error::clone)
    }

    /// Compiles the component now, unless the cache has it.
    pub fn prepare(&self, guest: &'static Guest) -> Result<()> {
        self.runtime()?.component(guest).map(drop)
    }

    /// Runs `job` on a fresh instance.
    ///
    /// The job may fail with an `Error` of its own; any other failure is laid on the guest. If other jobs held the
    /// memory that it needed, it runs again with only calls on headers beside it.
    pub fn run<T>(
        &self,
        guest: &'static Guest,
        lane: Lane,
        observer: &Arc<dyn Observer>,
        mut job: impl Job<T>,
    ) -> Result<T> {
        self.prepare(guest)?;
        let turn = self.lanes[lane as usize].take(1, &**observer)?;
        match self.attempt(guest, turn, observer, &mut job) {
            Ok(value) => return Ok(value),
            Err(Halt::Failed(error)) => return Err(error),
            Err(Halt::Crowded) => {}
        }
        let _first_in_line = self.crowded.take(1, &**observer)?;
        loop {
            let turn = self.lanes[Lane::Analysis as usize].take(self.width, &**observer)?;
            let _decoding = self.lanes[Lane::Decoding as usize].take(self.width, &**observer)?;
            match self.attempt(guest, turn, observer, &mut job) {
                Ok(value) => return Ok(value),
                Err(Halt::Failed(error)) => return Err(error),
                Err(Halt::Crowded) => {}
            }
            std::thread::sleep(CROWDED_PAUSE);
        }
    }

    /// A slot for an instance that helps another, if a core has nothing to do.
    pub fn idle_turn(&self, lane: Lane) -> Option<Turn> {
        self.lanes[lane as usize].take_idle()
    }

    pub fn attempt<T>(
        &self,
        guest: &'static Guest,
        turn: Turn,
        observer: &Arc<dyn Observer>,
        mut job: impl Job<T>,
    ) -> Result<T, Halt> {
        let runtime = self.runtime()?;
        let (ready, _ticking) = (runtime.component(guest)?, runtime.clock.wind());
        let mut store = Store::new(ready.engine(), Limits::new(self.config.max_memory_bytes, self.memory.clone()));
        store.limiter(|limits| limits);
        store.set_hostcall_fuel(SMALL_RESULT);
        let (observer, timeout) = (observer.clone(), self.config.timeout);
        store.set_epoch_deadline(1);
        store.epoch_deadline_callback(move |store| match () {
            () if observer.is_cancelled() => Err(Error::cancelled().into()),
            () if store.data().started.elapsed() > timeout => Err(Error::timeout("analysis", timeout).into()),
            () => Ok(UpdateDeadline::Continue(1)),
        });
        let result = ready.instantiate(&mut store).and_then(|instance| job(&mut store, &instance));
        let result = result.map_err(|error| explain(error, store.data().shortage, store.data().own_cap));
        // The slot is freed only after its memory is wiped.
        let is_large = store.data().own > WIPE_ASIDE_ABOVE;
        let spent = (store, turn);
        if is_large && result.is_ok() {
            let _ = std::thread::Builder::new().spawn(move || drop(spent));
        }
        result
    }
}

fn explain(error: wasmtime::Error, shortage: Option<Shortage>, cap: u64) -> Halt {
    Halt::Failed(match (error.downcast::<Error>(), shortage) {
        (Ok(own), _) => own,
        (_, Some(Shortage::Shared)) => return Halt::Crowded,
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
        (Err(error), None) => Error::internal(super::text::printable(&format!("{error:#}"), 300)),
    })
}

//! Runs the components: a fresh instance for each call, off the async threads, within limits.

pub mod api;
mod cache;
pub mod checks;
mod imports;
mod limits;
#[cfg(test)]
mod tests;

pub use cache::create_private_dir;

use crate::error::{Code, Error, Result};
use crate::settings::Settings;
use futures::future::{BoxFuture, FutureExt, Shared};
use limits::{Limits, Shortage};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use tokio::sync::{Semaphore, oneshot};
use wasmtime::component::{Instance, InstancePre};
use wasmtime::{Config, Engine, PoolingAllocationConfig, UpdateDeadline};

const MAX_TABLE: usize = 100_000;
/// The most that a call may hand back, unless it returns a picture or a list of tags.
pub const SMALL_RESULT: usize = 4 << 20;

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
pub static EXTENDED: Guest = embedded!("extended");
pub static PROVENANCE: Guest = embedded!("provenance");

type Compilation = Shared<BoxFuture<'static, Result<InstancePre<Limits>>>>;

pub struct Sandbox {
    engine: OnceLock<Result<Engine>>,
    compiled: std::sync::Mutex<Vec<(&'static str, Compilation)>>,
    cache: PathBuf,
    /// How many instances run at once.
    pub width: usize,
    slots: Arc<Semaphore>,
    timeout: Duration,
    memory_cap: u64,
    memory: Arc<AtomicU64>,
}

/// How a job ended, other than with its own result.
enum Halt {
    Failed(Error),
    /// It may fit once it runs alone.
    Crowded,
}

impl Sandbox {
    pub fn new(settings: &Settings) -> Self {
        let width = std::thread::available_parallelism().map_or(2, usize::from).clamp(2, 64);
        Self {
            engine: OnceLock::new(),
            compiled: Default::default(),
            cache: settings.cache_dir.clone(),
            width,
            slots: Arc::new(Semaphore::new(width)),
            timeout: settings.timeout,
            memory_cap: settings.max_memory_bytes,
            memory: Arc::default(),
        }
    }

    fn engine(&self) -> Result<Engine> {
        let create = || {
            let mut pool = PoolingAllocationConfig::new();
            let slots = self.width as u32;
            pool.total_memories(slots).total_tables(4 * slots).table_elements(MAX_TABLE);
            // Memory that stays mapped between calls saves a third of a large decode in page faults.
            pool.linear_memory_keep_resident(128 << 20).pagemap_scan(wasmtime::Enabled::Auto);
            let mut config = Config::new();
            config.epoch_interruption(true).allocation_strategy(pool);
            config.wasm_backtrace_max_frames(None).generate_address_map(false);
            #[cfg(unix)]
            config.native_unwind_info(false);
            if std::env::var_os("IMAGE_FORENSICS_PERF_MAP").is_some() {
                config.profiler(wasmtime::ProfilingStrategy::PerfMap);
            }
            Engine::new(&config).map_err(Error::internal)
        };
        self.engine.get_or_init(create).clone()
    }

    /// A caller that gives up does not take the compilation with it.
    fn compiled(&self, guest: &'static Guest) -> Compilation {
        let mut compiled = self.compiled.lock().expect("no holder panics");
        if let Some((_, compilation)) = compiled.iter().find(|(name, _)| *name == guest.name) {
            return compilation.clone();
        }
        let (engine, cache) = (self.engine(), self.cache.clone());
        let task = tokio::task::spawn_blocking(move || {
            let engine = engine?;
            let component = cache::component(&engine, &cache, &format!("{}-{}", guest.name, guest.digest), guest.wasm)
                .map_err(Error::internal)?;
            let linker = imports::linker(&engine, &component, guest.name == PROVENANCE.name);
            linker.and_then(|linker| linker.instantiate_pre(&component)).map_err(Error::internal)
        });
        let compilation = task.map(|joined| joined.map_err(Error::internal)?).boxed().shared();
        compiled.push((guest.name, compilation.clone()));
        compilation
    }

    /// Runs `job` on a fresh instance. Dropping the future stops the guest.
    ///
    /// The job may fail with an `Error` of its own; any other failure is laid on the guest. It runs
    /// a second time, alone, if other jobs held the memory that it needed.
    pub async fn run<T, F>(&self, guest: &'static Guest, job: F) -> Result<T>
    where
        T: Send + 'static,
        F: Fn(&mut Store, &Instance) -> wasmtime::Result<T> + Send + Sync + 'static,
    {
        let (ready, job) = (self.compiled(guest).await?, Arc::new(job));
        for slots in [1, self.width as u32] {
            match self.attempt(ready.clone(), slots, job.clone()).await {
                Ok(value) => return Ok(value),
                Err(Halt::Failed(error)) => return Err(error),
                Err(Halt::Crowded) => {}
            }
        }
        Err(Error::internal("memory was short in an empty sandbox"))
    }

    async fn attempt<T, F>(&self, ready: InstancePre<Limits>, slots: u32, job: Arc<F>) -> Result<T, Halt>
    where
        T: Send + 'static,
        F: Fn(&mut Store, &Instance) -> wasmtime::Result<T> + Send + Sync + 'static,
    {
        let permit = self.slots.clone().acquire_many_owned(slots).await.expect("the semaphore is never closed");
        let (cap, limits) = (self.memory_cap, Limits::new(self.memory_cap, self.memory.clone()));
        let stopper = Stopper { engine: ready.engine().clone(), stop: Arc::default() };
        let (stop, (sender, receiver)) = (stopper.stop.clone(), oneshot::channel());
        tokio::task::spawn_blocking(move || {
            let mut store = Store::new(ready.engine(), limits);
            store.limiter(|limits| limits);
            store.set_hostcall_fuel(SMALL_RESULT);
            store.set_epoch_deadline(1);
            store.epoch_deadline_callback(move |_| {
                Ok(if stop.load(SeqCst) { UpdateDeadline::Interrupt } else { UpdateDeadline::Continue(1) })
            });
            let result = ready.instantiate(&mut store).and_then(|instance| job(&mut store, &instance));
            // The answer goes out before the instance's memory is wiped, and the slot is freed after.
            let _ = sender.send(result.map_err(|error| explain(error, store.data().shortage, cap)));
            drop((job, store, permit));
        });
        let seconds = self.timeout.as_secs_f64();
        let late = || {
            Error::new(Code::Timeout, format!("The analysis took more than {seconds} seconds (REQUEST_TIMEOUT)."))
                .with("limit", seconds)
                .with("setting", "REQUEST_TIMEOUT")
        };
        let received = tokio::time::timeout(self.timeout, receiver).await.map_err(|_| Halt::Failed(late()))?;
        received.map_err(|_| Halt::Failed(Error::internal("the sandbox thread panicked")))?
    }
}

fn explain(error: wasmtime::Error, shortage: Option<Shortage>, cap: u64) -> Halt {
    Halt::Failed(match (error.downcast::<Error>(), shortage) {
        (Ok(own), _) => own,
        (_, Some(Shortage::Shared)) => return Halt::Crowded,
        (_, Some(Shortage::Own(wanted))) => Error::over_limit(
            "The analysis needs at least",
            wanted,
            cap.min(1 << 32),
            "bytes of memory",
            "IMAGE_FORENSICS_MAX_MEMORY_BYTES",
        ),
        (Err(error), None) if format!("{error:#}").contains("fuel") => checks::broken("is too large"),
        (Err(_), None) => {
            Error::new(Code::ParseError, "The file cannot be read: it crashed its decoder, inside the sandbox.")
        }
    })
}

/// Interrupts its job when dropped, unless that has ended.
struct Stopper {
    engine: Engine,
    /// The job's store holds the only other reference.
    stop: Arc<AtomicBool>,
}

impl Drop for Stopper {
    fn drop(&mut self) {
        let (engine, stop) = (self.engine.clone(), Arc::downgrade(&self.stop));
        self.stop.store(true, SeqCst);
        // One tick can slip between a store's look at the flag and its next deadline.
        tokio::spawn(async move {
            while stop.strong_count() > 0 {
                engine.increment_epoch();
                tokio::time::sleep(Duration::from_millis(2)).await;
            }
        });
    }
}

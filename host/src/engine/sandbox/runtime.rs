//! wasmtime, set up for our guests, with each component compiled once.

use super::clock::Clock;
use super::limits::{Limits, MAX_TABLE};
use super::{cache, imports};
use crate::engine::base::{Config, Error, Result};
use crate::engine::sandbox::Component;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};
use wasmtime::component::InstancePre;
use wasmtime::{Engine, PoolingAllocationConfig};

/// Memory that stays mapped between calls saves a third of a large decode in page faults.
const MAX_RESIDENT: u64 = 128 << 20;
/// All idle slots together keep at most this share of the budget.
const RESIDENT_SHARE: u64 = 6;

type Compilation = Arc<OnceLock<Result<InstancePre<Limits>>>>;

pub struct Runtime {
    engine: Engine,
    cache: Option<PathBuf>,
    compiled: Mutex<HashMap<&'static str, Compilation>>,
    pub clock: Clock,
}

fn settings() -> wasmtime::Config {
    let mut settings = wasmtime::Config::new();
    settings.epoch_interruption(true).wasm_backtrace_max_frames(None).generate_address_map(false);
    #[cfg(unix)]
    settings.native_unwind_info(false);
    // Mach ports do not survive `fork`, which Python and any program that starts another may call. Signals do.
    settings.macos_use_mach_ports(false);
    if std::env::var_os("IMAGE_FORENSICS_PERF_MAP").is_some() {
        settings.profiler(wasmtime::ProfilingStrategy::PerfMap);
    }
    settings
}

fn pooled(config: &Config, slots: usize) -> wasmtime::Result<Engine> {
    let resident = MAX_RESIDENT.min(config.max_memory_bytes / RESIDENT_SHARE / slots as u64);
    let mut pool = PoolingAllocationConfig::new();
    pool.total_memories(slots as u32).total_tables(4 * slots as u32).table_elements(MAX_TABLE);
    pool.linear_memory_keep_resident(resident as usize).pagemap_scan(wasmtime::Enabled::Auto);
    Engine::new(settings().allocation_strategy(pool))
}

/// Makes an engine for a process whose address space is limited. The pool sets 4 GiB of addresses aside for each slot,
/// which spares the guest its bounds checks; here memory is mapped as it grows, and moved if need be.
fn on_demand() -> wasmtime::Result<Engine> {
    const GUARD: u64 = 64 << 10;
    const ROOM_TO_GROW: u64 = 256 << 20;
    Engine::new(settings().memory_reservation(0).memory_reservation_for_growth(ROOM_TO_GROW).memory_guard_size(GUARD))
}

impl Runtime {
    pub fn new(config: &Config, slots: usize) -> Result<Self> {
        let engine = pooled(config, slots).or_else(|_| on_demand()).map_err(Error::internal)?;
        let clock = Clock::new(engine.clone()).map_err(Error::internal)?;
        Ok(Self { engine, cache: config.cache_dir.clone(), compiled: Mutex::default(), clock })
    }

    pub fn component(&self, component: &'static Component) -> Result<InstancePre<Limits>> {
        let compilation = self.compiled.lock().expect("no holder panics").entry(component.name).or_default().clone();
        let compile = || {
            let label = format!("{}-{}", component.name, component.digest);
            let compiled = cache::component(&self.engine, self.cache.as_deref(), &label, component.wasm)?;
            imports::linker(&self.engine, &compiled, component.grants)?.instantiate_pre(&compiled)
        };
        compilation.get_or_init(|| compile().map_err(Error::internal)).clone()
    }
}

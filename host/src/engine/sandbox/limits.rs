//! What one instance may use: its time, its file, and its share of the one memory budget that all running instances,
//! and the host's copies for them, draw on.

use crate::engine::base::Input;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};
use wasmtime::{ResourceLimiter, Result, bail};

/// A 32-bit guest can address no more.
const ADDRESS_SPACE: u64 = (1 << 32) - (1 << 16);
/// The copy of a result this small is not worth counting.
const UNCOUNTED_COPY: usize = 32 << 20;
/// A share of the budget is never less than a frame of 8K video needs.
const MIN_SHARE: u64 = 512 << 20;
pub const MAX_TABLE: usize = 100_000;

#[derive(Clone, Copy)]
pub enum Shortage {
    /// The instance wanted this much, which is too much even with the budget to itself.
    Own(u64),
    /// Other instances hold what it needs.
    Shared,
}

pub struct Limits {
    cap: u64,
    all: Arc<AtomicU64>,
    /// This instance alone may take this much.
    pub instance_cap: u64,
    pub reserved: u64,
    pub shortage: Option<Shortage>,
    /// The timeout counts from here.
    pub started: Instant,
    /// The file that it may read ranges of.
    pub lent: Option<Input>,
    /// This says whether its result may be as large as its memory, which then counts twice: the host's copy is made
    /// beside it.
    pub is_copied_out: bool,
}

impl Limits {
    /// The instance may take `cap` divided by `divisor`.
    pub fn new(cap: u64, divisor: u64, all: Arc<AtomicU64>) -> Self {
        let (instance_cap, started) = ((cap / divisor).max(MIN_SHARE).min(cap).min(ADDRESS_SPACE), Instant::now());
        Self { cap, all, instance_cap, reserved: 0, shortage: None, started, lent: None, is_copied_out: false }
    }

    /// Lends a file that the instance will read from end to end, and gives it the time for that. Returns its length.
    pub fn lend_for_one_pass(&mut self, file: &Input) -> u64 {
        /// A slow disk and a busy core still hash this many bytes in a second.
        const BYTES_PER_SECOND: u64 = 20 << 20;
        self.started += Duration::from_secs(file.length() / BYTES_PER_SECOND);
        self.lent.insert(file.clone()).length()
    }

    /// Takes bytes from the budget for as long as the instance lives.
    pub fn reserve(&mut self, more: u64) -> Result<()> {
        let fits = |all: u64| Some(all + more).filter(|&all| all <= self.cap);
        if self.reserved + more > self.instance_cap {
            self.shortage = Some(Shortage::Own(self.reserved + more));
        } else if self.all.fetch_update(Relaxed, Relaxed, fits).is_err() {
            self.shortage = Some(Shortage::Shared);
        } else {
            self.reserved += more;
            return Ok(());
        }
        bail!("out of memory")
    }
}

impl ResourceLimiter for Limits {
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> Result<bool> {
        let copy = if self.is_copied_out { desired.saturating_sub(current.max(UNCOUNTED_COPY)) as u64 } else { 0 };
        self.instance_cap = (self.instance_cap + copy).min(self.cap);
        self.reserve((desired - current) as u64 + copy).map(|()| true)
    }

    fn table_growing(&mut self, _: usize, desired: usize, _: Option<usize>) -> Result<bool> {
        Ok(desired <= MAX_TABLE)
    }
}

impl Drop for Limits {
    fn drop(&mut self) {
        self.all.fetch_sub(self.reserved, Relaxed);
    }
}

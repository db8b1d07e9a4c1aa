//! One memory budget that all running instances draw on.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use wasmtime::{ResourceLimiter, Result, bail};

/// A 32-bit guest can address no more.
const ADDRESS_SPACE: u64 = (1 << 32) - (1 << 16);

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
    own: u64,
    pub shortage: Option<Shortage>,
}

impl Limits {
    pub fn new(cap: u64, all: Arc<AtomicU64>) -> Self {
        Self { cap, all, own: 0, shortage: None }
    }
}

impl ResourceLimiter for Limits {
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> Result<bool> {
        let more = (desired - current) as u64;
        if self.own + more > self.cap.min(ADDRESS_SPACE) {
            self.shortage = Some(Shortage::Own(self.own + more));
        } else if self
            .all
            .fetch_update(Relaxed, Relaxed, |all| Some(all + more).filter(|&all| all <= self.cap))
            .is_err()
        {
            self.shortage = Some(Shortage::Shared);
        } else {
            self.own += more;
            return Ok(true);
        }
        bail!("out of memory")
    }

    fn table_growing(&mut self, _: usize, desired: usize, _: Option<usize>) -> Result<bool> {
        Ok(desired <= super::MAX_TABLE)
    }
}

impl Drop for Limits {
    fn drop(&mut self) {
        self.all.fetch_sub(self.own, Relaxed);
    }
}

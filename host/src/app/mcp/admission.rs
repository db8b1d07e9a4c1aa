//! How many calls may be under way, and how much their requests may hold.

use crate::app::settings::Settings;
use crate::app::tools::RawArguments;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// So many calls of one kind run at once. Each holds a thread, and files or a download.
const MAX_ACTIVE: usize = 32;
/// So many calls of all kinds may be active or waiting.
pub const MAX_ADMITTED: usize = 544;
/// A request up to this size waits for no other. Only `data:` URLs make one larger.
pub const SMALL_REQUEST: u64 = 64 << 10;
/// Large requests get the memory budget divided by this. A request is held about three times over while its call runs.
const REQUEST_SHARE: u64 = 24;

/// Bytes that large requests share.
pub struct RequestBudget {
    kibibytes: Arc<Semaphore>,
    size: u32,
}

impl RequestBudget {
    pub fn new(settings: &Settings) -> Self {
        let size = ((settings.engine.max_memory_bytes / REQUEST_SHARE) >> 10) as u32;
        Self { kibibytes: Semaphore::new(size as usize).into(), size }
    }

    /// One request that is larger than the budget has it to itself.
    pub async fn take(&self, bytes: u64) -> Option<OwnedSemaphorePermit> {
        let wanted = (bytes > SMALL_REQUEST).then(|| (bytes >> 10).min(self.size.into()) as u32)?;
        self.kibibytes.clone().acquire_many_owned(wanted).await.ok()
    }
}

pub struct Admission {
    pub admitted: Semaphore,
    /// The calls under way draw on this. A transport passes a large request on only once it would fit.
    pub requests: RequestBudget,
    /// By tool and depth, so that cheap calls never queue behind dear ones.
    active: Mutex<HashMap<(&'static str, bool), Arc<Semaphore>>>,
}

impl Admission {
    pub fn new(settings: &Settings) -> Self {
        Self {
            admitted: Semaphore::new(MAX_ADMITTED),
            requests: RequestBudget::new(settings),
            active: Mutex::default(),
        }
    }

    pub async fn permits(&self, tool: &'static str, arguments: &RawArguments) -> [Option<OwnedSemaphorePermit>; 2] {
        let depth = arguments.0.get("depth").and_then(|depth| depth.as_str());
        let kind = (tool, depth.is_some_and(|depth| depth.trim().eq_ignore_ascii_case("quick")));
        let fresh = || Semaphore::new(MAX_ACTIVE).into();
        let active = self.active.lock().expect("no holder panics").entry(kind).or_insert_with(fresh).clone();
        let bytes = arguments.0.values().filter_map(|value| value.as_str()).map(|text| text.len() as u64).sum();
        [self.requests.take(bytes).await, active.acquire_owned().await.ok()]
    }
}

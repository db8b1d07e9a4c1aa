//! Keeps the last few long results, so that a further page, or a call that goes on from one, does not repeat the work.

use std::any::Any;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// A result that is no longer here is worked out again.
const MAX_KEPT: usize = 4;
/// After this a folder may well have changed.
const KEPT_FOR: Duration = Duration::from_secs(600);

/// A digest of a tool's name and of all arguments but the cursor.
pub type CallKey = [u8; 32];

struct Kept {
    key: CallKey,
    since: Instant,
    result: Arc<dyn Any + Send + Sync>,
}

#[derive(Default)]
pub struct PageCache(Mutex<VecDeque<Kept>>);

impl PageCache {
    /// Gives the results of this call, the latest first.
    pub fn results<T: Any + Send + Sync>(&self, key: CallKey) -> Vec<Arc<T>> {
        let mut all = self.0.lock().expect("no holder panics");
        all.retain(|kept| kept.since.elapsed() < KEPT_FOR);
        all.iter().filter(|kept| kept.key == key).filter_map(|kept| kept.result.clone().downcast().ok()).collect()
    }

    pub fn forget(&self, key: CallKey) {
        self.0.lock().expect("no holder panics").retain(|kept| kept.key != key);
    }

    pub fn keep(&self, key: CallKey, result: impl Any + Send + Sync) {
        let mut all = self.0.lock().expect("no holder panics");
        all.push_front(Kept { key, since: Instant::now(), result: Arc::new(result) });
        all.truncate(MAX_KEPT);
    }
}

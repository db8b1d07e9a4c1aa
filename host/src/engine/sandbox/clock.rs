//! Makes running guests look up every few milliseconds, so that they notice a deadline or a cancellation.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread::{self, Thread};
use std::time::Duration;
use wasmtime::Engine;

const TICK: Duration = Duration::from_millis(10);

/// Its thread sleeps while no guest runs, and ends when this is dropped.
pub struct Clock {
    running: Option<Arc<AtomicUsize>>,
    thread: Thread,
}

/// Keeps the clock ticking.
pub struct Ticking(Arc<AtomicUsize>);

impl Clock {
    pub fn new(engine: Engine) -> std::io::Result<Self> {
        let running = Arc::new(AtomicUsize::new(0));
        let watched = Arc::downgrade(&running);
        let tick = move || {
            while let Some(count) = watched.upgrade().map(|running| running.load(SeqCst)) {
                if count == 0 {
                    thread::park()
                } else {
                    thread::sleep(TICK)
                }
                engine.increment_epoch();
            }
        };
        Ok(Self { running: Some(running), thread: thread::Builder::new().spawn(tick)?.thread().clone() })
    }

    pub fn keep_ticking(&self) -> Ticking {
        let running = self.running.clone().unwrap_or_default();
        running.fetch_add(1, SeqCst);
        self.thread.unpark();
        Ticking(running)
    }
}

impl Drop for Ticking {
    fn drop(&mut self) {
        self.0.fetch_sub(1, SeqCst);
    }
}

impl Drop for Clock {
    fn drop(&mut self) {
        self.running = None;
        self.thread.unpark();
    }
}

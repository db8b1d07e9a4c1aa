//! The time after which a stage of a job starts no new work, so that a call can answer with what it has.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

/// The default never passes.
#[derive(Default)]
pub struct Deadline {
    end: Option<Instant>,
    has_worked: AtomicBool,
}

impl Deadline {
    /// This is the reason that is given for what was left.
    pub const LEFT: &str = "There was no time left for it. Make the same call again, and it goes on.";

    pub fn at(end: Option<Instant>) -> Self {
        Self { end, has_worked: false.into() }
    }

    /// It does not pass before some work is done, so that each call gets further than the last.
    pub fn has_passed(&self) -> bool {
        self.has_worked.load(Relaxed) && self.end.is_some_and(|end| Instant::now() > end)
    }

    pub fn note_work(&self) {
        self.has_worked.store(true, Relaxed);
    }
}

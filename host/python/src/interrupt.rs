//! Lets Ctrl-C end a call, although the call does not hold the GIL.

use image_forensics::Observer;
use pyo3::prelude::*;
use std::sync::Mutex;
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

/// Each look takes the GIL from the other threads.
const LOOK_EVERY: Duration = Duration::from_millis(200);

pub struct Interrupt {
    /// Python runs its signal handlers on no thread of ours.
    caller: ThreadId,
    last_look: Mutex<Instant>,
    raised: Mutex<Option<PyErr>>,
}

impl Interrupt {
    pub fn new() -> Self {
        Self { caller: thread::current().id(), last_look: Instant::now().into(), raised: None.into() }
    }

    /// Gives what a signal handler has raised.
    pub fn take(&self) -> Option<PyErr> {
        self.raised.lock().expect("no holder panics").take()
    }

    fn is_time_to_look(&self) -> bool {
        let mut last = self.last_look.lock().expect("no holder panics");
        let is_due = thread::current().id() == self.caller && last.elapsed() > LOOK_EVERY;
        if is_due {
            *last = Instant::now();
        }
        is_due
    }
}

impl Observer for Interrupt {
    fn is_cancelled(&self) -> bool {
        let raised = self.is_time_to_look().then(|| Python::try_attach(|py| py.check_signals())?.err()).flatten();
        let mut kept = self.raised.lock().expect("no holder panics");
        if kept.is_none() {
            *kept = raised;
        }
        kept.is_some()
    }
}

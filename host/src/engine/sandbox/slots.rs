//! Permits to run an instance: first come, first served.

use crate::engine::base::{Error, Observer, Result};
use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

/// How soon a waiting call notices that it was cancelled.
const LOOK_UP_AFTER: Duration = Duration::from_millis(50);

struct State {
    free: usize,
    /// The tickets of the waiting calls.
    queue: VecDeque<u64>,
    next_ticket: u64,
}

pub struct Slots {
    state: Mutex<State>,
    changed: Condvar,
}

/// Gives its slots back when dropped.
pub struct Permit {
    slots: Arc<Slots>,
    count: usize,
}

impl Slots {
    pub fn new(count: usize) -> Arc<Self> {
        Self { state: State { free: count, queue: VecDeque::new(), next_ticket: 0 }.into(), changed: Condvar::new() }
            .into()
    }

    pub fn take(self: &Arc<Self>, count: usize, observer: &dyn Observer) -> Result<Permit> {
        let mut state = self.state.lock().expect("no holder panics");
        let ticket = state.next_ticket;
        state.next_ticket += 1;
        state.queue.push_back(ticket);
        let is_due = |state: &State| state.queue.front() == Some(&ticket) && state.free >= count;
        let outcome = loop {
            if observer.is_cancelled() {
                break Err(Error::cancelled());
            } else if is_due(&state) {
                state.free -= count;
                break Ok(Permit { slots: self.clone(), count });
            }
            state = self.changed.wait_timeout(state, LOOK_UP_AFTER).expect("no holder panics").0;
        };
        state.queue.retain(|&waiting| waiting != ticket);
        self.changed.notify_all();
        outcome
    }

    /// One slot, if it is free and nobody is waiting.
    pub fn take_idle(self: &Arc<Self>) -> Option<Permit> {
        let mut state = self.state.lock().expect("no holder panics");
        state.free = state.free.checked_sub(1).filter(|_| state.queue.is_empty())?;
        Some(Permit { slots: self.clone(), count: 1 })
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        self.slots.state.lock().expect("no holder panics").free += self.count;
        self.slots.changed.notify_all();
    }
}

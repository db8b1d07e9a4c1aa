//! Questions that are waiting for an answer, for clients that have no session.
//!
//! The client holds only a random ticket. What was asked stays here, so it cannot be altered, and
//! a ticket is gone once it has been shown.

use sha2::{Digest, Sha256};
use std::collections::VecDeque;
use std::sync::Mutex;
use std::time::{Duration, Instant};
use subtle::ConstantTimeEq;

/// This says how long a person has to answer.
pub const PATIENCE: Duration = Duration::from_secs(600);
const MAX_WAITING: usize = 4096;

struct Waiting {
    ticket: String,
    subject: [u8; 32],
    asked: Instant,
}

#[derive(Default)]
pub struct Tickets(Mutex<VecDeque<Waiting>>);

impl Tickets {
    pub fn issue(&self, subject: &str) -> Result<String, getrandom::Error> {
        let mut random = [0; 24];
        getrandom::fill(&mut random)?;
        let mut waiting = self.0.lock().expect("no holder panics");
        if waiting.len() == MAX_WAITING {
            waiting.pop_front();
        }
        waiting.push_back(Waiting {
            ticket: hex::encode(random),
            subject: Sha256::digest(subject).into(),
            asked: Instant::now(),
        });
        Ok(hex::encode(random))
    }

    /// Says whether the ticket was issued for this very subject, recently, and is unused.
    pub fn redeem(&self, ticket: &str, subject: &str) -> bool {
        let mut waiting = self.0.lock().expect("no holder panics");
        let request = waiting
            .iter()
            .position(|waiter| waiter.ticket.as_bytes().ct_eq(ticket.as_bytes()).into())
            .and_then(|at| waiting.remove(at));
        request.is_some_and(|request| request.subject == *Sha256::digest(subject) && request.asked.elapsed() < PATIENCE)
    }
}

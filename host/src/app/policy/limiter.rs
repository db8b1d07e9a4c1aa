//! Sliding-window rate limits, in bounded memory.

use super::RateLimit;
use std::collections::{HashMap, VecDeque};
use std::net::IpAddr;
use std::sync::Mutex;
use std::time::{Duration, Instant};

/// When this many callers and tools are being counted, a new one waits for a place.
const MAX_COUNTERS: usize = 10_000;

type Key = (Option<IpAddr>, &'static str);

/// This holds, for each caller and tool, when each counted call stops counting.
#[derive(Default)]
pub struct Limiter(Mutex<HashMap<Key, VecDeque<Instant>>>);

impl Limiter {
    /// The wait, if the limit is reached. Otherwise the call is counted, unless it is only a `trial`.
    pub fn admit(&self, key: Key, limit: RateLimit, now: Instant, trial: bool) -> Result<(), Duration> {
        let (mut counters, window) =
            (self.0.lock().expect("no holder panics"), Duration::from_secs(limit.window.get().into()));
        if counters.len() >= MAX_COUNTERS && !counters.contains_key(&key) {
            counters.retain(|_, ends| ends.back().is_some_and(|&end| end > now));
            if counters.len() >= MAX_COUNTERS {
                return Err(window);
            }
        }
        let ends = counters.entry(key).or_default();
        while ends.pop_front_if(|end| *end <= now).is_some() {}
        if ends.len() >= limit.max.get() as usize {
            return Err(ends[0] - now);
        }
        if !trial {
            ends.push_back(now + window);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_window_slides_and_the_table_stays_bounded() {
        let (limiter, start) = (Limiter::default(), Instant::now());
        let limit = RateLimit { max: 2.try_into().unwrap(), window: 10.try_into().unwrap() };
        let admit = |peer: u32, second| {
            limiter
                .admit((Some(peer.to_be_bytes().into()), "tool"), limit, start + Duration::from_secs(second), false)
                .map_err(|wait| wait.as_secs())
        };
        assert_eq!(
            [admit(0, 0), admit(0, 4), admit(0, 7), admit(1, 7), admit(0, 10), admit(0, 11)],
            [Ok(()), Ok(()), Err(3), Ok(()), Ok(()), Err(3)]
        );
        assert_eq!((2..20_000).take_while(|&peer| admit(peer, 12).is_ok()).count(), MAX_COUNTERS - 2);
        assert_eq!(admit(30_000, 23), Ok(()));
        assert_eq!(limiter.0.lock().unwrap().len(), 1);
    }
}

//! Works on a list with several threads, and hands over the results in the list's order.

use crate::engine::base::Result;
use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc;

/// `take` runs on this thread. Once it fails, no further item is started.
pub fn in_order<I: Sync, T: Send, E>(
    threads: usize,
    items: &[I],
    work: impl Fn(&I) -> T + Sync,
    mut take: impl FnMut(&I, T) -> Result<(), E>,
) -> Result<(), E> {
    if let [only] = items {
        return take(only, work(only));
    }
    let (next, work) = (&AtomicUsize::new(0), &work);
    std::thread::scope(|scope| {
        let (sender, results) = mpsc::sync_channel(threads);
        for sender in std::iter::repeat_n(sender, threads.min(items.len())) {
            scope.spawn(move || {
                let places = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
                places.map_while(|at| Some((at, work(items.get(at)?)))).try_for_each(|done| sender.send(done)).is_ok()
            });
        }
        let (mut early, mut due) = (BTreeMap::new(), 0);
        for (at, result) in results {
            early.insert(at, result);
            while let Some(result) = early.remove(&due) {
                take(&items[due], result)?;
                due += 1;
            }
        }
        Ok(())
    })
}

pub fn map<I: Sync, T: Send>(threads: usize, items: &[I], work: impl Fn(&I) -> T + Sync) -> Vec<T> {
    let mut all = Vec::new();
    let Ok(()) = in_order(threads, items, work, |_, result| {
        all.push(result);
        Ok::<_, Infallible>(())
    });
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_their_order_and_a_failure_ends_the_work() {
        let items: Vec<u64> = (0..200).collect();
        let slow_at_first = |&item: &u64| {
            std::thread::sleep(std::time::Duration::from_millis(if item == 0 { 20 } else { 0 }));
            item
        };
        assert_eq!(map(3, &items, slow_at_first), items);
        assert_eq!(map(3, &[], slow_at_first), [0; 0]);
        let started = AtomicUsize::new(0);
        let failed = in_order(1, &items, |_| started.fetch_add(1, Relaxed), |_, _| Err("stop"));
        assert!(failed == Err("stop") && started.into_inner() < 5);
    }
}

//! Keeps the last few long results, so that a further page does not repeat the work.

use super::Call;
use super::paging::Cursor;
use crate::Result;
use std::any::Any;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// A result that is no longer here is worked out again.
const MAX_KEPT: usize = 4;
/// After this a folder may well have changed.
const KEPT_FOR: Duration = Duration::from_secs(600);

struct Kept {
    source: String,
    checksum: u32,
    since: Instant,
    result: Arc<dyn Any + Send + Sync>,
}

#[derive(Default)]
pub struct Shelf(Mutex<VecDeque<Kept>>);

impl Shelf {
    fn find<T: Clone + 'static, const N: usize>(&self, source: &str, cursor: &str) -> Option<(T, Cursor<N>)> {
        let mut all = self.0.lock().expect("no holder panics");
        all.retain(|kept| kept.since.elapsed() < KEPT_FOR);
        all.iter().filter(|kept| kept.source == source).find_map(|kept| {
            let cursor = Cursor::with_checksum(Some(cursor), kept.checksum).ok()?;
            Some((kept.result.downcast_ref::<T>()?.clone(), cursor))
        })
    }

    fn put(&self, source: &str, checksum: u32, result: impl Any + Send + Sync) {
        let mut all = self.0.lock().expect("no holder panics");
        all.push_front(Kept { source: source.into(), checksum, since: Instant::now(), result: Arc::new(result) });
        all.truncate(MAX_KEPT);
    }
}

/// A result whose `N` lists are cut into pages.
pub trait Paged<const N: usize>: Clone + Send + Sync + 'static {
    /// Of those lists.
    fn checksum(&self) -> u32;

    /// Cuts it down to one page.
    fn turn(&mut self, cursor: &mut Cursor<N>, page_bytes: usize);
}

impl Call<'_> {
    /// One page of what `work` gives about `source`, and the cursor of the next. The command line gets all.
    pub fn page<T: Paged<N>, const N: usize>(
        &self,
        source: &str,
        cursor: Option<&str>,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<(T, Option<String>)> {
        let Some(page_bytes) = self.page_bytes else { return Ok((work()?, None)) };
        if let Some((mut page, mut cursor)) = cursor.and_then(|cursor| self.app.shelf.find::<T, N>(source, cursor)) {
            page.turn(&mut cursor, page_bytes);
            return Ok((page, cursor.next()));
        }
        let whole = work()?;
        let (checksum, mut page) = (whole.checksum(), whole.clone());
        let mut cursor = Cursor::with_checksum(cursor, checksum)?;
        page.turn(&mut cursor, page_bytes);
        if cursor.next().is_some() {
            self.app.shelf.put(source, checksum, whole);
        }
        Ok((page, cursor.next()))
    }
}

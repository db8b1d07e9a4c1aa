//! What a tool hands to a front, and what it needs from one.

use crate::error::{Error, Result};
use crate::sandbox::api::Picture;
use crate::source::Source;
use serde_json::{Value, json};
use std::sync::{Arc, Mutex};

/// What one page of results may take, leaving room for the envelope within about 20 KB.
pub const PAGE_BYTES: usize = 15_000;

pub type Progress = Arc<dyn Fn(u64, u64, &str) + Send + Sync>;

/// One call of a tool.
#[derive(Clone)]
pub struct Call {
    /// Is told the steps done, the steps in all, and what is going on.
    pub progress: Progress,
    /// Longer results are paged.
    pub page_bytes: usize,
    /// Collects the inputs that were opened, when there is an audit log.
    pub inputs: Option<Arc<Mutex<Vec<Arc<Source>>>>>,
}

impl Call {
    /// With no progress, paging or audit.
    pub fn plain() -> Self {
        Self { progress: Arc::new(|_, _, _| ()), page_bytes: usize::MAX, inputs: None }
    }
}

pub struct Reply {
    pub data: Value,
    pub meta: Value,
    pub picture: Option<Picture>,
}

pub fn now() -> String {
    chrono::Utc::now().to_rfc3339_opts(chrono::SecondsFormat::Secs, true)
}

impl Reply {
    /// Moves any `warnings` of the data into the envelope.
    pub fn new(source: &str, mut data: Value) -> Self {
        let warnings = data.as_object_mut().and_then(|data| data.shift_remove("warnings")).unwrap_or(json!([]));
        let meta = json!({ "source": source, "retrieved_at": now(), "pagination": { "next_cursor": null }, "warnings": warnings });
        Self { data, meta, picture: None }
    }

    pub fn about(sources: &[&Source], data: Value) -> Self {
        let join =
            |name: fn(&Source) -> &str| sources.iter().map(|source| name(source)).collect::<Vec<_>>().join(" vs ");
        let mut reply = Self::new(&join(|source| &source.locator.shown), data);
        if sources.iter().any(|source| source.final_url.is_some()) {
            reply.meta["final_url"] = join(|source| source.final_url.as_ref().unwrap_or(&source.locator.shown)).into();
        }
        reply
    }

    pub fn warn(&mut self, warning: impl Into<String>) {
        self.meta["warnings"]
            .as_array_mut()
            .into_iter()
            .zip([warning.into()])
            .for_each(|(list, warning)| list.push(warning.into()));
    }

    /// Shortens these lists of the data, the first one first, until the result fits a page.
    pub fn fit(&mut self, lists: &[&str], page_bytes: usize) {
        for list in lists {
            let mut dropped = 0;
            while self.data.to_string().len() > page_bytes
                && self.data[list].as_array_mut().is_some_and(|items| items.len() > 1 && items.pop().is_some())
            {
                dropped += 1;
            }
            if dropped > 0 {
                self.warn(format!("The last {dropped} {list} are left out to keep the result short."));
            }
        }
    }
}

pub fn envelope(result: &Result<Reply>) -> Value {
    match result {
        Ok(reply) => json!({ "ok": true, "data": reply.data, "meta": reply.meta }),
        Err(error) => json!({ "ok": false, "error": error.to_json(), "meta": { "retrieved_at": now() } }),
    }
}

/// Takes items while they fit `budget` as JSON, and always one.
pub fn page(items: impl Iterator<Item = Value>, budget: usize) -> Vec<Value> {
    let mut used = 0;
    let mut taken = Vec::new();
    for item in items {
        used += item.to_string().len() + 1;
        if used > budget && !taken.is_empty() {
            break;
        }
        taken.push(item);
    }
    taken
}

/// Positions in a listing, tied to what was listed so that a stale cursor is noticed.
pub fn cursor(positions: &[usize], state: &str) -> String {
    positions
        .iter()
        .map(|position| format!("{position}-"))
        .chain([format!("{:08x}", crc32fast::hash(state.as_bytes()))])
        .collect()
}

pub fn positions<const N: usize>(text: Option<&str>, state: &str) -> Result<[usize; N]> {
    let Some(text) = text else { return Ok([0; N]) };
    let mut numbers = text.split('-').map(|number| number.parse().unwrap_or(0));
    let positions = std::array::from_fn(|_| numbers.next().unwrap_or(0));
    let stale = || {
        Error::invalid("The cursor is not from this listing, or what it lists has changed. Start again without it.")
            .with("field", "cursor")
    };
    if cursor(&positions, state) == text { Ok(positions) } else { Err(stale()) }
}

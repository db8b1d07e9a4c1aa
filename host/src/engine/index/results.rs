//! Keeps what a job has worked out about each file, so that a second run, or one after a cancellation, goes on from there.

use super::{Listed, Scan};
use crate::engine::error::Result;
use serde::{Serialize, de::DeserializeOwned};

/// A kind of result. Each picture has at most one of a kind.
pub struct Topic {
    pub kind: &'static str,
    /// Whatever the result depends on besides the file.
    pub state: String,
}

impl Scan<'_> {
    pub fn recall<T: DeserializeOwned>(&self, file: &Listed, topic: &Topic) -> Result<Option<T>> {
        let (path, state) = (self.key_of(&file.path), format!("{} {}", file.stamp, topic.state));
        self.catalogue.with(|database| database.result((&path, file.part_id().unwrap_or_default(), topic.kind), &state))
    }

    pub fn keep(&self, file: &Listed, topic: &Topic, value: &impl Serialize) -> Result<()> {
        let (path, state) = (self.key_of(&file.path), format!("{} {}", file.stamp, topic.state));
        let place = (&path[..], file.part_id().unwrap_or_default(), topic.kind);
        self.catalogue.with(|database| database.set_result(place, &state, value))
    }
}

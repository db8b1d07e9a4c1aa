//! Verifies the index's candidates in the sandbox, and joins copies into groups.

use super::candidates::{Filter, Index};
use super::{ImageId, Scan};
use crate::error::{Error, Result};
use crate::sandbox::ANALYSIS;
use crate::sandbox::api::Analysis;
use crate::sandbox::api::matching::Fingerprint;
use crate::sandbox::checks::Checked;
use crate::tools::match_json;
use futures::{StreamExt, TryStreamExt};
use serde_json::{Value, json};
use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;

/// Pairs verified in one instance.
const BATCH: usize = 24;
/// An image's candidates are given up on after this many have failed.
const PATIENCE: u8 = 3;
/// The same for a search, where there is one image to spend time on.
const SEARCH_PATIENCE: usize = 48;
const MAX_CANDIDATES: usize = 24;

pub fn is_copy(likeness: &Value) -> bool {
    matches!(likeness["verdict"].as_str(), Some("identical" | "same_pixels" | "same_picture" | "partial"))
}

/// Disjoint sets of places.
struct Sets(Vec<usize>);

impl Sets {
    fn root(&mut self, mut at: usize) -> usize {
        while self.0[at] != at {
            self.0[at] = self.0[self.0[at]];
            at = self.0[at];
        }
        at
    }
}

impl Scan<'_> {
    /// A pair that lacks a fingerprint, or crashes the matcher, has no verdict.
    async fn match_prints(&self, pairs: Vec<Option<(Vec<u8>, Vec<u8>)>>) -> Result<Vec<Value>> {
        let found = self.tools.sandbox.run(&ANALYSIS, move |store, instance| {
            let guest = Analysis::new(&mut *store, instance)?;
            let mut judge = |(a, b): &(Vec<u8>, Vec<u8>)| {
                guest.forensics_image_matching().call_match_fingerprints(&mut *store, a, b)
            };
            pairs
                .iter()
                .map(|pair| Ok(pair.as_ref().map(&mut judge).transpose()?.and_then(Result::ok)))
                .collect::<wasmtime::Result<Vec<_>>>()
        });
        Ok(found
            .await?
            .checked()?
            .iter()
            .map(|likeness| likeness.as_ref().map_or(json!({ "verdict": "inconclusive" }), match_json))
            .collect())
    }

    async fn verdict_batch(&self, pairs: &[(ImageId, ImageId)]) -> Result<Vec<Value>> {
        let stored = |&(a, b): &(ImageId, ImageId), database: &super::Database| {
            Ok(database.verdict(a, b)?.and_then(|text| serde_json::from_str(&text).ok()))
        };
        let mut known: Vec<Option<Value>> =
            self.with_database(|database| pairs.iter().map(|pair| stored(pair, database)).collect())?;
        let missing: Vec<usize> = (0..pairs.len()).filter(|&i| known[i].is_none()).collect();
        if !missing.is_empty() {
            let prints = self.with_database(|database| {
                missing.iter().map(|&i| Ok(database.print(pairs[i].0)?.zip(database.print(pairs[i].1)?))).collect()
            })?;
            let found = self.match_prints(prints).await?;
            self.with_database(|database| {
                database.add_verdicts(
                    missing.iter().zip(&found).map(|(&i, likeness)| (pairs[i].0, pairs[i].1, likeness.to_string())),
                )
            })?;
            missing.into_iter().zip(found).for_each(|(i, likeness)| known[i] = Some(likeness));
        }
        Ok(known.into_iter().flatten().collect())
    }

    /// The `match` of each pair's second image to its first.
    pub async fn verdicts(&self, pairs: &[(ImageId, ImageId)]) -> Result<Vec<Value>> {
        let batches: Vec<_> = pairs.chunks(BATCH).map(|batch| self.verdict_batch(batch)).collect();
        futures::stream::iter(batches).buffered(2 * self.tools.sandbox.width).try_concat().await
    }

    /// Pairs of copies that, between them, join every group.
    pub async fn links(&self) -> Result<Vec<(ImageId, ImageId)>> {
        let (images, state) = (&self.images, self.state());
        if let Some(links) = self.with_database(|database| database.grouping(&self.key, &state))? {
            return serde_json::from_str(&links).map_err(Error::internal);
        }
        let mut queues: Vec<(VecDeque<usize>, u8)> = self.with_database(|database| {
            let (mut index, mut queues) = (Index::default(), Vec::new());
            database.keys(images, |place, features, picture| index.add(place, features, picture))?;
            index.sort();
            database.keys(images, |place, features, picture| {
                queues.push((
                    index.candidates(Some(place), features, picture).into_iter().take(MAX_CANDIDATES).collect(),
                    PATIENCE,
                ));
            })?;
            Ok(queues)
        })?;
        let (mut sets, mut tried, mut links) = (Sets((0..images.len()).collect()), HashSet::new(), Vec::new());
        // In each round every image tries its next candidate outside its group.
        loop {
            let mut round = Vec::new();
            for (a, (queue, _)) in queues.iter_mut().enumerate().filter(|(_, (_, patience))| *patience > 0) {
                round.extend(
                    std::iter::from_fn(|| queue.pop_front())
                        .find(|&b| sets.root(a) != sets.root(b) && tried.insert((a.min(b), a.max(b))))
                        .map(|b| (a, b)),
                );
            }
            if round.is_empty() {
                break;
            }
            for (i, part) in round.chunks(BATCH * 16).enumerate() {
                let done = self.read + tried.len() - round.len() + i * BATCH * 16;
                (self.call.progress)(done as u64, (self.read + tried.len()) as u64, "Verifying matches");
                let pairs: Vec<_> = part.iter().map(|&(a, b)| (images[a], images[b])).collect();
                for (&(a, b), likeness) in part.iter().zip(self.verdicts(&pairs).await?) {
                    let (root_a, root_b) = (sets.root(a), sets.root(b));
                    if !is_copy(&likeness) {
                        queues[a].1 -= 1;
                    } else if root_a != root_b {
                        sets.0[root_a] = root_b;
                        links.push((images[a], images[b]));
                    }
                }
            }
        }
        self.with_database(|database| database.set_grouping(&self.key, &state, &json!(links).to_string()))?;
        Ok(links)
    }

    /// The `match` to `wanted` of each image that is a copy of it.
    pub async fn search(&self, wanted: Fingerprint, sha256: &str) -> Result<HashMap<ImageId, Value>> {
        let (filter, mut index) = (Filter::of(&wanted.feature_keys), Index::default());
        self.with_database(|database| {
            database.keys(&self.images, |place, features, picture| index.add(place, &filter.keep(features), picture))
        })?;
        index.sort();
        let candidates = index.candidates(None, &wanted.feature_keys, &wanted.picture_keys);
        let (data, mut found, mut failures) = (Arc::new(wanted.data), HashMap::new(), 0);
        let batches = candidates.chunks(BATCH / 2).map(|batch| {
            let data = data.clone();
            async move {
                let prints = self.with_database(|database| {
                    batch
                        .iter()
                        .map(|&place| Ok(Some(data.to_vec()).zip(database.print(self.images[place])?)))
                        .collect()
                })?;
                Ok::<_, Error>((batch, self.match_prints(prints).await?))
            }
        });
        let mut batches = futures::stream::iter(batches.collect::<Vec<_>>()).buffered(self.tools.sandbox.width);
        while failures < SEARCH_PATIENCE
            && let Some((batch, verdicts)) = batches.try_next().await?
        {
            for (&place, likeness) in batch.iter().zip(verdicts) {
                failures = if is_copy(&likeness) { 0 } else { failures + 1 };
                found.extend(is_copy(&likeness).then(|| (self.images[place], likeness)));
            }
        }
        found.extend(
            self.with_database(|database| database.id_of(sha256))?.map(|id| (id, json!({ "verdict": "identical" }))),
        );
        Ok(found)
    }
}

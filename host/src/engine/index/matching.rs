//! Verifies the index's candidates in the sandbox, and joins copies into groups.

use super::candidates::{Filter, Index};
use super::{ImageId, Scan};
use crate::engine::error::Result;
use crate::engine::parallel;
use crate::engine::sandbox::Lane;
use crate::{Fingerprint, Match, Verdict};
use std::collections::{HashMap, HashSet, VecDeque};

/// Pairs verified in one instance.
const BATCH: usize = 24;
/// An image's candidates are given up on after this many have failed.
const PATIENCE: u8 = 3;
/// The same for a search, where there is one image to spend time on.
const SEARCH_PATIENCE: usize = 48;
const MAX_CANDIDATES: usize = 24;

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
    fn match_prints(&self, pairs: &[Option<(Vec<u8>, Vec<u8>)>]) -> Result<Vec<Match>> {
        self.engine.analyse(Lane::Analysis, |session| {
            let judge = |pair: &Option<(Vec<u8>, Vec<u8>)>| match pair {
                Some((a, b)) => session.match_fingerprints(a, b),
                None => Ok(Match::unmeasured(Verdict::Inconclusive)),
            };
            pairs.iter().map(judge).collect()
        })
    }

    fn verdict_batch(&self, pairs: &[(ImageId, ImageId)]) -> Result<Vec<Match>> {
        let mut known: Vec<Option<Match>> = self.with_database(|database| {
            pairs
                .iter()
                .map(|&(a, b)| Ok(database.verdict(a, b)?.and_then(|bytes| postcard::from_bytes(&bytes).ok())))
                .collect()
        })?;
        let missing: Vec<usize> = (0..pairs.len()).filter(|&i| known[i].is_none()).collect();
        if !missing.is_empty() {
            let prints: Vec<_> = self.with_database(|database| {
                missing.iter().map(|&i| Ok(database.print(pairs[i].0)?.zip(database.print(pairs[i].1)?))).collect()
            })?;
            let found = self.match_prints(&prints)?;
            let stored =
                |(&i, likeness): (&usize, &Match)| Some((pairs[i].0, pairs[i].1, postcard::to_stdvec(likeness).ok()?));
            self.with_database(|database| database.add_verdicts(missing.iter().zip(&found).filter_map(stored)))?;
            missing.into_iter().zip(found).for_each(|(i, likeness)| known[i] = Some(likeness));
        }
        Ok(known.into_iter().flatten().collect())
    }

    /// The `match` of each pair's second image to its first.
    pub fn verdicts(&self, pairs: &[(ImageId, ImageId)]) -> Result<Vec<Match>> {
        let batches: Vec<_> = pairs.chunks(BATCH).collect();
        let found = parallel::map(self.engine.cores(), &batches, |batch| self.verdict_batch(batch));
        Ok(found.into_iter().collect::<Result<Vec<_>>>()?.concat())
    }

    /// Pairs of copies that, between them, join every group.
    pub fn links(&self) -> Result<Vec<(ImageId, ImageId)>> {
        let (images, state) = (&self.images, self.state());
        if let Some(links) = self.with_database(|database| database.grouping(&self.key, &state))?
            && let Ok(links) = postcard::from_bytes(&links)
        {
            return Ok(links);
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
                self.engine.observer.progress(done as u64, (self.read + tried.len()) as u64, "Verifying matches");
                let pairs: Vec<_> = part.iter().map(|&(a, b)| (images[a], images[b])).collect();
                for (&(a, b), likeness) in part.iter().zip(self.verdicts(&pairs)?) {
                    let (root_a, root_b) = (sets.root(a), sets.root(b));
                    if !likeness.verdict.is_copy() {
                        queues[a].1 -= 1;
                    } else if root_a != root_b {
                        sets.0[root_a] = root_b;
                        links.push((images[a], images[b]));
                    }
                }
            }
        }
        self.with_database(|database| {
            database.set_grouping(
                &self.key,
                &state,
                &postcard::to_stdvec(&links).map_err(|_| rusqlite::Error::InvalidQuery)?,
            )
        })?;
        Ok(links)
    }

    /// The `match` to `wanted` of each image that is a copy of it.
    pub fn search(&self, wanted: &Fingerprint, sha256: &str) -> Result<HashMap<ImageId, Match>> {
        let (filter, mut index) = (Filter::of(&wanted.feature_keys), Index::default());
        self.with_database(|database| {
            database.keys(&self.images, |place, features, picture| index.add(place, &filter.keep(features), picture))
        })?;
        index.sort();
        let candidates = index.candidates(None, &wanted.feature_keys, &wanted.picture_keys);
        let (mut found, mut failures) = (HashMap::new(), 0);
        for batch in candidates.chunks(BATCH / 2) {
            let prints: Vec<_> = self.with_database(|database| {
                batch
                    .iter()
                    .map(|&place| Ok(Some(wanted.data.clone()).zip(database.print(self.images[place])?)))
                    .collect()
            })?;
            for (&place, likeness) in batch.iter().zip(self.match_prints(&prints)?) {
                failures = if likeness.verdict.is_copy() { 0 } else { failures + 1 };
                found.extend(likeness.verdict.is_copy().then(|| (self.images[place], likeness)));
            }
            if failures >= SEARCH_PATIENCE {
                break;
            }
        }
        let same_bytes = self.with_database(|database| database.id_of(sha256))?;
        found.extend(same_bytes.map(|id| (id, Match::unmeasured(Verdict::Identical))));
        Ok(found)
    }
}

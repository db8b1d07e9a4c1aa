//! Verifies the index's candidates in the sandbox, and links the copies.

use super::candidates::{Filter, Index};
use super::{Database, ImageId, Scan, Sets};
use crate::engine::compare::Relation;
use crate::engine::error::{Code, Result};
use crate::engine::parallel;
use crate::engine::sandbox::{ANALYSIS, Lane};
use crate::{Fingerprint, Match, Verdict};
use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::atomic::Ordering::Relaxed;

/// Pairs verified in one instance.
const BATCH: usize = 24;
/// An image's candidates are given up on after this many have failed.
const PATIENCE: u8 = 3;
/// The same for a search, where there is one image to spend time on.
const SEARCH_PATIENCE: usize = 48;
const MAX_CANDIDATES: usize = 24;

/// An image that is searched for.
#[derive(Default)]
pub struct Wanted {
    data: Vec<u8>,
    features: Vec<u64>,
    picture: Vec<u64>,
    /// Of its file, unless it is a mere region or frame of that.
    sha256: Option<String>,
}

impl Wanted {
    pub fn new(print: Fingerprint, sha256: Option<&str>) -> Self {
        let Fingerprint { data, feature_keys: features, picture_keys: picture, .. } = print;
        Self { data, features, picture, sha256: sha256.map(String::from) }
    }
}

/// What is known of a folder's images while their candidates are tried.
struct Linking {
    /// Each image's candidates, and how many more may fail.
    queues: Vec<(VecDeque<usize>, u8)>,
    /// Of images that show much the same.
    sets: Sets,
    /// For each image, those that were found in a lesser part of it.
    insets: Vec<Vec<usize>>,
    tried: HashSet<(usize, usize)>,
    links: Vec<(usize, usize)>,
}

impl Linking {
    fn is_known(&mut self, a: usize, b: usize) -> bool {
        let (root_a, root_b) = (self.sets.root(a), self.sets.root(b));
        let mut holds =
            |outer: usize, root: usize| self.insets[outer].iter().any(|&inner| self.sets.root(inner) == root);
        root_a == root_b || holds(a, root_b) || holds(b, root_a)
    }

    /// Every image with its next candidate that would say something new.
    fn next_round(&mut self) -> Vec<(usize, usize)> {
        let images = 0..self.insets.len();
        let next = |a: usize| {
            while let Some(b) = self.queues[a].0.pop_front().filter(|_| self.queues[a].1 > 0) {
                if !self.is_known(a, b) && self.tried.insert((a.min(b), a.max(b))) {
                    return Some((a, b));
                }
            }
            None
        };
        images.filter_map(next).collect()
    }

    fn record(&mut self, (a, b): (usize, usize), relation: &Relation) {
        if !relation.likeness.verdict.is_copy() {
            // A form's own copy comes first, and the others on its template are many and dear to tell apart.
            self.queues[a].1 = self.queues[a].1.saturating_sub(1 + u8::from(relation.likeness.same_layout));
        } else if let Some(outer) = relation.outer_side() {
            self.insets[[a, b][outer]].push([b, a][outer]);
            self.links.push((a, b));
        } else if self.sets.join(a, b) {
            self.links.push((a, b));
        }
    }
}

fn or_inconclusive(relation: Option<Relation>) -> Relation {
    relation.unwrap_or_else(|| Relation::unmeasured(Verdict::Inconclusive))
}

impl Scan<'_> {
    /// None for a pair that the matcher fails on, which costs only that pair.
    fn match_prints(&self, pairs: &[Option<(Vec<u8>, Vec<u8>)>]) -> Result<Vec<Option<Relation>>> {
        let together = self.engine.analyse(Lane::Analysis, |session| {
            pairs.iter().map(|pair| pair.as_ref().map(|(a, b)| session.relate(a, b)).transpose()).collect()
        });
        match together {
            Err(error) if matches!(error.code, Code::Cancelled | Code::InternalError) => Err(error),
            Err(_) if pairs.len() == 1 => {
                self.unjudged.fetch_add(1, Relaxed);
                Ok(vec![None])
            }
            Err(_) => Ok(pairs.chunks(1).map(|pair| self.match_prints(pair)).collect::<Result<Vec<_>>>()?.concat()),
            found => found,
        }
    }

    fn verdict_batch(&self, pairs: &[(ImageId, ImageId)]) -> Result<Vec<Relation>> {
        let stored = |database: &mut Database, (a, b)| match a == b {
            true => Ok(Some(Relation::unmeasured(Verdict::Identical))),
            false => database.verdict(ANALYSIS.digest, (a, b)),
        };
        let mut known: Vec<_> =
            self.with_database(|database| pairs.iter().map(|&pair| stored(database, pair)).collect())?;
        let missing: Vec<usize> = (0..pairs.len()).filter(|&i| known[i].is_none()).collect();
        if !missing.is_empty() {
            let prints: Vec<_> = self.with_database(|database| {
                missing.iter().map(|&i| Ok(database.print(pairs[i].0)?.zip(database.print(pairs[i].1)?))).collect()
            })?;
            let found = self.match_prints(&prints)?;
            self.with_database(|database| {
                let judged = missing.iter().zip(&found).filter_map(|(&i, own)| Some((pairs[i], own.as_ref()?)));
                database.add_verdicts(ANALYSIS.digest, judged)
            })?;
            missing.into_iter().zip(found).for_each(|(i, relation)| known[i] = relation);
        }
        Ok(known.into_iter().map(or_inconclusive).collect())
    }

    /// How each pair's second image relates to its first.
    pub fn verdicts(&self, pairs: &[(ImageId, ImageId)]) -> Result<Vec<Relation>> {
        let batches: Vec<_> = pairs.chunks(BATCH).collect();
        let found = parallel::map(self.engine.cores(), &batches, |batch| self.verdict_batch(batch));
        Ok(found.into_iter().collect::<Result<Vec<_>>>()?.concat())
    }

    fn start_linking(&self) -> Result<Linking> {
        let (images, mut index, mut queues) = (&self.images, Index::default(), Vec::new());
        self.with_database(|database| {
            database.keys(images, |place, features, picture| index.add(place, features, picture))?;
            index.sort();
            database.keys(images, |place, features, picture| {
                let candidates = index.candidates(Some(place), features, picture);
                queues.push((candidates.into_iter().take(MAX_CANDIDATES).collect(), PATIENCE));
            })
        })?;
        let (sets, insets) = (Sets::new(images.len()), vec![Vec::new(); images.len()]);
        Ok(Linking { queues, sets, insets, tried: HashSet::new(), links: Vec::new() })
    }

    /// Pairs of copies that, between them, join every group.
    pub fn links(&self) -> Result<Vec<(ImageId, ImageId)>> {
        let state = self.state();
        if let Some(links) = self.with_database(|database| database.grouping(&self.key, &state))? {
            return Ok(links);
        }
        let ids =
            |pairs: &[(usize, usize)]| pairs.iter().map(|&(a, b)| (self.images[a], self.images[b])).collect::<Vec<_>>();
        let (mut linking, mut done) = (self.start_linking()?, self.read);
        while let round @ [_, ..] = &linking.next_round()[..] {
            for part in round.chunks(BATCH * 16) {
                self.engine.observer.progress(
                    done as u64,
                    (self.read + linking.tried.len()) as u64,
                    "Verifying matches",
                );
                part.iter()
                    .zip(self.verdicts(&ids(part))?)
                    .for_each(|(&pair, relation)| linking.record(pair, &relation));
                done += part.len();
            }
        }
        let links = ids(&linking.links);
        if !self.has_unjudged_pairs() {
            self.with_database(|database| database.set_grouping(&self.key, &state, &links))?;
        }
        Ok(links)
    }

    /// One of this folder's images, to search another for.
    pub fn wanted(&self, image: ImageId) -> Result<Wanted> {
        self.with_database(|database| {
            let (data, sha256) = (database.print(image)?.unwrap_or_default(), database.sha256_of(image)?);
            let mut wanted = Wanted { data, sha256, ..Wanted::default() };
            database.keys(&[image], |_, features, picture| {
                (wanted.features, wanted.picture) = (features.into(), picture.into())
            })?;
            Ok(wanted)
        })
    }

    /// Of the folder's keys, those that a search for any of these could meet.
    pub fn index_for(&self, wanted: &[Wanted]) -> Result<Index> {
        let (filter, mut index) = (Filter::of(wanted.iter().flat_map(|own| &own.features)), Index::default());
        self.with_database(|database| {
            database.keys(&self.images, |place, features, picture| index.add(place, &filter.keep(features), picture))
        })?;
        index.sort();
        Ok(index)
    }

    /// The `match` to `wanted` of each image that is a copy of it.
    pub fn search(&self, index: &Index, wanted: &Wanted) -> Result<HashMap<ImageId, Match>> {
        let (candidates, sha256) =
            (index.candidates(None, &wanted.features, &wanted.picture), wanted.sha256.as_deref());
        let (mut found, mut failures) = (HashMap::new(), 0);
        for batch in candidates.chunks(BATCH / 2) {
            let prints: Vec<_> = self.with_database(|database| {
                batch
                    .iter()
                    .map(|&place| Ok(Some(wanted.data.clone()).zip(database.print(self.images[place])?)))
                    .collect()
            })?;
            for (&place, relation) in batch.iter().zip(self.match_prints(&prints)?) {
                let likeness = or_inconclusive(relation).likeness;
                failures = if likeness.verdict.is_copy() { 0 } else { failures + 1 };
                found.extend(likeness.verdict.is_copy().then(|| (self.images[place], likeness)));
            }
            if failures >= SEARCH_PATIENCE {
                break;
            }
        }
        let same_bytes = self.with_database(|database| sha256.map_or(Ok(None), |sha256| database.id_of(sha256)))?;
        found.extend(same_bytes.map(|id| (id, Match::unmeasured(Verdict::Identical))));
        Ok(found)
    }
}

//! Finds the documents that are the same as one in another claim or in the archive, without trying each pair.

use super::documents::Document;
use super::links::MAX_COPIES;
use crate::engine::file::{Bills, Sameness};
use std::collections::{BTreeSet, HashMap};

/// The closest comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tie {
    SameBytes,
    SameBills(Sameness),
}

/// These are the twins of one document.
pub struct Twins {
    /// Each has its place among the documents. Those of the archive come first.
    pub closest: Vec<(usize, Tie)>,
    pub count: usize,
}

/// Of two documents that are the same, one has every word of some bill of the other. So it is enough to look at those
/// that have each bill's rarest word.
fn same_bills(distinct: &[&Bills]) -> Vec<BTreeSet<(Sameness, usize)>> {
    let mut holders = HashMap::<u32, Vec<usize>>::new();
    for (at, bills) in distinct.iter().enumerate() {
        for word in BTreeSet::from_iter(bills.words().flatten()) {
            holders.entry(*word).or_default().push(at);
        }
    }
    let mut same = vec![BTreeSet::new(); distinct.len()];
    for (at, bills) in distinct.iter().enumerate() {
        let rarest = bills
            .words()
            .filter_map(|words| words.iter().map(|word| &holders[word]).min_by_key(|holders| holders.len()));
        for &other in BTreeSet::from_iter(rarest.flatten()) {
            if let Some(sameness) = bills.sameness(distinct[other]) {
                same[at].insert((sameness, other));
                same[other].insert((sameness, at));
            }
        }
    }
    same
}

/// Gives the twins of each document that lies in a claim. Those come first among `documents`.
pub fn elsewhere(documents: &[Document]) -> Vec<Twins> {
    let (mut by_digest, mut by_bills) = (HashMap::<_, Vec<usize>>::new(), HashMap::<_, Vec<usize>>::new());
    for (at, document) in documents.iter().enumerate() {
        match (&document.examined.bills, document.digest_to_match()) {
            (bills, _) if !bills.is_empty() => by_bills.entry(bills).or_default().push(at),
            (_, Some(digest)) => by_digest.entry(digest).or_default().push(at),
            _ => {}
        }
    }
    let distinct: Vec<_> = by_bills.keys().copied().collect();
    let same: HashMap<_, _> = distinct.iter().copied().zip(same_bills(&distinct)).collect();
    let twins = |document: &Document| {
        let mut all = Vec::new();
        for &(sameness, other) in same.get(&document.examined.bills).into_iter().flatten() {
            let tie = |twin: usize| {
                if documents[twin].examined.sha256 == document.examined.sha256 {
                    Tie::SameBytes
                } else {
                    Tie::SameBills(sameness)
                }
            };
            all.extend(by_bills[distinct[other]].iter().map(|&twin| (twin, tie(twin))));
        }
        let with_same_bytes = document.digest_to_match().and_then(|digest| by_digest.get(digest));
        all.extend(with_same_bytes.into_iter().flatten().map(|&twin| (twin, Tie::SameBytes)));
        all.retain(|&(twin, _)| documents[twin].claim != document.claim);
        all.sort_by_key(|&(twin, tie)| (documents[twin].claim.is_some(), tie, twin));
        all.dedup_by_key(|(twin, _)| *twin);
        Twins { count: all.len(), closest: all[..all.len().min(MAX_COPIES)].to_vec() }
    };
    documents.iter().take_while(|document| document.claim.is_some()).map(twins).collect()
}

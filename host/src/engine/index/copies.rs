//! The copies within a folder, and those of one image.

use super::candidates::Seeker;
use super::catalogue::{BATCH, Pair, or_inconclusive};
use super::{File, ImageId, Scan};
use crate::engine::error::Result;
use crate::engine::fingerprint::Keys;
use crate::engine::parallel;
use crate::engine::sandbox::ANALYSIS;
use crate::{Fingerprint, Match, Verdict};
use std::collections::{HashMap, HashSet};

/// A search gives up after this many candidates in a row have failed.
const PATIENCE: usize = 48;

/// An image that is searched for.
pub struct Wanted {
    data: Vec<u8>,
    keys: Keys,
    /// Of its file, unless it is a mere region or frame of that.
    sha256: Option<String>,
}

impl Wanted {
    pub fn new(print: Fingerprint, sha256: Option<&str>) -> Self {
        Self { keys: print.keys(), data: print.data, sha256: sha256.map(String::from) }
    }
}

/// The distinct ones in their order, and those that occur more than once.
pub(super) fn distinct(mut images: Vec<ImageId>) -> (Vec<ImageId>, Vec<ImageId>) {
    let (mut seen, mut repeated) = (HashSet::new(), Vec::new());
    repeated.extend(images.extract_if(.., |image| !seen.insert(*image)));
    (images, repeated)
}

impl Scan<'_> {
    /// Pairs of copies that join every group, and the files of all images that have a copy or a twin.
    pub fn links(&self) -> Result<(Vec<Pair>, Vec<File>)> {
        let (images, repeated) = distinct(self.images()?);
        let stored = self.catalogue.with(|database| database.grouping(&self.key, ANALYSIS.digest))?;
        let save = |state: &_| self.catalogue.with(|database| database.set_grouping(&self.key, ANALYSIS.digest, state));
        let (mut linked, mut renewed) = (stored.unwrap_or_default(), HashSet::new());
        loop {
            linked = self.catalogue.link(&images, (&linked, &renewed), self.read, save)?;
            let pairs = linked.pairs();
            let files = self.files_of(&pairs.iter().flat_map(|&(a, b)| [a, b]).chain(repeated.clone()).collect())?;
            renewed = self.renew(&files)?;
            if renewed.is_empty() {
                return Ok((pairs, files));
            }
        }
    }

    /// One of this folder's images, to search another for.
    pub fn wanted(&self, image: ImageId) -> Result<Wanted> {
        let keys = self.catalogue.keys(&[image])?.remove(0);
        self.catalogue.with(|database| {
            Ok(Wanted { data: database.print(image)?.unwrap_or_default(), keys, sha256: database.sha256_of(image)? })
        })
    }

    /// For each, the folder's images that may be its copies, the likeliest first.
    pub fn candidates(&self, wanted: &[Wanted]) -> Result<Vec<Vec<ImageId>>> {
        let seekers: Vec<_> = wanted.iter().map(|own| Seeker { keys: &own.keys, own: None }).collect();
        self.catalogue.with(|database| database.candidates(&seekers, |image| self.place_of(database, image)))
    }

    fn matches(&self, wanted: &Wanted, images: &[ImageId]) -> Result<Vec<Match>> {
        let prints: Vec<_> = self.catalogue.with(|database| {
            images.iter().map(|&image| Ok(Some(wanted.data.clone()).zip(database.print(image)?))).collect()
        })?;
        Ok(self.catalogue.match_prints(&prints)?.into_iter().map(|own| or_inconclusive(own).likeness).collect())
    }

    fn verify(&self, wanted: &Wanted, candidates: &[ImageId]) -> Result<HashMap<ImageId, Match>> {
        let (mut found, mut failures) = (HashMap::new(), 0);
        for round in candidates.chunks(BATCH) {
            let halves: Vec<_> = round.chunks(BATCH / 2).collect();
            let matches = parallel::map(halves.len(), &halves, |half| self.matches(wanted, half));
            for (&image, likeness) in round.iter().zip(matches.into_iter().collect::<Result<Vec<_>>>()?.concat()) {
                failures = if likeness.verdict.is_copy() { 0 } else { failures + 1 };
                found.extend(likeness.verdict.is_copy().then_some((image, likeness)));
            }
            if failures >= PATIENCE {
                break;
            }
        }
        let twin = self
            .catalogue
            .with(|database| wanted.sha256.as_deref().map_or(Ok(None), |own| database.image_with(own)))?;
        found.extend(twin.map(|own| (own.id, Match::unmeasured(Verdict::Identical))));
        Ok(found)
    }

    /// The files that are copies of `wanted`, in the order of their paths, each with its `match` to that.
    pub fn search(&self, wanted: &Wanted, candidates: &[ImageId]) -> Result<Vec<(File, Match)>> {
        loop {
            let found = self.verify(wanted, candidates)?;
            let files = self.files_of(&found.keys().copied().collect())?;
            if self.renew(&files)?.is_empty() {
                let matched = |file: File| found.get(&file.1.id).cloned().map(|likeness| (file, likeness));
                return Ok(files.into_iter().filter_map(matched).collect());
            }
        }
    }
}

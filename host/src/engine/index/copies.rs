//! The copies within a folder, and those of one image.

use super::candidates::Seeker;
use super::catalogue::{BATCH, Pair, or_inconclusive};
use super::linking::link;
use super::{Collection, File, ImageId, Scan};
use crate::engine::error::Result;
use crate::engine::fingerprint::Keys;
use crate::engine::parallel;
use crate::engine::sandbox::ANALYSIS;
use crate::{Fingerprint, Input, Match, Verdict};
use std::collections::{HashMap, HashSet};

/// A search gives up after this many candidates in a row have failed.
const PATIENCE: usize = 48;

/// Opens a picture, or gives None if it is not at hand.
type Opener<'a> = Box<dyn Fn() -> Result<Option<Input>> + Sync + 'a>;

/// An image that is searched for.
pub struct Wanted<'a> {
    data: Vec<u8>,
    keys: Keys,
    /// Of its file, unless it is a mere region or frame of that.
    sha256: Option<String>,
    open: Opener<'a>,
}

impl<'a> Wanted<'a> {
    /// `picture` is what the fingerprint describes. A region has none, and is matched by its fingerprint alone.
    pub fn new(print: Fingerprint, picture: Option<&'a Input>) -> Self {
        let sha256 = picture.filter(|input| input.frame == 0).and_then(Input::sha256).map(String::from);
        Self { keys: print.keys(), data: print.data, sha256, open: Box::new(move || Ok(picture.cloned())) }
    }
}

/// What ties the images of a collection together.
pub struct Links {
    /// Pairs of copies that, between them, join every group.
    pub copies: Vec<Pair>,
    /// Pairs that are two exposures of one scene.
    pub scenes: Vec<Pair>,
    /// The files of at least all images that have a copy or a twin.
    pub files: Vec<File>,
}

/// The distinct ones in their order, and those that occur more than once.
pub(super) fn distinct(mut images: Vec<ImageId>) -> (Vec<ImageId>, Vec<ImageId>) {
    let (mut seen, mut repeated) = (HashSet::new(), Vec::new());
    repeated.extend(images.extract_if(.., |image| !seen.insert(*image)));
    (images, repeated)
}

impl Scan<'_> {
    pub fn links(&self) -> Result<Links> {
        let (images, repeated) = distinct(self.images()?);
        let stored = self.catalogue.with(|database| database.grouping(&self.key, ANALYSIS.digest))?;
        let save = |state: &_| self.catalogue.with(|database| database.set_grouping(&self.key, ANALYSIS.digest, state));
        let (mut linked, mut renewed) = (stored.unwrap_or_default(), HashSet::new());
        loop {
            linked = link(self, &images, (&linked, &renewed), self.read, save)?;
            let pairs = linked.pairs();
            let files = self.files_of(&pairs.iter().flat_map(|&(a, b)| [a, b]).chain(repeated.clone()).collect())?;
            renewed = self.renew(&files)?;
            if renewed.is_empty() {
                return Ok(Links { copies: pairs, scenes: linked.scenes, files });
            }
        }
    }

    /// One of this folder's images, to search another for.
    pub fn wanted(&self, image: ImageId) -> Result<Wanted<'_>> {
        let keys = self.catalogue.keys(&[image])?.remove(0);
        let (data, sha256) =
            self.catalogue.with(|database| Ok((database.print(image)?, database.sha256_of(image)?)))?;
        Ok(Wanted { data: data.unwrap_or_default(), keys, sha256, open: Box::new(move || self.open_image(image)) })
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
        let mut matches = Vec::new();
        for (&image, relation) in images.iter().zip(self.catalogue.match_prints(&prints)?) {
            let mut relation = or_inconclusive(relation);
            if relation.is_provisional {
                let closer = self.catalogue.look_closer(|| Ok((wanted.open)()?.zip(self.open_image(image)?)))?;
                relation = closer.unwrap_or(relation);
            }
            matches.push(relation.likeness);
        }
        Ok(matches)
    }

    fn verify(&self, wanted: &Wanted, candidates: &[ImageId]) -> Result<HashMap<ImageId, Match>> {
        let (mut found, mut failures) = (HashMap::new(), 0);
        let twin = self
            .catalogue
            .with(|database| wanted.sha256.as_deref().map_or(Ok(None), |sha256| database.image_with(sha256)))?;
        let twin = twin.map(|image| image.id);
        let candidates: Vec<_> = candidates.iter().copied().filter(|&image| Some(image) != twin).collect();
        for round in candidates.chunks(BATCH) {
            let halves: Vec<_> = round.chunks(BATCH / 2).collect();
            let matches = parallel::map(halves.len(), &halves, |half| self.matches(wanted, half));
            for (&image, likeness) in round.iter().zip(matches.into_iter().collect::<Result<Vec<_>>>()?.concat()) {
                failures = if likeness.verdict.is_copy() { 0 } else { failures + 1 };
                if likeness.verdict.is_copy() || likeness.same_scene {
                    found.insert(image, likeness);
                }
            }
            if failures >= PATIENCE {
                break;
            }
        }
        found.extend(twin.map(|image| (image, Match::unmeasured(Verdict::Identical))));
        Ok(found)
    }

    /// The files that are copies of `wanted` or show its scene, in the order of their paths, each with its match to that.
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

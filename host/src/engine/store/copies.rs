//! The copies within a folder, and those of one image.

use super::candidates::Query;
use super::index::{BATCH, or_inconclusive};
use super::linking::link;
use super::matcher::MATCHER_VERSION;
use crate::engine::base::{Input, Result, parallel};
use crate::engine::file::{Fingerprint, Keys, Match, Verdict};
use crate::engine::store::{Collection, ImageId, IndexedPicture, Pair, Scan};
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

    /// Gives the same, for a picture that is taken out of its file again only if it has to be looked at.
    pub fn opened_by(self, sha256: Option<String>, open: impl Fn() -> Result<Input> + Sync + 'a) -> Self {
        Self { sha256, open: Box::new(move || open().map(Some)), ..self }
    }
}

/// A picture, and how it matches the image that was searched for.
pub struct PictureMatch {
    pub picture: IndexedPicture,
    pub likeness: Match,
}

/// This is what ties the images of a collection together.
pub struct Links {
    /// These pairs of copies, between them, join every group.
    pub copies: Vec<Pair>,
    /// Pairs that are two exposures of one scene.
    pub scenes: Vec<Pair>,
    /// The files of at least all images that have a copy or a twin.
    pub pictures: Vec<IndexedPicture>,
}

/// Gives the distinct ones in their order, and those that occur more than once.
pub(super) fn distinct(mut images: Vec<ImageId>) -> (Vec<ImageId>, Vec<ImageId>) {
    let (mut seen, mut repeated) = (HashSet::new(), Vec::new());
    repeated.extend(images.extract_if(.., |image| !seen.insert(*image)));
    (images, repeated)
}

impl Scan<'_> {
    pub fn links(&self) -> Result<Links> {
        let (images, repeated) = distinct(self.images()?);
        let stored = self.index.with(|database| database.grouping(&self.key, MATCHER_VERSION))?;
        let save = |state: &_| self.index.with(|database| database.set_grouping(&self.key, MATCHER_VERSION, state));
        let (mut linked, mut renewed) = (stored.unwrap_or_default(), HashSet::new());
        loop {
            linked = link(self, &images, &linked, &renewed, self.read, save)?;
            let pairs = linked.pairs();
            let pictures =
                self.pictures_with(&pairs.iter().flat_map(|&(a, b)| [a, b]).chain(repeated.clone()).collect())?;
            renewed = self.renew(&pictures)?;
            if renewed.is_empty() {
                return Ok(Links { copies: pairs, scenes: linked.scenes, pictures });
            }
        }
    }

    /// Gives one of this folder's images, to search another for.
    pub fn wanted(&self, image: ImageId) -> Result<Wanted<'_>> {
        let keys = self.index.keys(&[image])?.remove(0);
        let (data, sha256) = self.index.with(|database| Ok((database.print(image)?, database.sha256_of(image)?)))?;
        Ok(Wanted { data: data.unwrap_or_default(), keys, sha256, open: Box::new(move || self.open_image(image)) })
    }

    /// Gives for each the folder's images that may be its copies, the likeliest first.
    pub fn candidates(&self, wanted: &[Wanted]) -> Result<Vec<Vec<ImageId>>> {
        let queries: Vec<_> = wanted.iter().map(|wanted| Query { keys: &wanted.keys, itself: None }).collect();
        self.index.with(|database| database.candidates(&queries, &|reader, image| self.place_of(reader, image)))
    }

    fn matches(&self, wanted: &Wanted, images: &[ImageId]) -> Result<Vec<Match>> {
        let prints: Vec<_> = self.index.with(|database| {
            images.iter().map(|&image| Ok(Some(wanted.data.clone()).zip(database.print(image)?))).collect()
        })?;
        let mut matches = Vec::new();
        for (&image, relation) in images.iter().zip(self.index.match_prints(&prints)?) {
            let mut relation = or_inconclusive(relation);
            if relation.is_provisional {
                let closer = self.index.look_closer(|| Ok((wanted.open)()?.zip(self.open_image(image)?)))?;
                relation = closer.unwrap_or(relation);
            }
            matches.push(relation.likeness);
        }
        Ok(matches)
    }

    fn verify(&self, wanted: &Wanted, candidates: &[ImageId]) -> Result<HashMap<ImageId, Match>> {
        let (mut related, mut failures) = (HashMap::new(), 0);
        let twin = self
            .index
            .with(|database| wanted.sha256.as_deref().map_or(Ok(None), |sha256| database.image_with(sha256)))?;
        let twin = twin.map(|image| image.id);
        let candidates: Vec<_> = candidates.iter().copied().filter(|&image| Some(image) != twin).collect();
        for round in candidates.chunks(BATCH) {
            let halves: Vec<_> = round.chunks(BATCH / 2).collect();
            let matches = parallel::map(halves.len(), &halves, |half| self.matches(wanted, half));
            for (&image, likeness) in round.iter().zip(matches.into_iter().collect::<Result<Vec<_>>>()?.concat()) {
                failures = if likeness.verdict.is_copy() { 0 } else { failures + 1 };
                if likeness.verdict.is_copy() || likeness.same_scene {
                    related.insert(image, likeness);
                }
            }
            if failures >= PATIENCE {
                break;
            }
        }
        if let Some(image) = twin {
            related.insert(image, Match::unmeasured(Verdict::Identical));
        }
        Ok(related)
    }

    /// The files that are copies of `wanted` or show its scene, in the order of their paths, each with its match to that.
    pub fn search(&self, wanted: &Wanted, candidates: &[ImageId]) -> Result<Vec<PictureMatch>> {
        loop {
            let related = self.verify(wanted, candidates)?;
            let pictures = self.pictures_with(&related.keys().copied().collect())?;
            if self.renew(&pictures)?.is_empty() {
                let matched = |picture: IndexedPicture| {
                    related.get(&picture.image.id).cloned().map(|likeness| PictureMatch { picture, likeness })
                };
                return Ok(pictures.into_iter().filter_map(matched).collect());
            }
        }
    }
}

//! An open index with the sandbox beside it: stores pictures, and judges pairs of them. It knows no folder.

use super::access::failed;
use super::database::{Database, Image, ImageId, NewImage, Slot};
use super::matcher::MATCHER_VERSION;
use crate::engine::base::text::count;
use crate::engine::base::{Code, Input, Result, parallel};
use crate::engine::file::{History, Keys, Relation, Verdict};
use crate::engine::sandbox::{Engine, Lane};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// So many pairs are verified in one instance.
pub const BATCH: usize = 24;

pub type Pair = (ImageId, ImageId);

pub struct Index<'a> {
    pub(super) engine: &'a Engine,
    database: Mutex<Database>,
    /// Pairs that the matcher failed on.
    unjudged: AtomicUsize,
}

pub fn or_inconclusive(relation: Option<Relation>) -> Relation {
    relation.unwrap_or_else(|| Relation::unmeasured(Verdict::Inconclusive))
}

impl<'a> Index<'a> {
    pub(super) fn new(engine: &'a Engine, database: Database) -> Self {
        Self { engine, database: database.into(), unjudged: AtomicUsize::new(0) }
    }

    pub(super) fn with<T>(&self, work: impl FnOnce(&Database) -> rusqlite::Result<T>) -> Result<T> {
        work(&self.database.lock().expect("no holder panics")).map_err(failed)
    }

    pub(super) fn change<T>(&self, work: impl FnOnce(&Database) -> rusqlite::Result<T>) -> Result<T> {
        self.with(|database| database.change(work))
    }

    /// An image whose fingerprint is gone or damaged has none.
    pub(super) fn keys(&self, images: &[ImageId]) -> Result<Vec<Keys>> {
        let prints: Vec<_> = self.with(|database| images.iter().map(|&image| database.print(image)).collect())?;
        self.engine.keys_of(&prints.iter().map(|print| print.as_deref().unwrap_or_default()).collect::<Vec<_>>())
    }

    /// Gives None if its file cannot be opened or read now. It is read once.
    pub(super) fn history(
        &self,
        image: ImageId,
        open: impl FnOnce() -> Result<Option<Input>>,
    ) -> Result<Option<History>> {
        if let Some(known) = self.with(|database| database.history(image))? {
            return Ok(Some(known));
        }
        match open().and_then(|picture| picture.map(|picture| self.engine.history(&picture)).transpose()) {
            Ok(Some(history)) => self.with(|database| database.set_history(image, &history)).map(|()| Some(history)),
            Ok(None) => Ok(None),
            Err(error) => error.unless_fatal().map(|_| None),
        }
    }

    /// Compares two pictures themselves. None if one of them is not at hand. A pair that cannot be read or compared
    /// is inconclusive, since a verdict that needed this look must not stand without it.
    pub(super) fn look_closer(
        &self,
        open: impl FnOnce() -> Result<Option<(Input, Input)>>,
    ) -> Result<Option<Relation>> {
        open().and_then(|pair| pair.map(|(a, b)| self.engine.relate_pictures([&a, &b])).transpose()).or_else(|error| {
            error.unless_fatal()?;
            self.unjudged.fetch_add(1, Relaxed);
            Ok(Some(or_inconclusive(None)))
        })
    }

    /// A pair that nothing was measured of is tried again next time.
    pub(super) fn keep_verdict(&self, pair: Pair, relation: &Relation) -> Result<()> {
        if relation.likeness.measurements.is_none() {
            return Ok(());
        }
        self.with(|database| database.add_verdict(MATCHER_VERSION, pair, relation))
    }

    /// Stores an image with the file that holds it.
    pub(super) fn add(&self, slot: &Slot, new: &NewImage) -> Result<Image> {
        let outdated = self.with(|database| database.image_with(&new.sha256))?.filter(|known| known.is_outdated);
        let outdated_keys = outdated.map(|image| self.keys(&[image.id])).transpose()?.map(|keys| keys[0].posted());
        self.change(|database| {
            let image = database.add_image(new, &outdated_keys.unwrap_or_default())?;
            database.add_picture(slot, image.id).map(|()| image)
        })
    }

    /// Gives None for a pair that the matcher fails on, which costs only that pair.
    pub(super) fn match_prints(&self, pairs: &[Option<(Vec<u8>, Vec<u8>)>]) -> Result<Vec<Option<Relation>>> {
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
            outcome => outcome,
        }
    }

    fn verdict_batch(&self, pairs: &[Pair], is_kept: fn(&Relation) -> bool) -> Result<Vec<Relation>> {
        let stored = |database: &Database, (a, b)| {
            if a == b {
                Ok(Some(Relation::unmeasured(Verdict::Identical)))
            } else {
                database.verdict(MATCHER_VERSION, (a, b))
            }
        };
        let mut known: Vec<_> = self.with(|database| pairs.iter().map(|&pair| stored(database, pair)).collect())?;
        let missing: Vec<usize> = (0..pairs.len()).filter(|&i| known[i].is_none()).collect();
        if !missing.is_empty() {
            let prints: Vec<_> = self.with(|database| {
                missing.iter().map(|&i| Ok(database.print(pairs[i].0)?.zip(database.print(pairs[i].1)?))).collect()
            })?;
            let relations = self.match_prints(&prints)?;
            self.change(|database| {
                let judged =
                    missing.iter().zip(&relations).filter_map(|(&i, relation)| Some((pairs[i], relation.as_ref()?)));
                let mut kept = judged.filter(|(_, relation)| is_kept(relation));
                kept.try_for_each(|(pair, relation)| database.add_verdict(MATCHER_VERSION, pair, relation))
            })?;
            for (i, relation) in missing.into_iter().zip(relations) {
                known[i] = relation;
            }
        }
        Ok(known.into_iter().map(or_inconclusive).collect())
    }

    /// Does as `verdicts` does, and stores only some of them.
    pub(super) fn judge(&self, pairs: &[Pair], is_kept: fn(&Relation) -> bool) -> Result<Vec<Relation>> {
        let batches: Vec<_> = pairs.chunks(BATCH).collect();
        let judged = parallel::map(self.engine.cores(), &batches, |batch| self.verdict_batch(batch, is_kept));
        Ok(judged.into_iter().collect::<Result<Vec<_>>>()?.concat())
    }

    /// Says how each pair's second image relates to its first, by their fingerprints or an earlier look at their files.
    pub fn verdicts(&self, pairs: &[Pair]) -> Result<Vec<Relation>> {
        self.judge(pairs, |_| true)
    }

    pub fn has_unjudged_pairs(&self) -> bool {
        self.unjudged.load(Relaxed) > 0
    }

    pub fn warning(&self) -> Option<String> {
        let pairs = count(self.unjudged.load(Relaxed), "pair");
        self.has_unjudged_pairs()
            .then(|| format!("The matcher failed on {pairs} of pictures, so a copy may be missing."))
    }
}

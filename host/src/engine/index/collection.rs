//! The pictures that are grouped or searched, with the way back from each to its file.
//!
//! The index knows only fingerprints. What they cannot tell is looked up in the files through this trait.

use super::catalogue::Pair;
use super::{Catalogue, File, ImageId, Listed};
use crate::Input;
use crate::engine::compare::Relation;
use crate::engine::error::Result;
use crate::engine::fingerprint::History;
use crate::engine::parallel;
use std::path::Path;

pub trait Collection: Sync {
    fn catalogue(&self) -> &Catalogue<'_>;

    /// Every path in a result starts with this one.
    fn folder(&self) -> &Path;

    /// Opens the whole file, even for a part. It gives None for a file that lies on another machine.
    fn open_whole(&self, file: &Listed) -> Result<Option<Input>>;

    /// Gives one of the places that hold an image.
    fn file_with(&self, image: ImageId) -> Result<Option<File>>;

    /// Gives every picture of the file at this path, in no particular order.
    fn pictures_in(&self, file: &Listed) -> Result<Vec<File>>;

    /// Says when the e-mail that carries a picture was sent, in seconds since 1970.
    fn sent(&self, file: &Listed) -> Result<Option<i64>> {
        read_sent(self, file)
    }

    fn open_picture(&self, file: &Listed) -> Result<Option<Input>> {
        match (self.open_whole(file)?, file.part_id()) {
            (Some(whole), Some(id)) => self.catalogue().engine.in_bulk().part(&whole, id).map(Some),
            (whole, _) => Ok(whole),
        }
    }

    fn open_image(&self, image: ImageId) -> Result<Option<Input>> {
        self.file_with(image)?.map_or(Ok(None), |(file, _)| self.open_picture(&file))
    }

    /// Gives what the pixels tell of a picture's past, or None if its file cannot be read now.
    fn history(&self, (file, image): &File) -> Result<Option<History>> {
        self.catalogue().history(image.id, || self.open_picture(file))
    }

    /// Settles each provisional relation by looking at the two files, and stores the result.
    fn confirm(&self, pairs: &[Pair], relations: Vec<Relation>) -> Result<Vec<Relation>> {
        let catalogue = self.catalogue();
        let open: Vec<usize> = (0..pairs.len()).filter(|&at| relations[at].is_provisional).collect();
        let settled = parallel::map(catalogue.engine.cores(), &open, |&at| {
            let (a, b) = pairs[at];
            let closer = catalogue.look_closer(|| Ok(self.open_image(a)?.zip(self.open_image(b)?)))?;
            if let Some(relation) = &closer {
                catalogue.keep_verdict(pairs[at], relation)?;
            }
            Ok(closer)
        });
        let mut relations = relations;
        for (at, closer) in open.into_iter().zip(settled.into_iter().collect::<Result<Vec<_>>>()?) {
            if let Some(relation) = closer {
                relations[at] = relation;
            }
        }
        Ok(relations)
    }

    /// Says how the second image of each pair relates to the first, as `compare` would.
    fn relations(&self, pairs: &[Pair]) -> Result<Vec<Relation>> {
        self.confirm(pairs, self.catalogue().verdicts(pairs)?)
    }
}

/// A file that cannot be read now has no date.
pub(super) fn read_sent(collection: &(impl Collection + ?Sized), file: &Listed) -> Result<Option<i64>> {
    let Some(part) = file.part_id() else { return Ok(None) };
    let engine = collection.catalogue().engine.in_bulk();
    match collection.open_whole(file).and_then(|whole| whole.map_or(Ok(None), |whole| engine.sent(&whole, part))) {
        Ok(time) => Ok(time),
        Err(error) => error.unless_cancelled().map(|_| None),
    }
}

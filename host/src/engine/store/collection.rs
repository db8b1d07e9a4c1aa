//! The pictures that are grouped or searched, with the way back from each to its file.
//!
//! The index knows only fingerprints. What they cannot tell is looked up in the files through this trait.

use crate::engine::base::{Input, Result, parallel};
use crate::engine::contents::FolderFile;
use crate::engine::file::{History, Relation};
use crate::engine::store::{ImageId, Index, IndexedPicture, Pair};
use std::path::Path;

pub trait Collection: Sync {
    fn index(&self) -> &Index<'_>;

    /// Every path in a result starts with this one.
    fn folder(&self) -> &Path;

    /// Opens a file. It gives None for a file that lies on another machine.
    fn open_whole(&self, file: &FolderFile) -> Result<Option<Input>>;

    /// Gives one of the places that hold an image.
    fn picture_with(&self, image: ImageId) -> Result<Option<IndexedPicture>>;

    /// Gives every picture of the file at this path, in no particular order.
    fn pictures_in(&self, file: &FolderFile) -> Result<Vec<IndexedPicture>>;

    /// Says when the e-mail that carries a picture was sent, in seconds since 1970.
    fn sent(&self, picture: &IndexedPicture) -> Result<Option<i64>> {
        read_sent(self, picture)
    }

    fn open_picture(&self, picture: &IndexedPicture) -> Result<Option<Input>> {
        let engine = self.index().engine.in_bulk();
        self.open_whole(&picture.file)?.map(|whole| engine.open_part(&whole, &picture.part)).transpose()
    }

    fn open_image(&self, image: ImageId) -> Result<Option<Input>> {
        self.picture_with(image)?.map_or(Ok(None), |picture| self.open_picture(&picture))
    }

    /// Gives what the pixels tell of a picture's past, or None if its file cannot be read now.
    fn history(&self, picture: &IndexedPicture) -> Result<Option<History>> {
        self.index().history(picture.image.id, || self.open_picture(picture))
    }

    /// Settles each provisional relation by looking at the two files, and stores the result.
    fn confirm(&self, pairs: &[Pair], relations: Vec<Relation>) -> Result<Vec<Relation>> {
        let index = self.index();
        let open: Vec<usize> = (0..pairs.len()).filter(|&at| relations[at].is_provisional).collect();
        let settled = parallel::map(index.engine.cores(), &open, |&at| {
            let (a, b) = pairs[at];
            let closer = index.look_closer(|| Ok(self.open_image(a)?.zip(self.open_image(b)?)))?;
            if let Some(relation) = &closer {
                index.keep_verdict(pairs[at], relation)?;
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
        self.confirm(pairs, self.index().verdicts(pairs)?)
    }
}

/// A file that cannot be read now has no date.
pub(super) fn read_sent(collection: &(impl Collection + ?Sized), picture: &IndexedPicture) -> Result<Option<i64>> {
    if picture.part.is_whole() {
        return Ok(None);
    }
    let engine = collection.index().engine.in_bulk();
    match collection
        .open_whole(&picture.file)
        .and_then(|whole| whole.map_or(Ok(None), |whole| engine.sent(&whole, &picture.part)))
    {
        Ok(time) => Ok(time),
        Err(error) => error.unless_fatal().map(|_| None),
    }
}

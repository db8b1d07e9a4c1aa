//! Reads one file into the index: its picture, or the pictures inside it.

use super::database::{Entry, NewImage, Slot, StoredContents};
use crate::engine::base::{Input, Result};
use crate::engine::contents::{Contents, FolderFile, Item, Scope, Visited, Visitor};
use crate::engine::sandbox::{Engine, readers_digest};
use crate::engine::store::{Image, Scan};

/// A file that is more than one plain picture gets this stamp, as other components might read it otherwise.
fn versioned_stamp(file: &FolderFile) -> String {
    format!("{} {}", file.stamp, readers_digest())
}

/// A file gets this stamp if another try might read more of it.
pub fn stamp_to_read_again(stamp: &str) -> String {
    format!("{stamp} again")
}

pub fn is_current_stamp(stored: &str, file: &FolderFile) -> bool {
    stored == file.stamp || stored == versioned_stamp(file)
}

/// Takes each picture's fingerprint, and gives what `store` makes of it. That is also told whether the picture is all that its file holds.
struct Fingerprinter<'a, F> {
    engine: &'a Engine,
    store: F,
}

impl<T, F: FnMut(&Item, NewImage, bool) -> Result<T>> Visitor for Fingerprinter<'_, F> {
    type Value = T;

    fn visit(&mut self, item: &Item, input: &Input) -> Result<Visited<T>> {
        let print = self.engine.packed_fingerprint(input)?;
        let (keys, sha256) = (print.keys().posted(), input.sha256().unwrap_or_default().into());
        let (width, height, length) = (print.size.width, print.size.height, input.length());
        let image = Image { id: 0, width, height, length, traits: print.traits, is_outdated: false };
        let is_alone = item.part.is_whole() && !print.has_parts;
        let value = (self.store)(item, NewImage { image, sha256, print: print.data, keys }, is_alone)?;
        Ok(Visited { value, has_parts: print.has_parts, may_change: false })
    }
}

impl Engine {
    /// Walks a file as the index takes it.
    pub(super) fn fingerprint_contents<T>(
        &self,
        file: Result<Input>,
        store: impl FnMut(&Item, NewImage, bool) -> Result<T>,
    ) -> Result<Contents<T>> {
        self.walk(file, Scope::DistinctPictures, &mut Fingerprinter { engine: self, store })
    }
}

impl Scan<'_> {
    /// Each picture is saved as it is finished, and the file gets its stamp once all of them are.
    pub(super) fn read_file(&self, file: &FolderFile) -> Result<StoredContents> {
        let (path, mut is_stamped) = (self.key_of(&file.path), false);
        let input = self.folder.bare_file(&file.path).map(|input| input.named(&file.path));
        let contents = self.index.engine.fingerprint_contents(input, |item, new, is_alone| {
            let stamp = if is_alone { &file.stamp } else { "" };
            is_stamped = is_alone;
            self.index.add(&Slot { path: &path, part: &item.part, kind: Some(item.kind), stamp }, &new)
        })?;
        if !is_stamped {
            let stamp =
                if contents.may_be_remembered { versioned_stamp(file) } else { stamp_to_read_again(&file.stamp) };
            self.index.change(|database| database.seal(&path, &stamp, &contents.remarks))?;
        }
        let pictures =
            contents.items.into_iter().map(|(item, image)| Entry { part: item.part, kind: item.kind, image });
        Ok(StoredContents { stamp: String::new(), pictures: pictures.collect(), remarks: contents.remarks })
    }
}

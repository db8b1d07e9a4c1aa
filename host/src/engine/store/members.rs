//! Which of the index's pictures are a scan's own: those that its walk has found, or else those that are stored below
//! its folder.

use super::database::{Database, StoredFile, path_of};
use super::picture::sort_by_place;
use super::upkeep::Root;
use crate::engine::base::{Input, PartId, Result};
use crate::engine::contents::{FolderFile, Item, Remark, RemarkKind, Scope, Tree, Visited, Visitor, unopened};
use crate::engine::store::{Image, ImageId, IndexedPicture, Scan};
use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub enum Members {
    /// This has each image's places among the scan's pictures.
    Walked(HashMap<ImageId, Vec<usize>>),
    Stored {
        pictures: usize,
        /// Whether a file that would have been in a result is no longer as it was read.
        has_changed: AtomicBool,
    },
}

impl Members {
    pub fn of(pictures: &[IndexedPicture]) -> Self {
        let mut places = HashMap::<_, Vec<_>>::new();
        for (at, picture) in pictures.iter().enumerate() {
            places.entry(picture.image.id).or_default().push(at);
        }
        Self::Walked(places)
    }
}

struct Digester;

impl Visitor for Digester {
    type Value = String;

    fn visit(&mut self, _: &Item, input: &Input) -> Result<Visited<String>> {
        Ok(Visited { value: input.digest()?.into(), has_parts: false, may_change: false })
    }
}

impl Scan<'_> {
    /// The path below the folder of a stored one, unless this call leaves it out.
    fn path_within<'p>(&self, stored: &'p [u8]) -> Option<&'p Path> {
        let path = path_of(stored.strip_prefix(&self.key[..])?)?;
        (!path.ancestors().any(|above| !above.as_os_str().is_empty() && self.folder.leaves_out(above))).then_some(path)
    }

    /// Takes the counts from the index, in place of a walk.
    pub(super) fn take_as_stored(&mut self) -> Result<()> {
        let pictures = if self.folder.has_exclusions() {
            self.stored_images()?.len()
        } else {
            self.index.with(|database| database.picture_count_below(&self.key))?
        };
        for (stored_path, remark) in self.index.with(|database| database.remarks_below(&self.key))? {
            self.remarks.extend(self.path_within(&stored_path).map(|path| (path.into(), remark)));
        }
        if pictures + self.remarks.len() > 0 {
            self.name_unscanned()?;
        }
        self.members = Members::Stored { pictures, has_changed: false.into() };
        Ok(())
    }

    /// If only some of its subfolders were ever scanned, this walks the rest of the folder and names what is there.
    fn name_unscanned(&mut self) -> Result<()> {
        let roots = self.index.with(Database::roots)?;
        if roots.iter().any(|root| self.key.starts_with(&root.key)) {
            return Ok(());
        }
        let rest = Tree::of(&self.folder.without(roots.iter().filter_map(Root::path))?).map_err(unopened)?;
        let never = Remark::new(&PartId::WHOLE, RemarkKind::Pending, "It lies outside the folders that were scanned.");
        self.remarks.extend(rest.files.into_iter().map(|file| (file.path, never.clone())));
        self.unlisted = rest.unlisted;
        Ok(())
    }

    fn stored_images(&self) -> Result<Vec<ImageId>> {
        self.index.with(|database| database.images_below(&self.key, |path| self.path_within(path).is_some()))
    }

    /// Gives the image of each picture, in the order of the paths.
    pub(super) fn images(&self) -> Result<Vec<ImageId>> {
        match self.members {
            Members::Walked(_) => Ok(self.pictures.iter().map(|picture| picture.image.id).collect()),
            Members::Stored { .. } => self.stored_images(),
        }
    }

    /// Orders the scan's own images. None for any other.
    pub(super) fn place_of(&self, database: &Database, image: ImageId) -> rusqlite::Result<Option<i64>> {
        Ok(match &self.members {
            Members::Walked(places) => places.get(&image).map(|at| at[0] as i64),
            Members::Stored { .. } => {
                let paths = database.paths_with(image, &self.key)?;
                paths.iter().any(|path| self.path_within(path).is_some()).then_some(image)
            }
        })
    }

    /// Says whether a file whose stamp has changed, as after `chmod`, still holds the very same bytes for this picture.
    fn still_holds(&self, path: &Path, stored: &StoredFile, image: &Image) -> Result<bool> {
        let item = [Item { part: stored.part.clone(), kind: stored.kind, is_stored: true, is_picture: true }];
        let now = self.index.engine.in_bulk().walk(self.folder.bare_file(path), Scope::Only(&item), &mut Digester)?;
        let then = self.index.with(|database| database.sha256_of(image.id))?;
        Ok(now.items.into_iter().any(|(_, digest)| Some(digest) == then))
    }

    /// Gives the picture if its file is still what was read. A stored path is looked up through the open folder, so
    /// it leads nowhere else, whatever has become of it.
    fn still_there(&self, stored: StoredFile, image: &Image) -> Result<Option<IndexedPicture>> {
        let Some(path) = self.path_within(&stored.path) else { return Ok(None) };
        let metadata = self.folder.dir.symlink_metadata(path).ok().filter(|metadata| metadata.is_file());
        let Some(file) = metadata.map(|metadata| FolderFile::new(path.into(), &metadata)) else { return Ok(None) };
        let has_stamp =
            stored.stamp.strip_prefix(&file.stamp).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '));
        let is_same = has_stamp || self.still_holds(path, &stored, image)?;
        Ok(is_same.then(|| IndexedPicture { file, part: stored.part, kind: stored.kind, image: image.clone() }))
    }

    /// Gives the pictures that have one of these images, in the order of their paths.
    pub(super) fn pictures_with(&self, images: &HashSet<ImageId>) -> Result<Vec<IndexedPicture>> {
        let mut pictures = Vec::new();
        for &id in images {
            let Some(image) = self.index.with(|database| database.image(id))? else { continue };
            match &self.members {
                Members::Walked(places) => {
                    for &at in places.get(&id).into_iter().flatten() {
                        pictures.push(IndexedPicture { image: image.clone(), ..self.pictures[at].clone() });
                    }
                }
                Members::Stored { has_changed, .. } => {
                    let stored = self.index.with(|database| database.files_with(id, &self.key))?;
                    for file in stored.into_iter().filter(|file| self.path_within(&file.path).is_some()) {
                        let picture = self.still_there(file, &image)?;
                        has_changed.fetch_or(picture.is_none(), Relaxed);
                        pictures.extend(picture);
                    }
                }
            }
        }
        sort_by_place(&mut pictures);
        Ok(pictures)
    }

    /// Reads those again that an index of version 1 knew too little of to report them, and returns their images.
    pub(super) fn renew(&self, pictures: &[IndexedPicture]) -> Result<HashSet<ImageId>> {
        let outdated: Vec<_> = pictures.iter().filter(|picture| picture.image.is_outdated).collect();
        let read = self.index.engine.for_all("Reading images", &outdated, |picture| self.read_file(&picture.file))?;
        Ok(read.into_iter().flat_map(|contents| contents.pictures).map(|entry| entry.image.id).collect())
    }
}

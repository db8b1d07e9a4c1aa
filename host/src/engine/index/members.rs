//! Which of the index's pictures are a scan's own: those that its walk has found, or else those that are stored below
//! its folder.

use super::database::{Database, StoredFile, path_of};
use super::{File, ImageId, Listed, Scan};
use crate::engine::error::Result;
use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub enum Members {
    /// Each image's places in the scan's files.
    Walked(HashMap<ImageId, Vec<usize>>),
    Stored {
        pictures: usize,
        /// Whether a file that would have been in a result is no longer as it was read.
        has_changed: AtomicBool,
    },
}

impl Members {
    pub fn of(files: &[File]) -> Self {
        let mut places = HashMap::<_, Vec<_>>::new();
        files.iter().enumerate().for_each(|(at, file)| places.entry(file.1.id).or_default().push(at));
        Self::Walked(places)
    }
}

impl Scan<'_> {
    /// The path below the folder of a stored one, unless this call leaves it out.
    fn own_path<'p>(&self, stored: &'p [u8]) -> Option<&'p Path> {
        let path = path_of(stored.strip_prefix(&self.key[..])?)?;
        (!path.ancestors().any(|own| !own.as_os_str().is_empty() && self.folder.leaves_out(own))).then_some(path)
    }

    /// Takes the counts from the index, in place of a walk.
    pub(super) fn take_as_stored(&mut self) -> Result<()> {
        let pictures = match self.folder.has_exclusions() {
            true => self.stored_images()?.len(),
            false => self.catalogue.with(|database| database.picture_count_below(&self.key))?,
        };
        let skipped = |(path, part, reason): (Vec<u8>, String, String)| {
            Some((self.own_path(&path)?.into(), (!part.is_empty()).then_some(part), reason))
        };
        let problems = self.catalogue.with(|database| database.problems_below(&self.key))?;
        self.skipped = problems.into_iter().filter_map(skipped).collect();
        self.members = Members::Stored { pictures, has_changed: false.into() };
        Ok(())
    }

    fn stored_images(&self) -> Result<Vec<ImageId>> {
        self.catalogue.with(|database| database.images_below(&self.key, |path| self.own_path(path).is_some()))
    }

    /// The image of each picture, in the order of the paths.
    pub(super) fn images(&self) -> Result<Vec<ImageId>> {
        match self.members {
            Members::Walked(_) => Ok(self.files.iter().map(|file| file.1.id).collect()),
            Members::Stored { .. } => self.stored_images(),
        }
    }

    /// Orders the scan's own images. None for any other.
    pub(super) fn place_of(&self, database: &Database, image: ImageId) -> rusqlite::Result<Option<i64>> {
        Ok(match &self.members {
            Members::Walked(places) => places.get(&image).map(|own| own[0] as i64),
            Members::Stored { .. } => {
                let files = database.files_with(image, &self.key)?;
                files.iter().any(|file| self.own_path(&file.path).is_some()).then_some(image)
            }
        })
    }

    /// The file as it is now, if it is still what was read. A stored path is looked up through the open folder, so
    /// it leads nowhere else, whatever has become of it.
    fn still_there(&self, stored: StoredFile, has_changed: &AtomicBool) -> Option<Listed> {
        let path = self.own_path(&stored.path)?;
        let now = self.folder.dir.symlink_metadata(path).ok().map(|found| Listed::new(path.into(), &found));
        let is_same = |now: &Listed| {
            stored.stamp.strip_prefix(&now.stamp).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
        };
        let same = now.filter(is_same).map(|now| Listed { part: stored.part, ..now });
        has_changed.fetch_or(same.is_none(), Relaxed);
        same
    }

    /// The pictures that have one of these images, in the order of their paths.
    pub(super) fn files_of(&self, images: &HashSet<ImageId>) -> Result<Vec<File>> {
        let mut files = Vec::new();
        for &id in images {
            let Some(image) = self.catalogue.with(|database| database.image(id))? else { continue };
            let own: Vec<_> = match &self.members {
                Members::Walked(places) => {
                    places.get(&id).into_iter().flatten().map(|&at| self.files[at].0.clone()).collect()
                }
                Members::Stored { has_changed, .. } => {
                    let stored = self.catalogue.with(|database| database.files_with(id, &self.key))?;
                    stored.into_iter().filter_map(|file| self.still_there(file, has_changed)).collect()
                }
            };
            files.extend(own.into_iter().map(|file| (file, image.clone())));
        }
        files.sort_by(|a, b| a.0.place().cmp(&b.0.place()));
        Ok(files)
    }

    /// Reads those again that an index of version 1 knew too little of to report them, and returns their images.
    pub(super) fn renew(&self, files: &[File]) -> Result<HashSet<ImageId>> {
        let outdated: Vec<_> = files.iter().filter(|file| file.1.is_outdated).collect();
        let entries = self.catalogue.engine.for_all("Reading images", &outdated, |file| self.read_file(&file.0))?;
        Ok(entries.into_iter().flatten().filter_map(|entry| Some(entry.found.ok()?.id)).collect())
    }
}

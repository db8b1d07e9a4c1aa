//! The search index of a folder: its files, their fingerprints, and which of them are copies.

mod candidates;
mod catalogue;
mod collection;
mod copies;
mod database;
mod folder;
mod linking;
mod loose;
mod members;
mod reading;
mod recovery;
mod results;
mod sets;
mod upgrade;
mod upkeep;
mod walk;

pub use catalogue::{Catalogue, Pair};
pub use collection::Collection;
pub use copies::{Links, Wanted};
pub use database::{Image, ImageId};
pub use folder::{Folder, ScanCounts, Skipped, SkippedKind, compile_glob, open_file, unopened};
pub use loose::{Keyed, Record, Records};
pub use recovery::Fault;
pub use results::Topic;
pub use sets::Sets;
#[cfg(feature = "app")]
pub use walk::stamp_of;
pub use walk::{Listed, Listing, Place};

use super::error::{Error, Result};
use super::sandbox;
use super::{Engine, input::Input};
use database::Entry;
use members::Members;
use sha2::{Digest, Sha256};
use std::collections::HashSet;
use std::path::{Path, PathBuf, is_separator};
use std::sync::atomic::Ordering::Relaxed;

/// A file or a part of one, and the picture that it holds.
pub type File = (Listed, Image);

/// A folder as it is now, or as the index last saw it.
pub struct Scan<'a> {
    pub catalogue: Catalogue<'a>,
    pub folder: &'a Folder,
    /// Its real path and a separator, which start the key of every file in it.
    key: Vec<u8>,
    /// Every file, whatever it holds, in the order of the paths. Without a walk there are none, here and in `files`.
    pub listed: Vec<Listed>,
    /// Every picture.
    pub files: Vec<File>,
    members: Members,
    /// With the part, if only that is, and the reason.
    skipped: Vec<(PathBuf, Option<String>, String)>,
    left_out: Vec<PathBuf>,
    /// Files that were read for this scan.
    pub read: usize,
}

fn key_of_folder(real: &Path) -> Vec<u8> {
    real.join("").into_os_string().into_encoded_bytes()
}

impl<'a> Scan<'a> {
    fn new(engine: &'a Engine, folder: &'a Folder, listing: Listing) -> Result<Self> {
        Ok(Self {
            catalogue: engine.open_index()?,
            folder,
            key: key_of_folder(&folder.real),
            listed: listing.files,
            files: Vec::new(),
            members: Members::of(&[]),
            skipped: listing.skipped.into_iter().map(|(path, reason)| (path, None, reason)).collect(),
            left_out: listing.left_out,
            read: 0,
        })
    }

    /// Lists the folder, and reads no file.
    pub fn unread(engine: &'a Engine, folder: &'a Folder) -> Result<Self> {
        let scan = Self::new(engine, folder, Listing::of(folder).map_err(unopened)?)?;
        scan.forget_deleted().map(|()| scan)
    }

    fn walked(engine: &'a Engine, folder: &'a Folder, is_enough: fn(&Image) -> bool) -> Result<Self> {
        let mut scan = Self::unread(engine, folder)?;
        scan.update(scan.listed.clone(), is_enough)?;
        scan.files.sort_by(|a, b| a.0.place().cmp(&b.0.place()));
        scan.skipped.sort();
        scan.members = Members::of(&scan.files);
        Ok(scan)
    }

    /// Lists the folder, and reads what is new, changed or outdated.
    pub fn of(engine: &'a Engine, folder: &'a Folder) -> Result<Self> {
        Self::walked(engine, folder, |image| !image.is_outdated)
    }

    /// For finding copies. An outdated image is read only once it has one, and the folder may ask for no walk at all.
    pub fn for_copies(engine: &'a Engine, folder: &'a Folder) -> Result<Self> {
        if !folder.is_as_indexed || engine.index_failure.is_some() {
            return Self::walked(engine, folder, |_| true);
        }
        let mut scan = Self::new(engine, folder, Listing::default())?;
        scan.take_as_stored()?;
        if scan.picture_count() + scan.skipped.len() == 0 {
            let message = "The index holds nothing of this folder, so it has to be scanned once.";
            return Err(Error::invalid(message).about("rescan", None));
        }
        Ok(scan)
    }

    fn key_of(&self, path: &Path) -> Vec<u8> {
        [&self.key, path.as_os_str().as_encoded_bytes()].concat()
    }

    /// The whole file, even for a part.
    pub fn open(&self, file: &Listed) -> Result<Input> {
        Input::file(open_file(&self.folder.dir, &file.path).map_err(unopened)?)
    }

    fn add(&mut self, file: Listed, entries: Vec<Entry>) {
        for Entry { part, found } in entries {
            match found {
                Ok(image) => {
                    let part = part.and_then(|(id, kind)| Some((id, kind?)));
                    self.files.push((Listed { part, ..file.clone() }, image))
                }
                Err(reason) => self.skipped.push((file.path.clone(), part.map(|(id, _)| id), reason)),
            }
        }
    }

    /// Tells the keys of what this call merely leaves out, which is kept for the next.
    fn left_out_test(&self) -> impl Fn(&[u8]) -> bool + use<> {
        let left_out: HashSet<_> = self.left_out.iter().map(|path| self.key_of(path)).collect();
        move |key| {
            let mut ends = (0..=key.len()).filter(|&at| key.get(at).is_none_or(|&byte| is_separator(byte.into())));
            ends.any(|end| left_out.contains(&key[..end]))
        }
    }

    fn update(&mut self, listed: Vec<Listed>, is_enough: fn(&Image) -> bool) -> Result<()> {
        let mut known = self.catalogue.with(|database| database.files_below(&self.key))?;
        let (mut outcomes, mut fresh) = (Vec::new(), Vec::new());
        for file in listed {
            let key = self.key_of(&file.path);
            let is_current = |stamp: &String| *stamp == file.stamp || *stamp == reading::versioned_stamp(&file);
            let is_whole = |entries: &[Entry]| entries.iter().flat_map(|own| &own.found).all(is_enough);
            match known.remove(&key) {
                Some(own) if own.stamp.as_ref().is_some_and(is_current) && is_whole(&own.entries) => {
                    outcomes.push((file, own.entries))
                }
                Some(_) => {
                    self.catalogue.with(|database| database.clear(&key))?;
                    fresh.push(file);
                }
                None => fresh.push(file),
            }
        }
        self.read = fresh.len();
        let found = self.catalogue.engine.for_all("Reading images", &fresh, |file| self.read_file(file))?;
        outcomes.extend(fresh.into_iter().zip(found));
        self.catalogue.erase_unheld(false)?;
        outcomes.into_iter().for_each(|(file, entries)| self.add(file, entries));
        Ok(())
    }

    fn picture_count(&self) -> usize {
        match self.members {
            Members::Walked(_) => self.files.len(),
            Members::Stored { pictures, .. } => pictures,
        }
    }

    pub fn counts(&self) -> ScanCounts {
        let skipped = |(path, part, reason): &(PathBuf, Option<String>, String)| Skipped {
            path: self.folder.given.join(path),
            part: part.clone(),
            reason: reason.clone(),
        };
        ScanCounts::new(
            self.picture_count(),
            self.read,
            self.left_out.len(),
            self.skipped.iter().map(skipped).collect(),
        )
    }

    pub fn warnings(&self) -> Vec<String> {
        let unusable = self.catalogue.engine.index_failure.as_ref().map(|cause| {
            format!("The index in IMAGE_FORENSICS_CACHE_DIR cannot be used ({cause}), so every scan reads every file.")
        });
        let has_changed = matches!(&self.members, Members::Stored { has_changed, .. } if has_changed.load(Relaxed));
        let changed = "A file that matched has changed or is gone since the last scan, and is left out.";
        [unusable, has_changed.then(|| changed.into()), self.catalogue.warning()].into_iter().flatten().collect()
    }

    /// Changes whenever the results could.
    pub fn state(&self) -> String {
        let mut digest = Sha256::new_with_prefix(sandbox::ANALYSIS.digest);
        for (file, image) in &self.files {
            digest.update(file.path.as_os_str().as_encoded_bytes());
            digest.update(file.part_id().unwrap_or_default());
            digest.update(image.id.to_le_bytes());
        }
        hex::encode(digest.finalize())
    }
}

impl Collection for Scan<'_> {
    fn catalogue(&self) -> &Catalogue<'_> {
        &self.catalogue
    }

    fn folder(&self) -> &Path {
        &self.folder.given
    }

    fn open_whole(&self, file: &Listed) -> Result<Option<Input>> {
        self.open(file).map(Some)
    }

    fn file_with(&self, image: ImageId) -> Result<Option<File>> {
        // A file of its own is quicker to open than a part.
        Ok(self.files_of(&HashSet::from([image]))?.into_iter().min_by_key(|(file, _)| file.part.is_some()))
    }

    fn pictures_in(&self, file: &Listed) -> Result<Vec<File>> {
        let stored = self.catalogue.with(|database| database.pictures_at(&self.key_of(&file.path)))?;
        Ok(stored.into_iter().map(|picture| (Listed { part: picture.part, ..file.clone() }, picture.image)).collect())
    }

    fn sent(&self, file: &Listed) -> Result<Option<i64>> {
        let topic = Topic { kind: "sent", state: sandbox::DOCUMENTS.digest.into() };
        if let Some(known) = self.recall(file, &topic)? {
            return Ok(known);
        }
        let sent = collection::read_sent(self, file)?;
        self.keep(file, &topic, &sent).map(|()| sent)
    }
}

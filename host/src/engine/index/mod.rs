//! The search index of a folder: its files, their fingerprints, and which of them are copies.

mod candidates;
mod database;
mod folder;
mod matching;
mod reading;
mod recovery;
mod results;
mod sets;
mod upkeep;
mod walk;

pub use database::{Image, ImageId};
pub use folder::{Folder, ScanCounts, Skipped, SkippedKind, compile_glob, open_file, unopened};
pub use matching::Wanted;
pub use recovery::Fault;
pub use results::Topic;
pub use sets::Sets;
#[cfg(feature = "app")]
pub use walk::stamp_of;
pub use walk::{Listed, Listing};

use super::error::Result;
use super::fingerprint::History;
use super::sandbox;
use super::text::count;
use super::{Engine, input::Input};
use database::{Database, Entry};
use sha2::{Digest, Sha256};
use std::collections::HashSet;
use std::path::{Path, PathBuf, is_separator};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A folder as it is now.
pub struct Scan<'a> {
    engine: &'a Engine,
    pub folder: &'a Folder,
    database: Mutex<Database>,
    /// Its real path and a separator, which start the key of every file in it.
    key: Vec<u8>,
    /// Every file, whatever it holds, in the order of the paths.
    pub listed: Vec<Listed>,
    /// Every picture.
    pub files: Vec<(Listed, Image)>,
    /// With the part, if only that is, and the reason.
    skipped: Vec<(PathBuf, Option<String>, String)>,
    left_out: Vec<PathBuf>,
    /// The distinct images, in the order of their first files.
    images: Vec<ImageId>,
    /// Files that were read for this scan.
    pub read: usize,
    /// Why this scan does without the stored index, if it does.
    index_warning: Option<String>,
    /// Pairs that the matcher failed on.
    unjudged: AtomicUsize,
}

impl<'a> Scan<'a> {
    /// Lists the folder, and reads no file.
    pub fn unread(engine: &'a Engine, folder: &'a Folder) -> Result<Self> {
        let listing = walk::Listing::of(folder).map_err(unopened)?;
        let (database, index_warning) = engine.open_index()?;
        let key = folder.real.join("").into_os_string().into_encoded_bytes();
        let scan = Self {
            engine,
            folder,
            database: database.into(),
            key,
            listed: listing.files,
            files: Vec::new(),
            skipped: listing.skipped.into_iter().map(|(path, reason)| (path, None, reason)).collect(),
            left_out: listing.left_out,
            images: Vec::new(),
            read: 0,
            index_warning,
            unjudged: AtomicUsize::new(0),
        };
        scan.forget_deleted().map(|()| scan)
    }

    /// Lists the folder and reads what is new or changed.
    pub fn of(engine: &'a Engine, folder: &'a Folder) -> Result<Self> {
        let mut scan = Self::unread(engine, folder)?;
        scan.update(scan.listed.clone())?;
        scan.files.sort_by(|a, b| a.0.place().cmp(&b.0.place()));
        scan.skipped.sort();
        let mut seen = HashSet::new();
        scan.images = scan.files.iter().map(|(_, image)| image.id).filter(|&id| seen.insert(id)).collect();
        Ok(scan)
    }

    fn with_database<T>(&self, work: impl FnOnce(&mut Database) -> rusqlite::Result<T>) -> Result<T> {
        work(&mut self.database.lock().expect("no holder panics")).map_err(recovery::failed)
    }

    fn key_of(&self, path: &Path) -> Vec<u8> {
        [&self.key, path.as_os_str().as_encoded_bytes()].concat()
    }

    /// The whole file, even for a part.
    pub fn open(&self, file: &Listed) -> Result<Input> {
        Input::file(open_file(&self.folder.dir, &file.path).map_err(unopened)?)
    }

    /// None if the file cannot be read now. It is read once.
    pub fn history(&self, (file, image): &(Listed, Image)) -> Result<Option<History>> {
        if let Some(known) = self.with_database(|database| database.history(image.id))? {
            return Ok(Some(known));
        }
        let picture = |input| file.part_id().map_or(Ok(Input::clone(&input)), |id| self.engine.part(&input, id));
        match self.open(file).and_then(picture).and_then(|input| self.engine.history(&input)) {
            Ok(history) => {
                self.with_database(|database| database.set_history(image.id, &history)).map(|()| Some(history))
            }
            Err(error) => error.unless_cancelled().map(|_| None),
        }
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

    fn update(&mut self, listed: Vec<Listed>) -> Result<()> {
        let mut known = self.with_database(|database| database.files_below(&self.key))?;
        let (mut outcomes, mut fresh, mut has_changed_files) = (Vec::new(), Vec::new(), false);
        for file in listed {
            let key = self.key_of(&file.path);
            let is_current = |stamp: &String| *stamp == file.stamp || *stamp == reading::versioned_stamp(&file);
            match known.remove(&key) {
                Some(own) if own.stamp.as_ref().is_some_and(is_current) => outcomes.push((file, own.entries)),
                Some(_) => {
                    self.with_database(|database| database.clear(&key))?;
                    fresh.push(file);
                    has_changed_files = true;
                }
                None => fresh.push(file),
            }
        }
        self.read = fresh.len();
        let found = self.engine.for_all("Reading images", &fresh, |file| self.read_file(file))?;
        outcomes.extend(fresh.into_iter().zip(found));
        if has_changed_files {
            self.with_database(|database| database.erase(&[], &[]))?;
        }
        outcomes.into_iter().for_each(|(file, entries)| self.add(file, entries));
        Ok(())
    }

    pub fn counts(&self) -> ScanCounts {
        let skipped = |(path, part, reason): &(PathBuf, Option<String>, String)| Skipped {
            path: self.folder.given.join(path),
            part: part.clone(),
            reason: reason.clone(),
        };
        ScanCounts::new(self.files.len(), self.read, self.left_out.len(), self.skipped.iter().map(skipped).collect())
    }

    pub fn has_unjudged_pairs(&self) -> bool {
        self.unjudged.load(Relaxed) > 0
    }

    pub fn warnings(&self) -> Vec<String> {
        let pairs = count(self.unjudged.load(Relaxed), "pair");
        let unjudged = format!("The matcher failed on {pairs} of pictures, so a copy may be missing.");
        self.index_warning.iter().cloned().chain(self.has_unjudged_pairs().then_some(unjudged)).collect()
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

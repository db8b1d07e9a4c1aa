//! Brings the index in line with a listing, erases what it holds of deleted files, and tells what it still holds.

use super::database::{Database, folder_of, path_of};
use super::scan::key_of_folder;
use crate::engine::base::{Error, Result};
use crate::engine::sandbox::Engine;
use crate::engine::store::{Index, IndexAccess, Scan};
use std::collections::{HashMap, HashSet};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use url::Url;

/// A folder that has been scanned.
pub struct Root {
    /// This starts the key of every file in it.
    pub key: Vec<u8>,
    /// Its path as text, whatever bytes that has.
    pub url: String,
    /// It lay on this disk.
    pub device: i64,
}

#[cfg(unix)]
fn device(path: &Path) -> std::io::Result<i64> {
    path.metadata().map(|metadata| std::os::unix::fs::MetadataExt::dev(&metadata) as i64)
}

/// A path names its own disk there.
#[cfg(not(unix))]
fn device(path: &Path) -> std::io::Result<i64> {
    path.metadata().map(|_| 0)
}

impl Root {
    /// `real` has no links in it. If it is gone, it is taken to have been on the disk of what is left above it.
    pub(super) fn at(real: &Path) -> Option<Self> {
        let (url, device) =
            (Url::from_file_path(real).ok()?.into(), real.ancestors().find_map(|above| device(above).ok())?);
        Some(Self { key: key_of_folder(real), url, device })
    }

    pub(super) fn path(&self) -> Option<PathBuf> {
        Url::parse(&self.url).ok()?.to_file_path().ok()
    }
}

fn is_missing(path: &Path) -> bool {
    path.symlink_metadata().is_err_and(|error| matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory))
}

/// A folder on a disk that is merely not plugged in is not deleted.
fn is_deleted(folder: &[u8], roots: &[Root]) -> bool {
    let root = || roots.iter().filter(|root| folder.starts_with(&root.key)).max_by_key(|root| root.key.len());
    let path = path_of(folder).map(PathBuf::from).or_else(|| root()?.path());
    path.filter(|path| is_missing(path)).is_some_and(|path| {
        root().is_none_or(|root| path.ancestors().find_map(|above| device(above).ok()) == Some(root.device))
    })
}

/// This is how the index has to change to agree with a folder's listing.
#[derive(Default)]
struct Changes<'a> {
    /// These paths are cleared.
    gone: Vec<Vec<u8>>,
    deleted_folders: Vec<Vec<u8>>,
    /// This says whether any of those is deleted, and has not merely changed its kind.
    has_deletions: bool,
    /// The index does not know these paths yet. Each has why it will not be read, if it will not.
    new: Vec<(&'a [u8], Option<&'a str>)>,
    /// The index does not know the folders of these paths.
    in_new_folders: Vec<&'a [u8]>,
    new_root: Option<Root>,
}

impl Changes<'_> {
    fn is_empty(&self) -> bool {
        let has_no_paths = self.gone.is_empty() && self.new.is_empty() && self.in_new_folders.is_empty();
        has_no_paths && self.deleted_folders.is_empty() && self.new_root.is_none()
    }

    fn apply(&self, database: &Database) -> rusqlite::Result<()> {
        self.gone.iter().try_for_each(|path| database.clear(path))?;
        self.deleted_folders.iter().try_for_each(|folder| database.erase_folder(folder))?;
        self.new.iter().try_for_each(|&(path, reason)| database.note_unread(path, reason))?;
        self.in_new_folders.iter().try_for_each(|path| database.note_folder_of(path))?;
        self.new_root.iter().try_for_each(|root| database.add_root(root))?;
        if self.has_deletions { database.owe_rewrite() } else { Ok(()) }
    }
}

/// These are the paths of a listing, each with why it is not read, if it is not.
type Listed<'a> = HashMap<Vec<u8>, Option<&'a str>>;

impl Scan<'_> {
    fn listed_paths(&self) -> Listed<'_> {
        let files = self.files.iter().map(|file| (self.key_of(&file.path), None));
        files.chain(self.unlisted.iter().map(|entry| (self.key_of(&entry.path), Some(entry.reason.as_str())))).collect()
    }

    /// Gives what this call excludes and no earlier one has read.
    fn never_included(&self, database: &Database) -> rusqlite::Result<Listed<'_>> {
        let (mut paths, roots) = (Listed::new(), database.roots()?);
        for path in self.left_out.iter().filter(|path| self.folder.excludes(path)) {
            let as_folder = self.key_of(&path.join(""));
            if !roots.iter().any(|root| root.key == as_folder) && !database.knows_any_below(&as_folder)? {
                paths.insert(self.key_of(path), Some("The last scan left it out."));
            }
        }
        Ok(paths)
    }

    fn changes<'a>(&self, database: &Database, listed: &'a Listed) -> rusqlite::Result<Changes<'a>> {
        let (roots, known): (_, HashSet<_>) =
            (database.roots()?, database.paths_below(&self.key)?.into_iter().collect());
        let (mut changes, is_left_out) = (Changes::default(), self.left_out_test());
        for path in known.iter().filter(|path| !listed.contains_key(*path)) {
            let is_deleted = path_of(path).map_or(!is_left_out(path), is_missing);
            changes.has_deletions |= is_deleted;
            changes.gone.extend((is_deleted || !is_left_out(path)).then(|| path.clone()));
        }
        // A scan of a folder above may have noted that it left this one out.
        let as_entry = &self.key[..self.key.len() - 1];
        changes.gone.extend(database.knows_file(as_entry)?.then(|| as_entry.into()));

        let (deleted, present): (Vec<_>, Vec<_>) =
            database.folders()?.into_iter().partition(|folder| is_deleted(folder, &roots));
        for folder in &deleted {
            changes.gone.extend(database.paths_below(folder)?);
        }
        changes.has_deletions |= !deleted.is_empty();
        changes.deleted_folders = deleted;

        // Clearing a folder's last picture also removes its tally.
        let mut folders: HashSet<_> = present.iter().map(Vec::as_slice).filter(|_| changes.gone.is_empty()).collect();
        for (path, &reason) in listed {
            changes.new.extend((!known.contains(path)).then_some((&path[..], reason)));
            changes.in_new_folders.extend(folders.insert(folder_of(path)).then_some(&path[..]));
        }
        changes.new.sort_unstable();
        let is_known =
            |scanned: &Root| roots.iter().any(|root| root.key == scanned.key && root.device == scanned.device);
        changes.new_root = Root::at(&self.folder.real).filter(|scanned| !is_known(scanned));
        Ok(changes)
    }

    /// Notes this folder and all that is new in it as not read yet, so that a scan which is cut short does not pass for
    /// a whole one. Erases its deleted files, and every deleted folder wherever it was.
    pub(super) fn record_listing(&self) -> Result<()> {
        self.index.with(|database| {
            let mut listed = self.listed_paths();
            listed.extend(self.never_included(database)?);
            let changes = self.changes(database, &listed)?;
            if changes.is_empty() { Ok(()) } else { database.change(|database| changes.apply(database)) }
        })
    }

    /// Erases the images that no file holds any more, and then every trace of what has been deleted. What a file held
    /// before it was changed is worth a rewrite only in a small index.
    pub(super) fn finish_erasing(&mut self) -> Result<()> {
        let has_erased = self.index.erase_unheld()?;
        if self.index.with(|database| Ok(database.owes_rewrite()? || has_erased && database.is_small()?))? {
            self.index.engine.observer.progress(0, 1, "Erasing deleted files from the index");
            // It needs room for a copy, and the index is sound without it.
            self.rewrite_failure = self.index.with(|database| Ok(database.rewrite().err()))?.map(|error| {
                format!("The index could not be rewritten ({error}), so it may hold traces of deleted files until the next scan.")
            });
        }
        Ok(())
    }
}

impl Index<'_> {
    /// Erases the images that no file holds any more, and returns whether there were any.
    fn erase_unheld(&self) -> Result<bool> {
        /// Their fingerprints are in memory together.
        const AT_ONCE: usize = 1024;
        let mut has_erased = false;
        while let images @ [_, ..] = &self.with(|database| database.orphans(AT_ONCE))?[..] {
            let keyed: Vec<_> = images.iter().zip(self.keys(images)?).map(|(&id, keys)| (id, keys.posted())).collect();
            has_erased |= self.change(|database| database.erase_images(&keyed))? > 0;
        }
        Ok(has_erased)
    }
}

/// This is what the stored index holds.
#[derive(Default)]
pub struct IndexedFolders {
    pub folders: Vec<PathBuf>,
    pub pictures: u64,
}

impl Engine {
    pub(crate) fn index_contents(&self) -> Result<IndexedFolders> {
        if !self.index_dir().is_some_and(|folder| Database::exists(&folder)) {
            return Ok(IndexedFolders::default());
        }
        IndexAccess::new(self).open()?.with(|database| {
            let folders = database.roots()?.iter().filter_map(Root::path).collect();
            Ok(IndexedFolders { folders, pictures: database.picture_count()? })
        })
    }

    pub(crate) fn clear_index(&self) -> Result<()> {
        let Some(folder) = self.index_dir() else { return Ok(()) };
        Database::remove(&folder).map_err(|error| Error::invalid(format!("The index cannot be removed: {error}.")))
    }
}

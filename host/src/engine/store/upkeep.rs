//! Erases what the index holds of files and folders that are gone, and tells what it still holds.

use super::database::Database;
use super::scan::key_of_folder;
use crate::engine::base::{Error, Result};
use crate::engine::sandbox::Engine;
use crate::engine::store::{Index, IndexAccess, Scan};
use std::collections::HashSet;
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

    fn path(&self) -> Option<PathBuf> {
        Url::parse(&self.url).ok()?.to_file_path().ok()
    }

    /// A folder on a disk that is merely not plugged in is not deleted.
    fn is_deleted(&self) -> bool {
        self.path().is_some_and(|path| {
            device(&path).is_err_and(|error| matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory))
                && path.ancestors().find_map(|above| device(above).ok()) == Some(self.device)
        })
    }
}

impl Scan<'_> {
    /// Notes this folder, and erases its deleted files and every deleted folder.
    pub(super) fn forget_deleted(&self) -> Result<()> {
        let present: HashSet<_> = self.files.iter().map(|file| self.key_of(&file.path)).collect();
        let (is_left_out, scanned) = (self.left_out_test(), Root::at(&self.folder.real));
        let has_erased = self.index.with(|database| {
            let (mut roots, mut gone) = (database.roots()?, database.paths_below(&self.key)?);
            gone.retain(|key| !present.contains(key) && !is_left_out(key));
            let is_known =
                |scanned: &Root| roots.iter().any(|root| root.key == scanned.key && root.device == scanned.device);
            if let Some(scanned) = scanned.filter(|scanned| !is_known(scanned)) {
                database.add_root(&scanned)?;
            }
            roots.retain(Root::is_deleted);
            for root in &roots {
                gone.extend(database.paths_below(&root.key)?);
            }
            if gone.is_empty() && roots.is_empty() {
                return Ok(false);
            }
            database.change(|database| {
                for path in gone.iter() {
                    database.clear(path)?;
                }
                roots.iter().try_for_each(|root| database.erase_root(root)).map(|()| true)
            })
        })?;
        if has_erased { self.index.erase_unheld(true) } else { Ok(()) }
    }
}

impl Index<'_> {
    /// Erases the images that no file holds any more, and then the traces of those and of any erased files.
    pub(super) fn erase_unheld(&self, mut has_erased: bool) -> Result<()> {
        /// Their fingerprints are in memory together.
        const AT_ONCE: usize = 1024;
        while let images @ [_, ..] = &self.with(|database| database.orphans(AT_ONCE))?[..] {
            let keyed: Vec<_> = images.iter().zip(self.keys(images)?).map(|(&id, keys)| (id, keys.posted())).collect();
            has_erased |= self.change(|database| database.erase_images(&keyed))? > 0;
        }
        if has_erased { self.with(Database::rewrite) } else { Ok(()) }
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

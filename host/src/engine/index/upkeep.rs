//! Erases what the index holds of files and folders that are gone, and tells what it still holds.

use super::database::Database;
use super::recovery::failed;
use super::{Folder, Scan};
use crate::{Engine, Error, Result};
use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use url::Url;

/// A folder that has been scanned.
pub struct Root {
    /// What starts the key of every file in it.
    pub key: Vec<u8>,
    /// Its path as text, whatever bytes that has.
    pub url: String,
    /// The disk that it lay on.
    pub device: i64,
}

#[cfg(unix)]
fn device(path: &Path) -> std::io::Result<i64> {
    path.metadata().map(|found| std::os::unix::fs::MetadataExt::dev(&found) as i64)
}

/// A path names its own disk there.
#[cfg(not(unix))]
fn device(path: &Path) -> std::io::Result<i64> {
    path.metadata().map(|_| 0)
}

impl Root {
    fn of(folder: &Folder, key: &[u8]) -> Option<Self> {
        let url = Url::from_file_path(&folder.real).ok()?.into();
        Some(Self { key: key.into(), url, device: device(&folder.real).ok()? })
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
        let present: HashSet<_> = self.listed.iter().map(|file| self.key_of(&file.path)).collect();
        let (is_left_out, own) = (self.left_out_test(), Root::of(self.folder, &self.key));
        self.with_database(|database| {
            let (mut roots, mut gone) = (database.roots()?, database.paths_below(&self.key)?);
            gone.retain(|key| !present.contains(key) && !is_left_out(key));
            let is_known = |own: &Root| roots.iter().any(|root| root.key == own.key && root.device == own.device);
            own.filter(|own| !is_known(own)).iter().try_for_each(|own| database.add_root(own))?;
            roots.retain(Root::is_deleted);
            for root in &roots {
                gone.extend(database.paths_below(&root.key)?);
            }
            if gone.is_empty() && roots.is_empty() { Ok(()) } else { database.erase(&gone, &roots) }
        })
    }
}

/// What the stored index holds.
#[derive(Default)]
pub struct Contents {
    pub folders: Vec<PathBuf>,
    pub pictures: u64,
}

impl Engine {
    pub(crate) fn index_contents(&self) -> Result<Contents> {
        let Some(folder) = self.index_dir().filter(|folder| Database::exists(folder)) else {
            return Ok(Contents::default());
        };
        let read = |database: Database| {
            let folders = database.roots()?.iter().filter_map(Root::path).collect();
            Ok(Contents { folders, pictures: database.picture_count()? })
        };
        Database::open(&folder).and_then(read).map_err(failed)
    }

    pub(crate) fn clear_index(&self) -> Result<()> {
        let removed = self.index_dir().iter().try_for_each(|folder| Database::remove(folder));
        removed.map_err(|error| Error::invalid(format!("The index cannot be removed: {error}.")))
    }
}

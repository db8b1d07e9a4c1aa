//! Lists the files of a folder tree without following any link.

use crate::engine::contents::Folder;
use cap_std::fs::MetadataExt;
use cap_std::fs::{Dir, Metadata};
use std::collections::HashMap;
use std::path::{Path, PathBuf};

const MAX_DEPTH: usize = 64;

/// A regular file that was seen in a folder.
#[derive(Clone)]
pub struct FolderFile {
    /// This is its path below the folder.
    pub path: PathBuf,
    pub length: u64,
    pub modified: Option<cap_std::time::SystemTime>,
    /// Changes when the file does.
    pub stamp: String,
    /// Other names of the same file, which take no more space.
    pub hard_links: Vec<PathBuf>,
}

impl FolderFile {
    pub fn new(path: PathBuf, metadata: &Metadata) -> Self {
        let (length, modified, stamp) = (metadata.len(), metadata.modified().ok(), stamp(metadata));
        Self { path, length, modified, stamp, hard_links: Vec::new() }
    }

    /// Gives its path, and those of its hard links.
    pub fn into_paths(self) -> impl Iterator<Item = PathBuf> {
        self.hard_links.into_iter().chain([self.path])
    }
}

/// Something in a folder that is no file to read, and no folder to walk.
pub struct Unlisted {
    /// This is its path below the folder.
    pub path: PathBuf,
    pub reason: String,
}

/// This is what lies in a folder tree.
#[derive(Default)]
pub struct Tree {
    pub files: Vec<FolderFile>,
    pub unlisted: Vec<Unlisted>,
    /// Files and folders that were not looked at.
    pub left_out: Vec<PathBuf>,
    by_inode: HashMap<(u64, u64), usize>,
}

/// The inode's change time cannot be set back, as the modification time can.
#[cfg(unix)]
fn stamp(metadata: &Metadata) -> String {
    format!(
        "{} {} {}.{} {}.{}",
        metadata.len(),
        metadata.ino(),
        metadata.mtime(),
        metadata.mtime_nsec(),
        metadata.ctime(),
        metadata.ctime_nsec()
    )
}

#[cfg(not(unix))]
fn stamp(metadata: &Metadata) -> String {
    format!("{} {:?} {:?}", metadata.len(), metadata.modified().ok(), metadata.created().ok())
}

/// Identifies a file that has several names.
#[cfg(unix)]
fn shared_inode(metadata: &Metadata) -> Option<(u64, u64)> {
    (metadata.nlink() > 1).then(|| (metadata.dev(), metadata.ino()))
}

#[cfg(not(unix))]
fn shared_inode(_: &Metadata) -> Option<(u64, u64)> {
    None
}

impl Tree {
    /// Lists a folder in the order of the names.
    pub fn of(folder: &Folder) -> std::io::Result<Self> {
        let mut tree = Self::default();
        tree.visit(folder, &folder.dir, Path::new(""))?;
        Ok(tree)
    }

    fn visit(&mut self, folder: &Folder, dir: &Dir, prefix: &Path) -> std::io::Result<()> {
        let mut entries: Vec<_> =
            dir.entries()?.map(|entry| entry.map(|entry| (entry.file_name(), entry))).collect::<Result<_, _>>()?;
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        for (name, entry) in entries {
            let path = prefix.join(name);
            if folder.leaves_out(&path) {
                self.left_out.push(path);
                continue;
            }
            let problem = match entry.metadata() {
                Ok(metadata) if metadata.is_file() => {
                    self.add(path, &metadata, shared_inode(&metadata).filter(|_| folder.joins_hard_links));
                    continue;
                }
                Ok(metadata) if metadata.is_symlink() => "It is a link, and links are not followed.".into(),
                Ok(metadata) if !metadata.is_dir() => "It is not a regular file.".into(),
                Ok(_) if path.components().count() > MAX_DEPTH => format!("It is more than {MAX_DEPTH} folders deep."),
                metadata => {
                    match metadata.and_then(|_| entry.open_dir()).and_then(|inner| self.visit(folder, &inner, &path)) {
                        Ok(()) => continue,
                        Err(error) => format!("It cannot be opened: {error}."),
                    }
                }
            };
            self.unlisted.push(Unlisted { path, reason: problem });
        }
        Ok(())
    }

    fn add(&mut self, path: PathBuf, metadata: &Metadata, inode: Option<(u64, u64)>) {
        let next = self.files.len();
        match inode.map(|inode| *self.by_inode.entry(inode).or_insert(next)).and_then(|first| self.files.get_mut(first))
        {
            Some(first) => first.hard_links.push(path),
            None => self.files.push(FolderFile::new(path, metadata)),
        }
    }
}

/// Changes when the file does.
#[cfg(feature = "app")]
pub fn stamp_of(file: &std::fs::File) -> Option<String> {
    Metadata::from_file(file).ok().map(|metadata| stamp(&metadata))
}

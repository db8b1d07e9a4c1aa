//! A folder tree to scan, and what a scan reports of itself.

use crate::engine::error::{Error, Result};
use cap_std::fs::{Dir, OpenOptions};
use serde::Serialize;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

/// An open folder. Nothing outside it is read through it, whatever links it holds.
pub struct Folder {
    pub(crate) dir: Dir,
    /// With links resolved.
    pub(crate) real: PathBuf,
    /// As the caller spelled it, which is how results spell it.
    pub(crate) given: PathBuf,
}

pub fn unopened(error: io::Error) -> Error {
    Error::invalid(match error.kind() {
        io::ErrorKind::NotFound => "Nothing is at this path.".into(),
        _ => format!("The path cannot be opened: {error}."),
    })
}

impl Folder {
    /// The folder at any path.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let real = path.as_ref().canonicalize().map_err(unopened)?;
        let dir = Dir::open_ambient_dir(&real, cap_std::ambient_authority()).map_err(unopened)?;
        Ok(Self { dir, real, given: path.as_ref().into() })
    }
}

/// A regular file. Opening a named pipe does not wait for a writer.
pub fn open_file(dir: &Dir, path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    cap_std::fs::OpenOptionsExt::custom_flags(&mut options, rustix::fs::OFlags::NONBLOCK.bits() as i32);
    let file = dir.open_with(path, options.read(true))?.into_std();
    match file.metadata()? {
        kind if kind.is_file() => Ok(file),
        kind => Err(io::Error::other(if kind.is_dir() { "it is a folder" } else { "it is not a regular file" })),
    }
}

/// A file that was left out.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Skipped {
    /// It starts as the folder was given.
    #[serde(serialize_with = "crate::engine::text::serialize_path")]
    pub path: PathBuf,
    /// Why.
    pub reason: String,
}

/// What a scan looked at.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ScanCounts {
    /// Images.
    pub scanned: usize,
    /// Files that had to be read, as the index did not know them.
    pub newly_read: usize,
    /// On all pages together.
    pub skipped_count: usize,
    /// With the reasons.
    pub skipped: Vec<Skipped>,
}

//! An open folder tree, and what is left out of it.

use crate::engine::base::text::printable;
use crate::engine::base::{Error, Input, PartId, Result};
use crate::engine::sandbox::Engine;
use cap_std::fs::{Dir, OpenOptions};

use std::collections::HashSet;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

/// An open folder. Nothing outside it is read through it, whatever links it holds.
pub struct Folder {
    pub(crate) dir: Dir,
    /// This is its path with links resolved.
    pub(crate) real: PathBuf,
    /// This is its path as the caller spelled it, which is how results spell it.
    pub(crate) given: PathBuf,
    excluded: Vec<glob::Pattern>,
    /// These folders below it are left out.
    holes: HashSet<PathBuf>,
    /// This says whether what systems keep for themselves is left out.
    leaves_out_housekeeping: bool,
    /// This says whether further names of one file are listed with it, and not as files of their own.
    pub(super) joins_hard_links: bool,
    pub(crate) is_as_indexed: bool,
}

pub fn unopened(error: io::Error) -> Error {
    Error::invalid(match error.kind() {
        io::ErrorKind::NotFound => "Nothing is at this path.".into(),
        io::ErrorKind::NotADirectory => "The path has a file where a folder is needed.".into(),
        _ => format!("The path cannot be opened: {error}."),
    })
}

/// `field` is the argument that it came from.
pub fn compile_glob(glob: &str, field: &str) -> Result<glob::Pattern> {
    let refusal = |error: glob::PatternError| {
        Error::invalid(format!("This is no glob: {}.", error.msg)).about(field, Some(printable(glob, 200)))
    };
    glob::Pattern::new(glob.trim_start_matches("./").trim_end_matches('/')).map_err(refusal)
}

impl Folder {
    /// Opens the folder at any path.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let real = path.as_ref().canonicalize().map_err(unopened)?;
        let dir = Dir::open_ambient_dir(&real, cap_std::ambient_authority()).map_err(unopened)?;
        Ok(Self::new(dir, real, path.as_ref().into()))
    }

    pub(crate) fn new(dir: Dir, real: PathBuf, given: PathBuf) -> Self {
        let (excluded, holes) = Default::default();
        Self {
            dir,
            real,
            given,
            excluded,
            holes,
            leaves_out_housekeeping: true,
            joins_hard_links: true,
            is_as_indexed: false,
        }
    }

    /// [`Engine::search`] and [`Engine::duplicates`] then take it as the index last saw it, and do not walk it. Files
    /// that were added or changed since are not found.
    pub fn as_indexed(self) -> Self {
        Self { is_as_indexed: true, ..self }
    }

    pub(crate) fn exclusions(&self) -> impl Iterator<Item = &str> {
        self.excluded.iter().map(glob::Pattern::as_str)
    }

    pub(crate) fn has_exclusions(&self) -> bool {
        !self.excluded.is_empty() || !self.holes.is_empty()
    }

    /// Leaves out the files and folders whose name, or path below this folder, matches one of these globs.
    pub fn excluding(self, globs: &[impl AsRef<str>]) -> Result<Self> {
        const MAX_GLOBS: usize = 100;
        if globs.len() > MAX_GLOBS {
            return Err(Error::invalid(format!("At most {MAX_GLOBS} globs can be excluded.")).about("exclude", None));
        }
        Ok(Self {
            excluded: globs.iter().map(|glob| compile_glob(glob.as_ref(), "exclude")).collect::<Result<_>>()?,
            ..self
        })
    }

    /// Gives the same folder to be walked, without those of these real paths that lie within it.
    pub(crate) fn without(&self, others: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self> {
        let mut holes = self.holes.clone();
        holes.extend(
            others.into_iter().filter_map(|other| other.as_ref().strip_prefix(&self.real).ok().map(PathBuf::from)),
        );
        let (dir, excluded) = (self.dir.try_clone().map_err(unopened)?, self.excluded.clone());
        Ok(Self {
            dir,
            real: self.real.clone(),
            given: self.given.clone(),
            excluded,
            holes,
            is_as_indexed: false,
            ..*self
        })
    }

    /// Takes each hard link as a file of its own.
    pub(crate) fn with_every_name(self) -> Self {
        Self { joins_hard_links: false, ..self }
    }

    /// Leaves out only what the user has named.
    pub(crate) fn with_housekeeping(&self) -> Result<Self> {
        Ok(Self { leaves_out_housekeeping: false, ..self.without(None::<&Path>)? })
    }

    /// Opens a file with its name and its sidecars. `path` is below the folder.
    pub(crate) fn file(&self, path: &Path) -> Result<Input> {
        let beside = |sidecar: &Path| self.bare_file(sidecar).ok();
        Ok(self.bare_file(path)?.located(path, beside).with_metadata_beside(path, beside))
    }

    /// Opens only its bytes. `path` is below the folder.
    pub(crate) fn bare_file(&self, path: &Path) -> Result<Input> {
        Input::file(open_file(&self.dir, path).map_err(unopened)?)
    }

    /// The path below the folder of one that a result gives.
    pub(crate) fn below<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.given).unwrap_or(path)
    }

    /// Opens a file or a part, as a result names it.
    pub(crate) fn picture(&self, engine: &Engine, path: &Path, part: Option<&str>) -> Result<Input> {
        engine.open_part(&self.file(self.below(path))?, &PartId::new(part.unwrap_or_default()))
    }

    /// Says whether this call has asked to leave it out. `path` is below the folder.
    pub(crate) fn excludes(&self, path: &Path) -> bool {
        let (name, whole) = (path.file_name().unwrap_or_default().to_string_lossy(), path.to_string_lossy());
        self.holes.contains(path) || self.excluded.iter().any(|glob| glob.matches(&name) || glob.matches(&whole))
    }

    /// `path` is below the folder.
    pub(crate) fn leaves_out(&self, path: &Path) -> bool {
        /// Where a NAS, a desktop, a Mac's archiver, git and Windows keep their own copies of things.
        const HOUSEKEEPING: [&str; 5] = ["@eaDir", ".thumbnails", "__MACOSX", ".git", "Thumbs.db"];
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        self.leaves_out_housekeeping && (HOUSEKEEPING.contains(&&*name) || name.starts_with("._"))
            || self.excludes(path)
    }
}

/// Opens a regular file. Opening a named pipe does not wait for a writer.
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

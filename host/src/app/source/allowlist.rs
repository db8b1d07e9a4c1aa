//! The one way to a local file: through the handle of a folder that may be read.

use crate::Folder;
use crate::engine::base::text::printable;
use crate::engine::base::text::shown_path;
use crate::engine::contents::{open_file, unopened};
use crate::{Error, Result};
use anyhow::Context;
use cap_std::ambient_authority;
use cap_std::fs::Dir;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

struct Root {
    /// These are its path as it was given, and with links resolved.
    spellings: [PathBuf; 2],
    dir: Arc<Dir>,
}

/// A path below an open folder.
pub struct Entry {
    pub dir: Arc<Dir>,
    /// This says where `dir` really is.
    pub base: PathBuf,
    pub relative: PathBuf,
}

#[derive(Default)]
pub struct Allowlist {
    roots: Vec<Root>,
    /// For paths that the user typed on the command line.
    allows_all: bool,
}

/// Gives what follows `folder` in the path. Windows and macOS take no heed of letter case, and nor do their users.
fn below<'a>(path: &'a Path, folder: &Path) -> Option<&'a Path> {
    let lower = |part: Component| part.as_os_str().to_str().map(str::to_lowercase);
    let is_same =
        |a, b| a == b || cfg!(any(windows, target_os = "macos")) && lower(a).is_some() && lower(a) == lower(b);
    let mut rest = path.components();
    folder
        .components()
        .all(|component| rest.next().is_some_and(|given| is_same(given, component)))
        .then_some(rest.as_path())
}

impl Allowlist {
    pub fn everything() -> Self {
        Self { roots: Vec::new(), allows_all: true }
    }

    pub fn is_empty(&self) -> bool {
        self.roots.is_empty() && !self.allows_all
    }

    pub fn of<'a>(folders: impl IntoIterator<Item = &'a PathBuf>) -> anyhow::Result<Self> {
        let open = |path: &PathBuf| {
            let real = path.canonicalize()?;
            io::Result::Ok(Root {
                dir: Dir::open_ambient_dir(&real, ambient_authority())?.into(),
                spellings: [std::path::absolute(path)?, real],
            })
        };
        let roots = folders
            .into_iter()
            .map(|path| open(path).with_context(|| format!("cannot open the folder {}", path.display())));
        Ok(Self { roots: roots.collect::<anyhow::Result<_>>()?, allows_all: false })
    }

    pub fn allows_all(&self) -> bool {
        self.allows_all
    }

    /// The same whether or not anything is at the path.
    fn refusal(&self) -> Error {
        let folders: Vec<_> =
            self.roots.iter().take(20).map(|root| printable(&root.spellings[0].to_string_lossy(), 300)).collect();
        let message = if folders.is_empty() {
            "Local files cannot be read, because no folder is listed in IMAGE_FORENSICS_ALLOWED_DIRS."
        } else {
            "The path is outside the folders listed in IMAGE_FORENSICS_ALLOWED_DIRS."
        };
        Error::invalid(message).with(|details| {
            (details.setting, details.allowed_dirs) = (Some("IMAGE_FORENSICS_ALLOWED_DIRS"), Some(folders))
        })
    }

    fn below_root(&self, path: &Path) -> Option<Entry> {
        let within = self
            .roots
            .iter()
            .flat_map(|root| root.spellings.iter().filter_map(move |spelling| Some((root, below(path, spelling)?))));
        let (root, relative) = within.max_by_key(|(_, relative)| relative.components().count())?;
        Some(Entry { dir: root.dir.clone(), base: root.spellings[1].clone(), relative: Path::new(".").join(relative) })
    }

    /// Nothing outside the folders is touched for a path that is written outside them.
    pub fn entry(&self, path: &Path) -> Result<Entry> {
        let path = std::path::absolute(path).map_err(|_| Error::invalid("The path is empty."))?;
        if self.allows_all {
            let path = path.canonicalize().unwrap_or(path);
            let base = path.ancestors().skip(1).find(|base| base.is_dir()).unwrap_or(&path);
            let open = || {
                Ok(Entry {
                    dir: Dir::open_ambient_dir(base, ambient_authority())?.into(),
                    base: base.canonicalize()?,
                    relative: Path::new(".").join(path.strip_prefix(base).unwrap_or(&path)),
                })
            };
            return open().map_err(|error| self.explain(error));
        }
        let entry = self.below_root(&path).ok_or_else(|| self.refusal())?;
        // A handle follows no absolute link, even one that stays inside. With `..` in the path,
        // resolving it would tell which outside folders exist.
        let resolved =
            path.components().all(|part| part != Component::ParentDir).then(|| path.canonicalize().ok()).flatten();
        Ok(resolved.and_then(|real| self.below_root(&real)).unwrap_or(entry))
    }

    pub fn explain(&self, error: io::Error) -> Error {
        match error.kind() {
            // cap-std's own refusal has no error number.
            ErrorKind::PermissionDenied if error.raw_os_error().is_none() => self.refusal(),
            _ => unopened(error),
        }
    }

    pub fn folder(&self, path: &Path) -> Result<Folder> {
        let Entry { dir, base, relative } = self.entry(path)?;
        let open = || {
            let real = base.join(dir.canonicalize(&relative)?).components().collect();
            Ok(Folder::new(dir.open_dir(&relative)?, real, path.into()))
        };
        open().map_err(|error| self.explain(error))
    }

    pub fn open_if_there(&self, path: &Path) -> Option<File> {
        self.entry(path).ok().and_then(|entry| open_file(&entry.dir, &entry.relative).ok())
    }

    pub fn open(&self, path: &Path) -> Result<File> {
        let entry = self.entry(path)?;
        open_file(&entry.dir, &entry.relative).map_err(|error| {
            match near_match(&entry).filter(|_| error.kind() == ErrorKind::NotFound) {
                Some(name) => {
                    let unusual = |c: char| {
                        if c == ' ' || !c.is_whitespace() {
                            printable(&c.to_string(), 9)
                        } else {
                            c.escape_unicode().to_string()
                        }
                    };
                    let spelled: String = name.chars().map(unusual).collect();
                    let message = format!(
                        "Nothing is at this path, but a file beside it differs only in spacing or case: \"{spelled}\"."
                    );
                    Error::invalid(message)
                        .with(|details| details.near_match = Some(shown_path(&path.with_file_name(name))))
                }
                None => self.explain(error),
            }
        })
    }
}

/// macOS puts a narrow no-break space into screenshots' names, which nobody types.
fn near_match(entry: &Entry) -> Option<String> {
    let plain = |name: &str| name.to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ");
    let wanted = entry.relative.file_name()?.to_str()?;
    let names = entry.dir.read_dir(entry.relative.parent()?).ok()?.flatten().take(100_000);
    names
        .filter_map(|entry| entry.file_name().into_string().ok())
        .find(|name| name != wanted && plain(name) == plain(wanted))
}

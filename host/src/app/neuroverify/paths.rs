//! The upload allowlist. It is stricter than the one for reading: no links at all.

use super::windows;
use std::fs::{File, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

#[derive(Clone, Copy)]
pub enum Subject {
    Media,
    Directory,
}

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    Invalid,
    ForbiddenOnWindows,
    Relative,
    Link,
    Missing,
    Uninspectable,
    Unresolvable,
    /// A directory is a filesystem root, or a file lies outside every directory.
    Misplaced,
    WrongKind,
    /// Only a file can have these faults.
    Other(&'static str),
}

impl Fault {
    pub fn message(self, subject: Subject) -> &'static str {
        let messages = match self {
            Self::Invalid => ["The media path is invalid.", "An allowed directory is invalid."],
            Self::ForbiddenOnWindows => [
                "Windows device and alternate stream paths are forbidden.",
                "An allowed directory uses a forbidden Windows path.",
            ],
            Self::Relative => ["The media path must be absolute.", "Every allowed directory must be an absolute path."],
            Self::Link => [
                "The media path cannot contain symlinks, junctions, or reparse points.",
                "Allowed directories cannot contain symlinks, junctions, or reparse points.",
            ],
            Self::Missing => ["The media file does not exist.", "Every allowed directory must exist."],
            Self::Uninspectable => {
                ["The media path cannot be inspected safely.", "An allowed directory cannot be inspected safely."]
            }
            Self::Unresolvable => {
                ["The media path cannot be resolved safely.", "Every allowed directory must resolve safely."]
            }
            Self::Misplaced => {
                ["The media file is outside allowed directories.", "Filesystem roots cannot be allowed directories."]
            }
            Self::WrongKind => ["The media path must identify a file.", "Every allowed path must be a directory."],
            Self::Other(message) => [message; 2],
        };
        messages[subject as usize]
    }

    fn unless_missing(self) -> impl Fn(io::Error) -> Self {
        move |error| if error.kind() == ErrorKind::NotFound { Self::Missing } else { self }
    }
}

/// The one handle that is checked and then uploaded.
pub struct Media {
    pub file: File,
    pub length: u64,
    pub name: String,
}

fn spelled(text: &str) -> Result<&Path, Fault> {
    match () {
        () if text.contains('\0') => Err(Fault::Invalid),
        () if cfg!(windows) && windows::is_forbidden(text) => Err(Fault::ForbiddenOnWindows),
        () if !if cfg!(windows) { windows::is_absolute(text) } else { text.starts_with('/') } => Err(Fault::Relative),
        () => Ok(Path::new(text)),
    }
}

fn is_within(path: &Path, folder: &Path) -> bool {
    if cfg!(windows) {
        windows::is_within(&path.to_string_lossy(), &folder.to_string_lossy())
    } else {
        path.starts_with(folder)
    }
}

fn plain(resolved: PathBuf) -> PathBuf {
    if cfg!(windows) { windows::without_verbatim_prefix(&resolved.to_string_lossy()).into() } else { resolved }
}

fn is_link(metadata: &Metadata) -> bool {
    #[cfg(windows)]
    if std::os::windows::fs::MetadataExt::file_attributes(metadata) & 0x400 != 0 {
        return true;
    }
    metadata.is_symlink()
}

/// Where the path leads if none of its parts is a link.
fn lexical(path: &Path) -> PathBuf {
    let mut place = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir { _ = place.pop() } else { place.push(part) }
    }
    place
}

/// Refuses links in each prefix of the path that `may_touch`, and resolves it.
fn resolve(path: &Path, may_touch: impl Fn(&Path) -> bool) -> Result<PathBuf, Fault> {
    let mut prefix = PathBuf::new();
    for part in path.components() {
        prefix.push(part);
        let place = lexical(&prefix);
        // A `..` only leads somewhere from a directory.
        let probe = if part == Component::ParentDir && may_touch(&lexical(prefix.parent().unwrap_or(&prefix))) {
            lexical(prefix.parent().unwrap_or(&prefix)).join("..")
        } else {
            place.clone()
        };
        if prefix.has_root()
            && may_touch(&place)
            && is_link(&probe.symlink_metadata().map_err(Fault::Uninspectable.unless_missing())?)
        {
            return Err(Fault::Link);
        }
    }
    lexical(path).canonicalize().map(plain).map_err(Fault::Unresolvable.unless_missing())
}

pub fn allowed_directory(text: &str) -> Result<PathBuf, Fault> {
    match resolve(spelled(text)?, |_| true)? {
        root if root.parent().is_none() => Err(Fault::Misplaced),
        other if !other.is_dir() => Err(Fault::WrongKind),
        folder => Ok(folder),
    }
}

#[cfg(unix)]
fn open_unfollowed(path: &Path, before: &Metadata) -> io::Result<(File, bool)> {
    use rustix::fs::OFlags;
    use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
    let file =
        File::options().read(true).custom_flags((OFlags::NOFOLLOW | OFlags::NONBLOCK).bits() as i32).open(path)?;
    let after = file.metadata()?;
    Ok((file, (before.dev(), before.ino()) == (after.dev(), after.ino())))
}

#[cfg(windows)]
fn open_unfollowed(path: &Path, _: &Metadata) -> io::Result<(File, bool)> {
    const FILE_FLAG_OPEN_REPARSE_POINT: u32 = 0x20_0000;
    let before = same_file::Handle::from_path(path)?;
    let file =
        std::os::windows::fs::OpenOptionsExt::custom_flags(File::options().read(true), FILE_FLAG_OPEN_REPARSE_POINT)
            .open(path)?;
    let is_same = before == same_file::Handle::from_file(file.try_clone()?)?;
    Ok((file, is_same))
}

/// Where the system says that an open file is.
fn path_of(file: &File) -> io::Result<PathBuf> {
    cfg_select! {
        target_os = "linux" => std::fs::read_link(format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(file))),
        target_os = "macos" => Ok(<std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(rustix::fs::getpath(file)?.into_bytes()).into()),
        windows => winx::file::get_file_path(file).map(plain),
        _ => Err(ErrorKind::Unsupported.into()),
    }
}

/// Nothing outside `folders` is touched, so every outside path gets the same answer.
pub fn open(text: &str, folders: &[PathBuf], max_bytes: u64) -> Result<Media, Fault> {
    const CHANGED: Fault = Fault::Other("The media file changed while it was opened.");
    let require = |holds: bool, fault: Fault| if holds { Ok(()) } else { Err(fault) };
    let (path, is_allowed) = (spelled(text)?, |path: &Path| folders.iter().any(|folder| is_within(path, folder)));
    require(is_allowed(&lexical(path)), Fault::Misplaced)?;
    let resolved =
        resolve(path, |prefix| is_allowed(prefix) || folders.iter().any(|folder| is_within(folder, prefix)))?;
    require(is_allowed(&resolved), Fault::Misplaced)?;
    let unopened = Fault::Other("The media file could not be opened safely.").unless_missing();
    let before = resolved.symlink_metadata().map_err(&unopened)?;
    require(!before.is_dir(), Fault::WrongKind)?;
    let (file, is_same) = open_unfollowed(&resolved, &before).map_err(&unopened)?;
    require(is_same, CHANGED)?;
    let opened = path_of(&file).map_err(|_| Fault::Other("The opened media file could not be verified safely."))?;
    require(is_allowed(&opened), CHANGED)?;
    let (metadata, name) =
        (file.metadata().map_err(&unopened)?, opened.file_name().unwrap_or_default().to_string_lossy());
    require(!is_link(&metadata), Fault::Other("Reparse-point media files are forbidden."))?;
    require(metadata.is_file(), Fault::Other("The media path must identify a regular file."))?;
    require(metadata.len() > 0, Fault::Other("The media file is empty."))?;
    require(metadata.len() <= max_bytes, Fault::Other("The media file exceeds the allowed size."))?;
    require(!name.trim().is_empty(), Fault::Other("The media was rejected by local SDK validation."))?;
    Ok(Media { file, length: metadata.len(), name: name.into() })
}

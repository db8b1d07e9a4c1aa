//! The one way to write a file for the user: atomically, and never over someone else's work.
//!
//! Each file ends with a stamp that holds a checksum of the rest. A file is replaced only while its
//! stamp holds, so one that was edited since counts as someone else's.

use super::Source;
use super::allowlist::{Allowlist, Entry};
use crate::engine::base::text::shown_path;
use crate::engine::contents::open_file;
use crate::{Error, Result};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Component, Path, PathBuf};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Png,
    Html,
    Xml,
    Csv,
}

/// Nothing of ours is larger.
const MAX_BYTES: u64 = 1 << 30;

impl Kind {
    fn extensions(self) -> &'static [&'static str] {
        match self {
            Self::Png => &["png"],
            Self::Html => &["html", "htm"],
            Self::Xml => &["xml"],
            Self::Csv => &["csv"],
        }
    }

    pub fn fits(self, path: &Path) -> bool {
        path.extension()
            .is_some_and(|extension| self.extensions().iter().any(|wanted| extension.eq_ignore_ascii_case(wanted)))
    }

    /// Without the end that the stamp takes the place of: a PNG's closing chunk, or a table's last line break.
    fn body(self, file: &[u8]) -> &[u8] {
        let end = match self {
            Self::Png => 12,
            Self::Csv => 2,
            Self::Html | Self::Xml => 0,
        };
        &file[..file.len().saturating_sub(end)]
    }

    /// Gives what follows `body` in a file of ours.
    fn stamp(self, body: &[u8]) -> Vec<u8> {
        let text = format!("image-forensics {:08x}", crc32fast::hash(body));
        let chunk = |content: &[u8]| {
            [&(content.len() as u32 - 4).to_be_bytes()[..], content, &crc32fast::hash(content).to_be_bytes()].concat()
        };
        match self {
            Self::Png => [chunk(format!("tEXtSoftware\0{text}").as_bytes()), chunk(b"IEND")].concat(),
            Self::Html | Self::Xml => format!("<!-- {text} -->\n").into_bytes(),
            Self::Csv => format!(" {text}\r\n").into_bytes(),
        }
    }

    fn is_stamped(self, file: &[u8]) -> bool {
        let (body, stamp) = file.split_at(file.len().saturating_sub(self.stamp(&[]).len()));
        stamp == self.stamp(body)
    }
}

pub struct Outputs {
    pub folder: PathBuf,
    /// Whatever lies in these can be uploaded, so nothing is written there.
    pub upload_dirs: Vec<PathBuf>,
}

/// A place that has been checked for writing.
pub struct Destination {
    entry: Entry,
    kind: Kind,
    path: PathBuf,
}

impl Outputs {
    /// Gives a new name in the output folder.
    pub fn fresh_path(&self, kind: &str) -> PathBuf {
        self.folder.join(format!("{kind}-{}-{:08x}.png", chrono::Utc::now().format("%Y%m%d-%H%M%S"), fastrand::u32(..)))
    }

    /// Says whether this file of the output folder is a picture that `fresh_path` named, and is as we wrote it.
    pub fn is_passing(&self, below: &Path) -> bool {
        let (path, pattern) = (
            self.folder.join(below),
            format!("*-{}-{}-{}.png", "[0-9]".repeat(8), "[0-9]".repeat(6), "[0-9a-f]".repeat(8)),
        );
        below.iter().count() == 1
            && glob::Pattern::new(&pattern).is_ok_and(|pattern| pattern.matches_path(below))
            && path.metadata().is_ok_and(|metadata| metadata.len() <= MAX_BYTES)
            && std::fs::read(&path).is_ok_and(|bytes| Kind::Png.is_stamped(&bytes))
    }

    fn entry(&self, readable: &Allowlist, path: &Path) -> Result<Entry> {
        let outside = || {
            Error::invalid("Pictures and reports are written only inside IMAGE_FORENSICS_OUTPUT_DIR or the folders in IMAGE_FORENSICS_ALLOWED_DIRS.")
                .with(|details| details.output_dir = Some(shown_path(&self.folder)))
        };
        let is_in_own =
            path.starts_with(&self.folder) || self.folder.canonicalize().is_ok_and(|real| path.starts_with(real));
        if !is_in_own {
            return readable.entry(path).map_err(|error| if readable.allows_all() { error } else { outside() });
        }
        let opened = crate::engine::base::create_private_dir(&self.folder)
            .map_err(Into::into)
            .and_then(|()| Allowlist::of([&self.folder]));
        opened
            .map_err(|error| Error::invalid(format!("IMAGE_FORENSICS_OUTPUT_DIR cannot be used: {error:#}.")))?
            .entry(path)
    }

    /// By handle, since one folder has many spellings: other letter case on macOS, a `\\?\` prefix on Windows.
    fn is_in_upload_dir(&self, folder: &Path) -> bool {
        let is_upload_dir =
            |folder| self.upload_dirs.iter().any(|upload| same_file::is_same_file(folder, upload).unwrap_or(false));
        folder.ancestors().any(is_upload_dir)
    }

    /// Checks `path` before the work is done. Nothing is written yet.
    pub fn destination(&self, readable: &Allowlist, path: &Path, kind: Kind, inputs: &[Source]) -> Result<Destination> {
        if !kind.fits(path) {
            return Err(Error::invalid(format!("The output path must end in .{}.", kind.extensions()[0])));
        }
        let path = std::path::absolute(path).map_err(|error| readable.explain(error))?;
        // Nothing touches the path before this: on Windows even a look at a UNC path opens a connection.
        let Entry { dir, base, relative } = self.entry(readable, &path)?;
        if path.symlink_metadata().is_ok_and(|metadata| metadata.is_symlink()) {
            return Err(Error::invalid("The output path is a link, which is not written through."));
        }
        // The part of the path that exists is resolved, so that no link or `..` hides where it leads.
        let mut resolved = relative.ancestors().skip(1).map(|part| dir.canonicalize(part).map(|real| (real, part)));
        let nearest =
            resolved.find(|outcome| !outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::NotFound));
        let (real, existing) =
            nearest.unwrap_or(Err(ErrorKind::NotFound.into())).map_err(|error| readable.explain(error))?;
        let rest = relative.strip_prefix(existing).unwrap_or(&relative);
        if rest.components().any(|part| part == Component::ParentDir) {
            return Err(Error::invalid("The output path goes through a folder that does not exist."));
        }
        let relative = real.join(rest);
        if self.is_in_upload_dir(&base.join(&real)) {
            return Err(Error::invalid("Nothing is written into a NeuroVerify upload folder."));
        }
        let destination = Destination { entry: Entry { dir, base, relative }, kind, path };
        destination.existing(inputs)?;
        Ok(destination)
    }
}

impl Destination {
    /// Says whether a file of ours is there. Anything else that is there is an error.
    fn existing(&self, inputs: &[Source]) -> Result<bool> {
        let foreign = || {
            Error::invalid(
                "Something that image-forensics did not write is at the output path. It was left alone; choose another name.",
            )
        };
        let Entry { dir, relative, .. } = &self.entry;
        match dir.symlink_metadata(relative) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(false),
            Ok(metadata) if metadata.is_file() && metadata.len() <= MAX_BYTES => {}
            _ => return Err(foreign()),
        }
        let mut file = open_file(dir, relative).and_then(same_file::Handle::from_file).map_err(|_| foreign())?;
        if inputs.iter().any(|source| source.input.is_file(&file)) {
            return Err(Error::invalid("The output path is one of the inputs, which are never written over."));
        }
        let mut bytes = Vec::new();
        if file.as_file_mut().read_to_end(&mut bytes).is_ok() && self.kind.is_stamped(&bytes) {
            Ok(true)
        } else {
            Err(foreign())
        }
    }

    pub fn shown(&self) -> String {
        shown_path(&self.path)
    }

    /// Blocks.
    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        let body = self.kind.body(bytes);
        let Entry { dir, relative, .. } = &self.entry;
        let temporary = relative.with_file_name(format!(".image-forensics-{:016x}.tmp", fastrand::u64(..)));
        let replaces = self.existing(&[])?;
        let attempt = || -> io::Result<()> {
            dir.create_dir_all(relative.parent().unwrap_or(Path::new(".")))?;
            let mut file = dir.open_with(&temporary, cap_std::fs::OpenOptions::new().write(true).create_new(true))?;
            file.write_all(body)?;
            file.write_all(&self.kind.stamp(body))?;
            // A link, unlike a rename, fails if a file has appeared meanwhile. Not every disk has links.
            match (!replaces).then(|| dir.hard_link(&temporary, dir, relative)) {
                Some(Ok(())) => Ok(()),
                Some(Err(error)) if error.kind() == ErrorKind::AlreadyExists && self.existing(&[]).is_err() => {
                    Err(error)
                }
                _ => dir.rename(&temporary, dir, relative),
            }
        };
        let result = attempt();
        let _ = dir.remove_file(&temporary);
        result.map_err(|error| Error::invalid(format!("The output cannot be written: {error}.")))
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn an_upload_folder_is_known_under_another_spelling() {
        let root = tempfile::tempdir().unwrap();
        std::fs::create_dir(root.path().join("uploads")).unwrap();
        std::os::unix::fs::symlink("uploads", root.path().join("UPLOADS")).unwrap();
        let outputs = Outputs { folder: root.path().join("output"), upload_dirs: vec![root.path().join("UPLOADS")] };
        let is_allowed =
            |name| outputs.destination(&Allowlist::everything(), &root.path().join(name), Kind::Png, &[]).is_ok();
        assert_eq!(["uploads/new/a.png", "uploads2/a.png"].map(is_allowed), [false, true]);
    }
}

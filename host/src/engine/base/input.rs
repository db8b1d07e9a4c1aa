//! A file to analyse. The host only moves its bytes.

use super::names::{MetadataSidecar, metadata_sidecar_paths, promises_pictures, sidecar_paths};
use crate::engine::base::{Error, Origin, PartId, Result, Whereabouts};
use sha2::{Digest, Sha256};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

/// Small enough to stay in the processor's cache between reading, hashing and copying.
const PIECE_BYTES: u64 = 256 << 10;

/// This is what an input stands for. `wit/examining.wit` explains the cases.
#[derive(Clone, Copy)]
pub enum Role {
    Whole,
    OneFrame,
    VideoFrame,
}

/// This is what one input counts for among those in memory, until it is dropped.
pub struct MemoryShare {
    total: Arc<AtomicU64>,
    bytes: u64,
}

impl MemoryShare {
    /// `total` counts the bytes of all of an engine's inputs.
    pub fn new(total: Arc<AtomicU64>) -> Self {
        Self { total, bytes: 0 }
    }

    /// Takes more bytes, and says whether there was room for them.
    pub fn grow(&mut self, more: u64) -> bool {
        /// All of an engine's inputs together may hold this much.
        const MAX_TOTAL: u64 = 48 << 20;
        /// An input this small always stays in memory, so that a document's many pictures do not use up the descriptors.
        const SMALL: u64 = 1 << 20;
        let fits = |total: u64| Some(total + more).filter(|&total| total <= MAX_TOTAL || self.bytes + more <= SMALL);
        let has_room = self.total.fetch_update(Relaxed, Relaxed, fits).is_ok();
        if has_room {
            self.bytes += more;
        }
        has_room
    }
}

impl Drop for MemoryShare {
    fn drop(&mut self) {
        self.total.fetch_sub(self.bytes, Relaxed);
    }
}

enum Backing {
    Bytes(Vec<u8>),
    /// Read only once a sandbox is free, and in pieces, so that the host holds no copy.
    File(Mutex<File>),
}

struct Content {
    backing: Backing,
    length: u64,
    is_received: bool,
    _share: Option<MemoryShare>,
    sha256: OnceLock<String>,
}

/// Bytes or an open file, with what is known about them. Clones share the content.
#[derive(Clone)]
pub struct Input {
    content: Arc<Content>,
    pub(crate) extension: Option<String>,
    /// This is the last part of its path.
    pub(crate) name: Option<String>,
    /// This says whether its name is that of a picture, or of a file that holds some.
    pub(crate) promises_pictures: bool,
    pub(crate) content_type: Option<String>,
    pub(crate) frame: u32,
    pub(crate) sidecar: Option<Box<Input>>,
    pub(crate) metadata_sidecars: Vec<(MetadataSidecar, Input)>,
    pub(crate) manifest_link: Option<String>,
    pub(crate) role: Role,
    /// A document may turn or mirror it, which is given as in EXIF.
    pub(crate) orientation: Option<u8>,
    pub(crate) origin: Option<Arc<Origin>>,
}

fn unreadable(error: io::Error) -> Error {
    Error::invalid(format!("The file cannot be read: {error}."))
}

fn changed() -> Error {
    Error::invalid("The file changed while it was being analysed.")
}

impl Input {
    fn new(backing: Backing, length: u64, is_received: bool, _share: Option<MemoryShare>) -> Self {
        let content = Content { backing, length, is_received, _share, sha256: OnceLock::new() }.into();
        let (extension, content_type, sidecar, manifest_link, origin) = Default::default();
        let (promises_pictures, metadata_sidecars, role) = (false, Vec::new(), Role::Whole);
        Self {
            content,
            extension,
            name: None,
            promises_pictures,
            content_type,
            frame: 0,
            sidecar,
            metadata_sidecars,
            manifest_link,
            role,
            orientation: None,
            origin,
        }
    }

    /// A file that is in memory.
    pub fn bytes(bytes: impl Into<Vec<u8>>) -> Self {
        let bytes = bytes.into();
        let length = bytes.len() as u64;
        Self::new(Backing::Bytes(bytes), length, true, None)
    }

    pub(crate) fn held(bytes: Vec<u8>, share: MemoryShare) -> Self {
        let length = bytes.len() as u64;
        Self::new(Backing::Bytes(bytes), length, true, Some(share))
    }

    /// Takes a nameless file of our own.
    pub(crate) fn spooled(file: File) -> Result<Self> {
        let length = file.metadata().map_err(unreadable)?.len();
        Ok(Self::new(Backing::File(file.into()), length, true, None))
    }

    /// Takes an open, regular file.
    pub fn file(file: File) -> Result<Self> {
        match file.metadata().map_err(unreadable)? {
            metadata if metadata.is_file() => Ok(Self::new(Backing::File(file.into()), metadata.len(), false, None)),
            _ => Err(unreadable(io::Error::other("it is not a regular file"))),
        }
    }

    /// The file at any path, with any sidecars beside it: `.c2pa`, XMP, or those of Google Takeout.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let open = |path: &Path| {
            // Opening a named pipe would wait for a writer.
            let is_file = path.metadata().map_err(unreadable)?.is_file();
            let file = if is_file { File::open(path) } else { Err(io::Error::other("it is not a regular file")) };
            Self::file(file.map_err(unreadable)?)
        };
        let (path, beside) = (path.as_ref(), |sidecar: &Path| open(sidecar).ok());
        Ok(open(path)?.located(path, beside).with_metadata_beside(path, beside))
    }

    /// Adds the name and the sidecar that go with this path.
    pub(crate) fn located(self, path: &Path, open: impl Fn(&Path) -> Option<Self>) -> Self {
        let beside = sidecar_paths(path);
        let sidecar = beside.iter().filter(|sidecar| *sidecar != path).find_map(|sidecar| open(sidecar));
        Self { sidecar: sidecar.map(Box::new), ..self.named(path) }
    }

    /// Adds the sidecars in which a photo library keeps its date and place.
    pub(crate) fn with_metadata_beside(self, path: &Path, open: impl Fn(&Path) -> Option<Self>) -> Self {
        let opened = metadata_sidecar_paths(path).into_iter().filter_map(|(kind, beside)| Some((kind, open(&beside)?)));
        Self { metadata_sidecars: opened.collect(), ..self }
    }

    /// Adds its name, whose extension is held against the bytes, and which may hold a date.
    pub fn named(self, name: impl AsRef<Path>) -> Self {
        // What follows the dot in "Screenshot 10.15.22" is no extension.
        let is_extension = |text: &String| text.len() <= 5 && text.starts_with(char::is_alphabetic);
        let extension = name.as_ref().extension().map(|text| text.to_string_lossy().into_owned());
        Self {
            extension: extension.filter(is_extension),
            promises_pictures: promises_pictures(name.as_ref()),
            name: name.as_ref().file_name().map(|text| text.to_string_lossy().into_owned()),
            ..self
        }
    }

    /// Adds the media type that it was served with, which is held against the bytes.
    pub fn served_as(self, content_type: impl Into<String>) -> Self {
        Self { content_type: Some(content_type.into()), ..self }
    }

    /// Adds Content Credentials that are stored beside it.
    pub fn with_sidecar(self, sidecar: Self) -> Self {
        Self { sidecar: Some(sidecar.into()), ..self }
    }

    /// Chooses one frame or page of the same file, counting from 0.
    pub fn frame(self, frame: u32) -> Self {
        Self { frame, role: Role::OneFrame, ..self }
    }

    /// Gives its id, if it is a part of another file.
    pub fn part(&self) -> Option<&str> {
        self.origin.as_ref().map(|origin| origin.part.as_str())
    }

    /// Gives its id in the outermost file.
    pub(crate) fn part_id(&self) -> PartId {
        self.origin.as_ref().map_or(PartId::WHOLE, |origin| origin.part.clone())
    }

    pub(crate) fn whereabouts(&self) -> Whereabouts {
        self.origin.as_ref().map(|origin| origin.whereabouts.clone()).unwrap_or_default()
    }

    /// Gives what a user should know about a part that had to be decoded, and so is not the bytes that its file stores.
    pub fn note(&self) -> Option<&str> {
        self.origin.as_ref()?.note.as_deref()
    }

    /// Names what was not drawn, if it is a page of a PDF.
    pub fn omissions(&self) -> &[String] {
        self.origin.as_ref().map_or(&[], |origin| &origin.omissions)
    }

    /// Gives its length in bytes.
    pub fn length(&self) -> u64 {
        self.content.length
    }

    /// Gives the digest of the bytes that were analysed, once a call has read all of them.
    pub fn sha256(&self) -> Option<&str> {
        self.content.sha256.get().map(String::as_str)
    }

    /// Says whether the bytes were handed to us, so that nobody else can change them.
    pub(crate) fn is_received(&self) -> bool {
        self.content.is_received
    }

    /// Gives what there is of `length` bytes from `start`. `buffer` is where a file's bytes are put.
    pub(crate) fn read<'a>(&'a self, start: u64, length: u64, buffer: &'a mut Vec<u8>) -> Result<&'a [u8]> {
        let start = start.min(self.length());
        let length = length.min(self.length() - start) as usize;
        match &self.content.backing {
            Backing::Bytes(bytes) => Ok(&bytes[start as usize..][..length]),
            Backing::File(file) => {
                let mut file = file.lock().expect("no holder panics");
                buffer.resize(length, 0);
                match file.seek(SeekFrom::Start(start)).and_then(|_| file.read_exact(buffer)) {
                    Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Err(changed()),
                    read => read.map(|()| &buffer[..]).map_err(unreadable),
                }
            }
        }
    }

    /// Hands over the whole file. One that is read twice must not have changed.
    pub(crate) fn stream<E: From<Error>>(&self, mut take: impl FnMut(&[u8]) -> Result<(), E>) -> Result<(), E> {
        let (mut digest, mut buffer) = (Sha256::new(), Vec::new());
        let is_settled = self.is_received() && self.sha256().is_some();
        for start in (0..self.length()).step_by(PIECE_BYTES as usize) {
            let piece = self.read(start, PIECE_BYTES, &mut buffer)?;
            digest.update(if is_settled { &[] } else { piece });
            take(piece)?;
        }
        let digest = hex::encode(digest.finalize());
        if is_settled || *self.content.sha256.get_or_init(|| digest.clone()) == digest {
            Ok(())
        } else {
            Err(changed().into())
        }
    }

    /// Reads the whole file, unless a call has.
    pub(crate) fn digest(&self) -> Result<&str> {
        if self.sha256().is_none() {
            self.stream(|_| Ok::<_, Error>(()))?;
        }
        Ok(self.sha256().unwrap_or_default())
    }

    /// The file that it is a part of, or else itself.
    pub(crate) fn whole(&self) -> &Self {
        self.origin.as_ref().map_or(self, |origin| origin.file.whole())
    }

    fn handle(&self) -> Option<same_file::Handle> {
        let Backing::File(file) = &self.whole().content.backing else { return None };
        file.lock().expect("no holder panics").try_clone().and_then(same_file::Handle::from_file).ok()
    }

    pub(crate) fn is_file(&self, other: &same_file::Handle) -> bool {
        self.handle().is_some_and(|handle| handle == *other)
    }

    pub(crate) fn is_same_file(&self, other: &Self) -> bool {
        other.handle().is_some_and(|other| self.is_file(&other))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_changes_between_two_readings_is_refused() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "abc").unwrap();
        let input = Input::open(&file).unwrap();
        let read = || input.stream(|_| Ok::<_, Error>(())).map_err(|error| error.message);
        assert_eq!((read(), &input.sha256().unwrap()[..8]), (Ok(()), "ba7816bf"));
        for content in ["abd", "a"] {
            std::fs::write(&file, content).unwrap();
            assert_eq!(read(), Err(changed().message));
        }
    }
}

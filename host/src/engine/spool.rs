//! Receives downloads, pipes and parts. Together they get little memory, and the rest goes to nameless files.

use super::error::{Code, Error, Result};
use super::{Engine, input::Input};
use std::fs::File;
use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// For all of an engine's inputs together.
const MAX_HELD: u64 = 48 << 20;
/// An input this small always stays in memory, so that a document's many pictures do not use up the descriptors.
const SMALL: u64 = 1 << 20;

/// What one input counts for among those in memory, until it is dropped.
pub struct Share {
    all: Arc<AtomicU64>,
    own: u64,
}

impl Share {
    fn grow(&mut self, more: u64) -> bool {
        let fits = |all: u64| Some(all + more).filter(|&all| all <= MAX_HELD || self.own + more <= SMALL);
        self.all.fetch_update(Relaxed, Relaxed, fits).inspect(|_| self.own += more).is_ok()
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.all.fetch_sub(self.own, Relaxed);
    }
}

enum Place {
    Memory(Vec<u8>, Share),
    Disk(io::Result<File>),
}

pub struct Spool<'a> {
    engine: &'a Engine,
    place: Place,
}

impl Spool<'_> {
    /// A failure shows in `finish`.
    pub fn push(&mut self, piece: &[u8]) {
        if let Place::Memory(bytes, share) = &mut self.place {
            if share.grow(piece.len() as u64) {
                return bytes.extend_from_slice(piece);
            }
            self.place = Place::Disk(self.engine.nameless_file(bytes));
        }
        if let Place::Disk(Ok(file)) = &mut self.place
            && let Err(error) = file.write_all(piece)
        {
            self.place = Place::Disk(Err(error));
        }
    }

    pub fn finish(self) -> Result<Input> {
        match self.place {
            Place::Memory(bytes, share) => Ok(Input::held(bytes, share)),
            Place::Disk(Ok(file)) => Input::spooled(file),
            Place::Disk(Err(error)) => Err(Error::new(
                Code::RateLimited,
                format!(
                    "There is no room for the input in memory now, and a temporary file cannot be written: {error}."
                ),
            )),
        }
    }
}

/// For `io::copy`.
impl Write for Spool<'_> {
    fn write(&mut self, piece: &[u8]) -> io::Result<usize> {
        self.push(piece);
        Ok(piece.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Engine {
    /// The cache folder comes first, as the folder for temporary files is often in memory itself.
    fn nameless_file(&self, content: &[u8]) -> io::Result<File> {
        let in_cache = self.config.cache_dir.as_ref().and_then(|cache| tempfile::tempfile_in(cache).ok());
        let mut file = in_cache.map_or_else(tempfile::tempfile, Ok)?;
        file.write_all(content).map(|()| file)
    }

    pub(crate) fn spool(&self) -> Spool<'_> {
        Spool { engine: self, place: Place::Memory(Vec::new(), Share { all: self.held.clone(), own: 0 }) }
    }

    /// For bytes that have arrived in one piece. They stay where they are if the disk is full.
    pub(crate) fn hold(&self, bytes: Vec<u8>) -> Result<Input> {
        let mut share = Share { all: self.held.clone(), own: 0 };
        match (!share.grow(bytes.len() as u64)).then(|| self.nameless_file(&bytes)) {
            Some(Ok(file)) => Input::spooled(file),
            _ => Ok(Input::held(bytes, share)),
        }
    }
}

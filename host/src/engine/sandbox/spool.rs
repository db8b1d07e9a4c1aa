//! Receives downloads, pipes and parts. Together they get little memory, and the rest goes to nameless files.

use crate::engine::base::{Code, Error, Input, MemoryShare, Result};
use crate::engine::sandbox::Engine;
use std::fs::File;
use std::io::{self, Write};

enum Place {
    Memory(Vec<u8>, MemoryShare),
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

/// This lets `io::copy` fill it.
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
        Spool { engine: self, place: Place::Memory(Vec::new(), MemoryShare::new(self.held.clone())) }
    }

    /// Holds bytes that have arrived in one piece. They stay where they are if the disk is full.
    pub(crate) fn hold(&self, bytes: Vec<u8>) -> Result<Input> {
        let mut share = MemoryShare::new(self.held.clone());
        match (!share.grow(bytes.len() as u64)).then(|| self.nameless_file(&bytes)) {
            Some(Ok(file)) => Input::spooled(file),
            _ => Ok(Input::held(bytes, share)),
        }
    }
}

//! The file that a host lends, so that a long video need not be in memory.

use std::io::{self, Read, Seek, SeekFrom};
use wasi::filesystem::types::{Descriptor, DescriptorFlags, OpenFlags, PathFlags};

/// A host need not give more at once.
const MAX_READ: usize = 1 << 20;

pub struct LentFile {
    descriptor: Descriptor,
    length: u64,
    at: u64,
}

impl LentFile {
    pub fn open(length: u64) -> Option<Self> {
        let (folder, _) = wasi::filesystem::preopens::get_directories().into_iter().next()?;
        let descriptor =
            folder.open_at(PathFlags::empty(), "subject", OpenFlags::empty(), DescriptorFlags::READ).ok()?;
        Some(Self { descriptor, length, at: 0 })
    }
}

impl Read for LentFile {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let wanted = out.len().min(MAX_READ);
        let (bytes, _) = self.descriptor.read(wanted as u64, self.at).map_err(io::Error::other)?;
        let length = bytes.len().min(wanted);
        out[..length].copy_from_slice(&bytes[..length]);
        self.at += length as u64;
        Ok(length)
    }
}

impl Seek for LentFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let at = match to {
            SeekFrom::Start(at) => Some(at),
            SeekFrom::End(by) => self.length.checked_add_signed(by),
            SeekFrom::Current(by) => self.at.checked_add_signed(by),
        };
        self.at = at.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.at)
    }
}

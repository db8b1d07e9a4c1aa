//! A stretch of the host's file, or of memory, that is read only where it is needed.

use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::rc::Rc;

pub trait Store {
    /// Adds these bytes, which all exist, to `out`.
    fn copy(&self, offset: u64, length: usize, out: &mut Vec<u8>);
}

impl Store for Vec<u8> {
    fn copy(&self, offset: u64, length: usize, out: &mut Vec<u8>) {
        out.extend_from_slice(&self[offset as usize..][..length]);
    }
}

#[derive(Clone)]
pub struct Bytes {
    store: Rc<dyn Store>,
    start: u64,
    pub length: u64,
}

impl From<Vec<u8>> for Bytes {
    fn from(bytes: Vec<u8>) -> Self {
        Self::new(bytes.len() as u64, bytes)
    }
}

impl Bytes {
    pub fn new(length: u64, store: impl Store + 'static) -> Self {
        Self { store: Rc::new(store), start: 0, length }
    }

    /// Gives what there is of `length` bytes from `offset`.
    pub fn slice(&self, offset: u64, length: u64) -> Self {
        let offset = offset.min(self.length);
        Self { store: self.store.clone(), start: self.start + offset, length: length.min(self.length - offset) }
    }

    /// Says where it starts within a stretch that it is a slice of.
    pub fn offset_in(&self, outer: &Self) -> u64 {
        self.start - outer.start
    }

    /// Gives the same, copied. A length that a file gives goes through `Budget::load` instead.
    pub fn read(&self, offset: u64, length: usize) -> Vec<u8> {
        let wanted = self.slice(offset, length as u64);
        let mut out = Vec::with_capacity(wanted.length as usize);
        self.store.copy(wanted.start, wanted.length as usize, &mut out);
        out
    }

    pub fn reader(&self) -> BufReader<Reader> {
        BufReader::new(Reader { bytes: self.clone(), at: 0 })
    }
}

pub struct Reader {
    bytes: Bytes,
    at: u64,
}

impl Read for Reader {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let read = self.bytes.read(self.at, out.len());
        out[..read.len()].copy_from_slice(&read);
        self.at += read.len() as u64;
        Ok(read.len())
    }
}

impl Seek for Reader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let at = match to {
            SeekFrom::Start(at) => Some(at),
            SeekFrom::End(by) => self.bytes.length.checked_add_signed(by),
            SeekFrom::Current(by) => self.at.checked_add_signed(by),
        };
        self.at = at.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.at)
    }
}

/// A big-endian number of up to eight bytes.
pub fn number(bytes: &[u8], at: usize, length: usize) -> Option<u64> {
    let digits = image_forensics_core::bytes::slice(bytes, at, length).filter(|_| length <= 8)?;
    Some(digits.iter().fold(0, |value, &byte| value << 8 | u64::from(byte)))
}

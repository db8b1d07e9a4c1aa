//! Holds all the containers of one file to the host's limits.

use crate::api::{Excess, Failure, Limit, Limits, Problem, Result, Size, damaged};
use crate::bytes::Bytes;
use std::cell::Cell;
use std::io::Read;

pub struct Budget {
    pub limits: Limits,
    unpacked: Cell<u64>,
}

fn at_most(limit: Limit, seen: u64, most: u64) -> Result<()> {
    if seen > most { Err(Problem::OverLimit(Excess { limit, seen })) } else { Ok(()) }
}

impl Budget {
    pub fn new(limits: Limits) -> Self {
        Self { limits, unpacked: Cell::new(0) }
    }

    pub fn allow_depth(&self, depth: usize) -> Result<()> {
        at_most(Limit::Depth, depth as u64, self.limits.max_depth.into())
    }

    pub fn allow_members(&self, count: usize) -> Result<()> {
        at_most(Limit::Members, count as u64, self.limits.max_members.into())
    }

    pub fn allow_part(&self, length: u64) -> Result<()> {
        at_most(Limit::PartBytes, length, self.limits.max_part_bytes)
    }

    pub fn allow_pixels(&self, size: Size) -> Result<()> {
        match size.pixels() {
            0 => Err(damaged("picture", "it declares a width or height of zero")),
            _ if !size.is_within(self.limits.max_pixels) => Err(Failure::TooManyPixels(size).into()),
            _ => Ok(()),
        }
    }

    /// Says whether so much more could be unpacked.
    pub fn allow_unpacking(&self, length: u64) -> Result<()> {
        at_most(Limit::UnpackedBytes, self.unpacked.get().saturating_add(length), self.limits.max_unpacked_bytes)
    }

    pub fn spend(&self, length: u64) -> Result<()> {
        self.unpacked.update(|before| before.saturating_add(length));
        self.allow_unpacking(0)
    }

    pub fn load(&self, bytes: &Bytes) -> Result<Vec<u8>> {
        self.allow_part(bytes.length).map(|()| bytes.read(0, bytes.length as usize))
    }

    /// All that a decompressor gives, if that is within the limits.
    pub fn unpack(&self, reader: impl Read, expected: u64) -> Result<Vec<u8>> {
        self.allow_part(expected)?;
        let mut out = Vec::with_capacity(expected as usize);
        let read = reader.take(self.limits.max_part_bytes.saturating_add(1)).read_to_end(&mut out);
        self.spend(out.len() as u64)?;
        self.allow_part(out.len() as u64)?;
        read.map(|_| out).map_err(|error| damaged("part", error))
    }
}

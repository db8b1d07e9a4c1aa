//! The boxes that MP4 and QuickTime files are made of.

use crate::bytes::{Bytes, number};

pub type Name = [u8; 4];

/// A box's name, the length of its header, and its whole length. A length of 0 means all that is `left`.
fn header(head: &[u8], left: u64) -> Option<(Name, u64, u64)> {
    let (header, length) = match number(head, 0, 4)? {
        0 => (8, left),
        1 => (16, number(head, 8, 8)?),
        length => (8, length),
    };
    (length >= header).then_some((*head.get(4..)?.first_chunk()?, header, length))
}

/// The boxes of a file, each with where it starts and its content. The last may be cut short.
pub fn in_file(file: &Bytes) -> impl Iterator<Item = (Name, u64, Bytes)> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let (name, header, length) = header(&file.read(next, 16), file.length.checked_sub(next)?)?;
        let start = next;
        next = start.saturating_add(length);
        Some((name, start, file.slice(start + header, length - header)))
    })
}

pub fn children(mut rest: &[u8]) -> impl Iterator<Item = (Name, &[u8])> {
    std::iter::from_fn(move || {
        let (name, header, length) = header(rest, rest.len() as u64)?;
        let (whole, after) = rest.split_at_checked(usize::try_from(length).ok()?)?;
        rest = after;
        Some((name, &whole[header as usize..]))
    })
}

pub fn all<'a>(within: &'a [u8], name: &Name) -> impl Iterator<Item = &'a [u8]> {
    children(within).filter(move |(child_name, _)| child_name == name).map(|(_, content)| content)
}

/// The first box at the end of a path such as `mdia/minf`.
pub fn find<'a>(within: &'a [u8], path: &str) -> Option<&'a [u8]> {
    path.split('/').try_fold(within, |within, name| Some(children(within).find(|child| child.0 == name.as_bytes())?.1))
}

/// Reads the fields of a box in turn.
pub struct Fields<'a> {
    pub rest: &'a [u8],
    is_wide: bool,
    flags: u64,
}

impl<'a> Fields<'a> {
    /// Reads a box that starts with a version and flags.
    pub fn of(content: &'a [u8]) -> Option<Self> {
        Some(Self { rest: content.get(4..)?, is_wide: content[0] == 1, flags: number(content, 1, 3)? })
    }

    pub fn take(&mut self, length: usize) -> Option<u64> {
        let value = number(self.rest, 0, length)?;
        self.rest = &self.rest[length..];
        Some(value)
    }

    /// A time, which has eight bytes in version 1.
    pub fn time(&mut self) -> Option<u64> {
        self.take(if self.is_wide { 8 } else { 4 })
    }

    pub fn signed_time(&mut self) -> Option<i64> {
        self.time().map(|time| if self.is_wide { time as i64 } else { (time as i32).into() })
    }

    pub fn has(&self, flag: u64) -> bool {
        self.flags & flag != 0
    }

    /// A field that is only there under a flag. None if the box ends first.
    pub fn optional(&mut self, flag: u64, length: usize) -> Option<Option<u64>> {
        if self.has(flag) { self.take(length).map(Some) } else { Some(None) }
    }
}

/// The header of a movie or of its media.
pub struct Clock {
    /// Seconds since 1904.
    pub created: u64,
    pub modified: u64,
    pub ticks_per_second: f64,
    pub duration: u64,
}

impl Clock {
    pub fn of(content: &[u8]) -> Option<Self> {
        let mut fields = Fields::of(content)?;
        let (created, modified, rate) = (fields.time()?, fields.time()?, fields.take(4)?);
        Some(Self { created, modified, ticks_per_second: rate.max(1) as f64, duration: fields.time()? })
    }
}

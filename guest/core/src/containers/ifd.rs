//! TIFF and BigTIFF directories.

use crate::bytes::slice;
use std::collections::BTreeSet;

/// The numbers of the tags that describe a page.
pub mod tag {
    pub const WIDTH: u16 = 256;
    pub const HEIGHT: u16 = 257;
    pub const BITS_PER_SAMPLE: u16 = 258;
    pub const COMPRESSION: u16 = 259;
    pub const PHOTOMETRIC: u16 = 262;
    pub const FILL_ORDER: u16 = 266;
    pub const STRIP_OFFSETS: u16 = 273;
    pub const ORIENTATION: u16 = 274;
    pub const SAMPLES_PER_PIXEL: u16 = 277;
    pub const ROWS_PER_STRIP: u16 = 278;
    pub const STRIP_BYTE_COUNTS: u16 = 279;
    pub const PLANAR_CONFIGURATION: u16 = 284;
    pub const T4_OPTIONS: u16 = 292;
    pub const PREDICTOR: u16 = 317;
    pub const COLOUR_MAP: u16 = 320;
    pub const TILE_WIDTH: u16 = 322;
    pub const TILE_LENGTH: u16 = 323;
    pub const TILE_OFFSETS: u16 = 324;
    pub const TILE_BYTE_COUNTS: u16 = 325;
    pub const SUB_IFDS: u16 = 330;
    pub const EXTRA_SAMPLES: u16 = 338;
    pub const SAMPLE_FORMAT: u16 = 339;
    pub const JPEG_TABLES: u16 = 347;
    pub const JPEG_OFFSET: u16 = 513;
    pub const YCBCR_SUBSAMPLING: u16 = 530;
    pub const XMP: u16 = 700;
    pub const IPTC: u16 = 33723;
    pub const PHOTOSHOP: u16 = 34377;
    pub const ICC_PROFILE: u16 = 34675;
    pub const DNG_VERSION: u16 = 50706;
}

#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub bytes: &'a [u8],
    pub little_endian: bool,
    /// Bytes in an offset: 4, or 8 in BigTIFF.
    pub word: usize,
    /// Offset of the first directory.
    pub first: u64,
}

pub struct Entry<'a> {
    pub tag: u16,
    pub kind: u16,
    pub data: &'a [u8],
}

pub struct Directory<'a> {
    pub reader: Reader<'a>,
    pub entries: Vec<Entry<'a>>,
    next: u64,
}

fn unit(kind: u16) -> Option<usize> {
    match kind {
        1 | 2 | 6 | 7 => Some(1),
        3 | 8 => Some(2),
        4 | 9 | 11 | 13 => Some(4),
        5 | 10 | 12 | 16..=18 => Some(8),
        _ => None,
    }
}

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8]) -> Option<Self> {
        let mut reader = Self { bytes, little_endian: bytes.starts_with(b"II"), word: 4, first: 0 };
        if reader.uint(slice(bytes, 2, 2)?) == 43 {
            reader.word = 8;
        }
        reader.first = reader.uint(slice(bytes, reader.word, reader.word)?);
        Some(reader)
    }

    #[inline]
    pub fn uint(&self, bytes: &[u8]) -> u64 {
        let push = |v: u64, b: &u8| v << 8 | u64::from(*b);
        if self.little_endian { bytes.iter().rfold(0, push) } else { bytes.iter().fold(0, push) }
    }

    /// Entries that point outside the file are left out.
    pub fn directory(self, offset: u64) -> Option<Directory<'a>> {
        let (count, rest) =
            self.bytes.get(offset.try_into().ok()?..)?.split_at_checked(if self.word == 8 { 8 } else { 2 })?;
        let (count, size) = (usize::from(u16::try_from(self.uint(count)).ok()?), 4 + 2 * self.word);
        let entry = |raw: &'a [u8]| {
            let (tag, kind) = (self.uint(&raw[..2]) as u16, self.uint(&raw[2..4]) as u16);
            let (count, value) = raw[4..].split_at(self.word);
            let length = usize::try_from(self.uint(count)).ok()?.checked_mul(unit(kind)?)?;
            let data = value.get(..length).or_else(|| slice(self.bytes, self.uint(value).try_into().ok()?, length))?;
            Some(Entry { tag, kind, data })
        };
        let entries = rest.chunks_exact(size).take(count).filter_map(entry).collect();
        Some(Directory {
            reader: self,
            entries,
            next: slice(rest, count * size, self.word).map_or(0, |next| self.uint(next)),
        })
    }

    /// The chain of pages. Real directories do not overlap, so they cannot outgrow the file.
    pub fn pages(self) -> impl Iterator<Item = Directory<'a>> {
        let (mut next, mut seen, mut room) = (self.first, BTreeSet::new(), self.bytes.len());
        std::iter::from_fn(move || {
            (next != 0 && seen.insert(next)).then_some(())?;
            let count = self.uint(slice(self.bytes, next.try_into().ok()?, if self.word == 8 { 8 } else { 2 })?);
            room = room.checked_sub(usize::try_from(count).ok()?.checked_mul(12)?)?;
            let page = self.directory(next)?;
            next = page.next;
            Some(page)
        })
    }
}

impl<'a> Directory<'a> {
    fn entry(&self, tag: u16) -> Option<&Entry<'a>> {
        self.entries.iter().find(|entry| entry.tag == tag)
    }

    pub fn bytes(&self, tag: u16) -> Option<&'a [u8]> {
        Some(self.entry(tag)?.data)
    }

    /// Empty if the tag is absent.
    pub fn uints(&self, tag: u16) -> impl Iterator<Item = u64> + use<'a> {
        let (reader, entry) = (self.reader, self.entry(tag));
        let unit = entry.and_then(|entry| unit(entry.kind)).unwrap_or(1);
        entry.map_or(&[][..], |entry| entry.data).chunks_exact(unit).map(move |value| reader.uint(value))
    }

    pub fn uint(&self, tag: u16) -> Option<u64> {
        self.uints(tag).next()
    }
}

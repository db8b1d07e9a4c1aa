//! TIFF and BigTIFF directories.

use crate::bytes::slice;
use std::collections::BTreeSet;

/// The numbers of the tags that describe a page.
pub mod tag {
    pub const SUBFILE_TYPE: u16 = 254;
    pub const WIDTH: u16 = 256;
    pub const HEIGHT: u16 = 257;
    pub const BITS_PER_SAMPLE: u16 = 258;
    pub const COMPRESSION: u16 = 259;
    pub const PHOTOMETRIC: u16 = 262;
    pub const FILL_ORDER: u16 = 266;
    pub const MAKE: u16 = 271;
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
    /// Added to the offset of every value. Only maker notes have one.
    pub base: i64,
}

pub struct Entry<'a> {
    pub tag: u16,
    pub kind: u16,
    pub data: &'a [u8],
    /// The data starts here in the reader's bytes.
    pub offset: usize,
}

pub struct Directory<'a> {
    pub reader: Reader<'a>,
    pub entries: Vec<Entry<'a>>,
    /// This says how many entries were left out, as they are cut off, of an unknown type, or point outside the file.
    pub lost: usize,
    next: u64,
}

/// The type of text that Exif 3.0 adds.
pub const UTF8: u16 = 129;

fn unit(kind: u16) -> Option<usize> {
    match kind {
        1 | 2 | 6 | 7 | UTF8 => Some(1),
        3 | 8 => Some(2),
        4 | 9 | 11 | 13 => Some(4),
        5 | 10 | 12 | 16..=18 => Some(8),
        _ => None,
    }
}

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8]) -> Option<Self> {
        let mut reader = Self { bytes, little_endian: bytes.starts_with(b"II"), word: 4, first: 0, base: 0 };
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

    /// Says where a value's offset points, in `bytes`.
    pub fn resolve(&self, offset: u64) -> Option<usize> {
        offset.checked_add_signed(self.base)?.try_into().ok()
    }

    /// Where each entry of the directory at `offset` starts, whether the file is long enough or not.
    fn entry_starts(self, offset: usize) -> Option<impl ExactSizeIterator<Item = usize>> {
        let width = if self.word == 8 { 8 } else { 2 };
        let count = u16::try_from(self.uint(slice(self.bytes, offset, width)?)).ok()?;
        Some((0..usize::from(count)).map(move |number| offset + width + number * self.entry_size()))
    }

    fn entry_size(self) -> usize {
        4 + 2 * self.word
    }

    /// An entry's tag, type and length in bytes, and the word that is its value or points to it.
    fn fields(self, start: usize) -> Option<(u16, u16, usize, &'a [u8])> {
        let raw = slice(self.bytes, start, self.entry_size())?;
        let (tag, kind) = (self.uint(&raw[..2]) as u16, self.uint(&raw[2..4]) as u16);
        let (count, value) = raw[4..].split_at(self.word);
        Some((tag, kind, usize::try_from(self.uint(count)).ok()?.checked_mul(unit(kind)?)?, value))
    }

    fn entry(self, start: usize) -> Option<Entry<'a>> {
        let (tag, kind, length, value) = self.fields(start)?;
        let offset = if length <= self.word { start + 4 + self.word } else { self.resolve(self.uint(value))? };
        Some(Entry { tag, kind, data: slice(self.bytes, offset, length)?, offset })
    }

    /// The offsets of the values that lie outside a directory, as written.
    pub fn value_offsets(self, directory: usize) -> impl Iterator<Item = u64> {
        let fields = self.entry_starts(directory).into_iter().flatten().filter_map(move |start| self.fields(start));
        fields.filter(move |&(_, _, length, _)| length > self.word).map(move |(.., value)| self.uint(value))
    }

    pub fn directory(self, offset: u64) -> Option<Directory<'a>> {
        let offset = offset.try_into().ok()?;
        let starts = self.entry_starts(offset)?;
        let count = starts.len();
        let end = offset + if self.word == 8 { 8 } else { 2 } + count * self.entry_size();
        // Cameras leave entries without a type where they have nothing to say.
        let is_blank = |at: &usize| slice(self.bytes, at + 2, 2) == Some(&[0, 0]);
        let (blank, used): (Vec<_>, Vec<_>) = starts.take_while(|&at| at < self.bytes.len()).partition(is_blank);
        let entries: Vec<_> = used.into_iter().filter_map(|at| self.entry(at)).collect();
        let next = slice(self.bytes, end, self.word).map_or(0, |next| self.uint(next));
        Some(Directory { reader: self, lost: count - blank.len() - entries.len(), entries, next })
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
    pub fn entry(&self, tag: u16) -> Option<&Entry<'a>> {
        self.entries.iter().find(|entry| entry.tag == tag)
    }

    pub fn bytes(&self, tag: u16) -> Option<&'a [u8]> {
        Some(self.entry(tag)?.data)
    }

    /// It is empty if the tag is absent.
    pub fn uints(&self, tag: u16) -> impl Iterator<Item = u64> + use<'a> {
        let (reader, entry) = (self.reader, self.entry(tag));
        let unit = entry.and_then(|entry| unit(entry.kind)).unwrap_or(1);
        entry.map_or(&[][..], |entry| entry.data).chunks_exact(unit).map(move |value| reader.uint(value))
    }

    pub fn uint(&self, tag: u16) -> Option<u64> {
        self.uints(tag).next()
    }
}

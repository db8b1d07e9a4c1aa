//! Walks a JPEG's marker segments.

use crate::bytes::{be16, up_to};

pub const SOS: u8 = 0xda;
const DNL: u8 = 0xdc;
pub const EOI: u8 = 0xd9;
/// libjpeg decodes nothing higher.
const UNKNOWN_HEIGHT: usize = 65_500;

#[derive(Clone, Copy)]
pub struct Segment<'a> {
    pub marker: u8,
    /// The payload starts here in the file.
    pub offset: usize,
    /// Shorter than declared when the file is.
    pub payload: &'a [u8],
}

/// Every segment up to and including the end marker. Entropy-coded data and junk are skipped.
pub fn all(bytes: &[u8]) -> impl Iterator<Item = Segment<'_>> {
    let mut at = 2;
    std::iter::from_fn(move || {
        loop {
            at += memchr::memchr(0xff, bytes.get(at..)?)? + 1;
            let marker = *bytes.get(at)?;
            if marker == EOI {
                let offset = std::mem::replace(&mut at, bytes.len()) + 1;
                return Some(Segment { marker, offset, payload: &[] });
            } else if matches!(marker, 0xc0..=0xcf | 0xda..=0xfe) {
                let (offset, length) = (at + 3, be16(bytes, at + 1)?.saturating_sub(2));
                at = offset + length;
                return Some(Segment { marker, offset, payload: up_to(bytes, offset, length) });
            }
        }
    })
}

/// The segments before the first scan.
pub fn head(bytes: &[u8]) -> impl Iterator<Item = Segment<'_>> {
    all(bytes).take_while(|segment| segment.marker != SOS)
}

/// Gives what follows `prefix` in the head's segments of one kind.
pub fn payloads<'a>(bytes: &'a [u8], marker: u8, prefix: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
    head(bytes).filter(move |s| s.marker == marker).filter_map(move |s| s.payload.strip_prefix(prefix))
}

pub struct Component {
    pub id: u8,
    pub horizontal: u8,
    pub vertical: u8,
    pub table: u8,
}

pub struct Frame {
    pub marker: u8,
    pub precision: u8,
    pub width: usize,
    pub height: usize,
    pub components: Vec<Component>,
    /// This says where the header has its height, if a scanner gave the true one only after the first scan.
    pub missing_height_at: Option<usize>,
}

impl Frame {
    pub fn of(bytes: &[u8]) -> Option<Self> {
        let Segment { marker, payload, offset } =
            head(bytes).find(|s| matches!(s.marker, 0xc0..=0xcf) && !matches!(s.marker, 0xc4 | 0xc8 | 0xcc))?;
        let listed = crate::bytes::slice(payload, 6, usize::from(*payload.get(5)?) * 3)?.as_chunks::<3>().0;
        let component = |&[id, sampling, table]: &[u8; 3]| Component {
            id,
            horizontal: sampling >> 4,
            vertical: sampling & 15,
            table,
        };
        let components = listed.iter().map(component).collect();
        let (width, declared) = (be16(payload, 3)?, be16(payload, 1)?);
        let late = || all(bytes).find(|segment| segment.marker == DNL).and_then(|segment| be16(segment.payload, 0));
        // The standard has zero for a height that is not known yet, and some scanners write nearly the most there is.
        let (height, missing_height_at) = match declared {
            0 => (late().unwrap_or(0), Some(offset + 1)),
            UNKNOWN_HEIGHT.. => late()
                .filter(|late| (1..declared).contains(late))
                .map_or((declared, None), |late| (late, Some(offset + 1))),
            _ => (declared, None),
        };
        Some(Self { marker, precision: payload[0], width, height, components, missing_height_at })
    }

    pub fn is_progressive(&self) -> bool {
        self.marker & 3 == 2
    }

    pub fn is_lossless(&self) -> bool {
        self.marker & 3 == 3
    }

    /// Says how many luma samples share a chroma sample, across and down, if both chroma planes agree.
    pub fn subsampling(&self) -> Option<(u8, u8)> {
        let [y, cb, cr, ..] = &self.components[..] else { return None };
        let ratio = |luma: u8, chroma: u8| luma.checked_div(chroma).filter(|r| r * chroma == luma);
        ((cb.horizontal, cb.vertical) == (cr.horizontal, cr.vertical)).then_some(())?;
        ratio(y.horizontal, cb.horizontal).zip(ratio(y.vertical, cb.vertical))
    }
}

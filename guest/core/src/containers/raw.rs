//! Camera RAW files: which kind one is, and where its metadata and its JPEG previews lie. Sensor data is never read.

use super::Blocks;
use super::ifd::{Directory, Reader, tag};
use super::jpeg::{self, segments, segments::Frame};
use crate::bytes::{be32, contains, slice, split_at_nul, up_to};
use memchr::memmem;
use std::collections::BTreeSet;

/// Photometric interpretations of what no viewer shows: a colour filter array, linear sensor values, and the depth
/// maps and masks of DNG.
const SENSOR_DATA: [u64; 5] = [32803, 34892, 51177, 52527, 4];
/// Real files have under ten.
const MAX_PAGES: usize = 32;
/// CR3 keeps its metadata before its pictures.
const CR3_HEAD_BYTES: usize = 1 << 20;
/// The type of a `uuid` box that holds XMP.
pub const XMP_BOX: &[u8; 16] = b"\xbe\x7a\xcf\xcb\x97\xa9\x42\xe8\x9c\x71\x99\x94\x91\xe3\xaf\xac";

pub fn is_tiff_based(bytes: &[u8]) -> bool {
    bytes.starts_with(b"II") || bytes.starts_with(b"MM")
}

pub fn is_sensor_data(page: &Directory) -> bool {
    page.uint(tag::PHOTOMETRIC).is_some_and(|photometric| SENSOR_DATA.contains(&photometric))
}

/// The chain of directories, each followed by those below it.
pub fn pages(bytes: &[u8]) -> impl Iterator<Item = Directory<'_>> {
    let chain = Reader::new(bytes).filter(|_| is_tiff_based(bytes)).into_iter().flat_map(Reader::pages);
    chain.flat_map(with_sub_pages).take(MAX_PAGES)
}

fn with_sub_pages(page: Directory<'_>) -> impl Iterator<Item = Directory<'_>> {
    let reader = page.reader;
    let below = page.uints(tag::SUB_IFDS).take(MAX_PAGES).filter_map(move |at| reader.directory(at));
    std::iter::once(page).chain(below)
}

/// Of a file that only its directories tell from a TIFF.
fn by_directories(bytes: &[u8]) -> Option<&'static str> {
    const BY_MAKE: [(&str, &str); 5] =
        [("NIKON", "NEF"), ("SONY", "ARW"), ("PENTAX", "PEF"), ("RICOH", "PEF"), ("SAMSUNG", "SRW")];
    let first = Reader::new(bytes)?.pages().next()?;
    if first.bytes(tag::DNG_VERSION).is_some() {
        return Some("DNG");
    }
    let make = split_at_nul(first.bytes(tag::MAKE).unwrap_or_default()).0.to_ascii_uppercase();
    let name = BY_MAKE.iter().find(|(maker, _)| make.starts_with(maker.as_bytes())).map_or("RAW", |known| known.1);
    let is_mosaic = |page: Directory| matches!(page.uint(tag::PHOTOMETRIC), Some(32803 | 34892));
    with_sub_pages(first).any(is_mosaic).then_some(name)
}

/// The usual extension of a RAW file, in capitals.
pub fn kind(bytes: &[u8]) -> Option<&'static str> {
    Some(match (up_to(bytes, 0, 4), up_to(bytes, 4, 4), up_to(bytes, 8, 8)) {
        (b"FUJI", b"FILM", _) => "RAF",
        (_, b"ftyp", [b'c', b'r', b'x', b' ', ..]) => "CR3",
        (b"IIRO" | b"IIRS" | b"MMOR", ..) => "ORF",
        (b"IIU\0", ..) => "RW2",
        (b"II*\0" | b"MM\0*", _, [b'C', b'R', 2, ..]) => "CR2",
        (b"II*\0" | b"MM\0*", _, rest) if contains(rest, b"waR") || rest.starts_with(b"MMMMRaw") => "IIQ",
        (b"II*\0" | b"MM\0*" | b"II+\0" | b"MM\0+", ..) => return by_directories(bytes),
        _ => return None,
    })
}

/// Where the strips and tiles start that may be coded as JPEG and are no whole picture.
fn fragments(bytes: &[u8]) -> BTreeSet<usize> {
    let of_page = |page: Directory| {
        let starts: Vec<_> = page.uints(tag::TILE_OFFSETS).chain(page.uints(tag::STRIP_OFFSETS)).collect();
        if is_sensor_data(&page) || starts.len() > 1 { starts } else { Vec::new() }
    };
    pages(bytes).flat_map(of_page).map(|start| start as usize).collect()
}

/// Sensor data looks like the start of a JPEG now and then, but not like segments that each begin where one ends.
fn is_viewable_jpeg(bytes: &[u8]) -> bool {
    let mut end = 2;
    let adjoins = |segment: &segments::Segment| {
        std::mem::replace(&mut end, segment.offset + segment.payload.len()) + 4 == segment.offset
    };
    segments::all(bytes).take_while(adjoins).any(|segment| segment.marker == segments::SOS)
        && Frame::of(bytes).is_some_and(|frame| !frame.is_lossless() && frame.precision == 8)
}

/// The JPEGs in the file. Each maker points to them in another way, often from its maker note, so they are searched for.
pub fn jpegs(bytes: &[u8]) -> Vec<&[u8]> {
    /// By chance there is one start in 16 MB.
    const MAX_TRIED: usize = 100;
    let (fragments, mut previews, mut end) = (fragments(bytes), Vec::new(), 0);
    for start in memmem::find_iter(bytes, b"\xff\xd8\xff").filter(|at| !fragments.contains(at)).take(MAX_TRIED) {
        let rest = &bytes[start..];
        if let Some(jpeg) = (start >= end && is_viewable_jpeg(rest)).then(|| jpeg::first_image(rest)).flatten() {
            end = start + jpeg.len();
            previews.push(jpeg);
        }
    }
    previews
}

/// A RAF's EXIF is that of its preview.
pub fn blocks_of_raf(bytes: &[u8]) -> Blocks {
    let place = be32(bytes, 84).zip(be32(bytes, 88));
    jpeg::blocks(place.map(|(start, length)| up_to(bytes, start, length)).unwrap_or_default())
}

/// An RW2 has its EXIF and its maker note in its first preview.
pub fn exif_of_preview(bytes: &[u8]) -> Option<Vec<u8>> {
    jpeg::blocks(jpegs(bytes).first()?).exif
}

/// Each of a CR3's directories is a TIFF of its own, in a box.
pub fn blocks_of_cr3(bytes: &[u8]) -> Blocks {
    let head = up_to(bytes, 0, CR3_HEAD_BYTES);
    let content = |label: &[u8]| {
        let at = memmem::find(head, label)?;
        let length = be32(head, at.checked_sub(4)?)?.checked_sub(4 + label.len())?;
        slice(head, at + label.len(), length).map(Vec::from)
    };
    Blocks {
        exif: content(b"CMT1"),
        exif_directory: content(b"CMT2"),
        maker_directory: content(b"CMT3"),
        gps_directory: content(b"CMT4"),
        xmp: content(&[b"uuid", &XMP_BOX[..]].concat()).into_iter().collect(),
        ..Blocks::default()
    }
}

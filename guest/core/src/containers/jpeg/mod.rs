//! What a JPEG file holds besides its pixels: metadata segments, further images and trailers.

pub mod segments;
pub mod tables;

use super::{Blocks, Layout, Part, Role, trailer};
use crate::bytes::{be32, contains, up_to};
use crate::containers::ifd::Reader;
use crate::containers::photoshop;
use segments::{EOI, payloads};

const APP1: u8 = 0xe1;
const APP2: u8 = 0xe2;
const PREVIEW: &str = "a preview image (MPO frame)";
const STEREO_VIEW: &str = "a stereo view (MPO frame)";
const FURTHER_IMAGE: &str = "a further image (MPO frame)";

pub fn blocks(bytes: &[u8]) -> Blocks {
    let mut xmp: Vec<Vec<u8>> = payloads(bytes, APP1, b"http://ns.adobe.com/xap/1.0/\0").map(Vec::from).collect();
    // Each piece of extended XMP has a 32-byte digest, the total length and its own offset.
    let mut pieces: Vec<_> =
        payloads(bytes, APP1, b"http://ns.adobe.com/xmp/extension/\0").filter(|p| p.len() > 40).collect();
    pieces.sort_by_key(|piece| (&piece[..32], be32(piece, 36)));
    xmp.extend(
        pieces.chunk_by(|a, b| a[..32] == b[..32]).map(|same| same.iter().flat_map(|p| &p[40..]).copied().collect()),
    );
    // EXIF too long for one segment goes on in the next, without a second TIFF header.
    let mut exif = payloads(bytes, APP1, b"Exif\0").map(|p| up_to(p, 1, usize::MAX));
    let exif = exif.next().map(|first| {
        let rest = exif.take_while(|p| !p.starts_with(b"II*\0") && !p.starts_with(b"MM\0*"));
        std::iter::once(first).chain(rest).collect::<Vec<_>>().concat()
    });
    // Each piece of a long profile has its number, and the number of pieces.
    let mut profile: Vec<_> = payloads(bytes, APP2, b"ICC_PROFILE\0").collect();
    profile.sort_by_key(|piece| piece.first().copied());
    let resources = payloads(bytes, 0xed, b"Photoshop 3.0\0").collect::<Vec<_>>().concat();
    let comment = |text: &[u8]| ("Comment".into(), String::from_utf8_lossy(text).trim_end_matches('\0').into());
    // Photoshop's "Save for Web" leaves nothing else of its own.
    let saved_for_web =
        payloads(bytes, 0xec, b"Ducky").take(1).map(|_| ("Ducky".into(), "Photoshop's Save for Web".into()));
    Blocks {
        exif,
        xmp,
        iptc: photoshop::resource(&resources, photoshop::IPTC).unwrap_or_default().into(),
        icc: (!profile.is_empty()).then(|| profile.iter().flat_map(|p| up_to(p, 2, usize::MAX)).copied().collect()),
        texts: payloads(bytes, 0xfe, b"").map(comment).chain(saved_for_web).collect(),
        photoshop: resources,
        ..Blocks::default()
    }
}

/// The multi-picture index (CIPA DC-007) as type, offset and length, the primary image included.
fn pictures(bytes: &[u8]) -> Option<Vec<(u64, usize, usize)>> {
    let segment = segments::head(bytes).find(|s| s.marker == APP2 && s.payload.starts_with(b"MPF\0"))?;
    let reader = Reader::new(&segment.payload[4..])?;
    let index = reader.directory(reader.first)?;
    let entry = |entry: &[u8; 16]| {
        let word = |at: usize| reader.uint(&entry[at..at + 4]);
        (word(0) & 0xff_ffff, (word(8) as usize).saturating_add(segment.offset + 4), word(4) as usize)
    };
    Some(index.bytes(0xb002)?.as_chunks().0.iter().take(index.uint(0xb001)? as usize).map(entry).collect())
}

/// Pillow calls a file with several pictures an MPO, unless the second is an Ultra HDR gain map.
pub fn frames(bytes: &[u8]) -> u32 {
    let is_ultra_hdr = payloads(bytes, APP1, b"").any(|p| contains(p, b" hdrgm:Version=\""));
    pictures(bytes).filter(|_| !is_ultra_hdr).map_or(1, |pictures| pictures.len().max(1) as u32)
}

/// The whole JPEG that is this frame of an MPO.
pub fn frame(bytes: &[u8], number: usize) -> Option<&[u8]> {
    pictures(bytes)?.get(number).map(|&(_, offset, length)| up_to(bytes, offset, length))
}

/// What an entry of the multi-picture index is, from its type and its JPEG.
fn picture_name(kind: u64, picture: &[u8]) -> &'static str {
    let mentions =
        |words: &[&str]| segments::head(picture).any(|s| words.iter().any(|w| contains(s.payload, w.as_bytes())));
    match kind {
        _ if mentions(&["hdrgm:", "hdrgainmap", "HDRGainMap", "iso:ts:21496"]) => "an HDR gain map",
        _ if mentions(&["depthData", "aux:depth", "aux:disparity", "GDepth"]) => "a depth map",
        0x01_0001..=0x01_0005 => PREVIEW,
        0x02_0002 => STEREO_VIEW,
        _ => FURTHER_IMAGE,
    }
}

/// Previews, maps, and the entries that an editor left behind when it dropped their pictures.
pub fn auxiliary_frames(bytes: &[u8]) -> Vec<u32> {
    let is_shown = |&(kind, offset, length): &(u64, usize, usize)| {
        let picture = up_to(bytes, offset, length);
        picture.starts_with(b"\xff\xd8") && matches!(picture_name(kind, picture), STEREO_VIEW | FURTHER_IMAGE)
    };
    (0..)
        .zip(pictures(bytes).unwrap_or_default())
        .skip(1)
        .filter(|(_, picture)| !is_shown(picture))
        .map(|(number, _)| number)
        .collect()
}

/// The JPEG that `bytes` start with, if it is whole.
pub fn first_image(bytes: &[u8]) -> Option<&[u8]> {
    segments::all(bytes).find(|segment| segment.marker == EOI).map(|end| &bytes[..end.offset])
}

pub fn layout(bytes: &[u8]) -> Layout {
    let Some(mut end) = first_image(bytes).map(<[u8]>::len) else {
        return Layout::ending_at(bytes, None);
    };
    let mut pictures = pictures(bytes).unwrap_or_default();
    pictures.sort_by_key(|picture| picture.1);
    let exif = segments::head(bytes).find(|s| s.marker == APP1 && s.payload.starts_with(b"Exif\0"));
    let trailing = |range| match exif {
        Some(exif) => trailer::parts_of_camera_file(bytes, range, exif.payload, exif.offset + b"Exif\0\0".len()),
        None => trailer::parts(bytes, range),
    };
    let mut parts = Vec::new();
    for (kind, offset, length) in pictures {
        let picture = up_to(bytes, offset, length);
        if offset < end || !picture.starts_with(b"\xff\xd8") {
            continue;
        }
        let name = picture_name(kind, picture);
        parts.extend(trailing(end..offset));
        let role = if name == PREVIEW { Role::Preview } else { Role::Expected };
        parts.push(Part { name, offset, length: picture.len(), role });
        end = offset + picture.len();
    }
    parts.extend(trailing(end..bytes.len()));
    Layout { checked: true, truncated: false, parts }
}

//! H.264 and HEVC come in units. MP4 and Matroska put a length before each, and AVI and MPEG-TS a start code.

use super::decode::Codec;
use crate::bytes::number;
use image_forensics_core::bytes::{slice, up_to};

/// Takes `count` units from the front of `rest`, or all, each after its length.
fn take_units<'a>(rest: &mut &'a [u8], length_bytes: usize, count: usize) -> Option<Vec<&'a [u8]>> {
    let mut units = Vec::new();
    while units.len() < count && !rest.is_empty() {
        let unit = slice(rest, length_bytes, number(rest, 0, length_bytes)? as usize)?;
        *rest = &rest[length_bytes + unit.len()..];
        units.push(unit);
    }
    Some(units)
}

fn after_start_codes(stream: &[u8]) -> Vec<&[u8]> {
    let starts: Vec<_> = memchr::memmem::find_iter(stream, &[0, 0, 1]).chain([stream.len()]).collect();
    // No unit ends in a zero, so those belong to the next start code.
    let units = starts.windows(2).map(|ends| &stream[ends[0] + 3..ends[1]]);
    units.map(|unit| &unit[..unit.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)]).collect()
}

pub fn with_start_codes(units: &[&[u8]]) -> Vec<u8> {
    units.iter().flat_map(|&unit| [&[0, 0, 0, 1], unit]).collect::<Vec<&[u8]>>().concat()
}

/// A configuration of MP4's kind starts with its version. Any other is a stream with start codes, as its frames are.
pub fn has_start_codes(config: &[u8]) -> bool {
    config.is_empty() || config.starts_with(&[0, 0])
}

/// Gives the units of the configuration, and then those of the frame.
pub fn of_h264<'a>(config: &'a [u8], frame: &'a [u8]) -> Option<Vec<&'a [u8]>> {
    if has_start_codes(config) {
        return Some([after_start_codes(config), after_start_codes(frame)].concat());
    }
    let mut rest = config.get(6..)?;
    let sequences = take_units(&mut rest, 2, (config[5] & 31).into())?;
    let (&count, mut rest) = rest.split_first()?;
    let pictures = take_units(&mut rest, 2, count.into())?;
    Some([sequences, pictures, take_units(&mut &*frame, usize::from(config[4] & 3) + 1, usize::MAX)?].concat())
}

pub fn of_hevc<'a>(config: &'a [u8], frame: &'a [u8]) -> Option<Vec<&'a [u8]>> {
    let mut units = Vec::new();
    if has_start_codes(config) {
        units = [after_start_codes(config), after_start_codes(frame)].concat();
    } else {
        let mut rest = config.get(23..)?;
        for _ in 0..config[22] {
            let count = number(rest, 1, 2)?;
            rest = &rest[3..];
            units.extend(take_units(&mut rest, 2, count as usize)?);
        }
        units.extend(take_units(&mut &*frame, usize::from(config[21] & 3) + 1, usize::MAX)?);
    }
    // Further layers hold alpha, or the other eye's picture.
    units.retain(|unit| number(unit, 0, 2).is_some_and(|header| header >> 3 & 63 == 0));
    Some(units)
}

/// This is what a unit is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Parameters,
    /// It is a slice of a frame that depends on no other.
    Key,
    Slice,
    Other,
}

pub fn purpose(codec: Codec, unit: &[u8]) -> Purpose {
    let Some(&header) = unit.first() else { return Purpose::Other };
    match (codec, header & 31, header >> 1 & 63) {
        (Codec::H264, 5, _) | (Codec::Hevc, _, 16..=21) => Purpose::Key,
        // Camcorders start most groups with a plain frame whose first slice has type 7, which means that all are intra.
        (Codec::H264, 1, _) if unit.get(1) == Some(&0b1000_1000) => Purpose::Key,
        (Codec::H264, 1..=4, _) | (Codec::Hevc, _, 0..=31) => Purpose::Slice,
        (Codec::H264, 7 | 8, _) | (Codec::Hevc, _, 32..=34) => Purpose::Parameters,
        _ => Purpose::Other,
    }
}

/// This much of a frame's start reaches its first slice, past any parameters and notes.
pub const HEAD_BYTES: usize = 4096;

/// This is what the start of a frame tells.
pub struct Head {
    pub is_key: bool,
    /// These come with their start codes. Some cameras give them only before their first frame.
    pub parameters: Vec<u8>,
}

impl Head {
    pub fn of(codec: Codec, head: &[u8]) -> Self {
        Self::of_units(codec, after_start_codes(head))
    }

    /// Reads a frame whose units follow lengths of four bytes, as an AVI has them that was made from an MP4.
    pub fn after_lengths(codec: Codec, mut head: &[u8]) -> Self {
        let mut units = Vec::new();
        while let Some(length) = number(head, 0, 4) {
            units.push(up_to(head, 4, length as usize));
            head = up_to(head, (length as usize).saturating_add(4), usize::MAX);
        }
        Self::of_units(codec, units)
    }

    fn of_units(codec: Codec, mut units: Vec<&[u8]>) -> Self {
        let mut slices = units
            .iter()
            .map(|unit| purpose(codec, unit))
            .filter(|&purpose| matches!(purpose, Purpose::Key | Purpose::Slice));
        let first_slice = slices.next();
        units.retain(|unit| purpose(codec, unit) == Purpose::Parameters);
        let is_key = first_slice.map_or(!units.is_empty(), |purpose| purpose == Purpose::Key);
        Self { is_key, parameters: with_start_codes(&units) }
    }
}

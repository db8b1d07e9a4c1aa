//! MP4, QuickTime and 3GP. Only the index is read whole; the frames stay in the file.

use super::atoms::{self, Clock, Fields, Name, find};
use super::decode::{Codec, Coding};
use super::edits::Edits;
use super::samples::{self, Collector};
use super::{Demuxer, Track, user_data};
use crate::api::{Result, damaged, encrypted, unsupported};
use crate::bytes::{Bytes, number};
use crate::container::Metadata;
use crate::limits::Budget;
use image_forensics_core::pixels::Orientation;

pub struct Movie {
    file: Bytes,
    /// The content of `moov`.
    index: Vec<u8>,
}

/// `entry` is a visual sample entry, whose boxes follow its fixed fields.
fn coding((name, entry): (Name, &[u8])) -> Result<Coding> {
    let boxes = entry.get(78..).unwrap_or_default();
    let (codec, config) = match &name {
        b"avc1" | b"avc3" | b"dva1" | b"dvav" => (Codec::H264, "avcC"),
        b"hvc1" | b"hev1" | b"dvh1" | b"dvhe" => (Codec::Hevc, "hvcC"),
        b"av01" => (Codec::Av1, "av1C"),
        b"vp09" => (Codec::Vp9, "vpcC"),
        b"encv" | b"drmi" => return Err(encrypted("video")),
        b"mp4v" => return Err(unsupported("MPEG-4 Part 2 video")),
        b"jpeg" | b"mjpa" | b"mjpb" => return Err(unsupported("Motion JPEG video")),
        b"s263" | b"h263" => return Err(unsupported("H.263 video")),
        [b'a', b'p', b'c' | b'4', _] => return Err(unsupported("ProRes video")),
        _ => return Err(unsupported(format_args!("video in the codec {}", name.escape_ascii()))),
    };
    let config = find(boxes, config).ok_or_else(|| damaged("video", "its codec's configuration is missing"))?;
    let colour = atoms::all(boxes, b"colr").find(|atom| atom.starts_with(b"ncl"));
    let colour =
        colour.and_then(|atom| Some((number(atom, 8, 2)? as u16, atom.get(10).is_some_and(|&flags| flags >= 128))));
    Ok(Coding { codec, config: config.into(), colour })
}

/// The track's number, and the turn or mirror of its matrix.
fn identity(header: &[u8]) -> Option<(u64, Orientation)> {
    let mut fields = Fields::of(header)?;
    let (_, _, id, _, _) = (fields.time()?, fields.time()?, fields.take(4)?, fields.take(4)?, fields.time()?);
    let sign = |place: usize| number(fields.rest, 16 + 4 * place, 4).map(|value| (value as i32).signum());
    let steps = match [sign(0)?, sign(1)?, sign(3)?, sign(4)?] {
        [0, down, across, 0] => (true, across < 0, down < 0),
        [across, _, _, down] => (false, across < 0, down < 0),
    };
    Some((id, Orientation::all().find(|turn| turn.steps() == steps)?))
}

impl Movie {
    pub fn open(file: Bytes, budget: &Budget) -> Result<Self> {
        let missing = || damaged("video", "its index is missing, as when a recording or a copy is cut short");
        let (_, _, index) = atoms::in_file(&file).find(|(name, ..)| name == b"moov").ok_or_else(missing)?;
        Ok(Self { index: budget.load(&index)?, file })
    }

    fn read_track(&self, track: &[u8]) -> Option<Track> {
        let (id, orientation) = identity(find(track, "tkhd")?)?;
        let (movie, media) = (Clock::of(find(&self.index, "mvhd")?)?, Clock::of(find(track, "mdia/mdhd")?)?);
        let edits = find(track, "edts/elst").and_then(|list| Edits::of(list, &movie, &media)).unwrap_or_default();
        let table = find(track, "mdia/minf/stbl")?;
        let mut collector = Collector::new(&self.file, media.ticks_per_second, edits);
        let mut is_whole = samples::in_table(table, &mut collector).is_some();
        if let Some(defaults) = find(&self.index, "mvex") {
            is_whole &= samples::in_fragments(id, defaults, &mut collector).is_some();
        }
        let codings = atoms::children(find(table, "stsd")?.get(8..)?).map(coding).collect();
        Some(Track { codings, orientation, is_cut: collector.is_cut || !is_whole, key_frames: collector.key_frames })
    }
}

impl Demuxer for Movie {
    fn format(&self) -> &'static str {
        match self.file.read(4, 8)[..] {
            [b'f', b't', b'y', b'p', b'3', b'g', ..] => "3GP",
            [b'f', b't', b'y', b'p', first, second, ..] if [first, second] != *b"qt" => "MP4",
            _ => "MOV",
        }
    }

    fn track(&self) -> Result<Option<Track>> {
        let is_video = |track: &&[u8]| find(track, "mdia/hdlr").and_then(|handler| handler.get(8..12)) == Some(b"vide");
        let read = |track| self.read_track(track).ok_or_else(|| damaged("video", "its index is damaged"));
        atoms::all(&self.index, b"trak").find(is_video).map(read).transpose()
    }

    fn metadata(&self) -> Metadata {
        user_data::metadata(&self.file, &self.index)
    }
}

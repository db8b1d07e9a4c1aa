//! MP4, QuickTime and 3GP. Only the index is read whole; the frames stay in the file.

use super::atoms::{self, Clock, Fields, Name, find};
use super::decode::{Codec, Coding};
use super::edits::Edits;
use super::samples::{self, Collector};
use super::track::Track;
use super::{Demuxer, user_data};
use crate::api::{Kind, Result, damaged, encrypted, unsupported};
use crate::bytes::{Bytes, number};
use crate::container::Metadata;
use crate::files::File;
use crate::limits::Budget;
use image_forensics_core::pixels::Orientation;

pub struct Movie {
    file: Bytes,
    /// The content of `moov`.
    index: Vec<u8>,
}

/// MP4 has Motion JPEG under the name of MPEG-4 video, with another type in the stream's descriptor (ISO 14496-1).
fn describes_stills(descriptor: &[u8]) -> bool {
    const JPEG_OR_PNG: [u8; 2] = [0x6c, 0x6d];
    // A descriptor has a tag, and then a length that goes on while its bytes have their top bit set.
    let content = |at: usize| Some(at + 2 + descriptor.get(at + 1..)?.iter().take_while(|&&byte| byte >= 0x80).count());
    // The stream's own has three bytes before that of its decoder, which starts with the type.
    let kind = content(4).and_then(|at| content(at + 3)).and_then(|at| descriptor.get(at));
    kind.is_some_and(|kind| JPEG_OR_PNG.contains(kind))
}

/// `entry` is a visual sample entry, whose boxes follow its fixed fields.
fn coding((name, entry): (Name, &[u8])) -> Result<Coding> {
    let boxes = entry.get(78..).unwrap_or_default();
    let (codec, config) = match &name {
        b"avc1" | b"avc3" | b"dva1" | b"dvav" => (Codec::H264, "avcC"),
        b"hvc1" | b"hev1" | b"dvh1" | b"dvhe" => (Codec::Hevc, "hvcC"),
        b"av01" => (Codec::Av1, "av1C"),
        b"vp09" => (Codec::Vp9, "vpcC"),
        b"jpeg" | b"mjpa" | b"MJPG" | b"dmb1" | b"png " => (Codec::Stills, ""),
        b"mp4v" if find(boxes, "esds").is_some_and(describes_stills) => (Codec::Stills, ""),
        b"encv" | b"drmi" => return Err(encrypted("video")),
        b"mp4v" => return Err(unsupported("MPEG-4 Part 2 video")),
        b"mjpb" => return Err(unsupported("Motion JPEG video of Apple's format B")),
        b"s263" | b"h263" => return Err(unsupported("H.263 video")),
        [b'a', b'p', b'c' | b'4', _] => return Err(unsupported("ProRes video")),
        _ => return Err(unsupported(format_args!("video in the codec {}", name.escape_ascii()))),
    };
    let config = if codec == Codec::Stills { Some(&[][..]) } else { find(boxes, config) };
    let config = config.ok_or_else(|| damaged("video", "its codec's configuration is missing"))?;
    let colour = atoms::all(boxes, b"colr").find(|atom| atom.starts_with(b"ncl"));
    let colour =
        colour.and_then(|atom| Some((number(atom, 8, 2)? as u16, atom.get(10).is_some_and(|&flags| flags >= 128))));
    let pixel_shape =
        find(boxes, "pasp").and_then(|atom| Some(number(atom, 0, 4)? as f64 / number(atom, 4, 4)? as f64));
    Ok(Coding { codec, config: config.into(), colour, pixel_shape })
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
        let codings = atoms::children(find(table, "stsd")?.get(8..)?).map(coding).collect();
        let mut collector =
            Collector::new(Track { orientation, edits, ..Track::new(&self.file, codings) }, media.ticks_per_second);
        let mut is_whole = samples::in_table(table, &mut collector).is_some();
        if let Some(defaults) = find(&self.index, "mvex") {
            is_whole &= samples::in_fragments(id, defaults, &mut collector).is_some();
        }
        collector.track.is_cut |= !is_whole;
        Some(collector.track)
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

    fn tracks(&self, most: usize) -> Vec<Result<Track>> {
        // An auxiliary track, such as a map of depth, has another handler and only describes these.
        let is_video = |track: &&[u8]| {
            matches!(find(track, "mdia/hdlr").and_then(|handler| handler.get(8..12)), Some(b"vide" | b"pict"))
        };
        let read = |track| self.read_track(track).ok_or_else(|| damaged("video", "its index is damaged"));
        atoms::all(&self.index, b"trak").filter(is_video).take(most).map(read).collect()
    }

    fn attachments(&self) -> Vec<File> {
        let meta = find(&self.index, "udta/meta").unwrap_or_default();
        let list = find(meta.strip_prefix(&[0; 4]).unwrap_or(meta), "ilst").unwrap_or_default();
        // Each picture follows a type and a locale.
        let covers =
            atoms::all(list, b"covr").flat_map(|cover| atoms::all(cover, b"data")).filter_map(|data| data.get(8..));
        covers.map(|cover| File::new(Kind::Attachment, None, cover.to_vec())).collect()
    }

    fn may_have_credentials(&self) -> bool {
        const C2PA_BOX: &[u8] = b"\xd8\xfe\xc3\xd6\x1b\x0e\x48\x3c\x92\x97\x58\x28\x87\x7e\xc4\x81";
        atoms::in_file(&self.file).any(|(name, _, content)| name == *b"uuid" && content.read(0, 16) == C2PA_BOX)
    }

    fn metadata(&self) -> Metadata {
        user_data::metadata(&self.file, &self.index)
    }
}

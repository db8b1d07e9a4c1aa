//! Matroska and WebM. Browsers record them without an index or lengths, so the elements are walked in order.

use super::Demuxer;
use super::decode::{Codec, Coding};
use super::track::{Frame, Track};
use super::user_data::key_name;
use crate::api::{Kind, Result, damaged, encrypted, unsupported};
use crate::bytes::{Bytes, number};
use crate::container::Metadata;
use crate::files::File;
use crate::limits::Budget;
use image_forensics_core::bytes::split_at_nul;
use image_forensics_core::metadata::Entry;
use image_forensics_core::pixels::Orientation;

mod id {
    pub const HEADER: u64 = 0x1a45_dfa3;
    pub const DOC_TYPE: u64 = 0x4282;
    pub const SEGMENT: u64 = 0x1853_8067;
    pub const INFO: u64 = 0x1549_a966;
    pub const TIMESTAMP_SCALE: u64 = 0x2a_d7b1;
    pub const DURATION: u64 = 0x4489;
    pub const DATE: u64 = 0x4461;
    pub const TITLE: u64 = 0x7ba9;
    pub const MUXING_APP: u64 = 0x4d80;
    pub const WRITING_APP: u64 = 0x5741;
    pub const TRACKS: u64 = 0x1654_ae6b;
    pub const TRACK_ENTRY: u64 = 0xae;
    pub const TRACK_NUMBER: u64 = 0xd7;
    pub const TRACK_TYPE: u64 = 0x83;
    pub const CODEC: u64 = 0x86;
    pub const CODEC_PRIVATE: u64 = 0x63a2;
    /// This path leads down from a track.
    pub const ENCODING: [u64; 2] = [0x6d80, 0x6240];
    pub const ENCRYPTION: u64 = 0x5035;
    pub const VIDEO: u64 = 0xe0;
    pub const PIXEL_SIDES: [u64; 2] = [0xb0, 0xba];
    pub const DISPLAY_SIDES: [u64; 2] = [0x54b0, 0x54ba];
    pub const ATTACHMENTS: u64 = 0x1941_a469;
    pub const ATTACHED_FILE: u64 = 0x61a7;
    pub const FILE_NAME: u64 = 0x466e;
    pub const FILE_DATA: u64 = 0x465c;
    pub const COLOUR: [u64; 2] = [0xe0, 0x55b0];
    pub const MATRIX: u64 = 0x55b1;
    pub const RANGE: u64 = 0x55b9;
    pub const PROJECTION: [u64; 2] = [0xe0, 0x7670];
    pub const YAW: u64 = 0x7673;
    pub const ROLL: u64 = 0x7675;
    pub const TAGS: u64 = 0x1254_c367;
    pub const TAG: u64 = 0x7373;
    pub const SIMPLE_TAG: u64 = 0x67c8;
    pub const TAG_NAME: u64 = 0x45a3;
    pub const TAG_STRING: u64 = 0x4487;
    pub const CLUSTER: u64 = 0x1f43_b675;
    pub const TIMESTAMP: u64 = 0xe7;
    pub const SIMPLE_BLOCK: u64 = 0xa3;
    pub const BLOCK_GROUP: u64 = 0xa0;
    pub const BLOCK: u64 = 0xa1;
    pub const REFERENCE_BLOCK: u64 = 0xfb;
}

/// Of a text or a codec's configuration.
const MAX_VALUE_BYTES: usize = 64 << 10;
/// From 1970 to 2001, where Matroska counts from.
const EPOCH: i64 = 978_307_200;

/// A number whose leading zeros tell its length: with its marker bit, without it, and the length.
fn variable(bytes: &[u8]) -> Option<(u64, u64, usize)> {
    let length = bytes.first()?.leading_zeros() as usize + 1;
    let marked = number(bytes, 0, length)?;
    Some((marked, marked ^ 1 << (7 * length), length))
}

#[derive(Clone)]
struct Element {
    id: u64,
    content: Bytes,
    /// Whether the file ends within it.
    is_cut: bool,
}

/// The elements in turn. The children of those that `enters` names, or that have no length, follow them.
fn walk(bytes: Bytes, enters: &[u64]) -> impl Iterator<Item = Element> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let head = bytes.read(at, 12);
        let (id, _, id_bytes) = variable(&head)?;
        let (_, length, length_bytes) = variable(&head[id_bytes..])?;
        let (start, is_open) = (at + (id_bytes + length_bytes) as u64, length + 1 == 1 << (7 * length_bytes));
        let content = bytes.slice(start, if is_open { 0 } else { length });
        at = start + if enters.contains(&id) { 0 } else { content.length };
        Some(Element { id, is_cut: !is_open && content.length < length, content })
    })
}

impl Element {
    fn all(&self, id: u64) -> impl Iterator<Item = Self> + use<> {
        walk(self.content.clone(), &[]).filter(move |child| child.id == id)
    }

    fn find(&self, path: &[u64]) -> Option<Self> {
        path.iter().try_fold(self.clone(), |outer, &id| outer.all(id).next())
    }

    fn as_number(&self) -> Option<u64> {
        number(&self.content.read(0, 8), 0, self.content.length.min(9) as usize)
    }

    fn number(&self, id: u64) -> Option<u64> {
        self.find(&[id])?.as_number()
    }

    fn real(&self, id: u64) -> Option<f64> {
        let element = self.find(&[id])?;
        let bits = element.as_number()?;
        Some(if element.content.length == 4 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) })
    }

    fn bytes(&self, id: u64) -> Option<Vec<u8>> {
        Some(self.find(&[id])?.content.read(0, MAX_VALUE_BYTES))
    }

    fn text(&self, id: u64) -> Option<String> {
        Some(String::from_utf8_lossy(split_at_nul(&self.bytes(id)?).0).into())
    }
}

fn coding(track: &Element) -> Result<Coding> {
    let codec = match track.text(id::CODEC).unwrap_or_default().as_str() {
        "V_MPEG4/ISO/AVC" => Codec::H264,
        "V_MPEGH/ISO/HEVC" => Codec::Hevc,
        "V_AV1" => Codec::Av1,
        "V_VP9" => Codec::Vp9,
        "V_MJPEG" => Codec::Stills,
        other => return Err(unsupported(format_args!("video in the codec {}", other.trim_start_matches("V_")))),
    };
    match track.find(&id::ENCODING) {
        Some(encoding) if encoding.find(&[id::ENCRYPTION]).is_some() => return Err(encrypted("video")),
        Some(_) => return Err(unsupported("a Matroska video whose frames are compressed a second time")),
        None => {}
    }
    let colour = |element: Element| Some((element.number(id::MATRIX)? as u16, element.number(id::RANGE) == Some(2)));
    let config = track.bytes(id::CODEC_PRIVATE).unwrap_or_default();
    let pixel_shape = track.find(&[id::VIDEO]).and_then(pixel_shape);
    Ok(Coding { codec, config, colour: track.find(&id::COLOUR).and_then(colour), pixel_shape })
}

/// Matroska states the shape in which the whole picture is shown.
fn pixel_shape(video: Element) -> Option<f64> {
    let shape = |[width, height]: [u64; 2]| Some(video.number(width)? as f64 / video.number(height)? as f64);
    Some(shape(id::DISPLAY_SIDES)? / shape(id::PIXEL_SIDES)?)
}

/// A roll is counter-clockwise, and a yaw of half a turn mirrors.
fn orientation(projection: Element) -> Orientation {
    let quarters = (projection.real(id::ROLL).unwrap_or(0.0) / 90.0).round().rem_euclid(4.0) as usize;
    let is_mirrored = projection.real(id::YAW).is_some_and(|yaw| yaw.abs() == 180.0);
    Orientation::from_tag(if is_mirrored { 2 } else { 1 }).then(Orientation::from_tag([1, 8, 3, 6][quarters % 4]))
}

/// One frame, or several that are laced together.
struct Block {
    track: u64,
    /// They count from the start of its cluster.
    ticks: i16,
    is_key: bool,
    is_laced: bool,
    data: Bytes,
}

impl Block {
    fn of(element: &Element) -> Option<Self> {
        const KEY: u8 = 0x80;
        const LACED: u8 = 0x06;
        let block = match element.id {
            id::SIMPLE_BLOCK => element.clone(),
            id::BLOCK_GROUP => element.find(&[id::BLOCK])?,
            _ => return None,
        };
        let head = block.content.read(0, 11);
        let (_, track, at) = variable(&head)?;
        let (ticks, flags) = (number(&head, at, 2)? as i16, *head.get(at + 2)?);
        let is_key = if element.id == id::SIMPLE_BLOCK {
            flags & KEY != 0
        } else {
            element.find(&[id::REFERENCE_BLOCK]).is_none()
        };
        Some(Self {
            track,
            ticks,
            is_key,
            is_laced: flags & LACED != 0,
            data: block.content.slice(at as u64 + 3, u64::MAX),
        })
    }
}

pub struct Segment {
    file: Bytes,
    /// Those that describe it.
    elements: Vec<Element>,
}

impl Segment {
    pub fn open(file: Bytes, budget: &Budget) -> Result<Self> {
        let describes =
            |element: &Element| matches!(element.id, id::HEADER | id::INFO | id::TRACKS | id::TAGS | id::ATTACHMENTS);
        let elements = walk(file.clone(), &[id::SEGMENT]).filter(describes).take(budget.limits.max_members as usize);
        let segment = Self { elements: elements.collect(), file };
        segment.first(id::TRACKS).ok_or_else(|| damaged("video", "it ends before its list of tracks"))?;
        Ok(segment)
    }

    fn first(&self, id: u64) -> Option<&Element> {
        self.elements.iter().find(|element| element.id == id)
    }

    fn seconds_per_tick(&self) -> f64 {
        self.first(id::INFO).and_then(|info| info.number(id::TIMESTAMP_SCALE)).unwrap_or(1_000_000) as f64 / 1e9
    }

    fn read_track(&self, entry: &Element) -> Result<Track> {
        let orientation = entry.find(&id::PROJECTION).map_or(Orientation::UPRIGHT, orientation);
        let mut track = Track { orientation, ..Track::new(&self.file, vec![coding(entry)]) };
        let (number, scale) = (entry.number(id::TRACK_NUMBER).unwrap_or(1), self.seconds_per_tick());
        let (mut cluster_time, mut end) = (0, 0);
        for element in walk(self.file.clone(), &[id::SEGMENT, id::CLUSTER]) {
            track.is_cut |= element.is_cut;
            end = element.content.offset_in(&self.file) + element.content.length;
            if element.id == id::TIMESTAMP {
                cluster_time = element.as_number().unwrap_or(cluster_time);
            }
            let Some(block) = Block::of(&element).filter(|block| block.track == number && !element.is_cut) else {
                continue;
            };
            if block.is_laced {
                return Err(unsupported("a Matroska video whose frames are laced together"));
            }
            let (offset, seconds) =
                (block.data.offset_in(&self.file), (cluster_time as f64 + f64::from(block.ticks)) * scale);
            track.add(Frame { offset, length: block.data.length as u32, seconds, is_key: block.is_key, coding: 0 });
        }
        // The walk stops at the first element that is damaged.
        track.is_cut |= end < self.file.length;
        Ok(track)
    }

    fn info(&self, info: &Element) -> impl Iterator<Item = Entry> {
        let date = |nanoseconds: u64| chrono::DateTime::from_timestamp(EPOCH + nanoseconds as i64 / 1_000_000_000, 0);
        let known = [
            ("Title", info.text(id::TITLE)),
            ("WritingApp", info.text(id::WRITING_APP)),
            ("MuxingApp", info.text(id::MUXING_APP)),
            (
                "DateTimeOriginal",
                info.number(id::DATE).and_then(date).map(|time| time.format("%Y:%m:%d %TZ").to_string()),
            ),
            ("Duration", info.real(id::DURATION).map(|ticks| (ticks * self.seconds_per_tick()).to_string())),
        ];
        known.into_iter().filter_map(|(name, value)| Some(Entry::new("Matroska", name, value?)))
    }
}

impl Demuxer for Segment {
    fn format(&self) -> &'static str {
        if self.first(id::HEADER).and_then(|header| header.text(id::DOC_TYPE)).as_deref() == Some("webm") {
            "WEBM"
        } else {
            "MKV"
        }
    }

    fn tracks(&self, most: usize) -> Vec<Result<Track>> {
        let entries = self.first(id::TRACKS).into_iter().flat_map(|tracks| tracks.all(id::TRACK_ENTRY));
        entries
            .filter(|entry| entry.number(id::TRACK_TYPE) == Some(1))
            .take(most)
            .map(|entry| self.read_track(&entry))
            .collect()
    }

    fn attachments(&self) -> Vec<File> {
        let lists = self.elements.iter().filter(|element| element.id == id::ATTACHMENTS);
        let file = |file: Element| {
            Some(File::new(Kind::Attachment, file.text(id::FILE_NAME), file.find(&[id::FILE_DATA])?.content))
        };
        lists.flat_map(|list| list.all(id::ATTACHED_FILE)).filter_map(file).collect()
    }

    fn metadata(&self) -> Metadata {
        let tags = self.elements.iter().filter(|element| element.id == id::TAGS).flat_map(|tags| tags.all(id::TAG));
        let entry = |tag: Element| {
            Some(Entry::new("Matroska", key_name(&tag.text(id::TAG_NAME)?.to_lowercase()), tag.text(id::TAG_STRING)?))
        };
        let info = self.first(id::INFO).into_iter().flat_map(|info| self.info(info));
        let entries = info.chain(tags.flat_map(|tag| tag.all(id::SIMPLE_TAG)).filter_map(entry)).collect();
        Metadata { entries, ..Metadata::default() }
    }
}

//! MPEG-TS, as dashcams and camcorders write it (ISO 13818-1). It has no index, so every packet is looked at once.

use super::Demuxer;
use super::decode::{Codec, Coding};
use super::track::{Frame, Track};
use super::units::{self, Head};
use crate::api::{Result, damaged, encrypted, unsupported};
use crate::bytes::{Bytes, number};
use image_forensics_core::bytes::up_to;
use image_forensics_core::containers::document::{HEAD_BYTES, PACKET_BYTES, PACKET_START, packet_layout};
use std::collections::BTreeMap;

const TICKS_PER_SECOND: f64 = 90_000.0;
/// So many packets are read at a time.
const AT_ONCE: usize = 4096;

struct Packet<'a> {
    id: u16,
    /// This says whether a frame or a table starts in it.
    is_start: bool,
    is_scrambled: bool,
    payload: &'a [u8],
}

impl<'a> Packet<'a> {
    fn of(bytes: &'a [u8]) -> Option<Self> {
        let bytes = bytes.get(..PACKET_BYTES).filter(|bytes| bytes[0] == PACKET_START)?;
        let (has_adaptation, has_payload) = (bytes[3] & 0x20 != 0, bytes[3] & 0x10 != 0);
        let start = if has_adaptation { 5 + usize::from(bytes[4]) } else { 4 };
        Some(Self {
            id: u16::from_be_bytes([bytes[1] & 0x1f, bytes[2]]),
            is_start: bytes[1] & 0x40 != 0,
            is_scrambled: bytes[3] >> 6 != 0,
            payload: if has_payload { up_to(bytes, start, PACKET_BYTES) } else { &[] },
        })
    }

    /// Gives the payload without the header that starts a frame.
    fn data(&self) -> &'a [u8] {
        let header = if self.is_start { self.payload.get(8).map_or(0, |&length| 9 + usize::from(length)) } else { 0 };
        up_to(self.payload, header, PACKET_BYTES)
    }

    /// Says when the frame that starts here is shown. Its 33 bits stand in three pieces, each before a marker bit.
    fn ticks(&self) -> Option<u64> {
        let bits = number(self.payload, 9, 5).filter(|_| self.is_start && self.payload[7] & 0x80 != 0)?;
        Some((bits >> 33 & 7) << 30 | (bits >> 17 & 0x7fff) << 15 | bits >> 1 & 0x7fff)
    }

    fn starts_video(&self) -> bool {
        self.is_start && matches!(self.payload, [0, 0, 1, 0xe0..=0xef, ..])
    }

    /// Gives the type and the id of each stream, if the packet holds a programme's table.
    fn streams(&self) -> Option<Vec<(u8, u16)>> {
        const PROGRAMME_MAP: u8 = 2;
        let table = self.payload.get(1 + usize::from(*self.payload.first()?)..).filter(|_| self.is_start)?;
        let length = |bytes, at| number(bytes, at, 2).map(|field| field as usize & 0xfff);
        let table = up_to(table, 0, length(table, 1)?.checked_sub(1)?);
        let mut rest = table.get(12 + length(table, 10)?..).filter(|_| table[0] == PROGRAMME_MAP)?;
        let mut streams = Vec::new();
        while let Some(descriptors) = length(rest, 3) {
            streams.push((rest[0], number(rest, 1, 2)? as u16 & 0x1fff));
            rest = up_to(rest, 5 + descriptors, usize::MAX);
        }
        Some(streams)
    }
}

/// These are the packets of one track.
#[derive(Clone, Copy)]
pub struct Packets {
    id: u16,
    stride: usize,
}

impl Packets {
    /// Gives a frame from the stretch of the file that it is spread over.
    pub fn payload(self, stretch: &[u8]) -> Vec<u8> {
        let packets = stretch.chunks(self.stride).filter_map(Packet::of).filter(|packet| packet.id == self.id);
        packets.flat_map(|packet| packet.data()).copied().collect()
    }
}

fn codec(stream_type: Option<u8>) -> Result<Codec> {
    match stream_type {
        Some(0x1b) => Ok(Codec::H264),
        Some(0x24) => Ok(Codec::Hevc),
        Some(1 | 2) => Err(unsupported("MPEG-2 video")),
        Some(0x10) => Err(unsupported("MPEG-4 Part 2 video")),
        Some(other) => Err(unsupported(format_args!("video of the stream type {other}"))),
        None => Err(damaged("video", "no table names its codec")),
    }
}

/// Gathers the frames of one track.
struct Collector {
    track: Track,
    /// The frame that is under way has its start in `head`.
    unfinished: Option<Frame>,
    head: Vec<u8>,
    ticks: Option<u64>,
    seconds: f64,
    config: Vec<u8>,
    is_scrambled: bool,
}

impl Collector {
    fn finish_frame(&mut self, codec: Option<Codec>) {
        let Some((frame, codec)) = self.unfinished.take().zip(codec) else { return };
        let Head { is_key, parameters } = Head::of(codec, &self.head);
        if self.config.is_empty() {
            self.config = parameters;
        }
        self.track.add(Frame { is_key, ..frame });
    }

    /// The clock wraps after 26 hours, and starts anew where two recordings were joined.
    fn advance_to(&mut self, ticks: u64) {
        /// Frames are reordered by less than this many seconds, and a longer pause is a new recording.
        const STEPS: std::ops::Range<f64> = -1.0..60.0;
        let step = self.ticks.replace(ticks).map_or(0.0, |before| (ticks as f64 - before as f64) / TICKS_PER_SECOND);
        self.seconds += if STEPS.contains(&step) { step } else { 0.0 };
    }

    fn add(&mut self, packet: &Packet, offset: u64, codec: Option<Codec>) {
        self.is_scrambled |= packet.is_scrambled;
        // A start without a time goes on with the same frame.
        if let Some(ticks) = packet.ticks() {
            self.finish_frame(codec);
            self.advance_to(ticks);
            self.head.clear();
            self.unfinished = Some(Frame { offset, length: 0, seconds: self.seconds, is_key: false, coding: 0 });
        }
        if let Some(frame) = &mut self.unfinished {
            frame.length = (offset + PACKET_BYTES as u64 - frame.offset).try_into().unwrap_or(u32::MAX);
            self.head.extend(if self.head.len() < units::HEAD_BYTES { packet.data() } else { &[] });
        }
    }
}

pub struct Stream {
    file: Bytes,
    first_packet: u64,
    stride: usize,
}

impl Stream {
    pub fn open(file: Bytes) -> Self {
        let (first_packet, stride) = packet_layout(&file.read(0, HEAD_BYTES)).unwrap_or((0, PACKET_BYTES));
        Self { file, first_packet: first_packet as u64, stride }
    }

    /// Shows `visit` each packet with its offset. Returns whether anything else lies between them but unused room.
    fn for_each_packet(&self, mut visit: impl FnMut(&Packet, u64)) -> bool {
        let mut is_damaged = false;
        for start in (self.first_packet..self.file.length).step_by(AT_ONCE * self.stride) {
            let piece = self.file.read(start, AT_ONCE * self.stride);
            for (bytes, offset) in piece.chunks(self.stride).zip((start..).step_by(self.stride)) {
                match Packet::of(bytes) {
                    Some(packet) => visit(&packet, offset),
                    None => is_damaged |= bytes.iter().any(|byte| !matches!(byte, 0 | 0xff)),
                }
            }
        }
        is_damaged
    }

    fn collector(&self, id: u16) -> Collector {
        let track = Track { packets: Some(Packets { id, stride: self.stride }), ..Track::new(&self.file, Vec::new()) };
        let (unfinished, head, ticks, seconds, config, is_scrambled) = Default::default();
        Collector { track, unfinished, head, ticks, seconds, config, is_scrambled }
    }
}

impl Demuxer for Stream {
    fn format(&self) -> &'static str {
        "MPEG-TS"
    }

    fn tracks(&self, most: usize) -> Vec<Result<Track>> {
        let (mut types, mut collectors) = (BTreeMap::new(), BTreeMap::new());
        let codec_of = |types: &BTreeMap<u16, u8>, id| codec(types.get(&id).copied());
        let is_damaged = self.for_each_packet(|packet, offset| {
            types.extend(packet.streams().into_iter().flatten().map(|(stream_type, id)| (id, stream_type)));
            let is_video = packet.starts_video() || packet.is_start && codec_of(&types, packet.id).is_ok();
            if is_video && collectors.len() < most {
                collectors.entry(packet.id).or_insert_with(|| self.collector(packet.id));
            }
            if let Some(collector) = collectors.get_mut(&packet.id) {
                collector.add(packet, offset, packet.is_start.then(|| codec_of(&types, packet.id).ok()).flatten());
            }
        });
        let finish = |(id, mut collector): (u16, Collector)| {
            let codec = if collector.is_scrambled { Err(encrypted("video")) } else { codec_of(&types, id) }?;
            collector.finish_frame(Some(codec));
            let codings = vec![Ok(Coding::new(codec, collector.config))];
            Ok(Track { codings, is_cut: collector.track.is_cut || is_damaged, ..collector.track })
        };
        let tracks: Vec<_> = collectors.into_iter().map(finish).collect();
        let is_lost = tracks.is_empty() && (is_damaged || types.is_empty());
        if is_lost { vec![Err(damaged("video", "its packets are damaged"))] } else { tracks }
    }
}

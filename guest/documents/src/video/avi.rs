//! AVI. A dashcam that loses power leaves no index and wrong lengths, so the chunks are walked in order.

use super::Demuxer;
use super::decode::{Codec, Coding};
use super::track::{Frame, Track};
use super::units::{self, Head};
use crate::api::{Result, damaged, unsupported};
use crate::bytes::Bytes;
use crate::container::Metadata;
use image_forensics_core::bytes::{le32, split_at_nul, up_to};
use image_forensics_core::metadata::Entry;

/// Of a stream's header, its format or a text.
const MAX_HEADER_BYTES: usize = 64 << 10;

struct Chunk {
    name: [u8; 4],
    offset: u64,
    /// The file may end before this.
    length: u32,
}

pub struct Avi {
    file: Bytes,
}

/// `format` is a bitmap's header, which the codec's own configuration follows.
fn coding(format: &[u8]) -> Result<Coding> {
    let name = up_to(format, 16, 4).to_ascii_uppercase();
    let codec = match &name[..] {
        b"H264" | b"X264" | b"AVC1" | b"DAVC" => Codec::H264,
        b"H265" | b"HEVC" | b"HVC1" | b"HEV1" => Codec::Hevc,
        b"MJPG" | b"JPEG" | b"AVRN" | b"DMB1" | b"MPNG" => Codec::Stills,
        b"XVID" | b"DIVX" | b"DX50" | b"FMP4" | b"MP4V" => return Err(unsupported("MPEG-4 Part 2 video")),
        _ => return Err(unsupported(format_args!("video in the codec {}", name.escape_ascii()))),
    };
    let config = up_to(format, 40, usize::MAX);
    let is_config = config.starts_with(&[1]) || config.starts_with(&[0, 0]);
    Ok(Coding::new(codec, if is_config { config.into() } else { Vec::new() }))
}

/// Reads a date such as `Mon Jan 15 10:30:00 2024`. Some cameras write it as EXIF does.
fn date(text: &str) -> String {
    let words = text.split_whitespace().skip(1).collect::<Vec<_>>().join(" ");
    let parsed = chrono::NaiveDateTime::parse_from_str(&words, "%b %d %T %Y");
    parsed.map_or(text.trim().into(), |time| time.format("%Y:%m:%d %T").to_string())
}

impl Avi {
    pub fn open(file: Bytes) -> Self {
        Self { file }
    }

    /// Gives the chunks within all lists, whose own lengths are not needed. It ends at the first that has no name.
    fn chunks(&self) -> impl Iterator<Item = Chunk> {
        let mut at = 0;
        std::iter::from_fn(move || {
            loop {
                let head = self.file.read(at, 8);
                let name = *head
                    .first_chunk()
                    .filter(|name: &&[u8; 4]| name.iter().all(|byte| matches!(byte, b' '..=b'~')))?;
                let (offset, length) = (at + 8, le32(&head, 4)? as u32);
                if matches!(&name, b"RIFF" | b"LIST") {
                    at += 12;
                } else {
                    at = offset + u64::from(length).next_multiple_of(2);
                    return Some(Chunk { name, offset, length });
                }
            }
        })
    }

    fn head_of(&self, chunk: &Chunk, most: usize) -> Vec<u8> {
        self.file.read(chunk.offset, most.min(chunk.length as usize))
    }

    /// Gives the chunks before the first frame or sound, whose names start with the number of their stream.
    fn headers(&self) -> impl Iterator<Item = Chunk> {
        self.chunks().take_while(|chunk| !chunk.name[0].is_ascii_digit())
    }

    /// Says whether the file has anything but zeros from here on, as far as a look at its start tells. Cameras set room aside.
    fn goes_on_at(&self, offset: u64) -> bool {
        self.file.read(offset, MAX_HEADER_BYTES).iter().any(|&byte| byte != 0)
    }

    fn read_track(&self, number: usize, header: &[u8], format: &[u8]) -> Result<Track> {
        let rate = le32(header, 20).zip(le32(header, 24)).filter(|&(_, frames)| frames > 0);
        let seconds_per_frame = rate.map(|(seconds, frames)| seconds as f64 / frames as f64);
        let seconds_per_frame = seconds_per_frame.ok_or_else(|| damaged("video", "it states no frame rate"))?;
        let (mut coding, mut track) = (coding(format)?, Track::new(&self.file, Vec::new()));
        let (prefix, mut count, mut end) = (format!("{number:02}d"), 0, 0);
        for chunk in self.chunks() {
            end = chunk.offset + u64::from(chunk.length);
            if !chunk.name.starts_with(prefix.as_bytes()) {
                continue;
            }
            let is_key = coding.codec == Codec::Stills || self.is_key(&chunk, &mut coding);
            let seconds = f64::from(count) * seconds_per_frame;
            track.add(Frame { offset: chunk.offset, length: chunk.length, seconds, is_key, coding: 0 });
            count += 1;
        }
        track.is_cut |= end > self.file.length || self.goes_on_at(end);
        track.codings.push(Ok(coding));
        Ok(track)
    }

    /// The first parameters that come with a frame serve for all.
    fn is_key(&self, frame: &Chunk, coding: &mut Coding) -> bool {
        let head = self.head_of(frame, units::HEAD_BYTES);
        if !units::has_start_codes(&coding.config) {
            return Head::after_lengths(coding.codec, &head).is_key;
        }
        let Head { is_key, parameters } = Head::of(coding.codec, &head);
        if coding.config.iter().all(|&byte| byte == 0) {
            coding.config = parameters;
        }
        is_key
    }
}

impl Demuxer for Avi {
    fn format(&self) -> &'static str {
        "AVI"
    }

    fn tracks(&self, most: usize) -> Vec<Result<Track>> {
        let (mut streams, mut header, mut tracks) = (0, Vec::new(), Vec::new());
        for chunk in self.headers() {
            match &chunk.name {
                b"strh" => (streams, header) = (streams + 1, self.head_of(&chunk, MAX_HEADER_BYTES)),
                b"strf" if header.starts_with(b"iavs") && tracks.len() < most => {
                    tracks.push(Err(unsupported("DV video")))
                }
                b"strf" if header.starts_with(b"vids") && tracks.len() < most => {
                    tracks.push(self.read_track(streams - 1, &header, &self.head_of(&chunk, MAX_HEADER_BYTES)));
                }
                _ => {}
            }
        }
        if streams == 0 { vec![Err(damaged("video", "it ends before its list of tracks"))] } else { tracks }
    }

    fn may_have_credentials(&self) -> bool {
        self.chunks().any(|chunk| chunk.name == *b"C2PA")
    }

    fn metadata(&self) -> Metadata {
        let entry = |chunk: Chunk| {
            let content = self.head_of(&chunk, MAX_HEADER_BYTES);
            let text = String::from_utf8_lossy(split_at_nul(&content).0);
            let (name, value) = match &chunk.name {
                b"IDIT" => ("DateTimeOriginal", date(&text)),
                b"ISFT" => ("Software", text.into()),
                b"INAM" => ("Title", text.into()),
                // It starts with the microseconds of a frame, and counts the frames.
                b"avih" => ("Duration", (le32(&content, 0)? as f64 * le32(&content, 16)? as f64 / 1e6).to_string()),
                _ => return None,
            };
            Some(Entry::new("RIFF", name, value))
        };
        Metadata { entries: self.headers().filter_map(entry).collect(), ..Metadata::default() }
    }
}

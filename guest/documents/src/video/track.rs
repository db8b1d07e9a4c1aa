//! What every demuxer makes of a track: where its frames lie, and how they are coded.

use super::decode::Coding;
use super::transport::Packets;
use crate::api::Result;
use crate::bytes::Bytes;
use crate::limits::Budget;
use image_forensics_core::pixels::Orientation;
use std::ops::Range;

/// This is 38 hours at 30 frames a second. A few bytes of a table can declare billions.
const MAX_FRAMES: usize = 1 << 22;

#[derive(Clone, Copy)]
pub struct Frame {
    pub offset: u64,
    pub length: u32,
    /// This is the time within its track.
    pub seconds: f64,
    /// It can be decoded without any other frame.
    pub is_key: bool,
    /// This is its place among the track's codings.
    pub coding: u16,
}

pub struct Track {
    pub file: Bytes,
    pub codings: Vec<Result<Coding>>,
    pub orientation: Orientation,
    pub edits: super::edits::Edits,
    /// A transport stream spreads a frame over such packets.
    pub packets: Option<Packets>,
    /// They are in the order of their decoding.
    pub frames: Vec<Frame>,
    /// These are the places of the key frames among them.
    pub keys: Vec<usize>,
    /// This says whether the file ends before its frames do.
    pub is_cut: bool,
}

impl Track {
    pub fn new(file: &Bytes, codings: Vec<Result<Coding>>) -> Self {
        let (edits, packets, frames, keys, is_cut) = Default::default();
        Self { file: file.clone(), codings, orientation: Orientation::UPRIGHT, edits, packets, frames, keys, is_cut }
    }

    /// Gives None once there are too many. An empty frame only repeats the one before.
    pub fn add(&mut self, frame: Frame) -> Option<()> {
        let (is_there, has_room) =
            (frame.offset.saturating_add(frame.length.into()) <= self.file.length, self.frames.len() < MAX_FRAMES);
        self.is_cut |= !is_there || !has_room;
        if is_there && has_room && frame.length > 0 {
            self.keys.extend(frame.is_key.then_some(self.frames.len()));
            self.frames.push(frame);
        }
        has_room.then_some(())
    }

    /// Gives the places of a key frame and of the frames that depend on it. `key` counts the key frames from 0.
    pub fn group(&self, key: usize) -> Range<usize> {
        self.keys[key]..self.keys.get(key + 1).copied().unwrap_or(self.frames.len())
    }

    /// Says how long a group is shown. The last frame of the track is taken to last as long as its frames do on average.
    pub fn seconds_of_group(&self, key: usize) -> f64 {
        let (group, first) = (self.group(key), self.frames[0].seconds);
        let end = self.frames.get(group.end).map(|next| next.seconds).unwrap_or_else(|| {
            let last = self.frames[group.clone()].iter().map(|frame| frame.seconds).fold(first, f64::max);
            last + (last - first) / (self.frames.len() - 1).max(1) as f64
        });
        (end - self.frames[group.start].seconds).max(0.0)
    }

    pub fn coding_of(&self, frame: &Frame) -> Result<&Coding> {
        let coding = self.codings.get(usize::from(frame.coding));
        coding.ok_or_else(|| crate::api::damaged("video", "a frame names no codec"))?.as_ref().map_err(Clone::clone)
    }

    pub fn data_of(&self, frame: &Frame, budget: &Budget) -> Result<Vec<u8>> {
        let stored = budget.load(&self.file.slice(frame.offset, frame.length.into()))?;
        Ok(match self.packets {
            Some(packets) => packets.payload(&stored),
            None => stored,
        })
    }
}

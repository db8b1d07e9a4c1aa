//! Video: its key frames, which can each be decoded without any other frame.

mod atoms;
mod decode;
mod edits;
pub mod matroska;
pub mod mp4;
mod samples;
mod user_data;

use crate::api::{Kind, Listing, Member, Result, Size, damaged};
use crate::bytes::Bytes;
use crate::container::{Container, Glimpse, Metadata, Taken, place};
use crate::limits::Budget;
use decode::Coding;
use image_forensics_core::pixels::{Orientation, Raster};
use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

/// Nine hours in which every frame is one. Later ones are not looked for.
const MAX_KEY_FRAMES: usize = 1 << 20;

pub struct KeyFrame {
    pub bytes: Bytes,
    /// This is the time within its track.
    pub seconds: f64,
    /// This is the time within the video as it is played. None for a frame that was trimmed away.
    pub played_at: Option<f64>,
    /// Its place among the track's codings.
    pub coding: usize,
}

pub struct Track {
    pub codings: Vec<Result<Coding>>,
    pub orientation: Orientation,
    /// They are in the order of the file.
    pub key_frames: Vec<KeyFrame>,
    /// This says whether the file ends before its frames do.
    pub is_cut: bool,
}

pub trait Demuxer {
    fn format(&self) -> &'static str;

    /// The first track with moving pictures, if there is one.
    fn track(&self) -> Result<Option<Track>>;

    fn metadata(&self) -> Metadata;
}

pub struct Video<D> {
    demuxer: D,
    track: OnceCell<Result<Option<Track>>>,
    /// For each coding, the upright size of the first frame that was decoded with it.
    sizes: RefCell<HashMap<usize, Size>>,
    budget: Rc<Budget>,
}

/// The places of at most `most` frames: the first, the last, and those nearest to even steps in time between.
fn spread(frames: &[KeyFrame], most: usize) -> Vec<usize> {
    if frames.len() <= most {
        return (0..frames.len()).collect();
    }
    let (start, span) = (frames[0].seconds, frames[frames.len() - 1].seconds - frames[0].seconds);
    let mut next = 0;
    let choose = |step: usize| {
        let time = start + span * step as f64 / (most - 1).max(1) as f64;
        let at = frames.partition_point(|frame| frame.seconds < time).clamp(next, frames.len() - (most - step));
        next = at + 1;
        at
    };
    (0..most).map(choose).collect()
}

impl<D: Demuxer> Video<D> {
    pub fn new(demuxer: D, budget: Rc<Budget>) -> Self {
        Self { demuxer, track: OnceCell::new(), sizes: RefCell::default(), budget }
    }

    fn track(&self) -> Result<Option<&Track>> {
        self.track.get_or_init(|| self.demuxer.track()).as_ref().map(Option::as_ref).map_err(Clone::clone)
    }

    fn key_frame(&self, id: &str) -> Result<(&Track, &KeyFrame)> {
        let track = self.track()?.ok_or_else(crate::api::no_such_part)?;
        Ok((track, &track.key_frames[place(id, "k", track.key_frames.len())?]))
    }

    fn decode(&self, id: &str) -> Result<Raster> {
        let (track, frame) = self.key_frame(id)?;
        let coding = track.codings.get(frame.coding).ok_or_else(|| damaged("video", "a frame names no codec"))?;
        let pixels = coding.as_ref().map_err(Clone::clone)?.decode(&self.budget.load(&frame.bytes)?, &self.budget)?;
        let upright = pixels.oriented(track.orientation);
        self.sizes.borrow_mut().entry(frame.coding).or_insert(upright.size());
        Ok(upright)
    }
}

impl<D: Demuxer> Container for Video<D> {
    fn format(&self) -> &'static str {
        self.demuxer.format()
    }

    fn list(&self) -> Result<Listing> {
        let mut listing = Listing { format: self.format().into(), members: Vec::new(), warnings: Vec::new() };
        let Some(Track { codings, key_frames, is_cut, .. }) = self.track()? else {
            listing.warnings.push("The file has no video track.".into());
            return Ok(listing);
        };
        if let Some(Err(problem)) = codings.first().filter(|_| codings.iter().all(Result::is_err)) {
            return Err(problem.clone());
        }
        for at in spread(key_frames, self.budget.limits.max_key_frames as usize) {
            let seconds = key_frames[at].played_at.map(|seconds| (seconds * 1000.0).round() / 1000.0);
            listing.members.push(Member { seconds, ..Member::new(format!("k{}", at + 1), Kind::KeyFrame) });
        }
        let (listed, all) = (listing.members.len(), key_frames.len());
        if listed < all {
            listing.warnings.push(format!(
                "{listed} of the video's {all} key frames are listed, spread over its length. Any from k1 to k{all} can be asked for."
            ));
        }
        if listing.members.iter().any(|member| member.seconds.is_none()) {
            listing.warnings.push("A key frame without a time is stored, but lies outside what players show.".into());
        }
        if *is_cut {
            listing.warnings.push("The video is cut short or damaged, so frames may be missing.".into());
        }
        Ok(listing)
    }

    fn take(&self, id: &str) -> Result<Taken> {
        self.decode(id).map(Taken::VideoFrame)
    }

    fn glimpse(&self, id: &str) -> Result<Glimpse> {
        let known = self.sizes.borrow().get(&self.key_frame(id)?.1.coding).copied();
        Ok(Glimpse::of_picture("PNG", known.map_or_else(|| self.decode(id).map(|frame| frame.size()), Ok)?, None))
    }

    fn metadata(&self) -> Metadata {
        self.demuxer.metadata()
    }
}

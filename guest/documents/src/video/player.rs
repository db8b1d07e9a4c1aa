//! Decodes any frame of a track, going on from the last one where that spares work.

use super::decode::{Codec, Decoder};
use super::track::{Frame, Track};
use crate::api::{Result, damaged};
use crate::limits::Budget;
use image_forensics_core::pixels::Raster;

/// Names a frame by its key frame, from 0, and by how many frames after that it is decoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FramePlace {
    pub key: usize,
    pub after: usize,
}

impl FramePlace {
    pub fn of_key(key: usize) -> Self {
        Self { key, after: 0 }
    }

    pub fn frame(self, track: &Track) -> &Frame {
        &track.frames[track.keys[self.key] + self.after]
    }
}

#[derive(Default)]
pub struct Player {
    /// This decoder is ready for this frame.
    next: Option<(FramePlace, Decoder)>,
    /// This is the size of the last frame that was shown.
    frame_pixels: u64,
    /// This counts the work that was done, in pixels of a plain H.264 frame.
    pub work: u64,
}

/// Estimates the work of decoding a frame, by what each decoder was measured to take in the sandbox.
fn work_of(codec: Codec, frame: &Frame, pixels: u64) -> u64 {
    /// Reading a byte of the stream takes as long as so many pixels do.
    const PER_BYTE: u64 = 40;
    /// Even a tiny frame takes some time.
    const MIN_PIXELS: u64 = 10_000;
    let per_pixel = match codec {
        Codec::H264 if !frame.is_key => 1,
        Codec::Stills => 2,
        Codec::H264 | Codec::Hevc => 4,
        Codec::Av1 | Codec::Vp9 => 5,
    };
    per_pixel * pixels.max(MIN_PIXELS) + PER_BYTE * u64::from(frame.length)
}

impl Player {
    /// Gives the frame as it is stored, before the track turns it.
    pub fn show(&mut self, track: &Track, place: FramePlace, budget: &Budget) -> Result<Raster> {
        let first = FramePlace::of_key(place.key);
        let (key_frame, coding) = (first.frame(track), track.coding_of(first.frame(track))?);
        let (mut next, mut decoder) = match self.next.take() {
            Some((next, decoder)) if next.key == place.key && next.after <= place.after => (next, decoder),
            _ => (first, Decoder::new(coding, place.after > 0, budget)?),
        };
        loop {
            let (frame, is_wanted) = (next.frame(track), next == place);
            let data = track.data_of(frame, budget)?;
            next.after += 1;
            // A frame that is shown before its key frame depends on the group before.
            if !is_wanted && (frame.seconds < key_frame.seconds || coding.is_dispensable(&data)) {
                continue;
            }
            let picture = decoder.decode(coding, &data, is_wanted, budget);
            if let Ok(Some(picture)) = &picture {
                self.frame_pixels = picture.size().pixels();
            }
            self.work += work_of(coding.codec, frame, self.frame_pixels);
            let picture = picture?;
            if is_wanted {
                self.next = coding.decodes_between_keys().then_some((next, decoder));
                return picture.ok_or_else(|| damaged("video frame", "it shows no picture"));
            }
        }
    }
}

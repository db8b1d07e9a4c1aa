//! An MP4's edit list, which says what of a track is played, and when. Phones trim a clip by it, and keep the rest.

use super::atoms::{Clock, Fields};
use std::ops::Range;

/// Real lists have one or two entries, and one that was cut in an editor some dozens.
const MAX_EDITS: u64 = 1000;

/// Stretches of the track in its own seconds, each with when it starts in the movie.
pub struct Edits(Vec<(Range<f64>, f64)>);

impl Default for Edits {
    /// All of it, as it is.
    fn default() -> Self {
        Self(vec![(0.0..f64::INFINITY, 0.0)])
    }
}

impl Edits {
    pub fn of(list: &[u8], movie: &Clock, media: &Clock) -> Option<Self> {
        let (mut fields, mut edits, mut now) = (Fields::of(list)?, Vec::new(), 0.0);
        for _ in 0..fields.take(4)?.min(MAX_EDITS) {
            let (ticks, start, _rate) = (fields.time()?, fields.signed_time()?, fields.take(4)?);
            let (length, from) = (ticks as f64 / movie.ticks_per_second, start as f64 / media.ticks_per_second);
            // A negative start is a pause, and a fragmented file does not know its length.
            if start >= 0 {
                edits.push((from..if ticks == 0 { f64::INFINITY } else { from + length }, now));
            }
            now += length;
        }
        (!edits.is_empty()).then_some(Self(edits))
    }

    /// Says when a moment of the track is first played, if it ever is.
    pub fn played_at(&self, seconds: f64) -> Option<f64> {
        self.0.iter().find(|(stretch, _)| stretch.contains(&seconds)).map(|(stretch, at)| at + seconds - stretch.start)
    }
}

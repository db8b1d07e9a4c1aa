//! Video as a container: chosen frames of each track, and its cover art.
//!
//! `k5` is the fifth key frame, and `k5.37` the 37th frame that is decoded after it. Those of a second track start with `t2.`.

mod atoms;
pub mod avi;
mod decode;
mod edits;
pub mod matroska;
pub mod mp4;
mod player;
mod samples;
mod shots;
mod track;
pub mod transport;
mod units;
mod user_data;

use crate::api::{Coverage, Kind, Listing, Member, Result, Size, damaged, no_such_part};
use crate::container::{Container, Glimpse, Metadata, Taken, place};
use crate::files::{File, Files};
use crate::limits::Budget;
use image_forensics_core::pixels::Raster;
use player::{FramePlace, Player};
use shots::Choice;
use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use track::Track;

/// A dashcam has two or three, and a recorder of security cameras up to this many.
const MAX_TRACKS: usize = 16;

pub trait Demuxer {
    fn format(&self) -> &'static str;

    /// Gives each track with moving pictures, up to `most`.
    fn tracks(&self, most: usize) -> Vec<Result<Track>>;

    /// Gives its cover art and whatever else is attached.
    fn attachments(&self) -> Vec<File> {
        Vec::new()
    }

    fn may_have_credentials(&self) -> bool {
        false
    }

    fn metadata(&self) -> Metadata {
        Metadata::default()
    }
}

pub struct Video<D> {
    demuxer: D,
    tracks: OnceCell<Vec<Result<Track>>>,
    attachments: OnceCell<Result<Files>>,
    /// Each track that can be read has one.
    choices: OnceCell<Vec<Option<Choice>>>,
    /// The player stands in the track with this place.
    player: RefCell<(usize, Player)>,
    /// For each track and coding, this is the upright size of the first frame that was decoded with it.
    sizes: RefCell<HashMap<(usize, u16), Size>>,
    budget: Rc<Budget>,
}

/// A track of which no frame can be decoded is its own error.
fn decodable(track: Track) -> Result<Track> {
    match track.codings.first() {
        Some(Err(problem)) if track.codings.iter().all(Result::is_err) => Err(problem.clone()),
        _ if track.keys.is_empty() && (track.is_cut || !track.frames.is_empty()) => {
            Err(damaged("video", "it has no whole key frame"))
        }
        _ => Ok(track),
    }
}

fn frame_id(track: usize, FramePlace { key, after }: FramePlace) -> String {
    let track = if track == 0 { String::new() } else { format!("t{}.", track + 1) };
    let after = if after == 0 { String::new() } else { format!(".{after}") };
    format!("{track}k{}{after}", key + 1)
}

impl<D: Demuxer> Video<D> {
    pub fn new(demuxer: D, budget: Rc<Budget>) -> Self {
        let (tracks, attachments, choices, player, sizes) = Default::default();
        Self { demuxer, tracks, attachments, choices, player, sizes, budget }
    }

    fn all_tracks(&self) -> &[Result<Track>] {
        // The one more tells that there are too many.
        let read = || self.demuxer.tracks(MAX_TRACKS + 1).into_iter().map(|track| track.and_then(decodable)).collect();
        self.tracks.get_or_init(read)
    }

    fn tracks(&self) -> &[Result<Track>] {
        &self.all_tracks()[..self.all_tracks().len().min(MAX_TRACKS)]
    }

    fn attachments(&self) -> Result<&Files> {
        let gather = || {
            let mut files = Files::new(self.format());
            self.demuxer
                .attachments()
                .into_iter()
                .try_for_each(|file| files.add("a", file, &self.budget))
                .map(|()| files)
        };
        self.attachments.get_or_init(gather).as_ref().map_err(Clone::clone)
    }

    /// Gives each track that can be read, with its place and its chosen frames.
    fn chosen(&self) -> impl Iterator<Item = (usize, &Track, &Choice)> {
        let choose = || {
            let mut spent = 0;
            let of_track = |track: &Result<Track>| Some(shots::choose(track.as_ref().ok()?, &self.budget, &mut spent));
            self.tracks().iter().map(of_track).collect()
        };
        let pairs = self.tracks().iter().zip(self.choices.get_or_init(choose)).enumerate();
        pairs.filter_map(|(at, (track, choice))| Some((at, track.as_ref().ok()?, choice.as_ref()?)))
    }

    fn locate(&self, id: &str) -> Result<(usize, &Track, FramePlace)> {
        let (track_id, frame) = if id.starts_with('t') { id.split_once('.').unwrap_or((id, "")) } else { ("t1", id) };
        let at = place(track_id, "t", self.tracks().len())?;
        let track = self.tracks()[at].as_ref().map_err(Clone::clone)?;
        let (key, after) = frame.split_once('.').map_or((frame, None), |(key, after)| (key, Some(after)));
        let key = place(key, "k", track.keys.len())?;
        let after = after.map_or(Ok(0), |after| place(after, "", track.group(key).len() - 1).map(|at| at + 1))?;
        let frame = FramePlace { key, after };
        if frame_id(at, frame) == id { Ok((at, track, frame)) } else { Err(no_such_part()) }
    }

    fn decode(&self, id: &str) -> Result<Raster> {
        let (at, track, place) = self.locate(id)?;
        let (playing, player) = &mut *self.player.borrow_mut();
        if std::mem::replace(playing, at) != at {
            *player = Player::default();
        }
        let upright = player.show(track, place, &self.budget)?.oriented(track.orientation);
        self.sizes.borrow_mut().entry((at, place.frame(track).coding)).or_insert(upright.size());
        Ok(upright)
    }
}

/// Gives the second at which players show a frame, if they do.
fn shown_at(track: &Track, place: FramePlace) -> Option<f64> {
    track.edits.played_at(place.frame(track).seconds.max(0.0)).map(|seconds| (seconds * 1000.0).round() / 1000.0)
}

impl<D: Demuxer> Container for Video<D> {
    fn format(&self) -> &'static str {
        self.demuxer.format()
    }

    fn list(&self) -> Result<Listing> {
        let mut listing = Listing::of(self.format(), Vec::new());
        for (at, track, choice) in self.chosen() {
            for &place in &choice.frames {
                let seconds = shown_at(track, place);
                listing.members.push(Member { seconds, ..Member::new(frame_id(at, place), Kind::KeyFrame) });
            }
        }
        if listing.members.iter().any(|member| member.seconds.is_none()) {
            listing.warnings.push("A key frame without a time is stored, but lies outside what players show.".into());
        } else if self.tracks().is_empty() {
            listing.warnings.push("The file has no video track.".into());
        }
        // A track that cannot be read is a member itself, which says why when it is asked for.
        let unreadable = self.tracks().iter().zip(1..).filter(|(track, _)| track.is_err());
        listing.members.extend(unreadable.map(|(_, number)| Member::new(format!("t{number}"), Kind::Video)));
        listing.members.extend(self.attachments()?.list()?.members);
        Ok(listing)
    }

    fn coverage(&self) -> Result<Coverage> {
        let gaps = [
            (self.tracks().iter().flatten().any(|track| track.is_cut))
                .then(|| "The video is cut short or damaged, so frames may be missing.".into()),
            (self.all_tracks().len() > MAX_TRACKS)
                .then(|| format!("Only the first {MAX_TRACKS} of its tracks are read.")),
        ];
        let of_track = |(at, track, choice): (usize, _, &Choice)| {
            let name = if self.tracks().len() > 1 { format!("Track {}: ", at + 1) } else { String::new() };
            Some(name + &choice.in_words(track)?)
        };
        Ok(Coverage {
            gaps: gaps.into_iter().flatten().collect(),
            sampling: self.chosen().filter_map(of_track).reduce(|all, next| all + " " + &next),
            may_have_credentials: self.demuxer.may_have_credentials(),
            is_document: true,
        })
    }

    fn take(&self, id: &str) -> Result<Taken> {
        if self.attachments()?.has(id) { self.attachments()?.take(id) } else { self.decode(id).map(Taken::VideoFrame) }
    }

    fn glimpse(&self, id: &str) -> Result<Glimpse> {
        if self.attachments()?.has(id) {
            return self.attachments()?.glimpse(id);
        }
        let (at, track, place) = self.locate(id)?;
        let known = self.sizes.borrow().get(&(at, place.frame(track).coding)).copied();
        Ok(Glimpse::of_picture("PNG", known.map_or_else(|| self.decode(id).map(|frame| frame.size()), Ok)?, None))
    }

    fn seconds(&self, id: &str) -> Option<f64> {
        self.locate(id).ok().and_then(|(_, track, place)| shown_at(track, place))
    }

    fn metadata(&self) -> Metadata {
        self.demuxer.metadata()
    }
}

//! Chooses the frames that stand for a track: key frames spread over its length, and one of each further shot.
//!
//! A shot is a stretch in which the picture stays much the same. To find those that no listed key frame shows, frames
//! are decoded a few times a second and compared as tiny thumbnails, as far as a budget of work goes.

use super::player::{FramePlace, Player};
use super::track::Track;
use crate::limits::Budget;
use image_forensics_core::pixels::{Raster, resize::shrink};
use std::collections::{BTreeMap, BTreeSet};

/// This much work is spent on finding one file's shots, which takes about six seconds. The player says how it counts.
const MAX_WORK: u64 = 600_000_000;
/// Phones write a key frame each second, and nothing is looked for between those.
const SHORT_GROUP_SECONDS: f64 = 1.1;
const PROBE_SECONDS: f64 = 0.24;
/// A shot spans two probes. What passes quicker is a transition or a pan.
const MIN_SHOT_SECONDS: f64 = 0.45;
/// A new picture takes a good share of a key frame's bytes. A group whose other frames have less than this together
/// shows nothing new.
const MIN_CHANGE: f64 = 0.05;
const SIDE: usize = 16;

/// This is a frame's brightness at a very coarse scale.
struct Thumbnail(Vec<f32>);

impl Thumbnail {
    fn of(picture: Raster) -> Self {
        Self(shrink(&picture.into_luma(), SIDE, SIDE).data.iter().map(|&level| level.into()).collect())
    }

    fn mean(&self) -> f32 {
        self.0.iter().sum::<f32>() / self.0.len() as f32
    }

    /// This is the mean distance from the mean, in levels of 255.
    fn contrast(&self) -> f32 {
        let mean = self.mean();
        self.0.iter().map(|level| (level - mean).abs()).sum::<f32>() / self.0.len() as f32
    }

    /// A black or white frame between two shots is none itself.
    fn is_blank(&self) -> bool {
        self.contrast() < 1.0
    }

    /// Two unrelated pictures differ by about 0.7 of their contrasts together, and two frames of a shot by far less.
    fn is_like(&self, other: &Self) -> bool {
        const MAX_SHARE: f32 = 0.25;
        let shift = self.mean() - other.mean();
        let difference = self.0.iter().zip(&other.0).map(|(a, b)| (a - b - shift).abs()).sum::<f32>();
        difference / self.0.len() as f32 <= MAX_SHARE * (self.contrast() + other.contrast()).max(1.0)
    }
}

/// These are the frames that stand for a track.
pub struct Choice {
    /// They are in the order of the file.
    pub frames: BTreeSet<FramePlace>,
    /// This counts the shots that there was no room for.
    pub shots_left_out: usize,
    /// Shots were sought in so many seconds of the track.
    pub seconds_searched: f64,
}

/// Gives at most `most` of these key frames: the first, the last, and those nearest to even steps in time between.
fn spread(track: &Track, keys: &[usize], most: usize) -> Vec<usize> {
    if keys.len() <= most {
        return keys.into();
    }
    let seconds = |&key: &usize| track.frames[track.keys[key]].seconds;
    let (start, span) = (seconds(&keys[0]), seconds(&keys[keys.len() - 1]) - seconds(&keys[0]));
    let mut next = 0;
    let choose = |step: usize| {
        let time = start + span * step as f64 / (most - 1).max(1) as f64;
        let at = keys.partition_point(|key| seconds(key) < time).clamp(next, keys.len() - (most - step));
        next = at + 1;
        keys[at]
    };
    (0..most).map(choose).collect()
}

/// Keeps the frames that are far enough apart to be worth a look each.
fn thinned(track: &Track, places: impl Iterator<Item = FramePlace>) -> Vec<FramePlace> {
    let (mut kept, mut last) = (Vec::new(), f64::NEG_INFINITY);
    for place in places {
        if place.frame(track).seconds >= last + PROBE_SECONDS {
            last = place.frame(track).seconds;
            kept.push(place);
        }
    }
    kept
}

struct Search<'a> {
    track: &'a Track,
    budget: &'a Budget,
    player: Player,
    probes: BTreeMap<FramePlace, Thumbnail>,
    /// This counts the work that the file has cost so far.
    spent: &'a mut u64,
}

impl Search<'_> {
    /// Returns false if the frame cannot be decoded, or the budget is spent.
    fn probe(&mut self, place: FramePlace) -> bool {
        if *self.spent >= MAX_WORK {
            return self.probes.contains_key(&place);
        }
        let picture = self.player.show(self.track, place, self.budget).ok();
        *self.spent += std::mem::take(&mut self.player.work);
        picture.map(|picture| self.probes.insert(place, Thumbnail::of(picture))).is_some()
    }

    fn probe_key(&mut self, key: usize) -> bool {
        self.probes.contains_key(&FramePlace::of_key(key)) || self.probe(FramePlace::of_key(key))
    }

    /// Gives the bytes of a group's largest further frame, or None if the group can show nothing that its key frame does not.
    fn largest_change(&self, key: usize) -> Option<u32> {
        let (key_frame, others) = self.track.frames[self.track.group(key)].split_first()?;
        let bytes: f64 = others.iter().map(|frame| f64::from(frame.length)).sum();
        let may_change = bytes >= MIN_CHANGE * f64::from(key_frame.length);
        others
            .iter()
            .map(|frame| frame.length)
            .max()
            .filter(|_| may_change && self.track.seconds_of_group(key) > SHORT_GROUP_SECONDS)
    }

    /// Returns how many seconds of the group were searched.
    fn search_group(&mut self, key: usize) -> f64 {
        let (track, first) = (self.track, FramePlace::of_key(key));
        if !track.coding_of(first.frame(track)).is_ok_and(|coding| coding.decodes_between_keys()) {
            return 0.0;
        }
        for place in thinned(track, (0..track.group(key).len()).map(|after| FramePlace { key, after })) {
            if !self.probe(place) {
                return (place.frame(track).seconds - first.frame(track).seconds - PROBE_SECONDS).max(0.0);
            }
        }
        // Its last shot mostly goes on into the next group.
        if key + 1 < track.keys.len() {
            self.probe_key(key + 1);
        }
        track.seconds_of_group(key)
    }

    /// Looks at the key frames that are not listed, with half of what is left at most. Returns whether that was all.
    fn search_keys(&mut self) -> bool {
        let places = thinned(self.track, (0..self.track.keys.len()).map(FramePlace::of_key));
        let keys: Vec<_> = places.iter().map(|place| place.key).collect();
        let before = *self.spent;
        self.probe_key(0);
        let affordable = MAX_WORK.saturating_sub(*self.spent) / 2 / (*self.spent - before).max(1);
        let chosen = spread(self.track, &keys, affordable as usize);
        chosen.iter().filter(|&&key| self.probe_key(key)).count() == keys.len()
    }

    /// Gives one frame of each shot that none of the `listed` frames shows, the longest shots first.
    fn new_shots(&self, listed: &BTreeSet<FramePlace>) -> Vec<FramePlace> {
        let seconds = |place: &FramePlace| place.frame(self.track).seconds;
        let mut shown: Vec<_> = listed.iter().filter_map(|place| self.probes.get(place)).collect();
        let (probes, mut shots) = (Vec::from_iter(&self.probes), Vec::new());
        let mut rest = &probes[..];
        while let Some(&(&first, look)) = rest.first() {
            let length = 1 + rest[1..].iter().take_while(|(_, other)| other.is_like(look)).count();
            let (run, after) = rest.split_at(length);
            let (last, end) = (*run[length - 1].0, after.first().map(|(next, _)| **next));
            let end_of_group = seconds(&FramePlace::of_key(last.key)) + self.track.seconds_of_group(last.key);
            let duration = end.map_or(end_of_group, |next| seconds(&next)) - seconds(&first);
            // A later frame of a shot is sharper than its first, which the encoder had little room for.
            let (&middle, look) = run[length / 2];
            let is_listed =
                listed.range(first..=last).next().is_some() || shown.iter().any(|other| other.is_like(look));
            if duration >= MIN_SHOT_SECONDS && !is_listed && !look.is_blank() {
                shown.push(look);
                shots.push((duration, middle));
            }
            rest = after;
        }
        shots.sort_by(|a, b| b.0.total_cmp(&a.0));
        shots.into_iter().map(|(_, place)| place).collect()
    }
}

/// `spent` counts the work that the file's other tracks have cost.
pub fn choose(track: &Track, budget: &Budget, spent: &mut u64) -> Choice {
    let (most, keys) = (budget.limits.max_key_frames as usize, Vec::from_iter(0..track.keys.len()));
    let mut frames: BTreeSet<_> = spread(track, &keys, most).into_iter().map(FramePlace::of_key).collect();
    let mut search = Search { track, budget, player: Player::default(), probes: BTreeMap::new(), spent };
    if most == 0 {
        return Choice { frames, shots_left_out: 0, seconds_searched: 0.0 };
    }
    let has_seen_all_keys = keys.len() <= most || search.search_keys();

    // A cut between two key frames makes a large frame, so the groups with the largest come first.
    let mut groups: Vec<_> = keys.iter().map(|&key| (search.largest_change(key), key)).collect();
    groups.sort_by_key(|&(change, _)| std::cmp::Reverse(change));
    let mut seconds_searched = 0.0;
    for (change, key) in groups {
        let place = FramePlace::of_key(key);
        if change.is_some() {
            seconds_searched += search.search_group(key);
        } else if has_seen_all_keys || frames.contains(&place) || search.probes.contains_key(&place) {
            seconds_searched += track.seconds_of_group(key);
        }
    }
    let shots = search.new_shots(&frames);
    frames.extend(shots.iter().take(most));
    Choice { frames, shots_left_out: shots.len().saturating_sub(most), seconds_searched }
}

impl Choice {
    /// Says what was sampled, unless every frame is listed.
    pub fn in_words(&self, track: &Track) -> Option<String> {
        let (listed, all, keys) = (self.frames.len(), track.frames.len(), track.keys.len());
        let listed_keys = self.frames.iter().filter(|place| place.after == 0).count();
        let seconds: f64 = (0..keys).map(|key| track.seconds_of_group(key)).sum();
        let which = if listed_keys < keys {
            format!("{listed_keys} of the key frames k1 to k{keys}")
        } else {
            "every key frame".into()
        };
        let mut words = format!("{listed} of {all} frames are taken, with {which}. ");
        if seconds - self.seconds_searched < SHORT_GROUP_SECONDS {
            words += "Further shots were sought throughout.";
        } else {
            words += &format!("Further shots were sought in {:.0} of {seconds:.0} seconds.", self.seconds_searched);
        }
        if self.shots_left_out > 0 {
            words += &format!(" The shortest shots are left out: {}.", self.shots_left_out);
        }
        (listed < all).then_some(words)
    }
}

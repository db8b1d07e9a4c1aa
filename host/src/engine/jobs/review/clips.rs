//! Makes one row of a clip and its frames.

use super::links::MAX_COPIES;
use crate::engine::base::PartId;
use crate::engine::jobs::{CopyPlace, Flag, ReviewedFile};
use crate::engine::store::IndexedPicture;
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

/// A row lists so many, which keeps it short. `list_parts` gives all.
const MAX_FRAMES: usize = 12;

/// A frame of a video or an animation that was examined.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Frame {
    /// This is its id in the file.
    pub part: String,
    /// This names it in words, such as "at 1.2 s".
    pub label: Option<String>,
    /// These are the checks of its flags.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<String>,
}

/// Adds those of `places` whose file or clip is not among `known` yet, and says how many those were.
fn add_places(known: &mut Vec<CopyPlace>, places: Vec<CopyPlace>, frame: &Option<String>) -> usize {
    let clip = |place: &CopyPlace| (place.path.clone(), PartId::new(place.part.as_deref().unwrap_or_default()).clip());
    let count_before = known.len();
    for place in places {
        if known.iter().all(|other| clip(other) != clip(&place)) {
            known.push(CopyPlace { this_part: frame.clone(), ..place });
        }
    }
    known.len() - count_before
}

impl ReviewedFile {
    /// Takes what a frame adds to what the row has.
    fn take_frame(&mut self, frame: ReviewedFile) {
        // The source of a re-use is the first of the copies.
        let is_first_reuse = frame.is_reused() && !self.is_reused();
        let added = add_places(&mut self.copies, frame.copies, &frame.part);
        self.copy_count = (self.copy_count + added).max(frame.copy_count);
        self.copies.rotate_right(if is_first_reuse { added } else { 0 });
        add_places(&mut self.same_scene, frame.same_scene, &frame.part);
        for flag in frame.flags {
            if self.flags.iter().all(|known| known.check != flag.check || known.weight > flag.weight) {
                self.flags.retain(|known| known.check != flag.check);
                self.flags.push(Flag { part: frame.part.clone(), ..flag });
            }
        }
        self.problem = self.problem.take().or(frame.problem);
        self.is_left |= frame.is_left;
        // A motion photo that has lost its EXIF may still have the date of its video.
        self.capture.taken = self.capture.taken.take().or(frame.capture.taken);
        self.capture.position = self.capture.position.or(frame.capture.position);
    }

    fn take_frames(&mut self, mut frames: Vec<ReviewedFile>) {
        frames.sort_by_key(|frame| Reverse((frame.strong_flags().count(), frame.flags.len())));
        self.frame_count = Some(frames.len());
        for frame in frames {
            if self.frames.len() < MAX_FRAMES {
                let flags = frame.flags.iter().map(|flag| flag.check.clone()).collect();
                self.frames.push(Frame { part: frame.part_id().to_string(), label: frame.label.clone(), flags });
            }
            self.take_frame(frame);
        }
        self.copies.truncate(MAX_COPIES);
        self.same_scene.truncate(MAX_COPIES);
        if self.is_reused() {
            self.flags.retain(|flag| flag.check != "same_scene");
        }
    }
}

/// The first rows are those of `pictures`, in their order.
pub fn fold(all: Vec<ReviewedFile>, pictures: &[IndexedPicture]) -> Vec<ReviewedFile> {
    let (mut rows, mut clips) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
    for (at, row) in all.into_iter().enumerate() {
        match pictures.get(at).filter(|picture| picture.clip() != picture.part) {
            Some(frame) => clips.entry((row.path.clone(), frame.clip())).or_default().push(row),
            None => rows.push(row),
        }
    }
    let places: HashMap<_, _> =
        rows.iter().enumerate().map(|(at, row)| ((row.path.clone(), row.part_id()), at)).collect();
    for (clip, frames) in clips {
        // An animation whose first frame cannot be decoded has no row yet.
        let at = places.get(&clip).copied().unwrap_or_else(|| {
            rows.push(ReviewedFile::new(clip.0, &clip.1));
            rows.len() - 1
        });
        rows[at].take_frames(frames);
    }
    rows
}

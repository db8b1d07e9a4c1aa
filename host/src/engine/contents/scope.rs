//! Chooses from a file's listing the items that a walk visits, and remarks on all the rest.

use super::listing::{ListedPicture, Listing, Member};
use super::remark::{Remark, RemarkKind};
use crate::engine::base::{Error, Input, PartId, Result};
use crate::engine::contents::PartKind;
use crate::engine::sandbox::Engine;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap, HashSet};

/// So many frames of an animation are spread over its length, as neighbouring frames are much alike.
const MAX_DISTINCT_FRAMES: usize = 32;
/// The pictures of one file may together have the pixels of this many of the largest, and `PIXELS_PER_BYTE` more. A
/// photo has about 4 pixels for each byte, a screenshot 30, and a scan in black and white 400.
const LARGEST_PICTURES: u64 = 4;
const PIXELS_PER_BYTE: u64 = 1000;

/// A file itself, or something inside it.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Item {
    pub part: PartId,
    /// The file itself counts as `Image`.
    pub kind: PartKind,
    /// It is false for a picture that we had to decode, whose bytes are those of our own PNG.
    pub is_stored: bool,
    /// Of anything else only the bytes are visited.
    pub is_picture: bool,
}

/// This says which items a walk visits.
#[derive(Clone, Copy)]
pub enum Scope<'a> {
    /// It leaves out previews and auxiliary frames, which only repeat their file, and samples an animation.
    DistinctPictures,
    /// It takes every picture, and the bytes of everything else.
    Everything,
    /// It takes the items that an earlier walk has found, and does not list the file again.
    Only(&'a [Item]),
}

impl Item {
    fn of_picture(picture: &ListedPicture) -> Self {
        let Member { id, kind, .. } = &picture.member;
        Self { part: id.clone(), kind: *kind, is_stored: picture.sha256.is_some(), is_picture: true }
    }

    /// Names something of which only the bytes are wanted.
    pub fn of_bytes(part: PartId) -> Self {
        Self { part, kind: PartKind::Member, is_stored: true, is_picture: false }
    }
}

/// Keeps an even spread of each animation's frames, and all else.
fn sample_frames(pictures: &mut Vec<&ListedPicture>, remarks: &mut Vec<Remark>) {
    let (mut totals, mut passed) = (BTreeMap::<_, usize>::new(), HashMap::<_, usize>::new());
    for frame in pictures.iter().filter(|picture| picture.member.kind == PartKind::Frame) {
        *totals.entry(frame.member.id.container()).or_default() += 1;
    }
    pictures.retain(|picture| {
        if picture.member.kind != PartKind::Frame {
            return true;
        }
        let clip = picture.member.id.container();
        let (total, number) = (totals[&clip], passed.entry(clip).or_default());
        *number += 1;
        *number * MAX_DISTINCT_FRAMES / total > (*number - 1) * MAX_DISTINCT_FRAMES / total
    });
    for (clip, total) in totals.into_iter().filter(|&(_, total)| total > MAX_DISTINCT_FRAMES) {
        // The first frame is examined as the file itself.
        let text = format!("{} of {} frames are taken, spread over its length.", MAX_DISTINCT_FRAMES + 1, total + 1);
        remarks.push(Remark::new(&clip, RemarkKind::Sampled, text));
    }
}

impl Listing {
    /// Gives the pictures within a scope. A first frame is none of them, as it is visited as its file.
    pub(super) fn pictures_in(&self, scope: Scope, remarks: &mut Vec<Remark>) -> Vec<&ListedPicture> {
        let mut pictures: Vec<_> = self.pictures.iter().filter(|picture| !picture.member.id.is_first_frame()).collect();
        if !matches!(scope, Scope::Everything) {
            let repeats = pictures
                .extract_if(.., |picture| matches!(picture.member.kind, PartKind::Preview | PartKind::Auxiliary));
            remarks.extend(repeats.map(|picture| Remark::new(&picture.member.id, RemarkKind::LeftOut, "")));
            sample_frames(&mut pictures, remarks);
        }
        pictures
    }

    /// Gives these pictures as items, and then whatever else within the scope has bytes of its own.
    pub(super) fn items(&self, scope: Scope, pictures: &[&ListedPicture]) -> Vec<Item> {
        let mut items: Vec<_> = pictures.iter().map(|picture| Item::of_picture(picture)).collect();
        if matches!(scope, Scope::Everything) {
            let mut seen: HashSet<_> = pictures.iter().map(|picture| &picture.member.id).collect();
            let stored =
                self.pictures.iter().filter(|picture| picture.sha256.is_some() && !picture.member.id.is_first_frame());
            let members = (stored.map(|picture| &picture.member.id))
                .chain(self.containers.iter().map(|container| &container.member.id))
                .chain(self.unread.iter().map(|unread| &unread.id))
                .chain(&self.others);
            items.extend(members.filter(|id| !id.is_whole() && seen.insert(id)).cloned().map(Item::of_bytes));
        }
        items
    }
}

impl Engine {
    /// Refuses pictures that would take far longer to decode than any real file of this length. One that is over the
    /// limit by itself is never decoded, and does not count.
    pub(super) fn admit_pixels<'a>(
        &self,
        file: &Input,
        pictures: impl Iterator<Item = &'a ListedPicture>,
    ) -> Result<()> {
        let max_pixels = self.config.max_pixels;
        let total: u64 = pictures.map(|picture| picture.size.pixels()).filter(|&pixels| pixels <= max_pixels).sum();
        let limit = max_pixels.saturating_mul(LARGEST_PICTURES).saturating_add(file.length() * PIXELS_PER_BYTE);
        if total > limit {
            return Err(Error::over_limit(
                "Its pictures together have",
                total,
                limit,
                "pixels",
                "IMAGE_FORENSICS_MAX_PIXELS",
            ));
        }
        Ok(())
    }
}

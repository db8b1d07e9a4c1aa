//! Keeps what recurs by its nature out of the groups: the frames of one clip, and furniture, such as the logo in
//! every letter or the title card of every clip.

use super::nearness;
use crate::engine::base::{PartId, Result};
use crate::engine::contents::PartKind;
use crate::engine::jobs::{FoundFile, Group};
use crate::engine::store::{Collection, Image, IndexedPicture};
use serde::Serialize;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

/// A logo, a banner or a title card that several documents, e-mails or clips hold. It is in no group, but for once
/// beside any other copy.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Repeated {
    /// One file that holds it. A search for that part gives all.
    #[serde(serialize_with = "crate::engine::base::text::serialize_path")]
    pub path: PathBuf,
    /// This names it within that file.
    pub part: Option<String>,
    /// This says how many files hold it.
    pub file_count: usize,
}

/// This is what decides whether two places that show one picture are worth reporting.
#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    clip: PartId,
    /// If it could be furniture: how many files must hold it to be taken for that.
    furniture_in: Option<usize>,
}

/// Whether it has the shape of a letterhead, or of the banner under an e-mail's signature.
fn is_banner(image: &Image) -> bool {
    /// A letterhead of any size is a strip this long.
    const STRIP: f64 = 4.0;
    /// A camera's pictures are at most 16 to 9, and a panorama is higher than any signature.
    const WIDE: f64 = 1.85;
    const MAX_HEIGHT: u32 = 400;
    let shape = f64::from(image.width) / f64::from(image.height);
    !image.traits.has_camera && (shape >= STRIP || shape >= WIDE && image.height <= MAX_HEIGHT)
}

/// For a picture in a document or an e-mail: how many files must hold it to be taken for a logo.
fn logo_in(picture: &IndexedPicture) -> Option<usize> {
    /// This is about 360 x 270. Evidence has more.
    const SMALL: u64 = 100_000;
    /// A small photograph within the text of two claims is a finding, and of five it is someone's signature block. One
    /// that is attached was sent to be looked at, however often.
    const PHOTOGRAPH_IN: usize = 5;
    let image = &picture.image;
    let is_small = u64::from(image.width) * u64::from(image.height) <= SMALL;
    if is_banner(image) || is_small && !image.is_photograph() {
        return Some(2);
    }
    (is_small && picture.kind == PartKind::Embedded).then_some(PHOTOGRAPH_IN)
}

/// A title card is drawn. It interrupts a clip that is filmed, or it opens or closes a recording of a screen.
fn is_title_card(collection: &dyn Collection, frame: &IndexedPicture) -> Result<bool> {
    if frame.image.is_photograph() {
        return Ok(false);
    }
    let (mut frames, clip) = (collection.pictures_in(&frame.file)?, frame.clip());
    frames.retain(|other| other.clip() == clip);
    frames.sort_by(|a, b| a.part.cmp(&b.part));
    let is_at_an_end = match &frames[..] {
        [first, _, .., last] => first.part == frame.part || last.part == frame.part,
        _ => false,
    };
    Ok(is_at_an_end || frames.iter().any(|other| other.image.is_photograph()))
}

impl Setting {
    /// Gives that of a document, which is never furniture.
    pub fn of_document(part: PartId) -> Self {
        Self { clip: part, furniture_in: None }
    }

    /// Says whether it is taken for furniture when this many files hold it.
    pub fn is_furniture_in(&self, file_count: usize) -> bool {
        self.furniture_in.is_some_and(|least| file_count >= least)
    }

    pub fn of(collection: &dyn Collection, picture: &IndexedPicture) -> Result<Self> {
        let furniture_in = match picture.kind {
            PartKind::Embedded | PartKind::Attachment => logo_in(picture),
            PartKind::KeyFrame if is_title_card(collection, picture)? => Some(2),
            _ => None,
        };
        Ok(Self { clip: picture.clip(), furniture_in })
    }
}

pub fn is_one_clip(pictures: &[&IndexedPicture]) -> bool {
    pictures.windows(2).all(|pair| pair[0].file.path == pair[1].file.path && pair[0].clip() == pair[1].clip())
}

/// Leaves of each clip the frame that matches best, or the first of those.
pub fn thin_clips(files: &mut Vec<FoundFile>) {
    let mut best = HashMap::new();
    for (at, file) in files.iter().enumerate() {
        let rank = (nearness(&file.link.likeness), at);
        best.entry((&file.path, &file.setting.clip)).and_modify(|best| *best = rank.min(*best)).or_insert(rank);
    }
    let (kept, mut places): (HashSet<_>, _) = (best.into_values().map(|(_, at)| at).collect(), 0..);
    files.retain(|_| places.next().is_some_and(|at| kept.contains(&at)));
}

/// Leaves one place of a piece of furniture in its group.
fn thin_furniture(files: &mut Vec<FoundFile>) -> Option<Repeated> {
    let logos = files.iter().filter(|file| file.setting.furniture_in.is_some());
    let (first, file_count) = (logos.clone().next()?, logos.map(|file| &file.path).collect::<HashSet<_>>().len());
    if !first.setting.is_furniture_in(file_count) {
        return None;
    }
    let (repeated, mut is_first) = (Repeated { path: first.path.clone(), part: first.part.clone(), file_count }, true);
    files.retain(|file| file.setting.furniture_in.is_none() || std::mem::take(&mut is_first));
    Some(repeated)
}

/// Returns the logos, the commonest first.
pub fn thin(groups: &mut Vec<Group>) -> Vec<Repeated> {
    let mut logos = Vec::new();
    for group in groups.iter_mut() {
        thin_clips(&mut group.files);
        logos.extend(thin_furniture(&mut group.files));
        group.file_count = group.files.len();
    }
    groups.retain(|group| group.file_count > 1);
    logos.sort_by_key(|logo| std::cmp::Reverse(logo.file_count));
    logos
}

//! Keeps what recurs by its nature out of the groups: the frames of one clip, and the logo in every letter.

use super::{FoundFile, Group, nearness};
use crate::PartKind;
use crate::engine::index::{File, Listed};
use serde::Serialize;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

/// A small picture that several documents or e-mails hold, such as a logo. It is in no group, but for once beside
/// any other copy.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Repeated {
    /// One file that holds it. A search for that part gives all.
    #[serde(serialize_with = "crate::engine::text::serialize_path")]
    pub path: PathBuf,
    /// Within that file.
    pub part: Option<String>,
    /// How many files hold it.
    pub file_count: usize,
}

/// What decides whether two places that show one picture are worth reporting.
#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    clip: String,
    /// If it could be a logo: how many files must hold it to be taken for one.
    logo_in: Option<usize>,
}

/// Of a frame's id. A motion photo is one clip with its video.
fn clip_of(frame: &str) -> &str {
    frame.rsplit_once('/').map_or("", |(clip, _)| clip.trim_end_matches('v').trim_end_matches('/'))
}

/// Within its file: the id of the video or animation that it is a frame of, or else its own.
pub fn clip(file: &Listed) -> &str {
    match &file.part {
        Some((id, PartKind::Frame | PartKind::KeyFrame)) => clip_of(id),
        _ => file.part_id().unwrap_or_default(),
    }
}

/// Whether it is this part of its file, or a frame of the same clip.
pub fn is_of_clip(file: &Listed, part: Option<&str>) -> bool {
    let id = part.unwrap_or_default();
    let is_frame = id.rsplit('/').next().is_some_and(|own| own.starts_with(['f', 'k']));
    file.part_id() == part || clip(file) == if is_frame { clip_of(id) } else { id }
}

impl Setting {
    /// Whether it is taken for a logo when this many files hold it.
    pub fn is_logo_in(&self, file_count: usize) -> bool {
        self.logo_in.is_some_and(|least| file_count >= least)
    }

    pub fn of((file, image): &File) -> Self {
        /// About 360 x 270. Evidence has more, and a letterhead is a long strip.
        const SMALL: u64 = 100_000;
        const BANNER: u32 = 4;
        /// A small photograph in two claims is a finding, and in five it is someone's signature block.
        const DRAWING_IN: usize = 2;
        const PHOTOGRAPH_IN: usize = 5;
        let is_small =
            u64::from(image.width) * u64::from(image.height) <= SMALL || image.width / BANNER >= image.height;
        let is_in_document = matches!(file.part, Some((_, PartKind::Embedded | PartKind::Attachment)));
        let files = if image.is_photograph() { PHOTOGRAPH_IN } else { DRAWING_IN };
        Self { clip: clip(file).into(), logo_in: (is_small && is_in_document).then_some(files) }
    }
}

pub fn is_one_clip(files: &[&File]) -> bool {
    files.windows(2).all(|pair| pair[0].0.path == pair[1].0.path && clip(&pair[0].0) == clip(&pair[1].0))
}

/// Leaves of each clip the frame that matches best, or the first of those.
pub fn thin_clips(files: &mut Vec<FoundFile>) {
    let mut best = HashMap::new();
    for (at, file) in files.iter().enumerate() {
        let rank = (nearness(&file.link.likeness), at);
        best.entry((&file.path, &file.setting.clip)).and_modify(|own| *own = rank.min(*own)).or_insert(rank);
    }
    let (kept, mut places): (HashSet<_>, _) = (best.into_values().map(|(_, at)| at).collect(), 0..);
    files.retain(|_| places.next().is_some_and(|at| kept.contains(&at)));
}

/// Leaves one place of a logo in its group.
fn thin_logo(files: &mut Vec<FoundFile>) -> Option<Repeated> {
    let logos = files.iter().filter(|file| file.setting.logo_in.is_some());
    let (first, file_count) = (logos.clone().next()?, logos.map(|file| &file.path).collect::<HashSet<_>>().len());
    if !first.setting.is_logo_in(file_count) {
        return None;
    }
    let (repeated, mut is_first) = (Repeated { path: first.path.clone(), part: first.part.clone(), file_count }, true);
    files.retain(|file| file.setting.logo_in.is_none() || std::mem::take(&mut is_first));
    Some(repeated)
}

/// Returns the logos, the commonest first.
pub fn thin(groups: &mut Vec<Group>) -> Vec<Repeated> {
    let mut logos = Vec::new();
    for group in groups.iter_mut() {
        thin_clips(&mut group.files);
        logos.extend(thin_logo(&mut group.files));
        group.file_count = group.files.len();
    }
    groups.retain(|group| group.file_count > 1);
    logos.sort_by_key(|logo| std::cmp::Reverse(logo.file_count));
    logos
}

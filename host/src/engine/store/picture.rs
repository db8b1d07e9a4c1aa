//! A picture as the index knows it: where it lies, and which image it is.

use crate::engine::base::PartId;
use crate::engine::contents::{FolderFile, PartKind};
use crate::engine::store::Image;
use std::path::Path;

/// Names a picture, and sorts it by its file's path and then by its part.
pub type Place<'a> = (&'a Path, &'a PartId);

/// A file or a part of one, and the image that it holds.
#[derive(Clone)]
pub struct IndexedPicture {
    pub file: FolderFile,
    pub part: PartId,
    /// The file itself counts as `Image`.
    pub kind: PartKind,
    pub image: Image,
}

impl IndexedPicture {
    pub fn place(&self) -> Place<'_> {
        (&self.file.path, &self.part)
    }

    /// Names, within its file, the video or animation that it is a frame of, or else itself. A TIFF's pages are no clip.
    pub fn clip(&self) -> PartId {
        if matches!(self.kind, PartKind::Frame | PartKind::KeyFrame) { self.part.clip() } else { self.part.clone() }
    }
}

pub fn sort_by_place(pictures: &mut [IndexedPicture]) {
    pictures.sort_by(|a, b| a.place().cmp(&b.place()));
}

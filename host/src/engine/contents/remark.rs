//! What the walk has to say of a file or a part besides the pictures that it has examined.

use crate::engine::base::{Deadline, PartId};
use serde::{Deserialize, Serialize};

/// The index stores these by their places, so a new one goes at the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub enum RemarkKind {
    /// It was not examined.
    Gap,
    /// It is a gap, and a file that someone has sent as such, whose bytes can still be held against others.
    Undecoded,
    /// It is a gap, because no call has finished reading it.
    Pending,
    /// It was examined, and there is nothing to look at.
    NoPicture,
    /// A stated rule has chosen among its frames.
    Sampled,
    /// It only repeats its file, as a preview does.
    LeftOut,
    /// It is a document or a video with a trace of Content Credentials of its own.
    Signed,
    /// It is a PDF, an Office file or a video, which is evidence in itself.
    Document,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Remark {
    pub part: PartId,
    pub kind: RemarkKind,
    /// This is a sentence for the user, or nothing where the kind says all.
    pub text: String,
}

impl Remark {
    pub fn new(part: &PartId, kind: RemarkKind, text: impl Into<String>) -> Self {
        Self { part: part.clone(), kind, text: text.into() }
    }

    /// Names something that the call had no time for.
    pub fn left(part: &PartId) -> Self {
        Self::new(part, RemarkKind::Pending, Deadline::LEFT)
    }

    pub fn is_gap(&self) -> bool {
        matches!(self.kind, RemarkKind::Gap | RemarkKind::Undecoded | RemarkKind::Pending)
    }
}

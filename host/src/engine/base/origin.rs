//! Where a part was taken from, and how a person would name it.

use crate::engine::base::{Input, PartId};
use serde::{Deserialize, Serialize};

/// This says where a part was taken from.
pub struct Origin {
    pub file: Input,
    /// This is its id in the outermost file.
    pub part: PartId,
    /// If the bytes are ours and not the file's, this says what that means.
    pub note: Option<String>,
    /// Each sentence names something that a drawn page lacks.
    pub omissions: Vec<String>,
    pub whereabouts: Whereabouts,
}

/// This is the outermost e-mail around a part.
#[derive(Clone, Deserialize, Serialize)]
pub struct Mail {
    pub sender: Option<String>,
    /// It is in ISO 8601.
    pub sent: Option<String>,
}

/// This is what its file says about a part.
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Whereabouts {
    /// These are the names of the members around it and its own, the outermost first.
    pub names: Vec<String>,
    /// A video's frame is shown at this time.
    pub seconds: Option<f64>,
    pub mail: Option<Mail>,
}

impl Whereabouts {
    /// Gives those of something that lies within this part.
    pub fn join(self, inner: Self) -> Self {
        Self { names: [self.names, inner.names].concat(), seconds: inner.seconds, mail: self.mail.or(inner.mail) }
    }

    /// Names a part in words, such as "invoice.pdf, picture 1 on page 3" or "at 1.2 s". Its last two names are enough.
    pub fn label(&self, part: &PartId) -> Option<String> {
        let place = self.seconds.map(|seconds| format!("at {seconds:.1} s")).or_else(|| part.last_step_in_words());
        let words: Vec<_> = self.names[self.names.len().saturating_sub(2)..].iter().cloned().chain(place).collect();
        (!words.is_empty()).then(|| words.join(", "))
    }
}

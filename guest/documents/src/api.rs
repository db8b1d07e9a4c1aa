//! The types of `wit/unpacking.wit`, and shorthands for its problems.

#[allow(unsafe_code, reason = "the canonical ABI glue that wit-bindgen generates")]
pub mod bindings {
    wit_bindgen::generate!({
        path: "../../wit",
        world: "documents",
        with: {
            "forensics:image/types@0.1.0": image_forensics_core::api::bindings::forensics::image::types,
            "forensics:image/metadata@0.1.0": image_forensics_core::api::metadata,
            "forensics:image/inspection@0.1.0": image_forensics_core::api::inspection,
        },
    });
}

pub use bindings::exports::forensics::image::unpacking::*;
use std::fmt::Display;

pub type Result<T, E = Problem> = std::result::Result<T, E>;

impl From<Failure> for Problem {
    fn from(failure: Failure) -> Self {
        Self::Unreadable(failure)
    }
}

/// `what` has no article: "PDF", "picture".
pub fn damaged(what: &str, cause: impl Display) -> Problem {
    image_forensics_core::error::malformed(format_args!("This {what} cannot be read: {cause}.")).into()
}

pub fn encrypted(what: &str) -> Problem {
    Failure::Unsupported(format!(
        "This {what} is encrypted, so it cannot be read. Open it with its key, and save a copy."
    ))
    .into()
}

/// `what` has its article.
pub fn unsupported(what: impl Display) -> Problem {
    image_forensics_core::error::unsupported(image_forensics_text::clean(&what.to_string(), 200)).into()
}

pub fn no_such_part() -> Problem {
    Failure::InvalidArgument("The file has no such part. list_parts, or the command `parts`, gives their ids.".into())
        .into()
}

impl Member {
    pub fn new(id: impl Display, kind: Kind) -> Self {
        Self { id: id.to_string(), kind, name: None, page: None, seconds: None }
    }

    pub fn named(self, name: Option<&str>) -> Self {
        Self { name: name.map(|name| image_forensics_text::clean(name, 200)), ..self }
    }
}

impl Listing {
    pub fn of(format: &str, members: Vec<Member>) -> Self {
        Self { format: format.into(), members, warnings: Vec::new() }
    }
}

impl Coverage {
    /// The members are all that the container holds.
    pub const WHOLE: Self = Self { gaps: Vec::new(), sampling: None, may_have_credentials: false, is_document: false };
}

//! Shorthands for the failures of the WIT contract.

use crate::api::{Failure, PairFailure};
use std::fmt::Display;

pub type Result<T, E = Failure> = std::result::Result<T, E>;

/// A decoder's message may quote the file, so it is cleaned like any other file text.
pub fn malformed(cause: impl Display) -> Failure {
    Failure::Malformed(crate::text::clean(&cause.to_string(), 300))
}

pub fn short_header() -> Failure {
    malformed("the header is incomplete")
}

pub fn unsupported(what: impl Display) -> Failure {
    Failure::Unsupported(format!("This is {what}, which we do not decode."))
}

/// Lays a failure on one of two inputs.
pub fn of_input(index: u8) -> impl Fn(Failure) -> PairFailure {
    move |cause| PairFailure { index: Some(index), cause }
}

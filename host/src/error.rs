//! The errors of the public contract.

use serde_json::{Map, Value, json};
use std::fmt::{self, Display};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Code {
    InvalidInput,
    UpstreamError,
    RateLimited,
    Timeout,
    ParseError,
    PolicyDenied,
    InternalError,
}

#[derive(Clone, Debug)]
pub struct Error {
    pub code: Code,
    pub message: String,
    pub details: Box<Map<String, Value>>,
}

impl Error {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), details: Box::default() }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(Code::InvalidInput, message)
    }

    pub fn internal(cause: impl Display) -> Self {
        Self::new(Code::InternalError, format!("Internal error: {cause:#}"))
    }

    /// `seen` of `unit` is over the `limit` that `setting` changes.
    pub fn over_limit(what: &str, seen: u64, limit: u64, unit: &str, setting: &str) -> Self {
        let message = format!("{what} {seen} {unit}, over the limit of {limit} ({setting}).");
        Self::invalid(message).with("limit", limit).with("seen", seen).with("setting", setting)
    }

    /// The first value given for a key stands.
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.details.entry(key).or_insert(value.into());
        self
    }

    pub fn to_json(&self) -> Value {
        json!({ "code": self.code, "message": self.message, "details": self.details })
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Text from a user, a file name or a server, on one line that cannot steer a terminal.
pub fn printable(text: &str, limit: usize) -> String {
    let mut out = String::new();
    for c in text.chars() {
        if out.len() >= limit {
            out.push('…');
            break;
        } else if c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            out.extend(c.escape_default());
        } else {
            out.push(c);
        }
    }
    out
}

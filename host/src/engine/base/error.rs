//! The errors of the public contract.

use serde::Serialize;
use std::fmt::{self, Display};

/// Calls fail with our [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The kind of an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub enum Code {
    /// A bad argument, an unsupported format, a refused path or address, or something over a limit.
    InvalidInput,
    /// A download failed.
    UpstreamError,
    /// There is no room for the call now, and a later try may work.
    RateLimited,
    /// A download or an analysis ran out of time.
    Timeout,
    /// A known format that cannot be read.
    ParseError,
    /// The policy denied the call, or approval was not given.
    PolicyDenied,
    /// The fault is ours.
    InternalError,
    /// The observer stopped the call.
    Cancelled,
}

/// A limit, which is a count or a number of seconds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Number {
    /// It counts bytes, pixels or the like.
    Whole(u64),
    /// It counts seconds.
    Real(f64),
}

/// This is what a program may want to know of an error. Most fields are absent from most errors.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Details {
    /// The limit that was passed.
    pub limit: Option<Number>,
    /// This is the value that passed it.
    pub seen: Option<u64>,
    /// The setting that changes it.
    pub setting: Option<&'static str>,
    /// This is the argument at fault.
    pub field: Option<String>,
    /// This is what was given for it.
    pub value: Option<String>,
    /// This says which of a call's inputs is at fault, from 0.
    #[serde(skip)]
    pub input: Option<usize>,
    /// The file is of no format that we decode.
    #[serde(skip)]
    pub is_unsupported: bool,
    /// The file is a document, an archive or a video, whose pictures are its parts.
    #[serde(skip)]
    pub is_container: bool,
    /// This is the HTTP status of a failed download.
    pub status: Option<u16>,
    /// This says how long to wait.
    pub retry_after_seconds: Option<u64>,
    /// This says where a download ended up.
    pub final_url: Option<String>,
    /// A file whose name differs from the missing one's only in spacing or case.
    pub near_match: Option<String>,
    /// The folders that may be read.
    pub allowed_dirs: Option<Vec<String>>,
    /// The folder that may be written.
    pub output_dir: Option<String>,
    /// This is the policy's reason for a denial.
    pub reason: Option<String>,
    #[serde(skip)]
    pub(crate) index_fault: Option<IndexFault>,
}

/// This says how the stored index failed a job, which may then rebuild it or do without it.
#[derive(Clone, Debug)]
pub struct IndexFault {
    pub is_damage: bool,
    pub cause: String,
}

/// This says why a call gave no result. The engine stays usable after any of these.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Error {
    /// This is its kind.
    pub code: Code,
    /// This explains it to a person.
    pub message: String,
    /// These explain it to a program.
    pub details: Box<Details>,
}

impl Error {
    pub(crate) fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), details: Box::default() }
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(Code::InvalidInput, message)
    }

    pub(crate) fn internal(cause: impl Display) -> Self {
        Self::new(Code::InternalError, format!("Internal error: {cause:#}"))
    }

    /// `what` is plural, and `so` says what cannot be done without them.
    pub(crate) fn withheld(what: &str, so: &str) -> Self {
        Self::new(Code::PolicyDenied, format!("The policy withholds {what}, so {so}."))
    }

    pub(crate) fn cancelled() -> Self {
        Self::new(Code::Cancelled, "The call was cancelled.")
    }

    /// `seen` of `unit` is over the `limit` that `setting` changes.
    pub(crate) fn over_limit(what: &str, seen: u64, limit: u64, unit: &str, setting: &'static str) -> Self {
        Self::invalid(format!("{what} {seen} {unit}, over the limit of {limit} ({setting}).")).with(|details| {
            (details.limit, details.seen, details.setting) = (Some(Number::Whole(limit)), Some(seen), Some(setting))
        })
    }

    /// Makes the error for a limit that no setting changes.
    pub(crate) fn over_fixed_limit(what: &str, seen: u64, limit: u64) -> Self {
        Self::invalid(format!("{what}, over the limit of {limit}."))
            .with(|details| (details.limit, details.seen) = (Some(Number::Whole(limit)), Some(seen)))
    }

    pub(crate) fn timeout(what: &str, limit: std::time::Duration) -> Self {
        let seconds = limit.as_secs_f64();
        Self::new(Code::Timeout, format!("The {what} took more than {seconds} seconds (REQUEST_TIMEOUT)."))
            .with(|details| (details.limit, details.setting) = (Some(Number::Real(seconds)), Some("REQUEST_TIMEOUT")))
    }

    pub(crate) fn with(mut self, add: impl FnOnce(&mut Details)) -> Self {
        add(&mut self.details);
        self
    }

    /// Says which argument it is about, unless that has been said.
    pub(crate) fn about(self, field: &str, value: Option<String>) -> Self {
        match self.details.field {
            Some(_) => self,
            None => self.with(|details| (details.field, details.value) = (Some(field.into()), value)),
        }
    }

    /// Gives the error back as that of one file or part. It fails if the error must end the whole job.
    pub(crate) fn unless_fatal(self) -> Result<Self> {
        if self.code == Code::Cancelled || self.details.index_fault.is_some() { Err(self) } else { Ok(self) }
    }

    /// Says whether the bytes themselves cause it, so that no other try or setting would help.
    pub fn is_permanent(&self) -> bool {
        self.code == Code::ParseError || self.details.is_unsupported
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

//! Answers about one picture or PDF, or a pair: facts, hashes, inspection, comparison, diff, views and credentials.

mod bills;
mod capture;
mod compare;
mod compare_pdfs;
mod credentials;
mod diff;
mod fingerprint;
mod hashes;
mod inspect;
mod metadata;
mod named_date;
mod pages;
mod session;
mod view;

pub use bills::{Bills, Sameness};
pub use capture::{Capture, CaptureSource, POSITIONS_WITHHELD, Position, Town};
pub use compare::{Comparison, Match, Measurements, Relation, Side, Transform, Verdict};
#[cfg(feature = "app")]
pub use credentials::trust;
pub use credentials::{Action, Credentials, CredentialsFault, CredentialsState, Ingredient, Signer};
#[cfg(feature = "app")]
pub use diff::DEFAULT_THRESHOLD;
pub use diff::{
    ChangedRegion, DiffOptions, Difference, Move, Offset, Overlaid, PageChange, PageStatus, Shift, ShiftKind,
    TextChange,
};
pub use fingerprint::{Fingerprint, History, Keys, Traits};
pub use hashes::{Algorithm, Hashes, checked_hex, older_digests};
pub use inspect::{
    ContentFindings, Depth, DocumentChecks, Evidence, EvidenceValue, Finding, Inspection, Outcome, PartFinding,
    PartGap, Weight,
};
pub use metadata::{DocumentFacts, DocumentKind, Exif, Facts, Gps, MAX_TAGS, Tag, Tags};
pub use named_date::{NamedDate, Namer};
pub use view::{MAX_VIEW_SIDE, Picture, View, ViewKind, ViewOptions};

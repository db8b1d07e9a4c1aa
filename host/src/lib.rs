//! What an image is, where it came from, whether it is a copy and what was changed.
//!
//! An [`Engine`] runs all parsing in a WebAssembly sandbox. Give it an [`Input`], and get a struct or an [`Error`].
//! The structs serialise to the `data` of the tools of the same names.
//!
//! ```
//! use image_forensics::{Config, Depth, Engine, Input};
//!
//! let engine = Engine::new(Config::default());
//! # let mut config = Config::default();
//! # config.cache_dir = Some("target/tmp/cache".into());
//! # let engine = Engine::new(config);
//! let photo = Input::open("fixtures/photo.jpg")?;
//! assert_eq!(engine.facts(&photo)?.width, 640);
//! println!("{}", engine.inspect(&photo, Depth::Quick)?.summary);
//! # Ok::<(), image_forensics::Error>(())
//! ```
//!
//! Calls block, and any number of threads may share one engine. Text in a result may be a stranger's: it is
//! bounded and has no control characters, but must still be escaped for wherever it is shown.
//!
//! The default feature `app` adds the command line and the MCP server. A library user can turn it off.
#![warn(missing_docs)]
#![cfg_attr(not(feature = "app"), allow(dead_code, reason = "some of the engine's inner parts serve only the app"))]

#[cfg(feature = "app")]
mod app;
mod engine;

#[cfg(feature = "app")]
pub use app::cli::{main, main_with};
pub use engine::base::{Code, Config, Details, Error, Input, Number, Observer, Region, Result, Size};
pub use engine::contents::{
    Container, Folder, Part, PartKind, Parts, Sampled, ScanCounts, Skipped, SkippedKind, Unreadable,
};
pub use engine::file::{
    Action, Algorithm, Capture, CaptureSource, ChangedRegion, Comparison, ContentFindings, Credentials,
    CredentialsFault, CredentialsState, Depth, DiffOptions, Difference, DocumentFacts, Evidence, EvidenceValue, Exif,
    Facts, Finding, Fingerprint, Gps, Hashes, Ingredient, Inspection, Match, Measurements, Move, NamedDate, Namer,
    Offset, Outcome, PageChange, PageStatus, PartFinding, PartGap, Picture, Position, Shift, ShiftKind, Signer, Tag,
    Tags, TextChange, Town, Transform, Verdict, View, ViewKind, ViewOptions, Weight,
};
pub use engine::jobs::{
    CaptureFacts, Claim, CopyPlace, Duplicates, Flag, FolderDiff, FoundFile, Frame, Group, HashList, Incident,
    Incidents, Link, ListMatch, ListMatches, Masks, Moment, PairDiff, PairStatus, PictureOrigin, QuotedChange,
    Repeated, Review, ReviewOptions, ReviewedFile, Search, SharedCamera, Tolerance, Vicinity,
};
pub use engine::sandbox::Engine;
#[doc(hidden)]
pub use engine::store::{Keyed, Record};

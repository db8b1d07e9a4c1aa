//! Whole jobs over folders: duplicates, review, hash lists and the diff of two folders.

mod duplicates;
mod folder_diff;
mod lists;
mod review;

pub use duplicates::{Duplicates, FoundFile, Group, Link, Repeated, Search};
pub use folder_diff::{FolderDiff, Masks, PairDiff, PairStatus};
pub use lists::{HashList, ListMatch, ListMatches, Tolerance};
pub use review::{
    CaptureFacts, Claim, CopyPlace, Flag, Frame, Incident, Incidents, Moment, PictureOrigin, QuotedChange, Review,
    ReviewOptions, ReviewedFile, SharedCamera, Vicinity,
};

//! The way from a folder or a container to its items. `walk` is the one loop over a file's pictures.

mod any_file;
mod counts;
mod folder;
mod inspect;
mod listing;
mod parts;
mod remark;
mod scope;
mod sheet;
mod tree;
mod unpacker;
mod walk;

pub use counts::{Account, Sampled, ScanCounts, Skipped, SkippedKind};
#[cfg(feature = "app")]
pub use folder::open_file;
pub use folder::{Folder, compile_glob, unopened};
#[cfg(feature = "app")]
pub use inspect::InspectedParts;
pub use parts::{Container, Part, PartKind, Parts, Unreadable};
pub use remark::{Remark, RemarkKind};
pub use scope::{Item, Scope};
#[cfg(feature = "app")]
pub use tree::stamp_of;
pub use tree::{FolderFile, Tree, Unlisted};
pub use walk::{Contents, Visited, Visitor};

//! What every layer speaks: errors, safe text, inputs and part ids. Nothing here runs a component.

mod config;
mod deadline;
mod error;
mod geometry;
mod hidden;
mod input;
mod names;
mod observer;
mod origin;
pub mod parallel;
mod part_id;
mod private_folder;
pub mod text;
mod wording;

pub use config::Config;
#[cfg(feature = "app")]
pub use config::user_folders;
pub use deadline::Deadline;
pub use error::{Code, Details, Error, IndexFault, Number, Result};
pub use geometry::{Region, Size};
pub use hidden::{is_hidden, is_unsafe_in_text};
pub use input::{Input, MemoryShare, Role};
pub use names::{MetadataSidecar, metadata_sidecar_paths, promises_pictures, sidecar_paths};
pub use observer::Observer;
pub use origin::{Mail, Origin, Whereabouts};
pub use part_id::PartId;
pub use private_folder::{create_private_dir, lock_folder};

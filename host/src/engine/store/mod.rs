//! The index of pictures, the links between copies, and what jobs remember of each file.

mod access;
mod candidates;
mod collection;
mod copies;
mod database;
mod index;
mod linking;
mod matcher;
mod members;
mod picture;
mod reading;
mod records;
mod results;
mod scan;
mod sets;
mod upgrade;
mod upkeep;

pub use access::IndexAccess;
pub use collection::Collection;
pub use copies::{Links, PictureMatch, Wanted};
pub use database::{Image, ImageId};
pub use index::{Index, Pair};
pub use picture::{IndexedPicture, Place};
pub use records::{Keyed, Record, Records};
pub use results::{Remembered, ResultKey};
pub use scan::Scan;
pub use sets::Sets;

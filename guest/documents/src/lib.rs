//! `documents.wasm`: the pictures inside other files. `wit/unpacking.wit` is its public API.
//!
//! Each kind of file is a [`container::Container`]. [`tree::Tree`] opens them within each other.

pub mod api;
pub mod bytes;
pub mod container;
pub mod limits;
pub mod sheet;
pub mod tree;

mod archive;
mod checks;
mod description;
mod files;
mod frames;
mod mail;
mod metafile;
mod no_picture;
mod pdf;
mod video;

#[cfg(target_family = "wasm")]
mod component;

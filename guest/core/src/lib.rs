//! Image parsing and analysis: bytes in, values out, no I/O.
//!
//! The public API of the project is `wit/`. This crate is shared by the components, the fuzz
//! targets and the benchmarks, and is not published.

pub mod api;
pub mod bytes;
pub mod codecs;
pub mod component;
mod diff;
pub mod error;
mod features;
pub mod format;
mod geometry;
mod hash;
pub mod image;
mod inspect;
mod luma;
mod matching;
pub mod metadata;
mod picture;
mod pixel;
pub mod raster;
mod resize;
mod view;

use image_forensics_text as text;

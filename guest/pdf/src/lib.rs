//! What `documents.wasm` and `pages.wasm` both need of a PDF.

pub mod digest;
pub mod file;
pub mod mending;
pub mod objects;

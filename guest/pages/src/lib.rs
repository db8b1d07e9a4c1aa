//! `pages.wasm`: draws a PDF's pages, reads what they say, and checks their history. `wit/drawing.wit` and
//! `wit/checking.wit` are its public API.

pub mod api;
pub mod document;

// What is on one page.
mod annotations;
pub mod drawing;
mod marks;
mod text;

// What follows from that.
pub mod bills;
pub mod changes;
mod covers;
pub mod pairing;

pub mod checks;
mod cms;

#[cfg(target_family = "wasm")]
mod component;

//! The `image-forensics` program: everything that has authority, around components that have none.
//!
//! To embed the analysis, use the components and their WIT (`image-forensics component export`).

mod cli;
mod error;
mod index;
mod mcp;
mod net;
mod neuroverify;
mod policy;
mod sandbox;
mod settings;
mod source;
mod tools;

pub use cli::main;

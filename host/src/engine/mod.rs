//! The library: typed operations on bytes and files, run in the sandbox. It knows nothing of MCP or the terminal.
//!
//! The modules are layers. Each uses only those above it in this list, which a test holds.

// What every layer speaks: errors, safe text, inputs and part ids.
pub(crate) mod base;

// The table of components, their limits, and the lifting that checks each result.
pub(crate) mod sandbox;

// Answers about one picture, or a pair.
pub(crate) mod file;

// The one walk from a folder or a container to its items.
pub(crate) mod contents;

// The index, and what jobs remember.
pub(crate) mod store;

// Whole jobs over folders.
pub(crate) mod jobs;

#[cfg(test)]
mod tests;

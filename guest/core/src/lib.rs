//! Image parsing and analysis: bytes in, values out, no I/O.
//!
//! The public API of the guest is `wit/`. This crate is shared by the components, the fuzz
//! targets and the benchmarks, and is not published.
//!
//! The modules are layers. Each uses only those above it in this list, which a test holds.

use image_forensics_text as text;

// What every layer speaks: the types of `wit/`, its failures, and reads that cannot overrun.
pub mod api;
pub mod bytes;
pub mod error;

// From bytes to pixels and metadata.
pub mod containers;
pub mod pixels;

pub mod codecs;
pub mod metadata;

// One opened file.
pub mod file;

// Answers about it.
pub mod hashing;
pub mod matching;

pub mod diff;
pub mod traces;

pub mod checks;
pub mod lineage;
pub mod report;
pub mod views;

// The exports.
pub mod component;

#[cfg(test)]
mod tests {
    use std::path::Path;

    fn source_of(path: &Path) -> String {
        match path.read_dir() {
            Ok(entries) => entries.map(|entry| source_of(&entry.unwrap().path())).collect(),
            Err(_) => std::fs::read_to_string(path.with_extension("rs")).unwrap(),
        }
    }

    #[test]
    fn no_layer_uses_a_later_one() {
        let declared = |line: &'static str| line.strip_prefix("pub mod ")?.strip_suffix(';');
        let layers: Vec<_> = include_str!("lib.rs").lines().filter_map(declared).collect();
        for (at, layer) in layers.iter().enumerate() {
            let source = source_of(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(layer));
            let sideways = (*layer == "metadata").then_some(&"codecs");
            for later in layers[at + 1..].iter().chain(sideways) {
                assert!(!source.contains(&format!("crate::{later}::")), "{layer} uses {later}");
            }
        }
    }
}

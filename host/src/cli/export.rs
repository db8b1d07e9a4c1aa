//! `component export`: what another host needs to embed the analysis.

use crate::sandbox::{ANALYSIS, EXTENDED, PROVENANCE};
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};

macro_rules! wit {
    ($($name:literal),*) => {
        [$((concat!("wit/", $name, ".wit"), include_bytes!(concat!("../../../wit/", $name, ".wit")) as &[u8])),*]
    };
}

const WIT: [(&str, &[u8]); 11] = wit!(
    "credentials",
    "diffing",
    "hashing",
    "inspection",
    "matching",
    "metadata",
    "tiling",
    "types",
    "verifying",
    "viewing",
    "worlds"
);

/// Returns the files written.
pub fn export(folder: &Path) -> Result<Vec<PathBuf>> {
    std::fs::create_dir_all(folder.join("wit")).with_context(|| format!("Cannot create {}", folder.display()))?;
    let components =
        [&ANALYSIS, &EXTENDED, &PROVENANCE].map(|guest| (folder.join(format!("{}.wasm", guest.name)), guest.wasm));
    let write = |(path, bytes): (PathBuf, &[u8])| {
        std::fs::write(&path, bytes).with_context(|| format!("Cannot write {}", path.display())).map(|()| path)
    };
    components.into_iter().chain(WIT.map(|(name, bytes)| (folder.join(name), bytes))).map(write).collect()
}

//! `component export`: what another host needs to embed the analysis.

use crate::app::terminal::{Page, Printable};
use crate::app::tools::Reply;
use crate::engine::sandbox::{ANALYSIS, DOCUMENTS, EXTENDED, PROVENANCE};
use crate::engine::text::shown_path;
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};

macro_rules! wit {
    ($($name:literal),*) => {
        [$((concat!("wit/", $name, ".wit"), include_bytes!(concat!("../../../../wit/", $name, ".wit")) as &[u8])),*]
    };
}

const WIT: [(&str, &[u8]); 15] = wit!(
    "credentials",
    "diffing",
    "examining",
    "hashing",
    "inspection",
    "matching",
    "metadata",
    "reading",
    "relating",
    "tiling",
    "types",
    "unpacking",
    "verifying",
    "viewing",
    "worlds"
);

#[derive(serde::Serialize)]
pub struct Exported {
    files: Vec<String>,
}

impl Printable for Exported {
    fn print(&self, page: &mut Page) {
        self.files.iter().for_each(|file| _ = page.wrote(Some(file)));
    }
}

pub fn export(folder: &Path) -> Result<Reply<Exported>> {
    std::fs::create_dir_all(folder.join("wit")).with_context(|| format!("Cannot create {}", folder.display()))?;
    let components = [&ANALYSIS, &DOCUMENTS, &EXTENDED, &PROVENANCE]
        .map(|guest| (folder.join(format!("{}.wasm", guest.name)), guest.wasm));
    let write = |(path, bytes): (PathBuf, &[u8])| {
        std::fs::write(&path, bytes)
            .with_context(|| format!("Cannot write {}", path.display()))
            .map(|()| shown_path(&path))
    };
    let files = components.into_iter().chain(WIT.map(|(name, bytes)| (folder.join(name), bytes))).map(write);
    Ok(Reply::new(shown_path(folder), Vec::new(), Exported { files: files.collect::<Result<_>>()? }))
}

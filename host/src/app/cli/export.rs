//! `component export`: what another host needs to embed the analysis.

use crate::app::terminal::{Page, Printable};
use crate::app::tools::Reply;
use crate::engine::base::text::shown_path;
use crate::engine::sandbox::COMPONENTS;
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};

/// Each file of `wit/` stands with its name. `host/build.rs` lists them.
const WIT: &[(&str, &[u8])] = &include!(concat!(env!("OUT_DIR"), "/wit_files.rs"));

#[derive(serde::Serialize)]
pub struct Exported {
    files: Vec<String>,
}

impl Printable for Exported {
    fn print(&self, page: &mut Page) {
        for file in &self.files {
            page.wrote(Some(file));
        }
    }
}

pub fn export(folder: &Path) -> Result<Reply<Exported>> {
    std::fs::create_dir_all(folder.join("wit")).with_context(|| format!("Cannot create {}", folder.display()))?;
    let components =
        COMPONENTS.iter().map(|component| (folder.join(format!("{}.wasm", component.name)), component.wasm));
    let write = |(path, bytes): (PathBuf, &[u8])| {
        std::fs::write(&path, bytes)
            .with_context(|| format!("Cannot write {}", path.display()))
            .map(|()| shown_path(&path))
    };
    let files = components.chain(WIT.iter().map(|&(name, bytes)| (folder.join("wit").join(name), bytes))).map(write);
    Ok(Reply::new(shown_path(folder), Vec::new(), Exported { files: files.collect::<Result<_>>()? }))
}

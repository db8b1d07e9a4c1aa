//! `cache show` and `cache clear`: what we keep on this machine.

use crate::app::App;
use crate::app::terminal::{Page, Printable};
use crate::app::tools::Reply;
use crate::engine::base::text::{count, shown_path};
use crate::engine::contents::{FolderFile, Tree};
use crate::{Error, Folder, Result};
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Store {
    /// Names, hashes and thumbnails of scanned files
    Index,
    /// Pictures in the output folder that nobody gave a name to
    Output,
}

#[derive(serde::Serialize)]
struct Usage {
    path: String,
    files: usize,
    bytes: u64,
}

#[derive(serde::Serialize)]
pub struct Kept {
    index: Usage,
    /// Distinct ones.
    indexed_pictures: u64,
    indexed_folders: Vec<String>,
    output: Usage,
    components: Usage,
}

impl Usage {
    fn of(path: &Path, files: &[FolderFile]) -> Self {
        Self { path: shown_path(path), files: files.len(), bytes: files.iter().map(|file| file.length).sum() }
    }

    fn in_words(&self) -> String {
        format!("{:.1} MB in {}, at {}", self.bytes as f64 / 1e6, count(self.files, "file"), self.path)
    }
}

impl Printable for Kept {
    fn print(&self, page: &mut Page) {
        page.row("index", self.index.in_words());
        page.row(
            "",
            format!("{} from {}", count(self.indexed_pictures, "picture"), count(self.indexed_folders.len(), "folder")),
        );
        for folder in &self.indexed_folders {
            page.row("", folder);
        }
        page.row("output", self.output.in_words()).row("compiled code", self.components.in_words());
    }
}

/// Gives the files of a folder, or none if it is not there.
fn files_in(path: &Path) -> Vec<FolderFile> {
    Folder::open(path).ok().and_then(|folder| Tree::of(&folder).ok()).unwrap_or_default().files
}

/// The output folder also holds reports and pictures that a user has named, and perhaps files of their own.
fn passing_outputs(app: &App) -> Vec<FolderFile> {
    let mut files = files_in(&app.outputs.folder);
    files.retain(|file| app.outputs.is_passing(&file.path));
    files
}

pub fn show(app: &App) -> Result<Reply<Kept>> {
    let cache: PathBuf = app.settings.engine.cache_dir.clone().unwrap_or_default();
    let (contents, mut warnings) = (app.engine.index_contents(), Vec::new());
    let contents = contents.inspect_err(|error| warnings.push(error.message.clone())).unwrap_or_default();
    let [index, components] =
        ["index", "components"].map(|name| Usage::of(&cache.join(name), &files_in(&cache.join(name))));
    let kept = Kept {
        index,
        indexed_pictures: contents.pictures,
        indexed_folders: contents.folders.iter().map(|folder| shown_path(folder)).collect(),
        output: Usage::of(&app.outputs.folder, &passing_outputs(app)),
        components,
    };
    Ok(Reply::new("Kept on this machine".into(), warnings, kept))
}

/// Clears one store, or both without `only`. Returns what is left.
pub fn clear(app: &App, only: Option<Store>) -> Result<Reply<Kept>> {
    if only != Some(Store::Output) {
        app.engine.clear_index()?;
    }
    if only != Some(Store::Index) {
        for path in passing_outputs(app).iter().map(|file| app.outputs.folder.join(&file.path)) {
            let failed = |error| Error::invalid(format!("{} cannot be removed: {error}.", shown_path(&path)));
            std::fs::remove_file(&path).map_err(failed)?;
        }
    }
    show(app)
}

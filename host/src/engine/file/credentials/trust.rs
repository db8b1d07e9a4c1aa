//! The folder of C2PA trust lists.

use crate::engine::base::text::printable;
use crate::engine::base::{Error, Result};
use crate::engine::sandbox::api::credentials::{ListKind, TrustList};
use std::io;
use std::path::Path;

pub const OFFICIAL_SIGNERS: &str = "C2PA-TRUST-LIST.pem";
pub const OFFICIAL_TIME_STAMPS: &str = "C2PA-TSA-TRUST-LIST.pem";
pub const INTERIM_ANCHORS: &str = "anchors.pem";
pub const INTERIM_SIGNERS: &str = "allowed.pem";
pub const INTERIM_KEY_USAGES: &str = "store.cfg";

/// Gives what a file is for, going by its name. None for any other file.
pub fn kind_of(name: &str) -> Option<ListKind> {
    let name = name.to_lowercase();
    let (stem, extension) = name.rsplit_once('.').filter(|_| !name.starts_with('.'))?;
    let has_word = |wanted| stem.split(|c: char| !c.is_alphabetic()).any(|word| word == wanted);
    match extension {
        "pem" if has_word("tsa") => Some(ListKind::TimeStampAnchors),
        "pem" if has_word("allowed") => Some(ListKind::Signers),
        "pem" => Some(ListKind::SignerAnchors),
        "cfg" => Some(ListKind::KeyUsages),
        _ => None,
    }
}

/// The official list first, so that it is the one named when several vouch for a signer.
pub fn load(folder: &Path) -> Result<Vec<TrustList>> {
    let unreadable = |path: &Path, error: io::Error| {
        Error::invalid(format!("The trust list {} cannot be read: {error}.", printable(&path.to_string_lossy(), 300)))
    };
    let entries = match folder.read_dir() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.map_err(|error| unreadable(folder, error))?,
    };
    let mut lists = Vec::new();
    for entry in entries.flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        let Some(kind) = kind_of(&name) else { continue };
        let text = std::fs::read_to_string(entry.path()).map_err(|error| unreadable(&entry.path(), error))?;
        let text = text.trim_start_matches('\u{feff}').lines().flat_map(|line| [line.trim(), "\n"]).collect();
        lists.push(TrustList { name, kind, text });
    }
    lists.sort_by_key(|list| (list.name != OFFICIAL_SIGNERS, list.name.clone()));
    Ok(lists)
}

//! The token that an HTTP server makes for itself, so that no other user of the machine can call it.

use crate::engine::base::{create_private_dir, lock_folder};
use anyhow::{Result, anyhow};
use secrecy::SecretString;
use std::io::Write;
use std::path::Path;

const RANDOM_BYTES: usize = 32;

/// A token that another user could have read or planted is no secret.
#[cfg(unix)]
fn is_private(metadata: &std::fs::Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    metadata.uid() == rustix::process::geteuid().as_raw() && metadata.mode() & 0o077 == 0
}

/// A user's own folders are private there.
#[cfg(not(unix))]
fn is_private(_: &std::fs::Metadata) -> bool {
    true
}

fn stored(path: &Path) -> Option<String> {
    path.symlink_metadata().ok().filter(|metadata| metadata.is_file() && is_private(metadata))?;
    let token = std::fs::read_to_string(path).ok()?.trim().to_owned();
    (hex::decode(&token).ok()?.len() == RANDOM_BYTES).then_some(token)
}

/// Gives the token in this file. If there is none that is private, it makes one.
pub fn kept_in(path: &Path) -> Result<SecretString> {
    let folder = path.parent().unwrap_or(Path::new("."));
    create_private_dir(folder)?;
    // Two servers that start together must end up with the same one.
    let _lock = lock_folder(folder)?;
    if let Some(token) = stored(path) {
        return Ok(token.into());
    }
    let mut random = [0; RANDOM_BYTES];
    getrandom::fill(&mut random).map_err(|error| anyhow!("{error}"))?;
    let (token, mut file) = (hex::encode(random), tempfile::NamedTempFile::new_in(folder)?);
    writeln!(file, "{token}")?;
    file.persist(path)?;
    Ok(token.into())
}

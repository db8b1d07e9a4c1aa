//! Keeps compiled components between runs. Any trouble with it only costs a compilation.

use crate::engine::base::lock_folder;
use std::fs::{File, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{Read, Write};
use std::path::Path;
use std::time::Duration;
use wasmtime::Engine;
use wasmtime::component::Component;

/// Other versions' entries are removed once they are this old.
const STALE: Duration = Duration::from_secs(7 * 24 * 3600);

/// An entry is native code, so nobody else may have been able to write it.
#[cfg(unix)]
fn is_ours(metadata: &Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    metadata.uid() == rustix::process::geteuid().as_raw() && metadata.mode() & 0o022 == 0
}

/// The default folder lies in the user's profile, whose access list covers it.
#[cfg(not(unix))]
fn is_ours(_: &Metadata) -> bool {
    true
}

/// Ties the code to the entry's name, so that a renamed entry is a damaged one.
fn checksum(name: &str, code: &[u8]) -> [u8; 4] {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(name.as_bytes());
    hasher.update(code);
    hasher.finalize().to_le_bytes()
}

#[allow(unsafe_code, reason = "wasmtime cannot validate compiled code")]
fn load(engine: &Engine, folder: &Path, name: &str) -> Option<Component> {
    let mut file = File::open(folder.join(name)).ok()?;
    file.metadata().ok().filter(is_ours)?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).ok()?;
    let (code, _) = bytes.split_last_chunk().filter(|(code, sum)| **sum == checksum(name, code))?;
    // SAFETY: only this user could write the file, and the checksum of our private copy shows that
    // it is what `store` wrote under this name.
    unsafe { Component::deserialize(engine, code) }.ok()
}

fn store(component: &Component, folder: &Path, name: &str) -> wasmtime::Result<()> {
    let code = component.serialize()?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(&code)?;
    file.write_all(&checksum(name, &code))?;
    for entry in folder.read_dir()?.flatten() {
        if entry.metadata()?.accessed()?.elapsed().is_ok_and(|age| age > STALE) {
            std::fs::remove_file(entry.path())?;
        }
    }
    file.persist(folder.join(name))?;
    Ok(())
}

/// On threads of its own: a forked process has none of the threads of rayon's shared pool.
fn compile(engine: &Engine, wasm: &[u8]) -> wasmtime::Result<Component> {
    rayon::ThreadPoolBuilder::new().build()?.install(|| Component::new(engine, wasm))
}

/// `label` changes whenever `wasm` does.
pub fn component(engine: &Engine, cache: Option<&Path>, label: &str, wasm: &[u8]) -> wasmtime::Result<Component> {
    let Some(cache) = cache else { return compile(engine, wasm) };
    let mut engine_hash = DefaultHasher::new();
    engine.precompile_compatibility_hash().hash(&mut engine_hash);
    let (folder, name) = (cache.join("components"), format!("{label}-{:016x}.cwasm", engine_hash.finish()));
    if let Some(component) = load(engine, &folder, &name) {
        return Ok(component);
    }
    // A second process waits for the first one's entry instead of compiling beside it.
    let lock = lock_folder(&folder);
    if let Some(component) = lock.as_ref().ok().and_then(|_| load(engine, &folder, &name)) {
        return Ok(component);
    }
    tracing::info!("Compiling a sandbox component; later runs reuse it.");
    let component = compile(engine, wasm)?;
    if let Err(error) = store(&component, &folder, &name) {
        tracing::warn!("Could not keep it in {}: {error}", folder.display());
    }
    Ok(component)
}

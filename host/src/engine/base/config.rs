//! An engine's folders and limits.

use etcetera::BaseStrategy;
use std::path::PathBuf;
use std::time::Duration;

/// An engine's folders and limits. Start from `Config::default()`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Config {
    /// This folder keeps compiled components and the search index. Without it each process compiles for some seconds.
    pub cache_dir: Option<PathBuf>,
    /// This folder holds the C2PA trust lists. Without it no signer is trusted.
    pub trust_dir: Option<PathBuf>,
    /// One image's analysis may take this long.
    pub timeout: Duration,
    /// The largest file that is read.
    pub max_file_bytes: u64,
    /// The largest image that is decoded.
    pub max_pixels: u64,
    /// All calls that run at one time share this much memory.
    pub max_memory_bytes: u64,
}

/// Our folder among the user's data, and among their caches.
pub fn user_folders() -> Option<(PathBuf, PathBuf)> {
    let user = etcetera::base_strategy::choose_native_strategy().ok()?;
    Some((user.data_dir().join("image-forensics"), user.cache_dir().join("image-forensics")))
}

impl Default for Config {
    /// The per-user folders and the limits of the command line.
    fn default() -> Self {
        let (data, cache_dir) = user_folders().unzip();
        Self {
            cache_dir,
            trust_dir: data.map(|data| data.join("trust")),
            timeout: Duration::from_secs(30),
            max_file_bytes: 256 << 20,
            max_pixels: 256_000_000,
            max_memory_bytes: 3 << 30,
        }
    }
}

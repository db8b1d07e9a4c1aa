//! The four NeuroVerify variables. No message here repeats a configured value.

use super::paths::{self, Subject};
use anyhow::{Context, Result, bail};
use secrecy::SecretString;
use std::path::PathBuf;

pub struct Config {
    pub key: SecretString,
    /// They are resolved, and have no duplicates.
    pub upload_dirs: Vec<PathBuf>,
    pub origin: String,
    pub concurrency: usize,
}

impl Config {
    /// The upload folders as they are named, for commands that upload nothing and only must not write there.
    pub fn named_dirs() -> Vec<PathBuf> {
        let list = std::env::var_os("NEURALDEFEND_MCP_ALLOWED_DIRS").unwrap_or_default();
        std::env::split_paths(&list).map(|dir| dir.to_string_lossy().trim().into()).collect()
    }

    /// Gives None when no variable is set.
    pub fn from_env() -> Result<Option<Self>> {
        let names = ["API_KEY", "MCP_ALLOWED_DIRS", "MCP_ENVIRONMENT", "MCP_MAX_CONCURRENCY"];
        let values = names.map(|name| {
            std::env::var_os(format!("NEURALDEFEND_{name}")).map(|value| value.to_string_lossy().trim().to_owned())
        });
        if values.iter().all(Option::is_none) {
            return Ok(None);
        }
        let [key, dirs, environment, concurrency] = values;
        let key = key.filter(|key| !key.is_empty()).context("NEURALDEFEND_API_KEY is required.")?;
        if !key.bytes().all(|b| (b' '..=b'~').contains(&b)) {
            bail!("NEURALDEFEND_API_KEY must be printable ASCII.");
        }
        let dirs = dirs.filter(|dirs| !dirs.is_empty()).context("NEURALDEFEND_MCP_ALLOWED_DIRS is required.")?;
        let entries: Vec<_> = dirs.split(if cfg!(windows) { ';' } else { ':' }).map(str::trim).collect();
        if entries.contains(&"") {
            bail!("NEURALDEFEND_MCP_ALLOWED_DIRS contains an empty entry.");
        }
        let mut upload_dirs = entries
            .into_iter()
            .map(paths::allowed_directory)
            .collect::<Result<Vec<_>, _>>()
            .map_err(|fault| anyhow::anyhow!(fault.message(Subject::Directory)))?;
        upload_dirs.sort();
        upload_dirs.dedup();
        let origin = match environment.map(|name| name.to_lowercase()).as_deref() {
            None | Some("production") => "https://deepscan.neuraldefend.com",
            Some("staging") => "https://stage.deepscan.neuraldefend.com",
            _ => bail!("NEURALDEFEND_MCP_ENVIRONMENT must be either 'production' or 'staging'."),
        };
        let concurrency = match concurrency.map_or(Ok(2), |text| text.parse::<i64>()) {
            Ok(count @ 1..=32) => count as usize,
            Err(error)
                if matches!(error.kind(), std::num::IntErrorKind::Empty | std::num::IntErrorKind::InvalidDigit) =>
            {
                bail!("NEURALDEFEND_MCP_MAX_CONCURRENCY must be a positive integer.")
            }
            _ => bail!("NEURALDEFEND_MCP_MAX_CONCURRENCY must be between 1 and 32."),
        };
        Ok(Some(Self { key: key.into(), upload_dirs, origin: origin.into(), concurrency }))
    }
}

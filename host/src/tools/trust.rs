//! The folder of C2PA trust lists, and its update.

use super::Tools;
use crate::error::{Error, Result, printable};
use crate::net::{self, BodyError};
use crate::sandbox::PROVENANCE;
use crate::sandbox::api::Provenance;
use crate::sandbox::api::credentials::Trust;
use anyhow::{Context, anyhow, bail};
use std::io;
use std::path::Path;

const OFFICIAL: &str = "https://raw.githubusercontent.com/c2pa-org/conformance-public/refs/heads/main/trust-list/";
const INTERIM: &str = "https://contentcredentials.org/trust/";
const LISTS: [(&str, &str); 4] = [
    (OFFICIAL, "C2PA-TRUST-LIST.pem"),
    (OFFICIAL, "C2PA-TSA-TRUST-LIST.pem"),
    (INTERIM, "anchors.pem"),
    (INTERIM, "store.cfg"),
];
const MAX_LIST_BYTES: u64 = 4 << 20;

/// A `.pem` file with the word TSA in its name vouches for time stamps only.
pub fn load(folder: &Path) -> Result<Trust> {
    let mut trust = Trust { anchors: String::new(), time_stamp_anchors: String::new(), key_usages: String::new() };
    let unreadable = |path: &Path, error: io::Error| {
        Error::invalid(format!("The trust list {} cannot be read: {error}.", printable(&path.to_string_lossy(), 300)))
    };
    let entries = match folder.read_dir() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(trust),
        entries => entries.map_err(|error| unreadable(folder, error))?,
    };
    for path in entries.flatten().map(|entry| entry.path()) {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let list = match name.rsplit_once('.') {
            Some((stem, _)) if stem.starts_with('.') => continue,
            Some((stem, "pem")) if stem.split(|c: char| !c.is_alphabetic()).any(|word| word == "tsa") => {
                &mut trust.time_stamp_anchors
            }
            Some((_, "pem")) => &mut trust.anchors,
            Some((_, "cfg")) => &mut trust.key_usages,
            _ => continue,
        };
        let text = std::fs::read_to_string(&path).map_err(|error| unreadable(&path, error))?;
        text.trim_start_matches('\u{feff}').lines().for_each(|line| list.extend([line.trim(), "\n"]));
    }
    Ok(trust)
}

/// Puts the folder `new` in the place of `old`, which then is at `new` if it existed.
fn swap(new: &Path, old: &Path) -> io::Result<()> {
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    if rustix::fs::renameat_with(rustix::fs::CWD, new, rustix::fs::CWD, old, rustix::fs::RenameFlags::EXCHANGE).is_ok()
    {
        return Ok(());
    }
    // Where two names cannot be exchanged, there is a moment with no list, but never half of one.
    let aside = new.with_extension("old");
    let had_one = std::fs::rename(old, &aside).is_ok();
    let result = std::fs::rename(new, old);
    if had_one {
        std::fs::rename(&aside, if result.is_ok() { new } else { old })?;
    }
    result
}

impl Tools {
    /// How many certificates or key usages a downloaded list holds.
    async fn validate(&self, name: &str, text: String) -> anyhow::Result<usize> {
        if name.ends_with(".pem") {
            let counted = self.sandbox.run(&PROVENANCE, move |store, instance| {
                Provenance::new(&mut *store, instance)?.forensics_image_credentials().call_count_anchors(store, &text)
            });
            return counted.await?.map(|count| count as usize).map_err(|why| anyhow!(printable(&why, 200)));
        }
        let usages: Vec<_> =
            text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("//")).collect();
        if usages.is_empty() || !usages.iter().all(|line| line.split('.').all(|arc| arc.parse::<u64>().is_ok())) {
            bail!("it is not a list of object identifiers");
        }
        Ok(usages.len())
    }

    /// Replaces the lists only once all of them are here and valid. Returns each one's name and size.
    pub async fn update_trust(&self) -> anyhow::Result<Vec<(&'static str, usize)>> {
        let client = net::client()?
            .timeout(self.settings.timeout)
            .https_only(true)
            .redirect(reqwest::redirect::Policy::limited(5))
            .build()?;
        let mut lists = Vec::new();
        for (base, name) in LISTS {
            let download = async {
                let bytes = match net::body(
                    client.get(format!("{base}{name}")).send().await?.error_for_status()?,
                    MAX_LIST_BYTES,
                    || (),
                )
                .await
                {
                    Ok(bytes) => bytes,
                    Err(BodyError::TooLarge(_)) => bail!("it is over {MAX_LIST_BYTES} bytes"),
                    Err(BodyError::Broken(error)) => bail!(error),
                };
                let text = String::from_utf8(bytes)?;
                Ok((name, self.validate(name, text.clone()).await?, text))
            };
            lists.push(
                download
                    .await
                    .with_context(|| format!("The trust lists are unchanged, because {name} could not be used"))?,
            );
        }
        let replace = || {
            crate::sandbox::create_private_dir(&self.settings.trust_dir)?;
            let folder = self.settings.trust_dir.canonicalize()?;
            let fresh = tempfile::Builder::new().prefix(".trust").tempdir_in(folder.parent().unwrap_or(&folder))?;
            // The user's own anchors stay.
            for entry in folder.read_dir()? {
                let entry = entry?;
                std::fs::copy(entry.path(), fresh.path().join(entry.file_name()))
                    .map_err(|error| io::Error::other(format!("{}: {error}", entry.path().display())))?;
            }
            lists.iter().try_for_each(|(name, _, text)| std::fs::write(fresh.path().join(name), text))?;
            std::fs::set_permissions(fresh.path(), folder.metadata()?.permissions())?;
            swap(fresh.path(), &folder)
        };
        replace().context("The trust lists are unchanged, because IMAGE_FORENSICS_TRUST_DIR could not be replaced")?;
        Ok(lists.into_iter().map(|(name, count, _)| (name, count)).collect())
    }
}

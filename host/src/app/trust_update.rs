//! Downloads the trust lists: on command, or when they are due and the operator has asked for that.

use super::net::{self, BodyError};
use super::terminal::{Page, Printable};
use super::tools::{Call, Reply};
use crate::engine::base::text::{printable, shown_path};
use crate::engine::file::trust::{
    INTERIM_ANCHORS, INTERIM_KEY_USAGES, INTERIM_SIGNERS, OFFICIAL_SIGNERS, OFFICIAL_TIME_STAMPS,
};
use anyhow::{Context, Result, bail};
use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

const OFFICIAL: &str = "https://raw.githubusercontent.com/c2pa-org/conformance-public/refs/heads/main/trust-list/";
const INTERIM: &str = "https://contentcredentials.org/trust/";
/// This is over ten times the largest list.
const MAX_LIST_BYTES: u64 = 4 << 20;
/// Signers join the lists every few weeks.
const REFRESH_AFTER: Duration = Duration::from_secs(7 * 24 * 3600);
/// So that a machine without a network does not wait on every call.
const RETRY_AFTER: Duration = Duration::from_secs(3600);

#[derive(serde::Serialize)]
struct Download {
    name: &'static str,
    /// Certificates or key usages.
    entries: usize,
    #[serde(skip)]
    text: String,
}

#[derive(serde::Serialize)]
pub struct Update {
    /// These were replaced.
    lists: Vec<Download>,
}

impl Printable for Update {
    fn print(&self, page: &mut Page) {
        for list in &self.lists {
            page.row(list.name, format!("{} entries", list.entries));
        }
    }
}

/// This says when an automatic update last failed, and why.
pub type LastFailure = std::sync::Mutex<Option<(Instant, String)>>;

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

/// All at once. Other files in the folder stay.
fn install(folder: &Path, downloads: &[Download]) -> io::Result<()> {
    crate::engine::base::create_private_dir(folder)?;
    let folder = folder.canonicalize()?;
    let fresh = tempfile::Builder::new().prefix(".trust").tempdir_in(folder.parent().unwrap_or(&folder))?;
    for entry in folder.read_dir()? {
        let entry = entry?;
        std::fs::copy(entry.path(), fresh.path().join(entry.file_name()))
            .map_err(|error| io::Error::other(format!("{}: {error}", entry.path().display())))?;
    }
    for list in downloads.iter() {
        std::fs::write(fresh.path().join(list.name), &list.text)?;
    }
    std::fs::set_permissions(fresh.path(), folder.metadata()?.permissions())?;
    swap(fresh.path(), &folder)
}

fn count_key_usages(text: &str) -> Result<usize> {
    let usages: Vec<_> =
        text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("//")).collect();
    if usages.is_empty() || !usages.iter().all(|line| line.split('.').all(|arc| arc.parse::<u64>().is_ok())) {
        bail!("it is not a list of object identifiers");
    }
    Ok(usages.len())
}

async fn fetch(client: &reqwest::Client, url: String) -> Result<String> {
    match net::body(client.get(url).send().await?.error_for_status()?, MAX_LIST_BYTES, || ()).await {
        Ok(bytes) => Ok(String::from_utf8(bytes)?),
        Err(BodyError::TooLarge(_)) => bail!("it is over {MAX_LIST_BYTES} bytes"),
        Err(BodyError::Broken(error)) => bail!(error),
    }
}

impl Call<'_> {
    fn download_list(&self, client: &reqwest::Client, base: &str, name: &'static str) -> Result<Download> {
        let text = self.wait(fetch(client, format!("{base}{name}")))??;
        let entries = match name {
            INTERIM_KEY_USAGES => count_key_usages(&text)?,
            _ => self.engine.count_certificates(&text)?,
        };
        Ok(Download { name, entries, text })
    }

    /// Changes nothing unless both official lists are here and valid. The interim list is being retired, so each
    /// of its files may fail alone.
    pub fn update_trust(&self) -> Result<Reply<Update>> {
        let redirects = reqwest::redirect::Policy::limited(5);
        let builder = net::client()?.timeout(self.engine.config().timeout).https_only(true).redirect(redirects);
        let client = self.app.settings.proxy.iter().cloned().fold(builder, reqwest::ClientBuilder::proxy).build()?;
        let (mut downloads, mut warnings) = (Vec::new(), Vec::new());
        for name in [OFFICIAL_SIGNERS, OFFICIAL_TIME_STAMPS] {
            let list = self.download_list(&client, OFFICIAL, name);
            downloads.push(
                list.with_context(|| format!("The trust lists are unchanged, because {name} could not be used"))?,
            );
        }
        for name in [INTERIM_ANCHORS, INTERIM_SIGNERS, INTERIM_KEY_USAGES] {
            match self.download_list(&client, INTERIM, name) {
                Ok(list) => downloads.push(list),
                Err(error) => warnings.push(printable(
                    &format!("The interim list's {name} could not be used, so any earlier copy stays: {error:#}"),
                    500,
                )),
            }
        }
        install(&self.app.settings.trust_dir, &downloads)
            .context("The trust lists are unchanged, because IMAGE_FORENSICS_TRUST_DIR could not be replaced")?;
        Ok(Reply::new(shown_path(&self.app.settings.trust_dir), warnings, Update { lists: downloads }))
    }

    /// Updates lists that are missing or old, if the setting asks for it. Returns a warning if that failed.
    pub fn refresh_trust(&self) -> Option<String> {
        self.app.settings.trust_auto_update.then_some(())?;
        let mut last_failure = self.app.trust_failure.lock().expect("no holder panics");
        let written = self.app.settings.trust_dir.join(OFFICIAL_SIGNERS).metadata().and_then(|file| file.modified());
        if written.is_ok_and(|time| time.elapsed().unwrap_or_default() < REFRESH_AFTER) {
            return None;
        }
        if last_failure.as_ref().is_none_or(|(time, _)| time.elapsed() > RETRY_AFTER) {
            let failure = self.update_trust().err().filter(|_| !self.watch.cancellation.is_cancelled());
            *last_failure = failure.map(|error| (Instant::now(), printable(&format!("{error:#}"), 500)));
        }
        last_failure.as_ref().map(|(_, warning)| warning.clone())
    }
}

//! Notices variables that were meant for us and are misspelt.

use crate::engine::base::text::printable;
use anyhow::{Result, bail};

const PREFIX: &str = "IMAGE_FORENSICS_";
/// A server without these is open to more than its operator meant.
const GUARDS: [&str; 2] = ["IMAGE_FORENSICS_POLICY", "IMAGE_FORENSICS_TOKEN"];
/// Letters that are wrong, missing or swapped.
const MAX_SLIPS: usize = 2;

/// The known name that was probably meant.
fn meant<'a>(name: &str, known: &'a [String]) -> Option<&'a str> {
    let name = name.to_uppercase().replace('-', "_");
    let slips = |setting: &str| {
        if !setting.starts_with(PREFIX) {
            return (name.strip_prefix(PREFIX) == Some(setting)).then_some(0);
        }
        if name.starts_with(setting) {
            return Some(MAX_SLIPS);
        }
        // Every command's start passes each variable through here, and most are far shorter.
        if name.chars().count().abs_diff(setting.len()) > MAX_SLIPS {
            return None;
        }
        Some(strsim::damerau_levenshtein(&name, setting)).filter(|&slips| slips <= MAX_SLIPS)
    };
    known.iter().filter_map(|setting| Some((slips(setting)?, setting.as_str()))).min().map(|(_, setting)| setting)
}

/// Most are only warned of, since Kubernetes sets `IMAGE_FORENSICS_PORT` and others for a service of our name.
pub fn check(known: &[String], is_server: bool, is_set: impl Fn(&str) -> bool) -> Result<()> {
    for name in std::env::vars_os().map(|(name, _)| printable(&name.to_string_lossy(), 100)) {
        // Windows takes a name in either case.
        if known.iter().any(|setting| *setting == name || cfg!(windows) && setting.eq_ignore_ascii_case(&name)) {
            continue;
        }
        match meant(&name, known) {
            Some(guard) if is_server && GUARDS.contains(&guard) && !is_set(guard) => {
                bail!("{name} is no setting, and the server would run without it. Did you mean {guard}?")
            }
            Some(setting) => tracing::warn!("{name} is no setting, and is ignored. Did you mean {setting}?"),
            None if name.starts_with(PREFIX) => tracing::warn!("{name} is no setting, and is ignored."),
            None => {}
        }
    }
    Ok(())
}

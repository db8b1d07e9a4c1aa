//! Settings: each is a flag and an environment variable, checked once at start-up.

use crate::app::source::address::PrivateHosts;
use crate::engine::text::printable;
use crate::{Config, engine};
use anyhow::{Context, Result, anyhow, bail};
use secrecy::SecretString;
use std::ffi::OsString;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// What the user typed. An empty value is the same as none.
#[derive(clap::Args, Default)]
#[command(next_help_heading = "Settings")]
pub struct Flags {
    /// Load variables from this file; those already set win
    #[arg(long, global = true, value_name = "PATH")]
    pub env_file: Option<PathBuf>,
    /// HTTP port [default: 8080]
    #[arg(long, global = true, env = "PORT", allow_negative_numbers = true)]
    port: Option<OsString>,
    /// Largest download or data: URL [default: 10485760]
    #[arg(long, global = true, env = "MAX_IMAGE_BYTES", value_name = "BYTES", allow_negative_numbers = true)]
    max_image_bytes: Option<OsString>,
    /// For one download, and again for one image's analysis [default: 30]
    #[arg(long, global = true, env = "REQUEST_TIMEOUT", value_name = "SECONDS", allow_negative_numbers = true)]
    request_timeout: Option<OsString>,
    /// Folders that MCP tools may read, split like PATH
    #[arg(long, global = true, env = "IMAGE_FORENSICS_ALLOWED_DIRS", value_name = "DIRS")]
    allowed_dirs: Vec<OsString>,
    /// Largest local file [default: 268435456]
    #[arg(long, global = true, env = "IMAGE_FORENSICS_MAX_FILE_BYTES", value_name = "BYTES")]
    max_file_bytes: Option<OsString>,
    /// Largest image [default: 256000000]
    #[arg(long, global = true, env = "IMAGE_FORENSICS_MAX_PIXELS", value_name = "PIXELS")]
    max_pixels: Option<OsString>,
    /// Memory of all sandboxes together [default: 3221225472]
    #[arg(long, global = true, env = "IMAGE_FORENSICS_MAX_MEMORY_BYTES", value_name = "BYTES")]
    max_memory_bytes: Option<OsString>,
    /// Comma-separated hosts that may be fetched although they are not public
    #[arg(long, global = true, env = "IMAGE_FORENSICS_PRIVATE_HOSTS", value_name = "HOSTS")]
    private_hosts: Option<OsString>,
    /// Where pictures are written
    #[arg(long, global = true, env = "IMAGE_FORENSICS_OUTPUT_DIR", value_name = "DIR")]
    output_dir: Option<OsString>,
    /// Compiled components and the search index
    #[arg(long, global = true, env = "IMAGE_FORENSICS_CACHE_DIR", value_name = "DIR")]
    cache_dir: Option<OsString>,
    /// TOML file that allows, denies, limits or asks approval for each MCP tool
    #[arg(long, global = true, env = "IMAGE_FORENSICS_POLICY", value_name = "PATH")]
    policy: Option<OsString>,
    /// C2PA trust lists: *.pem anchors and a *.cfg of key usages
    #[arg(long, global = true, env = "IMAGE_FORENSICS_TRUST_DIR", value_name = "DIR")]
    trust_dir: Option<OsString>,
    /// Download the trust lists when they are missing or a week old [default: false]
    #[arg(long, global = true, env = "IMAGE_FORENSICS_TRUST_AUTO_UPDATE", value_name = "BOOL")]
    trust_auto_update: Option<OsString>,
}

pub struct Settings {
    pub port: u16,
    pub max_image_bytes: u64,
    pub allowed_dirs: Vec<PathBuf>,
    pub engine: Config,
    pub private_hosts: PrivateHosts,
    pub output_dir: PathBuf,
    pub token: Option<SecretString>,
    pub policy: Option<PathBuf>,
    pub trust_dir: PathBuf,
    pub trust_auto_update: bool,
}

/// Must run before any thread starts, because it sets variables.
pub fn load_env_file(path: &Path) -> Result<()> {
    let loaded = dotenvy::from_path(path).map_err(|error| match error {
        // The line may hold a secret, so only its name is repeated.
        dotenvy::Error::LineParse(line, _) => {
            let text = std::fs::read_to_string(path).unwrap_or_default();
            let number = text
                .lines()
                .position(|own| own.contains(line.lines().next().unwrap_or_default()))
                .map_or(0, |at| at + 1);
            anyhow!("line {number} is not NAME=value; put single quotes around a value with spaces or backslashes")
        }
        other => anyhow!(other),
    });
    loaded.with_context(|| format!("--env-file {}", path.display()))
}

fn given(value: Option<OsString>) -> Option<OsString> {
    value.filter(|value| !value.to_string_lossy().trim().is_empty())
}

fn number(name: &str, value: Option<OsString>, default: u64, range: RangeInclusive<u64>) -> Result<u64> {
    let Some(text) = given(value).map(|value| value.to_string_lossy().into_owned()) else { return Ok(default) };
    let parsed = text.trim().parse().ok().filter(|number| range.contains(number));
    parsed.with_context(|| {
        format!(
            "{name} must be a whole number from {} to {}, not \"{}\".",
            range.start(),
            range.end(),
            printable(&text, 60)
        )
    })
}

fn switch(name: &str, value: Option<OsString>) -> Result<bool> {
    match given(value).map(|value| value.to_string_lossy().trim().to_lowercase()).as_deref() {
        None | Some("false" | "0" | "no" | "off") => Ok(false),
        Some("true" | "1" | "yes" | "on") => Ok(true),
        Some(other) => bail!("{name} must be true or false, not \"{}\".", printable(other, 60)),
    }
}

fn folder(name: &str, value: Option<OsString>, base: Option<PathBuf>, leaf: &str) -> Result<PathBuf> {
    let default = || base.map(|base| base.join(leaf));
    let path = given(value)
        .map(PathBuf::from)
        .or_else(default)
        .with_context(|| format!("{name} must be set: there is no home folder."))?;
    if path.exists() && !path.is_dir() {
        bail!("{name} must be a folder, and {} is not.", path.display());
    }
    std::path::absolute(path).context(name.to_owned())
}

impl Settings {
    pub fn new(flags: Flags) -> Result<Self> {
        const GIB: u64 = 1 << 30;
        let seconds =
            given(flags.request_timeout).map_or(Some(30.0), |text| text.to_string_lossy().trim().parse::<f64>().ok());
        let seconds = seconds.filter(|seconds| (0.001..=86_400.0).contains(seconds));
        let token =
            given(std::env::var_os("IMAGE_FORENSICS_TOKEN")).map(|token| token.to_string_lossy().trim().to_owned());
        if token.as_ref().is_some_and(|token| !token.bytes().all(|b| b.is_ascii_graphic())) {
            bail!("IMAGE_FORENSICS_TOKEN must be printable ASCII without spaces.");
        }
        let ((data, cache), defaults) = (engine::user_folders().unzip(), Config::default());
        let hosts = flags.private_hosts.unwrap_or_default();
        let trust_dir = folder("IMAGE_FORENSICS_TRUST_DIR", flags.trust_dir, data.clone(), "trust")?;
        let memory_range = 8 << 20..=1024 * GIB;
        let engine = Config {
            cache_dir: Some(folder("IMAGE_FORENSICS_CACHE_DIR", flags.cache_dir, cache, "")?),
            trust_dir: Some(trust_dir.clone()),
            timeout: Duration::from_secs_f64(
                seconds.context("REQUEST_TIMEOUT must be a number of seconds from 0.001 to 86400.")?,
            ),
            max_file_bytes: number(
                "IMAGE_FORENSICS_MAX_FILE_BYTES",
                flags.max_file_bytes,
                defaults.max_file_bytes,
                1..=2 * GIB,
            )?,
            max_pixels: number("IMAGE_FORENSICS_MAX_PIXELS", flags.max_pixels, defaults.max_pixels, 1..=4_000_000_000)?,
            max_memory_bytes: number(
                "IMAGE_FORENSICS_MAX_MEMORY_BYTES",
                flags.max_memory_bytes,
                defaults.max_memory_bytes,
                memory_range,
            )?,
        };
        let allowed_dirs = flags.allowed_dirs.iter().flat_map(std::env::split_paths);
        Ok(Self {
            port: number("PORT", flags.port, 8080, 0..=65535)? as u16,
            max_image_bytes: number("MAX_IMAGE_BYTES", flags.max_image_bytes, 10 << 20, 1..=2 * GIB)?,
            allowed_dirs: allowed_dirs.filter(|dir| !dir.as_os_str().is_empty()).collect(),
            engine,
            private_hosts: PrivateHosts::parse(&hosts.to_string_lossy()).context("IMAGE_FORENSICS_PRIVATE_HOSTS")?,
            output_dir: folder("IMAGE_FORENSICS_OUTPUT_DIR", flags.output_dir, data, "output")?,
            token: token.map(Into::into),
            policy: given(flags.policy).map(Into::into),
            trust_dir,
            trust_auto_update: switch("IMAGE_FORENSICS_TRUST_AUTO_UPDATE", flags.trust_auto_update)?,
        })
    }
}

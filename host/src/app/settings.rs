//! Settings: each is a flag and an environment variable, checked once at start-up.

use crate::app::source::address::PrivateHosts;
use crate::app::spelling;
use crate::engine::base::text::printable;
use crate::{Config, engine};
use anyhow::{Context, Result, anyhow, bail};
use secrecy::SecretString;
use std::ffi::OsString;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::Duration;

const GIB: u64 = 1 << 30;
/// Most clients give up on a call after 60 seconds, and what was begun before this must still end.
const ANSWER_WITHIN: Duration = Duration::from_secs(40);
const TOKEN: &str = "IMAGE_FORENSICS_TOKEN";

/// This is what the user typed. An empty value is the same as none.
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
    /// After this an MCP inspection or review answers with what it has [default: 40]
    #[arg(long, global = true, env = "IMAGE_FORENSICS_ANSWER_WITHIN", value_name = "SECONDS")]
    answer_within: Option<OsString>,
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
    /// HTTP proxy for downloads. It looks names up itself, which weakens the guard against private addresses
    #[arg(long, global = true, env = "IMAGE_FORENSICS_PROXY", value_name = "URL", hide_env_values = true)]
    proxy: Option<OsString>,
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
    /// Only `serve --http` reads it, so only that minds a bad one.
    pub port: Result<u16, String>,
    pub max_image_bytes: u64,
    pub answer_within: Duration,
    pub allowed_dirs: Vec<PathBuf>,
    pub engine: Config,
    pub private_hosts: PrivateHosts,
    pub proxy: Option<reqwest::Proxy>,
    pub output_dir: PathBuf,
    pub token: Option<SecretString>,
    pub policy: Option<PathBuf>,
    pub trust_dir: PathBuf,
    pub trust_auto_update: bool,
}

/// Must run before any thread starts, because it sets variables.
pub fn load_env_file(path: &Path) -> Result<()> {
    let path = &with_home(path);
    let loaded = dotenvy::from_path(path).map_err(|error| match error {
        // The line may hold a secret, so only its name is repeated.
        dotenvy::Error::LineParse(line, _) => {
            let text = std::fs::read_to_string(path).unwrap_or_default();
            let number = text
                .lines()
                .position(|candidate| candidate.contains(line.lines().next().unwrap_or_default()))
                .map_or(0, |at| at + 1);
            anyhow!("line {number} is not NAME=value; put single quotes around a value with spaces or backslashes")
        }
        other => anyhow!(other),
    });
    loaded.with_context(|| format!("--env-file {}", path.display()))
}

/// A client's JSON has no shell to expand a leading `~`.
pub fn with_home(path: impl AsRef<Path>) -> PathBuf {
    let below = path.as_ref().strip_prefix("~").ok().zip(std::env::home_dir());
    below.map_or_else(|| path.as_ref().into(), |(rest, home)| home.join(rest))
}

/// For a variable whose name other programs use too. A value that is not ours stops a server, and no other command.
fn shared<T>(
    name: &str,
    value: Option<OsString>,
    is_server: bool,
    parse: fn(&str, Option<OsString>) -> Result<T>,
) -> Result<T> {
    let is_inherited = !is_server && std::env::var_os(name) == value;
    match parse(name, value) {
        Err(error) if is_inherited => {
            tracing::warn!("{error} The default is used.");
            parse(name, None)
        }
        parsed => parsed,
    }
}

fn seconds(name: &str, value: Option<OsString>, default: Duration) -> Result<Duration> {
    let Some(text) = given(value) else { return Ok(default) };
    let seconds = text.to_string_lossy().trim().parse().ok().filter(|seconds| (0.001..=86_400.0).contains(seconds));
    seconds
        .map(Duration::from_secs_f64)
        .with_context(|| format!("{name} must be a number of seconds from 0.001 to 86400."))
}

fn token() -> Result<Option<SecretString>> {
    let token = given(std::env::var_os(TOKEN)).map(|token| token.to_string_lossy().trim().to_owned());
    if token.as_ref().is_some_and(|token| !token.bytes().all(|b| b.is_ascii_graphic())) {
        bail!("{TOKEN} must be printable ASCII without spaces.");
    }
    Ok(token.map(Into::into))
}

/// Its value may hold a password, so it is not repeated.
fn proxy(value: OsString) -> Result<reqwest::Proxy> {
    let url =
        url::Url::parse(value.to_string_lossy().trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.and_then(|url| reqwest::Proxy::all(url).ok())
        .context("IMAGE_FORENSICS_PROXY must be a URL such as http://proxy.example.com:3128.")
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
        .map(with_home)
        .or_else(default)
        .with_context(|| format!("{name} must be set: there is no home folder."))?;
    if path.exists() && !path.is_dir() {
        bail!("{name} must be a folder, and {} is not.", path.display());
    }
    std::path::absolute(path).context(name.to_owned())
}

/// Every variable that we read.
fn variables() -> Vec<String> {
    let flags = <Flags as clap::Args>::augment_args(clap::Command::new(""));
    let names = flags.get_arguments().filter_map(|flag| flag.get_env()?.to_str());
    names.chain([TOKEN, "IMAGE_FORENSICS_PERF_MAP"]).map(String::from).collect()
}

impl Flags {
    fn engine(&mut self, is_server: bool, trust_dir: &Path, cache: Option<PathBuf>) -> Result<Config> {
        let Config { max_file_bytes, max_pixels, max_memory_bytes, .. } = Config::default();
        let [file, pixels, memory] =
            [&mut self.max_file_bytes, &mut self.max_pixels, &mut self.max_memory_bytes].map(Option::take);
        Ok(Config {
            cache_dir: Some(folder("IMAGE_FORENSICS_CACHE_DIR", self.cache_dir.take(), cache, "")?),
            trust_dir: Some(trust_dir.into()),
            timeout: shared("REQUEST_TIMEOUT", self.request_timeout.take(), is_server, |name, value| {
                seconds(name, value, Config::default().timeout)
            })?,
            max_file_bytes: number("IMAGE_FORENSICS_MAX_FILE_BYTES", file, max_file_bytes, 1..=2 * GIB)?,
            max_pixels: number("IMAGE_FORENSICS_MAX_PIXELS", pixels, max_pixels, 1..=4_000_000_000)?,
            max_memory_bytes: number(
                "IMAGE_FORENSICS_MAX_MEMORY_BYTES",
                memory,
                max_memory_bytes,
                8 << 20..=1024 * GIB,
            )?,
        })
    }
}

impl Settings {
    pub fn new(mut flags: Flags, is_server: bool) -> Result<Self> {
        let (token, policy) = (token()?, given(flags.policy.take()).map(with_home));
        spelling::check(
            &variables(),
            is_server,
            |name| if name == TOKEN { token.is_some() } else { policy.is_some() },
        )?;
        let (data, cache) = engine::base::user_folders().unzip();
        let trust_dir = folder("IMAGE_FORENSICS_TRUST_DIR", flags.trust_dir.take(), data.clone(), "trust")?;
        let (engine, hosts) = (flags.engine(is_server, &trust_dir, cache)?, flags.private_hosts.unwrap_or_default());
        let allowed_dirs = flags.allowed_dirs.iter().flat_map(std::env::split_paths);
        let download_limit = |name: &str, value| number(name, value, 10 << 20, 1..=2 * GIB);
        Ok(Self {
            port: number("PORT", flags.port, 8080, 0..=65535)
                .map(|port| port as u16)
                .map_err(|error| error.to_string()),
            max_image_bytes: shared("MAX_IMAGE_BYTES", flags.max_image_bytes, is_server, download_limit)?,
            answer_within: seconds("IMAGE_FORENSICS_ANSWER_WITHIN", flags.answer_within, ANSWER_WITHIN)?,
            allowed_dirs: allowed_dirs.filter(|dir| !dir.as_os_str().is_empty()).map(with_home).collect(),
            engine,
            private_hosts: PrivateHosts::parse(&hosts.to_string_lossy()).context("IMAGE_FORENSICS_PRIVATE_HOSTS")?,
            proxy: given(flags.proxy).map(proxy).transpose()?,
            output_dir: folder("IMAGE_FORENSICS_OUTPUT_DIR", flags.output_dir, data, "output")?,
            token,
            policy,
            trust_dir,
            trust_auto_update: switch("IMAGE_FORENSICS_TRUST_AUTO_UPDATE", flags.trust_auto_update)?,
        })
    }

    /// Two images as base64, with line breaks and escapes, and the rest of the call.
    pub fn max_request_bytes(&self) -> u64 {
        self.max_image_bytes * 3 + (1 << 20)
    }
}

impl Config {
    /// Takes the folders and limits that the command line would take from this process's environment variables.
    pub fn from_env() -> crate::Result<Self> {
        let read = || {
            let given = <Flags as clap::Args>::augment_args(clap::Command::new("")).try_get_matches_from([""])?;
            Settings::new(clap::FromArgMatches::from_arg_matches(&given)?, false)
        };
        read().map(|settings| settings.engine).map_err(|error| crate::Error::invalid(format!("{error:#}")))
    }
}

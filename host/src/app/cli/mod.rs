//! The command-line front.

mod args;
mod cache;
mod commands;
mod doctor;
mod export;
mod printing;

use crate::app::mcp::{self, Server};
use crate::app::neuroverify::{self, SystemClock};
use crate::app::settings::{self, Settings};
use crate::app::source::allowlist::Allowlist;
use crate::app::{App, runtime};
use crate::engine::base::text::{printable, shown_path};
use crate::engine::sandbox::ANALYSIS;
use anyhow::{Context, Error, Result};
use args::{Cli, Command, Serve};
use clap::{CommandFactory, Parser};
use printing::Style;
use std::ffi::OsString;
use std::io::Write;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::process::ExitCode;
use std::sync::Arc;
use tracing_subscriber::prelude::*;

/// A later status outranks an earlier one.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
enum Status {
    Done,
    NeedsAttention,
    Failed,
}

/// Runs the program on this process's arguments.
///
/// Call it before starting any thread: `--env-file` sets environment variables.
pub fn main() -> ExitCode {
    main_with(std::env::args_os().collect()).into()
}

/// Does as [`main`] does, on these arguments, of which the first is the program's name. Returns the exit status.
pub fn main_with(arguments: Vec<OsString>) -> u8 {
    // Libraries' logs may hold headers and URLs, so only ours are shown.
    let ours = tracing_subscriber::filter::Targets::new().with_target("image_forensics", tracing::Level::INFO);
    let log = tracing_subscriber::fmt::layer()
        .with_writer(std::io::stderr)
        .with_target(false)
        .without_time()
        .with_level(false);
    tracing_subscriber::registry().with(log).with(ours).try_init().ok();
    let status = start(&arguments).unwrap_or_else(|error| {
        if error.downcast_ref::<std::io::Error>().is_some_and(|error| error.kind() == std::io::ErrorKind::BrokenPipe) {
            return Status::Done;
        }
        complain(&format!("{error:#}"));
        Status::Failed
    });
    status as u8
}

fn complain(message: &str) {
    let _ = writeln!(std::io::stderr(), "image-forensics: {}", printable(message, 8000));
}

fn start(arguments: &[OsString]) -> Result<Status> {
    let mut cli = Cli::parse_from(arguments);
    if let Some(path) = &cli.flags.env_file {
        settings::load_env_file(path)?;
        cli = Cli::parse_from(arguments);
    }
    if let Command::Completions { shell } = cli.command {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut Cli::command(), "image-forensics", &mut script);
        return Ok(std::io::stdout().write_all(&script).map(|()| Status::Done)?);
    }
    let settings = Settings::new(cli.flags, matches!(cli.command, Command::Serve(_)))?;
    let may_upload = matches!(cli.command, Command::Serve(_) | Command::Detect(_));
    let uploads = if may_upload { neuroverify::Config::from_env()? } else { None };
    let upload_dirs = match &uploads {
        Some(config) => config.upload_dirs.clone(),
        None if may_upload => Vec::new(),
        None => neuroverify::Config::named_dirs(),
    };
    let uploads = uploads.map(|config| neuroverify::Client::new(config, Arc::new(SystemClock)));
    let Command::Serve(options) = cli.command else {
        let app = App { uploads, ..App::new(settings, Allowlist::everything(), upload_dirs) };
        // The process is about to end, and need not wait for compiled code to be unloaded.
        let app = std::mem::ManuallyDrop::new(app);
        let style = match (cli.json, cli.csv) {
            (true, _) => Style::Json,
            (_, true) => Style::Csv,
            _ => Style::Text,
        };
        let session = commands::Session { app: &app, bars: Default::default() };
        return session.run(cli.command, style);
    };
    let folders: Vec<_> = options.folders.iter().map(settings::with_home).collect();
    let readable = Allowlist::of(settings.allowed_dirs.iter().chain(&folders).chain(&upload_dirs))
        .context("IMAGE_FORENSICS_ALLOWED_DIRS")?;
    let app = App { uploads, ..App::new(settings, readable, upload_dirs) };
    runtime().block_on(serve(app, options)).map(|()| Status::Done)
}

/// The usual 1,024, or 256 on macOS, are fewer than a full server's connections and files.
fn allow_more_descriptors() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource::Nofile, Rlimit, getrlimit, setrlimit};
        /// The most that macOS grants.
        const WANTED: u64 = 10_240;
        let Rlimit { current, maximum } = getrlimit(Nofile);
        let current = current.map(|limit| limit.max(maximum.unwrap_or(WANTED).min(WANTED)));
        let _ = setrlimit(Nofile, Rlimit { current, maximum });
    }
}

/// Any user of the machine can reach a port. So a server that can read folders or spend a key needs a token, and makes
/// one if it is given none.
fn protect(app: &mut App) -> Result<()> {
    if app.settings.token.is_some() || app.sources.allowlist.is_empty() && app.uploads.is_none() {
        return Ok(());
    }
    let advice = "A token cannot be kept in the cache folder, so give one in IMAGE_FORENSICS_TOKEN";
    let path = app.settings.engine.cache_dir.as_ref().context(advice)?.join("server").join("token");
    app.settings.token = Some(mcp::token::kept_in(&path).context(advice)?);
    tracing::info!("Clients must send the bearer token that is in {}", shown_path(&path));
    Ok(())
}

async fn serve(mut app: App, options: Serve) -> Result<()> {
    allow_more_descriptors();
    // A person takes longer to ask for something than this takes to compile. If it fails, the first call says why.
    let engine = app.engine.clone();
    std::thread::spawn(move || engine.prepare(&ANALYSIS));
    if !options.http {
        return mcp::stdio::serve(Server::new(app)?).await;
    }
    let on_port =
        |address: IpAddr| app.settings.port.clone().map(|port| SocketAddr::new(address, port)).map_err(Error::msg);
    let bind = match options.bind.as_deref() {
        None | Some("localhost") => on_port(Ipv4Addr::LOCALHOST.into())?,
        Some(text) => match text.parse() {
            Ok(with_port) => with_port,
            Err(_) => on_port(text.parse().ok().context("--bind must be an IP address, with or without a port")?)?,
        },
    };
    if bind.ip().is_loopback() {
        protect(&mut app)?;
    }
    mcp::http::serve(
        Server::new(app)?,
        mcp::http::Options { bind, hosts: options.allowed_hosts, origins: options.allowed_origins },
    )
    .await
}

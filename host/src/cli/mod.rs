//! The command-line front.

mod args;
mod commands;
mod export;
mod html;
mod text;

use crate::error::printable;
use crate::mcp::{self, Server};
use crate::neuroverify::{self, SystemClock};
use crate::settings::{self, Settings};
use crate::source::allowlist::Allowlist;
use crate::tools::Tools;
use anyhow::{Context, Result};
use args::{Cli, Command, Serve};
use clap::{CommandFactory, Parser};
use std::io::Write;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::process::ExitCode;
use std::sync::Arc;
use tracing_subscriber::prelude::*;

/// In the order in which one outranks another.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
enum Status {
    Done,
    Different,
    Failed,
}

/// Runs the program on this process's arguments.
///
/// Call it before starting any thread: `--env-file` sets environment variables.
pub fn main() -> ExitCode {
    // Libraries' logs may hold headers and URLs, so only ours are shown.
    let ours = tracing_subscriber::filter::Targets::new().with_target("image_forensics", tracing::Level::INFO);
    let log = tracing_subscriber::fmt::layer()
        .with_writer(std::io::stderr)
        .with_target(false)
        .without_time()
        .with_level(false);
    tracing_subscriber::registry().with(log).with(ours).init();
    let status = start().unwrap_or_else(|error| {
        if error.downcast_ref::<std::io::Error>().is_some_and(|error| error.kind() == std::io::ErrorKind::BrokenPipe) {
            return Status::Done;
        }
        complain(&format!("{error:#}"));
        Status::Failed
    });
    ExitCode::from(status as u8)
}

fn complain(message: &str) {
    let _ = writeln!(std::io::stderr(), "image-forensics: {}", printable(message, 8000));
}

fn start() -> Result<Status> {
    let mut cli = Cli::parse();
    if let Some(path) = &cli.flags.env_file {
        settings::load_env_file(path)?;
        cli = Cli::parse();
    }
    if let Command::Completions { shell } = cli.command {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut Cli::command(), "image-forensics", &mut script);
        return Ok(std::io::stdout().write_all(&script).map(|()| Status::Done)?);
    }
    let (settings, uploads) = (Settings::new(cli.flags)?, neuroverify::Config::from_env()?);
    let upload_dirs = uploads.as_ref().map(|config| config.upload_dirs.clone()).unwrap_or_default();
    let uploads = uploads.map(|config| neuroverify::Client::new(config, Arc::new(SystemClock)));
    let runtime = tokio::runtime::Runtime::new()?;
    let (status, tools) = match cli.command {
        Command::Serve(options) => {
            let readable = Allowlist::of(settings.allowed_dirs.iter().chain(&options.folders).chain(&upload_dirs))
                .context("IMAGE_FORENSICS_ALLOWED_DIRS")?;
            (
                runtime
                    .block_on(serve(Tools::new(settings, readable, upload_dirs), uploads, options))
                    .map(|()| Status::Done),
                None,
            )
        }
        command => {
            let session = commands::Session {
                tools: Tools::new(settings, Allowlist::everything(), upload_dirs),
                uploads,
                json: cli.json,
            };
            (runtime.block_on(session.run(command)), Some(session))
        }
    };
    // Neither a blocked read of standard input nor the unloading of compiled code is waited for.
    runtime.shutdown_background();
    std::mem::forget(tools);
    status
}

async fn serve(tools: Tools, mut uploads: Option<neuroverify::Client>, options: Serve) -> Result<()> {
    if !options.http {
        return Server::new(tools, uploads)?.serve_stdio().await;
    }
    if tools.settings.token.is_none() && uploads.take().is_some() {
        tracing::warn!("The NeuroVerify tools are not offered over HTTP without IMAGE_FORENSICS_TOKEN.");
    }
    let on_port = |address: IpAddr| SocketAddr::new(address, tools.settings.port);
    let bind = match options.bind.as_deref() {
        None | Some("localhost") => on_port(Ipv4Addr::LOCALHOST.into()),
        Some(text) => text
            .parse()
            .or_else(|_| text.parse().map(on_port))
            .context("--bind must be an IP address, with or without a port")?,
    };
    mcp::http::serve(
        Server::new(tools, uploads)?,
        mcp::http::Options { bind, hosts: options.allowed_hosts, origins: options.allowed_origins },
    )
    .await
}

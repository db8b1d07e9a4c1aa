//! Runs each command and prints its results in the order of the inputs.

use super::args::{Command, ComponentCommand, Pair, TrustCommand};
use super::{Status, complain, export, html, text};
use crate::error::Result;
use crate::neuroverify::{self, Kind};
use crate::source::locator::Locator;
use crate::source::output::{self, Destination};
use crate::tools::diff::DiffRequest;
use crate::tools::reply::{Call, Reply, envelope};
use crate::tools::{Tools, ViewRequest};
use anyhow::{Context, bail};
use futures::StreamExt;
use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::json;
use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

const VIDEO_EXTENSIONS: [&str; 10] = ["mp4", "m4v", "avi", "mov", "mkv", "wmv", "flv", "webm", "ogg", "ogv"];

pub struct Session {
    pub tools: Tools,
    pub uploads: Option<neuroverify::Client>,
    pub json: bool,
}

/// Anything that is not one of our kinds of URL is a path.
fn locate(field: &'static str, argument: &OsStr) -> Result<Locator> {
    let is_url = |text: &&str| {
        ["http://", "https://", "file://", "data:"]
            .iter()
            .any(|start| text.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start)))
    };
    argument
        .to_str()
        .filter(is_url)
        .map_or_else(|| Ok(Locator::file(field, Path::new(argument))), |url| Locator::parse(field, url))
}

/// A call whose progress shows as a bar, if standard error is a terminal.
fn with_bar(bars: &MultiProgress, counts: &str) -> Call {
    let style = ProgressStyle::with_template(&format!("{{msg}} {{bar:30}} {counts}"))
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = bars.add(ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear));
    let progress = move |done, total, message: &str| {
        bar.set_length(total);
        bar.set_position(done);
        bar.set_message(message.to_owned());
    };
    Call { progress: Arc::new(progress), ..Call::plain() }
}

fn out(text: &str) -> std::io::Result<()> {
    anstream::stdout().write_all(format!("{text}\n").as_bytes())
}

impl Session {
    fn print(&self, result: Result<Reply>, render: fn(&Reply) -> String) -> anyhow::Result<Status> {
        match &result {
            _ if self.json => out(&text::json_line(&envelope(&result)))?,
            Ok(reply) => out(&text::page(reply, render))?,
            Err(error) => complain(
                &error
                    .details
                    .get("value")
                    .and_then(|value| value.as_str())
                    .map_or(error.message.clone(), |value| format!("{value}: {error}")),
            ),
        }
        Ok(match result {
            Ok(reply) if text::found_difference(&reply.data) => Status::Different,
            Ok(_) => Status::Done,
            Err(_) => Status::Failed,
        })
    }

    async fn each(
        &self,
        images: &[OsString],
        render: fn(&Reply) -> String,
        tool: impl AsyncFn(Locator) -> Result<Reply>,
    ) -> anyhow::Result<Status> {
        let calls = futures::stream::iter(images).map(|image| async { tool(locate("url", image)?).await });
        let (mut results, mut status) = (calls.buffered(4 * self.tools.sandbox.width).enumerate(), Status::Done);
        while let Some((i, result)) = results.next().await {
            if i > 0 && !self.json && result.is_ok() {
                out("")?;
            }
            status = status.max(self.print(result, render)?);
        }
        Ok(status)
    }

    fn html_destination(&self, path: Option<&Path>) -> Result<Option<Destination>> {
        let check = |path| {
            self.tools
                .outputs
                .destination(&self.tools.sources.allowlist, path, output::Kind::Html, &[])
                .map_err(|error| Locator::file("html", path).blame(error))
        };
        path.map(check).transpose()
    }

    pub async fn run(&self, command: Command) -> anyhow::Result<Status> {
        let (tools, call, bars) = (&self.tools, &Call::plain(), &MultiProgress::new());
        let locate_pair = |pair: &Pair| Ok((locate("url_a", &pair.a)?, locate("url_b", &pair.b)?));
        match command {
            Command::Facts(given) => {
                self.each(&given.images, text::fields, async |url| tools.facts(call, &url).await).await
            }
            Command::Exif { images, all_tags } => {
                self.each(&images.images, text::exif, async |url| tools.exif(call, &url, all_tags, None).await).await
            }
            Command::Hashes { images, algorithms } => {
                self.each(&images.images, text::fields, async |url| tools.hashes(call, &url, &algorithms).await).await
            }
            Command::Credentials(given) => {
                self.each(&given.images, text::credentials, async |url| tools.credentials(call, &url).await).await
            }
            Command::Compare(pair) => {
                let compared =
                    async { locate_pair(&pair).map(async |(a, b)| tools.compare(call, &a, &b).await)?.await };
                self.print(compared.await, text::comparison)
            }
            Command::Diff { pair, threshold, include_aa, ignore, no_align, output } => {
                let request = DiffRequest {
                    threshold,
                    include_aa,
                    ignore_regions: ignore,
                    align: !no_align,
                    preview: false,
                    output,
                };
                let diffed =
                    async { locate_pair(&pair).map(async |(a, b)| tools.diff(call, &a, &b, request).await)?.await };
                self.print(diffed.await, text::difference)
            }
            Command::Inspect { images, html: Some(_), .. } | Command::View { images, output: Some(_), .. }
                if images.images.len() > 1 =>
            {
                bail!("--html and --output name one file, so they take one image.")
            }
            Command::Inspect { images, depth, html } => {
                let inspect = async |url| {
                    let (destination, source) =
                        (self.html_destination(html.as_deref())?, tools.open(call, &url).await?);
                    let shows_progress = depth == "full" && images.images.len() == 1;
                    let reply = tools
                        .inspect(
                            &if shows_progress { with_bar(bars, "") } else { Call::plain() },
                            &source,
                            depth == "full",
                        )
                        .await?;
                    if let Some(destination) = destination {
                        destination.write(html::report(tools, &source, &reply).await.as_bytes())?;
                    }
                    Ok(reply)
                };
                self.each(&images.images, text::report, inspect).await
            }
            Command::View { images, view, region, output } => {
                let show = async |url| {
                    let output = Some(output.clone().unwrap_or_else(|| tools.outputs.fresh_path(&view)));
                    tools
                        .view(&tools.open(call, &url).await?, ViewRequest { region, output, ..ViewRequest::new(&view) })
                        .await
                };
                self.each(&images.images, text::fields, show).await
            }
            Command::Duplicates { directory, image, html } => {
                let scanned = async {
                    let (destination, url) = (
                        self.html_destination(html.as_deref())?,
                        image.map(|image| locate("url", &image)).transpose()?,
                    );
                    let reply =
                        tools.duplicates(&with_bar(bars, "{pos}/{len}"), &directory, url.as_ref(), None).await?;
                    if let Some(destination) = destination {
                        destination.write(html::gallery(tools, &reply).await.as_bytes())?;
                    }
                    Ok(reply)
                };
                self.print(scanned.await, text::duplicates)
            }
            Command::Detect { files, media, max_frames } => {
                self.detect(&files, media.as_deref(), max_frames, bars).await
            }
            Command::Component(ComponentCommand::Export { dir }) => {
                let files: Vec<_> =
                    export::export(&dir)?.iter().map(|path| path.to_string_lossy().into_owned()).collect();
                self.print(Ok(Reply::new(&dir.to_string_lossy(), json!({ "files": files }))), text::fields)
            }
            Command::Trust(TrustCommand::Update) => {
                let update = tools.update_trust().await?;
                let lists = update.lists.into_iter().map(|(name, entries)| json!({ "name": name, "entries": entries }));
                let data = json!({ "lists": Vec::from_iter(lists), "warnings": update.warnings });
                self.print(Ok(Reply::new(&tools.settings.trust_dir.to_string_lossy(), data)), text::fields)
            }
            Command::Serve(_) | Command::Completions { .. } => unreachable!("these need no session"),
        }
    }

    async fn detect(
        &self,
        files: &[PathBuf],
        media: Option<&str>,
        max_frames: i64,
        bars: &MultiProgress,
    ) -> anyhow::Result<Status> {
        let client =
            self.uploads.as_ref().context("detect needs NEURALDEFEND_API_KEY and NEURALDEFEND_MCP_ALLOWED_DIRS.")?;
        let upload = async |path: &PathBuf| {
            let looks_like_video = path
                .extension()
                .is_some_and(|own| VIDEO_EXTENSIONS.iter().any(|known| own.eq_ignore_ascii_case(known)));
            let kind = if media.map_or(looks_like_video, |media| media == "video") { Kind::Video } else { Kind::Image };
            let file_path = std::path::absolute(path).unwrap_or_default().to_string_lossy().into();
            client
                .detect(
                    &neuroverify::Request { kind, file_path, max_frames },
                    with_bar(bars, "{bytes}/{total_bytes}").progress,
                    Arc::default(),
                )
                .await
        };
        let (mut results, mut status) =
            (futures::stream::iter(files).map(upload).buffered(32).enumerate(), Status::Done);
        while let Some((i, result)) = results.next().await {
            let (name, said) = (files[i].to_string_lossy(), neuroverify::presentation(&result));
            status = status.max(if result["status"] == "error" { Status::Failed } else { Status::Done });
            match result["status"] == "error" {
                _ if self.json => bars.suspend(|| out(&text::json_line(&result)))?,
                true => bars.suspend(|| complain(&format!("{name}: {said}"))),
                false => bars.suspend(|| out(&format!("{}\n  {}", text::title(&name), said.replace('\n', "\n  "))))?,
            }
        }
        Ok(status)
    }
}

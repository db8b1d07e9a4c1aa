//! Runs each command and prints its results in the order of the inputs.

use super::args::{Command, ComponentCommand, Detect, Each, TrustCommand};
use super::{Status, complain, export};
use crate::app::App;
use crate::app::neuroverify::{self, Kind};
use crate::app::terminal::{self, Page, Printable, Tone};
use crate::app::tools::{
    Address, Call, Reply, Watch, compare, credentials, detect, diff, duplicates, envelope, exif, facts, hashes,
    inspect, parts, view,
};
use crate::engine::parallel;
use crate::engine::text::shown_path;
use crate::{Depth, Result};
use anyhow::bail;
use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;
use std::io::Write;
use std::path::PathBuf;

const VIDEO_EXTENSIONS: [&str; 10] = ["mp4", "m4v", "avi", "mov", "mkv", "wmv", "flv", "webm", "ogg", "ogv"];
/// The most uploads that NeuroVerify's setting allows at once.
const MAX_UPLOADS: usize = 32;

type Run<A, D> = fn(&Call, A) -> Result<Reply<D>>;

pub struct Session<'a> {
    pub app: &'a App,
    pub json: bool,
    pub bars: MultiProgress,
}

fn page<D: Printable>(reply: &Reply<D>) -> String {
    let mut page = Page::titled(&reply.meta.source);
    page.known("redirected to", reply.meta.final_url.as_ref()).end_table();
    reply.data.print(&mut page);
    reply.meta.warnings.iter().for_each(|warning| _ = page.lead(Tone::Caution, "warning:", warning));
    page.finish()
}

impl Session<'_> {
    fn out(&self, text: &str) -> std::io::Result<()> {
        self.bars.suspend(|| anstream::stdout().write_all(format!("{text}\n").as_bytes()))
    }

    fn quiet_call(&self) -> Call<'_> {
        Call::new(self.app, Watch::default())
    }

    /// Its progress shows as a bar, if standard error is a terminal.
    fn call_with_bar(&self, counts: &str) -> Call<'_> {
        let style = ProgressStyle::with_template(&format!("{{msg}} {{bar:30}} {counts}"))
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = self.bars.add(ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear));
        let progress = move |done, total, message: &str| {
            bar.set_length(total);
            bar.set_position(done);
            bar.set_message(message.to_owned());
        };
        Call::new(self.app, Watch { progress: Some(Box::new(progress)), ..Watch::default() })
    }

    fn print<D: Printable + Serialize>(&self, result: Result<Reply<D>>) -> anyhow::Result<Status> {
        match &result {
            _ if self.json => self.out(&terminal::json_line(&envelope(&result)))?,
            Ok(reply) => self.out(&page(reply))?,
            Err(error) => complain(
                &error.details.value.as_ref().map_or(error.message.clone(), |value| format!("{value}: {error}")),
            ),
        }
        Ok(match result {
            Ok(reply) if reply.data.needs_attention() => Status::NeedsAttention,
            Ok(_) => Status::Done,
            Err(_) => Status::Failed,
        })
    }

    fn once<A, D: Printable + Serialize>(&self, run: Run<A, D>, arguments: A) -> anyhow::Result<Status> {
        let result = run(&self.call_with_bar("{pos}/{len}"), arguments);
        self.print(result)
    }

    /// `url` is the argument that each image goes into.
    fn each<A, D>(&self, run: Run<A, D>, given: Each<A>, url: fn(&mut A) -> &mut Address) -> anyhow::Result<Status>
    where
        A: clap::Args + Clone + Sync,
        D: Printable + Serialize + Send,
    {
        let work = |image: &Address| {
            let mut arguments = given.arguments.clone();
            *url(&mut arguments) = image.clone();
            run(&self.quiet_call(), arguments)
        };
        let (mut status, mut is_first) = (Status::Done, true);
        // More threads than cores, as some of them wait for a download.
        parallel::in_order(4 * self.app.engine.cores(), &given.images, work, |_, result| {
            if !self.json && result.is_ok() && !std::mem::take(&mut is_first) {
                self.out("")?;
            }
            status = status.max(self.print(result)?);
            anyhow::Ok(())
        })?;
        Ok(status)
    }

    pub fn run(&self, command: Command) -> anyhow::Result<Status> {
        match command {
            Command::Inspect(Each { images, arguments: inspect::Arguments { html: Some(_), .. } })
            | Command::View(Each { images, arguments: view::Arguments { output: Some(_), .. } })
                if images.len() > 1 =>
            {
                bail!("--html and --output name one file, so they take one image.")
            }
            Command::Inspect(Each { images, mut arguments }) if images.len() == 1 && arguments.depth == Depth::Full => {
                arguments.url = images[0].clone();
                self.once(inspect::run, arguments)
            }
            Command::Inspect(given) => self.each(inspect::run, given, |arguments| &mut arguments.url),
            Command::Facts(given) => self.each(facts::run, given, |arguments| &mut arguments.url),
            Command::Exif(given) => self.each(exif::run, given, |arguments| &mut arguments.url),
            Command::Hashes(given) => self.each(hashes::run, given, |arguments| &mut arguments.url),
            Command::Credentials(given) => self.each(credentials::run, given, |arguments| &mut arguments.url),
            Command::View(given) => self.each(view::run, given, |arguments| &mut arguments.url),
            Command::Parts(given) => self.each(parts::run, given, |arguments| &mut arguments.url),
            Command::Compare(arguments) => self.once(compare::run, arguments),
            Command::Diff(arguments) => self.once(diff::run, arguments),
            Command::Duplicates(arguments) => self.once(duplicates::run, arguments),
            Command::Detect(given) => self.detect(&given),
            Command::Component(ComponentCommand::Export { dir }) => self.print(Ok(export::export(&dir)?)),
            Command::Trust(TrustCommand::Update) => self.print(Ok(self.quiet_call().update_trust()?)),
            Command::Serve(_) | Command::Completions { .. } => unreachable!("these need no session"),
        }
    }

    fn detect(&self, given: &Detect) -> anyhow::Result<Status> {
        let upload = |path: &PathBuf| {
            let is_video = path
                .extension()
                .is_some_and(|own| VIDEO_EXTENSIONS.iter().any(|known| own.eq_ignore_ascii_case(known)));
            let kind = given.media.unwrap_or(if is_video { Kind::Video } else { Kind::Image });
            let file_path = std::path::absolute(path).unwrap_or_default().to_string_lossy().into();
            let request = neuroverify::Request { kind, file_path, max_frames: given.max_frames };
            detect::run(&self.call_with_bar("{bytes}/{total_bytes}"), &request)
        };
        let mut status = Status::Done;
        parallel::in_order(MAX_UPLOADS, &given.files, upload, |path, outcome| {
            let (name, outcome) = (shown_path(path), outcome?);
            status = status.max(if outcome.error.is_some() { Status::Failed } else { Status::Done });
            if self.json {
                self.out(&terminal::json_line(&serde_json::json!(outcome)))?;
            } else if outcome.error.is_some() {
                self.bars.suspend(|| complain(&format!("{name}: {}", outcome.presentation())));
            } else {
                let mut page = Page::titled(&name);
                outcome.presentation().lines().for_each(|line| _ = page.line(line));
                self.out(&page.finish())?;
            }
            anyhow::Ok(())
        })?;
        Ok(status)
    }
}

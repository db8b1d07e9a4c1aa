//! Runs each command and prints its results in the order of the inputs.

use super::args::{CacheCommand, Command, ComponentCommand, Detect, Diff, Each, Match, TrustCommand};
use super::printing::{Printer, Style};
use super::{Status, cache, doctor, export};
use crate::app::App;
use crate::app::neuroverify::{self, Kind};
use crate::app::terminal::{self, Page, Printable};
use crate::app::tools::{
    Address, Call, Reply, Watch, compare, credentials, detect, diff, diff_folders, duplicates, exif, facts, hashes,
    inspect, match_hashes, parts, review, view,
};
use crate::engine::base::parallel;
use crate::engine::base::text::{count, shown_path};
use crate::engine::contents::{FolderFile, Tree};
use crate::{Depth, Error, Folder, Input, Result};
use anyhow::{Context, bail};
use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;
use std::path::PathBuf;

const VIDEO_EXTENSIONS: [&str; 10] = ["mp4", "m4v", "avi", "mov", "mkv", "wmv", "flv", "webm", "ogg", "ogv"];
/// The most uploads that NeuroVerify's setting allows at once.
const MAX_UPLOADS: usize = 32;

type Run<A, D> = fn(&Call, A) -> Result<Reply<D>>;

pub struct Session<'a> {
    pub app: &'a App,
    pub bars: MultiProgress,
}

/// With each folder's files in its place, and for each whether it was merely found there.
fn with_folders_opened(images: Vec<Address>, out: &mut Printer) -> anyhow::Result<Vec<(Address, bool)>> {
    let mut all = Vec::new();
    for image in images {
        if !image.is_folder() {
            all.push((image, false));
            continue;
        }
        let folder = Folder::open(image.path()).with_context(|| shown_path(&image.path()))?;
        let tree = Tree::of(&folder).with_context(|| shown_path(&folder.given))?;
        for unlisted in tree.unlisted {
            out.name_gap(&shown_path(&folder.given.join(unlisted.path)), &unlisted.reason);
        }
        let mut paths: Vec<_> = tree.files.into_iter().flat_map(FolderFile::into_paths).collect();
        paths.sort();
        all.extend(paths.into_iter().map(|path| (Address::Typed(folder.given.join(path).into()), true)));
    }
    Ok(all)
}

impl Session<'_> {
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

    fn once<A, D: Printable + Serialize>(&self, out: &mut Printer, run: Run<A, D>, arguments: A) -> anyhow::Result<()> {
        let result = run(&self.call_with_bar("{pos}/{len}"), arguments);
        Ok(out.print(result)?)
    }

    /// `url` is the argument that each image goes into.
    fn each<A, D>(
        &self,
        out: &mut Printer,
        run: Run<A, D>,
        given: Each<A>,
        url: fn(&mut A) -> &mut Address,
    ) -> anyhow::Result<()>
    where
        A: clap::Args + Clone + Sync,
        D: Printable + Serialize + Send,
    {
        let work = |(image, _): &(Address, bool)| {
            let mut arguments = given.arguments.clone();
            *url(&mut arguments) = image.clone();
            run(&self.quiet_call(), arguments)
        };
        let (images, mut others) = (with_folders_opened(given.images, out)?, 0);
        // More threads than cores, as some of them wait for a download.
        parallel::in_order(4 * self.app.engine.cores(), &images, work, |(image, is_found), result| match result {
            Err(error) if *is_found && error.details.is_unsupported => {
                match self.why_not_examined(image, error) {
                    Some(reason) => out.name_gap(&shown_path(&image.path()), &reason),
                    None => others += 1,
                }
                Ok(())
            }
            result => out.print(result),
        })?;
        if others > 0 {
            out.complain(&format!("Left out, as they are no pictures: {}.", count(others, "file")));
        }
        Ok(())
    }

    /// Gives None for a file in a folder that can hold no picture.
    fn why_not_examined(&self, file: &Address, refusal: Error) -> Option<String> {
        if refusal.details.is_container {
            return Some("It is a document or a video. `review` looks inside those.".into());
        }
        match Input::open(file.path()).and_then(|input| self.app.engine.remark_on(&input, refusal)) {
            Ok((remark, _)) => remark.is_gap().then_some(remark.text),
            Err(error) => Some(error.message),
        }
    }

    fn diff(&self, out: &mut Printer, Diff { arguments, files }: Diff) -> anyhow::Result<()> {
        let has_second = !matches!(&arguments.url_b, Address::Typed(text) if text.is_empty());
        match (arguments.url_a.is_folder() || has_second && arguments.url_b.is_folder(), arguments) {
            (false, _) if !has_second => bail!("Give two images, two folders, or one folder of Playwright's results."),
            (false, arguments) if files.is_empty() => self.once(out, diff::run, arguments),
            (false, _) => bail!("--masks, --exclude, --html and --junit are for two folders."),
            (true, diff::Arguments { output_path: Some(_), .. }) => {
                bail!("--output is for two images; for folders use --html.")
            }
            (true, diff::Arguments { url_a: directory_a, url_b, rules, .. }) => {
                let directory_b = has_second.then_some(url_b);
                self.once(out, diff_folders::run, diff_folders::Arguments { directory_a, directory_b, rules, files })
            }
        }
    }

    fn match_list(&self, out: &mut Printer, Match { arguments, inputs }: Match) -> anyhow::Result<()> {
        let work = |input: &Address| {
            let mut arguments = arguments.clone();
            if input.is_folder() {
                arguments.directory = Some(input.clone());
            } else {
                arguments.url = Some(input.clone());
            }
            match_hashes::run(&self.call_with_bar("{pos}/{len}"), arguments)
        };
        Ok(parallel::in_order(2 * self.app.engine.cores(), &inputs, work, |_, result| out.print(result))?)
    }

    pub fn run(&self, command: Command, style: Style) -> anyhow::Result<Status> {
        if style == Style::Csv && !command.makes_table() {
            bail!("--csv is for inspect, facts, exif, hashes, review, match and the diff of two folders.");
        }
        let mut printer = Printer::new(style, self.bars.clone());
        self.dispatch(&mut printer, command)?;
        Ok(printer.finish()?)
    }

    fn dispatch(&self, out: &mut Printer, command: Command) -> anyhow::Result<()> {
        let is_one = |images: &[Address]| matches!(images, [only] if !only.is_folder());
        match command {
            Command::Inspect(Each { images, arguments: inspect::Arguments { html: Some(_), .. } })
            | Command::View(Each { images, arguments: view::Arguments { output: Some(_), .. } })
                if !is_one(&images) =>
            {
                bail!("--html and --output name one file, so they take one image.")
            }
            Command::Inspect(Each { images, mut arguments }) if is_one(&images) && arguments.depth == Depth::Full => {
                arguments.url = images[0].clone();
                self.once(out, inspect::run, arguments)
            }
            Command::Inspect(given) => self.each(out, inspect::run, given, |arguments| &mut arguments.url),
            Command::Facts(given) => self.each(out, facts::run, given, |arguments| &mut arguments.url),
            Command::Exif(given) => self.each(out, exif::run, given, |arguments| &mut arguments.url),
            Command::Hashes(given) => self.each(out, hashes::run, given, |arguments| &mut arguments.url),
            Command::Credentials(given) => self.each(out, credentials::run, given, |arguments| &mut arguments.url),
            Command::View(given) => self.each(out, view::run, given, |arguments| &mut arguments.url),
            Command::Parts(given) => self.each(out, parts::run, given, |arguments| &mut arguments.url),
            Command::Compare(arguments) => self.once(out, compare::run, arguments),
            Command::Diff(given) => self.diff(out, given),
            Command::Duplicates(arguments) => self.once(out, duplicates::run, arguments),
            Command::Review(arguments) => self.once(out, review::run, arguments),
            Command::Match(given) => self.match_list(out, given),
            Command::Detect(given) => self.detect(out, &given),
            Command::Component(ComponentCommand::Export { dir }) => Ok(out.print(Ok(export::export(&dir)?))?),
            Command::Trust(TrustCommand::Update) => Ok(out.print(Ok(self.quiet_call().update_trust()?))?),
            Command::Cache(CacheCommand::Show) => Ok(out.print(cache::show(self.app))?),
            Command::Cache(CacheCommand::Clear { only }) => Ok(out.print(cache::clear(self.app, only))?),
            Command::Doctor => Ok(out.print(Ok(doctor::run(self.app)))?),
            Command::Serve(_) | Command::Completions { .. } => unreachable!("these need no session"),
        }
    }

    fn detect(&self, out: &mut Printer, given: &Detect) -> anyhow::Result<()> {
        let upload = |path: &PathBuf| {
            let is_video = path
                .extension()
                .is_some_and(|extension| VIDEO_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)));
            let kind = given.media.unwrap_or(if is_video { Kind::Video } else { Kind::Image });
            let file_path = std::path::absolute(path).unwrap_or_default().to_string_lossy().into();
            let request = neuroverify::Request { kind, file_path, max_frames: given.max_frames };
            detect::run(&self.call_with_bar("{bytes}/{total_bytes}"), &request)
        };
        parallel::in_order(MAX_UPLOADS, &given.files, upload, |path, outcome| {
            let (name, outcome) = (shown_path(path), outcome?);
            out.status = out.status.max(if outcome.error.is_some() { Status::Failed } else { Status::Done });
            if out.style == Style::Json {
                out.line(&terminal::json_line(&serde_json::json!(outcome)))?;
            } else if outcome.error.is_some() {
                out.complain(&format!("{name}: {}", outcome.presentation()));
            } else {
                let mut page = Page::titled(&name);
                for line in outcome.presentation().lines() {
                    page.line(line);
                }
                out.line(&page.finish())?;
            }
            anyhow::Ok(())
        })
    }
}

//! `doctor`: the settings in force, the folders, the trust lists, and a self-test. It uses no network, and shows no secret.

use crate::app::App;
use crate::app::neuroverify;
use crate::app::policy::Policy;
use crate::app::terminal::{Page, Printable, Tone};
use crate::app::tools::{Reply, TOOLS};
use crate::engine::base::create_private_dir;
use crate::engine::base::text::{count, shown_path};
use crate::engine::file::trust::{self, INTERIM_KEY_USAGES};
use crate::engine::sandbox::{ANALYSIS, COMPONENTS, Component, DOCUMENTS, EXTENDED, PROVENANCE, Purpose};
use crate::{CredentialsState, Engine, Folder, Input};
use anyhow::{Context, Result, ensure};
use serde::Serialize;
use std::path::Path;

#[derive(Serialize)]
struct Item {
    name: String,
    ok: bool,
    /// What it is, or what is wrong with it.
    value: String,
}

#[derive(Serialize)]
pub struct Checkup {
    version: &'static str,
    platform: String,
    settings: Vec<Item>,
    folders: Vec<Item>,
    trust_lists: Vec<Item>,
    self_test: Vec<Item>,
}

fn item(name: impl Into<String>, outcome: Result<impl ToString>) -> Item {
    let (ok, value) = outcome.map_or_else(|error| (false, format!("{error:#}")), |value| (true, value.to_string()));
    Item { name: name.into(), ok, value }
}

fn policy(path: Option<&Path>) -> Result<String> {
    let Some(path) = path else { return Ok("none".into()) };
    Policy::load(path, &TOOLS.iter().map(|tool| tool.about().name).collect::<Vec<_>>()).map(|_| shown_path(path))
}

fn settings(app: &App) -> Vec<Item> {
    let (settings, engine) = (&app.settings, &app.settings.engine);
    let presence = |is_set: bool| if is_set { "set" } else { "not set" };
    let uploads = neuroverify::Config::from_env().map(|config| if config.is_some() { "set up" } else { "not set up" });
    vec![
        item("PORT", settings.port.clone().map_err(anyhow::Error::msg)),
        item("MAX_IMAGE_BYTES", Ok(settings.max_image_bytes)),
        item("REQUEST_TIMEOUT", Ok(engine.timeout.as_secs_f64())),
        item("IMAGE_FORENSICS_ANSWER_WITHIN", Ok(settings.answer_within.as_secs_f64())),
        item("IMAGE_FORENSICS_MAX_FILE_BYTES", Ok(engine.max_file_bytes)),
        item("IMAGE_FORENSICS_MAX_PIXELS", Ok(engine.max_pixels)),
        item("IMAGE_FORENSICS_MAX_MEMORY_BYTES", Ok(engine.max_memory_bytes)),
        item("IMAGE_FORENSICS_PRIVATE_HOSTS", Ok(&settings.private_hosts)),
        item("IMAGE_FORENSICS_PROXY", Ok(presence(settings.proxy.is_some()))),
        item("IMAGE_FORENSICS_TOKEN", Ok(presence(settings.token.is_some()))),
        item("IMAGE_FORENSICS_TRUST_AUTO_UPDATE", Ok(settings.trust_auto_update)),
        item("IMAGE_FORENSICS_POLICY", policy(settings.policy.as_deref())),
        item("NeuroVerify", uploads),
    ]
}

fn writable(folder: &Path) -> Result<String> {
    let tried = create_private_dir(folder).and_then(|()| tempfile::tempfile_in(folder));
    tried.map(|_| shown_path(folder)).with_context(|| format!("{} cannot be written", shown_path(folder)))
}

fn folders(app: &App) -> Vec<Item> {
    let readable = |path: &Path| Folder::open(path).map(|_| shown_path(path)).with_context(|| shown_path(path));
    let mut all: Vec<_> = app.settings.allowed_dirs.iter().map(|path| item("allowed", readable(path))).collect();
    if all.is_empty() {
        all.push(item("allowed", Ok("none, but for those that follow `serve`")));
    }
    all.push(item("output", writable(&app.settings.output_dir)));
    all.extend(app.settings.engine.cache_dir.iter().map(|path| item("cache", writable(path))));
    all.push(item(
        "index",
        app.engine.index_contents().map(|indexed| count(indexed.pictures, "picture")).map_err(Into::into),
    ));
    all.push(item("trust lists", Ok(shown_path(&app.settings.trust_dir))));
    all
}

fn trust_lists(app: &App) -> Vec<Item> {
    let describe = |name: &str, text: &str| {
        let days =
            app.settings.trust_dir.join(name).metadata()?.modified()?.elapsed().unwrap_or_default().as_secs() / 86_400;
        let content = if trust::kind_of(name) == trust::kind_of(INTERIM_KEY_USAGES) {
            "key usages".into()
        } else {
            count(app.engine.count_certificates(text)?, "certificate")
        };
        Ok(format!("{content}, {} old", count(days, "day")))
    };
    match trust::load(&app.settings.trust_dir).as_deref() {
        Ok([]) => vec![item("none", Ok("No signer is trusted until `image-forensics trust update` has run."))],
        Ok(lists) => lists.iter().map(|list| item(&list.name, describe(&list.name, &list.text))).collect(),
        Err(error) => vec![item("folder", Err::<&str, _>(error.clone().into()))],
    }
}

/// Tests a component on a small file whose answer is known. Any other only has to start and to name its checks.
fn self_test(engine: &Engine, component: &'static Component) -> Result<&'static str> {
    /// ImageHash gives this for the picture below.
    const PHASH: &str = "9e013e79674c5a95";
    const PNM: &[u8] = b"P5 64 64 255 ";
    let pixels = || (0..64 * 64u32).map(|at| (at % 64 * (at / 64) / 5 + at / 64 * 3) as u8);
    let gray = |header: &[u8]| Input::bytes(header.iter().copied().chain(pixels()).collect::<Vec<_>>());
    let test_hash = |header: &[u8]| {
        let phash = engine.hashes(&gray(header), &[])?.phash.unwrap_or_default();
        ensure!(phash == PHASH, "a known picture's pHash is {phash}, not {PHASH}");
        Ok(())
    };
    engine.prepare(component)?;
    if component.name == ANALYSIS.name {
        test_hash(PNM)?;
    } else if component.name == EXTENDED.name {
        test_hash(&[&b"8BPS\0\x01\0\0\0\0\0\0\0\x01\0\0\0\x40\0\0\0\x40\0\x08\0\x01"[..], &[0; 14]].concat())?;
    } else if component.name == DOCUMENTS.name {
        ensure!(engine.parts(&gray(PNM))?.parts.len() == 1, "a plain picture is not its only part");
    } else if component.name == PROVENANCE.name {
        ensure!(
            engine.credentials(&gray(PNM))?.state == CredentialsState::Absent,
            "an unsigned picture has credentials"
        );
    }
    if component.purpose != Purpose::Reads {
        ensure!(!engine.checks_of(component)?.is_empty(), "it offers no check");
    }
    Ok("passed")
}

impl Checkup {
    fn sections(&self) -> [(&str, &[Item]); 4] {
        [
            ("Settings", &self.settings),
            ("Folders", &self.folders),
            ("Trust lists", &self.trust_lists),
            ("Self-test", &self.self_test),
        ]
    }

    fn problem_count(&self) -> usize {
        self.sections().iter().flat_map(|&(_, items)| items).filter(|item| !item.ok).count()
    }
}

impl Printable for Checkup {
    fn print(&self, page: &mut Page) {
        page.row("version", self.version).row("platform", &self.platform);
        for (heading, items) in self.sections() {
            page.heading(heading);
            for Item { name, ok, value } in items {
                if *ok {
                    page.row(name, value)
                } else {
                    page.lead(Tone::Alarm, name, value)
                };
            }
        }
        page.blank().line(&format!("Found {}.", count(self.problem_count(), "problem")));
    }

    fn needs_attention(&self) -> bool {
        self.problem_count() > 0
    }
}

pub fn run(app: &App) -> Reply<Checkup> {
    let checkup = Checkup {
        version: env!("CARGO_PKG_VERSION"),
        platform: format!("{} {}, {}", std::env::consts::OS, std::env::consts::ARCH, count(app.engine.cores(), "core")),
        settings: settings(app),
        folders: folders(app),
        trust_lists: trust_lists(app),
        self_test: COMPONENTS
            .iter()
            .map(|component| item(component.title, self_test(&app.engine, component)))
            .collect(),
    };
    Reply::new("image-forensics".into(), Vec::new(), checkup)
}

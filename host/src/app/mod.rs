//! The program: everything that has authority, around the engine.

mod case_words;
pub mod cli;
mod copy_result;
mod mcp;
mod meta;
mod net;
mod neuroverify;
mod pages;
mod policy;
mod settings;
mod source;
mod spelling;
mod table;
mod terminal;
mod tools;
mod trust_update;
mod words;

use crate::Engine;
use settings::Settings;
use source::Sources;
use source::allowlist::Allowlist;
use source::output::Outputs;
use std::path::PathBuf;
use std::sync::OnceLock;
use tokio::runtime::Runtime;

/// This is what all calls share.
pub struct App {
    settings: Settings,
    engine: Engine,
    sources: Sources,
    outputs: Outputs,
    /// None unless NeuroVerify is set up and may be offered.
    uploads: Option<neuroverify::Client>,
    /// The policy sets this for an MCP server.
    withholds_pictures: bool,
    trust_failure: trust_update::LastFailure,
    pages: tools::PageCache,
    hash_list: tools::match_hashes::LastList,
}

impl App {
    fn new(settings: Settings, readable: Allowlist, upload_dirs: Vec<PathBuf>) -> Self {
        let engine = Engine::new(settings.engine.clone());
        Self {
            sources: Sources::new(&settings, engine.clone(), readable),
            engine,
            outputs: Outputs { folder: settings.output_dir.clone(), upload_dirs },
            uploads: None,
            withholds_pictures: false,
            trust_failure: Default::default(),
            pages: Default::default(),
            hash_list: Default::default(),
            settings,
        }
    }
}

/// Gives the runtime for the network and for MCP. A command on local files never starts it.
fn runtime() -> &'static Runtime {
    /// Every admitted call may hold a thread, and needs others for its reads and look-ups.
    const BLOCKING_THREADS: usize = 2048;
    static RUNTIME: OnceLock<Runtime> = OnceLock::new();
    let build =
        || tokio::runtime::Builder::new_multi_thread().max_blocking_threads(BLOCKING_THREADS).enable_all().build();
    RUNTIME.get_or_init(|| build().expect("threads can be started"))
}

fn now() -> String {
    chrono::Utc::now().to_rfc3339_opts(chrono::SecondsFormat::Secs, true)
}

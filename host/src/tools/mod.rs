//! The operations and their results. They know neither MCP nor the terminal.

mod credential_words;
pub mod credentials;
pub mod diff;
mod duplicates;
mod identity;
mod inspect;
pub mod reply;
mod tiles;
pub mod trust;
mod trust_update;

pub use identity::{ALGORITHMS, match_json};
pub use inspect::{VIEWS, ViewRequest};

use crate::error::{Code, Error, Result};
use crate::sandbox::api::{Analysis, Failure, PairFailure};
use crate::sandbox::checks::Checked;
use crate::sandbox::{ANALYSIS, EXTENDED, Sandbox, Store};
use crate::settings::Settings;
use crate::source::allowlist::Allowlist;
use crate::source::locator::Locator;
use crate::source::output::Outputs;
use crate::source::{Source, Sources};
use reply::Call;
use std::path::PathBuf;
use std::sync::Arc;

pub struct Tools {
    pub settings: Settings,
    pub sandbox: Sandbox,
    pub sources: Sources,
    pub outputs: Outputs,
    /// Held by the one call whose decoded tiles may wait in the host's memory.
    tiling: tokio::sync::Mutex<()>,
    trust_failure: trust_update::LastFailure,
}

impl From<Failure> for PairFailure {
    fn from(cause: Failure) -> Self {
        Self { index: Some(0), cause }
    }
}

impl Tools {
    pub fn new(settings: Settings, allowlist: Allowlist, upload_dirs: Vec<PathBuf>) -> Self {
        Self {
            sandbox: Sandbox::new(&settings),
            sources: Sources::new(&settings, allowlist),
            outputs: Outputs { folder: settings.output_dir.clone(), upload_dirs },
            tiling: Default::default(),
            trust_failure: Default::default(),
            settings,
        }
    }

    pub async fn open(&self, call: &Call, locator: &Locator) -> Result<Arc<Source>> {
        let source = Arc::new(self.sources.open(locator).await?);
        call.inputs.iter().for_each(|inputs| inputs.lock().expect("no holder panics").push(source.clone()));
        Ok(source)
    }

    async fn open_pair(&self, call: &Call, a: &Locator, b: &Locator) -> Result<(Arc<Source>, Arc<Source>)> {
        let (a, b) = tokio::join!(self.open(call, a), self.open(call, b));
        Ok((a?, b?))
    }

    /// Runs `job` on `sources` in the analysis component, or in the extended one if a format needs it.
    pub async fn analyse<const N: usize, T, E, F>(&self, sources: [&Arc<Source>; N], job: F) -> Result<T>
    where
        T: Checked + Send + 'static,
        E: Into<PairFailure>,
        F: Fn(&mut Store, &Analysis, [&Source; N]) -> wasmtime::Result<Result<T, E>> + Send + Sync + 'static,
    {
        let job = Arc::new(job);
        let blame = |index: Option<u8>, error: Error| match index.and_then(|index| sources.get(usize::from(index))) {
            Some(source) => source
                .final_url
                .iter()
                .fold(source.locator.blame(error), |error, url| error.with("final_url", url.as_str())),
            None => error,
        };
        for guest in [&ANALYSIS, &EXTENDED] {
            let (job, owned) = (job.clone(), sources.map(Arc::clone));
            let outcome = self.sandbox.run(guest, move |store, instance| {
                let analysis = Analysis::new(&mut *store, instance)?;
                Ok(job(store, &analysis, owned.each_ref().map(Arc::as_ref))?.map_err(Into::into))
            });
            match outcome.await.map_err(|error| blame((N == 1).then_some(0), error))? {
                Ok(value) => return value.checked(),
                Err(PairFailure { cause: Failure::NeedsExtended(_), .. }) => {}
                Err(PairFailure { index, cause }) => {
                    return Err(blame(
                        index,
                        self.explain(
                            cause.checked()?,
                            index.and_then(|index| sources.get(usize::from(index)).copied()),
                        ),
                    ));
                }
            }
        }
        Err(crate::sandbox::checks::broken("asks for a codec that does not exist"))
    }

    fn explain(&self, failure: Failure, source: Option<&Arc<Source>>) -> Error {
        match failure {
            Failure::Unsupported(what) => {
                match source.filter(|source| matches!(source.locator.place, crate::source::locator::Place::Web(_))) {
                    Some(source) => Error::invalid(format!(
                        "{what} It came from {}",
                        source.final_url.as_ref().unwrap_or(&source.locator.shown)
                    )),
                    None => Error::invalid(what),
                }
            }
            Failure::TooManyPixels(size) => {
                let (what, pixels) = (
                    format!("At {} x {} the image has", size.width, size.height),
                    u64::from(size.width) * u64::from(size.height),
                );
                Error::over_limit(&what, pixels, self.settings.max_pixels, "pixels", "IMAGE_FORENSICS_MAX_PIXELS")
            }
            Failure::InvalidArgument(why) => Error::invalid(why),
            Failure::Malformed(why) => Error::new(Code::ParseError, why),
            Failure::NeedsExtended(why) | Failure::Other(why) => Error::internal(why),
        }
    }
}

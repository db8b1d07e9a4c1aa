//! From a URL, a path or a `data:` URL to an input.

pub mod address;
pub mod allowlist;
mod fetch;
pub mod locator;
pub mod output;
pub mod reverse_search;

use super::settings::Settings;
use crate::engine::contents::unopened;
use crate::{Engine, Error, Input, Result};
use allowlist::Allowlist;
use locator::{Locator, Place};
use std::io::{Read, Write};
use std::path::Path;
use std::sync::OnceLock;
use url::Url;

/// An input, and how to speak of it.
pub struct Source {
    pub input: Input,
    /// The argument that it came from.
    field: &'static str,
    /// It is safe to repeat.
    pub shown: String,
    /// This says where a download ended up, if that is elsewhere.
    pub final_url: Option<String>,
    is_download: bool,
    /// This tells of how it arrived.
    pub warning: Option<&'static str>,
}

impl Source {
    fn new(locator: &Locator, input: Input) -> Self {
        Self {
            input,
            field: locator.field,
            shown: locator.shown.clone(),
            final_url: None,
            is_download: false,
            warning: None,
        }
    }

    fn blame(&self, mut error: Error) -> Error {
        if self.is_download && error.details.is_unsupported {
            error.message += &format!(" It came from {}", self.final_url.as_ref().unwrap_or(&self.shown));
        }
        error.about(self.field, Some(self.shown.clone())).with(|details| details.final_url = self.final_url.clone())
    }

    /// Any error is about this source.
    pub fn analyse<T>(&self, work: impl FnOnce(&Input) -> Result<T>) -> Result<T> {
        work(&self.input).map_err(|error| self.blame(error))
    }
}

/// Says which of a call's sources an error is about, if it is about one.
pub fn blame(sources: &[Source], error: Error) -> Error {
    match error.details.input.and_then(|place| sources.get(place)) {
        Some(source) => source.blame(error),
        None => error,
    }
}

pub struct Sources {
    pub allowlist: Allowlist,
    fetcher: fetch::Fetcher,
    engine: Engine,
    max_image_bytes: u64,
    max_file_bytes: u64,
    /// It can be read only once.
    standard_input: OnceLock<Result<Input>>,
}

impl Sources {
    pub fn new(settings: &Settings, engine: Engine, allowlist: Allowlist) -> Self {
        let (max_image_bytes, max_file_bytes) = (settings.max_image_bytes, settings.engine.max_file_bytes);
        let (fetcher, standard_input) = (fetch::Fetcher::new(settings, engine.clone()), OnceLock::new());
        Self { allowlist, fetcher, engine, max_image_bytes, max_file_bytes, standard_input }
    }

    /// All of a pipe or a file, up to the limit for files.
    fn copy<W: Write>(&self, stream: impl Read, mut place: W) -> Result<W> {
        let limit = self.max_file_bytes;
        match std::io::copy(&mut stream.take(limit + 1), &mut place).map_err(unopened)? {
            seen if seen > limit => {
                Err(Error::over_limit("The input has at least", seen, limit, "bytes", "IMAGE_FORENSICS_MAX_FILE_BYTES"))
            }
            _ => Ok(place),
        }
    }

    pub fn read_whole(&self, stream: impl Read) -> Result<Vec<u8>> {
        self.copy(stream, Vec::new())
    }

    /// Reads a `pipe`, or else standard input.
    pub fn read_stream<W: Write>(&self, pipe: Option<&Path>, place: W) -> Result<W> {
        match pipe {
            Some(path) => self.copy(std::fs::File::open(path).map_err(unopened)?, place),
            None => self.copy(std::io::stdin(), place),
        }
    }

    fn decode_data(&self, text: &str) -> Result<(Input, String)> {
        let url = data_url::DataUrl::process(text)
            .map_err(|error| Error::invalid(format!("The data: URL is not valid: {error}.")))?;
        let (mut spool, mut seen) = (std::io::BufWriter::new(self.engine.spool()), 0);
        let decoded = url.decode(|piece| {
            seen += piece.len() as u64;
            if seen > self.max_image_bytes { Err(seen) } else { spool.write_all(piece).map_err(|_| seen) }
        });
        match decoded {
            Ok(_) => Ok((spool.into_inner().map_err(Error::internal)?.finish()?, url.mime_type().to_string())),
            Err(data_url::forgiving_base64::DecodeError::WriteError(seen)) => Err(Error::over_limit(
                "The data: URL holds at least",
                seen,
                self.max_image_bytes,
                "bytes",
                "MAX_IMAGE_BYTES",
            )),
            Err(_) => Err(Error::invalid("The data: URL is not valid base64.")),
        }
    }

    /// Opens anything but a web address.
    pub fn open_local(&self, locator: &Locator) -> Result<Source> {
        let input = match &locator.place {
            Place::File(path) => {
                let sidecar = |path: &_| Input::file(self.allowlist.open_if_there(path)?).ok();
                Input::file(self.allowlist.open(path)?)?.located(path, sidecar)
            }
            Place::Data(text) => match self.decode_data(text)? {
                // That is only the default of a URL that names no type.
                (input, kind) if kind.starts_with("text/plain") => input,
                (input, kind) => input.served_as(kind),
            },
            Place::Stream(Some(pipe)) => self.read_stream(Some(pipe), self.engine.spool())?.finish()?,
            Place::Stream(None) => {
                self.standard_input.get_or_init(|| self.read_stream(None, self.engine.spool())?.finish()).clone()?
            }
            Place::Web(_) => return Err(Error::internal("a download was opened as a local file")),
        };
        Ok(Source::new(locator, input))
    }

    pub async fn download(&self, locator: &Locator, url: &Url) -> Result<Source> {
        let fetch::Download { input, url: reached, warning } = self.fetcher.get(url).await?;
        let final_url = (reached != *url).then(|| locator::shown_url(&reached));
        Ok(Source { final_url, is_download: true, warning, ..Source::new(locator, input) })
    }
}

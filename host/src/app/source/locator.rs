//! Where an image is, as a caller wrote it.

use crate::engine::base::text::printable;
use crate::engine::base::text::shown_path;
use crate::{Error, Result};
use std::path::{Path, PathBuf};
use url::Url;

const MAX_SHOWN: usize = 2000;

#[derive(Clone)]
pub enum Place {
    Web(Url),
    Data(String),
    File(PathBuf),
    /// This is a pipe that the shell has opened, or else standard input, and only the command line has it.
    Stream(Option<PathBuf>),
}

#[derive(Clone)]
pub struct Locator {
    pub place: Place,
    /// This is the argument that it came from.
    pub field: &'static str,
    /// Safe to repeat: bounded, with no password and no more than the start of a `data:` URL.
    pub shown: String,
}

pub fn shown_url(url: &Url) -> String {
    let mut url = url.clone();
    if url.password().is_some() {
        let _ = url.set_password(Some("***"));
    }
    printable(url.as_str(), MAX_SHOWN)
}

/// Any text that may be a URL, even one that does not parse.
pub fn shown_text(text: &str) -> String {
    match text.split_once("://").and_then(|(scheme, rest)| Some((scheme, rest.rsplit_once('@')?.1))) {
        Some((scheme, rest)) => printable(&format!("{scheme}://***@{rest}"), 200),
        None => printable(text, 200),
    }
}

impl Locator {
    pub fn file(field: &'static str, path: &Path) -> Self {
        Self { place: Place::File(path.into()), field, shown: printable(&shown_path(path), MAX_SHOWN) }
    }

    /// Takes a path from the command line.
    pub fn typed(field: &'static str, path: &Path) -> Self {
        let is_pipe = ["/dev/fd", "/proc/self/fd"].iter().any(|folder| path.starts_with(folder)) && !path.is_file();
        match path.to_str() {
            Some("-" | "/dev/stdin") => Self { place: Place::Stream(None), ..Self::file(field, path) },
            _ if is_pipe => Self { place: Place::Stream(Some(path.into())), ..Self::file(field, path) },
            _ => Self::file(field, path),
        }
    }

    pub fn parse(field: &'static str, text: &str) -> Result<Self> {
        let refuse = |message: String| Error::invalid(message).about(field, Some(shown_text(text)));
        if Path::new(text).is_absolute() {
            return Ok(Self::file(field, Path::new(text)));
        }
        let text = text.trim();
        let url = || Url::parse(text).map_err(|error| refuse(format!("The URL is not valid: {error}.")));
        match text.split_once(':').map(|(scheme, _)| scheme.to_ascii_lowercase()).as_deref() {
            Some("http" | "https") => url().map(|url| Self { shown: shown_url(&url), place: Place::Web(url), field }),
            Some("file") => {
                let path = url()?
                    .to_file_path()
                    .map_err(|()| refuse("A file:// URL must name a local, absolute path.".into()))?;
                Ok(Self { shown: printable(text, MAX_SHOWN), place: Place::File(path), field })
            }
            Some("data") => {
                let kind = printable(text.split_once(',').map_or("data:", |(kind, _)| kind), 60);
                Ok(Self {
                    shown: format!("{kind},… ({} characters)", text.len()),
                    place: Place::Data(text.into()),
                    field,
                })
            }
            _ => {
                Err(refuse("URL must start with http:// or https://, file:// or data:, or be an absolute path.".into()))
            }
        }
    }

    /// Says which argument an error is about.
    pub fn blame(&self, error: Error) -> Error {
        error.about(self.field, Some(self.shown.clone()))
    }
}

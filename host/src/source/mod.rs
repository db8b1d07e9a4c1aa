//! From a URL, a path or a `data:` URL to bytes.

pub mod address;
pub mod allowlist;
mod fetch;
pub mod locator;
pub mod output;

use crate::error::{Error, Result};
use crate::sandbox::api::{Input, Tile};
use crate::settings::Settings;
use allowlist::Allowlist;
use locator::{Locator, Place};
use sha2::{Digest, Sha256};
use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;
use std::sync::{Mutex, OnceLock};

enum Content {
    Bytes(Vec<u8>),
    /// Read only once a sandbox is free, so that waiting calls hold no file in memory.
    File(Mutex<File>),
}

/// An image that is ready to be read.
pub struct Source {
    pub locator: Locator,
    pub length: u64,
    /// Where a download ended up.
    pub final_url: Option<String>,
    /// Where a `Link` header says that its Content Credentials are.
    pub manifest_link: Option<String>,
    content: Content,
    extension: Option<String>,
    content_type: Option<String>,
    max_pixels: u64,
    sha256: OnceLock<String>,
    /// Decoded ahead, for the next `input`.
    pub tiles: Mutex<Option<Vec<Tile>>>,
}

pub struct Sources {
    pub allowlist: Allowlist,
    fetcher: fetch::Fetcher,
    max_image_bytes: u64,
    max_file_bytes: u64,
    max_pixels: u64,
}

impl Sources {
    pub fn new(settings: &Settings, allowlist: Allowlist) -> Self {
        let &Settings { max_image_bytes, max_file_bytes, max_pixels, .. } = settings;
        Self { allowlist, fetcher: fetch::Fetcher::new(settings), max_image_bytes, max_file_bytes, max_pixels }
    }

    fn source(&self, locator: &Locator, content: Content, length: u64) -> Source {
        // A data: URL has been decoded by now, and is not kept twice.
        let place = if let Place::Data(_) = locator.place { Place::Data(String::new()) } else { locator.place.clone() };
        let locator = Locator { place, field: locator.field, shown: locator.shown.clone() };
        Source {
            locator,
            length,
            final_url: None,
            manifest_link: None,
            content,
            extension: None,
            content_type: None,
            max_pixels: self.max_pixels,
            sha256: OnceLock::new(),
            tiles: Mutex::default(),
        }
    }

    /// For a file that was opened through the allowlist.
    pub fn of_file(&self, locator: &Locator, path: &Path, file: File) -> Result<Source> {
        let length = file.metadata().map_err(|error| self.allowlist.explain(&error))?.len();
        if length > self.max_file_bytes {
            return Err(Error::over_limit(
                "The file has",
                length,
                self.max_file_bytes,
                "bytes",
                "IMAGE_FORENSICS_MAX_FILE_BYTES",
            ));
        }
        // What follows the dot in "Screenshot 10.15.22" is no extension.
        let extension = path
            .extension()
            .map(|text| text.to_string_lossy().into_owned())
            .filter(|text| text.len() <= 5 && text.starts_with(char::is_alphabetic));
        Ok(Source { extension, ..self.source(locator, Content::File(file.into()), length) })
    }

    /// The Content Credentials beside a local file: `photo.jpg.c2pa` or `photo.c2pa`.
    pub fn sidecar(&self, source: &Source) -> Result<Option<Vec<u8>>> {
        let Place::File(path) = &source.locator.place else { return Ok(None) };
        for path in [path.with_added_extension("c2pa"), path.with_extension("c2pa")] {
            if let Ok(entry) = self.allowlist.entry(&path)
                && let Ok(file) = allowlist::open_file(&entry.dir, &entry.relative)
            {
                return Ok(Some(self.of_file(&source.locator, &path, file)?.head(u64::MAX)?.bytes));
            }
        }
        Ok(None)
    }

    fn decode_data(&self, text: &str) -> Result<(Vec<u8>, String)> {
        let url = data_url::DataUrl::process(text)
            .map_err(|error| Error::invalid(format!("The data: URL is not valid: {error}.")))?;
        let mut bytes = Vec::new();
        let decoded = url.decode(|piece| {
            bytes.extend_from_slice(piece);
            if bytes.len() as u64 > self.max_image_bytes { Err(bytes.len() as u64) } else { Ok(()) }
        });
        match decoded {
            Ok(_) => Ok((bytes, url.mime_type().to_string())),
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

    pub async fn open(&self, locator: &Locator) -> Result<Source> {
        let in_memory = |bytes: Vec<u8>, content_type| {
            let length = bytes.len() as u64;
            Source { content_type, ..self.source(locator, Content::Bytes(bytes), length) }
        };
        let opened = match &locator.place {
            Place::File(path) => self.allowlist.open(path).and_then(|file| self.of_file(locator, path, file)),
            // "text/plain" is only the default of a URL that names no type.
            Place::Data(text) => tokio::task::block_in_place(|| self.decode_data(text))
                .map(|(bytes, kind)| in_memory(bytes, Some(kind).filter(|kind| !kind.starts_with("text/plain")))),
            Place::Web(url) => self.fetcher.get(url).await.map(|download| Source {
                final_url: (download.url != *url).then(|| locator::shown_url(&download.url)),
                manifest_link: download.manifest_link,
                ..in_memory(download.bytes, download.content_type)
            }),
        };
        opened.map_err(|error| locator.blame(error))
    }
}

impl Source {
    /// The first `limit` bytes, for the sandbox. Blocks.
    pub fn head(&self, limit: u64) -> Result<Input> {
        let length = self.length.min(limit);
        let bytes = match &self.content {
            Content::Bytes(bytes) => bytes[..length as usize].to_vec(),
            Content::File(file) => {
                let (mut file, mut bytes) =
                    (file.lock().expect("no holder panics"), Vec::with_capacity(length as usize));
                let read = file.rewind().and_then(|()| (&*file).take(length).read_to_end(&mut bytes));
                read.map_err(|error| self.locator.blame(Error::invalid(format!("The file cannot be read: {error}."))))?;
                bytes
            }
        };
        Ok(Input {
            bytes,
            extension: self.extension.clone(),
            content_type: self.content_type.clone(),
            max_pixels: Some(self.max_pixels),
            tiles: None,
        })
    }

    /// The whole file, for the sandbox. Blocks. A file that is read twice must not have changed.
    pub fn input(&self) -> Result<Input> {
        let input = self.head(u64::MAX)?;
        let digest = hex::encode(Sha256::digest(&input.bytes));
        if *self.sha256.get_or_init(|| digest.clone()) != digest {
            return Err(self.locator.blame(Error::invalid("The file changed while it was being analysed.")));
        }
        Ok(Input { tiles: self.tiles.lock().expect("no holder panics").take(), ..input })
    }

    /// Of the bytes that `input` gave.
    pub fn sha256(&self) -> Option<&str> {
        self.sha256.get().map(String::as_str)
    }

    pub fn is_file(&self, other: &same_file::Handle) -> bool {
        let Content::File(file) = &self.content else { return false };
        let own = file.lock().expect("no holder panics").try_clone().and_then(same_file::Handle::from_file);
        own.is_ok_and(|own| own == *other)
    }
}

//! The search index of a folder: its files, their fingerprints, and which of them are copies.

mod candidates;
mod database;
mod matching;
mod walk;

pub use database::{Image, ImageId};
pub use matching::is_copy;
pub use walk::Listed;

use crate::error::{Code, Error, Result};
use crate::sandbox::api::Failure;
use crate::sandbox::api::matching::Fingerprint;
use crate::source::Source;
use crate::source::allowlist::open_file;
use crate::source::locator::Locator;
use crate::tools::Tools;
use crate::tools::reply::Call;
use cap_std::fs::Dir;
use database::Database;
use futures::StreamExt;
use sha2::{Digest, Sha256};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use tokio::task::block_in_place;

/// A file larger than this is not read whole until its start has shown it to be an image.
const SNIFF_ABOVE: u64 = 8 << 20;

/// A folder as it is now.
pub struct Scan<'a> {
    tools: &'a Tools,
    call: &'a Call,
    database: Mutex<Database>,
    /// Its real path and a separator, which start the key of every file in it.
    key: Vec<u8>,
    pub files: Vec<(Listed, Image)>,
    pub skipped: Vec<(PathBuf, String)>,
    /// The distinct images, in the order of their first files.
    images: Vec<ImageId>,
    /// Files that were read for this scan.
    pub read: usize,
    pub warnings: Vec<String>,
}

impl Tools {
    pub async fn fingerprint(&self, source: &Arc<Source>) -> Result<Fingerprint> {
        self.analyse([source], |store, guest, [source]| {
            if source.length > SNIFF_ABOVE
                && let Err(failure @ Failure::Unsupported(_)) =
                    guest.forensics_image_metadata().call_read_exif(&mut *store, &source.head(4096)?)?
            {
                return Ok(Err(failure));
            }
            guest.forensics_image_matching().call_take_fingerprint(store, &source.input()?)
        })
        .await
    }
}

fn open_database(cache: &Path) -> Result<(Database, Option<String>)> {
    let _ = crate::sandbox::create_private_dir(&cache.join("index"));
    let open = || Database::open(Some(&cache.join("index")));
    let opened = open().or_else(|error| {
        if database::is_damage(&error) {
            Database::remove(&cache.join("index"));
        }
        open()
    });
    match opened {
        Ok(database) => Ok((database, None)),
        Err(error) => {
            let warning = format!(
                "The index in IMAGE_FORENSICS_CACHE_DIR cannot be used ({error}), so every scan reads every file."
            );
            Ok((Database::open(None).map_err(Error::internal)?, Some(warning)))
        }
    }
}

impl<'a> Scan<'a> {
    /// Lists the folder and reads what is new or changed. Each file is saved as it is finished.
    pub async fn of(tools: &'a Tools, call: &'a Call, folder: &Path) -> Result<Self> {
        let allowlist = &tools.sources.allowlist;
        let entry = allowlist.entry(folder)?;
        let list = || {
            let dir = entry.dir.open_dir(&entry.relative)?;
            let real: PathBuf = entry.base.join(entry.dir.canonicalize(&entry.relative)?).components().collect();
            Ok((walk::Listing::of(&dir)?, dir, real.join("")))
        };
        let (listing, dir, real) = block_in_place(list).map_err(|error| allowlist.explain(&error))?;
        let (database, warning) = block_in_place(|| open_database(&tools.settings.cache_dir))?;
        let (key, warnings) = (real.into_os_string().into_encoded_bytes(), warning.into_iter().collect());
        let mut scan = Self {
            tools,
            call,
            database: database.into(),
            key,
            files: Vec::new(),
            skipped: listing.skipped,
            images: Vec::new(),
            read: 0,
            warnings,
        };
        scan.update(&dir, listing.files).await?;
        scan.files.sort_by(|a, b| a.0.path.cmp(&b.0.path));
        scan.skipped.sort();
        let mut seen = std::collections::HashSet::new();
        scan.images = scan.files.iter().map(|(_, image)| image.id).filter(|&id| seen.insert(id)).collect();
        Ok(scan)
    }

    fn with_database<T>(&self, work: impl FnOnce(&mut Database) -> rusqlite::Result<T>) -> Result<T> {
        block_in_place(|| work(&mut self.database.lock().expect("no holder panics"))).map_err(|error| {
            if database::is_damage(&error) {
                Database::remove(&self.tools.settings.cache_dir.join("index"));
                return Error::internal("the index was damaged and has been removed; call again to rebuild it");
            }
            Error::internal(format_args!("the index failed: {error}"))
        })
    }

    fn key_of(&self, file: &Listed) -> Vec<u8> {
        [&self.key, file.path.as_os_str().as_encoded_bytes()].concat()
    }

    /// A later version may be able to read what this one cannot.
    fn problem_stamp(file: &Listed) -> String {
        format!("{} {}", file.stamp, crate::sandbox::EXTENDED.digest)
    }

    async fn read_file(&self, dir: &Dir, file: &Listed) -> Result<Result<Image, String>> {
        let sources = &self.tools.sources;
        let opened = open_file(dir, &file.path).map_err(|error| sources.allowlist.explain(&error));
        let source = match opened
            .and_then(|opened| sources.of_file(&Locator::file("directory", &file.path), &file.path, opened))
        {
            Ok(source) => Arc::new(source),
            Err(error) => return Ok(Err(error.message)),
        };
        match self.tools.fingerprint(&source).await {
            Ok(print) => self
                .with_database(|database| {
                    database.add_image(&self.key_of(file), &file.stamp, source.sha256().unwrap_or_default(), &print)
                })
                .map(Ok),
            // Other settings, or another try, may get past a limit.
            Err(error) if error.details.contains_key("setting") || error.code == Code::InternalError => {
                Ok(Err(error.message))
            }
            Err(error) => self
                .with_database(|database| {
                    database.add_problem(&self.key_of(file), &Self::problem_stamp(file), &error.message)
                })
                .map(|()| Err(error.message)),
        }
    }

    async fn update(&mut self, dir: &Dir, listed: Vec<Listed>) -> Result<()> {
        let mut known = self.with_database(|database| database.files_below(&self.key))?;
        let (mut outcomes, mut fresh) = (Vec::new(), Vec::new());
        for file in listed {
            match known.remove(&self.key_of(&file)) {
                Some((stamp, found))
                    if stamp == if found.is_ok() { file.stamp.clone() } else { Self::problem_stamp(&file) } =>
                {
                    outcomes.push((file, found))
                }
                _ => fresh.push(file),
            }
        }
        self.read = fresh.len();
        let scan = &*self;
        let reads =
            fresh.into_iter().map(|file| async move { scan.read_file(dir, &file).await.map(|found| (file, found)) });
        let mut reads = futures::stream::iter(reads).buffer_unordered(2 * self.tools.sandbox.width).enumerate();
        while let Some((done, outcome)) = reads.next().await {
            outcomes.push(outcome?);
            (self.call.progress)(done as u64 + 1, self.read as u64, "Reading images");
        }
        drop(reads);
        if self.read + known.len() > 0 {
            self.with_database(|database| database.forget(known.keys()))?;
        }
        for (file, found) in outcomes {
            match found {
                Ok(image) => self.files.push((file, image)),
                Err(problem) => self.skipped.push((file.path, problem)),
            }
        }
        Ok(())
    }

    /// Changes whenever the results could.
    pub fn state(&self) -> String {
        let mut digest = Sha256::new();
        for (file, image) in &self.files {
            digest.update(file.path.as_os_str().as_encoded_bytes());
            digest.update(image.id.to_le_bytes());
        }
        hex::encode(digest.finalize())
    }
}

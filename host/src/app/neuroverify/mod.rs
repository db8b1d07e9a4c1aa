//! The paid NeuroVerify deepfake service. The key stays in this module.

mod config;
mod connection;
mod outcome;
mod paths;
mod redact;
mod reply;
#[cfg(test)]
mod tests;
mod upload;
mod windows;

pub use config::Config;
pub use outcome::{Outcome, Status};

use futures::future::BoxFuture;
use outcome::Modality;
use paths::{Media, Subject};
use reqwest::header::{ACCEPT, HeaderValue, USER_AGENT};
use secrecy::ExposeSecret;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};
use tokio::sync::Semaphore;
use upload::{Exchange, Upload};

const RETRIES: u64 = 3;
pub const DEFAULT_FRAMES: i64 = 12;

/// Is told the bytes sent, and the bytes in all.
pub type Progress = Arc<dyn Fn(u64, u64) + Send + Sync>;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Kind {
    Image,
    Video,
}

impl Kind {
    fn name(self) -> &'static str {
        if self == Self::Image { "image" } else { "video" }
    }

    /// What is scored, each with the prefix of its fields in the service's reply.
    fn modalities(self) -> &'static [(Modality, &'static str)] {
        if self == Self::Image {
            &[(Modality::Image, "")]
        } else {
            &[(Modality::Video, "video_"), (Modality::Audio, "audio_")]
        }
    }
}

pub trait Clock: Send + Sync {
    fn now(&self) -> SystemTime {
        SystemTime::now()
    }

    fn sleep(&self, wait: Duration) -> BoxFuture<'_, ()> {
        Box::pin(tokio::time::sleep(wait))
    }

    /// Gives a number from 0 to 1.
    fn jitter(&self) -> f64 {
        fastrand::f64()
    }

    /// For connecting, and for any one write or read.
    fn patience(&self) -> Duration {
        Duration::from_secs(120)
    }
}

pub struct SystemClock;

impl Clock for SystemClock {}

pub struct Request {
    pub kind: Kind,
    pub file_path: String,
    /// Only a video has a use for it.
    pub max_frames: i64,
}

pub struct Client {
    config: Config,
    clock: Arc<dyn Clock>,
    slots: Semaphore,
}

impl Request {
    fn check_frames(&self) -> Result<(), &'static str> {
        let is_in_range = self.kind == Kind::Image || (1..=100).contains(&self.max_frames);
        if is_in_range { Ok(()) } else { Err("max_frames must be an integer from 1 through 100.") }
    }
}

impl Client {
    pub fn new(config: Config, clock: Arc<dyn Clock>) -> Self {
        Self { slots: Semaphore::new(config.concurrency), config, clock }
    }

    pub fn recipient(&self) -> &str {
        &self.config.origin
    }

    fn open(&self, request: &Request) -> Result<Media, &'static str> {
        let max_bytes = if request.kind == Kind::Image { 10 << 20 } else { 1_500_000_000 };
        paths::open(&request.file_path, &self.config.upload_dirs, max_bytes)
            .map_err(|fault| fault.message(Subject::Media))
    }

    /// The size and modification time of what would be uploaded, or why it would be refused.
    pub fn preview(&self, request: &Request) -> Result<(u64, Option<SystemTime>), &'static str> {
        request.check_frames()?;
        self.open(request)
            .map(|media| (media.length, media.file.metadata().and_then(|metadata| metadata.modified()).ok()))
    }

    async fn attempt(&self, request: &Request, upload: &Arc<Upload>) -> Exchange {
        let Ok(mut key) = HeaderValue::from_str(self.config.key.expose_secret()) else { return Exchange::Failed };
        key.set_sensitive(true);
        let query =
            if request.kind == Kind::Video { format!("?max_frames={}", request.max_frames) } else { String::new() };
        let post = hyper::Request::post(format!("{}/detect/{}{query}", self.config.origin, request.kind.name()));
        upload
            .send(
                post.header("x-api-key", key)
                    .header(ACCEPT, "application/json")
                    .header(USER_AGENT, crate::app::net::USER_AGENT),
                self.clock.patience(),
                || self.clock.now(),
            )
            .await
    }

    /// `sha256` is set once the whole file has been sent. Dropping the future stops all attempts.
    pub async fn detect(&self, request: &Request, progress: Progress, sha256: Arc<OnceLock<String>>) -> Outcome {
        if let Err(refusal) = request.check_frames() {
            return Outcome::local_validation(request.kind, refusal);
        }
        let _slot = self.slots.acquire().await;
        let media = match self.open(request) {
            Ok(media) => media,
            Err(refusal) => return Outcome::local_validation(request.kind, refusal),
        };
        let length = media.length;
        let progress = Box::new(move |sent| progress(sent, length));
        let upload = Arc::new(Upload { media, progress, sha256, reading: Default::default() });
        let mut exchange = self.attempt(request, &upload).await;
        for base in (0..RETRIES).map(|retry| f64::from(1 << retry)) {
            let wait = match exchange {
                Exchange::Reply { status: 429, retry_after, .. } => retry_after.unwrap_or(base),
                Exchange::Reply { status: 500 | 503, .. } => base * (1.0 + 0.25 * self.clock.jitter()),
                // Any other request may already have been billed.
                _ => break,
            };
            self.clock.sleep(Duration::from_secs_f64(wait)).await;
            exchange = self.attempt(request, &upload).await;
        }
        let name = Path::new(&request.file_path).file_name().and_then(|name| name.to_str()).unwrap_or_default();
        let redactor = redact::Redactor { secrets: [self.config.key.expose_secret(), &request.file_path, name] };
        reply::of(request.kind, exchange, &redactor)
    }
}

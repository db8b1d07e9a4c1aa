//! The one fetcher of images.

use super::address::{PrivateHosts, is_public, names_private_address};
use super::locator::shown_url;
use crate::app::net::{self, BodyError};
use crate::app::settings::Settings;
use crate::engine::text::printable;
use crate::{Code, Error, Result};
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::{Client, Response, StatusCode, header};
use std::sync::OnceLock;
use std::time::{Duration, SystemTime};
use url::Url;

const MAX_REDIRECTS: usize = 5;

pub struct Download {
    pub bytes: Vec<u8>,
    pub content_type: Option<String>,
    pub url: Url,
    pub manifest_link: Option<String>,
}

pub struct Fetcher {
    /// For public hosts, and for the operator's exceptions.
    clients: [OnceLock<Result<Client>>; 2],
    private_hosts: PrivateHosts,
    max_bytes: u64,
    timeout: Duration,
}

/// The connection goes to the very addresses that were checked, so a name cannot change in between.
struct PublicOnly;

impl Resolve for PublicOnly {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            let addresses: Vec<_> = tokio::net::lookup_host((name.as_str(), 0)).await?.collect();
            if addresses.iter().all(|address| is_public(address.ip())) {
                Ok(Box::new(addresses.into_iter()) as Addrs)
            } else {
                Err(refusal().into())
            }
        })
    }
}

fn refusal() -> Error {
    let message =
        "The URL leads to an address that is not public. To allow its host, list it in IMAGE_FORENSICS_PRIVATE_HOSTS.";
    Error::invalid(message).with(|details| details.setting = Some("IMAGE_FORENSICS_PRIVATE_HOSTS"))
}

fn failure(error: reqwest::Error) -> Error {
    let error = anyhow::Error::new(error.without_url());
    let failed = || {
        Error::new(
            Code::UpstreamError,
            format!("The download failed: {}", printable(&error.root_cause().to_string(), 200)),
        )
    };
    error.chain().find_map(|cause| cause.downcast_ref::<Error>().cloned()).unwrap_or_else(failed)
}

fn status_error(response: &Response) -> Error {
    let status = response.status();
    let error = match net::retry_after(response, SystemTime::now()).map(|wait| wait.ceil() as u64) {
        _ if status != StatusCode::TOO_MANY_REQUESTS => {
            Error::new(Code::UpstreamError, format!("The download failed: the host answered HTTP {status}."))
        }
        Some(wait) => {
            Error::new(Code::RateLimited, format!("The image host answered HTTP 429. Try again in {wait} seconds."))
                .with(|details| details.retry_after_seconds = Some(wait))
        }
        None => Error::new(Code::RateLimited, "The image host answered HTTP 429 and did not say how long to wait."),
    };
    error.with(|details| details.status = Some(status.as_u16()))
}

/// The target of the first link in a `Link` header (RFC 8288) whose relation is `c2pa-manifest`.
fn manifest_target(header: &str) -> Option<&str> {
    let is_manifest = |parameter: &str| {
        parameter.split_once('=').is_some_and(|(name, relations)| {
            name.trim().eq_ignore_ascii_case("rel")
                && relations.split(['"', ' ']).any(|relation| relation.eq_ignore_ascii_case("c2pa-manifest"))
        })
    };
    let mut links = header.split('<').skip(1).filter_map(|link| link.split_once('>'));
    links.find(|(_, parameters)| parameters.split([';', ',']).any(is_manifest)).map(|(target, _)| target)
}

impl Fetcher {
    pub fn new(settings: &Settings) -> Self {
        Self {
            clients: Default::default(),
            private_hosts: settings.private_hosts.clone(),
            max_bytes: settings.max_image_bytes,
            timeout: settings.engine.timeout,
        }
    }

    /// No proxy is used: it would resolve names itself, out of the guard's sight.
    fn client(&self, url: &Url) -> Result<Client> {
        let is_exception = self.private_hosts.allows(url);
        if !is_exception && names_private_address(url) {
            return Err(refusal());
        }
        let build = || {
            let builder = net::client()?.no_proxy().pool_max_idle_per_host(0);
            anyhow::Ok(if is_exception { builder } else { builder.dns_resolver(PublicOnly) }.build()?)
        };
        self.clients[usize::from(is_exception)].get_or_init(|| build().map_err(Error::internal)).clone()
    }

    pub async fn get(&self, start: &Url) -> Result<Download> {
        let (mut url, late) = (start.clone(), |_| Error::timeout("download", self.timeout));
        let result = tokio::time::timeout(self.timeout, self.follow(&mut url)).await.map_err(late).flatten();
        result.map_err(|error| {
            if url == *start { error } else { error.with(|details| details.final_url = Some(shown_url(&url))) }
        })
    }

    async fn follow(&self, url: &mut Url) -> Result<Download> {
        for _ in 0..=MAX_REDIRECTS {
            // Naming formats would make some hosts convert the file, and the original is the evidence.
            let response =
                self.client(url)?.get(url.clone()).header(header::ACCEPT, "*/*").send().await.map_err(failure)?;
            let text =
                |name| response.headers().get(name).map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned());
            if let Some(location) = text(header::LOCATION).filter(|_| response.status().is_redirection()) {
                let next = url.join(&location).ok().filter(|next| matches!(next.scheme(), "http" | "https"));
                *url = next.ok_or_else(|| {
                    Error::invalid("The URL redirects to something other than an http:// or https:// URL.")
                })?;
                continue;
            } else if !response.status().is_success() {
                return Err(status_error(&response));
            }
            let content_type = text(header::CONTENT_TYPE);
            let mut links = response.headers().get_all(header::LINK).iter().filter_map(|value| value.to_str().ok());
            let manifest_link = links.find_map(manifest_target).and_then(|target| url.join(target).ok());
            let manifest_link = manifest_link.as_ref().map(shown_url);
            return match net::body(response, self.max_bytes, || ()).await {
                Ok(bytes) => Ok(Download { bytes, content_type, url: url.clone(), manifest_link }),
                Err(BodyError::TooLarge(seen)) => Err(Error::over_limit(
                    "The download has at least",
                    seen,
                    self.max_bytes,
                    "bytes",
                    "MAX_IMAGE_BYTES",
                )),
                Err(BodyError::Broken(error)) => Err(failure(error)),
            };
        }
        Err(Error::new(Code::UpstreamError, format!("The download failed: more than {MAX_REDIRECTS} redirects.")))
    }
}

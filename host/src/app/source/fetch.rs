//! The one fetcher of images.

use super::address::{PrivateHosts, is_local_name, is_public, names_private_address};
use super::locator::shown_url;
use crate::app::net::{self, BodyError};
use crate::app::settings::Settings;
use crate::engine::base::text::printable;
use crate::{Code, Engine, Error, Input, Result};
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::{Client, Proxy, Response, StatusCode, header};
use std::sync::OnceLock;
use std::time::{Duration, SystemTime};
use url::Url;

const MAX_REDIRECTS: usize = 5;
/// Behind a proxy, a look-up of a public name may get no answer at all.
const PROXIED_LOOK_UP: Duration = Duration::from_secs(2);
const UNCONFIRMED_END: &str =
    "The host gave no length and ended the connection abruptly, so the download may be cut short.";

pub struct Download {
    pub input: Input,
    pub url: Url,
    pub warning: Option<&'static str>,
}

pub struct Fetcher {
    /// One serves public hosts, and one the operator's exceptions.
    clients: [OnceLock<Result<Client>>; 2],
    private_hosts: PrivateHosts,
    proxy: Option<Proxy>,
    engine: Engine,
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

/// Many servers leave out TLS's closing message. rustls has no error kind of its own for that.
fn lacks_close_notify(error: &reqwest::Error) -> bool {
    let mut causes = std::iter::successors(Some(error as &dyn std::error::Error), |cause| cause.source());
    causes.any(|cause| cause.to_string().contains("close_notify"))
}

/// A proxy looks the name up itself, so all that we can refuse is what is known here to be private.
async fn check_proxied(name: &str) -> Result<()> {
    if is_local_name(name) {
        return Err(refusal());
    }
    let looked_up = tokio::time::timeout(PROXIED_LOOK_UP, tokio::net::lookup_host((name, 0))).await;
    let mut addresses = looked_up.into_iter().flatten().flatten();
    if addresses.all(|address| is_public(address.ip())) { Ok(()) } else { Err(refusal()) }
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

fn header_text(response: &Response, name: header::HeaderName) -> Option<String> {
    response.headers().get(name).map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned())
}

impl Fetcher {
    pub fn new(settings: &Settings, engine: Engine) -> Self {
        Self {
            clients: Default::default(),
            private_hosts: settings.private_hosts.clone(),
            proxy: settings.proxy.clone(),
            engine,
            max_bytes: settings.max_image_bytes,
            timeout: settings.engine.timeout,
        }
    }

    /// The environment's proxy is not used, as a proxy looks names up out of the guard's sight.
    async fn client(&self, url: &Url) -> Result<Client> {
        let is_exception = self.private_hosts.allows(url);
        match url.domain() {
            _ if is_exception => {}
            _ if names_private_address(url) => return Err(refusal()),
            Some(name) if self.proxy.is_some() => check_proxied(name).await?,
            _ => {}
        }
        let build = || {
            let builder = net::client()?.no_proxy().pool_max_idle_per_host(0);
            let routed = match self.proxy.clone() {
                _ if is_exception => builder,
                Some(proxy) => builder.proxy(proxy),
                None => builder.dns_resolver(PublicOnly),
            };
            anyhow::Ok(routed.build()?)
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
            let request = self.client(url).await?.get(url.clone()).header(header::ACCEPT, "*/*");
            let response = request.send().await.map_err(failure)?;
            match header_text(&response, header::LOCATION).filter(|_| response.status().is_redirection()) {
                Some(location) => {
                    let next = url.join(&location).ok().filter(|next| matches!(next.scheme(), "http" | "https"));
                    *url = next.ok_or_else(|| {
                        Error::invalid("The URL redirects to something other than an http:// or https:// URL.")
                    })?;
                }
                None if response.status().is_success() => return self.receive(url, response).await,
                None => return Err(status_error(&response)),
            }
        }
        Err(Error::new(Code::UpstreamError, format!("The download failed: more than {MAX_REDIRECTS} redirects.")))
    }

    async fn receive(&self, url: &Url, response: Response) -> Result<Download> {
        let (headers, mut spool) = (response.headers(), self.engine.spool());
        let mut links = headers.get_all(header::LINK).iter().filter_map(|value| value.to_str().ok());
        let manifest_link = links.find_map(manifest_target).and_then(|target| url.join(target).ok());
        let is_framed = headers.contains_key(header::CONTENT_LENGTH) || headers.contains_key(header::TRANSFER_ENCODING);
        let content_type = header_text(&response, header::CONTENT_TYPE);
        let warning = match net::receive(response, self.max_bytes, |piece| spool.push(piece)).await {
            Ok(()) => None,
            Err(BodyError::Broken(error)) if !is_framed && lacks_close_notify(&error) => Some(UNCONFIRMED_END),
            Err(BodyError::Broken(error)) => return Err(failure(error)),
            Err(BodyError::TooLarge(seen)) => {
                let what = "The download has at least";
                return Err(Error::over_limit(what, seen, self.max_bytes, "bytes", "MAX_IMAGE_BYTES"));
            }
        };
        let mut input = spool.finish()?;
        (input.content_type, input.manifest_link) = (content_type, manifest_link.as_ref().map(shown_url));
        Ok(Download { input, url: url.clone(), warning })
    }
}

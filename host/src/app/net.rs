//! What every HTTP client of ours has in common.

use anyhow::Result;
use reqwest::{ClientBuilder, Response};
use rustls::pki_types::CertificateDer;
use rustls::{ClientConfig, RootCertStore};
use rustls_native_certs::{load_certs_from_paths, load_native_certs};

pub const USER_AGENT: &str = concat!("image-forensics/", env!("CARGO_PKG_VERSION"));

/// Those of `SSL_CERT_FILE`, else of the folders in `SSL_CERT_DIR`, else the system's and Mozilla's.
fn root_certificates() -> Vec<CertificateDer<'static>> {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
    match (variable("SSL_CERT_FILE"), variable("SSL_CERT_DIR")) {
        (Some(file), _) => load_certs_from_paths(Some(file.as_ref()), None).certs,
        (None, Some(list)) => {
            std::env::split_paths(&list).flat_map(|folder| load_certs_from_paths(None, Some(&folder)).certs).collect()
        }
        (None, None) => [&load_native_certs().certs[..], webpki_root_certs::TLS_SERVER_ROOT_CERTS].concat(),
    }
}

pub fn tls() -> Result<ClientConfig> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(root_certificates());
    #[allow(deprecated, reason = "the alternative, aws-lc, adds minutes of C to every build")]
    let provider = rustls::crypto::ring::default_provider();
    Ok(ClientConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()?
        .with_root_certificates(roots)
        .with_no_client_auth())
}

/// It follows no redirect, retries nothing, and sends no Referer or cookies.
pub fn client() -> Result<ClientBuilder> {
    Ok(ClientBuilder::new()
        .tls_backend_preconfigured(tls()?)
        .user_agent(USER_AGENT)
        .redirect(reqwest::redirect::Policy::none())
        .retry(reqwest::retry::never())
        .referer(false))
}

pub enum BodyError {
    /// So many bytes were seen, or declared, so far.
    TooLarge(u64),
    Broken(reqwest::Error),
}

/// Hands over the decoded body, counted while it streams.
pub async fn receive(mut response: Response, limit: u64, mut take: impl FnMut(&[u8])) -> Result<(), BodyError> {
    if let Some(declared) = response.content_length().filter(|&declared| declared > limit) {
        return Err(BodyError::TooLarge(declared));
    }
    let mut seen = 0;
    while let Some(piece) = response.chunk().await.map_err(BodyError::Broken)? {
        seen += piece.len() as u64;
        if seen > limit {
            return Err(BodyError::TooLarge(seen));
        }
        take(&piece);
    }
    Ok(())
}

/// Receives a small body whole. `alive` is called for each piece.
pub async fn body(response: Response, limit: u64, alive: impl Fn()) -> Result<Vec<u8>, BodyError> {
    let mut bytes = Vec::new();
    let take = |piece: &[u8]| {
        alive();
        bytes.extend_from_slice(piece);
    };
    receive(response, limit, take).await.map(|()| bytes)
}

/// Gives the seconds that a `Retry-After` header asks for, from 0 to an hour.
pub fn retry_after(response: &Response, now: std::time::SystemTime) -> Option<f64> {
    let text = response.headers().get(reqwest::header::RETRY_AFTER)?.to_str().ok()?.trim();
    let from_date =
        || Some(httpdate::parse_http_date(text).ok()?.duration_since(now).unwrap_or_default().as_secs_f64());
    text.parse::<f64>()
        .ok()
        .or_else(from_date)
        .filter(|seconds| seconds.is_finite())
        .map(|seconds| seconds.clamp(0.0, 3600.0))
}

//! What every HTTP client of ours has in common.

use anyhow::Result;
use reqwest::{ClientBuilder, Response};
use rustls::{ClientConfig, RootCertStore};
use std::path::PathBuf;

pub const USER_AGENT: &str = concat!("image-forensics/", env!("CARGO_PKG_VERSION"));

/// Verifies against `SSL_CERT_FILE`, else `SSL_CERT_DIR`, else Mozilla's roots.
pub fn tls() -> Result<ClientConfig> {
    let path = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(match (path("SSL_CERT_FILE"), path("SSL_CERT_DIR")) {
        (None, None) => webpki_root_certs::TLS_SERVER_ROOT_CERTS.to_vec(),
        (Some(file), _) => rustls_native_certs::load_certs_from_paths(Some(&file), None).certs,
        (None, dir) => rustls_native_certs::load_certs_from_paths(None, dir.as_deref()).certs,
    });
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
    /// The bytes seen, or declared, so far.
    TooLarge(u64),
    Broken(reqwest::Error),
}

/// The decoded body, counted while it streams. `alive` is called for each piece.
pub async fn body(mut response: Response, limit: u64, alive: impl Fn()) -> Result<Vec<u8>, BodyError> {
    if let Some(declared) = response.content_length().filter(|&declared| declared > limit) {
        return Err(BodyError::TooLarge(declared));
    }
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(BodyError::Broken)? {
        alive();
        let seen = (bytes.len() + chunk.len()) as u64;
        if seen > limit {
            return Err(BodyError::TooLarge(seen));
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes)
}

/// The seconds that a `Retry-After` header asks for, from 0 to an hour.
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

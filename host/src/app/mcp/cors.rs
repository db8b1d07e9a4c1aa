//! Lets the pages of `--allowed-origins` read our answers.

use axum::http::{HeaderName, Method, header};
use std::time::Duration;
use tower_http::cors::{AllowHeaders, AllowOrigin, CorsLayer};

/// As rmcp reads the same list: an entry without a port, or with `*`, means any.
fn covers(entry: &str, origin: &str) -> bool {
    fn split(origin: &str) -> (String, Option<&str>) {
        match origin.rsplit_once(':').filter(|(_, port)| *port == "*" || port.parse::<u16>().is_ok()) {
            Some((site, port)) => (site.to_lowercase(), Some(port)),
            None => (origin.to_lowercase(), None),
        }
    }
    let ((site, port), (own_site, own_port)) = (split(entry.trim().trim_end_matches('/')), split(origin));
    let own_port = own_port.unwrap_or(if own_site.starts_with("https:") { "443" } else { "80" });
    site == own_site && port.is_none_or(|port| port == "*" || port == own_port)
}

/// Pages on loopback get none of this unless they are listed: any program can serve one.
pub fn layer(origins: Vec<String>) -> CorsLayer {
    let is_listed = move |origin: &str| origins.iter().any(|entry| covers(entry, origin));
    CorsLayer::new()
        .allow_origin(AllowOrigin::predicate(move |origin, _| origin.to_str().is_ok_and(&is_listed)))
        .allow_methods([Method::GET, Method::POST, Method::DELETE])
        .allow_headers(AllowHeaders::mirror_request())
        .expose_headers([HeaderName::from_static("mcp-session-id"), header::WWW_AUTHENTICATE, header::RETRY_AFTER])
        .max_age(Duration::from_secs(600))
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_entry_covers_its_own_site_and_ports() {
        for (entry, origin, expected) in [
            ("https://App.test:443", "https://app.test", true),
            ("https://app.test:443", "https://app.test:8443", false),
            ("https://app.test:*", "https://app.test:8443", true),
            ("http://[::1]", "http://[::1]:81", true),
            ("https://app.test", "http://app.test", false),
            ("https://app.test", "https://app.test.other.test", false),
        ] {
            assert_eq!(super::covers(entry, origin), expected, "{entry} {origin}");
        }
    }
}

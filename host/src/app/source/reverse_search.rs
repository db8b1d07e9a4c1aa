//! Links to the services that search the web for a picture. They are only text: nothing here is fetched.

use super::address::{PrivateHosts, is_local_name, names_private_address};
use serde::Serialize;
use url::{Url, form_urlencoded};

/// Each address takes the picture's URL at its end.
const SERVICES: [(&str, &str); 4] = [
    ("Google Lens", "https://lens.google.com/uploadbyurl?url="),
    ("Bing", "https://www.bing.com/images/search?view=detailv2&iss=sbi&q=imgurl:"),
    ("Yandex", "https://yandex.com/images/search?rpt=imageview&url="),
    ("TinEye", "https://tineye.com/search?url="),
];
/// Four links to a longer URL would crowd out the findings.
const MAX_URL_BYTES: usize = 600;
/// A parameter with one of these in its name opens something private, and a link would hand that to the service.
const SECRET_WORDS: [&str; 6] = ["sig", "token", "key", "credential", "auth", "pass"];

#[derive(Serialize, schemars::JsonSchema)]
pub struct ReverseSearch {
    pub service: &'static str,
    pub url: String,
}

fn is_public(url: &Url, private_hosts: &PrivateHosts) -> bool {
    let is_secret = |name: &str| SECRET_WORDS.iter().any(|word| name.to_lowercase().contains(word));
    let has_secret =
        !url.username().is_empty() || url.password().is_some() || url.query_pairs().any(|(name, _)| is_secret(&name));
    !has_secret && !names_private_address(url) && !url.domain().is_some_and(is_local_name) && !private_hosts.allows(url)
}

/// Gives none unless anyone could fetch the URL.
pub fn links(url: &Url, private_hosts: &PrivateHosts) -> Vec<ReverseSearch> {
    if !is_public(url, private_hosts) || url.as_str().len() > MAX_URL_BYTES {
        return Vec::new();
    }
    let encoded: String = form_urlencoded::byte_serialize(url[..url::Position::AfterQuery].as_bytes()).collect();
    SERVICES.iter().map(|&(service, start)| ReverseSearch { service, url: format!("{start}{encoded}") }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_url_that_anyone_could_fetch_is_put_into_a_link() {
        let hosts = PrivateHosts::parse("photos.example.com").unwrap();
        let links = |url: &str| links(&Url::parse(url).unwrap(), &hosts);
        let tineye = "https://tineye.com/search?url=https%3A%2F%2Fexample.com%2Fa.jpg%3Fw%3D1%26h%3D2";
        assert_eq!(links("https://example.com/a.jpg?w=1&h=2#top")[3].url, tineye);
        for private in [
            "me:secret@example.com/a",
            "example.com/a?X-Amz-Signature=1",
            "10.0.0.1/a",
            "nas.local/a",
            "photos.example.com/a",
        ] {
            assert!(links(&format!("https://{private}")).is_empty(), "{private}");
        }
    }
}

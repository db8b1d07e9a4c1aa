//! `provenance.wasm`: Content Credentials (C2PA), verified offline by the `c2pa` crate.
#![cfg(target_family = "wasm")]

mod report;
#[path = "../../core/src/text.rs"]
mod text;

#[allow(unsafe_code, reason = "the canonical ABI glue that wit-bindgen generates")]
mod bindings {
    wit_bindgen::generate!({ path: "../../wit", world: "provenance" });

    use super::Provenance;
    export!(Provenance);
}

use bindings::exports::forensics::image::credentials::{Guest, State, Trust, Verification};
use c2pa::{Context, Error, Reader};
use serde_json::json;
use std::io::Cursor;

const UNTRUSTED: &str = "signingCredential.untrusted";

struct Provenance;

fn context(anchors: &str, key_usages: &str) -> Result<Context, String> {
    let given = |text: &str| Some(text.to_owned()).filter(|text| !text.trim().is_empty());
    let settings = json!({
        "trust": { "trust_anchors": given(anchors), "trust_config": given(key_usages) },
        "verify": { "remote_manifest_fetch": false, "ocsp_fetch": false },
    });
    Context::new().with_settings(settings).map_err(|error| text::clean(&error.to_string(), 300))
}

impl Guest for Provenance {
    fn verify(bytes: Vec<u8>, mime_type: String, trust: Trust) -> Result<Verification, String> {
        let read = |anchors: &str| {
            Ok::<_, String>(
                Reader::from_context(context(anchors, &trust.key_usages)?).with_stream(&mime_type, Cursor::new(&bytes)),
            )
        };
        let is_bare_jxl = bytes.starts_with(b"\xff\x0a");
        let mut found = match read(&format!("{}\n{}", trust.anchors, trust.time_stamp_anchors))? {
            Ok(reader) => report::of(&reader),
            Err(Error::JumbfNotFound | Error::UnsupportedType) => report::empty(State::Absent),
            Err(_) if is_bare_jxl => report::empty(State::Absent),
            Err(Error::RemoteManifestUrl(url) | Error::RemoteManifestFetch(url)) => {
                Verification { remote_url: Some(text::clean(&url, 2000)), ..report::empty(State::Remote) }
            }
            Err(error) => {
                Verification { problem: Some(text::clean(&error.to_string(), 300)), ..report::empty(State::Unreadable) }
            }
        };
        // The crate has one set of anchors for both purposes, so a signer that only a time-stamp
        // anchor vouches for is found by asking again without those.
        if found.signer.is_some()
            && !trust.time_stamp_anchors.is_empty()
            && !found.failure_codes.iter().any(|code| code == UNTRUSTED)
        {
            let is_untrusted = |reader: Reader| report::failure_codes(&reader).iter().any(|code| code == UNTRUSTED);
            if read(&trust.anchors)?.map_or(true, is_untrusted) {
                found.state = if found.state == State::Trusted { State::Valid } else { found.state };
                found.failure_codes.push(UNTRUSTED.into());
                found.failure_codes.sort();
            }
        }
        Ok(found)
    }

    fn count_anchors(pem: String) -> Result<u32, String> {
        let mut count = 0;
        for block in x509_parser::pem::Pem::iter_from_buffer(pem.as_bytes()) {
            count += 1;
            block
                .ok()
                .filter(|block| block.parse_x509().is_ok())
                .ok_or_else(|| format!("certificate {count} cannot be read"))?;
        }
        if count == 0 { Err("it holds no PEM certificate".into()) } else { Ok(count) }
    }
}

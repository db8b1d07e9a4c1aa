//! `provenance.wasm`: Content Credentials (C2PA), verified offline.
//!
//! The `c2pa` crate validates. Where it is more lenient than we may be, `coverage` and `time_stamp` add to it.
#![cfg(target_family = "wasm")]

mod checking;
mod coverage;
mod declarations;
mod ingredients;
mod lent;
mod media_type;
mod store;
mod summary;
mod time_stamp;
mod trust;
mod verdict;

#[allow(unsafe_code, reason = "the canonical ABI glue that wit-bindgen generates")]
mod bindings {
    wit_bindgen::generate!({ path: "../../wit", world: "provenance" });

    use super::Provenance;
    export!(Provenance);
}

use bindings::exports::forensics::image::credentials::{self, State};
use bindings::exports::forensics::image::verifying::{self as api, Report, Request};
use c2pa::{Error, Reader};
use std::io::{Cursor, Read, Seek};
use store::Store;
use trust::Trust;

/// Longer than any real name or title.
const MAX_TEXT: usize = 300;
const MAX_URL: usize = 2000;

struct Provenance;

fn clean(text: impl AsRef<str>) -> String {
    image_forensics_text::clean(text.as_ref(), MAX_TEXT)
}

impl Report {
    fn empty(state: State) -> Self {
        Self {
            media_type: None,
            state,

            fault: None,
            from_sidecar: false,
            failure_codes: Vec::new(),
            signer: None,
            claim_generator: None,
            actions: Vec::new(),
            ingredients: Vec::new(),
            properties: Vec::new(),
            ai_declared: false,
            watermark_declared: false,
            unchecked_identities: 0,
            remote_url: None,
            problem: None,
            warnings: Vec::new(),
        }
    }

    /// Says whether the credentials were malformed from the start, and nothing has changed since.
    fn is_signers_slip(&self) -> bool {
        self.fault == Some(api::Fault::Malformed) && self.problem.is_some()
    }

    fn of_error(error: Error) -> Self {
        match error {
            Error::JumbfNotFound | Error::UnsupportedType => Self::empty(State::Absent),
            Error::RemoteManifestUrl(url) | Error::RemoteManifestFetch(url) => {
                Self { remote_url: Some(image_forensics_text::clean(&url, MAX_URL)), ..Self::empty(State::Remote) }
            }
            error => Self { problem: Some(clean(error.to_string())), ..Self::empty(State::Unreadable) },
        }
    }
}

/// The file that is verified.
struct Asset<'a> {
    /// These are all of its bytes, or the first of a file that is lent.
    head: &'a [u8],
    stream: &'a mut dyn Stream,
}

trait Stream: Read + Seek + Send {}

impl<T: Read + Seek + Send> Stream for T {}

impl Asset<'_> {
    fn rewound(&mut self) -> Result<&mut dyn Stream, String> {
        self.stream.rewind().map_err(|error| error.to_string())?;
        Ok(self.stream)
    }
}

fn embedded(asset: &mut Asset, media_type: &str, trust: &Trust) -> Result<Report, String> {
    Ok(match Reader::from_context(trust.context()?).with_stream(media_type, asset.rewound()?) {
        Ok(reader) => {
            let boxes = c2pa::jumbf_io::load_jumbf_from_stream(media_type, &mut asset.rewound()?).unwrap_or_default();
            verdict::report(&reader, &Store(&boxes), &coverage::File { bytes: asset.head, media_type }, trust)
        }
        Err(error) => Report::of_error(error),
    })
}

fn detached(asset: &mut Asset, sidecar: &[u8], media_type: &str, trust: &Trust) -> Result<Report, String> {
    let bytes = asset.head;
    let read =
        Reader::from_context(trust.context()?).with_manifest_data_and_stream(sidecar, media_type, asset.rewound()?);
    let report = match read {
        Ok(reader) => verdict::report(&reader, &Store(sidecar), &coverage::File { bytes, media_type }, trust),
        Err(error) => Report { problem: Some(clean(error.to_string())), ..Report::empty(State::Unreadable) },
    };
    let fault = match report.fault {
        Some(api::Fault::ContentChanged) => Some(api::Fault::SidecarMismatch),
        other => other,
    };
    Ok(Report { from_sidecar: true, fault, ..report })
}

fn verify(request: &Request) -> Result<Report, String> {
    verify_stream(request, &mut Cursor::new(&request.bytes))
}

/// The request's bytes need only be the start of the stream, if that is a video.
fn verify_stream(request: &Request, stream: &mut dyn Stream) -> Result<Report, String> {
    let asset = &mut Asset { head: &request.bytes, stream };
    let trust = Trust::new(&request.trust_lists)?;
    let media_type = media_type::of(&request.bytes);
    let mut report = match media_type {
        Some(media_type) => embedded(asset, media_type, &trust)?,
        None => Report::empty(State::Absent),
    };
    if report.fault == Some(api::Fault::ContentChanged) && media_type::is_stream_start(&request.bytes) {
        let problem = "the file only starts a stream, whose signed fragments are other files";
        report = Report { problem: Some(problem.into()), ..Report::empty(State::Unreadable) };
    }
    if let (State::Absent | State::Remote, Some(sidecar)) = (report.state, &request.sidecar) {
        report = detached(asset, sidecar, media_type.unwrap_or("application/octet-stream"), &trust)?;
    }
    Ok(Report { media_type: media_type.map(Into::into), ..report })
}

impl api::Guest for Provenance {
    fn verify_file(request: Request) -> Result<Report, String> {
        verify(&request)
    }

    fn summarise(report: Report) -> String {
        summary::summary(&report, true)
    }

    fn summary_of(checker: api::CheckerBorrow) -> String {
        let checking::Checker { report, has_trust_lists } = checker.get();
        summary::summary(report, *has_trust_lists)
    }

    fn report_of(checker: api::CheckerBorrow) -> Report {
        checker.get::<checking::Checker>().report.clone()
    }
}

impl credentials::Guest for Provenance {
    fn count_anchors(pem: String) -> Result<u32, String> {
        trust::count_certificates(&pem)
    }
}

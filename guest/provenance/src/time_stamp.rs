//! When a manifest was signed, as far as that can be relied on.
//!
//! For a version 1 claim the `c2pa` crate believes any time stamp, and judges the certificates at that time. Anyone
//! can run a time-stamp service, so those stamps are verified again here, against the lists.

use crate::store::{Store, field};
use crate::trust::Trust;
use c2pa::Manifest;
use c2pa::crypto::cose::parse_cose_sign1;
use c2pa::crypto::time_stamp::verify_time_stamp;
use c2pa::status_tracker::StatusTracker;
use c2pa::validation_status::{SIGNING_CREDENTIAL_EXPIRED, SIGNING_CREDENTIAL_UNTRUSTED};
use chrono::{DateTime, Utc};
use coset::cbor::Value;
use coset::{CoseSign1, Label, SignatureContext};
use x509_parser::pem::Pem;

/// The stamp in a signature's header, and the message that it must be over.
fn stamp_and_message(signature: &CoseSign1, claim: &[u8]) -> Option<(Vec<u8>, Vec<u8>)> {
    let header = |name: &str| {
        signature.unprotected.rest.iter().find(|(label, _)| *label == Label::Text(name.into())).map(|(_, value)| value)
    };
    let mut payload = Vec::new();
    let container = match header("sigTst2") {
        Some(container) => coset::cbor::into_writer(&Value::Bytes(signature.signature.clone()), &mut payload)
            .is_ok()
            .then_some(container),
        None => {
            payload.extend(claim);
            header("sigTst")
        }
    };
    let stamp = field(field(container?, "tstTokens")?.as_array()?.first()?, "val")?.as_bytes()?;
    let context = SignatureContext::CounterSignature;
    Some((stamp.clone(), coset::sig_structure_data(context, signature.protected.clone(), None, &[], &payload)))
}

/// The time in the signature's stamp, if its authority is on a list.
pub fn verified_time(manifest: &Manifest, store: &Store, trust: &Trust) -> Option<DateTime<Utc>> {
    let boxes = store.manifest(manifest.label()?)?;
    let claim = boxes.child("c2pa.claim").or_else(|| boxes.child("c2pa.claim.v2"))?.cbor()?;
    let log = &mut StatusTracker::default();
    let signature = parse_cose_sign1(boxes.child("c2pa.signature")?.cbor()?, claim, log).ok()?;
    let (stamp, message) = stamp_and_message(&signature, claim)?;
    Some(verify_time_stamp(&stamp, &message, &trust.time_stamps, log, true).ok()?.gen_time.into())
}

/// The signer's certificate first.
pub fn certificates(manifest: &Manifest) -> Vec<Pem> {
    let chain = manifest.signature_info().map_or("", |info| info.cert_chain());
    Pem::iter_from_buffer(chain.as_bytes()).flatten().collect()
}

/// The failure that an unverified time stamp hid from the `c2pa` crate.
pub fn hidden_failure(manifest: &Manifest, store: &Store, trust: &Trust) -> Option<&'static str> {
    if manifest.claim_version() > Some(1) {
        return None;
    }
    let now = || wasi::clocks::wall_clock::now().seconds as i64;
    let time = verified_time(manifest, store, trust).map_or_else(now, |time| time.timestamp());
    let has_lapsed = |pem: &Pem| {
        pem.parse_x509().is_ok_and(|certificate| {
            let validity = certificate.validity();
            !(validity.not_before.timestamp()..=validity.not_after.timestamp()).contains(&time)
        })
    };
    match certificates(manifest).iter().position(has_lapsed)? {
        0 => Some(SIGNING_CREDENTIAL_EXPIRED),
        _ => Some(SIGNING_CREDENTIAL_UNTRUSTED),
    }
}

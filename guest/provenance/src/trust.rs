//! The trust lists, sorted by what each certificate may vouch for.

use crate::clean;
use crate::credentials::{ListKind, TrustList};
use c2pa::Context;
use c2pa::crypto::cose::{CertificateTrustPolicy, TrustAnchorType};
use serde_json::{Value, json};
use x509_parser::pem::Pem;

pub struct Trust<'a> {
    lists: &'a [TrustList],
    settings: Value,
    /// Holds the time-stamp anchors alone.
    pub time_stamps: CertificateTrustPolicy,
}

/// Each certificate's own text.
fn pem_blocks(text: &str) -> impl Iterator<Item = &str> {
    const END: &str = "-----END CERTIFICATE-----";
    text.split_inclusive(END).filter(|block| block.ends_with(END))
}

fn is_for_time_stamps(block: &str) -> bool {
    let Some(Ok(pem)) = Pem::iter_from_buffer(block.as_bytes()).next() else { return false };
    let Ok(certificate) = pem.parse_x509() else { return false };
    certificate.extended_key_usage().ok().flatten().is_some_and(|usage| {
        let usage = usage.value;
        usage.time_stamping && !(usage.any || usage.email_protection) && usage.other.is_empty()
    })
}

/// The anchors of a list that vouch for signers, and those that vouch for time stamps.
fn anchors(list: &TrustList) -> (String, String) {
    let (time_stamps, signers): (Vec<_>, Vec<_>) =
        pem_blocks(&list.text).partition(|block| list.kind == ListKind::TimeStampAnchors || is_for_time_stamps(block));
    (signers.join("\n"), time_stamps.join("\n"))
}

/// The number of certificates in a PEM list, or why it is unusable.
pub fn count_certificates(pem: &str) -> Result<u32, String> {
    let mut count = 0;
    for block in Pem::iter_from_buffer(pem.as_bytes()) {
        count += 1;
        if !block.is_ok_and(|block| block.parse_x509().is_ok()) {
            return Err(format!("certificate {count} cannot be read"));
        }
    }
    if count == 0 { Err("it holds no PEM certificate".into()) } else { Ok(count) }
}

impl<'a> Trust<'a> {
    pub fn new(lists: &'a [TrustList]) -> Result<Self, String> {
        let (mut entries, mut key_usages) = (Vec::new(), String::new());
        let mut time_stamps = CertificateTrustPolicy::default();
        for list in lists.iter().filter(|list| !list.text.trim().is_empty()) {
            let unusable = |why: String| clean(format!("{}: {why}", list.name));
            let entry =
                |kind: &str, pem: &str| json!({ "trust_kind": kind, "trust_anchors": pem, "trust_uri": list.name });
            match list.kind {
                ListKind::KeyUsages => key_usages.extend([&list.text, "\n"]),
                ListKind::Signers => {
                    entries.push(entry("manifest", ""));
                    if let Some(entry) = entries.last_mut() {
                        entry["allowed_list"] = list.text.as_str().into();
                    }
                }
                ListKind::SignerAnchors | ListKind::TimeStampAnchors => {
                    if pem_blocks(&list.text).next().is_none() {
                        return Err(unusable("it holds no PEM certificate".into()));
                    }
                    let (for_signers, for_times) = anchors(list);
                    if !for_signers.is_empty() {
                        entries.push(entry("manifest", &for_signers));
                    }
                    if !for_times.is_empty() {
                        entries.push(entry("tsa", &for_times));
                    }
                    time_stamps
                        .add_trust_anchors(for_times.as_bytes(), &list.name, TrustAnchorType::TSA, None)
                        .map_err(|error| unusable(error.to_string()))?;
                }
            }
        }
        let settings = json!({
            "trust": { "anchors": entries, "trust_config": Some(key_usages).filter(|text| !text.is_empty()) },
            "verify": { "remote_manifest_fetch": false, "ocsp_fetch": false },
            // An identity needs its issuer's DID document or CAWG's own lists, and we have neither.
            "core": { "decode_identity_assertions": false },
        });
        Ok(Self { lists, settings, time_stamps })
    }

    pub fn context(&self) -> Result<Context, String> {
        Context::new().with_settings(self.settings.clone()).map_err(|error| clean(error.to_string()))
    }

    /// Says whether nobody at all can be trusted.
    pub fn is_empty(&self) -> bool {
        self.lists.iter().all(|list| list.kind == ListKind::KeyUsages || list.text.trim().is_empty())
    }

    /// The list of signers that has this certificate itself. The `c2pa` crate names only lists of authorities.
    pub fn list_naming(&self, certificate: &[u8]) -> Option<&str> {
        let names_it = |list: &&TrustList| {
            let mut policy = CertificateTrustPolicy::default();
            policy.add_end_entity_credentials(list.text.as_bytes()).is_ok()
                && policy.check_certificate_trust(&[], certificate, None).is_ok()
        };
        self.lists.iter().filter(|list| list.kind == ListKind::Signers).find(names_it).map(|list| list.name.as_str())
    }
}

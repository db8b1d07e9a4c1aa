//! Content Credentials (C2PA), and what their state means in words.

use super::reply::{Call, Reply};
use super::{Tools, trust};
use crate::error::{Error, Result, printable};
use crate::sandbox::PROVENANCE;
use crate::sandbox::api::credentials::{State, Verification};
use crate::sandbox::api::{Provenance, case_name};
use crate::sandbox::checks::Checked;
use crate::source::Source;
use crate::source::locator::Locator;
use serde_json::{Value, json};
use std::sync::Arc;

const ABSENT: &str = "The file has no Content Credentials. Most images have none, so this says nothing about it.";
const NO_LIST: &str =
    "No trust list is installed, so no signer can be trusted. Run `image-forensics trust update` to get one.";

/// Whether a failure is about who signed, and not about what was signed.
fn is_about_signer(code: &str) -> bool {
    ["signingCredential.", "timeStamp.", "cawg.x509.credential.", "claimSignature.outsideValidity"]
        .iter()
        .any(|kind| code.starts_with(kind))
}

fn why_invalid(found: &Verification) -> &'static str {
    let has = |wanted: &[&str]| found.failure_codes.iter().any(|code| wanted.iter().any(|part| code.contains(part)));
    let is_altered = |code: &String| !is_about_signer(code) && code.ends_with(".mismatch");
    if has(&["dataHash.mismatch", "bmffHash.mismatch", "boxesHash.mismatch"]) {
        "The file was changed after it was signed: its content no longer matches its Content Credentials."
    } else if found.failure_codes.iter().any(is_altered) {
        "The Content Credentials were changed after they were signed."
    } else if !found.failure_codes.iter().all(|code| is_about_signer(code)) {
        "The Content Credentials are malformed or incomplete, so they cannot be relied on."
    } else if has(&["revoked"]) {
        "The signer's certificate was revoked. The content is as it was signed, but the signer cannot be relied on."
    } else if has(&["expired", "outsideValidity"]) {
        "The signer's certificate has expired, and no trusted time stamp shows that it signed earlier. This is not tampering: the content is as it was signed."
    } else if has(&["signingCredential.invalid"]) {
        "The signer's certificate is not of a kind that is accepted for signing. This is not tampering: the content is as it was signed."
    } else {
        "The file is as it was signed, but the credentials of one of its ingredients fail validation."
    }
}

fn summary(found: &Verification) -> String {
    let state = match found.state {
        State::Absent => ABSENT,
        State::Remote => {
            "The file points to Content Credentials stored elsewhere. They were not fetched, so nothing was verified."
        }
        State::Unreadable => "The file or its Content Credentials cannot be parsed, so nothing was verified.",
        State::Invalid => why_invalid(found),
        State::Valid if found.failure_codes.is_empty() => {
            "The Content Credentials are intact and their signer is trusted, but an ingredient's signer is not. This is not tampering."
        }
        State::Valid => {
            "The Content Credentials are intact, but the signer is not on a trust list, so anyone could have made them. This is not tampering."
        }
        State::Trusted => {
            "The Content Credentials are intact and the signer is on a trust list. They show who signed, not that the scene is true."
        }
    };
    format!("{state}{}", if found.ai_declared { " They declare the use of generative AI." } else { "" })
}

/// The `content_credentials` finding.
pub fn finding(found: Option<&Verification>) -> Value {
    let mut finding = json!({ "check": "content_credentials", "result": "not_found", "summary": ABSENT, "evidence": { "state": "absent" }, "regions": [], "other_explanations": [] });
    let Some(found) = found.filter(|found| found.state != State::Absent) else { return finding };
    let joined = |items: Vec<&str>| Some(printable(&items.join(", "), 600)).filter(|text| !text.is_empty());
    let signer = found.signer.as_ref();
    finding["result"] = "found".into();
    finding["summary"] = summary(found).into();
    finding["evidence"] = json!({
        "state": case_name(found.state),
        "signer": signer.and_then(|signer| signer.issuer.as_ref().or(signer.common_name.as_ref())),
        "signed_at": signer.and_then(|signer| signer.time.as_ref()),
        "claim_generator": found.claim_generator,
        "actions": joined(found.actions.iter().map(|action| action.action.as_str()).collect()),
        "ai_declared": signer.map(|_| found.ai_declared),
        "failure_codes": joined(found.failure_codes.iter().map(String::as_str).collect()),
        "remote_url": found.remote_url,
        "problem": found.problem,
    });
    finding["evidence"].as_object_mut().into_iter().for_each(|evidence| evidence.retain(|_, value| !value.is_null()));
    finding["other_explanations"] = json!([match found.state {
        State::Invalid | State::Unreadable =>
            "Software that knows nothing of C2PA breaks credentials by merely saving the file or editing its metadata.",
        _ =>
            "Credentials record what the signer declared. A signed picture can still be staged, or a photograph of a screen.",
    }]);
    finding
}

impl Tools {
    pub(super) async fn verify(&self, source: &Arc<Source>, mime_type: String) -> Result<Verification> {
        let (trust, owned) = (trust::load(&self.settings.trust_dir)?, source.clone());
        let has_list = !trust.anchors.trim().is_empty();
        let verified = self.sandbox.run(&PROVENANCE, move |store, instance| {
            Provenance::new(&mut *store, instance)?.forensics_image_credentials().call_verify(
                store,
                &owned.input()?.bytes,
                &mime_type,
                &trust,
            )
        });
        let unusable = |why: String| {
            Error::invalid(format!(
                "The lists in IMAGE_FORENSICS_TRUST_DIR cannot be used ({}). Run `image-forensics trust update`.",
                printable(&why, 300)
            ))
        };
        let mut found = verified.await.map_err(|error| source.locator.blame(error))?.map_err(unusable)?.checked()?;
        found.warnings.extend((!has_list && found.signer.is_some()).then(|| NO_LIST.into()));
        Ok(found)
    }

    pub async fn credentials(&self, call: &Call, url: &Locator) -> Result<Reply> {
        let source = self.open(call, url).await?;
        let facts = self
            .analyse([&source], |store, guest, [source]| {
                guest.forensics_image_metadata().call_read_facts(store, &source.input()?)
            })
            .await?;
        let mut found = self.verify(&source, facts.mime_type).await?;
        found.warnings.extend(facts.warnings);
        let mut data = json!(found);
        data["state"] = case_name(found.state).into();
        data.as_object_mut()
            .into_iter()
            .for_each(|data| _ = data.shift_insert(1, "summary".into(), summary(&found).into()));
        let mut reply = Reply::about(&[&source], data);
        reply.fit(&["ingredients", "actions"], call.page_bytes);
        Ok(reply)
    }
}

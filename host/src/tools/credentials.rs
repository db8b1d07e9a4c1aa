//! Content Credentials (C2PA), and what their state means in words.

use super::credential_words::{ABSENT, summary};
use super::reply::{Call, Reply};
use super::{Tools, trust};
use crate::error::{Error, Result, printable};
use crate::sandbox::PROVENANCE;
use crate::sandbox::api::credentials::State;
use crate::sandbox::api::verifying::{Report as Verification, Request};
use crate::sandbox::api::{Provenance, case_name};
use crate::sandbox::checks::Checked;
use crate::source::Source;
use crate::source::locator::Locator;
use serde_json::{Value, json};
use std::sync::Arc;

const NO_LIST: &str = "No trust list is installed, so no signer can be trusted. Run `image-forensics trust update`, \
    or turn on IMAGE_FORENSICS_TRUST_AUTO_UPDATE.";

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
        "signer_common_name": signer.and_then(|signer| signer.common_name.as_ref()),
        "trusted_by": signer.and_then(|signer| signer.trusted_by.as_ref()),
        "time_verified": signer.filter(|signer| signer.time.is_some()).map(|signer| signer.time_verified),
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
    pub(super) async fn verify(&self, source: &Arc<Source>) -> Result<Verification> {
        let update_warning = self.refresh_trust().await;
        let (trust_lists, owned) = (trust::load(&self.settings.trust_dir)?, source.clone());
        let (has_list, sidecar) = (!trust_lists.is_empty(), self.sources.sidecar(source)?);
        let verified = self.sandbox.run(&PROVENANCE, move |store, instance| {
            let request =
                Request { bytes: owned.input()?.bytes, sidecar: sidecar.clone(), trust_lists: trust_lists.clone() };
            Provenance::new(&mut *store, instance)?.forensics_image_verifying().call_verify_file(store, &request)
        });
        let unusable = |why: String| {
            Error::invalid(format!(
                "The lists in IMAGE_FORENSICS_TRUST_DIR cannot be used ({}). Run `image-forensics trust update`.",
                printable(&why, 300)
            ))
        };
        let mut found = verified.await.map_err(|error| source.locator.blame(error))?.map_err(unusable)?.checked()?;
        found.warnings.extend((!has_list && found.signer.is_some()).then(|| NO_LIST.into()));
        found.warnings.extend(update_warning);
        if found.state == State::Absent && source.manifest_link.is_some() {
            (found.state, found.remote_url) = (State::Remote, source.manifest_link.clone());
        }
        Ok(found)
    }

    pub async fn credentials(&self, call: &Call, url: &Locator) -> Result<Reply> {
        let source = self.open(call, url).await?;
        let mut found = self.verify(&source).await?;
        let facts = self.analyse([&source], |store, guest, [source]| {
            guest.forensics_image_metadata().call_read_facts(store, &source.input()?)
        });
        match facts.await {
            Ok(facts) => found.warnings.extend(facts.warnings),
            // Verification needs only the file's type.
            Err(_) if found.media_type.is_some() || found.state != State::Absent => {}
            Err(error) => return Err(error),
        }
        let mut data = json!(found);
        data["state"] = case_name(found.state).into();
        data["fault"] = found.fault.map(case_name).into();
        data.as_object_mut()
            .into_iter()
            .for_each(|data| data.retain(|name, _| name != "properties" && name != "media_type"));
        data.as_object_mut()
            .into_iter()
            .for_each(|data| _ = data.shift_insert(1, "summary".into(), summary(&found).into()));
        let mut reply = Reply::about(&[&source], data);
        reply.fit(&["ingredients", "actions"], call.page_bytes);
        Ok(reply)
    }
}

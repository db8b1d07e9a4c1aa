//! Content Credentials as findings of an inspection.

use super::{Credentials, CredentialsFault as Fault, CredentialsState as State, words};
use crate::engine::inspect::{Evidence, EvidenceValue, Finding, Outcome, Weight};
use crate::engine::text::printable;

const CHECK: &str = "content_credentials";
const TITLE: &str = "Content Credentials";

fn weight(found: &Credentials) -> Weight {
    match (found.state, found.fault) {
        (_, Some(Fault::ContentChanged | Fault::CredentialsChanged)) => Weight::Strong,
        // Honest certificates run out all the time, and the content is as it was signed.
        (_, Some(Fault::Expired | Fault::UnfitCertificate)) => Weight::Neutral,
        (State::Invalid | State::Unreadable, _) => Weight::Weak,
        _ => Weight::Neutral,
    }
}

fn state_name(state: State) -> &'static str {
    match state {
        State::Absent => "absent",
        State::Remote => "remote",
        State::Unreadable => "unreadable",
        State::Invalid => "invalid",
        State::Valid => "valid",
        State::Trusted => "trusted",
    }
}

fn evidence(found: &Credentials) -> Evidence {
    let text = |text: Option<&String>| text.cloned().map(EvidenceValue::Text);
    let joined = |items: Vec<&str>| (!items.is_empty()).then(|| EvidenceValue::Text(printable(&items.join(", "), 600)));
    let signer = found.signer.as_ref();
    let stamped = signer.filter(|signer| signer.time.is_some());
    let entries = [
        ("state", Some(EvidenceValue::Text(state_name(found.state).into()))),
        ("signer", text(signer.and_then(|signer| signer.issuer.as_ref().or(signer.common_name.as_ref())))),
        ("signer_common_name", text(signer.and_then(|signer| signer.common_name.as_ref()))),
        ("trusted_by", text(signer.and_then(|signer| signer.trusted_by.as_ref()))),
        ("signed_at", text(stamped.and_then(|signer| signer.time.as_ref()))),
        ("time_verified", stamped.map(|signer| EvidenceValue::Flag(signer.time_verified))),
        ("claim_generator", text(found.claim_generator.as_ref())),
        ("actions", joined(found.actions.iter().map(|action| action.action.as_str()).collect())),
        ("ai_declared", signer.map(|_| EvidenceValue::Flag(found.ai_declared))),
        ("failure_codes", joined(found.failure_codes.iter().map(String::as_str).collect())),
        ("remote_url", text(found.remote_url.as_ref())),
        ("problem", text(found.problem.as_ref())),
    ];
    Evidence(entries.into_iter().filter_map(|(name, value)| Some((name.into(), value?))).collect())
}

/// None stands for a file that has no trace of credentials.
pub fn finding(verified: Option<&crate::Result<Credentials>>) -> Finding {
    let found = match verified {
        Some(Ok(found)) if found.state != State::Absent => found,
        Some(Err(error)) => return Finding::failed(CHECK, TITLE, error),
        _ => {
            let evidence = Evidence(vec![("state".into(), EvidenceValue::Text(state_name(State::Absent).into()))]);
            return Finding { evidence, ..Finding::new(CHECK, TITLE, Outcome::NotFound, words::ABSENT) };
        }
    };
    let innocent = match found.fault {
        _ if found.is_signers_slip() => "The rules have grown stricter since many files were signed.",
        Some(Fault::ContentChanged | Fault::CredentialsChanged | Fault::Malformed | Fault::SidecarMismatch) => {
            "Software that knows nothing of C2PA breaks credentials by merely saving the file or editing its metadata."
        }
        _ => {
            "Credentials record what the signer declared. A signed picture can still be staged, or a photograph of a screen."
        }
    };
    let weight = weight(found);
    let title = match weight {
        Weight::Strong => "Broken Content Credentials",
        Weight::Weak => "Unreliable Content Credentials",
        Weight::Neutral => TITLE,
    };
    Finding {
        weight: Some(weight),
        evidence: evidence(found),
        other_explanations: vec![innocent.into()],
        ..Finding::new(CHECK, title, Outcome::Found, &found.summary)
    }
}

/// The check on metadata cannot see into credentials, and must not deny what they declare.
pub fn add_declared_ai(findings: &mut [Finding], found: &Credentials) {
    let silent = findings.iter_mut().find(|own| own.check == "ai_metadata" && own.outcome != Outcome::Found);
    let Some(finding) = silent.filter(|_| found.ai_declared) else { return };
    let is_own = |action: &super::Action| {
        action.digital_source_type.as_ref().is_some_and(|kind| kind.ends_with("/trainedAlgorithmicMedia"))
    };
    let extent = if found.actions.iter().any(is_own) { "" } else { ", for the picture or a part of it" };
    finding.summary = format!("The Content Credentials declare the use of generative AI{extent}.");
    (finding.outcome, finding.weight) = (Outcome::Found, Some(Weight::Strong));
    finding.evidence = Evidence(vec![("field".into(), EvidenceValue::Text(TITLE.into()))]);
    finding.other_explanations = vec!["The generator may only have enlarged or retouched a real photograph.".into()];
}

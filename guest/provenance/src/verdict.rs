//! From the status codes of a validation to a state, and the reason for it.

use crate::api::{Fault, Report, Signer};
use crate::ingredients::{self, Walk};
use crate::store::Store;
use crate::trust::Trust;
use crate::{State, clean, coverage, declarations, time_stamp};
use c2pa::validation_results::StatusCodes;
use c2pa::validation_status::{
    ASSERTION_BMFFHASH_MATCH, ASSERTION_BOXHASH_MATCH, ASSERTION_DATAHASH_MATCH, SIGNING_CREDENTIAL_EXPIRED,
    SIGNING_CREDENTIAL_TRUSTED, SIGNING_CREDENTIAL_UNTRUSTED, ValidationStatus,
};
use c2pa::{Manifest, Reader, ValidationState};
use std::collections::BTreeSet;

const MAX_ACTIONS: usize = 30;
const MAX_CODES: usize = 20;
const MAX_PROPERTIES: usize = 60;
/// Parents whose metadata is read. It also ends a circle of manifests.
const MAX_GENERATIONS: usize = 20;

pub fn distinct<'a>(codes: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    codes.into_iter().map(clean).collect::<BTreeSet<_>>().into_iter().take(MAX_CODES).collect()
}

/// What one failure code of the active manifest means. None if it leaves the credentials intact.
fn fault_of(code: &str, covered_bytes_match: bool) -> Option<Fault> {
    Some(match code {
        SIGNING_CREDENTIAL_UNTRUSTED => return None,
        // The crate gives this code for a wide exclusion too, and then goes on to compare the hash.
        "assertion.dataHash.mismatch" if covered_bytes_match => Fault::Uncovered,
        "assertion.dataHash.mismatch" | "assertion.bmffHash.mismatch" | "assertion.boxesHash.mismatch" => {
            Fault::ContentChanged
        }
        "claimSignature.mismatch" | "assertion.hashedURI.mismatch" | "hashedURI.mismatch" => Fault::CredentialsChanged,
        "signingCredential.ocsp.revoked" => Fault::Revoked,
        SIGNING_CREDENTIAL_EXPIRED | "claimSignature.outsideValidity" => Fault::Expired,
        _ if code.ends_with(".additionalExclusionsPresent") => Fault::Uncovered,
        _ if code.starts_with("signingCredential.") => Fault::UnfitCertificate,
        _ => Fault::Malformed,
    })
}

fn gravest_fault(failures: &[&str], codes: &StatusCodes) -> Option<Fault> {
    let covered_bytes_match = codes.success().iter().any(|status| status.code() == ASSERTION_DATAHASH_MATCH);
    // A signature is not even tried under an algorithm that we lack, and is then reported as a mismatch.
    let was_tried = !failures.contains(&"algorithm.unsupported");
    let telling = failures.iter().filter(|&&code| was_tried || code != "claimSignature.mismatch");
    telling.filter_map(|code| fault_of(code, covered_bytes_match)).min()
}

/// The rule that the signer's own software broke, if the content's hash matches all the same. It is asked of malformed
/// credentials, whose signature matches too: a mismatch would be the graver fault.
fn broken_rule(codes: &StatusCodes) -> Option<String> {
    const BINDINGS: [&str; 3] = [ASSERTION_DATAHASH_MATCH, ASSERTION_BMFFHASH_MATCH, ASSERTION_BOXHASH_MATCH];
    let has_passed = |code: &str| codes.success().iter().any(|status| status.code() == code);
    let is_as_signed = BINDINGS.into_iter().any(has_passed);
    let broken: Vec<_> =
        codes.failure().iter().filter(|status| fault_of(status.code(), true) == Some(Fault::Malformed)).collect();
    // An assertion that is missing may have been taken out since.
    let is_of_form = |status: &&ValidationStatus| {
        status.code().starts_with("assertion.action.") || status.code().ends_with(".malformed")
    };
    let first = broken.first().filter(|_| is_as_signed && broken.iter().all(is_of_form))?;
    Some(clean(first.explanation().unwrap_or(first.code())))
}

fn signer(manifest: &Manifest, codes: &StatusCodes, failures: &[&str], walk: &Walk) -> Option<Signer> {
    let info = manifest.signature_info()?;
    let verified_time = time_stamp::verified_time(manifest, walk.store, walk.trust);
    let vouching = |status: &ValidationStatus| {
        let by_certificate = || walk.trust.list_naming(&time_stamp::certificates(manifest).first()?.contents);
        status.trust_list_uri().filter(|name| !name.is_empty()).or_else(by_certificate).map(clean)
    };
    let trusted = codes.success().iter().find(|status| status.code() == SIGNING_CREDENTIAL_TRUSTED);
    Some(Signer {
        issuer: info.issuer.as_ref().map(clean),
        common_name: info.common_name.as_ref().map(clean),
        algorithm: info.alg.map(|alg| alg.to_string()),
        time: verified_time.map(|time| time.to_rfc3339()).or_else(|| info.time.as_ref().map(clean)),
        time_verified: verified_time.is_some(),
        trusted_by: trusted.filter(|_| !failures.contains(&SIGNING_CREDENTIAL_UNTRUSTED)).and_then(vouching),
    })
}

fn add_contents(report: &mut Report, manifest: &Manifest, walk: &Walk) {
    report.claim_generator = declarations::generator(manifest);
    report.ai_declared = walk.reader.iter_manifests().any(declarations::declares_ai);
    report.watermark_declared = walk.reader.iter_manifests().any(declarations::declares_watermark);
    report.unchecked_identities = declarations::identity_count(manifest);
    let lineage = std::iter::successors(Some(manifest), |child| walk.manifest_of(child.parent()?));
    report.properties = lineage.take(MAX_GENERATIONS).flat_map(declarations::properties).take(MAX_PROPERTIES).collect();
    report.actions = declarations::actions(manifest).take(MAX_ACTIONS + 1).collect();
    walk.collect(manifest, 1, &mut report.ingredients);
    if report.actions.len() > MAX_ACTIONS || report.ingredients.len() > ingredients::MAX_LISTED {
        let most = ingredients::MAX_LISTED;
        report.warnings.push(format!("Only the first {MAX_ACTIONS} actions and {most} ingredients are listed."));
    }
    report.actions.truncate(MAX_ACTIONS);
    report.ingredients.truncate(ingredients::MAX_LISTED);
}

pub fn report(reader: &Reader, store: &Store, file: &coverage::File, trust: &Trust) -> Report {
    let mut report = Report::empty(State::Invalid);
    let codes = reader.validation_results().and_then(|results| results.active_manifest());
    let Some((manifest, codes)) = reader.active_manifest().zip(codes) else {
        return Report { fault: Some(Fault::Malformed), ..report };
    };
    let walk = Walk { reader, store, trust };
    add_contents(&mut report, manifest, &walk);

    let mut failures: Vec<&str> = codes.failure().iter().map(ValidationStatus::code).collect();
    failures.extend(coverage::gap(codes, store, file));
    let hidden = time_stamp::hidden_failure(manifest, store, trust);
    report.failure_codes = distinct(failures.iter().copied().chain(hidden));
    // With no list at all, no authority can be judged either way, and `valid` already says that anyone could
    // have signed. Most honest version 1 files are older than their certificates.
    failures.extend(hidden.filter(|_| !trust.is_empty()));
    report.signer = signer(manifest, codes, &failures, &walk);

    let state = reader.validation_state();
    let ingredient_fails = report.ingredients.iter().any(|ingredient| ingredient.fails_now);
    report.fault = gravest_fault(&failures, codes)
        .or((ingredient_fails || state == ValidationState::Invalid).then_some(Fault::Ingredient));
    if report.fault == Some(Fault::Malformed) {
        report.problem = broken_rule(codes);
    }
    report.state = match report.fault {
        Some(_) => State::Invalid,
        None if state == ValidationState::Trusted && failures.is_empty() => State::Trusted,
        None => State::Valid,
    };
    report
}

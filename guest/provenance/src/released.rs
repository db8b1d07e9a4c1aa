//! The `credentials` interface, as an adapter over `verifying`.

use crate::Provenance;
use crate::api::{self, Guest as _, ListKind, Request, TrustList};
use crate::bindings::exports::forensics::image::credentials::{Guest, Ingredient, Signer, Trust, Verification};

fn signer(signer: api::Signer) -> Signer {
    Signer { issuer: signer.issuer, common_name: signer.common_name, algorithm: signer.algorithm, time: signer.time }
}

fn ingredient(ingredient: api::Ingredient) -> Ingredient {
    Ingredient {
        depth: ingredient.depth,
        title: ingredient.title,
        relationship: ingredient.relationship,
        has_credentials: ingredient.has_credentials,
        signer: ingredient.signer,
        claim_generator: ingredient.claim_generator,
        ai_declared: ingredient.ai_declared,
        failure_codes: ingredient.failure_codes,
    }
}

impl Guest for Provenance {
    fn verify(bytes: Vec<u8>, _mime_type: String, trust: Trust) -> Result<Verification, String> {
        let lists = [
            ("anchors", ListKind::SignerAnchors, trust.anchors),
            ("time-stamp-anchors", ListKind::TimeStampAnchors, trust.time_stamp_anchors),
            ("key-usages", ListKind::KeyUsages, trust.key_usages),
        ];
        let trust_lists = lists.map(|(name, kind, text)| TrustList { name: name.into(), kind, text }).into();
        let report = Self::verify_file(Request { bytes, sidecar: None, trust_lists })?;
        Ok(Verification {
            state: report.state,
            failure_codes: report.failure_codes,
            signer: report.signer.map(signer),
            claim_generator: report.claim_generator,
            actions: report.actions,
            ingredients: report.ingredients.into_iter().map(ingredient).collect(),
            ai_declared: report.ai_declared,
            remote_url: report.remote_url,
            problem: report.problem,
            warnings: report.warnings,
        })
    }

    fn count_anchors(pem: String) -> Result<u32, String> {
        crate::trust::count_certificates(&pem)
    }
}

//! The files that went into a signed file, and how their own credentials stand.

use crate::api::Ingredient;
use crate::store::Store;
use crate::trust::Trust;
use crate::verdict::distinct;
use crate::{clean, declarations, time_stamp};
use c2pa::validation_status::{SIGNING_CREDENTIAL_UNTRUSTED, ValidationStatus};
use c2pa::{Manifest, Reader};

pub const MAX_LISTED: usize = 20;

pub struct Walk<'a> {
    pub reader: &'a Reader,
    pub store: &'a Store<'a>,
    pub trust: &'a Trust<'a>,
}

impl Walk<'_> {
    /// Failures that its importer did not record.
    fn found_since(&self, importer: &Manifest, ingredient: &c2pa::Ingredient) -> Vec<&str> {
        let is_about_it = |uri: &str| {
            importer.label().is_some_and(|label| uri.contains(label))
                && ingredient.label().is_some_and(|label| uri.ends_with(label))
        };
        let deltas = self.reader.validation_results().and_then(|results| results.ingredient_deltas());
        let relevant = deltas.into_iter().flatten().filter(|delta| is_about_it(delta.ingredient_assertion_uri()));
        relevant.flat_map(|delta| delta.validation_deltas().failure()).map(ValidationStatus::code).collect()
    }

    fn describe(&self, importer: &Manifest, ingredient: &c2pa::Ingredient, depth: u32) -> Ingredient {
        let signed = self.manifest_of(ingredient);
        let results = ingredient.validation_results().and_then(|results| results.active_manifest());
        let older_form = ingredient.validation_status().into_iter().flatten().filter(|status| !status.passed());
        let recorded: Vec<_> = results
            .into_iter()
            .flat_map(|codes| codes.failure())
            .chain(older_form)
            .map(|status| status.code())
            .collect();
        let since = self.found_since(importer, ingredient);
        // As for version 2 claims, a certificate that has lapsed since the import does not fail the importer's file.
        let lapsed = signed.and_then(|inner| time_stamp::hidden_failure(inner, self.store, self.trust));
        let relationship = serde_json::to_value(ingredient.relationship()).unwrap_or_default();
        Ingredient {
            depth,
            title: ingredient.title().map(clean),
            relationship: relationship.as_str().map(clean),
            has_credentials: ingredient.active_manifest().is_some(),
            signer: signed.and_then(Manifest::issuer).map(clean),
            signer_common_name: signed.and_then(Manifest::common_name).map(clean),
            claim_generator: signed.and_then(declarations::generator),
            ai_declared: signed.is_some_and(declarations::declares_ai),
            fails_now: since.iter().any(|&code| code != SIGNING_CREDENTIAL_UNTRUSTED),
            failure_codes: distinct(recorded.into_iter().chain(since).chain(lapsed)),
        }
    }

    pub fn manifest_of(&self, ingredient: &c2pa::Ingredient) -> Option<&Manifest> {
        self.reader.get_manifest(ingredient.active_manifest()?)
    }

    /// Adds the ingredients of `manifest`, depth first, until there is one too many.
    pub fn collect(&self, manifest: &Manifest, depth: u32, listed: &mut Vec<Ingredient>) {
        for ingredient in manifest.ingredients() {
            if listed.len() > MAX_LISTED {
                return;
            }
            listed.push(self.describe(manifest, ingredient, depth));
            if let Some(inner) = self.manifest_of(ingredient) {
                self.collect(inner, depth + 1, listed);
            }
        }
    }
}

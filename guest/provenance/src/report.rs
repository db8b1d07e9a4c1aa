//! What a manifest store says, in the bounded form of the WIT contract.

use crate::bindings::exports::forensics::image::credentials::{Action, Ingredient, Signer, State, Verification};
use c2pa::validation_status::ValidationStatus;
use c2pa::{Manifest, Reader, ValidationState};
use serde_json::Value;

const MAX_ACTIONS: usize = 30;
const MAX_INGREDIENTS: usize = 20;

fn clean(text: impl AsRef<str>) -> String {
    crate::text::clean(text.as_ref(), 300)
}

pub fn empty(state: State) -> Verification {
    Verification {
        state,
        failure_codes: Vec::new(),
        signer: None,
        claim_generator: None,
        actions: Vec::new(),
        ingredients: Vec::new(),
        ai_declared: false,
        remote_url: None,
        problem: None,
        warnings: Vec::new(),
    }
}

fn codes<'a>(statuses: impl IntoIterator<Item = &'a ValidationStatus>) -> Vec<String> {
    let distinct: std::collections::BTreeSet<_> = statuses.into_iter().map(|status| clean(status.code())).collect();
    distinct.into_iter().take(20).collect()
}

pub fn failure_codes(reader: &Reader) -> Vec<String> {
    codes(
        reader
            .validation_results()
            .and_then(|results| results.active_manifest())
            .into_iter()
            .flat_map(|active| active.failure()),
    )
}

fn assertions(manifest: &Manifest) -> impl Iterator<Item = (&str, &Value)> {
    manifest.assertions().iter().filter_map(|assertion| Some((assertion.label(), assertion.value().ok()?)))
}

fn declares_ai(manifest: &Manifest) -> bool {
    fn within(value: &Value) -> bool {
        let is_ai = |key: &str, value: &Value| {
            key.to_lowercase().ends_with("digitalsourcetype")
                && value.as_str().is_some_and(|kind| kind.to_lowercase().contains("trainedalgorithmic"))
        };
        match value {
            Value::Object(fields) => fields.iter().any(|(key, value)| is_ai(key, value) || within(value)),
            Value::Array(items) => items.iter().any(within),
            _ => false,
        }
    }
    assertions(manifest).any(|(_, value)| within(value))
}

fn generator(manifest: &Manifest) -> Option<String> {
    let info = manifest.claim_generator_info.iter().flatten().next();
    let named = info.map(|info| format!("{} {}", info.name, info.version.as_deref().unwrap_or_default()));
    named.as_deref().map(str::trim).or(manifest.claim_generator()).map(clean)
}

fn actions(manifest: &Manifest) -> impl Iterator<Item = Action> {
    let lists = assertions(manifest)
        .filter(|(label, _)| label.starts_with("c2pa.actions"))
        .filter_map(|(_, value)| value["actions"].as_array());
    lists.flatten().map(|action| Action {
        action: clean(action["action"].as_str().unwrap_or_default()),
        software_agent: action["softwareAgent"].as_str().or(action["softwareAgent"]["name"].as_str()).map(clean),
        digital_source_type: action["digitalSourceType"].as_str().map(clean),
        when: action["when"].as_str().map(clean),
    })
}

/// Adds the ingredients of `manifest`, depth first, until there is one too many.
fn chain(reader: &Reader, manifest: &Manifest, depth: u32, found: &mut Vec<Ingredient>) {
    for ingredient in manifest.ingredients() {
        if found.len() > MAX_INGREDIENTS {
            return;
        }
        let own = ingredient.active_manifest().and_then(|label| reader.get_manifest(label));
        // What its importer recorded, and what has been found since.
        let recorded = ingredient
            .validation_results()
            .and_then(|results| results.active_manifest())
            .into_iter()
            .flat_map(|active| active.failure());
        let is_about_it = |uri: &str| {
            manifest.label().is_some_and(|label| uri.contains(label))
                && ingredient.label().is_some_and(|label| uri.ends_with(label))
        };
        let deltas = reader.validation_results().and_then(|results| results.ingredient_deltas()).into_iter().flatten();
        let since = deltas
            .filter(|delta| is_about_it(delta.ingredient_assertion_uri()))
            .flat_map(|delta| delta.validation_deltas().failure());
        let older = ingredient.validation_status().into_iter().flatten().filter(|status| !status.passed());
        found.push(Ingredient {
            depth,
            title: ingredient.title().map(clean),
            relationship: serde_json::to_value(ingredient.relationship())
                .ok()
                .as_ref()
                .and_then(Value::as_str)
                .map(clean),
            has_credentials: ingredient.active_manifest().is_some(),
            signer: own.and_then(Manifest::issuer).map(clean),
            claim_generator: own.and_then(generator),
            ai_declared: own.is_some_and(declares_ai),
            failure_codes: codes(recorded.chain(since).chain(older)),
        });
        own.into_iter().for_each(|own| chain(reader, own, depth + 1, found));
    }
}

pub fn of(reader: &Reader) -> Verification {
    let mut found = empty(match reader.validation_state() {
        ValidationState::Invalid => State::Invalid,
        ValidationState::Valid => State::Valid,
        ValidationState::Trusted => State::Trusted,
    });
    found.failure_codes = failure_codes(reader);
    found.ai_declared = reader.iter_manifests().any(declares_ai);
    let Some(manifest) = reader.active_manifest() else { return found };
    found.claim_generator = generator(manifest);
    found.signer = manifest.signature_info().map(|info| Signer {
        issuer: info.issuer.as_ref().map(clean),
        common_name: info.common_name.as_ref().map(clean),
        algorithm: info.alg.map(|alg| alg.to_string()),
        time: info.time.as_ref().map(clean),
    });
    found.actions = actions(manifest).take(MAX_ACTIONS + 1).collect();
    chain(reader, manifest, 1, &mut found.ingredients);
    if found.actions.len() > MAX_ACTIONS || found.ingredients.len() > MAX_INGREDIENTS {
        found
            .warnings
            .push(format!("Only the first {MAX_ACTIONS} actions and {MAX_INGREDIENTS} ingredients are listed."));
    }
    found.actions.truncate(MAX_ACTIONS);
    found.ingredients.truncate(MAX_INGREDIENTS);
    found
}

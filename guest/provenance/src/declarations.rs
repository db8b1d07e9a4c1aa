//! What a manifest says: its generator, actions, use of AI, watermarks and metadata.

use crate::api::{Action, Property};
use crate::clean;
use c2pa::Manifest;
use serde_json::Value;

/// The ends of IPTC's and C2PA's source types that involve a generative model, in lower case.
const GENERATIVE_SOURCES: [&str; 3] = ["trainedalgorithmicmedia", "trainedalgorithmicdata", "compositesynthetic"];
/// Soft bindings whose algorithm has one of these in its name are watermarks; the others are fingerprints.
const WATERMARK_ALGORITHMS: [&str; 7] = ["mark", "synthid", "imatag", "steg", "seal", "nagra", "kinetiq"];
const METADATA_LABELS: [&str; 5] = ["stds.exif", "stds.iptc", "stds.metadata", "c2pa.metadata", "cawg.metadata"];

fn assertions<'a>(manifest: &'a Manifest, label: &'a str) -> impl Iterator<Item = &'a Value> {
    let labelled = manifest.assertions().iter().filter(move |assertion| assertion.label().starts_with(label));
    labelled.filter_map(|assertion| assertion.value().ok())
}

fn count(manifest: &Manifest, label: &str) -> usize {
    manifest.assertions().iter().filter(|assertion| assertion.label().starts_with(label)).count()
}

fn raw_actions(manifest: &Manifest) -> impl Iterator<Item = &Value> {
    assertions(manifest, "c2pa.actions").filter_map(|value| value["actions"].as_array()).flatten()
}

fn lower_case(value: &Value) -> String {
    value.as_str().unwrap_or_default().trim().to_lowercase()
}

fn names_generative_source(value: &Value) -> bool {
    let is_generative = |key: &str, value: &Value| {
        let source = lower_case(value.get("@id").unwrap_or(value));
        key.to_lowercase().ends_with("digitalsourcetype") && GENERATIVE_SOURCES.iter().any(|end| source.ends_with(end))
    };
    match value {
        Value::Object(fields) => {
            fields.iter().any(|(key, value)| is_generative(key, value) || names_generative_source(value))
        }
        Value::Array(items) => items.iter().any(names_generative_source),
        _ => false,
    }
}

pub fn declares_ai(manifest: &Manifest) -> bool {
    count(manifest, "c2pa.ai-disclosure") > 0 || assertions(manifest, "").any(names_generative_source)
}

pub fn declares_watermark(manifest: &Manifest) -> bool {
    // Google tells of SynthID only in an action's description, and of a visible mark in the same way.
    let is_marking = |action: &Value| {
        let description = lower_case(&action["description"]);
        let is_hidden = ["imperceptible", "invisible"].iter().any(|word| description.contains(word));
        lower_case(&action["action"]).starts_with("c2pa.watermarked")
            || description.contains("synthid")
            || is_hidden && description.contains("watermark")
    };
    let is_mark = |binding: &Value| WATERMARK_ALGORITHMS.iter().any(|name| lower_case(&binding["alg"]).contains(name));
    raw_actions(manifest).any(is_marking) || assertions(manifest, "c2pa.soft-binding").any(is_mark)
}

pub fn identity_count(manifest: &Manifest) -> u32 {
    count(manifest, "cawg.identity") as u32
}

pub fn generator(manifest: &Manifest) -> Option<String> {
    let info = manifest.claim_generator_info.iter().flatten().next();
    let named = info.map(|info| format!("{} {}", info.name, info.version.as_deref().unwrap_or_default()));
    named.as_deref().map(str::trim).or(manifest.claim_generator()).map(clean)
}

pub fn actions(manifest: &Manifest) -> impl Iterator<Item = Action> {
    raw_actions(manifest).map(|action| Action {
        action: clean(action["action"].as_str().unwrap_or_default()),
        software_agent: action["softwareAgent"].as_str().or(action["softwareAgent"]["name"].as_str()).map(clean),
        digital_source_type: action["digitalSourceType"].as_str().map(clean),
        when: action["when"].as_str().map(clean),
    })
}

/// Gives the properties that are a plain text or number.
pub fn properties(manifest: &Manifest) -> impl Iterator<Item = Property> {
    let property = |(name, value): (&String, &Value)| {
        let value = value.as_str().map(clean).or_else(|| value.as_number().map(ToString::to_string))?;
        Some(Property { name: clean(name), value })
    };
    let objects = METADATA_LABELS.iter().flat_map(|label| assertions(manifest, label)).filter_map(Value::as_object);
    objects.flatten().filter_map(property)
}

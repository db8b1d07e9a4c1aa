//! Traces that image generators leave in metadata.

use super::Finding;
use crate::file::Image;
use crate::metadata::Entry;
use crate::traces::signatures::{BASE64_RUN, SIGNATURES, Signature, Source};
use serde_json::Value;

impl Signature {
    fn fits(&self, entry: &Entry) -> bool {
        let holds = |&text: &&str| match text {
            BASE64_RUN => entry
                .value
                .split(|c: char| !c.is_ascii_alphanumeric() && c != '+' && c != '/')
                .any(|run| run.len() >= 64),
            _ => entry.value.contains(text),
        };
        (self.names.is_empty() || self.names.iter().any(|name| name.eq_ignore_ascii_case(&entry.name)))
            && self.holds.iter().all(holds)
    }
}

/// The first text under `key`, the shallowest first.
fn text_under<'a>(value: &'a Value, key: &str) -> Option<&'a str> {
    let direct = value.get(key).and_then(Value::as_str).filter(|text| !text.trim().is_empty());
    direct.or_else(|| match value {
        Value::Object(fields) => fields.values().find_map(|inner| text_under(inner, key)),
        Value::Array(items) => items.iter().find_map(|inner| text_under(inner, key)),
        _ => None,
    })
}

/// Follows a `positive` input through the graph's links, which are `[node, slot]`, to its text.
fn positive_prompt(graph: &Value) -> Option<&str> {
    let graph = graph.get("prompt").unwrap_or(graph);
    let mut value = graph.as_object()?.values().find_map(|node| node["inputs"].get("positive"))?;
    for _ in 0..16 {
        if let Some(text) = value.as_str() {
            return Some(text);
        }
        let inputs = &graph[value[0].as_str()?]["inputs"];
        value = ["text", "text_g", "prompt", "positive", "conditioning", "conditioning_1", "string", "value"]
            .iter()
            .find_map(|key| inputs.get(key))?;
    }
    None
}

fn extract(sources: &[Source], entry: &Entry, entries: &[&Entry]) -> Option<String> {
    let text = entry.value.as_str();
    // Python writes NaN into JSON, and some writers put a label before it.
    let json = text.find('{').and_then(|start| serde_json::from_str::<Value>(&text[start..].replace("NaN", "0")).ok());
    let find = |source: &Source| match source {
        Source::Between(start, ends) => {
            let rest = text.split_once(start)?.1;
            Some(&rest[..ends.iter().filter_map(|end| rest.find(end)).min().unwrap_or(rest.len())])
        }
        Source::Json(keys) => keys.iter().find_map(|key| text_under(json.as_ref()?, key)),
        Source::Entry(name) => {
            entries.iter().find(|entry| entry.name.eq_ignore_ascii_case(name)).map(|entry| entry.value.as_str())
        }
        Source::Graph => positive_prompt(json.as_ref()?),
    };
    sources.iter().filter_map(find).find(|text| !text.trim().is_empty()).map(String::from)
}

fn identify(entries: &[&Entry]) -> Option<Finding> {
    let (signature, entry) = SIGNATURES
        .iter()
        .find_map(|signature| Some((signature, *entries.iter().find(|entry| signature.fits(entry))?)))?;
    let innocent = [
        "Metadata can be copied or written by anyone.",
        "The generator may only have enlarged or retouched a real photograph.",
    ];
    Some(
        Finding::strong(format!("The metadata says that the image was made with {}.", signature.generator), &innocent)
            .text("generator", Some(signature.generator))
            .text("prompt", extract(signature.prompt, entry, entries))
            .text("model", extract(signature.model, entry, entries))
            .text("field", Some(format!("{}:{}", entry.group, entry.name)))
            .text("quote", Some(crate::text::clean(&entry.value, 300))),
    )
}

pub fn check(image: &Image) -> Finding {
    let hidden = || {
        let entry = crate::traces::stealth::read(image)?;
        let innocent = ["Anyone can hide text in this form."];
        let unknown = || {
            Finding::strong("The pixels hide a note in the form that image generators use.", &innocent)
                .text("quote", Some(&entry.value))
        };
        Some(identify(&[&entry]).unwrap_or_else(unknown))
    };
    let nothing = || {
        if !image.listing().warnings.is_empty() {
            return Finding::not_found(
                "No generator's trace is in the metadata that could be read. Some of it could not: see the warnings.",
            );
        }
        Finding::not_found("None is left in the metadata.")
    };
    identify(&image.entries().iter().collect::<Vec<_>>()).or_else(hidden).unwrap_or_else(nothing)
}

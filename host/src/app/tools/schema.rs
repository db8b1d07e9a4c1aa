//! Schemas derived from the structs, and made flat and plain: some client rejects each richer construct.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

const KEPT: [&str; 6] = ["description", "default", "enum", "minimum", "maximum", "required"];

fn derived<T: JsonSchema>(settings: SchemaSettings) -> Value {
    settings.with(|settings| settings.inline_subschemas = true).into_generator().into_root_schema_for::<T>().to_value()
}

fn alternatives(schema: &Value) -> impl Iterator<Item = &Value> {
    ["anyOf", "oneOf"].into_iter().filter_map(|keyword| schema[keyword].as_array()).flatten()
}

/// The one type that is not null.
fn plain_type(schema: &Value) -> Option<&str> {
    let listed = || schema["type"].as_array()?.iter().filter_map(Value::as_str).find(|&kind| kind != "null");
    schema["type"]
        .as_str()
        .filter(|&kind| kind != "null")
        .or_else(listed)
        .or_else(|| alternatives(schema).find_map(plain_type))
}

fn flattened(schema: &Value) -> Value {
    // An optional struct is "this or null", and an enum with documented cases is one constant for each.
    let cases: Vec<_> = alternatives(schema).filter_map(|case| case.get("const")).collect();
    let mut flat = match alternatives(schema).find(|inner| plain_type(inner).is_some()) {
        _ if !cases.is_empty() => json!({ "type": "string", "enum": cases }),
        Some(inner) => flattened(inner),
        None => json!({ "type": plain_type(schema) }),
    };
    for keyword in KEPT {
        match &schema[keyword] {
            Value::Null => {}
            Value::Array(items) if items.is_empty() => {}
            Value::String(text) => flat[keyword] = text.replace('\n', " ").into(),
            other => flat[keyword] = other.clone(),
        }
    }
    if let Some(properties) = schema["properties"].as_object() {
        flat["properties"] = properties.iter().map(|(name, inner)| (name.clone(), flattened(inner))).collect();
    }
    if let Some(items) = schema.get("items") {
        flat["items"] = flattened(items);
    }
    flat
}

pub fn of_arguments<T: JsonSchema>() -> Value {
    let flat = flattened(&derived::<T>(SchemaSettings::default()));
    json!({ "type": "object", "properties": flat["properties"], "required": flat.get("required").unwrap_or(&json!([])) })
}

fn may_be_null(schema: &Value) -> bool {
    schema["type"] == "null"
        || schema["type"].as_array().is_some_and(|kinds| kinds.contains(&json!("null")))
        || alternatives(schema).any(may_be_null)
}

/// Admits both forms of the envelope. It describes the first level of the data; a field that may be null is left
/// out, since saying so would take a list of types.
pub fn of_envelope<T: JsonSchema>() -> Value {
    let outline = |(name, field): (&String, &Value)| {
        let mut outline = json!({ "type": plain_type(field).filter(|_| !may_be_null(field))? });
        if let Some(description) = field["description"].as_str() {
            outline["description"] = description.replace('\n', " ").into();
        }
        if let Some(items) = field.get("items") {
            outline["items"] = json!({ "type": plain_type(items) });
        }
        Some((name.clone(), outline))
    };
    let data = derived::<T>(SchemaSettings::default().for_serialize());
    let forms = std::iter::once(&data).chain(alternatives(&data));
    let fields: Map<_, _> =
        forms.filter_map(|form| form["properties"].as_object()).flatten().filter_map(outline).collect();
    let (object, data) = (json!({ "type": "object" }), json!({ "type": "object", "properties": fields }));
    json!({ "type": "object", "properties": { "ok": { "type": "boolean" }, "data": data, "error": object, "meta": object } })
}

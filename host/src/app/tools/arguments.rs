//! Reads a tool's arguments as clients really send them: numbers, flags and lists may come as text.

use crate::app::source::locator::{Locator, Place, shown_text};
use crate::{Error, Region, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use std::borrow::Cow;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// A call's arguments, as the client sent them.
#[derive(Clone)]
pub struct RawArguments(pub Map<String, Value>);

/// The value that a text spells, or the value itself.
fn unquoted(value: &Value) -> Value {
    value.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_else(|| value.clone())
}

pub fn integer(value: &Value) -> Option<i64> {
    unquoted(value).as_f64().filter(|number| number.fract() == 0.0).map(|number| number as i64)
}

/// The value in the form that its schema asks for, if it means such a value.
fn conformed(value: &Value, schema: &Value) -> Option<Value> {
    let is_in_range = |number: f64| {
        schema["minimum"].as_f64().is_none_or(|least| number >= least)
            && number <= schema["maximum"].as_f64().unwrap_or(u32::MAX.into())
    };
    match (schema["type"].as_str()?, schema["enum"].as_array()) {
        ("string", Some(choices)) => {
            let given = value.as_str()?.trim();
            choices
                .iter()
                .find(|choice| choice.as_str().is_some_and(|spelled| spelled.eq_ignore_ascii_case(given)))
                .cloned()
        }
        ("string", None) => value.is_string().then(|| value.clone()),
        ("boolean", _) => {
            value.as_bool().or_else(|| value.as_str()?.trim().to_lowercase().parse().ok()).map(Into::into)
        }
        ("integer", _) => integer(value).filter(|&number| is_in_range(number as f64)).map(Into::into),
        ("number", _) => {
            value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()).filter(|&n| is_in_range(n)).map(Into::into)
        }
        ("array", _) => match unquoted(value) {
            Value::Array(items) => items.iter().map(|item| conformed(item, &schema["items"])).collect(),
            Value::String(list) => list.split(',').map(|item| conformed(&item.into(), &schema["items"])).collect(),
            _ => None,
        },
        _ => {
            let given = unquoted(value);
            let field = |(name, inner): (&String, &Value)| Some((name.clone(), conformed(given.get(name)?, inner)?));
            schema["properties"].as_object()?.iter().map(field).collect::<Option<Map<_, _>>>().map(Into::into)
        }
    }
}

/// Gives what a schema asks for, in words.
fn expected(schema: &Value) -> String {
    let range = match (schema.get("minimum"), schema.get("maximum")) {
        (Some(least), Some(most)) => format!(" from {least} to {most}"),
        (Some(least), None) => format!(" of at least {least}"),
        _ => String::new(),
    };
    match (schema["type"].as_str().unwrap_or_default(), schema["enum"].as_array()) {
        (_, Some(choices)) => {
            format!("one of {}", choices.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(", "))
        }
        ("boolean", _) => "true or false".into(),
        ("integer", _) => format!("a whole number{range}"),
        ("array", _) => format!("a list, each item {}", expected(&schema["items"])),
        ("object", _) => {
            let fields = schema["properties"].as_object().into_iter().flatten();
            let fields: Vec<_> = fields.map(|(name, inner)| format!("{name} ({})", expected(inner))).collect();
            format!("an object with {}", fields.join(", "))
        }
        (kind, _) => format!("a {kind}{range}"),
    }
}

pub fn missing(name: &str) -> Error {
    Error::invalid(format!("{name} is required.")).about(name, None)
}

impl RawArguments {
    /// Clients fill in null or an empty text for what they leave out.
    pub fn has(&self, name: &str) -> bool {
        self.0.get(name).is_some_and(|value| !value.is_null() && value != "")
    }

    /// `schema` is that of `A`.
    pub fn parse<A: DeserializeOwned>(&self, schema: &Value) -> Result<A> {
        let mut required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
        if let Some(name) = required.find(|name| !self.has(name)) {
            return Err(missing(name));
        }
        let mut fields = Map::new();
        for (name, inner) in schema["properties"].as_object().into_iter().flatten().filter(|(name, _)| self.has(name)) {
            // Some clients make a number of an id such as "3".
            let id = self.0[name].as_u64().filter(|_| name.starts_with("part")).map(|id| Value::from(id.to_string()));
            let given = id.as_ref().unwrap_or(&self.0[name]);
            let wrong = || {
                let shown = shown_text(&given.as_str().map_or_else(|| given.to_string(), String::from));
                Error::invalid(format!("{name} must be {}.", expected(inner))).about(name, Some(shown))
            };
            fields.insert(name.clone(), conformed(given, inner).ok_or_else(wrong)?);
        }
        serde_json::from_value(fields.into())
            .map_err(|error| Error::invalid(format!("An argument is not valid: {error}.")))
    }
}

/// This says where something is, as a caller wrote it.
#[derive(Clone, Deserialize)]
#[serde(from = "String")]
pub enum Address {
    /// An MCP client sent it. An image's path must be absolute.
    Sent(String),
    /// It was typed on the command line. Whatever is not one of our kinds of URL is a path.
    Typed(OsString),
}

impl Default for Address {
    fn default() -> Self {
        Self::Sent(String::new())
    }
}

impl From<String> for Address {
    fn from(text: String) -> Self {
        Self::Sent(text)
    }
}

impl clap::builder::ValueParserFactory for Address {
    type Parser = clap::builder::MapValueParser<clap::builder::OsStringValueParser, fn(OsString) -> Self>;

    fn value_parser() -> Self::Parser {
        clap::builder::TypedValueParser::map(clap::builder::OsStringValueParser::new(), Self::Typed)
    }
}

impl schemars::JsonSchema for Address {
    fn schema_name() -> Cow<'static, str> {
        "Address".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        String::json_schema(generator)
    }
}

impl Address {
    pub fn locator(&self, field: &'static str) -> Result<Locator> {
        let is_url = |text: &&str| {
            let starts = |start: &&str| text.get(..start.len()).is_some_and(|head| head.eq_ignore_ascii_case(start));
            ["http://", "https://", "file://", "data:"].iter().any(starts)
        };
        match self {
            Self::Sent(text) => Locator::parse(field, text),
            Self::Typed(text) if let Some(url) = text.to_str().filter(is_url) => Locator::parse(field, url),
            Self::Typed(path) => Ok(Locator::typed(field, Path::new(path))),
        }
    }

    pub fn is_folder(&self) -> bool {
        matches!(self, Self::Typed(text) if text != "-" && self.path().is_dir())
    }

    /// Gives the path, which may be relative or come from a `file://` URL.
    pub fn path(&self) -> PathBuf {
        match (self.locator(""), self) {
            (Ok(Locator { place: Place::File(path), .. }), _) => path,
            (_, Self::Sent(text)) => text.into(),
            (_, Self::Typed(text)) => text.into(),
        }
    }
}

// Its fields join those of the tool that has it.
#[derive(Clone, clap::Args, Deserialize, schemars::JsonSchema)]
pub struct PartChoice {
    /// One picture inside a document, archive, e-mail, video or animation: an id from list_parts.
    #[arg(long, value_name = "ID", help = "One picture inside the file, as `parts` lists it")]
    pub part: Option<String>,
}

#[derive(Clone, clap::Args, Deserialize, schemars::JsonSchema)]
pub struct PairParts {
    /// One picture inside the first file: an id from list_parts.
    #[arg(long, value_name = "ID", help = "One picture inside the first file, as `parts` lists it")]
    pub part_a: Option<String>,
    /// The same for the second.
    #[arg(long, value_name = "ID")]
    pub part_b: Option<String>,
}

/// A region as the command line takes it.
pub fn region(text: &str) -> Result<Region, &'static str> {
    match text.split(',').map(|number| number.trim().parse()).collect::<Result<Vec<u32>, _>>().as_deref() {
        Ok(&[x, y, width, height]) if width > 0 && height > 0 => Ok(Region { x, y, width, height }),
        _ => Err("expected four whole numbers, such as 10,20,300,40, with a width and height of at least 1"),
    }
}

pub fn yes() -> bool {
    true
}

pub fn default_threshold() -> f64 {
    crate::engine::file::DEFAULT_THRESHOLD
}

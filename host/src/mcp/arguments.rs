//! Reads a tool's arguments as clients really send them: numbers, flags and lists may come as text.

use crate::error::{Error, Result};
use crate::sandbox::api::Region;
use crate::source::locator::{Locator, Place, shown_text};
use serde_json::{Map, Value};
use std::path::PathBuf;

pub struct Arguments(pub Map<String, Value>);

/// The value that a text spells, or the value itself.
fn unquoted(value: &Value) -> Value {
    value.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_else(|| value.clone())
}

pub fn integer(value: &Value) -> Option<i64> {
    unquoted(value).as_f64().filter(|number| number.fract() == 0.0).map(|number| number as i64)
}

fn region(value: &Value) -> Option<Region> {
    let value = unquoted(value);
    let [x, y, width, height] =
        ["x", "y", "width", "height"].map(|name| u32::try_from(integer(value.get(name)?)?).ok());
    Some(Region { x: x?, y: y?, width: width.filter(|&n| n > 0)?, height: height.filter(|&n| n > 0)? })
}

const REGION: &str = "{x, y, width, height} in whole pixels, with a width and height of at least 1";

impl Arguments {
    /// Clients fill in null or an empty text for what they leave out.
    pub fn has(&self, name: &str) -> bool {
        self.0.get(name).is_some_and(|value| !value.is_null() && value != "")
    }

    fn read<'a, T>(&'a self, name: &str, expected: &str, parse: impl Fn(&'a Value) -> Option<T>) -> Result<Option<T>> {
        let Some(value) = self.0.get(name).filter(|_| self.has(name)) else { return Ok(None) };
        let shown = || shown_text(&value.as_str().map_or_else(|| value.to_string(), String::from));
        parse(value).map(Some).ok_or_else(|| {
            Error::invalid(format!("{name} must be {expected}.")).with("field", name).with("value", shown())
        })
    }

    pub fn text(&self, name: &str) -> Result<Option<&str>> {
        self.read(name, "a string", Value::as_str)
    }

    fn required(&self, name: &str) -> Result<&str> {
        self.text(name)?.ok_or_else(|| Error::invalid(format!("{name} is required.")).with("field", name))
    }

    pub fn locator(&self, name: &'static str) -> Result<Locator> {
        Locator::parse(name, self.required(name)?)
    }

    /// A path, relative ones included, or a `file://` URL.
    pub fn path(&self, name: &'static str) -> Result<PathBuf> {
        let text = self.required(name)?;
        Ok(if let Ok(Locator { place: Place::File(path), .. }) = Locator::parse(name, text) {
            path
        } else {
            text.into()
        })
    }

    pub fn optional<T>(&self, name: &'static str, read: fn(&Self, &'static str) -> Result<T>) -> Result<Option<T>> {
        self.has(name).then(|| read(self, name)).transpose()
    }

    /// The first choice is the default.
    pub fn choice(&self, name: &str, choices: &[&'static str]) -> Result<&'static str> {
        let find = |value: &Value| {
            choices
                .iter()
                .copied()
                .find(|choice| value.as_str().is_some_and(|text| text.trim().eq_ignore_ascii_case(choice)))
        };
        Ok(self.read(name, &format!("one of {}", choices.join(", ")), find)?.unwrap_or(choices[0]))
    }

    pub fn flag(&self, name: &str, default: bool) -> Result<bool> {
        let parse = |value: &Value| value.as_bool().or_else(|| value.as_str()?.trim().to_lowercase().parse().ok());
        Ok(self.read(name, "true or false", parse)?.unwrap_or(default))
    }

    pub fn threshold(&self) -> Result<f64> {
        let parse = |value: &Value| {
            value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()).filter(|number| (0.0..=1.0).contains(number))
        };
        Ok(self.read("threshold", "a number from 0 to 1", parse)?.unwrap_or(0.1))
    }

    pub fn texts(&self, name: &str) -> Result<Vec<String>> {
        let parse = |value: &Value| match unquoted(value) {
            Value::String(list) => Some(list.split(',').map(String::from).collect()),
            other => serde_json::from_value(other).ok(),
        };
        Ok(self.read(name, "a list of strings", parse)?.unwrap_or_default())
    }

    pub fn region(&self, name: &str) -> Result<Option<Region>> {
        self.read(name, REGION, region)
    }

    pub fn regions(&self, name: &str) -> Result<Vec<Region>> {
        let parse =
            |value: &Value| unquoted(value).as_array().filter(|list| list.len() <= 1000)?.iter().map(region).collect();
        Ok(self.read(name, &format!("a list of at most 1000 of {REGION}"), parse)?.unwrap_or_default())
    }
}

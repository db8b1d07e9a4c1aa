//! What a tool hands to a front.

use super::RawArguments;
use crate::app::meta::Meta;
use crate::app::now;
use crate::app::source::Source;
use crate::engine::base::text::printable;
use crate::{Picture, Result};
use serde::Serialize;
use serde_json::{Value, json};

pub struct Reply<D> {
    pub data: D,
    pub meta: Meta,
    pub picture: Option<Picture>,
}

impl<D> Reply<D> {
    pub fn new(source: String, warnings: Vec<String>, data: D) -> Self {
        Self { data, meta: Meta::new(source, warnings), picture: None }
    }

    pub fn about(sources: &[Source], mut warnings: Vec<String>, data: D) -> Self {
        warnings.extend(sources.iter().flat_map(|source| source.input.omissions()).cloned());
        warnings.extend(
            sources.iter().flat_map(|source| [source.warning, source.input.note()]).flatten().map(String::from),
        );
        warnings.dedup();
        let join = |name: fn(&Source) -> &str| sources.iter().map(name).collect::<Vec<_>>().join(" vs ");
        let mut reply = Self::new(join(|source| &source.shown), warnings, data);
        if sources.iter().any(|source| source.final_url.is_some()) {
            reply.meta.final_url = Some(join(|source| source.final_url.as_ref().unwrap_or(&source.shown)));
        }
        reply
    }
}

pub fn envelope<D: Serialize>(result: &Result<Reply<D>>) -> Value {
    match result {
        Ok(reply) => json!({ "ok": true, "data": reply.data, "meta": reply.meta }),
        Err(error) => {
            let error = json!({ "code": error.code, "message": error.message, "details": details(error) });
            json!({ "ok": false, "error": error, "meta": { "retrieved_at": now() } })
        }
    }
}

/// Gives only the details that the error has.
pub fn details(error: &crate::Error) -> Value {
    let mut details = json!(error.details);
    if let Some(fields) = details.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    details
}

/// A result, ready for a client.
pub struct Answer {
    pub text: String,
    pub structured: Option<Value>,
    pub picture: Option<Picture>,
    pub is_error: bool,
}

impl Answer {
    pub fn of(body: Value, is_error: bool) -> Self {
        Self { text: body.to_string(), structured: Some(body), picture: None, is_error }
    }

    /// Also warns of the arguments that `schema` does not know.
    pub fn of_reply<D: Serialize>(mut reply: Reply<D>, arguments: &RawArguments, schema: &Value) -> Self {
        /// More unknown arguments than this are not worth the room.
        const MAX_NAMED: usize = 5;
        for name in arguments.0.keys().filter(|name| schema["properties"].get(name).is_none()).take(MAX_NAMED) {
            reply.meta.warnings.push(format!("The unknown argument \"{}\" was ignored.", printable(name, 40)));
        }
        let picture = reply.picture.take();
        let answer = Self::of(envelope(&Ok(reply)), false);
        if picture.is_some() { Self { picture, structured: None, ..answer } } else { answer }
    }

    pub fn complaint(text: &str) -> Self {
        Self { text: text.into(), structured: None, picture: None, is_error: true }
    }
}

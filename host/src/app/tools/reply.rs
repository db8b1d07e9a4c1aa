//! What a tool hands to a front.

use crate::app::now;
use crate::app::source::Source;
use crate::{Picture, Result};
use serde::Serialize;
use serde_json::{Value, json};

#[derive(Default, Serialize)]
pub struct Pagination {
    pub next_cursor: Option<String>,
}

#[derive(Serialize)]
pub struct Meta {
    pub source: String,
    pub retrieved_at: String,
    pub pagination: Pagination,
    pub warnings: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub final_url: Option<String>,
}

pub struct Reply<D> {
    pub data: D,
    pub meta: Meta,
    pub picture: Option<Picture>,
}

impl<D> Reply<D> {
    pub fn new(source: String, warnings: Vec<String>, data: D) -> Self {
        let meta = Meta { source, retrieved_at: now(), pagination: Pagination::default(), warnings, final_url: None };
        Self { data, meta, picture: None }
    }

    pub fn continued(mut self, next_cursor: Option<String>) -> Self {
        self.meta.pagination.next_cursor = next_cursor;
        self
    }

    pub fn about(sources: &[Source], mut warnings: Vec<String>, data: D) -> Self {
        warnings.extend(sources.iter().flat_map(|own| [own.warning, own.input.note()]).flatten().map(String::from));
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

/// Only those that the error has.
pub fn details(error: &crate::Error) -> Value {
    let mut details = json!(error.details);
    details.as_object_mut().into_iter().for_each(|details| details.retain(|_, value| !value.is_null()));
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

    pub fn complaint(text: &str) -> Self {
        Self { text: text.into(), structured: None, picture: None, is_error: true }
    }
}

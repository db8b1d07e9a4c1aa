//! What a result says of itself, in the envelope and at the foot of a report.

use super::now;
use serde::Serialize;

#[derive(Clone, Default, Serialize)]
pub struct Pagination {
    pub next_cursor: Option<String>,
}

#[derive(Clone, Serialize)]
pub struct Meta {
    pub source: String,
    pub retrieved_at: String,
    pub pagination: Pagination,
    pub warnings: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub final_url: Option<String>,
}

impl Meta {
    pub fn new(source: String, warnings: Vec<String>) -> Self {
        Self { source, retrieved_at: now(), pagination: Pagination::default(), warnings, final_url: None }
    }
}

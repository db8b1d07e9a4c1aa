//! What was found in the pictures and documents that a file holds.

use crate::engine::base::PartId;

use crate::engine::file::{Inspection, Weight};
use serde::Serialize;

/// So many findings, and as many gaps, are listed. An inspection of a part gives all of its own.
const MAX_LISTED: usize = 12;

/// A finding in a part that is not neutral.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[allow(missing_docs, reason = "they are as in Finding")]
#[non_exhaustive]
pub struct PartFinding {
    pub part: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    pub check: String,
    pub title: String,
    pub weight: Weight,
    pub summary: String,
}

impl PartFinding {
    /// Names its part in words, or else by its id.
    pub(crate) fn place(&self) -> String {
        self.label
            .as_ref()
            .map_or_else(|| format!("part {}", self.part), |label| format!("part {} ({label})", self.part))
    }
}

/// Something in a file that was not examined, or not whole.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct PartGap {
    /// It is absent if the gap is the file's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub part: Option<String>,
    /// This says why.
    pub reason: String,
}

/// This sums up the inspections of what a document, a video, an e-mail or an archive holds.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ContentFindings {
    /// This counts the pictures that were inspected.
    pub picture_count: usize,
    /// This counts the documents and videos within it that were.
    pub document_count: usize,
    /// These are the strongest twelve.
    pub findings: Vec<PartFinding>,
    /// This counts them before that list was cut.
    pub finding_count: usize,
    /// These are the first twelve.
    pub unexamined: Vec<PartGap>,
    /// This counts them before that list was cut.
    pub unexamined_count: usize,
    /// This counts those of them that there was no time for. The same call goes on with them.
    pub left_count: usize,
    /// This says which frames of a video were taken.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sampled: Vec<String>,
}

impl ContentFindings {
    pub(crate) fn add_gap(&mut self, part: &PartId, reason: String) {
        self.unexamined_count += 1;
        if self.unexamined.len() < MAX_LISTED {
            self.unexamined.push(PartGap { part: part.shown(), reason });
        }
    }

    pub(crate) fn add_sampling(&mut self, sentence: String) {
        self.sampled.extend((self.sampled.len() < MAX_LISTED).then_some(sentence));
    }

    pub(crate) fn add(&mut self, part: &PartId, inspection: &Inspection) {
        *if inspection.document.is_some() { &mut self.document_count } else { &mut self.picture_count } += 1;
        for finding in &inspection.findings {
            let Some(weight) = finding.weight.filter(|&weight| weight != Weight::Neutral) else { continue };
            let [check, title, summary] = [&finding.check, &finding.title, &finding.summary].map(String::clone);
            self.findings.push(PartFinding {
                part: part.to_string(),
                label: inspection.label.clone(),
                check,
                title,
                weight,
                summary,
            });
            self.finding_count += 1;
        }
        self.findings.sort_by_key(|finding| finding.weight);
        self.findings.truncate(MAX_LISTED);
        if !inspection.unchecked.is_empty() {
            self.add_gap(part, inspection.unchecked.join(" "));
        }
    }
}

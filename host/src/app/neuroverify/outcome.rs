//! The fixed-shape result of an upload, version 1.0, and its words.

use super::Kind;
use crate::engine::base::text::printable;
use serde::Serialize;
use std::collections::BTreeMap;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Success,
    Rejected,
    Error,
}

#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Low,
    Medium,
    High,
}

/// This is what is scored.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Modality {
    Image,
    Video,
    Audio,
}

#[derive(Serialize)]
pub struct Risk {
    pub score: Option<f64>,
    pub level: Option<Level>,
    pub message: Option<String>,
}

#[derive(Serialize)]
pub struct Problem {
    pub code: &'static str,
    pub message: String,
    pub retryable: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Outcome {
    pub schema_version: &'static str,
    pub media_type: &'static str,
    pub status: Status,
    pub status_code: Option<u64>,
    pub scored: bool,
    /// It is None where the cost is unknown.
    pub billable: Option<bool>,
    pub transaction_id: Option<String>,
    pub risk: BTreeMap<Modality, Option<Risk>>,
    pub signals: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Problem>,
}

impl Outcome {
    pub fn empty(kind: Kind, status: Status) -> Self {
        Self {
            schema_version: "1.0",
            media_type: kind.name(),
            status,
            status_code: None,
            scored: false,
            billable: None,
            transaction_id: None,
            risk: kind.modalities().iter().map(|&(modality, _)| (modality, None)).collect(),
            signals: Vec::new(),
            error: None,
        }
    }

    /// Nothing was sent.
    pub fn local_validation(kind: Kind, message: &str) -> Self {
        let problem = Problem { code: "local_validation", message: message.into(), retryable: false };
        Self { billable: Some(false), error: Some(problem), ..Self::empty(kind, Status::Error) }
    }

    fn risk(&self, modality: Modality) -> Option<&Risk> {
        self.risk.get(&modality)?.as_ref()
    }

    fn quotation(&self, modality: Modality) -> String {
        let message = self.risk(modality).and_then(|risk| risk.message.as_ref());
        message.map(|text| format!(" The service says: \"{}\"", printable(text, 2000))).unwrap_or_default()
    }

    fn line(&self, label: &str, modality: Modality) -> String {
        let quotation = self.quotation(modality);
        match self.risk(modality).and_then(|risk| risk.level.zip(risk.score)) {
            Some((level, score)) => {
                let level = ["low", "medium", "high"][level as usize];
                format!("{label}: {level} risk, {score:?} out of 10.{quotation}")
            }
            None => format!("{label}: not scored, which does not mean low risk.{quotation}"),
        }
    }

    /// Words it for a reader, from the cleaned result alone.
    pub fn presentation(&self) -> String {
        let advice = match self.risk.values().flatten().filter_map(|risk| risk.level).max() {
            Some(Level::High) => "Hand this to a person for review; do not reject it automatically on this alone.",
            Some(Level::Medium) => "Check this against other evidence.",
            _ => "Low risk does not prove that the media is genuine.",
        };
        let main = self.risk.keys().next().copied().unwrap_or(Modality::Image);
        let mut lines = match (&self.error, self.status, main) {
            (Some(problem), ..) => return problem.message.clone(),
            (_, Status::Rejected, _) => vec![
                format!("The {} could not be scored.{}", self.media_type, self.quotation(main)),
                "That says nothing in favour of its authenticity.".into(),
            ],
            (_, _, Modality::Image) => vec![self.line("Image", main), advice.into()],
            _ => vec![
                "Video and audio are scored separately.".into(),
                self.line("Video", Modality::Video),
                self.line("Audio", Modality::Audio),
                advice.into(),
            ],
        };
        let transaction = self.transaction_id.as_ref().map(|id| format!(" Transaction: {id}")).unwrap_or_default();
        lines.push(format!("Billable: {}.{transaction}", if self.billable == Some(true) { "yes" } else { "no" }));
        lines.join("\n")
    }
}

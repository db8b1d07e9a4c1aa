//! What one check found.

use crate::engine::base::{Error, Region, Result};
use crate::engine::sandbox::api::inspection;
use crate::engine::sandbox::{Lift, lift_enum, lift_list};
use serde::{Deserialize, Serialize};
use std::fmt;

/// This says whether a check found its trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Outcome {
    /// The check found its trace.
    Found,
    /// It looked and found nothing, which proves nothing.
    NotFound,
    /// It could not look; the summary says why.
    NotApplicable,
}

/// A weight ranks evidence. There is no overall score.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Weight {
    /// Under 1 in 100 honest files show it.
    Strong,
    /// Honest files often show it.
    Weak,
    /// This is a plain fact, such as the JPEG quality.
    Neutral,
}

/// A measurement, or a quotation from the file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[serde(untagged)]
pub enum EvidenceValue {
    /// It may be the file's own text.
    Text(String),
    /// A count or the like.
    Whole(i64),
    /// It is a finite number.
    Real(f64),
    /// It is a yes or a no.
    Flag(bool),
}

impl fmt::Display for EvidenceValue {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Text(text) => text.fmt(f),
            Self::Whole(number) => number.fmt(f),
            Self::Real(number) => number.fmt(f),
            Self::Flag(flag) => f.write_str(if *flag { "yes" } else { "no" }),
        }
    }
}

/// Named values, in the order that a reader wants them. It serialises as a map.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Evidence(pub Vec<(String, EvidenceValue)>);

impl Evidence {
    /// Gives the value of this name.
    pub fn get(&self, name: &str) -> Option<&EvidenceValue> {
        self.0.iter().find(|(key, _)| key == name).map(|(_, value)| value)
    }
}

impl Serialize for Evidence {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (name, value)))
    }
}

/// Evidence, with its innocent explanations.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Finding {
    /// This is a name such as `copy_move`.
    pub check: String,
    /// This names the check in plain words.
    pub title: String,
    /// This says whether it found anything.
    #[serde(rename = "result")]
    pub outcome: Outcome,
    /// It has one if it found something.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub weight: Option<Weight>,
    /// This is our own sentence.
    pub summary: String,
    /// This is what was measured or read.
    #[cfg_attr(feature = "app", schemars(with = "std::collections::BTreeMap<String, String>"))]
    pub evidence: Evidence,
    /// In a PDF the regions lie on this page.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub part: Option<String>,
    /// These say where the trace lies.
    pub regions: Vec<Region>,
    /// This says whether each two regions belong together, as a copy and its source do.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub in_pairs: bool,
    /// This is the detected area itself, as many small rectangles. Empty if the check has only boxes.
    #[serde(skip)]
    pub area: Vec<Region>,
    /// These are innocent causes of the same evidence.
    pub other_explanations: Vec<String>,
}

impl Finding {
    /// Gives a finding without evidence.
    pub(crate) fn bare(check: &str, title: &str, outcome: Outcome, summary: String) -> Self {
        let (weight, evidence, part, regions, in_pairs, area, other_explanations) = Default::default();
        let (check, title) = (check.into(), title.into());
        Self { check, title, outcome, weight, summary, evidence, part, regions, in_pairs, area, other_explanations }
    }

    pub(crate) fn failed(check: &str, title: &str, error: &Error) -> Self {
        Self::bare(check, title, Outcome::NotApplicable, format!("This check could not be run. {error}"))
    }
}

lift_enum!(inspection::Outcome => Outcome { Found, NotFound, NotApplicable });
lift_enum!(inspection::Weight => Weight { Strong, Weak, Neutral });

impl Lift<Finding> for inspection::Finding {
    fn lift(self) -> Result<Finding> {
        const MAX_AREA: usize = 4000;
        Ok(Finding {
            check: self.check.lift()?,
            title: self.title.lift()?,
            outcome: self.outcome.lift()?,
            weight: self.weight.lift()?,
            summary: self.summary.lift()?,
            evidence: self.evidence.lift()?,
            part: None,
            regions: self.regions.lift()?,
            in_pairs: self.in_pairs,
            area: lift_list(self.area, MAX_AREA)?,
            other_explanations: self.other_explanations.lift()?,
        })
    }
}

impl Lift<(String, EvidenceValue)> for inspection::Evidence {
    fn lift(self) -> Result<(String, EvidenceValue)> {
        let value = match self.value {
            inspection::Value::Text(text) => EvidenceValue::Text(text.lift()?),
            inspection::Value::Number(number) if number.fract() == 0.0 => EvidenceValue::Whole(number as i64),
            inspection::Value::Number(number) => EvidenceValue::Real(number.lift()?),
            inspection::Value::Flag(flag) => EvidenceValue::Flag(flag),
        };
        Ok((self.name.lift()?, value))
    }
}

impl Lift<Evidence> for Vec<inspection::Evidence> {
    fn lift(self) -> Result<Evidence> {
        Lift::<Vec<(String, EvidenceValue)>>::lift(self).map(Evidence)
    }
}

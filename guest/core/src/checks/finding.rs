//! Builds findings. Summaries are our own sentences; text from the file goes into evidence.

use crate::api::Region;
use crate::api::inspection::{Evidence, Finding, Outcome, Value, Weight};
use crate::text::clean;

const MAX_TEXT: usize = 1000;
/// Of all the text in one finding's evidence, so that a whole report stays near 20 KB.
const TEXT_BUDGET: usize = 2400;

impl Finding {
    /// The table of checks fills in the name and the title.
    fn new(outcome: Outcome, summary: impl Into<String>) -> Self {
        Self {
            check: String::new(),
            title: String::new(),
            outcome,
            weight: None,
            summary: summary.into(),
            evidence: Vec::new(),
            regions: Vec::new(),
            in_pairs: false,
            area: Vec::new(),
            other_explanations: Vec::new(),
        }
    }

    pub fn with_weight(weight: Weight, summary: impl Into<String>, other_explanations: &[&str]) -> Self {
        let other_explanations = other_explanations.iter().map(|&text| text.into()).collect();
        Self { weight: Some(weight), other_explanations, ..Self::new(Outcome::Found, summary) }
    }

    /// Under 1 in 100 honest files show it.
    pub fn strong(summary: impl Into<String>, other_explanations: &[&str]) -> Self {
        Self::with_weight(Weight::Strong, summary, other_explanations)
    }

    /// Honest files often show it.
    pub fn weak(summary: impl Into<String>, other_explanations: &[&str]) -> Self {
        Self::with_weight(Weight::Weak, summary, other_explanations)
    }

    /// A plain fact.
    pub fn neutral(summary: impl Into<String>, other_explanations: &[&str]) -> Self {
        Self::with_weight(Weight::Neutral, summary, other_explanations)
    }

    pub fn not_found(summary: impl Into<String>) -> Self {
        Self::new(Outcome::NotFound, summary)
    }

    pub fn not_applicable(why: impl Into<String>) -> Self {
        Self::new(Outcome::NotApplicable, why)
    }

    pub fn named(self, check: &str, title: &str) -> Self {
        Self { check: check.into(), title: title.into(), ..self }
    }

    /// Says that each two regions belong together.
    pub fn in_pairs(self) -> Self {
        Self { in_pairs: true, ..self }
    }

    fn with(mut self, name: &str, value: Option<Value>) -> Self {
        let is_new = self.evidence.iter().all(|evidence| evidence.name != name);
        self.evidence.extend(value.filter(|_| is_new).map(|value| Evidence { name: name.into(), value }));
        self
    }

    pub fn text(self, name: &str, text: Option<impl AsRef<str>>) -> Self {
        let used: usize =
            self.evidence.iter().map(|e| if let Value::Text(text) = &e.value { text.len() } else { 0 }).sum();
        let limit = TEXT_BUDGET.saturating_sub(used).clamp(80, MAX_TEXT);
        self.with(
            name,
            text.map(|text| clean(text.as_ref().trim(), limit)).filter(|text| !text.is_empty()).map(Value::Text),
        )
    }

    pub fn number(self, name: &str, number: impl Into<Option<f64>>) -> Self {
        self.with(name, number.into().filter(|number| number.is_finite()).map(Value::Number))
    }

    pub fn flag(self, name: &str, flag: bool) -> Self {
        self.with(name, Some(Value::Flag(flag)))
    }

    pub fn at(mut self, regions: impl IntoIterator<Item = Region>) -> Self {
        self.regions.extend(regions);
        self
    }

    /// The exact shape of what was found, as rectangles.
    pub fn covering(mut self, area: impl IntoIterator<Item = Region>) -> Self {
        self.area.extend(area);
        self
    }
}

//! An inspection in a few sentences.

use super::checklist::FailedCheck;
use crate::engine::base::text::listed;
use crate::engine::file::{Depth, Inspection, Weight};

/// A title as it stands within a sentence.
pub fn in_sentence(title: &str) -> String {
    let keeps_capital = title.starts_with("Content") || title.chars().nth(1).is_some_and(char::is_uppercase);
    let mut letters = title.chars();
    letters
        .next()
        .filter(|_| !keeps_capital)
        .map_or(title.into(), |first| first.to_lowercase().chain(letters).collect())
}

/// Gives one warning for each cause.
pub fn failure_warnings(failed: &[FailedCheck]) -> Vec<String> {
    let warning = |same_cause: &[FailedCheck]| {
        let titles: Vec<_> = same_cause.iter().map(|check| in_sentence(&check.title)).collect();
        format!("Not checked: {}. {}", listed(&titles), same_cause[0].error)
    };
    failed.chunk_by(|a, b| a.error.message == b.error.message).map(warning).collect()
}

impl Inspection {
    /// Names the findings of one weight. One within the file is named once, with the first part that has it.
    fn titles(&self, weight: Weight) -> Vec<String> {
        let own = self.findings.iter().filter(|finding| finding.weight == Some(weight));
        let (mut titles, mut seen) = (own.map(|finding| in_sentence(&finding.title)).collect::<Vec<_>>(), Vec::new());
        for finding in self.contents.iter().flat_map(|contents| &contents.findings) {
            if finding.weight == weight && !seen.contains(&&finding.check) {
                seen.push(&finding.check);
                titles.push(format!("{} in part {}", in_sentence(&finding.title), finding.part));
            }
        }
        titles
    }

    /// Writes the headline and the summary.
    pub(crate) fn summed_up(self) -> Self {
        let headline = match &self.titles(Weight::Strong)[..] {
            [] => "No strong finding.".into(),
            [one] => format!("Strong finding: {one}."),
            several => format!("Strong findings: {}.", listed(several)),
        };
        let (mut summary, weak) = (headline.clone(), self.titles(Weight::Weak));
        if !weak.is_empty() {
            summary += &format!(" Weak, as honest files often show it: {}.", listed(&weak));
        }
        summary.extend(self.contents.as_ref().map(|contents| contents.in_words()));
        if self.depth == Depth::Quick && self.contents.as_ref().is_none_or(|contents| contents.picture_count > 0) {
            summary += " The pixel checks were not run.";
        }
        if !self.unchecked.is_empty() {
            summary += " Some checks could not be run.";
        }
        let subject = if self.document.is_some() { "a file" } else { "an image" };
        summary +=
            &format!(" This is evidence, not a verdict: finding nothing does not show that {subject} is authentic.");
        Self { headline, summary, ..self }
    }
}

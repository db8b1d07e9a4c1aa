//! The evidence about an image's history.

mod built_in;
mod checklist;
mod components;
mod finding;
#[cfg(test)]
mod tests;

pub use components::Clues;
pub use finding::{Evidence, EvidenceValue, Finding, Outcome, Weight};

use crate::engine::base::text::listed;
use crate::engine::base::{Error, Input, Result, Size};
use crate::engine::file::{Capture, Credentials, Facts};
use crate::engine::sandbox::{Engine, Lane, PROVENANCE};
use checklist::{Answers, Checklist, FailedCheck};
use serde::{Deserialize, Serialize};

/// This says which checks to run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema, clap::ValueEnum), clap(rename_all = "snake_case"))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Depth {
    /// What the file says about itself, and whether that holds together
    #[default]
    Quick,
    /// Also the pixel checks, which take a few seconds on a large photo
    Full,
}

impl Depth {
    fn lane(self) -> Lane {
        if self == Self::Full { Lane::Analysis } else { Lane::Decoding }
    }
}

/// Every check's finding. There is no overall verdict: finding nothing proves nothing.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Inspection {
    /// Names the strong findings, or says that there are none.
    pub summary: String,
    /// This gives camera, time and place.
    pub capture: Capture,
    /// This says which checks were run.
    pub depth: Depth,
    /// These give format and size.
    pub facts: Facts,
    /// This is the digest of the file.
    pub sha256: String,
    /// The strongest come first.
    pub findings: Vec<Finding>,
    /// This is the first sentence of the summary.
    #[serde(skip)]
    pub headline: String,
    /// This says whether another try or another setting might run more checks.
    #[serde(skip)]
    pub(crate) may_change: bool,
    /// This names the checks that could not be run, and why.
    #[serde(skip)]
    pub(crate) unchecked: Vec<String>,
    /// The whole verification, if the file has a trace of Content Credentials.
    #[serde(skip)]
    pub credentials: Option<Credentials>,
    /// This is what a user should know about the input.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

/// A title as it stands within a sentence.
pub fn in_sentence(title: &str) -> String {
    let keeps_capital = title.starts_with("Content") || title.chars().nth(1).is_some_and(char::is_uppercase);
    let mut letters = title.chars();
    letters
        .next()
        .filter(|_| !keeps_capital)
        .map_or(title.into(), |first| first.to_lowercase().chain(letters).collect())
}

fn titles(findings: &[Finding], weight: Weight) -> Vec<String> {
    findings
        .iter()
        .filter(|finding| finding.weight == Some(weight))
        .map(|finding| in_sentence(&finding.title))
        .collect()
}

fn headline(findings: &[Finding]) -> String {
    match &titles(findings, Weight::Strong)[..] {
        [] => "No strong finding.".into(),
        [one] => format!("Strong finding: {one}."),
        several => format!("Strong findings: {}.", listed(several)),
    }
}

fn summary(headline: &str, findings: &[Finding], depth: Depth, has_failures: bool) -> String {
    let (mut summary, weak) = (headline.to_owned(), titles(findings, Weight::Weak));
    if !weak.is_empty() {
        summary += &format!(" Weak, as honest files often show it: {}.", listed(&weak));
    }
    if depth == Depth::Quick {
        summary += " The pixel checks were not run.";
    }
    if has_failures {
        summary += " Some checks could not be run.";
    }
    summary + " This is evidence, not a verdict: finding nothing does not show that an image is authentic."
}

/// Gives one warning for each cause.
fn failure_warnings(failed: &[FailedCheck]) -> Vec<String> {
    let warning = |same_cause: &[FailedCheck]| {
        let titles: Vec<_> = same_cause.iter().map(|check| in_sentence(&check.title)).collect();
        format!("Not checked: {}. {}", listed(&titles), same_cause[0].error)
    };
    failed.chunk_by(|a, b| a.error.message == b.error.message).map(warning).collect()
}

/// These are the findings about the credentials of a document or a video.
pub struct CredentialFindings {
    pub findings: Vec<Finding>,
    /// This names the checks that could not be run, and why.
    pub unchecked: Vec<String>,
    /// This says whether another try or another setting might run more checks.
    pub may_change: bool,
}

impl Engine {
    /// Runs the checks of Content Credentials alone, which need no picture.
    pub(crate) fn credential_findings(&self, input: &Input) -> Result<CredentialFindings> {
        let mut answers = Answers::default();
        let checklist = Checklist::new(self, Depth::Quick, &mut answers);
        self.run_checks_of(
            &PROVENANCE,
            input,
            &Clues::default(),
            Size { width: 0, height: 0 },
            checklist,
            Lane::Decoding,
        )?;
        let may_change = answers.failed.iter().any(|check| !check.error.is_permanent());
        Ok(CredentialFindings { findings: answers.findings, unchecked: failure_warnings(&answers.failed), may_change })
    }

    /// Runs every check of this depth. One that fails is `not_applicable`, with a warning.
    pub fn inspect(&self, input: &Input, depth: Depth) -> Result<Inspection> {
        let mut answers = Answers::default();
        let opened = self.run_built_in_checks(input, depth, &mut answers)?;
        let credentials = self.run_further_checks(input, depth, &opened, &mut answers)?;
        let mut capture = self.with_sidecars(self.with_signed(opened.capture, &answers.signed_properties)?, input)?;
        let (mut facts, mut findings) = (opened.facts, answers.findings);
        for finding in findings.iter_mut().filter(|finding| self.withholds_positions && finding.check == "location") {
            *finding = Finding::failed(&finding.check, &finding.title, &Error::withheld("positions", "none is read"));
        }
        let unchecked = failure_warnings(&answers.failed);
        let mut warnings = [std::mem::take(&mut facts.warnings), std::mem::take(&mut capture.warnings)].concat();
        let of_credentials = credentials.iter().flat_map(|verified| &verified.warnings);
        for warning in answers.warnings.iter().chain(of_credentials).chain(&unchecked) {
            if !warnings.contains(warning) {
                warnings.push(warning.clone());
            }
        }
        findings.sort_by_key(Finding::rank);
        let headline = headline(&findings);
        Ok(Inspection {
            summary: summary(&headline, &findings, depth, !unchecked.is_empty()),
            capture,
            depth,
            facts,
            sha256: input.sha256().unwrap_or_default().into(),
            findings,
            headline,
            may_change: answers.failed.iter().any(|check| !check.error.is_permanent()),
            unchecked,
            credentials,
            warnings,
        })
    }
}

//! The evidence about an image's history.

mod finding;
mod run;

pub use finding::{Evidence, EvidenceValue, Finding, Outcome, Weight};

use super::credentials::{self, Credentials};
use super::error::{Code, Error, Result};
use super::text::listed;
use super::{Engine, input::Input};
use crate::{Capture, Facts};
use run::Run;
use serde::{Deserialize, Serialize};

/// Which checks to run.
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

/// Every check's finding. There is no overall verdict: finding nothing proves nothing.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Inspection {
    /// Names the strong findings, or says that there are none.
    pub summary: String,
    /// Camera, time and place.
    pub capture: Capture,
    /// Which checks were run.
    pub depth: Depth,
    /// Format and size.
    pub facts: Facts,
    /// Of the file.
    pub sha256: String,
    /// The strongest first.
    pub findings: Vec<Finding>,
    /// The first sentence of the summary.
    #[serde(skip)]
    pub headline: String,
    /// Whether another try or another setting might run more checks.
    #[serde(skip)]
    pub(crate) may_change: bool,
    /// The whole verification, if the file has a trace of Content Credentials.
    #[serde(skip)]
    pub credentials: Option<Credentials>,
    /// What a user should know about the input.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

/// A title as it stands within a sentence.
pub(crate) fn in_sentence(title: &str) -> String {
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
    let weak = titles(findings, Weight::Weak);
    let sentences = [
        Some(headline.into()),
        (!weak.is_empty()).then(|| format!("Weak, as honest files often show it: {}.", listed(&weak))),
        (depth == Depth::Quick).then(|| "The pixel checks were not run.".into()),
        has_failures.then(|| "Some checks could not be run.".into()),
        Some("This is evidence, not a verdict: finding nothing does not show that an image is authentic.".into()),
    ];
    sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

/// One for each cause.
fn failure_warnings(failures: &[(String, Error)]) -> impl Iterator<Item = String> {
    failures.chunk_by(|a, b| a.1.message == b.1.message).map(|same| {
        let titles: Vec<_> = same.iter().map(|(title, _)| in_sentence(title)).collect();
        format!("Not checked: {}. {}", listed(&titles), same[0].1)
    })
}

impl Engine {
    /// Runs every check of this depth. One that fails is `not_applicable`, with a warning.
    pub fn inspect(&self, input: &Input, depth: Depth) -> Result<Inspection> {
        let Run { facts, mut capture, may_have_credentials, mut findings, mut failures, .. } =
            Run::of(self, input, depth)?;
        let mut facts = facts.ok_or_else(|| Error::internal("an opened image has no facts"))?;
        let has_trace = may_have_credentials || input.sidecar.is_some() || input.manifest_link.is_some();
        let verified = has_trace.then(|| self.verify(input));
        findings.insert(0, credentials::finding(verified.as_ref()));
        let mut warnings = std::mem::take(&mut facts.warnings);
        warnings.append(&mut capture.warnings);
        match &verified {
            Some(Ok(found)) => {
                credentials::add_declared_ai(&mut findings, found);
                capture = self.with_signed(capture, found)?;
                warnings.extend(found.warnings.iter().cloned());
            }
            Some(Err(error)) if error.code == Code::Cancelled => return Err(error.clone()),
            Some(Err(error)) => failures.push((findings[0].title.clone(), error.clone())),
            None => {}
        }
        warnings.extend(failure_warnings(&failures));
        findings.sort_by_key(Finding::rank);
        let headline = headline(&findings);
        Ok(Inspection {
            summary: summary(&headline, &findings, depth, !failures.is_empty()),
            capture,
            depth,
            facts,
            sha256: input.sha256().unwrap_or_default().into(),
            findings,
            headline,
            may_change: failures.iter().any(|(_, error)| !error.is_permanent()),
            credentials: verified.and_then(Result::ok),
            warnings,
        })
    }
}

//! The evidence about the history of an image or a document.

mod built_in;
mod checklist;
mod components;
mod contents;
mod finding;

mod summary;
#[cfg(test)]
mod tests;

pub use components::Clues;
pub use contents::{ContentFindings, PartFinding, PartGap};
pub use finding::{Evidence, EvidenceValue, Finding, Outcome, Weight};

use crate::engine::base::{Error, Input, Result};
use crate::engine::file::{Capture, Credentials, DocumentFacts, DocumentKind, Exif, Facts};
use crate::engine::sandbox::{Engine, Lane};
use checklist::Answers;
use components::Subject;
use serde::{Deserialize, Serialize};

/// This says which checks to run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema, clap::ValueEnum), clap(rename_all = "snake_case"))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Depth {
    /// What the file says about itself, and whether that holds together
    Quick,
    /// Also the pixel checks, which take a few seconds on a large photo
    #[default]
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
    /// A file that is no picture says this of itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub document: Option<DocumentFacts>,
    /// This is what was found inside such a file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub contents: Option<ContentFindings>,
    /// This is the first sentence of the summary.
    #[serde(skip)]
    pub headline: String,
    /// This names it in words, if it is a part of a file.
    #[serde(skip)]
    pub(crate) label: Option<String>,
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

/// This is what the `documents` component has told of a file that is no picture.
pub struct DocumentChecks {
    pub exif: Exif,
    pub document: DocumentFacts,
    pub findings: Vec<Finding>,
    pub may_have_credentials: bool,
}

impl Inspection {
    /// Gathers what the components have answered. It has no summary yet.
    fn of(
        input: &Input,
        depth: Depth,
        mut facts: Facts,
        mut capture: Capture,
        document: Option<DocumentFacts>,
        answers: Answers,
        credentials: Option<Credentials>,
    ) -> Result<Self> {
        capture.near = answers.near;
        let mut unchecked = [summary::failure_warnings(&answers.failed), answers.gaps].concat();
        unchecked.dedup();
        let mut warnings = [std::mem::take(&mut facts.warnings), std::mem::take(&mut capture.warnings)].concat();
        let of_credentials = credentials.iter().flat_map(|verified| &verified.warnings);
        for warning in answers.warnings.iter().chain(of_credentials).chain(&unchecked) {
            if !warnings.contains(warning) {
                warnings.push(warning.clone());
            }
        }
        let (findings, (summary, headline, contents)) = (answers.findings, Default::default());
        let may_change = answers.failed.iter().any(|check| !check.error.is_permanent());
        let (sha256, label) = (input.digest()?.into(), input.whereabouts().label(&input.part_id()));
        Ok(Self {
            summary,
            capture,
            depth,
            facts,
            sha256,
            findings,
            document,
            contents,
            headline,
            label,
            may_change,
            unchecked,
            credentials,
            warnings,
        })
    }

    /// Says whether every check was run, on everything that the file holds.
    pub fn is_complete(&self) -> bool {
        self.unchecked.is_empty() && self.contents.as_ref().is_none_or(|contents| contents.unexamined_count == 0)
    }
}

impl Engine {
    pub(crate) fn inspect_picture(&self, input: &Input, depth: Depth) -> Result<Inspection> {
        let mut answers = Answers::default();
        let opened = self.run_built_in_checks(input, depth, &mut answers)?;
        let (size, may_have_credentials) = (Some(opened.facts.upright_size()), opened.may_have_credentials);
        let subject = Subject { input, clues: opened.clues, size, is_pdf: false, may_have_credentials };
        let credentials = self.run_further_checks(&subject, depth, &mut answers)?;
        let capture = self.with_sidecars(self.with_signed(opened.capture, &answers.signed_properties)?, input)?;
        self.run_place_checks(subject, &capture, depth, &mut answers)?;
        for finding in
            answers.findings.iter_mut().filter(|finding| self.withholds_positions && finding.check == "location")
        {
            *finding = Finding::failed(&finding.check, &finding.title, &Error::withheld("positions", "none is read"));
        }
        self.sum_up(Inspection::of(input, depth, opened.facts, capture, None, answers, credentials)?)
    }

    /// Inspects a file that is no picture, without what it holds.
    pub(crate) fn run_document_checks(&self, input: &Input, depth: Depth, known: DocumentChecks) -> Result<Inspection> {
        const UNSIGNED: &str = "It has none, like most files.";
        let DocumentChecks { exif, document, findings, may_have_credentials } = known;
        let mut answers = Answers::default();
        (answers.findings, answers.part) = (findings, input.part_id());
        answers.findings.push(Finding::bare(
            "content_credentials",
            "Content Credentials",
            Outcome::NotFound,
            UNSIGNED.into(),
        ));
        let is_pdf = document.kind() == DocumentKind::Pdf;
        let subject = Subject { input, clues: Clues::default(), size: None, is_pdf, may_have_credentials };
        let credentials = self.run_further_checks(&subject, depth, &mut answers)?;
        let capture =
            if document.kind() == DocumentKind::Video { self.video_capture(&exif, input)? } else { Capture::default() };
        self.run_place_checks(subject, &capture, depth, &mut answers)?;
        answers.warnings.extend(exif.warnings);
        let facts = document.as_facts(input);
        self.sum_up(Inspection::of(input, depth, facts, capture, Some(document), answers, credentials)?)
    }
}

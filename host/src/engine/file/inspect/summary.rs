//! Has the sandbox put an inspection's findings in order and in words, as it does for every host.

use super::checklist::FailedCheck;
use crate::engine::base::Result;
use crate::engine::base::text::{in_sentence, listed};
use crate::engine::file::{ContentFindings, Depth, EvidenceValue, Finding, Inspection, Outcome, PartFinding, Weight};
use crate::engine::sandbox::api::{inspection, reporting};
use crate::engine::sandbox::{ANALYSIS, Engine, Lane, Lift, Store, broken, exports};
use wasmtime::component::Instance;

/// Gives one warning for each cause.
pub fn failure_warnings(failed: &[FailedCheck]) -> Vec<String> {
    let warning = |same_cause: &[FailedCheck]| {
        let titles: Vec<_> = same_cause.iter().map(|check| in_sentence(&check.title)).collect();
        format!("Not checked: {}. {}", listed(&titles), same_cause[0].error)
    };
    failed.chunk_by(|a, b| a.error.message == b.error.message).map(warning).collect()
}

fn lowered_weight(weight: Weight) -> inspection::Weight {
    match weight {
        Weight::Strong => inspection::Weight::Strong,
        Weight::Weak => inspection::Weight::Weak,
        Weight::Neutral => inspection::Weight::Neutral,
    }
}

fn lowered_value(value: &EvidenceValue) -> inspection::Value {
    match *value {
        EvidenceValue::Text(ref text) => inspection::Value::Text(text.clone()),
        EvidenceValue::Whole(number) => inspection::Value::Number(number as f64),
        EvidenceValue::Real(number) => inspection::Value::Number(number),
        EvidenceValue::Flag(flag) => inspection::Value::Flag(flag),
    }
}

/// Gives a finding as a component takes it, without its regions.
fn lowered(finding: &Finding) -> inspection::Finding {
    let evidence =
        |(name, value): &(String, _)| inspection::Evidence { name: name.clone(), value: lowered_value(value) };
    inspection::Finding {
        check: finding.check.clone(),
        title: finding.title.clone(),
        outcome: match finding.outcome {
            Outcome::Found => inspection::Outcome::Found,
            Outcome::NotFound => inspection::Outcome::NotFound,
            Outcome::NotApplicable => inspection::Outcome::NotApplicable,
        },
        weight: finding.weight.map(lowered_weight),
        summary: finding.summary.clone(),
        evidence: finding.evidence.0.iter().map(evidence).collect(),
        regions: Vec::new(),
        in_pairs: false,
        area: Vec::new(),
        other_explanations: finding.other_explanations.clone(),
    }
}

fn lowered_contents(contents: &ContentFindings) -> reporting::Contents {
    let inner = |PartFinding { part, check, title, weight, .. }: PartFinding| reporting::InnerFinding {
        part,
        check,
        title,
        weight: lowered_weight(weight),
    };
    reporting::Contents {
        picture_count: contents.picture_count as u32,
        document_count: contents.document_count as u32,
        unexamined_count: contents.unexamined_count as u32,
        is_unfinished: contents.left_count > 0,
        is_sampled: !contents.sampled.is_empty(),
        findings: contents.findings.iter().cloned().map(inner).collect(),
    }
}

impl Inspection {
    fn circumstances(&self) -> reporting::Circumstances {
        let of_document = self.document.iter().flat_map(|document| [&document.created, &document.modified]);
        // One that is summed up again, with its contents, has had its dates judged.
        let dates = of_document.chain([&self.capture.taken]).flatten().filter(|_| self.summary.is_empty());
        reporting::Circumstances {
            depth: if self.depth == Depth::Full { inspection::Depth::Full } else { inspection::Depth::Quick },
            is_document: self.document.is_some(),
            has_gaps: !self.unchecked.is_empty(),
            dates: dates.cloned().collect(),
            now: chrono::Utc::now().timestamp(),
            contents: self.contents.as_ref().map(lowered_contents),
        }
    }
}

impl Engine {
    /// Keeps the answer that stands for each check, the strongest first, and writes the headline and the summary.
    pub(crate) fn sum_up(&self, inspection: Inspection) -> Result<Inspection> {
        let (answers, circumstances) =
            (Vec::from_iter(inspection.findings.iter().map(lowered)), inspection.circumstances());
        let job = |store: &mut Store, instance: &Instance| {
            exports!(reporting, store, instance)?.call_sum_up(store, &answers, &circumstances)
        };
        // It takes no time, so it never waits behind a job's analyses.
        let report = self.sandbox.run(&ANALYSIS, Lane::Headers, &self.observer, job)?;
        let standing =
            |&at: &u32| inspection.findings.get(at as usize).cloned().ok_or_else(|| broken("names no finding"));
        let mut findings = report.order.iter().map(standing).collect::<Result<Vec<_>>>()?;
        let future: Option<Finding> = report.future_date.lift()?;
        // A date does not stay in the future.
        let may_change = inspection.may_change || future.is_some();
        if let Some(revised) = future {
            findings
                .iter_mut()
                .filter(|finding| finding.check == revised.check)
                .for_each(|finding| *finding = revised.clone());
        }
        Ok(Inspection {
            findings,
            may_change,
            headline: report.headline.lift()?,
            summary: report.summary.lift()?,
            ..inspection
        })
    }
}

//! The evidence report, and the pictures to look at.

use super::diff::count;
use super::identity::facts_json;
use super::reply::{Call, Reply};
use super::{Tools, credentials};
use crate::error::{Code, Result};
use crate::sandbox::api::inspection::{self, Finding};
use crate::sandbox::api::viewing::ViewOptions;
use crate::sandbox::api::{Failure, Region, case_name};
use crate::sandbox::checks::MAX_SIDE;
use crate::source::Source;
use serde_json::{Value, json};
use std::path::PathBuf;
use std::sync::Arc;

pub const VIEWS: [&str; 6] = ["plain", "findings", "thumbnail", "ela", "noise", "ghost"];
/// A PNG of the largest view that does not compress at all.
const MAX_VIEW_BYTES: usize = 16 << 20;

pub struct ViewRequest {
    pub view: String,
    pub region: Option<Region>,
    pub max_side: u32,
    /// For `findings`, if they are known already.
    pub boxes: Option<Vec<Region>>,
    /// Write a PNG here instead of returning the picture.
    pub output: Option<PathBuf>,
}

impl ViewRequest {
    pub fn new(view: &str) -> Self {
        Self { view: view.into(), region: None, max_side: MAX_SIDE, boxes: None, output: None }
    }
}

fn finding_json(finding: &Finding) -> Value {
    let value = |value: &inspection::Value| match *value {
        inspection::Value::Text(ref text) => json!(text),
        inspection::Value::Number(number) if number.fract() == 0.0 => json!(number as i64),
        inspection::Value::Number(number) => json!(number),
        inspection::Value::Flag(flag) => json!(flag),
    };
    json!({
        "check": finding.check,
        "result": case_name(finding.outcome),
        "summary": finding.summary,
        "evidence": Value::Object(finding.evidence.iter().map(|evidence| (evidence.name.clone(), value(&evidence.value))).collect()),
        "regions": finding.regions,
        "other_explanations": finding.other_explanations,
    })
}

fn summary(findings: &[Value], full: bool) -> String {
    let found: Vec<_> = findings
        .iter()
        .filter(|finding| finding["result"] == "found")
        .filter_map(|finding| finding["check"].as_str())
        .collect();
    let lead = match found.len() {
        0 => format!("None of {} found anything.", count(findings.len() as u64, "check")),
        n => format!("{n} of {} found something: {}.", count(findings.len() as u64, "check"), found.join(", ")),
    };
    let depth = if full { "" } else { " The pixel checks were not run." };
    format!("{lead}{depth} This is evidence, not a verdict: finding nothing does not show that an image is authentic.")
}

impl Tools {
    pub async fn inspect(&self, call: &Call, source: &Arc<Source>, full: bool) -> Result<Reply> {
        let (progress, steps) = (call.progress.clone(), if full { 4 } else { 2 });
        let examined = self.analyse([source], move |store, guest, [source]| {
            let api = guest.forensics_image_inspection().examination();
            let mut examine = || -> wasmtime::Result<_, Stop> {
                progress(0, steps, "Reading the metadata");
                let file = api.call_open(&mut *store, &source.input().map_err(wasmtime::Error::from)?)??;
                let mut report = api.call_quick_checks(&mut *store, file)??;
                if full {
                    progress(1, steps, "Looking for JPEG grids");
                    report.findings.extend(api.call_grid_checks(&mut *store, file)??);
                    progress(2, steps, "Looking for copied regions");
                    report.findings.push(api.call_copy_move_check(&mut *store, file)??);
                }
                Ok(report)
            };
            match examine() {
                Ok(report) => Ok(Ok(report)),
                Err(Stop::Refused(failure)) => Ok(Err(failure)),
                Err(Stop::Trapped(error)) => Err(error),
            }
        });
        let mut report = examined.await?;
        (call.progress)(steps - 1, steps, "Verifying Content Credentials");
        let verification = match report.may_have_credentials
            || source.manifest_link.is_some()
            || !matches!(self.sources.sidecar(source), Ok(None))
        {
            true => Some(self.verify(source).await),
            false => None,
        };
        let credentials = match verification.transpose() {
            Ok(found) => {
                report.facts.warnings.extend(found.iter().flat_map(|found| found.warnings.clone()));
                let ai = report.findings.iter_mut().find(|own| own.check == "ai_metadata");
                if let Some(ai) = ai.filter(|ai| ai.outcome != inspection::Outcome::Found)
                    && found.as_ref().is_some_and(|found| found.ai_declared)
                {
                    ai.outcome = inspection::Outcome::Found;
                    ai.summary = "The Content Credentials declare the use of generative AI.".into();
                    ai.other_explanations = vec!["The generator may only have retouched a real photograph.".into()];
                }
                credentials::finding(found.as_ref())
            }
            // The other findings stand without it.
            Err(error)
                if matches!(error.code, Code::ParseError | Code::Timeout) || !error.details.contains_key("field") =>
            {
                let mut finding = credentials::finding(None);
                (finding["result"], finding["summary"], finding["evidence"]) =
                    ("not_applicable".into(), error.message.into(), json!({}));
                finding
            }
            Err(error) => return Err(error),
        };
        let findings: Vec<_> = std::iter::once(credentials).chain(report.findings.iter().map(finding_json)).collect();
        let mut facts = facts_json(&report.facts, source.length);
        let warnings = facts.as_object_mut().and_then(|facts| facts.shift_remove("warnings"));
        let data = json!({
            "summary": summary(&findings, full),
            "depth": if full { "full" } else { "quick" },
            "facts": facts,
            "sha256": source.sha256(),
            "findings": findings,
            "warnings": warnings,
        });
        Ok(Reply::about(&[source], data))
    }

    pub async fn view(&self, source: &Arc<Source>, request: ViewRequest) -> Result<Reply> {
        let ViewRequest { view, region, max_side, boxes, output } = request;
        let destination = output.map(|path| self.png_destination("output", &path, &[source])).transpose()?;
        let options = ViewOptions { view: view.clone(), region, max_side, png: destination.is_some(), boxes };
        let rendered = self.analyse_pixels([source], false, move |store, guest, [source]| {
            store.set_hostcall_fuel(MAX_VIEW_BYTES);
            Ok(guest
                .forensics_image_viewing()
                .call_render(store, &source.input()?, &options)?
                .map(|view| (view, options.png)))
        });
        let (shown, _) = rendered.await?;
        let mut data = json!({
            "view": view,
            "region": shown.region,
            "picture_size": shown.picture.size,
            "boxes": shown.boxes,
            "how_to_read": shown.how_to_read,
            "how_it_misleads": shown.how_it_misleads,
            "warnings": shown.warnings,
        });
        if let Some(destination) = destination {
            tokio::task::block_in_place(|| destination.write(&shown.picture.bytes))?;
            data["output_path"] = destination.path.to_string_lossy().into();
        }
        Ok(Reply { picture: Some(shown.picture), ..Reply::about(&[source], data) })
    }
}

/// Why a run of several guest calls ended early.
enum Stop {
    Refused(Failure),
    Trapped(wasmtime::Error),
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        Self::Refused(failure)
    }
}

impl From<wasmtime::Error> for Stop {
    fn from(error: wasmtime::Error) -> Self {
        Self::Trapped(error)
    }
}

//! Content Credentials as findings of an inspection.

use crate::api::{Fault, Report, Request, State};
use crate::bindings::exports::forensics::image::checking::{self, Answer, Failure, Subject};
use crate::bindings::forensics::image::inspection::{Check, Depth, Evidence, Finding, Outcome, Value, Weight};
use crate::lent::LentFile;
use crate::summary::summary;
use crate::{MAX_URL, Provenance};
use image_forensics_text::clean;
use std::io::{BufReader, Read};

const CHECK: &str = "content_credentials";
const TITLE: &str = "Content Credentials";
/// A list of actions or codes is cut to this many bytes, so that a whole report stays short.
const MAX_LIST: usize = 600;

/// The verification of one file.
pub struct Checker {
    pub report: Report,
    pub has_trust_lists: bool,
}

fn weight(report: &Report) -> Weight {
    match (report.state, report.fault) {
        (_, Some(Fault::ContentChanged | Fault::CredentialsChanged)) => Weight::Strong,
        // Honest certificates run out all the time, and the content is as it was signed.
        (_, Some(Fault::Expired | Fault::UnfitCertificate)) => Weight::Neutral,
        (State::Invalid | State::Unreadable, _) => Weight::Weak,
        _ => Weight::Neutral,
    }
}

fn state_name(state: State) -> &'static str {
    match state {
        State::Absent => "absent",
        State::Remote => "remote",
        State::Unreadable => "unreadable",
        State::Invalid => "invalid",
        State::Valid => "valid",
        State::Trusted => "trusted",
    }
}

fn evidence(report: &Report) -> Vec<Evidence> {
    let text = |text: Option<&String>| text.cloned().map(Value::Text);
    let joined = |items: Vec<&str>| (!items.is_empty()).then(|| Value::Text(clean(&items.join(", "), MAX_LIST)));
    let signer = report.signer.as_ref();
    let stamped = signer.filter(|signer| signer.time.is_some());
    // A list does not vouch for broken credentials, which anyone can give a listed signer's name.
    let list_label =
        if matches!(report.state, State::Valid | State::Trusted) { "trusted_by" } else { "named_signer_is_on" };
    let entries = [
        ("state", Some(Value::Text(state_name(report.state).into()))),
        ("signer", text(signer.and_then(|signer| signer.issuer.as_ref().or(signer.common_name.as_ref())))),
        ("signer_common_name", text(signer.and_then(|signer| signer.common_name.as_ref()))),
        (list_label, text(signer.and_then(|signer| signer.trusted_by.as_ref()))),
        ("signed_at", text(stamped.and_then(|signer| signer.time.as_ref()))),
        ("time_verified", stamped.map(|signer| Value::Flag(signer.time_verified))),
        ("claim_generator", text(report.claim_generator.as_ref())),
        ("actions", joined(report.actions.iter().map(|action| action.action.as_str()).collect())),
        ("ai_declared", signer.map(|_| Value::Flag(report.ai_declared))),
        ("failure_codes", joined(report.failure_codes.iter().map(String::as_str).collect())),
        ("remote_url", text(report.remote_url.as_ref())),
        ("problem", text(report.problem.as_ref())),
    ];
    entries.into_iter().filter_map(|(name, value)| Some(Evidence { name: name.into(), value: value? })).collect()
}

fn innocent_cause(report: &Report) -> &'static str {
    match report.fault {
        _ if report.is_signers_slip() => "The rules have grown stricter since many files were signed.",
        Some(Fault::ContentChanged | Fault::CredentialsChanged | Fault::Malformed | Fault::SidecarMismatch) => {
            "Software that knows nothing of C2PA breaks credentials by merely saving the file or editing its metadata."
        }
        _ => {
            "Credentials record what the signer declared. A signed picture can still be staged, or a photograph of a screen."
        }
    }
}

fn credentials_finding(Checker { report, has_trust_lists }: &Checker) -> Finding {
    let weight = (report.state != State::Absent).then(|| weight(report));
    let title = match weight {
        Some(Weight::Strong) => "Broken Content Credentials",
        Some(Weight::Weak) => "Unreliable Content Credentials",
        _ => TITLE,
    };
    Finding {
        check: CHECK.into(),
        title: title.into(),
        outcome: if weight.is_some() { Outcome::Found } else { Outcome::NotFound },
        weight,
        summary: summary(report, *has_trust_lists),
        evidence: evidence(report),
        regions: Vec::new(),
        in_pairs: false,
        area: Vec::new(),
        other_explanations: if weight.is_some() { vec![innocent_cause(report).into()] } else { Vec::new() },
    }
}

/// The check on metadata cannot see into credentials, and must not deny what they declare.
fn declared_ai_finding(report: &Report) -> Finding {
    let mut source_types = report.actions.iter().filter_map(|action| action.digital_source_type.as_ref());
    let is_wholly_generated = source_types.any(|kind| kind.ends_with("/trainedAlgorithmicMedia"));
    let extent = if is_wholly_generated { "" } else { ", for the picture or a part of it" };
    Finding {
        check: "ai_metadata".into(),
        title: "Generator's trace".into(),
        outcome: Outcome::Found,
        weight: Some(Weight::Strong),
        summary: format!("The Content Credentials declare the use of generative AI{extent}."),
        evidence: vec![Evidence { name: "field".into(), value: Value::Text(TITLE.into()) }],
        regions: Vec::new(),
        in_pairs: false,
        area: Vec::new(),
        other_explanations: vec!["The generator may only have enlarged or retouched a real photograph.".into()],
    }
}

/// The readers of other kinds of file take all of it into memory.
fn head_of_video(file: &mut impl Read) -> Result<Vec<u8>, Failure> {
    /// This reaches past the credentials and the index, to the first frames.
    const HEAD_BYTES: u64 = 4 << 20;
    let mut head = Vec::new();
    file.take(HEAD_BYTES).read_to_end(&mut head).map_err(|error| Failure::Other(crate::clean(error.to_string())))?;
    let is_video = crate::media_type::of(&head).is_some_and(|media_type| media_type.starts_with("video/"));
    if is_video { Ok(head) } else { Err(Failure::Unsupported("Only a video can be lent.".into())) }
}

impl checking::GuestChecker for Checker {
    fn open(subject: Subject) -> Result<checking::Checker, Failure> {
        let (sidecar, trust_lists) = (subject.sidecar, subject.trust_lists);
        let has_trust_lists = !trust_lists.is_empty();
        let verified = match (subject.bytes, subject.lent_length.and_then(LentFile::open)) {
            (Some(bytes), _) => crate::verify(&Request { bytes, sidecar, trust_lists }),
            (None, Some(file)) => {
                let mut file = BufReader::new(file);
                crate::verify_stream(&Request { bytes: head_of_video(&mut file)?, sidecar, trust_lists }, &mut file)
            }
            (None, None) => return Err(Failure::Other("The file's bytes were not given.".into())),
        };
        let mut report = verified.map_err(|why| Failure::InvalidArgument(crate::clean(why)))?;
        if let (State::Absent, Some(link)) = (report.state, &subject.manifest_link) {
            report = Report { state: State::Remote, remote_url: Some(clean(link, MAX_URL)), ..report };
        }
        Ok(checking::Checker::new(Self { report, has_trust_lists }))
    }

    fn run_check(&self, name: String) -> Result<Answer, Failure> {
        if name != CHECK {
            return Err(Failure::InvalidArgument(format!("The only check is {CHECK}.")));
        }
        let report = &self.report;
        let mut findings = vec![credentials_finding(self)];
        if report.ai_declared {
            findings.push(declared_ai_finding(report));
        }
        // Broken credentials vouch for nothing.
        let vouched = if matches!(report.state, State::Valid | State::Trusted) { &report.properties[..] } else { &[] };
        let properties = vouched.iter().map(|property| (property.name.clone(), property.value.clone())).collect();
        Ok(Answer { findings, properties, warnings: report.warnings.clone(), gaps: Vec::new(), page: None, near: None })
    }
}

impl checking::Guest for Provenance {
    type Checker = Checker;

    fn list_checks() -> Vec<Check> {
        vec![Check { name: CHECK.into(), title: TITLE.into(), depth: Depth::Quick }]
    }
}

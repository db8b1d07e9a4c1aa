//! Content Credentials (C2PA), verified offline.

pub mod trust;

use super::inspect::Clues;
use crate::engine::base::text::printable;
use crate::engine::base::{Error, Input, Result};
use crate::engine::sandbox::api::{credentials, verifying};
use crate::engine::sandbox::{Engine, Lane, Lift, PROVENANCE, Store, exports, lift_enum, lift_record};
use serde::{Deserialize, Serialize};
use wasmtime::component::{Instance, ResourceAny};

const NO_LIST: &str = "No trust list is installed, so no signer can be trusted. Run `image-forensics trust update`, \
    or turn on IMAGE_FORENSICS_TRUST_AUTO_UPDATE.";

/// This says how a file's credentials stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CredentialsState {
    /// It has none, as most images.
    Absent,
    /// They are stored elsewhere, and were not fetched.
    Remote,
    /// The file or its manifest cannot be parsed.
    Unreadable,
    /// Validation failed.
    Invalid,
    /// Intact, but the signer is on no trust list.
    Valid,
    /// Intact, and the signer is on a list.
    Trusted,
}

/// This says why credentials are invalid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CredentialsFault {
    /// What the signature covers is not what was signed.
    ContentChanged,
    /// A sidecar does not match, and may belong to another file.
    SidecarMismatch,
    /// The manifest is not what was signed.
    CredentialsChanged,
    /// The signature leaves out more than its own manifest.
    Uncovered,
    /// The manifest breaks the specification.
    Malformed,
    /// The signer's certificate was revoked.
    Revoked,
    /// It has expired, and no verified time stamp shows that it signed earlier.
    Expired,
    /// It is not of a kind that is accepted for signing.
    UnfitCertificate,
    /// An ingredient's credentials fail.
    Ingredient,
}

/// Who signed, and when.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Signer {
    /// This is the organisation that the certificate names.
    pub issuer: Option<String>,
    /// This is the certificate's common name.
    pub common_name: Option<String>,
    /// This is a name such as `es256`.
    pub algorithm: Option<String>,
    /// The time stamp gives this time, as RFC 3339.
    pub time: Option<String>,
    /// This says whether the time stamp's authority is on a list. Anyone can make an unverified time.
    pub time_verified: bool,
    /// This is the file name of the list that vouches for the signer.
    pub trusted_by: Option<String>,
}

/// A step that the signer recorded.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Action {
    /// This is a name such as `c2pa.created`.
    pub action: String,
    /// This is the program that took it.
    pub software_agent: Option<String>,
    /// This is IPTC's term for how the content came about.
    pub digital_source_type: Option<String>,
    /// This is the time as the signer wrote it.
    pub when: Option<String>,
}

/// A file that went into the signed one.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Ingredient {
    /// 1 for an ingredient of the file itself, 2 for one of that ingredient, and so on.
    pub depth: u32,
    /// This is mostly its file name.
    pub title: Option<String>,
    /// This is `parentOf`, `componentOf` or `inputTo`.
    pub relationship: Option<String>,
    /// This says whether it was signed itself.
    pub has_credentials: bool,
    /// This is the organisation that its certificate names.
    pub signer: Option<String>,
    /// This is that certificate's common name.
    pub signer_common_name: Option<String>,
    /// This is the program that signed it.
    pub claim_generator: Option<String>,
    /// This says whether its own manifest declares generative AI.
    pub ai_declared: bool,
    /// This is what its importer recorded, and what has been found since.
    pub failure_codes: Vec<String>,
    /// This says whether a failure found since its import makes the file invalid.
    pub fails_now: bool,
}

/// This is what verifying a file's credentials showed.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Credentials {
    /// This says how they stand.
    pub state: CredentialsState,
    /// This is the same in words.
    pub summary: String,
    /// This says why they are invalid.
    pub fault: Option<CredentialsFault>,
    /// This says whether they were read from a `.c2pa` file beside the image.
    pub from_sidecar: bool,
    /// These are the C2PA status codes of the active manifest.
    pub failure_codes: Vec<String>,
    /// This says who signed.
    pub signer: Option<Signer>,
    /// This is the program that signed.
    pub claim_generator: Option<String>,
    /// There are at most 30.
    pub actions: Vec<Action>,
    /// They are listed depth first. At most 20.
    pub ingredients: Vec<Ingredient>,
    /// This says whether any manifest in the file declares generative AI.
    pub ai_declared: bool,
    /// This says the same of an invisible watermark, which is not read.
    pub watermark_declared: bool,
    /// CAWG identities, which cannot be checked offline.
    pub unchecked_identities: u32,
    /// This says where remote credentials are.
    pub remote_url: Option<String>,
    /// This says why they are unreadable, or the rule that the signer's software broke in a file that is as it was
    /// signed.
    pub problem: Option<String>,
    /// This is what a user should know about the input.
    #[serde(skip)]
    pub warnings: Vec<String>,
    /// Whether the file is of a type that can carry credentials.
    #[serde(skip)]
    is_known_type: bool,
}

lift_enum!(credentials::State => CredentialsState { Absent, Remote, Unreadable, Invalid, Valid, Trusted });
lift_enum!(verifying::Fault => CredentialsFault {
    ContentChanged, SidecarMismatch, CredentialsChanged, Uncovered, Malformed, Revoked, Expired, UnfitCertificate,
    Ingredient,
});
lift_record!(verifying::Signer => Signer { issuer, common_name, algorithm, time, time_verified, trusted_by });
lift_record!(credentials::Action => Action { action, software_agent, digital_source_type, when });
lift_record!(verifying::Ingredient => Ingredient {
    depth, title, relationship, has_credentials, signer, signer_common_name, claim_generator, ai_declared,
    failure_codes, fails_now,
});

impl Lift<Credentials> for verifying::Report {
    fn lift(self) -> Result<Credentials> {
        Ok(Credentials {
            state: self.state.lift()?,
            summary: String::new(),
            fault: self.fault.lift()?,
            from_sidecar: self.from_sidecar,
            failure_codes: self.failure_codes.lift()?,
            signer: self.signer.lift()?,
            claim_generator: self.claim_generator.lift()?,
            actions: self.actions.lift()?,
            ingredients: self.ingredients.lift()?,
            ai_declared: self.ai_declared,
            watermark_declared: self.watermark_declared,
            unchecked_identities: self.unchecked_identities,
            remote_url: self.remote_url.lift()?,
            problem: self.problem.lift()?,
            warnings: self.warnings.lift()?,
            is_known_type: self.media_type.is_some(),
        })
    }
}

impl Engine {
    /// Gives the verification behind a checker's findings. It is None for a component that does not export `verifying`.
    pub(super) fn verification(
        &self,
        store: &mut Store,
        instance: &Instance,
        checker: ResourceAny,
    ) -> wasmtime::Result<Option<Credentials>> {
        let Ok(verifying) = exports!(verifying, store, instance) else { return Ok(None) };
        let report = verifying.call_report_of(&mut *store, checker)?;
        let summary = verifying.call_summary_of(store, checker)?.lift()?;
        let mut credentials = Credentials { summary, ..report.lift()? };
        if credentials.signer.is_some() && self.trust_lists()?.is_empty() {
            credentials.warnings.push(NO_LIST.into());
        }
        Ok(Some(credentials))
    }

    pub(crate) fn trust_lists(&self) -> Result<Vec<credentials::TrustList>> {
        self.config.trust_dir.as_deref().map_or(Ok(Vec::new()), trust::load)
    }

    /// Verifies the file's Content Credentials against the lists in the trust folder. It needs no readable pixels.
    pub fn credentials(&self, input: &Input) -> Result<Credentials> {
        let verify = |store: &mut Store, instance: &Instance| {
            let checker = self.open_checker(store, instance, &PROVENANCE, input, Clues::default())?;
            self.verification(store, instance, checker)
        };
        let verified = self.run(&PROVENANCE, Lane::Decoding, verify)?;
        let mut credentials = verified.ok_or_else(|| Error::internal("the component does not verify"))?;
        match self.facts(input) {
            Ok(facts) => credentials.warnings.extend(facts.warnings),
            Err(error) if error.details.is_container => {}
            Err(_) if credentials.is_known_type || credentials.state != CredentialsState::Absent => {}
            Err(error) => return Err(error),
        }
        Ok(credentials)
    }

    /// Counts the certificates in a PEM list.
    pub(crate) fn count_certificates(&self, pem: &str) -> Result<usize> {
        let count = |store: &mut Store, instance: &Instance| {
            exports!(credentials, store, instance)?.call_count_anchors(store, pem)
        };
        let counted = self.run(&PROVENANCE, Lane::Headers, count)?;
        counted.map(|count| count as usize).map_err(|why| Error::invalid(printable(&why, 200)))
    }
}

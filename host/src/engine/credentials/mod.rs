//! Content Credentials (C2PA), verified offline.

mod finding;
pub(crate) mod trust;
mod words;

use super::error::{Error, Result};
use super::sandbox::api::{Provenance, credentials as released, verifying as api};
use super::sandbox::lift::{Lift, lift_enum, lift_record};
use super::sandbox::{Lane, PROVENANCE, Store};
use super::text::printable;
use super::{Engine, input::Input};
use serde::{Deserialize, Serialize};
use wasmtime::component::Instance;

pub(crate) use finding::{add_declared_ai, finding};

const NO_LIST: &str = "No trust list is installed, so no signer can be trusted. Run `image-forensics trust update`, \
    or turn on IMAGE_FORENSICS_TRUST_AUTO_UPDATE.";

/// How a file's credentials stand.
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

/// Why credentials are invalid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CredentialsFault {
    /// What the signature covers is not what was signed.
    ContentChanged,
    /// The same for a sidecar, which may also belong to another file.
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
    /// The organisation that the certificate names.
    pub issuer: Option<String>,
    /// The certificate's common name.
    pub common_name: Option<String>,
    /// Such as `es256`.
    pub algorithm: Option<String>,
    /// RFC 3339, from the time stamp.
    pub time: Option<String>,
    /// Whether the time stamp's authority is on a list. Anyone can make an unverified time.
    pub time_verified: bool,
    /// The file name of the list that vouches for the signer.
    pub trusted_by: Option<String>,
}

/// A step that the signer recorded.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Action {
    /// Such as `c2pa.created`.
    pub action: String,
    /// The program that took it.
    pub software_agent: Option<String>,
    /// IPTC's term for how the content came about.
    pub digital_source_type: Option<String>,
    /// As the signer wrote it.
    pub when: Option<String>,
}

/// A file that went into the signed one.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Ingredient {
    /// 1 for an ingredient of the file itself, 2 for one of that ingredient, and so on.
    pub depth: u32,
    /// Mostly its file name.
    pub title: Option<String>,
    /// `parentOf`, `componentOf` or `inputTo`.
    pub relationship: Option<String>,
    /// Whether it was signed itself.
    pub has_credentials: bool,
    /// The organisation that its certificate names.
    pub signer: Option<String>,
    /// That certificate's common name.
    pub signer_common_name: Option<String>,
    /// The program that signed it.
    pub claim_generator: Option<String>,
    /// Whether its own manifest declares generative AI.
    pub ai_declared: bool,
    /// What its importer recorded, and what has been found since.
    pub failure_codes: Vec<String>,
    /// Whether a failure found since its import makes the file invalid.
    pub fails_now: bool,
}

/// What verifying a file's credentials showed.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Credentials {
    /// How they stand.
    pub state: CredentialsState,
    /// The same in words.
    pub summary: String,
    /// Why they are invalid.
    pub fault: Option<CredentialsFault>,
    /// Whether they were read from a `.c2pa` file beside the image.
    pub from_sidecar: bool,
    /// C2PA status codes of the active manifest.
    pub failure_codes: Vec<String>,
    /// Who signed.
    pub signer: Option<Signer>,
    /// The program that signed.
    pub claim_generator: Option<String>,
    /// At most 30.
    pub actions: Vec<Action>,
    /// Depth first. At most 20.
    pub ingredients: Vec<Ingredient>,
    /// Whether any manifest in the file declares generative AI.
    pub ai_declared: bool,
    /// The same for an invisible watermark, which is not read.
    pub watermark_declared: bool,
    /// CAWG identities, which cannot be checked offline.
    pub unchecked_identities: u32,
    /// Where remote credentials are.
    pub remote_url: Option<String>,
    /// Why they are unreadable, or the rule that the signer's software broke in a file that is as it was signed.
    pub problem: Option<String>,
    /// What a user should know about the input.
    #[serde(skip)]
    pub warnings: Vec<String>,
    /// Signed metadata, as names and values.
    #[serde(skip)]
    pub(crate) properties: Vec<(String, String)>,
    /// Whether the file is of a type that can carry credentials.
    #[serde(skip)]
    is_known_type: bool,
}

lift_enum!(released::State => CredentialsState { Absent, Remote, Unreadable, Invalid, Valid, Trusted });
lift_enum!(api::Fault => CredentialsFault {
    ContentChanged, SidecarMismatch, CredentialsChanged, Uncovered, Malformed, Revoked, Expired, UnfitCertificate,
    Ingredient,
});
lift_record!(api::Signer => Signer { issuer, common_name, algorithm, time, time_verified, trusted_by });
lift_record!(api::Action => Action { action, software_agent, digital_source_type, when });
lift_record!(api::Ingredient => Ingredient {
    depth, title, relationship, has_credentials, signer, signer_common_name, claim_generator, ai_declared,
    failure_codes, fails_now,
});

impl Lift<(String, String)> for api::Property {
    fn lift(self) -> Result<(String, String)> {
        Ok((self.name.lift()?, self.value.lift()?))
    }
}

impl Credentials {
    /// Whether they were malformed from the start, and nothing has changed since.
    fn is_signers_slip(&self) -> bool {
        self.fault == Some(CredentialsFault::Malformed) && self.problem.is_some()
    }

    fn of(report: api::Report, input: &Input) -> Result<Self> {
        let mut found = Self {
            state: report.state.lift()?,
            summary: String::new(),
            fault: report.fault.lift()?,
            from_sidecar: report.from_sidecar,
            failure_codes: report.failure_codes.lift()?,
            signer: report.signer.lift()?,
            claim_generator: report.claim_generator.lift()?,
            actions: report.actions.lift()?,
            ingredients: report.ingredients.lift()?,
            ai_declared: report.ai_declared,
            watermark_declared: report.watermark_declared,
            unchecked_identities: report.unchecked_identities,
            remote_url: report.remote_url.lift()?,
            problem: report.problem.lift()?,
            warnings: report.warnings.lift()?,
            properties: report.properties.lift()?,
            is_known_type: report.media_type.is_some(),
        };
        if found.state == CredentialsState::Absent && input.manifest_link.is_some() {
            (found.state, found.remote_url) = (CredentialsState::Remote, input.manifest_link.clone());
        }
        Ok(Self { summary: words::summary(&found), ..found })
    }
}

impl Engine {
    /// The whole file, counted against the memory budget.
    fn copy_for(&self, store: &mut Store, input: &Input) -> wasmtime::Result<Vec<u8>> {
        self.admit(input)?;
        store.data_mut().reserve(input.length())?;
        let mut bytes = Vec::with_capacity(input.length() as usize);
        input.stream(|piece| {
            bytes.extend_from_slice(piece);
            Ok::<_, Error>(())
        })?;
        Ok(bytes)
    }

    pub(crate) fn verify(&self, input: &Input) -> Result<Credentials> {
        let trust_lists = self.config.trust_dir.as_deref().map(trust::load).transpose()?.unwrap_or_default();
        let verify = |store: &mut Store, instance: &Instance| {
            let bytes = self.copy_for(store, input)?;
            let sidecar = input.sidecar.as_ref().map(|sidecar| self.copy_for(store, sidecar)).transpose()?;
            let request = api::Request { bytes, sidecar, trust_lists: trust_lists.clone() };
            Provenance::new(&mut *store, instance)?.forensics_image_verifying().call_verify_file(store, &request)
        };
        let report = self.run(&PROVENANCE, Lane::Decoding, verify)?.map_err(|why| {
            let why = printable(&why, 300);
            Error::invalid(format!(
                "The lists in IMAGE_FORENSICS_TRUST_DIR cannot be used ({why}). Run `image-forensics trust update`."
            ))
        })?;
        let mut found = Credentials::of(report, input)?;
        found.warnings.extend((trust_lists.is_empty() && found.signer.is_some()).then(|| NO_LIST.into()));
        Ok(found)
    }

    /// Verifies the file's Content Credentials against the lists in the trust folder. It needs no readable pixels.
    pub fn credentials(&self, input: &Input) -> Result<Credentials> {
        let mut found = self.verify(input)?;
        match self.facts(input) {
            Ok(facts) => found.warnings.extend(facts.warnings),
            Err(error) if error.details.is_container => {}
            Err(_) if found.is_known_type || found.state != CredentialsState::Absent => {}
            Err(error) => return Err(error),
        }
        Ok(found)
    }

    /// The number of certificates in a PEM list.
    pub(crate) fn count_certificates(&self, pem: &str) -> Result<usize> {
        let count = |store: &mut Store, instance: &Instance| {
            Provenance::new(&mut *store, instance)?.forensics_image_credentials().call_count_anchors(store, pem)
        };
        let counted = self.run(&PROVENANCE, Lane::Headers, count)?;
        counted.map(|count| count as usize).map_err(|why| Error::invalid(printable(&why, 200)))
    }
}

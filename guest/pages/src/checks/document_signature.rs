//! Who signed a PDF, whether the signed bytes are intact, and what was done to its pages since (ISO 32000-1, 12.8).

use super::Report;
use super::edits::{self, Edit, Kind};
use crate::api::Finding;
use crate::cms::{self, Outcome, Verification};
use crate::document::Document;
use hayro::hayro_syntax::Pdf;
use hayro::hayro_syntax::object::{self, Array, Dict, Name};
use image_forensics_core::metadata::time::Stamp;
use image_forensics_pdf::file::{File, MAX_REVISIONS};
use image_forensics_pdf::objects::{MAX_DEPTH, catalog, dictionaries, text_of};
use std::collections::HashSet;

const UNVOUCHED: &str = "No list vouches for the signer: anyone can make a certificate in any name.";
/// The evidence names so many signers.
const MAX_NAMED: usize = 6;

struct Signature {
    verification: Verification,
    /// The signer's own computer gave this.
    time: Option<String>,
    /// This is how long the file was when it was signed.
    length: usize,
}

/// Gives the values of the signature fields. Those in `Perms` only unlock Adobe Reader, and are nobody's signature.
fn signature_values(file: &Pdf) -> Vec<Dict<'_>> {
    let form = catalog(file).get::<Dict>("AcroForm").unwrap_or_default();
    let on_pages = file.pages().iter().flat_map(|page| dictionaries(page.raw(), "Annots"));
    let (mut fields, mut values, mut seen) =
        (Vec::from_iter(dictionaries(&form, "Fields").into_iter().chain(on_pages)), Vec::new(), HashSet::new());
    for _ in 0..MAX_DEPTH {
        fields.retain(|field| seen.insert(field.data().as_ptr()));
        values.extend(
            fields.iter().filter_map(|field| field.get::<Dict>("V")).filter(|value| value.contains_key("ByteRange")),
        );
        fields = fields.iter().flat_map(|field| dictionaries(field, "Kids")).collect();
    }
    values.retain(|value| seen.insert(value.data().as_ptr()));
    values
}

/// This is what a `ByteRange` says, if it leaves out nothing but the signature itself.
struct Coverage<'a> {
    signed: [&'a [u8]; 2],
    signature: Vec<u8>,
    end: usize,
}

fn coverage<'a>(file: &'a File, value: &Dict) -> Option<Coverage<'a>> {
    let range: Vec<u32> = value.get::<Array>("ByteRange")?.iter().collect();
    let [0, first_end, second_start, second_length] =
        range.iter().map(|&number| number as usize).collect::<Vec<_>>()[..]
    else {
        return None;
    };
    let end = second_start.checked_add(second_length)?;
    [0, file.lead()].into_iter().find_map(|lead| {
        let bytes = file.bytes()[lead..].get(..end)?;
        let digits = bytes.get(first_end..second_start)?.strip_prefix(b"<")?.strip_suffix(b">")?;
        let signature =
            hex::decode(Vec::from_iter(digits.iter().copied().filter(|digit| !digit.is_ascii_whitespace()))).ok()?;
        Some(Coverage { signed: [&bytes[..first_end], &bytes[second_start..]], signature, end: lead + end })
    })
}

/// Reads a time such as `D:20240115103000+01'00'`.
fn iso_time(text: &str) -> Option<String> {
    let text = text.trim_start_matches("D:");
    let [year, month, day, hour, minute, second] =
        [0..4, 4..6, 6..8, 8..10, 10..12, 12..14].map(|range| text.get(range));
    let zone = text.get(14..)?.replace('\'', "").replace("Z0000", "Z");
    Stamp::parse(&format!("{}-{}-{}T{}:{}:{}{zone}", year?, month?, day?, hour?, minute?, second?))?.iso()
}

impl Signature {
    /// Gives None for a field that was only made ready for a signature.
    fn of(file: &File, value: &Dict) -> Option<Self> {
        let (coverage, stored) = (coverage(file, value), value.get::<object::String>("Contents")?);
        let signature = coverage.as_ref().map_or(stored.as_bytes(), |coverage| &coverage.signature);
        if signature.iter().all(|&byte| byte == 0) {
            return None;
        }
        let signed = coverage.as_ref().map(|coverage| coverage.signed).unwrap_or_default();
        let mut verification =
            if value.get::<Name>("SubFilter").is_some_and(|kind| kind.as_str() == "adbe.x509.rsa_sha1") {
                let certificate =
                    value.get::<object::String>("Cert").or_else(|| value.get::<Array>("Cert")?.iter().next());
                cms::verify_bare(signature, certificate.as_ref().map_or(&[], object::String::as_bytes), signed)
            } else {
                cms::verify(signature, signed)
            };
        verification.signer = verification.signer.or_else(|| text_of(value, "Name"));
        let time = text_of(value, "M").and_then(|time| iso_time(&time));
        Some(Self { verification, time, length: coverage.map_or(0, |coverage| coverage.end) })
    }

    fn add_evidence(&self, finding: Finding, number: usize) -> Finding {
        let name = |name: &str| if number == 1 { name.into() } else { format!("{name}_{number}") };
        let Verification { outcome, signer, issuer, is_time_stamp } = &self.verification;
        let state = match outcome {
            Outcome::Intact => "intact",
            Outcome::BytesChanged => "the signed bytes have changed",
            Outcome::NotTheSigners => "it does not fit its certificate",
            Outcome::UnknownMethod | Outcome::Unreadable => "not verified",
        };
        let issuer = if issuer.is_some() && issuer == signer { Some("the signer alone") } else { issuer.as_deref() };
        finding
            .text(&name(if *is_time_stamp { "time_stamped_by" } else { "signer" }), signer.as_ref())
            .text(&name("certified_by"), issuer)
            .text(&name("claimed_time"), self.time.as_ref())
            .text(&name("state"), Some(state))
    }
}

/// Gives what was done after any intact signature, the heaviest first.
fn later_edits(file: &File, signatures: &[Signature], gaps: &mut Vec<String>) -> Vec<Edit> {
    let mut edits = Vec::new();
    let is_followed = |signature: &&Signature| {
        signature.verification.outcome == Outcome::Intact && !file.bytes()[signature.length..].trim_ascii().is_empty()
    };
    for signature in signatures.iter().filter(is_followed) {
        match file.up_to(signature.length) {
            Some(signed) => edits.extend(edits::between(&signed, &file.latest)),
            None => gaps.push("The revision that was signed cannot be read.".into()),
        }
    }
    let mut seen = HashSet::new();
    edits.retain(|edit| {
        seen.insert((edit.kind as u8, edit.page, edit.change.before.clone(), edit.change.after.clone()))
    });
    edits.sort_by_key(|edit| edit.kind);
    edits
}

fn finding(signatures: &[Signature], edits: &[Edit]) -> Finding {
    const SAVED_ANEW: &str =
        "Saving, joining or compressing a signed file anew breaks its signature, whatever the pages show.";
    const STAMPED: &str = "An office may stamp its mark of receipt into a signed page.";
    let has = |outcome| signatures.iter().any(|signature| signature.verification.outcome == outcome);
    let since = edits::in_words(edits);
    if has(Outcome::BytesChanged) {
        Finding::strong("The file was signed, and the signed bytes have changed since.", &[SAVED_ANEW])
    } else if has(Outcome::NotTheSigners) {
        Finding::strong(
            "A signature was not made with the certificate that it names.",
            &["A faulty program may have written it."],
        )
    } else if edits.first().is_some_and(|edit| edit.kind <= Kind::AddedContent) {
        Finding::strong(format!("A page has changed since it was signed: {since}."), &[STAMPED])
    } else if has(Outcome::Unreadable) || has(Outcome::UnknownMethod) {
        Finding::neutral("The file has a signature that we cannot verify.", &[UNVOUCHED])
    } else if edits.is_empty() {
        Finding::neutral(
            format!("The file is signed, and its pages are as they were signed. {UNVOUCHED}"),
            &[UNVOUCHED],
        )
    } else {
        Finding::neutral(
            format!("The file is signed, and the signed bytes are intact. Since then {since}. {UNVOUCHED}"),
            &[UNVOUCHED],
        )
    }
}

pub fn check(document: &Document) -> Report {
    let (file, mut gaps) = (&document.file, Vec::new());
    let values = signature_values(&file.latest);
    if values.len() > MAX_REVISIONS {
        gaps.push(format!("Of {} signatures only {MAX_REVISIONS} were verified.", values.len()));
    }
    let mut signatures: Vec<_> =
        values.iter().take(MAX_REVISIONS).filter_map(|value| Signature::of(file, value)).collect();
    signatures.sort_by_key(|signature| (signature.verification.outcome == Outcome::Intact, signature.length));
    if signatures.is_empty() {
        return Report::of(
            Finding::not_found("The file is not signed, as most are not. A picture of a signature is none."),
            gaps,
        );
    }
    if signatures
        .iter()
        .any(|signature| matches!(signature.verification.outcome, Outcome::Unreadable | Outcome::UnknownMethod))
    {
        gaps.push("A signature is damaged or uses a method that we lack, so it was not verified.".into());
    }
    let edits = later_edits(file, &signatures, &mut gaps);
    let named = signatures.iter().zip(1..=MAX_NAMED);
    let finding = named
        .fold(finding(&signatures, &edits), |finding, (signature, number)| signature.add_evidence(finding, number));
    let spots: Vec<_> = edits.iter().filter(|edit| edit.kind <= Kind::AddedContent).map(Edit::spot).collect();
    Report::of(finding.number("signature_count", signatures.len() as f64), gaps).showing(
        document,
        ["text_before", "text_after"],
        &spots,
    )
}

//! What a verification means, in words. Nothing of the file's own text is in them but a plain file name.

use crate::api::{Fault, Ingredient, Report, Signer, State};
use image_forensics_text::clean;

const ABSENT: &str = "The file has no Content Credentials. Most images have none, so this says nothing about it.";

fn list_in_words(name: &str) -> String {
    match name {
        "C2PA-TRUST-LIST.pem" => "the official C2PA trust list".into(),
        "anchors.pem" | "allowed.pem" => "the interim trust list".into(),
        other => format!("the trust list {}", clean(other, 100)),
    }
}

/// Says whether a title is short enough, and of few enough words, not to hold an instruction.
fn is_plain_name(title: &str) -> bool {
    title.len() <= 60
        && title.matches(' ').count() <= 2
        && title.chars().all(|c| c.is_alphanumeric() || " ._-()".contains(c))
}

fn failing_ingredient(ingredients: &[Ingredient]) -> String {
    let Some((ingredient, number)) = ingredients.iter().zip(1..).find(|(ingredient, _)| ingredient.fails_now) else {
        return "one of its ingredients".into();
    };
    match ingredient.title.as_deref().filter(|title| is_plain_name(title)) {
        Some(title) => format!("ingredient {number} (\"{title}\")"),
        None => format!("ingredient {number}"),
    }
}

fn why_invalid(fault: Fault, ingredients: &[Ingredient]) -> String {
    match fault {
        Fault::ContentChanged => {
            "The file was changed after it was signed: its content no longer matches its Content Credentials."
        }
        Fault::SidecarMismatch => {
            "The Content Credentials do not match this file: they are for another file, or another version of it."
        }
        Fault::CredentialsChanged => "The Content Credentials were changed after they were signed.",
        Fault::Uncovered => {
            "The signature leaves part of the file uncovered, so it cannot vouch for the picture or its metadata. \
             Some older cameras sign this way."
        }
        Fault::Malformed => "The Content Credentials are malformed or incomplete, so they cannot be relied on.",
        Fault::Revoked => "The content is as it was signed, but the signer's certificate was revoked.",
        Fault::Expired => {
            "The content is as it was signed, but the signer's certificate has expired, and no verified time stamp \
             shows that it signed earlier."
        }
        Fault::UnfitCertificate => {
            "The content is as it was signed, but the signer's certificate is not of a kind that is accepted for signing."
        }
        Fault::Ingredient => {
            let which = failing_ingredient(ingredients);
            return format!("The file is as it was signed, but the credentials of {which} fail validation.");
        }
    }
    .into()
}

fn state(report: &Report) -> String {
    match report.state {
        State::Absent => ABSENT,
        State::Remote => {
            "The file points to Content Credentials stored elsewhere. They were not fetched, so nothing was verified."
        }
        State::Unreadable => "The file or its Content Credentials cannot be parsed, so nothing was verified.",
        State::Invalid if report.is_signers_slip() => {
            "The content is as it was signed, but the signer's software wrote Content Credentials that break a rule \
             of today's specification. Genuine files of some generators do."
        }
        State::Invalid => return why_invalid(report.fault.unwrap_or(Fault::Malformed), &report.ingredients),
        State::Valid | State::Trusted => "The Content Credentials are intact.",
    }
    .into()
}

fn standing(signer: &Signer, state: State, has_trust_lists: bool) -> String {
    let list = signer.trusted_by.as_deref().map(list_in_words);
    match (list, state) {
        (Some(list), State::Trusted) => {
            format!("The signer is trusted: it is on {list}. They show who signed, not that the scene is true.")
        }
        (Some(list), State::Valid) => format!("The signer is trusted: it is on {list}. An ingredient's signer is not."),
        (Some(list), _) => format!("The signer that they name is on {list}, but that does not make them trusted."),
        (None, state) if !has_trust_lists => {
            let innocence = if state == State::Valid { " This is not tampering." } else { "" };
            format!(
                "No trust list is installed here, which says nothing against the signer. Until a list vouches for it, \
                 anyone could have made them.{innocence}"
            )
        }
        (None, State::Valid) => {
            "The signer is not trusted: it is not on a trust list, so anyone could have made them. \
                                 This is not tampering."
                .into()
        }
        (None, _) => "The signer is not trusted: no trust list vouches for it, so anyone could have made them.".into(),
    }
}

pub fn summary(report: &Report, has_trust_lists: bool) -> String {
    let mut sentences = vec![state(report)];
    sentences.extend(report.signer.as_ref().map(|signer| standing(signer, report.state, has_trust_lists)));
    let has_expired = report.failure_codes.iter().any(|code| code == "signingCredential.expired");
    let remarks = [
        (report.from_sidecar, "They were read from the .c2pa file beside it."),
        (has_expired && report.state == State::Valid, "The signer's certificate has expired."),
        (
            report.signer.as_ref().is_some_and(|signer| signer.time.is_some() && !signer.time_verified),
            "The time of signing is unverified: its time-stamp authority is on no list.",
        ),
        (
            report.unchecked_identities > 0,
            "They name a CAWG identity, which is unchecked: that cannot be done offline.",
        ),
        (report.ai_declared, "They declare the use of generative AI."),
        (report.watermark_declared, "They declare an invisible watermark, which we cannot read."),
    ];
    sentences.extend(remarks.into_iter().filter(|(holds, _)| *holds).map(|(_, remark)| remark.into()));
    sentences.join(" ")
}

//! From the service's last reply to the fixed-shape result, version 1.0.

use super::Kind;
use super::redact::Redactor;
use super::upload::Exchange;
use serde_json::{Value, json};

#[derive(Clone, Copy)]
enum Fault {
    Authentication,
    Scope,
    RateLimit,
    Server,
    Transport,
    Timeout,
    Protocol,
}

/// With the `statusCode` to report.
type Failure = (Fault, Option<u16>);

fn error(
    kind: Kind,
    status_code: Option<u16>,
    code: &str,
    message: &str,
    billable: Option<bool>,
    retryable: bool,
) -> Value {
    json!({
        "schemaVersion": "1.0",
        "mediaType": kind.name(),
        "status": "error",
        "statusCode": status_code,
        "scored": false,
        "billable": billable,
        "transactionId": null,
        "risk": Value::Object(kind.modalities().iter().map(|(name, _)| (name.to_string(), Value::Null)).collect()),
        "signals": [],
        "error": { "code": code, "message": message, "retryable": retryable },
    })
}

/// Nothing was sent.
pub fn local_validation(kind: Kind, message: &str) -> Value {
    error(kind, None, "local_validation", message, Some(false), false)
}

pub fn of(kind: Kind, exchange: Exchange, redactor: &Redactor) -> Value {
    let classified = match exchange {
        Exchange::TimedOut => Err((Fault::Timeout, None)),
        Exchange::Failed => Err((Fault::Transport, None)),
        Exchange::Reply { status: status @ (200 | 400), body, .. } => {
            verdict(kind, status, body.as_deref().unwrap_or_default(), redactor)
        }
        Exchange::Reply { status, .. } => {
            let fault = match status {
                401 => Fault::Authentication,
                403 => Fault::Scope,
                429 => Fault::RateLimit,
                500 | 503 => Fault::Server,
                _ => Fault::Transport,
            };
            Err((fault, Some(status).filter(|&status| status < 600)))
        }
    };
    classified.unwrap_or_else(|(fault, status_code)| {
        let (code, message, billable, retryable) = match fault {
            Fault::Authentication => (
                "authentication",
                "Authentication failed. Check the server's API key configuration.",
                Some(false),
                false,
            ),
            Fault::Scope => {
                ("scope", "The configured API key is not authorized for this analysis.", Some(false), false)
            }
            Fault::RateLimit => {
                ("rate_limit", "The service rate limit was reached. Try again later.", Some(false), true)
            }
            Fault::Server => ("server", "The analysis service is temporarily unavailable.", Some(false), true),
            Fault::Transport => ("transport", "The analysis service could not be reached.", None, false),
            Fault::Timeout => ("transport", "The analysis request timed out.", None, false),
            Fault::Protocol => ("protocol", "The analysis service returned an unsupported response.", None, false),
        };
        error(kind, status_code, code, message, billable, retryable)
    })
}

fn is_well_formed(kind: Kind, envelope: &Value) -> bool {
    let modality = |(name, prefix): &(&str, &str)| {
        let is_null_or = |field: &str, fits: fn(&Value) -> bool| {
            envelope.get(format!("{prefix}{field}")).is_some_and(|value| value.is_null() || fits(value))
        };
        is_null_or("risk_score", |score| score.as_f64().is_some_and(|score| (0.1..=10.0).contains(&score)))
            && is_null_or("risk_level", Value::is_string)
            && is_null_or("message", Value::is_string)
            && (*name == "audio" || envelope[format!("{prefix}message")].is_string())
    };
    ["unique_trx_id", "filename", "content_type", "status"].iter().all(|field| envelope[field].is_string())
        && (envelope["status_code"].is_i64() || envelope["status_code"].is_u64())
        && matches!(envelope["billable"].as_str(), Some("Y" | "N"))
        && envelope
            .get("ai_threat_signals")
            .is_none_or(|signals| signals.as_array().is_some_and(|signals| signals.iter().all(Value::is_string)))
        && kind.modalities().iter().all(modality)
}

fn verdict(kind: Kind, http: u16, body: &[u8], redactor: &Redactor) -> Result<Value, Failure> {
    let reply: Value =
        serde_json::from_slice(body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body)).unwrap_or_default();
    let envelope = &reply
        [if kind == Kind::Image { "unified_face_authenticity_score" } else { "unified_video_authenticity_score" }];
    let scored = match envelope["status"].as_str() {
        _ if !is_well_formed(kind, envelope) => return Err((Fault::Protocol, Some(http))),
        Some("error") => return Err((Fault::Server, Some(http))),
        Some("rejected") => false,
        _ if http == 400 => return Err((Fault::Transport, Some(http))),
        Some("success") => true,
        _ => return Err((Fault::Protocol, None)),
    };
    let mut risk = json!({});
    for (name, prefix) in kind.modalities() {
        let field = |field: &str| &envelope[format!("{prefix}{field}")];
        let (score, level) = (
            field("risk_score").as_f64(),
            field("risk_level").as_str().filter(|level| ["low", "medium", "high"].contains(level)),
        );
        if scored && (score.is_some() != level.is_some() || score.is_none() && *name != "audio") {
            return Err((Fault::Protocol, None));
        }
        risk[name] = json!({ "score": score, "level": level, "message": field("message").as_str().and_then(|text| redactor.clean(text, 500)) });
    }
    let is_safe = |id: &&str| {
        (1..=128).contains(&id.len())
            && id.bytes().all(|b| b.is_ascii_alphanumeric() || b"._:-".contains(&b))
            && !id.contains(redactor.secrets[0])
    };
    let signals = envelope["ai_threat_signals"].as_array().into_iter().flatten().take(32);
    Ok(json!({
        "schemaVersion": "1.0",
        "mediaType": kind.name(),
        "status": envelope["status"],
        "statusCode": envelope["status_code"].as_u64().filter(|&code| code <= 9999),
        "scored": scored,
        "billable": envelope["billable"] == "Y",
        "transactionId": envelope["unique_trx_id"].as_str().filter(is_safe),
        "risk": risk,
        "signals": Value::from_iter(signals.filter_map(|signal| redactor.clean(signal.as_str()?, 120))),
    }))
}

/// For a reader, from the cleaned result alone.
pub fn presentation(result: &Value) -> String {
    let (media, risk) = (result["mediaType"].as_str().unwrap_or_default(), &result["risk"]);
    let says = |name: &str| {
        risk[name]["message"]
            .as_str()
            .map(|text| format!(" The service says: \"{}\"", crate::error::printable(text, 2000)))
            .unwrap_or_default()
    };
    let line = |label: &str, name: &str| match risk[name]["level"].as_str() {
        Some(level) => format!("{label}: {level} risk, {} out of 10.{}", risk[name]["score"], says(name)),
        None => format!("{label}: not scored, which does not mean low risk.{}", says(name)),
    };
    let has = |level: &str| ["image", "video", "audio"].iter().any(|name| risk[name]["level"] == level);
    let advice = match () {
        () if has("high") => "Hand this to a person for review; do not reject it automatically on this alone.",
        () if has("medium") => "Check this against other evidence.",
        () => "Low risk does not prove that the media is genuine.",
    };
    let mut lines = match result["status"].as_str() {
        Some("error") => return result["error"]["message"].as_str().unwrap_or_default().into(),
        Some("rejected") => vec![
            format!("The {media} could not be scored.{}", says(media)),
            "That says nothing in favour of its authenticity.".into(),
        ],
        _ if media == "image" => vec![line("Image", "image"), advice.into()],
        _ => vec![
            "Video and audio are scored separately.".into(),
            line("Video", "video"),
            line("Audio", "audio"),
            advice.into(),
        ],
    };
    let transaction = result["transactionId"].as_str().map(|id| format!(" Transaction: {id}")).unwrap_or_default();
    lines.push(format!("Billable: {}.{transaction}", if result["billable"] == true { "yes" } else { "no" }));
    lines.join("\n")
}

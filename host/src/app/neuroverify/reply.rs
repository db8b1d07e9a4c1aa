//! From the service's last reply to an outcome.

use super::Kind;
use super::outcome::{Level, Modality, Outcome, Problem, Risk, Status};
use super::redact::Redactor;
use super::upload::Exchange;
use serde_json::Value;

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

/// A failure comes with the `statusCode` to report.
type Failure = (Fault, Option<u16>);

pub fn of(kind: Kind, exchange: Exchange, redactor: &Redactor) -> Outcome {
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
        let error = Some(Problem { code, message: message.into(), retryable });
        Outcome { status_code: status_code.map(Into::into), billable, error, ..Outcome::empty(kind, Status::Error) }
    })
}

fn is_well_formed(kind: Kind, envelope: &Value) -> bool {
    let modality = |(modality, prefix): &(Modality, &str)| {
        let is_null_or = |field: &str, fits: fn(&Value) -> bool| {
            envelope.get(format!("{prefix}{field}")).is_some_and(|value| value.is_null() || fits(value))
        };
        is_null_or("risk_score", |score| score.as_f64().is_some_and(|score| (0.1..=10.0).contains(&score)))
            && is_null_or("risk_level", Value::is_string)
            && is_null_or("message", Value::is_string)
            && (*modality == Modality::Audio || envelope[format!("{prefix}message")].is_string())
    };
    ["unique_trx_id", "filename", "content_type", "status"].iter().all(|field| envelope[field].is_string())
        && (envelope["status_code"].is_i64() || envelope["status_code"].is_u64())
        && matches!(envelope["billable"].as_str(), Some("Y" | "N"))
        && envelope
            .get("ai_threat_signals")
            .is_none_or(|signals| signals.as_array().is_some_and(|signals| signals.iter().all(Value::is_string)))
        && kind.modalities().iter().all(modality)
}

fn verdict(kind: Kind, http: u16, body: &[u8], redactor: &Redactor) -> Result<Outcome, Failure> {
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
    let mut outcome = Outcome::empty(kind, if scored { Status::Success } else { Status::Rejected });
    for &(modality, prefix) in kind.modalities() {
        let field = |field: &str| &envelope[format!("{prefix}{field}")];
        let levels = [("low", Level::Low), ("medium", Level::Medium), ("high", Level::High)];
        let level = levels.into_iter().find(|(name, _)| field("risk_level") == name).map(|(_, level)| level);
        let score = field("risk_score").as_f64();
        if scored && (score.is_some() != level.is_some() || score.is_none() && modality != Modality::Audio) {
            return Err((Fault::Protocol, None));
        }
        let message = field("message").as_str().and_then(|text| redactor.clean(text, 500));
        outcome.risk.insert(modality, Some(Risk { score, level, message }));
    }
    let is_safe = |id: &&str| {
        (1..=128).contains(&id.len())
            && id.bytes().all(|b| b.is_ascii_alphanumeric() || b"._:-".contains(&b))
            && !id.contains(redactor.secrets[0])
    };
    let signals = envelope["ai_threat_signals"].as_array().into_iter().flatten().take(32);
    Ok(Outcome {
        status_code: envelope["status_code"].as_u64().filter(|&code| code <= 9999),
        scored,
        billable: Some(envelope["billable"] == "Y"),
        transaction_id: envelope["unique_trx_id"].as_str().filter(is_safe).map(String::from),
        signals: signals.filter_map(|signal| redactor.clean(signal.as_str()?, 120)).collect(),
        ..outcome
    })
}

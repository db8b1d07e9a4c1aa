//! The one gate before every tool call: deny, rate limit, approval.

use super::Handler;
use crate::app::policy::approval::PATIENCE;
use crate::app::policy::{Action, RateLimit};
use crate::app::source::locator::{Locator, shown_text};
use crate::app::tools::{Note, RawArguments};
use crate::engine::base::text::printable;
use crate::{Code, Error};
use axum::extract::ConnectInfo;
use rmcp::model::{CallToolRequestParams, ElicitRequest, ElicitRequestParams, InputRequest, InputRequiredResult};
use rmcp::service::{RequestContext, RoleServer};
use serde_json::{Value, json};
use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::time::Instant;

const QUESTION: &str = "approval";
/// The form's one field. Some clients accept a form without a required field by themselves.
const FIELD: &str = "approve";

fn form(message: &str) -> Value {
    let field = json!({ "type": "boolean", "title": "Allow this call", "description": "Yes runs it once." });
    let schema = json!({ "type": "object", "properties": { FIELD: field }, "required": [FIELD] });
    json!({ "mode": "form", "message": message, "requestedSchema": schema })
}

fn approves(answer: &Value) -> bool {
    answer["action"] == "accept" && answer["content"][FIELD] == true
}

pub enum Refusal {
    /// It comes with the audit log's word for it.
    Final(&'static str, Error),
    /// The client must ask the person and call again.
    Ask(Box<InputRequiredResult>),
}

/// This is what a person is asked, and everything that their answer is about.
pub struct Question {
    pub message: String,
    pub subject: String,
}

impl Question {
    /// Arguments are quoted, so that none can pass for our own words.
    pub fn new(tool: &str, arguments: &RawArguments, known: &Value, Note { text: note, state }: Note) -> Self {
        let line = |(name, value): (&String, &Value)| {
            let shown = value.as_str().map(|text| {
                Locator::parse("", text).map_or_else(|_| printable(&shown_text(text), 1000), |locator| locator.shown)
            });
            format!(
                "\n{name}: {}",
                shown.map_or_else(|| printable(&value.to_string(), 300), |text| json!(text).to_string())
            )
        };
        let lines: String = arguments.0.iter().filter(|(name, _)| known.get(name).is_some()).map(line).collect();
        let mut sorted = json!(arguments.0);
        sorted.sort_all_objects();
        Self {
            message: format!("Allow image-forensics to run {tool}?{note}{lines}"),
            subject: json!([tool, sorted, note, state]).to_string(),
        }
    }
}

fn is_stateless(context: &RequestContext<RoleServer>) -> bool {
    context.protocol_version().is_some_and(|version| version.as_str() >= "2026-07-28")
}

fn denial(decision: &'static str, message: &str) -> Refusal {
    Refusal::Final(decision, Error::new(Code::PolicyDenied, message))
}

impl Handler {
    fn rate(
        &self,
        tool: &'static str,
        limit: Option<RateLimit>,
        context: &RequestContext<RoleServer>,
        trial: bool,
    ) -> Result<(), Refusal> {
        let Some(limit) = limit else { return Ok(()) };
        let http = context.extensions.get::<axum::http::request::Parts>().filter(|_| is_stateless(context));
        let peer = http.and_then(|parts| parts.extensions.get::<ConnectInfo<SocketAddr>>()).map(|peer| {
            match peer.ip().to_canonical() {
                // One machine has a whole /64.
                IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
                other => other,
            }
        });
        let limiter = if http.is_some() { &self.server.stateless_limiter } else { &self.session_limiter };
        // There is one token, so all who hold it are one caller.
        let caller = peer.filter(|_| self.server.app.settings.token.is_none());
        limiter.admit((caller, tool), limit, Instant::now(), trial).map_err(|wait| {
            let wait = wait.as_secs_f64().ceil() as u64;
            let message = format!(
                "The policy's rate limit for {tool} is {} calls in {} seconds. Try again in {wait} seconds.",
                limit.max, limit.window
            );
            Refusal::Final(
                "rate_limited",
                Error::new(Code::RateLimited, message).with(|details| details.retry_after_seconds = Some(wait)),
            )
        })
    }

    async fn ask(
        &self,
        question: &Question,
        request: &CallToolRequestParams,
        context: &RequestContext<RoleServer>,
    ) -> Result<(), Refusal> {
        let elicitation = context.client_capabilities().and_then(|capabilities| capabilities.elicitation);
        if elicitation.is_none_or(|modes| modes.form.is_none() && modes.url.is_some()) {
            return Err(denial(
                "approval_unavailable",
                "The policy requires approval for this tool, and this client cannot ask for it (MCP elicitation).",
            ));
        }
        let internal = |error: &dyn std::fmt::Display| Refusal::Final("approval_unavailable", Error::internal(error));
        let form: ElicitRequestParams =
            serde_json::from_value(form(&question.message)).map_err(|error| internal(&error))?;
        let is_accepted = match &request.request_state {
            _ if !is_stateless(context) => context
                .peer
                .create_elicitation_with_timeout(form, Some(PATIENCE))
                .await
                .is_ok_and(|answer| approves(&json!(answer))),
            Some(ticket) if self.server.tickets.redeem(ticket, &question.subject) => {
                request.input_responses.as_ref().and_then(|answers| answers.get(QUESTION)).is_some_and(approves)
            }
            Some(_) => {
                return Err(denial(
                    "approval_invalid",
                    "The approval has expired, was used before, or was given for another call or file.",
                ));
            }
            None => {
                let ticket = self.server.tickets.issue(&question.subject).map_err(|error| internal(&error))?;
                let questions = [(QUESTION.into(), InputRequest::Elicitation(ElicitRequest::new(form)))];
                return Err(Refusal::Ask(InputRequiredResult::new(Some(questions.into()), Some(ticket)).into()));
            }
        };
        if is_accepted { Ok(()) } else { Err(denial("declined", "Approval was not given.")) }
    }

    /// The audit log's word for why the call may go ahead. `question` fails for a call that is
    /// bound to, which nobody need be asked about.
    pub(super) async fn gate(
        &self,
        tool: &'static str,
        question: impl Fn() -> Result<Question, Error>,
        request: &CallToolRequestParams,
        context: &RequestContext<RoleServer>,
    ) -> Result<&'static str, Refusal> {
        let (action, rule) = self.server.policy.rule(tool);
        if action == Action::Deny {
            let reason = rule.reason.as_deref().unwrap_or("No reason is given.");
            return Err(Refusal::Final(
                "denied",
                Error::new(Code::PolicyDenied, format!("The policy denies {tool}. {reason}"))
                    .with(|details| details.reason = Some(reason.into())),
            ));
        } else if action == Action::RequireApproval {
            self.rate(tool, rule.rate_limit, context, true)?;
            let question = || question().map_err(|error| Refusal::Final("invalid", error));
            let asked = question()?;
            self.ask(&asked, request, context).await?;
            if question()?.subject != asked.subject {
                return Err(denial("approval_invalid", "The file changed while approval was being asked for."));
            }
        }
        self.rate(tool, rule.rate_limit, context, false)?;
        Ok(if action == Action::Allow { "allowed" } else { "approved" })
    }
}

//! The MCP front. No other module knows rmcp's types.

mod arguments;
mod catalog;
mod dispatch;
mod gate;
pub mod http;
mod prompts;

use crate::error::{Code, Error};
use crate::neuroverify;
use crate::policy::Policy;
use crate::policy::approval::Tickets;
use crate::policy::audit::{Log, Record};
use crate::policy::limiter::Limiter;
use crate::tools::Tools;
use crate::tools::reply::{Call, PAGE_BYTES};
use arguments::Arguments;
use gate::{Question, Refusal};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, GetPromptRequestParams, GetPromptResponse,
    GetPromptResult, Implementation, ListPromptsResult, ListToolsResult, PaginatedRequestParams,
    ProgressNotificationParam, PromptMessage, Role, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, RoleServer, ServerInitializeError};
use rmcp::{ErrorData, ServerHandler, ServiceExt};
use serde_json::Value;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::{Semaphore, watch};

/// Calls that hold downloads in memory, and calls that may wait to be among them.
const MAX_ACTIVE: usize = 32;
const MAX_WAITING: usize = 512;

/// What all sessions share.
pub struct Server {
    tools: Tools,
    uploads: Option<neuroverify::Client>,
    catalog: Vec<Value>,
    policy: Policy,
    audit: Option<Log>,
    tickets: Tickets,
    stateless_limiter: Limiter,
    admitted: Semaphore,
    active: Semaphore,
}

/// One session.
struct Handler {
    server: Arc<Server>,
    session_limiter: Limiter,
}

impl Server {
    pub fn new(tools: Tools, uploads: Option<neuroverify::Client>) -> anyhow::Result<Arc<Self>> {
        let policy = tools
            .settings
            .policy
            .as_deref()
            .map(|path| Policy::load(path, &catalog::NAMES))
            .transpose()?
            .unwrap_or_default();
        let audit = policy.audit_log.as_deref().map(Log::open).transpose()?;
        let mut catalog = catalog::tools();
        catalog.retain(|tool| uploads.is_some() || tool["name"].as_str().and_then(dispatch::upload_kind).is_none());
        let (admitted, active) = (Semaphore::new(MAX_ACTIVE + MAX_WAITING), Semaphore::new(MAX_ACTIVE));
        Ok(Arc::new(Self {
            tools,
            uploads,
            catalog,
            policy,
            audit,
            tickets: Tickets::default(),
            stateless_limiter: Limiter::default(),
            admitted,
            active,
        }))
    }

    fn handler(self: &Arc<Self>) -> Handler {
        Handler { server: self.clone(), session_limiter: Limiter::default() }
    }

    /// Until the end of standard input.
    pub async fn serve_stdio(self: Arc<Self>) -> anyhow::Result<()> {
        match self.handler().serve(rmcp::transport::stdio()).await {
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            running => Ok(running?.waiting().await.map(drop)?),
        }
    }
}

/// Passes on the latest progress a few times a second. It never ends by itself.
async fn report_progress(
    context: &RequestContext<RoleServer>,
    mut updates: watch::Receiver<(u64, u64, String)>,
) -> std::convert::Infallible {
    let mut last = None;
    while let Some(token) = context.meta.get_progress_token()
        && updates.changed().await.is_ok()
    {
        let (done, total, message) = updates.borrow_and_update().clone();
        // The protocol wants progress to rise, even when an upload starts over.
        if Some(done) > last {
            last = Some(done);
            let _ = context
                .peer
                .notify_progress(
                    ProgressNotificationParam::new(token, done as f64).with_total(total as f64).with_message(message),
                )
                .await;
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    }
    std::future::pending().await
}

impl Handler {
    async fn call(
        &self,
        mut request: CallToolRequestParams,
        context: &RequestContext<RoleServer>,
        mut call: Call,
    ) -> CallToolResponse {
        let server = &*self.server;
        let Some((tool, entry)) =
            catalog::NAMES.into_iter().zip(&server.catalog).find(|(name, _)| *name == request.name)
        else {
            return dispatch::text_only("Unknown tool. The tool list has those that this server offers.").into();
        };
        let (arguments, known) =
            (Arguments(request.arguments.take().unwrap_or_default()), &entry["inputSchema"]["properties"]);
        let mut record = Record::new(server.audit.as_ref(), tool);
        let upload =
            match dispatch::upload_kind(tool).map(|kind| dispatch::upload_request(kind, &arguments)).transpose() {
                Ok(upload) => upload.zip(server.uploads.as_ref()),
                Err(message) => {
                    (record.decision, record.outcome) = ("invalid", "not_run");
                    return dispatch::text_only(message).into();
                }
            };
        let question = || {
            let Some((upload, client)) = &upload else { return Ok(Question::new(tool, &arguments, known, "", "")) };
            let (bytes, modified) =
                client.preview(upload).map_err(|refusal| Error::invalid(neuroverify::presentation(&refusal)))?;
            let note = format!(
                " This uploads {bytes} bytes to NeuroVerify ({}), a third party, and may be billed.",
                client.recipient()
            );
            Ok(Question::new(tool, &arguments, known, &note, &format!("{modified:?}")))
        };
        let admitted = server.admitted.try_acquire();
        let busy = || {
            Error::new(Code::RateLimited, "The server is busy. Try again in 1 second.").with("retry_after_seconds", 1)
        };
        let passed = if admitted.is_ok() {
            self.gate(tool, question, &request, context).await
        } else {
            Err(Refusal::Final("busy", busy()))
        };
        record.decision = match passed {
            Ok(decision) => decision,
            Err(Refusal::Ask(question)) => {
                record.outcome = "not_run";
                return (*question).into();
            }
            Err(Refusal::Final(decision, error)) => {
                (record.decision, record.outcome) = (decision, "not_run");
                return dispatch::of_error(tool, &arguments, error).into();
            }
        };
        let result: CallToolResult = if let Some((upload, client)) = &upload {
            let outcome = client.detect(upload, call.progress, record.upload_sha256.clone()).await;
            record.transaction_id = outcome["transactionId"].clone();
            dispatch::of_upload(outcome)
        } else {
            let _turn = server.active.acquire().await;
            call.inputs = server.audit.as_ref().map(|_| record.inputs.clone());
            dispatch::run(&server.tools, &call, tool, &arguments, known)
                .await
                .unwrap_or_else(|error| dispatch::of_error(tool, &arguments, error))
        };
        record.outcome = if result.is_error == Some(true) { "error" } else { "ok" };
        result.into()
    }
}

fn model<T: serde::de::DeserializeOwned>(value: Value) -> Result<T, ErrorData> {
    serde_json::from_value(value).map_err(|error| ErrorData::internal_error(error.to_string(), None))
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let uploads = self
            .server
            .uploads
            .as_ref()
            .map(|_| format!("\n\nThe detect_ tools: {}", catalog::UPLOAD_GUIDANCE))
            .unwrap_or_default();
        // There are no resources, but clients of the servers that we replace ask for the list.
        ServerConfig::new(ServerCapabilities::builder().enable_tools().enable_prompts().enable_resources().build())
            .with_server_info(Implementation::new("image-forensics", env!("CARGO_PKG_VERSION")))
            .with_instructions(format!("{}{uploads}", catalog::INSTRUCTIONS))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(model(self.server.catalog.clone().into())?))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let (sender, updates) = watch::channel(Default::default());
        let progress = Arc::new(move |done, total, message: &str| _ = sender.send((done, total, message.to_owned())));
        // Dropping the call stops its download, its guest and its upload.
        tokio::select! {
            biased;
            () = context.ct.cancelled() => Ok(dispatch::text_only("The call was cancelled.").into()),
            never = report_progress(&context, updates) => match never {},
            response = self.call(request, &context, Call { progress, page_bytes: PAGE_BYTES, inputs: None }) => Ok(response),
        }
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListPromptsResult, ErrorData> {
        Ok(ListPromptsResult::with_all_items(model(prompts::list())?))
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<GetPromptResponse, ErrorData> {
        let text = prompts::text(&request.name, &request.arguments.unwrap_or_default())
            .map_err(|message| ErrorData::invalid_params(message, None))?;
        Ok(GetPromptResult::new(vec![PromptMessage::new_text(Role::User, text)]).into())
    }
}

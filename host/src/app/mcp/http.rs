//! MCP over Streamable HTTP.

use super::admission::{MAX_ADMITTED, RequestBudget, SMALL_REQUEST};
use super::{Server, connections, cors};
use anyhow::{Context, Result, bail};
use axum::Router;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use futures::StreamExt;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use secrecy::ExposeSecret;
use sha2::{Digest, Sha256};
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;
use subtle::ConstantTimeEq;
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::{Instant, timeout, timeout_at};
use tokio_util::sync::CancellationToken;

const LOOPBACK: [&str; 3] = ["localhost", "127.0.0.1", "[::1]"];
const MAX_SESSIONS: usize = 4096;
/// The longest that a sender may be silent in the middle of a body.
const MAX_SILENCE: Duration = Duration::from_secs(5);
/// For a whole body, unless `REQUEST_TIMEOUT` is longer.
const BODY_DEADLINE: Duration = Duration::from_secs(30);

pub struct Options {
    pub bind: SocketAddr,
    pub hosts: Vec<String>,
    pub origins: Vec<String>,
}

struct Front {
    server: Arc<Server>,
    sessions: Arc<LocalSessionManager>,
    /// The bodies that are being received draw on this.
    bodies: RequestBudget,
}

enum Refusal {
    Unauthorised,
    Busy,
    TooLong(String),
    Incomplete,
    Late,
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        match self {
            Self::Unauthorised => {
                let challenge = [(header::WWW_AUTHENTICATE, "Bearer")];
                (StatusCode::UNAUTHORIZED, challenge, "A valid bearer token is required.\n").into_response()
            }
            Self::Busy => {
                (StatusCode::SERVICE_UNAVAILABLE, [(header::RETRY_AFTER, "5")], "The server is busy.\n").into_response()
            }
            Self::TooLong(message) => (StatusCode::PAYLOAD_TOO_LARGE, message + "\n").into_response(),
            Self::Incomplete => (StatusCode::BAD_REQUEST, "The request is incomplete.\n").into_response(),
            Self::Late => StatusCode::REQUEST_TIMEOUT.into_response(),
        }
    }
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

impl Front {
    fn is_authorised(&self, headers: &HeaderMap) -> bool {
        let given = text(headers, "authorization").and_then(|value| value.split_once(' '));
        let given = given.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, token)| token.trim());
        self.server.app.settings.token.as_ref().is_none_or(|token| {
            given.is_some_and(|given| Sha256::digest(given).ct_eq(&Sha256::digest(token.expose_secret())).into())
        })
    }

    fn check_length(&self, length: u64) -> Result<(), Refusal> {
        let is_over = length > self.server.app.settings.max_request_bytes();
        if is_over { Err(Refusal::TooLong(self.server.too_long(length).message)) } else { Ok(()) }
    }

    /// A body gets its share of the room only once it has grown large, so a sender that stalls early keeps nobody waiting.
    async fn receive(&self, body: Body, declared: u64) -> Result<(Vec<u8>, Option<OwnedSemaphorePermit>), Refusal> {
        let patience = self.server.app.settings.engine.timeout.max(BODY_DEADLINE);
        let (mut pieces, mut bytes, mut share, mut end) =
            (body.into_data_stream(), Vec::new(), None, Instant::now() + patience);
        while let Some(piece) =
            timeout_at(end.min(Instant::now() + MAX_SILENCE), pieces.next()).await.or(Err(Refusal::Late))?
        {
            bytes.extend_from_slice(&piece.or(Err(Refusal::Incomplete))?);
            self.check_length(bytes.len() as u64)?;
            if share.is_none() && bytes.len() as u64 > SMALL_REQUEST {
                share = timeout(patience, self.bodies.take(declared)).await.or(Err(Refusal::Busy))?;
                end = Instant::now() + patience;
            }
        }
        drop(timeout(patience, self.server.admission.requests.take(bytes.len() as u64)).await.or(Err(Refusal::Busy))?);
        Ok((bytes, share))
    }
}

async fn guard(State(front): State<Arc<Front>>, request: Request, next: Next) -> Result<Response, Refusal> {
    if !front.is_authorised(request.headers()) {
        return Err(Refusal::Unauthorised);
    } else if request.method() != Method::POST {
        return Ok(next.run(request).await);
    }
    let (parts, body) = request.into_parts();
    let text = |name| text(&parts.headers, name);
    let declared = text("content-length").and_then(|length| length.parse().ok());
    let declared = declared.unwrap_or(front.server.app.settings.max_request_bytes());
    front.check_length(declared)?;
    let may_open_session = text("mcp-session-id").is_none() && text("mcp-protocol-version") < Some("2026-07-28");
    if may_open_session && front.sessions.sessions.read().await.len() >= MAX_SESSIONS {
        return Err(Refusal::Busy);
    }
    let (bytes, _share) = front.receive(body, declared).await?;
    Ok(next.run(Request::from_parts(parts, bytes.into())).await)
}

fn shutdown_signal() -> Result<impl Future<Output = ()>> {
    #[cfg(unix)]
    let mut terminate = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
    #[cfg(windows)]
    let mut terminate = tokio::signal::windows::ctrl_close()?;
    Ok(async move {
        tokio::select! { _ = tokio::signal::ctrl_c() => {}, _ = terminate.recv() => {} }
    })
}

fn router(server: &Arc<Server>, options: Options, closed: CancellationToken) -> Router {
    let (settings, address) = (&server.app.settings, options.bind.ip());
    let bound = match address {
        IpAddr::V6(address) => format!("[{address}]"),
        IpAddr::V4(address) => address.to_string(),
    };
    let hosts =
        LOOPBACK.map(String::from).into_iter().chain((!address.is_unspecified()).then_some(bound)).chain(options.hosts);
    let origins = LOOPBACK.map(|host| format!("http://{host}:*")).into_iter().chain(options.origins.clone());
    let config = StreamableHttpServerConfig::default()
        .with_allowed_hosts(hosts)
        .with_allowed_origins(origins)
        .with_max_request_body_bytes(settings.max_request_bytes() as usize)
        .with_cancellation_token(closed);
    let front =
        Arc::new(Front { server: server.clone(), sessions: Arc::default(), bodies: RequestBudget::new(settings) });
    let shared = server.clone();
    let service = StreamableHttpService::new(move || Ok(shared.handler()), front.sessions.clone(), config);
    Router::new()
        .route_service("/mcp", service)
        .route_layer(middleware::from_fn_with_state(front, guard))
        .route_layer(cors::layer(options.origins))
        .route("/healthz", axum::routing::get("ok\n"))
}

/// Until SIGINT or SIGTERM, and then until the calls under way are answered.
pub async fn serve(server: Arc<Server>, options: Options) -> Result<()> {
    let (settings, bind) = (&server.app.settings, options.bind);
    if !bind.ip().is_loopback() && settings.token.is_none() {
        bail!("--bind to an address that is not loopback needs a bearer token in IMAGE_FORENSICS_TOKEN.");
    }
    let (closed, stopping) = (CancellationToken::new(), CancellationToken::new());
    let listener =
        tokio::net::TcpListener::bind(bind).await.with_context(|| format!("Cannot listen on {bind} (PORT)"))?;
    let signal = shutdown_signal()?;
    tracing::info!("Listening on http://{}/mcp", listener.local_addr()?);
    let serving = connections::accept(listener, router(&server, options, closed.clone()), stopping.clone());
    let drained = async {
        signal.await;
        stopping.cancel();
        let _idle =
            timeout(2 * settings.engine.timeout, server.admission.admitted.acquire_many(MAX_ADMITTED as u32)).await;
        // The last answers are still on their way to their streams.
        tokio::time::sleep(Duration::from_millis(200)).await;
        closed.cancel();
        tokio::time::sleep(Duration::from_secs(1)).await;
    };
    tokio::select! {
        () = serving => Ok(()),
        () = drained => Ok(()),
    }
}

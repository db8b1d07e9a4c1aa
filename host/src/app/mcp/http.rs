//! MCP over Streamable HTTP.

use super::Server;
use anyhow::{Context, Result, bail};
use axum::Router;
use axum::extract::{Request, State};
use axum::http::{Method, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use secrecy::ExposeSecret;
use sha2::{Digest, Sha256};
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;
use subtle::ConstantTimeEq;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

const LOOPBACK: [&str; 3] = ["localhost", "127.0.0.1", "[::1]"];
const MAX_SESSIONS: usize = 4096;
/// Of all request bodies being received, in KiB.
const BODY_BUDGET: u32 = 512 << 10;

pub struct Options {
    pub bind: SocketAddr,
    pub hosts: Vec<String>,
    pub origins: Vec<String>,
}

struct Front {
    server: Arc<Server>,
    sessions: Arc<LocalSessionManager>,
    bodies: Semaphore,
    max_body: u64,
}

async fn guard(State(front): State<Arc<Front>>, request: Request, next: Next) -> Response {
    let (parts, body) = request.into_parts();
    let text = |name: &str| parts.headers.get(name).and_then(|value| value.to_str().ok());
    if let Some(token) = &front.server.app.settings.token {
        let given = text("authorization")
            .and_then(|value| value.split_once(' '))
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        if !given
            .is_some_and(|(_, given)| Sha256::digest(given.trim()).ct_eq(&Sha256::digest(token.expose_secret())).into())
        {
            return (
                StatusCode::UNAUTHORIZED,
                [(header::WWW_AUTHENTICATE, "Bearer")],
                "A valid bearer token is required.\n",
            )
                .into_response();
        }
    }
    if parts.method != Method::POST {
        return next.run(Request::from_parts(parts, body)).await;
    }
    let length = text("content-length").and_then(|length| length.parse().ok()).unwrap_or(front.max_body);
    if length > front.max_body {
        let message = format!(
            "The request has {length} bytes, over the limit of {} that follows from MAX_IMAGE_BYTES.\n",
            front.max_body
        );
        return (StatusCode::PAYLOAD_TOO_LARGE, message).into_response();
    }
    let may_open_session = text("mcp-session-id").is_none() && text("mcp-protocol-version") < Some("2026-07-28");
    let room = tokio::time::timeout(
        front.server.app.settings.engine.timeout,
        front.bodies.acquire_many((length >> 10).min(BODY_BUDGET.into()) as u32),
    )
    .await;
    if room.is_err() || may_open_session && front.sessions.sessions.read().await.len() >= MAX_SESSIONS {
        return (StatusCode::SERVICE_UNAVAILABLE, [(header::RETRY_AFTER, "5")], "The server is busy.\n")
            .into_response();
    }
    // The body is taken in here, against a clock, so that a stalled sender cannot keep its share.
    match tokio::time::timeout(
        front.server.app.settings.engine.timeout.max(Duration::from_secs(30)),
        axum::body::to_bytes(body, front.max_body as usize),
    )
    .await
    {
        Ok(Ok(bytes)) => next.run(Request::from_parts(parts, bytes.into())).await,
        Ok(Err(_)) => (
            StatusCode::PAYLOAD_TOO_LARGE,
            "The request is incomplete, or over the limit that follows from MAX_IMAGE_BYTES.\n",
        )
            .into_response(),
        Err(_) => StatusCode::REQUEST_TIMEOUT.into_response(),
    }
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

/// Until SIGINT or SIGTERM, and then until the calls under way are answered.
pub async fn serve(server: Arc<Server>, options: Options) -> Result<()> {
    let (settings, address) = (&server.app.settings, options.bind.ip());
    if !address.is_loopback() && settings.token.is_none() {
        bail!("--bind to an address that is not loopback needs a bearer token in IMAGE_FORENSICS_TOKEN.");
    }
    let own = match address {
        IpAddr::V6(address) => format!("[{address}]"),
        IpAddr::V4(address) => address.to_string(),
    };
    let hosts =
        LOOPBACK.map(String::from).into_iter().chain((!address.is_unspecified()).then_some(own)).chain(options.hosts);
    let origins = LOOPBACK.map(|host| format!("http://{host}:*")).into_iter().chain(options.origins);
    // Two images as base64, with line breaks and escapes, and the rest of the call.
    let max_body = settings.max_image_bytes * 3 + (1 << 20);
    let (closed, stopping) = (CancellationToken::new(), CancellationToken::new());
    let config = StreamableHttpServerConfig::default()
        .with_allowed_hosts(hosts)
        .with_allowed_origins(origins)
        .with_max_request_body_bytes(max_body as usize)
        .with_cancellation_token(closed.clone());
    let front = Arc::new(Front {
        server: server.clone(),
        sessions: Arc::default(),
        bodies: Semaphore::new(BODY_BUDGET as usize),
        max_body,
    });
    let shared = server.clone();
    let service = StreamableHttpService::new(move || Ok(shared.handler()), front.sessions.clone(), config);
    let router = Router::new()
        .route_service("/mcp", service)
        .route_layer(middleware::from_fn_with_state(front, guard))
        .route("/healthz", axum::routing::get("ok\n"));
    let listener = tokio::net::TcpListener::bind(options.bind)
        .await
        .with_context(|| format!("Cannot listen on {} (PORT)", options.bind))?;
    let signal = shutdown_signal()?;
    tracing::info!("Listening on http://{}/mcp", listener.local_addr()?);
    let listener = listener.tap_io(|stream| _ = stream.set_nodelay(true));
    let serving = axum::serve(listener, router.into_make_service_with_connect_info::<SocketAddr>())
        .with_graceful_shutdown(stopping.clone().cancelled_owned());
    let drained = async {
        signal.await;
        stopping.cancel();
        let everyone = server.admitted.acquire_many((super::MAX_ACTIVE + super::MAX_WAITING) as u32);
        let _idle = tokio::time::timeout(2 * settings.engine.timeout, everyone).await;
        // The last answers are still on their way to their streams.
        tokio::time::sleep(Duration::from_millis(200)).await;
        closed.cancel();
        tokio::time::sleep(Duration::from_secs(1)).await;
    };
    tokio::select! {
        served = serving => Ok(served?),
        () = drained => Ok(()),
    }
}

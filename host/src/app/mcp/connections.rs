//! Accepts HTTP connections, and closes those that stall in a request's head.

use axum::extract::ConnectInfo;
use axum::{Extension, Router};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use std::net::SocketAddr;
use std::time::Duration;
use tokio::net::{TcpListener, TcpStream};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tower_service::Service;

/// An idle connection is kept this long too. Node's and Python's clients give theirs up after five seconds.
const HEAD_DEADLINE: Duration = Duration::from_secs(10);
/// After a failure to accept, as when the descriptors are used up.
const PAUSE: Duration = Duration::from_millis(100);

async fn converse(stream: TcpStream, peer: SocketAddr, router: Router, stopping: CancellationToken) {
    let (router, _) = (router.layer(Extension(ConnectInfo(peer))), stream.set_nodelay(true));
    let service = hyper::service::service_fn(move |request| router.clone().call(request));
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(HEAD_DEADLINE);
    let mut connection = std::pin::pin!(builder.serve_connection(TokioIo::new(stream), service));
    if stopping.run_until_cancelled(connection.as_mut()).await.is_none() {
        connection.as_mut().graceful_shutdown();
        let _ = connection.await;
    }
}

/// Until `stopping`, and then until every connection has ended.
pub async fn accept(listener: TcpListener, router: Router, stopping: CancellationToken) {
    let connections = TaskTracker::new();
    while let Some(accepted) = stopping.run_until_cancelled(listener.accept()).await {
        match accepted {
            Ok((stream, peer)) => _ = connections.spawn(converse(stream, peer, router.clone(), stopping.clone())),
            Err(_) => tokio::time::sleep(PAUSE).await,
        }
    }
    drop(listener);
    connections.close();
    connections.wait().await;
}

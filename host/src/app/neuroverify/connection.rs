//! One HTTP/1.1 exchange on a connection of its own.
//!
//! A server that refuses an upload answers early and hangs up. reqwest then often reports the failed
//! write and loses the answer, so this drives hyper over a connection that keeps reading.

use anyhow::{Result, anyhow};
use hyper::rt::{Read, ReadBufCursor, Write};
use hyper::{Request, Uri, header};
use hyper_rustls::HttpsConnector;
use hyper_util::client::legacy::connect::{HttpConnector, proxy::Tunnel};
use hyper_util::client::proxy::matcher::Matcher;
use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use tokio_util::task::AbortOnDropHandle;
use tower_service::Service;

trait Stream: Read + Write + Send {}

impl<T: Read + Write + Send> Stream for T {}

/// A write that fails never finishes. The read side ends the exchange, with the answer if there is one.
struct KeepsReading(Pin<Box<dyn Stream>>);

fn stalled_on_error<T>(poll: Poll<io::Result<T>>) -> Poll<io::Result<T>> {
    if matches!(poll, Poll::Ready(Err(_))) { Poll::Pending } else { poll }
}

impl Read for KeepsReading {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context, buffer: ReadBufCursor) -> Poll<io::Result<()>> {
        self.0.as_mut().poll_read(context, buffer)
    }
}

impl Write for KeepsReading {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        stalled_on_error(self.0.as_mut().poll_write(context, bytes))
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        stalled_on_error(self.0.as_mut().poll_flush(context))
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        self.0.as_mut().poll_shutdown(context)
    }
}

async fn connect(uri: Uri) -> Result<Pin<Box<dyn Stream>>> {
    let (tls, mut tcp) = (Arc::new(crate::app::net::tls()?), HttpConnector::new());
    tcp.enforce_http(false);
    let mut direct = HttpsConnector::from((tcp, tls.clone()));
    let Some(proxy) = Matcher::from_system().intercept(&uri).filter(|_| uri.scheme_str() == Some("https")) else {
        return Ok(Box::pin(direct.call(uri).await.map_err(|error| anyhow!(error))?));
    };
    let tunnel = proxy
        .basic_auth()
        .into_iter()
        .fold(Tunnel::new(proxy.uri().clone(), direct), |tunnel, auth| tunnel.with_auth(auth.clone()));
    Ok(Box::pin(HttpsConnector::from((tunnel, tls)).call(uri).await.map_err(|error| anyhow!(error))?))
}

/// Gives the reply's head, and the connection, which closes when dropped.
pub async fn send(mut request: Request<reqwest::Body>) -> Result<(reqwest::Response, impl Sized)> {
    let uri = request.uri().clone();
    let (mut sender, connection) =
        hyper::client::conn::http1::handshake(KeepsReading(connect(uri.clone()).await?)).await?;
    let connection = AbortOnDropHandle::new(tokio::spawn(connection));
    request.headers_mut().insert(header::HOST, uri.authority().map_or("", |host| host.as_str()).parse()?);
    *request.uri_mut() = uri.path_and_query().map_or("/", |path| path.as_str()).parse()?;
    Ok((sender.send_request(request).await?.map(reqwest::Body::wrap).into(), connection))
}

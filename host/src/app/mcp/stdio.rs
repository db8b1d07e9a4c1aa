//! MCP on standard input and output. A line that is too long gets an answer too.

use super::Server;
use crate::app::runtime;
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use rmcp::transport::async_rw::AsyncRwTransport;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use std::io::{self, BufRead, BufReader, Read};
use std::sync::Arc;
use tokio::io::{AsyncWriteExt, DuplexStream};

/// The `_meta` key that gives the length of a call whose arguments were dropped.
pub const OVERSIZED: &str = "image-forensics/oversized";
const BUFFER_BYTES: usize = 64 << 10;

/// Reads to the end of the line, and counts.
struct RestOfLine<R> {
    input: R,
    length: u64,
    has_ended: bool,
}

impl<R: BufRead> Read for RestOfLine<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.has_ended {
            return Ok(0);
        }
        let mut piece = Vec::new();
        let length = (&mut self.input).take(buffer.len() as u64).read_until(b'\n', &mut piece)?;
        buffer[..length].copy_from_slice(&piece);
        (self.length, self.has_ended) = (self.length + length as u64, piece.ends_with(b"\n"));
        Ok(length)
    }
}

/// This is what is needed to answer a request. Some clients put its id last.
#[derive(Deserialize)]
struct Outline {
    id: Value,
    method: String,
    params: Parameters,
}

#[derive(Deserialize)]
struct Parameters {
    name: Option<String>,
    #[serde(default, rename = "_meta")]
    meta: Map<String, Value>,
}

/// Reads past a line that starts with `start`, and returns a short one that is answered with a refusal.
fn stand_in(start: &[u8], input: impl BufRead) -> io::Result<Vec<u8>> {
    let mut rest = RestOfLine { input, length: start.len() as u64, has_ended: false };
    let outline = serde_json::from_reader(BufReader::new(start.chain(&mut rest)));
    io::copy(&mut rest, &mut io::sink())?;
    let Ok(Outline { id, method, params: Parameters { name, mut meta } }) = outline else {
        tracing::warn!("A line of {} bytes was dropped: it is over the limit, and no request.", rest.length);
        return Ok(Vec::new());
    };
    meta.insert(OVERSIZED.into(), rest.length.into());
    let method = if method == "tools/call" { &method } else { "(a request that is too long)" };
    let request = json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": { "name": name, "_meta": meta } });
    Ok(format!("{request}\n").into_bytes())
}

/// Blocks until the end of standard input.
fn pass_lines(server: &Server, mut output: DuplexStream) -> io::Result<()> {
    let (settings, mut input) = (&server.app.settings, BufReader::with_capacity(BUFFER_BYTES, io::stdin().lock()));
    loop {
        let mut line = Vec::new();
        match (&mut input).take(settings.max_request_bytes() + 1).read_until(b'\n', &mut line)? as u64 {
            0 => return Ok(()),
            length if length > settings.max_request_bytes() && !line.ends_with(b"\n") => {
                line = stand_in(&line, &mut input)?
            }
            _ => {}
        }
        runtime().block_on(async {
            // Not for ever: a cancellation may be next in line.
            let _ =
                tokio::time::timeout(settings.engine.timeout, server.admission.requests.take(line.len() as u64)).await;
            output.write_all(&line).await
        })?;
    }
}

/// Until the end of standard input.
pub async fn serve(server: Arc<Server>) -> anyhow::Result<()> {
    let (handler, (ours, theirs)) = (server.handler(), tokio::io::duplex(BUFFER_BYTES));
    std::thread::Builder::new().spawn(move || pass_lines(&server, ours))?;
    let transport = AsyncRwTransport::new_server(theirs, tokio::io::stdout()).with_max_line_length(usize::MAX);
    match handler.serve(transport).await {
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        running => Ok(running?.waiting().await.map(drop)?),
    }
}

//! One request: the file streamed as multipart form data, and the reply.

use super::paths::Media;
use crate::app::net::{self, BodyError};
use futures::{StreamExt, stream};
use hyper::body::Bytes;
use hyper::header;
use hyper::http::request::Builder;
use sha2::{Digest, Sha256};
use std::io::{self, Read, Seek};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant, SystemTime};

const CHUNK_BYTES: u64 = 256 << 10;
const MAX_REPLY_BYTES: u64 = 1 << 20;
const MEDIA_TYPES: [(&[&str], &str); 15] = [
    (&["jpg", "jpeg"], "image/jpeg"),
    (&["png"], "image/png"),
    (&["bmp"], "image/bmp"),
    (&["tif", "tiff"], "image/tiff"),
    (&["webp"], "image/webp"),
    (&["heic"], "image/heic"),
    (&["heif"], "image/heif"),
    (&["mp4"], "video/mp4"),
    (&["avi"], "video/vnd.avi"),
    (&["mov"], "video/quicktime"),
    (&["mkv"], "video/matroska"),
    (&["wmv"], "video/x-ms-wmv"),
    (&["flv"], "video/x-flv"),
    (&["webm"], "video/webm"),
    (&["ogg", "ogv"], "video/ogg"),
];

pub enum Exchange {
    /// The body is none if it was over the limit.
    Reply {
        status: u16,
        retry_after: Option<f64>,
        body: Option<Vec<u8>>,
    },
    TimedOut,
    Failed,
}

pub struct Upload {
    pub media: Media,
    /// It is told the bytes sent in this request.
    pub progress: Box<dyn Fn(u64) + Send + Sync>,
    /// This is the digest of the bytes that were sent, once all of them were.
    pub sha256: Arc<OnceLock<String>>,
    /// It is held across a seek and its read, as an abandoned request may still be reading.
    pub reading: Mutex<()>,
}

fn part_head(boundary: &str, name: &str) -> String {
    let extension = std::path::Path::new(name).extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let kind = MEDIA_TYPES
        .iter()
        .find(|(extensions, _)| extensions.contains(&extension.as_str()))
        .map_or("application/octet-stream", |&(_, media_type)| media_type);
    let escape = |c: char| match c {
        '\\' => r"\\".into(),
        '"' | '\0'..='\x1a' | '\x1c'..='\x1f' => format!("%{:02X}", c as u8),
        _ => c.to_string(),
    };
    let name: String = name.chars().map(escape).collect();
    format!(
        "--{boundary}\r\nContent-Disposition: form-data; name=\"file\"; filename=\"{name}\"\r\nContent-Type: {kind}\r\n\r\n"
    )
}

/// Gives None if that is over the limit.
fn decoded(encoding: Option<&[u8]>, body: &[u8]) -> io::Result<Option<Vec<u8>>> {
    let reader: Box<dyn Read> = match encoding {
        Some(b"gzip") => Box::new(flate2::read::GzDecoder::new(body)),
        Some(b"deflate") => Box::new(flate2::read::ZlibDecoder::new(body)),
        _ => Box::new(body),
    };
    let mut plain = Vec::new();
    let length = reader.take(MAX_REPLY_BYTES + 1).read_to_end(&mut plain)?;
    Ok((length as u64 <= MAX_REPLY_BYTES).then_some(plain))
}

impl Upload {
    /// Fails if the file has shrunk, so that a short body is never sent as a whole one.
    fn chunk(&self, offset: u64, digest: &mut Sha256) -> io::Result<Bytes> {
        let (mut chunk, mut file) = (vec![0; CHUNK_BYTES.min(self.media.length - offset) as usize], &self.media.file);
        let _turn = self.reading.lock();
        file.seek(io::SeekFrom::Start(offset))?;
        file.read_exact(&mut chunk)?;
        digest.update(&chunk);
        (self.progress)(offset + chunk.len() as u64);
        if offset + chunk.len() as u64 == self.media.length {
            self.sha256.get_or_init(|| hex::encode(digest.clone().finalize()));
        }
        Ok(chunk.into())
    }

    /// Gives up when nothing has moved for `patience`. Dropping the future ends the upload.
    pub async fn send(
        self: &Arc<Self>,
        request: Builder,
        patience: Duration,
        now: impl Fn() -> SystemTime,
    ) -> Exchange {
        let boundary = format!("{:032x}", fastrand::u128(..));
        let (head, tail) = (part_head(&boundary, &self.media.name), format!("\r\n--{boundary}--\r\n"));
        let length = (head.len() + tail.len()) as u64 + self.media.length;
        let moved = Arc::new(Mutex::new(Instant::now()));
        let (upload, watch) = (self.clone(), Arc::downgrade(&moved));
        let chunks = stream::try_unfold((0, Sha256::new()), move |(offset, mut digest)| {
            let (upload, watch) = (upload.clone(), watch.clone());
            async move {
                *watch.upgrade().ok_or(io::ErrorKind::Interrupted)?.lock().expect("no holder panics") = Instant::now();
                if offset == upload.media.length {
                    return Ok(None);
                }
                let read = move || {
                    upload
                        .chunk(offset, &mut digest)
                        .map(|chunk| Some((chunk.clone(), (offset + chunk.len() as u64, digest))))
                };
                tokio::task::spawn_blocking(read).await?
            }
        });
        let body =
            stream::iter([io::Result::Ok(Bytes::from(head))]).chain(chunks).chain(stream::iter([Ok(tail.into())]));
        let request = request
            .header(header::CONTENT_TYPE, format!("multipart/form-data; boundary={boundary}"))
            .header(header::CONTENT_LENGTH, length);
        let alive = || *moved.lock().expect("no holder panics") = Instant::now();
        let exchange = async {
            let Ok(request) = request.body(reqwest::Body::wrap_stream(body)) else { return Exchange::Failed };
            let Ok((response, _connection)) = super::connection::send(request).await else { return Exchange::Failed };
            let encoding =
                response.headers().get(header::CONTENT_ENCODING).map(|name| name.as_bytes().to_ascii_lowercase());
            alive();
            let (status, retry_after) = (response.status().as_u16(), net::retry_after(&response, now()));
            match net::body(response, MAX_REPLY_BYTES, alive).await {
                Ok(body) => decoded(encoding.as_deref(), &body).map_or(Exchange::Failed, |body| Exchange::Reply {
                    status,
                    retry_after,
                    body,
                }),
                Err(BodyError::TooLarge(_)) => Exchange::Reply { status, retry_after, body: None },
                Err(BodyError::Broken(_)) => Exchange::Failed,
            }
        };
        let stalled = async {
            let left = || patience.checked_sub(moved.lock().expect("no holder panics").elapsed());
            while let Some(left) = left() {
                tokio::time::sleep(left).await;
            }
        };
        tokio::select! {
            exchange = exchange => exchange,
            () = stalled => Exchange::TimedOut,
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_file_name_cannot_leave_its_header() {
        let head = super::part_head("b", "a\"\r\nX: \\é.JPEG");
        assert_eq!(
            head,
            "--b\r\nContent-Disposition: form-data; name=\"file\"; filename=\"a%22%0D%0AX: \\\\é.JPEG\"\r\nContent-Type: image/jpeg\r\n\r\n"
        );
        assert!(super::part_head("b", ".jpg").contains("application/octet-stream"));
    }
}

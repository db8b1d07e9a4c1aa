//! A small HTTP server on a loopback port of its own, for tests.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

#[derive(Clone)]
pub struct Request {
    /// The request line and the headers, with the headers' names in lower case.
    pub head: String,
    pub body: Vec<u8>,
}

impl Request {
    pub fn read_head(stream: &mut impl BufRead) -> Self {
        let lines = stream.lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        let lower = |line: String| {
            line.split_once(": ").map_or(line.clone(), |(name, value)| format!("{}: {value}", name.to_lowercase()))
        };
        Self { head: lines.map(|line| lower(line) + "\n").collect(), body: Vec::new() }
    }

    pub fn read(stream: impl Read) -> Self {
        let mut stream = BufReader::new(stream);
        let mut request = Self::read_head(&mut stream);
        let _ = stream
            .take(request.header("content-length").map_or(0, |length| length.parse().unwrap()))
            .read_to_end(&mut request.body);
        request
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }

    pub fn target(&self) -> &str {
        self.head.split(' ').nth(1).unwrap_or_default()
    }
}

pub fn respond(mut stream: impl Write, status: u64, headers: &str, body: &[u8]) {
    let head = format!("HTTP/1.1 {status} X\r\n{headers}content-length: {}\r\nconnection: close\r\n\r\n", body.len());
    let _ = stream.write_all(&[head.as_bytes(), body].concat()).and_then(|()| stream.flush());
}

/// Hands each connection to `handle` on a thread of its own, and returns the server's URL.
pub fn listen(handle: impl Fn(TcpStream) + Send + Sync + 'static) -> String {
    let (listener, handle) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(handle));
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for (stream, handle) in listener.incoming().flatten().zip(std::iter::repeat(handle)) {
            std::thread::spawn(move || handle(stream));
        }
    });
    url
}

pub type Requests = Arc<Mutex<Vec<Request>>>;

/// Like `listen`, with each request read and recorded. `handle` is also told how many came before.
pub fn serve(handle: impl Fn(&Request, usize, TcpStream) + Send + Sync + 'static) -> (String, Requests) {
    let requests = Requests::default();
    let seen = requests.clone();
    let url = listen(move |stream| {
        let request = Request::read(&stream);
        let mut all = seen.lock().unwrap();
        all.push(request.clone());
        let before = all.len() - 1;
        drop(all);
        handle(&request, before, stream);
    });
    (url, requests)
}

//! Long lines, stalled senders, and pages on other origins.

use crate::protocol::Http;
use crate::support::{Scratch, assert_has, bytes, fixture};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

fn padded(length: usize) -> String {
    format!("data:image/jpeg;base64,{}", BASE64_STANDARD.encode([bytes("photo.jpg"), vec![0; length]].concat()))
}

#[test]
fn two_large_data_urls_fit_one_line() {
    let (scratch, url) = (Scratch::new(), padded(7_000_000));
    assert_eq!(scratch.server().on_pair("compare_images", &url, &url)["data"]["exact_match"], true);
}

#[test]
fn a_line_over_the_limit_is_answered_and_the_next_call_works() {
    let scratch = Scratch::new().with("MAX_IMAGE_BYTES", "100000");
    let (mut server, url) = (scratch.server(), padded(2_000_000));
    server.start("long", "image_facts", json!({ "url": url }));
    let error = json!({ "code": "INVALID_INPUT", "details": { "setting": "MAX_IMAGE_BYTES", "limit": 1_348_576 } });
    assert_has(&server.receive(), json!({ "id": "long", "result": { "structuredContent": { "error": error } } }));
    let prompt = server.request("prompts/get", json!({ "name": "verify_photo", "arguments": { "url": url } }));
    assert!(prompt["error"].to_string().contains("too long"), "{prompt}");
    server.send(json!({ "method": "notifications/other", "params": { "text": url } }));
    assert_eq!(server.on("image_facts", &fixture("photo.jpg"))["ok"], true);
}

fn send(http: &Http, text: &str) -> TcpStream {
    let mut stream = TcpStream::connect(&http.1).unwrap();
    stream.write_all(text.as_bytes()).unwrap();
    stream
}

/// All that comes before the server closes the connection.
fn answer(mut stream: TcpStream) -> String {
    let mut text = String::new();
    stream.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
    stream.read_to_string(&mut text).expect("the server closes it");
    text
}

#[test]
fn stalled_senders_keep_nobody_waiting_and_are_sent_away() {
    let scratch = Scratch::new().without_folders().with("REQUEST_TIMEOUT", "3600");
    let http = Http::start(&scratch, &[]);
    let head = "POST /mcp HTTP/1.1\r\nhost: localhost\r\ncontent-length: 30000000\r\n";
    let half_a_head = send(&http, head);
    // Each sends a byte a second, so that none is sent away before the call below has been answered.
    let trickling: Vec<_> = (0..20).map(|_| send(&http, &format!("{head}\r\n{{"))).collect();
    std::thread::scope(|scope| {
        let call = scope.spawn(|| http.request("", "tools/list", json!({ "padding": " ".repeat(4_000_000) })).0);
        while !call.is_finished() {
            trickling.iter().for_each(|mut stream| stream.write_all(b" ").unwrap());
            std::thread::sleep(Duration::from_secs(1));
        }
        assert_eq!(call.join().unwrap(), 200);
    });
    assert!(trickling.into_iter().all(|stream| answer(stream).starts_with("HTTP/1.1 408")));
    assert!(!answer(half_a_head).contains("200"));
}

#[test]
fn only_a_listed_origin_may_read_answers() {
    let scratch = Scratch::new().with("IMAGE_FORENSICS_TOKEN", "sesame");
    let http = Http::start(&scratch, &["--allowed-origins", "https://app.test:443"]);
    let ask = |method: &str, origin: &str| {
        let wishes = "access-control-request-method: POST\r\naccess-control-request-headers: authorization,mcp-name";
        answer(send(
            &http,
            &format!("{method} /mcp HTTP/1.0\r\nhost: localhost\r\norigin: {origin}\r\n{wishes}\r\n\r\n"),
        ))
    };
    let (preflight, refusal) = (ask("OPTIONS", "https://app.test"), ask("POST", "https://app.test"));
    assert!(preflight.contains(" 200 ") && preflight.contains("allow-headers: authorization,mcp-name"), "{preflight}");
    assert!(refusal.contains(" 401 ") && refusal.contains("expose-headers: mcp-session-id"), "{refusal}");
    assert!([preflight, refusal].iter().all(|answer| answer.contains("allow-origin: https://app.test\r\n")));
    for origin in ["https://other.test", "http://localhost:5173"] {
        assert!(!ask("OPTIONS", origin).contains("allow-origin"), "{origin}");
    }
}

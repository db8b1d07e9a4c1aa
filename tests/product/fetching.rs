//! Downloads, against servers of our own on loopback.

use crate::loopback::{Request, listen, respond, serve};
use crate::support::{Scratch, assert_has, assert_mentions, bytes, fixture};
use crate::tls;
use serde_json::json;
use std::io::{Read, Write};

fn scratch() -> Scratch {
    Scratch::new().with("IMAGE_FORENSICS_PRIVATE_HOSTS", "127.0.0.1")
}

#[test]
fn a_download_sends_our_name_and_nothing_about_where_it_was_before() {
    let (url, requests) = serve(|request, _, stream| match request.target() {
        "/start" => respond(stream, 302, "location: /photo\r\nset-cookie: a=b\r\n", b""),
        _ => respond(stream, 200, "content-type: image/png\r\n", &bytes("photo.jpg")),
    });
    let facts = scratch().server().on("image_facts", &format!("{}/start", url.replace("//", "//me:hunter2@")));
    assert_eq!(facts["data"]["format"], "JPEG");
    assert_mentions(&facts["meta"]["warnings"], "Content-Type");
    assert!(facts["meta"]["final_url"].as_str().unwrap().ends_with("/photo") && !facts.to_string().contains("hunter2"));
    let last = requests.lock().unwrap()[1].clone();
    assert!(last.header("user-agent").unwrap().starts_with("image-forensics/"));
    assert_eq!((last.header("referer"), last.header("cookie")), (None, None));
}

#[test]
fn failures_have_their_codes() {
    let (url, _) = serve(|request, _, mut stream| match request.target() {
        "/login" => respond(stream, 302, "location: /page\r\n", b""),
        "/page" => respond(stream, 200, "content-type: text/html\r\n", b"<!DOCTYPE html><html></html>"),
        "/loop" => respond(stream, 302, "location: /loop\r\n", b""),
        "/file" => respond(stream, 302, &format!("location: file://{}\r\n", fixture("photo.jpg")), b""),
        "/busy" => respond(stream, 429, "retry-after: 7\r\n", b""),
        "/silent" => _ = stream.read(&mut [0]),
        "/endless" => {
            _ = stream
                .write_all(b"HTTP/1.1 200 OK\r\n\r\n")
                .and_then(|()| std::io::copy(&mut std::io::repeat(0), &mut stream))
        }
        "/packed" => {
            let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
            packer.write_all(&[0; 300_000]).unwrap();
            respond(stream, 200, "content-encoding: gzip\r\n", &packer.finish().unwrap());
        }
        _ => respond(stream, 404, "", b""),
    });
    let scratch = scratch().with("MAX_IMAGE_BYTES", "200000").with("REQUEST_TIMEOUT", "3");
    let mut server = scratch.server();
    for (path, code, cause) in [
        ("login", "INVALID_INPUT", &*format!("HTML page, which we do not decode. It came from {url}/page")),
        ("loop", "UPSTREAM_ERROR", "redirects"),
        ("file", "INVALID_INPUT", "redirects"),
        ("busy", "RATE_LIMITED", "7 seconds"),
        ("silent", "TIMEOUT", "REQUEST_TIMEOUT"),
        ("endless", "INVALID_INPUT", "MAX_IMAGE_BYTES"),
        ("packed", "INVALID_INPUT", "MAX_IMAGE_BYTES"),
        ("missing", "UPSTREAM_ERROR", "404"),
    ] {
        let error = &server.on("image_facts", &format!("{url}/{path}"))["error"];
        assert_eq!(error["code"], code, "{path}");
        assert_mentions(&error["message"], cause);
    }
    assert_has(
        &server.on("image_facts", "invalid-url")["error"],
        json!({ "code": "INVALID_INPUT", "details": { "field": "url", "value": "invalid-url" } }),
    );
}

#[test]
fn a_private_address_is_refused_on_every_hop_and_no_proxy_is_asked() {
    let (inner, reached) = serve(|_, _, stream| respond(stream, 200, "", &bytes("photo.jpg")));
    let (outer, _) =
        serve(|request, _, stream| respond(stream, 302, &format!("location: {}\r\n", &request.target()[1..]), b""));
    let scratch = Scratch::new().with("IMAGE_FORENSICS_PRIVATE_HOSTS", &outer[7..]).with("HTTP_PROXY", &inner);
    let mut server = scratch.server();
    for host in ["127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"] {
        let target = inner.replace("127.0.0.1", host);
        for url in [format!("{outer}/{target}"), target] {
            assert_has(
                &server.on("image_facts", &url)["error"],
                json!({ "code": "INVALID_INPUT", "details": { "setting": "IMAGE_FORENSICS_PRIVATE_HOSTS" } }),
            );
        }
    }
    assert!(reached.lock().unwrap().is_empty());
    assert_eq!(self::scratch().server().on("image_facts", &format!("{outer}/{inner}"))["ok"], true);
}

#[test]
fn cancelling_a_call_ends_its_download() {
    let (events, seen) = std::sync::mpsc::channel();
    let (url, _) = serve(move |_, _, mut stream| {
        events.send("asked").unwrap();
        let _ = stream.read(&mut [0]);
        events.send("closed").unwrap();
    });
    let scratch = scratch().with("REQUEST_TIMEOUT", "3600");
    let mut server = scratch.server();
    server.send(json!({ "id": "slow", "method": "tools/call", "params": { "name": "image_facts", "arguments": { "url": url } } }));
    assert_eq!(seen.recv(), Ok("asked"));
    server.send(json!({ "method": "notifications/cancelled", "params": { "requestId": "slow" } }));
    assert_eq!(seen.recv_timeout(std::time::Duration::from_secs(60)), Ok("closed"));
}

/// Its first label is longer than DNS allows, so no look-up leaves this machine.
const UNKNOWN_HOST: &str = "a-name-that-only-the-proxy-knows-and-that-is-too-long-to-be-looked-up.test";

#[test]
fn the_proxy_setting_carries_downloads_but_none_to_a_private_address() {
    let (proxy, asked) = serve(|request, _, stream| match request.target().ends_with("/inward") {
        true => respond(stream, 302, "location: http://127.0.0.1:1/\r\n", b""),
        false => respond(stream, 200, "", &bytes("photo.jpg")),
    });
    let scratch = Scratch::new().with("IMAGE_FORENSICS_PROXY", &proxy.replace("//", "//me:hunter2@"));
    let (mut server, url) = (scratch.server(), format!("http://{UNKNOWN_HOST}/a.jpg"));
    assert_eq!(server.on("image_facts", &url)["data"]["width"], 640);
    for url in [&proxy, &proxy.replace("127.0.0.1", "localhost"), &url.replace("a.jpg", "inward")] {
        assert_eq!(server.on("image_facts", url)["error"]["details"]["setting"], "IMAGE_FORENSICS_PRIVATE_HOSTS");
    }
    let asked = asked.lock().unwrap();
    assert!(asked.len() == 2 && asked[0].target() == url && asked[0].header("proxy-authorization").is_some());
    assert!(!scratch.run(&["--help"]).1.contains("hunter2"));
}

/// Serves the photo over TLS for `localhost`, and ends without `close_notify`. `/cut` declares a greater length.
fn abrupt_host() -> (Scratch, String) {
    let (scratch, authority) =
        (Scratch::new().with("IMAGE_FORENSICS_PRIVATE_HOSTS", "localhost"), tls::Authority::new());
    scratch.file("../roots/test.pem", authority.pem());
    let url = listen(move |stream| {
        let mut stream = authority.accept("localhost", stream);
        let length = if Request::read(&mut stream).target() == "/cut" { "content-length: 999999\r\n" } else { "" };
        let _ =
            stream.write_all(&[format!("HTTP/1.1 200 OK\r\n{length}\r\n").as_bytes(), &bytes("photo.jpg")].concat());
    });
    (scratch, url.replace("http://127.0.0.1", "https://localhost"))
}

#[test]
fn a_download_without_close_notify_is_read_unless_it_is_known_to_be_cut() {
    let (scratch, url) = abrupt_host();
    let scratch = scratch.with("SSL_CERT_FILE", "$ROOT/roots/test.pem");
    let mut server = scratch.server();
    let whole = server.on("image_facts", &url);
    assert_eq!(whole["data"]["file_size_bytes"], bytes("photo.jpg").len());
    assert_mentions(&whole["meta"]["warnings"], "gave no length");
    assert_eq!(server.on("image_facts", &format!("{url}/cut"))["error"]["code"], "UPSTREAM_ERROR");
}

#[test]
#[cfg(unix)]
fn the_folders_of_certificates_may_be_a_list() {
    let (scratch, url) = abrupt_host();
    assert_eq!(scratch.run(&["facts", &url]).0, 2);
    assert_eq!(scratch.with("SSL_CERT_DIR", "$ROOT/absent:$ROOT/roots").run(&["facts", &url]).0, 0);
}

//! The NeuroVerify tools of the shipped binary. Every request ends at a loopback proxy.
#![cfg(unix)]

use crate::loopback::{Requests, respond};
use crate::protocol::Http;
use crate::support::{Scratch, assert_has, bytes, fixture};
use serde_json::{Value, json};

pub const IMAGE: &str = "detect_image_authenticity";
const KEY: &str = "made-up-test-key-0000";

/// With `files/uploads/face.jpg`, and a service that scores it.
pub fn configured() -> (Scratch, Requests) {
    let scratch =
        Scratch::new().with("NEURALDEFEND_API_KEY", KEY).with("NEURALDEFEND_MCP_ALLOWED_DIRS", "$ROOT/files/uploads");
    scratch.file("uploads/face.jpg", bytes("other.jpg"));
    let vectors: Value = serde_json::from_slice(&bytes("neuroverify-vectors.json")).unwrap();
    crate::tls::intercept(scratch, move |_, stream| {
        respond(stream, 200, "", vectors["cases"][0]["replies"][0]["body"].to_string().as_bytes())
    })
}

#[test]
fn the_request_on_the_wire_is_the_specified_one() {
    let (scratch, requests) = configured();
    let scratch = scratch.with("NEURALDEFEND_BASE_URL", "https://elsewhere.test");
    let result = scratch.server().result(IMAGE, json!({ "file_path": scratch.path("uploads/face.jpg") }));
    assert_has(
        &result,
        json!({ "isError": false, "structuredContent": { "status": "success", "transactionId": "trx_img_0001" } }),
    );
    let request = requests.lock().unwrap()[0].clone();
    assert!(request.head.starts_with("POST /detect/image HTTP/1.1\n"));
    let headers = ["host", "x-api-key", "accept", "transfer-encoding", "expect"].map(|name| request.header(name));
    assert_eq!(headers, [Some("deepscan.neuraldefend.com"), Some(KEY), Some("application/json"), None, None]);
    let boundary = request.header("content-type").unwrap().strip_prefix("multipart/form-data; boundary=").unwrap();
    let head = format!(
        "--{boundary}\r\nContent-Disposition: form-data; name=\"file\"; filename=\"face.jpg\"\r\nContent-Type: image/jpeg\r\n\r\n"
    );
    assert_eq!(
        request.body,
        [head.as_bytes(), &bytes("other.jpg"), format!("\r\n--{boundary}--\r\n").as_bytes()].concat()
    );

    let (status, printed, _) = scratch.run(&["detect", "uploads/face.jpg"]);
    assert!(
        status == 0 && printed.contains("low risk, 1.8 out of 10") && printed.contains("does not prove"),
        "{printed}"
    );
    let (status, _, complaint) = scratch.with("SSL_CERT_FILE", "").run(&["detect", "uploads/face.jpg"]);
    assert!(status == 2 && complaint.contains("could not be reached") && requests.lock().unwrap().len() == 2);
}

#[test]
fn bad_configuration_stops_start_up() {
    for (name, value, message) in [
        ("API_KEY", " ", "NEURALDEFEND_API_KEY is required."),
        ("API_KEY", "kéy", "NEURALDEFEND_API_KEY must be printable ASCII."),
        ("MCP_ALLOWED_DIRS", "", "NEURALDEFEND_MCP_ALLOWED_DIRS is required."),
        ("MCP_ALLOWED_DIRS", "$ROOT:", "NEURALDEFEND_MCP_ALLOWED_DIRS contains an empty entry."),
        ("MCP_ALLOWED_DIRS", "uploads", "Every allowed directory must be an absolute path."),
        ("MCP_ALLOWED_DIRS", "$ROOT/absent", "Every allowed directory must exist."),
        (
            "MCP_ALLOWED_DIRS",
            "$ROOT/link/uploads",
            "Allowed directories cannot contain symlinks, junctions, or reparse points.",
        ),
        ("MCP_ALLOWED_DIRS", "/", "Filesystem roots cannot be allowed directories."),
        ("MCP_ALLOWED_DIRS", "$ROOT/roots.pem", "Every allowed path must be a directory."),
        ("MCP_ENVIRONMENT", "", "NEURALDEFEND_MCP_ENVIRONMENT must be either 'production' or 'staging'."),
        ("MCP_MAX_CONCURRENCY", "2.0", "NEURALDEFEND_MCP_MAX_CONCURRENCY must be a positive integer."),
        ("MCP_MAX_CONCURRENCY", "-1", "NEURALDEFEND_MCP_MAX_CONCURRENCY must be between 1 and 32."),
    ] {
        let scratch = configured().0.with(&format!("NEURALDEFEND_{name}"), value);
        std::os::unix::fs::symlink("files", scratch.root.join("link")).unwrap();
        assert_eq!(scratch.run(&["serve"]), (2, String::new(), format!("image-forensics: {message}\n")));
    }
}

#[test]
fn the_path_rules_hold_and_nothing_is_sent() {
    let (scratch, requests) = configured();
    std::os::unix::fs::symlink("face.jpg", scratch.path("uploads/link.jpg")).unwrap();
    std::fs::File::create(scratch.path("uploads/large.jpg")).unwrap().set_len((10 << 20) + 1).unwrap();
    assert!(std::process::Command::new("mkfifo").arg(scratch.path("uploads/pipe")).status().unwrap().success());
    let (mut server, outside) = (scratch.server(), "The media file is outside allowed directories.");
    for (path, message) in [
        ("a\0b".into(), "The media path is invalid."),
        ("uploads/face.jpg".into(), "The media path must be absolute."),
        (fixture("photo.jpg"), outside),
        (scratch.path("absent/a.jpg"), outside),
        (scratch.file("uploads2/a.jpg", "x"), outside),
        (scratch.path("uploads/../uploads2/a.jpg"), outside),
        (scratch.path("uploads/link.jpg"), "The media path cannot contain symlinks, junctions, or reparse points."),
        (scratch.path("uploads/absent.jpg"), "The media file does not exist."),
        (scratch.path("uploads/face.jpg/a"), "The media path cannot be inspected safely."),
        (scratch.path("uploads"), "The media path must identify a file."),
        (scratch.path("uploads/pipe"), "The media path must identify a regular file."),
        (scratch.file("uploads/empty.jpg", ""), "The media file is empty."),
        (scratch.path("uploads/large.jpg"), "The media file exceeds the allowed size."),
        (scratch.file("uploads/ ", "x"), "The media was rejected by local SDK validation."),
    ] {
        let expected = json!({ "billable": false, "error": { "code": "local_validation", "message": message } });
        assert_has(&server.result(IMAGE, json!({ "file_path": path }))["structuredContent"], expected);
    }
    let mut video = |frames| {
        server.result(
            "detect_video_authenticity",
            json!({ "file_path": scratch.path("uploads/face.jpg"), "max_frames": frames }),
        )
    };
    assert_eq!(video(json!(true))["structuredContent"]["error"]["code"], "local_validation");
    assert!(
        [json!(null), json!(7.5), json!("x")]
            .map(&mut video)
            .iter()
            .all(|result| result["isError"] == true && result.get("structuredContent").is_none())
    );
    assert!(requests.lock().unwrap().is_empty());
    video(json!("7"));
    assert_eq!(requests.lock().unwrap()[0].target(), "/detect/video?max_frames=7");
}

#[test]
fn over_http_the_tools_need_a_token() {
    for token in ["", "sesame"] {
        let scratch = configured().0.without_folders().with("IMAGE_FORENSICS_TOKEN", token);
        let http = Http::start(&scratch, &[]);
        let token = std::fs::read_to_string(scratch.root.join("cache/server/token")).unwrap_or(token.into());
        assert_eq!(http.request("", "tools/list", json!({})).0, 401);
        let (_, listed) = http.request(&format!("authorization: Bearer {}\r\n", token.trim()), "tools/list", json!({}));
        assert_eq!(listed["tools"].as_array().unwrap().len(), 15);
    }
}

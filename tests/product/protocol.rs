//! What MCP clients need, on stdio and over HTTP.

use crate::support::{Scratch, assert_has, assert_mentions, bytes, fixture};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Stdio};

fn lint(schema: &Value) {
    for (keyword, value) in schema.as_object().unwrap() {
        match keyword.as_str() {
            "type" => assert!(value.is_string()),
            "properties" => value.as_object().unwrap().values().for_each(lint),
            "items" => lint(value),
            other => assert!(
                ["description", "default", "enum", "minimum", "maximum", "required"].contains(&other),
                "{other}"
            ),
        }
    }
    assert!(schema["type"].is_string() && (schema["type"] != "array" || schema["items"].is_object()));
}

#[test]
fn the_tool_list_is_plain_and_needs_no_compilation() {
    let scratch = Scratch::new().with("IMAGE_FORENSICS_CACHE_DIR", "$ROOT/cold");
    let listed = scratch.server().request("tools/list", json!({}));
    let tools = listed["tools"].as_array().unwrap();
    assert_eq!(tools.len(), 13);
    for tool in tools {
        lint(&tool["inputSchema"]);
        tool.get("outputSchema").into_iter().for_each(lint);
        let name = tool["name"].as_str().unwrap();
        assert_eq!(tool.get("outputSchema").is_none(), ["diff_images", "view_image"].contains(&name));
        let writers = ["diff_images", "compare_images", "review_folder", "diff_folders"];
        assert_eq!(tool["annotations"]["readOnlyHint"], !writers.contains(&name));
    }
    // Compiling has begun in the background, and takes many seconds.
    let cached = std::fs::read_dir(scratch.root.join("cold/components")).into_iter().flatten().flatten();
    assert!(cached.map(|entry| entry.path()).all(|path| path.extension().is_none_or(|kind| kind != "cwasm")));
}

#[test]
fn results_have_the_shapes_that_clients_keep() {
    let scratch = Scratch::new();
    let mut server = scratch.server();
    for (url, is_error) in [(fixture("photo.jpg"), false), (fixture("absent.jpg"), true)] {
        let result = server.result("image_facts", json!({ "url": url }));
        assert_has(
            &result,
            json!({ "isError": is_error, "structuredContent": serde_json::from_str::<Value>(result["content"][0]["text"].as_str().unwrap()).unwrap() }),
        );
    }
    let picture = server.result("view_image", json!({ "url": fixture("photo.jpg") }));
    assert_has(&picture["content"], json!([{ "type": "text" }, { "type": "image" }]));
    assert!(picture.get("structuredContent").is_none());
}

#[test]
fn numbers_and_flags_may_come_as_text() {
    let scratch = Scratch::new();
    let (mut server, a, b) = (scratch.server(), fixture("page-before.png"), fixture("page-after.png"));
    let plain = server.call("diff_images", json!({ "url_a": a, "url_b": b, "threshold": 0.2, "include_aa": true, "ignore_regions": [{ "x": 5, "y": 0, "width": 90, "height": 300 }] }));
    let loose = server.call("diff_images", json!({ "url_a": a, "url_b": b, "threshold": "0.2", "include_aa": "true", "ignore_regions": [{ "x": "5", "y": 0.0, "width": 90.0, "height": "300" }], "allign": false }));
    assert_has(&loose, json!({ "ok": true, "data": plain["data"] }));
    assert_mentions(&loose["meta"]["warnings"], "allign");
}

#[test]
fn prompts_and_progress_reach_the_client() {
    let scratch = Scratch::new();
    let mut server = scratch.server();
    assert_has(
        &server.request("prompts/list", json!({}))["prompts"],
        json!([{ "name": "verify_photo" }, { "name": "review_claim_folder" }, { "name": "check_ui_change" }]),
    );
    assert_mentions(
        &server.request("prompts/get", json!({ "name": "verify_photo", "arguments": { "url": "/a.jpg" } }))["messages"],
        "/a.jpg",
    );
    server.request("tools/call", json!({ "name": "inspect_image", "arguments": { "url": fixture("edited.jpg"), "depth": "full" }, "_meta": { "progressToken": "t" } }));
    assert_has(
        &server.notifications[0],
        json!({ "method": "notifications/progress", "params": { "progressToken": "t" } }),
    );
}

/// With its address.
pub struct Http(Child, pub String);

impl Http {
    pub fn start(scratch: &Scratch, arguments: &[&str]) -> Self {
        let mut child = scratch
            .command()
            .args(["serve", "--http", "--port", "0"])
            .args(arguments)
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let lines = BufReader::new(child.stderr.as_mut().unwrap()).lines();
        let address = lines
            .map(Result::unwrap)
            .find_map(|line| Some(line.strip_prefix("Listening on http://")?.replace("/mcp", "")))
            .unwrap();
        Self(child, address)
    }

    /// One request of the stateless revision: its status, and the last message of its answer.
    pub fn request(&self, headers: &str, method: &str, mut params: Value) -> (u16, Value) {
        let name = params["name"].as_str().map(|name| format!("mcp-name: {name}\r\n")).unwrap_or_default();
        params["_meta"] = json!({ "io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": { "elicitation": { "form": {} } } });
        let body = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }).to_string();
        let host = if headers.contains("\nhost:") { "" } else { "host: localhost\r\n" };
        let fixed = "accept: application/json, text/event-stream\r\ncontent-type: application/json\r\nmcp-protocol-version: 2026-07-28";
        let mut stream = std::net::TcpStream::connect(&self.1).unwrap();
        stream.write_all(format!("POST /mcp HTTP/1.0\r\n{host}{headers}{name}{fixed}\r\nmcp-method: {method}\r\ncontent-length: {}\r\n\r\n{body}", body.len()).as_bytes()).unwrap();
        let mut answer = String::new();
        let _ = stream.read_to_string(&mut answer);
        let message =
            answer.lines().rev().find_map(|line| serde_json::from_str::<Value>(line.trim_start_matches("data: ")).ok());
        (answer[9..12].parse().unwrap(), message.unwrap_or_default()["result"].clone())
    }
}

impl Drop for Http {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[test]
fn http_checks_host_origin_and_token() {
    let scratch = Scratch::new().with("IMAGE_FORENSICS_TOKEN", "sesame");
    let http = Http::start(&scratch, &["--allowed-hosts", "proxy.test"]);
    for (headers, status) in [
        ("", 200),
        ("host: proxy.test\r\n", 200),
        ("origin: http://localhost:5173\r\n", 200),
        ("host: evil.test\r\n", 403),
        ("origin: https://evil.test\r\n", 403),
    ] {
        assert_eq!(
            http.request(&format!("authorization: Bearer sesame\r\n{headers}"), "tools/list", json!({})).0,
            status,
            "{headers}"
        );
    }
    for headers in ["", "authorization: Bearer sesam\r\n"] {
        assert_eq!(http.request(headers, "tools/list", json!({})).0, 401);
    }
    let (status, _, complaint) = Scratch::new().run(&["serve", "--http", "--bind", "192.0.2.1"]);
    assert!(status == 2 && complaint.contains("IMAGE_FORENSICS_TOKEN"));
}

#[test]
fn a_large_data_url_passes_over_http_and_is_not_echoed() {
    let scratch = Scratch::new().without_folders();
    let url =
        format!("data:image/jpeg;base64,{}", BASE64_STANDARD.encode([bytes("photo.jpg"), vec![0; 5 << 20]].concat()));
    let (_, result) = Http::start(&scratch, &[]).request(
        "",
        "tools/call",
        json!({ "name": "image_facts", "arguments": { "url": url } }),
    );
    assert_eq!(result["structuredContent"]["data"]["width"], 640);
    assert!(result.to_string().len() < 2000);
}

#[test]
#[cfg(unix)]
fn a_call_under_way_is_answered_before_shutdown() {
    let scratch = Scratch::new().without_folders().with("IMAGE_FORENSICS_PRIVATE_HOSTS", "127.0.0.1");
    let mut http = Http::start(&scratch, &[]);
    let pid = rustix::process::Pid::from_child(&http.0);
    let (url, _) = crate::loopback::serve(move |_, _, stream| {
        rustix::process::kill_process(pid, rustix::process::Signal::TERM).unwrap();
        std::thread::sleep(std::time::Duration::from_millis(500));
        crate::loopback::respond(stream, 200, "", &bytes("photo.jpg"));
    });
    assert_eq!(
        http.request("", "tools/call", json!({ "name": "image_facts", "arguments": { "url": url } })).1["isError"],
        false
    );
    assert!(http.0.wait().unwrap().success());
}

#[test]
#[cfg(unix)]
fn a_server_with_folders_makes_a_private_token_and_one_for_urls_stays_open() {
    use std::os::unix::fs::PermissionsExt;
    let (scratch, open) = (Scratch::new(), Scratch::new().without_folders());
    assert_eq!(Http::start(&open, &[]).request("", "tools/list", json!({})).0, 200);
    let (http, file) = (Http::start(&scratch, &[]), scratch.root.join("cache/server/token"));
    let header = format!("authorization: Bearer {}\r\n", std::fs::read_to_string(&file).unwrap().trim());
    assert_eq!(["", &header].map(|header| http.request(header, "tools/list", json!({})).0), [401, 200]);
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(Http::start(&scratch, &[]).request(&header, "tools/list", json!({})).0, 200, "it outlives a restart");
    std::fs::set_permissions(&file, PermissionsExt::from_mode(0o644)).unwrap();
    assert_eq!(
        Http::start(&scratch, &[]).request(&header, "tools/list", json!({})).0,
        401,
        "others could have read it"
    );
}

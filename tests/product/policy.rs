//! The gate before every tool call. Real clients answer approvals in `tests/clients`.
#![cfg(unix)]

use crate::protocol::Http;
use crate::support::{Scratch, assert_has, assert_mentions, fixture};
use crate::uploads::{IMAGE, configured};
use serde_json::{Value, json};

fn with_policy(scratch: Scratch, policy: &str) -> Scratch {
    let path = scratch.file("../policy.toml", policy);
    scratch.with("IMAGE_FORENSICS_POLICY", &path)
}

const POLICY: &str = r#"
audit_log = "audit.jsonl"
[tools.extract_exif]
action = "deny"
reason = "Locations are not to be read here."
[tools.image_facts]
rate_limit = { max = 1, window = 600 }
[tools.detect_image_authenticity]
action = "require_approval"
"#;

#[test]
fn calls_are_denied_limited_and_recorded() {
    let (scratch, requests) = configured();
    let (scratch, photo) = (with_policy(scratch, POLICY), fixture("photo.jpg"));
    let mut server = scratch.server();
    assert_has(
        &server.on("extract_exif", &photo)["error"],
        json!({ "code": "POLICY_DENIED", "details": { "reason": "Locations are not to be read here." } }),
    );
    let sha256 = server.on("image_hashes", &photo)["data"]["sha256"].clone();
    assert_eq!(server.on("image_facts", &photo)["ok"], true);
    let limited = &server.on("image_facts", &photo)["error"];
    assert!(limited["code"] == "RATE_LIMITED" && limited["details"]["retry_after_seconds"].as_u64() > Some(0));
    let unasked = server.result(IMAGE, json!({ "file_path": scratch.path("uploads/face.jpg") }));
    assert_has(&unasked["structuredContent"], json!({ "billable": false, "error": { "code": "local_validation" } }));
    assert!(requests.lock().unwrap().is_empty());
    let log = std::fs::read_to_string(scratch.root.join("audit.jsonl")).unwrap();
    let expected = json!([{ "tool": "extract_exif", "decision": "denied" }, { "input_sha256": [sha256] }, { "decision": "allowed" }, { "decision": "rate_limited" }, { "decision": "approval_unavailable" }]);
    assert_has(&log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).collect(), expected);
    assert!(!log.contains('/'));
    assert_eq!(scratch.server().on("image_facts", &photo)["ok"], true, "another session has its own count");
}

#[test]
fn without_a_session_limits_hold_and_an_approval_serves_once_for_one_call() {
    let (scratch, requests) = configured();
    let scratch = with_policy(scratch, POLICY).with("IMAGE_FORENSICS_TOKEN", "sesame");
    let http = Http::start(&scratch, &[]);
    let call = |params: Value| http.request("authorization: Bearer sesame\r\n", "tools/call", params).1;
    let facts =
        || call(json!({ "name": "image_facts", "arguments": { "url": fixture("photo.jpg") } }))["isError"].clone();
    assert_eq!([facts(), facts()], [false, true]);

    let (face, other) = (scratch.path("uploads/face.jpg"), scratch.file("uploads/other.jpg", "x"));
    let ask = || call(json!({ "name": IMAGE, "arguments": { "file_path": face } }));
    let answer = |path: &str, state: &Value, content: Value| {
        let responses = json!({ "approval": { "action": "accept", "content": content } });
        call(json!({ "name": IMAGE, "arguments": { "file_path": path }, "requestState": state, "inputResponses": responses }))["isError"].clone()
    };
    let accept = |path: &str, state: &Value| answer(path, state, json!({ "approve": true }));
    for content in [json!({}), json!({ "approve": false }), json!({ "approve": "false" })] {
        assert_eq!(answer(&face, &ask()["requestState"], content), true);
    }
    let question = ask();
    for part in [
        IMAGE,
        &face,
        &format!("{} bytes", std::fs::metadata(&face).unwrap().len()),
        "deepscan.neuraldefend.com",
        "billed",
        r#""required":["approve"]"#,
    ] {
        assert_mentions(&question["inputRequests"], part);
    }
    assert_eq!([accept(&face, &json!("forged")), accept(&other, &ask()["requestState"])], [true, true]);
    assert_eq!([accept(&face, &question["requestState"]), accept(&face, &question["requestState"])], [false, true]);
    let stale = ask();
    scratch.file("uploads/face.jpg", "swapped");
    assert_eq!(accept(&face, &stale["requestState"]), true);
    assert_eq!(requests.lock().unwrap().len(), 1);
    assert!(std::fs::read_to_string(scratch.root.join("audit.jsonl")).unwrap().contains("trx_img_0001"));
}

#[test]
fn a_mistake_in_the_file_stops_start_up_and_names_its_line() {
    for policy in [
        "\n[tools.extract_exiff]",
        "[tools.extract_exif]\nacton = 'deny'",
        "\ndefault = 'maybe'",
        "[tools.image_facts]\nrate_limit = { max = 0, window = 1 }",
    ] {
        let (status, _, complaint) = with_policy(Scratch::new(), policy).run(&["serve"]);
        assert!(status == 2 && complaint.contains("line 2"), "{complaint}");
    }
}

#[test]
fn an_upload_that_is_cancelled_once_sent_is_logged_with_its_digest() {
    let (received, has_arrived) = std::sync::mpsc::channel();
    let (scratch, _) = crate::tls::intercept(configured().0, move |_, _| {
        received.send(()).unwrap();
        std::thread::park();
    });
    let scratch = with_policy(scratch, "audit_log = 'audit.jsonl'");
    let (mut server, face) = (scratch.server(), scratch.path("uploads/face.jpg"));
    server.send(json!({ "id": "paid", "method": "tools/call", "params": { "name": IMAGE, "arguments": { "file_path": face } } }));
    has_arrived.recv().unwrap();
    server.send(json!({ "method": "notifications/cancelled", "params": { "requestId": "paid" } }));
    let sha256 = server.on("image_hashes", &face)["data"]["sha256"].clone();
    let line = loop {
        let log = std::fs::read_to_string(scratch.root.join("audit.jsonl")).unwrap();
        if let Some(line) = log.lines().find(|line| line.contains(IMAGE)) {
            break serde_json::from_str(line).unwrap();
        }
        server.request("ping", json!({}));
    };
    assert_has(&line, json!({ "outcome": "cancelled", "input_sha256": [sha256] }));
}

#[test]
fn a_policy_withholds_positions_from_every_tool() {
    let place = "<e:GPSLatitude>12,34.5N</e:GPSLatitude><e:GPSLongitude>45,0E</e:GPSLongitude>\
        <p:City xmlns:p='http://ns.adobe.com/photoshop/1.0/'>Exampleton</p:City>";
    let deny = "[tools.extract_exif]\naction = \"deny\"";
    for (policy, is_withheld) in
        [("withhold = [\"positions\"]", true), (deny, true), (&format!("withhold = []\n{deny}"), false)]
    {
        let scratch = with_policy(Scratch::new(), policy);
        let photo = scratch.file("case/a.jpg", crate::files::jpeg_with_xmp(place));
        let clip = scratch.file("case/b.mov", crate::support::bytes("parts/hevc.mov"));
        // The command line passes no gate, and what it leaves in the index must not get out either.
        assert!(scratch.run(&["review", "case", "--json"]).1.contains("12.575"));
        let (mut server, case) = (scratch.server(), scratch.path("case"));
        let answers = [
            server.on("inspect_image", &photo),
            server.on("extract_exif", &clip),
            server.call("extract_exif", json!({ "url": photo, "all_tags": true })),
            server.call(
                "review_folder",
                json!({ "directory": case, "csv_path": scratch.path("a.csv"), "report_path": scratch.path("a.html") }),
            ),
            server.call(
                "review_folder",
                json!({ "directory": case, "near": { "latitude": 0, "longitude": 0, "radius_km": 1 } }),
            ),
        ];
        let written = ["a.csv", "a.html"].map(|name| std::fs::read_to_string(scratch.path(name)).unwrap());
        let all = format!("{answers:?}{written:?}");
        let told = ["12.575", "Exampleton", "68.25", "km from"].map(|part| all.contains(part));
        assert_eq!(told, [!is_withheld; 4], "{policy}");
    }
}

#[test]
fn a_policy_withholds_pictures_from_every_tool() {
    for (policy, is_withheld) in
        [("withhold = [\"pictures\"]", true), ("[tools.view_image]\naction = \"deny\"", true), ("", false)]
    {
        let (scratch, [a, b]) =
            (with_policy(Scratch::new(), policy), ["page-before.png", "page-after.png"].map(fixture));
        let mut server = scratch.server();
        let results = [
            server.result("view_image", json!({ "url": a })),
            server.result("diff_images", json!({ "url_a": a, "url_b": b })),
        ];
        assert_eq!(results.each_ref().map(|result| result["content"][1].is_null()), [is_withheld; 2], "{policy}");
        assert_eq!(results[1]["isError"], false);
        server.call("diff_images", json!({ "url_a": a, "url_b": b, "output_path": scratch.path("diff.png") }));
        server.call("review_folder", json!({ "directory": scratch.path(""), "report_path": scratch.path("a.html") }));
        assert_eq!(server.call("compare_images", json!({ "image1_path": a, "image2_path": b }))["success"], true);
        let written = ["files/diff.png", "files/a.html", "output"].map(|name| scratch.root.join(name).exists());
        assert_eq!(written, [!is_withheld; 3], "{policy}");
    }
}

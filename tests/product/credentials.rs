//! Content Credentials and the trust lists.

use crate::files::jpeg_with_xmp;
use crate::loopback::respond;
use crate::support::{Scratch, assert_has, assert_mentions, bytes, fixture};
use serde_json::json;

const TOOL: &str = "verify_content_credentials";

#[test]
fn the_states_are_kept_apart() {
    let (scratch, signed) = (Scratch::new(), fixture("signed.jpg"));
    let mut server = scratch.server();
    let valid = server.on(TOOL, &signed);
    assert_has(
        &valid["data"],
        json!({ "state": "valid", "ai_declared": true, "signer": { "common_name": "Test signer" }, "actions": [{ "action": "c2pa.created" }] }),
    );
    assert_mentions(&valid["data"]["summary"], "not tampering");
    assert_mentions(&valid["meta"]["warnings"], "trust update");
    scratch.file("../trust/C2PA-TSA-TRUST-LIST.pem", bytes("test-ca.pem"));
    assert_eq!(server.on(TOOL, &signed)["data"]["state"], "valid", "a time-stamp anchor vouches for no signer");
    scratch.file(
        "../trust/ours.pem",
        format!("\u{feff}{}", String::from_utf8(bytes("test-ca.pem")).unwrap().replace('\n', "\r\n")),
    );
    assert_has(&server.on(TOOL, &signed)["data"], json!({ "state": "trusted", "failure_codes": [] }));

    let mut flipped = bytes("signed.jpg");
    *flipped.iter_mut().rev().skip(50).find(|byte| **byte < 0x80).unwrap() ^= 1;
    let invalid = server.on(TOOL, &scratch.file("flipped.jpg", flipped));
    assert_has(&invalid["data"], json!({ "state": "invalid", "failure_codes": ["assertion.dataHash.mismatch"] }));
    assert_mentions(&invalid["data"]["summary"], "changed after it was signed");

    let (url, requests) = crate::loopback::serve(|_, _, stream| respond(stream, 404, "", b""));
    let remote =
        scratch.file("remote.jpg", jpeg_with_xmp(&format!("<dcterms:provenance>{url}/manifest</dcterms:provenance>")));
    assert_has(
        &server.on(TOOL, &remote)["data"],
        json!({ "state": "remote", "remote_url": format!("{url}/manifest") }),
    );
    assert!(requests.lock().unwrap().is_empty());
    assert_eq!(server.on(TOOL, &fixture("photo.jpg"))["data"]["state"], "absent");
    let mut garbled = bytes("signed.jpg");
    let claim = garbled.windows(13).position(|label| label == b"c2pa.claim.v2").unwrap();
    garbled[claim + 22..claim + 60].fill(0x1c);
    assert_eq!(server.on(TOOL, &scratch.file("garbled.jpg", garbled))["data"]["state"], "unreadable");
}

#[test]
fn an_update_replaces_all_lists_or_none() {
    let scratch = Scratch::new();
    let own = scratch.file("../trust/own.cfg", "1.2.3");
    let update = |scratch, anchors: Vec<u8>| {
        let (scratch, requests) =
            crate::tls::intercept(scratch, move |request, stream| match request.target().rsplit('/').next().unwrap() {
                "store.cfg" => respond(stream, 200, "", b"// e-mail\n1.3.6.1.5.5.7.3.4\n"),
                "anchors.pem" => respond(stream, 200, "", &anchors),
                _ => respond(stream, 200, "", &bytes("test-ca.pem")),
            });
        let (status, _, complaint) = scratch.run(&["trust", "update"]);
        assert_eq!(
            requests.lock().unwrap()[0].target(),
            "/c2pa-org/conformance-public/refs/heads/main/trust-list/C2PA-TRUST-LIST.pem"
        );
        let files = std::fs::read_dir(scratch.root.join("trust")).unwrap().count();
        (scratch, (status, complaint.contains("anchors.pem"), files))
    };
    let (scratch, outcome) = update(scratch, b"<html>Sign in</html>".into());
    assert_eq!(outcome, (2, true, 1));
    let (scratch, outcome) = update(scratch, bytes("test-ca.pem"));
    assert_eq!((outcome, std::fs::read_to_string(own).unwrap()), ((0, false, 5), "1.2.3".into()));
    assert_eq!(scratch.server().on(TOOL, &fixture("signed.jpg"))["data"]["state"], "trusted");
}

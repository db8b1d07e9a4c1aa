//! Content Credentials and the trust lists.

use crate::files::{MAKE, Tag, jpeg_with_xmp, text_chunk, tiff, with_segment};
use crate::loopback::respond;
use crate::support::{Scratch, assert_has, assert_mentions, bytes, fixture};
use serde_json::{Value, json};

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

/// With the test authority on a list, and these further files of `fixtures/credentials` under other names.
fn trusting(lists: &[(&str, &str)]) -> Scratch {
    let scratch = Scratch::new();
    scratch.file("../trust/ours.pem", bytes("test-ca.pem"));
    lists.iter().for_each(|(name, source)| _ = scratch.file(&format!("../trust/{name}"), signed(source)));
    scratch
}

fn signed(name: &str) -> Vec<u8> {
    bytes(&format!("credentials/{name}"))
}

fn verify(scratch: &Scratch, name: &str) -> Value {
    scratch.server().on(TOOL, &fixture(&format!("credentials/{name}")))["data"].clone()
}

fn position(file: &[u8], part: &[u8]) -> usize {
    file.windows(part.len()).position(|own| own == part).unwrap()
}

/// Where the manifest's segment or chunk lies.
fn manifest_range(file: &[u8]) -> std::ops::Range<usize> {
    if file.starts_with(b"\x89PNG") {
        let start = position(file, b"caBX") - 4;
        return start..start + 12 + u32::from_be_bytes(*file[start..].first_chunk().unwrap()) as usize;
    }
    let start = position(file, b"\xff\xeb");
    start..start + 2 + usize::from(u16::from_be_bytes([file[start + 2], file[start + 3]]))
}

/// Cuts `room` bytes from the signature's padding, which nothing signs, and mends the lengths around it.
fn with_less_padding(file: &[u8], room: usize) -> Vec<u8> {
    let (mut file, manifest) = (file.to_vec(), manifest_range(file));
    let padding = file[..manifest.end].windows(5).rposition(|key| key == b"cpad\x59").unwrap() + 5;
    let mut shorten = |at: usize| {
        let length = u16::from_be_bytes([file[at], file[at + 1]]) - room as u16;
        file[at..at + 2].copy_from_slice(&length.to_be_bytes());
    };
    shorten(padding);
    shorten(manifest.start + 2);
    for at in manifest.start..padding {
        let length = u32::from_be_bytes(*file[at..].first_chunk().unwrap()) as usize;
        if matches!(&file[at + 4..at + 8], b"jumb" | b"cbor") && at + length == manifest.end {
            file[at..at + 4].copy_from_slice(&((length - room) as u32).to_be_bytes());
        }
    }
    file.drain(padding + 2..padding + 2 + room);
    file
}

#[test]
fn a_signature_that_leaves_part_of_the_file_uncovered_is_invalid_and_accuses_nobody() {
    let (scratch, honest) = (trusting(&[]), signed("camera.jpg"));
    let (exif, manifest) = ([b"Exif\0\0", &tiff(&[Tag::Text(MAKE, "Forged")])[..]].concat(), manifest_range(&honest));
    let segment = with_segment(b"..", 0xe1, &exif).split_off(2);
    let inserted = |at: usize| {
        let mut file = with_less_padding(&honest, segment.len());
        file.splice(at..at, segment.clone());
        file
    };
    // The manifest goes on in a second segment, which repeats 16 bytes of the first, with EXIF between them.
    let mut split = with_less_padding(&honest, segment.len() + 20);
    let (cut, end) = (manifest.start + 1000, manifest_range(&split).end);
    let second = [
        b"\xff\xeb",
        &((end - cut + 18) as u16).to_be_bytes(),
        &split[manifest.start + 4..][..4],
        &[0, 0, 0, 2],
        &split[manifest.start + 12..][..8],
    ]
    .concat();
    split.splice(cut..cut, [segment.clone(), second].concat());
    split[manifest.start + 2..][..2].copy_from_slice(&998u16.to_be_bytes());
    let (before, after) = (inserted(manifest.start), inserted(manifest.end - segment.len()));
    let mut server = scratch.server();
    for file in [before, after, split, signed("wide-exclusion.jpg"), signed("second-exclusion.jpg")] {
        let found = &server.on(TOOL, &scratch.file("a.jpg", file))["data"];
        assert_has(found, json!({ "state": "invalid", "fault": "uncovered" }));
        assert_mentions(&found["summary"], "leaves part of the file uncovered");
        assert!(!found["summary"].to_string().contains("changed"));
    }
    for name in ["camera.jpg", "plain.png", "raw.dng"] {
        assert_eq!(verify(&scratch, name)["state"], "trusted", "{name}");
    }
}

#[test]
fn no_change_outside_the_manifest_leaves_it_intact() {
    let scratch = trusting(&[]);
    let mut server = scratch.server();
    for (file, piece) in
        [(signed("camera.jpg"), b"\xff\xfe\0\x04hi".to_vec()), (signed("plain.png"), text_chunk("a", "b"))]
    {
        let manifest = manifest_range(&file);
        let later = (manifest.end..file.len()).step_by((file.len() - manifest.end) / 60);
        let places: Vec<_> = (0..manifest.start).chain(later).chain([file.len() - 1]).collect();
        let flipped = places.iter().map(|&at| [&file[..at], &[file[at] ^ 1], &file[at + 1..]].concat());
        let edges = [manifest.start, file.len()];
        let longer = places.iter().chain(&edges).map(|&at| [&file[..at], &piece, &file[at..]].concat());
        for (number, changed) in flipped.chain(longer).enumerate() {
            let state = &server.on(TOOL, &scratch.file("changed", changed))["data"]["state"];
            assert!(state != "valid" && state != "trusted", "change {number}");
        }
    }
}

#[test]
fn only_a_listed_time_stamp_authority_verifies_a_time_or_rescues_an_expired_certificate() {
    let (listed, as_signer) =
        (trusting(&[("tsa.pem", "time-stamp-ca.pem")]), trusting(&[("more.pem", "time-stamp-ca.pem")]));
    for version in [1, 2] {
        let [stamped, expired, composed] =
            ["stamped", "expired", "expired-ingredient"].map(|name| format!("{name}-v{version}.jpg"));
        for name in [&stamped, &expired] {
            assert_has(&verify(&listed, name), json!({ "state": "trusted", "signer": { "time_verified": true } }));
        }
        let found = verify(&as_signer, &stamped);
        assert_has(&found, json!({ "state": "trusted", "signer": { "time_verified": false } }));
        assert_mentions(&found["summary"], "time of signing is unverified");
        assert_has(&verify(&as_signer, &expired), json!({ "state": "invalid", "fault": "expired" }));
        let lapses = |scratch| verify(scratch, &composed)["ingredients"].to_string().contains("expired");
        assert!(!lapses(&listed) && (version == 2 || lapses(&as_signer)));
    }
    let mixed_list = trusting(&[("anchors.pem", "dedicated-ca.pem")]);
    assert_eq!(verify(&mixed_list, "stamped-by-dedicated-ca.jpg")["signer"]["time_verified"], true);
}

#[test]
fn a_signed_clip_or_drawing_is_verified_and_a_change_to_it_shows() {
    let scratch = Scratch::new();
    let mut server = scratch.server();
    for (name, mark, behind) in [("signed.mp4", &b"mdat"[..], 2000), ("signed.svg", b"<rect width=", 13)] {
        let mut file = bytes(&format!("parts/{name}"));
        let intact = json!({ "state": "valid", "signer": { "common_name": "Document signer" } });
        assert_has(&server.on(TOOL, &scratch.file(name, &file))["data"], intact);
        let at = file.windows(mark.len()).rposition(|own| own == mark).unwrap() + behind;
        file[at] ^= 1;
        let changed = json!({ "state": "invalid", "fault": "content_changed" });
        assert_has(&server.on(TOOL, &scratch.file(name, &file))["data"], changed);
    }
}

#[test]
fn the_ingredient_that_fails_is_named() {
    let (scratch, mut file) = (trusting(&[("tsa.pem", "time-stamp-ca.pem")]), signed("expired-ingredient-v2.jpg"));
    assert_eq!(verify(&scratch, "expired-ingredient-v2.jpg")["state"], "trusted");
    let in_ingredient = position(&file, b"digitalCapture");
    file[in_ingredient] = b'D';
    let found = &scratch.server().on(TOOL, &scratch.file("a.jpg", file))["data"];
    let ingredient = json!({ "signer_common_name": "Brief signer", "fails_now": true });
    assert_has(found, json!({ "state": "invalid", "fault": "ingredient", "ingredients": [ingredient] }));
    assert_mentions(&found["summary"], "sky.jpg");
}

#[test]
fn an_expired_home_made_certificate_could_be_anyones() {
    let stranger = Scratch::new();
    stranger.file("../trust/other.pem", signed("time-stamp-ca.pem"));
    for (scratch, name, state) in [
        (&stranger, "expired-v1.jpg", "invalid"),
        (&Scratch::new(), "expired-v2.jpg", "invalid"),
        (&Scratch::new(), "expired-v1.jpg", "valid"),
    ] {
        let found = verify(scratch, name);
        assert_eq!(found["state"], state);
        ["has expired", "anyone could have made them"].iter().for_each(|part| assert_mentions(&found["summary"], part));
    }
}

#[test]
fn honest_oddities_do_not_spoil_the_verdict() {
    let scratch = trusting(&[]);
    assert_has(
        &verify(&scratch, "no-organisation.jpg"),
        json!({ "state": "trusted", "signer": { "issuer": null, "common_name": "Lone signer" } }),
    );
    let found = verify(&scratch, "identity.jpg");
    assert_has(&found, json!({ "state": "trusted", "unchecked_identities": 1 }));
    assert_mentions(&found["summary"], "CAWG identity, which is unchecked");
}

#[test]
fn ai_and_watermarks_are_reported_when_declared() {
    let scratch = trusting(&[]);
    for (name, ai, watermark) in [
        ("composite.jpg", true, false),
        ("disclosure.jpg", true, false),
        ("synth-id.jpg", true, true),
        ("camera.jpg", false, false),
    ] {
        let found = verify(&scratch, name);
        assert_has(&found, json!({ "ai_declared": ai, "watermark_declared": watermark }));
        assert_eq!(found["summary"].to_string().contains("cannot read"), watermark);
        let finding = scratch.server().finding(&fixture(&format!("credentials/{name}")), "quick", "ai_metadata");
        assert_eq!(finding["result"] == "found", ai, "{name}");
    }
}

#[test]
#[cfg(unix)]
fn a_sidecar_is_read_only_from_an_allowed_folder_and_may_be_another_files() {
    let scratch = trusting(&[]);
    let mut server = scratch.server();
    assert_has(&verify(&scratch, "sidecar.jpg"), json!({ "state": "trusted", "from_sidecar": true }));
    scratch.file("a.jpg.c2pa", signed("sidecar.c2pa"));
    let finding = server.finding(&scratch.file("a.jpg", signed("sidecar.jpg")), "quick", "content_credentials");
    assert_eq!(finding["evidence"]["state"], "trusted");
    let other = &server.on(TOOL, &scratch.file("a.jpg", bytes("other.jpg")))["data"];
    assert_has(other, json!({ "state": "invalid", "fault": "sidecar_mismatch" }));
    std::os::unix::fs::symlink(scratch.file("../outside.c2pa", signed("sidecar.c2pa")), scratch.path("b.c2pa"))
        .unwrap();
    assert_eq!(server.on(TOOL, &scratch.file("b.jpg", signed("sidecar.jpg")))["data"]["state"], "absent");
}

#[test]
fn a_link_header_is_reported_and_not_followed() {
    let (url, requests) = crate::loopback::serve(|request, _, stream| {
        let relation = &request.target()[1..];
        respond(
            stream,
            200,
            &format!("link: </a.css>; rel=preload, </m.c2pa>; rel=\"{relation}\"\r\n"),
            &bytes("other.jpg"),
        )
    });
    let scratch = Scratch::new().with("IMAGE_FORENSICS_PRIVATE_HOSTS", "127.0.0.1");
    let mut server = scratch.server();
    assert_has(
        &server.on(TOOL, &format!("{url}/c2pa-manifest"))["data"],
        json!({ "state": "remote", "remote_url": format!("{url}/m.c2pa") }),
    );
    assert_eq!(server.on(TOOL, &format!("{url}/license"))["data"]["state"], "absent");
    assert_eq!(requests.lock().unwrap().len(), 2);
}

/// Serves `lists` by the end of their names, and 404 for any other.
fn list_hosts(scratch: Scratch, lists: Vec<(&'static str, Vec<u8>)>) -> (Scratch, crate::loopback::Requests) {
    crate::tls::intercept(scratch, move |request, stream| {
        match lists.iter().find(|(name, _)| request.target().ends_with(name)) {
            Some((_, list)) => respond(stream, 200, "", list),
            None => respond(stream, 404, "", b""),
        }
    })
}

#[test]
fn an_update_needs_the_official_lists_and_takes_what_there_is_of_the_interim_one() {
    let scratch = Scratch::new();
    let own = scratch.file("../trust/own.cfg", "1.2.3");
    let installed = |scratch: &Scratch| std::fs::read_dir(scratch.root.join("trust")).unwrap().count();
    let (scratch, _) = list_hosts(
        scratch,
        vec![("TSA-TRUST-LIST.pem", b"<html>Sign in</html>".into()), (".pem", bytes("test-ca.pem"))],
    );
    let (status, _, complaint) = scratch.run(&["trust", "update"]);
    assert_eq!((status, complaint.contains("C2PA-TSA-TRUST-LIST.pem"), installed(&scratch)), (2, true, 1));

    let (scratch, _) =
        list_hosts(scratch, vec![("LIST.pem", signed("time-stamp-ca.pem")), ("allowed.pem", signed("signer.pem"))]);
    let (status, printed, _) = scratch.run(&["trust", "update"]);
    assert_eq!((status, printed.contains("anchors.pem"), installed(&scratch)), (0, true, 4));
    assert_eq!(std::fs::read_to_string(own).unwrap(), "1.2.3");
    let found = verify(&scratch, "camera.jpg");
    assert_has(&found, json!({ "state": "trusted", "signer": { "trusted_by": "allowed.pem" } }));
    assert_mentions(&found["summary"], "the interim trust list");
    assert_eq!(verify(&scratch, "no-organisation.jpg")["state"], "valid");
}

#[test]
fn the_lists_are_fetched_unasked_only_with_the_setting_and_only_when_due() {
    let (scratch, requests) = list_hosts(Scratch::new(), vec![("LIST.pem", bytes("test-ca.pem"))]);
    let asked = || requests.lock().unwrap().len();
    assert_eq!((verify(&scratch, "camera.jpg")["state"].clone(), asked()), (json!("valid"), 0));
    let scratch = scratch.with("IMAGE_FORENSICS_TRUST_AUTO_UPDATE", "true");
    for _ in 0..2 {
        assert_mentions(&verify(&scratch, "camera.jpg")["summary"], "the official C2PA trust list");
        assert_eq!(asked(), 5);
    }
    let list = std::fs::File::open(scratch.root.join("trust/C2PA-TRUST-LIST.pem")).unwrap();
    list.set_modified(std::time::SystemTime::UNIX_EPOCH).unwrap();
    verify(&scratch, "camera.jpg");
    assert_eq!(asked(), 10);
}

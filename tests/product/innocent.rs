//! Honest claims that a review must not accuse, each beside the dishonest one that it must still flag.

use crate::files::Tag::{Directory, Text};
use crate::files::{EXIF_IFD, jpeg, jpeg_with_exif, scene};
use crate::review::flags;
use crate::support::{Scratch, assert_has, assert_mentions, bytes, fixture};
use base64::Engine;
use image::imageops;
use serde_json::{Value, json};

fn mail(date: &str, disposition: &str, picture: &[u8]) -> String {
    let picture = base64::engine::general_purpose::STANDARD.encode(picture);
    format!(
        "From: claimant@example.com\nDate: {date}\nSubject: Claim\nMIME-Version: 1.0\n\
         Content-Type: multipart/mixed; boundary=cut\n\n--cut\nContent-Type: text/plain\n\nPlease see below.\n--cut\n\
         Content-Type: image/jpeg\nContent-ID: <a>\nContent-Disposition: {disposition}; filename=a.jpg\n\
         Content-Transfer-Encoding: base64\n\n{picture}\n--cut--\n"
    )
}

fn review(scratch: &Scratch, mut arguments: Value) -> Value {
    arguments["directory"] = scratch.path("").into();
    scratch.server().call("review_folder", arguments)
}

const MARCH: &str = "Mon, 04 Mar 2024 09:00:00 +0100";

#[test]
fn a_banner_under_two_signatures_is_furniture_and_an_inline_photo_is_not() {
    let scratch = Scratch::new();
    let banner = jpeg(&imageops::resize(&scene(1), 600, 200, imageops::Lanczos3), 85);
    for (claims, picture) in [(["a", "b"], banner), (["c", "d"], jpeg(&scene(2), 85))] {
        for claim in claims {
            scratch.file(&format!("{claim}/m.eml"), mail(MARCH, "inline", &picture));
        }
    }
    assert_eq!(
        flags(&scratch, &review(&scratch, json!({}))),
        ["c/m.eml reused", "d/m.eml reused", "a/m.eml", "b/m.eml"]
    );
}

#[test]
fn a_shared_title_card_is_furniture_and_a_shared_clip_is_not() {
    let scratch = Scratch::new();
    scratch.file("a/clip.mp4", bytes("innocent/titled-21.mp4"));
    scratch.file("b/clip.mp4", bytes("innocent/titled-22.mp4"));
    assert_has(&review(&scratch, json!({}))["data"], json!({ "scanned": 4, "flagged_count": 0 }));
    scratch.file("c/clip.mp4", bytes("innocent/titled-22.mp4"));
    assert_eq!(
        flags(&scratch, &review(&scratch, json!({})))[..3],
        ["b/clip.mp4 reused", "c/clip.mp4 reused", "a/clip.mp4"]
    );
}

#[test]
fn the_later_e_mail_is_flagged_whatever_its_name() {
    let (scratch, photo) = (Scratch::new(), jpeg(&scene(3), 85));
    // By the clock on the wall this one is the earlier, but it was sent four hours later.
    scratch.file("a/m.eml", mail("Mon, 04 Mar 2024 07:00:00 -0500", "attachment", &photo));
    scratch.file("b/m.eml", mail(MARCH, "attachment", &photo));
    assert_eq!(flags(&scratch, &review(&scratch, json!({}))), ["a/m.eml reused", "b/m.eml"]);
}

#[test]
fn a_tie_flags_both_alike_and_equal_bytes_are_identical() {
    let scratch = Scratch::new();
    for claim in ["a", "b", "c"] {
        scratch.file(&format!("{claim}/1.jpg"), bytes("other.jpg"));
    }
    let found = review(&scratch, json!({}));
    assert_eq!(flags(&scratch, &found), ["a/1.jpg reused", "b/1.jpg reused", "c/1.jpg reused"]);
    for row in found["data"]["files"].as_array().unwrap() {
        assert_mentions(&row["flags"][0]["summary"], "nothing tells which came first");
        assert_has(&row["copies"], json!([{ "verdict": "identical" }, { "verdict": "identical" }]));
    }
}

#[test]
fn a_time_in_utc_is_not_taken_for_the_clock_on_the_wall() {
    let scratch = Scratch::new();
    scratch.file("a/header.mp4", bytes("innocent/evening.mp4"));
    scratch.file("a/samsung.mp4", bytes("innocent/evening-samsung.mp4"));
    let tags = [Text(0x9003, "2024:03:11 02:30:00"), Text(0x9011, "+00:00")];
    scratch.file("a/london.jpg", jpeg_with_exif(&[Directory(EXIF_IFD, &tags)]));
    let evening = review(&scratch, json!({ "not_after": "2024-03-10" }));
    assert_eq!(flags(&scratch, &evening)[..3], ["a/london.jpg outside_dates", "a/header.mp4", "a/samsung.mp4"]);
    let taken = [1, 2].map(|row| &evening["data"]["files"][row]["capture"]["taken"]);
    assert_eq!(taken, ["2024-03-11T02:30:00Z", "2024-03-10T19:30:00-07:00"]);
    let next_day = review(&scratch, json!({ "not_before": "2024-03-11" }));
    assert_eq!(flags(&scratch, &next_day)[..3], ["a/samsung.mp4 outside_dates", "a/header.mp4", "a/london.jpg"]);
}

#[test]
fn a_rule_that_the_signer_broke_is_not_blamed_on_the_file() {
    let scratch = Scratch::new();
    let mut server = scratch.server();
    let as_signed = server.on("verify_content_credentials", &fixture("innocent/no-actions.jpg"));
    assert_has(&as_signed["data"], json!({ "state": "invalid", "fault": "malformed" }));
    assert_mentions(&as_signed["data"]["summary"], "The content is as it was signed");
    assert_mentions(&as_signed["data"]["problem"], "first action");
    let mut changed = bytes("innocent/no-actions.jpg");
    *changed.iter_mut().rev().skip(50).find(|byte| **byte < 0x80).unwrap() ^= 1;
    let changed = server.on("verify_content_credentials", &scratch.file("changed.jpg", changed));
    assert_has(&changed["data"], json!({ "fault": "content_changed", "problem": null }));
}

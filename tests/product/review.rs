//! The review of a folder of claims.

use crate::files::Tag::{Directory, Text};
use crate::files::{EXIF_IFD, MAKE, jpeg, scene, tiff, with_segment};
use crate::support::{Scratch, assert_has, assert_mentions, bytes};
use serde_json::{Value, json};

/// A picture of its own, from a camera with this serial number.
fn shot(seed: u64, taken: &str, serial: &str) -> Vec<u8> {
    let tags = [Text(MAKE, "Example"), Directory(EXIF_IFD, &[Text(0x9003, taken), Text(0xa431, serial)])];
    with_segment(&jpeg(&scene(seed), 90), 0xe1, &[b"Exif\0\0", &tiff(&tags)[..]].concat())
}

/// Each row's path below `files`, with its flags' checks.
pub fn flags(scratch: &Scratch, review: &Value) -> Vec<String> {
    let row = |row: &Value| {
        let checks = row["flags"].as_array().unwrap().iter().map(|flag| flag["check"].as_str().unwrap());
        let path = row["path"].as_str().unwrap().strip_prefix(&scratch.path("")).unwrap();
        [path].into_iter().chain(checks).collect::<Vec<_>>().join(" ")
    };
    review["data"]["files"].as_array().unwrap_or_else(|| panic!("{review}")).iter().map(row).collect()
}

#[test]
fn a_copy_in_another_claim_is_flagged_and_one_in_its_own_is_not() {
    let scratch = Scratch::new();
    scratch.file("case/a/photo.jpg", bytes("photo.jpg"));
    scratch.file("case/a/sent/again.jpg", bytes("photo.jpg"));
    scratch.file("case/b/repost.jpg", bytes("repost.jpg"));
    scratch.file("case/c/other.jpg", bytes("other.jpg"));
    scratch.file("case/c/notes.txt", "no picture");
    let review = scratch.server().call("review_folder", json!({ "directory": scratch.path("case") }));
    let rows = ["case/b/repost.jpg reused", "case/a/photo.jpg", "case/a/sent/again.jpg", "case/c/other.jpg"];
    assert_eq!(flags(&scratch, &review), rows);
    assert_has(&review["data"], json!({ "flagged_count": 1, "skipped_count": 1 }));
    assert_mentions(&review["data"]["files"][0]["copies"][0]["path"], "case/a/");
    assert_eq!(["case", "case/c"].map(|folder| scratch.run(&["review", folder]).0), [1, 0]);
}

#[test]
fn a_picture_in_a_document_is_found_in_the_archive() {
    let scratch = Scratch::new();
    scratch.file("new/claim.eml", bytes("parts/claim.eml"));
    scratch.file("old/still.jpg", bytes("parts/still.jpg"));
    let arguments = json!({ "directory": scratch.path("new"), "archive": scratch.path("old") });
    let first = scratch.server().call("review_folder", arguments)["data"]["files"][0].take();
    let copies = json!([{ "path": scratch.path("old/still.jpg"), "in_archive": true }]);
    assert_has(&first, json!({ "flags": [{ "check": "reused", "weight": "strong" }], "copies": copies }));
    assert!(first["part"].is_string());
}

#[test]
fn dates_and_places_are_held_against_the_incident() {
    let scratch = Scratch::new();
    // It was taken on 2024-01-15 at 10:30 -03:00, at 49.5 S 68.25 W.
    scratch.file("photo.jpg", bytes("photo.jpg"));
    scratch.file("undated.jpg", bytes("other.jpg"));
    let mut server = scratch.server();
    let near = |latitude: f64| json!({ "latitude": latitude, "longitude": -68.25, "radius_km": 50 });
    for (mut arguments, expected) in [
        (json!({ "not_before": "2024-01-15", "not_after": "2024-01-15", "near": near(-49.9) }), "photo.jpg"),
        (json!({ "not_before": "2024-01-16" }), "photo.jpg outside_dates"),
        (json!({ "not_after": "2024-01-15T13:00Z" }), "photo.jpg outside_dates"),
        (json!({ "not_before": "2024-01-15T13:00Z" }), "photo.jpg"),
        (json!({ "near": near(-50.0) }), "photo.jpg far_from_place"),
    ] {
        arguments["directory"] = scratch.path("").into();
        assert_eq!(flags(&scratch, &server.call("review_folder", arguments)), [expected, "undated.jpg"]);
    }
    let refused = server.call("review_folder", json!({ "directory": scratch.path(""), "not_after": "15/01/2024" }));
    assert_has(&refused["error"], json!({ "code": "INVALID_INPUT", "details": { "field": "not_after" } }));
}

#[test]
fn one_serial_number_in_two_claims_is_noted_and_a_placeholder_is_not() {
    let scratch = Scratch::new();
    for (seed, (claim, serial)) in (1..).zip([("a", "6607572"), ("b", "6607572"), ("c", "0000000"), ("d", "0000000")]) {
        scratch.file(&format!("{claim}/1.jpg"), shot(seed, "2024:07:01 12:00:00", serial));
    }
    let review = scratch.server().call("review_folder", json!({ "directory": scratch.path("") }));
    assert_eq!(flags(&scratch, &review), ["a/1.jpg shared_camera", "b/1.jpg shared_camera", "c/1.jpg", "d/1.jpg"]);
    assert_has(
        &review["data"],
        json!({ "strong_count": 0, "flagged_count": 2, "shared_cameras": [{ "serial_number": "6607572" }] }),
    );
}

#[test]
fn pages_hold_each_row_once_and_a_second_run_reads_what_changed() {
    let scratch = Scratch::new();
    let small = |seed| jpeg(&image::imageops::thumbnail(&scene(seed), 160, 120), 80);
    let content = small(1);
    (0..60).for_each(|number| _ = scratch.file(&format!("claim/{number}.jpg"), &content));
    let (mut server, mut arguments) = (scratch.server(), json!({ "directory": scratch.path("") }));
    let (mut rows, mut pages) = (std::collections::HashSet::new(), 0);
    loop {
        let page = server.call("review_folder", arguments.clone());
        assert!(flags(&scratch, &page).into_iter().all(|row| rows.insert(row)));
        // A later page comes from the work of the first, and so does not see this.
        scratch.file("claim/0.jpg", small(2));
        pages += 1;
        arguments["cursor"] = page["meta"]["pagination"]["next_cursor"].clone();
        if arguments["cursor"].is_null() {
            break;
        }
    }
    assert!(rows.len() == 60 && pages > 1, "{} rows on {pages} pages", rows.len());
    assert_has(&scratch.server().call("review_folder", arguments)["data"], json!({ "scanned": 60, "newly_read": 1 }));
}

#[test]
#[cfg(unix)]
fn reports_keep_a_strangers_text_as_text_and_replace_only_our_own() {
    let scratch = Scratch::new();
    scratch.file("case/a/<u>x.jpg", shot(1, "2024:07:01 12:00:00", "=1+2;@SUM(A1)"));
    let theirs = scratch.file("theirs.html", "<p>Mine</p>");
    let (page, table) = (scratch.path("case.html"), scratch.path("case.csv"));
    let mut server = scratch.server();
    let mut write = |page: &str| {
        server
            .call("review_folder", json!({ "directory": scratch.path("case"), "report_path": page, "csv_path": table }))
    };
    for _ in 0..2 {
        assert_has(&write(&page)["data"], json!({ "report_path": page, "csv_path": table }));
    }
    assert_mentions(&write(&theirs)["error"], "did not write");
    assert_mentions(&write(&scratch.path("../case.html"))["error"], "outside");
    let [page, table] = [page, table].map(|path| std::fs::read_to_string(path).unwrap());
    let digest = server.on("image_hashes", &scratch.path("case/a/<u>x.jpg"))["data"]["sha256"].take();
    assert!(page.contains("&lt;u&gt;x.jpg") && !page.contains("<u>") && page.contains(digest.as_str().unwrap()));
    assert!(table.contains(",'=1+2;'@SUM(A1),"), "{table}");
}

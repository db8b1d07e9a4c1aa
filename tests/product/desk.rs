//! A review by claim: the made-up week of `fixtures/week.py`, tables of incidents, and calls that run out of time.

use crate::containers::zip;
use crate::files::{jpeg, scene};
use crate::support::{Scratch, assert_has, assert_mentions, bytes, fixture};
use serde_json::{Value, json};

/// Gives the command's exit status and its whole result.
fn review(scratch: &Scratch, arguments: &[&str]) -> (i32, Value) {
    let (status, output, _) = scratch.run(&[&["review", "--json"], arguments].concat());
    (status, serde_json::from_str(&output).unwrap())
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().unwrap_or_else(|| panic!("{list}")).iter()
}

fn row<'a>(review: &'a Value, end: &str) -> &'a Value {
    items(&review["data"]["files"]).find(|row| row["path"].as_str().unwrap().ends_with(end)).unwrap()
}

/// Each claim's name with the checks of its flags, in the order of the names.
fn flags_by_claim(review: &Value) -> Vec<String> {
    let words = |claim: &Value| {
        let words = [&claim["claim"]].into_iter().chain(items(&claim["flags"]));
        words.map(|word| word.as_str().unwrap()).collect::<Vec<_>>().join(" ")
    };
    let mut claims: Vec<_> = items(&review["data"]["claims"]).map(words).collect();
    claims.sort();
    claims
}

#[test]
fn every_fraud_of_the_week_is_flagged_and_no_honest_claim() {
    let (status, week) = review(&Scratch::new(), &[&fixture("week"), "--incidents", &fixture("week.csv")]);
    let expected = "C01, C02, C03, C04, C05 reused, C06 outside_dates, C07 far_from_place, C08 copy_move, \
        C09 earlier_revision, C10 visible_mark, C11 daylight, C12 time_zone, C13 timestamps, C14 after_sending, \
        C15 outside_dates, C16 camera_mismatch, C17 reused";
    assert_eq!((flags_by_claim(&week).join(", "), status), (expected.into(), 1));
    assert_has(&week["data"], json!({ "depth": "full", "flagged_count": 13, "strong_count": 8, "all_examined": true }));
    let claim = |name: &str| items(&week["data"]["claims"]).find(|claim| claim["claim"] == name).unwrap();
    assert_has(claim("C02"), json!({ "pictures": 2, "camera_originals": 0, "forwarded": 1, "screenshots": 1 }));
    assert_mentions(&claim("C02")["not_checked"], "No date to check in 2 pictures");
    assert_has(claim("C15"), json!({ "strong": 0, "weak": 1, "unchecked": 0 }));

    let mailed = json!({ "name": "window.jpg", "sender": "claimant@example.invalid", "origin": "camera_original" });
    assert_has(row(&week, "C14/claim.eml"), mailed);
    assert_eq!(row(&week, "C14/claim.eml")["sent"], "2024-06-17T09:00:00+02:00");
    let frames = json!([{ "part": "k1", "label": "at 0.0 s" }, { "part": "k2", "label": "at 1.0 s" }]);
    assert_has(
        row(&week, ".mp4"),
        json!({ "part": null, "frames": frames, "capture": { "near": { "country": "FR" } } }),
    );
    assert_has(
        &row(&week, "scratch.jpg")["copies"][0],
        json!({ "label": "at 1.0 s", "how": ["mirrored"], "changes": [] }),
    );
    // The plate lies from 210 to 360 across, and from 300 to 334 down.
    let changes = &row(&week, "car.jpg")["copies"][0]["changes"];
    let is_on_the_plate = |region: &Value| {
        let [x, y, width, height] = ["x", "y", "width", "height"].map(|name| region[name].as_u64().unwrap());
        x >= 205 && x + width <= 365 && y >= 295 && y + height <= 340
    };
    assert!(items(changes).count() > 0 && items(changes).all(is_on_the_plate), "{changes}");
}

/// The photo of each claim was taken on 15 January 2024, at 49.5 S 68.25 W.
fn three_claims() -> Scratch {
    let scratch = Scratch::new();
    let [photo, other] = [bytes("photo.jpg"), bytes("other.jpg")];
    let exif_end = 20 + 2 + usize::from(u16::from_be_bytes([photo[22], photo[23]]));
    for (seed, claim) in (1..).zip(["007", "Müller", "c 3"]) {
        let picture = if seed == 1 { other.clone() } else { jpeg(&scene(seed), 80) };
        scratch.file(&format!("case/{claim}/1.jpg"), [&photo[..2], &photo[20..exif_end], &picture[2..]].concat());
    }
    scratch
}

fn with_table(scratch: &Scratch, table: impl AsRef<[u8]>, more: &[&str]) -> Value {
    let arguments = ["case", "--depth", "quick", "--incidents", &scratch.file("table.csv", table)];
    review(scratch, &[&arguments, more].concat()).1
}

/// Gives each claim's strong flags, in the order of the names.
fn strong(review: &Value) -> Vec<String> {
    let mut rows: Vec<_> = items(&review["data"]["files"]).collect();
    rows.sort_by_key(|row| row["claim"].as_str());
    let checks = |row: &Value| {
        let strong = items(&row["flags"]).filter(|flag| flag["weight"] == "strong");
        strong.map(|flag| flag["check"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
    };
    rows.into_iter().map(checks).collect()
}

#[test]
fn a_table_means_the_same_however_a_spreadsheet_saves_it() {
    let scratch = three_claims();
    let plain = "claim,not_before,not_after,latitude,longitude,radius_km\n007,2024-01-15,2024-01-15,-49.5,-68.25,1.5\n\
        Müller,2024-01-16,,,,\nc 3,,,-49.6,-68.25,1.5\n";
    let german = "sep=;\r\nSchäden;;\r\n\r\nClaim No.;Not before;Not after;Lat;Lon;Radius (km);Notiz\r\n\
        7;15.01.2024;15.01.2024 00:00;-49,5;-68,25;1,5;\"a;\r\nb\"\r\nMÜLLER ;16.01.24;;;;;\r\nc 3;;;'-49,6;-68,25;1,5 km;\r\n;;;;;;\r\n";
    let american = "\u{feff}not_after,claim,not_before,latitude,longitude,radius_km\r1/15/24 11:00 PM,007,1/2/24,-49.5,-68.25,2\r\
        ,Müller,\"January 16, 2024\"\r,c 3,,-49.6,-68.25,2";
    let wide: Vec<u8> =
        format!("\u{feff}{}", plain.replace(',', "\t")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    for table in [plain.as_bytes(), german.as_bytes(), american.as_bytes(), &wide] {
        let review = with_table(&scratch, table, &[]);
        assert_eq!(strong(&review), ["", "outside_dates", "far_from_place"], "{review}");
    }
    assert_mentions(&with_table(&scratch, german, &[])["meta"]["warnings"], "Notiz");
}

#[test]
fn an_empty_cell_takes_the_calls_value_and_an_unknown_claim_is_named() {
    let table = "claim,not_before,radius_km\n007,2024-01-01,500\nMüller,,\nc4,2024-01-01,\n";
    let review = with_table(&three_claims(), table, &["--not-before", "2024-02-01", "--near", "-50,-68,5"]);
    assert_eq!(strong(&review), ["", "outside_dates far_from_place", "outside_dates far_from_place"]);
    assert_eq!(review["data"]["unknown_claims"], json!(["c4"]));
    let unlisted = items(&review["data"]["claims"]).find(|claim| claim["claim"] == "c 3").unwrap();
    assert_eq!(unlisted["not_checked"], json!(["The table of incidents has no row for it."]));
}

#[test]
fn what_a_table_leaves_in_doubt_is_refused_by_name() {
    let scratch = three_claims();
    for (rows, cause) in [
        (
            &b"007,03/04/2024"[..],
            "line 2: \\\"03/04/2024\\\" of claim 007 is ambiguous: it may be 2024-04-03 or 2024-03-04",
        ),
        (b"a,13/04/2024\nb,04/13/2024\n007,03/04/2024", "line 4"),
        (b"007,45306", "is not a date"),
        (b"007,2024-02-30", "is not a date"),
        (b"007,2024-01-01\n007,2024-01-02", "other values in line 2"),
        (b",2024-01-01", "names no claim"),
        (b"M\xfcller,2024-01-01", "CSV UTF-8"),
        (b"007,,-49,5,-68,25,3", "more cells"),
        (b"007,,-49.5,,3", "both a latitude and a longitude"),
        (b"007,,-49.5,-68", "needs a radius_km"),
        (b"007,,-149.5,-68,3", "from -90 to 90"),
        (b"007,,-49.5,-68,\"1,000\"", "thousands"),
    ] {
        let error =
            &with_table(&scratch, [b"claim,not_before,latitude,longitude,radius_km\n", rows].concat(), &[])["error"];
        assert_has(error, json!({ "code": "INVALID_INPUT", "details": { "field": "incidents_path" } }));
        assert_mentions(error, cause);
    }
    let stranger = with_table(&scratch, "password=hunter2\n", &[]).to_string();
    assert!(stranger.contains("the column claim") && !stranger.contains("hunter2"));
}

#[test]
fn the_text_and_the_table_start_with_the_claims() {
    let scratch = three_claims();
    let run = |more: &[&str]| {
        scratch.run(&[&["review", "case", "--depth", "quick", "--not-after", "2024-01-01"], more].concat()).1
    };
    let (text, table) = (run(&[]), run(&["--csv"]));
    assert!(text.find("Müller  1 strong").unwrap() < text.find("case/007/1.jpg").unwrap(), "{text}");
    let starts: Vec<_> = table.lines().map(|line| line.split(',').take(3).collect::<Vec<_>>().join(",")).collect();
    assert_eq!(
        [&starts[0], &starts[1], &starts[4]],
        ["path,claim,strong", ",007,outside_dates", "case/007/1.jpg,007,outside_dates"]
    );
}

/// Repeats a call until nothing is left, and gives its last result with the number of calls.
fn until_done(scratch: &Scratch, tool: &str, arguments: &Value, left: &str) -> (Value, usize) {
    let mut server = scratch.server();
    for calls in 1..40 {
        let result = server.call(tool, arguments.clone());
        if result.pointer(left).unwrap_or_else(|| panic!("{result}")) == 0 {
            return (result, calls);
        }
        assert_mentions(&result["data"]["summary"], "make the same call again");
        assert!(result["data"]["all_examined"] != true && result["data"]["report_path"].is_null());
    }
    panic!("it gets no further")
}

#[test]
fn a_review_that_runs_out_of_time_says_what_is_left_and_goes_on() {
    let scratch = Scratch::new().with("IMAGE_FORENSICS_ANSWER_WITHIN", "0.001");
    let small = |seed| jpeg(&image::imageops::thumbnail(&scene(seed), 240, 180), 80);
    for seed in 1..7 {
        scratch.file(&format!("new/a/{seed}.jpg"), small(seed));
        scratch.file(&format!("old/{seed}.jpg"), small(seed + 5));
    }
    scratch.file(
        "new/b/more.zip",
        zip(&[("1.jpg", small(20)), ("2.jpg", small(21)), ("3.pdf", bytes("week/C09/invoice.pdf"))]),
    );
    let arguments = json!({ "directory": scratch.path("new"), "archive": scratch.path("old"), "report_path": scratch.path("case.html") });
    let (review, calls) = until_done(&scratch, "review_folder", &arguments, "/data/left_count");
    assert!(calls > 2 && review["data"]["report_path"].is_string());
    assert_has(&review["data"], json!({ "all_examined": true, "scanned": 8, "archive_scanned": 6 }));
    assert_eq!(flags_by_claim(&review), ["a reused", "b earlier_revision"]);
}

#[test]
fn an_inspection_that_runs_out_of_time_goes_on_too() {
    let scratch = Scratch::new().with("IMAGE_FORENSICS_ANSWER_WITHIN", "0.001");

    let file = scratch.file(
        "all.zip",
        zip(&[
            ("a.jpg", bytes("other.jpg")),
            ("b.jpg", bytes("week/C08/hail.jpg")),
            ("c.pdf", bytes("week/C09/invoice.pdf")),
        ]),
    );
    let (report, calls) = until_done(&scratch, "inspect_image", &json!({ "url": file }), "/data/contents/left_count");
    let findings =
        json!([{ "label": "c.pdf", "check": "earlier_revision" }, { "label": "b.jpg", "check": "copy_move" }]);
    assert_has(&report["data"]["contents"], json!({ "picture_count": 2, "unexamined_count": 0, "findings": findings }));
    assert_eq!(calls, 3);
}

#[test]
fn a_clip_or_a_document_can_be_searched_for() {
    let scratch = Scratch::new();
    let mut server = scratch.server();
    let mut search = |url: String| {
        server.call("find_duplicates", json!({ "directory": fixture("week"), "url": url }))["data"].take()
    };
    let still = json!([{ "path": fixture("week/C17/scratch.jpg"), "query_part": "k2" }]);
    assert_has(&search(fixture("week/C04/walk-around.mp4")), json!({ "matches": still, "all_examined": true }));
    let raised = String::from_utf8(bytes("week/C01/invoice.pdf")).unwrap().replace("1,180", "7,180");
    let twin = json!([{ "path": fixture("week/C01/invoice.pdf"), "match": { "verdict": "partial" } }]);
    assert_has(&search(scratch.file("raised.pdf", raised)), json!({ "matches": twin }));
    let found =
        search(scratch.file(
            "all.zip",
            zip(&[("a.jpg", bytes("week/C06/dent.jpg")), ("b.7z", b"7z\xbc\xaf\x27\x1c\0\x04".into())]),
        ));
    assert_has(
        &found,
        json!({ "matches": [{ "query_part": "1", "match": { "verdict": "identical" } }], "all_examined": false }),
    );
}

//! A PDF's own history: covered content, earlier revisions and signatures. Each fraud has an honest twin.

use crate::paper::*;
use crate::support::*;
use serde_json::{Value, json};

const OVER_THE_SUM: [u32; 4] = [427, 476, 60, 15];

fn finding_of(scratch: &Scratch, server: &mut Server, file: &[u8], check: &str) -> Value {
    server.finding(&scratch.file("invoice.pdf", file), "quick", check)
}

/// Holds each file's finding to its weight, or to `null` for nothing found.
fn assert_weights(check: &str, cases: &[(&str, Vec<u8>, Value)]) {
    let scratch = Scratch::new();
    let mut server = scratch.server();
    for (name, file, weight) in cases {
        let finding = finding_of(&scratch, &mut server, file, check);
        assert!(finding["weight"] == *weight && finding["result"] != "not_applicable", "{name}: {finding}");
    }
}

fn with(more: &str) -> Vec<u8> {
    pdf(&[&(invoice(4711, TOTAL) + more), &terms()], &[])
}

#[test]
fn a_retyped_sum_is_quoted_and_boxed_on_its_page() {
    let scratch = Scratch::new();
    let retyped = invoice(4711, TOTAL) + &patch(1.0, OVER_THE_SUM) + &text(429, 481, "4,180.00");
    let path = scratch.file("retyped.pdf", pdf(&[&terms(), &retyped], &[]));
    let report = scratch.server().on("inspect_image", &path);
    let evidence = json!({ "page": 2, "covered_text": "1,180.00", "shown_text": "4,180.00" });
    let finding = &report["data"]["findings"][0];
    assert_has(finding, json!({ "check": "covered_content", "weight": "strong", "part": "p2", "evidence": evidence }));
    // The sum starts at 428 and 354 points, which are 891 and 737 pixels.
    let [x, y] = ["x", "y"].map(|side| finding["regions"][0][side].as_u64().unwrap());
    assert!(x.abs_diff(891) < 10 && y.abs_diff(737) < 10, "{finding}");
    assert_has(
        &report["data"],
        json!({ "document": { "format": "PDF", "pages": 2 }, "contents": { "picture_count": 0 } }),
    );
}

#[test]
fn covered_text_is_strong_only_where_other_text_takes_its_place() {
    let (strong, weak, new_sum) = (|| json!("strong"), || json!("weak"), text(428, 480, "4,180.00"));
    let note = annotated("/Subtype /FreeText", OVER_THE_SUM, &(patch(1.0, OVER_THE_SUM) + &new_sum));
    let shaded_row = |y| patch(0.93, [45, y, 500, 20]) + &text(50, y + 6, "Labour");
    let cell = |y| {
        text(50, y + 5, "A description that runs on") + &patch(1.0, [130, y, 90, 16]) + &text(132, y + 5, "12 hours")
    };
    let table = cell(300) + &patch(1.0, [130, 280, 90, 16]) + &patch(1.0, [130, 260, 90, 16]);
    let prompt = annotated(
        "/Subtype /Widget /FT /Tx",
        [45, 296, 99, 16],
        &(patch(1.0, [45, 296, 99, 16]) + &text(50, 300, "A. Client")),
    );
    assert_weights(
        "covered_content",
        &[
            ("one digit", with(&(patch(1.0, [427, 477, 7, 13]) + &text(428, 480, "4"))), strong()),
            ("a whole row", with(&(patch(0.93, [45, 474, 500, 20]) + &text(400, 480, "Total 4,180.00"))), strong()),
            ("a broad pen", with(&format!("1 G 14 w 427 484 m 490 484 l S {new_sum}")), strong()),
            ("a note", pdf(&[&invoice(4711, TOTAL)], &note), strong()),
            ("a box alone", with(&patch(0.0, OVER_THE_SUM)), weak()),
            ("black on black", with(&(patch(0.0, [45, 296, 99, 16]) + &text(50, 300, "A. Client"))), weak()),
            ("a cell that overflows", with(&table), weak()),
            (
                "a page's number",
                with(&(text(290, 30, "1") + &patch(1.0, [285, 26, 30, 15]) + &text(290, 30, "17"))),
                weak(),
            ),
            ("shading", with(&(shaded_row(300) + &shaded_row(280))), Value::Null),
            (
                "a translucent stamp",
                with(&format!("/Half gs {}{}", patch(1.0, OVER_THE_SUM), text(430, 480, "PAID"))),
                Value::Null,
            ),
            ("drawn again", with(&(patch(1.0, [395, 476, 99, 15]) + &text(400, 480, TOTAL))), Value::Null),
            ("a field over its prompt", pdf(&[&text(50, 300, "Your name")], &prompt), Value::Null),
        ],
    );
}

/// Gives a page of paper with one word, whose letters are 8 points high.
fn scan(word: &str) -> Object {
    let mut levels = vec![245; 595 * 842];
    for (place, letter) in word.chars().enumerate() {
        for (y, row) in font8x8::legacy::BASIC_LEGACY[letter as usize].into_iter().enumerate() {
            for x in (0..8).filter(|x| row >> x & 1 == 1) {
                levels[(354 + y) * 595 + 430 + 8 * place + x] = 20;
            }
        }
    }
    (100, image("/ColorSpace /DeviceGray /BitsPerComponent 8", (595, 842), levels))
}

#[test]
fn typing_over_a_scans_writing_is_strong_and_filling_it_in_or_recognising_it_is_not() {
    let (drawn, sum) = ("q 595 0 0 842 0 0 cm /X100 Do Q ", text(430, 480, "4180"));
    let typed = format!("{drawn}{}{sum}", patch(1.0, OVER_THE_SUM));
    assert_weights(
        "covered_content",
        &[
            ("over writing", pdf(&[&typed], &[scan("1180")]), json!("strong")),
            ("over paper", pdf(&[&typed], &[scan("")]), Value::Null),
            ("over a line", pdf(&[&typed], &[scan("______")]), Value::Null),
            ("invisible text", pdf(&[&format!("{drawn} 3 Tr {sum}")], &[scan("4180")]), Value::Null),
            ("text under the scan", pdf(&[&format!("{sum}{drawn}")], &[scan("4180")]), Value::Null),
        ],
    );
}

#[test]
fn an_update_that_replaces_or_removes_is_strong_and_one_that_fills_or_stamps_is_not() {
    let (honest, content) = (with(""), |content: String| vec![(4, stream("", content))]);
    let field = |value: &str| {
        vec![first_page(&format!("/Annots [<< /Subtype /Widget /FT /Tx /Rect [50 300 200 316] /V ({value}) >>]"))]
    };
    let stamp = annotated(
        "/Subtype /Stamp",
        [380, 460, 150, 50],
        &(patch(0.8, [380, 460, 150, 50]) + &text(390, 495, "RECEIVED")),
    );
    let one_page = (2, "<< /Type /Pages /Kids [3 0 R] /Count 1 /MediaBox [0 0 595 842] >>".into());
    let attached = (100, stream("/Type /EmbeddedFile", updated(&honest, &content(String::new()))));
    let (strong, neutral) = (|| json!("strong"), || json!("neutral"));
    assert_weights(
        "earlier_revision",
        &[
            ("removed", updated(&honest, &content(invoice(4711, ""))), strong()),
            ("a digit put before", updated(&honest, &content(invoice(4711, TOTAL) + &text(474, 640, "1"))), strong()),
            ("a page removed", updated(&honest, &[one_page]), strong()),
            ("an entry changed", updated(&updated(&honest, &field("120")), &field("920")), json!("weak")),
            ("filled", updated(&updated(&honest, &field("")), &field("920")), neutral()),
            ("stamped", updated(&honest, &stamp), neutral()),
            (
                "stamped into the page",
                updated(&honest, &content(invoice(4711, TOTAL) + &text(300, 200, "PAID"))),
                neutral(),
            ),
            ("turned", updated(&honest, &[first_page("/Rotate 90")]), neutral()),
            ("written anew", updated(&honest, &content(invoice(4711, TOTAL) + "q Q")), neutral()),
            ("an attachment's revisions", pdf(&[&terms()], &[attached]), Value::Null),
            ("none", honest.clone(), Value::Null),
        ],
    );
}

#[test]
fn an_earlier_revision_is_quoted_and_its_pages_and_lost_pictures_are_parts() {
    let scratch = Scratch::new();
    let page = |total| invoice(4711, total) + "q 200 0 0 150 50 100 cm /X100 Do Q";
    let first = pdf(&[&page(TOTAL)], &[(100, jpeg((640, 480), bytes("photo.jpg")))]);
    let second = updated(&first, &[(4, stream("", page("Total 4,180.00")))]);
    let path = scratch.file("revised.pdf", updated(&second, &[(100, jpeg((640, 480), bytes("other.jpg")))]));
    let mut server = scratch.server();
    let finding = server.finding(&path, "quick", "earlier_revision");
    let evidence = json!({ "part_before": "r1", "text_before": "1,180.00", "text_after": "4,180.00" });
    assert_has(&finding, json!({ "weight": "strong", "part": "p1", "evidence": evidence }));
    assert_mentions(&finding["summary"], "a picture was replaced");
    let digest = server.on("image_hashes", &fixture("photo.jpg"))["data"]["sha256"].clone();
    assert_has(
        &server.on("list_parts", &path)["data"]["parts"],
        json!([{ "part": "p1.1" }, { "part": "r1.p1.1", "sha256": digest }]),
    );
    let diff = server.call("diff_images", json!({ "url_a": path, "part_a": "r1", "url_b": path, "part_b": "r2" }));
    assert_has(&diff["data"], json!({ "text_changes": [{ "part": "r2/p1", "before": "1,180.00" }] }));
}

#[test]
fn each_kind_of_key_is_verified_and_no_signer_is_called_trusted() {
    let scratch = Scratch::new();
    let mut server = scratch.server();
    for name in ["rsa", "pss", "p256", "p384"] {
        let mut file = bytes(&format!("invoices/{name}.pdf"));
        let finding = finding_of(&scratch, &mut server, &file, "document_signature");
        let evidence =
            json!({ "signer": "Example Garage", "state": "intact", "claimed_time": "2024-03-25T10:30:00+01:00" });
        assert_has(&finding, json!({ "weight": "neutral", "evidence": evidence }));
        assert!(!finding.to_string().contains("trusted"));
        assert_mentions(&finding["summary"], "No list vouches");

        // The signature's own bytes come last, before the padding.
        let padding = file.windows(40).position(|digits| digits == [b'0'; 40]).unwrap();
        file[padding - 9] = if file[padding - 9] == b'1' { b'2' } else { b'1' };
        let forged = finding_of(&scratch, &mut server, &file, "document_signature");
        assert_has(&forged, json!({ "weight": "strong", "evidence": { "state": "it does not fit its certificate" } }));
    }
    let (status, output, _) = scratch.run(&["inspect", &fixture("invoices/brainpool.pdf")]);
    assert!(status == 1 && output.contains("not verified") && output.contains("No strong finding"), "{output}");
}

#[test]
fn a_signature_is_strong_once_its_bytes_or_its_page_have_changed() {
    let signed = bytes("invoices/rsa.pdf");
    let as_text = String::from_utf8(signed.clone()).unwrap();
    let content = |total| text(50, 700, "Invoice 4711 of 2024-03-25") + &text(400, 480, total);
    let note = |look: String| annotated("/Subtype /FreeText", [300, 400, 250, 100], &look);
    let (strong, neutral) = (|| json!("strong"), || json!("neutral"));
    assert_weights(
        "document_signature",
        &[
            ("patched", as_text.replace("1,180", "4,180").into(), strong()),
            ("saved anew", as_text.replace("%PDF-1.7\n", "%PDF-1.7\n%more\n").into(), strong()),
            ("revised", updated(&signed, &[(4, stream("", content("Total 4,180.00")))]), strong()),
            ("drawn on", updated(&signed, &[(4, stream("", content(TOTAL) + &patch(0.0, [50, 50, 9, 9])))]), strong()),
            (
                "covered by a note",
                updated(&signed, &note(patch(1.0, OVER_THE_SUM) + &text(428, 480, "4,180.00"))),
                strong(),
            ),
            ("noted", updated(&signed, &note(text(310, 410, "Checked"))), neutral()),
            ("with a line before it", [b"\r\n", &signed[..]].concat(), neutral()),
            ("unsigned", with(""), Value::Null),
        ],
    );
}

#[test]
fn a_documents_programs_and_dates_feed_the_usual_checks() {
    let made = |entries: &str| pdf(&[&terms()], &[(99, format!("<< {entries} >>").into())]);
    let dated = |modified| made(&format!("/CreationDate (D:20240325100000+01'00') /ModDate (D:{modified}+01'00')"));
    let editors = [
        ("edited", made("/Producer (iLovePDF)"), json!("weak")),
        ("written", made("/Producer (Microsoft Word)"), Value::Null),
    ];
    assert_weights("editing_software", &editors);
    assert_weights(
        "timestamps",
        &[("before", dated("20240301100000"), json!("weak")), ("after", dated("20240326100000"), Value::Null)],
    );
}

#[test]
fn an_inspection_of_any_container_names_what_it_found_and_left_within() {
    let scratch = Scratch::new();
    let mut server = scratch.server();
    let report = server.on(
        "inspect_image",
        &scratch.file("report.pdf", pdf(&["/X100 Do"], &[(100, jpeg((640, 480), bytes("edited.jpg")))])),
    );
    assert_mentions(&report["data"]["summary"], "editing software in part p1.1");
    assert_has(
        &server.on("inspect_image", &fixture("parts/estimate.docx"))["data"],
        json!({ "document": { "format": "DOCX" } }),
    );
    let clip = server.on("inspect_image", &fixture("parts/signed.mp4"));
    assert_has(&clip["data"]["findings"][0], json!({ "check": "content_credentials", "result": "found" }));
    assert!(clip["data"]["contents"]["picture_count"].as_u64() > Some(0), "{clip}");

    let mut archive = tar::Builder::new(Vec::new());
    let retyped = with(&(patch(1.0, OVER_THE_SUM) + &text(428, 480, "4,180.00")));
    for (name, data) in [("invoice.pdf", &retyped[..]), ("more.7z", b"7z\xbc\xaf\x27\x1c\0\0")] {
        let mut header = tar::Header::new_gnu();
        header.set_size(data.len() as u64);
        archive.append_data(&mut header, name, data).unwrap();
    }
    let (status, output, _) = scratch.run(&["inspect", &scratch.file("claim.tar", archive.into_inner().unwrap())]);
    assert!(
        status == 1 && output.contains("covered content in part 1.") && output.contains("Not examined"),
        "{output}"
    );
}

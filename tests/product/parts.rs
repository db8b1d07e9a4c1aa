//! Pictures inside documents, archives and e-mails.

use crate::support::{Scratch, Server, assert_has, assert_mentions, bytes, fixture};
use serde_json::{Value, json};

pub fn sample(name: &str) -> String {
    fixture(&format!("parts/{name}"))
}

pub fn on_part(server: &mut Server, tool: &str, url: &str, part: &str) -> Value {
    server.call(tool, json!({ "url": url, "part": part }))
}

#[test]
fn a_pdf_lists_a_logo_once_and_gives_its_jpeg_byte_for_byte() {
    let scratch = Scratch::new();
    let mut server = scratch.server();
    let sha256 = server.on("image_hashes", &sample("still.jpg"))["data"]["sha256"].clone();
    let parts = json!([
        { "part": "p1.1", "kind": "embedded", "format": "PNG", "width": 240, "height": 80, "page": 1 },
        { "part": "p2.2", "format": "JPEG", "width": 400, "height": 300, "page": 2, "sha256": sha256 },
        { "part": "a1/1", "kind": "member", "name": "small.png" },
    ]);
    let containers = json!([{ "part": "a1", "format": "ZIP", "name": "more.zip" }]);
    assert_has(
        &server.on("list_parts", &sample("report.pdf"))["data"],
        json!({ "format": "PDF", "parts": parts, "containers": containers, "unreadable": [{ "part": "p2.1" }] }),
    );
    let stored = on_part(&mut server, "image_hashes", &sample("claim.eml"), "a2/1/p2.2");
    assert_has(&stored, json!({ "data": { "sha256": sha256 }, "meta": { "warnings": [] } }));
    assert_mentions(
        &on_part(&mut server, "image_facts", &sample("report.pdf"), "p1.1")["meta"],
        "decoded it into a PNG",
    );
    let inner = on_part(&mut server, "list_parts", &sample("claim.eml"), "a2/1");
    assert_has(&inner["data"], json!({ "format": "PDF", "containers": [{ "part": "a2/1/a1" }] }));
}

#[test]
fn each_coding_of_a_pdf_gives_its_exact_pixels() {
    let scratch = Scratch::new();
    let mut server = scratch.server();
    for page in 1..=7 {
        let pair = json!({
            "url_a": sample("codings.pdf"), "part_a": format!("p{page}.1"),
            "url_b": sample("codings.tiff"), "part_b": format!("f{page}"),
        });
        assert_eq!(server.call("compare_images", pair)["data"]["match"]["verdict"], "same_pixels", "page {page}");
    }
}

#[test]
fn every_tool_takes_a_part_and_a_document_is_refused_with_the_way_to_choose() {
    let scratch = Scratch::new();
    let (mut server, document) = (scratch.server(), sample("estimate.docx"));
    for tool in
        ["inspect_image", "image_facts", "extract_exif", "image_hashes", "verify_content_credentials", "view_image"]
    {
        let found = server.call(tool, json!({ "url": document, "part": 5 }));
        assert_has(&found, json!({ "ok": true, "meta": { "source": format!("{document}, part 5") } }));
    }
    let refused = server.on("image_facts", &document);
    assert_has(&refused["error"], json!({ "code": "INVALID_INPUT", "details": { "field": "url" } }));
    assert_mentions(&refused, "list_parts");
    for wrong in ["7", "0", "05", "5/1", "/5", "5/", "word/media/image2.jpeg", "../still.jpg"] {
        assert_mentions(&on_part(&mut server, "image_facts", &document, wrong)["error"], "no such part");
    }
    let (status, text, _) = scratch.run(&["compare", &document, &sample("still.jpg"), "--part-a", "5"]);
    assert!(status == 0 && text.contains("identical"), "{text}");
}

#[test]
fn a_document_answers_for_itself_with_its_producer_dates_and_digest() {
    let scratch = Scratch::new();
    let mut server = scratch.server();
    let pdf =
        json!({ "title": "Küche", "creator": "Example Writer", "created": "2024-01-15T10:30:00-03:00", "pages": 2 });
    for (name, expected) in [
        (
            "report.pdf",
            json!({ "software": "Example Press 2", "datetime_original": "2024:01:15 10:30:00", "document": pdf }),
        ),
        (
            "estimate.docx",
            json!({ "software": "Example Office", "document": { "format": "DOCX", "author": "Example Garage" } }),
        ),
        (
            "claim.eml",
            json!({ "utc_offset": "+01:00", "document": { "title": "Your claim", "author": "claims@example.com" } }),
        ),
    ] {
        assert_has(&server.on("extract_exif", &sample(name))["data"], expected);
        let hashes = server.on("image_hashes", &sample(name))["data"].clone();
        assert!(hashes["sha256"].as_str().unwrap().len() == 64 && hashes.get("phash").is_none(), "{hashes}");
        assert_eq!(server.on("verify_content_credentials", &sample(name))["data"]["state"], "absent", "{name}");
    }
}

#[test]
fn a_container_is_viewed_as_a_contact_sheet() {
    let scratch = Scratch::new();
    let shown = scratch.server().result("view_image", json!({ "url": sample("claim.eml") }));
    let data: Value = serde_json::from_str(shown["content"][0]["text"].as_str().unwrap()).unwrap();
    assert_eq!(data["data"]["parts"], json!(["a2/1/p1", "a1", "a2/1/p1.1", "a2/1/p2.2", "a2/1/a1/1"]));
    assert_eq!(shown["content"][1]["type"], "image");
}

#[test]
fn a_bad_member_costs_only_itself_and_its_name_stays_text() {
    let scratch = Scratch::new();
    let listed = scratch.server().on("list_parts", &sample("odd.zip"));
    let (parts, unreadable) =
        (json!([{ "name": "../../\\u{1b}[2Jsmall.jpg" }]), json!([{ "name": "cut.png" }, { "name": "more.rar" }]));
    assert_has(&listed["data"], json!({ "parts": parts, "unreadable": unreadable }));
    let (status, text, _) = scratch.run(&["parts", &sample("odd.zip")]);
    assert!(status == 1 && !text.contains('\x1b') && text.contains("a RAR archive"), "{text}");
}

#[test]
fn what_cannot_be_opened_is_named_and_the_next_call_works() {
    let scratch = Scratch::new().with("IMAGE_FORENSICS_MAX_MEMORY_BYTES", "200000000");
    let mut server = scratch.server();
    let sealed = "From: a@example.com\nContent-Type: multipart/encrypted; boundary=b\n\n--b\n\nVersion: 1\n--b--\n";
    let mailbox = "From a\nSubject: b\n\n".repeat(20_001);
    for (url, cause) in [
        (sample("locked.pdf"), "encrypted"),
        (sample("locked.zip"), "encrypted"),
        (scratch.file("sealed.eml", sealed), "encrypted"),
        (sample("swollen.zip"), "archive bomb"),
        (sample("nested.zip"), "over the limit of 8"),
        (scratch.file("many.mbox", mailbox), "over the limit of 20000"),
        (scratch.file("cut.zip", &bytes("parts/odd.zip")[..300]), "ZIP archive cannot be read"),
    ] {
        assert_mentions(&server.on("list_parts", &url)["error"]["message"], cause);
    }
    assert_eq!(server.on("list_parts", &sample("still.jpg"))["data"]["parts"][0]["kind"], "image");
}

#[test]
fn a_long_list_is_paged() {
    let scratch = Scratch::new();
    let mut server = scratch.server();
    let letter = String::from_utf8(bytes("parts/letter.eml")).unwrap();
    let url = scratch.file("letters.mbox", format!("From a\n{letter}\n").repeat(300));
    let (mut cursor, mut parts, mut containers) = (Value::Null, 0, 0);
    loop {
        let page = server.call("list_parts", json!({ "url": url, "cursor": cursor }));
        parts += page["data"]["parts"].as_array().unwrap().len();
        containers += page["data"]["containers"].as_array().unwrap().len();
        cursor = page["meta"]["pagination"]["next_cursor"].clone();
        // Further pages come from the first one's work, and so do not read the file.
        std::fs::write(&url, "gone").unwrap();
        if cursor.is_null() {
            break assert_eq!((parts, containers), (1, 300));
        }
    }
}

#[test]
fn a_cursor_serves_only_its_own_call_and_outlives_the_server() {
    let scratch = Scratch::new();
    let letter = String::from_utf8(bytes("parts/letter.eml")).unwrap();
    let [url, other] =
        [300, 299].map(|count| scratch.file(&format!("{count}.mbox"), format!("From a\n{letter}\n").repeat(count)));
    let mut server = scratch.server();
    let cursor = server.on("list_parts", &url)["meta"]["pagination"]["next_cursor"].take();
    let second = server.call("list_parts", json!({ "url": url, "cursor": cursor }));
    assert_ne!(second["data"]["containers"][0]["part"], "m1");
    assert_eq!(scratch.server().call("list_parts", json!({ "url": url, "cursor": cursor }))["data"], second["data"]);
    assert_eq!(
        server.call("list_parts", json!({ "url": other, "cursor": cursor }))["error"]["details"]["field"],
        "cursor"
    );
}

#[test]
fn a_scan_names_file_and_part_and_keeps_logos_and_clips_out_of_the_groups() {
    let scratch = Scratch::new();
    let mut server = scratch.server();
    for name in ["still.jpg", "report.pdf", "estimate.docx", "still.mp4", "later.gif", "preview.dng", "locked.pdf"] {
        scratch.file(name, bytes(&format!("parts/{name}")));
    }
    (0..20).for_each(|number| _ = scratch.file(&format!("mail/{number}.eml"), bytes("parts/letter.eml")));
    let mut scan = || server.call("find_duplicates", json!({ "directory": scratch.path("") }))["data"].clone();
    let (first, second) = (scan(), scan());
    assert_has(&first, json!({ "group_count": 1, "repeated": [{ "file_count": 22 }], "newly_read": 27 }));
    assert_has(&first["skipped"], json!([{ "path": scratch.path("locked.pdf") }, { "part": "p2.1" }]));
    let place = |file: &Value| {
        format!(
            "{} {}",
            file["path"].as_str().unwrap().rsplit('/').next().unwrap(),
            file["part"].as_str().unwrap_or("-")
        )
    };
    let mut places: Vec<_> = first["groups"][0]["files"].as_array().unwrap().iter().map(place).collect();
    places.sort();
    assert_eq!(places[..5], ["estimate.docx 5", "later.gif f2", "preview.dng -", "report.pdf p2.2", "still.jpg -"]);
    assert!(places.len() == 6 && places[5].starts_with("still.mp4 k"), "{places:?}");
    assert_has(&second, json!({ "newly_read": 0, "groups": first["groups"], "skipped": first["skipped"] }));

    scratch.file("report.pdf", bytes("other.jpg"));
    let search = json!({ "directory": scratch.path(""), "url": scratch.path("estimate.docx"), "part": "5" });
    let found = server.call("find_duplicates", search)["data"].clone();
    assert_has(&found, json!({ "match_count": 4, "newly_read": 1 }));
    assert_eq!(place(&found["matches"][0]), "still.jpg -");
}

//! The forms in which people send mail and archives. Each gives its picture, or says what it could not read.

use crate::containers::*;
use crate::files::{png, scene};
use crate::support::{Scratch, Server, assert_has, assert_mentions, bytes};
use image::imageops;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

fn photo() -> Vec<u8> {
    bytes("intake/cover.jpg")
}

fn listed(server: &mut Server, scratch: &Scratch, file: impl AsRef<[u8]>) -> Value {
    server.on("list_parts", &scratch.file("sent", file))
}

#[test]
fn a_photo_comes_byte_for_byte_out_of_every_form() {
    let (scratch, members) = (Scratch::new(), [("photo.jpg", photo())]);
    let (mut server, plain) = (scratch.server(), String::from_utf8(mail(&members)).unwrap());
    let attached_message = "/__attach_version1.0_#00000000/__substg1.0_3701000D";
    let unescaped = multipart(&["\nHello.\n\nFrom here it was raining.\n".into(), attachment("photo.jpg", &photo())]);
    let untyped = plain.replace("Content-Type: application/octet-stream\n", "");
    let forms: [(&str, Vec<u8>); 24] = [
        ("plain", plain.clone().into()),
        ("carriage returns", plain.replace('\n', "\r").into()),
        ("no type", untyped.clone().into()),
        ("no type and inline", untyped.replace("attachment;", "inline;").into()),
        ("no closing boundary", plain.replace("--next--\n", "").into()),
        ("long headers", format!("ARC-Seal: i=1;\n{}{plain}", " abcdefghijklmnopqrstuvwxyz\n".repeat(400)).into()),
        ("emlx", format!("{:<10}\n{plain}<?xml version=\"1.0\"?><plist/>", plain.len()).into()),
        ("uuencode", format!("{MAIL_HEADERS}\nSee below.\n\n{}", uuencoded("photo.jpg", &photo())).into()),
        ("unescaped From", format!("From - Mon Jan 15 10:30:00 2024\n{unescaped}").into()),
        ("mailbox with carriage returns", String::from_utf8(mailbox(&members)).unwrap().replace('\n', "\r").into()),
        ("Outlook", outlook(&members)),
        (
            "Outlook within Outlook",
            compound(&[outlook_streams("", &[]), outlook_streams(attached_message, &members)].concat()),
        ),
        ("winmail.dat", mail(&[("winmail.dat", winmail(&members))])),
        ("signed", mail(&[("smime.p7m", bytes("intake/signed.p7m"))])),
        ("signed as a stream", bytes("intake/streamed.p7m")),
        ("signed beside", mail(&[("photo.jpg", photo()), ("smime.p7s", bytes("intake/detached.p7s"))])),
        ("Deflate64", bytes("intake/deflate64.zip")),
        ("one name twice", zip(&[("photo", photo()), ("photo", b"text".into())])),
        ("a Mac's archive", zip(&[("photo.jpg", photo()), ("__MACOSX/._photo.jpg", b"\0\x05\x16\x07\0\x02".into())])),
        ("TAR", tar(&members)),
        ("gzip", gzip(&photo())),
        ("TAR in padded gzip", [gzip(&tar(&members)), vec![0; 512]].concat()),
        ("named as markup", docx(&[("settings.xml", photo())])),
        ("EMF+", docx(&[("image1.emf", emf_plus(&photo()))])),
    ];
    for (form, file) in forms {
        let data = &listed(&mut server, &scratch, file)["data"];
        assert_eq!((&data["part_count"], &data["unreadable"]), (&json!(1), &json!([])), "{form}: {data}");
        // EMF+ fills an object up to a multiple of four bytes.
        let sent = if form == "EMF+" { [photo(), vec![0; photo().len().wrapping_neg() % 4]].concat() } else { photo() };
        assert_eq!(data["parts"][0]["sha256"], hex::encode(Sha256::digest(sent)), "{form}");
    }
}

#[test]
fn what_cannot_be_read_is_named_and_its_twin_without_pictures_is_not() {
    let (scratch, encoded) = (Scratch::new(), base64_lines(&photo()));
    let mut server = scratch.server();
    let rich = |text: &str| {
        let stream = [&(text.len() as u32 + 12).to_le_bytes()[..], &[0; 4], b"MELA\0\0\0\0", text.as_bytes()].concat();
        compound(&[outlook_streams("", &[]), vec![("/__substg1.0_10090102".into(), stream)]].concat())
    };
    let member = |name, content: &str| zip(&[(name, content.into())]);
    let (one, plain) = ([("photo.jpg", photo())], String::from_utf8(mail(&[("photo.jpg", photo())])).unwrap());
    let left_out = "Content-Type: image/jpeg\nX-Apple-Content-Length: 3000\n\n".to_owned();
    let cases = [
        ("RTF", member("a.rtf", r"{\rtf1{\pict\jpegblip ffd8}}"), member("a.rtf", r"{\rtf1 Dear Sir}")),
        ("HTML", member("a", &format!("<html><img src='data:image/jpeg;base64,{encoded}'>")), member("a", "<html>Hi")),
        ("text with", member("a.vcf", &format!("PHOTO;ENCODING=b:{encoded}")), member("a.vcf", "FN:Example")),
        ("7-Zip", zip(&[("a", b"7z\xbc\xaf\x27\x1c\0\x04".into())]), zip(&[("a", b"wOF2\0\x01\0\0".into())])),
        (
            "unknown kind",
            zip(&[("a", [b"text\n", &photo()[..]].concat())]),
            zip(&[("a", [b"\xff\xfe", &wide("text")[..]].concat())]),
        ),
        ("promises more", member("a.jpg", ""), member(".gitkeep", "")),
        ("does not list", [zip(&one), member("a", "text")].concat(), member("a", "text")),
        ("ends within it", tar(&one)[..1000].into(), tar(&[("a", b"text".into())])),
        ("RTF with a picture", rich(r"{\rtf1{\pict\jpegblip ffd8}}"), rich(r"{\rtf1 Dear Sir}")),
        ("cut short", winmail(&one)[..500].into(), winmail(&[])),
        ("encrypted", mail(&[("smime.p7m", bytes("intake/encrypted.p7m"))]), mail(&[("a.txt", b"text".into())])),
        (
            "cannot be taken out",
            plain.replace("boundary=next", "boundary=wrong").into(),
            multipart(&["\nHi".into()]).into(),
        ),
        ("stored elsewhere", multipart(&[left_out]).into(), multipart(&[]).into()),
        ("older Office", zip(&[("a.doc", compound(&[("/WordDocument".into(), photo())]))]), docx(&[])),
        ("cut short", emf_plus(&photo())[..2000].into(), emf(&[])),
    ];
    for (cause, faulty, honest) in cases {
        let answer = listed(&mut server, &scratch, faulty);
        assert_mentions(if answer["ok"] == true { &answer["data"]["unreadable"] } else { &answer["error"] }, cause);
        assert_has(&listed(&mut server, &scratch, honest)["data"], json!({ "parts": [], "unreadable": [] }));
    }
}

#[test]
fn a_bitmap_in_a_metafile_has_its_own_pixels() {
    let (scratch, picture) = (Scratch::new(), imageops::thumbnail(&scene(1), 64, 48));
    let (mut server, loose) = (scratch.server(), scratch.file("loose.png", png(picture.clone())));
    for metafile in [emf_bitmap(&picture), wmf_bitmap(&picture)] {
        let pair =
            json!({ "url_a": loose, "url_b": scratch.file("a.docx", docx(&[("image", metafile)])), "part_b": "3/1" });
        assert_eq!(server.call("compare_images", pair)["data"]["match"]["verdict"], "same_pixels");
    }
}

#[test]
fn names_in_east_asian_encodings_are_read() {
    let scratch = Scratch::new();
    let mut server = scratch.server();
    for name in ["=?ISO-2022-JP?B?GyRCO3Y4ThsoQi5qcGc=?=", "=?GB2312?B?ysK5yi5qcGc=?="] {
        assert_eq!(listed(&mut server, &scratch, mail(&[(name, photo())]))["data"]["parts"][0]["name"], "事故.jpg");
    }
}

#[test]
fn an_outlook_message_gives_its_subject_and_date() {
    let scratch = Scratch::new();
    let sent = [&[0; 32][..], b"\x40\0\x39\0\0\0\0\0", &133_497_882_000_000_000u64.to_le_bytes()].concat();
    let message =
        compound(&[("/__properties_version1.0".into(), sent), ("/__substg1.0_0037001F".into(), wide("Küche"))]);
    let read = scratch.server().on("extract_exif", &scratch.file("a.msg", message));
    assert_has(
        &read["data"]["document"],
        json!({ "format": "MSG", "title": "Küche", "created": "2024-01-15T10:30:00Z" }),
    );
}

#[test]
fn an_archive_that_is_appended_to_a_picture_is_looked_into() {
    let scratch = Scratch::new();
    let list = scratch.file("list.txt", hex::encode(Sha256::digest(photo())));
    let both = scratch.file("both.jpg", [bytes("other.jpg"), zip(&[("photo.jpg", photo())])].concat());
    let hits = scratch.server().call("match_hashes", json!({ "list_path": list, "url": both }));
    assert_has(&hits["data"], json!({ "matches": [{ "part": "x1/1" }], "all_examined": true }));
}

#[test]
fn the_pixels_of_one_file_together_have_a_limit() {
    let scratch = Scratch::new().with("IMAGE_FORENSICS_MAX_PIXELS", "4000000");
    let blank = png(image::GrayImage::new(2000, 2000));
    scratch.file("bomb/a.gz", gzip(&zip(&vec![("a.png", blank.clone()); 200])));
    scratch.file("honest/a.gz", gzip(&zip(&vec![("a.png", blank); 3])));
    let mut server = scratch.server();
    let refused = server.call("review_folder", json!({ "directory": scratch.path("bomb") }));
    assert_has(&refused["data"], json!({ "scanned": 0, "unexamined_count": 1 }));
    assert_mentions(&refused["data"]["skipped"], "together have 800000000 pixels");
    assert_has(
        &server.call("review_folder", json!({ "directory": scratch.path("honest") }))["data"],
        json!({ "scanned": 3 }),
    );
}

//! Matching against lists of known hashes.

use crate::files::{jpeg, pixels, png, with_segment};
use crate::support::{Scratch, Server, assert_has, assert_mentions, bytes, fixture};
use image::{Rgb, RgbImage, imageops};
use serde_json::{Value, json};

fn hash(server: &mut Server, url: &str, algorithm: &str) -> String {
    let algorithms = if algorithm == "sha256" { json!([]) } else { json!([algorithm]) };
    server.call("image_hashes", json!({ "url": url, "algorithms": algorithms }))["data"][algorithm]
        .as_str()
        .unwrap()
        .into()
}

fn matches(server: &mut Server, list: &str, url: &str) -> Value {
    server.call("match_hashes", json!({ "list_path": list, "url": url }))["data"]["matches"].take()
}

#[test]
fn digests_are_the_usual_ones() {
    let scratch = Scratch::new();
    let (mut server, file) = (scratch.server(), scratch.file("a.pgm", "P2 1 1 255 7\n"));
    assert_eq!(hash(&mut server, &file, "md5"), "cc3d4352667a052c83c7cffbc3a8f57a");
    assert_eq!(hash(&mut server, &file, "sha1"), "b1711af2ee6deef57d4e9d4c08c94f6ee70ff68f");
}

#[test]
fn each_kind_of_hash_matches_as_a_spreadsheet_saves_it() {
    let (scratch, photo) = (Scratch::new(), fixture("photo.jpg"));
    let mut server = scratch.server();
    for algorithm in ["md5", "sha1", "sha256", "phash", "pdq"] {
        let digits = hash(&mut server, &photo, algorithm).to_uppercase();
        let text = format!("\u{feff}hash;note\r\n\r\n{digits};\"case 7; closed\"\r\n");
        let wide: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for (name, content) in [("narrow", text.into_bytes()), ("wide", wide)] {
            let list = scratch.file(&format!("{algorithm}-{name}.csv"), content);
            let expected = json!([{ "algorithm": algorithm, "distance": 0, "line": 3, "label": "case 7; closed" }]);
            assert_has(&matches(&mut server, &list, &photo), expected);
            assert_eq!(matches(&mut server, &list, &fixture("other.jpg")), json!([]));
        }
    }
}

#[test]
fn pdq_matches_in_all_eight_turns_and_upright() {
    let scratch = Scratch::new();
    let mut server = scratch.server();
    let list = scratch.file("list.txt", hash(&mut server, &fixture("photo.jpg"), "pdq"));
    let mut image = pixels("photo.jpg");
    for turn in 0..8 {
        image = if turn == 4 { imageops::flip_horizontal(&image) } else { imageops::rotate90(&image) };
        scratch.file(&format!("uploads/{turn}.jpg"), jpeg(&image, 70));
    }
    let arguments = json!({ "list_path": list, "directory": scratch.path("uploads") });
    assert_has(&server.call("match_hashes", arguments.clone())["data"], json!({ "match_count": 8, "newly_read": 8 }));
    assert_has(&server.call("match_hashes", arguments)["data"], json!({ "match_count": 8, "newly_read": 0 }));
    let tagged = crate::files::tiff(&[crate::files::Tag::Long(0x112, 6)]);
    let lying = jpeg(&imageops::rotate270(&pixels("photo.jpg")), 95);
    let lying = scratch.file("lying.jpg", with_segment(&lying, 0xe1, &[b"Exif\0\0", &tagged[..]].concat()));
    let upright = scratch.file("upright.txt", hash(&mut server, &lying, "pdq_upright"));
    assert!(matches(&mut server, &upright, &fixture("photo.jpg"))[0]["distance"].as_u64().unwrap() <= 6);
}

#[test]
fn a_flat_picture_matches_only_by_its_bytes() {
    let scratch = Scratch::new();
    let flat = |name, level| scratch.file(name, png(RgbImage::from_pixel(200, 200, Rgb([level; 3]))));
    let (mut server, listed, other) = (scratch.server(), flat("a.png", 200), flat("b.png", 201));
    let list = scratch.file("list", ["pdq", "phash", "md5"].map(|kind| hash(&mut server, &listed, kind)).join("\n"));
    assert_has(&matches(&mut server, &list, &listed), json!([{ "algorithm": "md5", "line": 3 }]));
    assert_eq!(matches(&mut server, &list, &other), json!([]));
}

#[test]
fn a_picture_in_a_document_matches_and_a_bad_line_is_named() {
    let scratch = Scratch::new();
    let mut server = scratch.server();
    let list = scratch.file("list", format!("{}\n12ab\n", hash(&mut server, &fixture("parts/still.jpg"), "sha256")));
    let found = server.call("match_hashes", json!({ "list_path": list, "url": fixture("parts/report.pdf") }));
    assert_has(&found["data"], json!({ "matches": [{ "part": "p2.2", "algorithm": "sha256" }], "bad_lines": 1 }));
    assert_mentions(&found["meta"]["warnings"], "Line 2");
    let no_list = scratch.file("photo.txt", bytes("other.jpg"));
    let refused = server.call("match_hashes", json!({ "list_path": no_list, "url": fixture("photo.jpg") }));
    assert_mentions(&refused["error"]["message"], "holds no");
    assert_eq!(scratch.run(&["match", "list", &fixture("other.jpg")]).0, 1, "a hash of the list was not used");
    let status = |name| scratch.run(&["match", &fixture("hashes.txt"), &fixture(name)]).0;
    assert_eq!(["photo.jpg", "other.jpg", "absent.jpg"].map(status), [1, 0, 2]);
}

#[test]
fn a_list_of_digests_alone_reaches_the_video_of_a_motion_photo() {
    let scratch = Scratch::new();
    let mut server = scratch.server();
    let list = scratch.file("list.txt", hash(&mut server, &fixture("parts/h264.mp4"), "md5"));
    let motion = scratch.file("motion.jpg", [bytes("photo.jpg"), bytes("parts/h264.mp4")].concat());
    assert_has(&matches(&mut server, &list, &motion), json!([{ "part": "v", "algorithm": "md5" }]));
}

//! Metadata in the less usual places: beside the file, in a RAW file's preview, or after the picture's data.

use crate::files::{EXIF_IFD, MAKE, Tag, jpeg_with_exif, tiff, xmp};
use crate::review::flags;
use crate::support::{Scratch, assert_has, bytes};
use serde_json::json;

const TAKEOUT: &str =
    r#"{"photoTakenTime": {"timestamp": "1559390400"}, "geoData": {"latitude": 12.5, "longitude": -45.25}}"#;

#[test]
fn a_sidecar_gives_what_the_picture_lacks_and_is_named_as_the_source() {
    let scratch = Scratch::new();
    let mut server = scratch.server();
    let (bare, dated) = (
        scratch.file("bare.jpg", jpeg_with_exif(&[])),
        scratch.file(
            "dated.jpg",
            jpeg_with_exif(&[Tag::Directory(EXIF_IFD, &[Tag::Text(0x9003, "2024:01:15 10:30:00")])]),
        ),
    );
    scratch.file("bare.xmp", xmp("<e:DateTimeOriginal>2020-02-03T04:05:06</e:DateTimeOriginal>"));
    scratch.file("dated.jpg.supplemental-metadata.json", TAKEOUT);
    assert_has(
        &server.on("inspect_image", &bare)["data"]["capture"],
        json!({ "taken": "2020-02-03T04:05:06", "sources": { "taken": "XMP sidecar" } }),
    );
    let sources = json!({ "taken": "EXIF", "position": "Takeout sidecar" });
    assert_has(
        &server.on("inspect_image", &dated)["data"]["capture"],
        json!({ "taken": "2024-01-15T10:30:00", "position": { "longitude": -45.25 }, "sources": sources }),
    );
}

#[test]
fn a_review_notices_a_new_sidecar_and_another_programs_json_says_nothing() {
    let scratch = Scratch::new();
    scratch.file("a/photo.jpg", jpeg_with_exif(&[]));
    let review = || {
        flags(
            &scratch,
            &scratch
                .server()
                .call("review_folder", json!({ "directory": scratch.path(""), "not_before": "2024-01-10" })),
        )
    };
    scratch.file("a/photo.jpg.json", r#"{"labels": ["car"], "geoData": {"latitude": 0.0, "longitude": 0.0}}"#);
    assert_eq!(review(), ["a/photo.jpg"]);
    scratch.file("a/photo.jpg.json", TAKEOUT);
    assert_eq!(review(), ["a/photo.jpg outside_dates"]);
}

#[test]
fn an_rw2_has_its_exif_in_its_preview_and_a_cr3_its_maker_note_in_a_box() {
    let scratch = Scratch::new();
    let mut server = scratch.server();
    let preview =
        jpeg_with_exif(&[Tag::Text(MAKE, "Panasonic"), Tag::Directory(EXIF_IFD, &[Tag::Text(0xa434, "Example lens")])]);
    let mut rw2 = [tiff(&[Tag::Long(0x17, 400)]), preview].concat();
    rw2[2] = b'U';
    assert_has(
        &server.on("extract_exif", &scratch.file("a.rw2", rw2))["data"],
        json!({ "iso": 400, "lens_model": "Example lens" }),
    );

    let atom = |name: &[u8], content: &[u8]| [&(content.len() as u32 + 8).to_be_bytes()[..], name, content].concat();
    let (first, note) = (tiff(&[Tag::Text(MAKE, "Canon")]), tiff(&[Tag::Text(0x9, "Example owner")]));
    let cr3 =
        [atom(b"ftyp", b"crx \0\0\0\x01crx "), atom(b"CMT1", &first), atom(b"CMT3", &note), bytes("parts/still.jpg")]
            .concat();
    let capture = json!({ "owner": "Example owner", "sources": { "owner": "maker note" } });
    assert_has(&server.on("inspect_image", &scratch.file("a.cr3", cr3))["data"]["capture"], capture);
}

#[test]
fn an_exif_3_comment_is_read_in_utf8_and_still_in_utf16() {
    let (scratch, text) = (Scratch::new(), "a café");
    for encoded in [text.into(), crate::containers::wide(text)] {
        let comment = [b"UNICODE\0", &encoded[..]].concat();
        let file =
            jpeg_with_exif(&[Tag::Directory(EXIF_IFD, &[Tag::Bytes(0x9000, b"0300"), Tag::Bytes(0x9286, &comment)])]);
        let read =
            scratch.server().call("extract_exif", json!({ "url": scratch.file("a.jpg", file), "all_tags": true }));
        assert_has(&read["data"]["all_tags"][1], json!({ "name": "UserComment", "value": text }));
    }
}

#[test]
fn a_scanners_jpeg_may_give_its_height_only_at_its_end() {
    let (scratch, whole) = (Scratch::new(), bytes("parts/still.jpg"));
    let at = whole.windows(2).position(|marker| marker == b"\xff\xc0").unwrap() + 5;
    let late = [
        &whole[..at],
        b"\xff\xff",
        &whole[at + 2..whole.len() - 2],
        b"\xff\xdc\0\x04",
        &whole[at..at + 2],
        b"\xff\xd9",
    ]
    .concat();
    let compared =
        scratch.server().on_pair("compare_images", &scratch.file("a.jpg", &whole), &scratch.file("b.jpg", late));
    assert_eq!(compared["data"]["match"]["verdict"], "same_pixels");
}

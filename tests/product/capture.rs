//! Camera, time, place and owner, from each kind of metadata.

use crate::files::Tag::{self, Bytes, Directory, Fractions, Long, Pointer, Text, Utf8};
use crate::files::{
    EXIF_IFD, GPS_IFD, MAKE, directory_behind, jpeg_with_exif, jpeg_with_xmp, png_with, text_chunk, tiff, with_segment,
    xmp,
};
use crate::support::{Scratch, assert_has, assert_mentions, bytes};
use serde_json::{Value, json};

fn inspect(content: Vec<u8>) -> Value {
    let scratch = Scratch::new();
    scratch.server().on("inspect_image", &scratch.file("image", content))
}

fn capture(content: Vec<u8>) -> Value {
    inspect(content)["data"]["capture"].take()
}

fn with_note(make: &str, model: &str, note: &[u8]) -> Vec<u8> {
    let inner = [Text(0x9003, "2024:07:01 12:00:00"), Bytes(0x927c, note)];
    jpeg_with_exif(&[Text(MAKE, make), Text(0x110, model), Directory(EXIF_IFD, &inner)])
}

#[test]
fn a_photo_says_its_camera_time_and_place() {
    let found = capture(bytes("photo.jpg"));
    let expected = json!({
        "camera": "Example Pinhole 2", "taken": "2024-01-15T10:30:00-03:00", "owner": null, "note": null,
        "position": { "latitude": -49.5, "longitude": -68.25 }, "sources": { "camera": "EXIF", "position": "EXIF" },
    });
    assert_has(&found, expected);
    assert_mentions(&found["map_url"], "mlat=-49.50000&mlon=-68.25000");
    assert_mentions(&capture(bytes("other.jpg"))["note"], "no camera data");
}

#[test]
fn each_makers_note_gives_its_identifiers() {
    // Notes whose offsets count from the EXIF block are built apart from it, and so arrive as an editor moves them.
    let moved = |header: &[u8], tags: &[Tag]| [header, &directory_behind(&[0; 30_000], tags)[30_000..]].concat();
    let nikon = tiff(&[Text(0x1d, "6607572"), Bytes(0x24, &[60, 0, 1, 0]), Long(0xa7, 1513)]);
    let mut sony = vec![0; 0x100];
    // 3 and 2 are stored as their cubes.
    (sony[0x3a], sony[0x3b], sony[0x88]) = (27, 8, 1);
    let masked = (1648 ^ 0x07e8_0701 ^ !0x0c00_0000u32).to_be_bytes();
    let pentax = [Bytes(6, &[7, 0xe8, 7, 1]), Bytes(7, &[12, 0, 0]), Bytes(0x5d, &masked), Text(0x229, "3430417")];
    for (make, model, note, expected) in [
        (
            "NIKON CORPORATION",
            "NIKON D90",
            [b"Nikon\0\x02\x10\0\0", &nikon[..]].concat(),
            json!({ "camera": "NIKON D90", "serial_number": "6607572", "shutter_count": 1513, "taken": "2024-07-01T12:00:00+02:00", "sources": { "time_zone": "maker note" } }),
        ),
        (
            "Canon",
            "Canon EOS 40D",
            moved(b"", &[Text(9, "Studio 4"), Long(0x0c, 730_267_814), Text(0x95, "EF50mm f/1.8")]),
            json!({ "owner": "Studio 4", "serial_number": "730267814", "lens": "EF50mm f/1.8", "sources": { "owner": "maker note" } }),
        ),
        (
            "SONY",
            "ILCE-6400",
            moved(b"SONY DSC \0\0\0", &[Bytes(0x9050, &sony)]),
            json!({ "shutter_count": 515, "serial_number": "010000000000" }),
        ),
        ("SONY", "ILCE-99", moved(b"", &[Bytes(0x9050, &sony)]), json!({ "shutter_count": null })),
        (
            "OLYMPUS",
            "E-P3",
            directory_behind(b"OLYMPUS\0II\x03\0", &[Pointer(0x2010, &[Text(0x101, "B9U505495  ")])]),
            json!({ "serial_number": "B9U505495" }),
        ),
        (
            "PENTAX",
            "K-5",
            directory_behind(b"PENTAX \0II", &pentax),
            json!({ "shutter_count": 1648, "serial_number": "3430417" }),
        ),
        (
            "Panasonic",
            "G9",
            moved(b"Panasonic\0\0\0", &[Text(0x25, "F111311090158")]),
            json!({ "serial_number": "F111311090158" }),
        ),
        (
            "FUJIFILM",
            "X-A5",
            directory_behind(b"FUJIFILM\x0c\0\0\0", &[Text(0x10, "FF0211")]),
            json!({ "serial_number": "FF0211" }),
        ),
        ("SAMSUNG", "NX1", moved(b"", &[Text(0xa002, "AB12345")]), json!({ "serial_number": "AB12345" })),
    ] {
        assert_has(&capture(with_note(make, model, &note)), expected);
    }
    let (scratch, apple) = (Scratch::new(), directory_behind(b"Apple iOS\0\0\x01II", &[Text(0x11, "570F1469")]));
    let printed = scratch.run(&["exif", "--all-tags", &scratch.file("a.jpg", with_note("Apple", "iPhone", &apple))]).1;
    assert!(printed.lines().any(|line| line.contains("Apple:ContentIdentifier") && line.ends_with("570F1469")));
}

#[test]
fn exif_3_text_typed_pointers_and_high_sensitivities_are_read() {
    let inner = [Long(0x8827, 65535), Long(0x8832, 102_400), Utf8(0xa430, "Ateliér 5")];
    let file = jpeg_with_exif(&[Utf8(MAKE, "Škoda Optik"), Pointer(EXIF_IFD, &inner)]);
    assert_has(&capture(file.clone()), json!({ "camera": "Škoda Optik", "owner": "Ateliér 5" }));
    let scratch = Scratch::new();
    assert_eq!(scratch.server().on("extract_exif", &scratch.file("a.jpg", file))["data"]["iso"], 102_400);
}

#[test]
fn xmp_is_read_by_namespace_and_in_each_spelling() {
    let written =
        "<t:Model>R & D 1</t:Model><tiff:Orientation>6</tiff:Orientation><e:UserComment>Screenshot</e:UserComment>
        <e:DateTimeOriginal>2023-07-14T18:05+02:00</e:DateTimeOriginal><e:GPSLatitude>12,30N</e:GPSLatitude>
        <e:GPSLongitude>45.25</e:GPSLongitude><e:GPSLongitudeRef>W</e:GPSLongitudeRef>";
    let capture = json!({
        "camera": "R & D 1", "taken": "2023-07-14T18:05:00+02:00", "is_screenshot": true,
        "position": { "latitude": 12.5, "longitude": -45.25 }, "sources": { "taken": "XMP" },
    });
    assert_has(
        &inspect(jpeg_with_xmp(written))["data"],
        json!({ "capture": capture, "facts": { "upright_width": 480 } }),
    );
    assert_eq!(inspect(jpeg_with_xmp("<t:Orientation>6</t:Orientation>"))["data"]["facts"]["upright_width"], 360);
}

#[test]
fn iptc_without_an_encoding_is_windows_1252() {
    let records = b"\x1c\x02\x37\0\x0820230714\x1c\x02\x3c\0\x0b180509+0200\x1c\x02\x5a\0\x06\x93\xc5m\xe5l\x94";
    let block = [&b"Photoshop 3.0\08BIM\x04\x04\0\0\0\0\0"[..], &[records.len() as u8], records].concat();
    let expected = json!({ "place": "“Åmål”", "taken": "2023-07-14T18:05:09+02:00", "sources": { "taken": "IPTC" } });
    assert_has(&capture(with_segment(&bytes("other.jpg"), 0xed, &block)), expected);
}

#[test]
fn a_position_of_zero_is_the_same_in_exif_and_inspect() {
    let (scratch, zero) = (Scratch::new(), [[0, 1]; 3]);
    let gps = [Text(1, "N"), Fractions(2, &zero), Text(3, "E"), Fractions(4, &zero)];
    let (mut server, url) = (scratch.server(), scratch.file("a.jpg", jpeg_with_exif(&[Directory(GPS_IFD, &gps)])));
    let (exif, report) = (server.on("extract_exif", &url), server.on("inspect_image", &url));
    assert_has(&exif["data"]["gps"], report["data"]["capture"]["position"].clone());
    assert_eq!(report["data"]["capture"]["map_url"], Value::Null);
    assert_mentions(&report["meta"]["warnings"], "no fix");
    assert_eq!(exif["meta"]["warnings"], report["meta"]["warnings"]);
}

#[test]
fn metadata_that_is_damaged_or_cut_off_is_never_passed_over_in_silence() {
    let cut = text_chunk("XML:com.adobe.xmp", &xmp("<dc:title>a</dc:title>")[..300]);
    assert_mentions(&inspect(png_with(&[cut]))["meta"]["warnings"], "XMP packet");
    let mut chunks = vec![text_chunk("Note", "x"); 10_001];
    chunks.push(text_chunk("parameters", "a fox\nSteps: 20, Sampler: Euler"));
    let scratch = Scratch::new();
    let (mut server, url) = (scratch.server(), scratch.file("a.png", png_with(&chunks)));
    assert_eq!(server.finding(&url, "quick", "ai_metadata")["weight"], "strong");
    let listed = server.call("extract_exif", json!({ "url": url, "all_tags": true }));
    assert_mentions(&listed["meta"]["warnings"], "only the first 10000");
}

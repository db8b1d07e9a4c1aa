//! What a picture says of its time, its place and its route, and whether that holds together.

use crate::files::Tag::{self, Bytes, Directory, Fractions, Long, Text};
use crate::files::{
    EXIF_IFD, GPS_IFD, MAKE, jpeg, jpeg_with_exif, jpeg_with_xmp, pixels, png, scene, tiff, with_segment,
};
use crate::support::{Scratch, assert_has, bytes, fixture};
use serde_json::{Value, json};

const LYON: [u32; 2] = [4576, 484];
const TROMSO: [u32; 2] = [6965, 1896];
/// This lies in the Arctic Ocean.
const AT_SEA: [u32; 2] = [8500, 2000];

/// The place is in hundredths of a degree north and east, and the exposure is one second over `shutter`.
fn photo(taken: &str, offset: &str, [north, east]: [u32; 2], shutter: u32, more: Vec<Tag>) -> Vec<u8> {
    let (seconds, north, east) = ([[1, shutter]], [[north, 100], [0, 1], [0, 1]], [[east, 100], [0, 1], [0, 1]]);
    let mut exif = vec![Fractions(0x829a, &seconds), Fractions(0x829d, &[[28, 10]]), Long(0x8827, 100)];
    exif.extend([Text(0x9003, taken), Text(0x9011, offset)].into_iter().chain(more));
    let gps = [Text(1, "N"), Fractions(2, &north), Text(3, "E"), Fractions(4, &east)];
    jpeg_with_exif(&[Directory(EXIF_IFD, &exif), Directory(GPS_IFD, &gps)])
}

fn result(scratch: &Scratch, file: &[u8], check: &str) -> Value {
    let (_, output, _) = scratch.run(&["inspect", "--json", "--depth", "quick", &scratch.file("photo.jpg", file)]);
    let report: Value = serde_json::from_str(&output).unwrap();
    report["data"]["findings"].as_array().unwrap().iter().find(|finding| finding["check"] == check).unwrap().clone()
}

#[test]
fn daylight_is_found_only_if_no_reading_of_the_clock_has_the_sun_up() {
    let scratch = Scratch::new();
    for (taken, offset, place, shutter, expected) in [
        ("2024:06:20 23:40:00", "+02:00", LYON, 7000, "found"),
        ("2024:06:20 23:40:00", "", LYON, 7000, "found"),
        ("2024:06:20 23:40:00", "+02:00", LYON, 4, "not_found"),
        ("2024:06:20 21:40:00", "+02:00", LYON, 500, "not_found"),
        ("2024:06:20 01:00:00", "+02:00", TROMSO, 1000, "not_found"),
        ("2024:12:20 17:00:00", "+01:00", TROMSO, 1000, "found"),
        // A camera from Tokyo that was never set, and one whose clock was set but not its zone.
        ("2024:06:20 23:40:00", "+09:00", LYON, 7000, "not_found"),
        ("2024:06:20 09:00:00", "+09:00", LYON, 7000, "not_found"),
    ] {
        let finding = result(&scratch, &photo(taken, offset, place, shutter, Vec::new()), "daylight");
        assert_eq!(finding["result"], expected, "{taken}{offset}: {finding}");
    }
    let flashed = photo("2024:06:20 23:40:00", "+02:00", LYON, 7000, vec![Long(0x9209, 25)]);
    assert_eq!(result(&scratch, &flashed, "daylight")["result"], "not_applicable");
    // At noon of the solstice the sun stands at 90 degrees, less the latitude, plus the tilt of 23.4.
    let noon = result(&scratch, &photo("2024:06:20 13:42:00", "+02:00", LYON, 1000, Vec::new()), "daylight");
    assert_has(&noon["evidence"], json!({ "sun_elevation": 67.7, "exposure_value": 12.9 }));
}

#[test]
fn an_offset_is_held_against_the_zones_of_that_day() {
    let scratch = Scratch::new();
    for (taken, offset, place, expected) in [
        ("2024:06:20 12:00:00", "+02:00", LYON, "not_found"),
        ("2024:06:20 12:00:00", "+01:00", LYON, "found"),
        ("2024:01:20 12:00:00", "+01:00", LYON, "not_found"),
        ("2024:03:31 09:00:00", "+01:00", LYON, "not_found"),
        // Tornio in Finland and Haparanda in Sweden are one town in two zones.
        ("2024:01:20 12:00:00", "+01:00", [6585, 2415], "not_found"),
        ("2024:01:20 12:00:00", "+02:00", [6585, 2415], "not_found"),
        ("2024:01:20 12:00:00", "", LYON, "not_applicable"),
        ("2024:01:20 12:00:00", "-05:00", AT_SEA, "not_applicable"),
    ] {
        let finding = result(&scratch, &photo(taken, offset, place, 100, Vec::new()), "time_zone");
        assert_eq!(finding["result"], expected, "{taken}{offset}: {finding}");
    }
}

#[test]
fn years_between_the_clock_and_gps_are_strong_unless_a_known_fault_explains_them() {
    let scratch = Scratch::new();
    for (taken, gps_day, expected) in [
        ("2024:06:20 12:00:00", "2021:03:09", json!("strong")),
        ("2021:03:09 12:00:00", "2024:06:20", json!("strong")),
        ("2024:06:20 12:00:00", "2024:06:02", json!("weak")),
        ("2024:06:20 12:00:00", "2004:11:04", json!("weak")),
        ("2015:01:01 00:10:00", "2024:06:20", json!("weak")),
        ("2091:06:20 12:00:00", "2091:06:20", json!("weak")),
        ("2024:06:20 12:00:00", "2024:06:20", Value::Null),
    ] {
        let gps = [Fractions(7, &[[12, 1], [0, 1], [0, 1]]), Text(29, gps_day)];
        let file = jpeg_with_exif(&[Directory(EXIF_IFD, &[Text(0x9003, taken)]), Directory(GPS_IFD, &gps)]);
        assert_eq!(result(&scratch, &file, "timestamps")["weight"], expected, "{taken} against {gps_day}");
    }
}

#[test]
fn a_phones_name_needs_its_maker_note_or_its_encoder() {
    let scratch = Scratch::new();
    let segment = |make, model, more: &[Tag]| {
        [b"Exif\0\0", &tiff(&[Text(MAKE, make), Text(0x110, model), Directory(EXIF_IFD, more)])[..]].concat()
    };
    // It starts with 20 bytes of marker and JFIF segment, and libjpeg wrote it.
    let plain = bytes("other.jpg");
    let as_a_program = |exif: Vec<u8>| [&plain[..20], &with_segment(&plain[18..], 0xe1, &exif)[2..]].concat();
    for (file, expected) in [
        (as_a_program(segment("Apple", "iPhone 15", &[])), "found"),
        (as_a_program(segment("Google", "Pixel 8", &[])), "found"),
        (with_segment(&plain, 0xe1, &segment("Google", "Pixel 8", &[])), "not_found"),
        (as_a_program(segment("Apple", "iPhone 15", &[Bytes(0x927c, b"Apple iOS\0")])), "not_found"),
        (as_a_program(segment("Canon", "Canon EOS R6", &[])), "not_applicable"),
    ] {
        assert_eq!(result(&scratch, &file, "camera_mismatch")["result"], expected);
    }
}

#[test]
fn a_messengers_file_is_named_as_such_and_an_ordinary_progressive_one_is_not() {
    let scratch = Scratch::new();
    let forwarded = result(&scratch, &bytes("week/C15/IMG-20230301-WA0003.jpg"), "forwarded");
    assert_has(&forwarded, json!({ "weight": "neutral", "evidence": { "service": "WhatsApp" } }));
    assert_eq!(result(&scratch, &bytes("formats/progressive.jpg"), "forwarded")["result"], "not_found");
}

#[test]
fn a_messengers_date_says_only_how_old_a_picture_is_at_least() {
    let scratch = Scratch::new();
    scratch.file("a/IMG-20240310-WA0001.jpg", jpeg(&scene(1), 80));
    scratch.file("b/IMG_20240310_101500.jpg", jpeg(&scene(2), 80));
    let mut server = scratch.server();
    for (limit, day, flagged_count) in
        [("not_before", "2024-03-11", 2), ("not_before", "2024-03-10", 0), ("not_after", "2024-03-09", 1)]
    {
        let review =
            server.call("review_folder", json!({ "directory": scratch.path(""), "depth": "quick", limit: day }));
        assert_has(&review["data"], json!({ "flagged_count": flagged_count, "strong_count": 0 }));
    }
}

/// Gives 0 in the middle of the flood photo's sparkle, and 1 on its outline.
fn outward_in_sparkle(x: u32, y: u32) -> f32 {
    ((x as f32 - 743.5) / 24.0).abs().powf(0.64) + ((y as f32 - 543.5) / 24.0).abs().powf(0.64)
}

#[test]
fn the_sparkle_must_be_a_half_transparent_star_in_the_upright_corner() {
    let scratch = Scratch::new();
    let marked = pixels("week/C10/flood.jpg");
    let mut opaque = marked.clone();
    for (x, y, pixel) in opaque.enumerate_pixels_mut() {
        if outward_in_sparkle(x, y) <= 1.05 {
            *pixel = image::Rgb([255; 3]);
        }
    }
    let on_its_side = jpeg(&image::imageops::rotate270(&marked), 85);
    let turned = with_segment(&on_its_side, 0xe1, &[b"Exif\0\0", &tiff(&[Long(0x112, 6)])[..]].concat());
    let mut server = scratch.server();
    let mut finding = |file: &[u8]| server.finding(&scratch.file("picture", file), "full", "visible_mark");
    let region = finding(&turned)["regions"][0].take();
    assert!(
        [("x", 720), ("y", 520)].iter().all(|(name, at)| region[name].as_u64().unwrap().abs_diff(*at) < 4),
        "{region}"
    );
    assert_eq!([on_its_side, png(opaque)].map(|file| finding(&file)["result"].take()), ["not_found"; 2]);
}

#[test]
fn a_highlight_of_the_sparkles_shape_is_not_the_sparkle() {
    let scratch = Scratch::new();
    let mut server = scratch.server();
    // Both stars begin at the same opacity, and the highlight's rises to white towards its middle.
    let results = [0.0, 2.0].map(|rise| {
        let mut picture = image::imageops::flip_horizontal(&pixels("week/C10/flood.jpg"));
        for (x, y, pixel) in picture.enumerate_pixels_mut() {
            let outward = outward_in_sparkle(x, y);
            if outward <= 1.0 {
                let opacity = (0.35 + rise * (1.0 - outward)).min(1.0);
                pixel.0 = pixel.0.map(|level| level + (f32::from(255 - level) * opacity) as u8);
            }
        }
        server.finding(&scratch.file("picture", png(picture)), "full", "visible_mark")["result"].take()
    });
    assert_eq!(results, ["found", "not_found"]);
}

#[test]
fn a_clean_photos_inspection_is_short_and_has_its_town_caption_and_credit() {
    let scratch = Scratch::new();
    let mut server = scratch.server();
    let result = server.result("inspect_image", json!({ "url": fixture("photo.jpg") }));
    let text = result["content"][0]["text"].as_str().unwrap().replace(&fixture(""), "");
    assert!(text.len() < 6000, "{} bytes", text.len());
    let near = json!({ "name": "Puerto San Julián", "country": "AR" });
    assert_has(&result["structuredContent"]["data"], json!({ "depth": "full", "capture": { "near": near } }));

    let words = "<dc:description>Floods in Lyon</dc:description><dc:creator>A. Example</dc:creator><dc:rights>Example Press</dc:rights>";
    let capture = server.on("inspect_image", &scratch.file("news.jpg", jpeg_with_xmp(words)))["data"]["capture"].take();
    assert_has(
        &capture,
        json!({ "caption": "Floods in Lyon", "author": "A. Example", "credit": "Example Press", "near": null }),
    );
    let stock = scratch.file("camera.jpg", jpeg_with_exif(&[Text(0x10e, "OLYMPUS DIGITAL CAMERA")]));
    assert_eq!(server.on("inspect_image", &stock)["data"]["capture"]["caption"], Value::Null);
}

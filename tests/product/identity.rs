//! Facts, hashes and decoding.

use crate::files::{Tag, chunk, jpeg, pixels, png, tiff, with_segment};
use crate::support::{Scratch, assert_has, assert_mentions, bytes, fixture};
use image::{ImageBuffer, Luma, Rgb, RgbImage, Rgba, RgbaImage, imageops};
use serde_json::{Value, json};

fn bits_apart(a: &Value, b: &Value) -> u32 {
    let bits = |hash: &Value| hex::decode(hash.as_str().unwrap()).unwrap();
    bits(a).iter().zip(bits(b)).map(|(a, b)| (a ^ b).count_ones()).sum()
}

#[test]
fn every_format_has_pillows_facts_and_imagehashs_hashes() {
    let scratch = Scratch::new();
    let mut server = scratch.server();
    let expected: Value = serde_json::from_slice(&bytes("expected.json")).unwrap();
    for (name, want) in expected.as_object().unwrap() {
        assert_has(&server.on("image_facts", &fixture(name))["data"], want["facts"].clone());
        let hashes = want["hashes"].as_object().unwrap();
        let got =
            server.call("image_hashes", json!({ "url": fixture(name), "algorithms": Vec::from_iter(hashes.keys()) }));
        // Conforming video decoders round colour differently.
        let slack = if name.ends_with(".heic") || name.ends_with(".avif") { 4 } else { 0 };
        for (algorithm, hash) in hashes {
            assert!(
                bits_apart(&got["data"][algorithm], hash) <= if algorithm == "pdq" { 2 + 2 * slack } else { slack },
                "{name} {algorithm}"
            );
        }
    }
    let lossless = server.on_pair("compare_images", &fixture("formats/rgb.jxl"), &fixture("formats/rgb.bmp"));
    assert_has(
        &lossless["data"],
        json!({ "exact_match": false, "perceptual_similarity": 100, "match": { "verdict": "same_pixels" } }),
    );
}

#[test]
fn the_phash_that_two_cores_share_is_that_of_one() {
    let scratch = Scratch::new();
    let large = jpeg(&imageops::resize(&pixels("photo.jpg"), 1800, 1203, imageops::Nearest), 85);
    let mut server = scratch.server();
    for (name, file) in [("whole.jpg", &large[..]), ("cut.jpg", &large[..large.len() * 4 / 5])] {
        let url = scratch.file(name, file);
        // Only a pHash that is asked for alone is shared.
        let [alone, beside] = [json!(["phash"]), json!(["phash", "dhash"])]
            .map(|algorithms| server.call("image_hashes", json!({ "url": url, "algorithms": algorithms })));
        assert_eq!(alone["data"]["phash"], beside["data"]["phash"], "{name}");
        assert_eq!([&alone["error"], &alone["meta"]["warnings"]], [&beside["error"], &beside["meta"]["warnings"]]);
        assert!(name == "cut.jpg" || alone["data"]["phash"].is_string());
    }
}

#[test]
fn a_tiff_may_hold_a_webp_strip() {
    let (scratch, strip) = (Scratch::new(), bytes("formats/exif.webp"));
    let file = |width, offset| {
        let layout = [(256, width), (257, 48), (258, 8), (259, 50001), (262, 2), (273, offset), (277, 3)];
        let tags = layout.into_iter().chain([(279, strip.len() as u32)]).map(|(tag, value)| Tag::Long(tag, value));
        [tiff(&Vec::from_iter(tags)), strip.clone()].concat()
    };
    let (mut server, offset) = (scratch.server(), (file(64, 0).len() - strip.len()) as u32);
    let whole = scratch.file("whole.tiff", file(64, offset));
    let compared = server.on_pair("compare_images", &whole, &fixture("formats/exif.webp"));
    assert_eq!(compared["data"]["match"]["verdict"], "same_pixels");
    let misfit = server.on("image_hashes", &scratch.file("misfit.tiff", file(80, offset)));
    assert_mentions(&misfit["error"]["message"], "does not fit");
}

#[test]
fn a_bmp_offset_may_leave_out_the_palette() {
    let file = |offset: u32| {
        // The file header, the info header of 4 x 1 pixels of 8 bits, then a palette of two colours.
        let words = [0, 0, offset, 40, 4, 1, 0x8_0001, 0, 0, 0, 0, 2, 0, 0xff_0000, 0xff];
        [b"BM", words.map(u32::to_le_bytes).as_flattened(), &[0, 1, 1, 0]].concat()
    };
    let scratch = Scratch::new();
    let (right, short) = (scratch.file("right.bmp", file(62)), scratch.file("short.bmp", file(54)));
    assert_eq!(scratch.server().on_pair("compare_images", &right, &short)["data"]["match"]["verdict"], "same_pixels");
}

#[test]
fn a_rotation_tag_changes_the_match_but_not_phash() {
    let scratch = Scratch::new();
    let (mut server, upright) = (scratch.server(), pixels("other.jpg"));
    let exif = [b"Exif\0\0", &tiff(&[Tag::Long(0x112, 6)])[..]].concat();
    let original = scratch.file("original.jpg", with_segment(&jpeg(&imageops::rotate270(&upright), 90), 0xe1, &exif));
    let compared = server.on_pair("compare_images", &original, &scratch.file("export.png", png(upright)));
    assert!(compared["data"]["hamming_distance"].as_u64() > Some(10));
    assert_has(
        &compared["data"]["match"],
        json!({ "verdict": "same_picture", "transform": { "rotation_degrees": 0, "mirrored": false } }),
    );
}

#[test]
fn colours_hidden_by_alpha_do_not_count() {
    let (scratch, photo) = (Scratch::new(), pixels("other.jpg"));
    let hiding = |shade| {
        png(RgbaImage::from_fn(200, 200, |x, y| {
            if x < 90 { Rgba([shade, 0, shade, 0]) } else { image::Pixel::to_rgba(&photo[(x, y)]) }
        }))
    };
    let compared = scratch.server().on_pair(
        "compare_images",
        &scratch.file("a.png", hiding(0)),
        &scratch.file("b.png", hiding(255)),
    );
    assert_eq!(compared["data"]["match"]["verdict"], "same_pixels");
}

#[test]
fn sixteen_bit_gray_is_scaled_with_a_warning() {
    let (scratch, gray) = (Scratch::new(), imageops::grayscale(&pixels("other.jpg")));
    let deep = ImageBuffer::from_fn(gray.width(), gray.height(), |x, y| Luma([u16::from(gray[(x, y)][0]) * 257]));
    let compared = scratch.server().on_pair(
        "compare_images",
        &scratch.file("16.png", png(deep)),
        &scratch.file("8.png", png(gray)),
    );
    assert_eq!(compared["data"]["hamming_distance"], 0);
    assert_mentions(&compared["meta"]["warnings"], "ImageHash");
}

#[test]
fn flat_images_hash_alike_but_are_not_the_same_picture() {
    let scratch = Scratch::new();
    let solid = |name, colour| scratch.file(name, png(RgbImage::from_pixel(90, 90, Rgb(colour))));
    let compared =
        scratch.server().on_pair("compare_images", &solid("blue.png", [0, 0, 255]), &solid("white.png", [255; 3]));
    assert_has(&compared["data"], json!({ "hamming_distance": 0, "match": { "verdict": "inconclusive" } }));
    assert_mentions(&compared["meta"]["warnings"], "too little detail");
}

#[test]
fn a_truncated_jpeg_keeps_its_metadata_and_its_filler_is_no_evidence() {
    let (scratch, whole) = (Scratch::new(), bytes("edited.jpg"));
    let (mut server, url) = (scratch.server(), scratch.file("cut.jpg", &whole[..whole.len() / 2]));
    assert_eq!(server.on("image_facts", &url)["data"]["width"], 640);
    assert_eq!(server.on("extract_exif", &url)["data"]["camera_make"], "Example");
    assert_mentions(&server.on("image_hashes", &url)["meta"]["warnings"], "truncated");
    for (check, result) in [
        ("truncation", "found"),
        ("thumbnail_mismatch", "not_applicable"),
        ("copy_move", "not_applicable"),
        ("foreign_grid", "not_applicable"),
    ] {
        assert_eq!(server.finding(&url, "full", check)["result"], result, "{check}");
    }
}

#[test]
fn trailers_a_missing_end_and_a_wrong_name_leave_the_hash_alone() {
    let (scratch, whole) = (Scratch::new(), bytes("photo.jpg"));
    let mut server = scratch.server();
    let phash = server.on("image_hashes", &fixture("photo.jpg"))["data"]["phash"].clone();
    let motion = [&whole[..], b"\0\0\0\x18ftypmp42\0\0\0\0isommp42"].concat();
    for (name, content, warning) in [
        ("motion.jpg", &motion[..], "motion video"),
        ("open.jpg", &whole[..whole.len() - 2], "end marker"),
        ("photo.png", &whole, "extension"),
    ] {
        let hashed = server.on("image_hashes", &scratch.file(name, content));
        assert_eq!(hashed["data"]["phash"], phash);
        assert_mentions(&hashed["meta"]["warnings"], warning);
    }
}

#[test]
fn bad_files_are_named_and_the_next_call_works() {
    let scratch = Scratch::new().with("IMAGE_FORENSICS_MAX_FILE_BYTES", "100000");
    let mut server = scratch.server();
    let header = chunk("IHDR", &[&60_000u32.to_be_bytes()[..], &60_000u32.to_be_bytes(), &[8, 2, 0, 0, 0]].concat());
    let bomb = [b"\x89PNG\r\n\x1a\n", &header[..], &chunk("IDAT", b"x"), &chunk("IEND", b"")].concat();
    for (content, code, cause) in [
        (&bomb[..], "INVALID_INPUT", "3600000000 pixels, over the limit of 256000000 (IMAGE_FORENSICS_MAX_PIXELS)"),
        (&[0; 100_001], "INVALID_INPUT", "100001 bytes, over the limit of 100000 (IMAGE_FORENSICS_MAX_FILE_BYTES)"),
        (b"", "INVALID_INPUT", "empty"),
        (b"%PDF-1.7", "INVALID_INPUT", "PDF"),
        (b"<svg xmlns='http://www.w3.org/2000/svg'/>", "INVALID_INPUT", "SVG"),
        (b"\0\0\0\x18ftypmp42\0\0\0\0isommp42", "INVALID_INPUT", "video"),
        (b"\xff\xd8\xff\xe0\0\x10JFIF", "PARSE_ERROR", "JPEG"),
    ] {
        let failed = server.on("image_hashes", &scratch.file("bad", content));
        assert_has(&failed, json!({ "ok": false, "error": { "code": code, "details": { "field": "url" } } }));
        assert_mentions(&failed["error"]["message"], cause);
    }
    assert_eq!(server.on("image_hashes", &fixture("photo.jpg"))["ok"], true);
}

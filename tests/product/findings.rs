//! Each quick check, on a file that must fire it and on one that must not.

use crate::files::Tag::{Bytes, Directory, Fractions, Long, Text};
use crate::files::{
    EXIF_IFD, GPS_IFD, jpeg, jpeg_with_exif, jpeg_with_xmp, pixels, png, png_with, text_chunk, with_segment,
};
use crate::support::{Scratch, assert_has, bytes, fixture};
use image::{RgbImage, Rgba, RgbaImage, imageops};
use serde_json::json;

/// Other pixels under the camera's EXIF block.
fn reworked(image: &RgbImage) -> Vec<u8> {
    let photo = bytes("photo.jpg");
    let at = photo.windows(4).position(|start| start == b"Exif").unwrap();
    with_segment(
        &jpeg(image, 85),
        0xe1,
        &photo[at..at - 2 + usize::from(u16::from_be_bytes([photo[at - 2], photo[at - 1]]))],
    )
}

#[test]
fn each_check_fires_only_when_it_should() {
    let (scratch, photo) = (Scratch::new(), bytes("photo.jpg"));
    let mut server = scratch.server();
    let crop = reworked(&imageops::crop_imm(&pixels("photo.jpg"), 200, 200, 300, 280).to_image());
    let turned = reworked(&imageops::rotate90(&pixels("photo.jpg")));
    let taken = [Text(0x9003, "2024:01:15 10:30:00")];
    let gps_day = |day| {
        jpeg_with_exif(&[
            Directory(EXIF_IFD, &taken),
            Directory(GPS_IFD, &[Fractions(7, &[[20, 1], [0, 1], [0, 1]]), Text(0x1d, day)]),
        ])
    };
    let history = jpeg_with_xmp(
        "<xmpMM:History><rdf:Seq><rdf:li stEvt:action='saved' stEvt:softwareAgent='Adobe Photoshop 25'/></rdf:Seq></xmpMM:History>",
    );
    let archive = [&photo[..], b"PK\x03\x04....PK\x05\x06"].concat();
    let sizes = jpeg_with_exif(&[Directory(EXIF_IFD, &[Long(0xa002, 4000), Long(0xa003, 3000)])]);
    for (check, fires, evidence, quiet) in [
        ("content_credentials", bytes("signed.jpg"), json!({ "state": "valid", "ai_declared": true }), photo.clone()),
        ("editing_software", history, json!({ "history_1": "saved, Adobe Photoshop 25" }), photo.clone()),
        (
            "timestamps",
            jpeg_with_exif(&[Text(0x132, "2023:01:15 10:30:00"), Directory(EXIF_IFD, &taken)]),
            json!({ "modified": "2023:01:15 10:30:00" }),
            bytes("edited.jpg"),
        ),
        ("timestamps", gps_day("2024:01:19"), json!({ "gps_time": "2024:01:19 20:00:00Z" }), gps_day("2024:01:14")),
        ("location", photo.clone(), json!({ "latitude": -49.5 }), bytes("other.jpg")),
        ("thumbnail_mismatch", crop, json!({}), photo.clone()),
        ("thumbnail_mismatch", bytes("edited.jpg"), json!({}), turned.clone()),
        ("dimension_mismatch", sizes, json!({ "recorded_width": 4000 }), turned),
        (
            "jpeg_compression",
            photo.clone(),
            json!({ "quality": 80, "subsampling": "4:2:0", "tables": "standard" }),
            bytes("formats/exif.png"),
        ),
        (
            "embedded_data",
            archive,
            json!({ "part_1": format!("a ZIP archive: 12 bytes at offset {}", photo.len()) }),
            photo.clone(),
        ),
        ("embedded_data", bytes("formats/stereo.mpo"), json!({ "parts": 1 }), bytes("formats/exif.png")),
        ("truncation", photo[..20_000].into(), json!({}), photo.clone()),
        ("format_mismatch", bytes("formats/exif.webp"), json!({ "format": "WEBP", "extension": "jpg" }), photo.clone()),
    ] {
        let found = server.finding(&scratch.file("a.jpg", fires), "quick", check);
        assert_has(&found, json!({ "check": check, "result": "found", "evidence": evidence }));
        assert!(found["other_explanations"][0].is_string());
        assert_ne!(server.finding(&scratch.file("a.jpg", quiet), "quick", check)["result"], "found", "{check}");
    }
    assert_eq!(server.finding(&fixture("photo.jpg"), "quick", "thumbnail_mismatch")["result"], "not_found");
}

#[test]
fn generators_are_named_with_their_prompt_and_model() {
    let scratch = Scratch::new();
    let mut server = scratch.server();
    let webui = "a fox\nNegative prompt: blur\nSteps: 20, Sampler: Euler, Model: base-1, Seed: 3";
    let text = |keyword, text| png_with(&[text_chunk(keyword, text)]);
    let graph = r#"{"1":{"class_type":"Text","inputs":{"text":"blur"}},"2":{"class_type":"KSampler","inputs":{"positive":["3",0]}},
        "3":{"class_type":"Text","inputs":{"text":"a fox"}},"4":{"class_type":"Loader","inputs":{"ckpt_name":"base-1"}}}"#;
    let comment: Vec<u8> =
        b"UNICODE\0".iter().copied().chain(webui.encode_utf16().flat_map(u16::to_be_bytes)).collect();
    let hidden = [b"stealth_pnginfo", &(webui.len() as u32 * 8).to_be_bytes()[..], webui.as_bytes()].concat();
    let stealth = RgbaImage::from_fn(40, 40, |x, y| {
        Rgba([9, 9, 9, 254 | hidden.get((x * 40 + y) as usize / 8).map_or(1, |byte| byte >> (7 - y % 8) & 1)])
    });
    for (generator, file) in [
        ("AUTOMATIC1111", text("parameters", webui)),
        ("AUTOMATIC1111", jpeg_with_exif(&[Directory(EXIF_IFD, &[Bytes(0x9286, &comment)])])),
        ("AUTOMATIC1111", png(stealth)),
        ("ComfyUI", text("prompt", graph)),
        ("InvokeAI", text("invokeai_metadata", r#"{"positive_prompt":"a fox","model":{"name":"base-1"}}"#)),
        ("SwarmUI", text("parameters", r#"{"sui_image_params":{"prompt":"a fox","model":"base-1"}}"#)),
        ("Fooocus", text("parameters", r#"{"prompt":"a fox","base_model":"base-1","version":"Fooocus v2"}"#)),
        (
            "RuinedFooocus",
            text("parameters", r#"{"Prompt":"a fox","base_model_name":"base-1","software":"RuinedFooocus"}"#),
        ),
        ("a fork of Fooocus", text("Comment", r#"{"Prompt":"a fox","Base Model":"base-1","Sampler":"euler"}"#)),
        (
            "NovelAI",
            png_with(&[
                text_chunk("Software", "NovelAI"),
                text_chunk("Description", "a fox"),
                text_chunk("Source", "base-1"),
            ]),
        ),
    ] {
        assert_has(
            &server.finding(&scratch.file("a", file), "quick", "ai_metadata")["evidence"],
            json!({ "generator": generator, "prompt": "a fox", "model": "base-1" }),
        );
    }
    let source = |kind| {
        jpeg_with_xmp(&format!(
            "<Iptc4xmpExt:DigitalSourceType>http://cv.iptc.org/newscodes/digitalsourcetype/{kind}</Iptc4xmpExt:DigitalSourceType>"
        ))
    };
    for (file, result) in [
        (source("trainedAlgorithmicMedia"), "found"),
        (jpeg_with_xmp(r#"<TC260:AIGC>{"Label":"1","ContentProducer":"x"}</TC260:AIGC>"#), "found"),
        (source("digitalCapture"), "not_found"),
        (text("Description", "Steps: to the ComfyUI and NovelAI talks"), "not_found"),
    ] {
        assert_eq!(server.finding(&scratch.file("a", file), "quick", "ai_metadata")["result"], result);
    }
}

#[test]
fn what_cameras_do_by_themselves_casts_no_doubt() {
    let (scratch, photo) = (Scratch::new(), pixels("photo.jpg"));
    let dates = [Text(0x9003, "2014:09:16 14:05:12"), Text(0x9004, "2002:12:08 12:00:00")];
    let day_of_the_year = [Fractions(7, &[[13, 1], [5, 1], [12, 1]]), Text(0x1d, "2014:09:259")];
    let tighter = imageops::resize(&*imageops::crop_imm(&photo, 30, 20, 580, 436), 640, 480, imageops::Triangle);
    let mut server = scratch.server();
    for file in [
        jpeg_with_exif(&[Directory(EXIF_IFD, &dates), Directory(GPS_IFD, &day_of_the_year)]),
        reworked(&tighter),
        [&bytes("photo.jpg")[..], b"\0\0\0\xe8\x2b\x80\0\0\xd6"].concat(),
        bytes("formats/tiled.heic"),
        bytes("formats/exif.avif"),
    ] {
        let report = server.call("inspect_image", json!({ "url": scratch.file("image", file), "depth": "full" }));
        assert!(report["data"]["summary"].as_str().unwrap().starts_with("No strong finding. This is"), "{report}");
        assert_eq!(report["meta"]["warnings"], json!([]));
    }
}

#[test]
fn a_preview_that_the_maker_note_records_is_named_and_compared() {
    let scratch = Scratch::new();
    let mut server = scratch.server();
    for (shown, result) in [("other.jpg", "not_found"), ("photo.jpg", "found")] {
        let preview = jpeg(&imageops::thumbnail(&pixels(shown), 320, 240), 80);
        let camera = jpeg_with_exif(&[Directory(EXIF_IFD, &[Bytes(0x927c, &(preview.len() as u32).to_le_bytes())])]);
        let url = scratch.file("a.jpg", [camera, preview].concat());
        let summary = server.finding(&url, "quick", "embedded_data")["summary"].take();
        assert_eq!(summary, "Besides the image, the file holds the camera's preview image.");
        let expected = json!({ "result": result, "evidence": { "thumbnail_width": 320 } });
        assert_has(&server.finding(&url, "quick", "thumbnail_mismatch"), expected);
    }
}

#[test]
fn photoshops_own_resources_are_a_trace_and_iptc_alone_is_none() {
    let scratch = Scratch::new();
    let mut server = scratch.server();
    for (resource, result) in [(b"\x04\x0d", "found"), (b"\x04\x04", "not_found")] {
        let block = [&b"Photoshop 3.0\08BIM"[..], resource, b"\0\0\0\0\0\x04\0\0\0\x1e"].concat();
        let url = scratch.file("a.jpg", with_segment(&bytes("other.jpg"), 0xed, &block));
        assert_eq!(server.finding(&url, "quick", "editing_software")["result"], result);
    }
}

#[test]
fn a_height_that_comes_after_the_scan_gives_the_same_picture() {
    let (scratch, mut file) = (Scratch::new(), bytes("other.jpg"));
    let height = file.windows(2).position(|marker| marker == b"\xff\xc0").unwrap() + 5;
    let marker = [0xff, 0xdc, 0, 4, file[height], file[height + 1]];
    file[height..height + 2].fill(0);
    file.splice(file.len() - 2..file.len() - 2, marker);
    let compared = scratch.server().on_pair("compare_images", &scratch.file("a.jpg", file), &fixture("other.jpg"));
    assert_has(&compared, json!({ "data": { "match": { "verdict": "same_pixels" } }, "meta": { "warnings": [] } }));
}

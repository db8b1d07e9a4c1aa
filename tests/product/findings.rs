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

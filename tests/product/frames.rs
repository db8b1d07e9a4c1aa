//! Key frames of videos, frames and pages of images, and the previews of RAW files.

use crate::parts::{on_part, sample};
use crate::support::{Scratch, assert_has, assert_mentions, bytes, fixture};
use serde_json::json;

#[test]
fn key_frames_have_their_times_and_are_what_ffmpeg_shows() {
    let scratch = Scratch::new();
    let mut server = scratch.server();
    for name in ["h264.mp4", "fragments.mp4", "h264.mkv", "hevc.mov", "vp9.webm", "av1.mp4", "turned.mp4"] {
        let (width, height) = if name == "turned.mp4" { (64, 96) } else { (96, 64) };
        let frame = |n: u32| json!({ "part": format!("k{n}"), "kind": "key_frame", "time_seconds": n - 1, "width": width, "height": height });
        assert_has(
            &server.on("list_parts", &sample(name)),
            json!({ "data": { "parts": [frame(1), frame(2), frame(3)] } }),
        );
        // The threshold allows about two levels of rounding.
        let pair = json!({ "url_a": sample(name), "part_a": "k2", "url_b": sample(&format!("{name}.png")), "threshold": 0.01, "include_aa": true });
        assert_eq!(server.call("diff_images", pair)["data"]["diff_pixels"], 0, "{name}");
    }
}

#[test]
fn a_stream_that_cannot_be_decoded_is_named_and_its_metadata_still_read() {
    let scratch = Scratch::new();
    let mut server = scratch.server();
    for (name, cause) in [("high10.mp4", "H.264 video of more than 8 bits"), ("vp8.webm", "VP8")] {
        assert_mentions(&server.on("list_parts", &sample(name))["error"], cause);
        assert_mentions(&on_part(&mut server, "view_image", &sample(name), "k1")["error"], cause);
        assert_has(&server.on("extract_exif", &sample(name))["data"], json!({ "document": { "duration_seconds": 3 } }));
    }
    let clip = bytes("parts/vp9.webm");
    let cut = server.on("list_parts", &scratch.file("cut.webm", &clip[..clip.len() * 3 / 5]));
    assert_mentions(&cut["meta"]["warnings"], "cut short");
}

#[test]
fn a_trimmed_clip_counts_its_times_as_players_do() {
    let listed = Scratch::new().server().on("list_parts", &sample("trimmed.mp4"));
    assert_has(&listed["data"]["parts"], json!([{ "part": "k1" }, { "time_seconds": 0.5 }, { "time_seconds": 1.5 }]));
    assert!(listed["data"]["parts"][0].get("time_seconds").is_none());
    assert_mentions(&listed["meta"]["warnings"], "outside what players show");
}

#[test]
fn a_long_clip_lists_frames_from_its_start_to_its_end_and_gives_any_other() {
    let scratch = Scratch::new();
    let mut server = scratch.server();
    let listed = server.on("list_parts", &sample("long.mp4"));
    let times: Vec<_> =
        listed["data"]["parts"].as_array().unwrap().iter().map(|own| own["time_seconds"].as_f64().unwrap()).collect();
    assert_eq!((times.len(), times[0], times[31]), (32, 0.0, 99.0));
    assert!(times.windows(2).all(|pair| (3.0..=4.0).contains(&(pair[1] - pair[0]))), "{times:?}");
    assert_mentions(&listed["meta"]["warnings"], "k1 to k100");
    assert_eq!(on_part(&mut server, "image_facts", &sample("long.mp4"), "k2")["data"]["width"], 32);
}

#[test]
fn a_video_gives_its_device_time_and_place_even_over_the_size_limit() {
    let scratch = Scratch::new().with("IMAGE_FORENSICS_MAX_FILE_BYTES", "20000");
    let mut server = scratch.server();
    let long = scratch.file("long.mov", [bytes("parts/hevc.mov"), b"\0\0\0\0free".into(), vec![0; 1 << 20]].concat());
    let gps = json!({ "latitude": -49.5, "longitude": -68.25, "altitude_meters": 105 });
    assert_has(
        &server.on("extract_exif", &long)["data"],
        json!({ "camera_make": "Example", "camera_model": "Pocket", "datetime_original": "2024:01:15 10:30:00", "utc_offset": "-03:00", "gps": gps }),
    );
    assert_eq!(server.on("list_parts", &long)["data"]["part_count"], 3);
    let plain = server.on("extract_exif", &sample("h264.mp4"));
    let gps = json!({ "latitude": 51.5, "longitude": -1.25 });
    assert_has(&plain["data"], json!({ "datetime_original": "2023:01:01 08:00:00", "utc_offset": null, "gps": gps }));
    assert_mentions(&plain["meta"]["warnings"], "meant to be UTC");
}

#[test]
fn a_key_frame_is_not_accused_of_what_its_codec_does() {
    let scratch = Scratch::new();
    let report =
        scratch.server().call("inspect_image", json!({ "url": sample("still.mp4"), "part": "k1", "depth": "full" }));
    let findings = report["data"]["findings"].as_array().unwrap();
    assert!(findings.iter().all(|finding| finding["result"] != "found"), "{report}");
}

#[test]
fn a_motion_photo_has_its_video_as_parts() {
    let scratch = Scratch::new();
    let url = scratch.file("motion.jpg", [bytes("photo.jpg"), bytes("parts/h264.mp4")].concat());
    let parts = json!([{ "part": "f1", "kind": "image" }, { "part": "v/k1" }, { "part": "v/k2" }, { "part": "v/k3" }]);
    assert_has(
        &scratch.server().on("list_parts", &url)["data"],
        json!({ "parts": parts, "containers": [{ "part": "v" }] }),
    );
}

#[test]
fn files_are_the_same_only_if_every_frame_is() {
    let scratch = Scratch::new();
    let (mut server, a, b) = (scratch.server(), sample("pages-a.tiff"), sample("pages-b.tiff"));
    assert_eq!(server.on_pair("compare_images", &a, &b)["data"]["match"]["verdict"], "partial");
    assert_has(&server.on_pair("diff_images", &a, &b)["data"], json!({ "different": true, "part": "f2" }));
    assert_has(
        &server.on_pair("diff_images", &a, &fixture("formats/rgb.bmp"))["data"],
        json!({ "different": true, "frame_counts": [2, 1] }),
    );
    assert_eq!(
        [scratch.run(&["diff", &a, &b]).0, scratch.run(&["diff", &a, &b, "--part-a=f1", "--part-b=f1"]).0],
        [1, 0]
    );
    let pages = server.call("compare_images", json!({ "url_a": a, "part_a": "f1", "url_b": a, "part_b": "f2" }));
    assert!(pages["data"]["exact_match"] == false && pages["data"]["match"]["verdict"] != "identical", "{pages}");
    assert_has(
        &server.on("list_parts", &a)["data"]["parts"],
        json!([{ "kind": "page", "page": 1 }, { "part": "f2", "page": 2 }]),
    );
    assert_mentions(&server.finding(&sample("later.gif"), "quick", "embedded_data")["summary"], "frames");
}

#[test]
fn a_raw_file_is_its_largest_preview_and_never_its_thumbnail() {
    let scratch = Scratch::new();
    let mut server = scratch.server();
    let compared = server.on_pair("compare_images", &sample("preview.dng"), &sample("still.jpg"));
    assert_eq!(compared["data"]["match"]["verdict"], "same_pixels");
    assert_mentions(&compared["meta"]["warnings"], "largest embedded preview");
    assert_has(
        &server.on("list_parts", &sample("preview.dng"))["data"]["parts"],
        json!([{ "width": 400 }, { "width": 64 }]),
    );
    assert_mentions(&server.on("inspect_image", &sample("thumbnail.dng"))["error"], "only a thumbnail");
    assert_eq!(server.on("extract_exif", &sample("thumbnail.dng"))["data"]["camera_model"], "Pocket 3");
}

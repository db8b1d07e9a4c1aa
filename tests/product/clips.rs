//! Video as cameras write it: every track and shot is looked at, or the result says what was not.

use crate::support::{Scratch, Server, assert_has, assert_mentions, bytes, fixture};
use serde_json::{Value, json};

fn clip(name: &str) -> String {
    fixture(&format!("intake/{name}"))
}

/// Gives the ids of the parts that show the picture of `shot.png`, at its size.
fn parts_with_the_shot(server: &mut Server, file: &str) -> Vec<String> {
    let listed = server.on("list_parts", file);
    assert_eq!(listed["data"]["unreadable"], json!([]), "{file}: {listed}");
    let shows_it = |part: &&Value| {
        let pair = json!({ "url_a": clip("shot.png"), "url_b": file, "part_b": part["part"] });
        let compared = server.call("compare_images", pair);
        part["width"] == 160
            && compared["data"]["hamming_distance"].as_u64().unwrap_or_else(|| panic!("{compared}")) <= 4
    };
    listed["data"]["parts"]
        .as_array()
        .unwrap()
        .iter()
        .filter(shows_it)
        .map(|part| part["part"].as_str().unwrap().into())
        .collect()
}

#[test]
fn each_kind_of_recording_gives_its_frames_with_square_pixels() {
    let scratch = Scratch::new();
    let mut server = scratch.server();
    let names = "dashcam.ts camcorder.mts dashcam.avi mjpeg.avi mjpeg.mov mjpeg.mp4 mjpeg.mkv narrow.mp4 narrow.mkv narrow.ts chained.mp4";
    for name in names.split(' ') {
        assert_eq!(parts_with_the_shot(&mut server, &clip(name))[0], "k2", "{name}");
    }
    for extension in ["mp4", "mkv", "ts", "avi"] {
        assert_eq!(
            parts_with_the_shot(&mut server, &clip(&format!("two-tracks.{extension}"))),
            ["t2.k2"],
            "{extension}"
        );
    }
}

#[test]
fn motion_jpeg_may_leave_its_huffman_tables_out() {
    let (scratch, mut file) = (Scratch::new(), bytes("intake/mjpeg.avi"));
    // Each table becomes a comment, so that nothing moves.
    for at in 0..file.len() - 1 {
        if file[at..at + 2] == [0xff, 0xc4] {
            file[at + 1] = 0xfe;
        }
    }
    assert_eq!(parts_with_the_shot(&mut scratch.server(), &scratch.file("bare.avi", file))[0], "k2");
}

#[test]
fn a_shot_between_two_key_frames_is_found_and_a_steady_clip_gains_no_frame() {
    let scratch = Scratch::new();
    let mut server = scratch.server();
    for name in ["shots-h264.mp4", "shots-vp9.webm", "shots-av1.mp4"] {
        let shots = parts_with_the_shot(&mut server, &clip(name));
        assert!(matches!(&shots[..], [only] if only.starts_with("k1.")), "{name}: {shots:?}");
    }
    assert_eq!(server.on("list_parts", &clip("steady.mp4"))["data"]["part_count"], 2);
}

#[test]
fn every_job_says_what_was_sampled_and_that_spoils_no_status() {
    let scratch = Scratch::new();
    scratch.file("case/hevc.ts", bytes("intake/shots-hevc.ts"));
    let (mut server, list) = (scratch.server(), fixture("hashes.txt"));
    for tool in ["review_folder", "find_duplicates", "match_hashes"] {
        // The second answer comes from the index.
        for _ in 0..2 {
            let result = server.call(tool, json!({ "directory": scratch.path("case"), "list_path": list }));
            assert_has(&result["data"], json!({ "all_examined": true, "sampled_count": 1 }));
            assert_mentions(&result["data"]["sampled"][0]["frames"], "2 of 30 frames");
            assert_mentions(&result["data"]["sampled"][0]["frames"], "of 6 seconds");
        }
    }
    let (status, text, _) = scratch.run(&["review", "case"]);
    assert!(status == 0 && text.contains("2 of 30 frames"), "{text}");
}

#[test]
fn cover_art_is_a_part() {
    let scratch = Scratch::new();
    for name in ["cover.mp4", "cover.mkv"] {
        let parts = json!([{ "part": "k1" }, { "part": "k2" }, { "part": "a1", "format": "JPEG" }]);
        assert_has(&scratch.server().on("list_parts", &clip(name))["data"]["parts"], parts);
    }
}

#[test]
fn a_recording_that_lost_power_gives_what_it_has_and_says_so() {
    let scratch = Scratch::new();
    let mut server = scratch.server();
    for name in ["dashcam.avi", "dashcam.ts"] {
        let whole = bytes(&format!("intake/{name}"));
        let cut = server.on("list_parts", &scratch.file(name, &whole[..whole.len() - 1001]));
        assert_eq!(cut["data"]["parts"][0]["part"], "k1", "{cut}");
        assert_mentions(&cut["data"]["unreadable"], "cut short");
        // A camera sets room aside, which it may never fill.
        let padded = server.on("list_parts", &scratch.file(name, [whole, vec![0; 5000]].concat()));
        assert_has(&padded["data"], json!({ "part_count": 2, "unreadable": [] }));
    }
}

/// Changes a byte of the last frame.
fn tampered(mut clip: Vec<u8>) -> Vec<u8> {
    let index = clip.windows(4).rposition(|name| name == b"moov").unwrap();
    clip[index - 6] ^= 1;
    clip
}

#[test]
fn the_credentials_of_a_clip_over_the_size_limit_are_verified() {
    let scratch = Scratch::new().with("IMAGE_FORENSICS_MAX_FILE_BYTES", "5000");
    let mut server = scratch.server();
    let mut verified = |file: &str| server.on("verify_content_credentials", file);
    assert_eq!(verified(&fixture("parts/signed.mp4"))["data"]["state"], "valid");
    assert_eq!(
        verified(&scratch.file("a.mp4", tampered(bytes("parts/signed.mp4"))))["data"]["fault"],
        "content_changed"
    );
    assert_eq!(verified(&fixture("signed.jpg"))["error"]["details"]["setting"], "IMAGE_FORENSICS_MAX_FILE_BYTES");
}

#[test]
fn a_review_verifies_the_credentials_of_a_video() {
    let (scratch, signed) = (Scratch::new(), bytes("parts/signed.mp4"));
    scratch.file("honest/a.mp4", &signed);
    scratch.file("changed/a.zip", crate::containers::zip(&[("a.mp4", tampered(signed))]));
    assert_eq!(scratch.run(&["review", "honest"]).0, 0);
    let review = scratch.server().call("review_folder", json!({ "directory": scratch.path("changed") }));
    assert_has(
        &review["data"]["files"][0],
        json!({ "part": "1", "flags": [{ "check": "content_credentials", "weight": "strong" }] }),
    );
}

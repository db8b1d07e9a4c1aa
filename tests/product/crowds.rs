//! Memory and fairness when there are many calls, or vast ones.

use crate::files::chunk;
use crate::loopback::{respond, serve};
use crate::support::{Scratch, assert_has, assert_mentions, bytes, fixture};
use serde_json::json;
use std::io::Read;

#[test]
#[cfg(target_os = "linux")]
fn large_downloads_are_not_held_beside_the_budget() {
    const LENGTH: usize = 100_000_000;
    let mut padded = bytes("photo.jpg");
    padded.resize(LENGTH, 0);
    let (url, _) = serve(move |_, _, stream| respond(stream, 200, "", &padded));
    let scratch = Scratch::new().with("IMAGE_FORENSICS_PRIVATE_HOSTS", "127.0.0.1").with("REQUEST_TIMEOUT", "600");
    // Compiling takes memory of its own, once.
    scratch.run(&["facts", &fixture("photo.jpg")]);
    let scratch =
        scratch.with("MAX_IMAGE_BYTES", &LENGTH.to_string()).with("IMAGE_FORENSICS_MAX_MEMORY_BYTES", "120000000");
    let mut server = scratch.server();
    (0..4).for_each(|id| server.start(&format!("large {id}"), "image_facts", json!({ "url": url })));
    for _ in 0..4 {
        assert_has(&server.receive()["result"]["structuredContent"]["data"], json!({ "file_size_bytes": LENGTH }));
    }
    assert!(server.peak_megabytes() < 120 + 150, "{} MB", server.peak_megabytes());
}

#[test]
fn cheap_calls_pass_any_number_of_dear_ones() {
    let (url, _) = serve(|_, _, mut stream| _ = stream.read(&mut [0]));
    let scratch = Scratch::new().with("IMAGE_FORENSICS_PRIVATE_HOSTS", "127.0.0.1").with("REQUEST_TIMEOUT", "120");
    let mut server = scratch.server();
    (0..40).for_each(|id| server.start(&format!("dear {id}"), "inspect_image", json!({ "url": url, "depth": "full" })));
    assert_eq!(server.on("image_facts", &fixture("photo.jpg"))["ok"], true);
    assert_eq!(server.call("inspect_image", json!({ "url": fixture("photo.jpg"), "depth": "quick" }))["ok"], true);
    assert!(server.notifications.is_empty(), "a dear call ended first");
}

#[test]
fn a_vast_side_is_refused_undecoded() {
    let scratch = Scratch::new();
    let mut server = scratch.server();
    for [width, height] in [[100_000_000u32, 1], [1, 1_000_001]] {
        let header = [&width.to_be_bytes()[..], &height.to_be_bytes(), &[8, 0, 0, 0, 0]].concat();
        let chunks = [b"\x89PNG\r\n\x1a\n".to_vec(), chunk("IHDR", &header), chunk("IDAT", &[]), chunk("IEND", &[])];
        let file = scratch.file("thin.png", chunks.concat());
        assert_mentions(&server.on("image_facts", &file)["meta"]["warnings"], "on a side");
        let refusal = json!({ "code": "INVALID_INPUT", "details": { "limit": 1_000_000, "seen": width.max(height) } });
        for tool in ["image_hashes", "view_image"] {
            assert_has(&server.on(tool, &file)["error"], refusal.clone());
        }
        assert_has(&server.on_pair("diff_images", &file, &file)["error"], refusal);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_small_address_space_is_enough() {
    let (scratch, mut limited) = (Scratch::new(), std::process::Command::new("sh"));
    let command = scratch.command();
    limited.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    limited.args(["-c", "ulimit -v 8000000 && exec \"$@\"", "sh"]).arg(command.get_program());
    let output = limited.args(["hashes", &fixture("photo.jpg")]).output().unwrap();
    assert_eq!(String::from_utf8(output.stdout).unwrap(), scratch.run(&["hashes", &fixture("photo.jpg")]).1);
    assert!(output.status.success());
}

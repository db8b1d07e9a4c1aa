//! The commands, and what the binary links.

use crate::support::{Scratch, bytes, fixture};
use serde_json::Value;
use std::io::Write;
use std::process::Stdio;

#[test]
fn several_inputs_print_in_order_and_a_failure_is_status_two() {
    let scratch = Scratch::new().with("IMAGE_FORENSICS_ALLOWED_DIRS", "");
    scratch.file("near.jpg", bytes("other.jpg"));
    let (status, printed, _) = scratch.run(&["facts", "--json", &fixture("photo.jpg"), "absent.jpg", "near.jpg"]);
    let widths: Vec<_> =
        printed.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["data"]["width"].as_u64()).collect();
    assert_eq!((status, widths), (2, vec![Some(640), None, Some(480)]));
}

#[test]
fn a_difference_is_status_one() {
    let (scratch, photo) = (Scratch::new(), fixture("photo.jpg"));
    for command in ["compare", "diff"] {
        assert_eq!([&photo, &fixture("other.jpg")].map(|other| scratch.run(&[command, &photo, other]).0), [0, 1]);
    }
}

#[test]
fn export_writes_the_components_and_all_of_the_wit() {
    let scratch = Scratch::new();
    assert_eq!(scratch.run(&["component", "export", "out"]).0, 0);
    assert!(std::fs::read(scratch.path("out/analysis.wasm")).unwrap().starts_with(b"\0asm"));
    for entry in std::fs::read_dir(fixture("../wit")).unwrap().flatten() {
        assert_eq!(
            std::fs::read(entry.path()).unwrap(),
            std::fs::read(scratch.root.join("files/out/wit").join(entry.file_name())).unwrap()
        );
    }
    assert!(scratch.run(&["completions", "bash"]).1.contains("duplicates"));
}

/// The names of the crates that the host links.
fn linked(features: &str) -> Vec<String> {
    let arguments = [
        "tree",
        "--offline",
        "--package",
        "image-forensics",
        "--edges",
        "normal,no-proc-macro",
        "--prefix",
        "none",
        features,
    ];
    let tree = std::process::Command::new(env!("CARGO")).args(arguments).output().unwrap().stdout;
    let names = str::from_utf8(&tree).unwrap().lines().filter_map(|line| line.split(' ').next());
    let names: Vec<String> = names.filter(|&name| name != "image-forensics").map(String::from).collect();
    assert!(names.contains(&"wasmtime".into()));
    names
}

#[test]
fn the_engine_links_no_front_and_no_json() {
    let (engine, app) = (linked("--no-default-features"), linked("--all-features"));
    for name in ["clap", "rmcp", "reqwest", "axum", "tokio", "serde_json"].map(String::from) {
        assert!(!engine.contains(&name) && app.contains(&name), "{name}");
    }
}

#[test]
fn the_host_links_no_image_parser() {
    let names = linked("--all-features");
    for part in
        ["image", "png", "jpeg", "gif", "tiff", "webp-", "exif", "xml", "c2pa", "heif", "jxl", "rav1", "wasmtime-wasi"]
    {
        assert!(!names.iter().any(|name| name.contains(part)), "{part}");
    }
}

#[test]
fn a_folder_becomes_a_table_of_its_pictures() {
    let scratch = Scratch::new();
    scratch.file("=in/b.jpg", bytes("other.jpg"));
    scratch.file("=in/a/photo.jpg", bytes("photo.jpg"));
    scratch.file("=in/notes.txt", "no picture");
    for command in ["inspect", "facts", "exif", "hashes"] {
        let (status, table, complaint) = scratch.run(&[command, "--csv", "=in"]);
        let paths: Vec<_> = table.lines().map(|line| line.split(',').next().unwrap()).collect();
        assert_eq!((status, paths), (0, vec!["path", "'=in/a/photo.jpg", "'=in/b.jpg"]), "{command}");
        assert!(complaint.contains("1 file"), "{complaint}");
    }
    assert!(scratch.run(&["exif", "--csv", "=in"]).1.contains(",-49.5,-68.25,"));
}

#[test]
fn standard_input_gives_what_the_file_gives() {
    let scratch = Scratch::new();
    let data = |printed: &[u8]| serde_json::from_slice::<Value>(printed).unwrap()["data"].take();
    let expected = data(scratch.run(&["hashes", "--json", &fixture("photo.jpg")]).1.as_bytes());
    for name in ["-", "/dev/stdin"].into_iter().take(if cfg!(unix) { 2 } else { 1 }) {
        let mut command = scratch.command();
        let mut child =
            command.args(["hashes", "--json", name]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(&bytes("photo.jpg")).unwrap();
        assert_eq!(data(&child.wait_with_output().unwrap().stdout), expected);
    }
}

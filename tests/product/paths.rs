//! The read allowlist.
#![cfg(unix)]

use crate::support::{Scratch, assert_mentions, bytes};
use std::os::unix::fs::symlink;

#[test]
fn nothing_outside_is_read_or_revealed() {
    let scratch = Scratch::new();
    scratch.file("../files2/secret.jpg", bytes("photo.jpg"));
    symlink(scratch.root.join("files2"), scratch.path("absolute")).unwrap();
    symlink("../files2", scratch.path("relative")).unwrap();
    let mut server = scratch.server();
    for folder in [
        format!("{}/files2", scratch.root.display()),
        scratch.path("../files2"),
        scratch.path("absolute"),
        scratch.path("relative"),
    ] {
        for name in ["secret.jpg", "absent.jpg"] {
            let error = &server.on("image_facts", &format!("{folder}/{name}"))["error"];
            assert_eq!(
                error["message"], "The path is outside the folders listed in IMAGE_FORENSICS_ALLOWED_DIRS.",
                "{folder}/{name}"
            );
        }
    }
}

#[test]
fn a_folder_given_through_a_link_works_under_both_spellings() {
    let scratch = Scratch::new().with("IMAGE_FORENSICS_ALLOWED_DIRS", "$ROOT/link");
    let real = scratch.file("a b.jpg", bytes("photo.jpg"));
    symlink(scratch.path(""), scratch.root.join("link")).unwrap();
    symlink(&real, scratch.path("inner.jpg")).unwrap();
    let mut server = scratch.server();
    for url in [
        real.replace("/files/", "/link/"),
        format!("file://{}", real.replace(' ', "%20")),
        scratch.path("inner.jpg"),
        real,
    ] {
        assert_eq!(server.on("image_facts", &url)["ok"], true, "{url}");
    }
}

#[test]
fn a_near_match_is_named_and_a_pipe_does_not_hang() {
    let scratch = Scratch::new();
    let real = scratch.file("Screenshot at 9.41.00\u{202f}AM.png", bytes("page-before.png"));
    let mut server = scratch.server();
    let error = &server.on("image_facts", &real.replace('\u{202f}', " "))["error"];
    assert_eq!(error["details"]["near_match"], real);
    assert_mentions(&error["message"], "202f");
    assert!(std::process::Command::new("mkfifo").arg(scratch.path("pipe")).status().unwrap().success());
    assert_mentions(&server.on("image_facts", &scratch.path("pipe"))["error"], "not a regular file");
}

#[test]
fn a_refused_output_path_is_not_even_looked_at() {
    use rustix::fs::{AtFlags, CWD, Timespec, Timestamps};
    let (scratch, page) = (Scratch::new(), crate::support::fixture("page-before.png"));
    // Following a link sets its time of access.
    let (link, long_ago) = (scratch.root.join("share"), Timespec { tv_sec: 1000, tv_nsec: 0 });
    symlink(std::env::temp_dir(), &link).unwrap();
    let times = Timestamps { last_access: long_ago, last_modification: long_ago };
    rustix::fs::utimensat(CWD, &link, &times, AtFlags::SYMLINK_NOFOLLOW).unwrap();
    let arguments = serde_json::json!({ "url_a": page, "url_b": page, "output_path": link.join("diff.png") });
    assert_mentions(&scratch.server().call("diff_images", arguments)["error"], "written only inside");
    assert_eq!(std::os::unix::fs::MetadataExt::atime(&link.symlink_metadata().unwrap()), 1000);
}

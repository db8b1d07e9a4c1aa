//! The read allowlist.
#![cfg(unix)]

use crate::support::{Scratch, assert_mentions, bytes};
use serde_json::json;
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

#[test]
#[cfg(target_os = "linux")]
fn names_with_hidden_or_invalid_characters_come_back_plain_distinct_and_usable() {
    use std::os::unix::ffi::OsStrExt;
    let scratch = Scratch::new();
    let hidden = ["\u{202e}gpj", "\u{9b}31m", "\u{e0049}\u{e0047}", "a\nb"].map(str::as_bytes);
    for name in hidden.into_iter().chain([&b"odd\xfe"[..], b"odd\xff"]) {
        let folder = scratch.root.join("files").join(std::ffi::OsStr::from_bytes(name));
        std::fs::create_dir(&folder).unwrap();
        std::fs::write(folder.join(std::ffi::OsStr::from_bytes(name)), crate::support::bytes("other.jpg")).unwrap();
    }
    let (mut server, folder) = (scratch.server(), json!({ "directory": scratch.path("") }));
    let (review, copies) = (server.call("review_folder", folder.clone()), server.call("find_duplicates", folder));
    assert!(review.to_string().is_ascii() && copies.to_string().is_ascii(), "{review}\n{copies}");
    let rows = review["data"]["files"].as_array().unwrap();
    let paths: std::collections::HashSet<_> = rows.iter().map(|row| row["path"].as_str().unwrap()).collect();
    assert_eq!(paths.len(), 6);
    for path in paths {
        assert_eq!(server.on("image_facts", path)["ok"], true, "{path}");
        assert_eq!(
            server.call("find_duplicates", json!({ "directory": path.rsplit_once('/').unwrap().0 }))["data"]["scanned"],
            1
        );
    }
    let printed = ["review", "facts", "duplicates"].map(|command| scratch.run(&[command, "."]).1).concat();
    scratch.run(&["review", ".", "--html", "../case.html"]);
    let page = std::fs::read_to_string(scratch.root.join("case.html")).unwrap();
    assert!(printed.contains("odd%FE") && page.contains("odd%FE"));
    assert!(!(printed + &page).contains(['\u{202e}', '\u{9b}', '\u{e0049}', '\u{fffd}']));
}

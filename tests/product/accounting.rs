//! The one promise: everything is either examined or named as not examined, and status 0 means that all were examined.

use crate::containers::{self, Members, zip};
use crate::files::{jpeg, scene};
use crate::review::flags;
use crate::support::{Scratch, assert_has, assert_mentions, bytes, fixture};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use std::collections::BTreeSet;

/// This is what has been put into one file, at any depth.
#[derive(Default)]
struct Planted {
    pictures: usize,
    /// These cannot be examined.
    junk: usize,
    /// These are of the pictures, the junk and the texts.
    digests: Vec<String>,
}

fn tar_gz(members: Members) -> Vec<u8> {
    containers::gzip(&containers::tar(members))
}

const PACKERS: [fn(Members) -> Vec<u8>; 8] = [
    zip,
    containers::docx,
    containers::tar,
    tar_gz,
    containers::mail,
    containers::mailbox,
    containers::outlook,
    containers::winmail,
];

/// Every leaf differs from every other, so that none is listed as a repeat.
fn random_file(rng: &mut fastrand::Rng, depth: usize, planted: &mut Planted) -> Vec<u8> {
    let mark = format!("{:016}", rng.u64(..)).into_bytes();
    let leaf = match rng.usize(..if depth == 0 { 6 } else { 14 }) {
        0..=2 => {
            planted.pictures += 1;
            jpeg(&image::RgbImage::from_fn(32, 32, |_, _| image::Rgb([rng.u8(..); 3])), 80)
        }
        3 | 4 => [b"Some notes ", &mark[..]].concat(),
        5 => {
            planted.junk += 1;
            let starts: [&[u8]; 5] =
                [b"Rar!\x1a\x07", b"\x02\x03\x04", b"\x89PNG\r\n", b"PK\x03\x04", b"{\\rtf1{\\pict "];
            [starts[rng.usize(..starts.len())], &mark].concat()
        }
        choice => {
            let names = ["one", "one", ".hidden"];
            let members: Vec<_> =
                names[..rng.usize(1..=3)].iter().map(|&name| (name, random_file(rng, depth - 1, planted))).collect();
            return PACKERS[choice - 6](&members);
        }
    };
    planted.digests.push(hex::encode(Sha256::digest(&leaf)));
    leaf
}

fn run(scratch: &Scratch, arguments: &[&str]) -> (i32, Value) {
    let (status, output, _) = scratch.run(&[arguments, &["--json"]].concat());
    (status, serde_json::from_str::<Value>(&output).unwrap()["data"].take())
}

fn count_in(list: &Value, path: &str, is_counted: fn(&Value) -> bool) -> usize {
    list.as_array()
        .unwrap()
        .iter()
        .filter(|entry| entry["path"].as_str().unwrap().ends_with(path) && is_counted(entry))
        .count()
}

#[test]
fn whatever_is_nested_in_random_containers_ends_as_an_item_or_a_gap() {
    for seed in 0..6 {
        let (scratch, mut rng) = (Scratch::new(), fastrand::Rng::with_seed(seed));
        let mut files = Vec::new();
        while files.len() < 8 {
            let (path, mut planted) =
                (format!("{}file-{}", "inner/".repeat(rng.usize(..3)), files.len()), Planted::default());
            let file = random_file(&mut rng, 3, &mut planted);
            // Every other folder is free of junk, and must then pass.
            if planted.junk == 0 || seed % 2 == 0 {
                scratch.file(&format!("case/{path}"), file);
                files.push((path, planted));
            }
        }
        let digests: Vec<_> = files.iter().flat_map(|(_, planted)| planted.digests.clone()).collect();
        scratch.file("list.txt", digests.join("\n"));
        scratch.file("empty/.gitkeep", "");
        let ((status, review), (_, matched)) =
            (run(&scratch, &["review", "case"]), run(&scratch, &["match", "list.txt", "case"]));
        let (_, diff) = run(&scratch, &["diff", "empty", "case"]);
        let is_gap: fn(&Value) -> bool = |entry| entry["examined"] == false;
        for (path, planted) in &files {
            assert_eq!(
                count_in(&review["files"], path, |row| row["document"].is_null()),
                planted.pictures,
                "{seed} {path}"
            );
            assert_eq!(
                count_in(&review["skipped"], path, is_gap),
                planted.junk,
                "{seed} {path}: {}",
                review["skipped"]
            );
            assert_eq!(
                count_in(&matched["skipped"], path, is_gap),
                planted.junk,
                "{seed} {path}: {}",
                matched["skipped"]
            );
            let pairs = count_in(&diff["pairs"], path, |pair| pair["status"] != "same");
            assert_eq!(pairs + count_in(&diff["skipped"], path, |_| true), 1, "{seed} {path}");
            assert!(pairs == 1 || planted.pictures + planted.junk == 0, "{seed} {path}");
        }
        let lines: BTreeSet<_> =
            matched["matches"].as_array().unwrap().iter().map(|hit| hit["line"].as_u64()).collect();
        assert_eq!(lines.len(), digests.len(), "{seed}");
        let has_junk = files.iter().any(|(_, planted)| planted.junk > 0);
        assert_eq!(
            [status, run(&scratch, &["match", &fixture("hashes.txt"), "case"]).0],
            [i32::from(has_junk); 2],
            "{seed}"
        );
    }
}

fn review(scratch: &Scratch, arguments: Value) -> Value {
    let mut arguments = arguments;
    arguments["directory"] = scratch.path("case").into();
    scratch.server().call("review_folder", arguments)
}

#[test]
#[cfg(unix)]
fn a_loose_file_and_a_hard_link_are_claims_but_one_shots_files_are_one() {
    let scratch = Scratch::new();
    scratch.file("case/loose.jpg", bytes("photo.jpg"));
    scratch.file("case/a/repost.jpg", bytes("repost.jpg"));
    std::fs::hard_link(scratch.file("case/b/other.jpg", bytes("other.jpg")), scratch.path("case/a/link.jpg")).unwrap();
    scratch.file("case/IMG_1.jpg", bytes("parts/still.jpg"));
    scratch.file("case/IMG_1.dng", bytes("parts/preview.dng"));
    let reused: Vec<_> =
        flags(&scratch, &review(&scratch, json!({}))).into_iter().filter(|row| row.contains(" reused")).collect();
    assert_eq!(reused, ["case/a/link.jpg reused", "case/a/repost.jpg reused", "case/b/other.jpg reused"]);
}

#[test]
fn a_folder_that_is_one_level_too_high_says_so() {
    let scratch = Scratch::new();
    scratch.file("case/2024/a/photo.jpg", bytes("photo.jpg"));
    scratch.file("case/2024/b/repost.jpg", bytes("repost.jpg"));
    assert_mentions(&review(&scratch, json!({}))["data"]["summary"], "one level too high");
    scratch.file("case/2025/c/other.jpg", bytes("other.jpg"));
    assert_mentions(&review(&scratch, json!({}))["meta"]["warnings"], "one level too high");
    assert!(!scratch.run(&["review", "case/2024"]).1.contains("too high"));
}

#[test]
fn a_small_attached_photo_in_six_claims_is_a_ring_and_one_in_the_signature_is_not() {
    let small = jpeg(&image::imageops::thumbnail(&scene(2), 320, 240), 85);
    let attached = containers::attachment("small.jpg", &small);
    let with_id = attached.replace("Content-Disposition: attachment", "Content-ID: <me>\nContent-Disposition: inline");
    let page = "Content-Type: text/html\n\n<img src=\"cid:me\">".to_owned();
    for (parts, flagged) in [(vec![attached], 6), (vec![with_id.clone()], 6), (vec![page, with_id], 0)] {
        let scratch = Scratch::new();
        for claim in 0..6 {
            scratch.file(&format!("case/{claim}/a.eml"), containers::multipart(&parts));
        }
        assert_eq!(review(&scratch, json!({}))["data"]["flagged_count"], flagged);
    }
}

#[test]
fn equal_bytes_are_a_re_use_even_if_they_cannot_be_decoded() {
    let (scratch, drawing) = (Scratch::new(), b"<svg xmlns=\"http://www.w3.org/2000/svg\"/>");
    scratch.file("case/a/locked.pdf", bytes("parts/locked.pdf"));
    scratch.file("case/b/mail.eml", containers::mail(&[("scan.pdf", bytes("parts/locked.pdf"))]));
    scratch.file("case/c/locked.zip", bytes("parts/locked.zip"));
    scratch.file("archive/old.zip", bytes("parts/locked.zip"));
    // None of these is evidence: the same notes, a failed upload, a template's logo, and a file that one claim has twice.
    for claim in ["a", "b"] {
        scratch.file(&format!("case/{claim}/notes.txt"), "Thank you.");
        scratch.file(&format!("case/{claim}/empty.jpg"), "");
        scratch.file(&format!("case/{claim}/letter.docx"), containers::docx(&[("logo.svg", drawing.into())]));
        scratch.file(&format!("case/d/{claim}.rar"), b"Rar!\x1a\x07");
    }
    let found =
        review(&scratch, json!({ "archive": scratch.path("archive"), "report_path": scratch.path("case.html") }));
    assert_eq!(
        flags(&scratch, &found),
        [
            "case/a/locked.pdf reused",
            "case/b/mail.eml reused",
            "case/c/locked.zip reused",
            "case/a/letter.docx shared_document",
            "case/b/letter.docx shared_document"
        ]
    );
    assert_has(&found["data"]["files"][2]["copies"], json!([{ "in_archive": true, "verdict": "identical" }]));
}

#[test]
fn what_the_archive_could_not_search_is_named() {
    let scratch = Scratch::new();
    scratch.file("case/a/photo.jpg", bytes("photo.jpg"));
    scratch.file("archive/notes.txt", "text");
    assert_eq!(scratch.run(&["review", "case", "--archive", "archive"]).0, 0);
    scratch.file("archive/old.rar", b"Rar!\x1a\x07");
    let (status, text, _) = scratch.run(&["review", "case", "--archive", "archive"]);
    assert!(status == 1 && text.contains("old.rar"), "{text}");
}

#[test]
#[cfg(unix)]
fn a_list_is_held_against_every_name() {
    let scratch = Scratch::new();
    scratch.file("list.txt", hex::encode(Sha256::digest("a listed text")));
    for name in ["._a", ".git/a", "@eaDir/a"] {
        scratch.file(&format!("case/{name}"), "a listed text");
    }
    std::fs::hard_link(scratch.path("case/._a"), scratch.path("case/link")).unwrap();
    assert_has(&run(&scratch, &["match", "list.txt", "case"]).1, json!({ "match_count": 4, "all_examined": true }));
    assert_has(
        &run(&scratch, &["match", "list.txt", "case", "--exclude", ".git"]).1,
        json!({ "match_count": 3, "left_out_count": 1 }),
    );
}

#[test]
fn a_command_for_single_pictures_names_what_it_leaves_of_a_folder() {
    let scratch = Scratch::new();
    scratch.file("case/photo.jpg", bytes("photo.jpg"));
    scratch.file("case/notes.txt", "text");
    assert_eq!(scratch.run(&["facts", "case"]).0, 0);
    scratch.file("case/report.pdf", bytes("parts/report.pdf"));
    let (status, _, complaint) = scratch.run(&["facts", "case"]);
    assert!(status == 1 && complaint.contains("report.pdf"), "{complaint}");
}

#[test]
#[cfg(unix)]
fn a_folder_diff_fails_on_whatever_it_did_not_compare() {
    let scratch = Scratch::new();
    let both = |name: &str, content: &[u8]| ["a", "b"].map(|side| scratch.file(&format!("{side}/{name}"), content));
    let outcome = || {
        (
            scratch.run(&["diff", "a", "b", "--junit", "run.xml"]).0,
            std::fs::read_to_string(scratch.path("run.xml")).unwrap(),
        )
    };
    both(".gitkeep", b"");
    assert!(
        matches!(outcome(), (1, junit) if junit.contains("errors=\"1\"") && junit.contains("nothing was compared"))
    );
    both("home.png", &bytes("page-before.png"));
    both("notes.txt", b"text");
    both("trace.zip", &zip(&[]));
    assert!(matches!(outcome(), (0, junit) if junit.contains("errors=\"0\"")));
    both("empty.png", b"");
    both("pointer.png", b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n");
    for side in ["a", "b"] {
        std::os::unix::fs::symlink("home.png", scratch.path(&format!("{side}/link.png"))).unwrap();
    }
    // A folder that is too deep stands in for one that cannot be read, which root always can.
    both(&format!("{}home.png", "d/".repeat(70)), b"");
    let (status, junit) = outcome();
    assert!(status == 1 && junit.contains("errors=\"4\"") && junit.contains("Git LFS"), "{junit}");
}

#[test]
fn playwrights_results_are_paired_by_their_endings() {
    let scratch = Scratch::new();
    for (name, source) in [
        ("home-expected.png", "page-before.png"),
        ("home-actual.png", "page-after.png"),
        ("home-diff.png", "other.jpg"),
    ] {
        scratch.file(&format!("results/shop/{name}"), bytes(source));
    }
    scratch.file("results/shop/new-actual.png", bytes("page-after.png"));
    let files = ["shop/home-expected.png", "shop/home-actual.png"];
    let pairs = json!([{ "path": "shop/home.png", "status": "changed", "files": files }, { "path": "shop/new.png", "status": "added" }]);
    for arguments in [&["diff", "results"][..], &["diff", "results", "results"]] {
        assert_has(&run(&scratch, arguments).1, json!({ "pairs": pairs, "left_out_count": 1 }));
    }
    scratch.file("a/home-expected.png", bytes("page-before.png"));
    scratch.file("b/home-actual.png", bytes("page-before.png"));
    assert_has(&run(&scratch, &["diff", "a", "b"]).1["pairs"], json!([{ "path": "home.png", "status": "same" }]));
    scratch.file("plain/home.png", bytes("page-before.png"));
    assert_eq!(scratch.run(&["diff", "plain"]).0, 2);
}

#[test]
fn an_error_about_masks_does_not_quote_the_file() {
    let scratch = Scratch::new();
    scratch.file("a/home.png", bytes("page-before.png"));
    for content in ["\"secret\"", "{\"a\": \"secret\"}", "{\"secret[\": []}"] {
        scratch.file("masks.json", content);
        let (status, output, complaint) = scratch.run(&["diff", "a", "a", "--masks", "masks.json", "--json"]);
        assert!(status == 2 && !(output + &complaint).contains("secret"), "{content}");
    }
}

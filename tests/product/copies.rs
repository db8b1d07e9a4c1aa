//! Partial matches, and duplicates in a folder.

use crate::files::{jpeg, pixels, png};
use crate::support::{Scratch, assert_has, assert_mentions, bytes, fixture};
use image::imageops;
use serde_json::{Value, json};

pub fn names(files: &Value) -> Vec<&str> {
    files.as_array().unwrap().iter().map(|file| file["path"].as_str().unwrap().rsplit('/').next().unwrap()).collect()
}

#[test]
fn a_mirrored_captioned_crop_is_partial_and_located() {
    let found = &Scratch::new().server().on_pair("compare_images", &fixture("photo.jpg"), &fixture("repost.jpg"))["data"]
        ["match"];
    assert_has(found, json!({ "verdict": "partial", "transform": { "mirrored": true } }));
    for (name, expected, slack) in [("x", 120.0, 12.0), ("y", 110.0, 25.0), ("width", 480.0, 20.0)] {
        assert!((found["region_a"][name].as_f64().unwrap() - expected).abs() < slack, "{found}");
    }
}

#[test]
fn shared_chrome_does_not_join_different_pictures() {
    let scratch = Scratch::new();
    let framed = |name| {
        let mut page = pixels("page-before.png");
        imageops::replace(&mut page, &imageops::thumbnail(&pixels(name), 280, 200), 190, 150);
        scratch.file(&name.replace("jpg", "png"), png(page))
    };
    assert_eq!(
        scratch.server().on_pair("compare_images", &framed("photo.jpg"), &framed("other.jpg"))["data"]["match"]["verdict"],
        "different"
    );
}

#[test]
#[cfg(unix)]
fn a_folder_is_grouped_searched_and_rescanned() {
    let scratch = Scratch::new();
    for (name, source) in [
        ("a/photo.jpg", "photo.jpg"),
        ("b/<b>repost.jpg", "repost.jpg"),
        ("other.jpg", "other.jpg"),
        ("../outside.jpg", "other.jpg"),
    ] {
        scratch.file(name, bytes(source));
    }
    scratch.file("small.jpg", jpeg(&imageops::rotate90(&imageops::thumbnail(&pixels("photo.jpg"), 320, 240)), 60));
    scratch.file("broken.jpg", b"\xff\xd8\xff");
    std::fs::hard_link(scratch.path("other.jpg"), scratch.path("same-inode.jpg")).unwrap();
    std::os::unix::fs::symlink("../outside.jpg", scratch.path("link.jpg")).unwrap();
    let (mut server, folder) = (scratch.server(), json!({ "directory": scratch.path("") }));
    let first = server.call("find_duplicates", folder.clone())["data"].clone();
    assert_has(
        &first,
        json!({ "scanned": 4, "newly_read": 5, "groups": [{ "best": scratch.path("a/photo.jpg"), "files": [{}, { "match": { "verdict": "partial" } }, { "match": { "verdict": "same_picture" } }] }] }),
    );
    assert_eq!(names(&first["skipped"]), ["broken.jpg", "link.jpg"]);
    assert_has(
        &scratch.server().call("find_duplicates", folder.clone())["data"],
        json!({ "newly_read": 0, "groups": first["groups"], "skipped": first["skipped"] }),
    );
    let found = server.call("find_duplicates", json!({ "directory": scratch.path(""), "url": fixture("photo.jpg") }));
    assert_eq!(names(&found["data"]["matches"]), ["photo.jpg", "small.jpg", "<b>repost.jpg"]);

    assert_eq!(scratch.run(&["duplicates", ".", "--html", "../page.html"]).0, 1, "two files were not examined");
    let page = std::fs::read_to_string(scratch.root.join("page.html")).unwrap();
    assert!(page.matches("src=\"data:image/").count() == 3 && page.contains("&lt;b&gt;repost.jpg"));

    scratch.file("small.jpg", bytes("other.jpg"));
    std::fs::remove_file(scratch.path("a/photo.jpg")).unwrap();
    let later = server.call("find_duplicates", folder)["data"].clone();
    assert_has(
        &later,
        json!({ "newly_read": 1, "groups": [{ "files": [{ "hard_links": [scratch.path("same-inode.jpg")] }, { "match": { "verdict": "identical" } }] }] }),
    );
    assert_mentions(&server.call("find_duplicates", json!({ "directory": scratch.root }))["error"], "outside");
}

#[test]
fn a_killed_scan_keeps_its_work_and_two_processes_agree_over_many_pages() {
    let (scratch, small) = (Scratch::new(), bytes("formats/progressive.jpg"));
    (0..300).for_each(|i| _ = scratch.file(&format!("{i}.jpg"), &small));
    let mut doomed = scratch.server();
    doomed.send(json!({ "id": "scan", "method": "tools/call", "params": { "name": "find_duplicates", "arguments": { "directory": scratch.path("") }, "_meta": { "progressToken": 1 } } }));
    while doomed.notifications.is_empty() {
        doomed.request("ping", json!({}));
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    drop(doomed);
    let scan = || {
        let (mut server, mut cursor, mut files) = (scratch.server(), json!(""), std::collections::BTreeSet::new());
        while !cursor.is_null() {
            let page = server.call("find_duplicates", json!({ "directory": scratch.path(""), "cursor": cursor }));
            assert!(page["data"]["newly_read"].as_u64().unwrap() < 300);
            files.extend(names(&page["data"]["groups"][0]["files"]).into_iter().map(String::from));
            cursor = page["meta"]["pagination"]["next_cursor"].clone();
        }
        files.len()
    };
    assert_eq!(
        std::thread::scope(|scope| [scope.spawn(scan), scope.spawn(scan)].map(|thread| thread.join().unwrap())),
        [300, 300]
    );
}

#[test]
fn housekeeping_and_globs_are_left_out_and_the_query_is_not_its_own_match() {
    let scratch = Scratch::new();
    let hidden = ["@eaDir/a.jpg/thumb.jpg", "x/.thumbnails/a.jpg", "__MACOSX/a.jpg", ".git/a.jpg", "._a.jpg"];
    for name in hidden.into_iter().chain(["a.jpg", "x/b.jpeg", "x/drafts/c.jpg"]) {
        scratch.file(name, bytes("photo.jpg"));
    }
    ["1.txt", "2.txt"].iter().for_each(|name| _ = scratch.file(name, "text"));
    let mut server = scratch.server();
    let mut scan = |url: Value, exclude: Value| {
        server.call("find_duplicates", json!({ "directory": scratch.path(""), "url": url, "exclude": exclude }))
    };
    let counts = json!({ "scanned": 3, "left_out_count": 5, "skipped_summary": [{ "count": 2 }] });
    assert_has(&scan(Value::Null, json!([]))["data"], counts);
    assert_has(
        &scan(Value::Null, json!(["*.jpeg", "x/drafts/"]))["data"],
        json!({ "scanned": 1, "left_out_count": 7 }),
    );
    let found = scan(scratch.path("a.jpg").into(), json!([]))["data"].clone();
    assert!(names(&found["matches"]) == ["b.jpeg", "c.jpg"] && found["newly_read"] == 0, "{found}");
    assert_mentions(&scan(Value::Null, json!(["[a"]))["error"], "no glob");
}

#[test]
#[cfg(target_os = "linux")]
fn the_page_keeps_hard_links_odd_names_and_the_image_searched_for() {
    use std::os::unix::ffi::OsStrExt;
    let scratch = Scratch::new();
    let photo = scratch.file("photo.jpg", bytes("photo.jpg"));
    (0..12).for_each(|n| std::fs::hard_link(&photo, scratch.path(&format!("z{n}.jpg"))).unwrap());
    std::fs::write(scratch.root.join(std::ffi::OsStr::from_bytes(b"files/odd\xff.jpg")), bytes("repost.jpg")).unwrap();
    assert_eq!(scratch.run(&["duplicates", ".", &fixture("edited.jpg"), "--html", "../page.html"]).0, 0);
    let page = std::fs::read_to_string(scratch.root.join("page.html")).unwrap();
    assert_eq!(
        ["src=\"data:image/", "Hard link: ", "odd%FF.jpg", "Searched for"].map(|part| page.matches(part).count()),
        [3, 12, 1, 1]
    );
    assert!(page.contains("<rect") && page.contains("Taken 2024-01-15"));
}

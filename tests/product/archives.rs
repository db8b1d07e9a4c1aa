//! Large archives: searches without a walk, a day's new files, and indexes of earlier versions.

use crate::files::{jpeg, scene};
use crate::support::{Scratch, Server, assert_has, assert_mentions, bytes, fixture};
use serde_json::{Value, json};

fn find(server: &mut Server, scratch: &Scratch, folder: &str, mut arguments: Value) -> Value {
    arguments["directory"] = scratch.path(folder).into();
    server.call("find_duplicates", arguments)
}

fn names(files: &Value) -> Vec<&str> {
    let mut names: Vec<_> =
        files.as_array().unwrap().iter().filter_map(|file| file["path"].as_str()?.rsplit(['/', '\\']).next()).collect();
    names.sort_unstable();
    names
}

fn groups(found: &Value) -> Vec<Vec<&str>> {
    let mut groups: Vec<_> =
        found["data"]["groups"].as_array().unwrap().iter().map(|own| names(&own["files"])).collect();
    groups.sort_unstable();
    groups
}

#[test]
fn a_search_without_a_walk_reports_only_what_is_still_there_and_in_its_folder() {
    let scratch = Scratch::new();
    for name in ["a/kept.jpg", "a/gone.jpg", "a/changed.jpg", "a/drafts/draft.jpg", "a2/outside.jpg"] {
        scratch.file(name, bytes("photo.jpg"));
    }
    scratch.file("a/notes.txt", "no picture");
    scratch.file("a2/secret.txt", "no picture");
    let (mut server, query) = (scratch.server(), json!({ "url": fixture("repost.jpg"), "rescan": false }));
    assert_mentions(&find(&mut server, &scratch, "a", query.clone())["error"]["message"], "scanned once");
    find(&mut server, &scratch, "", json!({}));
    std::fs::remove_file(scratch.path("a/gone.jpg")).unwrap();
    scratch.file("a/changed.jpg", bytes("other.jpg"));
    scratch.file("a/new.jpg", bytes("photo.jpg"));
    let found = find(&mut server, &scratch, "a", query);
    assert_eq!(names(&found["data"]["matches"]), ["draft.jpg", "kept.jpg"]);
    assert_eq!(names(&found["data"]["skipped"]), ["notes.txt"]);
    assert_has(&found["data"], json!({ "scanned": 4, "newly_read": 0 }));
    assert_mentions(&found["meta"]["warnings"], "changed or is gone");
    let (_, printed, _) = scratch.run(&["duplicates", "a", &fixture("repost.jpg"), "--no-rescan", "--exclude=drafts"]);
    assert!(printed.contains("1 matching file among 3 images"), "{printed}");
}

#[test]
#[cfg(unix)]
fn a_stored_folder_that_has_become_a_link_leads_nowhere() {
    let scratch = Scratch::new();
    scratch.file("a/inner/photo.jpg", bytes("photo.jpg"));
    let mut server = scratch.server();
    find(&mut server, &scratch, "a", json!({}));
    std::fs::rename(scratch.path("a/inner"), scratch.root.join("moved")).unwrap();
    std::os::unix::fs::symlink("../../moved", scratch.path("a/inner")).unwrap();
    let found = find(&mut server, &scratch, "a", json!({ "url": fixture("repost.jpg"), "rescan": false }));
    assert_eq!(found["data"]["match_count"], 0);
}

#[test]
fn only_a_days_new_files_are_linked_and_a_deleted_link_is_replaced() {
    let scratch = Scratch::new();
    for (name, seed, quality) in [("a90", 1, 90), ("a70", 1, 70), ("a50", 1, 50), ("b90", 2, 90), ("c90", 3, 90)] {
        scratch.file(&format!("all/old/{name}.jpg"), jpeg(&scene(seed), quality));
    }
    let mut server = scratch.server();
    assert_eq!(groups(&find(&mut server, &scratch, "all", json!({}))), [["a50.jpg", "a70.jpg", "a90.jpg"]]);

    // Work that was repeated on the old files would now fail, and say so.
    let index = rusqlite::Connection::open(scratch.root.join("cache/index/index-v3.sqlite")).unwrap();
    let of_a = "image IN (SELECT image FROM files WHERE CAST(path AS TEXT) LIKE '%a_0.jpg')";
    let damage = format!("CREATE TEMP TABLE kept AS SELECT * FROM prints; UPDATE prints SET data = x'ff' WHERE {of_a}");
    index.execute_batch(&damage).unwrap();
    scratch.file("all/today/b60.jpg", jpeg(&scene(2), 60));
    assert_eq!(find(&mut server, &scratch, "all/today", json!({}))["data"]["newly_read"], 1);
    let found = find(&mut server, &scratch, "all", json!({ "rescan": false }));
    assert_eq!(groups(&found), [vec!["a50.jpg", "a70.jpg", "a90.jpg"], vec!["b60.jpg", "b90.jpg"]]);
    assert_has(&found, json!({ "data": { "scanned": 6 }, "meta": { "warnings": [] } }));
    index.execute_batch("REPLACE INTO prints SELECT * FROM kept").unwrap();

    for gone in ["a90", "a70", "a50"] {
        let path = scratch.path(&format!("all/old/{gone}.jpg"));
        let content = std::fs::read(&path).unwrap();
        std::fs::remove_file(&path).unwrap();
        assert_eq!(groups(&find(&mut server, &scratch, "all", json!({})))[0].len(), 2, "without {gone}");
        std::fs::write(path, content).unwrap();
    }
}

/// Puts a stored index in place, with its paths and stamps made those of today's copies of its two files.
#[cfg(unix)]
fn with_index(format: u32) -> (Scratch, String) {
    use std::os::unix::fs::MetadataExt;
    let (scratch, name) = (Scratch::new(), format!("index-v{format}.sqlite"));
    let earlier = scratch.file(&format!("../cache/index/{name}"), bytes(&format!("../tests/released/{name}")));
    let index = rusqlite::Connection::open(&earlier).unwrap();
    for name in ["photo.jpg", "repost.jpg"] {
        let path = scratch.file(&format!("photos/{name}"), bytes(name));
        let own = std::fs::metadata(&path).unwrap();
        let times = format!("{}.{} {}.{}", own.mtime(), own.mtime_nsec(), own.ctime(), own.ctime_nsec());
        let (stamp, before) = (format!("{} {} {times}", own.len(), own.ino()), format!("/tmp/photos/{name}"));
        let sql = "UPDATE files SET path = ?, stamp = ? WHERE path = ?";
        assert_eq!(index.execute(sql, (path.as_bytes(), stamp, before.as_bytes())).unwrap(), 1);
    }
    if format == 3 {
        let folder = scratch.path("photos/");
        index.execute("UPDATE files SET folder_length = ?", [folder.len() as i64]).unwrap();
        index.execute("UPDATE tallies SET folder = ?", [folder.as_bytes()]).unwrap();
    }
    (scratch, earlier)
}

#[test]
#[cfg(unix)]
fn an_index_of_any_released_version_opens() {
    for format in [1, 3] {
        let (scratch, earlier) = with_index(format);
        let mut server = scratch.server();
        let found = find(&mut server, &scratch, "photos", json!({ "url": fixture("edited.jpg"), "rescan": false }));
        assert_eq!(names(&found["data"]["matches"]), ["photo.jpg", "repost.jpg"], "{format}");
        assert_eq!(std::path::Path::new(&earlier).exists(), format == 3);

        let (scratch, _) = with_index(format);
        let found = find(&mut scratch.server(), &scratch, "photos", json!({}));
        assert_has(&found, json!({ "data": { "newly_read": 0, "scanned": 2 }, "meta": { "warnings": [] } }));
        scratch.run(&["cache", "clear"]);
        let afresh = find(&mut scratch.server(), &scratch, "photos", json!({}));
        assert_eq!(found["data"]["groups"], afresh["data"]["groups"], "{format}");
    }
}

#[test]
fn a_damaged_earlier_index_is_dropped() {
    let scratch = Scratch::new();
    ["photo.jpg", "repost.jpg"].iter().for_each(|name| _ = scratch.file(name, bytes(name)));
    scratch.file("../cache/index/index-v1.sqlite", [0x55; 9000]);
    let found = find(&mut scratch.server(), &scratch, "", json!({}));
    assert_has(&found, json!({ "data": { "group_count": 1 }, "meta": { "warnings": [] } }));
}

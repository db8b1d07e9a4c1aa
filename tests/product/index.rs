//! The stored index: under faults, and what it keeps of deleted files.

use crate::files::{jpeg, scene};
use crate::support::{Scratch, Server, assert_has, assert_mentions, bytes, fixture};
use serde_json::{Value, json};

fn with_copies(scratch: Scratch) -> Scratch {
    scratch.file("photos/flaky.jpg", bytes("photo.jpg"));
    scratch.file("photos/repost.jpg", bytes("repost.jpg"));
    scratch
}

fn scan(server: &mut Server, scratch: &Scratch) -> Value {
    server.call("find_duplicates", json!({ "directory": scratch.path("photos") }))
}

fn database(scratch: &Scratch) -> rusqlite::Connection {
    rusqlite::Connection::open(scratch.root.join("cache/index/index-v3.sqlite")).unwrap()
}

/// Whether any file of the index has these bytes anywhere.
fn index_holds(scratch: &Scratch, part: &[u8]) -> bool {
    let mut files = std::fs::read_dir(scratch.root.join("cache/index")).unwrap();
    files.any(|file| std::fs::read(file.unwrap().path()).unwrap().windows(part.len()).any(|own| own == part))
}

#[test]
#[cfg(target_os = "linux")]
fn a_passing_read_error_is_not_remembered() {
    let scratch = with_copies(Scratch::new().with_faults());
    let (mut server, switch) = (scratch.server(), scratch.file("../read-errors", ""));
    let review = json!({ "directory": scratch.path("photos") });
    let list = json!({ "directory": scratch.path("photos"), "list_path": fixture("hashes.txt") });
    assert_mentions(&scan(&mut server, &scratch)["data"]["skipped"], "Input/output error");
    assert_has(&server.call("review_folder", review.clone())["data"], json!({ "scanned": 1, "skipped_count": 1 }));
    assert_has(&server.call("match_hashes", list.clone())["data"], json!({ "match_count": 0, "skipped_count": 1 }));
    std::fs::remove_file(switch).unwrap();
    assert_has(&scan(&mut server, &scratch)["data"], json!({ "group_count": 1, "skipped": [], "newly_read": 1 }));
    assert_has(&server.call("review_folder", review)["data"], json!({ "scanned": 2, "skipped_count": 0 }));
    assert_eq!(server.call("match_hashes", list)["data"]["match_count"], 1);
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_costs_a_warning_and_loses_nothing() {
    let scratch = with_copies(Scratch::new().with_faults());
    let mut server = scratch.server();
    scan(&mut server, &scratch);
    scratch.file("photos/new.jpg", bytes("other.jpg"));
    // An open connection keeps the index's own files in place, so that the disk fills in the middle of the scan.
    let reader = database(&scratch);
    reader.execute_batch("SELECT * FROM images").unwrap();
    let switch = scratch.file("../disk-full", "");
    for reader in [Some(reader), None] {
        let found = scan(&mut server, &scratch);
        assert_has(&found["data"], json!({ "group_count": 1, "scanned": 3 }));
        assert_mentions(&found["meta"]["warnings"], "cannot be used");
        drop(reader);
    }
    let report = json!({ "directory": scratch.path("photos"), "report_path": scratch.path("case.html") });
    assert_mentions(&server.call("review_folder", report)["error"]["message"], "No space left");
    std::fs::remove_file(switch).unwrap();
    assert_has(&scan(&mut server, &scratch), json!({ "data": { "newly_read": 1 }, "meta": { "warnings": [] } }));
    assert_eq!(std::fs::read_dir(scratch.path("")).unwrap().count(), 1);
}

#[test]
fn a_damaged_index_is_rebuilt_within_the_call() {
    let scratch = with_copies(Scratch::new());
    let (mut server, file) = (scratch.server(), scratch.root.join("cache/index/index-v3.sqlite"));
    scan(&mut server, &scratch);
    let mut content = std::fs::read(&file).unwrap();
    content[8192..].fill(0x55);
    std::fs::write(file, content).unwrap();
    assert_has(&scan(&mut server, &scratch), json!({ "data": { "group_count": 1 }, "meta": { "warnings": [] } }));
}

#[test]
fn a_pair_that_fails_the_matcher_costs_only_itself_and_no_verdict_outlives_its_matcher() {
    let scratch = with_copies(Scratch::new());
    [90, 60]
        .into_iter()
        .for_each(|quality| _ = scratch.file(&format!("photos/{quality}.jpg"), jpeg(&scene(1), quality)));
    let mut server = scratch.server();
    assert_eq!(scan(&mut server, &scratch)["data"]["group_count"], 2);
    let change = "UPDATE verdicts SET matcher = 'an earlier one'; DELETE FROM groupings;
        UPDATE prints SET data = x'ff' WHERE image = (SELECT id FROM images WHERE width = 640)";
    database(&scratch).execute_batch(change).unwrap();
    let found = scan(&mut server, &scratch);
    assert_eq!(found["data"]["group_count"], 1);
    assert_mentions(&found["meta"]["warnings"], "failed on 1 pair");
}

#[test]
fn deleted_files_and_folders_are_erased() {
    let scratch = with_copies(Scratch::new());
    let secret = scratch.file("photos/private-name.jpg", bytes("other.jpg"));
    scratch.file("closed-case/inner-name.jpg", jpeg(&scene(1), 90));
    let mut server = scratch.server();
    for folder in ["photos", "closed-case"] {
        server.call("review_folder", json!({ "directory": scratch.path(folder) }));
    }
    let sql = "SELECT substr(data, 6000, 40) FROM prints JOIN images ON id = image WHERE width = 480";
    let thumbnails: Vec<Vec<u8>> =
        database(&scratch).prepare(sql).unwrap().query_map([], |row| row.get(0)).unwrap().flatten().collect();
    let names = ["private-name", "closed-case", "inner-name"].map(|name| name.as_bytes().to_vec());
    let held = || names.iter().chain(&thumbnails).filter(|part| index_holds(&scratch, part)).count();
    assert_eq!(held(), 5);
    std::fs::remove_file(secret).unwrap();
    std::fs::remove_dir_all(scratch.path("closed-case")).unwrap();
    assert_eq!(scan(&mut server, &scratch)["data"]["newly_read"], 0);
    assert_eq!(held(), 0);
}

#[test]
fn a_folder_whose_disk_is_away_is_kept() {
    let scratch = with_copies(Scratch::new());
    scratch.file("drive/kept-name.jpg", bytes("other.jpg"));
    assert_eq!(scratch.run(&["duplicates", "drive"]).0, 0);
    database(&scratch).execute_batch("UPDATE roots SET device = device + 1").unwrap();
    std::fs::remove_dir_all(scratch.path("drive")).unwrap();
    assert_eq!(scratch.run(&["duplicates", "photos"]).0, 0);
    assert!(index_holds(&scratch, b"kept-name"));
}

#[test]
fn the_cache_command_shows_and_clears_only_what_is_ours() {
    let scratch = with_copies(Scratch::new());
    let cache = |arguments: &[&str]| {
        serde_json::from_str::<Value>(&scratch.run(&[&["cache", "--json"], arguments].concat()).1).unwrap()["data"]
            .take()
    };
    assert_has(&cache(&["show"]), json!({ "index": { "files": 0 }, "output": { "files": 0 } }));
    scratch.run(&["duplicates", "photos"]);
    scratch.run(&["view", "photos/repost.jpg"]);
    let theirs = scratch.file("../output/theirs.png", bytes("page-before.png"));
    let kept = json!({ "indexed_pictures": 2, "indexed_folders": [scratch.path("photos")], "output": { "files": 1 } });
    assert_has(&cache(&["show"]), kept);
    assert_has(&cache(&["clear", "index"]), json!({ "index": { "bytes": 0 }, "output": { "files": 1 } }));
    assert_has(&cache(&["clear"]), json!({ "indexed_pictures": 0, "output": { "files": 0 } }));
    assert!(std::path::Path::new(&theirs).exists());
}

#[test]
fn clearing_the_cache_keeps_reports_and_named_pictures() {
    let scratch = with_copies(Scratch::new());
    let kept = ["case.html", "case.csv", "exhibit.png"].map(|name| scratch.root.join("output").join(name));
    let [page, table, picture] = kept.each_ref().map(|path| path.to_str().unwrap());
    scratch.run(&["review", "photos", "--html", page, "--csv-path", table]);
    scratch.run(&["view", "photos/repost.jpg", "--output", picture]);
    scratch.run(&["view", "photos/repost.jpg"]);
    assert_eq!(scratch.run(&["cache", "clear"]).0, 0);
    assert!(kept.iter().all(|path| path.exists()));
    assert_eq!(std::fs::read_dir(scratch.root.join("output")).unwrap().count(), 3);
}

#[test]
fn a_deleted_subfolder_is_erased_by_a_scan_of_any_folder() {
    let scratch = with_copies(Scratch::new());
    scratch.file("claims/closed-case/inner-name.jpg", bytes("other.jpg"));
    scratch.file("claims/only-notes/a.txt", "text");
    scratch.file("claims/open-case/a.txt", "text");
    scratch.file("uploads/only-matched/a.jpg", bytes("other.jpg"));
    scratch.run(&["duplicates", "claims"]);
    scratch.run(&["match", &fixture("hashes.txt"), "uploads"]);
    let held = || {
        ["closed-case", "inner-name", "only-notes", "only-matched", "open-case"]
            .map(|name| index_holds(&scratch, name.as_bytes()))
    };
    assert_eq!(held(), [true; 5]);
    for folder in ["claims/closed-case", "claims/only-notes", "uploads/only-matched"] {
        std::fs::remove_dir_all(scratch.path(folder)).unwrap();
    }
    scratch.run(&["duplicates", "photos"]);
    assert_eq!(held(), [false, false, false, false, true]);
}

#[test]
fn a_large_index_is_rewritten_for_a_deleted_file_too() {
    let scratch = with_copies(Scratch::new());
    scratch.run(&["duplicates", "photos"]);
    // A row that is erased without being overwritten stands in for the stray copies that SQLite leaves by chance.
    let setup = "CREATE TABLE ballast AS SELECT zeroblob(140000000); CREATE TABLE stray (name);
        INSERT INTO stray VALUES ('stray-name'), ('other'); PRAGMA secure_delete = OFF; DELETE FROM stray WHERE rowid = 1";
    database(&scratch).execute_batch(setup).unwrap();
    let holds_stray = || {
        let file = std::fs::read(scratch.root.join("cache/index/index-v3.sqlite")).unwrap();
        String::from_utf8_lossy(&file).contains("ray-name")
    };
    scratch.run(&["duplicates", "photos"]);
    assert!(holds_stray(), "a scan without a deletion rewrites nothing");
    std::fs::remove_file(scratch.path("photos/repost.jpg")).unwrap();
    scratch.run(&["duplicates", "photos"]);
    assert!(!holds_stray());
}

fn without_rescan(server: &mut Server, scratch: &Scratch) -> Value {
    server.call("find_duplicates", json!({ "directory": scratch.path("photos"), "rescan": false }))["data"].take()
}

#[test]
fn a_search_without_a_rescan_names_what_no_scan_has_read() {
    let scratch = Scratch::new();
    scratch.file("photos/monday/photo.jpg", bytes("photo.jpg"));
    scratch.file("photos/tuesday/repost.jpg", bytes("repost.jpg"));
    let (mut server, list) = (scratch.server(), fixture("hashes.txt"));
    for partial in [
        &["duplicates", "photos/monday"][..],
        &["duplicates", "photos", "--exclude", "tuesday"],
        &["match", &list, "photos"],
    ] {
        scratch.run(partial);
        let answer = without_rescan(&mut server, &scratch);
        assert_has(&answer, json!({ "scanned": 1, "all_examined": false, "unexamined_count": 1 }));
        assert_mentions(&answer["skipped"], "tuesday");
    }
    scratch.run(&["duplicates", "photos/tuesday"]);
    assert_has(&without_rescan(&mut server, &scratch), json!({ "group_count": 1, "all_examined": true }));
}

#[test]
fn a_scan_that_was_killed_does_not_pass_for_a_whole_one() {
    const FILES: u64 = 200;
    let (scratch, photo) = (Scratch::new(), bytes("photo.jpg"));
    for number in 0..FILES {
        scratch.file(&format!("photos/{number}.jpg"), [&photo[..], &number.to_le_bytes()].concat());
    }
    let mut server = scratch.server();
    let call = json!({ "name": "find_duplicates", "arguments": { "directory": scratch.path("photos") }, "_meta": { "progressToken": 1 } });
    server.send(json!({ "id": 9, "method": "tools/call", "params": call }));
    assert_eq!(server.receive()["method"], "notifications/progress");
    drop(server);
    let answer = without_rescan(&mut scratch.server(), &scratch);
    let [scanned, unexamined] = ["scanned", "unexamined_count"].map(|count| answer[count].as_u64().unwrap());
    assert!(
        unexamined > 0 && scanned + unexamined == FILES && answer["all_examined"] == false,
        "{scanned} {unexamined}"
    );
}

#[test]
fn a_match_outlives_a_change_of_permissions_but_not_of_content() {
    let scratch = with_copies(Scratch::new());
    let archive = scratch.file("photos/a.zip", crate::containers::zip(&[("a.jpg", bytes("photo.jpg"))]));
    let mut server = scratch.server();
    scan(&mut server, &scratch);
    for path in [archive, scratch.path("photos/flaky.jpg")] {
        let mut permissions = std::fs::metadata(&path).unwrap().permissions();
        permissions.set_readonly(true);
        std::fs::set_permissions(path, permissions).unwrap();
    }
    assert_has(
        &without_rescan(&mut server, &scratch),
        json!({ "groups": [{ "file_count": 3 }], "all_examined": true }),
    );
    scratch.file("photos/repost.jpg", bytes("other.jpg"));
    assert_has(
        &without_rescan(&mut server, &scratch),
        json!({ "groups": [{ "file_count": 2 }], "all_examined": false }),
    );
}

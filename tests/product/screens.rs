//! Screenshots whose parts moved, and whole folders of them.

use crate::files::{jpeg, pixels, png, write};
use crate::support::{Scratch, assert_has, assert_mentions, bytes, fixture};
use image::{Rgb, RgbImage, imageops};
use serde_json::{Value, json};

fn fill(image: &mut RgbImage, [left, top, width, height]: [u32; 4], colour: [u8; 3]) {
    imageops::replace(image, &RgbImage::from_pixel(width, height, Rgb(colour)), left.into(), top.into());
}

/// Two columns of text. The second starts at this point.
fn columns([left, top]: [u32; 2]) -> RgbImage {
    let mut page = RgbImage::from_pixel(640, 480, Rgb([255; 3]));
    for line in 0..12 {
        write(&mut page, [20, 40 + 28 * line], &format!("MENU {}", line * 7919));
        write(&mut page, [left, top + 28 * line], &format!("PARCEL {}", 104_729 * (line + 3)));
    }
    page
}

fn diff(before: Vec<u8>, after: Vec<u8>) -> Value {
    let scratch = Scratch::new();
    scratch.server().on_pair("diff_images", &scratch.file("a", before), &scratch.file("b", after))["data"].take()
}

#[test]
fn a_column_that_moved_is_a_move_and_no_region() {
    let found = diff(png(columns([300, 40])), png(columns([324, 40])));
    assert_has(&found, json!({ "different": true, "moves": [{ "dx": 24, "dy": 0 }], "regions": [], "shifts": [] }));
}

#[test]
fn a_banner_in_one_column_is_one_region_above_a_move() {
    let mut after = columns([300, 90]);
    fill(&mut after, [300, 36, 260, 40], [200, 40, 40]);
    let banner = json!([{ "x": 300, "y": 36, "width": 260, "height": 40 }]);
    assert_has(
        &diff(png(columns([300, 40])), png(after)),
        json!({ "moves": [{ "dx": 0, "dy": 50 }], "regions": banner }),
    );
}

#[test]
fn jpeg_screenshots_are_aligned_too() {
    let found = diff(jpeg(&pixels("page-before.png"), 85), jpeg(&pixels("page-after.png"), 85));
    assert_has(&found, json!({ "shifts": [{ "kind": "inserted", "height": 3 }], "region_count": 1 }));
}

#[test]
fn a_change_under_the_threshold_is_mentioned() {
    let (before, mut after) = (columns([300, 40]), columns([300, 40]));
    fill(&mut after, [20, 400, 600, 60], [0xee; 3]);
    let found = diff(png(before), png(after));
    let panel = json!([{ "x": 20, "y": 400, "width": 600, "height": 60 }]);
    assert_has(&found, json!({ "different": false, "faint_pixels": 36_000, "faint_regions": panel }));
    assert_mentions(&found["summary"], "faint change");
}

#[test]
fn the_written_picture_marks_inserted_rows_on_a_dark_page_and_has_outlines() {
    let scratch = Scratch::new();
    for name in ["page-before.png", "page-after.png"] {
        let mut page = pixels(name);
        imageops::invert(&mut page);
        scratch.file(name, png(page));
    }
    assert_eq!(scratch.run(&["diff", "page-before.png", "page-after.png", "-o", "diff.png"]).0, 1);
    let picture = image::open(scratch.path("diff.png")).unwrap().to_rgb8();
    let [red, green, blue] = picture[(400, 57)].0.map(i32::from);
    assert!(green > red.max(blue) + 40, "{red} {green} {blue}");
    assert!(picture.pixels().filter(|pixel| pixel.0 == [0, 110, 255]).count() > 300);
}

#[test]
fn the_path_form_takes_files_as_stored_and_in_srgb() {
    let scratch = Scratch::new();
    let mut server = scratch.server();
    let mut count = |a: &str, b: &str| {
        server.call("compare_images", json!({ "image1_path": a, "image2_path": b }))["diffPixels"].take()
    };
    let stored = scratch.file("stored.png", png(pixels("formats/turned.jpg")));
    assert_eq!(count(&fixture("formats/turned.jpg"), &stored), 0);
    assert_eq!(count(&fixture("profiles/swapped.jpg"), &fixture("profiles/shown.png")), 0);
}

#[test]
fn a_view_applies_the_colour_profile() {
    let scratch = Scratch::new();
    assert_eq!(scratch.run(&["view", &fixture("profiles/swapped.jpg"), "-o", "view.png"]).0, 0);
    let (view, shown) = (image::open(scratch.path("view.png")).unwrap().to_rgb8(), pixels("profiles/shown.png"));
    let middle = |image: &RgbImage| image[(image.width() / 2, image.height() / 2)].0;
    assert!(middle(&view).into_iter().zip(middle(&shown)).all(|(own, other)| own.abs_diff(other) < 6));
}

fn test_run() -> Scratch {
    let scratch = Scratch::new();
    for (side, page) in [("a", "page-before.png"), ("b", "page-after.png")] {
        scratch.file(&format!("{side}/shop/<cart>.png"), bytes(page));
        scratch.file(&format!("{side}/only-{side}.png"), bytes(page));
        scratch.file(&format!("{side}/notes.txt"), side);
        let mut home = columns([300, 40]);
        fill(&mut home, [600, 10, 10, 10], if side == "a" { [0; 3] } else { [255; 3] });
        scratch.file(&format!("{side}/home.png"), png(home));
    }
    scratch
}

#[test]
#[cfg(unix)]
fn folders_pair_by_path_with_a_pass_mark_and_masks() {
    let scratch = test_run();
    let masks = scratch.file("masks.json", "\u{feff}{\"home.*\": [[600, 10, 10, 10]], \"gone.png\": []}");
    let mut server = scratch.server();
    let mut run = |mut arguments: Value| {
        (arguments["directory_a"], arguments["directory_b"]) = (scratch.path("a").into(), scratch.path("b").into());
        server.call("diff_folders", arguments)
    };
    let pairs =
        [("home.png", "changed"), ("shop/<cart>.png", "changed"), ("only-b.png", "added"), ("only-a.png", "removed")];
    let pairs = pairs.map(|(path, status)| json!({ "path": path, "status": status }));
    assert_has(&run(json!({}))["data"], json!({ "different": true, "pairs": pairs, "skipped_count": 1 }));
    for (arguments, same) in [
        (json!({ "max_diff_pixels": 99 }), 0),
        (json!({ "max_diff_pixels": 100 }), 1),
        (json!({ "max_percent_diff": 0.04 }), 1),
        (json!({ "masks_path": masks }), 1),
    ] {
        assert_eq!(run(arguments.clone())["data"]["counts"]["same"], same, "{arguments}");
    }
    assert_mentions(&run(json!({ "masks_path": masks }))["meta"]["warnings"], "gone.png");
}

#[test]
#[cfg(unix)]
fn a_run_gives_junit_and_an_exit_status_and_a_broken_file_fails() {
    let scratch = test_run();
    assert_eq!(scratch.run(&["diff", "a", "b", "--junit", "run.xml"]).0, 1);
    let junit = std::fs::read_to_string(scratch.path("run.xml")).unwrap();
    assert!(junit.contains("tests=\"4\" failures=\"4\"") && junit.contains("&lt;cart&gt;.png"), "{junit}");
    assert_eq!(scratch.run(&["diff", "a/shop", "a/shop"]).0, 0);
    scratch.file("cut/<cart>.png", &bytes("page-before.png")[..20]);
    let (status, printed, _) = scratch.run(&["diff", "a/shop", "cut"]);
    assert!(status == 1 && printed.contains("could not be compared"), "{printed}");
}

#[test]
fn a_report_shows_the_small_regions_that_a_result_has_no_room_for() {
    let (scratch, before) = (Scratch::new(), RgbImage::from_pixel(640, 480, Rgb([255; 3])));
    let mut after = before.clone();
    (0..70).for_each(|at| fill(&mut after, [16 + at % 10 * 64, 16 + at / 10 * 64, 8, 8], [0; 3]));
    fill(&mut after, [300, 460, 3, 3], [0; 3]);
    let pair = [scratch.file("a/page.png", png(before)), scratch.file("b/page.png", png(after))];
    let result = scratch.server().on_pair("diff_images", &pair[0], &pair[1]);
    assert!(result["data"]["region_count"] == 71 && result["data"]["regions"].as_array().unwrap().len() == 50);
    assert_eq!(scratch.run(&["diff", "a", "b", "--html", "run.html"]).0, 1);
    let report = std::fs::read_to_string(scratch.path("run.html")).unwrap();
    assert_eq!(report.matches(r#"class="spot""#).count(), 71);
    assert!(report.contains("3 x 3 at (300, 460)") && !report.contains("further change"));
}

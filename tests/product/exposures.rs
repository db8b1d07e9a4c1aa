//! A copy shares its subject. Two exposures of one place, and two sheets on one table, share only what is around it.

use crate::copies::names;
use crate::files::{jpeg, png, scene, write};
use crate::lookalikes::{form, groups, projected};
use crate::review::flags;
use crate::support::{Scratch, assert_has};
use image::imageops::{self, Lanczos3};
use image::{Rgb, RgbImage};
use serde_json::{Value, json};

/// What a sensor makes of a scene: its own light, and its own noise.
fn exposed(mut image: RgbImage, seed: u64) -> RgbImage {
    let mut random = fastrand::Rng::with_seed(seed);
    let gain = 0.96 + 0.08 * random.f32();
    for pixel in image.pixels_mut() {
        let noise = 10.0 * (random.f32() - 0.5);
        pixel.0 = pixel.0.map(|level| (f32::from(level) * gain + noise) as u8);
    }
    image
}

/// A yard with a sky above it.
fn yard() -> RgbImage {
    let mut image = imageops::resize(&scene(1), 640, 480, Lanczos3);
    let sky = RgbImage::from_fn(640, 90, |x, y| Rgb([(150 + y / 3 + x / 40) as u8; 3]));
    imageops::replace(&mut image, &sky, 0, 0);
    image
}

fn with_car(mut image: RgbImage, car: u64, [x, y]: [i64; 2]) -> RgbImage {
    imageops::replace(&mut image, &*imageops::crop_imm(&scene(car), 100, 100, 220, 150), x, y);
    image
}

fn compared(scratch: &Scratch, a: &str, b: &str) -> Value {
    scratch.server().on_pair("compare_images", a, b)["data"]["match"].take()
}

#[test]
fn cars_at_one_gate_are_one_scene_and_no_copies() {
    let scratch = Scratch::new();
    let pictures =
        [with_car(yard(), 2, [200, 200]), with_car(yard(), 3, [230, 220]), with_car(yard(), 4, [20, 310]), yard()];
    let paths: Vec<_> = (0..)
        .zip(pictures)
        .map(|(claim, picture)| scratch.file(&format!("{claim}/a.jpg"), jpeg(&exposed(picture, claim), 85)))
        .collect();
    for other in &paths[1..] {
        let same_scene = json!({ "verdict": "different", "same_scene": true, "transform": null });
        assert_has(&compared(&scratch, &paths[0], other), same_scene);
    }
    assert_eq!(groups(&scratch), [(); 0].map(Value::from));
    let review = scratch.server().call("review_folder", json!({ "directory": scratch.path("") }));
    assert_eq!(flags(&scratch, &review), [0, 1, 2, 3].map(|claim| format!("{claim}/a.jpg same_scene")));
    assert_has(&review["data"], json!({ "strong_count": 0, "flagged_count": 4 }));
    assert_has(&review["data"]["files"][0]["same_scene"][0], json!({ "verdict": "different" }));
}

#[test]
fn a_small_thing_is_a_second_exposure_or_a_retouch_by_the_grain_around_it() {
    let (scratch, far_car) = (Scratch::new(), imageops::crop_imm(&scene(2), 100, 100, 84, 64).to_image());
    let with_far_car = |mut image: RgbImage| {
        imageops::replace(&mut image, &far_car, 300, 200);
        image
    };
    let empty = scratch.file("empty.jpg", jpeg(&exposed(yard(), 1), 90));
    let later = scratch.file("later.jpg", jpeg(&exposed(with_far_car(yard()), 2), 90));
    let retouched = scratch.file("retouched.jpg", jpeg(&with_far_car(image::open(&empty).unwrap().to_rgb8()), 80));
    assert_has(&compared(&scratch, &empty, &later), json!({ "verdict": "different", "same_scene": true }));
    assert_has(&compared(&scratch, &empty, &retouched), json!({ "verdict": "same_picture" }));
}

#[test]
fn a_scene_in_the_archive_is_a_weak_flag_and_no_match_of_a_search() {
    let scratch = Scratch::new();
    let new = scratch.file("new/claim/a.jpg", jpeg(&exposed(with_car(yard(), 2, [200, 200]), 1), 85));
    let old = scratch.file("old/b.jpg", jpeg(&exposed(with_car(yard(), 3, [200, 200]), 2), 85));
    let mut server = scratch.server();
    let review =
        server.call("review_folder", json!({ "directory": scratch.path("new"), "archive": scratch.path("old") }));
    let flags = json!([{ "check": "same_scene", "weight": "weak" }]);
    let row = json!({ "flags": flags, "copies": [], "same_scene": [{ "path": old, "in_archive": true }] });
    assert_has(&review["data"]["files"][0], row);
    let search = server.call("find_duplicates", json!({ "directory": scratch.path("old"), "url": new }));
    assert_eq!(search["data"]["match_count"], 0);
}

#[test]
fn a_thing_pasted_into_one_exposure_leaves_it_a_copy() {
    let (scratch, shot) = (Scratch::new(), exposed(yard(), 1));
    let original = scratch.file("original.jpg", jpeg(&shot, 90));
    let opened = image::open(&original).unwrap().to_rgb8();
    let montage = scratch.file("montage.jpg", jpeg(&with_car(opened, 2, [200, 200]), 90));
    assert_has(&compared(&scratch, &original, &montage), json!({ "verdict": "partial", "same_scene": false }));
    assert_eq!(groups(&scratch)[0]["file_count"], 2);
}

#[test]
fn a_second_shot_from_a_step_aside_is_no_copy() {
    let (scratch, wide) = (Scratch::new(), imageops::resize(&scene(5), 800, 600, Lanczos3));
    // The lower half is nearer to the camera, and so shifts further.
    let shot = |step: f32| {
        let back = |x: f32, y: f32| [60.0 + x + step * if y > 240.0 { 10.0 } else { 7.0 }, 60.0 + y + step];
        jpeg(&exposed(projected(&wide, RgbImage::new(640, 480), back), step as u64), 88)
    };
    let [a, b] = [0.0, 1.0].map(|step| scratch.file(&format!("{step}.jpg"), shot(step)));
    assert_has(&compared(&scratch, &a, &b), json!({ "verdict": "different", "same_scene": true }));
    assert!(groups(&scratch).is_empty());
}

#[test]
fn two_receipts_on_one_table_are_no_copies() {
    let scratch = Scratch::new();
    let photographed = |seed: u64, lines: u32| {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut paper = RgbImage::from_pixel(330, 40 + 28 * lines, Rgb([240; 3]));
        for line in 0..lines {
            let item: String = (0..11).map(|_| random.uppercase()).collect();
            write(&mut paper, [20, 20 + 28 * line], &format!("{item} {:05}", random.u32(..100_000)));
        }
        let mut table = imageops::resize(&scene(6), 1200, 900, Lanczos3);
        imageops::replace(&mut table, &paper, 430, 90);
        scratch.file(&format!("{seed}.jpg"), jpeg(&table, 85))
    };
    assert_eq!(compared(&scratch, &photographed(1, 17), &photographed(2, 23))["verdict"], "different");
    assert!(groups(&scratch).is_empty());
}

#[test]
fn forms_that_differ_only_in_small_print_are_told_apart_by_their_files() {
    let scratch = Scratch::new();
    let filled = |seed: u64| {
        let (mut random, mut page) = (fastrand::Rng::with_seed(seed), imageops::resize(&form(0), 1680, 2352, Lanczos3));
        for row in 0..5 {
            let mut entry = RgbImage::from_pixel(160, 16, Rgb([255; 3]));
            write(&mut entry, [0, 0], &format!("{:010}", random.u32(..)));
            imageops::replace(&mut page, &imageops::resize(&entry, 80, 10, Lanczos3), 90, 500 + 252 * row);
        }
        page
    };
    let [a, b] = [1, 2].map(|seed| scratch.file(&format!("{seed}.png"), png(filled(seed))));
    scratch.file("forwarded.jpg", jpeg(&imageops::resize(&filled(2), 1344, 1882, Lanczos3), 80));
    assert_has(&compared(&scratch, &a, &b), json!({ "verdict": "different", "same_layout": true }));
    let all = groups(&scratch);
    assert_eq!(all.iter().map(|group| names(&group["files"])).collect::<Vec<_>>(), [["2.png", "forwarded.jpg"]]);
}

#[test]
fn a_chain_of_crops_does_not_join_its_ends() {
    let (scratch, mut strip) = (Scratch::new(), RgbImage::new(1440, 360));
    (0..3).for_each(|at| imageops::replace(&mut strip, &scene(at as u64), 480 * at, 0));
    for left in (0..=960).step_by(160) {
        scratch.file(&format!("{left:04}.jpg"), jpeg(&imageops::crop_imm(&strip, left, 0, 480, 360).to_image(), 88));
    }
    let (all, mut server, mut grouped) = (groups(&scratch), scratch.server(), std::collections::BTreeSet::new());
    for group in &all {
        for file in group["files"].as_array().unwrap() {
            let (best, path) = (group["best"].as_str().unwrap(), file["path"].as_str().unwrap());
            assert_ne!(server.on_pair("compare_images", best, path)["data"]["match"]["verdict"], "different");
            grouped.insert(path);
        }
    }
    assert!(all.len() > 1 && grouped.len() == 7, "{all:?}");
}

#[test]
fn a_fit_from_a_few_features_states_no_transform() {
    let scratch = Scratch::new();
    let dusk = RgbImage::from_fn(640, 480, |x, y| Rgb([(30.0 + x as f32 / 4.0 + (y * y) as f32 / 3000.0) as u8; 3]));
    let (large, small) = (png(dusk.clone()), png(imageops::resize(&dusk, 480, 360, Lanczos3)));
    let found = compared(&scratch, &scratch.file("a.png", large), &scratch.file("b.png", small));
    assert_has(&found, json!({ "verdict": "same_picture", "transform": null }));
    assert!(found["measurements"]["inliers"].as_u64() < Some(6), "{found}");
}

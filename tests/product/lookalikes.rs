//! Forms on one template, slanted copies, collages, and the diff of a copy.

use crate::copies::names;
use crate::files::{jpeg, pixels, png, scene, write};
use crate::support::{Scratch, assert_has, assert_mentions, fixture};
use image::imageops::{self, Lanczos3};
use image::{Rgb, RgbImage};
use serde_json::{Value, json};

pub fn form(seed: u64) -> RgbImage {
    let (mut random, mut page) = (fastrand::Rng::with_seed(seed), RgbImage::from_pixel(600, 840, Rgb([255; 3])));
    imageops::replace(&mut page, &RgbImage::from_pixel(600, 70, Rgb([150, 190, 230])), 0, 0);
    write(&mut page, [30, 28], "REPAIR INVOICE");
    for (row, name) in (0..).zip(["NUMBER", "CUSTOMER", "PARTS", "LABOUR"]) {
        write(&mut page, [30, 150 + 90 * row], name);
        write(&mut page, [440, 150 + 90 * row], &format!("{:06}", random.u32(..1_000_000)));
    }
    for (row, line) in (0..).zip(["PAYMENT IS DUE WITHIN", "THIRTY DAYS. GOODS REMAIN", "OURS UNTIL PAID IN FULL."]) {
        write(&mut page, [30, 680 + 30 * row], line);
    }
    page
}

/// What `view` shows through a map from its own pixels to those of `source`.
pub fn projected(source: &RgbImage, mut view: RgbImage, back: impl Fn(f32, f32) -> [f32; 2]) -> RgbImage {
    for (x, y, pixel) in view.enumerate_pixels_mut() {
        let [u, v] = back(x as f32, y as f32);
        *pixel = imageops::interpolate_bilinear(source, u, v).unwrap_or(*pixel);
    }
    view
}

pub fn groups(scratch: &Scratch) -> Vec<Value> {
    let found = scratch.server().call("find_duplicates", json!({ "directory": scratch.path("") }));
    found["data"]["groups"].as_array().unwrap().clone()
}

fn assert_near(region: &Value, expected: [i64; 4], slack: i64) {
    let found = ["x", "y", "width", "height"].map(|name| region[name].as_i64().unwrap());
    assert!(found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() <= slack), "{region}");
}

#[test]
fn forms_on_one_template_differ_and_a_forwarded_one_matches() {
    let scratch = Scratch::new();
    let paths: Vec<_> = (0..8).map(|seed| scratch.file(&format!("{seed}.png"), png(form(seed)))).collect();
    let forwarded = scratch.file("forwarded.jpg", jpeg(&imageops::resize(&form(3), 420, 588, Lanczos3), 70));
    let mut server = scratch.server();
    for (a, b) in [(&paths[0], &paths[1]), (&forwarded, &paths[2])] {
        let other_form = json!({ "verdict": "different", "same_layout": true, "transform": null });
        assert_has(&server.on_pair("compare_images", a, b)["data"]["match"], other_form);
    }
    assert_eq!(
        groups(&scratch).iter().map(|group| names(&group["files"])).collect::<Vec<_>>(),
        [["3.png", "forwarded.jpg"]]
    );
}

#[test]
fn a_cropped_or_stamped_form_matches_itself_and_no_other() {
    let scratch = Scratch::new();
    let [own, other] = [3, 4].map(|seed| scratch.file(&format!("{seed}.png"), png(form(seed))));
    let mut stamped = form(3);
    imageops::replace(&mut stamped, &RgbImage::from_pixel(170, 70, Rgb([200, 30, 30])), 210, 540);
    let cropped = imageops::crop_imm(&form(3), 0, 0, 600, 560).to_image();
    let mut server = scratch.server();
    for copy in [scratch.file("stamped.jpg", jpeg(&stamped, 85)), scratch.file("cropped.jpg", jpeg(&cropped, 85))] {
        let mut is_copy =
            |form| server.on_pair("compare_images", form, &copy)["data"]["match"]["verdict"] != "different";
        assert_eq!([is_copy(&own), is_copy(&other)], [true, false], "{copy}");
    }
}

#[test]
fn a_part_that_all_forms_share_does_not_chain_them() {
    let scratch = Scratch::new();
    (0..4).for_each(|seed| _ = scratch.file(&format!("{seed}.png"), png(form(seed))));
    scratch.file("labels.png", png(imageops::crop_imm(&form(0), 0, 0, 436, 840).to_image()));
    let found = groups(&scratch);
    assert!(
        found.len() == 1 && found[0]["file_count"] == 2 && names(&found[0]["files"]).contains(&"labels.png"),
        "{found:?}"
    );
}

#[test]
fn a_photo_of_a_receipt_matches_itself_with_an_altered_sum() {
    let scratch = Scratch::new();
    let photographed = |paper: &RgbImage| {
        let table = imageops::resize(&scene(9), 900, 1200, Lanczos3);
        jpeg(&projected(paper, table, |x, y| [(x - 170.0 + 0.04 * y) / 0.95, (y - 170.0 - 0.04 * x) / 0.95]), 88)
    };
    let mut altered = form(1);
    imageops::replace(&mut altered, &*imageops::crop_imm(&form(2), 430, 410, 120, 40), 430, 410);
    let [real, altered, other] =
        [("a", form(1)), ("b", altered), ("c", form(2))].map(|(name, paper)| scratch.file(name, photographed(&paper)));
    let mut server = scratch.server();
    assert_eq!(server.on_pair("compare_images", &real, &altered)["data"]["match"]["verdict"], "same_picture");
    assert_eq!(server.on_pair("compare_images", &real, &other)["data"]["match"]["same_layout"], true);
}

#[test]
fn a_slanted_screen_gets_a_homography_whichever_comes_first() {
    let scratch = Scratch::new();
    let back = |x: f32, y: f32| [(x - 200.0) / 0.85, y - 300.0].map(|at| at / (1.2 - 0.0009 * (x - 200.0)));
    let photo = projected(&scene(1), RgbImage::from_pixel(800, 600, Rgb([110, 100, 90])), |x, y| {
        [back(x, y)[0], back(x, y)[1] + 180.0]
    });
    let (source, slanted) =
        (scratch.file("source.jpg", jpeg(&scene(1), 80)), scratch.file("photo.jpg", jpeg(&photo, 95)));
    let mut server = scratch.server();
    let [there, again] = [[&source, &slanted], [&slanted, &source]]
        .map(|[a, b]| server.on_pair("compare_images", a, b)["data"]["match"].clone());
    assert_has(
        &again,
        json!({ "verdict": "partial", "region_a": there["region_b"], "measurements": there["measurements"] }),
    );
    let map: Vec<f32> = serde_json::from_value(again["transform"]["homography"].clone()).unwrap();
    for [x, y] in [[220.0, 120.0], [520.0, 420.0]] {
        let [u, v, w] = [0, 3, 6].map(|row| map[row] * x + map[row + 1] * y + map[row + 2]);
        assert!((u / w - back(x, y)[0]).hypot(v / w - back(x, y)[1] - 180.0) < 3.0, "{again}");
    }
    assert_eq!(groups(&scratch)[0]["best"], source);
}

#[test]
fn a_collage_joins_each_of_its_sources_and_a_region_finds_one() {
    let (scratch, mut collage) = (Scratch::new(), RgbImage::from_pixel(900, 900, Rgb([255; 3])));
    let corner = |tile: i64| [tile % 3 * 300 + 4, tile / 3 * 300 + 4];
    for tile in 0..9 {
        let source = scene(tile as u64);
        let square = imageops::resize(&*imageops::crop_imm(&source, 60, 0, 360, 360), 292, 292, Lanczos3);
        imageops::replace(&mut collage, &square, corner(tile)[0], corner(tile)[1]);
        scratch.file(&format!("{tile}.jpg"), jpeg(&source, 85));
    }
    let collage = scratch.file("collage.jpg", jpeg(&collage, 85));
    let found = groups(&scratch);
    assert_eq!(found.len(), 9);
    for (group, tile) in found.iter().zip(0..) {
        assert_eq!(names(&group["files"]), [&format!("{tile}.jpg"), "collage.jpg"]);
        assert_near(&group["files"][1]["match"]["region_b"], [corner(tile)[0], corner(tile)[1], 292, 292], 60);
    }
    let mut server = scratch.server();
    let mut search = |url, region| {
        server.call("find_duplicates", json!({ "directory": scratch.path(""), "url": url, "region": region }))
    };
    assert_eq!(search(json!(collage), Value::Null)["data"]["match_count"], 9);
    let middle = json!({ "x": 310, "y": 310, "width": 280, "height": 280 });
    assert_eq!(names(&search(json!(collage), middle.clone())["data"]["matches"]), ["4.jpg"]);
    assert_mentions(&search(Value::Null, middle)["error"], "needs one");
    assert_mentions(&search(json!(collage), json!({ "x": 900, "y": 0, "width": 9, "height": 9 }))["error"], "outside");
}

#[test]
fn two_crops_do_not_make_their_source_a_collage() {
    let scratch = Scratch::new();
    scratch.file("whole.jpg", jpeg(&scene(4), 85));
    for left in [0, 250] {
        scratch.file(&format!("{left}.jpg"), jpeg(&imageops::crop_imm(&scene(4), left, 40, 230, 280).to_image(), 85));
    }
    assert_eq!(
        groups(&scratch).iter().map(|group| names(&group["files"])).collect::<Vec<_>>(),
        [["whole.jpg", "0.jpg", "250.jpg"]]
    );
}

#[test]
fn a_copy_is_laid_over_its_source_and_only_the_retouch_is_left() {
    let (scratch, source) = (Scratch::new(), fixture("photo.jpg"));
    let mut retouched = pixels("photo.jpg");
    imageops::replace(&mut retouched, &RgbImage::from_pixel(60, 40, Rgb([200, 190, 170])), 200, 300);
    let copied = |image: &RgbImage| {
        let crop = imageops::resize(&*imageops::crop_imm(image, 80, 60, 520, 400), 390, 300, Lanczos3);
        jpeg(&imageops::colorops::contrast(&imageops::flip_horizontal(&crop), 18.0), 70)
    };
    let mut server = scratch.server();
    let found =
        server.on_pair("diff_images", &source, &scratch.file("retouched.jpg", copied(&retouched)))["data"].clone();
    assert_has(
        &found,
        json!({ "different": true, "shifts": [], "region_count": 1, "transform": { "mirrored": true } }),
    );
    assert_near(&found["regions"][0], [255, 180, 45, 30], 4);
    let honest = scratch.file("honest.jpg", copied(&pixels("photo.jpg")));
    assert_has(&server.on_pair("diff_images", &source, &honest)["data"], json!({ "regions": [], "shifts": [] }));
    assert_has(
        &server.call("diff_images", json!({ "url_a": source, "url_b": scratch.path("retouched.jpg"), "align": false }))
            ["data"],
        json!({ "transform": null, "diff_pixels": found["diff_pixels"] }),
    );
    let unrelated = scratch.file("unrelated.png", png(imageops::resize(&scene(2), 640, 300, Lanczos3)));
    assert_has(&server.on_pair("diff_images", &source, &unrelated)["data"], json!({ "transform": null, "shifts": [] }));
}

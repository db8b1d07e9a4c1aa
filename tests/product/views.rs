//! The views and the HTML report.

use crate::files::{Tag, jpeg, jpeg_with_exif, pixels, png};
use crate::support::{Scratch, bytes, fixture};
use base64::prelude::{BASE64_STANDARD, Engine};
use image::{RgbImage, imageops};
use serde_json::json;

#[test]
fn views_are_bounded_and_explained() {
    let scratch = Scratch::new();
    let mut server = scratch.server();
    let mut view = |arguments| {
        let content = &server.result("view_image", arguments)["content"];
        assert!(content[0]["text"].as_str().unwrap().contains("how_it_misleads"));
        image::load_from_memory(&BASE64_STANDARD.decode(content[1]["data"].as_str().unwrap()).unwrap())
            .unwrap()
            .to_rgb8()
    };
    for name in ["plain", "findings", "thumbnail", "ela", "noise", "ghost", "level_sweep", "gradient", "pca"] {
        let picture = view(json!({ "url": fixture("edited.jpg"), "view": name }));
        assert!(picture.width().max(picture.height()) <= 1568);
        assert_eq!(
            picture.pixels().any(|pixel| pixel[0] > 200 && pixel[1] < 40 && pixel[2] < 40),
            name == "findings",
            "{name}"
        );
    }
    let zoomed =
        view(json!({ "url": fixture("formats/exif.png"), "region": { "x": 10, "y": 30, "width": 4, "height": 4 } }));
    let source = pixels("formats/exif.png");
    assert!(
        zoomed.width() == 128
            && zoomed.enumerate_pixels().all(|(x, y, pixel)| *pixel == source[(10 + x / 32, 30 + y / 32)])
    );
}

fn view(scratch: &Scratch, file: Vec<u8>, arguments: &[&str]) -> image::GrayImage {
    let output = scratch.path(&format!("{}.png", arguments.concat()));
    let ran = scratch.run(&[&["view", &scratch.file("input", file), "-o", &output], arguments].concat());
    assert_eq!(ran.0, 0, "{ran:?}");
    image::open(output).unwrap().to_luma8()
}

/// Of a rectangle given as shares of the sides.
fn brightness(picture: &image::GrayImage, [x, y, width, height]: [f32; 4]) -> f32 {
    let [across, down] = [picture.width(), picture.height()].map(|side| move |share: f32| (side as f32 * share) as u32);
    let part = imageops::crop_imm(picture, across(x), down(y), across(width), down(height)).to_image();
    part.iter().map(|&level| f32::from(level)).sum::<f32>() / part.len() as f32
}

const LEFT: [f32; 4] = [0.05, 0.5, 0.4, 0.4];
const RIGHT: [f32; 4] = [0.55, 0.5, 0.4, 0.4];

/// The photo, with its left half replaced by that of `changed`.
fn half(changed: &RgbImage) -> Vec<u8> {
    let mut photo = imageops::resize(&pixels("photo.jpg"), 576, 432, imageops::Lanczos3);
    imageops::replace(&mut photo, &*imageops::crop_imm(changed, 0, 0, 288, 432), 0, 0);
    png(photo)
}

fn resaved(quality: u8) -> RgbImage {
    let fresh = imageops::resize(&pixels("photo.jpg"), 576, 432, imageops::Lanczos3);
    image::load_from_memory(&jpeg(&fresh, quality)).unwrap().to_rgb8()
}

#[test]
fn error_levels_are_scaled_to_be_seen_and_dark_where_that_quality_was_used() {
    let scratch = Scratch::new();
    let levels = view(&scratch, half(&resaved(70)), &["--view", "ela", "--quality", "70"]);
    assert!(brightness(&levels, RIGHT) > 50.0 && brightness(&levels, LEFT) * 4.0 < brightness(&levels, RIGHT));
    assert!(brightness(&view(&scratch, half(&resaved(70)), &["--view", "ela", "--gain", "1"]), RIGHT) < 10.0);
    assert_eq!(scratch.run(&["view", "input", "--view", "ela", "--gain", "0"]).0, 2);
}

#[test]
fn noise_is_dark_where_the_picture_was_smoothed() {
    let noise = view(&Scratch::new(), half(&imageops::blur(&resaved(95), 2.0)), &["--view", "noise"]);
    assert!(brightness(&noise, RIGHT) > 20.0 && brightness(&noise, LEFT) * 4.0 < brightness(&noise, RIGHT));
}

#[test]
fn a_ghost_shows_in_the_panel_of_its_quality() {
    let sheet = view(&Scratch::new(), half(&resaved(70)), &["--view", "ghost"]);
    let in_panel = |panel: usize, [x, y, width, height]: [f32; 4]| {
        brightness(&sheet, [(panel % 3) as f32 + x, (panel / 3) as f32 + y, width, height].map(|share| share / 3.0))
    };
    let (before, own, after) = (in_panel(2, LEFT), in_panel(3, LEFT), in_panel(4, LEFT));
    assert!(own * 2.0 < before.min(after).min(in_panel(3, RIGHT)), "{before} {own} {after}");
}

/// A gray picture whose right half has `right` for the colour of each column.
fn split(right: impl Fn(u32) -> [u8; 3]) -> Vec<u8> {
    png(RgbImage::from_fn(256, 256, |x, _| image::Rgb(if x < 128 { [100; 3] } else { right(x - 128) })))
}

#[test]
fn a_level_sweep_shows_a_step_that_the_eye_misses() {
    let swept = view(&Scratch::new(), split(|_| [103; 3]), &["--view", "level_sweep"]);
    assert!((brightness(&swept, LEFT) - brightness(&swept, RIGHT)).abs() > 15.0);
}

#[test]
fn the_gradient_tells_which_way_the_light_falls() {
    let [rising, falling] = [|x| [60 + x as u8; 3], |x| [190 - x as u8; 3]]
        .map(|slope: fn(u32) -> [u8; 3]| view(&Scratch::new(), split(slope), &["--view", "gradient"]));
    assert_eq!(brightness(&rising, LEFT), brightness(&falling, LEFT));
    assert!(
        brightness(&rising, RIGHT) > brightness(&rising, LEFT)
            && brightness(&falling, RIGHT) < brightness(&falling, LEFT)
    );
}

#[test]
fn principal_components_show_a_tint_and_not_brightness() {
    let shade = |x: u32, y: u32| {
        let level = 40 + (y * 2 / 3) as u8;
        image::Rgb(if x < 128 { [level; 3] } else { [level + 4, level, level - 4] })
    };
    let shown = view(&Scratch::new(), png(RgbImage::from_fn(256, 256, shade)), &["--view", "pca"]);
    let [top, bottom] = [0.05, 0.85].map(|y| brightness(&shown, [0.05, y, 0.4, 0.1]));
    assert!((top - bottom).abs() * 4.0 < (brightness(&shown, LEFT) - brightness(&shown, RIGHT)).abs());
}

#[test]
fn the_html_report_is_self_contained_and_escaped() {
    let scratch = Scratch::new();
    scratch.file("<i>.jpg", jpeg_with_exif(&[Tag::Text(0x131, "GIMP <script>alert(1)</script>")]));
    assert_eq!(scratch.run(&["inspect", "<i>.jpg", "--depth", "full", "--html", "report.html"]).0, 0);
    let page = std::fs::read_to_string(scratch.path("report.html")).unwrap();
    assert!(page.contains("&lt;script&gt;") && page.contains("SHA-256") && page.contains("src=\"data:image/"));
    assert_eq!(page.matches("<script").count(), 1, "The viewer is the only script.");
    assert!(!page.contains("<script>alert") && !page.contains("<i>") && !page.contains("http:"));
    scratch.file("notes.html", bytes("expected.json"));
    assert_eq!(scratch.run(&["inspect", "<i>.jpg", "--html", "notes.html"]).0, 2);
}

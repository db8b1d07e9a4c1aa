//! Which of a picture's copies is named as the original, and why.

use crate::files::{jpeg, pixels, png, scene, write};
use crate::support::{Scratch, assert_mentions, bytes};
use image::imageops::{self, CatmullRom};
use image::{Rgb, RgbImage};
use serde_json::json;

#[test]
fn the_original_is_named_with_its_evidence_though_it_is_the_newer_file() {
    let original = jpeg(&scene(5), 80);
    let opened = image::load_from_memory(&original).unwrap().to_rgb8();
    let (mut captioned, mut framed) = (opened.clone(), RgbImage::new(480, 480));
    imageops::replace(&mut captioned, &RgbImage::from_pixel(300, 60, Rgb([250; 3])), 90, 150);
    write(&mut captioned, [110, 172], "BREAKING NEWS");
    imageops::replace(&mut framed, &opened, 0, 60);
    for (derived, original, reason) in [
        (png(imageops::flip_horizontal(&opened)), &original, "earlier compression"),
        (jpeg(&opened, 96), &original, "earlier compression"),
        (png(imageops::grayscale(&scene(5))), &original, "in colour"),
        (png(imageops::crop_imm(&scene(5), 40, 30, 420, 310).to_image()), &original, "parts that another"),
        (jpeg(&imageops::resize(&opened, 1440, 1080, CatmullRom), 92), &original, "enlargement"),
        (jpeg(&imageops::resize(&opened, 320, 240, CatmullRom), 85), &original, "more pixels"),
        (jpeg(&captioned, 80), &original, "laid over"),
        (jpeg(&framed, 80), &original, "a frame"),
        (bytes("edited.jpg"), &bytes("photo.jpg"), "names an editor"),
        (png(pixels("photo.jpg")), &bytes("photo.jpg"), "camera data"),
    ] {
        let scratch = Scratch::new();
        scratch.file("a", derived);
        let path = scratch.file("b", original);
        let group =
            &scratch.server().call("find_duplicates", json!({ "directory": scratch.path("") }))["data"]["groups"][0];
        assert_eq!(group["best"], path, "{reason}: {group}");
        assert_mentions(&group["best_because"], reason);
    }
}

#[test]
fn when_nothing_tells_it_says_so() {
    let scratch = Scratch::new();
    scratch.file("a.png", png(scene(6)));
    scratch.file("b.png", png(imageops::flip_horizontal(&scene(6))));
    let found = scratch.server().call("find_duplicates", json!({ "directory": scratch.path("") }));
    assert_eq!(found["data"]["groups"][0]["best_because"], json!(["Nothing tells which file came first."]));
    scratch.run(&["duplicates", ".", "--html", "../page.html"]);
    assert!(std::fs::read_to_string(scratch.root.join("page.html")).unwrap().contains("No likely original"));
}

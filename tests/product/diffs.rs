//! The pixel diff, and where its picture may be written.

use crate::files::{pixels, png};
use crate::support::{Scratch, assert_has, assert_mentions, bytes, fixture};
use base64::prelude::{BASE64_STANDARD, Engine};
use image::{Rgb, RgbImage, Rgba, RgbaImage, imageops};
use serde_json::json;

#[test]
fn a_taller_header_is_one_shift_and_the_button_one_region() {
    let scratch = Scratch::new();
    let (mut server, before) = (scratch.server(), fixture("page-before.png"));
    let viewport =
        scratch.file("viewport.png", png(imageops::crop_imm(&pixels("page-after.png"), 0, 0, 480, 360).to_image()));
    let button = json!({ "x": 24, "y": 259, "width": 140, "height": 40 });
    for after in [fixture("page-after.png"), viewport] {
        assert_has(
            &server.on_pair("diff_images", &before, &after)["data"],
            json!({ "shifts": [{ "kind": "inserted", "y": 56, "height": 3 }], "regions": [button] }),
        );
        assert_eq!(
            server.call("diff_images", json!({ "url_a": before, "url_b": after, "ignore_regions": [button] }))["data"]
                ["regions"],
            json!([])
        );
    }
}

#[test]
fn a_panel_that_grows_by_one_pixel_is_one_shift() {
    let (scratch, page) = (Scratch::new(), pixels("page-before.png"));
    let grown = RgbImage::from_fn(480, 361, |x, y| page[(x, if y > 50 { y - 1 } else { y })]);
    let found =
        scratch.server().on_pair("diff_images", &fixture("page-before.png"), &scratch.file("b.png", png(grown)));
    assert_has(&found["data"], json!({ "different": true, "shifts": [{ "height": 1 }], "regions": [] }));
}

#[test]
fn extra_area_counts_and_the_path_form_stretches() {
    let scratch = Scratch::new();
    let white = |name, width, height| scratch.file(name, png(RgbImage::from_pixel(width, height, Rgb([255; 3]))));
    let (mut server, a, b) = (scratch.server(), white("a.png", 10, 12), white("b.png", 13, 10));
    assert_has(
        &server.on_pair("diff_images", &a, &b)["data"],
        json!({ "diff_pixels": 50, "total_pixels": 150, "size_a": { "height": 12 }, "size_b": { "width": 13 } }),
    );
    let stretched = server.call("compare_images", json!({ "image1_path": "a.png", "image2_path": "b.png" }));
    assert_has(&stretched, json!({ "success": true, "diffPixels": 0, "totalPixels": 100, "width": 10, "height": 10 }));
    assert_mentions(&stretched["message"], "stretched");
    assert_eq!(image::open(stretched["diffImagePath"].as_str().unwrap()).unwrap().width(), 10);
    assert_has(
        &server.call("compare_images", json!({ "image1_path": "a.png", "image2_path": "absent.png" })),
        json!({ "success": false, "diffPixels": 0 }),
    );
    assert_eq!(
        server.call("compare_images", json!({ "image1_path": a, "url_b": b }))["error"]["code"],
        "INVALID_INPUT"
    );
}

#[test]
fn white_moved_on_transparent_differs_in_alpha_alone() {
    let scratch = Scratch::new();
    let square = |name, left| {
        scratch.file(
            name,
            png(RgbaImage::from_fn(40, 40, |x, y| {
                Rgba([255, 255, 255, if (left..left + 5).contains(&x) && y < 5 { 255 } else { 0 }])
            })),
        )
    };
    let (a, b) = (square("a.png", 0), square("b.png", 20));
    assert_has(
        &scratch.server().on_pair("diff_images", &a, &b)["data"],
        json!({ "diff_pixels": 0, "alpha_pixels": 50, "different": true }),
    );
    assert_eq!(scratch.run(&["diff", &a, &b]).0, 1);
}

#[test]
fn one_changed_pixel_on_a_long_page_shows_in_the_preview() {
    let scratch = Scratch::new();
    let mut page = RgbImage::from_pixel(200, 9000, Rgb([255; 3]));
    let before = scratch.file("a.png", png(page.clone()));
    page.put_pixel(77, 8000, Rgb([0; 3]));
    let result =
        scratch.server().result("diff_images", json!({ "url_a": before, "url_b": scratch.file("b.png", png(page)) }));
    let preview =
        image::load_from_memory(&BASE64_STANDARD.decode(result["content"][1]["data"].as_str().unwrap()).unwrap())
            .unwrap()
            .to_rgb8();
    let count = |colour| preview.pixels().filter(|pixel| pixel.0 == colour).count();
    assert!(preview.height() <= 1568 && count([255, 0, 0]) == 1 && count([0, 110, 255]) > 40);
}

#[test]
#[cfg(unix)]
fn only_our_own_pictures_are_replaced() {
    let scratch =
        Scratch::new().with("NEURALDEFEND_API_KEY", "key").with("NEURALDEFEND_MCP_ALLOWED_DIRS", "$ROOT/files/uploads");
    scratch.file("uploads/face.jpg", "x");
    let (theirs, ours) = (scratch.file("theirs.png", bytes("page-before.png")), scratch.path("new/diff.png"));
    std::os::unix::fs::symlink("uploads", scratch.path("shortcut")).unwrap();
    std::os::unix::fs::symlink("..", scratch.path("up")).unwrap();
    let mut server = scratch.server();
    let mut write = |input: &str, output: &str| {
        server.call("diff_images", json!({ "url_a": input, "url_b": fixture("page-after.png"), "output_path": output }))
    };
    for _ in 0..2 {
        assert_eq!(write(&theirs, &ours)["data"]["output_path"], ours);
    }
    assert_mentions(&write(&ours, &ours)["error"], "one of the inputs");
    let mut annotated = std::fs::read(&ours).unwrap();
    annotated[50] ^= 1;
    scratch.file("annotated.png", annotated);
    for (output, cause) in [
        ("theirs.png", "did not write"),
        ("annotated.png", "did not write"),
        ("diff.txt", ".png"),
        ("../diff.png", "outside"),
        ("up/diff.png", "outside"),
        ("uploads/d.png", "upload"),
        ("shortcut/new/d.png", "upload"),
    ] {
        assert_mentions(&write(&fixture("page-before.png"), &scratch.path(output))["error"]["message"], cause);
    }
    assert_eq!(std::fs::read(theirs).unwrap(), bytes("page-before.png"));
    assert_eq!(["new", "uploads"].map(|folder| std::fs::read_dir(scratch.path(folder)).unwrap().count()), [1, 1]);
}

//! The pixel checks.

use crate::files::{jpeg, pixels, png};
use crate::support::{Scratch, assert_has, assert_mentions, fixture};
use image::{RgbImage, imageops};
use serde_json::{Value, json};

fn covers(finding: &Value, x: u64, y: u64) -> bool {
    let spans = |region: &Value, start: &str, length: &str, at: u64| {
        at.checked_sub(region[start].as_u64().unwrap()).is_some_and(|inside| Some(inside) < region[length].as_u64())
    };
    finding["regions"]
        .as_array()
        .unwrap()
        .iter()
        .any(|region| spans(region, "x", "width", x) && spans(region, "y", "height", y))
}

#[test]
fn grids_show_past_compression_cropping_and_a_splice() {
    let (scratch, photo) = (Scratch::new(), pixels("photo.jpg"));
    let mut server = scratch.server();
    let cropped = scratch.file("cropped.png", png(imageops::crop_imm(&photo, 3, 2, 500, 400).to_image()));
    assert_has(
        &server.finding(&cropped, "full", "jpeg_grid"),
        json!({ "result": "found", "evidence": { "grid_x": 5, "grid_y": 6, "shifted": true } }),
    );
    assert_eq!(server.finding(&cropped, "full", "foreign_grid")["result"], "not_found");
    let mut spliced = photo.clone();
    imageops::replace(&mut spliced, &*imageops::crop_imm(&pixels("other.jpg"), 200, 200, 120, 120), 301, 243);
    let found = server.finding(&scratch.file("spliced.jpg", jpeg(&spliced, 98)), "full", "foreign_grid");
    assert!(
        covers(&found, 360, 300) && !covers(&found, 200, 100) && found["evidence"]["log10_nfa"].as_f64() < Some(0.0),
        "{found}"
    );
    for check in ["jpeg_grid", "foreign_grid", "copy_move"] {
        assert_eq!(server.finding(&fixture("photo.jpg"), "full", check)["result"], "not_found", "{check}");
    }
}

#[test]
fn mirrored_turned_and_scaled_clones_are_found_with_their_transform() {
    let (scratch, photo) = (Scratch::new(), pixels("photo.jpg"));
    let mut server = scratch.server();
    for (mirrored, degrees, scale) in
        [(false, 0f32, 1.0), (true, 0.0, 1.0), (false, 12.0, 1.0), (false, 0.0, 1.15), (true, 8.0, 0.9)]
    {
        let (mut forged, (sin, cos)) = (photo.clone(), degrees.to_radians().sin_cos());
        for (dx, dy) in (-60..60).flat_map(|dx| (-60..60).map(move |dy| (dx as f32, dy as f32))) {
            let (x, y) = ((dx * cos + dy * sin) / scale, (dy * cos - dx * sin) / scale);
            forged.put_pixel(
                (481.0 + dx) as u32,
                (203.0 + dy) as u32,
                imageops::interpolate_bilinear(&photo, 150.0 + if mirrored { -x } else { x }, 380.0 + y).unwrap(),
            );
        }
        let found = server.finding(&scratch.file("forged.jpg", jpeg(&forged, 85)), "full", "copy_move");
        assert!(
            covers(&found, 481, 203) && covers(&found, 150, 380) && found["evidence"]["pair_1_mirrored"] == mirrored,
            "{degrees} {scale} {found}"
        );
        let measured = found["evidence"]["pair_1_scale"].as_f64().unwrap() as f32;
        assert!((measured - scale).abs().min((1.0 / measured - scale).abs()) < 0.03);
    }
}

#[test]
fn tiles_text_and_sky_are_not_clones() {
    let (scratch, photo, page) = (Scratch::new(), pixels("photo.jpg"), pixels("page-before.png"));
    let tiles = RgbImage::from_fn(640, 480, |x, y| photo[(100 + x % 90, 380 + y % 70)]);
    let text = RgbImage::from_fn(480, 720, |x, y| page[(x, y % 360)]);
    let sky = RgbImage::from_fn(640, 480, |_, y| image::Rgb([90, 130 + (y / 8) as u8, 230]));
    let mut server = scratch.server();
    for (name, image) in [("tiles", tiles), ("text", text), ("sky", sky)] {
        for file in [jpeg(&image, 85), png(image)] {
            assert_has(
                &server.finding(&scratch.file(name, file), "full", "copy_move"),
                json!({ "result": "not_found" }),
            );
        }
    }
}

/// The photo without any trace of its compression.
fn fresh(name: &str) -> RgbImage {
    imageops::resize(&pixels(name), 544, 408, imageops::Lanczos3)
}

fn saved(image: &RgbImage, quality: u8) -> RgbImage {
    image::load_from_memory(&jpeg(image, quality)).unwrap().to_rgb8()
}

fn with_patch(mut image: RgbImage, from: &RgbImage, [x, y]: [i64; 2]) -> RgbImage {
    imageops::replace(&mut image, &*imageops::crop_imm(from, 200, 264, 136, 120), x, y);
    image
}

#[test]
fn a_source_that_was_stamped_many_times_is_found_at_each_place() {
    let (scratch, mut forged) = (Scratch::new(), pixels("photo.jpg"));
    let (stamp, places) = (
        imageops::crop_imm(&forged, 120, 350, 56, 56).to_image(),
        [[301, 43], [470, 131], [395, 260], [533, 377], [42, 165]],
    );
    places.iter().for_each(|&[x, y]| imageops::replace(&mut forged, &stamp, x, y));
    let found = scratch.server().finding(&scratch.file("stamped.jpg", jpeg(&forged, 80)), "full", "copy_move");
    assert!(places.iter().all(|&[x, y]| covers(&found, x as u64 + 28, y as u64 + 28)), "{found}");
}

#[test]
fn an_unshifted_jpeg_patch_is_foreign_in_a_picture_without_a_grid() {
    let scratch = Scratch::new();
    let mut server = scratch.server();
    let forged =
        scratch.file("patch.png", png(with_patch(fresh("photo.jpg"), &saved(&fresh("other.jpg"), 80), [160, 240])));
    let found = server.finding(&forged, "full", "foreign_grid");
    assert!(found["weight"] == "strong" && covers(&found, 220, 300) && !covers(&found, 400, 100), "{found}");
    assert_eq!(server.finding(&forged, "full", "jpeg_grid")["result"], "not_found");
    for quality in [80, 99] {
        let converted = scratch.file("converted.png", png(saved(&fresh("photo.jpg"), quality)));
        assert_eq!(server.finding(&converted, "full", "foreign_grid")["result"], "not_found", "{quality}");
    }
}

#[test]
fn an_earlier_compression_gives_its_quality_and_the_region_that_lacks_it() {
    let scratch = Scratch::new();
    let mut server = scratch.server();
    for (x, y) in [(0, 0), (3, 6)] {
        let opened = imageops::crop_imm(&saved(&fresh("photo.jpg"), 65), x, y, 536, 400).to_image();
        let honest = scratch.file("honest.jpg", jpeg(&opened, 92));
        let twice = server.finding(&honest, "full", "double_compression");
        assert_has(
            &twice,
            json!({ "weight": "neutral", "evidence": { "grid_x": (8 - x) % 8, "grid_y": (8 - y) % 8 } }),
        );
        assert!((twice["evidence"]["earlier_quality"].as_f64().unwrap() - 65.0).abs() <= 2.0, "{twice}");
        assert_eq!(server.finding(&honest, "full", "compression_mismatch")["result"], "not_found");
        let forged = scratch.file("forged.jpg", jpeg(&with_patch(opened, &fresh("other.jpg"), [301, 243]), 92));
        let found = server.finding(&forged, "full", "compression_mismatch");
        assert!(covers(&found, 370, 300) && !covers(&found, 100, 330), "{found}");
    }
    for quality in [60, 85, 100] {
        let once = scratch.file("once.jpg", jpeg(&fresh("photo.jpg"), quality));
        assert_eq!(server.finding(&once, "full", "double_compression")["result"], "not_found", "{quality}");
    }
}

/// Gives a picture of 2.6 MP, which is large enough to be sampled and to be shared between two cores.
fn large_photo() -> RgbImage {
    let (mut photo, mut rng) =
        (imageops::resize(&fresh("photo.jpg"), 1856, 1392, imageops::CatmullRom), fastrand::Rng::with_seed(3));
    photo.iter_mut().for_each(|level| *level = level.saturating_add_signed(rng.i8(-20..=20)));
    photo
}

#[test]
fn a_large_picture_shows_its_earlier_compression_and_has_the_same_findings_alone_as_in_a_review() {
    let (scratch, photo) = (Scratch::new(), large_photo());
    let mut server = scratch.server();
    let once = scratch.file("once.jpg", jpeg(&photo, 92));
    assert_eq!(server.finding(&once, "full", "double_compression")["result"], "not_found");

    let mut forged = saved(&photo, 65);
    let piece = imageops::crop_imm(&forged, 300, 1000, 300, 300).to_image();
    imageops::replace(&mut forged, &piece, 1203, 701);
    let forged = scratch.file("forged.jpg", jpeg(&forged, 92));
    let clone = server.finding(&forged, "full", "copy_move");
    assert!(covers(&clone, 450, 1150) && covers(&clone, 1350, 850), "{clone}");
    assert!(covers(&server.finding(&forged, "full", "compression_mismatch"), 1350, 850));
    // A review has no core to spare for one picture.
    let review = server.call("review_folder", json!({ "directory": scratch.path("") }));
    assert_mentions(&json!(review.to_string()), clone["summary"].as_str().unwrap());
}

#[test]
fn a_region_is_judged_by_its_own_ground_and_not_by_the_pictures() {
    let (scratch, photo) = (Scratch::new(), pixels("photo.jpg"));
    let mut server = scratch.server();
    let icon = imageops::crop_imm(&photo, 120, 350, 56, 56).to_image();
    // A toolbar with one icon twice, above a photo that fills most of the window.
    let mut window = RgbImage::from_pixel(640, 680, image::Rgb([60; 3]));
    imageops::replace(&mut window, &pixels("other.jpg"), 0, 200);
    [100, 401].into_iter().for_each(|x| imageops::replace(&mut window, &icon, x, 110));
    let icons = server.finding(&scratch.file("window.png", png(window)), "full", "copy_move");
    assert_has(&icons, json!({ "result": "found", "weight": "weak" }));
    assert_mentions(&icons["summary"], "on a screen");
    // A photo with a clone in it, on a screen that is mostly empty.
    let mut screen = RgbImage::from_pixel(1000, 900, image::Rgb([60; 3]));
    imageops::replace(&mut screen, &photo, 100, 200);
    imageops::replace(&mut screen, &icon, 501, 463);
    let clone = server.finding(&scratch.file("screen.png", png(screen)), "full", "copy_move");
    assert!(clone["weight"] == "strong" && covers(&clone, 530, 490), "{clone}");
}

#[test]
fn a_logo_in_the_margin_is_weak_and_the_same_patch_in_the_middle_is_strong() {
    let scratch = Scratch::new();
    let mut server = scratch.server();
    let logo = imageops::crop_imm(&fresh("other.jpg"), 200, 264, 200, 48).to_image();
    for (y, weight) in [(356, "weak"), (243, "strong")] {
        let mut listing = saved(&fresh("photo.jpg"), 65);
        imageops::replace(&mut listing, &logo, 331, y);
        let found = server.finding(&scratch.file("listing.jpg", jpeg(&listing, 92)), "full", "compression_mismatch");
        assert_has(&found, json!({ "result": "found", "weight": weight }));
    }
}

#[test]
fn a_grid_that_most_of_the_picture_has_locates_nothing() {
    let scratch = Scratch::new();
    let mut server = scratch.server();
    // The larger part is a cropped JPEG, and the rest never was one.
    let cropped = imageops::crop_imm(&saved(&fresh("photo.jpg"), 70), 3, 2, 536, 400).to_image();
    for rest in [120, 220, 280] {
        let mut joined = cropped.clone();
        imageops::replace(&mut joined, &*imageops::crop_imm(&fresh("other.jpg"), 0, 0, rest, 400), 0, 0);
        let found = server.finding(&scratch.file("joined.png", png(joined)), "full", "foreign_grid");
        let area = |region: &Value| region["width"].as_u64().unwrap() * region["height"].as_u64().unwrap();
        let is_most = found["regions"].as_array().unwrap().iter().any(|region| area(region) > 536 * 400 * 6 / 10);
        assert!(!(is_most && found["weight"] == "strong"), "{rest} {found}");
    }
}

#[test]
fn cartons_that_really_repeat_are_not_strong() {
    let (scratch, photo) = (Scratch::new(), fresh("photo.jpg"));
    // Two cartons with one print. The light falls alike on their middles, and differently towards their rims.
    let mut shelf = fresh("other.jpg");
    for (x, y) in (0..160).flat_map(|x| (0..160).map(move |y| (x, y))) {
        let print = photo[(100 + x, 240 + y)];
        let shadow = (x.abs_diff(80).max(y.abs_diff(80)).saturating_sub(40) as f32 / 80.0).min(0.4);
        shelf.put_pixel(60 + x, 120 + y, print);
        shelf.put_pixel(301 + x, 123 + y, image::Rgb(print.0.map(|level| (f32::from(level) * (1.0 - shadow)) as u8)));
    }
    let found = scratch.server().finding(&scratch.file("shelf.jpg", jpeg(&shelf, 80)), "full", "copy_move");
    assert_has(&found, json!({ "result": "found", "weight": "weak" }));
    assert_mentions(&found["summary"], "really repeat");
}

#[test]
fn an_enlargement_gives_its_period() {
    let scratch = Scratch::new();
    let mut server = scratch.server();
    let small = imageops::resize(&pixels("photo.jpg"), 240, 180, imageops::Lanczos3);
    let large = scratch.file("large.jpg", jpeg(&imageops::resize(&small, 720, 540, imageops::CatmullRom), 92));
    let found = server.finding(&large, "full", "resizing");
    assert!(found["weight"] == "neutral" && (found["evidence"]["period_pixels"].as_f64().unwrap() - 3.0).abs() < 0.05);
    assert_eq!(server.finding(&fixture("photo.jpg"), "full", "resizing")["result"], "not_found");
}

/// Moves each block's blue difference to the middle of the half step that its bit of the payload asks for.
fn marked(mut image: RgbImage, payload: &[u8]) -> RgbImage {
    let difference = |[red, green, blue]: [u8; 3]| {
        128.0 + 0.492 * (0.886 * f32::from(blue) - 0.299 * f32::from(red) - 0.587 * f32::from(green))
    };
    let columns = image.width() / 8;
    for block in 0..columns * (image.height() / 8) {
        let square = |at: u32| {
            (0..4).map(move |i| (block % columns * 8 + at % 4 * 2 + i % 2, block / columns * 8 + at / 4 * 2 + i / 2))
        };
        let value = |at: u32| square(at).map(|place| difference(image[place].0)).sum::<f32>() / 2.0;
        let largest = (1..16).map(value).fold(0.0, f32::max);
        let bit = block as usize % (8 * payload.len());
        let wanted = ((largest / 36.0).floor() + 0.25 + 0.5 * f32::from(payload[bit / 8] >> (7 - bit % 8) & 1)) * 36.0;
        for place in (0..16).flat_map(square) {
            image[place][2] = (f32::from(image[place][2]) + (wanted - largest) / 2.0 / (0.492 * 0.886)).round() as u8;
        }
    }
    image
}

#[test]
fn a_generators_watermark_is_named_also_after_a_resize() {
    let scratch = Scratch::new();
    let mut server = scratch.server();
    let plain = imageops::resize(&pixels("photo.jpg"), 512, 512, imageops::Lanczos3);
    for (generator, payload) in [("Stable Diffusion 1", &b"StableDiffusionV1"[..]), ("Stable Diffusion 2", b"SDV2")] {
        let image = marked(plain.clone(), payload);
        for file in [png(imageops::resize(&image, 700, 700, imageops::CatmullRom)), png(image)] {
            assert_has(
                &server.finding(&scratch.file("marked.png", file), "full", "watermark"),
                json!({ "weight": "strong", "evidence": { "generator": generator, "read_at_width": 512 } }),
            );
        }
    }
    for honest in [marked(plain.clone(), b"other"), plain] {
        assert_eq!(server.finding(&scratch.file("plain.png", png(honest)), "full", "watermark")["result"], "not_found");
    }
}

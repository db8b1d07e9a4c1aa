//! Whether the picture still has the size that its metadata records.

use super::Finding;
use crate::file::Image;
use exif::Tag;

pub fn check(image: &Image) -> Finding {
    let recorded = |tag, name| {
        image.exif().uint(tag).or_else(|| image.xmp().get("exif", name)?.parse().ok()).filter(|&side| side > 0)
    };
    let Some((width, height)) =
        recorded(Tag::PixelXDimension, "ExifImageWidth").zip(recorded(Tag::PixelYDimension, "ExifImageHeight"))
    else {
        return Finding::not_applicable("The metadata records no image size.");
    };
    let size = image.header.size;
    let finding = if [(width, height), (height, width)].contains(&(size.width, size.height)) {
        Finding::not_found("It has its recorded size.")
    } else {
        let shape = |a: u32, b: u32| f64::from(a.max(b)) / f64::from(a.min(b));
        let change = if (shape(width, height) / shape(size.width, size.height) - 1.0).abs() < 0.01 {
            "resized"
        } else {
            "cropped"
        };
        Finding::weak(
            format!(
                "The metadata records {width} x {height} pixels but the image is {} x {}, as if {change} afterwards.",
                size.width, size.height
            ),
            &[
                "Sharing, uploading and exporting often resize a picture and keep its metadata.",
                "Some cameras record the sensor's size, not the picture's.",
            ],
        )
    };
    finding
        .number("recorded_width", f64::from(width))
        .number("recorded_height", f64::from(height))
        .number("width", f64::from(size.width))
        .number("height", f64::from(size.height))
}

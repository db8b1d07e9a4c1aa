//! Whether the embedded thumbnail and preview still show the image.

use super::Finding;
use crate::api::{Region, Size};
use crate::codecs::Want;
use crate::file::Image;
use crate::pixels::Raster;
use crate::pixels::geometry::{Affine, rounded};
use crate::pixels::resize::{scaled_size, shrink};
use crate::traces::framing::{self, Fit};

/// The longest side at which pictures are compared.
const SIDE: usize = 320;
/// Cameras' own thumbnails correlate above this.
const ALIKE: f32 = 0.9;
/// Under this the two are unrelated, and no part can be singled out.
const RELATED: f32 = 0.6;
/// In gray levels: a picture that varies less is blank.
const MIN_DEVIATION: f32 = 4.0;

#[derive(Clone, Copy, PartialEq)]
enum Difference {
    Mirrored,
    Whole,
    Part(Region),
}

struct Comparison {
    difference: Option<Difference>,
    correlation: f32,
    preview: Size,
}

fn wanted(image: &Image) -> Want {
    if image.header.mode.ends_with('A') { Want::Colour } else { Want::Reduced { pixels: 40_000 } }
}

pub fn wants(image: &Image) -> Option<Want> {
    (!image.previews().is_empty()).then(|| wanted(image))
}

fn small_luma(image: &Image) -> Option<Raster> {
    let pixels = image.pixels(wanted(image)).ok().filter(|_| !image.has_filler())?;
    // If the pixel checks have had it decoded in full, they share its luma, which is a third as much to reduce.
    let pixels = if image.has_decoded(Want::Colour) && !pixels.has_alpha() { image.luma().ok()? } else { pixels };
    let (width, height) = scaled_size(&pixels, (SIDE as f64 / pixels.width.max(pixels.height) as f64).min(1.0));
    Some(shrink(&pixels, width, height).on_white().into_luma())
}

fn compare(image: &Image, picture: &Raster, preview: &Image) -> Option<Comparison> {
    let Fit { turn, correlation, changed } = framing::fit(&small_luma(preview)?, picture);
    let (likeness, upright) = (correlation.coefficient(), image.upright_size());
    let onto_upright = Affine::of_orientation(image.orientation(), picture.size(), upright);
    let difference =
        match changed.filter(|_| likeness > RELATED).and_then(|stored| onto_upright.bounds(stored, upright)) {
            Some(region) if region.area() * 2 < upright.pixels() => Some(Difference::Part(region)),
            region if region.is_some() || likeness < ALIKE => Some(Difference::Whole),
            _ => (turn.is_mirrored() && !image.orientation().is_mirrored()).then_some(Difference::Mirrored),
        };
    let has_detail = correlation.deviations().iter().any(|&spread| spread > MIN_DEVIATION);
    has_detail.then_some(Comparison { difference, correlation: likeness, preview: preview.header.size })
}

pub fn check(image: &Image) -> Finding {
    const INNOCENT: [&str; 2] = [
        "An editor cropped, turned or retouched the picture and kept the old thumbnail.",
        "Some cameras make the thumbnail from another frame, before their own corrections, or without the date stamp.",
    ];
    let previews = image.previews();
    if previews.is_empty() {
        return Finding::not_applicable("The file has no readable thumbnail or preview.");
    }
    let Some(picture) = small_luma(image) else {
        return Finding::not_applicable(
            "The image's own pixels are damaged or over the limit, so there is nothing sound to compare.",
        );
    };
    let comparisons = previews.iter().filter_map(|preview| compare(image, &picture, preview));
    let Some(Comparison { difference, correlation, preview }) =
        comparisons.max_by_key(|comparison| (comparison.difference.is_some(), comparison.preview.pixels()))
    else {
        return Finding::not_applicable("The thumbnail is damaged, or has too little detail to compare.");
    };
    let finding = match difference {
        Some(Difference::Part(region)) => {
            Finding::weak("Part of the image differs from the embedded thumbnail.", &INNOCENT).at([region])
        }
        Some(Difference::Whole) => {
            Finding::weak("The embedded thumbnail shows a different picture or framing than the image.", &INNOCENT)
        }
        Some(Difference::Mirrored) => {
            Finding::weak("The image is a mirror image of its embedded thumbnail.", &INNOCENT)
        }
        None => Finding::not_found("It shows the same picture."),
    };
    finding
        .number("correlation", rounded(correlation, 3))
        .number("thumbnail_width", f64::from(preview.width))
        .number("thumbnail_height", f64::from(preview.height))
}

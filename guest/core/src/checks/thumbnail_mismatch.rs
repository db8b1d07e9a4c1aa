//! Whether the embedded thumbnail still shows the image.

use super::Finding;
use crate::api::{Input, Region, Size};
use crate::codecs::Want;
use crate::file::Image;
use crate::pixels::Correlation;
use crate::pixels::geometry::{Affine, rounded};
use crate::pixels::resize::shrink;
use crate::pixels::{Orientation, Raster};

/// Both pictures are compared at this many samples a side, and locally in cells of `CELL`.
const SIDE: usize = 40;
const CELL: usize = 4;
const ALIKE: f32 = 0.9;

/// The EXIF thumbnail as stored, if it is a whole image.
pub fn decode(image: &Image) -> Option<Raster> {
    let input =
        Input { max_pixels: Some(image.max_pixels().min(16_000_000)), ..Input::new(image.exif().thumbnail.clone()?) };
    let thumbnail = Image::open(input, |_| None).ok()?;
    let pixels = thumbnail.decode(Want::Colour).ok()?;
    (!thumbnail.has_filler()).then(|| pixels.on_white())
}

/// The centre of `raster` that has the shape of `like`.
fn centre(raster: &Raster, like: Size) -> Raster {
    let scale = (raster.width as f64 / f64::from(like.width)).min(raster.height as f64 / f64::from(like.height));
    let side = |like: u32, own: usize| ((f64::from(like) * scale).round() as usize).clamp(1, own);
    let (width, height) = (side(like.width, raster.width), side(like.height, raster.height));
    let (left, top) = ((raster.width - width) / 2, (raster.height - height) / 2);
    raster.cropped(Region::between(left, top, left + width, top + height))
}

/// Without the even, dark or light bars along its edges.
fn without_bars(raster: &Raster) -> Raster {
    let bars = |raster: &Raster| {
        let is_picture = |y: &usize| {
            let mean = raster.row(*y).iter().map(|&v| usize::from(v)).sum::<usize>() / raster.width;
            (12..244).contains(&mean)
        };
        (
            (0..raster.height).find(is_picture).unwrap_or(0),
            (0..raster.height).rfind(is_picture).map_or(raster.height, |y| y + 1),
        )
    };
    let ((top, bottom), (left, right)) = (bars(raster), bars(&raster.clone().oriented(Orientation::from_tag(5))));
    raster.cropped(Region::between(left, top, right, bottom))
}

struct Fit {
    turn: Orientation,
    correlation: Correlation,
    /// The thumbnail and the image, `SIDE` a side; none if the image had to be cut to fit.
    samples: Option<[Raster; 2]>,
}

/// Tries every turn, and each way that writers fit an image into a thumbnail's shape.
fn best_fit(thumbnail: &Raster, main: &Raster) -> Option<Fit> {
    let small = |raster: &Raster| shrink(raster, SIDE, SIDE);
    let (whole, trimmed) = (small(main), small(&without_bars(thumbnail)));
    let mut fits = Vec::new();
    for turn in Orientation::all() {
        let turned = thumbnail.clone().oriented(turn);
        let framings = [
            (small(&turned), whole.clone(), true),
            (small(&centre(&turned, main.size())), whole.clone(), true),
            (trimmed.clone().oriented(turn), whole.clone(), true),
            (small(&turned), small(&centre(main, turned.size())), false),
        ];
        for (a, b, is_whole) in framings {
            let mut correlation = Correlation::default();
            a.data.iter().zip(&b.data).for_each(|(&a, &b)| correlation.add(a.into(), b.into()));
            fits.push(Fit { turn, correlation, samples: is_whole.then_some([a, b]) });
        }
    }
    // A symmetric picture fits its mirror image as well, which is no evidence of mirroring.
    let merit = |fit: &Fit| fit.correlation.coefficient() - if fit.turn.is_mirrored() { 0.02 } else { 0.0 };
    fits.into_iter().max_by(|a, b| merit(a).total_cmp(&merit(b)))
}

/// The box around cells that differ far more than a change of tone or a slight misfit explains.
fn local_change(fit: &Fit) -> Option<Region> {
    let [a, b] = fit.samples.as_ref()?;
    let (means, deviations) = (fit.correlation.means(), fit.correlation.deviations());
    let misfit = |x: usize, y: usize| {
        let expected = (f32::from(b.row(y)[x]) - means[1]) * deviations[0] / deviations[1] + means[0];
        let near = crate::pixels::geometry::around(y * SIDE + x, SIDE, SIDE).map(|i| f32::from(a.data[i]));
        let (low, high) = near.fold((255f32, 0f32), |(low, high), v| (low.min(v), high.max(v)));
        (low - expected).max(expected - high).max(0.0)
    };
    let cells = (1..SIDE - CELL).flat_map(|y| (1..SIDE - CELL).map(move |x| (x, y)));
    let differs = |&(x, y): &(usize, usize)| {
        (0..CELL * CELL).map(|i| misfit(x + i % CELL, y + i / CELL)).sum::<f32>() > 24.0 * (CELL * CELL) as f32
    };
    cells.filter(differs).map(|(x, y)| Region::between(x, y, x + CELL, y + CELL)).reduce(Region::union)
}

fn wanted(image: &Image) -> Want {
    if image.header.mode.ends_with('A') { Want::Colour } else { Want::Reduced { pixels: 40_000 } }
}

pub fn wants(image: &Image) -> Option<Want> {
    image.exif().thumbnail.as_ref().map(|_| wanted(image))
}

pub fn check(image: &Image) -> Finding {
    let Some(thumbnail) = decode(image).map(Raster::into_luma) else {
        return Finding::not_applicable("The file has no readable EXIF thumbnail.");
    };
    let main = image.pixels(wanted(image)).ok().filter(|_| !image.has_filler());
    let Some(main) = main else {
        return Finding::not_applicable(
            "The image's own pixels are damaged or over the limit, so there is nothing sound to compare.",
        );
    };
    let width = main.width.min(320);
    let main = shrink(&main, width, (main.height * width / main.width).clamp(1, main.height)).on_white().into_luma();
    let Some(fit) =
        best_fit(&thumbnail, &main).filter(|fit| fit.correlation.deviations().iter().any(|&spread| spread > 4.0))
    else {
        return Finding::not_applicable("The image has too little detail to compare with its thumbnail.");
    };
    let (likeness, upright) = (fit.correlation.coefficient(), image.upright_size());
    let changed = local_change(&fit).filter(|_| likeness > 0.6);
    let region = changed.and_then(|cells| {
        Affine::of_orientation(image.orientation(), Size::new(SIDE, SIDE), upright).bounds(cells, upright)
    });
    let found = |summary| {
        let innocent = [
            "An editor cropped, turned or retouched the picture and kept the old thumbnail.",
            "Some cameras make the thumbnail from another frame or before their own corrections.",
        ];
        Finding::weak(summary, &innocent).at(region)
    };
    let finding = if region.is_some_and(|region| region.area() * 2 < upright.pixels()) {
        found("Part of the image differs from the embedded thumbnail.")
    } else if likeness < ALIKE || region.is_some() {
        found("The embedded thumbnail shows a different picture or framing than the image.")
    } else if fit.turn.is_mirrored() && !image.orientation().is_mirrored() {
        found("The image is a mirror image of its embedded thumbnail.")
    } else {
        Finding::not_found("The embedded thumbnail shows the same picture.")
    };
    finding
        .number("correlation", rounded(likeness, 3))
        .number("thumbnail_width", thumbnail.width as f64)
        .number("thumbnail_height", thumbnail.height as f64)
}

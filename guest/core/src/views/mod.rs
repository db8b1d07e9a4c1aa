//! Pictures for a person or a model to look at.

mod maps;

use crate::api::viewing::{View, ViewOptions};
use crate::api::{Failure, Region};
use crate::checks::{self, CHECKS};
use crate::codecs::Want;
use crate::codecs::encode::{self, MAX_SIDE};
use crate::error::Result;
use crate::file::Image;
use crate::pixels::Raster;
use crate::pixels::draw;
use crate::pixels::geometry::Affine;
use crate::pixels::resize::{Filter, resize, scaled_size};

/// Each view's name, how to read it, and how it misleads.
const VIEWS: [(&str, &str, &str); 6] = [
    (
        "plain",
        "The image upright, with transparency on white. A region is enlarged without smoothing, so each square is one pixel.",
        "A large image is reduced and may be recompressed for display: zoom with a region before judging fine detail. Colour profiles are not applied.",
    ),
    (
        "findings",
        "Red boxes mark the regions that the checks located. Copied regions come in pairs.",
        "A box marks a statistical trace, not an intent, and its edges are approximate. No box does not mean no edit.",
    ),
    (
        "thumbnail",
        "The embedded thumbnail is on the left and the image on the right. Look for things that only one of them shows.",
        "Thumbnails are small, often have black bars or other colours, and most editors replace them on saving.",
    ),
    (
        "ela",
        "Error levels: how much each pixel changes when saved again at JPEG quality 90, times 15. Compare like with like: edges with edges, flat areas with flat areas.",
        "Edges, fine texture and saturated colours are always bright, and resaving evens everything out. Brightness is not evidence of editing.",
    ),
    (
        "noise",
        "Fine noise: each pixel's distance from the local median, times 24. Look for an area much smoother or grainier than similar surfaces nearby.",
        "Noise varies with light, focus and texture, and phones smooth skies and faces by themselves. A difference is not evidence of editing.",
    ),
    (
        "ghost",
        "JPEG ghosts: the change on saving again at qualities 55 to 95 in steps of 5, left to right and then down, times 40. An area once saved at a panel's quality is darker there than in the panels on both sides.",
        "Flat areas are dark in every panel, and everything darkens as the quality rises. A ghost only shows if the old grid still lines up.",
    ),
];

const GAP: usize = 8;

/// Reduced to `side`, or if `enlarge`, grown by a whole factor without smoothing.
fn fitted(raster: Raster, side: usize, enlarge: bool) -> Raster {
    let longest = raster.width.max(raster.height);
    if longest > side {
        let (width, height) = scaled_size(&raster, side as f64 / longest as f64);
        return resize(&raster, width, height, Filter::Lanczos);
    }
    let factor = if enlarge { (side / longest).min(32) } else { 1 };
    let mut out = Raster::filled(raster.width * factor, raster.height * factor, raster.channels, 0);
    for y in 0..out.height {
        let pixels =
            raster.row(y / factor).chunks_exact(raster.channels).flat_map(|pixel| std::iter::repeat_n(pixel, factor));
        out.row_mut(y).iter_mut().zip(pixels.flatten()).for_each(|(to, &from)| *to = from);
    }
    out
}

/// Panels of equal channels in rows of `columns`, on white.
fn sheet(panels: &[Raster], columns: usize) -> Raster {
    let (width, height) =
        panels.iter().fold((0, 0), |(w, h), panel| (w.max(panel.width + GAP), h.max(panel.height + GAP)));
    let mut out =
        Raster::filled(width * columns - GAP, height * panels.len().div_ceil(columns) - GAP, panels[0].channels, 255);
    panels.iter().enumerate().for_each(|(i, panel)| out.paste(panel, i % columns * width, i / columns * height));
    out
}

fn located(image: &Image) -> Result<Vec<Region>> {
    checks::prepare(image, CHECKS)?;
    let findings = CHECKS.iter().map(|check| check.run(image)).collect::<Result<Vec<_>>>()?;
    Ok(findings.into_iter().flat_map(|finding| finding.regions).collect())
}

pub fn render(image: &Image, options: ViewOptions) -> Result<View> {
    let invalid = |why: String| Failure::InvalidArgument(why);
    let known = VIEWS.iter().find(|view| view.0 == options.view);
    let &(name, how_to_read, how_it_misleads) =
        known.ok_or_else(|| invalid(format!("The view must be one of {}.", VIEWS.map(|view| view.0).join(", "))))?;
    let (size, side) = (image.upright_size(), (options.max_side as usize).clamp(16, MAX_SIDE));
    let outside =
        || invalid(format!("The region lies outside the image, which is {} x {} upright.", size.width, size.height));
    let region = options.region.unwrap_or(size.whole()).intersection(size.whole()).ok_or_else(outside)?;
    let zoomed = options.region.is_some();
    let show = |stored: Raster, side: usize| {
        let upright = stored.oriented(image.orientation());
        fitted(if region == size.whole() { upright } else { upright.cropped(region) }, side, zoomed)
    };
    let colour = || image.decode(Want::Colour).map(Raster::on_white);
    let share = |parts: usize| (side.saturating_sub((parts - 1) * GAP) / parts).max(1);
    let mut boxes = Vec::new();
    let raster = match name {
        "plain" => show(colour()?, side),
        "ela" => show(maps::error_levels(&colour()?)?, side),
        "noise" => show(maps::noise(&colour()?.into_luma()), side),
        "ghost" => {
            let luma = colour()?.into_luma();
            let panels = maps::GHOST_QUALITIES.iter().map(|&quality| Ok(show(maps::ghost(&luma, quality)?, share(3))));
            sheet(&panels.collect::<Result<Vec<_>>>()?, 3)
        }
        "thumbnail" => {
            let thumbnail = checks::thumbnail_mismatch::decode(image)
                .ok_or_else(|| invalid("The file has no readable EXIF thumbnail.".into()))?;
            let (thumbnail, main) = (thumbnail.oriented(image.orientation()), show(colour()?, share(2)));
            let (width, height) = scaled_size(
                &thumbnail,
                main.width.max(main.height) as f64 / thumbnail.width.max(thumbnail.height) as f64,
            );
            sheet(&[resize(&thumbnail, width, height, Filter::Triangle).with_channels(3), main.with_channels(3)], 2)
        }
        _ => {
            boxes = options.boxes.map_or_else(|| located(image), Ok)?;
            boxes = boxes.into_iter().filter_map(|area| area.intersection(size.whole())).take(100).collect();
            let mut shown = show(colour()?, side).with_channels(3);
            let (scale_x, scale_y) =
                (shown.width as f32 / region.width as f32, shown.height as f32 / region.height as f32);
            let onto = Affine([scale_x, 0.0, -scale_x * region.x as f32, 0.0, scale_y, -scale_y * region.y as f32]);
            let within = shown.size();
            for area in boxes.iter().filter_map(|&area| onto.bounds(area, within)) {
                draw::frame(&mut shown, area.grown(4, within), 5, &[255; 3]);
                draw::frame(&mut shown, area.grown(3, within), 3, &[230, 0, 0]);
            }
            shown
        }
    };
    let picture = if options.png { encode::lossless(&raster) } else { encode::bounded(&raster, zoomed)? };
    Ok(View {
        picture,
        region,
        boxes,
        how_to_read: how_to_read.into(),
        how_it_misleads: how_it_misleads.into(),
        warnings: image.warnings(),
    })
}

//! The pixel checks, as findings. They work on the pixels as stored, where JPEG's grid lies.

mod clones;
mod grids;
mod votes;

use crate::api::Region;
use crate::api::inspection::Finding;
use crate::format::Format;
use crate::geometry::{Affine, rounded};
use crate::image::Image;
use crate::raster::Raster;

const MIN_SIDE: usize = 48;
const MAX_REGIONS: usize = 10;

/// Why the pixels are no evidence, if they are not.
fn obstacle(image: &Image, luma: &Raster) -> Option<&'static str> {
    if image.has_filler() {
        Some("The file is truncated or damaged, and filler pixels are not evidence.")
    } else {
        (luma.width.min(luma.height) < MIN_SIDE).then_some("The image is too small for this check.")
    }
}

fn to_upright(image: &Image) -> Affine {
    Affine::of_orientation(image.orientation(), image.header.size, image.upright_size())
}

fn upright(image: &Image, region: Region) -> Option<Region> {
    to_upright(image).bounds(region, image.upright_size())
}

fn tenths(value: f64) -> f64 {
    (value * 10.0).round() / 10.0
}

fn jpeg_grid(image: &Image, overall: &[grids::Grid]) -> Finding {
    const CHECK: &str = "jpeg_grid";
    let shifted = overall.iter().find(|grid| grid.origin != 0);
    let Some(grid) = shifted.or(overall.first()) else {
        return Finding::not_found(CHECK, "The pixels show no JPEG grid. Resizing or a very high quality hides one.");
    };
    let (x, y) = (grid.origin % 8, grid.origin / 8);
    let finding = match shifted {
        Some(_) => Finding::found(
            CHECK,
            format!(
                "The pixels carry a JPEG grid shifted by ({x}, {y}): the picture was cropped or moved after a JPEG compression."
            ),
            &["Ordinary cropping, turning or taking a screenshot of a JPEG shifts its grid."],
        ),
        None if image.format == Format::Jpeg => {
            Finding::not_found(CHECK, "The only JPEG grid is the file's own, in its normal place.")
        }
        None => Finding::found(
            CHECK,
            format!("This {} was JPEG-compressed in the past; the grid is in its normal place.", image.format.name()),
            &["Converting a JPEG to another format keeps its grid.", "Other lossy formats also work in blocks."],
        ),
    };
    finding
        .number("grid_x", f64::from(x))
        .number("grid_y", f64::from(y))
        .flag("shifted", shifted.is_some())
        .number("log10_nfa", tenths(grid.log_nfa))
}

fn foreign_grid(image: &Image, votes: &Raster, overall: &[grids::Grid]) -> Finding {
    const CHECK: &str = "foreign_grid";
    let mut own: Vec<u8> = overall.iter().map(|grid| grid.origin).collect();
    // A JPEG's own grid is not foreign even where it is too faint to be found overall.
    own.extend((image.format == Format::Jpeg || own.is_empty()).then_some(0));
    let found = grids::foreign(votes, &own);
    let Some(strongest) = found.first() else {
        return Finding::not_found(
            CHECK,
            "No region has a JPEG grid of its own. A strong recompression or a resize erases that trace.",
        );
    };
    let innocent = [
        "A collage, a screenshot holding a photo, or a pasted logo or caption has parts with their own grids.",
        "Very regular textures can imitate a grid.",
    ];
    let summary = match found.len() {
        1 => "One region has a JPEG grid that disagrees with the rest of the picture, as pasted content does.".into(),
        n => {
            format!("{n} regions have a JPEG grid that disagrees with the rest of the picture, as pasted content does.")
        }
    };
    let finding = Finding::found(CHECK, summary, &innocent).number("log10_nfa", tenths(strongest.log_nfa));
    found.iter().take(MAX_REGIONS).zip(1..).fold(finding, |finding, (grid, n)| {
        finding
            .at(upright(image, grid.region))
            .text(&format!("region_{n}_grid"), Some(format!("{}, {}", grid.origin % 8, grid.origin / 8)))
            .number(&format!("region_{n}_log10_nfa"), tenths(grid.log_nfa))
    })
}

pub fn grid_checks(image: &Image, luma: &Raster) -> Vec<Finding> {
    if let Some(why) = obstacle(image, luma) {
        return ["jpeg_grid", "foreign_grid"].map(|check| Finding::not_applicable(check, why)).into();
    }
    let votes = votes::votes(luma);
    let overall = grids::overall(&votes);
    vec![jpeg_grid(image, &overall), foreign_grid(image, &votes, &overall)]
}

pub fn copy_move_check(image: &Image, luma: &Raster) -> Finding {
    const CHECK: &str = "copy_move";
    if let Some(why) = obstacle(image, luma) {
        return Finding::not_applicable(CHECK, why);
    }
    let clones = clones::find(luma);
    let summary = match clones.len() {
        0 => {
            return Finding::not_found(
                CHECK,
                "No region is duplicated within the picture. Small or featureless copies are not found.",
            );
        }
        1 => "Two regions show the same pixels, down to the finest detail. Nothing tells which is the original.".into(),
        n => format!(
            "{n} pairs of regions show the same pixels, down to the finest detail. Nothing tells which are the originals."
        ),
    };
    let innocent = [
        "Designs, collages, panoramas and rendered scenes repeat parts on purpose.",
        "Retouching copies a patch over dust or a blemish.",
    ];
    clones.iter().zip(1..).fold(Finding::found(CHECK, summary, &innocent), |finding, (clone, n)| {
        let map = to_upright(image).inverse().then(clone.map).then(to_upright(image));
        let [first, second] = clone.regions.map(|region| upright(image, region));
        let centre =
            first.map_or([0.0; 2], |r| [r.x as f32 + r.width as f32 / 2.0, r.y as f32 + r.height as f32 / 2.0]);
        let [dx, dy] = [0, 1].map(|axis| rounded(map.apply(centre)[axis] - centre[axis], 0));
        let name = |what: &str| format!("pair_{n}_{what}");
        finding
            .at(first.zip(second).into_iter().flat_map(<[Region; 2]>::from))
            .number(&name("dx"), dx)
            .number(&name("dy"), dy)
            .number(&name("rotation_degrees"), map.rotation_degrees())
            .number(&name("scale"), rounded(map.scale(), 2))
            .flag(&name("mirrored"), map.is_mirrored())
            .number(&name("correlation"), rounded(clone.correlation, 2))
            .number(&name("features"), clone.features as f64)
    })
}

//! Regions whose JPEG grid disagrees with the rest of the picture.

use super::{Finding, tenths};
use crate::api::examining::Weight;
use crate::error::Result;
use crate::file::Image;
use crate::traces::drawn;
use crate::traces::grids::{Grids, Patch};

const MAX_REGIONS: usize = 10;

pub fn check(image: &Image) -> Result<Finding> {
    let found = &image.derived(Grids::of)?.foreign;
    // Any screenshot may hold a photo.
    let weight = if !found.is_empty() && drawn::is_drawn(&*image.luma()?) { Weight::Weak } else { Weight::Strong };
    Ok(describe(image, found, weight))
}

fn describe(image: &Image, found: &[Patch], weight: Weight) -> Finding {
    let Some(strongest) = found.first() else {
        return Finding::not_found(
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
    let finding = Finding::found(weight, summary, &innocent).number("log10_nfa", tenths(strongest.grid.log_nfa));
    found.iter().take(MAX_REGIONS).zip(1..).fold(finding, |finding, (Patch { grid, region, area, .. }, n)| {
        finding
            .at(image.upright_region(*region))
            .covering(image.upright_area(&area.rectangles()))
            .text(&format!("region_{n}_grid"), Some(format!("{}, {}", grid.origin % 8, grid.origin / 8)))
            .number(&format!("region_{n}_log10_nfa"), tenths(grid.log_nfa))
    })
}

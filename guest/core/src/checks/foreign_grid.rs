//! Regions whose JPEG grid disagrees with the rest of the picture.

use super::doubt::{Doubt, Sifted};
use super::{Finding, tenths};
use crate::error::Result;
use crate::file::Image;
use crate::traces::drawn;
use crate::traces::grids::{Grids, Patch};

const MAX_REGIONS: usize = 10;

pub fn check(image: &Image) -> Result<Finding> {
    let (grids, luma) = (image.derived(Grids::of)?, image.luma()?);
    let doubt = |patch: &&Patch| {
        if !patch.is_confined {
            Some(Doubt::LocatesNothing)
        } else if drawn::is_drawn(&luma) {
            // A photo on a screen has a grid that the screen lacks, however far inside it the region lies.
            Some(Doubt::Drawn)
        } else {
            Doubt::of_place(image, &luma, patch.region)
        }
    };
    Ok(describe(image, &Sifted::of(grids.foreign.iter().take(4 * MAX_REGIONS), doubt)))
}

fn describe(image: &Image, sifted: &Sifted<&Patch>) -> Finding {
    let foreign = &sifted.kept;
    let Some(strongest) = foreign.first() else {
        return Finding::not_found("None. A resize erases one.");
    };
    let innocent = [
        "A collage, a screenshot holding a photo, or a pasted logo or caption has parts with their own grids.",
        "Very regular textures can imitate a grid.",
    ];
    let summary: String = match foreign.len() {
        1 => "One region has a JPEG grid that disagrees with the rest of the picture, as pasted content does.".into(),
        n => {
            format!("{n} regions have a JPEG grid that disagrees with the rest of the picture, as pasted content does.")
        }
    };
    let finding = sifted.finding(&summary, &innocent).number("log10_nfa", tenths(strongest.grid.log_nfa));
    foreign.iter().take(MAX_REGIONS).zip(1..).fold(finding, |finding, (Patch { grid, region, area, .. }, n)| {
        finding
            .at(image.upright_region(*region))
            .covering(image.upright_area(&area.rectangles()))
            .text(&format!("region_{n}_grid"), Some(format!("{}, {}", grid.origin % 8, grid.origin / 8)))
            .number(&format!("region_{n}_log10_nfa"), tenths(grid.log_nfa))
    })
}

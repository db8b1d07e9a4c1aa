//! Regions whose JPEG grid disagrees with the rest of the picture.

use super::{Finding, tenths};
use crate::error::Result;
use crate::file::Image;
use crate::traces::grids::{self, Grids};

const MAX_REGIONS: usize = 10;

pub fn check(image: &Image) -> Result<Finding> {
    Ok(describe(image, &*image.derived(Grids::of)?))
}

fn describe(image: &Image, Grids { votes, overall, native }: &Grids) -> Finding {
    let mut own: Vec<u8> = overall.iter().map(|grid| grid.origin).collect();
    // The format's own grid is not foreign even where it is too faint to be found overall.
    own.extend(native);
    own.extend(own.is_empty().then_some(0));
    let found = grids::foreign(votes, &own);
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
    let finding = Finding::strong(summary, &innocent).number("log10_nfa", tenths(strongest.log_nfa));
    found.iter().take(MAX_REGIONS).zip(1..).fold(finding, |finding, (grid, n)| {
        finding
            .at(image.upright_region(grid.region))
            .text(&format!("region_{n}_grid"), Some(format!("{}, {}", grid.origin % 8, grid.origin / 8)))
            .number(&format!("region_{n}_log10_nfa"), tenths(grid.log_nfa))
    })
}

//! Regions that lack the earlier JPEG compression that the rest of the picture has.

use super::doubt::{Doubt, Sifted};
use super::{Finding, tenths};
use crate::codecs::Want;
use crate::error::Result;
use crate::file::Image;
use crate::traces::drawn;
use crate::traces::requantisation::{Earlier, Patch};

const MAX_REGIONS: usize = 6;

pub fn check(image: &Image) -> Result<Finding> {
    let earlier = image.derived(Earlier::of)?;
    let Some(earlier) = earlier.as_ref() else {
        return Ok(Finding::not_found("No earlier compression shows."));
    };
    if earlier.gaps.patches.is_empty() {
        return Ok(Finding::not_found("No region differs from the rest in its traces of compression."));
    }
    let luma = image.luma()?;
    // Gray hides where a colour was clipped, and a photo on a screen has another history than the screen.
    let of_picture = if drawn::is_drawn(&luma) {
        Some(Doubt::Drawn)
    } else {
        (!earlier.gaps.is_rest_intact || image.pixels(Want::Colour)?.is_gray()).then_some(Doubt::Faint)
    };
    let doubt = |patch: &&Patch| of_picture.or_else(|| Doubt::of_place(image, &luma, patch.region));
    Ok(describe(image, earlier, &Sifted::of(&earlier.gaps.patches, doubt)))
}

fn describe(image: &Image, earlier: &Earlier, sifted: &Sifted<&Patch>) -> Finding {
    let patches = &sifted.kept[..sifted.kept.len().min(MAX_REGIONS)];
    let which = match patches.len() {
        1 => "One region lacks".into(),
        n => format!("{n} regions lack"),
    };
    let summary = format!(
        "{which} the traces of an earlier JPEG compression that the rest has, as pasted or painted content does."
    );
    let innocent = [
        "A caption, a logo, a date stamp or a hidden face was added later, and leaves the same trace.",
        "A change of colour, contrast or sharpness can wipe the traces from some parts only.",
    ];
    let finding = sifted
        .finding(&summary, &innocent)
        .number("log10_nfa", tenths(patches[0].log_nfa))
        .number("earlier_quality", earlier.is_certain().then(|| f64::from(earlier.quality())));
    patches.iter().fold(finding, |finding, patch| {
        finding.at(image.upright_region(patch.region)).covering(image.upright_area(&patch.area))
    })
}

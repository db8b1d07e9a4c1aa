//! Regions that are duplicated within the picture.

use super::Finding;
use super::doubt::{Doubt, Sifted};
use crate::api::Region;
use crate::error::Result;
use crate::file::Image;
use crate::pixels::Raster;
use crate::pixels::geometry::rounded;
use crate::traces::clones::{self, Duplicate};

const MAX_PAIRS: usize = 6;

pub fn check(image: &Image) -> Result<Finding> {
    let luma = image.luma()?;
    let mut clones = Sifted::of(clones::find(&luma, image.luma_table()), |clone| doubt(image, &luma, clone));
    clones.kept.truncate(MAX_PAIRS);
    Ok(describe(image, &clones))
}

/// Whether both regions run from one edge of the picture to the other, as the panels of a before-and-after do.
fn are_panels(luma: &Raster, regions: [Region; 2]) -> bool {
    /// Of a side. A match stops short of a panel's rim.
    const ACROSS: f32 = 0.9;
    let spans = |length: u32, side: usize| length as f32 > ACROSS * side as f32;
    regions.iter().all(|region| spans(region.width, luma.width) || spans(region.height, luma.height))
}

fn doubt(image: &Image, luma: &Raster, clone: &Duplicate) -> Option<Doubt> {
    match clone.regions.map(|region| Doubt::of_place(image, luma, region)) {
        [Some(Doubt::Drawn), _] | [_, Some(Doubt::Drawn)] => Some(Doubt::Drawn),
        [Some(doubt), Some(_)] => Some(doubt),
        _ if are_panels(luma, clone.regions) => Some(Doubt::Drawn),
        _ if clone.may_repeat => Some(Doubt::Repeats),
        _ => clone.may_be_chance.then_some(Doubt::Small),
    }
}

fn describe(image: &Image, sifted: &Sifted<Duplicate>) -> Finding {
    let clones = &sifted.kept;
    let summary: String = match clones.len() {
        0 => {
            return Finding::not_found("None. Small ones are missed.");
        }
        1 => "Two regions match as closely as a copy matches its source. Nothing tells which is the original.".into(),
        n => format!(
            "{n} pairs of regions match as closely as a copy matches its source. Nothing tells which are the originals."
        ),
    };
    let innocent = [
        "Designs, collages, panoramas and rendered scenes repeat parts on purpose.",
        "Retouching copies a patch over dust or a blemish.",
    ];
    clones.iter().zip(1..).fold(sifted.finding(&summary, &innocent).in_pairs(), |finding, (clone, n)| {
        let map = image.to_upright().inverse().then(clone.map).then(image.to_upright());
        let [first, second] = clone.regions.map(|region| image.upright_region(region));
        let centre = first.map_or([0.0; 2], Region::centre);
        let [dx, dy] = [0, 1].map(|axis| rounded(map.apply(centre)[axis] - centre[axis], 0));
        let name = |what: &str| format!("pair_{n}_{what}");
        finding
            .at(first.zip(second).into_iter().flat_map(<[Region; 2]>::from))
            .covering(image.upright_area(&clone.area))
            .number(&name("dx"), dx)
            .number(&name("dy"), dy)
            .number(&name("rotation_degrees"), map.rotation_degrees())
            .number(&name("scale"), rounded(map.scale(), 2))
            .flag(&name("mirrored"), map.is_mirrored())
            .number(&name("correlation"), rounded(clone.correlation, 2))
            .number(&name("features"), clone.places as f64)
            .number(&name("gray_level_difference"), rounded(clone.difference, 1))
    })
}

//! Regions that are duplicated within the picture.

use super::Finding;
use crate::api::Region;
use crate::api::examining::Weight;
use crate::error::Result;
use crate::file::Image;
use crate::pixels::geometry::rounded;
use crate::traces::{clones, drawn};

pub fn check(image: &Image) -> Result<Finding> {
    let luma = image.luma()?;
    let clones = clones::find(&luma, image.luma_table());
    // Icons and words repeat in every screenshot.
    let weight = if !clones.is_empty() && drawn::is_drawn(&luma) { Weight::Weak } else { Weight::Strong };
    Ok(describe(image, &clones, weight))
}

fn describe(image: &Image, clones: &[clones::Duplicate], weight: Weight) -> Finding {
    let summary = match clones.len() {
        0 => {
            return Finding::not_found(
                "No region is duplicated within the picture. Small or featureless copies are not found.",
            );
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
    clones.iter().zip(1..).fold(Finding::found(weight, summary, &innocent).in_pairs(), |finding, (clone, n)| {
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

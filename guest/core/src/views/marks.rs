//! The view of what the checks located. Its numbers are those of the report.

use super::Scene;
use crate::api::Region;
use crate::api::inspection::Finding;
use crate::checks::{self, CHECKS};
use crate::error::Result;
use crate::file::Image;
use crate::pixels::geometry::Affine;
use crate::pixels::{Raster, draw};

/// The longest list that the contract allows.
const MAX_BOXES: usize = 100;
const RED: [u8; 3] = [230, 0, 0];

fn findings_of(image: &Image) -> Result<Vec<Finding>> {
    checks::prepare(image, CHECKS)?;
    let mut findings = CHECKS.iter().map(|check| check.run(image)).collect::<Result<Vec<_>>>()?;
    findings.sort_by_key(|finding| finding.weight);
    Ok(findings)
}

/// "1", or "2a" and "2b" for a pair.
fn numbered(findings: &[Finding]) -> Vec<(String, Region)> {
    let groups = findings.iter().flat_map(|finding| finding.regions.chunks(if finding.in_pairs { 2 } else { 1 }));
    let label = |(group, number): (&[Region], usize)| match *group {
        [first, second] => vec![(format!("{number}a"), first), (format!("{number}b"), second)],
        _ => vec![(number.to_string(), group[0])],
    };
    groups.zip(1..).flat_map(label).collect()
}

pub(super) fn findings(scene: &mut Scene) -> Result<Raster> {
    let findings = match scene.boxes.take() {
        Some(boxes) => vec![Finding::not_found("").at(boxes)],
        None => findings_of(scene.image)?,
    };
    let whole = scene.image.upright_size().whole();
    let inside = |(label, area): (String, Region)| Some((label, area.intersection(whole)?));
    let marks: Vec<_> = numbered(&findings).into_iter().filter_map(inside).take(MAX_BOXES).collect();
    let mut shown = scene.picture(scene.side)?.with_channels(3);
    let (onto_shown, within) = (Affine::stretch_region(scene.region, shown.size()), shown.size());
    let areas = findings.iter().flat_map(|finding| &finding.area).filter_map(|&part| onto_shown.bounds(part, within));
    draw::tint(&mut shown, areas, RED);
    let boxes = marks.iter().filter_map(|(label, area)| Some((label.as_str(), onto_shown.bounds(*area, within)?)));
    draw::numbered_boxes(&mut shown, &boxes.collect::<Vec<_>>(), RED);
    scene.boxes = Some(marks.into_iter().map(|(_, area)| area).collect());
    Ok(shown)
}

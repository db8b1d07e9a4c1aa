//! Whether the whole picture went through an earlier JPEG compression, and at which quality.

use super::Finding;
use crate::error::Result;
use crate::file::Image;
use crate::traces::requantisation::Earlier;

pub fn check(image: &Image) -> Result<Finding> {
    let earlier = image.derived(Earlier::of)?;
    let Some(earlier) = earlier.as_ref().as_ref().filter(|earlier| earlier.is_certain()) else {
        return Ok(Finding::not_found("No trace. A resize hides one."));
    };
    let (quality, [x, y]) = (earlier.quality(), earlier.origin);
    let summary = format!("The picture had been saved as a JPEG of about quality {quality} before this file was made.");
    let innocent = ["Any program that opens and saves a JPEG leaves this trace, and so do some cameras."];
    Ok(Finding::neutral(summary, &innocent)
        .number("earlier_quality", f64::from(quality))
        .number("frequencies", earlier.steps.len() as f64)
        .number("grid_x", x as f64)
        .number("grid_y", y as f64))
}

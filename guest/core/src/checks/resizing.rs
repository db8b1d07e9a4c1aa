//! Whether the picture was resized, and above all enlarged.

use super::Finding;
use crate::error::Result;
use crate::file::Image;
use crate::pixels::geometry::rounded;
use crate::traces::{drawn, resampling};

pub fn check(image: &Image) -> Result<Finding> {
    let luma = image.luma()?;
    if luma.width.min(luma.height) < resampling::MIN_SIDE {
        return Ok(Finding::not_applicable("The image is too small for this check."));
    }
    let Some(ripple) = resampling::find(&luma) else {
        return Ok(Finding::not_found("No trace. Compression hides one."));
    };
    if drawn::is_drawn(&luma) {
        return Ok(Finding::not_applicable("The rows of a design or a screenshot ripple by themselves."));
    }
    let innocent = [
        "Digital zoom, and some cameras at their largest size, enlarge the picture themselves.",
        "A fine regular pattern, such as a screen's, can ripple in the same way.",
    ];
    Ok(Finding::neutral(
        "The sharpness of rows and columns ripples evenly, as it does after resizing, most of all after enlarging.",
        &innocent,
    )
    .number("period_pixels", rounded(1.0 / ripple.frequency, 2))
    .number("depth", rounded(ripple.depth, 2)))
}

//! The invisible mark of Stable Diffusion's and FLUX's reference programs.

use super::Finding;
use crate::codecs::Want;
use crate::error::Result;
use crate::file::Image;
use crate::pixels::geometry::rounded;
use crate::traces::watermark::{self, MAX_PIXELS, MIN_PIXELS};

pub fn check(image: &Image) -> Result<Finding> {
    if !(MIN_PIXELS..=MAX_PIXELS).contains(&image.header.size.pixels()) {
        return Ok(Finding::not_applicable("The picture is far from the sizes that these generators draw."));
    }
    let pixels = image.pixels(Want::Colour)?;
    if pixels.is_gray() {
        return Ok(Finding::not_applicable("The mark lies in the colours, and the picture has none."));
    }
    let Some(mark) = watermark::find(&pixels) else {
        return Ok(Finding::not_found("None of Stable Diffusion or FLUX."));
    };
    let innocent = [
        "Anyone can embed this mark in any picture.",
        "A real photo that was only retouched with the generator carries it too.",
    ];
    Ok(Finding::strong(format!("The pixels carry the invisible watermark of {}.", mark.generator), &innocent)
        .text("generator", Some(mark.generator))
        .number("correlation", rounded(mark.correlation, 2))
        .number("read_at_width", f64::from(mark.size.width))
        .number("read_at_height", f64::from(mark.size.height)))
}

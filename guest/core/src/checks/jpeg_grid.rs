//! Whether the whole picture carries the grid of an earlier JPEG compression.

use super::{Finding, tenths};
use crate::containers::Format;
use crate::error::Result;
use crate::file::Image;
use crate::traces::grids::Grids;

/// These grids share seven eighths of their blocks with the file's own, and take votes from it in a camera's original.
const ONE_PIXEL_OFF: [u8; 4] = [1, 7, 8, 56];

pub fn check(image: &Image) -> Result<Finding> {
    Ok(describe(image, &*image.derived(Grids::of)?))
}

fn describe(image: &Image, Grids { overall, native, .. }: &Grids) -> Finding {
    let has_other_blocks = image.format != Format::Jpeg && !native.is_empty();
    let is_own =
        |origin| has_other_blocks && native.contains(origin) || !native.is_empty() && ONE_PIXEL_OFF.contains(origin);
    let mut telling = overall.iter().filter(|grid| !is_own(&grid.origin));
    let shifted = telling.clone().find(|grid| grid.origin != 0);
    let Some(grid) = shifted.or(telling.next()) else {
        return Finding::not_found(match has_other_blocks {
            true => {
                "The pixels show no grid but that of the format's own blocks, which would hide an unshifted JPEG grid."
            }
            false => "The pixels show no JPEG grid. Resizing or a very high quality hides one.",
        });
    };
    let (x, y) = (grid.origin % 8, grid.origin / 8);
    let finding = match shifted {
        Some(_) => Finding::weak(
            format!(
                "The pixels carry a JPEG grid shifted by ({x}, {y}), as if the picture was cropped or moved after a JPEG compression."
            ),
            &["Ordinary cropping, turning or taking a screenshot of a JPEG shifts its grid."],
        ),
        None if image.format == Format::Jpeg => Finding::not_found("It has only its own grid."),
        None => Finding::weak(
            format!(
                "This {} carries a block grid in its normal place, as it would if it had once been a JPEG.",
                image.format.name()
            ),
            &["Converting a JPEG to another format keeps its grid.", "Other lossy formats also work in blocks."],
        ),
    };
    finding
        .number("grid_x", f64::from(x))
        .number("grid_y", f64::from(y))
        .flag("shifted", shifted.is_some())
        .number("log10_nfa", tenths(grid.log_nfa))
}

//! What changed between two images, pixel by pixel.

mod align;
mod judge;
mod marks;
mod overlay;
mod paint;
mod pair;
mod rows;
mod toning;

use crate::api::PairFailure;
use crate::api::diffing::{DiffOptions, Difference};
use crate::api::examining::{Changes, Role};
use crate::error::{Result, of_input};
use crate::file::{Image, first_frames_note, pair_warnings};
use crate::matching;
use crate::pixels::homography::Homography;
use align::Alignment;
use marks::Marks;
use pair::{Explanation, Pair, band};
use rows::{RowId, Rows, Source};

const MAX_LISTED: usize = 50;

/// Also an index into the picture's palette.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Mark {
    Inserted = paint::SHADES as isize,
    AntiAliased,
    Removed,
    Alpha,
    Changed,
    Divider,
}

/// What is left to show once what moved is allowed for.
struct Rest {
    marks: Marks,
    alignment: Alignment,
    map: Option<Homography>,
    /// The image that the marks are drawn on.
    rows: Rows,
    background: Vec<RowId>,
}

impl Rest {
    fn of(pair: Pair, images: [&Image; 2], plain: Marks) -> Result<Self, PairFailure> {
        let may_move = pair.options.align && plain.count(Mark::Changed) > 0;
        let explanation = if may_move { pair.explanation(images, &plain)? } else { Explanation::InPlace };
        let Pair { rows, ids: [first, second], options, .. } = pair;
        Ok(match explanation {
            Explanation::Rows((alignment, marks)) => Self { marks, alignment, map: None, rows, background: second },
            Explanation::Copy(map) if !options.stretch => {
                drop((rows, plain));
                let (mut marks, map) = overlay::compare(images, map, options.threshold)?;
                marks.clear(&options.ignore_regions);
                let mut rows = Rows::new(marks.size.width as usize, 4);
                let background =
                    Source::open(images[1], marks.size).and_then(|own| rows.add(own)).map_err(of_input(1))?;
                Self { marks, alignment: Alignment::default(), map: Some(map), rows, background }
            }
            _ => Self { marks: plain, alignment: Alignment::default(), map: None, rows, background: first },
        })
    }
}

fn diff_frames(a: &Image, b: &Image, options: &DiffOptions) -> Result<Changes, PairFailure> {
    let (pair, size) = Pair::open(a, b, options)?;
    let (plain, [size_a, size_b]) = (pair.plain(size), [a, b].map(Image::upright_size));
    let (diff_pixels, alpha_pixels) = (plain.count(Mark::Changed), plain.count(Mark::Alpha));
    let common = pair.rows.width as u64 * u64::from(pair.sizes[0].height.min(pair.sizes[1].height));
    let total_pixels = pair.sizes[0].pixels() + pair.sizes[1].pixels() - common;
    let Rest { marks, alignment: Alignment { mut shifts, offset, .. }, map, rows, background } =
        Rest::of(pair, [a, b], plain)?;
    let mut regions = marks.regions();
    let (region_count, shift_count) = (regions.len() as u32, shifts.len() as u32);
    regions.truncate(MAX_LISTED);
    shifts.truncate(MAX_LISTED);

    let canvas = paint::Canvas { rows: &rows, background: &background, marks: &marks };
    let boxes: Vec<_> = regions.iter().map(|region| region.area).collect();
    let bands: Vec<_> = shifts.iter().map(|shift| band(shift, marks.size)).collect();
    let (preview, preview_regions) = options.preview.then(|| canvas.preview(&boxes, &bands)).unzip();
    let (transform, homography) = map.map(|map| matching::reported(map, [size_a, size_b])).unzip();
    let difference = Difference {
        size_a,
        size_b,
        size,
        diff_pixels,
        total_pixels,
        alpha_pixels,
        regions,
        region_count,
        shifts,
        shift_count,
        offset,
        full_picture: options.full_picture.then(|| canvas.full()),
        preview,
        preview_regions: preview_regions.unwrap_or_default(),
        warnings: pair_warnings(a.warnings(), b.warnings()),
    };
    Ok(Changes { difference, transform, homography: homography.flatten(), frame: None, frame_counts: None })
}

fn has_changes(Changes { difference, .. }: &Changes) -> bool {
    difference.diff_pixels + difference.alpha_pixels > 0
}

/// The changes in the first pair of later frames that has any.
fn diff_later_frames(a: &Image, b: &Image, options: &DiffOptions) -> Result<Option<Changes>, PairFailure> {
    let (first, second) = (a.further_pictures().map_err(of_input(0))?, b.further_pictures().map_err(of_input(1))?);
    for (own, other) in first.zip(second) {
        let ((_, own), (number, other)) = (own.map_err(of_input(0))?, other.map_err(of_input(1))?);
        if own != other {
            let changes = diff_frames(&a.bare_frame(number, own), &b.bare_frame(number, other), options)?;
            if has_changes(&changes) {
                return Ok(Some(Changes { frame: Some(number), ..changes }));
            }
        }
    }
    Ok(None)
}

/// Of two whole files, it describes the first pair of frames that differs.
pub fn diff(a: &Image, b: &Image, options: &DiffOptions) -> Result<Changes, PairFailure> {
    let mut changes = diff_frames(a, b, options)?;
    let counts @ [count_a, count_b] = [a, b].map(|image| 1 + image.further_frames().count() as u32);
    if has_changes(&changes) || a.role != Role::Whole || b.role != Role::Whole {
        changes.difference.warnings.extend(first_frames_note(a, b));
        return Ok(changes);
    }
    if count_a.min(count_b) > 1
        && a.bytes() != b.bytes()
        && let Some(mut later) = diff_later_frames(a, b, options)?
    {
        later.difference.warnings = changes.difference.warnings;
        changes = later;
    }
    Ok(Changes { frame_counts: (count_a != count_b).then(|| counts.into()), ..changes })
}

#[cfg(test)]
mod tests;

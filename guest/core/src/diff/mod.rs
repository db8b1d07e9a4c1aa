//! What changed between two images, pixel by pixel.

mod align;
mod banded;
mod blocks;
mod colour;
mod drift;
mod explain;
mod judge;
mod layers;
mod marks;
mod moves;
mod overlay;
mod paint;
mod pair;
mod plane;
mod rows;
mod steps;
mod strip;
mod toning;

use crate::api::diffing::{DiffOptions, Difference, Shift, ShiftKind};
use crate::api::examining::{Changes, Move, Overlaid, Role};
use crate::api::{PairFailure, Region, Size};
use crate::error::{Result, of_input};
use crate::file::{Image, first_frames_note, pair_warnings};
use crate::matching;
use crate::pixels::homography::Homography;
use align::Alignment;
use explain::{Explanation, Layout};
use marks::Marks;
use pair::{Pair, Sides};
use rows::{RowId, Rows};

/// The distinct rows of two photos of 44 MP. Larger ones are compared in bands.
const MAX_HELD_BYTES: usize = 256 << 20;
const NOT_ALIGNED: &str = "The images are too large to be searched for rows and blocks that moved.";
/// A result lists so many regions and shifts, and its pictures outline them. A report has room for more regions.
pub const MAX_LISTED: usize = 50;
const MAX_REPORTED: usize = 250;
const MAX_FAINT_LISTED: usize = 5;
/// Pixels. Compression alone can tone up to one JPEG block.
const MIN_LOSSY_FAINT: u64 = 64;

/// Also an index into the picture's palette.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Mark {
    /// Changed by less than the threshold.
    Faint = paint::SHADES as isize,
    Inserted,
    AntiAliased,
    /// Around a block that moved.
    Moved,
    /// Around a region, and where rows were removed.
    Outline,
    Alpha,
    Changed,
    Divider,
}

/// Where a shift shows in the second image.
fn band(shift: &Shift, canvas: Size) -> Region {
    let height = if shift.kind == ShiftKind::Inserted { shift.height } else { 1 };
    Region { x: 0, y: shift.y.min(canvas.height - 1), width: canvas.width, height }
}

/// What is left to show once what moved is allowed for.
struct Remainder {
    marks: Marks,
    alignment: Alignment,
    moves: Vec<Move>,
    map: Option<Homography>,
    /// The image that the marks are drawn on.
    rows: Rows,
    background: Vec<RowId>,
}

/// No rows unless a picture is wanted.
fn faded(image: &Image, options: &DiffOptions) -> Result<(Rows, Vec<RowId>)> {
    let width = image.upright_size().width as usize;
    let (mut rows, mut ids, mut shades) = (Rows::new(width, 1), Vec::new(), vec![0; width]);
    if options.preview || options.full_picture {
        let mut source = image.upright_rows()?;
        for channels in std::iter::repeat_n(source.channels, source.height) {
            paint::fade(source.next_row()?, channels, &mut shades);
            rows.push(&shades, 1, &mut ids);
        }
    }
    Ok((rows, ids))
}

/// The changed, the only differently opaque and the faint pixels, compared in place.
type Counts = [u64; 3];

fn counts(marks: &Marks) -> Counts {
    [Mark::Changed, Mark::Alpha, Mark::Faint].map(|mark| marks.count(mark))
}

impl Remainder {
    /// With a warning if what moved was not looked for.
    fn in_bands(
        images: [&Image; 2],
        (sizes, size): ([Size; 2], Size),
        options: &DiffOptions,
    ) -> Result<(Counts, Self, Option<&'static str>), PairFailure> {
        let (may_align, [a, b]) = (options.align && !options.stretch, images);
        // A crop is recognised before the pass in place, whose marks then need not be kept.
        let crop = (may_align && sizes[0] != sizes[1]).then(|| overlay::Placed::find(a, b)).transpose()?.flatten();
        let banded::InPlace { marks, counts, rows, background } =
            banded::compare(Sides::open(images, sizes)?, options, size, crop.is_none())?;
        let may_move = may_align && counts[0] > 0;
        let placed = if may_move && sizes[0] == sizes[1] { explain::overlay_of(images, &marks)? } else { crop };
        if let Some(placed) = placed {
            drop((marks, rows));
            return Ok((counts, Self::laid_over(images, &placed, options)?, None));
        }
        let rest = Self { marks, alignment: Alignment::default(), moves: Vec::new(), map: None, rows, background };
        Ok((counts, rest, may_move.then_some(NOT_ALIGNED)))
    }

    fn laid_over(images: [&Image; 2], placed: &overlay::Placed, options: &DiffOptions) -> Result<Self, PairFailure> {
        let (mut marks, map) = overlay::compare(images, placed, options.threshold)?;
        marks.clear(&options.ignore_regions);
        let (rows, background) = faded(images[1], options).map_err(of_input(1))?;
        Ok(Self { marks, alignment: Alignment::default(), moves: Vec::new(), map: Some(map), rows, background })
    }

    fn of(pair: Pair, images: [&Image; 2], plain: Marks) -> Result<Self, PairFailure> {
        let (options, [a, b]) = (pair.options, pair.ids.each_ref().map(Vec::len));
        let may_move = options.align && plain.count(Mark::Changed) > 0;
        let explanation = if may_move { pair.explanation(images, &plain)? } else { Explanation::InPlace };
        let (mut marks, alignment, moves, shown) = match explanation {
            Explanation::Copy(placed) if !options.stretch => {
                drop((pair, plain));
                return Self::laid_over(images, &placed, options);
            }
            Explanation::Layout(Layout { marks, alignment, moves, .. }) => (marks, alignment, moves, 1),
            _ => (plain, Alignment::by_offset(None, a, b), Vec::new(), 0),
        };
        if pair.is_lossy {
            pair.drop_noise(&mut marks, &alignment, &moves.iter().map(|moved| moved.area).collect::<Vec<_>>());
        }
        let Pair { rows, mut ids, .. } = pair;
        Ok(Self { marks, alignment, moves, map: None, rows, background: std::mem::take(&mut ids[shown]) })
    }
}

fn diff_frames(a: &Image, b: &Image, options: &DiffOptions) -> Result<Changes, PairFailure> {
    diff_within(a, b, options, MAX_HELD_BYTES)
}

fn diff_within(a: &Image, b: &Image, options: &DiffOptions, max_bytes: usize) -> Result<Changes, PairFailure> {
    let ((sizes, size), [size_a, size_b]) = (pair::sizes(a, b, options)?, [a, b].map(Image::upright_size));
    let ([diff_pixels, alpha_pixels, faint_pixels], rest, warning) =
        match Pair::read(Sides::open([a, b], sizes)?, options, max_bytes)? {
            Some(pair) => {
                let plain = pair.plain(size);
                (counts(&plain), Remainder::of(pair, [a, b], plain)?, None)
            }
            None => Remainder::in_bands([a, b], (sizes, size), options)?,
        };
    let common = u64::from(sizes[0].width.min(sizes[1].width)) * u64::from(sizes[0].height.min(sizes[1].height));
    let total_pixels = sizes[0].pixels() + sizes[1].pixels() - common;
    let Remainder { marks, alignment: Alignment { mut shifts, offset, .. }, moves, map, rows, background } = rest;
    let mut regions = marks.regions([Mark::Changed, Mark::Alpha]);
    let mut faint_regions = marks.faint_regions(&regions, MAX_FAINT_LISTED);
    faint_regions.retain(|cluster| cluster.pixels >= MIN_LOSSY_FAINT || !a.is_lossy() && !b.is_lossy());
    let (region_count, shift_count) = (regions.len() as u32, shifts.len() as u32);
    regions.truncate(MAX_REPORTED);
    shifts.truncate(MAX_LISTED);

    let boxes = regions
        .iter()
        .take(MAX_LISTED)
        .map(|cluster| (cluster.area, Mark::Outline))
        .chain(moves.iter().map(|moved| (moved.area, Mark::Moved)));
    let canvas = paint::Canvas { rows: &rows, background: &background, marks: &marks, boxes: boxes.collect() };
    let bands =
        shifts.iter().map(|shift| band(shift, marks.size)).chain(faint_regions.iter().map(|cluster| cluster.area));
    let (preview, preview_regions) = options.preview.then(|| canvas.preview(&bands.collect::<Vec<_>>())).unzip();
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
        // Stretching is for callers who expect pixelmatch's picture, which has neither outlines nor faint marks.
        full_picture: options.full_picture.then(|| canvas.full(options.stretch)),
        preview,
        preview_regions: preview_regions.unwrap_or_default(),
        warnings: pair_warnings(a.warnings(), b.warnings()).into_iter().chain(warning.map(String::from)).collect(),
    };
    let homography = homography.flatten();
    Ok(Changes {
        difference,
        transform,
        homography,
        moves,
        faint_pixels,
        faint_regions,
        frame: None,
        frame_counts: None,
    })
}

fn has_changes(Changes { difference, .. }: &Changes) -> bool {
    difference.diff_pixels + difference.alpha_pixels > 0
}

/// The changes in the first pair of later frames that has any.
fn diff_later_frames(a: &Image, b: &Image, options: &DiffOptions) -> Result<Option<Changes>, PairFailure> {
    let (first, second) = (a.further_pictures().map_err(of_input(0))?, b.further_pictures().map_err(of_input(1))?);
    for (frame, other) in first.zip(second) {
        let ((_, frame), (number, other)) = (frame.map_err(of_input(0))?, other.map_err(of_input(1))?);
        if frame != other {
            let changes = diff_frames(&a.bare_frame(number, frame), &b.bare_frame(number, other), options)?;
            if has_changes(&changes) {
                return Ok(Some(Changes { frame: Some(number), ..changes }));
            }
        }
    }
    Ok(None)
}

/// Diffs two images; of two whole files it describes the first pair of frames that differs.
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

/// Finds what was changed in a copy, besides what copying changes.
pub fn lay_over(a: &Image, b: &Image) -> Result<Option<Overlaid>, PairFailure> {
    /// This is pixelmatch's default.
    const THRESHOLD: f64 = 0.1;
    let Some(placed) = overlay::Placed::find(a, b)? else { return Ok(None) };
    let (marks, map) = overlay::compare([a, b], &placed, THRESHOLD)?;
    let (transform, homography) = matching::reported(map, [a, b].map(Image::upright_size));
    let mut regions = marks.regions([Mark::Changed, Mark::Alpha]);
    regions.truncate(MAX_LISTED);
    Ok(Some(Overlaid { transform, homography, regions }))
}

#[cfg(test)]
mod tests;

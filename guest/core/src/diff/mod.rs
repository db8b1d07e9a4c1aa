//! What changed between two images, pixel by pixel.

mod align;
mod judge;
mod marks;
mod paint;
mod rows;

use crate::api::diffing::{DiffOptions, Difference, ShiftKind};
use crate::api::{Failure, PairFailure, Region, Size};
use crate::error::{Result, of_input};
use crate::file::{Image, pair_warnings};
use align::Alignment;
use judge::{Judge, Plane};
use marks::Marks;
use rows::{RowId, Rows, Source};

const MAX_LISTED: usize = 50;
const MAX_IGNORED: usize = 1000;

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

struct Pair<'a> {
    rows: Rows,
    ids: [Vec<RowId>; 2],
    sizes: [Size; 2],
    options: &'a DiffOptions,
}

impl Pair<'_> {
    /// The given rows of one image, from column `left` and `width` wide.
    fn plane(&self, image: usize, rows: impl Iterator<Item = usize>, left: usize, width: usize) -> Plane<'_> {
        let channels = self.rows.channels;
        Plane {
            rows: rows.map(|y| &self.rows.get(self.ids[image][y])[left * channels..][..width * channels]).collect(),
            width,
            channels,
        }
    }

    /// Marks what differs between paired rows, at its place in the second image.
    fn compare(&self, alignment: &Alignment, canvas: Size) -> Marks {
        let dx = alignment.offset.map_or(0, |offset| offset.x);
        let (left, width) = (dx.max(0) as usize, self.rows.width - dx.unsigned_abs() as usize);
        let judge = Judge {
            a: self.plane(0, alignment.pairs.iter().map(|pair| pair.0), (-dx).max(0) as usize, width),
            b: self.plane(1, alignment.pairs.iter().map(|pair| pair.1), left, width),
            threshold: self.options.threshold,
            include_aa: self.options.include_aa,
        };
        let mut marks = Marks::new(canvas);
        for (i, &(_, y)) in alignment.pairs.iter().enumerate() {
            judge.row(i, |x, mark| marks.set(left + x..left + x + 1, y, mark));
            marks.set(self.rows.width..canvas.width as usize, y, Mark::Changed);
        }
        marks.clear(&self.options.ignore_regions);
        marks
    }

    /// Row against row, with the area that only one image has counted as changed.
    fn plain(&self, canvas: Size) -> Marks {
        let alignment = Alignment::by_offset(None, self.ids[0].len(), self.ids[1].len());
        let mut marks = self.compare(&alignment, canvas);
        let taller = self.sizes[usize::from(self.sizes[1].height > self.sizes[0].height)];
        (alignment.pairs.len()..canvas.height as usize)
            .for_each(|y| marks.set(0..taller.width as usize, y, Mark::Changed));
        marks.clear(&self.options.ignore_regions);
        marks
    }

    /// An alignment that explains some of the `plain` changed pixels, and what is left.
    fn aligned(&self, canvas: Size, plain: u64) -> Option<(Alignment, Marks)> {
        let heights = self.ids.each_ref().map(Vec::len);
        let [a, b] = [0, 1].map(|image| self.plane(image, 0..heights[image], 0, self.rows.width));
        let alignment = match align::sideways_offset(&a, &b).filter(|_| heights[0] == heights[1]) {
            None => Alignment::by_rows(&self.rows, &self.ids[0], &self.ids[1]),
            offset => Alignment::by_offset(offset, heights[0], heights[1]),
        };
        if alignment.shifts.is_empty() && alignment.offset.is_none() {
            return None;
        }
        let mut marks = self.compare(&alignment, Size { height: self.sizes[1].height, ..canvas });
        if marks.count(Mark::Changed) >= plain {
            return None;
        }
        for shift in &alignment.shifts {
            let [_, top, right, bottom] = band(shift, marks.size).edges();
            let mark = if shift.kind == ShiftKind::Inserted { Mark::Inserted } else { Mark::Removed };
            for y in top..bottom {
                marks.rows[y].resize(right, 0);
                marks.rows[y].iter_mut().for_each(|to| *to = (mark as u8).max(*to));
            }
        }
        Some((alignment, marks))
    }
}

/// Where a shift shows in the second image.
fn band(shift: &crate::api::diffing::Shift, canvas: Size) -> Region {
    let height = if shift.kind == ShiftKind::Inserted { shift.height } else { 1 };
    Region { x: 0, y: shift.y.min(canvas.height - 1), width: canvas.width, height }
}

pub fn diff(a: &Image, b: &Image, options: &DiffOptions) -> Result<Difference, PairFailure> {
    let refuse = |cause| Err(PairFailure { index: None, cause });
    if !(0.0..=1.0).contains(&options.threshold) || options.ignore_regions.len() > MAX_IGNORED {
        return refuse(Failure::InvalidArgument(format!(
            "The threshold must be from 0 to 1, with at most {MAX_IGNORED} ignored regions."
        )));
    }
    let (size_a, size_b) = (a.upright_size(), b.upright_size());
    let combine = |pick: fn(u32, u32) -> u32| Size {
        width: pick(size_a.width, size_b.width),
        height: pick(size_a.height, size_b.height),
    };
    let common = combine(u32::min);
    let (sizes, size) = if options.stretch { ([common; 2], common) } else { ([size_a, size_b], combine(u32::max)) };
    if size.pixels() > a.max_pixels().max(b.max_pixels()) {
        return refuse(Failure::TooManyPixels(size));
    }
    let (first, second) =
        (Source::open(a, sizes[0]).map_err(of_input(0))?, Source::open(b, sizes[1]).map_err(of_input(1))?);
    let has_alpha = first.channels().is_multiple_of(2) || second.channels().is_multiple_of(2);
    let mut rows = Rows::new(common.width as usize, if has_alpha { 4 } else { 3 });
    let ids = [rows.add(first).map_err(of_input(0))?, rows.add(second).map_err(of_input(1))?];
    let pair = Pair { rows, ids, sizes, options };

    let plain = pair.plain(size);
    let (diff_pixels, alpha_pixels) = (plain.count(Mark::Changed), plain.count(Mark::Alpha));
    let aligned = (options.align && diff_pixels > 0).then(|| pair.aligned(size, diff_pixels)).flatten();
    let background = &pair.ids[usize::from(aligned.is_some())];
    let (Alignment { mut shifts, offset, .. }, marks) = aligned.unwrap_or((Alignment::default(), plain));
    let mut regions = marks.regions();
    let (region_count, shift_count) = (regions.len() as u32, shifts.len() as u32);
    regions.truncate(MAX_LISTED);
    shifts.truncate(MAX_LISTED);

    let canvas = paint::Canvas { rows: &pair.rows, background, marks: &marks };
    let boxes: Vec<_> = regions.iter().map(|region| region.area).collect();
    let bands: Vec<_> = shifts.iter().map(|shift| band(shift, marks.size)).collect();
    let (preview, preview_regions) = options.preview.then(|| canvas.preview(&boxes, &bands)).unzip();
    Ok(Difference {
        size_a,
        size_b,
        size,
        diff_pixels,
        total_pixels: sizes[0].pixels() + sizes[1].pixels() - common.pixels(),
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
    })
}

#[cfg(test)]
mod tests;

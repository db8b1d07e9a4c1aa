//! Two images as rows: compared in place, and with what moved allowed for.

use super::Mark;
use super::align::{self, Alignment};
use super::judge::{Judge, Plane};
use super::marks::Marks;
use super::overlay::Placed;
use super::rows::{RowId, Rows, Source};
use crate::api::diffing::{DiffOptions, Shift, ShiftKind};
use crate::api::{Failure, PairFailure, Region, Size};
use crate::error::{Result, of_input};
use crate::file::Image;
use crate::pixels::homography::Homography;
use std::collections::BTreeSet;

const MAX_IGNORED: usize = 1000;

pub enum Explanation {
    InPlace,
    Rows((Alignment, Marks)),
    Copy(Homography),
}

pub struct Pair<'a> {
    pub rows: Rows,
    pub ids: [Vec<RowId>; 2],
    pub sizes: [Size; 2],
    pub options: &'a DiffOptions,
}

impl<'a> Pair<'a> {
    /// With the area that is compared.
    pub fn open(a: &Image, b: &Image, options: &'a DiffOptions) -> Result<(Self, Size), PairFailure> {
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
        Ok((Self { rows, ids, sizes, options }, size))
    }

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
    pub fn plain(&self, canvas: Size) -> Marks {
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

    /// Whether the two share rows to the bit, as two screenshots of a page do and resampled pictures never do.
    fn shares_rows(&self) -> bool {
        let [a, b] = self.ids.each_ref().map(|ids| ids.iter().collect::<BTreeSet<_>>());
        // A photograph repeats no row. One that is narrower has been cropped, whatever rows it kept.
        let is_cropped = self.sizes[0].width != self.sizes[1].width && b.len() == self.ids[1].len();
        10 * a.intersection(&b).count() >= a.len().min(b.len()) && !is_cropped
    }

    /// How what moved is allowed for, given the marks of comparing in place.
    pub fn explanation(&self, images: [&Image; 2], plain: &Marks) -> Result<Explanation, PairFailure> {
        /// Of the common area. With fewer changes the two already lie over each other.
        const FEW: f64 = 0.002;
        /// With more, a photograph in its place has probably been toned.
        const MANY: f64 = 0.05;
        let aligned = self.aligned(plain.size, plain.count(Mark::Changed));
        if self.shares_rows() {
            return Ok(aligned.map_or(Explanation::InPlace, Explanation::Rows));
        }
        let common = Size::new(self.rows.width, self.ids[0].len().min(self.ids[1].len()));
        let share = |marks: &Marks| marks.count_within(Mark::Changed, common) as f64 / common.pixels() as f64;
        let aligned = aligned.filter(|(_, left)| share(left) < FEW.max(share(plain) / 3.0));
        let is_as_wide = self.sizes[0].width == self.sizes[1].width;
        let is_settled =
            is_as_wide && (share(plain) < FEW || aligned.as_ref().is_some_and(|own| own.0.offset.is_some()));
        let placed = if is_settled { None } else { Placed::find(images[0], images[1])? };
        // What moves within a screen is a change, and does not make one screen a cropped copy of the other.
        let is_copy = |placed: &Placed| match placed.mere_move(common).filter(|_| is_as_wide) {
            Some([0.0, _]) if aligned.is_some() => false,
            Some(_) if self.sizes[0] == self.sizes[1] && placed.is_rendered => false,
            Some([0.0, 0.0]) if self.sizes[0] == self.sizes[1] => share(plain) >= MANY,
            _ => true,
        };
        Ok(match placed.filter(is_copy) {
            Some(placed) => Explanation::Copy(placed.map),
            None => aligned.map_or(Explanation::InPlace, Explanation::Rows),
        })
    }
}

/// Where a shift shows in the second image.
pub fn band(shift: &Shift, canvas: Size) -> Region {
    let height = if shift.kind == ShiftKind::Inserted { shift.height } else { 1 };
    Region { x: 0, y: shift.y.min(canvas.height - 1), width: canvas.width, height }
}

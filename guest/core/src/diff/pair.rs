//! Two images as rows, and their comparison row against row.

use super::Mark;
use super::align::Alignment;
use super::judge::{Judge, Plane};
use super::marks::Marks;
use super::rows::{RowId, Rows, Source};
use crate::api::diffing::DiffOptions;
use crate::api::{Failure, PairFailure, Region, Size};
use crate::error::{Result, of_input};
use crate::file::Image;

const MAX_IGNORED: usize = 1000;

pub struct Pair<'a> {
    pub rows: Rows,
    pub ids: [Vec<RowId>; 2],
    pub sizes: [Size; 2],
    pub options: &'a DiffOptions,
    /// Whether compression has changed most pixels of one of them a little.
    pub is_lossy: bool,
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
        Ok((Self { rows, ids, sizes, options, is_lossy: a.is_lossy() || b.is_lossy() }, size))
    }

    /// The given rows of one image, from column `left` and `width` wide.
    pub fn plane(&self, image: usize, rows: impl Iterator<Item = usize>, left: usize, width: usize) -> Plane<'_> {
        let channels = self.rows.channels;
        Plane {
            rows: rows.map(|y| &self.rows.get(self.ids[image][y])[left * channels..][..width * channels]).collect(),
            width,
            channels,
        }
    }

    /// Of the paired rows, without the columns that an offset brings into view.
    pub fn judge(&self, alignment: &Alignment) -> Judge<'_> {
        let dx = alignment.offset.map_or(0, |offset| offset.x);
        let width = self.rows.width - dx.unsigned_abs() as usize;
        Judge {
            a: self.plane(0, alignment.pairs.iter().map(|pair| pair.0), (-dx).max(0) as usize, width),
            b: self.plane(1, alignment.pairs.iter().map(|pair| pair.1), dx.max(0) as usize, width),
            threshold: self.options.threshold,
            include_aa: self.options.include_aa,
            allows_ringing: self.is_lossy,
        }
    }

    /// Moves the marks of that judge to their places in the second image.
    pub fn placed(&self, judged: Marks, alignment: &Alignment, canvas: Size) -> Marks {
        let (left, mut marks) = (alignment.offset.map_or(0, |offset| offset.x.max(0) as usize), Marks::new(canvas));
        let mut next = 0;
        for (mut row, &(_, y)) in judged.rows.into_iter().zip(&alignment.pairs) {
            // A last row that is repeated stands for those below it.
            next = y.max(next) + 1;
            if !row.is_empty() {
                row.splice(0..0, std::iter::repeat_n(0, left));
                row.resize(canvas.width as usize, 0);
            }
            marks.rows[next - 1] = row;
            marks.set(self.rows.width..canvas.width as usize, next - 1, Mark::Changed);
        }
        marks.clear(&self.options.ignore_regions);
        marks
    }

    /// Marks what differs between paired rows, at its place in the second image.
    pub fn compare(&self, alignment: &Alignment, canvas: Size) -> Marks {
        self.placed(self.judge(alignment).marks(), alignment, canvas)
    }

    /// Takes away the faint marks that compression alone may have caused.
    pub fn drop_noise(&self, marks: &mut Marks, alignment: &Alignment, moved: &[Region]) {
        let (judge, left) = (self.judge(alignment), alignment.offset.map_or(0, |offset| offset.x.max(0) as usize));
        for (place, &(_, y)) in alignment.pairs.iter().enumerate() {
            let faint = marks.rows[y].iter_mut().enumerate().filter(|(_, mark)| **mark == Mark::Faint as u8);
            for (x, mark) in faint {
                let is_toned =
                    judge.is_toned(x - left, place) && !moved.iter().any(|own| own.holds([x as f32, y as f32]));
                *mark *= u8::from(is_toned);
            }
        }
    }

    /// Row against row, with the area that only one image has counted as changed.
    pub fn plain(&self, canvas: Size) -> Marks {
        let alignment = Alignment::by_offset(None, self.ids[0].len(), self.ids[1].len());
        let judged = Judge { allows_ringing: false, ..self.judge(&alignment) }.marks();
        let mut marks = self.placed(judged, &alignment, canvas);
        let taller = self.sizes[usize::from(self.sizes[1].height > self.sizes[0].height)];
        (alignment.pairs.len()..canvas.height as usize)
            .for_each(|y| marks.set(0..taller.width as usize, y, Mark::Changed));
        marks.clear(&self.options.ignore_regions);
        marks
    }
}

//! Two images as rows, and their comparison row against row.

use super::Mark;
use super::align::Alignment;
use super::judge::Judge;
use super::marks::Marks;
use super::plane::Plane;
use super::rows::{RowId, Rows};
use crate::api::diffing::DiffOptions;
use crate::api::{Failure, PairFailure, Region, Size};
use crate::error::{Result, of_input};
use crate::file::{self, Image};
use crate::pixels::resize::{Filter, resize};

use std::cell::RefCell;
use std::rc::Rc;

const MAX_IGNORED: usize = 1000;

pub struct Pair<'a> {
    pub rows: Rows,
    pub ids: [Vec<RowId>; 2],
    pub sizes: [Size; 2],
    pub options: &'a DiffOptions,
    /// This says whether compression has changed most pixels of one of them a little.
    pub is_lossy: bool,
    /// The search for what moved asks again for the marks of each alignment that it tries.
    pub judged: RefCell<Vec<(Alignment, Rc<Marks>)>>,
}

/// The sizes at which two images are compared, and the area that is.
pub fn sizes(a: &Image, b: &Image, options: &DiffOptions) -> Result<([Size; 2], Size), PairFailure> {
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
    Ok((sizes, size))
}

/// Two upright images that are not yet read.
pub struct Sides<'a> {
    pub sources: [file::Rows<'a>; 2],
    pub is_lossy: bool,
}

impl<'a> Sides<'a> {
    pub fn open(images: [&'a Image; 2], sizes: [Size; 2]) -> Result<Self, PairFailure> {
        let open = |side: usize| {
            let (image, Size { width, height }) = (images[side], sizes[side]);
            let stretched = |whole| image.rows_of(resize(&whole, width as usize, height as usize, Filter::Lanczos));
            let rows =
                if image.upright_size() == sizes[side] { image.upright_rows() } else { image.upright().map(stretched) };
            rows.map_err(of_input(side as u8))
        };
        Ok(Self { sources: [open(0)?, open(1)?], is_lossy: images.iter().any(|image| image.is_lossy()) })
    }

    /// An empty store that suits both.
    pub fn rows(&self) -> Rows {
        let ([a, b], has_alpha) = (&self.sources, self.sources.iter().any(|source| source.channels.is_multiple_of(2)));
        Rows::new(a.width.min(b.width), if has_alpha { 4 } else { 3 })
    }
}

impl<'a> Pair<'a> {
    /// Gives None if their distinct rows take more than `max_bytes`. Images that cannot be streamed are held in any
    /// case.
    pub fn read(sides: Sides, options: &'a DiffOptions, max_bytes: usize) -> Result<Option<Self>, PairFailure> {
        let max_bytes = if sides.sources.iter().any(file::Rows::is_whole) { usize::MAX } else { max_bytes };
        let (mut rows, sizes) =
            (sides.rows(), sides.sources.each_ref().map(|source| Size::new(source.width, source.height)));
        let mut ids = [Vec::new(), Vec::new()];
        for (side, mut source) in sides.sources.into_iter().enumerate() {
            let Some(row_ids) = rows.add(&mut source, max_bytes).map_err(of_input(side as u8))? else {
                return Ok(None);
            };
            ids[side] = row_ids;
        }
        Ok(Some(Self { rows, ids, sizes, options, is_lossy: sides.is_lossy, judged: RefCell::default() }))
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

    /// Makes a judge of the paired rows, without the columns that an offset brings into view.
    pub fn judge(&self, alignment: &Alignment) -> Judge<'_> {
        let dx = alignment.offset.map_or(0, |offset| offset.x);
        let width = self.rows.width - dx.unsigned_abs() as usize;
        Judge {
            a: self.plane(0, alignment.pairs.iter().map(|pair| pair.0), (-dx).max(0) as usize, width),
            b: self.plane(1, alignment.pairs.iter().map(|pair| pair.1), alignment.left(), width),
            threshold: self.options.threshold,
            include_aa: self.options.include_aa,
            allows_ringing: self.is_lossy,
        }
    }

    /// Gives the marks of that judge.
    pub fn judged(&self, alignment: &Alignment) -> Rc<Marks> {
        let is_same = |other: &Alignment| {
            other.pairs == alignment.pairs && other.offset.map(|by| by.x) == alignment.offset.map(|by| by.x)
        };
        if let Some((_, known)) = self.judged.borrow().iter().find(|(other, _)| is_same(other)) {
            return known.clone();
        }
        let marks = Rc::new(self.judge(alignment).marks());
        self.judged.borrow_mut().extend(self.options.align.then(|| (alignment.clone(), marks.clone())));
        marks
    }

    /// Moves the marks of that judge to their places in the second image.
    pub fn placed(&self, judged: Marks, alignment: &Alignment, canvas: Size) -> Marks {
        let (left, mut marks) = (alignment.left(), Marks::new(canvas));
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
        self.placed(Rc::unwrap_or_clone(self.judged(alignment)), alignment, canvas)
    }

    /// Takes away the faint marks that compression alone may have caused.
    pub fn drop_noise(&self, marks: &mut Marks, alignment: &Alignment, moved: &[Region]) {
        let (judge, left) = (self.judge(alignment), alignment.left());
        for (place, &(_, y)) in alignment.pairs.iter().enumerate() {
            let faint = marks.rows[y].iter_mut().enumerate().filter(|(_, mark)| **mark == Mark::Faint as u8);
            for (x, mark) in faint {
                let is_toned =
                    judge.is_toned(x - left, place) && !moved.iter().any(|block| block.holds([x as f32, y as f32]));
                *mark *= u8::from(is_toned);
            }
        }
    }

    /// Row against row, with the area that only one image has counted as changed.
    pub fn plain(&self, canvas: Size) -> Marks {
        let alignment = Alignment::by_offset(None, self.ids[0].len(), self.ids[1].len());
        let mut marks = match self.is_lossy {
            true => self.placed(Judge { allows_ringing: false, ..self.judge(&alignment) }.marks(), &alignment, canvas),
            false => self.compare(&alignment, canvas),
        };
        let taller = self.sizes[usize::from(self.sizes[1].height > self.sizes[0].height)];
        (alignment.pairs.len()..canvas.height as usize)
            .for_each(|y| marks.set(0..taller.width as usize, y, Mark::Changed));
        marks.clear(&self.options.ignore_regions);
        marks
    }
}

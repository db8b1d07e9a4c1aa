//! The map of marked pixels, and the boxes that they cluster into.

use super::{Mark, strip};
use crate::api::diffing::ChangedRegion;
use crate::api::{Region, Size};
use std::ops::Range;
use wide::u8x16;

/// Changes in touching cells of this size belong to one region.
pub const CELL: usize = strip::LENGTH;

#[derive(Clone)]
pub struct Marks {
    pub size: Size,
    /// A row without marks is empty, and any other has 0 or a `Mark` for each pixel.
    pub rows: Vec<Vec<u8>>,
}

#[cold]
fn padded(run: &[u8]) -> [u8; CELL] {
    std::array::from_fn(|at| run.get(at).copied().unwrap_or(0))
}

impl Marks {
    pub fn new(size: Size) -> Self {
        Self { size, rows: vec![Vec::new(); size.height as usize] }
    }

    #[inline]
    pub fn set(&mut self, columns: Range<usize>, y: usize, mark: Mark) {
        if !columns.is_empty() {
            self.rows[y].resize(self.size.width as usize, 0);
            for to in &mut self.rows[y][columns] {
                *to = mark as u8;
            }
        }
    }

    /// 0 or a `Mark`.
    #[inline]
    pub fn get(&self, x: usize, y: usize) -> u8 {
        self.rows[y].get(x).copied().unwrap_or(0)
    }

    /// Gives the marks of the strip that starts here, and zeros beyond the row's end.
    #[inline(always)]
    fn strip(&self, left: usize, y: usize) -> u8x16 {
        match self.rows[y].get(left..).unwrap_or_default() {
            [] => u8x16::ZERO,
            run => u8x16::from_array(run.first_chunk().copied().unwrap_or_else(|| padded(run))),
        }
    }

    /// Finds the pixels of a strip that have this mark.
    #[inline(always)]
    pub fn of_kind(&self, mark: Mark, left: usize, y: usize) -> u32 {
        self.strip(left, y).simd_eq(u8x16::splat(mark as u8)).to_bitmask()
    }

    /// Finds the pixels of a strip that have any mark.
    #[inline(always)]
    pub fn of_any_kind(&self, left: usize, y: usize) -> u32 {
        self.strip(left, y).simd_eq(u8x16::ZERO).to_bitmask() ^ strip::first(CELL)
    }

    #[inline]
    pub fn put(&mut self, x: usize, y: usize, mark: u8) {
        if self.rows[y].is_empty() && mark != 0 {
            self.rows[y] = vec![0; self.size.width as usize];
        }
        if let Some(cell) = self.rows[y].get_mut(x) {
            *cell = mark;
        }
    }

    pub fn clear(&mut self, regions: &[Region]) {
        for region in regions.iter().filter_map(|region| region.intersection(self.size.whole())) {
            let [left, top, right, bottom] = region.edges();
            self.rows[top..bottom].iter_mut().filter_map(|row| row.get_mut(left..right)).for_each(|span| span.fill(0));
        }
    }

    /// Clears all rows but these, and the `ignored` regions of a whole of which this starts at row `top`.
    pub fn keep(&mut self, rows: Range<usize>, top: usize, ignored: &[Region]) {
        self.rows.iter_mut().enumerate().filter(|(y, _)| !rows.contains(y)).for_each(|(_, row)| row.clear());
        let band = Region { y: top as u32, ..self.size.whole() };
        let within = ignored.iter().filter_map(|region| region.intersection(band));
        self.clear(&within.map(|region| Region { y: region.y - band.y, ..region }).collect::<Vec<_>>());
    }

    pub fn count(&self, mark: Mark) -> u64 {
        self.count_within(mark, self.size)
    }

    /// Counts the marks within an area that starts at the top left corner.
    pub fn count_within(&self, mark: Mark, size: Size) -> u64 {
        let rows = self.rows.iter().take(size.height as usize).filter_map(|row| row.get(..size.width as usize));
        rows.map(|row| memchr::memchr_iter(mark as u8, row).count() as u64).sum()
    }

    /// The largest clusters of faint marks, but for the fringes of the `changed` regions.
    pub fn faint_regions(&self, changed: &[ChangedRegion], most: usize) -> Vec<ChangedRegion> {
        /// Enough to pass over the fringes of the regions that are listed.
        const LOOKED_AT: usize = 200;
        let is_fringe = |faint: &ChangedRegion| {
            let mut around = changed.iter().take(LOOKED_AT).map(|cluster| cluster.area.grown(CELL, self.size));
            around.any(|fringe| fringe.intersection(faint.area) == Some(faint.area))
        };
        self.regions([Mark::Faint; 2])
            .into_iter()
            .take(LOOKED_AT)
            .filter(|cluster| !is_fringe(cluster))
            .take(most)
            .collect()
    }

    /// Gives the clusters of these kinds of mark, most pixels first.
    pub fn regions(&self, kinds: [Mark; 2]) -> Vec<ChangedRegion> {
        let (columns, rows) = ((self.size.width as usize).div_ceil(CELL), self.rows.len().div_ceil(CELL));
        let mut cells: Vec<Option<ChangedRegion>> = vec![None; columns * rows];
        let join = |a: ChangedRegion, b: ChangedRegion| ChangedRegion {
            area: a.area.union(b.area),
            pixels: a.pixels + b.pixels,
        };
        for y in (0..self.rows.len()).filter(|&y| !self.rows[y].is_empty()) {
            for column in 0..columns {
                let left = column * CELL;
                let bits = self.of_kind(kinds[0], left, y) | self.of_kind(kinds[1], left, y);
                let Some(last) = bits.checked_ilog2() else { continue };
                let area = Region::between(left + bits.trailing_zeros() as usize, y, left + last as usize + 1, y + 1);
                let part = ChangedRegion { area, pixels: bits.count_ones().into() };
                let cell = &mut cells[y / CELL * columns + column];
                *cell = Some(cell.map_or(part, |cell| join(cell, part)));
            }
        }
        let mut regions = Vec::new();
        for start in 0..cells.len() {
            let Some(mut region) = cells[start].take() else { continue };
            let mut open = vec![start];
            while let Some(at) = open.pop() {
                for next in crate::pixels::geometry::around(at, columns, rows) {
                    if let Some(cell) = cells[next].take() {
                        region = join(region, cell);
                        open.push(next);
                    }
                }
            }
            regions.push(region);
        }
        regions.sort_by_key(|region| std::cmp::Reverse(region.pixels));
        regions
    }
}

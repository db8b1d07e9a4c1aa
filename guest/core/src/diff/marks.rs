//! The map of marked pixels, and the boxes that they cluster into.

use super::Mark;
use crate::api::diffing::ChangedRegion;
use crate::api::{Region, Size};
use std::ops::Range;

/// Changes in touching cells of this size belong to one region.
pub const CELL: usize = 16;

#[derive(Clone)]
pub struct Marks {
    pub size: Size,
    /// A row without marks is empty, and any other has 0 or a `Mark` for each pixel.
    pub rows: Vec<Vec<u8>>,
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
        for (y, row) in self.rows.iter().enumerate() {
            for (column, span) in row.chunks(CELL).enumerate().filter(|(_, span)| *span != [0; CELL]) {
                let counts = |&mark: &u8| mark == kinds[0] as u8 || mark == kinds[1] as u8;
                let Some((first, last)) = span.iter().position(counts).zip(span.iter().rposition(counts)) else {
                    continue;
                };
                let area = Region::between(column * CELL + first, y, column * CELL + last + 1, y + 1);
                let part = ChangedRegion { area, pixels: span.iter().filter(|mark| counts(mark)).count() as u64 };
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

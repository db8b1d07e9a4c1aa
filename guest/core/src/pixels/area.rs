//! A part of a picture of any shape, as cells of a grid.

use super::geometry::around;
use crate::api::Region;

/// Of the rectangles that an area is handed out as. Twice as many for each of six pairs fit in a finding.
const MAX_RECTANGLES: usize = 300;

#[derive(Clone)]
pub struct Area {
    /// Column and row.
    pub cells: Vec<[usize; 2]>,
    /// Pixels on a side of a cell.
    pub side: usize,
}

impl Area {
    fn square(&self, [column, row]: [usize; 2]) -> Region {
        Region::between(column * self.side, row * self.side, (column + 1) * self.side, (row + 1) * self.side)
    }

    pub fn bounds(&self) -> Option<Region> {
        self.cells.iter().map(|&cell| self.square(cell)).reduce(Region::union)
    }

    /// Runs of cells along the rows, on a coarser grid if there would be too many.
    pub fn rectangles(&self) -> Vec<Region> {
        let mut cells = self.cells.clone();
        cells.sort_unstable_by_key(|&[column, row]| (row, column));
        cells.dedup();
        let runs = cells.chunk_by(|a, b| [a[0] + 1, a[1]] == *b);
        let rectangles: Vec<_> = runs.map(|run| self.square(run[0]).union(self.square(run[run.len() - 1]))).collect();
        if rectangles.len() <= MAX_RECTANGLES {
            return rectangles;
        }
        Self { cells: cells.into_iter().map(|cell| cell.map(|at| at / 2)).collect(), side: 2 * self.side }.rectangles()
    }
}

/// Gathers the marked cells of a grid, which is stored row by row, into pieces whose cells touch along a side. The
/// largest piece comes first.
pub fn pieces(mut is_marked: Vec<bool>, columns: usize) -> Vec<Vec<usize>> {
    let mut pieces = Vec::new();
    for start in 0..is_marked.len() {
        if !std::mem::take(&mut is_marked[start]) {
            continue;
        }
        let (mut piece, mut next) = (vec![start], 0);
        while let Some(&at) = piece.get(next) {
            next += 1;
            for near in around(at, columns, is_marked.len() / columns) {
                let is_beside = near / columns == at / columns || near % columns == at % columns;
                if is_beside && std::mem::take(&mut is_marked[near]) {
                    piece.push(near);
                }
            }
        }
        pieces.push(piece);
    }
    pieces.sort_by_key(|piece| std::cmp::Reverse(piece.len()));
    pieces
}

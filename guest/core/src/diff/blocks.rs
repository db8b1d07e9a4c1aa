//! Finds the rectangles whose content moved as one: a column, a card, what a banner pushed down.

use super::Mark;
use super::judge::{Judge, Stepped};
use super::marks::{CELL, Marks};
use super::steps::{self, Step};
use crate::api::{Region, Size};
use std::cell::OnceCell;
use std::ops::Range;
use wide::u8x16;

/// Cells that only a step explains, and cells on each side. Less is a word that a longer one pushed along, and a
/// reader takes that for part of the change.
const MIN_CELLS: i32 = 10;
const MIN_SIDE: usize = 3;
/// For a further block with a step that is already known, such as the footer under a column.
const MIN_FURTHER_CELLS: i32 = 3;
const MAX_BLOCKS: usize = 24;
/// Levels within a cell, above which it has content.
const CONTRAST: u8 = 16;

#[derive(Clone, Copy, PartialEq)]
enum Cell {
    /// Unchanged in place, and either blank or not yet looked at.
    Quiet,
    Changed,
    /// Part of a block that was found.
    Taken,
}

/// What a cell says for a step: content that only the step explains, that it fails to explain, or that stayed.
const MOVED: i32 = 1;
const UNEXPLAINED: i32 = -1;
const STAYED: i32 = -4;

pub struct Block {
    /// Whole cells of the second image.
    pub area: Region,
    pub step: Step,
}

pub struct Grid<'a> {
    judge: &'a Judge<'a>,
    size: Size,
    columns: usize,
    cells: Vec<Cell>,
    /// Whether each has content, which every step asks again.
    contents: Vec<OnceCell<bool>>,
    /// Changed pixels that a cell may have by compression alone.
    slack: usize,
}

/// The run with the largest sum, and that sum.
fn best_run(values: impl Iterator<Item = i32>) -> (i32, Range<usize>) {
    let (mut best, mut start, mut sum) = ((0, 0..0), 0, 0);
    for (at, value) in values.enumerate() {
        if sum <= 0 {
            (start, sum) = (at, 0);
        }
        sum += value;
        if sum > best.0 {
            best = (sum, start..at + 1);
        }
    }
    best
}

/// Columns and rows with a high sum, found by fitting each to the other in turn.
fn best_rectangle(scores: &[i32], width: usize) -> (i32, Range<usize>, Range<usize>) {
    let in_one_row = scores.chunks(width).map(|row| best_run(row.iter().copied()));
    let ((mut sum, mut columns), mut rows) = (in_one_row.max_by_key(|run| run.0).unwrap_or_default(), 0..0);
    for _ in 0..3 {
        rows = best_run(scores.chunks(width).map(|row| row[columns.clone()].iter().sum())).1;
        (sum, columns) = best_run((0..width).map(|x| rows.clone().map(|y| scores[y * width + x]).sum()));
    }
    (sum, columns, rows)
}

fn changes_by_cell(marks: &Marks) -> Vec<usize> {
    let columns = (marks.size.width as usize).div_ceil(CELL);
    let mut counts = vec![0; columns * marks.rows.len().div_ceil(CELL)];
    for (y, row) in marks.rows.iter().enumerate() {
        let ((cells, rest), counts) = (row.as_chunks::<CELL>(), &mut counts[y / CELL * columns..][..columns]);
        for (count, cell) in counts.iter_mut().zip(cells) {
            *count +=
                u8x16::from_array(*cell).simd_eq(u8x16::splat(Mark::Changed as u8)).to_bitmask().count_ones() as usize;
        }
        counts[columns - 1] += rest.iter().filter(|&&mark| mark == Mark::Changed as u8).count();
    }
    counts
}

/// Says whether as much has changed as the smallest block would change.
pub fn may_be_among(marks: &Marks) -> bool {
    changes_by_cell(marks).into_iter().filter(|&count| count > 0).count() >= MIN_CELLS as usize
}

impl<'a> Grid<'a> {
    /// `marks` are those of `judge`.
    pub fn new(judge: &'a Judge<'a>, marks: &Marks, is_lossy: bool) -> Self {
        let (columns, slack) = (judge.b.width.div_ceil(CELL), if is_lossy { 3 } else { 0 });
        let cells = changes_by_cell(marks)
            .into_iter()
            .map(|count: usize| if count > slack { Cell::Changed } else { Cell::Quiet });
        let contents = vec![OnceCell::new(); cells.len()];
        Self { judge, size: marks.size, columns, cells: cells.collect(), contents, slack }
    }

    fn pixels(&self, columns: Range<usize>, rows: Range<usize>) -> Region {
        let (right, bottom) =
            (self.judge.b.width.min(columns.end * CELL), self.judge.b.rows.len().min(rows.end * CELL));
        Region::between(columns.start * CELL, rows.start * CELL, right, bottom)
    }

    fn area(&self, at: usize) -> Region {
        let (column, row) = (at % self.columns, at / self.columns);
        self.pixels(column..column + 1, row..row + 1)
    }

    /// An edge may lie on the cell's very border.
    fn has_content(&self, at: usize) -> bool {
        *self.contents[at].get_or_init(|| self.judge.b.varies(self.area(at).grown(1, self.size), CONTRAST))
    }

    /// None where the step reaches outside the first image.
    fn fits(&self, at: usize, stepped: &Stepped) -> Option<bool> {
        let [left, top, right, bottom] = self.area(at).edges();
        stepped.place(left.midpoint(right), top.midpoint(bottom))?;
        let mut changed = 0;
        for y in (top..bottom).filter(|&y| !stepped.is_near(left..right, y)) {
            for _ in (left..right).filter(|&x| stepped.pixel(x, y) == Some(Mark::Changed as u8)) {
                changed += 1;
                if changed > self.slack {
                    return Some(false);
                }
            }
        }
        Some(true)
    }

    /// Says whether the cell at this pixel shows content that did not move.
    pub fn stayed(&self, x: usize, y: usize, stepped: &Stepped) -> bool {
        self.score(y / CELL * self.columns + x / CELL, stepped) == STAYED
    }

    fn score(&self, at: usize, stepped: &Stepped) -> i32 {
        match (self.cells[at], self.has_content(at).then(|| self.fits(at, stepped)).flatten()) {
            (Cell::Changed, Some(true)) => MOVED,
            (Cell::Changed | Cell::Taken, Some(false)) => UNEXPLAINED,
            (Cell::Quiet, Some(false)) => STAYED,
            _ => 0,
        }
    }

    /// Only cells among those that moved can count against a step, which spares looking at the rest.
    fn scores(&self, stepped: &Stepped) -> Vec<i32> {
        let of_changed = |at: usize| if self.cells[at] == Cell::Changed { self.score(at, stepped) } else { 0 };
        let mut scores: Vec<_> = (0..self.cells.len()).map(of_changed).collect();
        let moved = (0..scores.len()).filter(|&at| scores[at] == MOVED).map(|at| self.area(at));
        let Some(reach) = moved.reduce(Region::union) else { return scores };
        for at in (0..scores.len()).filter(|&at| self.cells[at] != Cell::Changed && reach.holds(self.area(at).centre()))
        {
            scores[at] = self.score(at, stepped);
        }
        scores
    }

    /// What was copied and not moved is still at its source.
    fn has_left(&self, cells: &[usize], (right, down): Step) -> bool {
        let has_left = |&&at: &&usize| {
            let [x, y] = self.area(at).centre().map(|coordinate| coordinate as usize);
            let source = y.saturating_add_signed(-down) / CELL * self.columns + x.saturating_add_signed(-right) / CELL;
            self.cells.get(source) != Some(&Cell::Quiet)
        };
        2 * cells.iter().filter(has_left).count() >= cells.len()
    }

    fn take_blocks(&mut self, step: Step, blocks: &mut Vec<Block>) {
        let (mut scores, known) = (self.scores(&self.judge.stepped(step)), blocks.len());
        while blocks.len() < MAX_BLOCKS {
            let (sum, columns, rows) = best_rectangle(&scores, self.columns);
            let is_large = sum >= MIN_CELLS && columns.len().min(rows.len()) >= MIN_SIDE;
            let all = rows.clone().flat_map(|y| y * self.columns + columns.start..y * self.columns + columns.end);
            let moved: Vec<_> = all.clone().filter(|&at| scores[at] == MOVED).collect();
            if !(is_large || blocks.len() > known && sum >= MIN_FURTHER_CELLS) || !self.has_left(&moved, step) {
                return;
            }
            all.for_each(|at| scores[at] = UNEXPLAINED);
            for at in moved {
                self.cells[at] = Cell::Taken;
            }
            blocks.push(Block { area: self.pixels(columns, rows), step });
        }
    }

    pub fn blocks(&mut self) -> Vec<Block> {
        let rows = self.cells.chunks(self.columns).flat_map(|row| [row.contains(&Cell::Changed); CELL]);
        let (is_changed, mut blocks) = (rows.take(self.judge.b.rows.len()).collect::<Vec<_>>(), Vec::new());
        for step in steps::likely(&self.judge.a, &self.judge.b, &is_changed) {
            self.take_blocks(step, &mut blocks);
        }
        blocks
    }

    /// Says whether content stayed that would have gone along, had the whole picture been panned by this step.
    pub fn is_anchored(&self, step: Step) -> bool {
        let stepped = self.judge.stepped(step);
        let quiet = (0..self.cells.len()).filter(|&at| self.cells[at] == Cell::Quiet);
        quiet.filter(|&at| self.score(at, &stepped) == STAYED).nth(MIN_CELLS as usize).is_some()
    }
}

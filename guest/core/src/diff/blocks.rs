//! Finds the rectangles whose content moved as one: a column, a card, what a banner pushed down.

use super::Mark;
use super::judge::{Judge, Stepped};
use super::marks::{CELL, Marks};
use super::steps::{self, Step};
use super::strip;
use crate::api::{Region, Size};
use std::cell::OnceCell;
use std::ops::Range;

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
    /// These are the cells that were changed before any was taken.
    changed: Vec<usize>,
    /// This says for each row of cells which of them have content, which every step asks again.
    contents: Vec<OnceCell<Vec<bool>>>,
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
    // Most rows have nothing that moved, and so no run that is worth anything.
    let hopeful = scores.chunks(width).filter(|row| row.iter().fold(0, |most, &score| score.max(most)) > 0);
    let in_one_row = hopeful.map(|row| best_run(row.iter().copied()));
    let ((mut sum, mut columns), mut rows) = (in_one_row.max_by_key(|run| run.0).unwrap_or_default(), 0..0);
    for _ in 0..3 {
        rows = best_run(scores.chunks(width).map(|row| row[columns.clone()].iter().sum())).1;
        let mut sums = vec![0; width];
        for row in scores[rows.start * width..rows.end * width].chunks(width) {
            sums.iter_mut().zip(row).for_each(|(sum, score)| *sum += score);
        }
        (sum, columns) = best_run(sums.into_iter());
    }
    (sum, columns, rows)
}

fn changes_by_cell(marks: &Marks) -> Vec<usize> {
    let columns = (marks.size.width as usize).div_ceil(CELL);
    let mut counts = vec![0; columns * marks.rows.len().div_ceil(CELL)];
    for y in (0..marks.rows.len()).filter(|&y| !marks.rows[y].is_empty()) {
        for (column, count) in counts[y / CELL * columns..][..columns].iter_mut().enumerate() {
            *count += marks.of_kind(Mark::Changed, column * CELL, y).count_ones() as usize;
        }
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
        let cells: Vec<_> = changes_by_cell(marks)
            .into_iter()
            .map(|count: usize| if count > slack { Cell::Changed } else { Cell::Quiet })
            .collect();
        let changed = (0..cells.len()).filter(|&at| cells[at] == Cell::Changed).collect();
        let contents = vec![OnceCell::new(); cells.len() / columns];
        Self { judge, size: marks.size, columns, cells, changed, contents, slack }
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
        let of_row = || {
            let [_, top, _, bottom] = self.area(at).grown(1, self.size).edges();
            self.judge.b.varying_cells(top..bottom, CONTRAST)
        };
        self.contents[at / self.columns].get_or_init(of_row)[at % self.columns]
    }

    /// None where the step reaches outside the first image.
    fn fits(&self, at: usize, stepped: &Stepped) -> Option<bool> {
        let [left, top, right, bottom] = self.area(at).edges();
        stepped.place(left.midpoint(right), top.midpoint(bottom))?;
        let mut changed = 0;
        for y in top..bottom {
            let suspects = strip::columns(stepped.suspects(left, y) & strip::first(right - left), left);
            for _ in suspects.filter(|&x| stepped.pixel(x, y) == Some(Mark::Changed as u8)) {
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
        let mut scores = vec![0; self.cells.len()];
        for &at in self.changed.iter().filter(|&&at| self.cells[at] == Cell::Changed) {
            scores[at] = self.score(at, stepped);
        }
        let moved = self.changed.iter().filter(|&&at| scores[at] == MOVED).map(|&at| self.area(at));
        let Some(reach) = moved.reduce(Region::union) else { return scores };
        let [left, top, right, bottom] = reach.edges().map(|edge| edge.div_ceil(CELL));
        for row in top..bottom {
            let within = row * self.columns + left..row * self.columns + right;
            for at in within.filter(|&at| self.cells[at] != Cell::Changed) {
                scores[at] = self.score(at, stepped);
            }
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

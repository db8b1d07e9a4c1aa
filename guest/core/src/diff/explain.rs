//! Chooses how to allow for what moved between two images: by rows, by blocks, or by laying one over the other.

use super::align::{self, Alignment};
use super::marks::Marks;
use super::moves::{self, Moves};
use super::overlay::Placed;
use super::pair::Pair;
use super::{Mark, band, blocks};
use crate::api::diffing::ShiftKind;
use crate::api::examining::Move;
use crate::api::{PairFailure, Region, Size};
use crate::error::Result;
use crate::file::Image;
use std::collections::BTreeSet;

/// Of the common area. With fewer changes the two already lie over each other.
const FEW: f64 = 0.002;
/// With more, a photograph in its place has probably been toned.
const MANY: f64 = 0.05;

pub enum Explanation {
    InPlace,
    Layout(Layout),
    Copy(Placed),
}

/// This is what moved within a page, and the marks that are left.
pub struct Layout {
    pub alignment: Alignment,
    pub moves: Vec<Move>,
    pub marks: Marks,
    /// Whether some content moved and some stayed, which no crop causes.
    is_rearranged: bool,
}

impl Layout {
    fn changed(&self) -> u64 {
        self.marks.count(Mark::Changed)
    }

    fn with_bands(mut self) -> Self {
        for shift in &self.alignment.shifts {
            let [_, top, right, bottom] = band(shift, self.marks.size).edges();
            let mark = if shift.kind == ShiftKind::Inserted { Mark::Inserted } else { Mark::Outline };
            for row in &mut self.marks.rows[top..bottom] {
                row.resize(right, 0);
                for to in row.iter_mut() {
                    *to = (mark as u8).max(*to);
                }
            }
        }
        self
    }
}

/// In the images' own rows, where the judge counted the paired ones.
fn reported((area, (right, down)): (Region, (isize, isize)), pairs: &[(usize, usize)]) -> Move {
    let [left, top, far, bottom] = area.edges();
    let (from, to) = (pairs[top.saturating_add_signed(-down).min(pairs.len() - 1)].0, pairs[top].1);
    Move {
        area: Region::between(left, to, far, pairs[bottom - 1].1 + 1),
        dx: right as i32,
        dy: to as i32 - from as i32,
    }
}

impl Pair<'_> {
    fn heights(&self) -> [usize; 2] {
        self.ids.each_ref().map(Vec::len)
    }

    /// An alignment that explains some of the `plain` changed pixels.
    fn by_rows(&self, plain: &Marks) -> Option<Layout> {
        let heights = self.heights();
        let [a, b] = [0, 1].map(|image| self.plane(image, 0..heights[image], 0, self.rows.width));
        let alignment = match (heights[0] == heights[1]).then(|| align::sideways_offset(&a, &b)).flatten() {
            None => Alignment::by_rows(&self.rows, &self.ids[0], &self.ids[1], self.is_lossy.then_some([&a, &b])),
            offset => Alignment::by_offset(offset, heights[0], heights[1]),
        };
        if alignment.shifts.is_empty() && alignment.offset.is_none() {
            return None;
        }
        let marks = self.compare(&alignment, Size { height: self.sizes[1].height, ..plain.size });
        let is_inner = |y: u32, image: usize| y > 0 && (y as usize) < heights[image];
        let is_rearranged = alignment.shifts.iter().any(|shift| is_inner(shift.y_a, 0) && is_inner(shift.y, 1));
        Some(Layout { alignment, moves: Vec::new(), marks, is_rearranged })
            .filter(|explanation| explanation.changed() < self.changed_in_place(plain))
    }

    /// Judged as a layout's marks are.
    fn changed_in_place(&self, plain: &Marks) -> u64 {
        let ([a, b], all) = (self.heights(), plain.count(Mark::Changed));
        if !self.is_lossy {
            return all;
        }
        let judged = self.compare(&Alignment::by_offset(None, a, b), plain.size);
        all - plain.count_within(Mark::Changed, self.common()) + judged.count_within(Mark::Changed, self.common())
    }

    fn by_blocks(&self, alignment: Alignment, canvas: Size) -> Option<Layout> {
        let (Moves { blocks, is_anchored }, judged) =
            moves::allow_for(&self.judge(&alignment), &self.judged(&alignment), self.is_lossy)?;
        let moves = blocks.into_iter().map(|moved| reported(moved, &alignment.pairs)).collect();
        Some(Layout { marks: self.placed(judged, &alignment, canvas), alignment, moves, is_rearranged: is_anchored })
    }

    /// The shorter image is taken to go on as it ends.
    fn by_blocks_in_place(&self, canvas: Size) -> Option<Layout> {
        let [a, b] = self.heights();
        let pairs = (0..a.max(b)).map(|y| (y.min(a - 1), y.min(b - 1))).collect();
        self.by_blocks(Alignment { pairs, ..Alignment::default() }, canvas)
    }

    fn layout(&self, plain: &Marks) -> Option<Layout> {
        let in_place = || blocks::may_be_among(plain).then(|| self.by_blocks_in_place(plain.size))?;
        let Some(rows) = self.by_rows(plain) else { return in_place() };
        let is_sideways = rows.alignment.offset.is_some_and(|offset| offset.x != 0);
        if !blocks::may_be_among(&rows.marks) {
            return Some(rows);
        }
        let both = (!is_sideways).then(|| self.by_blocks(rows.alignment.clone(), rows.marks.size)).flatten();
        // A block that moves back to where it was shows that the shift was not one of whole rows.
        let is_undone =
            both.iter().flat_map(|explanation| &explanation.moves).any(|moved| (moved.dx, moved.dy) == (0, 0));
        match both.filter(|explanation| !is_undone && explanation.changed() < rows.changed()) {
            // Rows with a blank side bar pass for whole ones that moved, so blocks alone may explain as much.
            Some(both) => in_place().filter(|explanation| explanation.changed() <= both.changed()).or(Some(both)),
            None => {
                in_place().filter(|explanation| is_undone || 2 * explanation.changed() < rows.changed()).or(Some(rows))
            }
        }
    }

    fn common(&self) -> Size {
        Size::new(self.rows.width, self.ids[0].len().min(self.ids[1].len()))
    }

    /// Whether the two share rows to the bit, as two screenshots of a page do and resampled pictures never do.
    fn shares_rows(&self) -> bool {
        let [a, b] = self.ids.each_ref().map(|ids| ids.iter().collect::<BTreeSet<_>>());
        // A photograph repeats no row. One that is narrower has been cropped, whatever rows it kept.
        let is_cropped = self.sizes[0].width != self.sizes[1].width && b.len() == self.ids[1].len();
        10 * a.intersection(&b).count() >= a.len().min(b.len()) && !is_cropped
    }

    /// Says how what moved is allowed for, given the marks of comparing in place.
    pub fn explanation(&self, images: [&Image; 2], plain: &Marks) -> Result<Explanation, PairFailure> {
        let as_laid_out = |layout: Option<Layout>| {
            layout.map_or(Explanation::InPlace, |layout| Explanation::Layout(layout.with_bands()))
        };
        if self.shares_rows() {
            return Ok(as_laid_out(self.layout(plain)));
        }
        // Of two images of unequal widths a copy wins over any layout, which then need not be sought.
        if self.sizes[0].width != self.sizes[1].width
            && let Some(placed) = Placed::find(images[0], images[1])?
        {
            return Ok(Explanation::Copy(placed));
        }
        let layout = self.layout(plain);
        let (common, is_as_wide) = (self.common(), self.sizes[0].width == self.sizes[1].width);
        let share = |marks: &Marks| marks.count_within(Mark::Changed, common) as f64 / common.pixels() as f64;
        let is_rearranged = layout.as_ref().is_some_and(|explanation| explanation.is_rearranged);
        let layout =
            layout.filter(|explanation| is_rearranged || share(&explanation.marks) < FEW.max(share(plain) / 3.0));
        let has_offset = layout.as_ref().is_some_and(|explanation| explanation.alignment.offset.is_some());
        let is_settled = !is_as_wide || share(plain) < FEW || has_offset || is_rearranged;
        let placed = if is_settled { None } else { Placed::find(images[0], images[1])? };
        // What moves within a screen is a change, and does not make one screen a cropped copy of the other.
        let is_copy = |placed: &Placed| match placed.mere_move(common) {
            Some([0.0, _]) if layout.is_some() && (placed.is_rendered || !self.is_lossy) => false,
            Some(_) if self.sizes[0] == self.sizes[1] && placed.is_rendered => false,
            Some([0.0, 0.0]) if self.sizes[0] == self.sizes[1] => share(plain) >= MANY,
            _ => true,
        };
        Ok(match placed.filter(is_copy) {
            Some(placed) => Explanation::Copy(placed),
            None => as_laid_out(layout),
        })
    }
}

/// Does as `explanation` does, for two pictures of one size that are too large for anything else than being laid over
/// each other.
pub fn overlay_of([a, b]: [&Image; 2], plain: &Marks) -> Result<Option<Placed>, PairFailure> {
    let share = plain.count(Mark::Changed) as f64 / plain.size.pixels() as f64;
    let is_in_place = |placed: &Placed| placed.mere_move(plain.size) == Some([0.0; 2]) && share < MANY;
    let placed = if share < FEW { None } else { Placed::find(a, b)? };
    Ok(placed.filter(|placement| !is_in_place(placement)))
}

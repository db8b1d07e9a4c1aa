//! Matches the rows of two images as a patience diff matches lines, and finds whole-image offsets.

use super::plane::Plane;
use super::rows::{RowId, Rows};
use super::steps;
use crate::api::diffing::{Offset, Shift, ShiftKind};
use std::collections::BTreeMap;
use std::ops::Range;

/// How often a gap between anchors is searched for anchors of its own.
const DEPTH: usize = 4;
/// The largest whole-image offset, in pixels.
const REACH: isize = 16;
/// Levels by which JPEG can change a sample beside a sharp edge.
const RINGING: u8 = 64;

#[derive(Clone, Default)]
pub struct Alignment {
    /// Rows of the first and second image that belong together, from the top.
    pub pairs: Vec<(usize, usize)>,
    pub shifts: Vec<Shift>,
    pub offset: Option<Offset>,
}

impl Alignment {
    pub fn by_offset(offset: Option<Offset>, height_a: usize, height_b: usize) -> Self {
        let down = offset.map_or(0, |offset| offset.y as isize);
        let pairs = (0..height_a).filter_map(|y| Some((y, y.checked_add_signed(down).filter(|&y| y < height_b)?)));
        Self { pairs: pairs.collect(), shifts: Vec::new(), offset }
    }

    /// The first column of the second image that is compared.
    pub fn left(&self) -> usize {
        self.offset.map_or(0, |offset| offset.x.max(0) as usize)
    }

    /// Aligns rows, which need only look alike if `planes` holds the same rows.
    pub fn by_rows(rows: &Rows, a: &[RowId], b: &[RowId], planes: Option<[&Plane; 2]>) -> Self {
        let mut matcher = Matcher { rows, a, b, is_lossy: planes.is_some(), alignment: Self::default() };
        match planes {
            Some(planes) => matcher.between(0..a.len(), 0..b.len(), rising(&likenesses(planes)), 0),
            None => matcher.span(0..a.len(), 0..b.len(), DEPTH),
        }
        match matcher.alignment.shifts[..] {
            [Shift { kind, y: 0, height, .. }, ref rest @ ..]
                if a.len() == b.len()
                    && height as isize <= REACH
                    && rest.iter().all(|s| s.y as usize + height as usize >= b.len()) =>
            {
                let y = if kind == ShiftKind::Inserted { height as i32 } else { -(height as i32) };
                Self::by_offset(Some(Offset { x: 0, y }), a.len(), b.len())
            }
            _ => matcher.alignment,
        }
    }
}

/// The longest chain of these pairs, which are in the order of their first rows, that rises in the second too.
fn rising(pairs: &[(usize, usize)]) -> Vec<(usize, usize)> {
    let (mut tails, mut before) = (Vec::<usize>::new(), Vec::new());
    for (i, &(_, y)) in pairs.iter().enumerate() {
        let length = tails.partition_point(|&tail| pairs[tail].1 < y);
        before.push(length.checked_sub(1).map(|previous| tails[previous]));
        if length == tails.len() { tails.push(i) } else { tails[length] = i }
    }
    let mut chain: Vec<_> = std::iter::successors(tails.last().copied(), |&i| before[i]).map(|i| pairs[i]).collect();
    chain.reverse();
    chain
}

/// Pairs of rows that look alike at just one of the likely steps, as part of a run that does.
fn likenesses([a, b]: [&Plane; 2]) -> Vec<(usize, usize)> {
    /// Less than a line of text has, and more than chance gives.
    const RUN: usize = 5;
    let likely = steps::likely(a, b, &vec![true; a.rows.len().max(b.rows.len())]);
    let downs: Vec<_> = likely.iter().filter(|step| step.0 == 0).map(|step| step.1).chain([0]).collect();
    let only_match = |y_a: usize| {
        let is_alike = |&y: &usize| {
            b.rows.get(y).is_some_and(|row| row.iter().zip(a.rows[y_a]).all(|(p, q)| p.abs_diff(*q) <= 2 * RINGING))
        };
        let mut alike = downs.iter().map(|&down| y_a.wrapping_add_signed(down)).filter(is_alike);
        alike.next().filter(|_| alike.next().is_none()).map(|y| (y_a, y))
    };
    let pairs: Vec<_> = (0..if downs.len() > 1 { a.rows.len() } else { 0 }).filter_map(only_match).collect();
    let runs = pairs.chunk_by(|p, q| (p.0 + 1, p.1 + 1) == *q).filter(|run| run.len() >= RUN);
    runs.flatten().copied().collect()
}

struct Matcher<'a> {
    rows: &'a Rows,
    a: &'a [RowId],
    b: &'a [RowId],
    is_lossy: bool,
    alignment: Alignment,
}

impl Matcher<'_> {
    fn span(&mut self, a: Range<usize>, b: Range<usize>, depth: usize) {
        let anchors = if depth > 0 { self.anchors(&a, &b) } else { Vec::new() };
        if anchors.is_empty() {
            return self.gap(a, b);
        }
        self.between(a, b, anchors, depth - 1);
    }

    fn between(&mut self, a: Range<usize>, b: Range<usize>, anchors: Vec<(usize, usize)>, depth: usize) {
        let mut from = (a.start, b.start);
        for (y_a, y_b) in anchors {
            self.span(from.0..y_a, from.1..y_b, depth);
            self.alignment.pairs.push((y_a, y_b));
            from = (y_a + 1, y_b + 1);
        }
        self.span(from.0..a.end, from.1..b.end, depth);
    }

    /// The longest rising chain of rows that each side has exactly once.
    fn anchors(&self, a: &Range<usize>, b: &Range<usize>) -> Vec<(usize, usize)> {
        let singles = |ids: &[RowId], range: &Range<usize>| {
            let mut places = BTreeMap::new();
            range.clone().for_each(|y| _ = places.entry(ids[y]).and_modify(|place| *place = None).or_insert(Some(y)));
            places
        };
        let (in_a, in_b) = (singles(self.a, a), singles(self.b, b));
        rising(&a.clone().filter_map(|y| in_a[&self.a[y]].zip(*in_b.get(&self.a[y])?)).collect::<Vec<_>>())
    }

    /// Samples that differ by more than compression explains.
    fn misfits(&self, a: RowId, b: RowId) -> usize {
        self.rows.get(a).iter().zip(self.rows.get(b)).filter(|(p, q)| p.abs_diff(**q) > RINGING).count()
    }

    fn cost(&self, y_a: usize, y_b: usize) -> i64 {
        if self.a[y_a] == self.b[y_b] {
            return 0;
        } else if self.is_lossy {
            return self.misfits(self.a[y_a], self.b[y_b]) as i64;
        }
        let [(a, rest_a), (b, rest_b)] = [self.a[y_a], self.b[y_b]].map(|id| self.rows.get(id).as_chunks::<8>());
        let unequal = a.iter().zip(b).filter(|(a, b)| u64::from_le_bytes(**a) != u64::from_le_bytes(**b));
        unequal.count() as i64 + i64::from(rest_a != rest_b)
    }

    /// Pairs rows from the top down to a split and from there with the bottom, where that fits best.
    fn gap(&mut self, a: Range<usize>, b: Range<usize>) {
        let (common, height) = (a.len().min(b.len()), a.len().abs_diff(b.len()));
        let from_top = |i: usize| (a.start + i, b.start + i);
        let from_bottom = |i: usize| (a.end - common + i, b.end - common + i);
        let (mut split, mut least, mut total) = (0, 0, 0);
        for i in 0..if height == 0 { 0 } else { common } {
            let (top, bottom) = (from_top(i), from_bottom(i));
            total += self.cost(top.0, top.1) - self.cost(bottom.0, bottom.1);
            if total <= least {
                (split, least) = (i + 1, total);
            }
        }
        self.alignment.pairs.extend((0..split).map(from_top).chain((split..common).map(from_bottom)));
        let (y_a, y) = from_top(split);
        let kind = if b.len() > a.len() { ShiftKind::Inserted } else { ShiftKind::Removed };
        // In a viewport of fixed height, a shift above pushes rows out at the bottom or pulls blank ones in.
        let is_repeat = |ids: &[RowId]| ids[0] == ids[1] || self.is_lossy && self.misfits(ids[0], ids[1]) == 0;
        let is_overflow = self.a.len() == self.b.len()
            && (a.end, split) == (self.a.len(), common)
            && (kind == ShiftKind::Removed || self.b[y.saturating_sub(1)..].windows(2).all(is_repeat));
        if height > 0 && !is_overflow {
            self.alignment.shifts.push(Shift { kind, y: y as u32, y_a: y_a as u32, height: height as u32 });
        }
    }
}

/// The small move, with a sideways part, that explains nearly all of the second image's edges.
pub fn sideways_offset(a: &Plane, b: &Plane) -> Option<Offset> {
    let (margin, height) = (REACH as usize + 1, a.rows.len().min(b.rows.len()));
    let is_near = |p: [u8; 4], q: [u8; 4], slack: u8| p.iter().zip(q).all(|(p, q)| p.abs_diff(q) <= slack);
    let mut edges = Vec::new();
    for y in (margin..height.saturating_sub(margin)).step_by(height / 150 + 1) {
        let all: Vec<_> =
            (margin..b.width.saturating_sub(margin)).filter(|&x| !is_near(b.at(x, y), b.at(x - 1, y), 12)).collect();
        edges.extend(all.iter().step_by(all.len() / 4 + 1).map(|&x| (x, y)));
    }
    let explained = |(dx, dy): (isize, isize)| {
        let fits =
            |x: usize, y: usize| is_near(b.at(x, y), a.at(x.wrapping_add_signed(-dx), y.wrapping_add_signed(-dy)), 5);
        edges.iter().filter(|&&(x, y)| fits(x, y) && fits(x - 1, y) && fits(x, y - 1)).count()
    };
    if edges.len() < 4 || explained((0, 0)) * 2 > edges.len() {
        return None;
    }
    let moves = (-REACH..=REACH).flat_map(|dx| (-REACH..=REACH).map(move |dy| (dx, dy)));
    let (votes, _, (dx, dy)) = moves.map(|(dx, dy)| (explained((dx, dy)), -dx.abs() - dy.abs(), (dx, dy))).max()?;
    (dx != 0 && votes * 10 >= edges.len() * 8).then_some(Offset { x: dx as i32, y: dy as i32 })
}

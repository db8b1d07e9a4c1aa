//! The deblocking filter (8.7.2). In an intra picture every edge has strength 2.
//!
//! Eight samples along an edge are filtered at a time, as two segments of four.

use super::plane::{Plane, clipped};
use wide::i16x8;

/// Table 8-12, from a quantiser of 18. Below that it is zero.
const LIMITS: [u8; 36] = [
    1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 4, 5, 5, 6, 6, 7, 8, 9, 10, 11, 13, 14, 16, 18, 20, 22, 24,
];

/// Eight luma samples square.
#[derive(Clone, Copy, Default)]
pub struct Cell {
    pub qp: i8,
    /// This says whether a block starts at its left side, and at its top.
    pub edges: [bool; 2],
}

pub struct Grid {
    pub cells: Vec<Cell>,
    pub columns: usize,
    /// The slice's offsets, doubled.
    pub beta_offset: i32,
    pub limit_offset: i32,
}

/// Table 8-10.
pub fn chroma_qp(luma: i32) -> i32 {
    match luma {
        ..30 => luma,
        30..35 => luma - 1,
        35..44 => 33 + (luma - 34) / 2,
        _ => luma - 6,
    }
}

/// Each segment's first and last lane, over all of its lanes.
#[inline(always)]
fn ends(lanes: i16x8) -> [i16x8; 2] {
    let [a, _, _, b, c, _, _, d] = lanes.to_array();
    [i16x8::from_array([a, a, a, a, c, c, c, c]), i16x8::from_array([b, b, b, b, d, d, d, d])]
}

#[inline(always)]
fn within(value: i16x8, limit: i16x8) -> i16x8 {
    value.max(-limit).min(limit)
}

/// The three samples of one side, from the edge outwards. `other` has the first two across the edge.
#[inline(always)]
fn strong([a, b, c, d]: [i16x8; 4], other: [i16x8; 2], limit: i16x8) -> [i16x8; 3] {
    let (inner, round) = (a + b + other[0], i16x8::splat);
    let toward = |level: i16x8, target: i16x8| level + within(target - level, limit << 1);
    [
        toward(a, (c + (inner << 1) + other[1] + round(4)) >> 3),
        toward(b, (c + inner + round(2)) >> 2),
        toward(c, (((d + c) << 1) + c + inner + round(4)) >> 3),
    ]
}

/// The lines lie across the edge, which is between the fourth and the fifth. None if they stay as they are.
#[inline(always)]
fn filter_luma([p3, p2, p1, p0, q0, q1, q2, q3]: [i16x8; 8], beta: i16, limit: i16) -> Option<[i16x8; 8]> {
    let (all, sum) = (i16x8::splat, |lanes: i16x8| ends(lanes)[0] + ends(lanes)[1]);
    let (bend_p, bend_q) = ((p2 - p1 - p1 + p0).abs(), (q2 - q1 - q1 + q0).abs());
    let is_filtered = sum(bend_p + bend_q).simd_lt(all(beta));
    is_filtered.any().then_some(())?;
    let bend: i16x8 = (bend_p + bend_q) << 1;
    let is_smooth = bend.simd_lt(all(beta >> 2))
        & ((p3 - p0).abs() + (q0 - q3).abs()).simd_lt(all(beta >> 3))
        & (p0 - q0).abs().simd_lt(all((5 * limit + 1) >> 1));
    let is_strong = is_filtered & ends(is_smooth)[0] & ends(is_smooth)[1];
    let step: i16x8 = ((q0 - p0) * all(9) - (q1 - p1) * all(3) + all(8)) >> 4;
    let (is_weak, step) = (is_filtered & step.abs().simd_lt(all(10 * limit)), within(step, all(limit)));
    let side = |near @ [a, b, c, _]: [i16x8; 4], other, bend: i16x8, step: i16x8| {
        let reaches_on = is_weak & sum(bend).simd_lt(all((beta + (beta >> 1)) >> 3));
        let further = within((((c + a + all(1)) >> 1) - b + step) >> 1, all(limit >> 1));
        let weak = [clipped(a + (step & is_weak)), clipped(b + (further & reaches_on)), c];
        let strong = strong(near, other, all(limit));
        [
            is_strong.select(strong[0], weak[0]),
            is_strong.select(strong[1], weak[1]),
            is_strong.select(strong[2], weak[2]),
        ]
    };
    let (p, q) = (side([p0, p1, p2, p3], [q0, q1], bend_p, step), side([q0, q1, q2, q3], [p0, p1], bend_q, -step));
    Some([p3, p[2], p[1], p[0], q[0], q[1], q[2], q3])
}

#[inline(always)]
fn filter_chroma([a, b, p1, p0, q0, q1, c, d]: [i16x8; 8], [first, second]: [i16; 2]) -> Option<[i16x8; 8]> {
    let limit = i16x8::from_array([first, first, first, first, second, second, second, second]);
    let step = within((((q0 - p0) << 2) + p1 - q1 + i16x8::splat(4)) >> 3, limit);
    Some([a, b, p1, clipped(p0 + step), clipped(q0 - step), q1, c, d])
}

/// Across the left side of the square at `at` if `AXIS` is 0, and else across its top.
#[inline(never)]
fn across<const AXIS: usize>(plane: &mut Plane, at: usize, filter: impl Fn([i16x8; 8]) -> Option<[i16x8; 8]>) {
    let (at, turn) =
        (at - 4 * [1, plane.stride][AXIS], |lines| if AXIS == 0 { i16x8::transpose(lines) } else { lines });
    if let Some(lines) = filter(turn(plane.load_square(at))) {
        plane.store_square::<8>(at, turn(lines));
    }
}

impl Grid {
    /// The mean quantiser on both sides of a cell's edge, if it has one inside the picture.
    #[inline(always)]
    fn qp<const AXIS: usize>(&self, x: usize, y: usize) -> Option<i32> {
        let at = y * self.columns + x;
        let cell = self.cells.get(at).filter(|cell| x < self.columns && cell.edges[AXIS] && [x, y][AXIS] > 0)?;
        Some((i32::from(cell.qp) + i32::from(self.cells[at - [1, self.columns][AXIS]].qp) + 1) >> 1)
    }

    fn limit(&self, qp: i32) -> i16 {
        LIMITS.get(((qp + 2 + self.limit_offset).min(53) - 18) as usize).map_or(0, |&bound| bound.into())
    }

    fn luma<const AXIS: usize>(&self, plane: &mut Plane) {
        for y in 0..plane.height / 8 {
            for (x, qp) in (0..self.columns).filter_map(|x| Some((x, self.qp::<AXIS>(x, y)?))) {
                let (level, limit) = ((qp + self.beta_offset).min(51) as i16, self.limit(qp));
                if level >= 16 && limit > 0 {
                    let beta = (level - 10).max(2 * level - 38);
                    across::<AXIS>(plane, plane.at(8 * x, 8 * y), |lines| filter_luma(lines, beta, limit));
                }
            }
        }
    }

    /// A chroma square has two cells along each side.
    fn chroma<const AXIS: usize>(&self, plane: &mut Plane, qp_offset: i32) {
        for y in 0..plane.height.div_ceil(8) {
            for x in 0..plane.width.div_ceil(8) {
                let qp = |half: usize| self.qp::<AXIS>(2 * x + half * AXIS, 2 * y + half * (1 - AXIS));
                let limits =
                    [qp(0), qp(1)].map(|qp| qp.map_or(0, |luma_qp| self.limit(chroma_qp(luma_qp + qp_offset))));
                if limits != [0; 2] {
                    across::<AXIS>(plane, plane.at(8 * x, 8 * y), |lines| filter_chroma(lines, limits));
                }
            }
        }
    }

    pub fn filter(&self, [luma, chroma @ ..]: &mut [Plane; 3], qp_offsets: [i32; 2]) {
        self.luma::<0>(luma);
        self.luma::<1>(luma);
        for (plane, offset) in chroma.iter_mut().zip(qp_offsets) {
            self.chroma::<0>(plane, offset);
            self.chroma::<1>(plane, offset);
        }
    }
}

//! Sample adaptive offset (8.7.3).

use super::plane::{Plane, clipped};
use heifer_hevc_dec::syntax::SaoParams;
use std::ops::Range;
use wide::i16x8;

const BANDS: u8 = 1;

/// Adds each offset where `class` gives the number beside it. `class` is told the place and the levels there.
#[inline(never)]
fn add(
    (from, to): (&Plane, &mut Plane),
    [columns, rows]: [Range<usize>; 2],
    offsets: [(i16, i16); 4],
    class: impl Fn(usize, i16x8) -> i16x8,
) {
    let [a, b, c, d] = offsets.map(|(class, offset)| (i16x8::splat(class), i16x8::splat(offset)));
    for y in rows {
        for at in (from.at(columns.start, y)..from.at(columns.end, y)).step_by(8) {
            let levels = from.load(at);
            let classes = class(at, levels);
            let of = |(class, offset): (i16x8, i16x8)| classes.simd_eq(class) & offset;
            to.store::<8>(at, clipped(levels + (of(a) | of(b) | of(c) | of(d))));
        }
    }
}

fn by_edges(from: &Plane, to: &mut Plane, [columns, rows]: [Range<usize>; 2], [a, b, c, d]: [i16; 4], direction: u8) {
    let step = [1, from.stride, from.stride + 1, from.stride - 1][usize::from(direction & 3)];
    // A sample whose neighbour lies outside the picture stays.
    let rows = if direction == 0 { rows } else { rows.start.max(1)..rows.end.min(from.height - 1) };
    let rim = [0, from.width - 1].into_iter().filter(|x| direction != 1 && columns.contains(x));
    let sign = |level: i16x8, other: i16x8| level.simd_lt(other) - level.simd_gt(other);
    let class = |at: usize, level: i16x8| sign(level, from.load(at - step)) + sign(level, from.load(at + step));
    add((from, to), [columns.clone(), rows.clone()], [(-2, a), (-1, b), (1, c), (2, d)], class);
    rim.flat_map(|x| rows.clone().map(move |y| from.at(x, y))).for_each(|at| to.samples[at] = from.samples[at]);
}

/// `blocks` are those of the coding tree, row by row, each with so many of this plane's samples along its side.
pub fn apply(plane: &mut Plane, component: usize, blocks: &[SaoParams], side: usize) {
    if blocks.iter().all(|block| block.type_idx[component] == 0) {
        return;
    }
    let (from, columns) = (plane.clone(), plane.width.div_ceil(side));
    for (at, block) in blocks.iter().enumerate().filter(|(_, block)| block.type_idx[component] != 0) {
        let (x, y, offsets) = (at % columns * side, at / columns * side, block.offsets[component]);
        let area = [x..from.width.min(x + side), y..from.height.min(y + side)];
        if block.type_idx[component] == BANDS {
            let bands = [0, 1, 2, 3]
                .map(|next| ((i16::from(block.band_position[component]) + next) & 31, offsets[next as usize]));
            add((&from, plane), area, bands, |_, levels| levels >> 3);
        } else {
            by_edges(&from, plane, area, offsets, block.eo_class[component]);
        }
    }
}

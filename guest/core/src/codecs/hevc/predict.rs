//! Intra prediction (8.4.4.2), straight into the plane.

use super::plane::{Plane, clipped, load};
use crate::pixels::lanes::{eight, unseen};
use wide::i16x8;

const PLANAR: u8 = 0;
const DC: u8 = 1;
const HORIZONTAL: u8 = 10;
const VERTICAL: u8 = 26;
/// By a mode's distance from the horizontal or the vertical: its slope in 32nds, and 8192 over that.
const SLOPES: [i32; 9] = [0, 2, 5, 9, 13, 17, 21, 26, 32];
const INVERSES: [i32; 9] = [0, 4096, 1638, 910, 630, 482, 390, 315, 256];

/// Where a line has the block's corner. Before it is room for samples from the other line.
const CORNER: usize = 40;

/// The samples along one side of a block, from the corner outwards.
type Line = [i16; 128];

/// These buffers are kept between blocks, which spares clearing them.
pub struct Neighbours {
    /// Above, and to the left.
    raw: [Line; 2],
    smooth: [Line; 2],
}

pub struct Block {
    pub at: usize,
    pub mode: u8,
    pub is_luma: bool,
    /// The samples that are decoded along the top and down the left side, up to twice the block's size.
    pub known: [usize; 2],
    pub may_smooth_strongly: bool,
}

#[inline(always)]
fn put(line: &mut Line, at: usize, levels: i16x8) {
    line[at..at + 8].copy_from_slice(&levels.to_array());
}

#[inline(always)]
fn counting(from: usize) -> i16x8 {
    i16x8::from_array([0, 1, 2, 3, 4, 5, 6, 7]) + i16x8::splat(from as i16)
}

/// Fills a square of `N`, eight by eight. `rows` is given the column and the row that a vector starts at.
#[inline(always)]
fn fill<const N: usize>(plane: &mut Plane, at: usize, is_turned: bool, rows: impl Fn(usize, usize) -> i16x8) {
    for tile in 0..N.div_ceil(8).pow(2) {
        let (x, y) = (tile % N.div_ceil(8) * 8, tile / N.div_ceil(8) * 8);
        let square = eight(|row| if row < N { rows(x, y + row) } else { i16x8::ZERO });
        let (square, x, y) = if is_turned { (i16x8::transpose(square), y, x) } else { (square, x, y) };
        plane.store_square::<N>(at + y * plane.stride + x, square);
    }
}

impl Neighbours {
    pub fn new() -> Self {
        Self { raw: [[0; _]; 2], smooth: [[0; _]; 2] }
    }

    /// A sample that is missing repeats the nearest one that is not (8.4.4.2.2).
    #[inline(always)]
    fn gather<const N: usize>(&mut self, plane: &Plane, at: usize, [above, beside]: [usize; 2]) {
        let ([top, left], (samples, stride)) = (&mut self.raw, (&plane.samples[..], plane.stride));
        let corner = match (above > 0, beside > 0) {
            (true, true) => samples[at - stride - 1],
            (true, false) => samples[at - stride],
            (false, true) => samples[at - 1],
            (false, false) => 128,
        };
        (top[CORNER], left[CORNER]) = (corner, corner);
        (0..above).step_by(8).for_each(|x| put(top, CORNER + 1 + x % 64, plane.load(at - stride + x)));
        for y in (0..beside).step_by(4) {
            let column = &samples[at + y * stride - 1..];
            left[CORNER + 1 + y % 64..][..4].copy_from_slice(&[
                column[0],
                column[stride],
                column[2 * stride],
                column[3 * stride],
            ]);
        }
        for (line, known) in [(top, above), (left, beside)] {
            let last = i16x8::splat(line[CORNER + known]);
            (known..2 * N).step_by(8).for_each(|from| put(line, CORNER + 1 + from, last));
        }
    }

    /// 8.4.4.2.3.
    #[inline(always)]
    fn smoothen<const N: usize>(&mut self, may_be_strong: bool) {
        let is_straight = |line: &Line| (line[CORNER] + line[CORNER + 2 * N] - 2 * line[CORNER + N]).abs() < 8;
        let is_strong = N == 32 && may_be_strong && self.raw.iter().all(is_straight);
        let [top, left] = &self.raw;
        let corner =
            if is_strong { top[CORNER] } else { (top[CORNER + 1] + 2 * top[CORNER] + left[CORNER + 1] + 2) >> 2 };
        let one = unseen(1);
        for (raw, smooth) in self.raw.iter().zip(&mut self.smooth) {
            let (first, last) = (i16x8::splat(raw[CORNER]), i16x8::splat(raw[CORNER + 2 * N]));
            for from in (CORNER + 1..CORNER + 2 * N).step_by(8) {
                let levels = match is_strong {
                    true => ((first << 6) + counting(from - CORNER) * (last - first) + i16x8::splat(32)) >> 6,
                    false => {
                        (load(raw, from - one) + (load(raw, from) << 1) + load(raw, from + one) + i16x8::splat(2)) >> 2
                    }
                };
                put(smooth, from, levels);
            }
            (smooth[CORNER], smooth[CORNER + 2 * N]) = (corner, raw[CORNER + 2 * N]);
        }
    }

    #[inline(never)]
    pub fn predict<const N: usize>(&mut self, plane: &mut Plane, block: &Block) {
        self.gather::<N>(plane, block.at, block.known);
        let off_axis = block.mode.abs_diff(HORIZONTAL).min(block.mode.abs_diff(VERTICAL));
        let is_smoothed = block.is_luma && block.mode != DC && N > 4 && off_axis > [7, 1, 0][N / 16];
        if is_smoothed {
            self.smoothen::<N>(block.may_smooth_strongly);
        }
        let ([top, left], has_edge) =
            (if is_smoothed { &mut self.smooth } else { &mut self.raw }, block.is_luma && N < 32);
        match block.mode {
            PLANAR => planar::<N>(plane, block.at, top, left),
            DC => flat::<N>(plane, block.at, [top, left], has_edge),
            mode @ ..18 => {
                angular::<N>(plane, block.at, (left, top), i32::from(HORIZONTAL) - i32::from(mode), true, has_edge)
            }
            mode => angular::<N>(plane, block.at, (top, left), i32::from(mode) - i32::from(VERTICAL), false, has_edge),
        }
    }
}

fn planar<const N: usize>(plane: &mut Plane, at: usize, top: &Line, left: &Line) {
    let (size, [right, bottom]) = (i16x8::splat(N as i16), [top, left].map(|line| i16x8::splat(line[CORNER + 1 + N])));
    fill::<N>(plane, at, false, |x, y| {
        let (beside, above) = (i16x8::splat(left[CORNER + 1 + y]), load(top, CORNER + 1 + x));
        let slopes = counting(x + 1) * (right - beside) + i16x8::splat(y as i16 + 1) * (bottom - above);
        (slopes + ((beside + above) << N.ilog2()) + size) >> (N.ilog2() + 1)
    });
}

fn flat<const N: usize>(plane: &mut Plane, at: usize, [top, left]: [&Line; 2], has_edge: bool) {
    let sum = |line: &Line| line[CORNER + 1..][..N].iter().sum::<i16>();
    let mean = (sum(top) + sum(left) + N as i16) >> (N.ilog2() + 1);
    fill::<N>(plane, at, false, |_, _| i16x8::splat(mean));
    if has_edge {
        for x in (0..N).step_by(8) {
            plane.store::<N>(at + x, (load(top, CORNER + 1 + x) + i16x8::splat(3 * mean + 2)) >> 2);
        }
        (1..N).for_each(|y| plane.samples[at + y * plane.stride] = (left[CORNER + 1 + y] + 3 * mean + 2) >> 2);
        plane.samples[at] = (top[CORNER + 1] + left[CORNER + 1] + 2 * mean + 2) >> 2;
    }
}

/// Downwards from the `main` line, and then turned if that lies on the left. `tilt` counts modes from straight down.
fn angular<const N: usize>(
    plane: &mut Plane,
    at: usize,
    (main, side): (&mut Line, &Line),
    tilt: i32,
    is_turned: bool,
    has_edge: bool,
) {
    let distance = (tilt.unsigned_abs() as usize).min(8);
    let slope = SLOPES[distance] * tilt.signum();
    for back in 1..-((N as i32 * slope) >> 5) {
        main[CORNER - back as usize] = side[CORNER + ((back * INVERSES[distance] + 128) >> 8) as usize];
    }
    let one = unseen(1);
    fill::<N>(plane, at, is_turned, |x, y| {
        let shift = (y as i32 + 1) * slope;
        let from = ((CORNER + 1 + x) as i32 + (shift >> 5)) as usize % 128;
        let (near, far) = (load(main, from), load(main, from + one));
        near + (((far - near) * i16x8::splat(shift as i16 & 31) + i16x8::splat(16)) >> 5)
    });
    if has_edge && tilt == 0 {
        let step = if is_turned { 1 } else { plane.stride };
        for from in (0..N).step_by(8) {
            let rise: i16x8 = (load(side, CORNER + 1 + from) - i16x8::splat(side[CORNER])) >> 1;
            let edge = clipped(i16x8::splat(main[CORNER + 1]) + rise).to_array();
            (0..N.min(8)).for_each(|along| plane.samples[at + (from + along) * step] = edge[along]);
        }
    }
}

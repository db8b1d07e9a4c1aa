//! One image's rows, and what a pixel's neighbours say of it. The anti-aliasing detector is Vyšniauskas's (2009).

use super::colour::{Pixel, opaque_rank, rank};
use super::steps::Step;
use super::strip::{self, Strip};

use crate::pixels::lanes::eight;
use std::ops::Range;

/// Equal-sized rows of RGB or RGBA pixels.
pub struct Plane<'a> {
    pub rows: Vec<&'a [u8]>,
    pub width: usize,
    pub channels: usize,
}

impl Plane<'_> {
    /// The part that is still in view after a step, or with `is_source` the part that comes into view.
    pub fn overlap(&self, (right, down): Step, is_source: bool) -> Self {
        let [left, top] = [right, down].map(|by| (if is_source { -by } else { by }).max(0) as usize);
        let (width, height) = (self.width - right.unsigned_abs(), self.rows.len() - down.unsigned_abs());
        let rows = self.rows[top..][..height].iter().map(|row| &row[left * self.channels..][..width * self.channels]);
        Self { rows: rows.collect(), width, channels: self.channels }
    }

    /// Left to the compiler it stays a call, which takes a third of a screenshot's diff.
    #[inline(always)]
    pub fn at(&self, x: usize, y: usize) -> Pixel {
        if self.channels == 4 {
            return self.rows[y].as_chunks().0[x];
        }
        let [red, green, blue] = self.rows[y].as_chunks().0[x];
        [red, green, blue, 255]
    }

    #[inline(always)]
    pub fn strip(&self, x: usize, y: usize) -> Strip {
        Strip::of(&self.rows[y][x * self.channels..], self.channels)
    }

    /// Finds pixels of a strip that equal those beside and above them. Three equal neighbours rule out smoothing.
    #[inline(always)]
    pub fn level_ground(&self, left: usize, y: usize) -> u32 {
        if left == 0 || y == 0 || left + strip::LENGTH >= self.width {
            return 0;
        }
        let here = self.strip(left, y);
        let unlike = |x: usize, y: usize| here.unequal(self.strip(x, y));
        !(unlike(left - 1, y) | unlike(left + 1, y) | unlike(left, y - 1))
    }

    /// Says for each cell of these rows whether any pixel is more than so many levels from its first. A cell takes in
    /// the pixel before it and the one after it.
    pub fn varying_cells(&self, rows: Range<usize>, levels: u8) -> Vec<bool> {
        let starts = (0..self.width).step_by(strip::LENGTH);
        let mut even: Vec<_> = starts.map(|left| (left, self.at(left.saturating_sub(1), rows.start))).collect();
        let mut varies = vec![true; even.len()];
        // Equal rows are stored once, and blank ones mostly follow each other.
        let is_new = |&y: &usize| y == rows.start || !std::ptr::eq(self.rows[y], self.rows[y - 1]);
        for y in rows.clone().filter(is_new) {
            even.retain(|&(left, corner)| {
                let beyond = |x: usize| {
                    self.strip(x, y).beyond(Strip::filled(corner), [levels; 4]) & strip::first(self.width - x)
                };
                beyond(left.saturating_sub(1)) | beyond(left + 1) == 0
            });
        }
        even.iter().for_each(|(left, _)| varies[left / strip::LENGTH] = false);
        varies
    }

    #[inline(always)]
    pub fn word(&self, x: usize, y: usize) -> u32 {
        u32::from_le_bytes(self.at(x, y))
    }

    /// Gives a pixel between the two beside it.
    #[inline(always)]
    fn three(&self, x: usize, y: usize) -> [u32; 3] {
        const OPAQUE: u32 = 0xff00_0000;
        let word = |run: &[u8], at: usize| u32::from_le_bytes(*run[at..].first_chunk().expect("it is within the run"));
        if self.channels == 4 {
            let run = &self.rows[y][4 * x - 4..][..12];
            return [word(run, 0), word(run, 4), word(run, 8)];
        }
        let run = &self.rows[y][3 * x - 3..][..9];
        [word(run, 0) | OPAQUE, word(run, 3) | OPAQUE, word(run, 5) >> 8 | OPAQUE]
    }

    #[inline(always)]
    fn around(&self, x: usize, y: usize) -> Around {
        if x == 0 || y == 0 || x + 1 == self.width || y + 1 == self.rows.len() {
            return self.around_edge(x, y);
        }
        let ([a, b, c], [d, centre, e], [f, g, h]) = (self.three(x, y - 1), self.three(x, y), self.three(x, y + 1));
        Around { centre, pixels: [a, d, f, b, g, c, e, h], stand_ins: 0 }
    }

    /// Gives the place of each neighbour that there is.
    fn neighbours(&self, x: usize, y: usize) -> [Option<(usize, usize)>; 8] {
        let places = AROUND.map(|(right, down)| (x.wrapping_add_signed(right), y.wrapping_add_signed(down)));
        places.map(|(x, y)| (x < self.width && y < self.rows.len()).then_some((x, y)))
    }

    #[cold]
    fn around_edge(&self, x: usize, y: usize) -> Around {
        let (centre, places) = (self.word(x, y), self.neighbours(x, y));
        let pixels = places.map(|place| place.map_or(centre, |(x, y)| self.word(x, y)));
        // The edge itself counts as one equal neighbour.
        Around { centre, pixels, stand_ins: places.iter().filter(|place| place.is_none()).count() as u32 - 1 }
    }

    /// Of a pixel and its neighbours.
    pub fn mean(&self, x: usize, y: usize) -> Pixel {
        let (mut sums, mut count) = ([0; 4], 0);
        for (x, y) in self.neighbours(x, y).into_iter().flatten().chain([(x, y)]) {
            sums.iter_mut().zip(self.at(x, y)).for_each(|(sum, level)| *sum += u32::from(level));
            count += 1;
        }
        sums.map(|sum| (sum / count) as u8)
    }

    #[inline(never)]
    fn has_many_siblings(&self, x: usize, y: usize) -> bool {
        self.around(x, y).has_many_siblings()
    }

    /// Whether the pixel is on a slope between a darker and a brighter one, one of which lies in
    /// an even area of both images.
    #[inline(never)]
    pub fn is_anti_aliased(&self, other: &Self, x: usize, y: usize) -> bool {
        let is_even = |at: usize| {
            let (x, y) = (x.wrapping_add_signed(AROUND[at].0), y.wrapping_add_signed(AROUND[at].1));
            self.has_many_siblings(x, y) && other.has_many_siblings(x, y)
        };
        self.around(x, y).ends_of_slope().is_some_and(|[dark, bright]| is_even(dark) || is_even(bright))
    }
}

/// These are the steps to a pixel's neighbours, column by column, which decides ties.
pub const AROUND: [Step; 8] = [(-1, -1), (-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0), (1, 1)];

/// A pixel and its neighbours, each as one word. The pixel stands in for those beyond the edge.
struct Around {
    centre: u32,
    pixels: [u32; 8],
    /// So many of those must not count as equal to it.
    stand_ins: u32,
}

#[inline(always)]
fn folded<T>([a, b, c, d, e, f, g, h]: [T; 8], join: impl Fn(T, T) -> T) -> T {
    join(join(join(a, b), join(c, d)), join(join(e, f), join(g, h)))
}

impl Around {
    #[inline(always)]
    fn are_many(&self, is_equal: impl Fn(usize) -> bool) -> bool {
        folded(eight(|at| u32::from(is_equal(at))), |a, b| a + b) > 2 + self.stand_ins
    }

    #[inline(always)]
    fn has_many_siblings(&self) -> bool {
        self.are_many(|at| self.pixels[at] == self.centre)
    }

    /// Gives the darkest neighbour and the brightest, if the pixel lies between them and few are as bright as it is.
    #[inline(always)]
    fn ends_of_slope(&self) -> Option<[usize; 2]> {
        (!self.has_many_siblings()).then_some(())?;
        let is_opaque = (self.centre & folded(self.pixels, |a, b| a & b)) >> 24 == 255;
        let (centre, ranks) = match is_opaque {
            true => (opaque_rank(self.centre), eight(|at| opaque_rank(self.pixels[at]))),
            false => (rank(self.centre), eight(|at| rank(self.pixels[at]))),
        };
        // The lowest bits hold the neighbour's number, so that the first one wins a tie.
        let darkest = folded(eight(|at| ranks[at] << 3 | at as u64), u64::min);
        let brightest = folded(eight(|at| ranks[at] << 3 | (7 - at) as u64), u64::max);
        let is_slope = darkest >> 3 < centre && brightest >> 3 > centre && !self.are_many(|at| ranks[at] == centre);
        is_slope.then_some([darkest as usize % 8, 7 - brightest as usize % 8])
    }
}

//! pixelmatch 6's verdict on a pixel: YIQ distance on white (Kotsarenko and Ramos, 2010), and
//! the anti-aliasing detector of Vyšniauskas (2009).

use super::Mark;
use super::marks::Marks;
use super::steps::Step;
use crate::api::{Region, Size};
use crate::pixels::lanes::{bytes, covering, eight};
use std::ops::Range;
use wide::u8x16;

pub type Pixel = [u8; 4];

/// Equal-sized rows of RGB or RGBA pixels.
pub struct Plane<'a> {
    pub rows: Vec<&'a [u8]>,
    pub width: usize,
    pub channels: usize,
}

impl Plane<'_> {
    /// The part that is still in view after a step, or with `is_source` the part that comes into view.
    fn overlap(&self, (right, down): Step, is_source: bool) -> Self {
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

    fn run(&self, columns: Range<usize>, y: usize) -> &[u8] {
        &self.rows[y][columns.start * self.channels..columns.end * self.channels]
    }

    /// Says whether any pixel of the area is more than so many levels from its first.
    pub fn varies(&self, area: Region, levels: u8) -> bool {
        let ([left, top, right, bottom], channels) = (area.edges(), self.channels);
        let corner = self.at(left, top);
        let stands_out = |pixel: &[u8]| pixel.iter().zip(corner).any(|(a, b)| a.abs_diff(b) > levels);
        // Equal rows are stored once, and blank ones mostly follow each other.
        let mut new_rows = (top..bottom).filter(|&y| y == top || !std::ptr::eq(self.rows[y], self.rows[y - 1]));
        new_rows.any(|y| {
            let run = self.run(left..right, y);
            let is_flat = are_equal(&run[channels..], &run[..run.len() - channels]);
            (if is_flat { &run[..channels] } else { run }).chunks_exact(channels).any(stands_out)
        })
    }

    #[inline(always)]
    fn word(&self, x: usize, y: usize) -> u32 {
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
    fn mean(&self, x: usize, y: usize) -> Pixel {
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
    fn is_anti_aliased(&self, other: &Self, x: usize, y: usize) -> bool {
        let is_even = |at: usize| {
            let (x, y) = (x.wrapping_add_signed(AROUND[at].0), y.wrapping_add_signed(AROUND[at].1));
            self.has_many_siblings(x, y) && other.has_many_siblings(x, y)
        };
        self.around(x, y).ends_of_slope().is_some_and(|[dark, bright]| is_even(dark) || is_even(bright))
    }
}

/// These are the steps to a pixel's neighbours, column by column, which decides ties.
const AROUND: [Step; 8] = [(-1, -1), (-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0), (1, 1)];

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

/// Orders pixels as `brightness` does. Whole numbers are compared without a branch.
#[inline(never)]
fn rank(pixel: u32) -> u64 {
    (brightness(on_white(pixel.to_le_bytes())) * (1u64 << 52) as f64) as u64
}

/// Does the same for opaque pixels, no two of which have the same rank.
#[inline(always)]
fn opaque_rank(pixel: u32) -> u64 {
    let [red, green, blue, _] = pixel.to_le_bytes();
    29_889_531 * u64::from(red) + 58_662_247 * u64::from(green) + 11_448_223 * u64::from(blue)
}

/// Of two runs of one length. The sandbox's own `memcmp` goes byte by byte.
#[inline]
fn are_equal(a: &[u8], b: &[u8]) -> bool {
    let same = |(&a, &b): (&[u8; 16], &[u8; 16])| u8x16::from_array(a) == u8x16::from_array(b);
    let Some(ends) = a.last_chunk().zip(b.last_chunk()) else { return a == b };
    a.as_chunks().0.iter().zip(b.as_chunks().0).all(same) && same(ends)
}

/// Says whether no two bytes of these runs differ by more than `slack`.
#[inline]
fn are_near(a: &[u8], b: &[u8], slack: u8x16) -> bool {
    let is_near = |at: usize| {
        let (a, b) = (bytes(&a[at..]), bytes(&b[at..]));
        (a.max(b) - a.min(b)).saturating_sub(slack) == u8x16::ZERO
    };
    a.len() >= 16 && covering(a.len(), 16).all(is_near)
}

#[inline(always)]
fn on_white([r, g, b, a]: Pixel) -> [f64; 3] {
    let blended = |level: u8| 255.0 + (f64::from(level) - 255.0) * (f64::from(a) / 255.0);
    if a == 255 { [r.into(), g.into(), b.into()] } else { [blended(r), blended(g), blended(b)] }
}

#[inline]
fn brightness([r, g, b]: [f64; 3]) -> f64 {
    r * 0.298_895_31 + g * 0.586_622_47 + b * 0.114_482_23
}

#[inline]
fn distance(p: Pixel, q: Pixel) -> f64 {
    let yiq = |rgb @ [r, g, b]: [f64; 3]| {
        (
            brightness(rgb),
            r * 0.595_977_99 - g * 0.274_176_10 - b * 0.321_801_89,
            r * 0.211_470_17 - g * 0.522_617_11 + b * 0.311_146_94,
        )
    };
    let (p, q) = (yiq(on_white(p)), yiq(on_white(q)));
    let (y, i, q) = (p.0 - q.0, p.1 - q.1, p.2 - q.2);
    0.5053 * y * y + 0.299 * i * i + 0.1957 * q * q
}

pub struct Judge<'a> {
    pub a: Plane<'a>,
    pub b: Plane<'a>,
    pub threshold: f64,
    pub include_aa: bool,
    /// This says whether JPEG's ringing counts as faint. Content that moved is compressed differently in its new place.
    pub allows_ringing: bool,
}

impl Judge<'_> {
    /// The largest distance that two colours can have.
    const FARTHEST: f64 = 35215.0;

    /// Equally opaque colours that are this near in every channel cannot be further apart than the threshold.
    #[inline(always)]
    fn faint_levels(&self) -> f64 {
        255.0 * self.threshold - 1.0
    }

    /// Judges two colours, wherever they are.
    #[inline(always)]
    pub fn colours(&self, p: Pixel, q: Pixel) -> Option<Mark> {
        if p == q {
            return None;
        }
        let widest = p[0].abs_diff(q[0]).max(p[1].abs_diff(q[1])).max(p[2].abs_diff(q[2]));
        if p[3] & q[3] == 255 && f64::from(widest) <= self.faint_levels() {
            return Some(Mark::Faint);
        }
        match distance(p, q) {
            apart if apart > Self::FARTHEST * self.threshold * self.threshold => Some(Mark::Changed),
            _ if f64::from(p[3].abs_diff(q[3])) > 255.0 * self.threshold => Some(Mark::Alpha),
            apart => (apart > 0.0).then_some(Mark::Faint),
        }
    }

    #[inline(always)]
    pub fn pixel(&self, x: usize, y: usize) -> Option<Mark> {
        let is_smoothing = || self.a.is_anti_aliased(&self.b, x, y) || self.b.is_anti_aliased(&self.a, x, y);
        match self.colours(self.a.at(x, y), self.b.at(x, y)) {
            Some(Mark::Changed) if self.allows_ringing && self.is_ringing(x, y) => Some(Mark::Faint),
            Some(Mark::Changed) if !self.include_aa && is_smoothing() => Some(Mark::AntiAliased),
            mark => mark,
        }
    }

    /// Ringing is lighter and darker in turn, so unlike a stroke it averages out over the pixels around.
    #[inline(never)]
    fn is_ringing(&self, x: usize, y: usize) -> bool {
        /// Multiples of the threshold: for the pixel itself, which quality 60 stays under, and for that average.
        const PEAK: f64 = 4.0;
        const AVERAGE: f64 = 0.8;
        let is_within = |times: f64, p, q| distance(p, q) <= Self::FARTHEST * (times * self.threshold).powi(2);
        is_within(PEAK, self.a.at(x, y), self.b.at(x, y)) && is_within(AVERAGE, self.a.mean(x, y), self.b.mean(x, y))
    }

    /// Says whether the pixels around this one all grew lighter or all darker, which compression does not cause.
    pub fn is_toned(&self, x: usize, y: usize) -> bool {
        /// This is half a JPEG block.
        const REACH: isize = 4;
        /// This is four levels, as `opaque_rank` counts.
        const LEAST: i64 = 400_000_000;
        let lightness = |pixel: u32| match pixel >> 24 {
            255 => opaque_rank(pixel) as i64,
            _ => (brightness(on_white(pixel.to_le_bytes())) * 1e8) as i64,
        };
        let change = |x: usize, y: usize| lightness(self.b.word(x, y)) - lightness(self.a.word(x, y));
        let here = change(x, y);
        if here.abs() < LEAST {
            return false;
        }
        AROUND.iter().all(|&(right, down)| {
            let x = x.saturating_add_signed(right * REACH).min(self.a.width - 1);
            let y = y.saturating_add_signed(down * REACH).min(self.a.rows.len() - 1);
            change(x, y) * here.signum() >= LEAST
        })
    }

    pub fn marks(&self) -> Marks {
        let mut marks = Marks::new(Size::new(self.b.width, self.b.rows.len()));
        (0..self.b.rows.len()).for_each(|y| self.row(y, |x, mark| marks.put(x, y, mark as u8)));
        marks
    }

    /// `step` is shorter than the sides.
    pub fn stepped(&self, step: Step) -> Stepped<'_> {
        let judge = Judge { a: self.a.overlap(step, true), b: self.b.overlap(step, false), ..*self };
        let levels = self.faint_levels() as u8;
        let slack =
            u8x16::from_array(std::array::from_fn(|at| if self.a.channels == 4 && at % 4 == 3 { 0 } else { levels }));
        Stepped { judge, slack, corner: [step.0, step.1].map(|by| by.max(0) as usize) }
    }

    /// Calls `mark` for each pixel of the row that differs, skipping equal runs.
    pub fn row(&self, y: usize, mut mark: impl FnMut(usize, Mark)) {
        const RUN: usize = 16;
        let (a, b, step) = (self.a.rows[y], self.b.rows[y], RUN * self.a.channels);
        if std::ptr::eq(a, b) {
            return;
        }
        for (run, (a, b)) in a.chunks(step).zip(b.chunks(step)).enumerate() {
            if !are_equal(a, b) {
                for x in run * RUN..(run * RUN + RUN).min(self.a.width) {
                    if let Some(verdict) = self.pixel(x, y) {
                        mark(x, verdict);
                    }
                }
            }
        }
    }
}

/// Holds each pixel of the second image against the one that a step would have brought there.
pub struct Stepped<'a> {
    judge: Judge<'a>,
    corner: [usize; 2],
    /// These are the faint levels for each byte of a run of pixels, and none for opacity.
    slack: u8x16,
}

impl Stepped<'_> {
    /// Says at a glance that these pixels of a row lie within both images, and that none has changed by the threshold.
    pub fn is_near(&self, columns: Range<usize>, y: usize) -> bool {
        let (Judge { a, b, .. }, [left, top]) = (&self.judge, self.corner);
        let is_within = columns.start >= left && columns.end - left <= b.width && y.wrapping_sub(top) < b.rows.len();
        is_within && {
            let span = columns.start - left..columns.end - left;
            are_near(a.run(span.clone(), y - top), b.run(span, y - top), self.slack)
        }
    }

    /// 0 or a `Mark`. None if either pixel is outside its image.
    #[inline]
    pub fn pixel(&self, x: usize, y: usize) -> Option<u8> {
        let (x, y) = (x.wrapping_sub(self.corner[0]), y.wrapping_sub(self.corner[1]));
        (x < self.judge.b.width && y < self.judge.b.rows.len())
            .then(|| self.judge.pixel(x, y).map_or(0, |verdict| verdict as u8))
    }
}

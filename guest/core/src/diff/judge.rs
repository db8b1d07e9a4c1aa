//! pixelmatch 6's verdict on a pixel: YIQ distance on white (Kotsarenko and Ramos, 2010), and
//! the anti-aliasing detector of Vyšniauskas (2009).

use super::Mark;
use super::marks::Marks;
use super::steps::Step;
use crate::api::{Region, Size};
use std::ops::Range;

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

    /// Column by column, which decides ties; and 1 if the pixel is on the edge.
    #[inline]
    fn neighbours(&self, x: usize, y: usize) -> (impl Iterator<Item = (usize, usize)>, u32) {
        const STEPS: [(isize, isize); 8] = [(-1, -1), (-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0), (1, 1)];
        let (width, height) = (self.width, self.rows.len());
        let around = STEPS.iter().map(move |&(dx, dy)| (x.wrapping_add_signed(dx), y.wrapping_add_signed(dy)));
        (
            around.filter(move |&(x, y)| x < width && y < height),
            u32::from(x == 0 || y == 0 || x + 1 == width || y + 1 == height),
        )
    }

    /// Of a pixel and its neighbours.
    fn mean(&self, x: usize, y: usize) -> Pixel {
        let (mut sums, mut count) = ([0; 4], 0);
        for (x, y) in self.neighbours(x, y).0.chain([(x, y)]) {
            sums.iter_mut().zip(self.at(x, y)).for_each(|(sum, level)| *sum += u32::from(level));
            count += 1;
        }
        sums.map(|sum| (sum / count) as u8)
    }

    fn has_many_siblings(&self, (x, y): (usize, usize)) -> bool {
        let (centre, (around, edge)) = (self.at(x, y), self.neighbours(x, y));
        around.filter(|&(x, y)| self.at(x, y) == centre).nth(2 - edge as usize).is_some()
    }

    /// Whether the pixel is on a slope between a darker and a brighter one, one of which lies in
    /// an even area of both images.
    fn is_anti_aliased(&self, other: &Self, x: usize, y: usize) -> bool {
        let (centre, (around, mut equal)) = (self.at(x, y), self.neighbours(x, y));
        let own_brightness = brightness(on_white(centre));
        let (mut darkest, mut brightest) = ((0.0, None), (0.0, None));
        for (x, y) in around {
            let pixel = self.at(x, y);
            let delta = if pixel == centre { 0.0 } else { own_brightness - brightness(on_white(pixel)) };
            if delta == 0.0 {
                equal += 1;
                if equal > 2 {
                    return false;
                }
            } else if delta < brightest.0 {
                brightest = (delta, Some((x, y)));
            } else if delta > darkest.0 {
                darkest = (delta, Some((x, y)));
            }
        }
        let is_even = |at| self.has_many_siblings(at) && other.has_many_siblings(at);
        darkest.1.zip(brightest.1).is_some_and(|(dark, bright)| is_even(dark) || is_even(bright))
    }
}

/// Of two runs of one length. The sandbox's own `memcmp` goes byte by byte.
#[inline]
fn are_equal(a: &[u8], b: &[u8]) -> bool {
    let same = |(&a, &b): (&[u8; 16], &[u8; 16])| wide::u8x16::from_array(a) == wide::u8x16::from_array(b);
    let Some(ends) = a.last_chunk().zip(b.last_chunk()) else { return a == b };
    a.as_chunks().0.iter().zip(b.as_chunks().0).all(same) && same(ends)
}

#[inline]
fn on_white([r, g, b, a]: Pixel) -> [f64; 3] {
    let rgb = [f64::from(r), f64::from(g), f64::from(b)];
    if a == 255 { rgb } else { rgb.map(|v| 255.0 + (v - 255.0) * (f64::from(a) / 255.0)) }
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

    /// Judges two colours, wherever they are.
    #[inline]
    pub fn colours(&self, p: Pixel, q: Pixel) -> Option<Mark> {
        if p == q {
            return None;
        }
        match distance(p, q) {
            apart if apart > Self::FARTHEST * self.threshold * self.threshold => Some(Mark::Changed),
            _ if f64::from(p[3].abs_diff(q[3])) > 255.0 * self.threshold => Some(Mark::Alpha),
            apart => (apart > 0.0).then_some(Mark::Faint),
        }
    }

    #[inline]
    pub fn pixel(&self, x: usize, y: usize) -> Option<Mark> {
        let is_smoothing = || self.a.is_anti_aliased(&self.b, x, y) || self.b.is_anti_aliased(&self.a, x, y);
        match self.colours(self.a.at(x, y), self.b.at(x, y)) {
            Some(Mark::Changed) if self.allows_ringing && self.is_ringing(x, y) => Some(Mark::Faint),
            Some(Mark::Changed) if !self.include_aa && is_smoothing() => Some(Mark::AntiAliased),
            mark => mark,
        }
    }

    /// Ringing is lighter and darker in turn, so unlike a stroke it averages out over the pixels around.
    fn is_ringing(&self, x: usize, y: usize) -> bool {
        /// Multiples of the threshold: for the pixel itself, which quality 60 stays under, and for that average.
        const PEAK: f64 = 4.0;
        const AVERAGE: f64 = 0.8;
        let is_within = |times: f64, p, q| distance(p, q) <= Self::FARTHEST * (times * self.threshold).powi(2);
        is_within(PEAK, self.a.at(x, y), self.b.at(x, y)) && is_within(AVERAGE, self.a.mean(x, y), self.b.mean(x, y))
    }

    /// Says whether the pixels around this one all grew lighter or all darker, which compression does not cause.
    pub fn is_toned(&self, x: usize, y: usize) -> bool {
        /// Half a JPEG block, and levels.
        const REACH: isize = 4;
        const LEAST: f64 = 4.0;
        let change = |(right, down): Step| {
            let x = x.saturating_add_signed(right * REACH).min(self.a.width - 1);
            let y = y.saturating_add_signed(down * REACH).min(self.a.rows.len() - 1);
            brightness(on_white(self.b.at(x, y))) - brightness(on_white(self.a.at(x, y)))
        };
        let here = change((0, 0));
        let around = [(-1, -1), (0, -1), (1, -1), (-1, 0), (1, 0), (-1, 1), (0, 1), (1, 1)];
        here.abs() >= LEAST && around.into_iter().all(|step| change(step) * here.signum() >= LEAST)
    }

    pub fn marks(&self) -> Marks {
        let mut marks = Marks::new(Size::new(self.b.width, self.b.rows.len()));
        (0..self.b.rows.len()).for_each(|y| self.row(y, |x, mark| marks.put(x, y, mark as u8)));
        marks
    }

    /// `step` is shorter than the sides.
    pub fn stepped(&self, step: Step) -> Stepped<'_> {
        let judge = Judge { a: self.a.overlap(step, true), b: self.b.overlap(step, false), ..*self };
        Stepped { judge, corner: [step.0, step.1].map(|by| by.max(0) as usize) }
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
}

impl Stepped<'_> {
    /// Says whether these pixels of a row lie within both images, and are equal there.
    pub fn is_same(&self, columns: Range<usize>, y: usize) -> bool {
        let (Judge { a, b, .. }, [left, top]) = (&self.judge, self.corner);
        let is_within = columns.start >= left && columns.end - left <= b.width && y.wrapping_sub(top) < b.rows.len();
        is_within && {
            let span = columns.start - left..columns.end - left;
            are_equal(a.run(span.clone(), y - top), b.run(span, y - top))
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

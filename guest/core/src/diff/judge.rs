//! pixelmatch 6's verdict on a pixel.

use super::Mark;
use super::colour::{Pixel, brightness, distance, on_white, opaque_rank};
use super::marks::Marks;
use super::plane::{AROUND, Plane, are_equal};
use super::steps::Step;
use crate::api::Size;
use crate::pixels::lanes::{bytes, covering};
use std::ops::Range;
use wide::u8x16;

/// Says whether no two bytes of these runs differ by more than `slack`.
#[inline]
fn are_near(a: &[u8], b: &[u8], slack: u8x16) -> bool {
    let is_near = |at: usize| {
        let (a, b) = (bytes(&a[at..]), bytes(&b[at..]));
        (a.max(b) - a.min(b)).saturating_sub(slack) == u8x16::ZERO
    };
    a.len() >= 16 && covering(a.len(), 16).all(is_near)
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
        let (mut marks, mut line) = (Marks::new(Size::new(self.b.width, self.b.rows.len())), vec![0; self.b.width]);
        for (y, row) in marks.rows.iter_mut().enumerate() {
            let mut is_marked = false;
            self.row(y, |x, mark| (line[x], is_marked) = (mark as u8, true));
            if is_marked {
                *row = std::mem::replace(&mut line, vec![0; self.b.width]);
            }
        }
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

    /// Gives a pixel's place in the part that both images have, if it lies there.
    #[inline]
    pub fn place(&self, x: usize, y: usize) -> Option<(usize, usize)> {
        let (x, y) = (x.wrapping_sub(self.corner[0]), y.wrapping_sub(self.corner[1]));
        (x < self.judge.b.width && y < self.judge.b.rows.len()).then_some((x, y))
    }

    /// 0 or a `Mark`. None if either pixel is outside its image.
    #[inline(always)]
    pub fn pixel(&self, x: usize, y: usize) -> Option<u8> {
        let (x, y) = self.place(x, y)?;
        Some(self.judge.pixel(x, y).map_or(0, |verdict| verdict as u8))
    }
}

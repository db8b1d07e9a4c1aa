//! pixelmatch 6's verdict on a pixel.

use super::Mark;
use super::colour::{Pixel, brightness, distance, on_white, opaque_rank, rough_distances};
use super::marks::Marks;
use super::plane::{AROUND, Plane};
use super::steps::Step;
use super::strip::{self, Strip};
use crate::api::Size;
use crate::pixels::lanes::four;
use wide::{f32x4, u8x16};

/// Gives each mark to the pixels whose bits are set, in the strip of a line that starts at `left`.
#[inline(always)]
fn write(line: &mut [u8], left: usize, marks: [(u32, Mark); 2]) {
    let [first, second] = marks.map(|(bits, mark)| strip::spread(bits) & u8x16::splat(mark as u8));
    strip::store((first | second).to_array(), &mut line[left..]);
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
        match self.colours(self.a.at(x, y), self.b.at(x, y)) {
            Some(Mark::Changed) => Some(self.far_pixel(x, y)),
            mark => mark,
        }
    }

    /// Judges a pixel whose colours are further apart than the threshold.
    #[inline(always)]
    fn far_pixel(&self, x: usize, y: usize) -> Mark {
        let is_smoothing = || self.a.is_anti_aliased(&self.b, x, y) || self.b.is_anti_aliased(&self.a, x, y);
        if self.allows_ringing && self.is_ringing(x, y) {
            Mark::Faint
        } else if !self.include_aa && is_smoothing() {
            Mark::AntiAliased
        } else {
            Mark::Changed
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

    /// Gives what a pixel may differ by in each channel and still not have changed.
    #[inline(always)]
    fn slack(&self) -> Pixel {
        let levels = self.faint_levels() as u8;
        [levels, levels, levels, 0]
    }

    pub fn marks(&self) -> Marks {
        let mut marks = Marks::new(Size::new(self.b.width, self.b.rows.len()));
        let mut line = vec![0; self.b.width];
        for (y, row) in marks.rows.iter_mut().enumerate() {
            if self.mark_row(y, &mut line) {
                *row = std::mem::replace(&mut line, vec![0; self.b.width]);
            }
        }
        marks
    }

    /// Writes the marks of a row into a blank `line`, and says whether there are any.
    fn mark_row(&self, y: usize, line: &mut [u8]) -> bool {
        if std::ptr::eq(self.a.rows[y], self.b.rows[y]) {
            return false;
        }
        let (slack, mut marked) = (self.slack(), 0);
        for left in (0..line.len()).step_by(strip::LENGTH) {
            let (a, b) = (self.a.strip(left, y), self.b.strip(left, y));
            let unequal = a.unequal(b);
            if unequal == 0 {
                continue;
            }
            let opaque = unequal & !(a.translucent() | b.translucent());
            let [faint, far] = if a.beyond(b, slack) == 0 { [opaque, 0] } else { self.sure_of(a, b, opaque) };
            let changed = if far == 0 { 0 } else { far & self.without_excuse(left, y) };
            write(line, left, [(faint, Mark::Faint), (changed, Mark::Changed)]);
            marked |= faint | changed;
            for x in strip::columns(unequal & !faint & !changed, left) {
                let mark = if far >> (x - left) & 1 == 1 { Some(self.far_pixel(x, y)) } else { self.pixel(x, y) };
                line[x] = mark.map_or(0, |mark| mark as u8);
                marked |= u32::from(line[x]);
            }
        }
        marked != 0
    }

    /// Finds those of the `opaque` pixels that are surely within the threshold, and those surely beyond it.
    #[inline(always)]
    fn sure_of(&self, a: Strip, b: Strip, opaque: u32) -> [u32; 2] {
        /// This is twice what `rough_distances` can be off by.
        const DOUBT: f32 = 0.002;
        let limit = (Self::FARTHEST * self.threshold * self.threshold) as f32;
        let distances = four(|at| rough_distances(a.0[at], b.0[at]));
        let above = |share: f32| {
            let [a, b, c, d] = four(|at| distances[at].simd_gt(f32x4::splat(share * limit)).to_bitmask());
            a | b << 4 | c << 8 | d << 12
        };
        [opaque & !above(1.0 - DOUBT), opaque & above(1.0 + DOUBT)]
    }

    /// Finds pixels of a strip that neither ringing nor smoothing can excuse, if their colours are far apart.
    #[inline(always)]
    fn without_excuse(&self, left: usize, y: usize) -> u32 {
        match (self.allows_ringing, self.include_aa) {
            (true, _) => 0,
            (false, true) => u32::MAX,
            (false, false) => self.a.level_ground(left, y) & self.b.level_ground(left, y),
        }
    }

    /// `step` is shorter than the sides.
    pub fn stepped(&self, step: Step) -> Stepped<'_> {
        let judge = Judge { a: self.a.overlap(step, true), b: self.b.overlap(step, false), ..*self };
        Stepped { judge, slack: self.slack(), corner: [step.0, step.1].map(|by| by.max(0) as usize) }
    }
}

/// Holds each pixel of the second image against the one that a step would have brought there.
pub struct Stepped<'a> {
    judge: Judge<'a>,
    corner: [usize; 2],
    slack: Pixel,
}

impl Stepped<'_> {
    /// Finds the pixels of a strip that differ by more than `slack`. If it starts outside either image, all may.
    #[inline(always)]
    fn beyond(&self, left: usize, y: usize, slack: Pixel) -> u32 {
        let Some((x, y)) = self.place(left, y) else { return strip::first(strip::LENGTH) };
        let Judge { a, b, .. } = &self.judge;
        // Equal rows are stored once.
        if std::ptr::eq(a.rows[y], b.rows[y]) { 0 } else { a.strip(x, y).beyond(b.strip(x, y), slack) }
    }

    /// Finds the pixels of a strip that may have changed by the threshold.
    #[inline(always)]
    pub fn suspects(&self, left: usize, y: usize) -> u32 {
        self.beyond(left, y, self.slack)
    }

    /// Finds the pixels of a strip that may differ at all.
    #[inline(always)]
    pub fn unequal(&self, left: usize, y: usize) -> u32 {
        self.beyond(left, y, [0; 4])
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

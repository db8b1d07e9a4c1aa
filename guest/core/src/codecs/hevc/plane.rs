//! One component's samples, with room around them for whole vectors.

use crate::pixels::lanes::eight;
use wide::i16x8;

/// On each side, and above and below.
const MARGIN: usize = 8;

#[derive(Clone)]
pub struct Plane {
    pub samples: Vec<i16>,
    pub stride: usize,
    pub width: usize,
    pub height: usize,
}

#[inline(always)]
pub fn load(samples: &[i16], at: usize) -> i16x8 {
    i16x8::from_array(*samples[at..].first_chunk().expect("there is a margin"))
}

#[inline(always)]
pub fn clipped(levels: i16x8) -> i16x8 {
    levels.max(i16x8::ZERO).min(i16x8::splat(255))
}

impl Plane {
    pub fn new(width: usize, height: usize) -> Self {
        let stride = width + 2 * MARGIN;
        Self { samples: vec![0; stride * (height + 2 * MARGIN)], stride, width, height }
    }

    #[inline(always)]
    pub fn at(&self, x: usize, y: usize) -> usize {
        (y + MARGIN) * self.stride + MARGIN + x
    }

    #[inline(always)]
    pub fn load(&self, at: usize) -> i16x8 {
        load(&self.samples, at)
    }

    /// The first `N` lanes, or all eight.
    #[inline(always)]
    pub fn store<const N: usize>(&mut self, at: usize, levels: i16x8) {
        self.samples[at..][..N.min(8)].copy_from_slice(&levels.to_array()[..N.min(8)]);
    }

    #[inline(always)]
    pub fn load_square(&self, at: usize) -> [i16x8; 8] {
        eight(|y| self.load(at + y * self.stride))
    }

    /// The first `N` rows and columns, or all eight.
    #[inline(always)]
    pub fn store_square<const N: usize>(&mut self, at: usize, rows: [i16x8; 8]) {
        eight(|y| {
            if y < N {
                self.store::<N>(at + y * self.stride, rows[y]);
            }
            rows[y]
        });
    }

    /// Leaves out so many samples on the left, the right, the top and the bottom. None if that leaves nothing.
    pub fn cropped(&self, [left, right, top, bottom]: [usize; 4]) -> Option<Vec<u16>> {
        let kept = |side: usize, a: usize, b: usize| side.checked_sub(a)?.checked_sub(b).filter(|&rest| rest > 0);
        let (width, height) = (kept(self.width, left, right)?, kept(self.height, top, bottom)?);
        let rows = (top..top + height).map(|y| bytemuck::cast_slice(&self.samples[self.at(left, y)..][..width]));
        Some(rows.collect::<Vec<&[u16]>>().concat())
    }
}

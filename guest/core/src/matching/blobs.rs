//! Finds the places that features describe: the extrema of a difference of smoothings, spread over the picture.

use crate::pixels::geometry::Point;
use crate::pixels::lanes::shorts;
use wide::i16x8;

/// A blob lies this many pixels from the edge, which leaves room for its patch.
pub const MARGIN: usize = 12;

pub struct Blob {
    pub at: Point,
    strength: f32,
}

/// Gives a bit for each of the eight places from `at` that is higher or lower than all around it.
#[inline(always)]
fn peaks(response: &[i16], width: usize, at: usize) -> u32 {
    /// A quarter of a gray level: smooth pictures have nothing stronger.
    const FLOOR: i16x8 = i16x8::splat(4);
    let three = |start: usize| {
        let run = &response[start - 1..][..10];
        [shorts(run), shorts(&run[1..]), shorts(&run[2..])]
    };
    let ([a, b, c], [d, centre, e], [f, g, h]) = (three(at - width), three(at), three(at + width));
    // Of two equal neighbours only the earlier one counts.
    let is_high = centre.simd_gt(a.max(b).max(c).max(d).max(FLOOR)) & !e.max(f).max(g).max(h).simd_gt(centre);
    let is_low = centre.simd_lt(a.min(b).min(c).min(d).min(-FLOOR)) & !e.min(f).min(g).min(h).simd_lt(centre);
    (is_high | is_low).to_bitmask()
}

/// Places a peak to a fraction of a pixel. Gives None for a ridge, which has no position along its length.
#[inline(always)]
fn blob(response: &[i16], width: usize, x: usize, y: usize) -> Option<Blob> {
    let three = |y: usize| {
        let run = &response[y * width + x - 1..][..3];
        [f32::from(run[0]), f32::from(run[1]), f32::from(run[2])]
    };
    let ([a, b, c], [d, centre, e], [f, g, h]) = (three(y - 1), three(y), three(y + 1));
    let (xx, yy, xy) = (d + e - 2.0 * centre, b + g - 2.0 * centre, (a + h - c - f) / 4.0);
    let (det, dx, dy) = (xx * yy - xy * xy, (e - d) / 2.0, (g - b) / 2.0);
    let placed = |pixel: usize, shift: f32| pixel as f32 + ((shift / det).clamp(-0.7, 0.7) + 0.5);
    (det * 12.0 > (xx + yy).powi(2))
        .then(|| Blob { at: [placed(x, xy * dy - yy * dx), placed(y, xy * dx - xx * dy)], strength: centre.abs() })
}

pub fn blobs(response: &[i16], width: usize, height: usize) -> Vec<Blob> {
    let (mut blobs, end) = (Vec::new(), width - MARGIN);
    for y in MARGIN..height - MARGIN {
        for left in (MARGIN..end).step_by(32) {
            let run = |number: usize| peaks(response, width, y * width + left + 8 * number) << (8 * number);
            let mut rest = (run(0) | run(1) | run(2) | run(3)) & u32::MAX >> (32 - (end - left).min(32));
            while rest != 0 {
                blobs.extend(blob(response, width, left + rest.trailing_zeros() as usize, y));
                rest &= rest - 1;
            }
        }
    }
    blobs
}

/// The `count` best blobs. Each one taken lowers its neighbours' rank, so that a caption's bold
/// letters do not crowd out a faint picture.
pub fn spread(mut blobs: Vec<Blob>, count: usize, width: usize, height: usize) -> Vec<Blob> {
    let cell = ((width * height * 4) as f32 / count as f32).sqrt().max(8.0);
    let columns = (width as f32 / cell) as usize + 1;
    let mut taken = vec![0i32; columns * ((height as f32 / cell) as usize + 1)];
    blobs.sort_unstable_by(|a, b| b.strength.total_cmp(&a.strength));
    for blob in &mut blobs {
        let taken = &mut taken[(blob.at[1] / cell) as usize * columns + (blob.at[0] / cell) as usize];
        *taken += 1;
        blob.strength = blob.strength.sqrt() / (*taken + 2) as f32;
    }
    blobs.sort_unstable_by(|a, b| b.strength.total_cmp(&a.strength));
    blobs.truncate(count);
    blobs
}

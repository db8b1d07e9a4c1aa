//! The inverse DCT with the constants and the two roundings of libjpeg's "slow" integer method, and so with its bits.
//!
//! Its butterflies are multiplied out, so that each output is a sum of 16-bit products.

use crate::pixels::lanes::{eight, narrow, pair};
use bytemuck::cast;
use wide::{i16x8, i32x4, u8x16};

/// For outputs 0 to 3, the weights of inputs 1, 3, 5 and 7. Output 7 - n has those of n with the other sign.
const ODD: [[i16; 4]; 4] =
    [[11363, 9633, 6437, 2260], [9633, -2259, -11362, -6436], [6437, -11362, 2261, 9633], [2260, -6436, 9633, -11363]];

/// Four columns, of which only the first four rows count if `IS_SHORT`. `mix` interleaves their half of two rows.
#[inline(always)]
fn half_pass<const SHIFT: i32, const IS_SHORT: bool>(
    rows: &[i16x8; 8],
    bias: i32,
    mix: impl Fn(i16x8, i16x8) -> i16x8,
) -> [i32x4; 8] {
    let (flat, wavy) = (mix(rows[0], rows[4]), mix(rows[2], rows[6]));
    let (low, slow, fast) = (mix(rows[0], rows[2]), mix(rows[1], rows[3]), mix(rows[5], rows[7]));
    let bias = i32x4::splat(bias + (1 << (SHIFT - 1)));
    let evens = if IS_SHORT {
        let even = |weight: i16| low.dot(pair(8192, weight)) + bias;
        [even(10703), even(4433), even(-4433), even(-10703)]
    } else {
        let (sum, difference) = (flat.dot(pair(8192, 8192)) + bias, flat.dot(pair(8192, -8192)) + bias);
        let (outer, inner) = (wavy.dot(pair(10703, 4433)), wavy.dot(pair(4433, -10704)));
        [sum + outer, difference + inner, difference - inner, sum - outer]
    };
    let ends = |at: usize| {
        let [a, b, c, d] = ODD[at];
        let odd = slow.dot(pair(a, b)) + if IS_SHORT { i32x4::ZERO } else { fast.dot(pair(c, d)) };
        ((evens[at] + odd) >> SHIFT, (evens[at] - odd) >> SHIFT)
    };
    let ((a, h), (b, g), (c, f), (d, e)) = (ends(0), ends(1), ends(2), ends(3));
    [a, b, c, d, e, f, g, h]
}

/// Down the columns, which it hands on as rows.
#[inline(always)]
fn pass<const SHIFT: i32, const IS_SHORT: bool>(rows: &[i16x8; 8], bias: i32, is_narrow: bool) -> [i16x8; 8] {
    let left = half_pass::<SHIFT, IS_SHORT>(rows, bias, i16x8::interleave_low);
    let right = if is_narrow { left } else { half_pass::<SHIFT, IS_SHORT>(rows, bias, i16x8::interleave_high) };
    i16x8::transpose(eight(|at| narrow(left[at], right[at])))
}

/// The samples of a block, row by row. If `IS_COARSE`, only its first four rows and columns have values.
#[inline(always)]
pub fn samples<const IS_COARSE: bool>(values: &[i16x8; 8], steps: &[i16x8; 8]) -> [u64; 8] {
    let columns = pass::<11, IS_COARSE>(&eight(|at| values[at] * steps[at]), 0, IS_COARSE);
    let rows = pass::<18, IS_COARSE>(&columns, 128 << 18, false);
    let two = |at: usize| u8x16::narrow_i16x8(rows[at], rows[at + 1]);
    cast([two(0), two(2), two(4), two(6)])
}

/// Every sample of a block that has only this, its DC coefficient. It is also any block's mean.
#[inline(always)]
pub fn level(coefficient: i32) -> u8 {
    (((coefficient + 4) >> 3) + 128).clamp(0, 255) as u8
}

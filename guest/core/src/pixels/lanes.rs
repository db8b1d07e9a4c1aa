//! Small steps on SIMD vectors that `wide` does not have.

use bytemuck::cast;
use wide::{f32x4, i16x8, i32x4, i32x8};

/// Two vectors of 32-bit lanes as one of 16-bit lanes, saturating.
#[inline]
pub fn narrow(low: i32x4, high: i32x4) -> i16x8 {
    i16x8::from_i32x8_saturate(cast::<_, i32x8>([low, high]))
}

/// Multiplier for `dot` on interleaved lanes.
#[inline]
pub fn pair(even: i16, odd: i16) -> i16x8 {
    i16x8::from_array([even, odd, even, odd, even, odd, even, odd])
}

/// Rounds small values by letting the float addition do it; a conversion costs several times more.
#[inline(always)]
pub fn round(v: f32x4) -> i32x4 {
    const MAGIC: f32 = 12_582_912.0;
    cast::<_, i32x4>(v + MAGIC) - i32x4::splat(MAGIC.to_bits() as i32)
}

/// `array::from_fn` may leave a loop, each turn of which checks the deadline in the sandbox.
#[inline(always)]
pub fn eight<T>(mut item: impl FnMut(usize) -> T) -> [T; 8] {
    [item(0), item(1), item(2), item(3), item(4), item(5), item(6), item(7)]
}

/// An offset under 4. Given one that it can see, the compiler takes overlapping vectors apart into their lanes.
#[inline(always)]
pub fn unseen(offset: usize) -> usize {
    std::hint::black_box(offset) % 4
}

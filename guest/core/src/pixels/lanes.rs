//! Small steps on SIMD vectors that `wide` does not have.

use bytemuck::cast;
use wide::{f32x4, i16x8, i32x4, i32x8, u8x16};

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

/// Does as `eight` does.
#[inline(always)]
pub fn four<T>(mut item: impl FnMut(usize) -> T) -> [T; 4] {
    [item(0), item(1), item(2), item(3)]
}

/// Does as `for_each` does, with eight items to a turn of the loop.
#[inline(always)]
pub fn for_each_unrolled<T: Copy>(items: &[T], mut take: impl FnMut(T)) {
    let (runs, rest) = items.as_chunks::<8>();
    for run in runs {
        eight(
            #[inline(always)]
            |at| take(run[at]),
        );
    }
    rest.iter().for_each(|&item| take(item));
}

/// Loads the first eight values.
#[inline(always)]
pub fn shorts(values: &[i16]) -> i16x8 {
    i16x8::from_array(*values.first_chunk().expect("there are eight"))
}

/// Loads the first sixteen values.
#[inline(always)]
pub fn bytes(values: &[u8]) -> u8x16 {
    u8x16::from_array(*values.first_chunk().expect("there are sixteen"))
}

/// Loads the first four values.
#[inline(always)]
pub fn floats(values: &[f32]) -> f32x4 {
    f32x4::from_array(*values.first_chunk().expect("there are four"))
}

/// This counts the lanes.
pub const STEPS: f32x4 = f32x4::from_array([0.0, 1.0, 2.0, 3.0]);

/// Widens bytes to 16 bits. After a shuffle, the compiler would do `wide`'s own widening lane by lane, which is ten
/// times as slow. It cannot with zeros that it does not see.
#[derive(Clone, Copy)]
pub struct Widening(u8x16);

impl Default for Widening {
    #[inline(always)]
    fn default() -> Self {
        Self(std::hint::black_box(u8x16::ZERO))
    }
}

impl Widening {
    #[inline(always)]
    pub fn of(self, bytes: u8x16) -> [i16x8; 2] {
        [cast(bytes.interleave_low(self.0)), cast(bytes.interleave_high(self.0))]
    }
}

/// Gives the starts of runs of `run` that cover `length`, which is no shorter. The last may overlap the one before.
#[inline(always)]
pub fn covering(length: usize, run: usize) -> impl Iterator<Item = usize> {
    (0..length.div_ceil(run)).map(move |number| (number * run).min(length - run))
}

/// An offset under 4. Given one that it can see, the compiler takes overlapping vectors apart into their lanes.
#[inline(always)]
pub fn unseen(offset: usize) -> usize {
    std::hint::black_box(offset) % 4
}

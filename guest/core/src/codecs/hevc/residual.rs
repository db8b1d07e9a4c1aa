//! Scaling and the inverse transforms (8.6), added to the prediction.

use super::plane::{Plane, clipped};
use crate::pixels::lanes::{eight, narrow, pair};
use heifer_hevc_dec::params::ScalingList;
use heifer_hevc_dec::recon::{DCT32, DST4};
use heifer_hevc_dec::scan::{ScanType, scan_order};
use heifer_hevc_dec::syntax::TransformBlock;
use wide::{i16x8, i32x4};

const LEVEL_SCALE: [i32; 6] = [40, 45, 51, 57, 64, 72];

/// For one output and the one opposite: the weights of inputs 0 and 2 of a group of four, and those of 1 and 3.
type Weights = [[i16x8; 2]; 8];

pub struct Residuals {
    /// For each size from 4 and each component, the scaling factor of each coefficient.
    factors: [[Vec<i32>; 3]; 4],
    /// For each size from 8, and each output in its first half.
    weights: [Vec<Weights>; 3],
    /// Eight columns, before and after a pass.
    input: [i16x8; 32],
    output: [i16x8; 32],
    /// After the first pass: for each eight rows, the columns.
    turned: [[i16x8; 32]; 4],
}

/// 7.4.5.
fn factors(list: Option<&ScalingList>, size: usize, component: usize) -> Vec<i32> {
    let (side, listed_bits) = (4 << size, size.min(1) + 2);
    let (mut factors, repeat) = (vec![16; side * side], side >> listed_bits);
    let Some(list) = list else { return factors };
    for (&(x, y), &factor) in scan_order(listed_bits as u8, ScanType::Diagonal).iter().zip(&list.lists[size][component])
    {
        let rows = factors.chunks_exact_mut(side).skip(usize::from(y) * repeat).take(repeat);
        rows.for_each(|row| row[usize::from(x) * repeat..][..repeat].fill(factor.into()));
    }
    factors[0] = size.checked_sub(2).map_or(factors[0], |large| list.dc[large][component].into());
    factors
}

fn weights(side: usize) -> Vec<Weights> {
    let of_output = |output: usize| {
        let weight = |input: usize| DCT32[input % side * (32 / side)][output] as i16;
        std::array::from_fn(|group| [0, 1].map(|odd| pair(weight(4 * group + odd), weight(4 * group + odd + 2))))
    };
    (0..side / 2).map(of_output).collect()
}

/// From levels to coefficients (8.6.4.2). The product of a level and a factor fits 31 bits.
#[derive(Clone, Copy)]
struct Scale {
    step: i32x4,
    /// To the right.
    shift: i32,
}

impl Scale {
    #[inline(always)]
    fn four(self, levels: &[i32], factors: &[i32], at: usize) -> i32x4 {
        let load = |values: &[i32]| i32x4::from_array(values.as_chunks().0[at / 4]);
        let bounded = |sums: i32x4| sums.max(i32x4::splat(-32768)).min(i32x4::splat(32767));
        let product = bounded(load(levels)) * (load(factors) * self.step);
        if self.shift > 0 {
            (product + i32x4::splat(1 << (self.shift - 1))) >> self.shift
        } else {
            bounded(product) << -self.shift
        }
    }
}

/// Down eight columns, whose inputs after so many groups of four are zero.
#[inline(never)]
fn pass<const SHIFT: i32, const GROUPS: usize>(input: &[i16x8; 32], weights: &[Weights], output: &mut [i16x8; 32]) {
    let mixed: [[i16x8; 4]; GROUPS] = std::array::from_fn(|group| {
        let [a, b, c, d] = input.as_chunks::<4>().0[group];
        [a.interleave_low(c), a.interleave_high(c), b.interleave_low(d), b.interleave_high(d)]
    });
    let (half, last) = (i32x4::splat(1 << (SHIFT - 1)), 2 * weights.len() - 1);
    for (at, weights) in weights.iter().enumerate() {
        let (mut even, mut odd) = ([half; 2], [i32x4::ZERO; 2]);
        for ([a, b, c, d], &[of_even, of_odd]) in mixed.iter().zip(weights) {
            even = [even[0] + a.dot(of_even), even[1] + b.dot(of_even)];
            odd = [odd[0] + c.dot(of_odd), odd[1] + d.dot(of_odd)];
        }
        output[at % 32] = narrow((even[0] + odd[0]) >> SHIFT, (even[1] + odd[1]) >> SHIFT);
        output[(last - at) % 32] = narrow((even[0] - odd[0]) >> SHIFT, (even[1] - odd[1]) >> SHIFT);
    }
}

/// The inputs that a pass reads, if so many are not zero.
fn span(used: u8, side: usize) -> usize {
    usize::from(used).clamp(4, side).next_power_of_two()
}

#[inline(always)]
fn pass_over<const SHIFT: i32>(span: usize, input: &[i16x8; 32], weights: &[Weights], output: &mut [i16x8; 32]) {
    match span {
        4 => pass::<SHIFT, 1>(input, weights, output),
        8 => pass::<SHIFT, 2>(input, weights, output),
        16 => pass::<SHIFT, 4>(input, weights, output),
        _ => pass::<SHIFT, 8>(input, weights, output),
    }
}

/// Down the four columns of two vectors of two rows each, which it hands on as rows.
#[inline(always)]
fn small_pass<const SHIFT: i32>([upper, lower]: [i16x8; 2], matrix: &[[i32; 4]; 4]) -> [i16x8; 2] {
    let (even, odd) = (upper.interleave_low(lower), upper.interleave_high(lower));
    let row = |at: usize| {
        let weights = |first: usize| pair(matrix[first][at] as i16, matrix[first + 2][at] as i16);
        (even.dot(weights(0)) + odd.dot(weights(1)) + i32x4::splat(1 << (SHIFT - 1))) >> SHIFT
    };
    let (upper, lower) = (narrow(row(0), row(1)), narrow(row(2), row(3)));
    let (even, odd) = (upper.interleave_low(lower), upper.interleave_high(lower));
    [even.interleave_low(odd), even.interleave_high(odd)]
}

impl Residuals {
    pub fn new(list: Option<&ScalingList>) -> Self {
        Self {
            factors: [0, 1, 2, 3].map(|size| [0, 1, 2].map(|component| factors(list, size, component))),
            weights: [8, 16, 32].map(weights),
            input: [i16x8::ZERO; _],
            output: [i16x8::ZERO; _],
            turned: [[i16x8::ZERO; _]; _],
        }
    }

    #[inline(never)]
    fn add_small(&self, plane: &mut Plane, at: usize, block: &TransformBlock, levels: &[i32], scale: Scale) {
        const DCT4: [[i32; 4]; 4] = [[64, 64, 64, 64], [83, 36, -36, -83], [64, -64, -64, 64], [36, -83, 83, -36]];
        let (levels, factors) = (&levels[..16], &self.factors[0][usize::from(block.c_idx)][..16]);
        let half = |from: usize| narrow(scale.four(levels, factors, from), scale.four(levels, factors, from + 4));
        let rows = [half(0), half(8)];
        let [upper, lower] = match (block.transform_skip, block.c_idx) {
            (true, _) => rows.map(|row| row.saturating_add(i16x8::splat(16)) >> 5),
            (false, 0) => small_pass::<12>(small_pass::<7>(rows, &DST4), &DST4),
            (false, _) => small_pass::<12>(small_pass::<7>(rows, &DCT4), &DCT4),
        };
        let second = |halves: i16x8| bytemuck::cast([bytemuck::cast::<_, [i64; 2]>(halves)[1]; 2]);
        let rows = [upper, second(upper), lower, second(lower)];
        let sums = eight(|y| {
            rows.get(y)
                .map_or(i16x8::ZERO, |&residual| clipped(plane.load(at + y * plane.stride).saturating_add(residual)))
        });
        plane.store_square::<4>(at, sums);
    }

    #[inline(never)]
    fn add_large(&mut self, plane: &mut Plane, at: usize, block: &TransformBlock, levels: &[i32], scale: Scale) {
        let (size, side) = (usize::from(block.log2_size) - 2, 1 << block.log2_size);
        let (factors, weights) = (&self.factors[size][usize::from(block.c_idx)], &self.weights[size - 1]);
        let (columns, rows) = (span(block.coeff_bounds.0, side), span(block.coeff_bounds.1, side));
        for strip in 0..columns.div_ceil(8) {
            for (y, to) in self.input[..rows].iter_mut().enumerate() {
                let (levels, factors) = (&levels[y * side + 8 * strip..][..8], &factors[y * side + 8 * strip..][..8]);
                *to = narrow(scale.four(levels, factors, 0), scale.four(levels, factors, 4));
            }
            pass_over::<7>(rows, &self.input, weights, &mut self.output);
            for (square, to) in self.output.as_chunks::<8>().0.iter().zip(&mut self.turned[..side / 8]) {
                to.as_chunks_mut::<8>().0[strip] = i16x8::transpose(*square);
            }
        }
        for (band, turned) in self.turned[..side / 8].iter().enumerate() {
            pass_over::<12>(columns, turned, weights, &mut self.output);
            for (strip, square) in self.output.as_chunks::<8>().0[..side / 8].iter().enumerate() {
                let (at, rows) = (at + 8 * (band * plane.stride + strip), i16x8::transpose(*square));
                let sums = eight(|y| clipped(plane.load(at + y * plane.stride).saturating_add(rows[y])));
                plane.store_square::<8>(at, sums);
            }
        }
    }

    pub fn add(&mut self, plane: &mut Plane, at: usize, block: &TransformBlock, levels: &[i32], qp: usize) {
        let scale =
            Scale { step: i32x4::splat(LEVEL_SCALE[qp % 6]), shift: i32::from(block.log2_size) + 3 - qp as i32 / 6 };
        match block.log2_size {
            2 => self.add_small(plane, at, block, levels, scale),
            _ => self.add_large(plane, at, block, levels, scale),
        }
    }
}

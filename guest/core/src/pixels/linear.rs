//! Least squares in a few unknowns.

use wide::f32x4;

/// Sums the normal equations four observations at a time. Only the upper half of the matrix is kept.
pub struct LaneSums<const N: usize> {
    matrix: [[f32x4; N]; N],
    right: [f32x4; N],
}

impl<const N: usize> Default for LaneSums<N> {
    fn default() -> Self {
        Self { matrix: [[f32x4::ZERO; N]; N], right: [f32x4::ZERO; N] }
    }
}

impl<const N: usize> LaneSums<N> {
    /// Does as `LeastSquares::add` does.
    #[inline(always)]
    pub fn add(&mut self, factors: [f32x4; N], target: f32x4, weight: f32x4) {
        for row in 0..N {
            let weighted = factors[row] * weight;
            (row..N).for_each(|column| self.matrix[row][column] += weighted * factors[column]);
            self.right[row] += weighted * target;
        }
    }

    pub fn total(&self) -> LeastSquares<N> {
        let entry = |row: usize, column: usize| self.matrix[row.min(column)][row.max(column)].reduce_add();
        let matrix = std::array::from_fn(|row| std::array::from_fn(|column| entry(row, column)));
        LeastSquares { matrix, right: self.right.map(f32x4::reduce_add) }
    }
}

/// The normal equations, summed one observation at a time.
pub struct LeastSquares<const N: usize> {
    matrix: [[f32; N]; N],
    right: [f32; N],
}

impl<const N: usize> Default for LeastSquares<N> {
    fn default() -> Self {
        Self { matrix: [[0.0; N]; N], right: [0.0; N] }
    }
}

impl<const N: usize> LeastSquares<N> {
    /// Asks that the unknowns times `factors` add up to `target`.
    #[inline]
    pub fn add(&mut self, factors: [f32; N], target: f32, weight: f32) {
        for ((row, right), factor) in self.matrix.iter_mut().zip(&mut self.right).zip(factors) {
            let weighted = factor * weight;
            row.iter_mut().zip(factors).for_each(|(sum, other)| *sum += weighted * other);
            *right += weighted * target;
        }
    }

    /// An unknown that the observations leave open stays near 0.
    pub fn solve(&self) -> Option<[f32; N]> {
        /// Added to the diagonal, as a share of it. It is just above the rounding of the sums.
        const DAMPING: f64 = 1e-5;
        let (mut rows, mut right) = (self.matrix.map(|row| row.map(f64::from)), self.right.map(f64::from));
        (0..N).for_each(|i| rows[i][i] = rows[i][i] * (1.0 + DAMPING) + DAMPING);
        // Gauss and Jordan. The matrix is positive definite, so no rows need exchanging.
        for pivot in 0..N {
            for other in (0..N).filter(|&other| other != pivot) {
                let factor = rows[other][pivot] / rows[pivot][pivot];
                rows[other] = std::array::from_fn(|column| rows[other][column] - factor * rows[pivot][column]);
                right[other] -= factor * right[pivot];
            }
        }
        let solution: [f32; N] = std::array::from_fn(|i| (right[i] / rows[i][i]) as f32);
        solution.iter().all(|value| value.is_finite()).then_some(solution)
    }
}

//! Least squares in a few unknowns.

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

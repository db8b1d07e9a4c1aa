//! How alike two signals are, whatever their brightness and contrast.

/// Running sums for the correlation of two signals.
#[derive(Clone, Copy, Default)]
pub struct Correlation {
    pub count: f64,
    sums: [f64; 5],
}

impl Correlation {
    #[inline]
    pub fn add(&mut self, a: f32, b: f32) {
        let (a, b) = (f64::from(a), f64::from(b));
        self.count += 1.0;
        self.sums.iter_mut().zip([a, b, a * a, b * b, a * b]).for_each(|(sum, term)| *sum += term);
    }

    pub fn means(&self) -> [f32; 2] {
        [0, 1].map(|i| (self.sums[i] / self.count) as f32)
    }

    pub fn deviations(&self) -> [f32; 2] {
        [0, 1].map(|i| (self.sums[2 + i] / self.count - (self.sums[i] / self.count).powi(2)).max(0.0).sqrt() as f32)
    }

    /// Pearson's, and 0 where either signal is flat.
    pub fn coefficient(&self) -> f32 {
        let ([a, b], n) = (self.deviations(), self.count);
        let covariance = self.sums[4] / n - self.sums[0] / n * self.sums[1] / n;
        if a * b > 1e-3 { covariance as f32 / (a * b) } else { 0.0 }
    }
}

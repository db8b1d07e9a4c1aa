//! How one picture's colours follow from another's, after a filter, a conversion or a photograph of a screen.

use crate::pixels::linear::LeastSquares;

const TERMS: usize = 13;

/// A pixel of each picture, and their place from -1 to 1 on each axis.
#[derive(Clone, Copy)]
pub struct Sample {
    pub from: [f32; 3],
    pub to: [f32; 3],
    pub place: [f32; 2],
}

impl Sample {
    /// Says whether the two are alike to within JPEG's rounding.
    pub fn is_alike(&self) -> bool {
        self.from.iter().zip(self.to).all(|(from, to)| (from - to).abs() <= 3.0)
    }
}

/// This holds the weights of the terms for each channel.
pub struct Toning([[f32; TERMS]; 3]);

/// A mix of the channels, curves on this one and on the luma, and light that falls off across the picture.
#[inline]
fn terms(Sample { from, place: [x, y], .. }: &Sample, channel: usize) -> [f32; TERMS] {
    let [red, green, blue] = from.map(|level| level / 128.0 - 1.0);
    let (level, light) = ([red, green, blue][channel], from[channel] / 128.0);
    let luma = 0.299 * red + 0.587 * green + 0.114 * blue;
    let [a, b, c, d, e] = [level * level, level.powi(3), luma * luma, luma.powi(3), luma.powi(4)];
    [1.0, red, green, blue, a, b, c, d, e, light * x, light * y, light * x * x, light * y * y]
}

impl Toning {
    /// Each round gives less weight to what the one before missed, so that a retouch does not pull the fit.
    pub fn fit(samples: &[Sample]) -> Self {
        /// Levels of error that halve a sample's weight.
        const ROUNDS: [f32; 5] = [f32::INFINITY, 24.0, 12.0, 6.0, 4.0];
        let mut toning = Self([[0.0; TERMS]; 3]);
        for typical in ROUNDS {
            let mut equations: [LeastSquares<TERMS>; 3] = Default::default();
            for sample in samples {
                let miss = toning.miss(sample).iter().map(|miss| miss * miss).sum::<f32>() / 3.0;
                let weight = 1.0 / (1.0 + miss / (typical * typical)).powi(2);
                for (channel, equations) in equations.iter_mut().enumerate() {
                    // A clipped level says only that it lies beyond the limit, unless it was there before.
                    let [from, to] = [sample.from[channel], sample.to[channel]];
                    let is_clipped = !(3.0..=252.0).contains(&to) && (to - from).abs() > 3.0;
                    equations.add(terms(sample, channel), to - from, weight * if is_clipped { 0.05 } else { 1.0 });
                }
            }
            toning = Self(equations.map(|equations| equations.solve().unwrap_or_default()));
        }
        toning
    }

    /// Gives what the second pixel has over what the first leads one to expect.
    #[inline]
    pub fn miss(&self, sample: &Sample) -> [f32; 3] {
        std::array::from_fn(|channel| {
            let change: f32 =
                terms(sample, channel).iter().zip(self.0[channel]).map(|(term, weight)| term * weight).sum();
            sample.to[channel] - (sample.from[channel] + change).clamp(0.0, 255.0)
        })
    }
}

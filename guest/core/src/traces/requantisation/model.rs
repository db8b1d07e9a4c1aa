//! Which values one frequency takes after one rounding and after two.
//!
//! Before any rounding, its size follows a falling curve whose scale depends on the detail in the block. So the blocks
//! are sorted into classes of detail, and each class takes the scale that fits it. Zeros are left out, because
//! encoders differ in how readily they round to zero.

/// Sizes of a coefficient, in the file's own steps. Larger ones are rare.
pub const BINS: usize = 48;
pub const CLASSES: usize = 10;
pub type Histogram = [[u32; BINS]; CLASSES];
/// The chance of each bin.
type Shares = [f32; BINS];

/// Half an octave apart, from 0.7 to 127.
const SCALES: usize = 16;
/// Those of libjpeg's quality 50 stay under this at the frequencies that are read.
const MAX_STEP: u16 = 40;
/// While the step is sought, this share of the picture may lack it.
const EDITED: f32 = 0.15;
/// Coefficients that miss their step for an innocent reason. It bounds what one of them can weigh.
const STRAY: f32 = 0.03;
/// The log likelihood that a step must gain: more than chance gives, and more for each coefficient than the misfit of
/// the curve gives in a large picture.
const MIN_GAIN: f32 = 10.0;
const MIN_GAIN_EACH: f32 = 0.02;

/// The last rounding, and the standard deviation of the noise that came before it.
#[derive(Clone, Copy)]
pub struct Rounding {
    pub step: f32,
    pub noise: f32,
}

impl Rounding {
    /// The first bin that noise does not carry a zero into. Lower ones count as zero.
    pub fn first_bin(self) -> usize {
        (3.5 * self.noise / self.step + 0.5).ceil() as usize
    }

    /// As shares of the bins that count.
    fn normalised(self, mut shares: Shares) -> Shares {
        shares[..self.first_bin().min(BINS)].fill(0.0);
        let total: f32 = shares.iter().sum();
        shares.map(|share| share / total.max(f32::MIN_POSITIVE))
    }
}

/// The log of how much likelier something is without the earlier step than with it.
#[derive(Clone, Copy, Default)]
pub struct Evidence {
    pub observed: f32,
    /// This is what it would be on average in pixels that never had the step.
    pub expected: f32,
}

pub struct Fit {
    pub step: u16,
    /// It is ordered by class and bin.
    pub evidence: [[Evidence; BINS]; CLASSES],
}

/// The share of unrounded sizes that would be rounded to this multiple of `step`, on Lomax's curve.
fn share_at(multiple: usize, step: f32, scale: usize) -> f32 {
    /// A somewhat heavier tail than an exponential's.
    const SHAPE: i32 = 6;
    let width = SHAPE as f32 * 0.7 * std::f32::consts::SQRT_2.powi(scale as i32);
    let above = |edge: f32| (1.0 + edge.max(0.0) * step / width).powi(-SHAPE);
    above(multiple as f32 - 0.5) - above(multiple as f32 + 0.5)
}

fn once(last: Rounding, scale: usize) -> Shares {
    last.normalised(std::array::from_fn(|bin| share_at(bin, last.step, scale)))
}

/// For each scale.
fn twice(earlier: f32, last: Rounding) -> [Shares; SCALES] {
    // The logistic curve stands in for the normal one.
    let below = |distance: f32| 1.0 / (1.0 + (-1.7 * distance / last.noise).exp());
    let mut shares = [[0.0; BINS]; SCALES];
    for multiple in 1..=(BINS as f32 * last.step / earlier) as usize + 1 {
        let (value, reach) = (multiple as f32 * earlier, 6.0 * last.noise + last.step);
        let weights: [f32; SCALES] = std::array::from_fn(|scale| share_at(multiple, earlier, scale));
        for bin in (1..BINS).filter(|&bin| (bin as f32 * last.step - value).abs() < reach) {
            let lands = below((bin as f32 + 0.5) * last.step - value) - below((bin as f32 - 0.5) * last.step - value);
            shares.iter_mut().zip(weights).for_each(|(shares, weight)| shares[bin] += weight * lands);
        }
    }
    shares.map(|shares| last.normalised(shares))
}

fn mixed(main: &Shares, other: &Shares, part: f32) -> Shares {
    std::array::from_fn(|bin| (1.0 - part) * main[bin] + part * other[bin])
}

/// The log likelihood of the histogram, and the scale that gives it in each class.
fn likelihood(histogram: &Histogram, by_scale: [Shares; SCALES]) -> (f32, [usize; CLASSES]) {
    let logs = by_scale.map(|shares| shares.map(|share| share.max(f32::MIN_POSITIVE).ln()));
    let best = histogram.map(|counts| {
        let sums = logs.iter().map(|logs| counts.iter().zip(logs).map(|(&count, log)| count as f32 * log).sum::<f32>());
        sums.zip(0..).max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default()
    });
    (best.iter().map(|(sum, _)| sum).sum(), best.map(|(_, scale)| scale))
}

impl Fit {
    /// The earlier step that explains the histogram best, if it does so clearly better than none.
    pub fn best(histogram: &Histogram, last: Rounding) -> Option<Self> {
        let single: [Shares; SCALES] = std::array::from_fn(|scale| once(last, scale));
        let count = histogram.iter().flatten().sum::<u32>() as f32;
        let to_beat = likelihood(histogram, single).0 + MIN_GAIN + MIN_GAIN_EACH * count;
        // A step that divides the last one leaves no trace, and neither does one that the noise covers.
        let is_visible = |&step: &u16| last.step % f32::from(step) != 0.0 && f32::from(step) > 4.5 * last.noise;
        let tried = (2..=MAX_STEP).filter(is_visible).map(|step| {
            let double = twice(step.into(), last);
            (step, likelihood(histogram, std::array::from_fn(|scale| mixed(&double[scale], &single[scale], EDITED))))
        });
        let (step, (_, scales)) =
            tried.filter(|(_, fit)| fit.0 > to_beat).max_by(|(_, (a, _)), (_, (b, _))| a.total_cmp(b))?;
        let double = twice(step.into(), last);
        let evidence = scales.map(|scale| {
            let honest = mixed(&double[scale], &single[scale], STRAY);
            let observed = |bin: usize| (single[scale][bin] / honest[bin]).ln();
            let bins = last.first_bin()..BINS;
            let expected = bins.clone().map(|bin| single[scale][bin] * observed(bin)).sum();
            std::array::from_fn(|bin| {
                if bins.contains(&bin) { Evidence { observed: observed(bin), expected } } else { Evidence::default() }
            })
        });
        Some(Self { step, evidence })
    }
}

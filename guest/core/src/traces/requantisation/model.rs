//! Which values one frequency takes after one rounding and after two.
//!
//! Before any rounding, its size follows a falling curve whose scale depends on the detail in the block. So the blocks
//! are sorted into classes of detail, and each class takes the scale that fits it. Zeros are left out, because
//! encoders differ in how readily they round to zero.

use std::sync::LazyLock;
use wide::f32x16;

/// Sizes of a coefficient, in the file's own steps. Larger ones are rare.
pub const BINS: usize = 48;
pub const CLASSES: usize = 10;
pub type Histogram = [[u32; BINS]; CLASSES];
/// The chance of each bin, with a lane for each scale.
type Shares = [f32x16; BINS];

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
        shares[..self.first_bin().min(BINS)].fill(f32x16::ZERO);
        let total = shares.iter().sum::<f32x16>().fast_max(f32x16::splat(f32::MIN_POSITIVE));
        shares.iter_mut().for_each(|share| *share /= total);
        shares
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

/// Lomax's curve of the sixth power has a somewhat heavier tail than an exponential's.
const SHAPE: f32 = 6.0;

/// These are the widths of that curve, for each scale.
static WIDTHS: LazyLock<f32x16> = LazyLock::new(|| {
    f32x16::from_array(std::array::from_fn::<_, SCALES, _>(|scale| {
        SHAPE * 0.7 * std::f32::consts::SQRT_2.powi(scale as i32)
    }))
});

/// The share of unrounded sizes that would be rounded to this multiple of `step`.
fn share_at(multiple: usize, step: f32) -> f32x16 {
    let above = |edge: f32| {
        let base = f32x16::splat(edge * step) / *WIDTHS + 1.0;
        let square = base * base;
        f32x16::ONE / (square * (square * square))
    };
    above(if multiple == 0 { 0.0 } else { multiple as f32 - 0.5 }) - above(multiple as f32 + 0.5)
}

fn once(last: Rounding) -> Shares {
    last.normalised(std::array::from_fn(|bin| share_at(bin, last.step)))
}

/// Does as `once` does, for sizes that follow the normal curve, as those of grain do. It falls so much faster than
/// Lomax's that a step which skips a bin in the tail would seem to explain it.
fn once_of_grain(last: Rounding) -> Shares {
    let spread = *WIDTHS / SHAPE;
    let variance = spread * spread + last.step * last.step / 12.0;
    let square = |bin: usize| (bin as f32 * last.step).powi(2);
    // They are taken against the first bin, which keeps a narrow curve from vanishing.
    let share = |bin: usize| (f32x16::splat((square(last.first_bin()) - square(bin)).min(0.0) / 2.0) / variance).exp();
    last.normalised(std::array::from_fn(share))
}

fn twice(earlier: f32, last: Rounding) -> Shares {
    // The logistic curve stands in for the normal one.
    let below = |distance: f32| 1.0 / (1.0 + (-1.7 * distance / last.noise).exp());
    let mut shares = [f32x16::ZERO; BINS];
    for multiple in 1..=(BINS as f32 * last.step / earlier) as usize + 1 {
        let (value, reach, weights) =
            (multiple as f32 * earlier, 6.0 * last.noise + last.step, share_at(multiple, earlier));
        let nearby =
            (((value - reach) / last.step) as usize).max(1)..(((value + reach) / last.step) as usize + 2).min(BINS);
        for bin in nearby.filter(|&bin| (bin as f32 * last.step - value).abs() < reach) {
            let lands = below((bin as f32 + 0.5) * last.step - value) - below((bin as f32 - 0.5) * last.step - value);
            shares[bin] += weights * lands;
        }
    }
    last.normalised(shares)
}

fn mixed(mut main: Shares, other: &Shares, part: f32) -> Shares {
    main.iter_mut().zip(other).for_each(|(main, other)| *main = *main * (1.0 - part) + *other * part);
    main
}

/// Gives each class's log likelihood, and the scale that gives it.
fn likelihoods(histogram: &Histogram, shares: &Shares) -> [(f32, usize); CLASSES] {
    let mut sums = [f32x16::ZERO; CLASSES];
    for bin in (0..BINS).filter(|&bin| histogram.iter().any(|counts| counts[bin] > 0)) {
        let logs = shares[bin].fast_max(f32x16::splat(f32::MIN_POSITIVE)).ln();
        sums.iter_mut().zip(histogram).for_each(|(sum, counts)| *sum += logs * counts[bin] as f32);
    }
    sums.map(|sums| sums.to_array().into_iter().zip(0..).max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default())
}

/// Gives the log likelihood of the histogram, and the scale that gives it in each class.
fn likelihood(histogram: &Histogram, shares: &Shares) -> (f32, [usize; CLASSES]) {
    let best = likelihoods(histogram, shares);
    (best.iter().map(|(sum, _)| sum).sum(), best.map(|(_, scale)| scale))
}

impl Fit {
    /// The earlier step that explains the histogram best, if it does so clearly better than none, and better than grain.
    pub fn best(histogram: &Histogram, last: Rounding) -> Option<Self> {
        let (single, count) = (once(last), histogram.iter().flatten().sum::<u32>() as f32);
        let [of_detail, of_grain] = [&single, &once_of_grain(last)].map(|shares| likelihoods(histogram, shares));
        let with_grain: f32 = of_detail.iter().zip(of_grain).map(|(detail, grain)| detail.0.max(grain.0)).sum();
        let plain: f32 = of_detail.iter().map(|(sum, _)| sum).sum();
        let to_beat = with_grain.max(plain + MIN_GAIN + MIN_GAIN_EACH * count);
        // A step that divides the last one leaves no trace, and neither does one that the noise covers.
        let is_visible = |&step: &u16| last.step % f32::from(step) != 0.0 && f32::from(step) > 4.5 * last.noise;
        let tried = (2..=MAX_STEP)
            .filter(is_visible)
            .map(|step| (step, likelihood(histogram, &mixed(twice(step.into(), last), &single, EDITED))));
        let (step, (_, scales)) =
            tried.filter(|(_, fit)| fit.0 > to_beat).max_by(|(_, (a, _)), (_, (b, _))| a.total_cmp(b))?;
        let honest = mixed(twice(step.into(), last), &single, STRAY);
        let evidence = scales.map(|scale| {
            let share = |shares: &Shares, bin: usize| shares[bin].as_array()[scale];
            let observed = |bin: usize| (share(&single, bin) / share(&honest, bin)).ln();
            let bins = last.first_bin()..BINS;
            let expected = bins.clone().map(|bin| share(&single, bin) * observed(bin)).sum();
            std::array::from_fn(|bin| {
                if bins.contains(&bin) { Evidence { observed: observed(bin), expected } } else { Evidence::default() }
            })
        });
        Some(Self { step, evidence })
    }
}

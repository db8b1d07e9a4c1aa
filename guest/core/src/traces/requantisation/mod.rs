//! Finds the steps of an earlier JPEG compression in a picture, and the regions that lack them.
//!
//! JPEG rounds each coefficient to a multiple of a step. Saved again with other steps, the picture favours some values
//! and skips others. What was pasted or painted in between does not (Lin, He, Tang and Tang 2009; Bianchi and Piva
//! 2012). `blocks` measures the coefficients, `model` finds each frequency's earlier step, and `regions` sums the
//! evidence of neighbouring blocks. `shift` finds the earlier grid of a picture that was cropped in between.

mod blocks;
mod model;
mod regions;
mod shift;

use crate::codecs::Want;
use crate::containers::jpeg::tables::{Table, ZIGZAG, standard_luma_table};
use crate::error::Result;
use crate::file::Image;
use crate::pixels::Raster;
use blocks::{Blocks, FREQUENCIES};
use model::{Fit, Rounding};
pub use regions::{Gaps, Patch};

/// A regular texture can imitate a step at one frequency or two.
const MIN_FREQUENCIES: usize = 3;
/// A step must show in the picture as a whole, and so it shows in rows of blocks that are spread evenly over it. A large
/// picture is read in full only if a sample of at least so many pixels has a step at any one frequency.
const SAMPLED_PIXELS: usize = 1_000_000;

/// An earlier compression.
pub struct Earlier {
    /// This says where each frequency that shows it stands in a block, and its step.
    pub steps: Vec<(usize, u16)>,
    /// Its grid starts here.
    pub origin: [usize; 2],
    pub gaps: Gaps,
}

/// How a frequency was rounded when the file was saved, as seen on the grid that starts at `origin`.
fn last_rounding(table: Option<Table>, origin: [usize; 2], place: usize) -> Rounding {
    /// What rounding to whole pixels, twice, does to a coefficient.
    const PIXEL_NOISE: f32 = 0.4;
    match table.map(|table| f32::from(table[place].max(1))) {
        Some(step) if origin == [0, 0] => Rounding { step, noise: PIXEL_NOISE },
        // On another grid the file's own rounding is only noise, of a step over the root of 12.
        Some(step) => Rounding { step: 1.0, noise: PIXEL_NOISE.hypot(step / 12f32.sqrt()) },
        None => Rounding { step: 1.0, noise: PIXEL_NOISE },
    }
}

impl Earlier {
    pub fn of(image: &Image) -> Result<Option<Self>> {
        Ok(Self::in_pixels(&*image.pixels(Want::Colour)?, &*image.luma()?, image.luma_table()))
    }

    /// Looks for it on the file's own grid, or else on a shifted one. `table` is the file's own, if it is a JPEG.
    pub fn in_pixels(pixels: &Raster, luma: &Raster, table: Option<Table>) -> Option<Self> {
        let on_grid = |origin| Self::find(pixels, luma, table, origin);
        on_grid([0, 0]).or_else(|| on_grid(shift::find(luma)?))
    }

    /// On the grid that starts at `origin`.
    fn find(pixels: &Raster, luma: &Raster, table: Option<Table>, origin: [usize; 2]) -> Option<Self> {
        let roundings = std::array::from_fn(|frequency| last_rounding(table, origin, ZIGZAG[frequency]));
        let fit = |blocks: &Blocks, frequency: usize| {
            Some((frequency, Fit::best(&blocks.histograms[frequency], roundings[frequency])?))
        };
        // The mean of a block is left out: it is the same all over a plain area, and so is its error.
        let frequencies = 1..FREQUENCIES;
        let one_in = luma.data.len() / SAMPLED_PIXELS;
        if one_in > 1 {
            let sample = Blocks::measure(pixels, luma, origin, &roundings, one_in);
            frequencies.clone().find_map(|frequency| fit(&sample, frequency))?;
        }
        let blocks = Blocks::measure(pixels, luma, origin, &roundings, 1);
        let fits: Vec<(usize, Fit)> = frequencies.filter_map(|frequency| fit(&blocks, frequency)).collect();
        (fits.len() >= MIN_FREQUENCIES).then(|| Self {
            steps: fits.iter().map(|(frequency, fit)| (ZIGZAG[*frequency], fit.step)).collect(),
            origin,
            gaps: regions::gaps(&blocks.evidence(&fits), blocks.columns, origin),
        })
    }

    /// Says whether it can be stated as a fact by itself. Rounding in a camera imitates small steps at a few
    /// frequencies.
    pub fn is_certain(&self) -> bool {
        const FREQUENCIES: usize = 8;
        const MIN_STEP: u16 = 4;
        self.steps.iter().filter(|(_, step)| *step >= MIN_STEP).count() >= FREQUENCIES
    }

    /// The libjpeg setting whose steps are nearest. A later compression on another grid weakens the higher frequencies,
    /// whose steps then seem too small, so those only decide a tie.
    pub fn quality(&self) -> u8 {
        /// These fill the first four diagonals of a block.
        const LOWEST: usize = 9;
        let error = |quality: &u8| {
            let table = standard_luma_table(*quality);
            let misses = self.steps.iter().map(|&(place, step)| u32::from(table[place].abs_diff(step)));
            (misses.clone().take(LOWEST).sum::<u32>(), misses.sum::<u32>())
        };
        (1..=100).min_by_key(error).unwrap_or(100)
    }
}

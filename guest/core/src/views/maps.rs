//! Maps for the eye. Their scales are fixed, so a clean image gives a dark, even map.

use crate::codecs::{Want, jpeg};
use crate::error::Result;
use crate::pixels::Raster;
use libjpeg_turbo_rs::Subsampling;

pub const GHOST_QUALITIES: [u8; 9] = [55, 60, 65, 70, 75, 80, 85, 90, 95];

/// Each sample's change when saved again as JPEG, times `gain`.
fn change(pixels: &Raster, quality: u8, gain: u8) -> Result<Raster> {
    let mut again = jpeg::samples(&jpeg::encode(pixels, quality, Subsampling::S444)?, Want::Colour, &mut Vec::new())?;
    again.data.iter_mut().zip(&pixels.data).for_each(|(v, &before)| *v = v.abs_diff(before).saturating_mul(gain));
    Ok(again)
}

pub fn error_levels(pixels: &Raster) -> Result<Raster> {
    change(pixels, 90, 15)
}

/// One panel of Farid's JPEG ghosts.
pub fn ghost(luma: &Raster, quality: u8) -> Result<Raster> {
    change(luma, quality, 40)
}

/// Each pixel's distance from the median of its neighbourhood, which leaves edges out.
pub fn noise(luma: &Raster) -> Raster {
    const GAIN: u8 = 24;
    let median = |a: u8, b: u8, c: u8| a.min(b).max(a.max(b).min(c));
    let mut out = Raster::filled(luma.width, luma.height, 1, 0);
    for y in 1..luma.height.saturating_sub(1) {
        let [above, own, below] =
            [y - 1, y, y + 1].map(|y| luma.row(y).array_windows::<3>().map(|&[a, b, c]| median(a, b, c)));
        let medians = above.zip(own).zip(below).map(|((a, b), c)| median(a, b, c));
        for ((to, &v), median) in out.row_mut(y).iter_mut().zip(luma.row(y)).skip(1).zip(medians) {
            *to = v.abs_diff(median).saturating_mul(GAIN);
        }
    }
    out
}

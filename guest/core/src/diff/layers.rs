//! Two pictures in one frame, and the pixels in which they differ by more than copying explains.

use super::drift::{Drift, NO_DRIFT, Place, drifted, without_drift};
use super::toning::{Sample, Toning};
use crate::pixels::homography::Homography;
use crate::pixels::smooth::softened;
use crate::pixels::{Raster, median};

/// The toning is fitted to this many pixels.
const SAMPLES: usize = 20_000;
/// Of the difference between neighbouring pixels: what resampling, sharpening and a third of a pixel's misfit leave.
const PER_SLOPE: f32 = 0.35;
/// The same where letters are drawn anew at another size, and their heights rounded to whole pixels.
const PER_HINTED_SLOPE: f32 = 0.6;
/// As a multiple of the picture's median miss, which is its compression noise.
const PER_NOISE: f32 = 7.0;
/// JPEG keeps colour at half the size and far more coarsely, so a difference in it counts for this much.
const COLOUR: f32 = 0.5;

/// The blur and the resampling leave this many pixels of the rim rough.
const RIM: usize = 3;

fn planes(picture: &Raster) -> [Raster; 3] {
    let plane = |channel: usize| picture.data.as_chunks::<3>().0.iter().map(|pixel| pixel[channel]).collect();
    [0, 1, 2].map(|channel| Raster { channels: 1, data: plane(channel), ..*picture })
}

/// Gives the range of the levels around a pixel that is not on the rim.
#[inline]
fn range(plane: &Raster, [x, y]: Place) -> u8 {
    let (mut lowest, mut highest) = (u8::MAX, 0);
    for row in y - 1..=y + 1 {
        for &level in &plane.data[row * plane.width + x - 1..][..3] {
            (lowest, highest) = (lowest.min(level), highest.max(level));
        }
    }
    highest - lowest
}

/// Gives the size of a miss in luma or in colour, whichever is larger. `f32::max` would be a call in WebAssembly.
#[inline]
fn size_of(miss @ [red, green, blue]: [f32; 3]) -> f32 {
    let luma = 0.299 * red + 0.587 * green + 0.114 * blue;
    let in_colour = miss.map(|miss| COLOUR * (miss - luma).abs());
    in_colour.into_iter().fold(luma.abs(), |largest, size| if size > largest { size } else { largest })
}

/// Both pictures in the second's frame, a little blurred.
pub struct Layers {
    first: [Raster; 3],
    second: [Raster; 3],
    /// It is 255 where the first picture reaches, and less near its rim.
    pub reach: Raster,
    /// This says of each pixel whether it is clear of both rims.
    is_inner: Vec<bool>,
}

/// Draws the first picture's planes, and where it reaches, in a frame of the second's size.
fn warped(first: &Raster, second: &Raster, back: Homography) -> [Raster; 4] {
    let (sources, mut out) = (planes(first), [(); 4].map(|()| Raster::filled(second.width, second.height, 1, 0)));
    for y in 0..second.height {
        for x in 0..second.width {
            let (from, to) = (back.apply([x as f32 + 0.5, y as f32 + 0.5]), y * second.width + x);
            for (source, plane) in sources.iter().zip(&mut out) {
                plane.data[to] = (source.sample(from) + 0.5) as u8;
            }
            out[3].data[to] = if first.contains(from) { 255 } else { 0 };
        }
    }
    out
}

fn inner_pixels(reach: &Raster) -> Vec<bool> {
    let (width, height, mut is_inner) = (reach.width, reach.height, vec![false; reach.data.len()]);
    for y in RIM..height.saturating_sub(RIM) {
        for x in RIM..width.saturating_sub(RIM) {
            let at = y * width + x;
            is_inner[at] =
                reach.data[at - 1] & reach.data[at + 1] & reach.data[at - width] & reach.data[at + width] == 255;
        }
    }
    is_inner
}

impl Layers {
    pub fn new([first, second]: &[Raster; 2], back: Homography) -> Self {
        // Colours that the source never had cannot be foretold from it.
        let second = if first.is_gray() { &second.luma().with_channels(3) } else { second };
        let [red, green, blue, reach] = warped(first, second, back).each_ref().map(softened);
        let (second, is_inner) = (planes(second).each_ref().map(softened), inner_pixels(&reach));
        Self { first: [red, green, blue], second, reach, is_inner }
    }

    #[inline]
    fn sample(&self, place @ [x, y]: Place, drift: Drift) -> Option<Sample> {
        let Raster { width, height, .. } = self.reach;
        let at = y * width + x;
        self.is_inner[at].then(|| Sample {
            from: drifted(&self.first, place, drift),
            to: [0, 1, 2].map(|channel| self.second[channel].data[at].into()),
            place: [2.0 * x as f32 / width as f32 - 1.0, 2.0 * y as f32 / height as f32 - 1.0],
        })
    }

    /// Gives what resampling may leave, by the channel in which the range is largest and both pictures have it.
    fn slope(&self, place: Place) -> f32 {
        let ranges = self.first.iter().zip(&self.second).map(|(a, b)| range(a, place).min(range(b, place)));
        PER_SLOPE * f32::from(ranges.max().unwrap_or(0))
    }

    /// Gives the same for letters, by the second picture alone, as the first has drifted from this place.
    fn hinting(&self, place: Place) -> f32 {
        PER_HINTED_SLOPE * f32::from(self.second.iter().map(|plane| range(plane, place)).max().unwrap_or(0))
    }

    /// Gives 1 for each pixel that differs by more than `least` levels, and by more than copying explains.
    pub fn changed(&self, least: f32, may_drift: bool) -> Raster {
        let Raster { width, height, .. } = self.reach;
        let spread = (0..width * height).step_by((width * height / SAMPLES) | 1);
        let samples: Vec<_> = spread.filter_map(|at| self.sample([at % width, at / width], NO_DRIFT)).collect();
        // Lines that have drifted would pass for a change of tone.
        let is_untoned = may_drift && 2 * samples.iter().filter(|sample| sample.is_alike()).count() > samples.len();
        let toning = (!is_untoned).then(|| Toning::fit(&samples));
        let miss = |sample: &Sample| match &toning {
            Some(toning) => size_of(toning.miss(sample)),
            None => size_of([0, 1, 2].map(|channel| sample.to[channel] - sample.from[channel])),
        };
        let allowed = least.max(PER_NOISE * median(samples.iter().map(miss)).unwrap_or(0.0));
        let excess = |place, drift| self.sample(place, drift).map_or(0.0, |sample| miss(&sample) - allowed);
        let mut changed = Raster::filled(width, height, 1, 0);
        for y in 0..height {
            for (x, is_changed) in changed.row_mut(y).iter_mut().enumerate() {
                let excess = excess([x, y], NO_DRIFT);
                *is_changed = (excess > 0.0 && excess > self.slope([x, y])).into();
            }
        }
        if may_drift {
            without_drift(&mut changed, |place, drift| {
                let excess = excess(place, drift);
                excess > 0.0 && excess > self.hinting(place)
            });
        }
        changed
    }
}

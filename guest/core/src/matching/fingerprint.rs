//! The compact record of an image that matching works from.

use crate::api::{Failure, Size};
use crate::error::Result;
use crate::matching::features::{self, Feature};
use crate::pixels::Raster;
use crate::pixels::resize::{scaled_size, shrink};
use std::f32::consts::TAU;

/// Changes whenever fingerprints made before could not be matched with those made after.
const VERSION: u8 = 1;
/// Features are found at this many pixels, whatever the image's size.
pub const WORKING_PIXELS: u64 = 110_000;
const FEATURES: usize = 520;
const LEVELS: u8 = 7;
/// Working pixels along the side of a thumbnail pixel, and of a cell of the `graphic` map.
const THUMBNAIL_STEP: usize = 3;
const GRAPHIC_STEP: usize = 12;
/// Steps in a stored coordinate's pixel.
const FINE: f32 = 16.0;

pub struct Fingerprint {
    /// Of the upright image.
    pub size: Size,
    /// The frame of the features' coordinates.
    pub working: Size,
    pub features: Vec<Feature>,
    pub thumbnail: Raster,
    /// 1 where the picture looks drawn and not photographed: text, bars, borders, app chrome.
    pub graphic: Raster,
}

/// A drawn cell is mostly one exact shade, with anything else in it at high contrast.
fn graphic_map(working: &Raster) -> Raster {
    let mut map = Raster::filled(working.width.div_ceil(GRAPHIC_STEP), working.height.div_ceil(GRAPHIC_STEP), 1, 0);
    for (i, cell) in map.data.iter_mut().enumerate() {
        let area = crate::api::Region::between(
            i % map.width * GRAPHIC_STEP,
            i / map.width * GRAPHIC_STEP,
            (i % map.width + 1) * GRAPHIC_STEP,
            (i / map.width + 1) * GRAPHIC_STEP,
        );
        let [left, top, right, bottom] = area.grown(3, working.size()).edges();
        let mut counts = [0u16; 256];
        (top..bottom).flat_map(|y| &working.row(y)[left..right]).for_each(|&v| counts[usize::from(v)] += 1);
        let commonest = counts.windows(3).map(|w| usize::from(w[0] + w[1] + w[2])).max().unwrap_or(0);
        let range = counts.iter().rposition(|&n| n > 0).unwrap_or(0) - counts.iter().position(|&n| n > 0).unwrap_or(0);
        *cell = u8::from(commonest * 10 >= (right - left) * (bottom - top) * 3 && range > 40);
    }
    map
}

impl Fingerprint {
    /// From the visible luma, at any scale, of an image whose full size is `size`.
    pub fn new(luma: &Raster, size: Size) -> Self {
        let longest = luma.width.max(luma.height) as f64;
        let (width, height) =
            scaled_size(luma, (WORKING_PIXELS as f64 / luma.size().pixels() as f64).sqrt().min(4000.0 / longest));
        let working = shrink(luma, width, height);
        Self {
            size,
            working: working.size(),
            features: features::detect(&working, FEATURES, LEVELS),
            thumbnail: shrink(&working, width.div_ceil(THUMBNAIL_STEP), height.div_ceil(THUMBNAIL_STEP)),
            graphic: graphic_map(&working),
        }
    }

    pub fn is_flat(&self) -> bool {
        let steps = self.thumbnail.data.iter().map(|&v| v.abs_diff(self.thumbnail.data[0]));
        steps.filter(|&step| step > 5).count() < 8
    }

    /// Rows and columns that are mostly even or drawn do not count.
    pub fn picture_pixels(&self) -> u64 {
        let (thumbnail, ratio) = (&self.thumbnail, GRAPHIC_STEP / THUMBNAIL_STEP);
        let share = |lines: usize, length: usize, place: &dyn Fn(usize, usize) -> (usize, usize)| {
            let is_picture = |&line: &usize| {
                let shades = (0..length)
                    .map(|i| place(line, i))
                    .filter(|&(x, y)| self.graphic.row(y / ratio)[x / ratio] == 0)
                    .map(|(x, y)| thumbnail.row(y)[x]);
                shades.clone().zip(shades.skip(1)).filter(|(a, b)| a != b).count() * 8 > length
            };
            (0..lines).filter(is_picture).count() as f64 / lines as f64
        };
        let (rows, columns) = (
            share(thumbnail.height, thumbnail.width, &|y, x| (x, y)),
            share(thumbnail.width, thumbnail.height, &|x, y| (x, y)),
        );
        (self.size.pixels() as f64 * rows * columns) as u64
    }

    /// Two keys each for the best features of every level.
    pub fn feature_keys(&self) -> Vec<u64> {
        let best = self.features.chunk_by(|a, b| a.level == b.level).flat_map(|level| level.iter().take(36));
        best.flat_map(Feature::keys).collect()
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = vec![VERSION];
        bytes.extend(
            [self.size.width, self.size.height, self.working.width, self.working.height]
                .iter()
                .flat_map(|v| v.to_le_bytes()),
        );
        bytes.extend(self.thumbnail.data.iter().chain(&self.graphic.data));
        for feature in &self.features {
            bytes.extend(feature.at.iter().flat_map(|v| ((v * FINE).round() as u16).to_le_bytes()));
            bytes.extend([feature.level, (feature.angle / TAU * 256.0).round() as i32 as u8]);
            bytes.extend(feature.bits.to_le_bytes());
        }
        bytes
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::parse(bytes)
            .ok_or_else(|| Failure::InvalidArgument(format!("This is not a fingerprint of version {VERSION}.")))
    }

    fn parse(bytes: &[u8]) -> Option<Self> {
        let (head, mut rest) = bytes.strip_prefix(&[VERSION])?.split_first_chunk::<16>()?;
        let [width, height, across, down] = std::array::from_fn(|i| u32::from_le_bytes(head.as_chunks().0[i]));
        let (size, working) = (Size { width, height }, Size { width: across, height: down });
        (size.pixels() > 0 && (1..=2 * WORKING_PIXELS).contains(&working.pixels()) && bytes.len() < 1 << 16)
            .then_some(())?;
        let mut plane = |step: usize| {
            let (width, height) = ((across as usize).div_ceil(step), (down as usize).div_ceil(step));
            Raster::from_decoder(width, height, 1, rest.split_off(..width * height)?.into()).ok()
        };
        let (thumbnail, graphic) = (plane(THUMBNAIL_STEP)?, plane(GRAPHIC_STEP)?);
        let feature = |&[x0, x1, y0, y1, level, angle, ref bits @ ..]: &[u8; 14]| Feature {
            at: [[x0, x1], [y0, y1]].map(|v| f32::from(u16::from_le_bytes(v)) / FINE),
            level: level.min(LEVELS),
            angle: f32::from(angle) / 256.0 * TAU,
            bits: u64::from_le_bytes(*bits),
            weakest: 0,
        };
        Some(Self { size, working, features: rest.as_chunks().0.iter().map(feature).collect(), thumbnail, graphic })
    }
}

//! A fingerprint as bytes, little-endian.
//!
//! Version 1 is the version byte, the image's and the working size, the thumbnail, the graphic map and the features.
//! Version 2 puts the frame, whether there are panels, and the page's size, length and bytes before the thumbnail.
//! `packed` describes version 3, which is for an index.

use super::features::Feature;
use super::fingerprint::{FINE_LEVELS, Fingerprint, GRAPHIC_STEP, LEVELS, THUMBNAIL_STEP, WORKING_PIXELS};
use super::packed;
use super::page::{self, Page};
use crate::api::relating::Keys;
use crate::api::{Failure, Region, Size};
use crate::error::Result;
use crate::pixels::Raster;
use std::f32::consts::TAU;

const VERSION: u8 = 2;
/// Steps in a stored coordinate's pixel.
const FINE: f32 = 16.0;

pub fn numbers<const N: usize>(rest: &mut &[u8]) -> Option<[u32; N]> {
    let words = rest.split_off(..4 * N)?.as_chunks().0;
    Some(std::array::from_fn(|at| u32::from_le_bytes(words[at])))
}

fn feature(&[x0, x1, y0, y1, level, angle, ref bits @ ..]: &[u8; 14]) -> Feature {
    Feature {
        at: [[x0, x1], [y0, y1]].map(|v| f32::from(u16::from_le_bytes(v)) / FINE),
        level: (level as i8).clamp(-(FINE_LEVELS as i8), LEVELS as i8),
        angle: f32::from(angle) / 256.0 * TAU,
        bits: u64::from_le_bytes(*bits),
        weakest: 0,
    }
}

/// What version 2 added.
fn additions(rest: &mut &[u8]) -> Option<(Region, bool, Option<Page>)> {
    let [x, y, width, height, has_panels, across, down, length] = numbers(rest)?;
    let page = Page { size: Size { width: across, height: down }, packed: rest.split_off(..length as usize)?.into() };
    let page = (1..=2 * page::PIXELS).contains(&page.size.pixels()).then_some(page);
    Some((Region { x, y, width, height }, has_panels == 1, page))
}

/// This is what all versions store alike.
pub struct Head {
    version: u8,
    size: Size,
    pub working: Size,
    frame: Region,
    has_panels: bool,
    page: Option<Page>,
}

impl Head {
    /// With the bytes that follow it.
    fn of(bytes: &[u8]) -> Option<(Self, &[u8])> {
        let (&version, mut rest) = bytes.split_first().filter(|_| bytes.len() < 1 << 16)?;
        let [width, height, across, down] = numbers(&mut rest)?;
        let (size, working) = (Size { width, height }, Size { width: across, height: down });
        let (frame, has_panels, page) = match version {
            1 => (size.whole(), false, None),
            VERSION | packed::VERSION => additions(&mut rest)?,
            _ => return None,
        };
        let is_sound =
            frame.intersection(size.whole()) == Some(frame) && (1..=2 * WORKING_PIXELS).contains(&working.pixels());
        is_sound.then_some((Self { version, size, working, frame, has_panels, page }, rest))
    }

    fn plane(&self, step: usize, rest: &mut &[u8]) -> Option<Raster> {
        let [width, height] = [self.working.width, self.working.height].map(|side| (side as usize).div_ceil(step));
        Raster::from_decoder(width, height, 1, rest.split_off(..width * height)?.into()).ok()
    }

    pub fn thumbnail(&self, rest: &mut &[u8]) -> Option<Raster> {
        self.plane(THUMBNAIL_STEP, rest)
    }

    pub fn graphic(&self, rest: &mut &[u8]) -> Option<Raster> {
        self.plane(GRAPHIC_STEP, rest)
    }

    pub fn with(self, thumbnail: Raster, graphic: Raster, features: Vec<Feature>) -> Fingerprint {
        let Self { size, working, frame, has_panels, page, .. } = self;
        Fingerprint { size, frame, working, features, thumbnail, graphic, has_panels, page, fidelity: 1.0 }
    }
}

fn parse(bytes: &[u8]) -> Option<Fingerprint> {
    let (head, mut rest) = Head::of(bytes)?;
    if head.version == packed::VERSION {
        return packed::unpack(head, rest);
    }
    let (thumbnail, graphic) = (head.thumbnail(&mut rest)?, head.graphic(&mut rest)?);
    Some(head.with(thumbnail, graphic, rest.as_chunks().0.iter().map(feature).collect()))
}

pub fn keys_of(bytes: &[u8]) -> Result<Keys> {
    let parts = Head::of(bytes).filter(|(head, _)| head.version == packed::VERSION);
    let keys = parts.and_then(|(head, rest)| packed::keys(&head, rest));
    keys.ok_or_else(|| Failure::InvalidArgument("This is not a packed fingerprint.".into()))
}

impl Fingerprint {
    pub(super) fn head(&self, version: u8) -> Vec<u8> {
        let Self { size, working, frame, .. } = self;
        let (page, writing) = self.page.as_ref().map_or((Size::new(0, 0), &[][..]), |page| (page.size, &page.packed));
        let sizes =
            [size.width, size.height, working.width, working.height, frame.x, frame.y, frame.width, frame.height];
        let more = [self.has_panels.into(), page.width, page.height, writing.len() as u32];
        let mut bytes = vec![version];
        bytes.extend(sizes.into_iter().chain(more).flat_map(u32::to_le_bytes));
        bytes.extend(writing);
        bytes
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = self.head(VERSION);
        bytes.extend([&self.thumbnail.data[..], &self.graphic.data].concat());
        for feature in &self.features {
            bytes.extend(feature.at.iter().flat_map(|v| ((v * FINE).round() as u16).to_le_bytes()));
            bytes.extend([feature.level as u8, (feature.angle / TAU * 256.0).round() as i32 as u8]);
            bytes.extend(feature.bits.to_le_bytes());
        }
        bytes
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let refusal = || format!("This is not a fingerprint of version 1 to {}.", packed::VERSION);
        parse(bytes).ok_or_else(|| Failure::InvalidArgument(refusal()))
    }
}

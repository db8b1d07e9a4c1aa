//! A fingerprint as bytes, little-endian.
//!
//! Version 1 is the version byte, the image's and the working size, the thumbnail, the graphic map and the features.
//! Version 2 puts the frame, whether there are panels, and the page's size, length and bytes before the thumbnail.

use super::features::Feature;
use super::fingerprint::{FINE_LEVELS, Fingerprint, GRAPHIC_STEP, LEVELS, THUMBNAIL_STEP, WORKING_PIXELS};
use super::page::{self, Page};
use crate::api::{Failure, Region, Size};
use crate::error::Result;
use crate::pixels::Raster;
use std::f32::consts::TAU;

const VERSION: u8 = 2;
/// Steps in a stored coordinate's pixel.
const FINE: f32 = 16.0;

fn numbers<const N: usize>(rest: &mut &[u8]) -> Option<[u32; N]> {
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

fn parse(bytes: &[u8]) -> Option<Fingerprint> {
    let (&version, mut rest) = bytes.split_first().filter(|_| bytes.len() < 1 << 16)?;
    let [width, height, across, down] = numbers(&mut rest)?;
    let (size, working) = (Size { width, height }, Size { width: across, height: down });
    let (frame, has_panels, page) = match version {
        1 => (size.whole(), false, None),
        VERSION => additions(&mut rest)?,
        _ => return None,
    };
    let is_sound =
        frame.intersection(size.whole()) == Some(frame) && (1..=2 * WORKING_PIXELS).contains(&working.pixels());
    let mut plane = |step: usize| {
        let (width, height) = ((across as usize).div_ceil(step), (down as usize).div_ceil(step));
        Raster::from_decoder(width, height, 1, rest.split_off(..is_sound.then(|| width * height)?)?.into()).ok()
    };
    let (thumbnail, graphic) = (plane(THUMBNAIL_STEP)?, plane(GRAPHIC_STEP)?);
    let features = rest.as_chunks().0.iter().map(feature).collect();
    Some(Fingerprint { size, frame, working, features, thumbnail, graphic, has_panels, page })
}

impl Fingerprint {
    pub fn to_bytes(&self) -> Vec<u8> {
        let Self { size, working, frame, .. } = self;
        let (page, packed) = self.page.as_ref().map_or((Size::new(0, 0), &[][..]), |page| (page.size, &page.packed));
        let sizes =
            [size.width, size.height, working.width, working.height, frame.x, frame.y, frame.width, frame.height];
        let more = [self.has_panels.into(), page.width, page.height, packed.len() as u32];
        let mut bytes = vec![VERSION];
        bytes.extend(sizes.into_iter().chain(more).flat_map(u32::to_le_bytes));
        bytes.extend([packed, &self.thumbnail.data, &self.graphic.data].concat());
        for feature in &self.features {
            bytes.extend(feature.at.iter().flat_map(|v| ((v * FINE).round() as u16).to_le_bytes()));
            bytes.extend([feature.level as u8, (feature.angle / TAU * 256.0).round() as i32 as u8]);
            bytes.extend(feature.bits.to_le_bytes());
        }
        bytes
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        parse(bytes)
            .ok_or_else(|| Failure::InvalidArgument(format!("This is not a fingerprint of version 1 to {VERSION}.")))
    }
}

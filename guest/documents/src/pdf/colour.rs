//! A PDF's colour spaces, without colour management.

use super::streams;
use crate::limits::Budget;
use hayro_syntax::object::{Array, Dict, Name, Object};
use hayro_syntax::page::Resources;
use image_forensics_core::codecs::yuv::lab_to_rgb;
use image_forensics_core::pixels::Raster;

/// A name may lead to a palette, and that to a profile. Anything longer is a loop.
const MAX_DEPTH: usize = 4;
/// The specification's limit for DeviceN.
const MAX_INKS: usize = 32;

#[derive(Clone, Debug, PartialEq)]
pub enum Space {
    Gray,
    Rgb,
    Cmyk,
    /// It has the least and the most of a* and of b*.
    Lab([f32; 4]),
    /// So many named inks, which are shown as black.
    Inks(usize),
    Palette(Vec<[u8; 3]>),
}

pub struct Reader<'a, 'b> {
    pub resources: Option<&'b Resources<'a>>,
    pub budget: &'b Budget,
}

impl Reader<'_, '_> {
    pub fn space(&self, object: Object, depth: usize) -> Option<Space> {
        let mut items = match object {
            _ if depth > MAX_DEPTH => return None,
            Object::Array(items) => items.iter::<Object>().take(4).collect::<Vec<_>>().into_iter(),
            name => vec![name].into_iter(),
        };
        let name: Name = items.next()?.into_name()?;
        match name.as_str() {
            "DeviceGray" | "G" | "CalGray" => Some(Space::Gray),
            "DeviceRGB" | "RGB" | "CalRGB" => Some(Space::Rgb),
            "DeviceCMYK" | "CMYK" | "CalCMYK" => Some(Space::Cmyk),
            "ICCBased" => Space::of_components(items.next()?.into_stream()?.dict().get("N")?),
            "Lab" => Some(Space::Lab(lab_range(&items.next()?.into_dict()?))),
            "Separation" => Some(Space::Inks(1)),
            "DeviceN" => Some(items.next()?.into_array()?.iter::<Name>().count())
                .filter(|count| (1..=MAX_INKS).contains(count))
                .map(Space::Inks),
            "Indexed" | "I" => self.palette(self.space(items.next()?, depth + 1)?, items.nth(1)?),
            _ => self.space(self.resources?.get_color_space(&name)?, depth + 1),
        }
    }

    fn palette(&self, base: Space, table: Object) -> Option<Space> {
        let mut data = match table {
            Object::String(text) => text.as_bytes().to_vec(),
            other => streams::data(&other.into_stream()?, self.budget).ok()?.into_owned(),
        };
        let (channels, width) = (base.components(), (data.len() / base.components()).min(256));
        data.truncate(width * channels);
        let colours = base.to_pixels(Raster::from_decoder(width, 1, channels, data).ok()?).with_channels(3);
        Some(Space::Palette(colours.data.as_chunks().0.into()))
    }
}

fn lab_range(parameters: &Dict) -> [f32; 4] {
    let given = parameters.get::<Array>("Range").map(|range| range.iter::<f32>().collect::<Vec<_>>());
    given.and_then(|range| range.try_into().ok()).unwrap_or([-100.0, 100.0, -100.0, 100.0])
}

impl Space {
    pub fn of_components(count: u8) -> Option<Self> {
        [Self::Gray, Self::Rgb, Self::Cmyk].into_iter().find(|space| space.components() == usize::from(count))
    }

    pub fn components(&self) -> usize {
        match self {
            Self::Gray | Self::Palette(_) => 1,
            Self::Rgb | Self::Lab(_) => 3,
            Self::Cmyk => 4,
            Self::Inks(count) => *count,
        }
    }

    /// Gives what 0 and 255 stand for in one component of `to_pixels`.
    pub fn range(&self, component: usize) -> [f32; 2] {
        match (self, component) {
            (Self::Palette(_), _) => [0.0, 255.0],
            (Self::Lab(_), 0) => [0.0, 100.0],
            (Self::Lab(range), _) => [range[2 * component - 2], range[2 * component - 1]],
            _ => [0.0, 1.0],
        }
    }

    /// Gray or RGB, from a byte for each component.
    pub fn to_pixels(&self, samples: Raster) -> Raster {
        let each = samples.data.chunks_exact(self.components());
        let axis = |pixel: &[u8], component: usize| {
            let [least, most] = self.range(component);
            (least + f32::from(pixel[component]) * (most - least) / 255.0).round() as i8
        };
        let (channels, data) = match self {
            Self::Gray | Self::Rgb => return samples,
            Self::Cmyk => return samples.cmyk_to_rgb(),
            Self::Lab(_) => {
                (3, each.flat_map(|sample| lab_to_rgb(sample[0], axis(sample, 1), axis(sample, 2))).collect())
            }
            Self::Inks(_) => {
                (1, each.map(|inks| !inks.iter().fold(0u8, |sum, &ink| sum.saturating_add(ink))).collect())
            }
            Self::Palette(colours) => {
                (3, each.flat_map(|sample| colours[usize::from(sample[0]).min(colours.len() - 1)]).collect())
            }
        };
        Raster { channels, data, ..samples }
    }
}

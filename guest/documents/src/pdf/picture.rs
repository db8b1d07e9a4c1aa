//! One image of a PDF: a JPEG byte for byte, and anything else as pixels.

use super::colour::{self, Space};
use super::streams;
use crate::api::{Result, Size, damaged};
use crate::container::{Glimpse, Taken};
use crate::limits::Budget;
use hayro_syntax::Filter;
use hayro_syntax::object::stream::{FilterResult, ImageColorSpace, ImageDecodeParams};
use hayro_syntax::object::{Array, Object, Stream};
use hayro_syntax::page::Resources;
use image_forensics_core::bytes::{contains, up_to};
use image_forensics_core::containers::jpeg::segments::Frame;
use image_forensics_core::pixels::Raster;
use image_forensics_core::pixels::resize::{self, resize};
use sha2::{Digest, Sha256};

const DECODED: &str = "The PDF does not store this picture as a file, so we decoded it into a PNG: the format, the \
    digest and the lack of metadata are ours.";
const INKS: &str = "The PDF stores this picture in named inks, which we show as black in a PNG of our own.";

pub struct Picture<'a, 'b> {
    stream: &'b Stream<'a>,
    size: Size,
    /// JPEG and JPEG 2000 need not be given one.
    space: Option<Space>,
    budget: &'b Budget,
}

/// An inline image has short names for its keys.
fn entry<'a>(stream: &Stream<'a>, long: &str, short: &str) -> Option<Object<'a>> {
    stream.dict().get(long).or_else(|| stream.dict().get(short))
}

fn is_stencil(stream: &Stream) -> bool {
    entry(stream, "ImageMask", "IM").and_then(Object::into_bool) == Some(true)
}

fn size_of(stream: &Stream) -> Size {
    let side = |long, short| entry(stream, long, short).and_then(Object::into_f32).unwrap_or(0.0) as u32;
    Size { width: side("Width", "W"), height: side("Height", "H") }
}

fn mask_of<'a>(stream: &Stream<'a>) -> Option<Stream<'a>> {
    stream.dict().get("SMask").or_else(|| stream.dict().get("Mask"))
}

/// This is what an image's dictionary and first bytes tell of it.
#[derive(Clone, Copy)]
pub struct Traits {
    /// It is that of its mask, if that is larger.
    pub size: Size,
    pub is_stencil: bool,
    /// This says whether it is a stencil, or has a mask of one bit.
    pub has_sharp_mask: bool,
    pub is_jpeg: bool,
    pub has_exif: bool,
}

impl Traits {
    pub fn of(stream: &Stream) -> Self {
        let (mask, is_stencil) = (mask_of(stream), is_stencil(stream));
        let is_sharp = |mask: &Stream| self::is_stencil(mask) || mask.dict().get("BitsPerComponent") == Some(1u8);
        let is_jpeg = stream.filters().last() == Some(&Filter::DctDecode);
        Self {
            size: mask.iter().map(size_of).fold(size_of(stream), |a, b| if b.pixels() > a.pixels() { b } else { a }),
            is_stencil,
            has_sharp_mask: is_stencil || mask.as_ref().is_some_and(is_sharp),
            is_jpeg,
            has_exif: is_jpeg && contains(up_to(&stream.raw_data(), 0, 64), b"Exif\0"),
        }
    }
}

fn numbers(array: Option<Object>) -> Vec<f32> {
    array.and_then(Object::into_array).iter().flat_map(Array::iter::<f32>).collect()
}

/// A byte for each sample of rows that are packed to whole bytes. Of 16 bits the upper 8 are kept.
fn unpacked(data: &[u8], size: Size, channels: usize, bits: usize) -> Result<Raster> {
    let stride = (u64::from(size.width) * (channels * bits) as u64).div_ceil(8);
    if !matches!(bits, 1..=8 | 16) || (data.len() as u64) < stride * u64::from(size.height) {
        return Err(damaged("picture", "its samples do not fit its declared size"));
    }
    let mut samples = Raster::filled(size.width as usize, size.height as usize, channels, 0);
    for (y, row) in data.chunks_exact(stride as usize).take(samples.height).enumerate() {
        let sample = |at: usize| {
            let pair = u16::from_be_bytes([row[at / 8], row.get(at / 8 + 1).copied().unwrap_or(0)]);
            (pair << (at % 8) >> (16 - bits.min(8))) as u8
        };
        match bits {
            8 => samples.row_mut(y).copy_from_slice(row),
            _ => samples.row_mut(y).iter_mut().enumerate().for_each(|(x, to)| *to = sample(x * bits)),
        }
    }
    Ok(samples)
}

/// The result has the size of the larger of the two, as a copier's mask is far finer than its colours.
fn with_alpha(mut colour: Raster, mut alpha: Raster) -> Raster {
    if alpha.size().pixels() > colour.size().pixels() {
        colour = resize(&colour, alpha.width, alpha.height, resize::Filter::Triangle);
    }
    if alpha.data.iter().all(|&opacity| opacity == 255) {
        return colour;
    } else if alpha.size() != colour.size() {
        alpha = resize(&alpha, colour.width, colour.height, resize::Filter::Triangle);
    }
    let pixels = colour.data.chunks_exact(colour.channels).zip(&alpha.data);
    let data = pixels.flat_map(|(pixel, alpha)| pixel.iter().chain([alpha])).copied().collect();
    Raster { channels: colour.channels + 1, data, ..colour }
}

impl<'a, 'b> Picture<'a, 'b> {
    /// An inline image may name a colour space of its page's `resources`.
    pub fn new(stream: &'b Stream<'a>, resources: Option<&Resources>, budget: &'b Budget) -> Self {
        let named = || colour::Reader { resources, budget }.space(entry(stream, "ColorSpace", "CS")?, 0);
        let space = if is_stencil(stream) { Some(Space::Gray) } else { named() };
        Self { stream, size: size_of(stream), space, budget }
    }

    /// For each component, what the least and the greatest sample stand for. Empty for the usual.
    fn mapping(&self) -> Vec<f32> {
        numbers(entry(self.stream, "Decode", "D"))
    }

    pub fn digest(&self) -> String {
        let mut digest = Sha256::new_with_prefix(format!("{:?} {:?} {:?}", self.size, self.space, self.mapping()));
        [self.stream].into_iter().chain(&mask_of(self.stream)).for_each(|stream| digest.update(stream.raw_data()));
        hex::encode(digest.finalize())
    }

    /// The stored JPEG, unless it would show other colours by itself than it does in the page.
    fn jpeg(&self) -> Option<Vec<u8>> {
        let jpeg = streams::jpeg(self.stream, self.budget)?;
        let is_inverted = matches!(self.mapping()[..], [least, most, ..] if least > most);
        // A JPEG of four components is taken to be inverted, as Adobe writes it.
        let is_cmyk = Frame::of(&jpeg)?.components.len() == 4;
        let is_direct = matches!(self.space, None | Some(Space::Gray | Space::Rgb | Space::Cmyk));
        (is_direct && is_inverted == is_cmyk && jpeg.starts_with(b"\xff\xd8\xff")).then_some(jpeg)
    }

    /// With their space, their bits, and any alpha that is coded with them.
    fn samples(&self) -> Result<(Raster, Space, usize, Option<Vec<u8>>)> {
        self.budget.allow_pixels(self.size)?;
        let declared = entry(self.stream, "BitsPerComponent", "BPC").and_then(Object::into_u8);
        let bits = if is_stencil(self.stream) { Some(1) } else { declared };
        let params = ImageDecodeParams {
            is_indexed: matches!(self.space, Some(Space::Palette(_))),
            bpc: bits,
            num_components: self.space.as_ref().map(|space| space.components() as u8),
            target_dimension: None,
            width: self.size.width,
            height: self.size.height,
        };
        let FilterResult { data, image_data: coded } = streams::samples(self.stream, &params, self.budget)?;
        let coded_space = coded.as_ref().and_then(|coded| match coded.color_space? {
            ImageColorSpace::Gray => Some(Space::Gray),
            ImageColorSpace::Rgb => Some(Space::Rgb),
            ImageColorSpace::Cmyk => Some(Space::Cmyk),
            ImageColorSpace::Unknown(count) => Space::of_components(count),
        });
        let fits =
            |declared: &Space| coded_space.as_ref().is_none_or(|coded| coded.components() == declared.components());
        let space = self.space.clone().filter(fits).or(coded_space);
        let space = space.ok_or_else(|| damaged("picture", "its colour space is not known"))?;
        let (size, bits, alpha) = match coded {
            Some(coded) => (Size { width: coded.width, height: coded.height }, coded.bits_per_component, coded.alpha),
            None => (self.size, bits.unwrap_or(8), None),
        };
        self.budget.allow_pixels(size)?;
        Ok((unpacked(&data, size, space.components(), bits.into())?, space, bits.min(8).into(), alpha))
    }

    /// What each sample of one component becomes for `Space::to_pixels`.
    fn levels(&self, space: &Space, component: usize, bits: usize) -> [u8; 256] {
        let (greatest, [zero, full]) = (((1 << bits) - 1) as f32, space.range(component));
        let usual = if matches!(space, Space::Palette(_)) { [0.0, greatest] } else { [zero, full] };
        let [least, most] = self.mapping().as_chunks().0.get(component).copied().unwrap_or(usual);
        let value = |sample: usize| least + sample as f32 / greatest * (most - least);
        std::array::from_fn(|sample| ((value(sample) - zero) / (full - zero) * 255.0).round() as u8)
    }

    /// Transparent where every component lies within its range of the `Mask` array.
    fn keyed_alpha(&self, samples: &Raster) -> Option<Vec<u8>> {
        let ranges =
            Some(numbers(self.stream.dict().get("Mask"))).filter(|bounds| bounds.len() == 2 * samples.channels)?;
        let is_within = |(&sample, range): (&u8, &[f32])| (range[0]..=range[1]).contains(&sample.into());
        let alpha = |pixel: &[u8]| if pixel.iter().zip(ranges.chunks(2)).all(is_within) { 0 } else { 255 };
        Some(samples.data.chunks_exact(samples.channels).map(alpha).collect())
    }

    /// Gray or RGB, and any alpha that is not an image of its own.
    fn pixels(&self) -> Result<(Raster, Option<Raster>)> {
        let (mut samples, space, bits, alpha) = self.samples()?;
        let alpha = alpha.or_else(|| self.keyed_alpha(&samples));
        let alpha = alpha.and_then(|data| Raster::from_decoder(samples.width, samples.height, 1, data).ok());
        let levels: Vec<_> = (0..samples.channels).map(|component| self.levels(&space, component, bits)).collect();
        for pixel in samples.data.chunks_exact_mut(samples.channels) {
            pixel.iter_mut().zip(&levels).for_each(|(sample, levels)| *sample = levels[usize::from(*sample)]);
        }
        Ok((space.to_pixels(samples), alpha))
    }

    fn mask_alpha(&self, mask: &Stream) -> Result<Raster> {
        let mut alpha = Picture::new(mask, None, self.budget).pixels()?.0.into_luma();
        // A stencil lets the paint through where it is black.
        if is_stencil(mask) {
            for opacity in &mut alpha.data {
                *opacity = !*opacity;
            }
        }
        Ok(alpha)
    }

    /// Gives its pixels, with any mask as their opacity.
    pub fn decoded(&self) -> Result<Raster> {
        let (colour, own_alpha) = self.pixels()?;
        Ok(match mask_of(self.stream).map(|mask| self.mask_alpha(&mask)).transpose()?.or(own_alpha) {
            Some(alpha) => with_alpha(colour, alpha),
            None => colour,
        })
    }

    pub fn take(&self) -> Result<Taken> {
        let note = if matches!(self.space, Some(Space::Inks(_))) { INKS } else { DECODED };
        Ok(match self.jpeg() {
            Some(jpeg) => Taken::Stored(jpeg.into(), None),
            None => Taken::Decoded(self.decoded()?, note),
        })
    }

    pub fn glimpse(&self) -> Result<Glimpse> {
        match self.jpeg() {
            Some(jpeg) => Ok(Taken::Stored(jpeg.into(), None).glimpse()),
            None => {
                let size = Traits::of(self.stream).size;
                self.budget.allow_pixels(size).map(|()| Glimpse::of_picture("PNG", size, Some(self.digest())))
            }
        }
    }
}

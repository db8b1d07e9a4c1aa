//! Photoshop documents: the merged image only.

use super::{Codec, DAMAGED, Header, Want, tiff, yuv};
use crate::bytes::{be16, be32, slice, up_to};
use crate::containers::Blocks;
use crate::containers::photoshop;
use crate::error::{Result, short_header, unsupported};
use crate::pixels::Raster;

pub struct Psd;

struct Document<'a> {
    /// The large document format (PSB), whose lengths are wider.
    is_large: bool,
    channels: usize,
    width: usize,
    height: usize,
    depth: usize,
    colour_mode: usize,
    palette: &'a [u8],
    resources: &'a [u8],
    layers: &'a [u8],
    pixels: &'a [u8],
}

impl<'a> Document<'a> {
    fn parse(bytes: &'a [u8]) -> Option<Self> {
        let (is_large, mut rest) = (be16(bytes, 4)? == 2, bytes.get(26..)?);
        let mut section = |skip: usize| {
            let body = slice(rest, skip + 4, be32(rest, skip)?)?;
            rest = &rest[skip + 4 + body.len()..];
            Some(body)
        };
        let (palette, resources, layers) = (section(0)?, section(0)?, section(if is_large { 4 } else { 0 })?);
        let (channels, height, width) = (be16(bytes, 12)?, be32(bytes, 14)?, be32(bytes, 18)?);
        Some(Self {
            is_large,
            channels,
            width,
            height,
            depth: be16(bytes, 22)?,
            colour_mode: be16(bytes, 24)?,
            palette,
            resources,
            layers,
            pixels: rest,
        })
    }

    /// Pillow's mode, and the channels that make it up.
    fn mode(&self) -> Result<(&'static str, usize)> {
        let mode = match (self.colour_mode, self.depth) {
            (0, 1) => ("1", 1),
            (0 | 1 | 7 | 8, 8 | 16) => ("L", 1),
            (2, 8) => ("P", 1),
            (3, 8 | 16) if self.channels == 4 => ("RGBA", 4),
            (3, 8 | 16) => ("RGB", 3),
            (4, 8 | 16) => ("CMYK", 4),
            (9, 8 | 16) => ("LAB", 3),
            (mode, depth) => {
                return Err(unsupported(format_args!("a Photoshop document in colour mode {mode} with {depth} bits")));
            }
        };
        if self.channels < mode.1 { Err(short_header()) } else { Ok(mode) }
    }
}

impl Codec for Psd {
    fn header(&self, bytes: &[u8]) -> Result<Header> {
        let document = Document::parse(bytes).ok_or_else(short_header)?;
        let length = if document.is_large { 8 } else { 4 };
        let layers = be16(document.layers, length).filter(|_| be32(document.layers, length - 4) > Some(0));
        let frames = layers.map_or(1, |count| (count as i16).unsigned_abs().into());
        Ok(Header { frames, ..Header::still(document.width, document.height, document.mode()?.0) })
    }

    fn decode(&self, bytes: &[u8], _: Want, warnings: &mut Vec<String>) -> Result<Raster> {
        let document = Document::parse(bytes).ok_or_else(short_header)?;
        let Document { width, height, depth, pixels, palette, .. } = document;
        let ((mode, channels), stride) = (document.mode()?, (width * depth).div_ceil(8));
        let mut raster = Raster::filled(width, height, channels, 0);
        let mut samples = match be16(pixels, 0).ok_or_else(short_header)? {
            0 => up_to(pixels, 2, stride * height * channels).into(),
            1 => {
                let row_lengths = (document.channels * if document.is_large { 4 } else { 2 }).saturating_mul(height);
                tiff::unpack_bits(up_to(&pixels[2..], row_lengths, usize::MAX), stride * height * channels)
            }
            _ => return Err(unsupported("a Photoshop document whose merged image is ZIP-compressed")),
        };
        if samples.len() < stride * height * channels {
            warnings.push(DAMAGED.into());
        }
        samples.resize(stride * height * channels, 0);
        for (i, row) in samples.chunks_exact(stride).enumerate() {
            for (x, pixel) in raster.row_mut(i % height).chunks_exact_mut(channels).enumerate() {
                pixel[i / height] = if depth == 1 { (row[x / 8] >> (7 - x % 8) & 1) * 255 } else { row[x * depth / 8] };
            }
        }
        match mode {
            "P" => {
                let colour = |&index: &u8| {
                    [0, 256, 512].map(|plane| palette.get(plane + usize::from(index)).copied().unwrap_or(0))
                };
                raster = Raster { channels: 3, data: raster.data.iter().flat_map(colour).collect(), ..raster };
            }
            "CMYK" => {
                for v in &mut raster.data {
                    *v = !*v;
                }
                raster = raster.cmyk_to_rgb();
            }
            "LAB" => raster
                .data
                .as_chunks_mut()
                .0
                .iter_mut()
                .for_each(|p: &mut [u8; 3]| *p = yuv::lab_to_rgb(p[0], (p[1] ^ 128) as i8, (p[2] ^ 128) as i8)),
            _ => {}
        }
        Ok(raster)
    }

    /// Layers count as frames, as in Pillow, and the merged image shows them all.
    fn auxiliary_frames(&self, bytes: &[u8]) -> Vec<u32> {
        (1..self.header(bytes).map_or(0, |header| header.frames)).collect()
    }

    fn blocks(&self, bytes: &[u8]) -> Blocks {
        let resource = |id| photoshop::resource(Document::parse(bytes)?.resources, id).map(Vec::from);
        Blocks {
            exif: resource(photoshop::EXIF),
            xmp: resource(photoshop::XMP).into_iter().collect(),
            iptc: resource(photoshop::IPTC).unwrap_or_default(),
            icc: resource(photoshop::ICC),
            photoshop: Document::parse(bytes).map(|document| document.resources.into()).unwrap_or_default(),
            ..Blocks::default()
        }
    }
}

//! Encodes the pictures that we hand out.

use crate::api::{Picture, Size};
use crate::codecs::jpeg;
use crate::error::Result;
use crate::pixels::Raster;
use crate::pixels::resize::{scaled_size, shrink};
use std::io::Write;

/// MCP clients accept this many pixels a side, and 700 KB once in base64.
pub const MAX_SIDE: usize = 1568;
pub const MAX_BYTES: usize = 520_000;

/// A PNG whose rows come from `fill`. With a palette, one channel holds its indices.
pub fn png(size: Size, channels: usize, palette: Option<&[u8]>, mut fill: impl FnMut(usize, &mut [u8])) -> Picture {
    use png::ColorType::{Grayscale, GrayscaleAlpha, Rgb, Rgba};
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, size.width, size.height);
    encoder.set_compression(png::Compression::Fast);
    encoder.set_color([Grayscale, GrayscaleAlpha, Rgb, Rgba][channels - 1]);
    if let Some(palette) = palette {
        encoder.set_color(png::ColorType::Indexed);
        encoder.set_palette(palette);
        encoder.set_filter(png::Filter::Up);
    }
    let write = || {
        let mut writer = encoder.write_header()?;
        let mut stream = writer.stream_writer_with_size(1 << 16)?;
        let mut row = vec![0; size.width as usize * channels];
        for y in 0..size.height as usize {
            fill(y, &mut row);
            stream.write_all(&row)?;
        }
        stream.finish()
    };
    write().expect("encoding to memory cannot fail");
    Picture { mime_type: "image/png".into(), size, bytes }
}

pub fn lossless(raster: &Raster) -> Picture {
    png(raster.size(), raster.channels, None, |y, row| row.copy_from_slice(raster.row(y)))
}

/// A gray or RGB raster within `MAX_BYTES`: as PNG if `exact` or if that is small, else as JPEG.
pub fn bounded(raster: &Raster, exact: bool) -> Result<Picture> {
    let lossless = lossless(raster);
    if lossless.bytes.len() <= if exact { MAX_BYTES } else { MAX_BYTES.min(raster.data.len() / 6) } {
        return Ok(lossless);
    }
    for quality in [90, 80, 65] {
        let bytes = jpeg::encode(raster, quality, libjpeg_turbo_rs::Subsampling::S420)?;
        if bytes.len() <= MAX_BYTES {
            return Ok(Picture { mime_type: "image/jpeg".into(), size: raster.size(), bytes });
        }
    }
    let (width, height) = scaled_size(raster, 0.75);
    bounded(&shrink(raster, width, height), false)
}

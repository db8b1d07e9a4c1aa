//! JPEG and MPO.

mod baseline;
mod colour;

pub use baseline::Rows;

use super::{Codec, DAMAGED, Header, Want};
use crate::containers::jpeg::{
    self as container,
    segments::{self, Frame},
};
use crate::containers::{Blocks, Layout};
use crate::error::{Result, malformed, unsupported};
use crate::pixels::Raster;
use colour::Sampling;
use libjpeg_turbo_rs::{ColorSpace, DecodeWarning, Decoder, JpegError, PixelFormat, ScalingFactor};

pub struct Jpeg;

fn frame(bytes: &[u8]) -> Result<Frame> {
    Frame::of(bytes).ok_or_else(|| malformed("it ends before its frame header"))
}

impl Codec for Jpeg {
    fn header(&self, bytes: &[u8]) -> Result<Header> {
        let frame = frame(bytes)?;
        let mode = match frame.components.len() {
            1 => "L",
            3 => "RGB",
            4 => "CMYK",
            n => return Err(unsupported(format_args!("a JPEG with {n} colour components"))),
        };
        Ok(Header { frames: container::frames(bytes), ..Header::still(frame.width, frame.height, mode) })
    }

    fn decode(&self, bytes: &[u8], want: Want, warnings: &mut Vec<String>) -> Result<Raster> {
        let mut raster = samples(bytes, want, warnings)?;
        if raster.channels < 4 {
            return Ok(raster);
        }
        // Adobe stores ink amounts inverted, and Pillow takes every four-component file for Adobe's.
        for v in &mut raster.data {
            *v = !*v;
        }
        Ok(raster.cmyk_to_rgb())
    }

    fn auxiliary_frames(&self, bytes: &[u8]) -> Vec<u32> {
        container::auxiliary_frames(bytes)
    }

    fn blocks(&self, bytes: &[u8]) -> Blocks {
        container::blocks(bytes)
    }

    fn layout(&self, bytes: &[u8]) -> Layout {
        container::layout(bytes)
    }
}

/// Gives None unless it is sequential, and in gray or in Y, Cb and Cr.
fn plain_frame(bytes: &[u8]) -> Option<Frame> {
    // The library would look through the whole of a progressive file for its scans.
    let frame = Frame::of(bytes).filter(|frame| !frame.is_progressive() && frame.missing_height_at.is_none())?;
    matches!(Decoder::new(bytes).ok()?.jpeg_color_space(), ColorSpace::Grayscale | ColorSpace::YCbCr).then_some(frame)
}

/// Reads a JPEG row by row, if it is as cameras write it.
pub fn rows(bytes: &[u8], want: Want) -> Option<Rows<'_>> {
    Rows::open(bytes, &plain_frame(bytes)?, want == Want::Colour)
}

/// By which each side may be divided, to leave so many pixels.
fn reduction(frame: &Frame, pixels: u64) -> u32 {
    let is_enough = |by: &u32| frame.width as u64 * frame.height as u64 / u64::from(by * by) >= pixels;
    [8, 4, 2].into_iter().find(is_enough).unwrap_or(1)
}

/// None for all that is left to the libraries.
fn own_samples(bytes: &[u8], want: Want) -> Option<Raster> {
    let Want::Reduced { pixels } = want else { return rows(bytes, want)?.into_raster() };
    let frame = plain_frame(bytes)?;
    match reduction(&frame, pixels) {
        8 => baseline::eighth(bytes, &frame),
        by => baseline::reduced(bytes, &frame, by as usize),
    }
}

/// Gray, RGB, or the four stored components.
pub fn samples(bytes: &[u8], want: Want, warnings: &mut Vec<String>) -> Result<Raster> {
    own_samples(bytes, want).map_or_else(|| library_samples(bytes, want, warnings), Ok)
}

/// Decoders skip stray bytes between segments in different ways, and may then read different headers.
fn has_stray_bytes_in_head(bytes: &[u8]) -> bool {
    // The start marker has two bytes, and a segment's marker and length have four.
    let mut end = 2;
    for segment in segments::all(bytes) {
        if segment.offset != end + 4 {
            return true;
        }
        if segment.marker == segments::SOS {
            break;
        }
        end = segment.offset + segment.payload.len();
    }
    false
}

/// Says whether our samples equal the library's, for tests and fuzzing. It gives None if ours leaves the file to
/// the library, or if no encoder could have written it.
pub fn agrees_with_library(bytes: &[u8], want: Want) -> Option<bool> {
    if has_stray_bytes_in_head(bytes) || !baseline::is_within_range(bytes, &plain_frame(bytes)?)? {
        return None;
    }
    let ours = own_samples(bytes, want)?;
    // The library halves and quarters within its transform, and so rounds otherwise.
    if matches!(want, Want::Reduced { pixels } if matches!(reduction(&plain_frame(bytes)?, pixels), 2 | 4)) {
        return None;
    }
    Some(library_samples(bytes, want, &mut Vec::new()).is_ok_and(|theirs| ours == theirs))
}

fn library_samples(bytes: &[u8], want: Want, warnings: &mut Vec<String>) -> Result<Raster> {
    let frame = frame(bytes)?;
    if let Some(at) = frame.missing_height_at.filter(|_| frame.height > 0) {
        let mut completed = bytes.to_vec();
        completed[at..at + 2].copy_from_slice(&(frame.height as u16).to_be_bytes());
        return samples(&completed, want, warnings);
    }
    let refusal = match turbo(bytes, &frame, want, false, warnings) {
        Ok(raster) => return Ok(raster),
        Err(refusal) => refusal,
    };
    // libjpeg-turbo-rs refuses scans that interleave only some components, and progressive
    // files that are cut short. zune-jpeg reads both.
    let is_partly_interleaved = |s: segments::Segment| {
        s.marker == segments::SOS
            && s.payload.first().is_some_and(|&n| n > 1 && usize::from(n) < frame.components.len())
    };
    if !frame.is_progressive() && segments::all(bytes).any(is_partly_interleaved) {
        return zune(bytes, &frame);
    }
    let damaged = turbo(bytes, &frame, want, true, warnings).or_else(|_| {
        warnings.push(DAMAGED.into());
        zune(bytes, &frame)
    });
    damaged.map_err(|_| malformed(refusal))
}

fn turbo(
    bytes: &[u8],
    frame: &Frame,
    want: Want,
    lenient: bool,
    warnings: &mut Vec<String>,
) -> Result<Raster, JpegError> {
    let mut decoder = Decoder::new(bytes)?;
    decoder.set_lenient(lenient);
    let is_ycbcr = decoder.jpeg_color_space() == ColorSpace::YCbCr;
    let is_plain = frame.precision == 8 && !frame.is_lossless();
    let mut note = |complaints: &[DecodeWarning]| {
        if complaints.iter().any(|w| !matches!(w, DecodeWarning::ExtraneousData { .. })) {
            warnings.push(DAMAGED.into());
        }
    };
    match want {
        Want::Luma if is_ycbcr && is_plain => {
            if let Some(sampling) = frame.subsampling().and_then(|(x, y)| Sampling::of(frame.width, x.into(), y.into()))
            {
                let (planes, complaints) = decoder.decode_raw_with_warnings()?;
                note(&complaints);
                return Ok(colour::luma_of_planes(planes, sampling));
            }
        }
        Want::Reduced { pixels } if is_plain => {
            decoder.set_scale(ScalingFactor::try_new(1, reduction(frame, pixels))?);
            if is_ycbcr {
                decoder.set_output_format(PixelFormat::Grayscale);
            }
        }
        _ => {}
    }
    let image = decoder.decode_image()?;
    note(&image.warnings);
    let channels = image.pixel_format.bytes_per_pixel();
    Raster::from_decoder(image.width, image.height, channels, image.data).map_err(|_| JpegError::UnexpectedEof)
}

fn zune(bytes: &[u8], frame: &Frame) -> Result<Raster> {
    use zune_jpeg::zune_core::{bytestream::ZCursor, colorspace::ColorSpace, options::DecoderOptions};
    let (space, channels) = if frame.components.len() == 1 { (ColorSpace::Luma, 1) } else { (ColorSpace::RGB, 3) };
    let options =
        DecoderOptions::default().set_strict_mode(false).set_max_width(frame.width).set_max_height(frame.height);
    let mut decoder =
        zune_jpeg::JpegDecoder::new_with_options(ZCursor::new(bytes), options.jpeg_set_out_colorspace(space));
    Raster::from_decoder(frame.width, frame.height, channels, decoder.decode().map_err(malformed)?)
}

pub fn encode(image: &Raster, quality: u8, subsampling: libjpeg_turbo_rs::Subsampling) -> Result<Vec<u8>> {
    let format = if image.channels == 1 { PixelFormat::Grayscale } else { PixelFormat::Rgb };
    libjpeg_turbo_rs::compress(&image.data, image.width, image.height, format, quality, subsampling)
        .map_err(|error| crate::api::Failure::Other(format!("JPEG encoding failed: {error}")))
}

#[cfg(test)]
mod tests {
    use super::*;
    use libjpeg_turbo_rs::Subsampling::{S420, S422, S440, S444};

    #[test]
    fn a_reduction_is_within_two_levels_of_the_librarys() {
        let mut rng = fastrand::Rng::with_seed(7);
        for (subsampling, by) in
            [(S420, 1), (S420, 2), (S420, 4), (S422, 4), (S440, 2), (S440, 8), (S444, 2), (S444, 4)].repeat(5)
        {
            let mut image = crate::pixels::raster::noise(rng.usize(8..200), rng.usize(8..60), 3, &mut rng);
            // Clamping comes before our mean and after the library's, so it is kept out.
            image.data.iter_mut().for_each(|level| *level = 64 + *level / 2);
            let (file, want) =
                (encode(&image, 90, subsampling).unwrap(), Want::Reduced { pixels: image.size().pixels() / (by * by) });
            let (ours, theirs) =
                (own_samples(&file, want).unwrap(), library_samples(&file, want, &mut Vec::new()).unwrap());
            assert_eq!(ours.size(), theirs.size());
            assert!(ours.data.iter().zip(theirs.data).all(|(ours, theirs)| ours.abs_diff(theirs) <= 2));
        }
    }

    #[test]
    fn every_way_to_the_luma_gives_the_same() {
        let mut rng = fastrand::Rng::with_seed(4);
        for subsampling in [S420, S422, S444].repeat(20) {
            let mut image = crate::pixels::raster::noise(rng.usize(1..120), rng.usize(1..50), 3, &mut rng);
            // Saturated blocks beside gray ones: clamping is where luma parts from the Y plane.
            for (i, v) in image.data.iter_mut().enumerate() {
                *v = if i / 120 % 3 == 0 {
                    128 + *v / 32
                } else if (i / 21 + i % 3) % 2 == 0 {
                    255
                } else {
                    *v / 16
                };
            }
            let file = encode(&image, 90, subsampling).unwrap();
            let decode = |want| library_samples(&file, want, &mut Vec::new()).unwrap();
            assert_eq!(decode(Want::Luma).into_luma(), decode(Want::Colour).into_luma());
            for want in [Want::Reduced { pixels: 0 }, Want::Luma, Want::Colour].into_iter().filter(|_| image.width > 4)
            {
                assert_eq!(own_samples(&file, want), Some(decode(want)));
            }
        }
    }

    #[test]
    fn our_decoder_gives_the_librarys_pixels_or_none() {
        let mut rng = fastrand::Rng::with_seed(6);
        for (channels, quality, restart) in [(3, 100, 0), (3, 95, 7), (1, 30, 1), (3, 75, 200)] {
            // Large enough to pass through several windows.
            let image = crate::pixels::raster::noise(331, 250, channels, &mut rng);
            let format = if channels == 1 { PixelFormat::Grayscale } else { PixelFormat::Rgb };
            let encoder = libjpeg_turbo_rs::Encoder::new(&image.data, image.width, image.height, format);
            let file =
                encoder.quality(quality).restart_blocks(restart).optimize_huffman(restart == 7).encode().unwrap();
            assert_eq!(own_samples(&file, Want::Colour), library_samples(&file, Want::Colour, &mut Vec::new()).ok());
            assert_eq!(agrees_with_library(&file, Want::Luma), Some(true));
            // Blocks of noise at quality 100 are full, and so lack the code that ends others.
            assert_eq!(agrees_with_library(&file, Want::Reduced { pixels: 0 }), Some(true));
            assert_eq!(own_samples(&file[..file.len() - 40], Want::Luma), None);
            for _ in 0..20 {
                let mut damaged = file.clone();
                damaged[rng.usize(180..if restart == 1 { 400 } else { file.len() })] = rng.u8(..);
                for want in [Want::Luma, Want::Reduced { pixels: 0 }] {
                    assert_ne!(agrees_with_library(&damaged, want), Some(false));
                }
            }
        }
    }

    #[test]
    fn standard_tables_give_their_quality() {
        for quality in [5, 30, 50, 75, 92, 100] {
            let quality_read =
                container::tables::quality(&encode(&Raster::filled(8, 8, 3, 9), quality, S420).unwrap()).unwrap();
            assert_eq!((quality_read.estimate, quality_read.standard), (quality, true));
        }
    }
}

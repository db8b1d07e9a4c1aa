//! Decodes the frames of one coding. What a decoder is not known to get right is refused by name.

use super::units::{self, Purpose};
use crate::api::{Problem, Result, Size, damaged, unsupported};
use crate::bytes::number;
use crate::limits::Budget;
use h264_reader::nal::sps::{ChromaFormat, FrameMbsFlags, SeqParameterSet, VuiParameters};
use h264_reader::nal::{Nal, RefNal};
use image_forensics_codecs::av1;
use image_forensics_core::codecs::{hevc, yuv::Planes};
use image_forensics_core::pixels::Raster;
use image_forensics_core::pixels::resize::{Filter, resize};

/// ITU-T H.273's number for a matrix that is not stated. It is then taken for BT.601, as ffmpeg does.
const UNSTATED: u16 = 2;

#[derive(Clone, Copy, PartialEq)]
pub enum Codec {
    H264,
    Hevc,
    Av1,
    Vp9,
    /// Each frame is a JPEG or a PNG of its own.
    Stills,
}

pub struct Coding {
    pub codec: Codec,
    /// The content of `avcC`, `hvcC` or `av1C`.
    pub config: Vec<u8>,
    /// The container's matrix and whether its range is full, for a stream that does not state them.
    pub colour: Option<(u16, bool)>,
    /// This is a pixel's width over its height, if the container states it.
    pub pixel_shape: Option<f64>,
}

fn broken() -> Problem {
    damaged("video frame", "its data is damaged")
}

fn admit_h264(sequence: &SeqParameterSet, budget: &Budget) -> Result<()> {
    let chroma = &sequence.chroma_info;
    let lack = match () {
        () if sequence.frame_mbs_flags != FrameMbsFlags::Frames => "interlaced H.264 video",
        () if chroma.bit_depth_luma_minus8 > 0 || chroma.bit_depth_chroma_minus8 > 0 => {
            "H.264 video of more than 8 bits"
        }
        () if chroma.chroma_format != ChromaFormat::YUV420 => "H.264 video with other chroma than 4:2:0",
        () if chroma.qpprime_y_zero_transform_bypass_flag => "lossless H.264 video",
        () => {
            let [width, height] = [sequence.pic_width_in_mbs(), sequence.pic_height_in_map_units()];
            return budget.allow_pixels(Size { width: width.saturating_mul(16), height: height.saturating_mul(16) });
        }
    };
    Err(unsupported(lack))
}

/// A decoded frame, with the shape of its pixels if the stream states that.
type Decoded = (Planes, Option<f64>);

pub struct H264 {
    decoder: rusty_h264_decoder::Decoder,
    usability: Option<VuiParameters>,
}

impl H264 {
    fn decode(&mut self, units: &[&[u8]], is_wanted: bool, budget: &Budget) -> Result<Option<Decoded>> {
        const SEQUENCE: u8 = 7;
        for unit in units.iter().filter(|unit| unit.first().is_some_and(|header| header & 31 == SEQUENCE)) {
            let sequence =
                SeqParameterSet::from_bits(RefNal::new(unit, &[], true).rbsp_bits()).map_err(|_| broken())?;
            admit_h264(&sequence, budget)?;
            self.usability = sequence.vui_parameters;
        }
        let frame =
            self.decoder.decode(&units::with_start_codes(units)).map_err(|error| damaged("H.264 frame", error))?;
        let Some(frame) = frame.filter(|_| is_wanted) else { return Ok(None) };
        let signal = self.usability.as_ref().and_then(|usability| usability.video_signal_type.as_ref());
        let colour = signal.and_then(|stated| stated.colour_description.as_ref());
        let shape = self.usability.as_ref().and_then(|usability| usability.aspect_ratio_info.as_ref()?.get());
        let planes = Planes {
            width: frame.width,
            height: frame.height,
            depth: 8,
            planes: [frame.y, frame.u, frame.v].map(|plane| plane.into_iter().map(u16::from).collect()),
            subsampled: (true, true),
            matrix: colour.map_or(UNSTATED, |description| description.matrix_coefficients.into()),
            full_range: signal.is_some_and(|stated| stated.video_full_range_flag),
        };
        Ok(Some((planes, shape.map(|(width, height)| f64::from(width) / f64::from(height)))))
    }
}

pub struct Vp9 {
    decoder: rusty_vp9::Vp9Decoder,
    /// Only a key frame states its matrix, and whether its range is full.
    colour: Option<(u16, bool)>,
}

impl Vp9 {
    fn colour_of_key_frame(data: &[u8], budget: &Budget) -> Result<(u16, bool)> {
        /// H.273's numbers for VP9's colour spaces.
        const MATRICES: [u16; 8] = [UNSTATED, 5, 1, 6, 7, 9, UNSTATED, 0];
        let header = rusty_vp9::parse_uncompressed_header(&mut rusty_vp9::BitReader::new(data), &[(0, 0); 8]);
        let header = header.ok().filter(|header| header.key_frame).ok_or_else(broken)?;
        budget.allow_pixels(Size { width: header.width, height: header.height })?;
        // The library passes over the range, which is the bit after the colour space.
        let range_bit = 35 + u32::from(header.profile > 1) + u32::from(header.profile > 2);
        let is_full = number(data, 0, 8).is_some_and(|start| start << range_bit >> 63 == 1);
        let matrix = MATRICES[header.color_space as usize % 8];
        Ok((matrix, is_full || matrix == 0))
    }

    fn decode(&mut self, data: &[u8], is_wanted: bool, budget: &Budget) -> Result<Option<Planes>> {
        let (matrix, full_range) = self.colour.map_or_else(|| Self::colour_of_key_frame(data, budget), Ok)?;
        self.colour = Some((matrix, full_range));
        self.decoder.push(data, None).map_err(|error| damaged("VP9 frame", error))?;
        /// A packet holds at most this many frames, of which only the last is shown.
        const MAX_IN_PACKET: usize = 8;
        let mut shown = None;
        for _ in 0..MAX_IN_PACKET {
            match self.decoder.next_frame() {
                Ok(frame) => shown = Some(frame),
                Err(rusty_vp9::Error::Again) => {}
                Err(error) => return Err(damaged("VP9 frame", error)),
            }
        }
        let Some(frame) = shown.filter(|_| is_wanted) else { return Ok(None) };
        let plane = |index: usize| match frame.bit_depth {
            8 => frame.planes[index].iter().map(|&sample| sample.into()).collect(),
            _ => frame.planes[index].as_chunks().0.iter().copied().map(u16::from_le_bytes).collect(),
        };
        Ok(Some(Planes {
            width: frame.width as usize,
            height: frame.height as usize,
            depth: frame.bit_depth,
            planes: [0, 1, 2].map(plane),
            subsampled: (frame.subsampling_x > 0, frame.subsampling_y > 0),
            matrix,
            full_range,
        }))
    }
}

impl Coding {
    pub fn new(codec: Codec, config: Vec<u8>) -> Self {
        Self { codec, config, colour: None, pixel_shape: None }
    }

    /// Our HEVC decoder knows only frames that depend on no other.
    pub fn decodes_between_keys(&self) -> bool {
        matches!(self.codec, Codec::H264 | Codec::Vp9 | Codec::Av1)
    }

    /// Says whether no other frame depends on this one.
    pub fn is_dispensable(&self, frame: &[u8]) -> bool {
        let is_unreferenced = |unit: &&[u8]| units::purpose(Codec::H264, unit) == Purpose::Slice && unit[0] >> 5 == 0;
        self.codec == Codec::H264
            && units::of_h264(&self.config, frame).is_some_and(|units| units.iter().any(is_unreferenced))
    }
}

/// Makes pixels square by changing the width, as players do.
fn with_square_pixels(picture: Raster, shape: Option<f64>, budget: &Budget) -> Result<Raster> {
    /// Real pixels are at most three times as wide as high. Some writers state nonsense.
    const REAL: std::ops::RangeInclusive<f64> = 0.25..=4.0;
    let width = (picture.width as f64 * shape.filter(|shape| REAL.contains(shape)).unwrap_or(1.0)).round() as usize;
    if width == picture.width {
        return Ok(picture);
    }
    budget.allow_pixels(Size { width: width as u32, height: picture.height as u32 })?;
    Ok(resize(&picture, width, picture.height, Filter::Lanczos))
}

/// Decodes a key frame, and then those that follow it.
pub enum Decoder {
    H264(Box<H264>),
    Vp9(Box<Vp9>),
    /// It holds the configuration until the first frame has come.
    Av1(av1::Decoder, Vec<u8>),
    Hevc,
    Stills,
}

impl Decoder {
    pub fn new(coding: &Coding, goes_past_key: bool, budget: &Budget) -> Result<Self> {
        Ok(match coding.codec {
            _ if goes_past_key && !coding.decodes_between_keys() => {
                return Err(unsupported("a frame between two key frames of HEVC video"));
            }
            Codec::H264 => Self::H264(H264 { decoder: rusty_h264_decoder::Decoder::new(), usability: None }.into()),
            Codec::Vp9 => Self::Vp9(Vp9 { decoder: rusty_vp9::Vp9Decoder::new(), colour: None }.into()),
            Codec::Av1 => Self::Av1(
                av1::Decoder::new(budget.limits.max_pixels)?,
                coding.config.get(4..).unwrap_or_default().into(),
            ),
            Codec::Hevc => Self::Hevc,
            Codec::Stills => Self::Stills,
        })
    }

    /// Gives the picture only if it `is_wanted`, as turning it into RGB takes a while.
    pub fn decode(
        &mut self,
        coding: &Coding,
        frame: &[u8],
        is_wanted: bool,
        budget: &Budget,
    ) -> Result<Option<Raster>> {
        let unshaped = |planes| (planes, None);
        let decoded = match self {
            Self::H264(decoder) => {
                decoder.decode(&units::of_h264(&coding.config, frame).ok_or_else(broken)?, is_wanted, budget)?
            }
            Self::Vp9(decoder) => decoder.decode(frame, is_wanted, budget)?.map(unshaped),
            Self::Av1(decoder, config) => {
                let stream = [&std::mem::take(config), frame].concat();
                decoder.decode(&stream, is_wanted).map_err(|failure| named("AV1", failure))?.map(unshaped)
            }
            Self::Hevc => {
                let stream = units::with_start_codes(&units::of_hevc(&coding.config, frame).ok_or_else(broken)?);
                Some(unshaped(
                    hevc::decode(&stream, budget.limits.max_pixels).map_err(|failure| named("HEVC", failure))?,
                ))
            }
            Self::Stills => {
                let picture = crate::frames::image(&frame.to_vec().into(), 0, budget)?.upright()?;
                return with_square_pixels(picture, coding.pixel_shape, budget).map(Some);
            }
        };
        let Some((mut planes, shape)) = decoded else { return Ok(None) };
        if let Some((matrix, is_full)) = coding.colour.filter(|_| planes.matrix == UNSTATED) {
            (planes.matrix, planes.full_range) = (matrix, planes.full_range || is_full);
        }
        with_square_pixels(planes.to_raster(false), coding.pixel_shape.or(shape), budget).map(Some)
    }
}

fn named(codec: &str, failure: crate::api::Failure) -> Problem {
    match failure {
        crate::api::Failure::Malformed(cause) => damaged(&format!("{codec} frame"), cause),
        other => other.into(),
    }
}

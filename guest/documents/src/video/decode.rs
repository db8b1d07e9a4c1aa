//! Decodes one key frame. What a decoder is not known to get right is refused by name.

use crate::api::{Problem, Result, Size, damaged, unsupported};
use crate::bytes::number;
use crate::limits::Budget;
use h264_reader::nal::sps::{ChromaFormat, FrameMbsFlags, SeqParameterSet};
use h264_reader::nal::{Nal, RefNal};
use image_forensics_core::bytes::slice;
use image_forensics_core::codecs::{hevc, yuv::Planes};
use image_forensics_core::pixels::Raster;

/// ITU-T H.273's number for a matrix that is not stated. It is then taken for BT.601, as ffmpeg does.
const UNSTATED: u16 = 2;

#[derive(Clone, Copy, PartialEq)]
pub enum Codec {
    H264,
    Hevc,
    Av1,
    Vp9,
}

pub struct Coding {
    pub codec: Codec,
    /// The content of `avcC`, `hvcC` or `av1C`.
    pub config: Vec<u8>,
    /// The container's matrix and whether its range is full, for a stream that does not state them.
    pub colour: Option<(u16, bool)>,
}

fn broken() -> Problem {
    damaged("key frame", "its data is damaged")
}

/// Takes `count` units from the front of `rest`, or all, each after its length.
fn take_units<'a>(rest: &mut &'a [u8], length_bytes: usize, count: usize) -> Option<Vec<&'a [u8]>> {
    let mut units = Vec::new();
    while units.len() < count && !rest.is_empty() {
        let unit = slice(rest, length_bytes, number(rest, 0, length_bytes)? as usize)?;
        *rest = &rest[length_bytes + unit.len()..];
        units.push(unit);
    }
    Some(units)
}

/// Browsers record H.264 without a configuration, and with start codes in place of lengths.
fn h264_units<'a>(config: &'a [u8], frame: &'a [u8]) -> Option<Vec<&'a [u8]>> {
    if config.is_empty() {
        let starts: Vec<_> = memchr::memmem::find_iter(frame, &[0, 0, 1]).chain([frame.len()]).collect();
        return Some(starts.windows(2).map(|ends| &frame[ends[0] + 3..ends[1]]).collect());
    }
    let mut rest = config.get(6..)?;
    let sequences = take_units(&mut rest, 2, (config[5] & 31).into())?;
    let (&count, mut rest) = rest.split_first()?;
    let pictures = take_units(&mut rest, 2, count.into())?;
    Some([sequences, pictures, take_units(&mut &*frame, usize::from(config[4] & 3) + 1, usize::MAX)?].concat())
}

fn hevc_units<'a>(config: &'a [u8], frame: &'a [u8]) -> Option<Vec<&'a [u8]>> {
    let (mut rest, mut units) = (config.get(23..)?, Vec::new());
    for _ in 0..config[22] {
        let count = number(rest, 1, 2)?;
        rest = &rest[3..];
        units.extend(take_units(&mut rest, 2, count as usize)?);
    }
    units.extend(take_units(&mut &*frame, usize::from(config[21] & 3) + 1, usize::MAX)?);
    // Further layers hold alpha, or the other eye's picture.
    units.retain(|unit| number(unit, 0, 2).is_some_and(|header| header >> 3 & 63 == 0));
    Some(units)
}

fn with_start_codes(units: &[&[u8]]) -> Vec<u8> {
    units.iter().flat_map(|&unit| [&[0, 0, 0, 1], unit]).collect::<Vec<&[u8]>>().concat()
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

fn h264(units: &[&[u8]], budget: &Budget) -> Result<Planes> {
    const SEQUENCE: u8 = 7;
    let mut signal = None;
    for unit in units.iter().filter(|unit| unit.first().is_some_and(|header| header & 31 == SEQUENCE)) {
        let sequence = SeqParameterSet::from_bits(RefNal::new(unit, &[], true).rbsp_bits()).map_err(|_| broken())?;
        admit_h264(&sequence, budget)?;
        signal = sequence.vui_parameters.and_then(|usability| usability.video_signal_type);
    }
    let decoded = rusty_h264_decoder::Decoder::new().decode(&with_start_codes(units));
    let frame = decoded.map_err(|error| damaged("H.264 key frame", error))?.ok_or_else(broken)?;
    let colour = signal.as_ref().and_then(|stated| stated.colour_description.as_ref());
    Ok(Planes {
        width: frame.width,
        height: frame.height,
        depth: 8,
        planes: [frame.y, frame.u, frame.v].map(|plane| plane.into_iter().map(u16::from).collect()),
        subsampled: (true, true),
        matrix: colour.map_or(UNSTATED, |description| description.matrix_coefficients.into()),
        full_range: signal.is_some_and(|stated| stated.video_full_range_flag),
    })
}

fn vp9(data: &[u8], budget: &Budget) -> Result<Planes> {
    /// H.273's numbers for VP9's colour spaces.
    const MATRICES: [u16; 8] = [UNSTATED, 5, 1, 6, 7, 9, UNSTATED, 0];
    let header = rusty_vp9::parse_uncompressed_header(&mut rusty_vp9::BitReader::new(data), &[(0, 0); 8]);
    let header = header.ok().filter(|header| header.key_frame).ok_or_else(broken)?;
    budget.allow_pixels(Size { width: header.width, height: header.height })?;
    // The library passes over the range, which is the bit after the colour space.
    let range_bit = 35 + u32::from(header.profile > 1) + u32::from(header.profile > 2);
    let is_full = number(data, 0, 8).is_some_and(|start| start << range_bit >> 63 == 1);
    let mut decoder = rusty_vp9::Vp9Decoder::new();
    let decoded = decoder.push(data, None).and_then(|()| decoder.next_frame());
    let frame = decoded.map_err(|error| damaged("VP9 key frame", error))?;
    let plane = |index: usize| match frame.bit_depth {
        8 => frame.planes[index].iter().map(|&sample| sample.into()).collect(),
        _ => frame.planes[index].as_chunks().0.iter().copied().map(u16::from_le_bytes).collect(),
    };
    let matrix = MATRICES[header.color_space as usize % 8];
    Ok(Planes {
        width: frame.width as usize,
        height: frame.height as usize,
        depth: frame.bit_depth,
        planes: [0, 1, 2].map(plane),
        subsampled: (frame.subsampling_x > 0, frame.subsampling_y > 0),
        matrix,
        full_range: is_full || matrix == 0,
    })
}

impl Coding {
    pub fn decode(&self, frame: &[u8], budget: &Budget) -> Result<Raster> {
        let max_pixels = budget.limits.max_pixels;
        let mut planes = match self.codec {
            Codec::H264 => h264(&h264_units(&self.config, frame).ok_or_else(broken)?, budget)?,
            Codec::Hevc => {
                let stream = with_start_codes(&hevc_units(&self.config, frame).ok_or_else(broken)?);
                hevc::decode(&stream, max_pixels).map_err(|failure| named("HEVC", failure))?
            }
            Codec::Av1 => {
                let stream = [self.config.get(4..).unwrap_or_default(), frame].concat();
                image_forensics_codecs::av1::decode(&stream, max_pixels).map_err(|failure| named("AV1", failure))?
            }
            Codec::Vp9 => vp9(frame, budget)?,
        };
        if let Some((matrix, is_full)) = self.colour.filter(|_| planes.matrix == UNSTATED) {
            (planes.matrix, planes.full_range) = (matrix, planes.full_range || is_full);
        }
        Ok(planes.to_raster(false))
    }
}

fn named(codec: &str, failure: crate::api::Failure) -> Problem {
    match failure {
        crate::api::Failure::Malformed(cause) => damaged(&format!("{codec} key frame"), cause),
        other => other.into(),
    }
}

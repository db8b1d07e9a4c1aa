//! One intra picture of HEVC (ITU-T H.265, whose clauses the comments cite).
//!
//! `heifer` parses every stream. The plain kind that phones write is then reconstructed here, with vectors, which takes a
//! third of the time of its own scalar code. It does all other kinds itself.

mod deblock;
mod offsets;
mod plane;
mod predict;
mod reconstruct;
mod residual;

use super::yuv::Planes;
use crate::error::{Result, malformed};
use heifer_hevc_dec::decoder::{DecodeOptions, decode_picture};
use heifer_hevc_dec::nal::{NalUnit, split_annex_b};
use heifer_hevc_dec::params::{ParameterSets, Pps, Sps};
use heifer_hevc_dec::slice::SliceHeader;
use heifer_hevc_dec::syntax::{Picture, decode_slice_segment};
use reconstruct::Reconstruction;

/// Eight bits, 4:2:0, and none of the rarer tools.
fn is_plain(sps: &Sps, pps: &Pps) -> bool {
    let extension = &pps.range_extension;
    (sps.bit_depth_luma, sps.bit_depth_chroma, sps.chroma_format_idc) == (8, 8, 1)
        && sps.pcm.is_none()
        && sps.range_extension == Default::default()
        && pps.tiles.is_none()
        && !pps.transquant_bypass_enabled_flag
        && !extension.cross_component_prediction_enabled_flag
        && extension.diff_cu_chroma_qp_offset_depth.is_none()
        && extension.log2_max_transform_skip_block_size <= 2
}

/// None unless it is plain, sound, and all in one slice.
fn by_ourselves(stream: &[u8], max_pixels: u64) -> Option<Planes> {
    let (mut sets, mut units) = (ParameterSets::default(), split_annex_b(stream).map(NalUnit::parse));
    let slice = loop {
        match units.next()?.ok()? {
            slice if slice.header.unit_type.is_slice() => break slice,
            other => _ = sets.add(&other).ok()?,
        }
    };
    let header = SliceHeader::parse(&slice.rbsp, &slice.header, &sets, None).ok()?;
    let (pps, sps) = sets.get(header.slice_pic_parameter_set_id.into()).ok()?;
    let pixels = u64::from(sps.pic_width_in_luma_samples) * u64::from(sps.pic_height_in_luma_samples);
    let is_alone = units.all(|unit| unit.is_ok_and(|nal| !nal.header.unit_type.is_slice()));
    (is_plain(sps, pps) && is_alone && pixels <= max_pixels).then_some(())?;
    let (mut picture, mut reconstruction) = (Picture::new(sps, pps), Reconstruction::new(sps, pps, &header));
    let (qp, data) = (header.slice_qp_y(&sets).ok()?, slice.rbsp.get(header.header_size..)?);
    decode_slice_segment(&mut picture, &header, qp, data, &mut reconstruction).ok()?;
    picture.is_complete().then(|| reconstruction.finish(&picture.sao))?
}

fn by_the_library(stream: &[u8], max_pixels: u64) -> Result<Planes> {
    let frame = decode_picture(stream, DecodeOptions { max_pixels, ..DecodeOptions::default() }).map_err(malformed)?;
    Ok(Planes {
        width: frame.widths[0] as usize,
        height: frame.heights[0] as usize,
        depth: frame.bit_depth[0].into(),
        subsampled: (frame.widths[1] < frame.widths[0], frame.heights[1] < frame.heights[0]),
        matrix: frame.matrix_coeffs.into(),
        full_range: frame.full_range,
        planes: frame.planes,
    })
}

/// The first picture of a stream with start codes.
pub fn decode(stream: &[u8], max_pixels: u64) -> Result<Planes> {
    by_ourselves(stream, max_pixels).map_or_else(|| by_the_library(stream, max_pixels), Ok)
}

/// Says whether our picture equals the library's, for tests and fuzzing. It gives None if ours leaves the stream to the library.
pub fn agrees_with_library(stream: &[u8], max_pixels: u64) -> Option<bool> {
    let ours = by_ourselves(stream, max_pixels)?;
    Some(by_the_library(stream, max_pixels).is_ok_and(|theirs| ours == theirs))
}

#[cfg(test)]
mod tests {
    use super::super::heif::Container;
    use super::*;

    /// MORE_HEICS may name a folder of further files.
    #[test]
    fn our_pictures_are_the_librarys() {
        let fixtures = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/hevc");
        let folders = std::env::var("MORE_HEICS").into_iter().chain([fixtures.into()]);
        let mut count = 0;
        for path in folders.flat_map(|folder| std::fs::read_dir(folder).unwrap()).map(|entry| entry.unwrap().path()) {
            let bytes = std::fs::read(&path).unwrap();
            let Ok(Container { file }) = Container::open(&bytes) else { continue };
            for stream in file.items.iter().filter_map(|item| file.hevc_bitstream(item.id).ok()) {
                let Some(agrees) = agrees_with_library(&stream, 1 << 26) else { continue };
                assert!(agrees, "{}", path.display());
                count += 1;
            }
        }
        println!("{count} pictures");
        assert!(count >= 4);
    }
}

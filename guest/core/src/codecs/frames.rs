//! The later frames of animations, which the `image` crate lays over the earlier ones.

use super::Frames;
use crate::api::{Failure, Size};
use crate::error::{Result, malformed};
use crate::pixels::Raster;
use image::AnimationDecoder;

pub fn of_animation<'a>(decoder: impl AnimationDecoder<'a>, first: usize) -> Frames<'a> {
    let raster = |frame: image::ImageResult<image::Frame>| {
        let buffer = frame.map_err(malformed)?.into_buffer();
        Raster::from_decoder(buffer.width() as usize, buffer.height() as usize, 4, buffer.into_raw())
    };
    Box::new(decoder.into_frames().skip(first).map(raster))
}

/// A page may be larger than the first, which is the one that the file's size stands for.
pub fn check_size(size: Size, max_pixels: u64) -> Result<()> {
    match size.pixels() {
        0 => Err(malformed("a page declares a width or height of zero")),
        _ if !size.is_within(max_pixels) => Err(Failure::TooManyPixels(size)),
        _ => Ok(()),
    }
}

//! AVIF, JPEG XL, JPEG 2000 and PSD, which `analysis.wasm` leaves out.

pub mod av1;
mod avif;
mod jpeg2000;
mod jxl;

use image_forensics_core::codecs::{Codec, psd};
use image_forensics_core::containers::Format;

pub fn codec(format: Format) -> Option<&'static dyn Codec> {
    Some(match format {
        Format::Avif => &avif::Avif,
        Format::JpegXl => &jxl::JpegXl,
        Format::Jpeg2000 => &jpeg2000::Jpeg2000,
        Format::Psd => &psd::Psd,
        _ => return None,
    })
}

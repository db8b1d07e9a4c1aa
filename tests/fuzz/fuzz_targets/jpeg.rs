//! Our baseline JPEG decoder beside libjpeg-turbo-rs: where ours gives samples of a file that an encoder could
//! have written, they are the library's.
#![no_main]

use image_forensics_core::codecs::{Codec, Want, jpeg};

/// A file may declare any size, and the decoders would then spend the run on one input.
const MAX_PIXELS: u64 = 1 << 19;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if jpeg::Jpeg.header(bytes).is_ok_and(|header| header.size.pixels() <= MAX_PIXELS) {
        for want in [Want::Reduced { pixels: 0 }, Want::Luma, Want::Colour] {
            assert_ne!(jpeg::agrees_with_library(bytes, want), Some(false));
        }
    }
});

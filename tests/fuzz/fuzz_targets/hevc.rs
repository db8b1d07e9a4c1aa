//! Our HEVC reconstruction beside heifer's, on each coded item of a HEIC: where ours gives a picture, it is the library's.
#![no_main]

use image_forensics_core::codecs::{heif::Container, hevc};

/// This is one tile of a phone's photo.
const MAX_PIXELS: u64 = 512 * 512;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(Container { file }) = Container::open(bytes) else { return };
    for stream in file.items.iter().filter_map(|item| file.hevc_bitstream(item.id).ok()) {
        assert_ne!(hevc::agrees_with_library(&stream, MAX_PIXELS), Some(false));
    }
});

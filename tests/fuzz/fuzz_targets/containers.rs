//! Every container's header, blocks and layout, and the pixels of the formats that we unpack ourselves.
#![no_main]

use image_forensics_core::api::Input;
use image_forensics_core::codecs::{Codec, Want, psd::Psd};
use image_forensics_core::containers::Format;
use image_forensics_core::file::Image;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let input = Input { max_pixels: Some(1 << 14), ..Input::new(bytes.into()) };
    let Ok(image) = Image::open(input, |format| (format == Format::Psd).then_some(&Psd as &dyn Codec)) else { return };
    assert!(image.facts().frames > 0);
    if matches!(image.format, Format::Png | Format::Tiff | Format::Psd | Format::Gif | Format::Bmp) {
        assert!(image.decode(Want::Colour).iter().all(|pixels| pixels.size() == image.header.size));
    }
});

//! `extended.wasm`: the core with AVIF, JPEG XL, JPEG 2000 and PSD.
//!
//! These codecs are a component of their own so that other formats neither download nor compile them.
#![cfg(target_family = "wasm")]

use image_forensics_core::codecs::Codec;
use image_forensics_core::component::{Component, Extras};
use image_forensics_core::containers::Format;

struct Codecs;

impl Extras for Codecs {
    fn codec(format: Format) -> Option<&'static dyn Codec> {
        image_forensics_codecs::codec(format)
    }
}

#[allow(unsafe_code, reason = "the canonical ABI glue that wit-bindgen generates")]
mod exports {
    type Extended = super::Component<super::Codecs>;

    image_forensics_core::api::bindings::export!(Extended);
}

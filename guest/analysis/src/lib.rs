//! `analysis.wasm`: the core with its built-in codecs.
#![cfg(target_family = "wasm")]
#![allow(unsafe_code, reason = "the canonical ABI glue that wit-bindgen generates")]

use image_forensics_core::component::{Component, NoExtras};

type Analysis = Component<NoExtras>;

image_forensics_core::api::bindings::export!(Analysis);

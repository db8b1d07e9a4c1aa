//! The types of the world `pages`.

#[allow(unsafe_code, reason = "the canonical ABI glue that wit-bindgen generates")]
pub mod bindings {
    wit_bindgen::generate!({
        path: "../../wit",
        world: "pages",
        with: {
            "forensics:image/types@0.1.0": image_forensics_core::api::bindings::forensics::image::types,
            "forensics:image/metadata@0.1.0": image_forensics_core::api::metadata,
            "forensics:image/inspection@0.1.0": image_forensics_core::api::inspection,
        },
    });
}

pub use bindings::exports::forensics::image::{checking, drawing};
pub use image_forensics_core::api::inspection::Finding;
pub use image_forensics_core::api::{Failure, Region, Size, Tile};
pub use image_forensics_core::error::Result;

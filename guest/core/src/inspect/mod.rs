//! The quick checks: what a file says about itself, and whether that holds together.

mod ai;
mod container;
mod finding;
mod history;
mod signatures;
mod stealth;
pub mod thumbnail;
mod timestamps;

use crate::api::inspection::Finding;
use crate::image::Image;

pub fn quick_checks(image: &Image) -> Vec<Finding> {
    let entries = image.entries();
    vec![
        ai::check(image, &entries),
        history::editing_software(image, &entries),
        timestamps::check(image),
        history::location(image, &entries),
        thumbnail::check(image),
        container::dimension_mismatch(image),
        container::jpeg_compression(image),
        container::embedded_data(image),
        container::truncation(image),
        container::format_mismatch(image),
    ]
}

/// Every manifest store is labelled `c2pa`, and a remote one is named in XMP. JPEG XL may compress its boxes.
pub fn may_have_credentials(image: &Image) -> bool {
    crate::bytes::contains(image.bytes(), b"c2pa")
        || image.xmp().get("Provenance").is_some()
        || image.format == crate::format::Format::JpegXl
}

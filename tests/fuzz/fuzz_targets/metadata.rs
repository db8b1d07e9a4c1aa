//! EXIF, XMP, IPTC and ICC, in any container and as bare blocks.
#![no_main]

use image_forensics_core::api::Input;
use image_forensics_core::containers::photoshop;
use image_forensics_core::file;
use image_forensics_core::metadata::{iptc, xmp::Xmp};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = (Xmp::parse(&[bytes.into()]).entries(), iptc::entries(photoshop::iptc_records(bytes)));
    if let Ok(exif) = file::read_exif(&Input::new(bytes.into()), |_| None) {
        assert!(exif.f_number.into_iter().chain(exif.gps.and_then(|gps| gps.latitude)).all(f64::is_finite));
    }
    for tag in file::read_tags(&Input::new(bytes.into()), |_| None).map(|read| read.tags).unwrap_or_default() {
        assert!(tag.value.len() <= 4096 && !tag.value.contains('\x1b'));
    }
});

//! The quick checks. The input is a text chunk (keyword, NUL, text) and also the EXIF of a small PNG.
#![no_main]

use image_forensics_core::api::Input;
use image_forensics_core::checks::CHECKS;
use image_forensics_core::file::Image;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let chunk = |kind: &[u8], data: &[u8]| [&(data.len() as u32).to_be_bytes(), kind, data, &[0; 4]].concat();
    let header = chunk(b"IHDR", &[0, 0, 0, 1, 0, 0, 0, 1, 8, 0, 0, 0, 0]);
    let file = [b"\x89PNG\r\n\x1a\n".into(), header, chunk(b"tEXt", bytes), chunk(b"eXIf", bytes)].concat();
    let image = Image::open(Input::new(file), |_| None).unwrap();
    assert!(
        CHECKS.iter().flat_map(|check| check.run(&image)).all(|finding| !finding.summary.contains(char::is_control))
    );
});

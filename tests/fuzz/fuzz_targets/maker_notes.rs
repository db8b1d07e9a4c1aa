//! Any bytes as the maker note of each maker, and any file's own note.
#![no_main]

use image_forensics_core::containers::{Blocks, Format};
use image_forensics_core::metadata::capture::Clues;
use image_forensics_core::metadata::{exif::ExifData, makers};

/// The make, a model that has layouts of its own, and how the note starts.
const CAMERAS: [(&str, &str, &[u8]); 12] = [
    ("Apple", "iPhone", b"Apple iOS\0\0\x01MM"),
    ("Canon", "Canon EOS 5D", b""),
    ("Canon", "Canon EOS-1D Mark II", b""),
    ("FUJIFILM", "X-T5", b"FUJIFILM"),
    ("NIKON", "D90", b"Nikon\0\x02\x10\0\0II*\0\x08\0\0\0"),
    ("OLYMPUS", "E-1", b"OLYMP\0\x01\0"),
    ("OLYMPUS", "E-P3", b"OLYMPUS\0II\x03\0"),
    ("Panasonic", "G9", b"Panasonic\0\0\0"),
    ("PENTAX", "K-5", b"AOC\0MM"),
    ("SAMSUNG", "NX1", b""),
    ("SONY", "ILCE-6400", b"SONY DSC \0\0\0"),
    ("SONY", "DSLR-A900", b""),
];

/// An EXIF block of these three entries.
fn block(make: &[u8], model: &[u8], note: &[u8]) -> Vec<u8> {
    let (mut tiff, mut offset) = (b"II*\0\x08\0\0\0\x03\0".to_vec(), 50);
    for (tag, value) in [(0x10fu16, make), (0x110, model), (0x927c, note)] {
        tiff.extend(
            [&tag.to_le_bytes()[..], &[7, 0], &(value.len() as u32).to_le_bytes(), &u32::to_le_bytes(offset)].concat(),
        );
        offset += value.len() as u32;
    }
    [&tiff, &[0; 4][..], make, model, note].concat()
}

fn read(tiff: &[u8]) {
    let exif = ExifData::of(Format::Tiff, tiff, &Blocks::default());
    let entries: Vec<_> = exif.entries().chain(makers::entries(tiff, &exif)).collect();
    let capture = Clues { exif: &exif, entries: &entries }.capture();
    assert!(capture.serial_number.into_iter().chain(capture.owner).all(|text| text.len() <= 200));
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    read(bytes);
    for (make, model, start) in CAMERAS {
        // Values of up to four bytes would have to stand within their entry.
        let [make, model] = [make, model].map(|text| format!("{text}\0\0\0\0"));
        read(&block(make.as_bytes(), model.as_bytes(), &[start, bytes].concat()));
    }
});

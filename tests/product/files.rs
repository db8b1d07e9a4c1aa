//! Builds image files, odd ones included, byte by byte.

use crate::support::bytes;
use image::{DynamicImage, RgbImage};
use std::io::Cursor;

pub fn pixels(name: &str) -> RgbImage {
    image::load_from_memory(&bytes(name)).unwrap().to_rgb8()
}

pub fn png(image: impl Into<DynamicImage>) -> Vec<u8> {
    let mut out = Cursor::new(Vec::new());
    image.into().write_to(&mut out, image::ImageFormat::Png).unwrap();
    out.into_inner()
}

pub fn jpeg(image: &RgbImage, quality: u8) -> Vec<u8> {
    let mut out = Vec::new();
    image::codecs::jpeg::JpegEncoder::new_with_quality(&mut out, quality).encode_image(image).unwrap();
    out
}

pub fn chunk(kind: &str, data: &[u8]) -> Vec<u8> {
    let content = [kind.as_bytes(), data].concat();
    [&(data.len() as u32).to_be_bytes()[..], &content, &crc32fast::hash(&content).to_be_bytes()].concat()
}

/// A small PNG with these chunks after its pixels.
pub fn png_with(chunks: &[Vec<u8>]) -> Vec<u8> {
    let mut file = png(RgbImage::new(8, 8));
    file.splice(file.len() - 12..file.len() - 12, chunks.concat());
    file
}

pub fn text_chunk(keyword: &str, text: &str) -> Vec<u8> {
    chunk("tEXt", format!("{keyword}\0{text}").as_bytes())
}

pub fn with_segment(jpeg: &[u8], marker: u8, payload: &[u8]) -> Vec<u8> {
    [&jpeg[..2], &[0xff, marker], &(payload.len() as u16 + 2).to_be_bytes(), payload, &jpeg[2..]].concat()
}

pub fn jpeg_with_exif(tags: &[Tag]) -> Vec<u8> {
    with_segment(&bytes("other.jpg"), 0xe1, &[b"Exif\0\0", &tiff(tags)[..]].concat())
}

pub fn xmp(properties: &str) -> String {
    let namespaces = [
        ("xmpMM", "ns.adobe.com/xap/1.0/mm/"),
        ("stEvt", "ns.adobe.com/xap/1.0/sType/ResourceEvent#"),
        ("Iptc4xmpExt", "iptc.org/std/Iptc4xmpExt/2008-02-29/"),
        ("TC260", "www.tc260.org.cn/ns/AIGC/1.0/"),
        ("dcterms", "purl.org/dc/terms/"),
        ("dc", "purl.org/dc/elements/1.1/"),
        // Prefixes are the writer's choice.
        ("e", "ns.adobe.com/exif/1.0/"),
        ("t", "ns.adobe.com/tiff/1.0/"),
        ("tiff", "example.com/another"),
    ];
    let namespaces = namespaces.map(|(prefix, address)| format!("xmlns:{prefix}='http://{address}'")).join(" ");
    format!(
        "<x:xmpmeta xmlns:x='adobe:ns:meta/'><rdf:RDF xmlns:rdf='http://www.w3.org/1999/02/22-rdf-syntax-ns#'><rdf:Description {namespaces}>{properties}</rdf:Description></rdf:RDF></x:xmpmeta>"
    )
}

pub fn jpeg_with_xmp(properties: &str) -> Vec<u8> {
    with_segment(&bytes("other.jpg"), 0xe1, format!("http://ns.adobe.com/xap/1.0/\0{}", xmp(properties)).as_bytes())
}

pub const MAKE: u16 = 0x10f;
pub const EXIF_IFD: u16 = 0x8769;
pub const GPS_IFD: u16 = 0x8825;

pub enum Tag<'a> {
    Text(u16, &'a str),
    Utf8(u16, &'a str),
    Long(u16, u32),
    Bytes(u16, &'a [u8]),
    Fractions(u16, &'a [[u32; 2]]),
    Directory(u16, &'a [Tag<'a>]),
    /// The same, through a pointer of type 13.
    Pointer(u16, &'a [Tag<'a>]),
}

pub fn tiff(tags: &[Tag]) -> Vec<u8> {
    directory_behind(b"II*\0\x08\0\0\0", tags)
}

/// Its offsets count from the start of the header.
pub fn directory_behind(header: &[u8], tags: &[Tag]) -> Vec<u8> {
    fn directory(out: &mut Vec<u8>, tags: &[Tag]) -> u32 {
        let start = out.len();
        out.extend((tags.len() as u16).to_le_bytes());
        out.resize(start + 6 + 12 * tags.len(), 0);
        for (i, tag) in tags.iter().enumerate() {
            let (number, kind, unit, mut data): (u16, u16, usize, Vec<u8>) = match *tag {
                Tag::Text(number, text) => (number, 2, 1, format!("{text}\0").into()),
                Tag::Utf8(number, text) => (number, 129, 1, format!("{text}\0").into()),
                Tag::Pointer(number, inner) => (number, 13, 4, directory(out, inner).to_le_bytes().into()),
                Tag::Long(number, value) => (number, 4, 4, value.to_le_bytes().into()),
                Tag::Bytes(number, data) => (number, 7, 1, data.into()),
                Tag::Fractions(number, values) => {
                    (number, 5, 8, values.as_flattened().iter().flat_map(|v| v.to_le_bytes()).collect())
                }
                Tag::Directory(number, inner) => (number, 4, 4, directory(out, inner).to_le_bytes().into()),
            };
            let count = (data.len() / unit) as u32;
            if data.len() > 4 {
                let offset = (out.len() as u32).to_le_bytes();
                out.append(&mut data);
                data = offset.into();
            }
            data.resize(4, 0);
            out[start + 2 + 12 * i..][..12].copy_from_slice(
                &[&number.to_le_bytes()[..], &kind.to_le_bytes(), &count.to_le_bytes(), &data].concat(),
            );
        }
        start as u32
    }
    let mut out = header.to_vec();
    directory(&mut out, tags);
    out
}

/// Black capitals and digits, 16 pixels high.
pub fn write(image: &mut RgbImage, [left, top]: [u32; 2], text: &str) {
    for (x, y) in (0..16 * text.len() as u32).flat_map(|x| (0..16).map(move |y| (x, y))) {
        if font8x8::legacy::BASIC_LEGACY[usize::from(text.as_bytes()[x as usize / 16])][y as usize / 2] >> (x / 2 % 8)
            & 1
            == 1
        {
            image.put_pixel(left + x, top + y, image::Rgb([20; 3]));
        }
    }
}

/// A picture of its own for each seed: discs and bars in many sizes and shades, with grain.
pub fn scene(seed: u64) -> RgbImage {
    let (mut random, mut image) =
        (fastrand::Rng::with_seed(seed), RgbImage::from_pixel(480, 360, image::Rgb([120; 3])));
    for size in (0..900).map(|n| 3.0 + 900.0 / (n + 10) as f32) {
        let ([x, y], stretch) = ([random.f32() * 480.0, random.f32() * 360.0], 0.4 + random.f32());
        let colour = [0; 3].map(|_| 30.0 + 190.0 * random.f32());
        let span = |at: f32, end: u32| (at - 2.5 * size) as u32..((at + 2.5 * size) as u32).min(end);
        for (column, row) in span(x, 480).flat_map(|column| span(y, 360).map(move |row| (column, row))) {
            let distance = ((column as f32 - x) * stretch).hypot(row as f32 - y) / size;
            if distance < 1.0 {
                image.put_pixel(
                    column,
                    row,
                    image::Rgb(colour.map(|level| (level + 30.0 * distance + 6.0 * random.f32()) as u8)),
                );
            }
        }
    }
    image::imageops::blur(&image, 0.7)
}

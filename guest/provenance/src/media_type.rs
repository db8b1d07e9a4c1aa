//! Which of the `c2pa` crate's readers a file needs.

pub const JPEG: &str = "image/jpeg";
pub const TIFF: &str = "image/tiff";

/// None for a type that has no place for credentials, such as BMP or a bare JPEG XL stream.
pub fn of(bytes: &[u8]) -> Option<&'static str> {
    Some(match bytes {
        [0xff, 0xd8, 0xff, ..] => JPEG,
        [0x89, b'P', b'N', b'G', ..] => "image/png",
        [b'G', b'I', b'F', b'8', ..] => "image/gif",
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => "image/webp",
        // DNG and most other camera RAW formats are TIFF.
        [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => TIFF,
        [0, 0, 0, 12, b'J', b'X', b'L', b' ', ..] => "image/jxl",
        [_, _, _, _, b'f', b't', b'y', b'p', brand @ ..] => match brand.first_chunk()? {
            b"avif" | b"avis" => "image/avif",
            [b'h', b'e', ..] | b"mif1" | b"msf1" => "image/heif",
            _ => "video/mp4",
        },
        _ => return None,
    })
}

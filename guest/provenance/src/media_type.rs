//! Which of the `c2pa` crate's readers a file needs.

pub const JPEG: &str = "image/jpeg";
pub const TIFF: &str = "image/tiff";

/// PDF allows 1,024 bytes before its signature, and editors put a comment and a document type before an SVG's root.
fn has_early(bytes: &[u8], mark: &[u8]) -> bool {
    bytes.windows(mark.len()).take(if is_markup(bytes) { 8192 } else { 1024 }).any(|window| window == mark)
}

fn is_markup(bytes: &[u8]) -> bool {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii_start().starts_with(b"<")
}

/// Gives None for a type that has no place for credentials, such as BMP or a bare JPEG XL stream.
pub fn of(bytes: &[u8]) -> Option<&'static str> {
    Some(match bytes {
        [0xff, 0xd8, 0xff, ..] => JPEG,
        [0x89, b'P', b'N', b'G', ..] => "image/png",
        [b'G', b'I', b'F', b'8', ..] => "image/gif",
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => "image/webp",
        [b'R', b'I', b'F', b'F', _, _, _, _, b'A', b'V', b'I', b' ', ..] => "video/avi",
        // DNG and most other camera RAW formats are TIFF.
        [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => TIFF,
        [0, 0, 0, 12, b'J', b'X', b'L', b' ', ..] => "image/jxl",
        [_, _, _, _, b'f', b't', b'y', b'p', brand @ ..] => match brand.first_chunk()? {
            b"avif" | b"avis" => "image/avif",
            [b'h', b'e', ..] | b"mif1" | b"msf1" => "image/heif",
            _ => "video/mp4",
        },
        [b'P', b'K', 3, 4, ..] => "application/zip",
        _ if has_early(bytes, b"%PDF-") => "application/pdf",
        _ if is_markup(bytes) && has_early(bytes, b"<svg") && !has_early(bytes, b"<html") => "image/svg+xml",
        _ => return None,
    })
}

/// Says whether an MP4 announces fragments and holds no media at all, as the first segment of a DASH or HLS stream
/// does.
pub fn is_stream_start(bytes: &[u8]) -> bool {
    let has = |name: &[u8]| bytes.windows(4).any(|window| window == name);
    of(bytes) == Some("video/mp4") && has(b"mvex") && !has(b"moof") && !has(b"mdat")
}

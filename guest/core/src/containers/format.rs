//! Tells a file's format from its bytes.

use crate::api::Failure;
use crate::bytes::{be32, contains, le16, le32, up_to};
use crate::error::{Result, unsupported};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Jpeg,
    Png,
    Gif,
    WebP,
    Bmp,
    Tiff,
    Ico,
    Pnm,
    Tga,
    Qoi,
    Heif,
    Avif,
    JpegXl,
    Jpeg2000,
    Psd,
    /// This is the RAW file of any camera.
    Raw,
}

impl Format {
    /// Pillow's name, the media types (the usual one first) and the extensions.
    fn names(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Jpeg => ("JPEG", "image/jpeg image/jpg image/pjpeg image/mpo", "jpg jpeg jpe jfif jif mpo jps"),
            Self::Png => ("PNG", "image/png image/apng image/x-png", "png apng"),
            Self::Gif => ("GIF", "image/gif", "gif"),
            Self::WebP => ("WEBP", "image/webp", "webp"),
            Self::Bmp => ("BMP", "image/bmp image/x-bmp image/x-ms-bmp", "bmp dib"),
            Self::Tiff => (
                "TIFF",
                "image/tiff image/x-adobe-dng",
                "tif tiff btf dng nef nrw cr2 arw sr2 pef orf rw2 srw 3fr erf dcr",
            ),
            Self::Ico => ("ICO", "image/x-icon image/vnd.microsoft.icon", "ico"),
            Self::Pnm => (
                "PPM",
                "image/x-portable-anymap image/x-portable-pixmap image/x-portable-graymap image/x-portable-bitmap",
                "pnm ppm pgm pbm",
            ),
            Self::Tga => ("TGA", "image/x-tga image/x-targa image/tga", "tga icb vda vst"),
            Self::Qoi => ("QOI", "image/qoi image/x-qoi", "qoi"),
            Self::Heif => {
                ("HEIF", "image/heic image/heif image/heic-sequence image/heif-sequence", "heic heif hif heics heifs")
            }
            Self::Avif => ("AVIF", "image/avif", "avif avifs"),
            Self::JpegXl => ("JXL", "image/jxl", "jxl"),
            Self::Jpeg2000 => ("JPEG2000", "image/jp2 image/jpx image/j2c", "jp2 j2k j2c jpc jpf jpx"),
            Self::Psd => ("PSD", "image/vnd.adobe.photoshop image/x-photoshop", "psd psb"),
            Self::Raw => (
                "RAW",
                "image/x-dcraw image/tiff image/x-adobe-dng image/dng image/x-canon-cr2 image/x-canon-cr3 \
                    image/x-nikon-nef image/x-sony-arw image/x-fuji-raf image/x-panasonic-rw2 image/x-olympus-orf \
                    image/x-pentax-pef",
                "dng nef nrw cr2 cr3 arw sr2 srf pef orf ori rw2 rwl raw raf srw 3fr fff erf dcr kdc mef mos iiq tif tiff",
            ),
        }
    }

    pub fn name(self) -> &'static str {
        self.names().0
    }

    pub fn mime_type(self) -> &'static str {
        self.names().1.split(' ').next().unwrap_or_default()
    }

    pub fn has_extension(self, extension: &str) -> bool {
        self.names().2.split(' ').any(|known| known.eq_ignore_ascii_case(extension))
    }

    /// Types that claim nothing, such as `application/octet-stream`, fit every format.
    pub fn fits_content_type(self, content_type: &str) -> bool {
        let essence = content_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
        essence.is_empty()
            || essence.ends_with("/octet-stream")
            || self.names().1.split(' ').any(|known| known == essence)
    }

    pub fn sniff(bytes: &[u8]) -> Result<Self> {
        Ok(match bytes {
            [] => return Err(Failure::Unsupported("The file is empty.".into())),
            [0xff, 0xd8, 0xff, ..] => Self::Jpeg,
            [0x89, b'P', b'N', b'G', ..] => Self::Png,
            _ if super::raw::kind(bytes).is_some() => Self::Raw,
            [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => Self::Gif,
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Self::WebP,
            [b'B', b'M', ..] if matches!(le32(bytes, 14), Some(12 | 40 | 52 | 56 | 64 | 108 | 124)) => Self::Bmp,
            [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => Self::Tiff,
            [b'P', b'1'..=b'6', space, ..] if space.is_ascii_whitespace() => Self::Pnm,
            [b'q', b'o', b'i', b'f', ..] => Self::Qoi,
            [0xff, 0x0a, ..] | [0, 0, 0, 12, b'J', b'X', b'L', b' ', ..] => Self::JpegXl,
            [0xff, 0x4f, 0xff, 0x51, ..] | [0, 0, 0, 12, b'j', b'P', b' ', b' ', ..] => Self::Jpeg2000,
            [b'8', b'B', b'P', b'S', ..] => Self::Psd,
            [_, _, _, _, b'f', b't', b'y', b'p', ..] => return by_brand(bytes),
            [0, 0, 1, 0, count, 0, ..] if *count > 0 => Self::Ico,
            _ if is_tga(bytes) => Self::Tga,
            _ => {
                let unknown = || Failure::Unsupported("This is not an image in a format that we know.".into());
                return Err(other_kind(bytes).map_or_else(unknown, unsupported));
            }
        })
    }
}

fn by_brand(bytes: &[u8]) -> Result<Format> {
    let brands = up_to(bytes, 8, be32(bytes, 0).unwrap_or(0).saturating_sub(8).min(256)).as_chunks::<4>().0;
    let has = |wanted: &[&[u8; 4]]| brands.iter().any(|brand| wanted.contains(&brand));
    if has(&[b"avif", b"avis"]) {
        Ok(Format::Avif)
    } else if has(&[b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1"]) {
        Ok(Format::Heif)
    } else {
        Err(unsupported("an MP4 or QuickTime video"))
    }
}

/// TGA has no signature, so its header has to make sense.
fn is_tga(bytes: &[u8]) -> bool {
    let Some(&[_, mapped, kind, _, _, _, _, map_depth, .., depth, flags]) = bytes.first_chunk::<18>() else {
        return false;
    };
    let fits = match (kind & !8, mapped) {
        (1, 1) => depth == 8 && matches!(map_depth, 15 | 16 | 24 | 32),
        (2, 0 | 1) => matches!(depth, 15 | 16 | 24 | 32),
        (3, 0) => matches!(depth, 1 | 8 | 16),
        _ => false,
    };
    fits && flags < 0x40 && le16(bytes, 12) > Some(0) && le16(bytes, 14) > Some(0)
}

/// Names what people often hand us, or hide behind an image, that is no image of ours.
pub fn other_kind(bytes: &[u8]) -> Option<&'static str> {
    const SIGNATURES: &[(&[u8], &str)] = &[
        (b"%PDF", "a PDF document"),
        (b"%!PS", "a PostScript document"),
        (b"\x1a\x45\xdf\xa3", "a Matroska or WebM video"),
        (b"FLV\x01", "a Flash video"),
        (b"OggS", "an Ogg video or audio file"),
        (b"\x30\x26\xb2\x75", "a Windows Media video"),
        (b"\0\0\x01\xba", "an MPEG video"),
        (b"II\x1a\0\0\0HEAPCCDR", "a camera RAW file (Canon CRW)"),
        (b"FOVb", "a camera RAW file (Sigma X3F)"),
        (b"\0MRM", "a camera RAW file (Minolta MRW)"),
        (b"PK\x03\x04", "a ZIP archive"),
        (b"Rar!\x1a\x07", "a RAR archive"),
        (b"7z\xbc\xaf\x27\x1c", "a 7-Zip archive"),
        (b"\x1f\x8b\x08", "a gzip archive"),
        (b"\xfd7zXZ\0", "an xz archive"),
        (b"\x28\xb5\x2f\xfd", "a Zstandard archive"),
        (b"BZh91AY&SY", "a bzip2 archive"),
        (b"!BDN", "an Outlook data file"),
        (b"/* XPM */", "an XPM image"),
        (b"\x7fELF", "an ELF program"),
        (b"MZ\x90\0", "a Windows program"),
        (b"\x76\x2f\x31\x01", "an OpenEXR image"),
        (b"#?RADIANCE", "a Radiance HDR image"),
        (b"DDS ", "a DirectDraw texture"),
        (b"icns", "an Apple icon set"),
        (b"\xd7\xcd\xc6\x9a", "a Windows metafile"),
        (b"VCLMTF", "a LibreOffice metafile"),
        (b"\x78\x9f\x3e\x22", "an Outlook winmail.dat file"),
        (b"gimp xcf", "a GIMP XCF document"),
        (b"version https://git-lfs", "a Git LFS pointer in place of the image"),
    ];
    if let Some((_, name)) = SIGNATURES.iter().find(|(signature, _)| bytes.starts_with(signature)) {
        return Some(name);
    } else if bytes.starts_with(&[1, 0, 0, 0]) && up_to(bytes, 40, 4) == b" EMF" {
        return Some("a Windows metafile");
    }
    let head = up_to(bytes, 0, 2048).to_ascii_lowercase();
    match head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&head).trim_ascii_start() {
        [b'r', b'i', b'f', b'f', _, _, _, _, b'a', b'v', b'i', ..] => Some("an AVI video"),
        [b'<', ..] if contains(&head, b"<html") || contains(&head, b"<!doctype html") => Some("an HTML page"),
        [b'<', ..] if contains(&head, b"<svg") => Some("an SVG drawing"),
        [b'<', ..] => Some("an HTML or XML document"),
        [b'{', b'"' | b' ' | b'\n' | b'\r', ..] => Some("a JSON document"),
        _ => None,
    }
}

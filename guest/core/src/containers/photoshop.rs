//! Photoshop's resource blocks, which JPEG, TIFF and PNG files use to carry IPTC records.

use crate::bytes::{be16, be32, slice};

pub const IPTC: usize = 0x404;
pub const ICC: usize = 0x40f;
pub const EXIF: usize = 0x422;
pub const XMP: usize = 0x424;

/// One resource of a run of Photoshop resource blocks.
pub fn resource(mut blocks: &[u8], wanted: usize) -> Option<&[u8]> {
    loop {
        let rest = blocks.strip_prefix(b"8BIM")?;
        let at = 2 + (usize::from(*rest.get(2)?) + 1).next_multiple_of(2);
        let data = slice(rest, at + 4, be32(rest, at)?)?;
        if be16(rest, 0)? == wanted {
            return Some(data);
        }
        blocks = rest.get(at + 4 + data.len().next_multiple_of(2)..)?;
    }
}

/// The records, whether they come bare or inside resource blocks.
pub fn iptc_records(bytes: &[u8]) -> &[u8] {
    resource(bytes.strip_prefix(b"Photoshop 3.0\0").unwrap_or(bytes), IPTC).unwrap_or(bytes)
}

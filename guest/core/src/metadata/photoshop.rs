//! What Photoshop says of itself in its resource blocks.

use super::Entry;
use crate::bytes::{be16, be32, slice};
use crate::containers::photoshop::resource;

const VERSION_INFO: usize = 0x421;
const JPEG_QUALITY: usize = 0x406;
const GLOBAL_ANGLE: usize = 0x40d;
const PRINT_FLAGS: usize = 0x3f3;

/// A count of UTF-16 units, and the units. Also gives what follows.
fn unicode(bytes: &[u8]) -> Option<(String, &[u8])> {
    let text = slice(bytes, 4, be32(bytes, 0)?.checked_mul(2)?)?;
    Some((super::exif::utf16(text, false), &bytes[4 + text.len()..]))
}

/// Many programs keep IPTC records in such blocks. These resources are Photoshop's alone.
pub fn entries(blocks: &[u8]) -> Vec<Entry> {
    let writer = resource(blocks, VERSION_INFO).and_then(|info| unicode(info.get(5..)?));
    let reader = writer.as_ref().and_then(|(_, rest)| unicode(rest));
    let number = |id, read: fn(&[u8]) -> Option<i32>| read(resource(blocks, id)?).map(|number| number.to_string());
    let values = [
        ("WriterName", writer.map(|(name, _)| name)),
        ("ReaderName", reader.map(|(name, _)| name)),
        ("PhotoshopQuality", number(JPEG_QUALITY, |data| Some((be16(data, 0)? as i16).into()))),
        ("GlobalAngle", number(GLOBAL_ANGLE, |data| Some(be32(data, 0)? as i32))),
        ("PrintFlags", resource(blocks, PRINT_FLAGS).map(|flags| super::binary(flags.len()))),
    ];
    values.into_iter().filter_map(|(name, value)| Some(Entry::new("Photoshop", name, value?))).collect()
}

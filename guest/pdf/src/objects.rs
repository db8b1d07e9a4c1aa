//! Reads the objects that the library leaves raw.

use hayro_syntax::Pdf;
use hayro_syntax::object::{self, Array, Dict, Object, Stream};

/// Trees of pages, fields and attachments, and forms within forms, have under ten levels in real files.
pub const MAX_DEPTH: usize = 48;

/// Where PDFDocEncoding differs from Latin-1: the letters from 0x80 to 0xa0.
const PDF_DOC: &str = "•†‡…—–ƒ⁄‹›−‰„“”‘’‚™ﬁﬂŁŒŠŸŽıłœšž\u{fffd}€";

/// A text string is UTF-16 or UTF-8 if it starts with their mark, and else in PDF's own encoding.
pub fn text(bytes: &[u8]) -> String {
    let wide = |units: &[u8], read: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&units.as_chunks().0.iter().copied().map(read).collect::<Vec<_>>())
    };
    let character =
        |&byte: &u8| byte.checked_sub(0x80).and_then(|at| PDF_DOC.chars().nth(at.into())).unwrap_or(byte.into());
    let text = match bytes {
        [0xfe, 0xff, units @ ..] => wide(units, u16::from_be_bytes),
        [0xff, 0xfe, units @ ..] => wide(units, u16::from_le_bytes),
        [0xef, 0xbb, 0xbf, text @ ..] => String::from_utf8_lossy(text).into(),
        _ => bytes.iter().map(character).collect(),
    };
    text.trim_end_matches('\0').into()
}

pub fn text_of(holder: &Dict, key: &str) -> Option<String> {
    holder.get::<object::String>(key).map(|string| text(string.as_bytes()))
}

pub fn catalog(file: &Pdf) -> Dict<'_> {
    file.xref().get(file.xref().root_id()).unwrap_or_default()
}

/// Gives the one stream, or each of an array or a dictionary of them.
pub fn streams_in(object: Option<Object>) -> Vec<Stream> {
    match object {
        Some(Object::Stream(stream)) => vec![stream],
        Some(Object::Array(streams)) => streams.filter_iter().collect(),
        Some(Object::Dict(states)) => states.keys().filter_map(|state| states.get(state)).collect(),
        _ => Vec::new(),
    }
}

/// Gives the dictionaries among the items of an array.
pub fn dictionaries<'a>(holder: &Dict<'a>, key: &str) -> Vec<Dict<'a>> {
    holder.get::<Array>(key).map(|items| items.filter_iter().collect()).unwrap_or_default()
}

/// Gives the page or the field itself if it has this key, or else the nearest parent that has.
pub fn holder_of<'a>(node: &Dict<'a>, key: &str) -> Dict<'a> {
    let line = std::iter::successors(Some(node.clone()), |child| child.get("Parent"));
    line.take(MAX_DEPTH).find(|holder| holder.contains_key(key)).unwrap_or_default()
}

/// Gives the streams of an XFA form, which is XML that only Adobe's programs lay out.
pub fn xfa_streams(file: &Pdf) -> Vec<Stream<'_>> {
    streams_in(catalog(file).get::<Dict>("AcroForm").and_then(|form| form.get("XFA")))
}

/// Says whether the pages are only a stand-in for an XFA form.
pub fn is_dynamic_form(file: &Pdf) -> bool {
    catalog(file).get("NeedsRendering") == Some(true) && !xfa_streams(file).is_empty()
}

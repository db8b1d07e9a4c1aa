//! Says whether a file that is neither a picture nor a container of ours could hold a picture all the same.
//!
//! Only what is known to hold none passes: text with nothing encoded in it, and a few kinds of binary file.

use crate::api::Content;
use crate::bytes::Bytes;
use image_forensics_core::bytes::{contains, up_to};
use image_forensics_core::containers::format::other_kind;

const UNKNOWN: &str = "data of an unknown kind";

/// Each of these stands at this offset of a file without pictures.
const PICTURELESS: [(usize, &[u8]); 10] = [
    // These are fonts.
    (0, b"\0\x01\0\0\0"),
    (0, b"OTTO\0"),
    (0, b"ttcf\0"),
    (0, b"wOFF"),
    (0, b"wOF2"),
    // These are plain sound.
    (8, b"WAVEfmt "),
    (0, b"#!AMR"),
    // A Mac keeps a folder's view settings and a file's attributes in these.
    (0, b"\0\0\0\x01Bud1"),
    (0, b"\0\x05\x16\x07"),
    // Content Credentials are verified with the file that they belong to.
    (12, b"jumdc2pa"),
];

/// Text holds a picture, or a file that may have one, after one of these.
const ENCODED: [&str; 18] = [
    ";base64,",
    "Encoding: base64",
    "\\pict",
    "\\objdata",
    "BEGIN PGP MESSAGE",
    // This is uuencode, with the first digit of the file's mode.
    "begin 6",
    "begin 7",
    // In base64 these start JPEG, PNG, GIF, WebP, TIFF, HEIC or MP4, PDF and ZIP. JSON may escape a slash.
    "/9j/",
    "\\/9j\\/",
    "iVBORw0KGg",
    "R0lGOD",
    "XRUJQVlA4",
    "SUkqAA",
    "TU0AKg",
    "GZ0eXB",
    "JVBERi0",
    "UEsDBB",
    "UEsDBA",
];

/// Of the kinds that `other_kind` names, these are mere text unless something is encoded in them.
const MARKUP: [&str; 3] = ["an HTML page", "an HTML or XML document", "a JSON document"];

/// A mark counts only before a long run without spaces, or as a command of RTF, so that prose about one does not.
pub fn has_encoded_file(text: &[u8]) -> bool {
    /// A line of uuencode or of base64 is longer than this, and a word is not.
    const LONG_RUN: usize = 40;
    /// The run starts within this many bytes of its mark, after a name or some further headers.
    const NEAR: usize = 600;
    let has_long_run = |after: &[u8]| after.split(|byte| b" \r\n".contains(byte)).any(|run| run.len() > LONG_RUN);
    ENCODED.iter().any(|mark| {
        let mut places = memchr::memmem::find_iter(text, mark);
        match *mark {
            "\\pict" | "\\objdata" => {
                places.any(|at| !up_to(text, at + mark.len(), 1).iter().any(u8::is_ascii_alphabetic))
            }
            // Old encoders write a space for a zero, so the line's length byte is what tells.
            "begin 6" | "begin 7" => places.any(|at| contains(up_to(text, at, NEAR), b"\nM")),
            _ => places.any(|at| has_long_run(up_to(text, at, NEAR))),
        }
    })
}

/// Logs have escapes and page breaks, DOS ended a file with a mark of its own, and C ends a text with zeros.
fn is_text(bytes: &[u8]) -> bool {
    bytes
        .iter()
        .rev()
        .skip_while(|&&byte| byte == 0)
        .all(|&byte| byte >= b' ' || matches!(byte, 0x07..=0x0d | 0x1a | 0x1b))
}

fn is_utf16(head: &[u8]) -> bool {
    head.starts_with(b"\xff\xfe") || head.starts_with(b"\xfe\xff")
}

/// Gives None for plain text, and else what the file is.
fn kind_of_text(head: &[u8], file: &Bytes) -> Option<String> {
    const PIECE: usize = 1 << 20;
    /// The pieces overlap by this, so that no mark is parted from what follows it.
    const OVERLAP: usize = 2048;
    let decoding = encoding_rs::Encoding::for_bom(head).filter(|_| is_utf16(head));
    for at in (0..file.length).step_by(PIECE) {
        let mut piece = file.read(at, PIECE + OVERLAP);
        if let Some((encoding, _)) = decoding {
            piece = encoding.decode_without_bom_handling(&piece).0.into_owned().into_bytes();
        }
        if !is_text(&piece) {
            return Some(UNKNOWN.into());
        } else if has_encoded_file(&piece) {
            let kind = if head.starts_with(b"{\\rtf") { Some("an RTF document") } else { other_kind(head) };
            return Some(format!("{} with a picture or another file in it", kind.unwrap_or("text")));
        }
    }
    None
}

/// `file` is asked for only if its `head` does not tell.
pub fn content<E>(head: &[u8], file: impl FnOnce() -> Result<Bytes, E>) -> Result<Content, E> {
    let kind = match other_kind(head).filter(|kind| !MARKUP.contains(kind)) {
        Some(kind) => Some(kind.into()),
        None if PICTURELESS.iter().any(|&(at, signature)| up_to(head, at, signature.len()) == signature) => None,
        None if is_text(head) || is_utf16(head) => kind_of_text(head, &file()?),
        None => Some(UNKNOWN.into()),
    };
    Ok(kind.map_or(Content::Other, Content::Foreign))
}

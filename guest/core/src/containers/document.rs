//! Tells the files that hold pictures, and are none themselves, from their first bytes.

use super::Format;
use crate::bytes::{contains, up_to};

/// This much of a file's start tells its kind. More are not looked at.
pub const HEAD_BYTES: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Document {
    Pdf,
    /// Office and OpenDocument files too.
    Zip,
    Mail,
    Mailbox,
    /// QuickTime and 3GP too.
    Mp4,
    /// WebM too.
    Matroska,
    /// Microsoft's compound file, in which Office also wraps what it encrypts.
    Compound,
}

/// A message starts with a header field, and has a few that no other text with such fields has.
fn is_mail(head: &[u8]) -> bool {
    const TELLING: [&str; 9] =
        ["from", "to", "subject", "received", "return-path", "delivered-to", "message-id", "mime-version", "x-unsent"];
    let name = |line: &[u8]| {
        let name = &line[..memchr::memchr(b':', line)?];
        (!name.is_empty() && name.iter().all(u8::is_ascii_graphic)).then(|| name.to_ascii_lowercase())
    };
    let mut lines = head.split(|&byte| byte == b'\n').take_while(|line| !matches!(line, [] | [b'\r'])).peekable();
    lines.peek().is_some_and(|first| name(first).is_some())
        && lines.filter_map(name).any(|name| TELLING.iter().any(|telling| telling.as_bytes() == name))
}

impl Document {
    pub fn sniff(bytes: &[u8]) -> Option<Self> {
        let head = up_to(bytes, 0, HEAD_BYTES);
        let text = head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(head).trim_ascii_start();
        let after_first_line = || up_to(text, memchr::memchr(b'\n', text).map_or(0, |at| at + 1), HEAD_BYTES);
        Some(match head {
            _ if Format::sniff(head).is_ok() => return None,
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Self::Zip,
            [0x1a, 0x45, 0xdf, 0xa3, ..] => Self::Matroska,
            [0xd0, 0xcf, 0x11, 0xe0, ..] => Self::Compound,
            [first, _, _, _, kind @ ..] if starts_movie(kind, *first) => Self::Mp4,
            _ if text.starts_with(b"From ") && is_mail(after_first_line()) => Self::Mailbox,
            _ if is_mail(text) => Self::Mail,
            // Readers allow this much before the signature.
            _ if contains(up_to(head, 0, 1024), b"%PDF-") => Self::Pdf,
            _ => return None,
        })
    }

    /// Gives its name with the article.
    pub fn name(self) -> &'static str {
        match self {
            Self::Pdf => "a PDF document",
            Self::Zip => "a ZIP archive or an Office document",
            Self::Mail => "an e-mail",
            Self::Mailbox => "a mailbox",
            Self::Mp4 => "an MP4 or QuickTime video",
            Self::Matroska => "a Matroska or WebM video",
            Self::Compound => "an older or encrypted Office document",
        }
    }
}

/// Old QuickTime files have no `ftyp`. `free` and `skip` are words too, but no text starts with a small box's length.
fn starts_movie(kind: &[u8], first_byte: u8) -> bool {
    match up_to(kind, 0, 4) {
        b"ftyp" | b"moov" | b"mdat" => true,
        b"wide" | b"free" | b"skip" | b"pnot" => first_byte == 0,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mail_is_told_from_other_text_with_fields() {
        let sniffed = [
            "Received: by a\r\n\tfor b\r\nSubject: c\r\n\r\n%PDF-",
            "From a@example.com Mon Jan 1\nFrom: a@example.com\n\nb",
            "Name: a\nVersion: 1\n\nFrom: b",
            "Get free pictures from: here",
        ];
        assert_eq!(
            sniffed.map(|text| Document::sniff(text.as_bytes())),
            [Some(Document::Mail), Some(Document::Mailbox), None, None]
        );
    }
}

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
    Tar,
    Gzip,
    /// Apple Mail's EMLX too.
    Mail,
    Mailbox,
    /// This is Outlook's `winmail.dat`.
    Tnef,
    /// This is what S/MIME wraps a signed or an encrypted message in.
    Signed,
    /// This is an EMF or a WMF.
    Metafile,
    Avi,
    /// Dashcams and camcorders write MPEG-TS.
    TransportStream,
    /// QuickTime and 3GP too.
    Mp4,
    /// WebM too.
    Matroska,
    /// Microsoft's compound file, which is an Outlook message, or an older or encrypted Office document.
    Compound,
}

/// Old Macs end a line with a carriage return alone. Gives the first line, and what follows it.
fn split_line(text: &[u8]) -> (&[u8], &[u8]) {
    let (line, rest) = text.split_at(memchr::memchr2(b'\n', b'\r', text).unwrap_or(text.len()));
    (line, rest.strip_prefix(b"\r\n").unwrap_or(up_to(rest, 1, usize::MAX)))
}

fn field_name(line: &[u8]) -> Option<Vec<u8>> {
    let name = &line[..memchr::memchr(b':', line)?];
    (!name.is_empty() && name.iter().all(u8::is_ascii_graphic)).then(|| name.to_ascii_lowercase())
}

/// A message starts with a header field, and has one that no other text with such fields has.
fn is_mail(mut head: &[u8]) -> bool {
    const TELLING: [&str; 9] = [
        "from",
        "to",
        "subject",
        "received",
        "return-path",
        "delivered-to",
        "message-id",
        "mime-version",
        "content-type",
    ];
    /// Servers put pages of such fields before any other.
    const TELLING_STARTS: [&str; 4] = ["x-", "arc-", "dkim-", "authentication-results"];
    let is_telling = |name: Vec<u8>| {
        TELLING.iter().any(|telling| telling.as_bytes() == name)
            || TELLING_STARTS.iter().any(|start| name.starts_with(start.as_bytes()))
    };
    if field_name(split_line(head).0).is_none() {
        return false;
    }
    while let (line @ [_, ..], rest) = split_line(head) {
        if field_name(line).is_some_and(is_telling) {
            return true;
        }
        head = rest;
    }
    false
}

/// Gives the message that follows a mailbox's separating line, if the text starts with both.
pub fn after_separator(text: &[u8]) -> Option<&[u8]> {
    let (line, rest) = split_line(text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).trim_ascii_start());
    (line.starts_with(b"From ") && is_mail(rest)).then_some(rest)
}

/// Apple Mail puts a line with its length before a message, and its own notes after it. Gives the message alone.
pub fn emlx_message(text: &[u8]) -> Option<&[u8]> {
    let (line, rest) = split_line(text);
    let length: usize = str::from_utf8(line).ok()?.trim().parse().ok()?;
    // A length that no longer fits, as after a change of line ends, must not cut an attachment off.
    let ends_there = rest.get(length..).is_some_and(|notes| notes.trim_ascii_start().starts_with(b"<?xml"));
    is_mail(up_to(rest, 0, HEAD_BYTES)).then(|| if ends_there { &rest[..length] } else { rest })
}

/// A packet of MPEG-TS has this many bytes, and starts with this one.
pub const PACKET_BYTES: usize = 188;
pub const PACKET_START: u8 = 0x47;

/// Says where a transport stream's first packet starts, and how far apart they are. Camcorders put a time before each,
/// and receivers a checksum after it.
pub fn packet_layout(head: &[u8]) -> Option<(usize, usize)> {
    /// Chance gives a run this long once in a million million tries.
    const RUN: usize = 5;
    let fits =
        |&(start, stride): &(usize, usize)| (0..RUN).all(|n| head.get(start + n * stride) == Some(&PACKET_START));
    let layouts = [PACKET_BYTES, 192, 204].into_iter().flat_map(|stride| (0..stride).map(move |start| (start, stride)));
    // That byte is the letter G, which a table of text may have in one column.
    layouts.filter(|_| head.contains(&0)).find(fits)
}

/// This is a sequence in ASN.1 that starts with an identifier of PKCS #7, or with that of authenticated encryption.
fn is_signed_or_sealed(head: &[u8]) -> bool {
    let start = up_to(head, 2, 18);
    head.starts_with(b"\x30")
        && (contains(start, b"\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07")
            || contains(start, b"\x06\x0b\x2a\x86\x48\x86\xf7\x0d\x01\x09\x10\x01\x17"))
}

impl Document {
    pub fn sniff(bytes: &[u8]) -> Option<Self> {
        let head = up_to(bytes, 0, HEAD_BYTES);
        let text = head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(head).trim_ascii_start();
        let format = Format::sniff(head).ok();
        Some(match head {
            // TGA has no signature, and the time before a camcorder's first packet can pass for its header.
            _ if format.is_some_and(|format| format != Format::Tga) => return None,
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] | [b'P', b'K', 7, 8, b'P', b'K', ..] => Self::Zip,
            [0x1f, 0x8b, 8, ..] => Self::Gzip,
            [0x1a, 0x45, 0xdf, 0xa3, ..] => Self::Matroska,
            [0xd0, 0xcf, 0x11, 0xe0, ..] => Self::Compound,
            [0x78, 0x9f, 0x3e, 0x22, ..] => Self::Tnef,
            [b'R', b'I', b'F', b'F', _, _, _, _, b'A', b'V', b'I', b' ', ..] => Self::Avi,
            [0xd7, 0xcd, 0xc6, 0x9a, ..] | [1 | 2, 0, 9, 0, 0, 1 | 3, ..] => Self::Metafile,
            [1, 0, 0, 0, ..] if up_to(head, 40, 4) == b" EMF" => Self::Metafile,
            _ if matches!(up_to(head, 257, 6), b"ustar\0" | b"ustar ") && head.contains(&0) => Self::Tar,
            _ if format.is_some() && packet_layout(head) != Some((4, 192)) => return None,
            [first, _, _, _, kind @ ..] if starts_movie(kind, *first) => Self::Mp4,
            _ if is_signed_or_sealed(head) => Self::Signed,
            _ if after_separator(head).is_some() => Self::Mailbox,
            _ if is_mail(text) || emlx_message(text).is_some() => Self::Mail,
            // Readers allow this much before the signature.
            _ if contains(up_to(head, 0, 1024), b"%PDF-") => Self::Pdf,
            _ if packet_layout(head).is_some() => Self::TransportStream,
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
            Self::Compound => "an Outlook message, or an older or encrypted Office document",
            Self::Tar => "a TAR archive",
            Self::Gzip => "a gzip archive",
            Self::Tnef => "an Outlook winmail.dat file",
            Self::Signed => "a signed or encrypted message",
            Self::Metafile => "a Windows metafile",
            Self::Avi => "an AVI video",
            Self::TransportStream => "an MPEG-TS video",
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

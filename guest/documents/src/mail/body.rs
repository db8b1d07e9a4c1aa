//! Finds the files that the text of a message holds.

use crate::api::{Kind, damaged};
use crate::files::File;
use crate::no_picture::has_encoded_file;
use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

const UNREAD: &str = "The text of the message holds an encoded picture or file that cannot be taken out.";

/// Writers leave the padding out, and a message that is cut short ends anywhere.
const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true),
);

fn is_base64(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/')
}

/// Decodes up to the padding, or up to whatever is no base64, such as a mailing list's footer. It gives the rest too.
pub fn leading_base64(text: &[u8]) -> (Vec<u8>, &[u8]) {
    let end = text.iter().position(|byte| !is_base64(byte) && !byte.is_ascii_whitespace()).unwrap_or(text.len());
    let mut digits: Vec<_> = text[..end].iter().copied().filter(is_base64).collect();
    // A lone last digit is less than a byte.
    digits.truncate(digits.len() - usize::from(digits.len() % 4 == 1));
    (BASE64.decode(digits).unwrap_or_default(), &text[end..])
}

/// A line of uuencode starts with its count of bytes. Mail programs drop the spaces at its end, which stand for zeros.
fn decode_uu_line(line: &[u8], out: &mut Vec<u8>) {
    let digit = |at: usize| u32::from(line.get(at).map_or(0, |byte| byte.wrapping_sub(b' ') & 63));
    let group = |start: usize| (0..4).fold(0, |bits, at| bits << 6 | digit(start + at)).to_be_bytes();
    out.extend((1..).step_by(4).flat_map(|start| group(start).into_iter().skip(1)).take(digit(0) as usize));
}

/// Gives the name in a line such as `begin 644 photo.jpg`.
fn uu_name(line: &[u8]) -> Option<String> {
    let (mode, name) = str::from_utf8(line.strip_prefix(b"begin ")?).ok()?.split_once(' ')?;
    ((3..=4).contains(&mode.len()) && u32::from_str_radix(mode, 8).is_ok()).then(|| name.into())
}

/// This is what a text was found to hold.
#[derive(Default)]
pub struct Body {
    pub files: Vec<File>,
    /// This is the text without them.
    rest: Vec<u8>,
}

impl Body {
    /// Takes out the pictures that a page holds as `data:` URLs.
    pub fn of_html(html: &[u8]) -> Self {
        const MARK: &[u8] = b";base64,";
        /// The name of a media type is shorter than this.
        const MAX_TYPE: usize = 100;
        let (mut body, mut rest) = (Self::default(), html);
        while let Some(at) = memchr::memmem::find(rest, MARK) {
            let (before, (bytes, after)) = (&rest[..at], leading_base64(&rest[at + MARK.len()..]));
            let is_url = image_forensics_core::bytes::contains(&before[at.saturating_sub(MAX_TYPE)..], b"data:");
            body.files.extend(is_url.then(|| File::new(Kind::Embedded, None, bytes)));
            body.rest.extend(before);
            rest = after;
        }
        body.rest.extend(rest);
        body
    }

    /// Takes out the files that are uuencoded, and the pictures of a page that was turned into text.
    pub fn of_text(text: &[u8]) -> Self {
        let (mut body, mut lines) = (Self::default(), text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_end));
        while let Some(line) = lines.next() {
            let Some(name) = uu_name(line) else {
                body.rest.extend([line, b"\n"].concat());
                continue;
            };
            let mut bytes = Vec::new();
            let has_end = lines.any(|line| {
                line == b"end" || {
                    decode_uu_line(line, &mut bytes);
                    false
                }
            });
            let content = if has_end { Ok(bytes.into()) } else { Err(damaged("attachment", "it is cut short")) };
            body.files.push(File { kind: Kind::Attachment, name: Some(name), content });
        }
        let Self { files: pasted, rest } = Self::of_html(&body.rest);
        body.files.extend(pasted);
        Self { rest, ..body }
    }

    /// Names what is still encoded in the text.
    pub fn gap(&self) -> Option<String> {
        has_encoded_file(&self.rest).then(|| UNREAD.into())
    }
}

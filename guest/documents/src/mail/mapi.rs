//! The properties that Outlook describes a message by (MS-OXPROPS), in a MSG file and in `winmail.dat` alike.

use super::body::Body;
use crate::api::{Kind, Result, unsupported};
use crate::bytes::Bytes;
use crate::files::{File, Files};
use crate::limits::Budget;
use crate::no_picture::has_encoded_file;
use image_forensics_core::bytes::{le32, split_at_nul};
use std::collections::HashMap;

/// These are the numbers of the properties that we read.
pub mod id {
    pub const SUBJECT: u16 = 0x0037;
    pub const SUBMIT_TIME: u16 = 0x0039;
    pub const SENDER_NAME: u16 = 0x0c1a;
    pub const SENDER_ADDRESS: u16 = 0x0c1f;
    pub const TEXT: u16 = 0x1000;
    pub const RICH_TEXT: u16 = 0x1009;
    pub const HTML: u16 = 0x1013;
    pub const DISPLAY_NAME: u16 = 0x3001;
    pub const DATA: u16 = 0x3701;
    pub const SHORT_NAME: u16 = 0x3704;
    pub const LONG_NAME: u16 = 0x3707;
    pub const ATTACHMENT_FLAGS: u16 = 0x3714;
    pub const INTERNET_CODE_PAGE: u16 = 0x3fde;
    pub const CODE_PAGE: u16 = 0x3ffd;
}

/// This type of value is text in UTF-16.
pub const WIDE_TEXT: u16 = 0x001f;

#[derive(Default)]
pub struct Properties(HashMap<u16, Value>);

struct Value {
    is_wide: bool,
    bytes: Vec<u8>,
}

/// Says whether Outlook's compressed form of RTF holds a picture, or gives None if it cannot be read.
fn has_picture(rich_text: &[u8]) -> Option<bool> {
    const HEADER_BYTES: usize = 16;
    /// Two bytes stand for at most seventeen.
    const MAX_RATIO: usize = 9;
    let (whole, text_length) = (rich_text.get(..le32(rich_text, 0)?.checked_add(4)?)?, le32(rich_text, 4)?);
    // The library takes both lengths on trust.
    match whole.get(8..HEADER_BYTES)? {
        [b'M', b'E', b'L', b'A', ..] => Some(has_encoded_file(&whole[HEADER_BYTES..])),
        _ if text_length / MAX_RATIO > whole.len() => None,
        _ => Some(has_encoded_file(compressed_rtf::decompress_rtf(whole).ok()?.as_bytes())),
    }
}

impl Properties {
    pub fn set(&mut self, id: u16, kind: u16, bytes: Vec<u8>) {
        self.0.insert(id, Value { is_wide: kind == WIDE_TEXT, bytes });
    }

    fn bytes(&self, id: u16) -> Option<&[u8]> {
        self.0.get(&id).map(|value| &value.bytes[..])
    }

    pub fn code_page(&self) -> Option<u16> {
        let stated = self.bytes(id::CODE_PAGE).or(self.bytes(id::INTERNET_CODE_PAGE));
        le32(stated?, 0)?.try_into().ok()
    }

    /// Text that is not in UTF-16 is in the message's code page.
    fn text(&self, id: u16, code_page: Option<u16>) -> Option<String> {
        let Value { is_wide, bytes } = self.0.get(&id)?;
        let narrow = code_page.and_then(codepage::to_encoding).unwrap_or(encoding_rs::WINDOWS_1252);
        let text = match is_wide {
            true => encoding_rs::UTF_16LE.decode(bytes).0,
            false => narrow.decode(split_at_nul(bytes).0).0,
        };
        Some(text.trim_end_matches('\0').to_owned()).filter(|text| !text.is_empty())
    }

    pub fn headers(&self) -> Vec<(&'static str, String)> {
        /// Windows counts tenths of a microsecond from 1601, which is this many seconds before 1970.
        const EPOCH: i64 = 11_644_473_600;
        let text = |id| self.text(id, self.code_page());
        let ticks = self.bytes(id::SUBMIT_TIME).and_then(|bytes| bytes.first_chunk().copied()).map(i64::from_le_bytes);
        let sent = ticks.and_then(|ticks| chrono::DateTime::from_timestamp(ticks / 10_000_000 - EPOCH, 0));
        let sender = match (text(id::SENDER_NAME), text(id::SENDER_ADDRESS)) {
            (Some(name), Some(address)) => Some(format!("{name} <{address}>")),
            (name, address) => name.or(address),
        };
        let date = sent.map(|time| time.format("%FT%TZ").to_string());
        let known = [("Subject", text(id::SUBJECT)), ("From", sender), ("Date", date)];
        known.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
    }

    /// Takes these as the properties of an attachment. `content` stands for its data, if it has none among them.
    pub fn into_attachment(mut self, code_page: Option<u16>, content: Option<Bytes>) -> File {
        /// The message's page shows this attachment within its text.
        const SHOWN_IN_HTML: usize = 4;
        let flags = self.bytes(id::ATTACHMENT_FLAGS).and_then(|flags| le32(flags, 0)).unwrap_or(0);
        let name = [id::LONG_NAME, id::SHORT_NAME, id::DISPLAY_NAME].iter().find_map(|&id| self.text(id, code_page));
        let content = self.0.remove(&id::DATA).map(|data| data.bytes.into()).or(content);
        File {
            kind: if flags & SHOWN_IN_HTML == 0 { Kind::Attachment } else { Kind::Embedded },
            name,
            content: content.ok_or_else(|| unsupported("a stand-in for an attachment that is stored elsewhere")),
        }
    }

    /// Adds what the text of this message holds, in any of its three forms. The ids start with `prefix`.
    pub fn add_bodies(&self, prefix: &str, message: &mut Files, budget: &Budget) -> Result<()> {
        let text = |id| self.text(id, self.code_page()).unwrap_or_default();
        for body in [Body::of_html(text(id::HTML).as_bytes()), Body::of_text(text(id::TEXT).as_bytes())] {
            message.add_gap(body.gap());
            for file in body.files {
                message.add(prefix, file, budget)?;
            }
        }
        message.add_gap(self.bytes(id::RICH_TEXT).and_then(|rich_text| match has_picture(rich_text) {
            Some(false) => None,
            Some(true) => Some("The text of the message is RTF with a picture in it, which we do not decode.".into()),
            None => Some("The text of the message is RTF that cannot be read.".into()),
        }));
        Ok(())
    }
}

//! An e-mail as the internet carries it, and as Apple Mail stores it.

use super::body::{Body, leading_base64};
use crate::api::{Kind, Result, damaged, encrypted, unsupported};
use crate::bytes::Bytes;
use crate::files::{File, Files};
use crate::limits::Budget;
use image_forensics_core::bytes::up_to;
use image_forensics_core::containers::document::{HEAD_BYTES, emlx_message};
use mail_parser::decoders::quoted_printable::quoted_printable_decode;
use mail_parser::{Message, MessageParser, MessagePart, MimeHeaders, PartType};
use std::borrow::Cow;
use std::collections::HashSet;

/// A message that is only signed has the same S/MIME type, and says so.
fn is_encrypted(message: &Message) -> bool {
    message.content_type().is_some_and(|content_type| match content_type.subtype().unwrap_or_default() {
        "encrypted" => true,
        "pkcs7-mime" | "x-pkcs7-mime" => {
            content_type.attribute("smime-type").is_some_and(|kind| kind.to_lowercase().contains("enveloped"))
        }
        _ => false,
    })
}

fn headers(message: &Message) -> Vec<(&'static str, String)> {
    let sender = message.from().and_then(|from| from.first()).map(|from| match (from.name(), from.address()) {
        (Some(name), Some(address)) => format!("{name} <{address}>"),
        (name, address) => name.or(address).unwrap_or_default().into(),
    });
    let program = ["X-Mailer", "User-Agent"].into_iter().find_map(|name| message.header(name)?.as_text());
    let known = [
        ("Subject", message.subject().map(String::from)),
        ("From", sender),
        ("Date", message.date().map(|date| date.to_rfc3339())),
        ("MessageID", message.message_id().map(String::from)),
        ("Mailer", program.map(String::from)),
    ];
    known.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
}

/// Gives the ids that the message's pages show pictures by.
fn shown_ids<'a>(message: &'a Message) -> HashSet<&'a str> {
    let pages = message.parts.iter().filter(|part| part.is_text_html()).filter_map(MessagePart::text_contents);
    let links = pages.flat_map(|page| page.split("cid:").skip(1));
    links.filter_map(|link| link.split(['"', '\'', ' ', '>', ')']).next()).collect()
}

/// Says whether the part only stands in for content that is elsewhere.
fn is_stand_in(part: &MessagePart) -> bool {
    let is_left_out = part.headers.iter().any(|header| header.name().eq_ignore_ascii_case("X-Apple-Content-Length"));
    is_left_out && part.contents().trim_ascii().is_empty()
        || part.is_content_type("message", "external-body")
        || part.is_content_type("message", "partial")
}

fn is_uuencoded(part: &MessagePart) -> bool {
    part.content_transfer_encoding().is_some_and(|coding| coding.to_lowercase().contains("uue"))
}

fn is_attached(part: &MessagePart) -> bool {
    part.content_disposition().is_some_and(|disposition| disposition.is_attachment())
}

/// Gives what follows the headers and lies in no part. A wrong boundary leaves attachments there.
fn between_parts(message: &Message) -> Vec<u8> {
    let (text, mut end, mut between) = (&message.raw_message, message.root_part().offset_body as usize, Vec::new());
    for part in message.parts.iter().filter(|part| !part.is_multipart()) {
        between.extend(text.get(end..part.offset_header as usize).unwrap_or_default());
        end = end.max(part.offset_end as usize);
    }
    between.extend(text.get(end..).unwrap_or_default());
    between
}

struct Reader<'a> {
    message: &'a Message<'a>,
    shown_ids: HashSet<&'a str>,
    /// These are the attached files and the pasted pictures, in the order of the message.
    files: Vec<File>,
    /// These were found in what calls itself text, and are numbered after the others.
    further_files: Vec<File>,
    gap: Option<String>,
}

impl Reader<'_> {
    /// The parser takes a part without a type or without an end for text, and changes its bytes. This gives them as
    /// they were sent.
    fn bytes_of_text(&mut self, part: &MessagePart) -> Vec<u8> {
        let raw = self.message.raw_message.get(part.offset_body as usize..part.offset_end as usize).unwrap_or_default();
        match part.content_transfer_encoding().map(str::to_lowercase).as_deref() {
            Some("base64") => {
                let (bytes, rest) = leading_base64(raw);
                self.add_body(Body::of_text(rest));
                bytes
            }
            Some("quoted-printable") => quoted_printable_decode(raw).unwrap_or_else(|| raw.into()),
            _ => raw.into(),
        }
    }

    fn add_body(&mut self, body: Body) {
        self.gap = self.gap.take().or(body.gap());
        self.further_files.extend(body.files);
    }

    /// A picture belongs to the text only if that shows it. Phones give an id to every attachment.
    fn file(&self, part: &MessagePart, bytes: Vec<u8>) -> File {
        let is_shown = !is_attached(part) && part.content_id().is_some_and(|id| self.shown_ids.contains(id));
        let content = if is_stand_in(part) {
            Err(unsupported("a stand-in for an attachment that is stored elsewhere"))
        } else {
            Ok(bytes.into())
        };
        let name = part.attachment_name().map(String::from);
        File { kind: if is_shown { Kind::Embedded } else { Kind::Attachment }, name, content }
    }

    fn add_text(&mut self, part: &MessagePart) {
        let bytes = self.bytes_of_text(part);

        let is_text = part.content_type().is_none_or(|kind| matches!(kind.ctype(), "text" | "multipart"));
        if is_uuencoded(part) {
            self.add_body(Body::of_text(&bytes));
        } else if is_attached(part) {
            self.files.push(self.file(part, bytes));
        } else if !is_text || part.attachment_name().is_some() || part.content_type().is_none() && bytes.contains(&0) {
            self.further_files.push(self.file(part, bytes));
        } else {
            self.add_body(Body::of_text(&bytes));
        }
    }

    fn add(&mut self, part: &MessagePart) {
        match &part.body {
            PartType::Multipart(_) => {}
            PartType::Text(_) => self.add_text(part),
            _ if is_uuencoded(part) => self.add_text(part),
            PartType::Binary(bytes) | PartType::InlineBinary(bytes) => self.files.push(self.file(part, bytes.to_vec())),
            PartType::Message(forwarded) => self.files.push(self.file(part, forwarded.raw_message().into())),
            PartType::Html(html) => {
                let mut body = Body::of_html(html.as_bytes());
                if body.files.is_empty() && is_attached(part) {
                    let bytes = self.bytes_of_text(part);
                    self.further_files.push(self.file(part, bytes));
                } else {
                    self.files.append(&mut body.files);
                    self.add_body(body);
                }
            }
        }
    }
}

/// Old Macs end a line with a carriage return alone.
pub fn has_lone_returns(text: &[u8]) -> bool {
    !up_to(text, 0, HEAD_BYTES).contains(&b'\n')
}

fn with_line_feeds(text: &[u8]) -> Cow<'_, [u8]> {
    if has_lone_returns(text) {
        text.iter().map(|&byte| if byte == b'\r' { b'\n' } else { byte }).collect()
    } else {
        text.into()
    }
}

pub fn open(bytes: &Bytes, budget: &Budget) -> Result<Files> {
    let file = budget.load(bytes)?;
    let text = file.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&file).trim_ascii_start();
    let text = with_line_feeds(emlx_message(text).unwrap_or(text));
    let message = &MessageParser::default().parse(&*text).ok_or_else(|| damaged("e-mail", "it has no headers"))?;
    if is_encrypted(message) {
        return Err(encrypted("e-mail"));
    }
    let (files, further_files, gap) = Default::default();
    let mut reader = Reader { message, shown_ids: shown_ids(message), files, further_files, gap };
    for part in &message.parts {
        reader.add(part);
    }
    reader.add_body(Body::of_text(&between_parts(message)));

    let mut mail = Files::new("EML");
    mail.headers = headers(message);
    mail.add_gap(reader.gap);
    for file in reader.files.into_iter().chain(reader.further_files) {
        mail.add("a", file, budget)?;
    }
    Ok(mail)
}

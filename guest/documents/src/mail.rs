//! E-mails, and mailboxes of them.

use crate::api::{Kind, Listing, Member, Result, damaged, encrypted};
use crate::bytes::Bytes;
use crate::container::{Container, Metadata, Taken, place};
use crate::limits::Budget;
use base64::Engine;
use image_forensics_core::metadata::Entry;
use mail_parser::{Message, MessageParser, MessagePart, MimeHeaders, PartType};

pub struct Mail {
    attachments: Vec<(Kind, Option<String>, Bytes)>,
    entries: Vec<(&'static str, String)>,
}

/// A message that is only signed has the same S/MIME type, and says so.
fn is_encrypted(message: &Message) -> bool {
    message.content_type().is_some_and(|content_type| match content_type.subtype().unwrap_or_default() {
        "encrypted" => true,
        "pkcs7-mime" | "x-pkcs7-mime" => {
            content_type.attribute("smime-type").is_none_or(|kind| kind.contains("enveloped"))
        }
        _ => false,
    })
}

/// The pictures that a page holds as `data:` URLs.
fn pasted(html: &str) -> impl Iterator<Item = Vec<u8>> {
    html.split("data:image/").skip(1).filter_map(|rest| {
        let (_, coded) = rest.split(['"', '\'', ')', '>']).next()?.split_once(";base64,")?;
        base64::engine::general_purpose::STANDARD.decode(coded.split_ascii_whitespace().collect::<String>()).ok()
    })
}

fn contents(part: &MessagePart) -> Vec<(Kind, Option<String>, Bytes)> {
    let is_attached = part.content_disposition().is_some_and(|disposition| disposition.is_attachment());
    let kind = if part.content_id().is_some() && !is_attached { Kind::Embedded } else { Kind::Attachment };
    let file = |bytes: &[u8]| vec![(kind, part.attachment_name().map(String::from), bytes.to_vec().into())];
    match &part.body {
        PartType::Binary(bytes) | PartType::InlineBinary(bytes) => file(bytes),
        PartType::Message(forwarded) => file(forwarded.raw_message()),
        PartType::Text(text) if is_attached => file(text.as_bytes()),
        PartType::Html(html) => pasted(html).map(|bytes| (Kind::Embedded, None, bytes.into())).collect(),
        PartType::Text(_) | PartType::Multipart(_) => Vec::new(),
    }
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

impl Mail {
    pub fn open(bytes: &Bytes, budget: &Budget) -> Result<Self> {
        let text = budget.load(bytes)?;
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text).trim_ascii_start();
        let message = MessageParser::default().parse(text).ok_or_else(|| damaged("e-mail", "it has no headers"))?;
        if is_encrypted(&message) {
            return Err(encrypted("e-mail"));
        }
        let attachments: Vec<_> = message.parts.iter().flat_map(contents).collect();
        budget.allow_members(attachments.len())?;
        Ok(Self { attachments, entries: headers(&message) })
    }
}

impl Container for Mail {
    fn format(&self) -> &'static str {
        "EML"
    }

    fn list(&self) -> Result<Listing> {
        let numbered = self.attachments.iter().zip(1..);
        let members = numbered.map(|((kind, name, _), n)| Member::new(format!("a{n}"), *kind).named(name.as_deref()));
        Ok(Listing { format: self.format().into(), members: members.collect(), warnings: Vec::new() })
    }

    fn take(&self, id: &str) -> Result<Taken> {
        let (_, name, bytes) = &self.attachments[place(id, "a", self.attachments.len())?];
        Ok(Taken::Stored(bytes.clone(), name.as_deref().map(|name| image_forensics_text::clean(name, 1000))))
    }

    fn metadata(&self) -> Metadata {
        let entries = self.entries.iter().map(|(name, value)| Entry::new("Mail", *name, value)).collect();
        Metadata { entries, ..Metadata::default() }
    }
}

/// Its messages stay where they are, so it may be larger than any one part.
pub struct Mailbox(Vec<Bytes>);

impl Mailbox {
    pub fn open(bytes: &Bytes, budget: &Budget) -> Result<Self> {
        /// Each message starts with such a line, and writers escape it everywhere else.
        const SEPARATOR: &[u8] = b"\nFrom ";
        const PIECE: usize = 1 << 20;
        const MAX_LINE: usize = 1000;
        let mut starts = vec![0];
        for at in (0..bytes.length).step_by(PIECE) {
            let piece = bytes.read(at, PIECE + SEPARATOR.len() - 1);
            starts.extend(memchr::memmem::find_iter(&piece, SEPARATOR).map(|offset| at + offset as u64 + 1));
            budget.allow_members(starts.len())?;
        }
        starts.push(bytes.length);
        let message = |ends: &[u64]| {
            let first_line = memchr::memchr(b'\n', &bytes.read(ends[0], MAX_LINE)).map_or(0, |end| end as u64 + 1);
            bytes.slice(ends[0], ends[1] - ends[0]).slice(first_line, u64::MAX)
        };
        Ok(Self(starts.windows(2).map(message).collect()))
    }
}

impl Container for Mailbox {
    fn format(&self) -> &'static str {
        "MBOX"
    }

    fn list(&self) -> Result<Listing> {
        let members = (1..=self.0.len()).map(|number| Member::new(format!("m{number}"), Kind::Member)).collect();
        Ok(Listing { format: self.format().into(), members, warnings: Vec::new() })
    }

    fn take(&self, id: &str) -> Result<Taken> {
        Ok(Taken::Stored(self.0[place(id, "m", self.0.len())?].clone(), None))
    }
}

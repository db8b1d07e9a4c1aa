//! `winmail.dat`, in which Outlook wraps a message's attachments (MS-OXTNEF).

use super::mapi::{Properties, WIDE_TEXT, id};
use crate::api::{Result, damaged};
use crate::bytes::Bytes;
use crate::files::Files;
use crate::limits::Budget;
use image_forensics_core::bytes::le32;

/// The signature and a key come before the first attribute.
const HEADER_BYTES: usize = 6;

/// These are the attributes that we read, without their types.
mod attribute {
    pub const SUBJECT: u16 = 0x8004;
    pub const TEXT: u16 = 0x800c;
    pub const ATTACHMENT_DATA: u16 = 0x800f;
    pub const ATTACHMENT_TITLE: u16 = 0x8010;
    pub const ATTACHMENT_START: u16 = 0x9002;
    pub const MESSAGE_PROPERTIES: u16 = 0x9003;
    pub const ATTACHMENT_PROPERTIES: u16 = 0x9005;
    pub const CODE_PAGE: u16 = 0x9007;
}

/// These are types of a property's value.
const NARROW_TEXT: u16 = 0x001e;
const OBJECT: u16 = 0x000d;
const BINARY: u16 = 0x0102;
const SEVERAL: u16 = 0x1000;
const GUID_BYTES: usize = 16;

struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        self.0.split_off(..length)
    }

    fn number(&mut self) -> Option<usize> {
        le32(self.take(4)?, 0)
    }

    /// Values are filled up to a multiple of four bytes.
    fn padded(&mut self, length: usize) -> Option<&'a [u8]> {
        let value = self.take(length)?;
        self.take((length.wrapping_neg() % 4).min(self.0.len()))?;
        Some(value)
    }

    fn counted(&mut self) -> Option<&'a [u8]> {
        let length = self.number()?;
        self.padded(length)
    }

    /// A property from number 0x8000 on has a name, which is a number or a text.
    fn skip_name(&mut self) -> Option<()> {
        self.take(GUID_BYTES)?;
        if self.number()? == 0 { self.take(4).map(drop) } else { self.counted().map(drop) }
    }

    /// Gives the last of a property's values. Those that we read have only one.
    fn value(&mut self, kind: u16) -> Option<&'a [u8]> {
        let length = match kind & !SEVERAL {
            NARROW_TEXT | WIDE_TEXT | OBJECT | BINARY => None,
            0x0001..=0x0004 | 0x000a | 0x000b => Some(4),
            0x0005..=0x0007 | 0x0014 | 0x0040 => Some(8),
            0x0048 => Some(GUID_BYTES),
            _ => return None,
        };
        let count = if length.is_none() || kind & SEVERAL != 0 { self.number()? } else { 1 };
        (0..count).try_fold(&[][..], |_, _| if let Some(length) = length { self.take(length) } else { self.counted() })
    }

    /// Gives None if the list is damaged.
    fn read_properties(&mut self, into: &mut Properties) -> Option<()> {
        for _ in 0..self.number()? {
            let tag = self.number()?;
            let (id, kind) = ((tag >> 16) as u16, tag as u16);
            if id >= 0x8000 {
                self.skip_name()?;
            }
            // An object starts with the id of its interface. An attached message is a further `winmail.dat` after that.
            let value = self.value(kind)?.get(if kind == OBJECT { GUID_BYTES } else { 0 }..)?;
            into.set(id, kind, value.into());
        }
        Some(())
    }
}

#[derive(Default)]
struct Message {
    properties: Properties,
    attachments: Vec<Properties>,
    is_damaged: bool,
}

impl Message {
    fn attachment(&mut self) -> &mut Properties {
        if self.attachments.is_empty() {
            self.attachments.push(Properties::default());
        }
        let last = self.attachments.len() - 1;
        &mut self.attachments[last]
    }

    /// An attribute has a level, a name and a type, a length, its data and a checksum. It gives None at a cut.
    fn read_attribute(&mut self, file: &mut Fields) -> Option<()> {
        let (_level, name, length) = (file.take(1)?, file.number()? as u16, file.number()?);
        let (data, _checksum) = (file.take(length)?, file.take(2));
        match name {
            attribute::SUBJECT => self.properties.set(id::SUBJECT, NARROW_TEXT, data.into()),
            attribute::TEXT => self.properties.set(id::TEXT, NARROW_TEXT, data.into()),
            attribute::CODE_PAGE => self.properties.set(id::CODE_PAGE, BINARY, data.into()),
            attribute::ATTACHMENT_START => self.attachments.push(Properties::default()),
            attribute::ATTACHMENT_DATA => self.attachment().set(id::DATA, BINARY, data.into()),
            attribute::ATTACHMENT_TITLE => self.attachment().set(id::SHORT_NAME, NARROW_TEXT, data.into()),
            attribute::MESSAGE_PROPERTIES => {
                self.is_damaged |= Fields(data).read_properties(&mut self.properties).is_none()
            }
            attribute::ATTACHMENT_PROPERTIES => {
                self.is_damaged |= Fields(data).read_properties(self.attachment()).is_none()
            }
            _ => {}
        }
        Some(())
    }
}

pub fn open(bytes: &Bytes, budget: &Budget) -> Result<Files> {
    let (file, mut message) = (budget.load(bytes)?, Message::default());
    let mut rest = Fields(file.get(HEADER_BYTES..).unwrap_or_default());
    // Some gateways add a line break or zeros at the end.
    while rest.0.iter().any(|byte| !b"\0\r\n".contains(byte)) {
        if message.read_attribute(&mut rest).is_none() {
            message.is_damaged = true;
            break;
        }
        budget.allow_members(message.attachments.len())?;
    }
    let mut files = Files::new("TNEF");
    for attachment in message.attachments {
        let mut file = attachment.into_attachment(message.properties.code_page(), None);
        if message.is_damaged {
            file.content = file.content.map_err(|_| damaged("attachment", "its file is cut short or damaged"));
        }
        files.add("a", file, budget)?;
    }
    message.properties.add_bodies("b", &mut files, budget)?;
    files
        .add_gap(message.is_damaged.then(|| "The file is cut short or damaged, so attachments may be missing.".into()));
    files.headers = message.properties.headers();
    Ok(files)
}

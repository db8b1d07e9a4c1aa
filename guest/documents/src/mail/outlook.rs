//! Outlook's MSG files (MS-OXMSG). A message that is attached to one is a storage in the same compound file, so its
//! attachments are members of the outer message, with ids such as `a2.1`.

use super::mapi::Properties;
use crate::api::{Problem, Result, damaged, encrypted, unsupported};
use crate::bytes::{Bytes, Reader};
use crate::files::Files;
use crate::limits::Budget;
use image_forensics_core::bytes::le16;
use std::io::BufReader;
use std::path::{Path, PathBuf};

const FIXED_PROPERTIES: &str = "__properties_version1.0";
/// A stream of this name and eight hex digits holds one property, with its number and its type.
const PROPERTY: &str = "__substg1.0_";
const ATTACHMENT: &str = "__attach_version1.0_";
/// This storage holds an attached message, or an object that was pasted into the text.
const INNER_STORAGE: &str = "__substg1.0_3701000D";

/// The fixed properties follow a header of this length, which depends on what they describe.
#[derive(Clone, Copy)]
enum Header {
    Message = 32,
    InnerMessage = 24,
    Attachment = 8,
}

struct Message<'a> {
    compound: cfb::CompoundFile<BufReader<Reader>>,
    files: Files,
    budget: &'a Budget,
}

fn problem(error: std::io::Error) -> Problem {
    damaged("Outlook or Office file", error)
}

impl Message<'_> {
    fn stream(&mut self, path: &Path) -> Result<Vec<u8>> {
        self.budget.unpack(self.compound.open_stream(path).map_err(problem)?, 0)
    }

    fn children(&self, storage: &Path) -> Result<Vec<cfb::Entry>> {
        Ok(self.compound.read_storage(storage).map_err(problem)?.collect())
    }

    fn properties(&mut self, storage: &Path, header: Header) -> Result<Properties> {
        let mut properties = Properties::default();
        let fixed = self.stream(&storage.join(FIXED_PROPERTIES)).unwrap_or_default();
        for row in fixed.get(header as usize..).unwrap_or_default().as_chunks::<16>().0 {
            /// A 32-bit number and a time have their value in the row. Text has only its length there.
            const IN_THE_ROW: [usize; 2] = [0x0003, 0x0040];
            if let Some((kind, id)) = le16(row, 0).zip(le16(row, 2)).filter(|(kind, _)| IN_THE_ROW.contains(kind)) {
                properties.set(id as u16, kind as u16, row[8..].into());
            }
        }
        for entry in self.children(storage)?.iter().filter(|entry| entry.is_stream()) {
            let tag = entry.name().strip_prefix(PROPERTY).and_then(|digits| u32::from_str_radix(digits, 16).ok());
            if let Some(tag) = tag {
                properties.set((tag >> 16) as u16, tag as u16, self.stream(entry.path())?);
            }
        }
        Ok(properties)
    }

    fn add_attachment(&mut self, storage: &Path, id: String, code_page: Option<u16>, depth: usize) -> Result<()> {
        let inner = storage.join(INNER_STORAGE);
        if self.compound.is_stream(inner.join(FIXED_PROPERTIES)) {
            return self.add_message(&inner, &format!("{id}."), depth + 1).map(drop);
        }
        let properties = self.properties(storage, Header::Attachment)?;
        // A pasted picture or PDF has its bytes in this stream. Other objects are in their programs' own forms.
        let pasted = self.stream(&inner.join("CONTENTS")).ok().map(Bytes::from);
        let mut file = properties.into_attachment(code_page, pasted);
        if self.compound.is_storage(&inner) {
            file.content = file.content.map_err(|_| unsupported("an object that another program has pasted"));
        }
        self.files.add_as(id, file, self.budget)
    }

    fn add_message(&mut self, storage: &Path, prefix: &str, depth: usize) -> Result<Properties> {
        self.budget.allow_depth(depth)?;
        let properties = self.properties(storage, if depth == 1 { Header::Message } else { Header::InnerMessage })?;
        let attachments = self.children(storage)?.into_iter().filter(|entry| entry.name().starts_with(ATTACHMENT));
        let attachments: Vec<PathBuf> = attachments.map(|entry| entry.path().into()).collect();
        for (attachment, number) in attachments.iter().zip(1..) {
            self.add_attachment(attachment, format!("{prefix}{number}"), properties.code_page(), depth)?;
        }
        properties.add_bodies("b", &mut self.files, self.budget)?;
        Ok(properties)
    }
}

/// Any other compound file is refused by name.
pub fn open(bytes: &Bytes, budget: &Budget) -> Result<Files> {
    let compound = cfb::CompoundFile::open(bytes.reader()).map_err(problem)?;
    if compound.exists("EncryptedPackage") {
        return Err(encrypted("Office document"));
    } else if !compound.read_root_storage().any(|entry| entry.name().starts_with("__")) {
        return Err(unsupported("an older Office file (DOC, XLS or PPT), or an object that a program has pasted"));
    }
    let mut message = Message { compound, files: Files::new("MSG"), budget };
    message.files.headers = message.add_message(Path::new("/"), "a", 1)?.headers();
    Ok(message.files)
}

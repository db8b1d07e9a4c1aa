//! PDF: the pictures that its pages draw, and the files that are attached to it.

mod colour;
mod drawn;
mod info;
mod inventory;
mod joining;
mod parts;
mod picture;
mod streams;

use crate::api::{Coverage, Listing, Member, Result, damaged, encrypted, no_such_part};
use crate::bytes::Bytes;
use crate::container::{Container, Glimpse, Metadata, Taken, place};
use crate::limits::Budget;
use hayro_syntax::LoadPdfError;
use image_forensics_core::pixels::Orientation;
use image_forensics_pdf::file::{File, Revision};
use image_forensics_pdf::objects::catalog;
use inventory::{Content, Inventory};
use parts::Parts;
use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

pub struct Pdf {
    file: File,
    /// Finding them means reading every page, which the metadata does not need.
    inventory: OnceCell<Result<Inventory>>,
    /// This is the earlier revision that was last asked for, with its number.
    earlier: RefCell<Option<(usize, hayro_syntax::Pdf)>>,
    budget: Rc<Budget>,
}

impl Pdf {
    pub fn open(bytes: &Bytes, budget: Rc<Budget>) -> Result<Self> {
        match File::open(budget.load(bytes)?) {
            Ok(file) => Ok(Self { file, inventory: OnceCell::new(), earlier: RefCell::default(), budget }),
            Err(LoadPdfError::Decryption(_)) => Err(encrypted("PDF")),
            Err(LoadPdfError::Invalid) => Err(damaged("PDF", "its pages cannot be found")),
        }
    }

    fn inventory(&self) -> Result<&Inventory> {
        self.inventory.get_or_init(|| Inventory::in_file(&self.file, &self.budget)).as_ref().map_err(Clone::clone)
    }

    fn find(&self, id: &str) -> Result<&(Member, Content)> {
        self.inventory()?.get(id).ok_or_else(no_such_part)
    }

    fn read<T>(&self, revision: Option<Revision>, read: impl FnOnce(Parts) -> Result<T>) -> Result<T> {
        let Some(Revision { number, length }) = revision else {
            return read(Parts { file: &self.file.latest, budget: &self.budget });
        };
        let mut earlier = self.earlier.borrow_mut();
        if earlier.as_ref().is_none_or(|(opened, _)| *opened != number) {
            *earlier = self.file.up_to(length).map(|file| (number, file));
        }
        read(Parts { file: &earlier.as_ref().ok_or_else(no_such_part)?.1, budget: &self.budget })
    }

    /// An earlier revision is not listed, as it repeats most of the file. It can be asked for, as `r1`.
    fn take_revision(&self, id: &str) -> Result<Taken> {
        let revisions = self.file.revisions();
        let length = revisions[place(id, "r", revisions.len())?].length;
        Ok(Taken::Stored(self.file.bytes()[..length].to_vec().into(), None))
    }
}

impl Container for Pdf {
    fn format(&self) -> &'static str {
        "PDF"
    }

    fn list(&self) -> Result<Listing> {
        Ok(Listing::of(self.format(), self.inventory()?.members().cloned().collect()))
    }

    fn coverage(&self) -> Result<Coverage> {
        // Credentials are among the files that are associated with the whole document.
        let may_have_credentials = catalog(&self.file.latest).contains_key("AF");
        Ok(Coverage { gaps: self.inventory()?.gaps.clone(), sampling: None, may_have_credentials, is_document: true })
    }

    fn take(&self, id: &str) -> Result<Taken> {
        match self.find(id) {
            Ok((_, Content::Picture(pieces, revision))) => self.read(*revision, |parts| parts.take(pieces)),
            Ok((member, Content::Attachment(id))) => self.read(None, |parts| {
                let bytes = streams::data(&parts.stream(*id)?, &self.budget)?;
                Ok(Taken::Stored(bytes.into_owned().into(), member.name.clone()))
            }),
            Err(problem) => self.take_revision(id).or(Err(problem)),
        }
    }

    fn glimpse(&self, id: &str) -> Result<Glimpse> {
        match self.find(id) {
            Ok((_, Content::Picture(pieces, revision))) => self.read(*revision, |parts| parts.glimpse(pieces)),
            _ => self.take(id).map(Taken::glimpse),
        }
    }

    fn orientation(&self, id: &str) -> Option<Orientation> {
        match self.find(id) {
            // Several pieces are put together upright.
            Ok((_, Content::Picture(pieces, _))) if pieces.len() == 1 => Some(pieces[0].orientation()),
            _ => None,
        }
    }

    fn metadata(&self) -> Metadata {
        Metadata { entries: info::entries(&self.file.latest, &self.budget), ..Metadata::default() }
    }
}

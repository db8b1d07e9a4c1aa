//! PDF: the pictures that its pages draw, and the files that are attached to it.

mod colour;
mod info;
mod picture;
mod streams;
mod walk;

use crate::api::{Coverage, Kind, Listing, Member, Result, damaged, encrypted, no_such_part};
use crate::bytes::Bytes;
use crate::container::{Container, Glimpse, Metadata, Taken};
use crate::limits::Budget;
use hayro_syntax::LoadPdfError;
use hayro_syntax::object::{Dict, ObjectIdentifier, Stream};
use picture::Picture;
use std::cell::OnceCell;
use std::rc::Rc;
use walk::{Inventory, Source};

pub struct Pdf {
    file: hayro_syntax::Pdf,
    /// Finding them means reading every page, which the metadata does not need.
    inventory: OnceCell<Result<Inventory>>,
    budget: Rc<Budget>,
}

impl Pdf {
    pub fn open(bytes: &Bytes, budget: Rc<Budget>) -> Result<Self> {
        match hayro_syntax::Pdf::new(budget.load(bytes)?) {
            Ok(file) => Ok(Self { file, inventory: OnceCell::new(), budget }),
            Err(LoadPdfError::Decryption(_)) => Err(encrypted("PDF")),
            Err(LoadPdfError::Invalid) => Err(damaged("PDF", "its pages cannot be found")),
        }
    }

    fn inventory(&self) -> Result<&Inventory> {
        self.inventory.get_or_init(|| Inventory::in_file(&self.file, &self.budget)).as_ref().map_err(Clone::clone)
    }

    fn find(&self, id: &str) -> Result<&(Member, Source)> {
        self.inventory()?.get(id).ok_or_else(no_such_part)
    }

    fn stream(&self, id: ObjectIdentifier) -> Result<Stream<'_>> {
        self.file.xref().get(id).ok_or_else(|| damaged("part", "its object is missing"))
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
        let root = self.file.xref().get::<Dict>(self.file.xref().root_id());
        let may_have_credentials = root.is_some_and(|root| root.contains_key("AF"));
        Ok(Coverage { gaps: self.inventory()?.gaps(), sampling: None, may_have_credentials })
    }

    fn take(&self, id: &str) -> Result<Taken> {
        match self.find(id)? {
            (_, Source::Inline(taken)) => taken.clone(),
            (Member { kind: Kind::Attachment, name, .. }, Source::Object(id)) => {
                let bytes = streams::data(&self.stream(*id)?, &self.budget)?;
                Ok(Taken::Stored(bytes.into_owned().into(), name.clone()))
            }
            (_, Source::Object(id)) => Picture::new(&self.stream(*id)?, None, &self.budget).take(),
        }
    }

    fn glimpse(&self, id: &str) -> Result<Glimpse> {
        match self.find(id)? {
            (Member { kind: Kind::Embedded, .. }, Source::Object(id)) => {
                Picture::new(&self.stream(*id)?, None, &self.budget).glimpse()
            }
            _ => self.take(id).map(Taken::glimpse),
        }
    }

    fn metadata(&self) -> Metadata {
        Metadata { entries: info::entries(&self.file, &self.budget), ..Metadata::default() }
    }
}

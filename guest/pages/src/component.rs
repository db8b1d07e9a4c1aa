//! The exports of the `pages` world.
#![allow(unsafe_code, reason = "the canonical ABI glue that wit-bindgen generates")]

use crate::api::drawing::{self as api, Bill, DrawnPage, PageChanges, PagePair, PdfBorrow};
use crate::api::{Failure, Result, Tile, checking};
use crate::document::Document;
use crate::{bills, changes, checks, drawing, pairing};

impl api::GuestPdf for Document {
    fn open(bytes: Vec<u8>) -> Result<api::Pdf> {
        Document::open(bytes).map(api::Pdf::new)
    }

    fn page_count(&self) -> u32 {
        self.file.latest.pages().len() as u32
    }

    fn draw(&self, page: u32) -> Result<DrawnPage> {
        drawing::draw(self, page)
    }

    fn thumbnail(&self, page: u32, max_side: u32) -> Result<Tile> {
        drawing::thumbnail(self, page, max_side)
    }

    fn bills(&self) -> Result<Vec<Bill>> {
        Ok(bills::in_file(&self.file.latest))
    }
}

impl checking::GuestChecker for Document {
    fn open(subject: checking::Subject) -> Result<checking::Checker> {
        let bytes =
            subject.bytes.ok_or_else(|| Failure::Unsupported("The file is too long to be read whole.".into()))?;
        Document::open(bytes).map(checking::Checker::new)
    }

    fn run_check(&self, name: String) -> Result<checking::Answer> {
        checks::run(self, &name)
    }
}

struct Pages;

impl api::Guest for Pages {
    type Pdf = Document;

    fn pair_pages(a: PdfBorrow, b: PdfBorrow) -> Vec<PagePair> {
        pairing::pair(&a.get::<Document>().file.latest, &b.get::<Document>().file.latest)
    }

    fn changes(a: PdfBorrow, page_a: u32, b: PdfBorrow, page_b: u32) -> Result<PageChanges> {
        Ok(changes::between([a.get::<Document>().sheet(page_a)?, b.get::<Document>().sheet(page_b)?]))
    }
}

impl checking::Guest for Pages {
    type Checker = Document;

    fn list_checks() -> Vec<checking::Check> {
        checks::list()
    }
}

crate::api::bindings::export!(Pages with_types_in crate::api::bindings);

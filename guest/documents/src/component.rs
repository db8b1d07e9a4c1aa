//! The exports of the `documents` world.
#![allow(unsafe_code, reason = "the canonical ABI glue that wit-bindgen generates")]

use crate::api::{
    self, Bill, Content, Coverage, Description, Extract, Failure, Finding, Limits, Listing, Picture, Placement, Result,
    Source, Tile,
};
use crate::bytes::{Bytes, Store};
use crate::{sheet, tree::Tree};

/// As `wit/reading.wit` promises.
const MAX_READ: usize = 1 << 20;

impl Store for Source {
    fn copy(&self, offset: u64, length: usize, out: &mut Vec<u8>) {
        for done in (0..length).step_by(MAX_READ) {
            out.extend(self.read(offset + done as u64, MAX_READ.min(length - done) as u32));
        }
    }
}

impl api::GuestDocument for Tree {
    fn new(file: Source, limits: Limits) -> Self {
        Tree::new(Bytes::new(file.length(), file), limits)
    }

    fn members(&self, id: String) -> Result<Listing> {
        Tree::members(self, &id)
    }

    fn coverage(&self, id: String) -> Result<Coverage> {
        Tree::coverage(self, &id)
    }

    fn examine(&self, id: String) -> Result<Content> {
        Tree::examine(self, &id)
    }

    fn extract(&self, id: String, alone: bool) -> Result<Extract> {
        Tree::extract(self, &id, alone)
    }

    fn placement(&self, id: String) -> Result<Placement> {
        Tree::placement(self, &id)
    }

    fn findings(&self) -> Result<Vec<Finding>> {
        Tree::findings(self)
    }

    fn bill(&self) -> Result<Option<Bill>> {
        Tree::bill(self)
    }

    fn describe(&self) -> Result<Description> {
        Tree::describe(self)
    }

    fn thumbnail(&self, id: String, count: u32) -> Result<Tile> {
        self.pixels(&id).map(|pixels| sheet::thumbnail(pixels, count as usize))
    }
}

struct Documents;

impl api::Guest for Documents {
    type Document = Tree;

    fn contact_sheet(cells: Vec<(String, Option<Tile>)>, png: bool) -> Result<Picture, Failure> {
        sheet::contact_sheet(cells, png)
    }
}

api::bindings::export!(Documents with_types_in api::bindings);

//! Runs the `pages` component, which draws a PDF's pages and reads what they say.

use crate::engine::base::{Error, Input, Origin, PartId, Result};
use crate::engine::file::Picture;
use crate::engine::sandbox::api::{Failure, Tile, drawing};
use crate::engine::sandbox::{Engine, Lane, Lift, PAGES, Store, ensure, exports};
use std::sync::Arc;
use std::time::Instant;
use wasmtime::component::{Instance, ResourceAny};

/// `wit/drawing.wit` states this.
pub const MAX_PAGES: usize = 10_000;
/// This is a PNG of the largest page that does not compress at all.
const MAX_PAGE_BYTES: usize = 64 << 20;

const DRAWN: &str = "This is a page that we drew into a PNG: the format, the digest and the lack of metadata are ours. \
    To check the document's own history, inspect it without `part`.";

/// One instance of the component.
pub struct PageSession<'a> {
    pub store: &'a mut Store,
    pub drawing: &'a drawing::Guest,
    engine: &'a Engine,
}

/// A PDF that is open in a session.
#[derive(Clone, Copy)]
pub struct OpenPdf<'a> {
    pub handle: ResourceAny,
    input: &'a Input,
}

impl PageSession<'_> {
    pub fn unless_refused<T>(&self, outcome: Result<T, Failure>) -> Result<T> {
        outcome.map_err(|failure| self.engine.explain(failure))
    }

    pub fn open<'a>(&mut self, input: &'a Input) -> wasmtime::Result<OpenPdf<'a>> {
        let bytes = self.engine.copy_for(self.store, input)?;
        let opened = self.drawing.pdf().call_open(&mut *self.store, &bytes)?;
        Ok(OpenPdf { handle: self.unless_refused(opened)?, input })
    }

    /// An error says which of the two it is about.
    pub fn open_pair<'a>(&mut self, pair: [&'a Input; 2]) -> wasmtime::Result<[OpenPdf<'a>; 2]> {
        let mut open = |place: usize| {
            self.open(pair[place]).map_err(|error| match error.downcast::<Error>() {
                Ok(error) => error.with(|details| details.input = Some(place)).into(),
                Err(trap) => trap,
            })
        };
        Ok([open(0)?, open(1)?])
    }

    pub fn page_count(&mut self, pdf: OpenPdf) -> wasmtime::Result<u32> {
        let count = self.drawing.pdf().call_page_count(&mut *self.store, pdf.handle)?;
        Ok(ensure(count as usize <= MAX_PAGES).map(|()| count)?)
    }

    /// Gives a page as an input for any other call. Each page has the whole timeout.
    pub fn draw(&mut self, pdf: OpenPdf, number: u32) -> wasmtime::Result<Input> {
        self.store.data_mut().started = Instant::now();
        let drawn = self.drawing.pdf().call_draw(&mut *self.store, pdf.handle, number)?;
        let drawn = self.unless_refused(drawn)?;
        let (picture, omissions): (Picture, Vec<String>) = (drawn.picture.lift()?, drawn.omissions.lift()?);
        let (mut page, part) = (self.engine.hold(picture.bytes)?, pdf.input.part_id().join(&PartId::of_page(number)));
        let (file, whereabouts) = (pdf.input.clone(), pdf.input.whereabouts());
        page.origin = Some(Arc::new(Origin { file, part, note: Some(DRAWN.into()), omissions, whereabouts }));
        Ok(page)
    }

    pub fn thumbnail(&mut self, pdf: OpenPdf, number: u32, max_side: u32) -> wasmtime::Result<Tile> {
        self.store.data_mut().started = Instant::now();
        let tile = self.drawing.pdf().call_thumbnail(&mut *self.store, pdf.handle, number, max_side)?;
        let tile = self.unless_refused(tile)?;
        Ok(ensure(tile.pixels.len() as u32 <= 3 * max_side * max_side).map(|()| tile)?)
    }
}

impl Engine {
    pub(crate) fn with_pages<T>(&self, mut job: impl FnMut(&mut PageSession) -> wasmtime::Result<T>) -> Result<T> {
        self.run(&PAGES, Lane::Decoding, |store: &mut Store, instance: &Instance| {
            store.set_hostcall_fuel(MAX_PAGE_BYTES);
            let drawing = &exports!(drawing, store, instance)?;
            job(&mut PageSession { store, drawing, engine: self })
        })
    }

    pub(crate) fn draw_page(&self, pdf: &Input, number: u32) -> Result<Input> {
        self.with_pages(|session| {
            let pdf = session.open(pdf)?;
            session.draw(pdf, number)
        })
    }
}

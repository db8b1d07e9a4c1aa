//! One file, with its containers opened within each other as ids lead there.

use crate::api::{Content, Description, Extract, Limits, Listing, PictureFacts, Result, no_such_part};
use crate::bytes::Bytes;
use crate::container::{self, Container, Glimpse, Taken};
use crate::limits::Budget;
use crate::{description, frames};
use image_forensics_core::codecs::encode;
use image_forensics_core::containers::{Format, document::Document, format::other_kind};
use image_forensics_core::pixels::Raster;
use sha2::{Digest, Sha256};
use std::cell::RefCell;
use std::rc::Rc;

const FROM_VIDEO: &str = "This is a key frame that we decoded into a PNG: the format, the digest and the lack of \
    metadata are not the video's. HDR video is shown without tone mapping.";

/// Of the kinds that `other_kind` names, those that documents are made of.
const MARKUP: [&str; 3] = ["an HTML page", "an HTML or XML document", "a JSON document"];

pub struct Tree {
    file: Bytes,
    budget: Rc<Budget>,
    /// The containers on the way to the last id, each with its own id in the one before.
    open: RefCell<Vec<(String, Rc<dyn Container>)>>,
}

impl Tree {
    pub fn new(file: Bytes, limits: Limits) -> Self {
        Self { file, budget: Budget::new(limits).into(), open: RefCell::default() }
    }

    fn container(&self, id: &str) -> Result<Rc<dyn Container>> {
        let steps: Vec<_> = [""].into_iter().chain(id.split('/').filter(|_| !id.is_empty())).collect();
        self.budget.allow_depth(steps.len())?;
        let mut open = self.open.borrow_mut();
        for (depth, &step) in steps.iter().enumerate() {
            if open.get(depth).is_some_and(|(opened, _)| opened == step) {
                continue;
            }
            open.truncate(depth);
            let bytes = match open.last().map(|(_, outer)| outer.take(step)).transpose()? {
                None => self.file.clone(),
                Some(Taken::Stored(bytes, _)) => bytes,
                Some(_) => return Err(no_such_part()),
            };
            open.push((step.into(), container::open(bytes, self.budget.clone(), depth > 0)?));
        }
        Ok(open[steps.len() - 1].1.clone())
    }

    /// The container that holds it, and its id there.
    fn locate<'a>(&self, id: &'a str) -> Result<(Rc<dyn Container>, &'a str)> {
        let (outer, inner) = id.rsplit_once('/').filter(|(outer, _)| !outer.is_empty()).unwrap_or(("", id));
        Ok((self.container(outer)?, inner))
    }

    pub fn members(&self, id: &str) -> Result<Listing> {
        let mut listing = self.container(id)?.list()?;
        for member in listing.members.iter_mut().filter(|_| !id.is_empty()) {
            member.id = format!("{id}/{}", member.id);
        }
        Ok(listing)
    }

    fn stored_picture(&self, bytes: &Bytes) -> Result<PictureFacts> {
        let image = frames::image(bytes, 0, &self.budget)?;
        Ok(PictureFacts {
            format: image.format_name().into(),
            size: image.upright_size(),
            digest: Some(hex::encode(Sha256::digest(image.bytes()))),
            is_stored: true,
            has_parts: image.has_parts(),
        })
    }

    pub fn examine(&self, id: &str) -> Result<Content> {
        let (container, id) = self.locate(id)?;
        let head = match container.glimpse(id)? {
            Glimpse::Picture(facts) => return Ok(Content::Picture(facts)),
            Glimpse::Head(head) if Document::sniff(&head).is_some() => return Ok(Content::Container),
            Glimpse::Head(head) => head,
        };
        let Ok(format) = Format::sniff(&head) else {
            let foreign = other_kind(&head).filter(|kind| !MARKUP.contains(kind));
            return Ok(foreign.map_or(Content::Other, |kind| Content::Foreign(kind.into())));
        };
        // TGA has no signature, and among a document's many binary members one would pass for it.
        let is_named = |name: &str| name.rsplit('.').next().is_some_and(|extension| format.has_extension(extension));
        match container.take(id)? {
            Taken::Stored(_, Some(name)) if format == Format::Tga && !is_named(&name) => Ok(Content::Other),
            Taken::Stored(bytes, _) | Taken::Frame(bytes, _) => self.stored_picture(&bytes).map(Content::Picture),
            Taken::Decoded(..) | Taken::VideoFrame(_) => Ok(Content::Other),
        }
    }

    pub fn extract(&self, id: &str, alone: bool) -> Result<Extract> {
        let (container, id) = self.locate(id)?;
        let file = |bytes| Extract { bytes, name: None, frame: None, is_video_frame: false, note: None };
        let png = |pixels, note: &str| Extract { note: Some(note.into()), ..file(encode::lossless(&pixels).bytes) };
        Ok(match if alone { container.take_alone(id) } else { container.take(id) }? {
            Taken::Stored(bytes, name) => Extract { name, ..file(self.budget.load(&bytes)?) },
            Taken::Frame(bytes, number) => Extract { frame: Some(number), ..file(self.budget.load(&bytes)?) },
            Taken::Decoded(pixels, note) => png(pixels, note),
            Taken::VideoFrame(pixels) => Extract { is_video_frame: true, ..png(pixels, FROM_VIDEO) },
        })
    }

    /// Gives a part's upright pixels.
    pub fn pixels(&self, id: &str) -> Result<Raster> {
        let (container, id) = self.locate(id)?;
        match container.take_alone(id)? {
            Taken::Stored(bytes, _) => Ok(frames::image(&bytes, 0, &self.budget)?.upright()?),
            Taken::Frame(bytes, number) => Ok(frames::image(&bytes, number, &self.budget)?.upright()?),
            Taken::Decoded(pixels, _) | Taken::VideoFrame(pixels) => Ok(pixels),
        }
    }

    pub fn describe(&self) -> Result<Description> {
        let container = self.container("")?;
        Ok(description::of(container.format(), container.metadata()))
    }
}

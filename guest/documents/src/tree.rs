//! One file, with its containers opened within each other as ids lead there.

use crate::api::{
    Bill, Content, Coverage, Description, Extract, Finding, Limits, Listing, PictureFacts, Placement, Result,
    no_such_part,
};
use crate::bytes::Bytes;
use crate::container::{self, Container, Glimpse, Metadata, Taken};
use crate::limits::Budget;
use crate::{checks, description, frames, no_picture};
use image_forensics_core::codecs::encode;
use image_forensics_core::containers::{
    Format,
    document::{Document, HEAD_BYTES},
};
use image_forensics_core::pixels::{Orientation, Raster};
use image_forensics_text::clean;
use sha2::{Digest, Sha256};
use std::cell::RefCell;
use std::rc::Rc;

const FROM_VIDEO: &str = "This is a video frame that we decoded into a PNG: the format, the digest and the lack of \
    metadata are not the video's. HDR video is shown without tone mapping.";

/// A container on the way to a part.
struct Opened {
    /// This is its id in the one before.
    step: String,
    name: Option<String>,
    container: Rc<dyn Container>,
}

pub struct Tree {
    file: Bytes,
    budget: Rc<Budget>,
    /// These are the containers on the way to the last id.
    open: RefCell<Vec<Opened>>,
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
            if open.get(depth).is_some_and(|opened| opened.step == step) {
                continue;
            }
            open.truncate(depth);
            let (bytes, name) = match open.last().map(|outer| outer.container.take(step)).transpose()? {
                None => (self.file.clone(), None),
                Some(Taken::Stored(bytes, name)) => (bytes, name),
                Some(_) => return Err(no_such_part()),
            };
            let container = container::open(bytes, self.budget.clone(), depth > 0)?;
            open.push(Opened { step: step.into(), name, container });
        }
        Ok(open[steps.len() - 1].container.clone())
    }

    /// The container that holds it, and its id there.
    fn locate<'a>(&self, id: &'a str) -> Result<(Rc<dyn Container>, &'a str)> {
        let (outer, inner) = id.rsplit_once('/').filter(|(outer, _)| !outer.is_empty()).unwrap_or(("", id));
        Ok((self.container(outer)?, inner))
    }

    pub fn members(&self, id: &str) -> Result<Listing> {
        let (mut listing, coverage) = (self.container(id)?.list()?, self.coverage(id)?);
        listing.warnings.extend(coverage.gaps.into_iter().chain(coverage.sampling));
        for member in listing.members.iter_mut().filter(|_| !id.is_empty()) {
            member.id = format!("{id}/{}", member.id);
        }
        Ok(listing)
    }

    pub fn coverage(&self, id: &str) -> Result<Coverage> {
        self.container(id)?.coverage()
    }

    pub fn placement(&self, id: &str) -> Result<Placement> {
        let (container, inner) = self.locate(id)?;
        let open = self.open.borrow();
        let around = || open.iter().take(id.split('/').count());
        let mail =
            around().map(|outer| &outer.container).find(|outer| description::MAIL_FORMATS.contains(&outer.format()));
        Ok(Placement {
            orientation: container.orientation(inner).map(Orientation::tag),
            seconds: container.seconds(inner),
            outer_names: around().filter_map(|outer| Some(clean(outer.name.as_ref()?, 200))).collect(),
            mail: mail.map(|mail| description::of(mail.format(), mail.metadata()).properties),
        })
    }

    fn stored_picture(&self, bytes: &Bytes, placed: Option<Orientation>) -> Result<PictureFacts> {
        let mut image = frames::image(bytes, 0, &self.budget)?;
        image.placed = placed;
        Ok(PictureFacts {
            format: image.format_name().into(),
            size: image.upright_size(),
            digest: Some(hex::encode(Sha256::digest(image.bytes()))),
            is_stored: true,
            has_parts: image.has_parts(),
        })
    }

    /// Says what a file is that starts with `head`. It is taken out only if that does not tell.
    fn content_of(
        &self,
        head: &[u8],
        placed: Option<Orientation>,
        take: impl FnOnce() -> Result<Taken>,
    ) -> Result<Content> {
        if Document::sniff(head).is_some() {
            return Ok(Content::Container);
        }
        let take = || match take()? {
            Taken::Stored(bytes, name) => Ok((bytes, name)),
            Taken::Frame(bytes, _) => Ok((bytes, None)),
            Taken::Decoded(..) | Taken::VideoFrame(_) => Err(no_such_part()),
        };
        let Ok(format) = Format::sniff(head) else { return no_picture::content(head, || Ok(take()?.0)) };
        // TGA has no signature, and among a document's many binary members one would pass for it.
        let is_named = |name: &str| name.rsplit('.').next().is_some_and(|extension| format.has_extension(extension));
        match take()? {
            (bytes, Some(name)) if format == Format::Tga && !is_named(&name) => no_picture::content(head, || Ok(bytes)),
            (bytes, _) => self.stored_picture(&bytes, placed).map(Content::Picture),
        }
    }

    pub fn examine(&self, id: &str) -> Result<Content> {
        if id.is_empty() {
            return self
                .content_of(&self.file.read(0, HEAD_BYTES), None, || Ok(Taken::Stored(self.file.clone(), None)));
        }
        let (container, id) = self.locate(id)?;
        match container.glimpse(id)? {
            Glimpse::Picture(facts) => {
                let size = container.orientation(id).map_or(facts.size, |placed| placed.size(facts.size));
                Ok(Content::Picture(PictureFacts { size, ..facts }))
            }
            Glimpse::Structure => Ok(Content::Other),
            Glimpse::Head(head) => self.content_of(&head, container.orientation(id), || container.take(id)),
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
        let placed = container.orientation(id);
        let mut image = match container.take_alone(id)? {
            Taken::Stored(bytes, _) => frames::image(&bytes, 0, &self.budget)?,
            Taken::Frame(bytes, number) => frames::image(&bytes, number, &self.budget)?,
            Taken::Decoded(pixels, _) | Taken::VideoFrame(pixels) => {
                return Ok(pixels.oriented(placed.unwrap_or(Orientation::UPRIGHT)));
            }
        };
        image.placed = placed;
        Ok(image.upright()?)
    }

    pub fn bill(&self) -> Result<Option<Bill>> {
        self.container("")?.bill()
    }

    pub fn findings(&self) -> Result<Vec<Finding>> {
        let Metadata { entries, .. } = self.container("")?.metadata();
        Ok(checks::findings(&entries, &self.describe()?.properties))
    }

    pub fn describe(&self) -> Result<Description> {
        let container = self.container("")?;
        Ok(description::of(container.format(), container.metadata()))
    }
}

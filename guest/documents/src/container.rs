//! What every kind of container offers, and which kind a file is.

use crate::api::{Bill, Coverage, Listing, PictureFacts, Result, Size, no_such_part};
use crate::bytes::Bytes;
use crate::limits::Budget;
use crate::{archive, frames, mail, metafile, pdf, video};
use image_forensics_core::api::metadata::Exif;
use image_forensics_core::containers::document::{Document, HEAD_BYTES};
use image_forensics_core::metadata::Entry;
use image_forensics_core::pixels::{Orientation, Raster};
use std::rc::Rc;

#[derive(Clone)]
pub enum Taken {
    /// Byte for byte, with its name if it had one as a file.
    Stored(Bytes, Option<String>),
    /// One frame of this file.
    Frame(Bytes, u32),
    /// It comes with what a reader should know about the decoding.
    Decoded(Raster, &'static str),
    VideoFrame(Raster),
}

/// This is as much of a member as tells what it is.
pub enum Glimpse {
    /// The start of its bytes.
    Head(Vec<u8>),
    Picture(PictureFacts),
    /// It is a document's own markup, fonts or settings, which hold no picture.
    Structure,
}

impl Glimpse {
    pub fn of_picture(format: &str, size: Size, digest: Option<String>) -> Self {
        Self::Picture(PictureFacts { format: format.into(), size, digest, is_stored: false, has_parts: false })
    }
}

#[derive(Default)]
pub struct Metadata {
    /// Named as ExifTool names them. Of two with one name, the earlier counts.
    pub entries: Vec<Entry>,
    /// Some cameras put a whole EXIF block into their videos.
    pub exif: Option<Exif>,
    pub warnings: Vec<String>,
}

/// The ids here are those within this container.
pub trait Container {
    fn format(&self) -> &'static str;

    fn list(&self) -> Result<Listing>;

    /// Whatever may hold a picture and is no member must be named here.
    fn coverage(&self) -> Result<Coverage> {
        Ok(Coverage::WHOLE)
    }

    fn take(&self, id: &str) -> Result<Taken>;

    /// The same, but a frame comes without the rest of its file.
    fn take_alone(&self, id: &str) -> Result<Taken> {
        self.take(id)
    }

    fn glimpse(&self, id: &str) -> Result<Glimpse> {
        self.take(id).map(Taken::glimpse)
    }

    /// Says how the container shows a picture, if it decides that and not the picture's own tag.
    fn orientation(&self, _id: &str) -> Option<Orientation> {
        None
    }

    /// Says when a video shows one of its frames.
    fn seconds(&self, _id: &str) -> Option<f64> {
        None
    }

    fn bill(&self) -> Result<Option<Bill>> {
        Ok(None)
    }

    fn metadata(&self) -> Metadata {
        Metadata::default()
    }
}

impl Taken {
    pub fn glimpse(self) -> Glimpse {
        match self {
            Self::Stored(bytes, _) | Self::Frame(bytes, _) => Glimpse::Head(bytes.read(0, HEAD_BYTES)),
            Self::Decoded(pixels, _) | Self::VideoFrame(pixels) => Glimpse::of_picture("PNG", pixels.size(), None),
        }
    }
}

/// The place, from 0, that an id such as `a3` names among `count` members. Each has one spelling.
pub fn place(id: &str, prefix: &str, count: usize) -> Result<usize> {
    let digits = id.strip_prefix(prefix).filter(|digits| !digits.starts_with(['0', '+']));
    let number = digits.and_then(|digits| digits.parse::<usize>().ok());
    number.filter(|&number| number <= count).map(|number| number - 1).ok_or_else(no_such_part)
}

/// An image within another container is listed there, so `is_nested` leaves out its first frame.
pub fn open(bytes: Bytes, budget: Rc<Budget>, is_nested: bool) -> Result<Rc<dyn Container>> {
    Ok(match Document::sniff(&bytes.read(0, HEAD_BYTES)) {
        Some(Document::Pdf) => Rc::new(pdf::Pdf::open(&bytes, budget)?),
        Some(Document::Zip) => Rc::new(archive::zip::Archive::open(bytes, budget)?),
        Some(Document::Tar) => Rc::new(archive::tar::open(&bytes, &budget)?),
        Some(Document::Gzip) => Rc::new(archive::gzip::Gzip::open(bytes, budget)),
        Some(Document::Mail) => Rc::new(mail::mime::open(&bytes, &budget)?),
        Some(Document::Mailbox) => Rc::new(mail::mailbox::open(&bytes, &budget)?),
        Some(Document::Compound) => Rc::new(mail::outlook::open(&bytes, &budget)?),
        Some(Document::Tnef) => Rc::new(mail::tnef::open(&bytes, &budget)?),
        Some(Document::Signed) => Rc::new(mail::signed::open(&bytes, &budget)?),
        Some(Document::Metafile) => Rc::new(metafile::open(&bytes, &budget)?),
        Some(Document::Mp4) => Rc::new(video::Video::new(video::mp4::Movie::open(bytes, &budget)?, budget)),
        Some(Document::Matroska) => Rc::new(video::Video::new(video::matroska::Segment::open(bytes, &budget)?, budget)),
        Some(Document::Avi) => Rc::new(video::Video::new(video::avi::Avi::open(bytes), budget)),
        Some(Document::TransportStream) => Rc::new(video::Video::new(video::transport::Stream::open(bytes), budget)),
        None => frames::open(bytes, budget, is_nested)?,
    })
}

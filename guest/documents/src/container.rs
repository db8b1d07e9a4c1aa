//! What every kind of container offers, and which kind a file is.

use crate::api::{Listing, PictureFacts, Result, Size, encrypted, no_such_part, unsupported};
use crate::bytes::Bytes;
use crate::limits::Budget;
use crate::{archive, frames, mail, pdf, video};
use image_forensics_core::containers::document::{Document, HEAD_BYTES};
use image_forensics_core::metadata::Entry;
use image_forensics_core::pixels::Raster;
use image_forensics_core::{api::metadata::Exif, bytes::contains};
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

    fn take(&self, id: &str) -> Result<Taken>;

    /// The same, but a frame comes without the rest of its file.
    fn take_alone(&self, id: &str) -> Result<Taken> {
        self.take(id)
    }

    fn glimpse(&self, id: &str) -> Result<Glimpse> {
        self.take(id).map(Taken::glimpse)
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

/// A compound file names its streams in UTF-16, in a directory that writers put near its start or its end.
fn refuse_compound(bytes: &Bytes) -> crate::api::Problem {
    const NEAR: usize = 1 << 20;
    let name: Vec<u8> = "EncryptedPackage".bytes().flat_map(|letter| [letter, 0]).collect();
    if [0, bytes.length.saturating_sub(NEAR as u64)].iter().any(|&at| contains(&bytes.read(at, NEAR), &name)) {
        encrypted("Office document")
    } else {
        unsupported("an older Office or Outlook file (DOC, XLS, PPT or MSG)")
    }
}

/// An image within another container is listed there, so `is_nested` leaves out its first frame.
pub fn open(bytes: Bytes, budget: Rc<Budget>, is_nested: bool) -> Result<Rc<dyn Container>> {
    Ok(match Document::sniff(&bytes.read(0, HEAD_BYTES)) {
        Some(Document::Pdf) => Rc::new(pdf::Pdf::open(&bytes, budget)?),
        Some(Document::Zip) => Rc::new(archive::Archive::open(bytes, budget)?),
        Some(Document::Mail) => Rc::new(mail::Mail::open(&bytes, &budget)?),
        Some(Document::Mailbox) => Rc::new(mail::Mailbox::open(&bytes, &budget)?),
        Some(Document::Mp4) => Rc::new(video::Video::new(video::mp4::Movie::open(bytes, &budget)?, budget)),
        Some(Document::Matroska) => Rc::new(video::Video::new(video::matroska::Segment::open(bytes, &budget)?, budget)),
        Some(Document::Compound) => return Err(refuse_compound(&bytes)),
        None => frames::open(bytes, budget, is_nested)?,
    })
}

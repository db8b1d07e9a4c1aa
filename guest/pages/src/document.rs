//! An opened PDF, and the geometry of its pages.

use crate::api::{Failure, Region, Result, Size};
use hayro::hayro_interpret::TransformExt;
use hayro::hayro_syntax::page::Page;
use hayro::hayro_syntax::{LoadPdfError, Pdf};
use hayro::kurbo::{Affine, Rect};
use image_forensics_core::error::malformed;
use image_forensics_pdf::file::File;

/// The checks of a longer file would run out of time.
const MAX_PAGES: usize = 10_000;
/// At 150 dots an inch small print can be read, and an A4 page is about as large as a client shows a picture.
const PIXELS_PER_POINT: f64 = 150.0 / 72.0;
/// An A1 plan is drawn at that density, and anything larger more coarsely.
const MAX_PIXELS: f64 = 16e6;
const MAX_SIDE: f64 = 16_000.0;

pub struct Document {
    pub file: File,
}

/// One page of one revision. Places on it are in points, from the top left corner of the upright page.
#[derive(Clone, Copy)]
pub struct Sheet<'a> {
    pub file: &'a Pdf,
    pub page: &'a Page<'a>,
    /// It counts from 1.
    pub number: u32,
}

impl Document {
    pub fn open(bytes: Vec<u8>) -> Result<Self> {
        if !image_forensics_core::bytes::contains(&bytes[..bytes.len().min(1024)], b"%PDF-") {
            return Err(Failure::Unsupported("Only a PDF has pages that we draw.".into()));
        }
        let file = File::open(bytes).map_err(|error| match error {
            LoadPdfError::Decryption(_) => Failure::Unsupported(
                "This PDF is encrypted, so it cannot be read. Open it with its key, and save a copy.".into(),
            ),
            LoadPdfError::Invalid => malformed("This PDF cannot be read: its pages cannot be found."),
        })?;
        match file.latest.pages().len() {
            ..=MAX_PAGES => Ok(Self { file }),
            count => Err(Failure::Unsupported(format!("This PDF has {count} pages, and the limit is {MAX_PAGES}."))),
        }
    }

    pub fn sheet(&self, number: u32) -> Result<Sheet<'_>> {
        let count = self.file.latest.pages().len();
        let missing = || Failure::InvalidArgument(format!("The PDF has no such page. Its last is p{count}."));
        Sheet::of(&self.file.latest, number).ok_or_else(missing)
    }
}

impl<'a> Sheet<'a> {
    pub fn of(file: &'a Pdf, number: u32) -> Option<Self> {
        Some(Self { file, page: file.pages().get(number.checked_sub(1)? as usize)?, number })
    }

    pub fn all(file: &'a Pdf) -> impl Iterator<Item = Self> {
        file.pages().iter().zip(1..).map(move |(page, number)| Self { file, page, number })
    }

    pub fn area(self) -> Rect {
        let (width, height) = self.page.render_dimensions();
        Rect::new(0.0, 0.0, width.into(), height.into())
    }

    /// Maps the page's own coordinates to ours.
    pub fn transform(self) -> Affine {
        self.page.initial_transform(true).to_kurbo()
    }

    /// Gives the pixels for each point.
    pub fn scale(self) -> f64 {
        let area = self.area();
        PIXELS_PER_POINT.min((MAX_PIXELS / area.area()).sqrt()).min(MAX_SIDE / area.width().max(area.height()))
    }

    pub fn size_at(self, scale: f64) -> Size {
        // The margin keeps a side that is a whole number of pixels from being rounded up.
        let side = |points: f64| (points * scale - 0.001).ceil().max(1.0) as u32;
        Size { width: side(self.area().width()), height: side(self.area().height()) }
    }

    pub fn size(self) -> Size {
        self.size_at(self.scale())
    }

    /// Gives the pixels of the drawn page that are nearest to an area.
    pub fn region(self, area: Rect) -> Region {
        let (pixels, size) = (area.scale_from_origin(self.scale()).expand(), self.size());
        let (left, top) = ((pixels.x0 as u32).min(size.width - 1), (pixels.y0 as u32).min(size.height - 1));
        let (right, bottom) =
            ((pixels.x1 as u32).clamp(left + 1, size.width), (pixels.y1 as u32).clamp(top + 1, size.height));
        Region { x: left, y: top, width: right - left, height: bottom - top }
    }
}

//! An opened file's pixels: decoded for one use, or kept for several.

use super::{Image, naming};
use crate::api::tiling::Share;
use crate::api::{Failure, Input, Tile};
use crate::codecs::{self, ExtraCodecs, Want, mode_of};
use crate::containers::{self, Format};
use crate::error::{Result, malformed};
use crate::pixels::{Orientation, Raster};
use std::any::Any;
use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

#[derive(Default)]
pub struct Cache {
    /// The pixels of a frame other than the first.
    frame: Option<Rc<Raster>>,
    /// Tiles that were decoded ahead.
    pub tiles: RefCell<Vec<Tile>>,
    /// The best decoding so far, and what it serves.
    decoded: RefCell<Option<(Want, Result<Rc<Raster>>)>>,
    luma: OnceCell<Rc<Raster>>,
    derived: RefCell<Vec<Rc<dyn Any>>>,
}

impl Image {
    /// Frames and pages count from 0. A later one keeps the file's metadata, unless it is a whole JPEG of its own.
    pub fn open_frame(input: Input, number: u32, extra: ExtraCodecs) -> Result<Self> {
        let mut image = Self::open(input, extra)?;
        if number == 0 {
            return Ok(image);
        } else if number >= image.header.frames {
            let count = image.header.frames;
            return Err(Failure::InvalidArgument(format!("There is no such frame: the file has {count}.")));
        } else if image.format == Format::Jpeg {
            return image.stored_frame(number as usize);
        }
        let missing = || Err(naming(image.format)(malformed("the frame is missing")));
        let pixels = image.later_frames(number as usize)?.next().unwrap_or_else(missing)?;
        image.header.size = pixels.size();
        image.header.mode = mode_of(pixels.channels);
        image.header.orientation = Some(Orientation::UPRIGHT);
        image.cache.frame = Some(pixels.into());
        Ok(image)
    }

    fn stored_frame(&self, number: usize) -> Result<Self> {
        let bytes = containers::jpeg::frame(self.bytes(), number).unwrap_or_default().into();
        Self::open(Input { max_pixels: self.input.max_pixels, ..Input::new(bytes) }, |_| None)
    }

    /// The frames from number `first`, which is at least 1: upright, and in colour.
    pub fn later_frames(&self, first: usize) -> Result<codecs::Frames<'_>> {
        self.check_size()?;
        if self.format == Format::Jpeg {
            return Ok(Box::new((first..self.header.frames as usize).map(|n| self.stored_frame(n)?.upright())));
        }
        let frames = self.codec.frames(self.bytes(), first, self.max_pixels()).map_err(naming(self.format))?;
        Ok(Box::new(frames.map(|frame| frame.map_err(naming(self.format)))))
    }

    pub fn is_later_frame(&self) -> bool {
        self.cache.frame.is_some()
    }

    pub fn has_tiles(&self) -> bool {
        self.format == Format::Heif && !self.is_later_frame() && codecs::heic::is_tiled(self.bytes())
    }

    pub fn decode_tiles(&self, share: Share) -> Result<Vec<Tile>> {
        self.check_size()?;
        if share.index >= share.count {
            return Err(Failure::InvalidArgument("A share's index must be less than its count.".into()));
        }
        if self.has_tiles() { codecs::heic::decode_tiles(self.bytes(), share) } else { Ok(Vec::new()) }
    }

    /// The pixels as Pillow opens them, for one use. A codec may give more than `want` asks for.
    pub fn decode(&self, want: Want) -> Result<Raster> {
        self.check_size()?;
        let decoded = match &self.cache.frame {
            Some(frame) => return Ok(Raster::clone(frame)),
            None if self.format == Format::Heif => codecs::heic::decode(self.bytes(), want, &self.cache.tiles.take()),
            None => self.codec.decode(self.bytes(), want, &mut self.decoder_warnings.borrow_mut()),
        };
        let raster = decoded.map_err(naming(self.format))?;
        if raster.size() != self.header.size && !matches!(want, Want::Reduced { .. }) {
            return Err(naming(self.format)(malformed("its pixels are not of the size that its header declares")));
        }
        Ok(raster)
    }

    /// As `decode`, but kept, so that a later call that wants no more decodes nothing.
    pub fn pixels(&self, want: Want) -> Result<Rc<Raster>> {
        let mut decoded = self.cache.decoded.borrow_mut();
        decoded.take_if(|(served, _)| *served < want);
        let decode = || self.cache.frame.clone().map_or_else(|| self.decode(want).map(Rc::new), Ok);
        decoded.get_or_insert_with(|| (want, decode())).1.clone()
    }

    /// Pillow's luma of the pixels as stored, where JPEG's grid lies. It is kept.
    pub fn luma(&self) -> Result<Rc<Raster>> {
        let pixels = self.pixels(Want::Luma)?;
        Ok(self.cache.luma.get_or_init(|| if pixels.channels == 1 { pixels } else { pixels.luma().into() }).clone())
    }

    /// A measurement that several checks share. It is made once, and found again by its type.
    pub fn derived<T: 'static>(&self, measure: fn(&Self) -> Result<T>) -> Result<Rc<T>> {
        if let Some(known) = self.cache.derived.borrow().iter().find_map(|any| any.clone().downcast().ok()) {
            return Ok(known);
        }
        let fresh = Rc::new(measure(self)?);
        self.cache.derived.borrow_mut().push(fresh.clone());
        Ok(fresh)
    }

    pub fn upright(&self) -> Result<Raster> {
        Ok(self.decode(Want::Colour)?.oriented(self.orientation()))
    }

    /// The luma that a viewer sees: upright and on white.
    pub fn visible_luma(&self, want: Want) -> Result<Raster> {
        Ok(self.decode(want)?.on_white().into_luma().oriented(self.orientation()))
    }
}

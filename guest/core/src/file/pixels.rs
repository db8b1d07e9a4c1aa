//! An opened file's pixels: decoded for one use, or kept for several.

use super::{Image, naming};
use crate::api::tiling::Share;
use crate::api::{Failure, Tile};
use crate::codecs::{self, Want};
use crate::containers::Format;
use crate::error::{Result, malformed};
use crate::pixels::{Raster, profile};
use std::any::Any;
use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

#[derive(Default)]
pub struct Cache {
    /// The pixels of a frame other than the first.
    pub(super) frame: Option<Rc<Raster>>,
    /// Tiles that were decoded ahead.
    pub tiles: RefCell<Vec<Tile>>,
    /// The best decoding so far, and what it serves.
    decoded: RefCell<Option<(Want, Result<Rc<Raster>>)>>,
    luma: OnceCell<Rc<Raster>>,
    derived: RefCell<Vec<Rc<dyn Any>>>,
}

impl Image {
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

    /// Does as `decode` does and keeps the result, so that a later call that wants no more decodes nothing.
    pub fn pixels(&self, want: Want) -> Result<Rc<Raster>> {
        let mut decoded = self.cache.decoded.borrow_mut();
        decoded.take_if(|(served, _)| *served < want);
        let decode = || self.cache.frame.clone().map_or_else(|| self.decode(want).map(Rc::new), Ok);
        decoded.get_or_insert_with(|| (want, decode())).1.clone()
    }

    /// Says whether `pixels` would decode nothing for this.
    pub fn has_decoded(&self, want: Want) -> bool {
        self.cache.decoded.borrow().as_ref().is_some_and(|(served, _)| *served >= want)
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
        Ok(self.as_asked(self.decode(Want::Colour)?.oriented(self.orientation())))
    }

    /// Converts the pixels to sRGB, if it is a JPEG that is taken as stored.
    pub fn as_asked(&self, pixels: Raster) -> Raster {
        if self.is_as_stored.get() && self.format == Format::Jpeg { self.in_srgb(pixels) } else { pixels }
    }

    /// Gives its pixels, or a reduction of them, in the colours that its profile means.
    pub fn in_srgb(&self, pixels: Raster) -> Raster {
        match &self.blocks.icc {
            Some(icc) => profile::to_srgb(pixels, icc),
            None => pixels,
        }
    }

    /// The luma that a viewer sees: upright and on white.
    pub fn visible_luma(&self, want: Want) -> Result<Raster> {
        Ok(self.decode(want)?.on_white().into_luma().oriented(self.orientation()))
    }
}

//! Gives the bytes or the pixels of what a PDF's pages draw.

use super::drawn::{Drawn, Source};
use super::joining::Canvas;
use super::picture::Picture;
use crate::api::{Result, damaged};
use crate::container::{Glimpse, Taken};
use crate::frames;
use crate::limits::Budget;
use hayro_syntax::object::{ObjectIdentifier, Stream};
use image_forensics_core::pixels::{Orientation, Raster};
use sha2::{Digest, Sha256};

const JOINED: &str = "The PDF stores this picture in pieces or layers, so we put it together in a PNG: the format, the \
    digest and the lack of metadata are ours.";

/// Reads the pictures of one revision. A picture is one image, or several that the page shows as one.
#[derive(Clone, Copy)]
pub struct Parts<'a> {
    pub file: &'a hayro_syntax::Pdf,
    pub budget: &'a Budget,
}

impl<'a> Parts<'a> {
    pub fn stream(self, id: ObjectIdentifier) -> Result<Stream<'a>> {
        self.file.xref().get(id).ok_or_else(|| damaged("part", "its object is missing"))
    }

    fn layer(self, piece: &Drawn) -> Result<Raster> {
        let pixels = match &piece.source {
            Source::Object(id) => Picture::new(&self.stream(*id)?, None, self.budget).decoded()?,
            Source::Inline(taken) => match Result::clone(taken)? {
                Taken::Stored(bytes, _) | Taken::Frame(bytes, _) => {
                    let mut image = frames::image(&bytes, 0, self.budget)?;
                    image.placed = Some(Orientation::UPRIGHT);
                    image.upright()?
                }
                Taken::Decoded(pixels, _) | Taken::VideoFrame(pixels) => pixels,
            },
        };
        if !piece.traits.is_stencil {
            return Ok(pixels);
        }
        // A stencil lets the paint through where it is black.
        let (stencil, [red, green, blue]) = (pixels.into_luma(), piece.state.colour);
        let data = stencil.data.iter().flat_map(|level| [red, green, blue, !level]).collect();
        Ok(Raster { channels: 4, data, ..stencil })
    }

    pub fn join(self, pieces: &[Drawn]) -> Result<Raster> {
        let canvas = Canvas::of(pieces);
        self.budget.allow_pixels(canvas.size)?;
        canvas.paint(pieces, |piece| self.layer(piece))
    }

    pub fn take(self, picture: &[Drawn]) -> Result<Taken> {
        match picture {
            [Drawn { source: Source::Object(id), .. }] => Picture::new(&self.stream(*id)?, None, self.budget).take(),
            [Drawn { source: Source::Inline(taken), .. }] => Result::clone(taken),
            pieces => Ok(Taken::Decoded(self.join(pieces)?, JOINED)),
        }
    }

    pub fn glimpse(self, picture: &[Drawn]) -> Result<Glimpse> {
        match picture {
            [Drawn { source: Source::Object(id), .. }] => Picture::new(&self.stream(*id)?, None, self.budget).glimpse(),
            [_] => self.take(picture).map(Taken::glimpse),
            pieces => {
                let size = Canvas::of(pieces).size;
                self.budget.allow_pixels(size).map(|()| Glimpse::of_picture("PNG", size, None))
            }
        }
    }

    /// It is the same for the same picture in another revision.
    pub fn digest(self, picture: &[Drawn]) -> Vec<u8> {
        let mut digest = Sha256::new();
        for piece in picture {
            match &piece.source {
                Source::Object(id) => {
                    digest.update(self.stream(*id).map(|stream| stream.raw_data()).unwrap_or_default())
                }
                Source::Inline(taken) => match &**taken {
                    Ok(Taken::Stored(bytes, _)) => digest.update(bytes.read(0, bytes.length as usize)),
                    Ok(Taken::Decoded(pixels, _)) => digest.update(&pixels.data),
                    _ => {}
                },
            }
        }
        digest.finalize().to_vec()
    }
}

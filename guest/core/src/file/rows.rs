//! An opened file's pixels a row at a time, so that a plain JPEG or PNG is never whole in memory.

use super::Image;
use crate::api::Region;
use crate::codecs::{Want, jpeg, png, png_rows};
use crate::containers::Format;
use crate::error::Result;
use crate::pixels::{Orientation, Raster};

/// Of a turned image, which is decoded once for each such strip. A photo of 12 MP is one strip.
const STRIP_BYTES: usize = 40 << 20;

enum Decoder<'a> {
    Jpeg(Box<jpeg::Rows<'a>>),
    Png(png_rows::Rows<'a>),
    /// This is what is left of a PNG that is cut short.
    Filler,
    Whole(Raster),
    /// These are upright rows from the given one on.
    Strip(usize, Raster),
}

pub struct Rows<'a> {
    image: &'a Image,
    want: Want,
    decoder: Decoder<'a>,
    pub width: usize,
    pub height: usize,
    pub channels: usize,
    y: usize,
    line: Vec<u8>,
}

impl Image {
    fn row_decoder(&self, want: Want) -> Option<(Decoder<'_>, usize)> {
        match self.format {
            _ if self.is_later_frame() => None,
            Format::Png => png::rows(self.bytes()).ok()?.map(|(rows, channels)| (Decoder::Png(rows), channels)),
            _ => {
                self.jpeg_rows(want).map(|rows| (rows.channels, rows)).map(|(n, rows)| (Decoder::Jpeg(rows.into()), n))
            }
        }
    }

    /// Reads a JPEG row by row, if it is as cameras write it.
    pub fn jpeg_rows(&self, want: Want) -> Option<jpeg::Rows<'_>> {
        let is_plain = self.format == Format::Jpeg && !self.is_later_frame() && !self.is_as_stored.get();
        is_plain.then(|| jpeg::rows(self.bytes(), want)).flatten()
    }

    /// Gives the rows as `decode` would.
    pub fn stored_rows(&self, want: Want) -> Result<Rows<'_>> {
        self.check_size()?;
        let (width, height) = (self.header.size.width as usize, self.header.size.height as usize);
        Ok(match self.row_decoder(want) {
            Some((decoder, channels)) => {
                Rows { image: self, want, decoder, width, height, channels, y: 0, line: Vec::new() }
            }
            None => self.rows_of(self.decode(want)?),
        })
    }

    /// Gives the rows as `upright` would.
    pub fn upright_rows(&self) -> Result<Rows<'_>> {
        self.check_size()?;
        if self.row_decoder(Want::Colour).is_none() {
            return Ok(self.rows_of(self.upright()?));
        }
        let (stored, size) = (self.stored_rows(Want::Colour)?, self.upright_size());
        if self.orientation() == Orientation::UPRIGHT {
            return Ok(stored);
        }
        let (decoder, width, height) =
            (Decoder::Strip(0, Raster::filled(0, 0, 1, 0)), size.width as usize, size.height as usize);
        Ok(Rows { decoder, width, height, ..stored })
    }

    /// Gives the rows of pixels that were made from it.
    pub fn rows_of(&self, raster: Raster) -> Rows<'_> {
        let Raster { width, height, channels, .. } = raster;
        let decoder = Decoder::Whole(raster);
        Rows { image: self, want: Want::Colour, decoder, width, height, channels, y: 0, line: Vec::new() }
    }

    /// So many upright rows, from `top`.
    fn strip(&self, top: usize, count: usize) -> Result<Raster> {
        let (size, (swaps, _, is_reversed)) = (self.upright_size(), self.orientation().steps());
        let first = if is_reversed { size.height as usize - top - count } else { top };
        let stored = if swaps {
            Region::between(first, 0, first + count, size.width as usize)
        } else {
            Region::between(0, first, size.width as usize, first + count)
        };
        let ([left, upper, right, lower], mut rows) = (stored.edges(), self.stored_rows(Want::Colour)?);
        let mut strip = Raster::filled(right - left, lower - upper, rows.channels, 0);
        for y in 0..lower {
            let row = &rows.next_row()?[left * strip.channels..right * strip.channels];
            if let Some(y) = y.checked_sub(upper) {
                strip.row_mut(y).copy_from_slice(row);
            }
        }
        Ok(strip.oriented(self.orientation()))
    }
}

impl Rows<'_> {
    /// Says whether it holds all of its pixels.
    pub fn is_whole(&self) -> bool {
        matches!(self.decoder, Decoder::Whole(_))
    }

    /// Puts a streamed row into `line`, or else gets ready to give it in another way.
    fn advance(&mut self, y: usize) -> Result<()> {
        let (image, stride) = (self.image, self.width * self.channels);
        let streamed = match &mut self.decoder {
            Decoder::Jpeg(rows) => rows.next_row(),
            Decoder::Png(rows) => rows.next_row().ok(),
            Decoder::Strip(top, strip) if y >= *top + strip.height => {
                strip.data = Vec::new();
                (*top, *strip) = (y, image.strip(y, (STRIP_BYTES / stride).clamp(1, self.height - y))?);
                return Ok(());
            }
            _ => return Ok(()),
        };
        self.line.clear();
        match streamed {
            Some(row) => self.line.extend_from_slice(row),
            None if image.format == Format::Png && y > 0 => {
                image.note_damage();
                (self.decoder, self.line) = (Decoder::Filler, vec![0; stride]);
            }
            // The codec knows what to make of the damage.
            None => {
                let whole = image.decode(self.want)?;
                let whole = if self.channels == 1 { whole.into_luma() } else { whole.with_channels(self.channels) };
                self.decoder = Decoder::Whole(whole);
            }
        }
        Ok(())
    }

    /// There are `height` of them.
    pub fn next_row(&mut self) -> Result<&[u8]> {
        let y = self.y;
        self.advance(y)?;
        self.y += 1;
        Ok(match &self.decoder {
            Decoder::Whole(raster) => raster.row(y),
            Decoder::Strip(top, strip) => strip.row(y - top),
            _ => &self.line,
        })
    }

    /// The next rows, or as many of them as are left.
    pub fn next_band(&mut self, count: usize) -> Result<Raster> {
        let mut band = Raster::filled(self.width, count.min(self.height - self.y), self.channels, 0);
        (0..band.height)
            .try_for_each(|y| self.next_row().map(|row| band.row_mut(y).copy_from_slice(row)))
            .map(|()| band)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::Input;
    use crate::pixels::raster::noise;

    #[test]
    fn rows_and_strips_are_those_of_the_whole_picture_however_it_is_turned_or_cut() {
        let picture = noise(50, 37, 3, &mut fastrand::Rng::with_seed(1));
        let plain = jpeg::encode(&picture, 90, libjpeg_turbo_rs::Subsampling::S420).unwrap();
        for (tag, lost) in (1..=8).flat_map(|tag| [(tag, 0), (tag, 300)]) {
            let exif =
                [&b"\xff\xe1\0\x22Exif\0\0II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0"[..], &[tag], &[0; 7]].concat();
            let file = [&plain[..2], &exif, &plain[2..plain.len() - lost]].concat();
            let image = Image::open(Input::new(file), |_| None).unwrap();
            assert_eq!(image.orientation(), Orientation::from_tag(tag.into()));
            let rows = image.upright_rows().unwrap().next_band(usize::MAX).unwrap();
            assert_eq!(image.decoder_warnings.borrow().is_empty(), lost == 0);
            let whole = image.upright().unwrap();
            assert_eq!(rows, whole, "{tag} {lost}");
            assert_eq!(image.strip(5, 9).unwrap(), whole.cropped(Region::between(0, 5, whole.width, 14)), "{tag}");
        }
    }
}

//! Both images as rows, each distinct row stored once.
//!
//! Screenshots repeat most of their rows, within an image and between the two. Sharing them saves
//! the memory, makes an unchanged row one comparison, and gives alignment its lines to match.

use crate::api::Size;
use crate::bytes::equal;
use crate::codecs::{png, png_rows};
use crate::containers::Format;
use crate::error::Result;
use crate::file::Image;
use crate::pixels::resize::{Filter, resize};
use crate::pixels::{Orientation, Raster, raster::convert_channels};
use std::collections::BTreeMap;

pub type RowId = u32;

/// An upright image that is not yet stored. A plain PNG is never whole in memory.
pub enum Source<'a> {
    /// With its channels.
    Stream(png_rows::Rows<'a>, usize, &'a Image),
    Whole(Raster),
}

impl<'a> Source<'a> {
    pub fn open(image: &'a Image, size: Size) -> Result<Self> {
        if image.upright_size() != size {
            return Ok(Self::Whole(resize(
                &image.upright()?,
                size.width as usize,
                size.height as usize,
                Filter::Lanczos,
            )));
        }
        let can_stream =
            image.format == Format::Png && !image.is_later_frame() && image.orientation() == Orientation::UPRIGHT;
        match can_stream.then(|| png::rows(image.bytes())) {
            Some(Ok(Some((rows, channels)))) => Ok(Self::Stream(rows, channels, image)),
            _ => image.upright().map(Self::Whole),
        }
    }

    pub fn channels(&self) -> usize {
        match self {
            Self::Stream(_, channels, _) => *channels,
            Self::Whole(raster) => raster.channels,
        }
    }
}

pub struct Rows {
    /// The columns that both images have. Any others are dropped.
    pub width: usize,
    /// 3 or 4.
    pub channels: usize,
    rows: Vec<Box<[u8]>>,
    by_hash: BTreeMap<u64, RowId>,
}

impl Rows {
    pub fn new(width: usize, channels: usize) -> Self {
        Self { width, channels, rows: Vec::new(), by_hash: BTreeMap::new() }
    }

    #[inline]
    pub fn get(&self, id: RowId) -> &[u8] {
        &self.rows[id as usize]
    }

    pub fn add(&mut self, source: Source) -> Result<Vec<RowId>> {
        let (channels, mut ids) = (source.channels(), Vec::new());
        let mut converted = vec![0; self.width * self.channels];
        let mut push = |row: &[u8]| {
            let mut row = &row[..self.width * channels];
            if channels != self.channels {
                convert_channels(row, channels, &mut converted, self.channels);
                row = &converted;
            }
            let repeated = ids.last().copied().filter(|&last| equal(self.get(last), row));
            ids.push(repeated.unwrap_or_else(|| self.intern(row)));
        };
        match source {
            Source::Whole(raster) => (0..raster.height).for_each(|y| push(raster.row(y))),
            Source::Stream(mut rows, _, image) => {
                let Size { width, height } = image.header.size;
                let mut done = 0;
                while done < height
                    && let Ok(row) = rows.next_row()
                {
                    push(row);
                    done += 1;
                }
                if done == 0 {
                    image.upright()?;
                }
                if done < height {
                    image.note_damage();
                    let filler = vec![0; width as usize * channels];
                    (done..height).for_each(|_| push(&filler));
                }
            }
        }
        Ok(ids)
    }

    /// Rows whose hashes collide are merely not shared.
    fn intern(&mut self, row: &[u8]) -> RowId {
        let next = self.rows.len() as RowId;
        let known = *self.by_hash.entry(hash(row)).or_insert(next);
        if known != next && equal(self.get(known), row) {
            return known;
        }
        self.rows.push(row.into());
        next
    }
}

fn hash(row: &[u8]) -> u64 {
    let mix = |state: u64, word: u64| (state ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29);
    let (blocks, rest) = row.as_chunks::<32>();
    let lanes = blocks.iter().fold([1, 2, 3, 4], |lanes: [u64; 4], block| {
        let words: [u64; 4] = bytemuck::cast(*block);
        std::array::from_fn(|i| mix(lanes[i], words[i]))
    });
    lanes.into_iter().chain(rest.iter().map(|&b| b.into())).fold(0, mix)
}

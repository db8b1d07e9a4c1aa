//! Both images as rows, each distinct row stored once.
//!
//! Screenshots repeat most of their rows, within an image and between the two. Sharing them saves
//! the memory, makes an unchanged row one comparison, and gives alignment its lines to match.

use crate::bytes::equal;
use crate::error::Result;
use crate::file;
use crate::pixels::raster::convert_channels;
use std::collections::BTreeMap;

pub type RowId = u32;

pub struct Rows {
    /// The columns that both images have. Any others are dropped.
    pub width: usize,
    /// 3 or 4, or 1 for the shades of a faded picture.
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

    /// Adds its id to those of the rows above it.
    pub fn push(&mut self, row: &[u8], channels: usize, ids: &mut Vec<RowId>) {
        let row = &row[..self.width * channels];
        if channels != self.channels {
            let mut converted = vec![0; self.width * self.channels];
            convert_channels(row, channels, &mut converted, self.channels);
            return self.push(&converted, self.channels, ids);
        }
        // Most rows repeat the one above, or follow it as they did in the other image. That spares their hash.
        let mut likely = ids.last().into_iter().flat_map(|&last| [last, last + 1]);
        let repeated = likely.find(|&id| self.rows.get(id as usize).is_some_and(|known| equal(known, row)));
        ids.push(repeated.unwrap_or_else(|| self.intern(row)));
    }

    /// Gives None if all rows would then take more than `max_bytes`.
    pub fn add(&mut self, source: &mut file::Rows, max_bytes: usize) -> Result<Option<Vec<RowId>>> {
        let (channels, mut ids) = (source.channels, Vec::new());
        while ids.len() < source.height && self.rows.len() * self.width * self.channels <= max_bytes {
            self.push(source.next_row()?, channels, &mut ids);
        }
        Ok((ids.len() == source.height).then_some(ids))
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

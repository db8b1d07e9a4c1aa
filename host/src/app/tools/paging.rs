//! Cuts long lists into pages, under a cursor that notices when the lists have changed.

use crate::{Error, Result};
use serde::Serialize;

/// What one page of results may take, leaving room for the envelope within about 20 KB.
pub const PAGE_BYTES: usize = 15_000;

pub fn json_length(value: &impl Serialize) -> usize {
    serde_json::to_vec(value).map_or(0, |text| text.len())
}

pub fn checksum(listing: &impl Serialize) -> u32 {
    crc32fast::hash(&serde_json::to_vec(listing).unwrap_or_default())
}

/// How many of these items fit `budget` as JSON: one at least, if there is one.
pub fn fitting<'a, T: Serialize + 'a>(items: impl IntoIterator<Item = &'a T>, budget: usize) -> usize {
    let mut used = 0;
    let fits = |(place, item): &(usize, &T)| {
        used += json_length(item) + 1;
        used <= budget || *place == 0
    };
    items.into_iter().enumerate().take_while(fits).count()
}

/// A position in each of `N` lists.
pub struct Cursor<const N: usize> {
    pub positions: [usize; N],
    checksum: u32,
    has_more: bool,
}

impl<const N: usize> Cursor<N> {
    /// `listing` is anything that changes when the lists do.
    pub fn parse(text: Option<&str>, listing: &impl Serialize) -> Result<Self> {
        Self::with_checksum(text, checksum(listing))
    }

    pub fn with_checksum(text: Option<&str>, checksum: u32) -> Result<Self> {
        let mut numbers = text.unwrap_or_default().split('-').map(|number| number.parse().unwrap_or(0));
        let cursor =
            Self { positions: std::array::from_fn(|_| numbers.next().unwrap_or(0)), checksum, has_more: false };
        if text.is_some_and(|text| text != cursor.text()) {
            let message = "The cursor is not from this listing, or what it lists has changed. Start again without it.";
            return Err(Error::invalid(message).about("cursor", None));
        }
        Ok(cursor)
    }

    fn text(&self) -> String {
        self.positions.iter().map(|position| format!("{position}-")).chain([format!("{:08x}", self.checksum)]).collect()
    }

    /// Cuts list number `list` down to its next page, and moves on past that.
    pub fn turn<T: Serialize>(&mut self, list: usize, items: &mut Vec<T>, budget: usize) {
        items.drain(..self.positions[list].min(items.len()));
        let kept = fitting(&*items, budget);
        self.advance(list, self.positions[list].saturating_add(kept), kept < items.len());
        items.truncate(kept);
    }

    pub fn advance(&mut self, list: usize, position: usize, has_more: bool) {
        self.positions[list] = position;
        self.has_more |= has_more;
    }

    pub fn next(&self) -> Option<String> {
        self.has_more.then(|| self.text())
    }
}

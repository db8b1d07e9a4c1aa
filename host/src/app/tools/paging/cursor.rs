//! A place in the lists of a long result. It notices when the lists have changed.

use crate::{Error, Result};
use serde::Serialize;

/// No result has more lists that are cut into pages.
const MAX_LISTS: usize = 5;

pub fn json_length(value: &impl Serialize) -> usize {
    serde_json::to_vec(value).map_or(0, |text| text.len())
}

pub fn checksum(lists: &impl Serialize) -> u32 {
    crc32fast::hash(&serde_json::to_vec(lists).unwrap_or_default())
}

/// Counts the first items that fit `budget` as JSON.
pub fn fitting<T: Serialize>(items: &[T], budget: usize) -> usize {
    let mut used = 0;
    let fits = |item: &&T| {
        used += json_length(item) + 1;
        used <= budget
    };
    items.iter().take_while(fits).count()
}

/// A position in each list.
pub struct Cursor {
    pub positions: [usize; MAX_LISTS],
    checksum: u32,
    has_more: bool,
}

impl Cursor {
    /// Without a text it stands at the start. `checksum` is that of the lists as they are now.
    pub fn parse(text: Option<&str>, checksum: u32) -> Result<Self> {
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

    /// Gives the next page of list number `list`, and moves on past that. A page has one item at least, if any is left.
    pub fn take<T: Serialize + Clone>(&mut self, list: usize, items: &[T], budget: usize) -> Vec<T> {
        let rest = items.get(self.positions[list]..).unwrap_or_default();
        let count = fitting(rest, budget).max(1).min(rest.len());
        self.advance(list, self.positions[list] + count, count < rest.len());
        rest[..count].to_vec()
    }

    pub fn advance(&mut self, list: usize, position: usize, has_more: bool) {
        self.positions[list] = position;
        self.has_more |= has_more;
    }

    pub fn next(&self) -> Option<String> {
        self.has_more.then(|| self.text())
    }
}

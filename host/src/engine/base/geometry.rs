//! Sizes and rectangles.

use serde::{Deserialize, Serialize};
use std::fmt;

/// A size in pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
pub struct Size {
    /// This counts the pixels across.
    pub width: u32,
    /// This counts the pixels down.
    pub height: u32,
}

/// A rectangle in pixels of the upright image, from its top left.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[allow(missing_docs, reason = "descriptions of these would only lengthen every tool's schema")]
pub struct Region {
    pub x: u32,
    pub y: u32,
    #[cfg_attr(feature = "app", schemars(range(min = 1)))]
    pub width: u32,
    #[cfg_attr(feature = "app", schemars(range(min = 1)))]
    pub height: u32,
}

impl Size {
    /// Width times height.
    pub fn pixels(self) -> u64 {
        u64::from(self.width) * u64::from(self.height)
    }

    /// Says whether the region is not empty and lies within an image of this size.
    pub(crate) fn holds(self, region: &Region) -> bool {
        let fits = |start: u32, length, side| length > 0 && start.checked_add(length).is_some_and(|end| end <= side);
        fits(region.x, region.width, self.width) && fits(region.y, region.height, self.height)
    }

    pub(crate) fn holds_all<'a>(self, regions: impl IntoIterator<Item = &'a Region>) -> bool {
        regions.into_iter().all(|region| self.holds(region))
    }
}

impl Region {
    pub(crate) fn size(self) -> Size {
        Size { width: self.width, height: self.height }
    }

    pub(crate) fn overlaps(self, other: Self) -> bool {
        let meets = |start: u32, length: u32, other_start: u32, other_length: u32| {
            start < other_start.saturating_add(other_length) && other_start < start.saturating_add(length)
        };
        meets(self.x, self.width, other.x, other.width) && meets(self.y, self.height, other.y, other.height)
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} x {}", self.width, self.height)
    }
}

impl fmt::Display for Region {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} x {} at ({}, {})", self.width, self.height, self.x, self.y)
    }
}

//! Sizes and rectangles.

use super::sandbox::api;
use super::sandbox::lift::lift_record;
use serde::{Deserialize, Serialize};
use std::fmt;

/// In pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
pub struct Size {
    /// Across.
    pub width: u32,
    /// Down.
    pub height: u32,
}

/// In pixels of the upright image, from its top left.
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

lift_record!(api::Size => Size { width, height });
lift_record!(api::Region => Region { x, y, width, height });

impl Size {
    /// Width times height.
    pub fn pixels(self) -> u64 {
        u64::from(self.width) * u64::from(self.height)
    }

    /// Whether the region is not empty and lies within an image of this size.
    pub(crate) fn holds(self, region: &Region) -> bool {
        let fits = |start: u32, length, side| length > 0 && start.checked_add(length).is_some_and(|end| end <= side);
        fits(region.x, region.width, self.width) && fits(region.y, region.height, self.height)
    }
}

impl From<Region> for api::Region {
    fn from(Region { x, y, width, height }: Region) -> Self {
        Self { x, y, width, height }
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

//! A picture of a report: all of it, close-ups of its regions, and its full resolution for the viewer.

use super::viewer::tile;
use crate::{Engine, Input, Region, Size, View, ViewKind, ViewOptions};
use maud::{Markup, html};

/// A photo's tile of this side stays within the bytes of one view at a high quality.
const TILE_SIDE: u32 = 1024;
/// This covers a photo of 24 MP, or a page that is 24,000 pixels long. A larger picture is sharp only in its close-ups.
const MAX_TILES: usize = 48;

pub struct Shown<'a> {
    engine: &'a Engine,
    input: Input,
    /// This shows all of it.
    pub view: View,
    /// This is its number in its scene.
    pub side: usize,
}

impl<'a> Shown<'a> {
    /// Gives None for what is no single picture, or cannot be decoded.
    pub fn open(engine: &'a Engine, input: Input, side: usize, max_side: u32) -> Option<Self> {
        let view = engine.view_image(&input, &ViewOptions { max_side, ..ViewOptions::new(ViewKind::Plain) }).ok()?;
        Some(Self { engine, input, view, side })
    }

    pub fn size(&self) -> Size {
        self.view.region.size()
    }

    /// Gives a view of each region that there is.
    pub fn close_ups(&self, regions: impl Iterator<Item = Option<Region>> + Clone) -> Vec<Option<View>> {
        let wanted: Vec<_> = regions.clone().flatten().collect();
        let mut views = self.engine.view_regions(&self.input, &wanted).unwrap_or_default().into_iter();
        regions.map(|region| region.and_then(|_| views.next())).collect()
    }

    /// Gives hidden tiles at full resolution, unless the whole view is exact already.
    pub fn sharp_tiles(&self) -> Markup {
        let Size { width, height } = self.size();
        let starts = |side: u32| (0..side).step_by(TILE_SIDE as usize);
        let tile_at = |x, y| Region { x, y, width: TILE_SIDE.min(width - x), height: TILE_SIDE.min(height - y) };
        let mut regions: Vec<_> = starts(height).flat_map(|y| starts(width).map(move |x| tile_at(x, y))).collect();
        if regions.len() > MAX_TILES || self.view.picture.is_png() && self.view.picture.size == self.size() {
            regions.clear();
        }
        let views = self.engine.view_regions(&self.input, &regions).unwrap_or_default();
        html! { div hidden { @for view in &views { (tile(view, self.side, "")) } } }
    }
}

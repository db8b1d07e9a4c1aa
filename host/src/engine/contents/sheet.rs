//! The contact sheet of a document, an archive or a video.

use super::listing::ListedPicture;
use super::unpacker::{StepError, Unpacker, Work};
use crate::engine::base::{Error, Input, Region, Result};
use crate::engine::file::{MAX_VIEW_SIDE, Picture, View, ViewKind};
use crate::engine::sandbox::api::Tile;
use crate::engine::sandbox::{Engine, Lane, Lift, ensure};

/// `contact-sheet` allows this many. More would be too small to tell apart.
const MAX_CELLS: usize = 48;

struct Thumbnails<'a> {
    parts: &'a [ListedPicture],
    /// Tiles only go back into a sandbox, so there is nothing to check in them but their length.
    tiles: Vec<Option<Tile>>,
    warnings: Vec<String>,
}

impl Work for Thumbnails<'_> {
    fn is_done(&self) -> bool {
        self.tiles.len() == self.parts.len()
    }

    fn step(&mut self, unpacker: &mut Unpacker) -> Result<(), StepError> {
        let (id, count) = (self.parts[self.tiles.len()].member.id.as_str(), self.parts.len() as u32);
        let tile = unpacker.call(|methods, store, document| methods.call_thumbnail(store, document, id, count))?;
        ensure(tile.pixels.len() as u32 <= 3 * MAX_VIEW_SIDE * MAX_VIEW_SIDE / count)?;
        self.tiles.push(Some(tile));
        Ok(())
    }

    fn write_off(&mut self, error: Error) -> Result<()> {
        self.warnings.push(format!("Part {}: {error}", self.parts[self.tiles.len()].member.id));
        self.tiles.push(None);
        Ok(())
    }
}

impl Engine {
    pub(crate) fn contact_sheet(&self, input: &Input, png: bool) -> Result<View> {
        let listing = self.listing(Lane::Decoding, input)?.unless_unreadable()?;
        let all = listing.pictures.len();
        let parts = &listing.pictures[..all.min(MAX_CELLS)];
        if all == 0 {
            return Err(Error::invalid(format!(
                "This {} file holds no picture, and we do not draw its pages.",
                listing.format
            )));
        }
        self.admit_pixels(input, parts.iter())?;
        let mut work = Thumbnails { parts, tiles: Vec::new(), warnings: listing.warnings.clone() };
        self.work_through(Lane::Decoding, input, &mut work)?;
        let id = |part: &ListedPicture| input.part_id().join(&part.member.id).to_string();
        let cells: Vec<_> = parts.iter().map(id).zip(work.tiles).collect();
        let drawn =
            self.unpack(input, |unpacker| Ok(unpacker.guest.call_contact_sheet(&mut *unpacker.store, &cells, png)?))?;
        let picture: Picture = drawn.map_err(|failure| self.explain(failure))?.lift()?;
        ensure(if png { picture.is_png() } else { picture.fits_inline() })?;
        let mut warnings = work.warnings;
        if all > MAX_CELLS {
            warnings.push(format!("The sheet shows the first {MAX_CELLS} of {all} parts."));
        }
        let unread = listing.unread.len();
        if unread > 0 {
            warnings.push(format!("Besides, {unread} could not be read. The list of parts says why."));
        }
        Ok(View {
            view: ViewKind::Plain,
            region: Region { x: 0, y: 0, width: picture.size.width, height: picture.size.height },
            picture_size: picture.size,
            boxes: Vec::new(),
            parts: cells.into_iter().map(|(id, _)| id).collect(),
            how_to_read: "A contact sheet of the pictures in the file, in its order. Give a label as `part` to see or \
                analyse that picture."
                .into(),
            how_it_misleads:
                "Pages are not drawn: text, and whatever a page lays over a picture or crops from it, are \
                not shown. Of a video these are only some frames."
                    .into(),
            picture,
            warnings,
        })
    }
}

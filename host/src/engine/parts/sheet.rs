//! The contact sheet of a document, an archive or a video.

use super::Part;
use super::unpacker::{Miss, Unpacker, Work};
use crate::engine::error::{Error, Result};
use crate::engine::sandbox::Lane;
use crate::engine::sandbox::api::Tile;
use crate::engine::sandbox::lift::{Lift, ensure};
use crate::engine::view::MAX_SIDE;
use crate::{Engine, Input, Picture, Region, View, ViewKind};

/// As `contact-sheet` allows. More would be too small to tell apart.
const MAX_CELLS: usize = 48;

struct Thumbnails<'a> {
    parts: &'a [Part],
    /// Tiles only go back into a sandbox, so there is nothing to check in them but their length.
    tiles: Vec<Option<Tile>>,
    warnings: Vec<String>,
}

impl Work for Thumbnails<'_> {
    fn is_done(&self) -> bool {
        self.tiles.len() == self.parts.len()
    }

    fn step(&mut self, unpacker: &mut Unpacker) -> Result<(), Miss> {
        let (id, count) = (&self.parts[self.tiles.len()].part, self.parts.len() as u32);
        let tile = unpacker.call(|document, store, own| document.call_thumbnail(store, own, id, count))?;
        ensure(tile.pixels.len() as u32 <= 3 * MAX_SIDE * MAX_SIDE / count)?;
        self.tiles.push(Some(tile));
        Ok(())
    }

    fn write_off(&mut self, error: Error) -> Result<()> {
        self.warnings.push(format!("Part {}: {error}", self.parts[self.tiles.len()].part));
        self.tiles.push(None);
        Ok(())
    }
}

impl Engine {
    pub(crate) fn contact_sheet(&self, input: &Input, png: bool) -> Result<View> {
        let found = self.parts_in(Lane::Decoding, input)?;
        let (all, parts) = (found.part_count, &found.parts[..found.part_count.min(MAX_CELLS)]);
        if all == 0 {
            return Err(Error::invalid(format!(
                "This {} file holds no picture, and we do not draw its pages.",
                found.format
            )));
        }
        let mut work = Thumbnails { parts, tiles: Vec::new(), warnings: found.warnings.clone() };
        self.work_through(Lane::Decoding, input, &mut work)?;
        let id = |own: &Part| input.part().map_or(own.part.clone(), |outer| format!("{outer}/{}", own.part));
        let cells: Vec<_> = parts.iter().map(id).zip(work.tiles).collect();
        let drawn =
            self.unpack(input, |unpacker| Ok(unpacker.guest.call_contact_sheet(&mut *unpacker.store, &cells, png)?))?;
        let picture: Picture = drawn.or_else(|failure| Err(self.explain(failure)?))?.lift()?;
        ensure(if png { picture.is_png() } else { picture.fits_inline() })?;
        let mut warnings = work.warnings;
        warnings.extend((all > MAX_CELLS).then(|| format!("The sheet shows the first {MAX_CELLS} of {all} parts.")));
        let unread = found.unreadable.len();
        warnings
            .extend((unread > 0).then(|| format!("Besides, {unread} could not be read. The list of parts says why.")));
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
                not shown. Of a video these are only key frames."
                    .into(),
            picture,
            warnings,
        })
    }
}

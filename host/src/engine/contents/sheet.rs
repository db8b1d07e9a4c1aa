//! The contact sheet of a document, an archive or a video: its pages, and then its pictures.

use super::listing::{ListedPicture, Listing};
use super::unpacker::{StepError, Unpacker, Work};
use crate::engine::base::{Error, Input, PartId, Region, Result};
use crate::engine::file::{MAX_VIEW_SIDE, Picture, View, ViewKind};
use crate::engine::sandbox::api::Tile;
use crate::engine::sandbox::{Engine, Lane, Lift, ensure};

/// `contact-sheet` allows this many. More would be too small to tell apart.
const MAX_CELLS: usize = 48;
/// No cell of a sheet is larger.
const MAX_CELL_SIDE: u32 = 480;

/// Tiles only go back into a sandbox, so there is nothing to check in them but their length.
#[derive(Default)]
struct Cells {
    tiles: Vec<(PartId, Option<Tile>)>,
    warnings: Vec<String>,
}

impl Cells {
    fn add_failure(&mut self, part: PartId, error: &Error) {
        self.warnings.push(format!("Part {part}: {error}"));
        self.tiles.push((part, None));
    }
}

struct Thumbnails<'a> {
    waiting: &'a [ListedPicture],
    cell_count: u32,
    cells: &'a mut Cells,
}

impl Work for Thumbnails<'_> {
    fn is_done(&self) -> bool {
        self.waiting.is_empty()
    }

    fn step(&mut self, unpacker: &mut Unpacker) -> Result<(), StepError> {
        let (id, count) = (&self.waiting[0].member.id, self.cell_count);
        let tile =
            unpacker.call(|methods, store, document| methods.call_thumbnail(store, document, id.as_str(), count))?;
        ensure(tile.pixels.len() as u32 <= 3 * MAX_VIEW_SIDE * MAX_VIEW_SIDE / count)?;
        self.cells.tiles.push((id.clone(), Some(tile)));
        self.waiting = &self.waiting[1..];
        Ok(())
    }

    fn write_off(&mut self, error: Error) -> Result<()> {
        self.cells.add_failure(self.waiting[0].member.id.clone(), &error);
        self.waiting = &self.waiting[1..];
        Ok(())
    }
}

impl Engine {
    /// Gives the PDFs whose pages are shown, each with their number: all of the file's own, and the first of one within it.
    fn pdfs_to_show(&self, input: &Input, listing: &Listing) -> Result<Vec<(PartId, u32)>> {
        let inner = listing.containers.iter().filter(|container| container.format == "PDF");
        let mut pdfs: Vec<_> = inner.map(|container| (container.member.id.clone(), 1)).collect();
        if listing.format == "PDF" {
            let count = self.with_pages(|session| {
                let pdf = session.open(input)?;
                session.page_count(pdf)
            });
            pdfs.insert(0, (PartId::WHOLE, count?));
        }
        Ok(pdfs)
    }

    /// A page that traps or runs out of time costs those after it too, which are then named.
    fn add_pages(&self, input: &Input, pdf: &PartId, count: u32, max_side: u32, cells: &mut Cells) -> Result<()> {
        let (mut next, id) = (1, |number| pdf.join(&PartId::of_page(number)));
        let drawn = self.open_part(input, pdf).and_then(|file| {
            self.with_pages(|session| {
                let opened = session.open(&file)?;
                while next <= count {
                    cells.tiles.push((id(next), Some(session.thumbnail(opened, next, max_side)?)));
                    next += 1;
                }
                Ok(())
            })
        });
        if let Err(error) = drawn {
            cells.add_failure(id(next), &error.unless_fatal()?);
            cells.tiles.extend((next + 1..=count).map(|number| (id(number), None)));
        }
        Ok(())
    }

    fn cells(&self, input: &Input, mut listing: Listing) -> Result<Cells> {
        let pdfs = self.pdfs_to_show(input, &listing)?;
        if pdfs.is_empty() {
            listing = listing.unless_unreadable()?;
        }
        let all = pdfs.iter().map(|&(_, count)| count as usize).sum::<usize>() + listing.pictures.len();
        if all == 0 {
            return Err(Error::invalid(format!(
                "This {} file holds no picture, and no page that we draw.",
                listing.format
            )));
        }
        let (cell_count, mut cells) =
            (all.min(MAX_CELLS) as u32, Cells { tiles: Vec::new(), warnings: listing.warnings });
        let max_side = MAX_CELL_SIDE.min(MAX_VIEW_SIDE / cell_count.isqrt());
        for (pdf, count) in pdfs {
            if let room @ 1.. = cell_count - cells.tiles.len() as u32 {
                self.add_pages(input, &pdf, count.min(room), max_side, &mut cells)?;
            }
        }
        let waiting = &listing.pictures[..cell_count as usize - cells.tiles.len()];
        self.admit_pixels(input, waiting.iter())?;
        self.work_through(Lane::Decoding, input, &mut Thumbnails { waiting, cell_count, cells: &mut cells })?;
        if all > MAX_CELLS {
            cells.warnings.push(format!("The sheet shows the first {MAX_CELLS} of {all} parts."));
        }
        if let unread @ 1.. = listing.unread.len() {
            cells.warnings.push(format!("Besides, {unread} could not be read. The list of parts says why."));
        }
        Ok(cells)
    }

    pub(crate) fn contact_sheet(&self, input: &Input, png: bool) -> Result<View> {
        let Cells { tiles, warnings } = self.cells(input, self.listing(Lane::Decoding, input)?)?;
        let cells: Vec<_> = tiles.into_iter().map(|(id, tile)| (input.part_id().join(&id).to_string(), tile)).collect();
        let drawn =
            self.unpack(input, |unpacker| Ok(unpacker.guest.call_contact_sheet(&mut *unpacker.store, &cells, png)?))?;
        let picture: Picture = drawn.map_err(|failure| self.explain(failure))?.lift()?;
        ensure(if png { picture.is_png() } else { picture.fits_inline() })?;
        Ok(View {
            view: ViewKind::Plain,
            region: Region { x: 0, y: 0, width: picture.size.width, height: picture.size.height },
            picture_size: picture.size,
            boxes: Vec::new(),
            parts: cells.into_iter().map(|(id, _)| id).collect(),
            how_to_read:
                "A contact sheet of the file's pages and then its pictures, in its order. Give a label as `part` to \
                see or analyse that one."
                    .into(),
            how_it_misleads:
                "Only the pages of PDFs are drawn, and of a PDF within the file only the first. Of a video \
                these are only some frames."
                    .into(),
            picture,
            warnings,
        })
    }
}

//! A contact sheet: the parts of a file side by side, each with its id.

use crate::api::{Failure, Picture, Result, Tile};
use image_forensics_core::codecs::encode::{self, MAX_SIDE};
use image_forensics_core::pixels::resize::{scaled_size, shrink};
use image_forensics_core::pixels::{Raster, draw, layout};

const MAX_CELLS: usize = 48;
/// A sheet is for choosing a part, which can then be viewed alone.
const MAX_CELL_SIDE: usize = 480;
/// Above each picture, so that the label hides none of it.
const LABEL_HEIGHT: usize = 26;
/// A gray that shows where a white picture ends.
const GROUND: u8 = 222;

/// The columns, and the side of a picture.
fn grid(count: usize) -> (usize, usize) {
    let columns = (count.clamp(1, MAX_CELLS) as f64).sqrt().ceil() as usize;
    (columns, (layout::panel_side(MAX_SIDE, columns) - LABEL_HEIGHT).min(MAX_CELL_SIDE))
}

pub fn thumbnail(pixels: Raster, count: usize) -> Tile {
    let factor = grid(count).1 as f64 / pixels.width.max(pixels.height) as f64;
    let (width, height) = scaled_size(&pixels, factor.min(1.0));
    let small = shrink(&pixels.on_white(), width, height).with_channels(3);
    Tile { id: 0, size: small.size(), pixels: small.data }
}

fn cell(id: &str, tile: Option<Tile>, width: usize, height: usize) -> Result<Raster, Failure> {
    let mut cell = Raster::filled(width, height + LABEL_HEIGHT, 3, GROUND);
    match tile {
        Some(Tile { size, pixels, .. }) => {
            let small = Raster::from_decoder(size.width as usize, size.height as usize, 3, pixels)?;
            let (fitted_width, fitted_height) =
                scaled_size(&small, (width as f64 / small.width.max(small.height) as f64).min(1.0));
            let small = shrink(&small, fitted_width, fitted_height);
            let left = width.saturating_sub(small.width) / 2;
            cell.paste(&small, left, LABEL_HEIGHT + height.saturating_sub(small.height) / 2);
        }
        None => draw::label(&mut cell, [0, LABEL_HEIGHT], "unreadable"),
    }
    draw::label(&mut cell, [0, 0], id);
    Ok(cell)
}

pub fn contact_sheet(cells: Vec<(String, Option<Tile>)>, png: bool) -> Result<Picture, Failure> {
    if !(1..=MAX_CELLS).contains(&cells.len()) {
        return Err(Failure::InvalidArgument(format!("A contact sheet has from 1 to {MAX_CELLS} cells.")));
    }
    let (columns, side) = grid(cells.len());
    let tallest = cells.iter().filter_map(|(_, tile)| Some(tile.as_ref()?.size.height as usize)).max();
    let height = tallest.unwrap_or(0).clamp(LABEL_HEIGHT, side);
    let panels = cells.into_iter().map(|(id, tile)| cell(&id, tile, side, height)).collect::<Result<Vec<_>, _>>()?;
    let sheet = layout::sheet(&panels, columns);
    if png { Ok(encode::lossless(&sheet)) } else { encode::bounded(&sheet, false) }
}

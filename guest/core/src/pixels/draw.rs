//! Marks on the pictures that we hand out.

use super::Raster;
use crate::api::Region;

/// Draws a frame just inside `region`.
fn frame(raster: &mut Raster, region: Region, thickness: usize, colour: &[u8]) {
    let Some(region) = region.intersection(raster.size().whole()) else { return };
    let [left, top, right, bottom] = region.edges();
    for y in top..bottom {
        let is_edge = y < top + thickness || y + thickness >= bottom;
        let row = raster.row_mut(y);
        for x in (left..right).filter(|&x| is_edge || x < left + thickness || x + thickness >= right) {
            row[x * colour.len()..][..colour.len()].copy_from_slice(colour);
        }
    }
}

/// Pixels on a side of a letter of the font.
const GLYPH: usize = 8;
/// Around the letters, in the font's pixels.
const PADDING: usize = 2;

/// Letters are doubled where there is room for it.
fn magnification(raster: &Raster) -> usize {
    if raster.width.max(raster.height) >= 300 { 2 } else { 1 }
}

fn plate_size(raster: &Raster, text: &str) -> [usize; 2] {
    [text.len(), 1].map(|letters| (letters * GLYPH + 2 * PADDING) * magnification(raster))
}

/// White ASCII text on black, with its top left corner here, or as near as the edges allow.
pub fn label(raster: &mut Raster, [left, top]: [usize; 2], text: &str) {
    let scale = magnification(raster);
    let [width, height] = plate_size(raster, text);
    let is_lit = |x: usize, y: usize| {
        let (x, y) = ((x / scale).checked_sub(PADDING)?, (y / scale).checked_sub(PADDING)?);
        let glyph = font8x8::legacy::BASIC_LEGACY.get(usize::from(*text.as_bytes().get(x / GLYPH)?))?;
        Some(glyph.get(y)? >> (x % GLYPH) & 1 == 1)
    };
    let mut plate = Raster::filled(width, height, raster.channels, 0);
    for (at, pixel) in plate.data.chunks_exact_mut(raster.channels).enumerate() {
        pixel.fill(if is_lit(at % width, at / width) == Some(true) { 255 } else { 0 });
    }
    raster.paste(&plate, left.min(raster.width.saturating_sub(width)), top.min(raster.height.saturating_sub(height)));
}

/// Frames around areas of an RGB raster, with a white rim that shows on any ground. Each has its label above it, moved
/// aside where another stands already.
pub fn numbered_boxes(raster: &mut Raster, boxes: &[(&str, Region)], colour: [u8; 3]) {
    for &(_, area) in boxes {
        frame(raster, area.grown(4, raster.size()), 5, &[255; 3]);
        frame(raster, area.grown(3, raster.size()), 3, &colour);
    }
    let mut plates: Vec<Region> = Vec::new();
    for &(text, area) in boxes {
        let [width, height] = plate_size(raster, text).map(|side| side as u32);
        let outer = area.grown(4, raster.size());
        let mut plate = Region { x: outer.x, y: outer.y.saturating_sub(height), width, height };
        while let Some(taken) = plates.iter().find(|taken| taken.intersection(plate).is_some()) {
            plate.x = taken.x + taken.width + 2;
        }
        label(raster, [plate.x as usize, plate.y as usize], text);
        plates.push(plate);
    }
}

/// Mixes `colour` into these parts of an RGB raster, once even where they overlap.
pub fn tint(raster: &mut Raster, parts: impl Iterator<Item = Region>, colour: [u8; 3]) {
    let mut is_tinted = vec![false; raster.width * raster.height];
    for [left, top, right, bottom] in parts.map(Region::edges) {
        (top..bottom).for_each(|y| is_tinted[y * raster.width..][left..right].fill(true));
    }
    for (pixel, _) in raster.data.chunks_exact_mut(3).zip(is_tinted).filter(|(_, is_tinted)| *is_tinted) {
        pixel
            .iter_mut()
            .zip(colour)
            .for_each(|(level, added)| *level = ((2 * u16::from(*level) + u16::from(added)) / 3) as u8);
    }
}

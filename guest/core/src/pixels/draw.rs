//! Marks on the pictures that we hand out.

use super::Raster;
use crate::api::Region;

/// Draws a frame just inside `region`.
pub fn frame(raster: &mut Raster, region: Region, thickness: usize, colour: &[u8]) {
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

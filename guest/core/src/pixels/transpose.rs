//! Exchanges the rows and columns of a gray raster, sixteen columns of eight rows at a time.

use super::Raster;
use super::lanes::{bytes, covering, eight};
use wide::u8x16;

/// Three such rounds leave two columns in each vector.
#[inline(always)]
fn riffled(rows: [u8x16; 8]) -> [u8x16; 8] {
    eight(|at| {
        let (upper, lower) = (rows[at / 2], rows[at / 2 + 4]);
        if at % 2 == 0 { upper.interleave_low(lower) } else { upper.interleave_high(lower) }
    })
}

/// Gives None if it has several channels, or is smaller than one block.
pub fn transposed(image: &Raster) -> Option<Raster> {
    let Raster { width, height, channels, ref data } = *image;
    (channels == 1 && width >= 16 && height >= 8).then_some(())?;
    let mut out = Raster::filled(height, width, 1, 0);
    for top in covering(height, 8) {
        for left in covering(width, 16) {
            let pairs = riffled(riffled(riffled(eight(|y| bytes(&data[(top + y) * width + left..])))));
            eight(|pair| {
                let [first, second]: [u64; 2] = bytemuck::cast(pairs[pair]);
                let to = &mut out.data[(left + 2 * pair) * height + top..][..height + 8];
                to[..8].copy_from_slice(&first.to_le_bytes());
                to[height..].copy_from_slice(&second.to_le_bytes());
            });
        }
    }
    Some(out)
}

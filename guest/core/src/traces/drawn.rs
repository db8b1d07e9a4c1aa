//! Tells screenshots, documents and designs from photographs. Their parts have separate histories by nature.

use crate::pixels::Raster;

/// Of the picture, within one gray level of its commonest shade. Even a clear sky is spread over more shades.
const GROUND: f64 = 0.45;

pub fn is_drawn(luma: &Raster) -> bool {
    let mut counts = [0u64; 256];
    luma.data.iter().for_each(|&level| counts[usize::from(level)] += 1);
    counts.windows(3).any(|near| near.iter().sum::<u64>() as f64 > GROUND * luma.data.len() as f64)
}

//! Tells whether a picture is put together from panels, as a collage is.

use crate::pixels::{Orientation, Raster};

/// For each row, the share of its columns where the step to the row after next is far larger than those nearby.
fn straight_edges(luma: &Raster) -> impl Iterator<Item = f32> {
    /// Gray levels.
    const MIN_STEP: u8 = 6;
    // A seam near the edge is that of a frame or a caption bar.
    (luma.height / 5..(luma.height * 4 / 5).saturating_sub(7)).map(|y| {
        let [a, b, c, d, e, f] = [0, 2, 3, 5, 6, 7].map(|dy| luma.row(y + dy));
        let is_edge = |x: usize| {
            c[x].abs_diff(d[x]) / 2 > (MIN_STEP / 2).max(a[x].abs_diff(b[x]).min(e[x].abs_diff(f[x]).saturating_mul(2)))
        };
        (0..luma.width).filter(|&x| is_edge(x)).count() as f32 / luma.width as f32
    })
}

/// Whether a straight seam or gutter runs from side to side.
fn has_level_seam(luma: &Raster) -> bool {
    /// Of the width. No horizon is so straight.
    const MIN_LENGTH: f32 = 0.7;
    straight_edges(luma).any(|length| length > MIN_LENGTH)
}

pub fn has_panels(luma: &Raster) -> bool {
    has_level_seam(luma) || has_level_seam(&luma.clone().oriented(Orientation::from_tag(5)))
}

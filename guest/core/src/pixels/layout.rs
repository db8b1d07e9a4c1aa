//! Sizes pictures for showing, and sets several side by side.

use super::Raster;
use super::resize::{Filter, resize, scaled_size};

const GAP: usize = 8;
/// A pixel larger than this shows nothing more.
const MAX_ENLARGEMENT: usize = 32;

/// Reduced to `side`, or if `enlarge`, grown by a whole factor without smoothing.
pub fn fitted(raster: Raster, side: usize, enlarge: bool) -> Raster {
    let longest = raster.width.max(raster.height);
    if longest > side {
        let (width, height) = scaled_size(&raster, side as f64 / longest as f64);
        return resize(&raster, width, height, Filter::Lanczos);
    }
    let factor = if enlarge { (side / longest).min(MAX_ENLARGEMENT) } else { 1 };
    let mut out = Raster::filled(raster.width * factor, raster.height * factor, raster.channels, 0);
    for y in 0..out.height {
        let pixels =
            raster.row(y / factor).chunks_exact(raster.channels).flat_map(|pixel| std::iter::repeat_n(pixel, factor));
        out.row_mut(y).iter_mut().zip(pixels.flatten()).for_each(|(to, &from)| *to = from);
    }
    out
}

/// Reduced or smoothly enlarged, so that its longest side is `side`.
pub fn stretched(raster: &Raster, side: usize) -> Raster {
    let (width, height) = scaled_size(raster, side as f64 / raster.width.max(raster.height) as f64);
    resize(raster, width, height, Filter::Triangle)
}

/// The side of a panel, so that `count` of them fit in a row of `side`.
pub fn panel_side(side: usize, count: usize) -> usize {
    (side.saturating_sub((count - 1) * GAP) / count).max(1)
}

/// Panels of equal channels in rows of `columns`, on white.
pub fn sheet(panels: &[Raster], columns: usize) -> Raster {
    let (width, height) =
        panels.iter().fold((0, 0), |(w, h), panel| (w.max(panel.width + GAP), h.max(panel.height + GAP)));
    let mut out =
        Raster::filled(width * columns - GAP, height * panels.len().div_ceil(columns) - GAP, panels[0].channels, 255);
    panels.iter().enumerate().for_each(|(i, panel)| out.paste(panel, i % columns * width, i / columns * height));
    out
}

//! Tells what a program drew from what a camera saw. The parts of a screen, a document or a design repeat, and have
//! separate histories, by nature.

use crate::api::Region;
use crate::pixels::{Orientation, Raster};

/// Equal pixels in a row. JPEG rounds a smooth photograph into runs too, but those end with its blocks of eight.
const RUN: usize = 12;

/// How flat a picture is. All are shares of its pixels.
struct Flatness {
    /// These lie in a long run of one exact shade.
    in_runs: f32,
    /// The same without black and white, into which a camera clips shadows and skies.
    in_gray_runs: f32,
    /// These lie within one gray level of the commonest shade, as scanned paper does.
    in_ground: f32,
}

impl Flatness {
    fn of(luma: &Raster) -> Self {
        /// About as many rows are enough for a share.
        const ROWS: usize = 400;
        let (mut counts, mut in_runs, mut in_gray_runs) = ([0usize; 256], 0, 0);
        for y in (0..luma.height).step_by(luma.height / ROWS + 1) {
            for run in luma.row(y).chunk_by(|a, b| a == b) {
                counts[usize::from(run[0])] += run.len();
                let inside = run.len().saturating_sub(RUN - 1);
                in_runs += inside;
                in_gray_runs += if (3..=252).contains(&run[0]) { inside } else { 0 };
            }
        }
        let share = |count: usize| count as f32 / counts.iter().sum::<usize>().max(1) as f32;
        let in_ground = counts.windows(3).map(|near| near.iter().sum()).max().unwrap_or(0);
        Self { in_runs: share(in_runs), in_gray_runs: share(in_gray_runs), in_ground: share(in_ground) }
    }
}

/// Says whether much of the picture is drawn.
pub fn is_drawn(luma: &Raster) -> bool {
    /// A screen that is half photograph has this much, and a photograph with a burnt-out sky has less.
    const MIN_RUNS: f32 = 0.33;
    /// Even a clear sky is spread over more shades.
    const MIN_GROUND: f32 = 0.45;
    let whole = Flatness::of(luma);
    whole.in_runs > MIN_RUNS || whole.in_ground > MIN_GROUND
}

/// Says whether a region is an icon, a word or a panel on a drawn ground, whatever the rest of the picture is.
pub fn is_drawn_at(luma: &Raster, region: Region) -> bool {
    /// A thumbnail in a window has this much around it. Photographed regions stay under 0.12.
    const MIN_RUNS: f32 = 0.15;
    const MIN_GROUND: f32 = 0.3;
    let margin = (region.width.min(region.height) / 4).max(8) as usize;
    let Some(region) = region.intersection(luma.size().whole()) else { return false };
    let around = luma.cropped(region.grown(margin, luma.size()));
    // Runs go down too, as between the columns of a table.
    let turned = around.clone().oriented(Orientation::from_tag(5));
    [around, turned].iter().map(Flatness::of).any(|flatness| {
        // White is paper or a window only in a picture that has much of it.
        let may_be_clipped = flatness.in_runs > MIN_RUNS || flatness.in_ground > MIN_GROUND;
        flatness.in_gray_runs > MIN_RUNS || may_be_clipped && is_drawn(luma)
    })
}

//! Finds a half-transparent white star of four points near the bottom right corner.
//!
//! Its outline is `|x|^0.64 + |y|^0.64 = 1`. At each size and place, points on that outline vote if the step across it
//! is what a veil of white would make of the pixel outside, and if there is no such step along it. The middle must
//! be no whiter than that veil would make it.

use crate::api::{Region, Size};
use crate::pixels::geometry::Point;
use crate::pixels::resize::{scaled_size, shrink};
use crate::pixels::{Raster, median};
use std::ops::RangeInclusive;

const EXPONENT: f32 = 0.64;
/// The tips are too thin to measure, so each quarter's points keep this share of its length away from them.
const TIP: f32 = 0.14;
const POINTS_PER_QUARTER: usize = 12;

/// A larger picture is searched at this longer side, at which the star's edge is about a pixel wide.
const WORKING_SIDE: f32 = 1400.0;
/// The star's radius is 24 or 48 pixels as drawn, which is this share of the longer side, with room for a crop.
const RADII: RangeInclusive<f32> = 0.008..=0.042;
/// A smaller star has too few pixels to be told from a highlight.
const MIN_RADIUS: f32 = 9.0;
const RADIUS_STEP: f32 = 1.04;
/// Its middle is this many radii from both edges.
const INSETS: RangeInclusive<f32> = 1.8..=5.4;
/// The veil is drawn with an opacity of 0.3 or 0.5, which blur and compression spread over this range.
const OPACITIES: RangeInclusive<f32> = 0.16..=0.65;
/// White on a ground that is brighter than this makes no step, so such a point has no vote.
const MAX_GROUND: f32 = 225.0;
/// The share is taken of at least three quarters of the points, so that a few cannot decide.
const MIN_VOTERS: usize = 3 * POINTS_PER_QUARTER;
/// The best of 429 unmarked pictures reached 0.5. Of 4,000 further corners only two highlights reached this.
const MIN_SHARE: f32 = 0.62;

pub struct Sparkle {
    /// It lies here in the upright picture.
    pub region: Region,
    /// So much of the outline was seen.
    pub share: f32,
}

/// A point on the outline of a star of radius 1.
struct Probe {
    at: Point,
    /// This is the direction out of the star.
    normal: Point,
}

fn outline() -> Vec<Probe> {
    let mut probes = Vec::new();
    for step in 0..POINTS_PER_QUARTER {
        let along = TIP + (1.0 - 2.0 * TIP) * step as f32 / (POINTS_PER_QUARTER - 1) as f32;
        let [x, y] = [along, 1.0 - along].map(|share| share.powf(1.0 / EXPONENT));
        let [slope_x, slope_y] = [x, y].map(|coordinate| coordinate.powf(EXPONENT - 1.0));
        let length = slope_x.hypot(slope_y);
        for [across, down] in [[1.0, 1.0], [1.0, -1.0], [-1.0, 1.0], [-1.0, -1.0]] {
            let normal = [across * slope_x / length, down * slope_y / length];
            probes.push(Probe { at: [across * x, down * y], normal });
        }
    }
    probes
}

fn share_of_votes(luma: &Raster, outline: &[Probe], middle: Point, radius: f32) -> f32 {
    // A probe looks a pixel to each side, and further on a large star, whose edge is wider.
    let reach = (radius / 22.0).max(1.0);
    let (mut votes, mut voters) = (0, 0);
    for &Probe { at, normal: [out_x, out_y] } in outline {
        let [x, y] = [middle[0] + at[0] * radius, middle[1] + at[1] * radius];
        let level = |right: f32, down: f32| luma.sample([x + right * reach, y + down * reach]);
        let outside = level(out_x, out_y);
        if outside < MAX_GROUND {
            let step = level(-out_x, -out_y) - outside;
            let runs_along = || (level(-out_y, out_x) - level(out_y, -out_x)).abs() <= step / 2.0;
            votes += usize::from(OPACITIES.contains(&(step / (255.0 - outside))) && runs_along());
            voters += 1;
        }
        // So many have voted against it that the rest cannot make up for them.
        if ((outline.len() - (voters - votes)) as f32) < MIN_SHARE * outline.len() as f32 {
            return 0.0;
        }
    }
    votes as f32 / voters.max(MIN_VOTERS) as f32
}

/// A veil is as thin in its middle as at its edge, whereas a highlight on cloth or metal goes on rising to white.
fn is_highlight(luma: &Raster, outline: &[Probe], middle: Point, radius: f32) -> bool {
    /// These multiples of the outline lie well inside the star and just around it.
    const RINGS: [f32; 2] = [0.3, 1.3];
    let [inside, ground] = RINGS.map(|ring| {
        let level = |probe: &Probe| luma.sample([0, 1].map(|axis| middle[axis] + probe.at[axis] * ring * radius));
        median(outline.iter().map(level)).expect("the outline has points")
    });
    inside - ground > OPACITIES.end() * (255.0 - ground)
}

/// Gives the part of an upright picture in which the star can lie.
pub fn corner(size: Size) -> Region {
    let side = (size.width.max(size.height) as f32 * RADII.end() * (INSETS.end() + 1.2)) as u32;
    let side = side.clamp(1, size.width.min(size.height));
    Region { x: size.width - side, y: size.height - side, width: side, height: side }
}

/// `corner` holds the luma of that part of a picture of this `size`.
pub fn find(corner: &Raster, size: Size) -> Option<Sparkle> {
    let longer_side = size.width.max(size.height) as f32;
    let (width, height) = scaled_size(corner, f64::from((WORKING_SIDE / longer_side).min(1.0)));
    let (luma, scale, outline) = (shrink(corner, width, height), width as f32 / corner.width as f32, outline());
    let (mut radius, mut best) = (MIN_RADIUS.max(RADII.start() * longer_side * scale), None::<Sparkle>);
    while radius <= RADII.end() * longer_side * scale {
        let (mut inset, farthest) = (INSETS.start() * radius, (INSETS.end() * radius).min(width as f32 - radius));
        while inset < farthest {
            let middle = [width as f32 - inset, height as f32 - inset];
            let share = share_of_votes(&luma, &outline, middle, radius);
            let is_best = share >= MIN_SHARE && best.as_ref().is_none_or(|best| share > best.share);
            if is_best && !is_highlight(&luma, &outline, middle, radius) {
                let (before_end, side) = (((inset + radius) / scale) as u32, (2.0 * radius / scale) as u32);
                let [x, y] = [size.width, size.height].map(|end| end.saturating_sub(before_end));
                best = Some(Sparkle { region: Region { x, y, width: side, height: side }, share });
            }
            // The outline must be met to within a fraction of a pixel.
            inset += (radius / 40.0).max(0.4);
        }
        radius *= RADIUS_STEP;
    }
    best
}

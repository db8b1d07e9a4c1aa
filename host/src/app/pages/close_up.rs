//! Finds the surroundings of a region, and the same place in a picture that lies under it.

use crate::{Region, Size};

/// A close-up shows at least this many pixels a side, so that a small change keeps its surroundings.
const MIN_SIDE: u32 = 120;
/// It maps one picture's pixels onto another's, as a `homography` does.
pub type Map = [f64; 9];

pub fn moved_by(right: f64, down: f64) -> Map {
    [1.0, 0.0, right, 0.0, 1.0, down, 0.0, 0.0, 1.0]
}

/// Gives a map that undoes this one. The adjugate will do, as a homography's scale does not count.
pub fn inverse([a, b, c, d, e, f, g, h, i]: Map) -> Map {
    [
        e * i - f * h,
        c * h - b * i,
        b * f - c * e,
        f * g - d * i,
        a * i - c * g,
        c * d - a * f,
        d * h - e * g,
        b * g - a * h,
        a * e - b * d,
    ]
}

/// Gives the box around what a region is mapped to, if any of that lies in a picture of this size.
pub fn mapped(region: Region, [a, b, c, d, e, f, g, h, i]: Map, size: Size) -> Option<Region> {
    let Region { x, y, width, height } = region;
    let corners = [(x, y), (x + width, y), (x, y + height), (x + width, y + height)].map(|(x, y)| {
        let (x, y) = (f64::from(x), f64::from(y));
        [a * x + b * y + c, d * x + e * y + f].map(|coordinate| coordinate / (g * x + h * y + i))
    });
    let span = |axis: usize, side: u32| {
        let along = corners.map(|corner| corner[axis].round().clamp(0.0, side.into()) as u32);
        let start = *along.iter().min()?;
        Some((start, along.iter().max()? - start)).filter(|&(_, length)| length > 0)
    };
    let ((x, width), (y, height)) = span(0, size.width).zip(span(1, size.height))?;
    Some(Region { x, y, width, height })
}

/// Adds a region's surroundings, as far as the picture has them.
pub fn surroundings(region: Region, size: Size) -> Region {
    let widen = |start: u32, length: u32, side: u32| {
        let wanted = (length + length / 2).max(MIN_SIDE).min(side);
        ((start + length / 2).saturating_sub(wanted / 2).min(side - wanted), wanted)
    };
    // A line of writing is read with the words beside it.
    let across = region.width.max(MIN_SIDE);
    let left = (region.x + region.width / 2).saturating_sub(across / 2);
    let ((x, width), (y, height)) = (widen(left, across, size.width), widen(region.y, region.height, size.height));
    Region { x, y, width, height }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_region_of_a_mirrored_copy_is_found_in_its_source_and_a_close_up_stays_in_the_picture() {
        let (size, halved_and_mirrored) =
            (Size { width: 400, height: 100 }, [-0.5, 0.0, 200.0, 0.0, 0.5, 0.0, 0.0, 0.0, 1.0]);
        let region = Region { x: 10, y: 10, width: 20, height: 5 };
        assert_eq!(
            mapped(region, inverse(halved_and_mirrored), size),
            Some(Region { x: 340, y: 20, width: 40, height: 10 })
        );
        assert_eq!(mapped(Region { y: 60, ..region }, inverse(halved_and_mirrored), size), None);
        assert_eq!(surroundings(region, size), Region { x: 0, y: 0, width: 180, height: 100 });
    }
}

//! Each thing that a diff has found, with the place to look at in both pictures.

use crate::app::pages::close_up::{Map, inverse, mapped, moved_by};
use crate::engine::base::text::count;
use crate::{ChangedRegion, Difference, Move, Region, Shift, ShiftKind, Size};

/// A spot is shown with this many pixels around it, and at least this wide, so that a figure is read with its line.
const MARGIN: u32 = 36;
const MIN_WIDTH: u32 = 420;

pub struct Spot {
    pub title: &'static str,
    pub text: String,
    /// It lies here in the first picture and in the second. A band that one lacks is a line there.
    pub boxes: [Option<Region>; 2],
    /// These are the same with their surroundings.
    pub windows: [Option<Region>; 2],
    /// It lays the first picture over the second at this spot.
    pub map: Map,
}

fn window(region: Region, size: Size) -> Region {
    let widen = |start: u32, length: u32, least: u32, side: u32| {
        let wanted = (length + 2 * MARGIN).max(least).min(side);
        ((start + length / 2).saturating_sub(wanted / 2).min(side - wanted), wanted)
    };
    let ((x, width), (y, height)) =
        (widen(region.x, region.width, MIN_WIDTH, size.width), widen(region.y, region.height, 0, size.height));
    Region { x, y, width, height }
}

/// Gives the map that holds at a row of the second picture, below whatever was inserted or removed above it.
pub fn map_at(difference: &Difference, y: u32) -> Map {
    let down = |shift: &Shift| {
        let height = if shift.kind == ShiftKind::Inserted { f64::from(shift.height) } else { -f64::from(shift.height) };
        f64::from(shift.y) - f64::from(shift.y_a) + height
    };
    let by_shift = difference.shifts.iter().rfind(|shift| shift.y <= y).map(|shift| moved_by(0.0, down(shift)));
    let by_offset = difference.offset.map(|offset| moved_by(offset.x.into(), offset.y.into()));
    let by_transform = difference.transform.as_ref().and_then(|transform| transform.projective());
    by_transform.or(by_offset).or(by_shift).unwrap_or(moved_by(0.0, 0.0))
}

/// `region` is in the second picture's frame, and may reach beyond either picture.
fn spot(difference: &Difference, title: &'static str, text: String, region: Region, map: Map) -> Spot {
    let Difference { size_a, size_b, size, .. } = *difference;
    let canvas =
        Size { width: size.width.max(region.x + region.width), height: size.height.max(region.y + region.height) };
    let in_both = |region| [mapped(region, inverse(map), size_a), mapped(region, moved_by(0.0, 0.0), size_b)];
    Spot { title, text, boxes: in_both(region), windows: in_both(window(region, canvas)), map }
}

fn of_region(difference: &Difference, title: &'static str, changed: &ChangedRegion) -> Spot {
    let region = changed.area;
    let map = match difference.moves.iter().find(|block| block.area.overlaps(region)) {
        Some(block) if block.area.size().pixels() > region.size().pixels() => {
            moved_by(block.dx.into(), block.dy.into())
        }
        _ => map_at(difference, region.y),
    };
    spot(difference, title, format!("{region}: {}.", count(changed.pixels, "pixel")), region, map)
}

fn of_move(difference: &Difference, block: &Move) -> Spot {
    let text = format!("{} went {}.", block.area, block.in_words());
    spot(difference, "Moved", text, block.area, moved_by(block.dx.into(), block.dy.into()))
}

fn of_shift(difference: &Difference, shift: &Shift) -> Spot {
    let is_inserted = shift.kind == ShiftKind::Inserted;
    let sides = [(difference.size_a, shift.y_a, !is_inserted), (difference.size_b, shift.y, is_inserted)];
    let boxes = sides.map(|(size, y, has_band)| {
        let y = y.min(size.height - 1);
        Region { x: 0, y, width: size.width, height: if has_band { shift.height.min(size.height - y) } else { 1 } }
    });
    Spot {
        title: if is_inserted { "Inserted" } else { "Removed" },
        text: format!("{} at y = {}.", count(shift.height, "row"), shift.y),
        boxes: boxes.map(Some),
        windows: [0, 1].map(|side| Some(window(boxes[side], sides[side].0))),
        map: moved_by(0.0, f64::from(shift.y) - f64::from(shift.y_a)),
    }
}

/// Gives the changed regions that a report shows: all that it knows `at_length`, and else those of the result.
pub fn shown_regions(difference: &Difference, at_length: bool) -> impl Iterator<Item = &ChangedRegion> {
    difference.regions.iter().chain(difference.further_regions.iter().filter(move |_| at_length))
}

/// They are listed from the top of the page down.
pub fn spots(difference: &Difference, at_length: bool) -> Vec<Spot> {
    let changed = shown_regions(difference, at_length).map(|changed| of_region(difference, "Changed", changed));
    let faint = difference.faint_regions.iter().map(|changed| of_region(difference, "Faintly changed", changed));
    let shifts = difference.shifts.iter().map(|shift| of_shift(difference, shift));
    let mut all: Vec<_> = shifts
        .chain(changed)
        .chain(faint)
        .chain(difference.moves.iter().map(|block| of_move(difference, block)))
        .collect();
    all.retain(|spot| spot.boxes.iter().any(Option::is_some));
    all.sort_by_key(|spot| spot.boxes[1].or(spot.boxes[0]).map(|region| (region.y, region.x)));
    all
}

//! A difference in words.

use crate::engine::base::text::count;
use crate::engine::file::{Difference, Move, ShiftKind};

fn what_moved(difference: &Difference) -> Option<String> {
    if let Some(transform) = &difference.transform {
        let how = Some(transform.in_words().join(", ")).filter(|how| !how.is_empty()).map(|how| format!(" ({how})"));
        return Some(format!(
            "The second image was laid over the first{}, allowing for tone and compression.",
            how.unwrap_or_default()
        ));
    }
    match (difference.offset, &difference.shifts[..]) {
        (Some(offset), _) => Some(format!("The whole image moved {} px right and {} px down.", offset.x, offset.y)),
        (None, []) => None,
        (None, [shift]) => {
            let (what, way) = if shift.kind == ShiftKind::Inserted { ("inserted", "down") } else { ("removed", "up") };
            Some(format!("{} {what} at y = {} moved what follows {way}.", count(shift.height, "row"), shift.y))
        }
        (None, _) => Some(format!("{} bands of rows were inserted or removed.", difference.shift_count)),
    }
}

fn blocks_moved(moves: &[Move]) -> Option<String> {
    let largest = moves.iter().max_by_key(|block| u64::from(block.area.width) * u64::from(block.area.height))?;
    Some(match moves.len() {
        1 => format!("A block moved {}: it is now {}.", largest.in_words(), largest.area),
        all => format!("{all} blocks moved; the largest went {} and is now {}.", largest.in_words(), largest.area),
    })
}

fn faint_change(difference: &Difference) -> Option<String> {
    let is_all_there_is = difference.diff_pixels == 0 && difference.faint_pixels > 0;
    match difference.faint_regions.first() {
        Some(largest) => Some(format!("There is a faint change, under the threshold: {}.", largest.area)),
        None => is_all_there_is.then(|| format!("{} changed by less.", count(difference.faint_pixels, "pixel"))),
    }
}

fn what_changed(difference: &Difference, is_aligned: bool) -> String {
    match difference.regions.first() {
        Some(largest) => {
            let lead = if is_aligned { "Apart from that, " } else { "" };
            let which = if difference.region_count > 1 { "; the largest is" } else { ":" };
            format!("{lead}{} changed{which} {}.", count(difference.region_count, "region"), largest.area)
        }
        None if difference.transform.is_some() => "Nothing else differs where both reach.".into(),
        None if is_aligned && difference.faint_regions.is_empty() => "Nothing else differs.".into(),
        None if is_aligned => "Nothing else differs by more than the threshold.".into(),
        None if difference.frame_counts.is_some() => {
            "In those that both have, no pixel differs by more than the threshold.".into()
        }
        None => "No pixel differs by more than the threshold.".into(),
    }
}

pub fn summary(difference: &Difference) -> String {
    let resized = (difference.size_a != difference.size_b)
        .then(|| format!("The size changed from {} to {}.", difference.size_a, difference.size_b));
    let (moved, blocks, faint) = (what_moved(difference), blocks_moved(&difference.moves), faint_change(difference));
    let changed = what_changed(difference, moved.is_some() || blocks.is_some());
    let opacity = (difference.alpha_pixels > 0)
        .then(|| format!("Opacity alone differs in {}.", count(difference.alpha_pixels, "pixel")));
    let counts = difference
        .frame_counts
        .as_ref()
        .map(|frames| format!("The files have {} and {} frames.", frames[0], frames[1]));
    let frame =
        difference.part.as_ref().map(|part| format!("The first frames are alike, and this describes part {part}."));
    [counts, frame, resized, moved, blocks, Some(changed), opacity, faint]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join(" ")
}

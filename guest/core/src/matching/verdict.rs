//! From two fingerprints to what they are to each other.

use super::fingerprint::Fingerprint;
use super::overlap::Overlap;
use super::placing::{PICTURE_BITS, Placement, closest_turn, place};
use super::wording::{Wording, Writes};
use crate::api::matching::{Likeness, Measurements, Transform, Verdict};
use crate::api::relating::{Relation, Side};
use crate::api::{Region, Size};
use crate::pixels::geometry::{Affine, rounded};
use crate::pixels::homography::Homography;

const UNMATCHED: Side = Side { shared: 0.0, beyond: 0.0, overlaid: 0.0, has_panels: false };

pub struct Judgement {
    pub verdict: Verdict,
    pub same_layout: bool,
    /// Between the upright images, for a copy and for the same layout.
    pub map: Option<Homography>,
    sizes: [Size; 2],
    regions: Option<[Region; 2]>,
    sides: [Side; 2],
    measurements: Measurements,
}

/// What the two say, unless a photograph that they share decides.
fn writing(a: &Fingerprint, b: &Fingerprint, Placement { map, overlap, .. }: &Placement) -> Option<Writes> {
    let pages = [a.page.as_ref()?, b.page.as_ref()?];
    let has_backdrop = overlap.is_mostly_writing().then(|| overlap.has_backdrop())?;
    let is_rendered = a.is_rendered() && b.is_rendered() && map.is_affine() && !has_backdrop;
    let map = map.between([a.working, pages[0].size], [b.working, pages[1].size]);
    // The outline of a thing on a plain ground passes for ink, but is no template.
    let wording =
        Wording::of(pages, map, is_rendered).filter(|own| own.shares_letters() || !overlap.has_photograph())?;
    Some(wording.verdict(has_backdrop))
}

/// The boxes around what both show, under a map between the upright images.
fn shared_regions(a: &Fingerprint, b: &Fingerprint, map: Homography, overlap: &Overlap) -> Option<[Region; 2]> {
    let covered = map.inverse().bounds(b.frame, a.size)?.intersection(a.frame)?;
    let region = match overlap.shared.and_then(|shared| a.to_full().bounds(shared, a.size)) {
        // Where something lies over the picture, only the part that still agrees is shared.
        Some(shared) if overlap.agreement() < Some(0.9) => covered.intersection(shared)?,
        _ => covered,
    };
    Some([region, map.bounds(region, b.size)?.intersection(b.frame)?])
}

fn side(print: &Fingerprint, region: Region, overlaid: f32) -> Side {
    let shared = region.area() as f32 / print.frame.area() as f32;
    let [shared, beyond, overlaid] = [shared, print.photograph_beyond(region), overlaid].map(|share| rounded(share, 3));
    Side { shared, beyond, overlaid, has_panels: print.has_panels }
}

fn in_order(a: &Fingerprint, b: &Fingerprint) -> Judgement {
    let (hash_distance, is_flat) = (closest_turn(&a.thumbnail, &b.thumbnail).0, a.is_flat() || b.is_flat());
    let unmatched = |is_too_plain: bool, inliers: usize, agreement: Option<f32>| Judgement {
        verdict: if is_too_plain { Verdict::Inconclusive } else { Verdict::Different },
        same_layout: false,
        map: None,
        sizes: [a.size, b.size],
        regions: None,
        sides: [UNMATCHED; 2],
        measurements: Measurements {
            hash_distance,
            inliers: inliers as u32,
            agreement: agreement.map(|share| rounded(share, 2)),
        },
    };
    let Some(placement) = (!is_flat).then(|| place(a, b)).flatten() else {
        return unmatched(is_flat || a.features.len().min(b.features.len()) < 12, 0, None);
    };
    let (overlap, base) = (&placement.overlap, unmatched(false, placement.inliers, placement.overlap.agreement()));
    let map = Homography::from(a.to_full().inverse()).then(placement.map).then(b.to_full());
    match writing(a, b, &placement) {
        Some(Writes::OtherForm) => return Judgement { same_layout: true, map: Some(map), ..base },
        Some(Writes::OtherText) => return base,
        // Pale print blurs into patches that do not quite agree.
        Some(Writes::Verbatim) if !overlap.has_other_photograph() => {}
        Some(Writes::Verbatim | Writes::TheSame) if overlap.agreement() > Some(0.85) => {}
        _ if placement.is_copy => {}
        _ => {
            let is_too_plain = overlap.agreement().is_none_or(|share| share > 0.9) && hash_distance <= PICTURE_BITS;
            return unmatched(is_too_plain, placement.inliers, overlap.agreement());
        }
    }
    let Some(regions) = shared_regions(a, b, map, overlap) else { return base };
    let is_whole = overlap.is_whole() && a.frame == a.size.whole() && b.frame == b.size.whole();
    Judgement {
        verdict: if is_whole { Verdict::SamePicture } else { Verdict::Partial },
        map: Some(map),
        regions: Some(regions),
        sides: [side(a, regions[0], overlap.overlaid(0)), side(b, regions[1], overlap.overlaid(1))],
        ..base
    }
}

/// The search is not symmetric, so a pair is always taken in one order: that of what is stored of them.
pub fn judge(a: &Fingerprint, b: &Fingerprint) -> Judgement {
    if a.to_bytes() <= b.to_bytes() {
        return in_order(a, b);
    }
    let mut found = in_order(b, a);
    found.sizes.reverse();
    found.sides.reverse();
    found.regions.iter_mut().for_each(|regions| regions.reverse());
    Judgement { map: found.map.map(Homography::inverse), ..found }
}

/// A map between images of these sizes, as it is reported: its transform, and the homography if it needs one.
pub fn reported(map: Homography, sizes: [Size; 2]) -> (Transform, Option<Vec<f64>>) {
    let local = map.near(map.middle(sizes));
    let transform = Transform {
        mirrored: local.is_mirrored(),
        rotation_degrees: local.rotation_degrees(),
        scale: rounded(local.scale(), 3),
        matrix: local.0.iter().map(|&v| rounded(v, 4)).collect(),
    };
    // The last row multiplies coordinates in the thousands.
    let homography = (!map.is_affine()).then(|| map.0.iter().map(|&v| rounded(v / map.0[8], 9)).collect());
    (transform, homography)
}

impl Judgement {
    /// For two images whose bytes or pixels are equal.
    pub fn exact(self, verdict: Verdict) -> Self {
        let (size, side) = (self.sizes[0], Side { shared: 1.0, ..UNMATCHED });
        let map = Some(Affine::stretch(size, size).into());
        Self { verdict, same_layout: false, map, regions: Some([size.whole(); 2]), sides: [side; 2], ..self }
    }

    pub fn relation(&self) -> Relation {
        let shown = self.map.filter(|_| !self.same_layout).map(|map| reported(map, self.sizes));
        let ((transform, homography), [a, b]) = (shown.unzip(), self.sides);
        let [region_a, region_b] = [0, 1].map(|side| self.regions.map(|regions| regions[side]));
        let likeness =
            Likeness { verdict: self.verdict, transform, region_a, region_b, measurements: self.measurements };
        Relation { likeness, same_layout: self.same_layout, homography: homography.flatten(), a, b }
    }
}

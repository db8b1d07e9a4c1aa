//! From two fingerprints, and the pictures themselves where those are at hand, to what the two are to each other.

use super::fingerprint::Fingerprint;
use super::kinship::{Decision, Kinship, Placed};
use super::overlap::Overlap;
use super::placing::{PICTURE_BITS, closest_turn, place};
use crate::api::matching::{Likeness, Measurements, Transform, Verdict};
use crate::api::relating::{Relation, Side};
use crate::api::{Region, Size};
use crate::pixels::Raster;
use crate::pixels::geometry::{Affine, rounded};
use crate::pixels::homography::Homography;

const UNMATCHED: Side = Side { shared: 0.0, beyond: 0.0, overlaid: 0.0, has_panels: false };
/// A similarity has four unknowns, so four or five features can agree with a wrong one by chance.
const MIN_FOR_TRANSFORM: u32 = 6;

pub struct Judgement {
    pub verdict: Verdict,
    kinship: Kinship,
    is_provisional: bool,
    /// Between the upright images, for a copy and for the same layout.
    map: Option<Homography>,
    sizes: [Size; 2],
    regions: Option<[Region; 2]>,
    sides: [Side; 2],
    measurements: Measurements,
}

/// The boxes around what both show, under a map between the upright images.
fn shared_regions(a: &Fingerprint, b: &Fingerprint, map: Homography, overlap: &Overlap) -> Option<[Region; 2]> {
    let covered = map.inverse().bounds(b.frame, a.size)?.intersection(a.frame)?;
    let region = match overlap.shared().and_then(|shared| a.to_full().bounds(shared, a.size)) {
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

fn in_order(prints @ [a, b]: [&Fingerprint; 2], pictures: Option<[&Raster; 2]>) -> Judgement {
    let (hash_distance, is_flat) = (closest_turn(&a.thumbnail, &b.thumbnail).0, a.is_flat() || b.is_flat());
    let unmatched = |is_too_plain: bool, inliers: usize, agreement: Option<f32>| Judgement {
        verdict: if is_too_plain { Verdict::Inconclusive } else { Verdict::Different },
        kinship: Kinship::Unrelated,
        is_provisional: false,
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
    let overlap = &placement.overlap;
    let Decision { kinship, is_provisional, pasted } = Placed { prints, placement: &placement }.decide(pictures);
    let different = Judgement { kinship, is_provisional, ..unmatched(false, placement.inliers, overlap.agreement()) };
    let map = Homography::from(a.to_full().inverse()).then(placement.map).then(b.to_full());
    match kinship {
        Kinship::Copy => {}
        Kinship::SameLayout => return Judgement { map: Some(map), ..different },
        Kinship::SameScene => return different,
        Kinship::Unrelated => {
            // The little that they show agrees, but it is too little for a copy.
            let is_all_alike = overlap.agreement().is_none_or(|share| share > 0.9) && hash_distance <= PICTURE_BITS;
            let is_too_plain = is_all_alike && !placement.may_be_copy();
            return Judgement {
                verdict: if is_too_plain { Verdict::Inconclusive } else { Verdict::Different },
                ..different
            };
        }
    }
    let Some(regions) = shared_regions(a, b, map, overlap) else { return different };
    let is_whole = overlap.is_whole() && a.frame == a.size.whole() && b.frame == b.size.whole();
    Judgement {
        verdict: if is_whole { Verdict::SamePicture } else { Verdict::Partial },
        map: Some(map),
        regions: Some(regions),
        sides: [
            side(a, regions[0], overlap.overlaid(0).max(pasted[0])),
            side(b, regions[1], overlap.overlaid(1).max(pasted[1])),
        ],
        ..different
    }
}

/// The search is not symmetric, so a pair is always taken in one order: that of what is stored of them.
fn in_either_order([a, b]: [&Fingerprint; 2], pictures: Option<[&Raster; 2]>) -> Judgement {
    if a.to_bytes() <= b.to_bytes() {
        return in_order([a, b], pictures);
    }
    let mut judgement = in_order([b, a], pictures.map(|[a, b]| [b, a]));
    judgement.sizes.reverse();
    judgement.sides.reverse();
    if let Some(regions) = &mut judgement.regions {
        regions.reverse();
    }
    Judgement { map: judgement.map.map(Homography::inverse), ..judgement }
}

/// Judges by the fingerprints alone.
pub fn judge(a: &Fingerprint, b: &Fingerprint) -> Judgement {
    in_either_order([a, b], None)
}

/// Judges as `judge` does, and also looks at `pictures`, the visible luma of the two whole images, where the
/// fingerprints are too coarse.
pub fn judge_closely(prints: [&Fingerprint; 2], pictures: [&Raster; 2]) -> Judgement {
    in_either_order(prints, Some(pictures))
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
    /// Makes the judgement for two images whose bytes or pixels are equal.
    pub fn exact(self, verdict: Verdict) -> Self {
        let (size, side) = (self.sizes[0], Side { shared: 1.0, ..UNMATCHED });
        let (map, regions) = (Some(Affine::stretch(size, size).into()), Some([size.whole(); 2]));
        Self { verdict, kinship: Kinship::Copy, is_provisional: false, map, regions, sides: [side; 2], ..self }
    }

    fn has_firm_map(&self) -> bool {
        self.measurements.inliers >= MIN_FOR_TRANSFORM
            || matches!(self.verdict, Verdict::Identical | Verdict::SamePixels)
    }

    /// The map by which one image can be laid over the other. That all patches agree vouches for it as features do.
    pub fn overlay_map(&self) -> Option<Homography> {
        self.map.filter(|_| self.has_firm_map() || self.verdict == Verdict::SamePicture)
    }

    pub fn relation(&self) -> Relation {
        let stated = self.map.filter(|_| self.kinship == Kinship::Copy && self.has_firm_map());
        let ((transform, homography), [a, b]) = (stated.map(|map| reported(map, self.sizes)).unzip(), self.sides);
        let [region_a, region_b] = [0, 1].map(|side| self.regions.map(|regions| regions[side]));
        let likeness =
            Likeness { verdict: self.verdict, transform, region_a, region_b, measurements: self.measurements };
        Relation {
            likeness,
            same_layout: self.kinship == Kinship::SameLayout,
            same_scene: self.kinship == Kinship::SameScene,
            is_provisional: self.is_provisional,
            homography: homography.flatten(),
            a,
            b,
        }
    }
}

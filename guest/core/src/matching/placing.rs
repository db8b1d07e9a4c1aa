//! Finds where one picture lies in another.

use super::consensus::{self, Pairing};
use super::descriptors::Descriptors;
use super::features::{self, Feature};
use super::fingerprint::Fingerprint;
use super::overlap::Overlap;
use super::perspective;
use super::subject::{Common, Pair};
use crate::pixels::geometry::{Affine, distance_squared};
use crate::pixels::homography::Homography;
use crate::pixels::{Orientation, Raster};

/// Bits, of 63, within which two features may be the same one, and two pictures the same whole.
const FEATURE_BITS: u32 = 15;
pub const PICTURE_BITS: u32 = 16;

pub struct Placement {
    /// It maps one working frame to the other.
    pub map: Homography,
    /// The features that agree with it.
    pub inliers: usize,
    pub overlap: Overlap,
    pub common: Common,
}

impl Placement {
    /// Two shots of one scene fit a homography too, but each shows something beyond the other.
    pub fn may_be_copy(&self) -> bool {
        self.common >= Common::Much && (self.map.is_affine() || self.overlap.is_nested())
    }
}

/// Each feature of `a` with its nearest in `b`, mirrored or not; the closest first.
fn pairings(a: &[Feature], b: &[Feature]) -> Vec<Pairing> {
    let mut b = b.to_vec();
    b.sort_by_key(|feature| feature.level);
    let descriptors = Descriptors::of(&b);
    let mut pairings: Vec<(u32, Pairing)> = Vec::new();
    for &a in a {
        // The levels under 0 serve only to find a picture that is much reduced in the other.
        let first = b.partition_point(|b| a.level.min(b.level) < 0 && a.level.max(b.level) < 2);
        let mut nearest = [(u32::MAX, 0); 2];
        descriptors.for_each_near(first..b.len(), a.bits, FEATURE_BITS, |at, [plain, mirrored]| {
            nearest = [nearest[0].min((plain, at)), nearest[1].min((mirrored, at))];
        });
        let close = nearest.into_iter().zip([false, true]).filter(|((distance, _), _)| *distance <= FEATURE_BITS);
        pairings.extend(close.map(|((distance, at), mirrored)| (distance, Pairing { a, b: b[at], mirrored })));
    }
    pairings.sort_by_key(|(distance, _)| *distance);
    pairings.into_iter().map(|(_, pairing)| pairing).collect()
}

/// The closest orientation of the whole of `a` to the whole of `b`, and its distance in bits.
pub fn closest_turn(a: &Raster, b: &Raster) -> (u32, Orientation) {
    let target = features::whole_picture(b)[0];
    let distances = features::whole_picture(a).into_iter().map(|bits| (bits ^ target).count_ones());
    distances.zip(Orientation::all()).min_by_key(|(distance, _)| *distance).expect("there are eight orientations")
}

/// The maps worth trying, the simplest first, each with the features that agree.
fn proposals(a: &Fingerprint, b: &Fingerprint) -> impl Iterator<Item = (Homography, usize)> {
    let all = pairings(&a.features, &b.features);
    let (hash_distance, turn) = closest_turn(&a.thumbnail, &b.thumbnail);
    let whole = Affine::of_orientation(turn, a.working, b.working);
    let fitting = all.iter().filter(|pairing| distance_squared(whole.apply(pairing.a.at), pairing.b.at) < 9.0).count();
    let mut unused = all.clone();
    // The strongest consensus may be a shared caption, so the next two get their turn.
    let fits = std::iter::from_fn(move || consensus::consensus(&mut unused, 60, 4)).take(3).flat_map(move |fit| {
        [Some((fit.map.into(), fit.inliers.len())), perspective::grow(&all, fit.map, &fit.inliers)]
    });
    (hash_distance <= PICTURE_BITS).then_some((whole.into(), fitting)).into_iter().chain(fits.flatten())
}

pub fn place(a: &Fingerprint, b: &Fingerprint) -> Option<Placement> {
    /// An earlier, simpler map stands unless a later one is better by this share of the patches.
    const CLEARLY: f32 = 0.05;
    let merit = |placement: &Placement| {
        f32::from(u8::from(placement.may_be_copy())) + placement.overlap.agreement().unwrap_or(0.0)
    };
    let mut best: Option<Placement> = None;
    for (map, inliers) in proposals(a, b) {
        let overlap = Overlap::of(a, b, map);
        let common = Pair { prints: [a, b], inliers, overlap: &overlap }.common();
        let next = Placement { map, inliers, overlap, common };
        best = best.filter(|best| merit(&next) <= merit(best) + CLEARLY).or(Some(next));
        if best.as_ref().is_some_and(|best| merit(best) + CLEARLY > 2.0) {
            break;
        }
    }
    best
}

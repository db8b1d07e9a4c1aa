//! Grows a map that fits a few features into one that fits a stretched or slanted copy.

use super::consensus::Pairing;
use super::features::LEVEL_STEP;
use crate::pixels::geometry::{Affine, Point, distance_squared};
use crate::pixels::homography::Homography;

/// Working pixels by which a feature of the finest level may miss its place.
const SLACK: f32 = 2.2;
/// With fewer pairs a fit follows their errors.
const MIN_FOR_AFFINE: usize = 6;
const MIN_FOR_PERSPECTIVE: usize = 14;

fn places(pairing: &Pairing) -> (Point, Point) {
    (pairing.a.at, pairing.b.at)
}

/// Those that the map explains. Far from the `known` ones it may be off by this share of the distance.
fn agreeing(pairings: &[Pairing], map: Homography, known: &[Pairing], drift: f32) -> Vec<Pairing> {
    let agrees = |pairing: &&Pairing| {
        let miss = distance_squared(map.apply(pairing.a.at), pairing.b.at).sqrt();
        let slack = SLACK * LEVEL_STEP.powi(pairing.b.level.into()).sqrt();
        let gap =
            || known.iter().map(|anchor| distance_squared(anchor.b.at, pairing.b.at)).fold(f32::MAX, f32::min).sqrt();
        let local = map.near(pairing.a.at);
        let ([u, v], turn) = (
            Affine([local.0[0], local.0[1], 0.0, local.0[3], local.0[4], 0.0])
                .apply([if pairing.mirrored { -1.0 } else { 1.0 }, 0.0]),
            pairing.turn(),
        );
        pairing.mirrored == local.is_mirrored()
            && distance_squared([u, v], turn) < 0.6 * (u * u + v * v).max(local.scale().powi(2))
            && (miss < slack || drift > 0.0 && miss < slack + drift * gap())
    };
    pairings.iter().filter(agrees).copied().collect()
}

/// The most general map that so many pairs can bear.
fn fit(inliers: &[Pairing]) -> Option<Homography> {
    let points: Vec<_> = inliers.iter().map(places).collect();
    let affine = Affine::fit(&points).filter(|_| points.len() >= MIN_FOR_AFFINE)?;
    if points.len() < MIN_FOR_PERSPECTIVE { Some(affine.into()) } else { Homography::fit(&points) }
}

/// The affine map if it fits about as well, since a perspective that is not there would be a false statement.
fn simplest(map: Homography, inliers: &[Pairing]) -> Homography {
    /// Working pixels, as a root mean square.
    const MIN_BEND: f32 = 0.7;
    let Some(affine) = Affine::fit(&inliers.iter().map(places).collect::<Vec<_>>()) else { return map };
    let bend: f32 =
        inliers.iter().map(|inlier| distance_squared(affine.apply(inlier.a.at), map.apply(inlier.a.at))).sum();
    if bend < MIN_BEND * MIN_BEND * inliers.len() as f32 { affine.into() } else { map }
}

/// Grows a homography from a similarity and its inliers. Gives the map and how many pairings agree with it.
pub fn grow(pairings: &[Pairing], start: Affine, seeds: &[Pairing]) -> Option<(Homography, usize)> {
    let (mut map, mut inliers) = (Homography::from(start), seeds.to_vec());
    // A slant of 40 degrees departs from the nearest similarity by about a sixth.
    for drift in [0.2, 0.12, 0.12, 0.06, 0.06, 0.0, 0.0] {
        inliers = agreeing(pairings, map, &inliers, drift);
        map = fit(&inliers)?;
    }
    Some((simplest(map, &inliers), inliers.len()))
}

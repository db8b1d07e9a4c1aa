//! From features that look alike to the map that most of them agree with.

use super::features::{Feature, LEVEL_STEP};
use crate::pixels::geometry::Point;
use std::f32::consts::PI;

/// Gives `LEVEL_STEP` to this power. Three steps make a factor of two.
#[inline]
fn coarseness(level: i32) -> f32 {
    let octaves = f32::from_bits(((127 + level.div_euclid(3)) as u32) << 23);
    octaves * [1.0, LEVEL_STEP, LEVEL_STEP * LEVEL_STEP][level.rem_euclid(3) as usize]
}

/// Two features that look alike.
#[derive(Clone, Copy)]
pub struct Pairing {
    pub a: Feature,
    pub b: Feature,
    pub mirrored: bool,
}

impl Pairing {
    /// The turn and scale that the two features' own directions and levels suggest, as a complex number.
    pub fn turn(&self) -> Point {
        let angle = self.b.angle - if self.mirrored { PI - self.a.angle } else { self.a.angle };
        let scale = coarseness(i32::from(self.b.level) - i32::from(self.a.level));
        [scale * angle.cos(), scale * angle.sin()]
    }
}

/// A map, and the pairings that agree with it.
pub struct Consensus {
    pub map: crate::pixels::geometry::Affine,
    pub inliers: Vec<Pairing>,
}

/// Finds the similarity that most pairings agree with, and takes those out of `pairings`.
///
/// Each of the first `seeds` pairings suggests a rough map by itself. Every pairing that roughly
/// agrees with it makes an exact map of the two, which the others then vote on.
pub fn consensus(pairings: &mut Vec<Pairing>, seeds: usize, least: usize) -> Option<Consensus> {
    use crate::pixels::geometry::{Affine, distance_squared};
    let turns: Vec<Point> = pairings.iter().map(Pairing::turn).collect();
    let size = |turn: Point| distance_squared(turn, [0.0; 2]);
    // A feature of a coarser level is placed less exactly.
    let fits =
        |map: Affine, p: &Pairing| distance_squared(map.apply(p.a.at), p.b.at) < 4.0 * coarseness(p.b.level.into());
    let mut best: (usize, Option<(Affine, usize)>) = (least - 1, None);
    for (i, seed) in pairings.iter().enumerate().take(seeds) {
        if best.1.is_some_and(|(map, _)| fits(map, seed)) {
            continue;
        }
        let rough = Affine::similarity(seed.a.at, seed.b.at, turns[i], seed.mirrored);
        let is_near = |(p, turn): &(&Pairing, &Point)| {
            p.mirrored == seed.mirrored
                && distance_squared(**turn, turns[i]) < 0.3 * size(turns[i])
                && distance_squared(rough.apply(p.a.at), p.b.at) < 16.0 + 0.12 * distance_squared(p.b.at, seed.b.at)
        };
        let near: Vec<&Pairing> = pairings.iter().zip(&turns).filter(is_near).map(|(p, _)| p).collect();
        for other in near.iter().filter(|p| distance_squared(p.a.at, seed.a.at) > 100.0).take(if near.len() > best.0 {
            12
        } else {
            0
        }) {
            let Some(map) = Affine::fit_similarity(&[(seed.a.at, seed.b.at), (other.a.at, other.b.at)], seed.mirrored)
            else {
                continue;
            };
            let votes = near.iter().filter(|p| fits(map, p)).count();
            if votes > best.0 {
                best = (votes, Some((map, i)));
            }
        }
    }
    let (mut map, seed) = best.1?;
    let (mirrored, turn) = (pairings[seed].mirrored, turns[seed]);
    let agrees = |map: Affine, p: &Pairing| {
        p.mirrored == mirrored && fits(map, p) && distance_squared(p.turn(), turn) < 0.6 * size(turn)
    };
    for _ in 0..2 {
        let points: Vec<_> = pairings.iter().filter(|p| agrees(map, p)).map(|p| (p.a.at, p.b.at)).collect();
        map = Affine::fit_similarity(&points, mirrored)?;
    }
    let inliers = pairings.extract_if(.., |p| agrees(map, p)).collect();
    Some(Consensus { map, inliers })
}

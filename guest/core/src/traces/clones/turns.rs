//! Proposes copies that were turned, scaled or stretched, from features that look alike.

use super::Proposal;
use super::shifts::MIN_SHIFT;
use crate::matching::consensus::Pairing;
use crate::matching::descriptors::Descriptors;
use crate::matching::features::{self, Feature};
use crate::pixels::Raster;
use crate::pixels::geometry::{Affine, Point, distance_squared};
use crate::pixels::resize::{Filter, resize, scaled_size};

const FEATURES: usize = 7000;
const LEVELS: u8 = 8;
/// Four levels are a factor of 2.5.
const MAX_LEVELS_APART: i8 = 4;
/// A small picture is enlarged towards this many pixels, up to twice its side, so that a feature fits in a small copy.
const WANTED_PIXELS: f64 = 600_000.0;
/// Of 63. Unrelated features differ in half.
const NEAR_BITS: u32 = 13;
const PARTNERS: usize = 3;
const MAX_PAIRINGS: usize = 3000;
/// Pixels of the searched picture within which pairings support each other.
const NEIGHBOURHOOD: f32 = 80.0;

/// The nearest first. Each goes from its smaller feature to its larger.
fn pairings(features: &[Feature], min_shift: f32) -> Vec<Pairing> {
    let descriptors = Descriptors::of(features);
    let (mut ranked, mut near) = (Vec::new(), Vec::new());
    // The features come level by level.
    for (place, &a) in features.iter().enumerate() {
        let end = features.partition_point(|b| b.level <= a.level + MAX_LEVELS_APART);
        near.clear();
        descriptors.for_each_near(place + 1..end, a.bits, NEAR_BITS, |other, [plain, mirrored]| {
            let b = features[other];
            if distance_squared(a.at, b.at) > min_shift.powi(2) {
                near.push((plain.min(mirrored), Pairing { a, b, mirrored: mirrored < plain }));
            }
        });
        near.sort_by_key(|(distance, _)| *distance);
        // A feature with many look-alikes is a weak witness for any of them.
        let crowding = near.len().max(1).ilog2();
        ranked.extend(near.iter().take(PARTNERS).map(|&(distance, pairing)| (distance + crowding, pairing)));
    }
    ranked.sort_by_key(|(distance, _)| *distance);
    ranked.into_iter().take(MAX_PAIRINGS).map(|(_, pairing)| pairing).collect()
}

/// The map of one pairing, bettered by those nearby that roughly agree with it. They are sorted from left to right,
/// each with its turn.
fn proposal(seed: &Pairing, pairings: &[(Pairing, Point)]) -> Proposal {
    let (turn, rough) = (seed.turn(), Affine::similarity(seed.a.at, seed.b.at, seed.turn(), seed.mirrored));
    let first = pairings.partition_point(|(other, _)| other.a.at[0] < seed.a.at[0] - NEIGHBOURHOOD);
    let nearby = pairings[first..].iter().take_while(|(other, _)| other.a.at[0] < seed.a.at[0] + NEIGHBOURHOOD);
    // A feature's own direction and size are good to about a quarter.
    let agrees = |other: &Pairing, other_turn: &Point| {
        other.mirrored == seed.mirrored
            && distance_squared(rough.apply(other.a.at), other.b.at)
                < 9.0 + distance_squared(other.b.at, seed.b.at) / 16.0
            && distance_squared(*other_turn, turn) < distance_squared(turn, [0.0; 2]) / 5.0
    };
    let mut pairs = Vec::new();
    for (other, other_turn) in nearby {
        if distance_squared(other.a.at, seed.a.at) < NEIGHBOURHOOD.powi(2) && agrees(other, other_turn) {
            pairs.push((other.a.at, other.b.at));
        }
    }
    let is_spread = pairs.iter().any(|pair| distance_squared(pair.0, seed.a.at) > 100.0);
    let fitted = Affine::fit_similarity(&pairs, seed.mirrored).filter(|_| is_spread).unwrap_or(rough);
    let [x, y] = fitted.apply(seed.a.at);
    let map = fitted.then(Affine::shift([seed.b.at[0] - x, seed.b.at[1] - y]));
    Proposal { map, at: seed.a.at, support: pairs.len(), is_rough: true }
}

/// The best first.
pub fn propose(luma: &Raster) -> Vec<Proposal> {
    let factor = (WANTED_PIXELS / luma.size().pixels() as f64).sqrt().clamp(1.0, 2.0);
    let (width, height) = scaled_size(luma, factor);
    let searched = resize(luma, width, height, Filter::Lanczos);
    let features = features::detect(&searched, FEATURES.min(width * height / 60 + 1), LEVELS);
    let pairings = pairings(&features, MIN_SHIFT as f32 * factor as f32);
    let mut sorted: Vec<_> = pairings.iter().map(|pairing| (*pairing, pairing.turn())).collect();
    sorted.sort_by(|(left, _), (right, _)| left.a.at[0].total_cmp(&right.a.at[0]));
    let reduce = Affine::stretch(searched.size(), luma.size());
    let mut proposals: Vec<_> = pairings.iter().map(|seed| proposal(seed, &sorted).carried(reduce)).collect();
    proposals.sort_by_key(|proposal| std::cmp::Reverse(proposal.support));
    proposals
}

//! Whether one image is a copy of another.

pub mod consensus;
pub mod features;
pub mod fingerprint;
mod overlap;

use crate::api::PairFailure;
use crate::api::matching::{self as wit, Comparison, Likeness, Measurements, Transform, Verdict};
use crate::codecs::Want;
use crate::containers::Format;
use crate::containers::jpeg;
use crate::error::{Result, of_input};
use crate::file::{Image, pair_warnings};
use crate::hashing::{self, imagehash};
use crate::pixels::geometry::{Affine, rounded};
use crate::pixels::{Orientation, Raster};
use consensus::Pairing;
use features::{Feature, MIRROR};
use fingerprint::{Fingerprint, WORKING_PIXELS};
use overlap::Overlap;

/// Bits, of 63, within which two features may be the same one, and two pictures the same whole.
const FEATURE_BITS: u32 = 15;
const PICTURE_BITS: u32 = 16;

pub fn take_fingerprint(image: &Image) -> Result<wit::Fingerprint> {
    let print = Fingerprint::new(&image.visible_luma(Want::Reduced { pixels: WORKING_PIXELS })?, image.upright_size());
    let is_flat = print.is_flat();
    Ok(wit::Fingerprint {
        size: print.size,
        picture_pixels: print.picture_pixels(),
        data: print.to_bytes(),
        feature_keys: if is_flat { Vec::new() } else { print.feature_keys() },
        picture_keys: if is_flat { Vec::new() } else { features::whole_picture(&print.thumbnail) },
        jpeg_quality: (image.format == Format::Jpeg)
            .then(|| jpeg::tables::quality(image.bytes()))
            .flatten()
            .map(|q| q.estimate),
    })
}

/// Each feature of `a` with its nearest in `b`, mirrored or not; the closest first.
fn pairings(a: &[Feature], b: &[Feature]) -> Vec<Pairing> {
    let bits: Vec<u64> = b.iter().map(|feature| feature.bits).collect();
    let mut found: Vec<(u32, Pairing)> = Vec::new();
    for (&a, mirrored) in a.iter().flat_map(|a| [(a, false), (a, true)]) {
        let wanted = if mirrored { a.bits ^ *MIRROR } else { a.bits };
        let nearest = (0..).zip(&bits).map(|(i, bits): (u32, _)| (bits ^ wanted).count_ones() << 16 | i).min();
        found.extend(
            nearest
                .filter(|n| n >> 16 <= FEATURE_BITS)
                .map(|n| (n >> 16, Pairing { a, b: b[n as usize & 0xffff], mirrored })),
        );
    }
    found.sort_by_key(|(distance, _)| *distance);
    found.into_iter().map(|(_, pairing)| pairing).collect()
}

/// The closest orientation of the whole of `a` to the whole of `b`, and its distance in bits.
pub fn closest_turn(a: &Raster, b: &Raster) -> (u32, Orientation) {
    let target = features::whole_picture(b)[0];
    let distances = features::whole_picture(a).into_iter().map(|bits| (bits ^ target).count_ones());
    distances.zip(Orientation::all()).min_by_key(|(distance, _)| *distance).expect("there are eight orientations")
}

pub fn likeness(a: &Fingerprint, b: &Fingerprint) -> Likeness {
    let (hash_distance, turn) = closest_turn(&a.thumbnail, &b.thumbnail);
    let unmatched = |verdict, inliers, agreement: Option<f32>| Likeness {
        verdict,
        transform: None,
        region_a: None,
        region_b: None,
        measurements: Measurements { hash_distance, inliers, agreement: agreement.map(|share| rounded(share, 2)) },
    };
    if a.is_flat() || b.is_flat() {
        return unmatched(Verdict::Inconclusive, 0, None);
    }
    let mut pairings = pairings(&a.features, &b.features);
    let mut maps = Vec::new();
    if hash_distance <= PICTURE_BITS {
        let map = Affine::of_orientation(turn, a.working, b.working);
        let fits = |p: &&Pairing| crate::pixels::geometry::distance_squared(map.apply(p.a.at), p.b.at) < 9.0;
        maps.push((map, pairings.iter().filter(fits).count()));
    }
    // The strongest consensus may be a shared caption, so the next two get their turn.
    for found in std::iter::from_fn(|| consensus::consensus(&mut pairings, 60, 4)).take(3) {
        maps.push((found.map, found.inliers.len()));
        let points: Vec<_> = found.inliers.iter().map(|p| (p.a.at, p.b.at)).collect();
        maps.extend(Affine::fit(&points).filter(|_| points.len() >= 10).map(|stretched| (stretched, points.len())));
    }
    // An earlier, simpler map stands unless a later one is clearly better.
    let merit = |overlap: &Overlap| f32::from(u8::from(overlap.is_copy())) + overlap.agreement().unwrap_or(0.0);
    let judged = maps.into_iter().map(|(map, inliers)| (map, inliers as u32, Overlap::of(a, b, map)));
    let Some((map, inliers, overlap)) =
        judged.reduce(|best, next| if merit(&next.2) > merit(&best.2) + 0.05 { next } else { best })
    else {
        let too_plain = a.features.len().min(b.features.len()) < 12;
        return unmatched(if too_plain { Verdict::Inconclusive } else { Verdict::Different }, 0, None);
    };
    if !overlap.is_copy() {
        let too_plain = overlap.agreement().is_none_or(|share| share > 0.9) && hash_distance <= PICTURE_BITS;
        return unmatched(
            if too_plain { Verdict::Inconclusive } else { Verdict::Different },
            inliers,
            overlap.agreement(),
        );
    }
    let enlarge = Affine::stretch(a.working, a.size);
    let full = enlarge.inverse().then(map).then(Affine::stretch(b.working, b.size));
    let base = unmatched(
        if overlap.is_whole() { Verdict::SamePicture } else { Verdict::Partial },
        inliers,
        overlap.agreement(),
    );
    let covered = full.inverse().bounds(b.size.whole(), a.size);
    let region_a = match overlap.shared.and_then(|shared| enlarge.bounds(shared, a.size)) {
        // Where something lies over the picture, only the part that still agrees is shared.
        Some(shared) if overlap.agreement() < Some(0.9) => covered.and_then(|covered| covered.intersection(shared)),
        _ => covered,
    };
    Likeness {
        transform: Some(transform(full)),
        region_a,
        region_b: region_a.and_then(|region| full.bounds(region, b.size)),
        ..base
    }
}

fn transform(map: Affine) -> Transform {
    let matrix = map.0.iter().map(|&v| rounded(v, 4)).collect();
    Transform {
        mirrored: map.is_mirrored(),
        rotation_degrees: map.rotation_degrees(),
        scale: rounded(map.scale(), 3),
        matrix,
    }
}

/// Equal wherever either is visible.
fn same_pixels(a: &Raster, b: &Raster) -> bool {
    let same = |(x, y)| {
        let (p, q) = (a.rgba(x, y), b.rgba(x, y));
        p == q || p[3] == 0 && q[3] == 0
    };
    a.size() == b.size() && (a == b || (0..a.height).flat_map(|y| (0..a.width).map(move |x| (x, y))).all(same))
}

pub fn compare(a: &Image, b: &Image) -> Result<Comparison, PairFailure> {
    let study = |image: &Image| {
        let pixels = image.decode(Want::Colour)?;
        let luma = pixels.luma();
        let input = imagehash::phash_input(&luma);
        let visible = if pixels.has_alpha() { pixels.clone().on_white().into_luma() } else { luma };
        let print = Fingerprint::new(&visible.oriented(image.orientation()), image.upright_size());
        Ok((pixels, print, imagehash::phash(&input), hashing::warnings(image, &input)))
    };
    let (pixels_a, print_a, phash_a, warnings_a) = study(a).map_err(of_input(0))?;
    let (pixels_b, print_b, phash_b, warnings_b) = study(b).map_err(of_input(1))?;
    let mut likeness = likeness(&print_a, &print_b);
    let exact = if a.bytes() == b.bytes() {
        Some(Verdict::Identical)
    } else {
        // Filler is no evidence.
        let is_sound = !a.has_filler() && !b.has_filler() && print_a.thumbnail == print_b.thumbnail;
        (is_sound && same_pixels(&pixels_a.oriented(a.orientation()), &pixels_b.oriented(b.orientation())))
            .then_some(Verdict::SamePixels)
    };
    if let Some(verdict) = exact {
        let (whole, identity) = (Some(print_a.size.whole()), Affine::stretch(print_a.size, print_a.size));
        likeness =
            Likeness { verdict, transform: Some(transform(identity)), region_a: whole, region_b: whole, ..likeness };
    }
    Ok(Comparison {
        phash_a,
        phash_b,
        size_a: print_a.size,
        size_b: print_b.size,
        likeness,
        warnings: pair_warnings(warnings_a, warnings_b),
    })
}

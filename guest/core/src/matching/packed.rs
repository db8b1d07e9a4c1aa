//! Version 3 of a stored fingerprint: a third of the size, with its index keys inside.
//!
//! After the head of version 2 comes one deflate stream. It holds the counts of features, of loose key pairs and of
//! picture keys, then planes of like bytes in the order of `body`. Descriptors and keys are exact. Places, angles and
//! the thumbnail are rounded to what matching can tell apart.

use super::features::{Feature, LEVEL_STEP, STEADY_BITS};
use super::fingerprint::{FINE_LEVELS, Fingerprint, LEVELS};
use super::stored::{Head, numbers};
use super::thumbnail_coding;
use crate::api::Size;
use crate::api::relating::Keys;
use crate::pixels::Raster;
use miniz_oxide::DataFormat;
use miniz_oxide::deflate::core::{CompressionStrategy, CompressorOxide, TDEFLFlush, compress_to_output};
use std::collections::BTreeSet;
use std::f32::consts::TAU;

pub const VERSION: u8 = 3;
/// Of 5.6 degrees each. Two copies of a feature differ by more.
const DIRECTIONS: f32 = 64.0;
/// The largest thumbnail, and all the features and keys that a fingerprint can have, take less.
const MAX_BODY_BYTES: usize = 128 << 10;

/// The places of one level, half a pixel of that level apart, numbered row by row.
struct Grid {
    step: f32,
    columns: u32,
    rows: u32,
}

impl Grid {
    fn of(working: Size, level: i8) -> Self {
        let step = 0.5 * LEVEL_STEP.powi(level.into());
        let [columns, rows] = [working.width, working.height].map(|side| (side as f32 / step) as u32 + 2);
        Self { step, columns, rows }
    }

    fn number(&self, at: [f32; 2]) -> u32 {
        let [x, y] = at.map(|coordinate| (coordinate / self.step).round() as u32);
        y.min(self.rows - 1) * self.columns + x.min(self.columns - 1)
    }

    fn place(&self, number: u32) -> [f32; 2] {
        [number % self.columns, (number / self.columns).min(self.rows - 1)].map(|cell| cell as f32 * self.step)
    }
}

/// A feature as bytes: its level, three for the gap to the place before, its direction, its key note, and the top byte
/// of its descriptor. The note is 0 for a feature without keys, and else one more than its weakest bit.
type Row = [u8; 7];

/// Takes the feature's keys out of `pairs`, if they are there.
fn key_note(feature: &Feature, pairs: &mut BTreeSet<[u64; 2]>) -> u8 {
    (0..STEADY_BITS).find(|&weakest| pairs.remove(&Feature { weakest, ..*feature }.keys())).map_or(0, |bit| bit + 1)
}

/// In the order of their levels and places, each with its descriptor.
fn rows(print: &Fingerprint, pairs: &mut BTreeSet<[u64; 2]>) -> Vec<(Row, u64)> {
    let numbered = |feature: &Feature| (feature.level, Grid::of(print.working, feature.level).number(feature.at));
    let (mut features, mut before) = (print.features.clone(), (0, 0));
    features.sort_by_cached_key(numbered);
    let row = |feature: &Feature| {
        let (level, number) = numbered(feature);
        let [low, middle, high, _] = (number - if level == before.0 { before.1 } else { 0 }).to_le_bytes();
        let direction = (feature.angle / TAU * DIRECTIONS).round().rem_euclid(DIRECTIONS) as u8;
        before = (level, number);
        (
            [level as u8, low, middle, high, direction, key_note(feature, pairs), (feature.bits >> 56) as u8],
            feature.bits,
        )
    };
    features.iter().map(row).collect()
}

fn body(print: &Fingerprint, keys: &Keys) -> Vec<Vec<u8>> {
    let mut loose: BTreeSet<[u64; 2]> = keys.features.as_chunks().0.iter().copied().collect();
    let rows = rows(print, &mut loose);
    let counts = [rows.len(), loose.len(), keys.picture.len()].map(|count| (count as u32).to_le_bytes());
    let mut planes = vec![[counts.as_flattened(), &print.graphic.data].concat()];
    planes.push(thumbnail_coding::encode(&print.thumbnail));
    planes.extend((0..size_of::<Row>()).map(|column| rows.iter().map(|(row, _)| row[column]).collect()));
    planes.push(loose.iter().flat_map(|[first, second]| (first ^ second).to_le_bytes()).collect());
    let descriptors = rows.iter().flat_map(|(_, bits)| bits.to_le_bytes().into_iter().take(7));
    let whole_keys = loose.iter().map(|pair| &pair[0]).chain(&keys.picture).flat_map(|key| key.to_le_bytes());
    planes.push(descriptors.chain(whole_keys).collect());
    planes
}

/// The keys that are no feature's own, such as those of writing, are kept as loose pairs.
pub fn pack(print: &Fingerprint, keys: &Keys) -> Vec<u8> {
    let mut bytes = print.head(VERSION);
    // Nothing repeats in the planes but runs, and a block for each gives it a code of its own. Level 1 ignores the
    // strategy.
    let mut deflater = CompressorOxide::with_params(DataFormat::Raw, 2, CompressionStrategy::RLE, 15);
    let blocks = body(print, keys).into_iter().map(|plane| (plane, TDEFLFlush::NoSync));
    for (plane, flush) in blocks.chain([(Vec::new(), TDEFLFlush::Finish)]) {
        compress_to_output(&mut deflater, &plane, flush, |piece| {
            bytes.extend(piece);
            true
        });
    }
    bytes
}

fn words(rest: &mut &[u8], count: u32) -> Option<Vec<u64>> {
    Some(
        rest.split_off(..(count as usize).checked_mul(8)?)?
            .as_chunks()
            .0
            .iter()
            .copied()
            .map(u64::from_le_bytes)
            .collect(),
    )
}

/// With the keys of those that have any.
fn features(working: Size, planes: &[u8], descriptors: &[[u8; 7]]) -> (Vec<Feature>, Vec<u64>) {
    let (mut keys, mut before) = (Vec::new(), (0, 0u32));
    let feature = |(at, &[a, b, c, d, e, f, g]): (usize, &[u8; 7])| {
        let [level, low, middle, high, direction, note, top]: Row =
            std::array::from_fn(|column| planes[column * descriptors.len() + at]);
        let (level, gap) =
            ((level as i8).clamp(-(FINE_LEVELS as i8), LEVELS as i8), u32::from_le_bytes([low, middle, high, 0]));
        before = (level, gap.saturating_add(if level == before.0 { before.1 } else { 0 }));
        let feature = Feature {
            at: Grid::of(working, level).place(before.1),
            level,
            angle: f32::from(direction) / DIRECTIONS * TAU,
            bits: u64::from_le_bytes([a, b, c, d, e, f, g, top]),
            weakest: note.saturating_sub(1) % STEADY_BITS,
        };
        keys.extend((note > 0).then(|| feature.keys()).into_iter().flatten());
        feature
    };
    (descriptors.iter().enumerate().map(feature).collect(), keys)
}

/// The body, with its thumbnail still coded.
struct Unpacked {
    graphic: Raster,
    thumbnail: Raster,
    features: Vec<Feature>,
    keys: Keys,
}

fn inflate(head: &Head, stream: &[u8]) -> Option<Unpacked> {
    let body = miniz_oxide::inflate::decompress_to_vec_with_limit(stream, MAX_BODY_BYTES).ok()?;
    let rest = &mut &body[..];
    let [count, loose, picture] = numbers(rest)?;
    let (graphic, thumbnail) = (head.graphic(rest)?, head.thumbnail(rest)?);
    let length = (count as usize).checked_mul(size_of::<Row>())?;
    let (planes, differences) = (rest.split_off(..length)?, words(rest, loose)?);
    let (features, mut keys) = features(head.working, planes, rest.split_off(..length)?.as_chunks().0);
    keys.extend(words(rest, loose)?.into_iter().zip(differences).flat_map(|(key, difference)| [key, key ^ difference]));
    Some(Unpacked { graphic, thumbnail, features, keys: Keys { features: keys, picture: words(rest, picture)? } })
}

pub fn unpack(head: Head, stream: &[u8]) -> Option<Fingerprint> {
    let Unpacked { graphic, thumbnail, features, .. } = inflate(&head, stream)?;
    let print = head.with(thumbnail_coding::decode(&thumbnail), graphic, features);
    Some(Fingerprint { fidelity: thumbnail_coding::FIDELITY, ..print })
}

pub fn keys(head: &Head, stream: &[u8]) -> Option<Keys> {
    inflate(head, stream).map(|unpacked| unpacked.keys)
}

#[cfg(test)]
mod tests {
    use super::super::{judge, stored, take_fingerprint};
    use super::*;
    use crate::api::Input;
    use crate::api::matching::Verdict;
    use crate::api::relating::PortraitOptions;
    use crate::file::Image;

    fn taken(name: &str) -> (Fingerprint, Keys) {
        let bytes = std::fs::read(format!("{}/../../fixtures/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let image = Image::open_frame(Input::new(bytes), 0, |_| None).unwrap();
        let (print, further) = take_fingerprint(&image, PortraitOptions { region: None, thorough: false }).unwrap();
        let keys = Keys { features: [print.feature_keys, further].concat(), picture: print.picture_keys };
        (Fingerprint::from_bytes(&print.data).unwrap(), keys)
    }

    #[test]
    fn packing_keeps_every_key_and_the_picture() {
        let pairs = |keys: &Keys| keys.features.as_chunks::<2>().0.iter().copied().collect::<BTreeSet<_>>();
        for name in ["photo.jpg", "page-before.png"] {
            let (print, keys) = taken(name);
            let packed = pack(&print, &keys);
            let back = stored::keys_of(&packed).unwrap();
            assert_eq!((pairs(&back), &back.picture), (pairs(&keys), &keys.picture), "{name}");
            assert_eq!(
                judge(&print, &Fingerprint::from_bytes(&packed).unwrap()).verdict,
                Verdict::SamePicture,
                "{name}"
            );
            assert!(name != "photo.jpg" || packed.len() < 9_500, "{}", packed.len());
        }
    }

    #[test]
    fn damaged_data_is_refused_or_matched_without_a_panic() {
        let ((print, keys), mut rng) = (taken("photo.jpg"), fastrand::Rng::with_seed(3));
        let packed = pack(&print, &keys);
        assert!(Fingerprint::from_bytes(&packed[..packed.len() / 2]).is_err());
        for _ in 0..100 {
            let mut damaged = packed.clone();
            damaged[rng.usize(..packed.len())] = rng.u8(..);
            if let Ok(survivor) = &Fingerprint::from_bytes(&damaged) {
                judge(&print, survivor);
            }
        }
    }
}

//! Proposes which images to verify against each other, without looking at all pairs.
//!
//! It is an inverted file on the 24 steadiest bits of each key. A key votes for the images that
//! have a close one, and a key that many images share, such as a logo's, counts for little.

use std::collections::{HashMap, HashSet};

const STEADY: u64 = (1 << 24) - 1;
/// Bits within which two keys are the same thing.
const CLOSE: u32 = 10;
/// Entries looked at on each side of a key, which keeps the work linear when a bucket is crowded.
const WINDOW: usize = 32;
/// What a whole picture's key counts for, in features.
const PICTURE_WEIGHT: f32 = 4.0;
/// The votes that make a candidate.
const ENOUGH: f32 = 0.9;

#[derive(Default)]
struct Votes {
    /// Shared keys count for much, so that a picture with hundreds of copies still finds one.
    lenient: f32,
    /// They count for little, so that a form's own copy comes before the others on its template.
    strict: f32,
}

/// Keys with their image, ordered from the lowest bit up so that close keys are neighbours.
#[derive(Default)]
struct Postings(Vec<(u64, u32)>);

impl Postings {
    fn close_to(&self, key: u64) -> impl Iterator<Item = u32> {
        let key = key.reverse_bits();
        let at = self.0.partition_point(|entry| entry.0 < key);
        let same_bucket = move |entry: &&(u64, u32)| (entry.0 ^ key) & STEADY.reverse_bits() == 0;
        let (before, after) = (
            self.0[..at].iter().rev().take(WINDOW).take_while(same_bucket),
            self.0[at..].iter().take(WINDOW).take_while(same_bucket),
        );
        before.chain(after).filter(move |entry| (entry.0 ^ key).count_ones() <= CLOSE).map(|entry| entry.1)
    }
}

#[derive(Default)]
pub struct Index {
    features: Postings,
    pictures: Postings,
}

impl Index {
    pub fn add(&mut self, image: usize, features: &[u64], picture: &[u64]) {
        self.features.0.extend(features.iter().map(|key| (key.reverse_bits(), image as u32)));
        self.pictures.0.extend(picture.iter().map(|key| (key.reverse_bits(), image as u32)));
    }

    /// Must follow the last `add`.
    pub fn sort(&mut self) {
        self.features.0.sort_unstable();
        self.pictures.0.sort_unstable();
    }

    /// The images that may be copies of the one with these keys, the likeliest first.
    pub fn candidates(&self, own: Option<usize>, features: &[u64], picture: &[u64]) -> Vec<usize> {
        let mut votes: HashMap<u32, Votes> = HashMap::new();
        let mut images = Vec::new();
        let mut cast = |close: &mut dyn Iterator<Item = u32>, weight: f32| {
            images.clear();
            images.extend(close.filter(|&image| Some(image as usize) != own));
            images.sort_unstable();
            images.dedup();
            for &image in &images {
                let (votes, sharing) = (votes.entry(image).or_default(), images.len() as f32);
                votes.lenient += weight / sharing.sqrt();
                votes.strict += weight / (sharing * sharing);
            }
        };
        // A feature has two keys, and votes once.
        for pair in features.chunks(2) {
            cast(&mut pair.iter().flat_map(|&key| self.features.close_to(key)), 1.0);
        }
        let probes = picture.iter().take(1).flat_map(|&key| (0..=24).map(move |bit| key ^ (1 << bit & STEADY)));
        cast(&mut probes.flat_map(|key| self.pictures.close_to(key)), PICTURE_WEIGHT);
        let ranked = |by: fn(&Votes) -> f32| {
            let mut ranked: Vec<_> = votes.iter().filter(|(_, votes)| votes.lenient >= ENOUGH).collect();
            ranked.sort_by(|a, b| by(b.1).total_cmp(&by(a.1)).then(a.0.cmp(b.0)));
            ranked.into_iter().map(|(&image, _)| image as usize)
        };
        let in_turns = ranked(|votes| votes.strict).zip(ranked(|votes| votes.lenient)).flat_map(<[_; 2]>::from);
        let mut listed = HashSet::new();
        in_turns.filter(|&image| listed.insert(image)).collect()
    }
}

/// Tells quickly which keys share a bucket with one image's, so that a search indexes only those.
pub struct Filter(Vec<u64>);

impl Filter {
    pub fn of<'a>(keys: impl Iterator<Item = &'a u64>) -> Self {
        let mut bits = vec![0; (STEADY as usize + 1) / 64];
        keys.for_each(|key| bits[(key & STEADY) as usize / 64] |= 1 << (key % 64));
        Self(bits)
    }

    pub fn keep(&self, keys: &[u64]) -> Vec<u64> {
        keys.iter().copied().filter(|key| self.0[(key & STEADY) as usize / 64] >> (key % 64) & 1 == 1).collect()
    }
}

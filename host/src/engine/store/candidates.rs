//! Proposes which images to verify against each other, without looking at all pairs.
//!
//! A key votes for the images that have a close one, and a key that many images share, such as a logo's, counts for little.

use super::database::postings::{BUCKET_BITS, Key, Posting};
use super::database::{Database, ImageId};
use crate::engine::file::Keys;
use std::collections::{HashMap, HashSet};

/// Bits within which two keys are the same thing.
const CLOSE: u32 = 10;
/// Images that one key may vote for, and unlike keys that it may pass on each side of itself. Both keep the work
/// linear when a bucket is crowded. An ordinary bucket of a million images has 500 keys.
const MAX_VOTES: usize = 64;
const MAX_PASSED: usize = 1024;
/// What a whole picture's key counts for, in features.
const PICTURE_WEIGHT: f32 = 4.0;
/// The votes that make a candidate.
const ENOUGH: f32 = 0.9;
/// Keeps the keys of whole pictures apart from those of features. Any number would do.
const PICTURE_SALT: u64 = 0x9e37_79b9_7f4a_7c15;
const WHOLE_PICTURE: u16 = 0;

impl Keys {
    /// Gives the keys that an image is found by.
    pub fn posted(&self) -> Vec<u64> {
        self.features.iter().step_by(2).copied().chain(self.picture.iter().map(|key| key ^ PICTURE_SALT)).collect()
    }

    /// Gives the keys that its copies are sought with, each with its voter: a feature has two keys and votes once. The
    /// whole picture is voter 0, and tries every bucket that is one bit off.
    pub fn probes(&self) -> impl Iterator<Item = (u64, u16)> {
        let flips = (0..BUCKET_BITS).map(|bit| 1 << bit).chain([0]);
        let picture = flips.filter_map(|flip| Some((self.picture.first()? ^ PICTURE_SALT ^ flip, WHOLE_PICTURE)));
        picture.chain(self.features.iter().zip(2..).map(|(&key, at)| (key, at / 2)))
    }
}

/// An image whose copies are sought.
pub struct Query<'a> {
    pub keys: &'a Keys,
    /// It is no candidate for itself.
    pub itself: Option<ImageId>,
}

/// A key of an image that is close to a voter's.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Hit {
    voter: u16,
    image: ImageId,
    /// This counts the bits between the two keys.
    distance: u32,
}

#[derive(Default)]
struct Votes {
    plain: f32,
    /// Shared keys count for much, so that a picture with hundreds of copies still finds one.
    lenient: f32,
    /// They count for little, so that a form's own copy comes before the others on its template.
    strict: f32,
}

/// The likeliest first. Among equals, the lower `order`.
fn ranked(mut hits: Vec<Hit>, order: impl Fn(ImageId) -> i64) -> Vec<ImageId> {
    hits.sort_unstable();
    hits.dedup_by_key(|hit| (hit.voter, hit.image));
    let mut votes = HashMap::<ImageId, Votes>::new();
    for ballot in hits.chunk_by(|a, b| a.voter == b.voter) {
        let (weight, sharing) =
            (if ballot[0].voter == WHOLE_PICTURE { PICTURE_WEIGHT } else { 1.0 }, ballot.len() as f32);
        for &Hit { image, distance, .. } in ballot {
            // Keys that meet by chance are nearly all at the limit, and a large index has hundreds of those.
            let (votes, nearness) = (votes.entry(image).or_default(), 1.0 + (CLOSE - distance).min(4) as f32 / 2.0);
            votes.plain += weight / sharing.sqrt();
            votes.lenient += weight * nearness / sharing.sqrt();
            votes.strict += weight * nearness / (sharing * sharing);
        }
    }
    let by = |measure: fn(&Votes) -> f32| {
        let mut ranked: Vec<_> = votes.iter().filter(|(_, votes)| votes.plain >= ENOUGH).collect();
        ranked.sort_by(|&(&a, for_a), &(&b, for_b)| {
            measure(for_b).total_cmp(&measure(for_a)).then_with(|| order(a).cmp(&order(b)))
        });
        ranked.into_iter().map(|(&image, _)| image)
    };
    let (in_turns, mut listed) = (by(|votes| votes.strict).zip(by(|votes| votes.lenient)), HashSet::new());
    in_turns.flat_map(<[_; 2]>::from).filter(|&image| listed.insert(image)).collect()
}

/// The close keys of a sorted list with their distances, outwards from the place of `key` and on each side in turn.
fn close_to(key: Key, list: &[Posting]) -> impl Iterator<Item = (ImageId, u32)> {
    fn side<'a>(key: Key, postings: impl Iterator<Item = &'a Posting>) -> impl Iterator<Item = (ImageId, u32)> {
        let mut passed = 0;
        let bucket = postings.take_while(move |(other, _)| other.bucket() == key.bucket());
        let measured =
            bucket.map(move |&(other, image)| (image, other.distance(key))).take_while(move |&(_, distance)| {
                passed += usize::from(distance > CLOSE);
                passed < MAX_PASSED
            });
        measured.filter(|&(_, distance)| distance <= CLOSE).fuse()
    }
    let (before, after) = list.split_at(list.partition_point(|&(other, _)| other < key));
    let (mut before, mut after) = (side(key, before.iter().rev()), side(key, after.iter()));
    let pairs = std::iter::repeat_with(move || [after.next(), before.next()]);
    pairs.take_while(|pair| pair.iter().any(Option::is_some)).flatten().flatten()
}

/// One key that a query asks for.
#[derive(Clone, Copy)]
struct Probe {
    query: usize,
    voter: u16,
    itself: Option<ImageId>,
}

/// This is what some of the probes have met.
#[derive(Default)]
struct Met {
    /// Each stands with the number of its query.
    hits: Vec<(usize, Hit)>,
    places: HashMap<ImageId, Option<i64>>,
}

/// Gives an image's place among those that count, and None for any other, which then has no bearing on the answer.
pub type Placer<'a> = dyn Fn(&Database, ImageId) -> rusqlite::Result<Option<i64>> + Sync + 'a;

impl Database {
    fn meet(&self, probes: &[Posting<Probe>], place: &Placer) -> rusqlite::Result<Met> {
        let (mut met, mut counts) = (Met::default(), vec![0; probes.len()]);
        self.look_up(probes.iter().enumerate().map(|(at, &(key, _))| (key, at)).collect(), |(key, at), list| {
            let Probe { query, voter, itself } = probes[at].1;
            for (image, distance) in close_to(key, list).filter(|&(image, _)| Some(image) != itself) {
                if counts[at] == MAX_VOTES {
                    break;
                }
                let known = match met.places.get(&image) {
                    Some(&known) => known,
                    None => *met.places.entry(image).or_insert(place(self, image)?),
                };
                if known.is_some() {
                    counts[at] += 1;
                    met.hits.push((query, Hit { voter, image, distance }));
                }
            }
            Ok(())
        })?;
        Ok(met)
    }

    /// Shares sorted probes out among the cores, each of which reads its buckets through a connection of its own.
    fn meet_on_all_cores(&self, probes: &[Posting<Probe>], place: &Placer) -> rusqlite::Result<Vec<Met>> {
        /// Fewer are not worth a connection.
        const MIN_SHARE: usize = 500;
        let cores = std::thread::available_parallelism().map_or(1, usize::from).min(probes.len() / MIN_SHARE);
        let readers: Vec<_> = (1..cores).map_while(|_| self.reader()).collect();
        let mut shares = probes.chunks(probes.len() / (readers.len() + 1) + 1);
        let first = shares.next().unwrap_or_default();
        std::thread::scope(|scope| {
            let spawn = |(reader, share): (Self, _)| scope.spawn(move || reader.meet(share, place));
            let helpers: Vec<_> = readers.into_iter().zip(shares).map(spawn).collect();
            let helped = helpers.into_iter().map(|helper| helper.join().expect("a helper does not panic"));
            [self.meet(first, place)].into_iter().chain(helped).collect()
        })
    }

    /// Gives for each query the images that may be its copies.
    pub fn candidates(&self, queries: &[Query], place: &Placer) -> rusqlite::Result<Vec<Vec<ImageId>>> {
        let mut probes = Vec::new();
        for (query, &Query { keys, itself }) in queries.iter().enumerate() {
            probes.extend(keys.probes().map(|(key, voter)| (Key::new(key), Probe { query, voter, itself })));
        }
        probes.sort_unstable_by_key(|probe| probe.0);
        let (mut hits, mut places) = (vec![Vec::new(); queries.len()], HashMap::new());
        for met in self.meet_on_all_cores(&probes, place)? {
            met.hits.into_iter().for_each(|(query, hit)| hits[query].push(hit));
            places.extend(met.places.into_iter().filter_map(|(image, place)| Some((image, place?))));
        }
        Ok(hits.into_iter().map(|hits| ranked(hits, |image| places[&image])).collect())
    }
}

//! The inverted file: which images have which keys.
//!
//! It is a tree on the keys' lowest bits, with one row for each node. New postings go into the root, and a full node
//! hands all of its own down to its sixteen children. So an image costs a few rows to add however large the index is,
//! and a key's postings lie in the six rows at most on the way to its bucket.

use rusqlite::{Connection, OptionalExtension, Result, params};

/// A key has this many bits. The three above them hardly vary in a feature's.
const KEY_BITS: u32 = 61;
/// The lowest bits of a key, which are its steadiest. Only keys that agree in them find each other.
pub const BUCKET_BITS: u32 = 20;
const BITS_PER_LEVEL: u32 = 4;
/// These take about 16 KB. Larger nodes take longer to read, and smaller ones waste more of their last page.
const MAX_POSTINGS: usize = 2048;

/// A key, turned so that keys which agree in their lowest bits sort next to each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key(u64);

impl Key {
    pub fn new(key: u64) -> Self {
        Self(key.reverse_bits() >> (u64::BITS - KEY_BITS))
    }

    fn prefix(self, bits: u32) -> u64 {
        self.0 >> (KEY_BITS - bits)
    }

    pub fn bucket(self) -> u64 {
        self.prefix(BUCKET_BITS)
    }

    /// Counts the bits in which the two differ.
    pub fn distance(self, other: Self) -> u32 {
        (self.0 ^ other.0).count_ones()
    }
}

/// A key with the image that has it, or with whoever asks for it.
pub type Posting<T = i64> = (Key, T);

/// Takes one of postcard's numbers from the front: seven bits to a byte, whose top bit says that more follow. A search
/// among a million passes five million of them, and reading a word at a time saves a fifth of its work.
#[inline(always)]
fn take_number(rest: &mut &[u8]) -> Option<u64> {
    let word = rest.first_chunk().map_or(u64::MAX, |bytes| u64::from_le_bytes(*bytes));
    let ends = !word & 0x8080_8080_8080_8080;
    if ends == 0 {
        let number;
        (number, *rest) = postcard::take_from_bytes(rest).ok()?;
        return Some(number);
    }
    *rest = &rest[ends.trailing_zeros() as usize / 8 + 1..];
    let sevens = word & (ends ^ (ends - 1));
    let fourteens = sevens & 0x007f_007f_007f_007f | (sevens & 0x7f00_7f00_7f00_7f00) >> 1;
    let halves = fourteens & 0x0000_3fff_0000_3fff | (fourteens & 0x3fff_0000_3fff_0000) >> 2;
    Some(halves & 0x0fff_ffff | halves >> 32 << 28)
}

/// A row has the number of its postings, and then each key as its gap to the one before, with its image.
fn decode(mut row: &[u8], wanted: Option<&[Key]>) -> Option<Vec<Posting>> {
    let (mut key, mut list) = (Key(0), Vec::new());
    let mut buckets = wanted.map(|keys| keys.iter().map(|key| key.bucket()));
    // This is the next bucket that is wanted, where not all are.
    let mut sought = buckets.as_mut().and_then(Iterator::next).unwrap_or(0);
    for _ in 0..take_number(&mut row)? {
        key = Key(key.0.wrapping_add(take_number(&mut row)?));
        let image = take_number(&mut row)?;
        if let Some(buckets) = buckets.as_mut().filter(|_| key.bucket() > sought) {
            let Some(next) = buckets.find(|&bucket| bucket >= key.bucket()) else { break };
            sought = next;
        }
        if key.bucket() >= sought {
            list.push((key, image as i64));
        }
    }
    Some(list)
}

/// All keys that start with the same `bits` bits.
#[derive(Clone, Copy)]
struct Node {
    bits: u32,
    prefix: u64,
}

const ROOT: Node = Node { bits: 0, prefix: 0 };

impl Node {
    fn id(self) -> i64 {
        (1 << self.bits | self.prefix) as i64
    }

    fn is_leaf(self) -> bool {
        self.bits == BUCKET_BITS
    }

    /// Shares sorted postings out among its children.
    fn children<T>(self, sorted: &[Posting<T>]) -> impl Iterator<Item = (Self, &[Posting<T>])> {
        let (bits, sorted) = (self.bits + BITS_PER_LEVEL, if self.is_leaf() { &[] } else { sorted });
        let shares = sorted.chunk_by(move |a, b| a.0.prefix(bits) == b.0.prefix(bits));
        shares.map(move |share| (Self { bits, prefix: share[0].0.prefix(bits) }, share))
    }

    /// Gives its postings, or only those in the buckets of the sorted keys that are `wanted`. It gives None if it has no
    /// row, and then none of its children has.
    fn read(self, connection: &Connection, wanted: Option<&[Key]>) -> Result<Option<Vec<Posting>>> {
        let mut query = connection.prepare_cached("SELECT list FROM postings WHERE node = ?")?;
        let corrupt = || rusqlite::Error::SqliteFailure(rusqlite::ffi::Error::new(rusqlite::ffi::SQLITE_CORRUPT), None);
        query.query_row([self.id()], |row| decode(row.get_ref(0)?.as_blob()?, wanted).ok_or_else(corrupt)).optional()
    }

    fn write(self, connection: &Connection, sorted: &[Posting]) -> Result<()> {
        let mut before = 0;
        let gap = |&(Key(key), image): &Posting| (key.wrapping_sub(std::mem::replace(&mut before, key)), image as u64);
        let list = postcard::to_stdvec(&sorted.iter().map(gap).collect::<Vec<_>>())
            .map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?;
        connection.prepare_cached("REPLACE INTO postings VALUES (?, ?)")?.execute(params![self.id(), list]).map(drop)
    }

    fn add(self, connection: &Connection, sorted: &[Posting]) -> Result<()> {
        let mut all = self.read(connection, None)?.unwrap_or_default();
        all.extend(sorted);
        // The stable sort merges two sorted runs in one pass.
        all.sort();
        if all.len() <= MAX_POSTINGS || self.is_leaf() {
            return self.write(connection, &all);
        }
        self.write(connection, &[])?;
        self.children(&all).try_for_each(|(child, share)| child.add(connection, share))
    }

    /// Shows `look` every node that could hold one of these keys, with its share of the keys and its postings: all of
    /// them, or only those in the buckets of that share.
    fn visit<T>(
        self,
        connection: &Connection,
        sorted: &[Posting<T>],
        wants_all: bool,
        look: &mut impl FnMut(Self, Vec<Posting>, &[Posting<T>]) -> Result<()>,
    ) -> Result<()> {
        let keys: Vec<Key> = sorted.iter().map(|posting| posting.0).collect();
        let Some(list) = self.read(connection, (!wants_all).then_some(&keys))? else { return Ok(()) };
        look(self, list, sorted)?;
        self.children(sorted).try_for_each(|(child, share)| child.visit(connection, share, wants_all, look))
    }
}

/// Adds postings, within a transaction.
pub fn add(connection: &Connection, mut postings: Vec<Posting>) -> Result<()> {
    postings.sort_unstable();
    ROOT.add(connection, &postings)
}

/// Removes postings, within a transaction.
pub fn remove(connection: &Connection, mut postings: Vec<Posting>) -> Result<()> {
    postings.sort_unstable();
    ROOT.visit(connection, &postings, true, &mut |node, mut list, gone| {
        let before = list.len();
        list.retain(|posting| gone.binary_search(posting).is_err());
        if list.len() < before { node.write(connection, &list) } else { Ok(()) }
    })
}

/// Shows `look` each probe with every sorted list that may hold keys of its bucket. Each row is read once.
pub fn look_up<T: Copy>(
    connection: &Connection,
    mut probes: Vec<Posting<T>>,
    mut look: impl FnMut(Posting<T>, &[Posting]) -> Result<()>,
) -> Result<()> {
    probes.sort_unstable_by_key(|probe| probe.0);
    ROOT.visit(connection, &probes, false, &mut |_, list, asked| asked.iter().try_for_each(|&probe| look(probe, &list)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_as_postcard_wrote_them() {
        let mut rng = fastrand::Rng::with_seed(3);
        let numbers: [u64; 32] = std::array::from_fn(|at| rng.u64(..) >> (2 * at));
        let row = postcard::to_stdvec(&numbers).unwrap();
        let mut rest = &row[..];
        assert_eq!(numbers.map(|_| take_number(&mut rest).unwrap()), numbers);
        assert_eq!((take_number(&mut rest), take_number(&mut &[0x80; 11][..])), (None, None));
    }

    #[test]
    fn what_was_added_is_found_until_it_is_removed() {
        let connection = Connection::open_in_memory().unwrap();
        connection.execute_batch("CREATE TABLE postings (node INTEGER PRIMARY KEY, list BLOB NOT NULL)").unwrap();
        let mut rng = fastrand::Rng::with_seed(5);
        // Every second key lies in one crowded bucket, which fills nodes all the way down.
        let mut keys = |image| (0..60).map(|at| (Key::new(rng.u64(..) << (at % 2 * BUCKET_BITS)), image)).collect();
        let images: Vec<Vec<Posting>> = (0..200).map(&mut keys).collect();
        for postings in images.iter() {
            add(&connection, postings.clone()).unwrap();
        }
        let owners_found = || {
            let mut hits = Vec::new();
            let look = |probe, list: &[Posting]| {
                hits.extend(list.binary_search(&probe).map(|_| probe));
                Ok(())
            };
            look_up(&connection, images.concat(), look).unwrap();
            hits.sort_by_key(|posting| posting.1);
            hits.into_iter().map(|posting| posting.1).collect::<Vec<_>>()
        };
        let owners = |images: &[Vec<Posting>]| images.concat().iter().map(|posting| posting.1).collect::<Vec<_>>();
        assert_eq!(owners_found(), owners(&images));
        remove(&connection, images[..150].concat()).unwrap();
        assert_eq!(owners_found(), owners(&images[150..]));
    }
}

//! Takes from a file, and from each picture inside it, the hashes that a list could hold.

use super::list::{Bits, bits};
use crate::engine::error::{Error, Result};
use crate::engine::hashes::older_digests;
use crate::engine::sandbox::Lane;
use crate::{Algorithm, Engine, Input};
use serde::{Deserialize, Serialize};
use std::collections::HashSet;

/// Meta's. Below it unrelated pictures hash alike.
const MIN_QUALITY: u8 = 50;
const PHASHES: [&str; 2] = ["phash", "phash_upright"];
const PDQS: [&str; 9] = ["pdq_upright", "pdq_1", "pdq_2", "pdq_3", "pdq_4", "pdq_5", "pdq_6", "pdq_7", "pdq_8"];

/// A file, or something inside it.
#[derive(Default, Deserialize, Serialize)]
pub struct Hashed {
    pub part: Option<String>,
    /// Each algorithm with the values that count as the picture's.
    pub hashes: Vec<(Algorithm, Vec<Bits>)>,
    /// What was not checked, and why.
    pub gap: Option<String>,
    pub is_picture: bool,
}

#[derive(Default, Deserialize, Serialize)]
pub struct HashedFile {
    pub items: Vec<Hashed>,
    /// Whether another try or another setting might read more.
    pub may_change: bool,
}

fn digests(input: &Input, wanted: &[Algorithm]) -> Result<Vec<(Algorithm, Vec<Bits>)>> {
    let mut all = older_digests(input, wanted)?;
    if wanted.contains(&Algorithm::Sha256) {
        all.insert(Algorithm::Sha256, input.digest()?.into());
    }
    Ok(all.into_iter().map(|(algorithm, digits)| (algorithm, vec![bits(&digits)])).collect())
}

struct Hasher<'a> {
    engine: &'a Engine,
    wanted: &'a [Algorithm],
    found: HashedFile,
}

impl Hasher<'_> {
    /// Returns whether it has parts.
    fn add_picture(&self, item: &mut Hashed, input: &Input) -> Result<bool> {
        if self.wanted.iter().all(|algorithm| algorithm.is_digest()) {
            let refusal = self.engine.facts(input).err().map(Error::unless_cancelled).transpose()?;
            item.is_picture = refusal.is_none();
            return Ok(refusal.is_some_and(|error| error.details.is_container));
        }
        // The quality comes with any PDQ.
        let pdqs = if self.wanted.contains(&Algorithm::Pdq) { &PDQS[..] } else { &PDQS[1..2] };
        let found = self.engine.perceptual(input, &[&PHASHES, pdqs].concat(), false)?;
        let values = |of: &[String]| {
            let mut values: Vec<_> = of.iter().map(|digits| bits(digits)).collect();
            values.dedup();
            values
        };
        item.is_picture = true;
        if found.pdq_quality >= Some(MIN_QUALITY) {
            let (phashes, pdqs) = found.values.split_at(PHASHES.len());
            item.hashes.extend([(Algorithm::Phash, values(phashes)), (Algorithm::Pdq, values(pdqs))]);
        } else {
            item.gap = Some("Only its digests were checked: it has too little detail for a perceptual hash.".into());
        }
        Ok(found.has_parts)
    }

    fn add_gap(&mut self, part: Option<&str>, error: Error) -> Result<()> {
        self.found.may_change |= !error.is_permanent();
        let gap = Some(error.unless_cancelled()?.message);
        self.found.items.push(Hashed { part: part.map(String::from), gap, ..Hashed::default() });
        Ok(())
    }

    /// Returns whether it has parts. The digest of a part that we decoded would be that of our own PNG.
    fn add(&mut self, part: Option<&str>, input: &Input, is_stored: bool) -> Result<bool> {
        let mut item = Hashed { part: part.map(String::from), ..Hashed::default() };
        let has_parts = match self.add_picture(&mut item, input) {
            Ok(has_parts) => has_parts,
            Err(error) if error.details.is_container => true,
            Err(error) => {
                self.found.may_change |= !error.is_permanent();
                item.gap = Some(format!("Only its digests were checked. {}", error.unless_cancelled()?));
                false
            }
        };
        item.hashes.extend(digests(input, if is_stored { self.wanted } else { &[] })?);
        self.found.items.push(item);
        Ok(has_parts)
    }

    fn add_parts(&mut self, file: &Input) -> Result<()> {
        let listed = match self.engine.parts_in(Lane::Analysis, file) {
            Ok(listed) => listed,
            Err(error) => return self.add_gap(None, error),
        };
        self.found.may_change |= listed.may_change;
        let unread = listed.unreadable.iter().map(|own| (Some(own.part.clone()), Some(own.reason.clone())));
        self.found.items.extend(unread.map(|(part, gap)| Hashed { part, gap, ..Hashed::default() }));
        // A first frame has been hashed as its file.
        let pictures = listed.parts.iter().filter(|own| own.part.rsplit('/').next() != Some("f1"));
        let pictures = pictures.map(|own| (own.part.as_str(), own.sha256.is_some()));
        let taken: HashSet<_> = pictures.clone().map(|(id, _)| id).collect();
        let containers = listed.containers.iter().map(|own| own.part.as_str()).filter(|id| !taken.contains(id));
        let (ids, is_stored): (Vec<_>, Vec<_>) = pictures.chain(containers.map(|id| (id, true))).unzip();
        self.engine.visit_parts(file, &ids, |at, part| {
            let added = part.and_then(|part| self.add(Some(ids[at]), &part, is_stored[at]));
            added.map(drop).or_else(|error| self.add_gap(Some(ids[at]), error))
        })
    }
}

pub fn hash_file(engine: &Engine, input: &Input, wanted: &[Algorithm]) -> Result<HashedFile> {
    let mut hasher = Hasher { engine, wanted, found: HashedFile::default() };
    if hasher.add(None, input, input.note().is_none())? {
        hasher.add_parts(input)?;
    }
    Ok(hasher.found)
}

//! Takes from one item of a walk the hashes that a list could hold.

use super::list::{Bits, bits};
use crate::engine::base::{Input, Result};
use crate::engine::contents::{Item, Visited, Visitor};
use crate::engine::file::{Algorithm, older_digests};
use crate::engine::sandbox::Engine;
use serde::{Deserialize, Serialize};

/// This is Meta's bound. Below it unrelated pictures hash alike.
const MIN_QUALITY: u8 = 50;
const PHASHES: [&str; 2] = ["phash", "phash_upright"];
const PDQS: [&str; 9] = ["pdq_upright", "pdq_1", "pdq_2", "pdq_3", "pdq_4", "pdq_5", "pdq_6", "pdq_7", "pdq_8"];

/// The hashes of a file, or of something inside it.
#[derive(Default, Deserialize, Serialize)]
pub struct Hashed {
    /// Each algorithm stands with the values that count as the picture's.
    pub hashes: Vec<(Algorithm, Vec<Bits>)>,
    /// This says whether it has too little detail for a perceptual hash.
    pub is_flat: bool,
    pub is_picture: bool,
}

fn digests(input: &Input, wanted: &[Algorithm]) -> Result<Vec<(Algorithm, Vec<Bits>)>> {
    let mut all = older_digests(input, wanted)?;
    if wanted.contains(&Algorithm::Sha256) {
        all.insert(Algorithm::Sha256, input.digest()?.into());
    }
    Ok(all.into_iter().map(|(algorithm, digits)| (algorithm, vec![bits(&digits)])).collect())
}

fn distinct_bits(hashes: &[String]) -> Vec<Bits> {
    let mut values: Vec<_> = hashes.iter().map(|digits| bits(digits)).collect();
    values.dedup();
    values
}

#[derive(Clone, Copy)]
pub struct Hasher<'a> {
    pub engine: &'a Engine,
    pub wanted: &'a [Algorithm],
}

impl Hasher<'_> {
    fn wants_only_digests(&self) -> bool {
        self.wanted.iter().all(|algorithm| algorithm.is_digest())
    }

    /// Returns whether the picture has parts. It fails for what is no picture.
    fn add_picture(&self, hashed: &mut Hashed, input: &Input) -> Result<bool> {
        if self.wants_only_digests() {
            return self.engine.has_parts(input);
        }
        // The quality comes with any PDQ.
        let pdqs = if self.wanted.contains(&Algorithm::Pdq) { &PDQS[..] } else { &PDQS[1..2] };
        let perceptual = self.engine.perceptual(input, &[&PHASHES, pdqs].concat(), false)?;
        if perceptual.pdq_quality >= Some(MIN_QUALITY) {
            let (phashes, pdqs) = perceptual.values.split_at(PHASHES.len());
            hashed.hashes.extend([(Algorithm::Phash, distinct_bits(phashes)), (Algorithm::Pdq, distinct_bits(pdqs))]);
        } else {
            hashed.is_flat = true;
        }
        Ok(perceptual.has_parts)
    }
}

impl Visitor for Hasher<'_> {
    type Value = Hashed;

    fn visit(&mut self, item: &Item, input: &Input) -> Result<Visited<Hashed>> {
        let mut value = Hashed { is_picture: true, ..Hashed::default() };
        let has_parts = self.add_picture(&mut value, input)?;
        if item.is_stored {
            value.hashes.extend(digests(input, self.wanted)?);
        }
        Ok(Visited { value, has_parts, may_change: false })
    }

    fn visit_bytes(&mut self, item: &Item, input: &Input) -> Result<Option<Visited<Hashed>>> {
        let hashes = if item.is_stored { digests(input, self.wanted)? } else { Vec::new() };
        Ok(Some(Visited { value: Hashed { hashes, ..Hashed::default() }, has_parts: false, may_change: false }))
    }

    fn decodes(&self) -> bool {
        !self.wants_only_digests()
    }

    /// A picture that has to be decoded has no digest, so a list of digests alone has nothing to ask of it.
    fn recall(&mut self, part: &Item) -> Result<Option<Hashed>> {
        Ok((self.wants_only_digests() && !part.is_stored).then(|| Hashed { is_picture: true, ..Hashed::default() }))
    }
}

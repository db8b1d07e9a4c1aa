//! Searches one folder for every picture of another.

use super::recurring::{self, Setting};
use super::{found_file, nearness};
use crate::engine::base::{Deadline, Result};
use crate::engine::file::Match;
use crate::engine::jobs::FoundFile;
use crate::engine::sandbox::Engine;
use crate::engine::store::{IndexedPicture, PictureMatch, ResultKey, Scan};

/// Pictures that are searched for with one pass over the archive's keys.
const AT_ONCE: usize = 128;

/// Places in the archive's list of pictures, each with its match.
type Hits = Vec<(usize, Match)>;

impl Engine {
    fn search_anew(
        &self,
        claims: &Scan,
        archive: &Scan,
        missing: &[usize],
        key: &ResultKey,
        deadline: &Deadline,
    ) -> Result<Vec<Option<Hits>>> {
        let wanted =
            missing.iter().map(|&at| claims.wanted(claims.pictures[at].image.id)).collect::<Result<Vec<_>>>()?;
        let searches: Vec<_> = missing.iter().zip(&wanted).zip(archive.candidates(&wanted)?).collect();
        self.for_all("Searching the archive", &searches, |&((&at, wanted), ref candidates)| {
            if deadline.has_passed() {
                return Ok(None);
            }
            let place = |PictureMatch { picture, likeness }| {
                Some((archive.pictures.binary_search_by_key(&picture.place(), IndexedPicture::place).ok()?, likeness))
            };
            let mut hits: Hits = archive.search(wanted, candidates)?.into_iter().filter_map(place).collect();
            hits.sort_by_key(|(place, likeness)| (nearness(likeness), *place));
            if !archive.index.has_unjudged_pairs() {
                claims.keep(&claims.pictures[at].file, &claims.pictures[at].part, key, &hits)?;
            }
            deadline.note_work();
            Ok(Some(hits))
        })
    }

    /// Gives for each picture of `claims` its copies in `archive`, the nearest first, and then the other exposures of
    /// its scene. One that there was no time to search for gets None.
    pub(crate) fn copies_in(
        &self,
        claims: &Scan,
        archive: &Scan,
        deadline: &Deadline,
    ) -> Result<Vec<Option<Vec<FoundFile>>>> {
        let key = ResultKey { kind: "archive", depends_on: archive.state() };
        let mut all = claims
            .pictures
            .iter()
            .map(|picture| claims.recall(&picture.file, &picture.part, &key))
            .collect::<Result<Vec<Option<Hits>>>>()?;
        let missing: Vec<_> = (0..all.len()).filter(|&at| all[at].is_none()).collect();
        for some in missing.chunks(AT_ONCE).take_while(|_| !deadline.has_passed()) {
            for (&at, hits) in some.iter().zip(self.search_anew(claims, archive, some, &key, deadline)?) {
                all[at] = hits;
            }
        }
        claims
            .pictures
            .iter()
            .zip(all)
            .map(|(picture, hits)| hits.map(|hits| archived(claims, picture, archive, hits)).transpose())
            .collect()
    }
}

/// The files behind the hits for one picture, without furniture.
fn archived(scan: &Scan, picture: &IndexedPicture, archive: &Scan, hits: Hits) -> Result<Vec<FoundFile>> {
    let mut matches = Vec::new();
    for (at, likeness) in hits {
        if let Some(other) = archive.pictures.get(at) {
            matches.push(found_file(archive, other, likeness)?);
        }
    }
    recurring::thin_clips(&mut matches);
    if !matches.is_empty() && Setting::of(scan, picture)?.is_furniture_in(matches.len() + 1) {
        matches.retain(|other| !other.setting.is_furniture_in(usize::MAX));
    }
    Ok(matches)
}

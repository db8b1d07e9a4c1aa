//! Searches one folder for every picture of another.

use super::recurring::{self, Setting};
use super::{FoundFile, found_file, nearness};
use crate::engine::error::Result;
use crate::engine::index::{File, Scan, Topic};
use crate::{Engine, Match};

/// Pictures that are searched for with one pass over the archive's keys.
const AT_ONCE: usize = 128;

/// Places in the archive's list of pictures, each with its match.
type Hits = Vec<(usize, Match)>;

impl Engine {
    fn search_anew(&self, own: &Scan, archive: &Scan, missing: &[usize], topic: &Topic) -> Result<Vec<Hits>> {
        let wanted = missing.iter().map(|&at| own.wanted(own.files[at].1.id)).collect::<Result<Vec<_>>>()?;
        let searches: Vec<_> = missing.iter().zip(&wanted).zip(archive.candidates(&wanted)?).collect();
        self.for_all("Searching the archive", &searches, |&((&at, wanted), ref candidates)| {
            let place = |(file, likeness): (File, Match)| {
                Some((archive.files.binary_search_by_key(&file.0.place(), |own| own.0.place()).ok()?, likeness))
            };
            let mut hits: Hits = archive.search(wanted, candidates)?.into_iter().filter_map(place).collect();
            hits.sort_by_key(|(place, likeness)| (nearness(likeness), *place));
            if archive.catalogue.has_unjudged_pairs() {
                Ok(hits)
            } else {
                own.keep(&own.files[at].0, topic, &hits).map(|()| hits)
            }
        })
    }

    /// For each picture of `own`, its copies in `archive`, the nearest first, and then the other exposures of its scene.
    pub(crate) fn copies_in(&self, own: &Scan, archive: &Scan) -> Result<Vec<Vec<FoundFile>>> {
        let topic = Topic { kind: "archive", state: archive.state() };
        let mut all =
            own.files.iter().map(|file| own.recall(&file.0, &topic)).collect::<Result<Vec<Option<Hits>>>>()?;
        let missing: Vec<_> = (0..all.len()).filter(|&at| all[at].is_none()).collect();
        for some in missing.chunks(AT_ONCE) {
            some.iter().zip(self.search_anew(own, archive, some, &topic)?).for_each(|(&at, hits)| all[at] = Some(hits));
        }
        own.files.iter().zip(all).map(|(file, hits)| archived(own, file, archive, hits.unwrap_or_default())).collect()
    }
}

/// The files behind the hits for one picture, without furniture.
fn archived(scan: &Scan, picture: &File, archive: &Scan, hits: Hits) -> Result<Vec<FoundFile>> {
    let mut matches = Vec::new();
    for (at, likeness) in hits {
        if let Some(file) = archive.files.get(at) {
            matches.push(found_file(archive, file, likeness)?);
        }
    }
    recurring::thin_clips(&mut matches);
    if !matches.is_empty() && Setting::of(scan, picture)?.is_furniture_in(matches.len() + 1) {
        matches.retain(|other| !other.setting.is_furniture_in(usize::MAX));
    }
    Ok(matches)
}

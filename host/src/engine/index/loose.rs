//! Pictures that are kept outside the index, by a job that runs on many machines.

use super::copies::distinct;
use super::database::{Database, NewImage};
use super::linking::{Linked, link};
use super::recovery::failed;
use super::{Catalogue, Collection, File, Image, ImageId, Links, Listed};
use crate::engine::error::{Error, Result};
use crate::{Engine, Input, PartKind};
use cap_std::time::SystemTime;
use serde::{Deserialize, Serialize};
use std::collections::{HashMap, HashSet};
use std::fs::Metadata;
use std::path::{Path, PathBuf};

/// What grouping needs of a picture besides its fingerprint.
#[derive(Deserialize, Serialize)]
struct Particulars {
    image: Image,
    sha256: String,
    part: Option<(String, PartKind)>,
    file_length: u64,
}

/// A picture, as a job passes it around. Only the release that made it can read it.
pub struct Record {
    /// Opaque.
    pub particulars: Vec<u8>,
    /// Packed, for `Engine::match_fingerprints`.
    pub fingerprint: Vec<u8>,
}

/// A picture with what finds its copies.
pub struct Keyed {
    /// What is verified and grouped.
    pub record: Record,
    /// Of its own bytes.
    pub sha256: String,
    /// Those that it is found by.
    pub keys: Vec<u64>,
    /// Those that it seeks with, each with its voter. Voter 0 is the whole picture.
    pub probes: Vec<(u64, u16)>,
}

/// A part's id, with its picture or why there is none.
type KeyedPart = (Option<String>, Result<Keyed, String>);

impl Engine {
    /// What a scan would index of one file.
    #[doc(hidden)]
    pub fn keyed_pictures(&self, file: &Input) -> Result<Vec<KeyedPart>> {
        let mut all = Vec::new();
        self.read_pictures(Ok(file.clone()), &mut |part, found, _| {
            let keyed = |NewImage { image, sha256, print, keys }| {
                let probes = self.keys_of(&[&print])?[0].probes().collect();
                let part = part.and_then(|(id, kind)| Some((id.into(), kind?)));
                let particulars = Particulars { image, sha256: sha256.clone(), part, file_length: file.length() };
                let particulars = postcard::to_stdvec(&particulars).map_err(Error::internal)?;
                Ok::<_, Error>(Keyed { record: Record { particulars, fingerprint: print }, sha256, keys, probes })
            };
            let found = found.map_or_else(|reason| Ok(Err(reason)), |new| keyed(new).map(Ok))?;
            all.push((part.map(|(id, _)| id.into()), found));
            Ok(())
        })?;
        Ok(all)
    }
}

/// A record's name need not be a path on this machine.
fn found_at(path: &Path, length: u64) -> Option<Metadata> {
    path.metadata().ok().filter(|own| own.is_file() && own.len() == length)
}

/// A passing index of some records.
pub struct Records<'a> {
    catalogue: Catalogue<'a>,
    /// In the order of their paths.
    files: Vec<File>,
    /// For each image, the place of one of its files.
    places: HashMap<ImageId, usize>,
}

impl<'a> Records<'a> {
    pub fn new(engine: &'a Engine, records: Vec<(PathBuf, Record)>) -> Result<Self> {
        let (catalogue, mut files) = (Catalogue::new(engine, Database::temporary().map_err(failed)?), Vec::new());
        for (path, Record { particulars, fingerprint: print }) in records {
            let Particulars { image, sha256, part, file_length: length } =
                postcard::from_bytes(&particulars).map_err(|_| Error::invalid("This is no record of this release."))?;
            let new = NewImage { image, sha256, keys: engine.keys_of(&[&print])?[0].posted(), print };
            let modified = found_at(&path, length).and_then(|own| own.modified().ok()).map(SystemTime::from_std);
            let file = Listed { path, part, length, modified, stamp: String::new(), hard_links: Vec::new() };
            files.push((file, catalogue.change(|database| database.add_image(&new, &[]))?));
        }
        files.sort_by(|a, b| a.0.place().cmp(&b.0.place()));
        let places = files.iter().enumerate().map(|(at, (_, image))| (image.id, at)).collect();
        Ok(Self { catalogue, files, places })
    }

    pub fn links(&self) -> Result<Links> {
        let (images, _) = distinct(self.files.iter().map(|file| file.1.id).collect());
        let linked = link(self, &images, (&Linked::default(), &HashSet::new()), 0, |_| Ok(()))?;
        Ok(Links { copies: linked.pairs(), scenes: linked.scenes, files: self.files.clone() })
    }
}

impl Collection for Records<'_> {
    fn catalogue(&self) -> &Catalogue<'_> {
        &self.catalogue
    }

    fn folder(&self) -> &Path {
        Path::new("")
    }

    fn open_whole(&self, file: &Listed) -> Result<Option<Input>> {
        found_at(&file.path, file.length).map(|_| Input::open(&file.path)).transpose()
    }

    fn file_with(&self, image: ImageId) -> Result<Option<File>> {
        Ok(self.places.get(&image).map(|&at| self.files[at].clone()))
    }

    fn pictures_in(&self, file: &Listed) -> Result<Vec<File>> {
        let first = self.files.partition_point(|(other, _)| other.path < file.path);
        Ok(self.files[first..].iter().take_while(|(other, _)| other.path == file.path).cloned().collect())
    }
}

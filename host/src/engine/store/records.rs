//! Pictures that are kept outside the index, by a job that runs on many machines.

use super::access::failed;
use super::copies::distinct;
use super::database::{Database, NewImage};
use super::linking::{Linked, link};
use super::picture::sort_by_place;
use crate::engine::base::{Error, Input, PartId, Result};
use crate::engine::contents::{FolderFile, PartKind, RemarkKind};
use crate::engine::sandbox::Engine;
use crate::engine::store::{Collection, Image, ImageId, Index, IndexedPicture, Links};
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
    part: PartId,
    kind: PartKind,
    file_length: u64,
}

/// A picture, as a job passes it around. Only the release that made it can read it.
pub struct Record {
    /// These bytes are opaque.
    pub particulars: Vec<u8>,
    /// It is packed, and `Engine::match_fingerprints` takes it.
    pub fingerprint: Vec<u8>,
}

/// A picture with what finds its copies.
pub struct Keyed {
    /// This is what is verified and grouped.
    pub record: Record,
    /// This is the digest of its own bytes.
    pub sha256: String,
    /// It is found by these keys.
    pub keys: Vec<u64>,
    /// It seeks with these keys, each with its voter. Voter 0 is the whole picture.
    pub probes: Vec<(u64, u16)>,
}

/// A part's id, with its picture or why there is none.
type KeyedPart = (Option<String>, Result<Keyed, String>);

impl Engine {
    /// Gives what a scan would index of one file.
    #[doc(hidden)]
    pub fn keyed_pictures(&self, file: &Input) -> Result<Vec<KeyedPart>> {
        let contents =
            self.fingerprint_contents(Ok(file.clone()), |item, NewImage { image, sha256, print, keys }, _| {
                let probes = self.keys_of(&[&print])?[0].probes().collect();
                let particulars = Particulars {
                    image,
                    sha256: sha256.clone(),
                    part: item.part.clone(),
                    kind: item.kind,
                    file_length: file.length(),
                };
                let particulars = postcard::to_stdvec(&particulars).map_err(Error::internal)?;
                Ok(Keyed { record: Record { particulars, fingerprint: print }, sha256, keys, probes })
            })?;
        let pictures = contents.items.into_iter().map(|(item, keyed)| (item.part.shown(), Ok(keyed)));
        let skipped =
            contents.remarks.into_iter().filter(|remark| remark.is_gap() || remark.kind == RemarkKind::NoPicture);
        Ok(pictures.chain(skipped.map(|remark| (remark.part.shown(), Err(remark.text)))).collect())
    }
}

/// A record's name need not be a path on this machine.
fn file_at(path: &Path, length: u64) -> Option<Metadata> {
    path.metadata().ok().filter(|metadata| metadata.is_file() && metadata.len() == length)
}

/// A passing index of some records.
pub struct Records<'a> {
    index: Index<'a>,
    /// They are in the order of their paths.
    pictures: Vec<IndexedPicture>,
    /// For each image, the place of one of its files.
    places: HashMap<ImageId, usize>,
}

impl<'a> Records<'a> {
    pub fn new(engine: &'a Engine, records: Vec<(PathBuf, Record)>) -> Result<Self> {
        let (index, mut pictures) = (Index::new(engine, Database::temporary().map_err(failed)?), Vec::new());
        for (path, Record { particulars, fingerprint: print }) in records {
            let Particulars { image, sha256, part, kind, file_length: length } =
                postcard::from_bytes(&particulars).map_err(|_| Error::invalid("This is no record of this release."))?;
            let new = NewImage { image, sha256, keys: engine.keys_of(&[&print])?[0].posted(), print };
            let modified =
                file_at(&path, length).and_then(|metadata| metadata.modified().ok()).map(SystemTime::from_std);
            let file = FolderFile { path, length, modified, stamp: String::new(), hard_links: Vec::new() };
            let image = index.change(|database| database.add_image(&new, &[]))?;
            pictures.push(IndexedPicture { file, part, kind, image });
        }
        sort_by_place(&mut pictures);
        let places = pictures.iter().enumerate().map(|(at, picture)| (picture.image.id, at)).collect();
        Ok(Self { index, pictures, places })
    }

    pub fn links(&self) -> Result<Links> {
        let (images, _) = distinct(self.pictures.iter().map(|picture| picture.image.id).collect());
        let linked = link(self, &images, &Linked::default(), &HashSet::new(), 0, |_| Ok(()))?;
        Ok(Links { copies: linked.pairs(), scenes: linked.scenes, pictures: self.pictures.clone() })
    }
}

impl Collection for Records<'_> {
    fn index(&self) -> &Index<'_> {
        &self.index
    }

    fn folder(&self) -> &Path {
        Path::new("")
    }

    fn open_whole(&self, file: &FolderFile) -> Result<Option<Input>> {
        file_at(&file.path, file.length).map(|_| Input::open(&file.path)).transpose()
    }

    fn picture_with(&self, image: ImageId) -> Result<Option<IndexedPicture>> {
        Ok(self.places.get(&image).map(|&at| self.pictures[at].clone()))
    }

    fn pictures_in(&self, file: &FolderFile) -> Result<Vec<IndexedPicture>> {
        let first = self.pictures.partition_point(|other| other.file.path < file.path);
        Ok(self.pictures[first..].iter().take_while(|other| other.file.path == file.path).cloned().collect())
    }
}

//! A folder as the index knows it, brought up to date.

use super::collection::read_sent;
use super::database::{Entry, StoredContents};
use super::matcher::MATCHER_VERSION;
use super::members::Members;
use super::picture::sort_by_place;
use super::reading::is_current_stamp;
use crate::engine::base::{Deadline, Error, Input, PartId, Result};
use crate::engine::contents::{Account, Folder, FolderFile, Remark, RemarkKind, ScanCounts, Tree, Unlisted, unopened};
use crate::engine::sandbox::readers_digest;
use crate::engine::store::{Collection, Image, ImageId, Index, IndexAccess, IndexedPicture, ResultKey};
use sha2::{Digest, Sha256};
use std::collections::HashSet;
use std::path::{Path, PathBuf, is_separator};
use std::sync::atomic::Ordering::Relaxed;

/// A folder as it is now, or as the index last saw it.
pub struct Scan<'a> {
    pub index: Index<'a>,
    pub folder: &'a Folder,
    /// This is its real path and a separator, which start the key of every file in it.
    pub(super) key: Vec<u8>,
    /// These are all files, whatever they hold, in the order of their paths. Without a walk there are none, and no `pictures`.
    pub files: Vec<FolderFile>,
    pub pictures: Vec<IndexedPicture>,
    pub(super) members: Members,
    /// Each stands with the path of its file below the folder, and those of one file stand together.
    pub remarks: Vec<(PathBuf, Remark)>,
    pub(super) unlisted: Vec<Unlisted>,
    pub(super) left_out: Vec<PathBuf>,
    /// This says why deleted files may still have traces in the index, if they may.
    pub(super) rewrite_failure: Option<String>,
    /// This counts the files that were read for this scan.
    pub read: usize,
    index_failure: Option<String>,
}

pub fn key_of_folder(real: &Path) -> Vec<u8> {
    real.join("").into_os_string().into_encoded_bytes()
}

impl<'a> Scan<'a> {
    fn new(access: &IndexAccess<'a>, folder: &'a Folder, tree: Tree) -> Result<Self> {
        Ok(Self {
            index: access.open()?,
            folder,
            key: key_of_folder(&folder.real),
            files: tree.files,
            pictures: Vec::new(),
            members: Members::of(&[]),
            remarks: Vec::new(),
            unlisted: tree.unlisted,
            rewrite_failure: None,
            left_out: tree.left_out,
            read: 0,
            index_failure: access.failure.clone(),
        })
    }

    fn listed(access: &IndexAccess<'a>, folder: &'a Folder) -> Result<Self> {
        let scan = Self::new(access, folder, Tree::of(folder).map_err(unopened)?)?;
        scan.record_listing()?;
        Ok(scan)
    }

    /// Lists the folder, and reads no file.
    pub fn unread(access: &IndexAccess<'a>, folder: &'a Folder) -> Result<Self> {
        let mut scan = Self::listed(access, folder)?;
        scan.finish_erasing()?;
        Ok(scan)
    }

    fn walked(
        access: &IndexAccess<'a>,
        folder: &'a Folder,
        is_enough: fn(&Image) -> bool,
        deadline: &Deadline,
    ) -> Result<Self> {
        let mut scan = Self::listed(access, folder)?;
        scan.update(is_enough, deadline)?;
        scan.finish_erasing()?;
        sort_by_place(&mut scan.pictures);

        scan.members = Members::of(&scan.pictures);
        Ok(scan)
    }

    /// Lists the folder, and reads what is new, changed or outdated. A file that is not begun by the deadline is left.
    pub fn of(access: &IndexAccess<'a>, folder: &'a Folder, deadline: &Deadline) -> Result<Self> {
        Self::walked(access, folder, |image| !image.is_outdated, deadline)
    }

    /// Scans for finding copies. An outdated image is read only once it has one, and the folder may ask for no walk at all.
    pub fn for_copies(access: &IndexAccess<'a>, folder: &'a Folder, deadline: &Deadline) -> Result<Self> {
        if !folder.is_as_indexed || access.failure.is_some() {
            return Self::walked(access, folder, |_| true, deadline);
        }
        let mut scan = Self::new(access, folder, Tree::default())?;
        scan.take_as_stored()?;
        if scan.picture_count() == 0 && scan.remarks.iter().all(|(_, remark)| remark.kind == RemarkKind::Pending) {
            let message = "The index holds nothing of this folder, so it has to be scanned once.";
            return Err(Error::invalid(message).about("rescan", None));
        }
        Ok(scan)
    }

    pub(super) fn key_of(&self, path: &Path) -> Vec<u8> {
        [&self.key, path.as_os_str().as_encoded_bytes()].concat()
    }

    fn add(&mut self, file: &FolderFile, contents: StoredContents) {
        for Entry { part, kind, image } in contents.pictures {
            self.pictures.push(IndexedPicture { file: file.clone(), part, kind, image });
        }
        self.remarks.extend(contents.remarks.into_iter().map(|remark| (file.path.clone(), remark)));
    }

    /// Tells the keys of what this call merely leaves out, which is kept for the next.
    pub(super) fn left_out_test(&self) -> impl Fn(&[u8]) -> bool + use<> {
        let left_out: HashSet<_> = self.left_out.iter().map(|path| self.key_of(path)).collect();
        move |key| {
            let mut ends = (0..=key.len()).filter(|&at| key.get(at).is_none_or(|&byte| is_separator(byte.into())));
            ends.any(|end| left_out.contains(&key[..end]))
        }
    }

    fn update(&mut self, is_enough: fn(&Image) -> bool, deadline: &Deadline) -> Result<()> {
        let mut known = self.index.with(|database| database.files_below(&self.key))?;
        let (files, mut unread, mut outdated) = (std::mem::take(&mut self.files), Vec::new(), Vec::new());
        for file in &files {
            let key = self.key_of(&file.path);
            match known.remove(&key) {
                Some(stored)
                    if is_current_stamp(&stored.stamp, file)
                        && stored.pictures.iter().all(|entry| is_enough(&entry.image)) =>
                {
                    self.add(file, stored)
                }
                stored => {
                    outdated.extend(stored.is_none_or(|stored| !stored.is_only_pending()).then_some(key));
                    unread.push(file);
                }
            }
        }
        if !outdated.is_empty() {
            self.index.change(|database| {
                outdated.iter().try_for_each(|key| database.clear(key).and_then(|()| database.note_unread(key, None)))
            })?;
        }
        let read = self.index.engine.for_all("Reading images", &unread, |file| {
            let contents = (!deadline.has_passed()).then(|| self.read_file(file)).transpose();
            deadline.note_work();
            contents
        })?;
        self.read = read.iter().flatten().count();
        for (file, contents) in unread.into_iter().zip(read) {
            match contents {
                Some(contents) => self.add(file, contents),
                None => self.remarks.push((file.path.clone(), Remark::left(&PartId::WHOLE))),
            }
        }
        self.files = files;
        Ok(())
    }

    /// Gives the files that there was no time to read.
    pub fn left(&self) -> impl Iterator<Item = &PathBuf> {
        self.remarks.iter().filter(|(_, remark)| remark.kind == RemarkKind::Pending).map(|(path, _)| path)
    }

    fn picture_count(&self) -> usize {
        match self.members {
            Members::Walked(_) => self.pictures.len(),
            Members::Stored { pictures, .. } => pictures,
        }
    }

    /// Gives what there is to say of the files so far.
    pub fn account(&self) -> Account {
        let mut account = Account { left_out_count: self.left_out.len(), ..Account::default() };
        for Unlisted { path, reason } in &self.unlisted {
            account.add(&self.folder.given.join(path), Remark::new(&PartId::WHOLE, RemarkKind::Gap, reason));
        }
        for (path, remark) in &self.remarks {
            account.add(&self.folder.given.join(path), remark.clone());
        }
        account
    }

    fn has_lost_a_match(&self) -> bool {
        matches!(&self.members, Members::Stored { has_changed, .. } if has_changed.load(Relaxed))
    }

    /// Says whether every pair that came up could be judged. If not, the warnings say why.
    pub fn has_judged_all(&self) -> bool {
        !self.has_lost_a_match() && !self.index.has_unjudged_pairs()
    }

    pub fn counts(&self) -> ScanCounts {
        self.account().into_counts(self.picture_count(), self.read, self.has_judged_all())
    }

    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        if let Some(cause) = &self.index_failure {
            warnings.push(format!(
                "The index in IMAGE_FORENSICS_CACHE_DIR cannot be used ({cause}), so every scan reads every file."
            ));
        }
        if self.has_lost_a_match() {
            warnings.push("A file that matched has changed or is gone since the last scan, and is left out.".into());
        }
        warnings.extend(self.rewrite_failure.clone().into_iter().chain(self.index.warning()));
        warnings
    }

    /// Gives a key that changes whenever the results of a search in it could.
    pub fn state(&self) -> String {
        let mut digest = Sha256::new_with_prefix(MATCHER_VERSION);
        for picture in &self.pictures {
            digest.update(picture.file.path.as_os_str().as_encoded_bytes());
            digest.update(picture.part.as_str());
            digest.update(picture.image.id.to_le_bytes());
        }
        hex::encode(digest.finalize())
    }
}

impl Collection for Scan<'_> {
    fn index(&self) -> &Index<'_> {
        &self.index
    }

    fn folder(&self) -> &Path {
        &self.folder.given
    }

    fn open_whole(&self, file: &FolderFile) -> Result<Option<Input>> {
        self.folder.bare_file(&file.path).map(Some)
    }

    fn picture_with(&self, image: ImageId) -> Result<Option<IndexedPicture>> {
        // A file of its own is quicker to open than a part.
        Ok(self.pictures_with(&HashSet::from([image]))?.into_iter().min_by_key(|picture| !picture.part.is_whole()))
    }

    fn pictures_in(&self, file: &FolderFile) -> Result<Vec<IndexedPicture>> {
        let stored = self.index.with(|database| database.pictures_at(&self.key_of(&file.path)))?;
        Ok(stored
            .into_iter()
            .map(|Entry { part, kind, image }| IndexedPicture { file: file.clone(), part, kind, image })
            .collect())
    }

    fn sent(&self, picture: &IndexedPicture) -> Result<Option<i64>> {
        let key = ResultKey { kind: "sent", depends_on: readers_digest() };
        if let Some(known) = self.recall(&picture.file, &picture.part, &key)? {
            return Ok(known);
        }
        let sent = read_sent(self, picture)?;
        self.keep(&picture.file, &picture.part, &key, &sent)?;
        Ok(sent)
    }
}

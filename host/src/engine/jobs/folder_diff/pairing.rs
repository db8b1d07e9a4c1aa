//! Says which file of one folder is compared with which of the other.

use crate::engine::base::Result;
use crate::engine::contents::{Folder, FolderFile, Tree, unopened};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Playwright saves the two sides of a failed comparison under one name with these endings, before the extension.
const ENDINGS: [&str; 2] = ["-expected", "-actual"];

/// These are the files that stand under one name.
#[derive(Default)]
pub struct Pair {
    /// Each has its path below its folder, if that folder has it.
    pub files: [Option<PathBuf>; 2],
    /// This says why one of them is no file that can be read.
    pub problem: Option<String>,
}

#[derive(Default)]
pub struct Pairing {
    pub pairs: BTreeMap<PathBuf, Pair>,
    pub left_out_count: usize,
}

/// Gives `shot.png` for `shot-actual.png`.
fn without_ending(path: &Path, ending: &str) -> Option<PathBuf> {
    let stem = path.file_stem()?.to_str()?.strip_suffix(ending)?;
    Some(path.with_file_name(stem).with_added_extension(path.extension()?))
}

impl Pairing {
    /// Pairs by path.
    fn add_side(&mut self, side: usize, tree: Tree) {
        self.left_out_count += tree.left_out.len();
        let files = tree.files.into_iter().flat_map(FolderFile::into_paths).map(|path| (path, None));
        for (path, problem) in files.chain(tree.unlisted.into_iter().map(|entry| (entry.path, Some(entry.reason)))) {
            let pair = self.pairs.entry(path.clone()).or_default();
            (pair.files[side], pair.problem) = (Some(path), pair.problem.take().or(problem));
        }
    }

    /// Takes out the first folder's expected files and the second's actual ones, and pairs them under their common name.
    fn take_playwright_pairs(&mut self, is_wanted: impl Fn(&Pair) -> bool) -> BTreeMap<PathBuf, Pair> {
        let mut renamed = BTreeMap::<_, Pair>::new();
        for (side, ending) in ENDINGS.into_iter().enumerate() {
            let has_ending = |path: &PathBuf, pair: &mut Pair| {
                pair.files[side].is_some() && is_wanted(pair) && without_ending(path, ending).is_some()
            };
            for (path, taken) in self.pairs.extract_if(.., has_ending) {
                let pair = renamed.entry(without_ending(&path, ending).unwrap_or_default()).or_default();
                (pair.files[side], pair.problem) = (Some(path), pair.problem.take().or(taken.problem));
            }
        }
        renamed
    }

    /// A folder of results also holds Playwright's own diffs, videos and traces, which are left out.
    fn within_one_folder(mut self) -> Self {
        self.left_out_count /= 2;
        let results = self.take_playwright_pairs(|_| true);
        if !results.is_empty() {
            self.left_out_count += self.pairs.extract_if(.., |_, pair| pair.problem.is_none()).count();
            self.pairs.extend(results);
        }
        self
    }

    /// A file with one of Playwright's endings keeps its name unless the other folder has its counterpart.
    fn across_two_folders(mut self) -> Self {
        for (name, pair) in self.take_playwright_pairs(|pair| pair.files.contains(&None)) {
            if pair.files.contains(&None) || self.pairs.contains_key(&name) {
                for (side, path) in pair.files.into_iter().enumerate().filter_map(|(side, path)| Some((side, path?))) {
                    let alone = self.pairs.entry(path.clone()).or_default();
                    (alone.files[side], alone.problem) = (Some(path), pair.problem.clone());
                }
            } else {
                self.pairs.insert(name, pair);
            }
        }
        self
    }

    pub fn of(folders: [&Folder; 2]) -> Result<Self> {
        let mut pairing = Self::default();
        for (side, folder) in folders.into_iter().enumerate() {
            pairing.add_side(side, Tree::of(folder).map_err(unopened)?);
        }
        Ok(if folders[0].real == folders[1].real { pairing.within_one_folder() } else { pairing.across_two_folders() })
    }
}

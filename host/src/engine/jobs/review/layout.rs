//! Says which claim a file belongs to, and notices a folder whose claims seem to lie deeper.

use crate::engine::jobs::{Group, ReviewedFile};
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

/// One shot can give several of these: a RAW file beside its JPEG, or a Live Photo beside its clip.
const CAMERA_FILES: &str = "jpg jpeg heic heif mov dng cr2 cr3 nef arw raf rw2 orf pef";

pub fn below<'a>(folder: &Path, file: &'a Path) -> &'a Path {
    file.strip_prefix(folder).unwrap_or(file)
}

/// Counts the folders between `folder` and one of its files.
fn depth(folder: &Path, file: &Path) -> usize {
    below(folder, file).iter().count().saturating_sub(1)
}

pub fn is_loose(folder: &Path, file: &Path) -> bool {
    depth(folder, file) == 0
}

/// Gives the claim's path below `folder`. That is a top-level subfolder, or else the file itself, together with what the
/// camera has saved of the same shot.
pub fn claim(folder: &Path, file: &Path) -> PathBuf {
    let first = Path::new(below(folder, file).iter().next().unwrap_or_default());
    let is_of_camera =
        |extension: &std::ffi::OsStr| CAMERA_FILES.split(' ').any(|known| extension.eq_ignore_ascii_case(known));
    if is_loose(folder, file) && first.extension().is_some_and(is_of_camera) {
        first.with_extension("*")
    } else {
        first.into()
    }
}

/// Gives the subfolder of a claim that a file lies in.
fn inner_folder(folder: &Path, file: &Path) -> Option<PathBuf> {
    (depth(folder, file) >= 2).then(|| below(folder, file).iter().take(2).collect())
}

/// Says whether some claim has these files in several of its own subfolders.
fn spans_inner_folders<'a>(folder: &Path, files: impl Iterator<Item = &'a PathBuf>) -> bool {
    let mut by_claim = HashMap::<_, HashSet<_>>::new();
    for file in files {
        by_claim.entry(claim(folder, file)).or_default().extend(inner_folder(folder, file));
    }
    by_claim.values().any(|inner| inner.len() > 1)
}

/// A folder looks one level too high if all its subfolders' pictures lie deeper still, and either there is only one
/// such subfolder or the same picture recurs within one.
pub fn is_too_high(folder: &Path, rows: &[ReviewedFile], groups: &[Group]) -> bool {
    let filed = || rows.iter().map(|row| &row.path).filter(|path| !is_loose(folder, path));
    let claims: HashSet<_> = filed().map(|path| claim(folder, path)).collect();
    let recurs = |group: &Group| spans_inner_folders(folder, group.files.iter().map(|file| &file.path));
    let is_alone = claims.len() == 1 && spans_inner_folders(folder, filed());
    is_alone || filed().all(|path| depth(folder, path) >= 2) && groups.iter().any(recurs)
}

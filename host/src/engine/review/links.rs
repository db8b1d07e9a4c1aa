//! What ties the claims of a folder to each other and to an archive: the same picture, and the same camera.

use super::{CopyPlace, Flag, ReviewedFile, SharedCamera};
use crate::{FoundFile, Group, Size, Verdict, Weight};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

/// Listed for one picture.
const MAX_COPIES: usize = 5;

/// The top-level subfolder that a file of `folder` lies in.
pub fn claim<'a>(folder: &Path, file: &'a Path) -> Option<&'a OsStr> {
    file.strip_prefix(folder).ok()?.parent()?.iter().next()
}

/// `link` is the file whose match joins the two, and `is_own` whether that is the picture under review.
fn place(copy: &FoundFile, link: Option<(&FoundFile, bool)>, in_archive: bool) -> CopyPlace {
    let likeness = link.filter(|(file, _)| file.link.via.is_none()).map(|(file, is_own)| (&file.link.likeness, is_own));
    let shared = likeness.filter(|(own, _)| own.verdict == Verdict::Partial).and_then(|(own, is_own)| {
        let (a, b) = own.region_a.zip(own.region_b)?;
        Some(if is_own { [b, a] } else { [a, b] })
    });
    CopyPlace {
        path: copy.path.clone(),
        part: copy.part.clone(),
        verdict: likeness.map(|(own, _)| own.verdict),
        in_archive,
        size: Size { width: copy.width, height: copy.height },
        shared,
    }
}

fn reused(summary: &str) -> Flag {
    let innocent = "One person may send a picture twice, and one event may give rise to two claims.";
    let other_explanations = vec![innocent.into()];
    Flag { other_explanations, ..Flag::new("reused", "Re-used picture", Weight::Strong, summary.into()) }
}

impl ReviewedFile {
    fn add_copies(&mut self, count: usize, copies: impl Iterator<Item = CopyPlace>) {
        self.copy_count += count;
        self.copies.extend(copies.take(MAX_COPIES - self.copies.len()));
    }

    pub(crate) fn is_reused(&self) -> bool {
        self.flags.iter().any(|flag| flag.check == "reused")
    }

    pub(super) fn add_archived(&mut self, copies: &[FoundFile]) {
        self.add_copies(copies.len(), copies.iter().map(|copy| place(copy, Some((copy, false)), true)));
        self.flags.extend((!copies.is_empty()).then(|| reused("The archive holds a copy of it.")));
    }
}

fn group_flag(group: &Group) -> Flag {
    match group.has_evidence {
        true => reused("A likelier original lies in another subfolder."),
        false => reused("Another subfolder holds the same picture, and nothing tells which came first."),
    }
}

pub fn add_groups(rows: &mut [ReviewedFile], groups: &[Group], folder: &Path) {
    let places: HashMap<_, _> =
        rows.iter().enumerate().map(|(at, row)| ((row.path.clone(), row.part.clone()), at)).collect();
    // A file that lies in no subfolder stands alone.
    let home = |file: &FoundFile| claim(folder, &file.path).map_or(file.path.clone(), PathBuf::from);
    for group in groups {
        let (best, mut by_home) = (&group.files[0], HashMap::<_, Vec<&FoundFile>>::new());
        group.files.iter().for_each(|file| by_home.entry(home(file)).or_default().push(file));
        for (own_home, files) in &by_home {
            let others: Vec<_> = group.files.iter().filter(|file| home(file) != *own_home).take(MAX_COPIES).collect();
            for &file in files {
                let Some(row) = places.get(&(file.path.clone(), file.part.clone())).map(|&at| &mut rows[at]) else {
                    continue;
                };
                let copies = others.iter().map(|&copy| match () {
                    () if std::ptr::eq(copy, best) => place(copy, Some((file, true)), false),
                    () => place(copy, std::ptr::eq(file, best).then_some((copy, false)), false),
                });
                row.add_copies(group.files.len() - files.len(), copies);
                let claims = claim(folder, &file.path).zip(claim(folder, &best.path));
                if claims.is_some_and(|(own, other)| own != other) && !row.is_reused() {
                    row.flags.insert(0, group_flag(group));
                }
            }
        }
    }
}

/// The camera and its serial number. A re-used picture brings them along, which says nothing more.
fn camera(row: &ReviewedFile) -> Option<(Option<String>, String)> {
    // Some firmware writes the same run of one digit, or of all digits, into every body.
    let is_real = |serial: &&String| {
        !serial.trim_start_matches(serial.chars().next().unwrap_or('0')).is_empty() && !"01234567890".contains(*serial)
    };
    let serial = row.capture.serial_number.as_ref().filter(is_real).filter(|_| !row.is_reused())?;
    Some((row.capture.camera.clone(), serial.clone()))
}

/// Flags the pictures of each camera that several subfolders have, and returns those cameras.
pub fn add_cameras(rows: &mut [ReviewedFile], folder: &Path) -> Vec<SharedCamera> {
    let mut claims = BTreeMap::<_, BTreeSet<PathBuf>>::new();
    for (camera, claim) in rows.iter().filter_map(|row| camera(row).zip(claim(folder, &row.path))) {
        claims.entry(camera).or_default().insert(folder.join(claim));
    }
    claims.retain(|_, folders| folders.len() > 1);
    for row in rows {
        if let Some(folders) = camera(row).and_then(|camera| claims.get(&camera)) {
            let summary = format!(
                "Its camera's serial number is in {} subfolders, as an assessor's would be too.",
                folders.len()
            );
            row.flags.push(Flag::new("shared_camera", "One camera in several claims", Weight::Weak, summary));
        }
    }
    let shared = |((camera, serial_number), folders): (_, BTreeSet<_>)| SharedCamera {
        camera,
        serial_number,
        folder_count: folders.len(),
        folders: folders.into_iter().take(MAX_COPIES).collect(),
    };
    claims.into_iter().map(shared).collect()
}

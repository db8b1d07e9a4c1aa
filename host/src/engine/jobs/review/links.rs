//! What ties the claims of a folder to each other and to an archive: the same picture, scene or camera.

use super::layout::claim;
use crate::engine::base::{Result, Size};
use crate::engine::file::{Match, Verdict, Weight};
use crate::engine::jobs::duplicates::found_file;
use crate::engine::jobs::{CopyPlace, Flag, FoundFile, Group, ReviewedFile, SharedCamera};
use crate::engine::store::{Pair, Scan};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

/// Listed for one picture.
pub const MAX_COPIES: usize = 5;

/// `link` is the file whose match joins the two, and `is_reviewed` whether that is the picture under review.
fn place(copy: &FoundFile, link: Option<(&FoundFile, bool)>, in_archive: bool) -> CopyPlace {
    let likeness =
        link.filter(|(file, _)| file.link.via.is_none()).map(|(file, is_reviewed)| (&file.link.likeness, is_reviewed));
    let shared =
        likeness.filter(|(matched, _)| matched.verdict == Verdict::Partial).and_then(|(matched, is_reviewed)| {
            let (a, b) = matched.region_a.zip(matched.region_b)?;
            Some(if is_reviewed { [b, a] } else { [a, b] })
        });
    let verdict = likeness.map(|(matched, _)| matched.verdict);
    let size = Size { width: copy.width, height: copy.height };
    CopyPlace { size, shared, ..CopyPlace::new(copy.path.clone(), copy.part.clone(), verdict, in_archive) }
}

pub fn reused(summary: &str) -> Flag {
    let innocent = "One person may send a picture twice, and one event may give rise to two claims.";
    let other_explanations = vec![innocent.into()];
    Flag { other_explanations, ..Flag::new("reused", "Re-used picture", Weight::Strong, summary.into()) }
}

impl ReviewedFile {
    pub(super) fn add_copies(&mut self, count: usize, copies: impl Iterator<Item = CopyPlace>) {
        self.copy_count += count;
        self.copies.extend(copies.take(MAX_COPIES - self.copies.len()));
    }

    pub(crate) fn is_reused(&self) -> bool {
        self.flags.iter().any(|flag| flag.check == "reused")
    }

    /// `matches` are the archive's copies of the picture, and its other exposures of the same scene.
    pub(super) fn add_archived(&mut self, matches: &[FoundFile]) {
        let places = matches.iter().map(|other| place(other, Some((other, false)), true));
        let (copies, scenes): (Vec<_>, Vec<_>) = places.partition(|other| other.verdict.is_some_and(Verdict::is_copy));
        if !copies.is_empty() {
            self.flags.push(reused("The archive holds a copy of it."));
        }
        self.add_copies(copies.len(), copies.into_iter());
        self.same_scene.extend(scenes.into_iter().take(MAX_COPIES));
    }
}

/// How another file of a group relates to this one. Only matches to the best copy were measured.
fn place_in_group(file: &FoundFile, other: &FoundFile, best: &FoundFile) -> CopyPlace {
    if file.image == other.image {
        CopyPlace { verdict: Some(Verdict::Identical), ..place(other, None, false) }
    } else if other.image == best.image {
        place(other, Some((file, true)), false)
    } else {
        place(other, (file.image == best.image).then_some((other, false)), false)
    }
}

/// `firsts` are the claims that hold a file which may have come first. A tie flags all of them alike.
fn group_flag(file: &FoundFile, its_claim: &Path, firsts: &BTreeSet<PathBuf>) -> Option<Flag> {
    if firsts.iter().all(|first| first == its_claim) {
        None
    } else if file.may_be_first {
        Some(reused("Another claim holds the same picture, and nothing tells which came first."))
    } else {
        Some(reused("A likelier original lies in another claim."))
    }
}

pub fn add_groups(rows: &mut [ReviewedFile], groups: &[Group], folder: &Path) {
    let places: HashMap<_, _> =
        rows.iter().enumerate().map(|(at, row)| ((row.path.clone(), row.part.clone()), at)).collect();
    let home = |file: &FoundFile| claim(folder, &file.path);
    for group in groups {
        let firsts = group.files.iter().filter(|file| file.may_be_first).map(home);
        let (firsts, mut by_claim) = (firsts.collect(), HashMap::<_, Vec<&FoundFile>>::new());
        for file in group.files.iter() {
            by_claim.entry(home(file)).or_default().push(file);
        }
        for (its_claim, files) in &by_claim {
            let others: Vec<_> = group.files.iter().filter(|file| home(file) != *its_claim).take(MAX_COPIES).collect();
            for &file in files {
                let Some(row) = places.get(&(file.path.clone(), file.part.clone())).map(|&at| &mut rows[at]) else {
                    continue;
                };
                let copies = others.iter().map(|&other| {
                    let is_original = std::ptr::eq(other, &group.files[0]) && !file.may_be_first;
                    let original_because = if is_original { group.best_because.clone() } else { Vec::new() };
                    CopyPlace { original_because, ..place_in_group(file, other, &group.files[0]) }
                });
                row.add_copies(group.files.len() - files.len(), copies);
                if let Some(flag) = group_flag(file, its_claim, &firsts).filter(|_| !row.is_reused()) {
                    row.flags.insert(0, flag);
                }
            }
        }
    }
}

/// Names in words each copy that has a row of its own.
pub fn add_labels(rows: &mut [ReviewedFile]) {
    let labels: HashMap<_, _> =
        rows.iter().filter_map(|row| Some(((row.path.clone(), row.part.clone()), row.label.clone()?))).collect();
    for place in rows.iter_mut().flat_map(|row| row.copies.iter_mut().chain(&mut row.same_scene)) {
        place.label = labels.get(&(place.path.clone(), place.part.clone())).cloned();
    }
}

fn same_scene_flag() -> Flag {
    let summary = "Another claim shows the same place or thing in a different exposure.";
    let innocent = "A garage's yard, a gate camera or an assessor's table recurs in honest claims.";
    Flag {
        other_explanations: vec![innocent.into()],
        ..Flag::new("same_scene", "Same scene", Weight::Weak, summary.into())
    }
}

/// Notes the pairs that lie in two claims, and flags each row that has one there or in the archive. The rows are
/// those of the scan's pictures, in their order.
pub fn add_scenes(rows: &mut [ReviewedFile], scan: &Scan, scenes: &[Pair]) -> Result<()> {
    let mut by_image = HashMap::<_, Vec<usize>>::new();
    for (at, picture) in scan.pictures.iter().enumerate() {
        by_image.entry(picture.image.id).or_default().push(at);
    }
    let claim_at = |at: usize| claim(Path::new(""), &scan.pictures[at].file.path);
    // The ids of images follow the order in which threads read them, so the pairs are put in the order of the paths.
    let mut pairs: Vec<_> = scenes.iter().flat_map(|&(a, b)| [(a, b), (b, a)]).collect();
    pairs.sort_by_key(|(_, other_image)| by_image.get(other_image).map(|places| places[0]));
    for (image, other_image) in pairs {
        let Some((places, others)) = by_image.get(&image).zip(by_image.get(&other_image)) else { continue };
        for &at in places {
            let elsewhere = others.iter().find(|&&other| claim_at(other) != claim_at(at));
            let Some(&other) = elsewhere.filter(|_| rows[at].same_scene.len() < MAX_COPIES) else { continue };
            let other = found_file(scan, &scan.pictures[other], Match::unmeasured(Verdict::Different))?;
            if !other.is_furniture() {
                rows[at].same_scene.push(place(&other, Some((&other, false)), false));
            }
        }
    }
    // A picture that is re-used brings its scene along, which says nothing more.
    for row in rows.iter_mut().filter(|row| !row.same_scene.is_empty() && !row.is_reused()) {
        row.flags.push(same_scene_flag());
    }
    Ok(())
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

/// Flags the pictures of each camera that several claims have, and returns those cameras.
pub fn add_cameras(rows: &mut [ReviewedFile], folder: &Path) -> Vec<SharedCamera> {
    let mut claims = BTreeMap::<_, BTreeSet<PathBuf>>::new();
    for (camera, claim) in rows.iter().filter_map(|row| camera(row).zip(Some(claim(folder, &row.path)))) {
        claims.entry(camera).or_default().insert(folder.join(claim));
    }
    claims.retain(|_, folders| folders.len() > 1);
    for row in rows {
        if let Some(folders) = camera(row).and_then(|camera| claims.get(&camera)) {
            let summary =
                format!("Its camera's serial number is in {} claims, as an assessor's would be too.", folders.len());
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

//! From a family of linked pictures to groups, in which every file is a copy of the best one.
//!
//! Being a copy is not transitive: two forms both hold their letterhead. So links only say which files to hold against
//! the best one, and a file that differs from it goes into a further group with those that it does match.

use super::grouping::Family;
use super::ranking;
use super::recurring::Setting;
use crate::engine::base::Result;
use crate::engine::base::text::shown_path;
use crate::engine::file::{Match, Verdict};
use crate::engine::jobs::{FoundFile, Group, Link};
use crate::engine::store::{Collection, ImageId, IndexedPicture};
use std::collections::{HashMap, HashSet};

pub fn found_file(collection: &dyn Collection, picture: &IndexedPicture, likeness: Match) -> Result<FoundFile> {
    let (IndexedPicture { file, part, image, .. }, folder) = (picture, collection.folder());
    Ok(FoundFile {
        path: folder.join(&file.path),
        part: part.shown(),
        width: image.width,
        height: image.height,
        file_size_bytes: file.length,
        taken: image.traits.taken.clone(),
        modified: file.modified.map(|time| time.into_std()),
        link: Link { likeness, via: None, via_part: None },
        query_part: None,
        hard_links: file.hard_links.iter().map(|link| folder.join(link)).collect(),
        image: image.id,
        may_be_first: false,
        setting: Setting::of(collection, picture)?,
    })
}

/// A file that is too plain to hold against the best copy, with its match to the copy that joins it to the group.
fn joined_through(collection: &dyn Collection, file: &IndexedPicture, through: &IndexedPicture) -> Result<FoundFile> {
    let mut likeness = collection.relations(&[(through.image.id, file.image.id)])?.remove(0).likeness;
    // However like its neighbour it is, it was not shown to be the whole of the best copy.
    likeness.verdict = Verdict::Partial;
    let mut joined = found_file(collection, file, likeness)?;
    joined.link.via = Some(shown_path(&collection.folder().join(&through.file.path)));
    joined.link.via_part = through.part.shown();
    Ok(joined)
}

/// The members of a group that its strangers are copies of. `strangers` has each one's match to the best copy.
///
/// A member that is a mere part both of the best copy and of a look-alike of that, as a letterhead is, is furniture.
fn anchors(
    collection: &dyn Collection,
    family: &Family,
    strangers: &HashMap<ImageId, Match>,
) -> Result<HashSet<ImageId>> {
    let mut anchors = HashSet::new();
    for &(a, b) in &family.links {
        let (anchor, to_best) = match (strangers.get(&a), strangers.get(&b)) {
            (Some(to_best), None) => (b, to_best),
            (None, Some(to_best)) => (a, to_best),
            _ => continue,
        };
        if !to_best.same_layout || collection.relations(&[(a, b)])?[0].likeness.verdict.is_whole_copy() {
            anchors.insert(anchor);
        }
    }
    Ok(anchors)
}

/// The group of a family's likeliest original, unless it tells nothing new, and the families of what is left.
pub fn settle<'a>(collection: &dyn Collection, family: &Family<'a>) -> Result<(Option<Group>, Vec<Family<'a>>)> {
    let choice = ranking::original(collection, &family.pictures)?;
    let best = choice.best;
    let others: Vec<&IndexedPicture> =
        family.pictures.iter().chain(&family.collages).copied().filter(|&file| !std::ptr::eq(file, best)).collect();
    let relations =
        collection.relations(&others.iter().map(|file| (best.image.id, file.image.id)).collect::<Vec<_>>())?;
    let unlike = others.iter().zip(&relations).filter(|(_, relation)| relation.likeness.verdict == Verdict::Different);
    let parents = family.tree_from(best, &unlike.map(|(file, _)| file.image.id).collect());

    let first = found_file(collection, best, Match::unmeasured(Verdict::Identical))?;
    let (mut files, mut strangers) = (vec![FoundFile { may_be_first: true, ..first }], HashMap::new());
    for (file, relation) in others.into_iter().zip(relations) {
        let member = if relation.likeness.verdict.is_copy() {
            found_file(collection, file, relation.likeness)?
        } else if let Some(through) = parents.get(&file.image.id) {
            joined_through(collection, file, through)?
        } else {
            if !family.anchors.contains(&file.image.id) {
                strangers.insert(file.image.id, relation.likeness);
            }
            continue;
        };
        files.push(FoundFile { may_be_first: choice.ties.contains(&file.place()), ..member });
    }
    if files.iter().all(|file| family.anchors.contains(&file.image)) {
        return Ok((None, Vec::new()));
    }
    let rest = family.among(&strangers.keys().copied().collect(), anchors(collection, family, &strangers)?);
    let group = Group {
        best: files[0].path.clone(),
        best_part: files[0].part.clone(),
        best_because: choice.best_because,
        has_evidence: choice.has_evidence,
        file_count: files.len(),
        continued: false,
        files,
    };
    Ok((Some(group), rest))
}

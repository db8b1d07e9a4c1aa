//! Groups the copies in a folder, or searches it for one image.

use super::Tools;
use super::reply::{self, Call, Reply};
use crate::error::Result;
use crate::index::{Image, ImageId, Listed, Scan, is_copy};
use crate::source::locator::Locator;
use serde_json::{Value, json};
use std::collections::HashMap;
use std::path::Path;

type File = (Listed, Image);

struct Group<'a> {
    /// The best copy first.
    files: Vec<&'a File>,
    /// For each other image, the one that it was matched with on the way from the best copy.
    matched_with: HashMap<ImageId, ImageId>,
}

/// The most picture with the least frame around it; among near equals the least compressed, then the oldest.
fn best<'a>(files: &[&'a File]) -> &'a File {
    let picture = |(_, image): &File| {
        (image.picture_pixels as f64).powi(3) / (f64::from(image.width) * f64::from(image.height)).powi(2)
    };
    let quality = |(_, image): &File| f64::from(image.jpeg_quality.unwrap_or(101));
    let measures: [fn(&File) -> f64; 3] = [picture, quality, |(file, _)| file.length as f64];
    let mut left = files.to_vec();
    for (measure, near) in measures.into_iter().zip([0.85, 1.0, 0.75]) {
        let most = left.iter().map(|file| measure(file)).fold(0.0, f64::max);
        left.retain(|file| measure(file) >= most * near || most == 0.0);
    }
    left.into_iter().min_by_key(|(file, _)| file.modified).expect("a group has files")
}

/// The largest first.
fn groups<'a>(files: &'a [File], links: &[(ImageId, ImageId)]) -> Vec<Group<'a>> {
    let (mut neighbours, mut by_image) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
    for (from, to) in links.iter().flat_map(|&(a, b)| [(a, b), (b, a)]) {
        neighbours.entry(from).or_default().push(to);
    }
    files.iter().for_each(|file| by_image.entry(file.1.id).or_default().push(file));
    let tree_from = |start: ImageId| {
        let (mut parents, mut open) = (HashMap::from([(start, start)]), vec![start]);
        while let Some(at) = open.pop() {
            for &next in neighbours.get(&at).into_iter().flatten() {
                parents.entry(next).or_insert_with(|| {
                    open.push(next);
                    at
                });
            }
        }
        parents
    };
    let mut groups = Vec::new();
    for (_, image) in files {
        if by_image.contains_key(&image.id) {
            let mut files: Vec<_> = tree_from(image.id).keys().filter_map(|id| by_image.remove(id)).flatten().collect();
            files.sort_by_key(|file| &file.0.path);
            let best = best(&files);
            files.sort_by_key(|file| !std::ptr::eq(*file, best));
            groups.extend((files.len() > 1).then(|| Group { files, matched_with: tree_from(best.1.id) }));
        }
    }
    groups.sort_by_key(|group| std::cmp::Reverse(group.files.len()));
    groups
}

struct Lister<'a> {
    scan: &'a Scan<'a>,
    /// As the caller spelled it.
    folder: &'a Path,
    budget: usize,
}

impl Lister<'_> {
    fn path(&self, below: &Path) -> Value {
        self.folder.join(below).to_string_lossy().into()
    }

    fn file(&self, (file, image): &File, likeness: Value) -> Value {
        let mut entry = json!({ "path": self.path(&file.path), "width": image.width, "height": image.height, "file_size_bytes": file.length, "match": likeness });
        if !file.hard_links.is_empty() {
            entry["hard_links"] = file.hard_links.iter().take(10).map(|link| self.path(link)).collect();
        }
        entry
    }

    /// Some of a group's files, each with its match to the best copy, or else to the copy that joins it to the group.
    async fn members(&self, group: &Group<'_>, files: &[&File]) -> Result<Vec<Value>> {
        let best = group.files[0].1.id;
        let pairs: Vec<_> = files.iter().map(|(_, image)| (best, image.id)).filter(|(a, b)| a != b).collect();
        let mut verdicts = self.scan.verdicts(&pairs).await?.into_iter();
        let mut members = Vec::new();
        for file in files {
            let mut likeness =
                if file.1.id == best { None } else { verdicts.next() }.unwrap_or(json!({ "verdict": "identical" }));
            if !is_copy(&likeness) {
                let (id, through) = (file.1.id, group.matched_with[&file.1.id]);
                let both_ways = self.scan.verdicts(&[(through, id), (id, through)]).await?;
                let via = group.files.iter().find(|other| other.1.id == through).map(|other| self.path(&other.0.path));
                likeness = if is_copy(&both_ways[0]) { both_ways[0].clone() } else { json!({ "verdict": "partial" }) };
                likeness["via"] = via.into();
            }
            members.push(self.file(file, likeness));
        }
        Ok(members)
    }

    /// The page that starts at a group and a file in it, and where the next one starts. A group is
    /// split only when it fills a page by itself; each part then starts with the best copy.
    async fn page(&self, groups: &[Group<'_>], mut at: usize, mut from: usize) -> Result<(Vec<Value>, [usize; 2])> {
        /// No file's entry is shorter.
        const LEAST_BYTES: usize = 100;
        let (mut page, mut room) = (Vec::new(), self.budget);
        while let Some(group) = groups.get(at) {
            let rest = group.files.get(from.saturating_add(1)..).unwrap_or_default();
            let wanted: Vec<_> = group.files[..1].iter().chain(rest).take(room / LEAST_BYTES + 2).copied().collect();
            let mut members = self.members(group, &wanted).await?.into_iter();
            let first = members.next().unwrap_or_default();
            let others = reply::page(members, room.saturating_sub(2 * first.to_string().len()));
            let (listed, best) = (others.len(), first["path"].clone());
            let entry = json!({ "best": best, "file_count": group.files.len(), "continued": from > 0, "files": Value::from_iter([first].into_iter().chain(others)) });
            let size = entry.to_string().len();
            if !page.is_empty() && (listed < rest.len() || size > room) {
                break;
            }
            page.push(entry);
            if listed < rest.len() {
                return Ok((page, [at, from + listed]));
            }
            (at, from, room) = (at + 1, 0, room.saturating_sub(size));
        }
        Ok((page, [at, from]))
    }
}

/// Whole copies before partial ones, then by how much agrees.
fn nearness(likeness: &Value) -> (usize, i64, i64) {
    let rank = ["identical", "same_pixels", "same_picture"]
        .iter()
        .position(|verdict| likeness["verdict"] == *verdict)
        .unwrap_or(3);
    let measured = &likeness["measurements"];
    (rank, -(measured["agreement"].as_f64().unwrap_or(0.0) * 20.0) as i64, -measured["inliers"].as_i64().unwrap_or(0))
}

impl Tools {
    pub async fn duplicates(
        &self,
        call: &Call,
        folder: &Path,
        url: Option<&Locator>,
        cursor: Option<&str>,
    ) -> Result<Reply> {
        let directory = Locator::file("directory", folder);
        let mut wanted = None;
        if let Some(url) = url {
            let source = self.open(call, url).await?;
            wanted = Some((self.fingerprint(&source).await?, source));
        }
        let scan = Scan::of(self, call, folder).await.map_err(|error| directory.blame(error))?;
        let state = scan.state() + wanted.as_ref().and_then(|(_, source)| source.sha256()).unwrap_or_default();
        let [at, from, skip] = reply::positions(cursor, &state)?;
        let lister = Lister { scan: &scan, folder, budget: call.page_bytes / 5 * 4 };
        let skipped =
            scan.skipped.iter().skip(skip).map(|(path, reason)| json!({ "path": lister.path(path), "reason": reason }));
        let skipped = reply::page(skipped, call.page_bytes / 5);
        let (mut reply, next, total) = match wanted {
            Some((print, source)) => {
                let is_flat = print.picture_keys.is_empty();
                let found = scan.search(print, source.sha256().unwrap_or_default()).await?;
                let mut matches: Vec<_> =
                    scan.files.iter().filter_map(|file| Some((file, found.get(&file.1.id)?))).collect();
                matches.sort_by_key(|(_, likeness)| nearness(likeness));
                let page = reply::page(
                    matches.iter().skip(at).map(|&(file, likeness)| lister.file(file, likeness.clone())),
                    lister.budget,
                );
                let next = [at.saturating_add(page.len()), 0];
                let mut reply = Reply::new(
                    &format!("{} vs {}", source.locator.shown, directory.shown),
                    json!({ "matches": page, "match_count": matches.len() }),
                );
                if is_flat {
                    reply.warn("The image has too little detail to search by, so only identical files are found.");
                }
                (reply, next, matches.len())
            }
            None => {
                let groups = groups(&scan.files, &scan.links().await?);
                let (page, next) = lister.page(&groups, at, from).await?;
                (
                    Reply::new(&directory.shown, json!({ "groups": page, "group_count": groups.len() })),
                    next,
                    groups.len(),
                )
            }
        };
        let skip = skip.saturating_add(skipped.len());
        reply.meta["pagination"]["next_cursor"] = (next[0] < total || skip < scan.skipped.len())
            .then(|| reply::cursor(&[next[0], next[1], skip], &state))
            .into();
        for (name, value) in [
            ("scanned", scan.files.len().into()),
            ("newly_read", scan.read.into()),
            ("skipped_count", scan.skipped.len().into()),
            ("skipped", Value::from(skipped)),
        ] {
            reply.data[name] = value;
        }
        scan.warnings.iter().for_each(|warning| reply.warn(warning));
        Ok(reply)
    }
}

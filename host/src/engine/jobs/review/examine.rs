//! Inspects each picture and each document of a folder once, and keeps what a review needs of it.

use crate::engine::base::{
    Deadline, Input, PartId, Region, Result, Whereabouts, metadata_sidecar_paths, sidecar_paths,
};
use crate::engine::contents::{FolderFile, Item, PartKind, Remark, RemarkKind, Scope, Visited, Visitor};
use crate::engine::file::{Bills, Depth, DocumentFacts, Finding, Inspection, NamedDate, Namer, Outcome, Weight};
use crate::engine::jobs::{CaptureFacts, Flag, PictureOrigin, ReviewedFile};
use crate::engine::sandbox::{Engine, all_digests};
use crate::engine::store::{IndexedPicture, ResultKey, Scan};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A flag with all its fields, some of which a result leaves out.
#[derive(Clone, Deserialize, Serialize)]
struct StoredFlag {
    check: String,
    title: String,
    weight: Weight,
    summary: String,
    part: Option<String>,
    regions: Vec<Region>,
    in_pairs: bool,
    other_explanations: Vec<String>,
}

#[derive(Default, Deserialize, Serialize)]
pub struct Examined {
    capture: CaptureFacts,
    named_date: Option<NamedDate>,
    origin: Option<PictureOrigin>,
    whereabouts: Whereabouts,
    flags: Vec<StoredFlag>,
    /// Something that is no picture has the digest of its bytes.
    pub sha256: Option<String>,
    pub document: Option<DocumentFacts>,
    /// Only a PDF or an Office file has any.
    pub bills: Bills,
    /// This says what was not checked, and why.
    pub problem: Option<String>,
    /// It is true if the call had no time for it.
    pub is_left: bool,
    /// If it has credentials, this is a digest of the trust lists and the day that they were verified with.
    trust: Option<String>,
}

fn origin(Inspection { capture, findings, .. }: &Inspection) -> PictureOrigin {
    let has = |check: &str| findings.iter().any(|finding| finding.check == check && finding.outcome == Outcome::Found);
    let has_messengers_name = capture.named_date.as_ref().is_some_and(|named| named.by == Namer::Messenger);
    if capture.is_screenshot {
        PictureOrigin::Screenshot
    } else if has("forwarded") || has_messengers_name && capture.camera.is_none() {
        PictureOrigin::Forwarded
    } else if capture.camera.is_none() {
        PictureOrigin::NoCameraData
    } else if ["editing_software", "camera_mismatch", "dimension_mismatch", "thumbnail_mismatch"].into_iter().any(has) {
        PictureOrigin::SavedAgain
    } else {
        PictureOrigin::CameraOriginal
    }
}

impl Examined {
    /// Gives its row, with nothing that ties it to others yet.
    pub fn row(&self, path: PathBuf, part: &PartId) -> ReviewedFile {
        let flag = |StoredFlag { check, title, weight, summary, part, regions, in_pairs, other_explanations }| Flag {
            check,
            weight,
            summary,
            title,
            part,
            regions,
            in_pairs,
            other_explanations,
        };
        let mail = self.whereabouts.mail.as_ref();
        ReviewedFile {
            label: self.whereabouts.label(part),
            name: self.whereabouts.names.last().cloned(),
            sender: mail.and_then(|mail| mail.sender.clone()),
            sent: mail.and_then(|mail| mail.sent.clone()),
            origin: self.origin,
            flags: self.flags.iter().cloned().map(flag).collect(),
            capture: self.capture.clone(),
            named_date: self.named_date.clone(),
            document: self.document.clone(),
            problem: self.problem.clone(),
            is_left: self.is_left,
            ..ReviewedFile::new(path, part)
        }
    }

    fn of_findings(findings: Vec<Finding>, unchecked: &[String]) -> Self {
        let flags = findings.into_iter().filter_map(|finding| {
            let Finding { check, title, weight, summary, part, regions, in_pairs, other_explanations, .. } = finding;
            let weight = weight.filter(|&weight| weight != Weight::Neutral)?;
            Some(StoredFlag { check, title, weight, summary, part, regions, in_pairs, other_explanations })
        });
        Self {
            flags: flags.collect(),
            problem: (!unchecked.is_empty()).then(|| unchecked.join(" ")),
            ..Self::default()
        }
    }

    fn of(inspection: Inspection, trust: &str) -> Self {
        Self {
            origin: inspection.document.is_none().then(|| origin(&inspection)),
            named_date: inspection.capture.named_date.clone(),
            capture: inspection.capture.into(),
            document: inspection.document,
            trust: inspection.credentials.map(|_| trust.into()),
            ..Self::of_findings(inspection.findings, &inspection.unchecked)
        }
    }
}

/// These are the parts of one file that are no pictures, and are looked at all the same.
#[derive(Default)]
pub struct Wanted {
    pub undecoded: BTreeSet<PartId>,
    pub documents: BTreeSet<PartId>,
    /// These documents have a trace of Content Credentials.
    pub signed: HashSet<PartId>,
    /// An archive's documents are only held against the claims', and not inspected.
    pub is_archived: bool,
}

impl Wanted {
    pub fn parts(&self) -> impl Iterator<Item = &PartId> {
        self.undecoded.union(&self.documents)
    }
}

/// Inspects the pictures or the documents of one file.
struct Inspector<'a> {
    examiner: &'a Examiner<'a>,
    /// A motion photo's video has no row of its own, so its frames bring its date and place, which are read once.
    videos: HashMap<PartId, CaptureFacts>,
    wanted: &'a Wanted,
}

impl Inspector<'_> {
    fn examine_document(&self, part: &PartId, input: &Input) -> Result<Visited<Examined>> {
        let Examiner { engine, depth, trust, .. } = self.examiner;
        let (mut value, mut may_change) = if self.wanted.is_archived {
            (Examined { document: engine.exif(input)?.document, ..Examined::default() }, false)
        } else {
            let inspection = engine.inspect_document(input, *depth, self.wanted.signed.contains(part))?;
            let may_change = inspection.may_change;
            (Examined::of(inspection, trust), may_change)
        };
        if let Some(document) = &value.document {
            match engine.bills(input, document.kind()) {
                Ok(bills) => value.bills = bills,
                Err(error) => {
                    may_change |= !error.is_permanent();
                    let unread = format!("Its words were not held against other documents. {}", error.unless_fatal()?);
                    value.problem = Some(value.problem.map_or(unread.clone(), |earlier| format!("{earlier} {unread}")));
                }
            }
        }
        Ok(Visited { value, has_parts: false, may_change })
    }

    fn capture_of_video(&mut self, video: PartId, file: &Input) -> Result<CaptureFacts> {
        if let Some(known) = self.videos.get(&video) {
            return Ok(known.clone());
        }
        let engine = &self.examiner.engine;
        let clip = engine.open_part(file, &video)?;
        let capture = engine.video_capture(&engine.exif(&clip)?, &clip)?;
        Ok(self.videos.entry(video).or_insert(capture.into()).clone())
    }
}

impl Visitor for Inspector<'_> {
    type Value = Examined;

    fn visit(&mut self, item: &Item, input: &Input) -> Result<Visited<Examined>> {
        let inspection = self.examiner.engine.inspect_picture(input, self.examiner.depth)?;
        let (may_change, mut value) = (inspection.may_change, Examined::of(inspection, &self.examiner.trust));
        if item.kind == PartKind::KeyFrame && item.part.container() != item.part.clip() {
            value.capture = self.capture_of_video(item.part.container(), input.whole())?;
        }
        value.whereabouts = input.whereabouts();
        // The scan has listed the parts already.
        Ok(Visited { value, has_parts: false, may_change })
    }

    fn deadline(&self) -> Option<&Deadline> {
        Some(&self.examiner.deadline)
    }

    fn visit_bytes(&mut self, item: &Item, input: &Input) -> Result<Option<Visited<Examined>>> {
        if item.is_picture {
            return Ok(None);
        }
        let mut visited = if self.wanted.documents.contains(&item.part) {
            self.examine_document(&item.part, input)?
        } else {
            Visited { value: Examined::default(), has_parts: false, may_change: false }
        };
        (visited.value.sha256, visited.value.whereabouts) = (Some(input.digest()?.into()), input.whereabouts());
        Ok(Some(visited))
    }
}

pub struct Examiner<'a> {
    pub scan: &'a Scan<'a>,
    engine: Engine,
    depth: Depth,
    trust: String,
    deadline: Deadline,
    /// This counts the files that had to be read.
    pub read: AtomicUsize,
}

impl<'a> Examiner<'a> {
    pub fn new(engine: &Engine, scan: &'a Scan<'a>, depth: Depth, deadline: Deadline) -> Self {
        let mut digest = Sha256::new_with_prefix(chrono::Utc::now().date_naive().to_string());
        for list in engine.trust_lists().unwrap_or_default() {
            digest.update(list.name + &list.text);
        }
        Self {
            scan,
            engine: engine.in_bulk(),
            depth,
            trust: hex::encode(digest.finalize()),
            deadline,
            read: AtomicUsize::new(0),
        }
    }

    fn key(&self, file: &FolderFile, kind: &'static str) -> ResultKey {
        let beside =
            metadata_sidecar_paths(&file.path).into_iter().map(|(_, path)| path).chain(sidecar_paths(&file.path));
        // An exclusion does not keep a sidecar from being read, so the listing cannot tell of them all.
        let stamp = |path| Some(FolderFile::new(PathBuf::new(), &self.scan.folder.dir.metadata(path).ok()?).stamp);
        let stamps: Vec<_> = beside.filter_map(stamp).collect();
        ResultKey { kind, depends_on: format!("{} {stamps:?} {}", all_digests(), self.engine.withholds_positions) }
    }

    /// Gives a result for each item. For a gap it holds only the reason.
    fn walk(&self, file: &FolderFile, items: &[Item], wanted: &Wanted, kind: &'static str) -> Result<Vec<Examined>> {
        let inspector = Inspector { examiner: self, videos: HashMap::new(), wanted };
        let is_current = |known: &Examined| known.trust.as_ref().is_none_or(|trust| *trust == self.trust);
        let walked = self.scan.walk_once(file, Scope::Only(items), &self.key(file, kind), inspector, is_current)?;
        self.read.fetch_add(walked.was_read.into(), Relaxed);

        let mut values: HashMap<_, _> =
            walked.contents.items.into_iter().map(|(item, value)| (item.part, value)).collect();
        let gaps = walked.contents.remarks.into_iter().filter(Remark::is_gap);
        let reasons: HashMap<_, _> = gaps.map(|gap| (gap.part.clone(), gap)).collect();
        let unexamined = |part| {
            let gap = reasons.get(part).or(reasons.get(&PartId::WHOLE));
            Examined {
                problem: Some(gap.map_or("It is no longer a picture.", |gap| &gap.text).into()),
                is_left: gap.is_some_and(|gap| gap.kind == RemarkKind::Pending),
                ..Examined::default()
            }
        };
        Ok(items.iter().map(|item| values.remove(&item.part).unwrap_or_else(|| unexamined(&item.part))).collect())
    }

    /// Gives a result for each of the pictures of one file.
    pub fn examine(&self, pictures: &[IndexedPicture]) -> Result<Vec<Examined>> {
        // An inspection does not ask whether a picture's bytes are stored.
        let item = |picture: &IndexedPicture| Item {
            part: picture.part.clone(),
            kind: picture.kind,
            is_stored: false,
            is_picture: true,
        };
        let kind = if self.depth == Depth::Full { "full inspection" } else { "inspection" };
        self.walk(&pictures[0].file, &Vec::from_iter(pictures.iter().map(item)), &Wanted::default(), kind)
    }

    /// Gives a result for each of the wanted parts of a file.
    pub fn examine_documents(&self, file: &FolderFile, wanted: &Wanted) -> Result<Vec<Examined>> {
        let kind = if wanted.is_archived { "archived documents" } else { "documents" };
        self.walk(file, &Vec::from_iter(wanted.parts().cloned().map(Item::of_bytes)), wanted, kind)
    }
}

/// Gives None if the file cannot be read now.
pub fn sha256(scan: &Scan, file: &FolderFile) -> Result<Option<String>> {
    let key = ResultKey { kind: "sha256", depends_on: String::new() };
    if let Some(known) = scan.recall(file, &PartId::WHOLE, &key)? {
        return Ok(Some(known));
    }
    let Ok(digest) = scan.folder.bare_file(&file.path).and_then(|input| input.digest().map(String::from)) else {
        return Ok(None);
    };
    scan.keep(file, &PartId::WHOLE, &key, &digest)?;
    Ok(Some(digest))
}

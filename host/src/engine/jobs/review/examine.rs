//! Inspects each picture of a folder once, and keeps what a review needs of it.

use crate::engine::base::{Input, PartId, Region, Result, sidecar_paths};
use crate::engine::contents::{FolderFile, Item, PartKind, Scope, Visited, Visitor};
use crate::engine::file::{Depth, Exif, Finding, Inspection, Position, Weight};
use crate::engine::jobs::{CaptureFacts, Flag};
use crate::engine::sandbox::{Engine, all_digests};
use crate::engine::store::{IndexedPicture, ResultKey, Scan};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A flag with all its fields, some of which a result leaves out.
#[derive(Deserialize, Serialize)]
struct StoredFlag {
    check: String,
    title: String,
    weight: Weight,
    summary: String,
    regions: Vec<Region>,
    other_explanations: Vec<String>,
}

#[derive(Default, Deserialize, Serialize)]
pub struct Examined {
    pub capture: CaptureFacts,
    flags: Vec<StoredFlag>,
    /// This says what was not checked, and why.
    pub problem: Option<String>,
    /// If it has credentials, this is a digest of the trust lists and the day that they were verified with.
    trust: Option<String>,
}

impl Examined {
    pub fn take_flags(&mut self) -> Vec<Flag> {
        let flag = |StoredFlag { check, title, weight, summary, regions, other_explanations }| Flag {
            check,
            weight,
            summary,
            title,
            regions,
            other_explanations,
        };
        self.flags.drain(..).map(flag).collect()
    }

    fn of(inspection: Inspection, trust: &str) -> Self {
        let flags = inspection.findings.into_iter().filter_map(|finding| {
            let Finding { check, title, weight, summary, regions, other_explanations, .. } = finding;
            let weight = weight.filter(|&weight| weight != Weight::Neutral)?;
            Some(StoredFlag { check, title, weight, summary, regions, other_explanations })
        });
        Self {
            capture: inspection.capture.into(),
            flags: flags.collect(),
            problem: (!inspection.unchecked.is_empty()).then(|| inspection.unchecked.join(" ")),
            trust: inspection.credentials.map(|_| trust.into()),
        }
    }
}

fn video_capture(exif: Exif) -> CaptureFacts {
    let camera = match (exif.camera_make, exif.camera_model) {
        (Some(make), Some(model)) if !model.to_lowercase().starts_with(&make.to_lowercase()) => {
            Some(format!("{make} {model}"))
        }
        (make, model) => model.or(make),
    };
    let position = exif.gps.and_then(|gps| Some(Position { latitude: gps.latitude?, longitude: gps.longitude? }));
    CaptureFacts {
        camera,
        lens: exif.lens_model,
        taken: exif.document.and_then(|video| video.created),
        position,
        ..CaptureFacts::default()
    }
}

/// Inspects the pictures of one file.
struct Inspector<'a> {
    examiner: &'a Examiner<'a>,
    /// A key frame has no metadata but its video's, which is read once.
    videos: HashMap<PartId, CaptureFacts>,
}

impl Inspector<'_> {
    fn capture_of_video(&mut self, video: PartId, file: &Input) -> Result<CaptureFacts> {
        if let Some(known) = self.videos.get(&video) {
            return Ok(known.clone());
        }
        let engine = &self.examiner.engine;
        let capture = video_capture(engine.exif(&engine.open_part(file, &video)?)?);
        Ok(self.videos.entry(video).or_insert(capture).clone())
    }
}

impl Visitor for Inspector<'_> {
    type Value = Examined;

    fn visit(&mut self, item: &Item, input: &Input) -> Result<Visited<Examined>> {
        let inspection = self.examiner.engine.inspect(input, self.examiner.depth)?;
        let (may_change, mut value) = (inspection.may_change, Examined::of(inspection, &self.examiner.trust));
        if item.kind == PartKind::KeyFrame {
            value.capture = self.capture_of_video(item.part.container(), input.whole())?;
        }
        // The scan has listed the parts already.
        Ok(Visited { value, has_parts: false, may_change })
    }
}

pub struct Examiner<'a> {
    scan: &'a Scan<'a>,
    engine: Engine,
    depth: Depth,
    trust: String,
    /// This counts the files that had to be read.
    pub read: AtomicUsize,
}

impl<'a> Examiner<'a> {
    pub fn new(engine: &Engine, scan: &'a Scan<'a>, depth: Depth) -> Self {
        let mut digest = Sha256::new_with_prefix(chrono::Utc::now().date_naive().to_string());
        for list in engine.trust_lists().unwrap_or_default() {
            digest.update(list.name + &list.text);
        }
        Self { scan, engine: engine.in_bulk(), depth, trust: hex::encode(digest.finalize()), read: AtomicUsize::new(0) }
    }

    fn key(&self, file: &FolderFile) -> ResultKey {
        let files = &self.scan.files;
        let stamp = |path| files.binary_search_by(|other| other.path.cmp(&path)).ok().map(|at| &files[at].stamp);
        let depends_on = format!("{} {:?}", all_digests(), sidecar_paths(&file.path).map(stamp));
        ResultKey { kind: if self.depth == Depth::Full { "full inspection" } else { "inspection" }, depends_on }
    }

    /// Gives a result for each of the pictures of one file. For a gap it holds only the reason.
    pub fn examine(&self, pictures: &[IndexedPicture]) -> Result<Vec<Examined>> {
        let file = &pictures[0].file;
        // An inspection does not ask whether a picture's bytes are stored.
        let item = |picture: &IndexedPicture| Item { part: picture.part.clone(), kind: picture.kind, is_stored: false };
        let items: Vec<_> = pictures.iter().map(item).collect();
        let inspector = Inspector { examiner: self, videos: HashMap::new() };
        let is_current = |known: &Examined| known.trust.as_ref().is_none_or(|trust| *trust == self.trust);
        let walked = self.scan.walk_once(file, Scope::Only(&items), &self.key(file), inspector, is_current)?;
        self.read.fetch_add(walked.was_read.into(), Relaxed);

        let mut values: HashMap<_, _> =
            walked.contents.items.into_iter().map(|(item, value)| (item.part, value)).collect();
        let reasons: HashMap<_, _> = walked.contents.gaps.into_iter().map(|gap| (gap.part, gap.reason)).collect();
        let unexamined = |part| {
            let reason = reasons.get(part).or(reasons.get(&PartId::WHOLE));
            Examined {
                problem: Some(reason.map_or("It is no longer a picture.", String::as_str).into()),
                ..Examined::default()
            }
        };
        Ok(items.iter().map(|item| values.remove(&item.part).unwrap_or_else(|| unexamined(&item.part))).collect())
    }

    /// Gives None if the file cannot be read now.
    pub fn sha256(&self, file: &FolderFile) -> Result<Option<String>> {
        let key = ResultKey { kind: "sha256", depends_on: String::new() };
        if let Some(known) = self.scan.recall(file, &PartId::WHOLE, &key)? {
            return Ok(Some(known));
        }
        let Ok(digest) = self.scan.folder.bare_file(&file.path).and_then(|input| input.digest().map(String::from))
        else {
            return Ok(None);
        };
        self.scan.keep(file, &PartId::WHOLE, &key, &digest)?;
        Ok(Some(digest))
    }
}

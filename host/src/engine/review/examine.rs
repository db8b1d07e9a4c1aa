//! Inspects each picture of a folder once, and keeps what a review needs of it.

use super::{CaptureFacts, Flag};
use crate::engine::credentials::trust;
use crate::engine::duplicates::clip;
use crate::engine::error::Result;
use crate::engine::index::{Image, Listed, Scan, Topic};
use crate::engine::sandbox::{DOCUMENTS, EXTENDED, PROVENANCE};
use crate::{Depth, Engine, Exif, Input, Inspection, PartKind, Position, Region, Weight};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Its check, title, weight, summary, regions and other explanations. A result leaves some of those out.
type StoredFlag = (String, String, Weight, String, Vec<Region>, Vec<String>);

#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Examined {
    pub capture: CaptureFacts,
    flags: Vec<StoredFlag>,
    /// What was not checked, and why.
    pub problem: Option<String>,
    /// If it has credentials: the trust lists and the day that they were verified with.
    trust: Option<String>,
}

impl Examined {
    pub fn flags(&self) -> Vec<Flag> {
        let flag = |(check, title, weight, summary, regions, other_explanations)| Flag {
            check,
            weight,
            summary,
            title,
            regions,
            other_explanations,
        };
        self.flags.iter().cloned().map(flag).collect()
    }

    fn of(found: Inspection, trust: &str) -> Self {
        let flags = found.findings.into_iter().filter_map(|own| {
            let weight = own.weight.filter(|&weight| weight != Weight::Neutral)?;
            Some((own.check, own.title, weight, own.summary, own.regions, own.other_explanations))
        });
        Self {
            capture: found.capture.into(),
            flags: flags.collect(),
            problem: found.warnings.into_iter().find(|warning| warning.starts_with("Not checked")),
            trust: found.credentials.map(|_| trust.into()),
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

pub struct Examiner<'a> {
    scan: &'a Scan<'a>,
    engine: Engine,
    depth: Depth,
    trust: String,
    /// Files that had to be read.
    pub read: AtomicUsize,
}

impl<'a> Examiner<'a> {
    pub fn new(engine: &Engine, scan: &'a Scan<'a>, depth: Depth) -> Self {
        let mut digest = Sha256::new_with_prefix(chrono::Utc::now().date_naive().to_string());
        let lists = engine.config.trust_dir.iter().flat_map(|folder| trust::load(folder).unwrap_or_default());
        lists.for_each(|list| digest.update(list.name + &list.text));
        Self { scan, engine: engine.in_bulk(), depth, trust: hex::encode(digest.finalize()), read: AtomicUsize::new(0) }
    }

    fn topic(&self, file: &Listed) -> Topic {
        let listed = &self.scan.listed;
        let stamp = |path| listed.binary_search_by(|own| own.path.cmp(&path)).ok().map(|at| &listed[at].stamp);
        let sidecars = [file.path.with_added_extension("c2pa"), file.path.with_extension("c2pa")].map(stamp);
        let state = format!("{} {} {} {sidecars:?}", EXTENDED.digest, DOCUMENTS.digest, PROVENANCE.digest);
        Topic { kind: if self.depth == Depth::Full { "full inspection" } else { "inspection" }, state }
    }

    /// A key frame has no metadata but its video's.
    fn of_video(&self, frame: &Listed, file: &Input) -> Result<CaptureFacts> {
        let video = match frame.part_id().and_then(|id| id.rsplit_once('/')) {
            Some((id, _)) => self.engine.part(file, id)?,
            None => file.clone(),
        };
        self.engine.exif(&video).map(video_capture)
    }

    /// `video` is what the last video said, with its id.
    fn examine(
        &self,
        place: &Listed,
        input: Result<Input>,
        video: &mut Option<(String, CaptureFacts)>,
    ) -> Result<Examined> {
        let attempt = input.and_then(|input| {
            let found = self.engine.inspect(&input, self.depth)?;
            let (may_change, mut examined) = (found.may_change, Examined::of(found, &self.trust));
            if matches!(place.part, Some((_, PartKind::KeyFrame))) {
                if video.as_ref().is_none_or(|(id, _)| id != clip(place)) {
                    *video = Some((clip(place).into(), self.of_video(place, input.whole())?));
                }
                examined.capture = video.clone().unwrap_or_default().1;
            }
            Ok((examined, may_change))
        });
        match attempt {
            Ok((examined, true)) => Ok(examined),
            Ok((examined, false)) => self.scan.keep(place, &self.topic(place), &examined).map(|()| examined),
            Err(error) => Ok(Examined { problem: Some(error.unless_cancelled()?.message), ..Examined::default() }),
        }
    }

    /// The pictures of one file.
    pub fn pictures(&self, pictures: &[(Listed, Image)]) -> Result<Vec<Examined>> {
        let (file, topic) = (&pictures[0].0, self.topic(&pictures[0].0));
        let is_current = |known: &Examined| known.trust.as_ref().is_none_or(|trust| *trust == self.trust);
        let known = |(place, _): &(Listed, _)| Ok(self.scan.recall(place, &topic)?.filter(is_current));
        let mut all = pictures.iter().map(known).collect::<Result<Vec<_>>>()?;
        let missing = (0..all.len()).filter(|&at| all[at].is_none());
        let (parts, whole): (Vec<_>, Vec<_>) = missing.partition(|&at| pictures[at].0.part.is_some());
        if parts.len() + whole.len() > 0 {
            self.read.fetch_add(1, Relaxed);
            let (input, mut video) = (self.scan.folder.file(&file.path), None);
            let mut examine =
                |at: usize, input| self.examine(&pictures[at].0, input, &mut video).map(|own| all[at] = Some(own));
            whole.into_iter().try_for_each(|at| examine(at, input.clone()))?;
            let ids: Vec<_> = parts.iter().filter_map(|&at| pictures[at].0.part_id()).collect();
            match &input {
                Ok(input) => self.engine.visit_parts(input, &ids, |at, part| examine(parts[at], part))?,
                Err(_) => parts.iter().try_for_each(|&at| examine(at, input.clone()))?,
            }
        }
        Ok(all.into_iter().flatten().collect())
    }

    /// None if the file cannot be read now.
    pub fn sha256(&self, file: &Listed) -> Result<Option<String>> {
        let topic = Topic { kind: "sha256", state: String::new() };
        if let known @ Some(_) = self.scan.recall(file, &topic)? {
            return Ok(known);
        }
        let digest = self.scan.open(file).and_then(|input| input.digest().map(String::from)).ok();
        digest.iter().try_for_each(|digest| self.scan.keep(file, &topic, digest)).map(|()| digest)
    }
}

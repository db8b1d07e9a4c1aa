//! From a Python call to the engine's operation, and from its result to the tool's `data`.

use image_forensics::{
    Algorithm, Depth, DiffOptions, Engine, Folder, Incidents, Input, Region, Result, ReviewOptions, Vicinity,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::path::PathBuf;

/// The data as JSON, the warnings, and any bytes that go with them.
pub type Answer = (String, Vec<String>, Option<Vec<u8>>);

#[derive(Deserialize)]
pub struct Request {
    /// For each source, the part of it that is meant.
    parts: Vec<Option<String>>,
    #[serde(flatten)]
    operation: Operation,
}

#[derive(Deserialize)]
#[serde(tag = "operation", rename_all = "snake_case")]
enum Operation {
    Inspect { depth: Depth },
    Exif { all_tags: bool },
    Hashes { algorithms: Vec<Algorithm> },
    Compare,
    Diff(Diff),
    Credentials,
    Parts,
    Fingerprint,
    FindDuplicates(Copies),
    Review(Case),
}

#[derive(Deserialize)]
struct Diff {
    threshold: f64,
    include_aa: bool,
    ignore_regions: Vec<Region>,
    align: bool,
    max_diff_pixels: Option<u64>,
    max_percent_diff: Option<f64>,
    picture: bool,
}

#[derive(Deserialize)]
struct Copies {
    region: Option<Region>,
    exclude: Vec<String>,
    rescan: bool,
}

#[derive(Deserialize)]
struct Case {
    depth: Depth,
    incidents_path: Option<PathBuf>,
    not_before: Option<String>,
    not_after: Option<String>,
    near: Option<Vicinity>,
    exclude: Vec<String>,
}

fn answer(data: &impl Serialize, warnings: &[String]) -> Answer {
    (json!(data).to_string(), warnings.into(), None)
}

/// Answers with a result that carries its warnings.
macro_rules! answer {
    ($result:expr) => {{
        let result = $result;
        answer(&result, &result.warnings)
    }};
}

fn exif(engine: &Engine, input: &Input, all_tags: bool) -> Result<Answer> {
    let exif = engine.exif(input)?;
    let (mut data, mut warnings) = (json!(exif), exif.warnings.clone());
    if all_tags {
        let listed = engine.tags(input)?;
        (data["tag_count"], data["all_tags"]) = (listed.tags.len().into(), json!(listed.tags));
        warnings.extend(listed.warnings.into_iter().filter(|warning| !exif.warnings.contains(warning)));
    }
    Ok(answer(&data, &warnings))
}

fn fingerprint(engine: &Engine, input: &Input) -> Result<Answer> {
    let print = engine.fingerprint(input)?;
    let data = json!({ "size": print.size, "feature_keys": print.feature_keys, "picture_keys": print.picture_keys });
    Ok((data.to_string(), Vec::new(), Some(print.data)))
}

impl Diff {
    fn answer(self, engine: &Engine, a: &Input, b: &Input) -> Result<Answer> {
        let mut options = DiffOptions::default();
        (options.threshold, options.include_aa, options.align) = (self.threshold, self.include_aa, self.align);
        (options.max_diff_pixels, options.max_percent_diff) = (self.max_diff_pixels, self.max_percent_diff);
        (options.ignore_regions, options.full_picture) = (self.ignore_regions, self.picture);
        let difference = engine.diff(a, b, &options)?;
        let mut data = json!(difference);
        data["output_path"] = Value::Null;
        Ok((data.to_string(), difference.warnings, difference.full_picture.map(|picture| picture.bytes)))
    }
}

impl Copies {
    fn answer(self, engine: &Engine, folder: &PathBuf, wanted: Option<&Input>) -> Result<Answer> {
        let folder = Folder::open(folder)?.excluding(&self.exclude)?;
        let folder = if self.rescan { folder } else { folder.as_indexed() };
        Ok(match wanted {
            Some(wanted) => answer!(engine.search(&folder, wanted, self.region)?),
            None => answer!(engine.duplicates(&folder)?),
        })
    }
}

impl Case {
    /// The second folder is the archive.
    fn answer(self, engine: &Engine, folders: &[PathBuf]) -> Result<Answer> {
        let folders =
            folders.iter().map(|path| Folder::open(path)?.excluding(&self.exclude)).collect::<Result<Vec<_>>>()?;
        let incidents = self.incidents_path.map(Incidents::open).transpose()?;
        let mut options = ReviewOptions::default();
        options.incidents = incidents.as_ref();
        (options.depth, options.archive, options.incident.near) = (self.depth, folders.get(1), self.near);
        options.incident.not_before = self.not_before.as_deref().map(str::parse).transpose()?;
        options.incident.not_after = self.not_after.as_deref().map(str::parse).transpose()?;
        Ok(answer!(engine.review(&folders[0], &options)?))
    }
}

impl Request {
    /// The package gives each operation as many files and folders as it takes.
    pub fn answer(self, engine: &Engine, files: Vec<Input>, folders: &[PathBuf]) -> Result<Answer> {
        let narrow = |(file, part): (Input, Option<String>)| match part {
            Some(id) => engine.part(&file, &id),
            None => Ok(file),
        };
        let inputs = files.into_iter().zip(self.parts).map(narrow).collect::<Result<Vec<_>>>()?;
        let (data, mut warnings, bytes) = match self.operation {
            Operation::Inspect { depth } => answer!(engine.inspect(&inputs[0], depth)?),
            Operation::Exif { all_tags } => exif(engine, &inputs[0], all_tags)?,
            Operation::Hashes { algorithms } => answer!(engine.hashes(&inputs[0], &algorithms)?),
            Operation::Compare => answer!(engine.compare(&inputs[0], &inputs[1])?),
            Operation::Diff(diff) => diff.answer(engine, &inputs[0], &inputs[1])?,
            Operation::Credentials => answer!(engine.credentials(&inputs[0])?),
            Operation::Parts => answer!(engine.parts(&inputs[0])?),
            Operation::Fingerprint => fingerprint(engine, &inputs[0])?,
            Operation::FindDuplicates(copies) => copies.answer(engine, &folders[0], inputs.first())?,
            Operation::Review(case) => case.answer(engine, folders)?,
        };
        warnings.extend(inputs.iter().filter_map(Input::note).map(String::from));
        warnings.extend(inputs.iter().flat_map(Input::omissions).cloned());
        Ok((data, warnings, bytes))
    }
}

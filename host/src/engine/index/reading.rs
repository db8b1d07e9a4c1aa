//! Reads one file into the index: its picture, or the pictures inside it.

use super::database::{Entry, Slot};
use super::{Listed, Scan};
use crate::engine::error::{Error, Result};
use crate::engine::sandbox::{DOCUMENTS, EXTENDED, Lane};
use crate::{Input, Part, PartKind};
use std::collections::HashMap;

/// Of one animation, spread over its length. Neighbouring frames are much alike.
const MAX_FRAMES: usize = 32;

/// For what another version of the components might read otherwise.
pub fn versioned_stamp(file: &Listed) -> String {
    format!("{} {} {}", file.stamp, EXTENDED.digest, DOCUMENTS.digest)
}

/// Previews only repeat their file, and a first frame is indexed as its file.
fn worth_indexing(parts: &[Part]) -> Vec<&Part> {
    fn animation(part: &Part) -> Option<&str> {
        (part.kind == PartKind::Frame).then(|| part.part.rsplit_once('/').map_or("", |(file, _)| file))
    }
    let is_new = |part: &&Part| part.part != "f1" && !matches!(part.kind, PartKind::Preview | PartKind::Auxiliary);
    let mut frames = HashMap::<_, (usize, usize)>::new();
    parts.iter().filter(is_new).filter_map(animation).for_each(|file| frames.entry(file).or_default().1 += 1);
    let is_chosen = |part: &&Part| {
        animation(part).and_then(|file| frames.get_mut(file)).is_none_or(|(seen, all)| {
            *seen += 1;
            *seen * MAX_FRAMES / *all > (*seen - 1) * MAX_FRAMES / *all
        })
    };
    parts.iter().filter(is_new).filter(is_chosen).collect()
}

struct Reading<'a> {
    scan: &'a Scan<'a>,
    path: Vec<u8>,
    entries: Vec<Entry>,
    /// Whether another try or another setting might read more, so that the next scan must read it again.
    may_change: bool,
}

type Which<'a> = Option<(&'a str, Option<PartKind>)>;

impl Reading<'_> {
    fn push(&mut self, part: Which, found: Result<super::Image, String>) {
        self.entries.push(Entry { part: part.map(|(id, kind)| (id.into(), kind)), found });
    }

    fn add_reason(&mut self, part: Which, reason: String) -> Result<()> {
        self.scan
            .with_database(|database| database.add_problem(&Slot { path: &self.path, part, stamp: "" }, &reason))?;
        self.push(part, Err(reason));
        Ok(())
    }

    fn add_problem(&mut self, part: Which, error: Error) -> Result<()> {
        self.may_change |= !error.is_permanent();
        self.add_reason(part, error.unless_cancelled()?.message)
    }

    fn add_image(&mut self, part: Which, stamp: &str, input: &Input, print: &crate::Fingerprint) -> Result<()> {
        let slot = Slot { path: &self.path, part, stamp };
        let image = self.scan.with_database(|database| database.add_image(&slot, input, print))?;
        self.push(part, Ok(image));
        Ok(())
    }

    /// The inner error is the file's, and the outer one ends the scan.
    fn add_parts(&mut self, file: &Input) -> Result<Result<()>> {
        let engine = self.scan.engine;
        let listed = match engine.parts_in(Lane::Analysis, file) {
            Ok(listed) => listed,
            Err(error) => return Ok(Err(error)),
        };
        self.may_change |= listed.may_change;
        listed.unreadable.iter().try_for_each(|own| self.add_reason(Some((&own.part, None)), own.reason.clone()))?;
        let parts = worth_indexing(&listed.parts);
        let ids: Vec<_> = parts.iter().map(|own| own.part.as_str()).collect();
        engine.visit_parts(file, &ids, |at, taken| {
            let which = Some((ids[at], Some(parts[at].kind)));
            match taken.and_then(|input| Ok((engine.fingerprint_in(Lane::Analysis, &input)?, input))) {
                Ok((print, input)) => self.add_image(which, "", &input, &print),
                Err(error) => self.add_problem(which, error),
            }
        })?;
        Ok(Ok(()))
    }

    fn add_container(&mut self, file: &Input) -> Result<()> {
        match self.add_parts(file)? {
            Err(error) => self.add_problem(None, error),
            Ok(()) if self.entries.is_empty() => self.add_reason(None, "It holds no picture.".into()),
            Ok(()) => Ok(()),
        }
    }

    /// Returns whether the file has its stamp already.
    fn add_file(&mut self, file: &Listed) -> Result<bool> {
        let input = match self.scan.open(file) {
            Ok(input) => input,
            Err(error) => return self.add_problem(None, error).map(|()| false),
        };
        match self.scan.engine.fingerprint_in(Lane::Analysis, &input) {
            Ok(print) if !print.has_parts => return self.add_image(None, &file.stamp, &input, &print).map(|()| true),
            Ok(print) => {
                self.add_image(None, "", &input, &print)?;
                self.add_parts(&input)?.or_else(|error| self.add_problem(Some(("f2", None)), error))?
            }
            Err(error) if error.details.is_container => self.add_container(&input)?,
            Err(error) => self.add_problem(None, error)?,
        }
        Ok(false)
    }
}

impl Scan<'_> {
    /// Each picture is saved as it is finished.
    pub(super) fn read_file(&self, file: &Listed) -> Result<Vec<Entry>> {
        let mut reading = Reading { scan: self, path: self.key_of(&file.path), entries: Vec::new(), may_change: false };
        if !reading.add_file(file)? && !reading.may_change {
            self.with_database(|database| database.seal(&reading.path, &versioned_stamp(file)))?;
        }
        Ok(reading.entries)
    }
}

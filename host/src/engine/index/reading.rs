//! Reads one file into the index: its picture, or the pictures inside it.

use super::database::{Entry, NewImage, Slot, Which};
use super::{Image, Listed, Scan};
use crate::engine::error::{Error, Result};
use crate::engine::sandbox::{DOCUMENTS, EXTENDED, Lane};
use crate::{Engine, Input, Part, PartKind};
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

/// Is given each picture as it is finished, or why there is none, and whether that is all that the file holds.
pub type Sink<'a> = dyn FnMut(Which, Result<NewImage, String>, bool) -> Result<()> + 'a;

struct Reading<'a, 'b> {
    engine: &'a Engine,
    sink: &'a mut Sink<'b>,
    has_given_any: bool,
    /// Whether another try or another setting might read more, so that the next scan must read it again.
    may_change: bool,
}

impl Reading<'_, '_> {
    fn add(&mut self, part: Which, found: Result<NewImage, String>) -> Result<()> {
        self.has_given_any = true;
        (self.sink)(part, found, false)
    }

    fn add_problem(&mut self, part: Which, error: Error) -> Result<()> {
        self.may_change |= !error.is_permanent();
        self.add(part, Err(error.unless_cancelled()?.message))
    }

    /// The inner error is the file's, and the outer one ends the scan.
    fn add_parts(&mut self, file: &Input) -> Result<Result<()>> {
        let engine = self.engine;
        let listed = match engine.parts_in(Lane::Analysis, file) {
            Ok(listed) => listed,
            Err(error) => return Ok(Err(error)),
        };
        self.may_change |= listed.may_change;
        listed.unreadable.iter().try_for_each(|own| self.add(Some((&own.part, None)), Err(own.reason.clone())))?;
        let parts = worth_indexing(&listed.parts);
        let ids: Vec<_> = parts.iter().map(|own| own.part.as_str()).collect();
        engine.visit_parts(file, &ids, |at, taken| {
            let which = Some((ids[at], Some(parts[at].kind)));
            match taken.and_then(|input| engine.new_image(&input)) {
                Ok((new, _)) => self.add(which, Ok(new)),
                Err(error) => self.add_problem(which, error),
            }
        })?;
        Ok(Ok(()))
    }

    fn add_container(&mut self, file: &Input) -> Result<()> {
        match self.add_parts(file)? {
            Err(error) => self.add_problem(None, error),
            Ok(()) if !self.has_given_any => self.add(None, Err("It holds no picture.".into())),
            Ok(()) => Ok(()),
        }
    }

    fn add_file(&mut self, input: &Input) -> Result<()> {
        match self.engine.new_image(input) {
            Ok((new, false)) => (self.sink)(None, Ok(new), true),
            Ok((new, true)) => {
                self.add(None, Ok(new))?;
                self.add_parts(input)?.or_else(|error| self.add_problem(Some(("f2", None)), error))
            }
            Err(error) if error.details.is_container => self.add_container(input),
            Err(error) => self.add_problem(None, error),
        }
    }
}

impl Engine {
    /// With whether the file has further frames or a motion video.
    fn new_image(&self, input: &Input) -> Result<(NewImage, bool)> {
        let print = self.packed_fingerprint(input)?;
        let (keys, sha256) = (print.keys().posted(), input.sha256().unwrap_or_default().into());
        let (width, height, length) = (print.size.width, print.size.height, input.length());
        let image = Image { id: 0, width, height, length, traits: print.traits, is_outdated: false };
        Ok((NewImage { image, sha256, print: print.data, keys }, print.has_parts))
    }

    /// Returns whether another try or another setting might read more.
    pub(super) fn read_pictures(&self, file: Result<Input>, sink: &mut Sink) -> Result<bool> {
        let mut reading = Reading { engine: self, sink, has_given_any: false, may_change: false };
        match file {
            Ok(input) => reading.add_file(&input)?,
            Err(error) => reading.add_problem(None, error)?,
        }
        Ok(reading.may_change)
    }
}

impl Scan<'_> {
    /// Each picture is saved as it is finished.
    pub(super) fn read_file(&self, file: &Listed) -> Result<Vec<Entry>> {
        let (path, mut entries, mut is_stamped) = (self.key_of(&file.path), Vec::new(), false);
        let may_change = self.catalogue.engine.read_pictures(self.open(file), &mut |part, found, is_all| {
            let slot = Slot { path: &path, part, stamp: if is_all { &file.stamp } else { "" } };
            let found = match found {
                Ok(new) => Ok(self.catalogue.add(&slot, &new)?),
                Err(reason) => Err(self.catalogue.with(|own| own.fill(&slot, None, Some(&reason))).map(|()| reason)?),
            };
            entries.push(Entry { part: part.map(|(id, kind)| (id.into(), kind)), found });
            is_stamped = is_all;
            Ok(())
        })?;
        if !is_stamped && !may_change {
            self.catalogue.with(|database| database.seal(&path, &versioned_stamp(file)))?;
        }
        Ok(entries)
    }
}

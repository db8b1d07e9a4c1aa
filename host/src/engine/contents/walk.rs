//! The one walk over the pictures of a file. Each thing in its scope ends as an item or as a named gap.
//!
//! No job has a loop of its own, so none can drop anything. A job only says what to make of one item.

use super::listing::{ListedPicture, Listing};
use super::parts::extract;
use super::unpacker::{StepError, Unpacker, Work};
use crate::engine::base::{Error, Input, PartId, Result};
use crate::engine::contents::PartKind;
use crate::engine::sandbox::{Engine, Lane};
use serde::{Deserialize, Serialize};
use std::collections::{HashMap, HashSet};

/// Parts are taken out until they have this many bytes, and are then visited.
const BATCH_BYTES: u64 = 32 << 20;
/// So many frames of an animation are spread over its length, as neighbouring frames are much alike.
const MAX_DISTINCT_FRAMES: usize = 32;

/// A file itself, or a picture or a container inside it.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Item {
    pub part: PartId,
    /// The file itself counts as `Image`.
    pub kind: PartKind,
    /// It is false for a picture that we had to decode, whose bytes are those of our own PNG.
    pub is_stored: bool,
}

/// Something that was not examined.
#[derive(Debug, Deserialize, Serialize)]
pub struct Gap {
    pub part: PartId,
    pub reason: String,
}

/// This says which items a walk visits.
#[derive(Clone, Copy)]
pub enum Scope<'a> {
    /// It leaves out previews and auxiliary frames, which only repeat their file, and samples an animation.
    DistinctPictures,
    /// It takes every picture, and every container as a whole.
    Everything,
    /// It takes the items that an earlier walk has found, and does not list the file again.
    Only(&'a [Item]),
}

/// This is what a visitor has made of an item.
pub struct Visited<T> {
    pub value: T,
    /// Says whether the item has parts. The decoding tells that, so the walk need not open each file a second time.
    pub has_parts: bool,
    /// Says whether another try or another setting might give more.
    pub may_change: bool,
}

pub trait Visitor {
    type Value;

    /// An error becomes a gap, unless it is fatal. If it says that the file is a container, the walk goes on inside.
    fn visit(&mut self, item: &Item, input: &Input) -> Result<Visited<Self::Value>>;

    /// Gives the value for a part that is known already, which is then not taken out.
    fn recall(&mut self, _part: &Item) -> Result<Option<Self::Value>> {
        Ok(None)
    }
}

/// The outcome of a walk.
#[derive(Debug, Deserialize, Serialize)]
pub struct Contents<T> {
    /// These are in the order of the file.
    pub items: Vec<(Item, T)>,
    pub gaps: Vec<Gap>,
    /// This is the rule for what is remembered: all, unless another try or another setting might give more.
    pub may_be_remembered: bool,
}

impl<T> Contents<T> {
    fn add_gap(&mut self, part: &PartId, error: Error) -> Result<()> {
        self.may_be_remembered &= error.is_permanent();
        self.gaps.push(Gap { part: part.clone(), reason: error.unless_fatal()?.message });
        Ok(())
    }

    /// Gives the value of a visit that has one, and notes the gap of any other.
    fn accept(&mut self, item: &Item, outcome: Result<Visited<T>>) -> Result<Option<Visited<T>>> {
        match outcome {
            Ok(visited) => {
                self.may_be_remembered &= !visited.may_change;
                Ok(Some(visited))
            }
            Err(error) => self.add_gap(&item.part, error).map(|()| None),
        }
    }
}

impl Item {
    fn of(picture: &ListedPicture) -> Self {
        Self { part: picture.member.id.clone(), kind: picture.member.kind, is_stored: picture.sha256.is_some() }
    }
}

/// Keeps an even spread of each animation's frames, and all else.
fn sample_frames(items: &mut Vec<Item>) {
    let (mut totals, mut passed) = (HashMap::<_, usize>::new(), HashMap::<_, usize>::new());
    for frame in items.iter().filter(|item| item.kind == PartKind::Frame) {
        *totals.entry(frame.part.container()).or_default() += 1;
    }
    items.retain(|item| {
        if item.kind != PartKind::Frame {
            return true;
        }
        let (total, number) = (totals[&item.part.container()], passed.entry(item.part.container()).or_default());
        *number += 1;
        *number * MAX_DISTINCT_FRAMES / total > (*number - 1) * MAX_DISTINCT_FRAMES / total
    });
}

/// Gives the parts within a scope. A first frame is none of them, as it is visited as its file.
fn parts_in_scope(listing: &Listing, scope: Scope) -> Vec<Item> {
    let mut items: Vec<_> = listing.pictures.iter().map(Item::of).filter(|item| !item.part.is_first_frame()).collect();
    if matches!(scope, Scope::Everything) {
        let pictures: HashSet<_> = listing.pictures.iter().map(|picture| &picture.member.id).collect();
        let members = listing.containers.iter().map(|container| &container.member);
        for member in members.filter(|member| !pictures.contains(&member.id)) {
            items.push(Item { part: member.id.clone(), kind: member.kind, is_stored: true });
        }
    } else {
        items.retain(|item| !matches!(item.kind, PartKind::Preview | PartKind::Auxiliary));
        sample_frames(&mut items);
    }
    items
}

/// Takes out as many of some parts as may be in memory together.
struct Batch<'a> {
    file: &'a Input,
    parts: &'a [&'a Item],
    taken: Vec<Result<Input>>,
    bytes: u64,
}

impl Work for Batch<'_> {
    fn is_done(&self) -> bool {
        self.taken.len() == self.parts.len() || self.bytes > BATCH_BYTES
    }

    fn step(&mut self, unpacker: &mut Unpacker) -> Result<(), StepError> {
        let part = extract(unpacker, self.file, &self.parts[self.taken.len()].part, true)?;
        self.bytes += part.length();
        self.taken.push(Ok(part));
        Ok(())
    }

    fn write_off(&mut self, error: Error) -> Result<()> {
        self.taken.push(Err(error));
        Ok(())
    }
}

struct Walk<'a, V: Visitor> {
    engine: &'a Engine,
    file: &'a Input,
    visitor: &'a mut V,
    contents: &'a mut Contents<V::Value>,
}

impl<V: Visitor> Walk<'_, V> {
    /// Returns whether the file has parts.
    fn visit_file(&mut self) -> Result<bool> {
        let item = Item { part: PartId::WHOLE, kind: PartKind::Image, is_stored: self.file.note().is_none() };
        let outcome = self.visitor.visit(&item, self.file);
        if outcome.as_ref().is_err_and(|error| error.details.is_container) {
            return Ok(true);
        }
        let Some(visited) = self.contents.accept(&item, outcome)? else { return Ok(false) };
        self.contents.items.push((item, visited.value));
        Ok(visited.has_parts)
    }

    fn list_parts(&mut self, scope: Scope) -> Result<Vec<Item>> {
        let listing = match self.engine.listing(Lane::Analysis, self.file) {
            Ok(listing) => listing,
            Err(error) => return self.contents.add_gap(&PartId::WHOLE, error).map(|()| Vec::new()),
        };
        let parts = parts_in_scope(&listing, scope);
        self.contents.may_be_remembered &= !listing.may_change;
        self.contents
            .gaps
            .extend(listing.unread.into_iter().map(|unread| Gap { part: unread.member.id, reason: unread.reason }));
        Ok(parts)
    }

    /// Gives a value for each part, or None where it has left a gap.
    fn take_out_and_visit(&mut self, parts: &[&Item]) -> Result<Vec<Option<V::Value>>> {
        let mut values = Vec::new();
        while values.len() < parts.len() {
            let mut batch = Batch { file: self.file, parts: &parts[values.len()..], taken: Vec::new(), bytes: 0 };
            if let Err(error) = self.engine.work_through(Lane::Analysis, self.file, &mut batch) {
                batch.taken.resize(batch.parts.len(), Err(error.unless_fatal()?));
            }
            for (item, taken) in batch.parts.iter().zip(batch.taken) {
                let outcome = taken.and_then(|input| self.visitor.visit(item, &input));
                values.push(self.contents.accept(item, outcome)?.map(|visited| visited.value));
            }
        }
        Ok(values)
    }

    fn visit_parts(&mut self, parts: &[Item]) -> Result<()> {
        let known = parts.iter().map(|part| self.visitor.recall(part)).collect::<Result<Vec<_>>>()?;
        let missing: Vec<_> =
            parts.iter().zip(&known).filter(|(_, value)| value.is_none()).map(|(part, _)| part).collect();
        let mut fresh = self.take_out_and_visit(&missing)?.into_iter();
        for (part, value) in parts.iter().zip(known) {
            if let Some(value) = value.or_else(|| fresh.next().flatten()) {
                self.contents.items.push((part.clone(), value));
            }
        }
        Ok(())
    }

    fn run(&mut self, scope: Scope) -> Result<()> {
        let parts = match scope {
            Scope::Only(items) => {
                if items.iter().any(|item| item.part.is_whole()) {
                    self.visit_file()?;
                }
                items.iter().filter(|item| !item.part.is_whole()).cloned().collect()
            }
            _ if self.visit_file()? => self.list_parts(scope)?,
            _ => Vec::new(),
        };
        self.visit_parts(&parts)
    }
}

impl Engine {
    /// Shows `visitor` a file and each of its parts within the scope. A file that could not be opened is one gap.
    pub(crate) fn walk<V: Visitor>(
        &self,
        file: Result<Input>,
        scope: Scope,
        visitor: &mut V,
    ) -> Result<Contents<V::Value>> {
        let mut contents = Contents { items: Vec::new(), gaps: Vec::new(), may_be_remembered: true };
        match &file {
            Ok(file) => Walk { engine: self, file, visitor, contents: &mut contents }.run(scope)?,
            Err(error) => contents.add_gap(&PartId::WHOLE, error.clone())?,
        }
        Ok(contents)
    }
}

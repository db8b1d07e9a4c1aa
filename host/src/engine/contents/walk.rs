//! The one walk over the pictures of a file. Each thing in its scope ends as an item or as a remark, such as a named gap.
//!
//! No job has a loop of its own, so none can drop anything. A job only says what to make of one item.

use super::listing::{Content, MISNAMED};
use super::parts::extract;
use super::remark::{Remark, RemarkKind};
use super::scope::{Item, Scope};
use super::unpacker::{StepError, Unpacker, Work};
use crate::engine::base::{Deadline, Error, Input, PartId, Result};
use crate::engine::contents::PartKind;
use crate::engine::sandbox::{Engine, Lane};
use serde::{Deserialize, Serialize};
use std::collections::HashSet;

/// Parts are taken out until they have this many bytes, and are then visited.
const BATCH_BYTES: u64 = 32 << 20;
const NO_PICTURE: &str = "It holds no picture.";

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

    /// Gives the value for something that is no picture, or that could not be examined as one.
    fn visit_bytes(&mut self, _item: &Item, _input: &Input) -> Result<Option<Visited<Self::Value>>> {
        Ok(None)
    }

    /// A visitor that decodes nothing is not held to the limit on a file's pixels.
    fn decodes(&self) -> bool {
        true
    }

    /// Once it has passed, the items that are not known already are named as left.
    fn deadline(&self) -> Option<&Deadline> {
        None
    }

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
    pub remarks: Vec<Remark>,
    /// This is the rule for what is remembered: all, unless another try or another setting might give more.
    pub may_be_remembered: bool,
}

impl<T> Contents<T> {
    fn add_gap(&mut self, part: &PartId, kind: RemarkKind, error: Error) -> Result<()> {
        self.may_be_remembered &= error.is_permanent();
        self.add_remark(Remark::new(part, kind, error.unless_fatal()?.message));
        Ok(())
    }

    /// A file that cannot be read fails alike as a picture and as bytes, which is one gap.
    fn add_remark(&mut self, remark: Remark) {
        self.remarks.pop_if(|last| last.part == remark.part && last.text == remark.text);
        self.remarks.push(remark);
    }

    fn accept(&mut self, visited: Visited<T>) -> T {
        self.may_be_remembered &= !visited.may_change;
        visited.value
    }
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
    /// The listing has named these as gaps, so that a failure to take one out says nothing new.
    unread: HashSet<PartId>,
}

impl<V: Visitor> Walk<'_, V> {
    fn visit_bytes(&mut self, item: &Item, input: &Input) -> Result<Option<V::Value>> {
        match self.visitor.visit_bytes(item, input) {
            Ok(visited) => Ok(visited.map(|visited| self.contents.accept(visited))),
            Err(error) => self.contents.add_gap(&item.part, RemarkKind::Gap, error).map(|()| None),
        }
    }

    /// Gives None where it has left a gap. A picture that fails may have both a gap and the value of its bytes.
    fn visit_item(&mut self, item: &Item, input: &Input) -> Result<Option<V::Value>> {
        if self.is_late() {
            return Ok(self.leave(item));
        }
        let value = self.visit_in_time(item, input);
        if let Some(deadline) = self.visitor.deadline() {
            deadline.note_work();
        }
        value
    }

    fn is_late(&self) -> bool {
        self.visitor.deadline().is_some_and(Deadline::has_passed)
    }

    fn leave(&mut self, item: &Item) -> Option<V::Value> {
        self.contents.may_be_remembered = false;
        self.contents.remarks.push(Remark::left(&item.part));
        None
    }

    fn visit_in_time(&mut self, item: &Item, input: &Input) -> Result<Option<V::Value>> {
        if item.is_picture {
            match self.visitor.visit(item, input) {
                Ok(visited) => return Ok(Some(self.contents.accept(visited))),
                Err(error) => self.contents.add_gap(&item.part, item.kind.remark_if_unread(), error)?,
            }
        }
        self.visit_bytes(item, input)
    }

    /// Returns whether the file has parts.
    fn visit_file(&mut self) -> Result<bool> {
        let is_stored = self.file.note().is_none();
        let item = Item { part: PartId::WHOLE, kind: PartKind::Image, is_stored, is_picture: true };
        let refusal = match self.visitor.visit(&item, self.file) {
            Ok(visited) => {
                let (has_parts, value) = (visited.has_parts, self.contents.accept(visited));
                self.contents.items.push((item, value));
                return Ok(has_parts);
            }
            Err(error) => error.unless_fatal()?,
        };
        let item = Item { is_picture: false, ..item };
        if let Some(value) = self.visit_bytes(&item, self.file)? {
            self.contents.items.push((item, value));
        }
        if refusal.details.is_container {
            return Ok(true);
        }
        let (remark, is_final) = self.engine.in_bulk().remark_on(self.file, refusal)?;
        self.contents.may_be_remembered &= is_final;
        self.contents.add_remark(remark);
        Ok(false)
    }

    fn list_parts(&mut self, scope: Scope) -> Result<Vec<Item>> {
        let mut listing = match self.engine.listing(Lane::Analysis, self.file) {
            Ok(listing) => listing,
            Err(error) => {
                return self.contents.add_gap(&PartId::WHOLE, RemarkKind::Undecoded, error).map(|()| Vec::new());
            }
        };
        let mut pictures = listing.pictures_in(scope, &mut self.contents.remarks);
        if self.visitor.decodes()
            && let Err(error) = self.engine.admit_pixels(self.file, pictures.iter().copied())
        {
            self.contents.add_gap(&PartId::WHOLE, RemarkKind::Undecoded, error)?;
            pictures.clear();
        }
        let items = listing.items(scope, &pictures);
        if listing.pictures.is_empty() && listing.unread.is_empty() {
            self.contents.remarks.push(Remark::new(&PartId::WHOLE, RemarkKind::NoPicture, NO_PICTURE));
        }
        self.contents.may_be_remembered &= !listing.may_change;
        self.contents.remarks.append(&mut listing.remarks);
        for unread in listing.unread {
            self.contents.remarks.push(Remark::new(&unread.id, unread.kind, unread.reason));
            self.unread.insert(unread.id);
        }
        Ok(items)
    }

    /// Gives a value for each part, or None where it has left a gap.
    fn take_out_and_visit(&mut self, parts: &[&Item]) -> Result<Vec<Option<V::Value>>> {
        let mut values = Vec::new();
        while values.len() < parts.len() {
            if self.is_late() {
                values.push(self.leave(parts[values.len()]));
                continue;
            }
            let mut batch = Batch { file: self.file, parts: &parts[values.len()..], taken: Vec::new(), bytes: 0 };
            if let Err(error) = self.engine.work_through(Lane::Analysis, self.file, &mut batch) {
                batch.taken.resize(batch.parts.len(), Err(error.unless_fatal()?));
            }
            for (item, taken) in batch.parts.iter().zip(batch.taken) {
                values.push(match taken {
                    Ok(input) => self.visit_item(item, &input)?,
                    Err(_) if self.unread.contains(&item.part) => None,
                    Err(error) => self.contents.add_gap(&item.part, RemarkKind::Gap, error).map(|()| None)?,
                });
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
                if let Some(whole) = items.iter().find(|item| item.part.is_whole())
                    && let Some(value) = self.visit_item(whole, self.file)?
                {
                    self.contents.items.push((whole.clone(), value));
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
    /// Says what a file is that was refused as a picture and is no container, and whether another try would say the same.
    pub(crate) fn remark_on(&self, file: &Input, refusal: Error) -> Result<(Remark, bool)> {
        let refusal = refusal.unless_fatal()?;
        let (kind, text, is_final) = match refusal.details.is_unsupported.then(|| self.content_of(file)) {
            Some(Ok(Content::NoPicture)) if file.promises_pictures => (RemarkKind::Gap, MISNAMED.into(), true),
            Some(Ok(Content::NoPicture)) => (RemarkKind::NoPicture, NO_PICTURE.into(), true),
            Some(Ok(Content::Foreign(reason))) => (RemarkKind::Undecoded, reason, true),
            Some(Err(error)) if !error.is_permanent() => (RemarkKind::Gap, error.unless_fatal()?.message, false),
            _ => (RemarkKind::Undecoded, refusal.message.clone(), refusal.is_permanent()),
        };
        Ok((Remark::new(&PartId::WHOLE, kind, text), is_final))
    }

    /// Shows `visitor` a file and each of its parts within the scope. A file that could not be opened is one gap.
    pub(crate) fn walk<V: Visitor>(
        &self,
        file: Result<Input>,
        scope: Scope,
        visitor: &mut V,
    ) -> Result<Contents<V::Value>> {
        let mut contents = Contents { items: Vec::new(), remarks: Vec::new(), may_be_remembered: true };
        match &file {
            Ok(file) => {
                Walk { engine: self, file, visitor, contents: &mut contents, unread: HashSet::new() }.run(scope)?
            }
            Err(error) => contents.add_gap(&PartId::WHOLE, RemarkKind::Gap, error.clone())?,
        }
        Ok(contents)
    }
}

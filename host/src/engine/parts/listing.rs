//! Walks a file's containers, depth first, and lists the pictures in them.

use super::unpacker::{MAX_MEMBERS, Miss, Unpacker, Work, too_many_members};
use super::{Container, Part, PartKind, Parts, Unreadable, checked_id};
use crate::Size;
use crate::engine::error::{Error, Result};
use crate::engine::hashes::checked_hex;
use crate::engine::sandbox::api::unpacking as api;
use crate::engine::sandbox::lift::{Lift, ensure, lift_list};
use std::collections::HashSet;

/// Up to this size, a picture that recurs anywhere in a file is taken for a logo. A larger one that recurs in
/// another document is what a reviewer looks for.
const MAX_LOGO_PIXELS: u64 = 100_000;

#[derive(Clone)]
struct Member {
    id: String,
    kind: PartKind,
    name: Option<String>,
    page: Option<u32>,
    seconds: Option<f64>,
}

impl Lift<Member> for api::Member {
    fn lift(self) -> Result<Member> {
        let Self { id, kind, name, page, seconds } = self;
        Ok(Member { id: checked_id(id)?, kind: kind.lift()?, name: name.lift()?, page, seconds: seconds.lift()? })
    }
}

enum Task {
    /// A member, or the file itself.
    Open(Option<Member>),
    Examine(Member),
}

pub struct Walk {
    tasks: Vec<Task>,
    found: Parts,
    members: u64,
    /// Digests, each with the container that it may not recur in, or none for the whole file.
    listed: HashSet<(Option<String>, String)>,
    first_problem: Option<Error>,
}

impl Walk {
    pub fn new() -> Self {
        let (found, listed) = Default::default();
        Self { tasks: vec![Task::Open(None)], found, members: 0, listed, first_problem: None }
    }

    /// A file of which nothing could be read, such as an encrypted archive, is an error.
    pub fn finish(self) -> Result<Parts> {
        match self.first_problem {
            Some(problem) if self.found.parts.is_empty() => Err(problem),
            _ => Ok(Parts { part_count: self.found.parts.len(), ..self.found }),
        }
    }

    fn open(&mut self, container: Option<Member>, listing: api::Listing) -> Result<(), Miss> {
        let members: Vec<Member> = lift_list(listing.members, MAX_MEMBERS as usize + 1)?;
        let (format, warnings): (String, Vec<String>) = (listing.format.lift()?, listing.warnings.lift()?);
        let prefix = container.as_ref().map(|own| format!("{}/", own.id)).unwrap_or_default();
        ensure(members.iter().all(|own| own.id.strip_prefix(&prefix).is_some_and(|own| !own.contains('/'))))?;
        self.members += members.len() as u64;
        if self.members > MAX_MEMBERS.into() {
            return Err(Miss::Fatal(too_many_members(self.members)));
        }
        self.tasks.pop();
        self.tasks.extend(members.into_iter().rev().map(Task::Examine));
        match container {
            Some(Member { id, name, .. }) => {
                self.found.warnings.extend(warnings.iter().map(|warning| format!("Part {id}: {warning}")));
                self.found.containers.push(Container { part: id, format, name });
            }
            None => (self.found.format, self.found.warnings) = (format, warnings),
        }
        Ok(())
    }

    /// An archive's members are files in their own right, and each is listed.
    fn is_repeat(&mut self, member: &Member, size: Size, digest: &str) -> bool {
        let container = member.id.rsplit_once('/').map_or("", |(container, _)| container);
        let scope = (size.pixels() > MAX_LOGO_PIXELS).then(|| container.into());
        matches!(member.kind, PartKind::Embedded | PartKind::Attachment) && !self.listed.insert((scope, digest.into()))
    }

    /// Returns whether it has parts of its own that are still to be listed.
    fn add_picture(&mut self, member: Member, facts: api::PictureFacts) -> Result<bool> {
        let (size, digest): (Size, _) = (facts.size.lift()?, facts.digest.map(checked_hex).transpose()?);
        let format = facts.format.lift()?;
        if digest.as_ref().is_some_and(|digest| self.is_repeat(&member, size, digest)) {
            return Ok(false);
        }
        let (Member { id, kind, name, page, seconds }, Size { width, height }) = (member, size);
        let sha256 = digest.filter(|_| facts.is_stored);
        self.found.parts.push(Part { part: id, kind, format, width, height, name, page, seconds, sha256 });
        Ok(facts.has_parts)
    }

    fn pass_over(&mut self, Member { id, name, .. }: Member, reason: String) {
        self.found.unreadable.push(Unreadable { part: id, name, reason });
    }

    fn examined(&mut self, member: Member, content: api::Content) -> Result<()> {
        let opens = match content {
            api::Content::Picture(facts) => self.add_picture(member.clone(), facts)?,
            api::Content::Container => true,
            api::Content::Foreign(what) => {
                let what: String = what.lift()?;
                self.pass_over(member.clone(), format!("This is {what}, which we do not decode."));
                false
            }
            api::Content::Other => false,
        };
        self.tasks.pop();
        self.tasks.extend(opens.then_some(Task::Open(Some(member))));
        Ok(())
    }
}

impl Work for Walk {
    fn is_done(&self) -> bool {
        self.tasks.is_empty()
    }

    fn step(&mut self, unpacker: &mut Unpacker) -> Result<(), Miss> {
        match self.tasks.last() {
            Some(Task::Open(container)) => {
                let id = container.as_ref().map_or("", |own| &own.id);
                let listing = unpacker.call(|document, store, own| document.call_members(store, own, id))?;
                self.open(container.clone(), listing)
            }
            Some(Task::Examine(member)) => {
                let content = unpacker.call(|document, store, own| document.call_examine(store, own, &member.id))?;
                Ok(self.examined(member.clone(), content)?)
            }
            None => Ok(()),
        }
    }

    fn write_off(&mut self, error: Error) -> Result<()> {
        let Some(Task::Open(Some(member)) | Task::Examine(member)) = self.tasks.pop() else { return Err(error) };
        self.found.may_change |= !error.is_permanent();
        let message = format!("No picture in the file can be read. Part {}: {error}", member.id);
        self.pass_over(member, error.message.clone());
        self.first_problem.get_or_insert(Error { message, ..error });
        Ok(())
    }
}

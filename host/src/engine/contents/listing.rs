//! Opens a file's containers, depth first, and lists what is in them.

use super::unpacker::{MAX_MEMBERS, StepError, Unpacker, Work, too_many_members};
use crate::engine::base::{Error, Input, PartId, Result, Size};
use crate::engine::contents::PartKind;
use crate::engine::file::checked_hex;
use crate::engine::sandbox::api::unpacking;
use crate::engine::sandbox::{Engine, Lane, Lift, ensure, lift_list, lift_record};
use std::collections::HashSet;

/// Up to this size, a picture that recurs anywhere in a file is taken for a logo. A larger one that recurs in
/// another document is what a reviewer looks for.
const MAX_LOGO_PIXELS: u64 = 100_000;

/// Something that a container holds. `wit/unpacking.wit` explains the fields.
#[derive(Clone)]
pub struct Member {
    pub id: PartId,
    pub kind: PartKind,
    pub name: Option<String>,
    pub page: Option<u32>,
    pub seconds: Option<f64>,
}

lift_record!(unpacking::Member => Member { id, kind, name, page, seconds });

pub struct ListedPicture {
    pub member: Member,
    pub format: String,
    pub size: Size,
    /// It has one if its bytes are stored whole.
    pub sha256: Option<String>,
}

pub struct ListedContainer {
    pub member: Member,
    pub format: String,
}

/// A member that may hold a picture, and was not read.
pub struct UnreadMember {
    pub member: Member,
    pub reason: String,
}

/// This is what a file holds at all depths, in its own order. The ids are those within that file.
#[derive(Default)]
pub struct Listing {
    pub format: String,
    pub pictures: Vec<ListedPicture>,
    pub containers: Vec<ListedContainer>,
    pub unread: Vec<UnreadMember>,
    pub warnings: Vec<String>,
    /// Says whether another try or another setting might read more.
    pub may_change: bool,
}

enum Task {
    /// The members of this one, or of the file itself, are to be listed.
    Open(Option<Member>),
    Examine(Member),
}

struct Lister {
    tasks: Vec<Task>,
    listing: Listing,
    member_count: u64,
    /// Each digest stands with the container that it may not recur in.
    digests: HashSet<(Option<PartId>, String)>,
    first_problem: Option<Error>,
}

impl Lister {
    fn open(&mut self, container: Option<Member>, level: unpacking::Listing) -> Result<(), StepError> {
        let members: Vec<Member> = lift_list(level.members, MAX_MEMBERS as usize + 1)?;
        let (format, warnings): (String, Vec<String>) = (level.format.lift()?, level.warnings.lift()?);
        let id = container.as_ref().map_or(PartId::WHOLE, |container| container.id.clone());
        ensure(members.iter().all(|member| member.id.container() == id))?;
        self.member_count += members.len() as u64;
        if self.member_count > MAX_MEMBERS.into() {
            return Err(StepError::Fatal(too_many_members(self.member_count)));
        }
        self.tasks.pop();
        self.tasks.extend(members.into_iter().rev().map(Task::Examine));
        match container {
            Some(member) => {
                self.listing.warnings.extend(warnings.iter().map(|warning| format!("Part {id}: {warning}")));
                self.listing.containers.push(ListedContainer { member, format });
            }
            None => (self.listing.format, self.listing.warnings) = (format, warnings),
        }
        Ok(())
    }

    /// An archive's members are files in their own right, and each is listed.
    fn is_repeat(&mut self, member: &Member, size: Size, digest: &str) -> bool {
        let scope = (size.pixels() > MAX_LOGO_PIXELS).then(|| member.id.container());
        matches!(member.kind, PartKind::Embedded | PartKind::Attachment) && !self.digests.insert((scope, digest.into()))
    }

    /// Returns whether it has parts of its own that are still to be listed.
    fn add_picture(&mut self, member: Member, facts: unpacking::PictureFacts) -> Result<bool> {
        let (size, digest): (Size, _) = (facts.size.lift()?, facts.digest.map(checked_hex).transpose()?);
        let format = facts.format.lift()?;
        if digest.as_ref().is_some_and(|digest| self.is_repeat(&member, size, digest)) {
            return Ok(false);
        }
        self.listing.pictures.push(ListedPicture { member, format, size, sha256: digest.filter(|_| facts.is_stored) });
        Ok(facts.has_parts)
    }

    fn examined(&mut self, member: Member, content: unpacking::Content) -> Result<()> {
        let has_members = match content {
            unpacking::Content::Picture(facts) => self.add_picture(member.clone(), facts)?,
            unpacking::Content::Container => true,
            unpacking::Content::Foreign(what) => {
                let what: String = what.lift()?;
                let reason = format!("This is {what}, which we do not decode.");
                self.listing.unread.push(UnreadMember { member: member.clone(), reason });
                false
            }
            unpacking::Content::Other => false,
        };
        self.tasks.pop();
        if has_members {
            self.tasks.push(Task::Open(Some(member)));
        }
        Ok(())
    }
}

impl Work for Lister {
    fn is_done(&self) -> bool {
        self.tasks.is_empty()
    }

    fn step(&mut self, unpacker: &mut Unpacker) -> Result<(), StepError> {
        match self.tasks.last() {
            Some(Task::Open(container)) => {
                let id = container.as_ref().map_or("", |container| container.id.as_str());
                let level = unpacker.call(|methods, store, document| methods.call_members(store, document, id))?;
                self.open(container.clone(), level)
            }
            Some(Task::Examine(member)) => {
                let id = member.id.as_str();
                let content = unpacker.call(|methods, store, document| methods.call_examine(store, document, id))?;
                Ok(self.examined(member.clone(), content)?)
            }
            None => Ok(()),
        }
    }

    fn write_off(&mut self, error: Error) -> Result<()> {
        let Some(Task::Open(Some(member)) | Task::Examine(member)) = self.tasks.pop() else { return Err(error) };
        self.listing.may_change |= !error.is_permanent();
        let message = format!("No picture in the file can be read. Part {}: {error}", member.id);
        self.listing.unread.push(UnreadMember { member, reason: error.message.clone() });
        self.first_problem.get_or_insert(Error { message, ..error });
        Ok(())
    }
}

impl Engine {
    /// A file of which nothing could be read, such as an encrypted archive, is an error.
    pub(super) fn listing(&self, lane: Lane, input: &Input) -> Result<Listing> {
        let (listing, digests) = Default::default();
        let mut lister =
            Lister { tasks: vec![Task::Open(None)], listing, member_count: 0, digests, first_problem: None };
        self.work_through(lane, input, &mut lister)?;
        match lister.first_problem {
            Some(problem) if lister.listing.pictures.is_empty() => Err(problem),
            _ => Ok(lister.listing),
        }
    }
}
